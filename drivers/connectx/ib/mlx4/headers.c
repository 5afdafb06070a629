// SPDX-License-Identifier: GPL-2.0
/* The packet headers of QP0 and QP1, which these cards leave to the host. */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_pack.h>

#include "compat/compat.h"
#include "priv.h"

#define MANAGEMENT_VL	15
#define LAST_SL		15
#define VL_BITS		4

/* Where a WQE's control segment repeats the start of the packet. */
#define WQE_SL_SHIFT	8
#define WQE_LID_SHIFT	16
#define WQE_MAC_SHIFT	16

static u8 cx_mlx4_vl_of(struct cx_ib_qp *qp, u8 sl)
{
	u64 table = READ_ONCE(to_cx_mlx4_ibdev(cx_ibdev_of(qp))->sl_to_vl[qp->port - 1]);

	return table >> (LAST_SL - sl) * VL_BITS & (BIT(VL_BITS) - 1);
}

static void cx_mlx4_write_global(const struct cx_ib_ah *ah, struct ib_unpacked_grh *to)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(&ah->attr);

	to->traffic_class = grh->traffic_class;
	to->flow_label = cpu_to_be32(grh->flow_label & IB_GRH_FLOWLABEL_MASK);
	to->hop_limit = grh->hop_limit;
	to->source_gid = ah->ib.sgid_attr->gid;
	to->destination_gid = grh->dgid;
}

static int cx_mlx4_route_infiniband(struct cx_ib_qp *qp, const struct cx_ib_ah *ah, u32 payload,
				    struct ib_ud_header *h, struct cx_mlx4_packet *packet)
{
	bool global = rdma_ah_get_ah_flags(&ah->attr) & IB_AH_GRH;
	u32 dlid = rdma_ah_get_dlid(&ah->attr);
	u8 sl = rdma_ah_get_sl(&ah->attr);

	ib_ud_header_init(payload, true, false, false, global, 0, false, false, h);
	if (global)
		cx_mlx4_write_global(ah, &h->grh);

	h->lrh.service_level = sl;
	h->lrh.destination_lid = cpu_to_be16(dlid);
	packet->flags = sl << WQE_SL_SHIFT;
	packet->destination = cpu_to_be32(dlid << WQE_LID_SHIFT);

	/* The card adds the port's LID, unless the packet is to have none. */
	h->lrh.source_lid = cpu_to_be16(rdma_ah_get_path_bits(&ah->attr));
	if (h->lrh.destination_lid == IB_LID_PERMISSIVE) {
		h->lrh.source_lid = IB_LID_PERMISSIVE;
		packet->flags |= MLX4_WQE_MLX_SLR;
	}

	if (qp->ib.qp_type == IB_QPT_SMI) {
		h->lrh.virtual_lane = MANAGEMENT_VL;
		packet->flags |= MLX4_WQE_MLX_VL15;
		return 0;
	}
	/* That lane is how a subnet manager says that an SL may not be used. */
	h->lrh.virtual_lane = cx_mlx4_vl_of(qp, sl);
	return h->lrh.virtual_lane == MANAGEMENT_VL ? -EINVAL : 0;
}

static void cx_mlx4_write_ipv4(const struct cx_ib_ah *ah, struct ib_ud_header *h)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(&ah->attr);
	const size_t mapped = sizeof(union ib_gid) - sizeof(h->ip4.saddr);

	h->ip4.tos = grh->traffic_class;
	h->ip4.frag_off = htons(IP_DF);
	h->ip4.ttl = grh->hop_limit;
	memcpy(&h->ip4.saddr, ah->ib.sgid_attr->gid.raw + mapped, sizeof(h->ip4.saddr));
	memcpy(&h->ip4.daddr, grh->dgid.raw + mapped, sizeof(h->ip4.daddr));
	h->ip4.check = ib_ud_ip4_csum(h);
}

/* Writes what follows the Ethernet header, and returns its EtherType. */
static u16 cx_mlx4_write_network(const struct cx_ib_ah *ah, u32 payload, bool tagged,
				 struct ib_ud_header *h)
{
	enum rdma_network_type type = rdma_gid_attr_network_type(ah->ib.sgid_attr);
	int ip = type == RDMA_NETWORK_IPV4 ? 4 : type == RDMA_NETWORK_IPV6 ? 6 : 0;

	ib_ud_header_init(payload, false, true, tagged, !ip, ip, !!ip, false, h);
	if (ip) {
		h->udp.sport = htons(CX_MLX4_QP1_UDP_PORT);
		h->udp.dport = htons(ROCE_V2_UDP_DPORT);
	}
	if (ip == 4) {
		cx_mlx4_write_ipv4(ah, h);
		return ETH_P_IP;
	}
	cx_mlx4_write_global(ah, &h->grh);
	return ip ? ETH_P_IPV6 : ETH_P_IBOE;
}

static void cx_mlx4_route_ethernet(const struct cx_ib_ah *ah, u32 payload,
				   struct ib_ud_header *h, struct cx_mlx4_packet *packet)
{
	const struct mlx4_eth_av *av = &to_cx_mlx4_ah(ah)->av.eth;
	bool tagged = av->vlan != cpu_to_be16(U16_MAX);
	__be16 type = cpu_to_be16(cx_mlx4_write_network(ah, payload, tagged, h));

	h->vlan.tag = av->vlan;
	*(tagged ? &h->vlan.type : &h->eth.type) = type;
	/* The RDMA core keeps each address in two parts. */
	memcpy(h->eth.dmac_h, av->mac, sizeof(h->eth.dmac_h));
	memcpy(h->eth.dmac_l, av->mac + sizeof(h->eth.dmac_h), sizeof(h->eth.dmac_l));
	memcpy(h->eth.smac_h, av->s_mac, sizeof(h->eth.smac_h));
	memcpy(h->eth.smac_l, av->s_mac + sizeof(h->eth.smac_h), sizeof(h->eth.smac_l));

	packet->priority = rdma_ah_get_sl(&ah->attr) << VLAN_PRIO_SHIFT;
	packet->flags = (u32)get_unaligned_be16(av->mac) << WQE_MAC_SHIFT;
	memcpy(&packet->destination, av->mac + sizeof(__be16), sizeof(packet->destination));
	if (ether_addr_equal(av->mac, av->s_mac))
		packet->flags |= MLX4_WQE_CTRL_FORCE_LOOPBACK;
}

static int cx_mlx4_headers_transport(struct cx_ib_qp *qp, const struct ib_ud_wr *wr,
				     struct ib_ud_header *h)
{
	u16 index = qp->ib.qp_type == IB_QPT_GSI ? wr->pkey_index : qp->pkey_index;
	u16 pkey;
	int err;

	err = ib_get_cached_pkey(qp->ib.device, qp->port, index, &pkey);
	if (err)
		return err;

	h->bth.solicited_event = !!(wr->wr.send_flags & IB_SEND_SOLICITED);
	h->bth.pkey = cpu_to_be16(pkey);
	h->bth.destination_qpn = cpu_to_be32(wr->remote_qpn);
	h->bth.psn = cpu_to_be32(to_cx_mlx4_qp(qp)->psn++ & CX_MLX4_NUMBER_MASK);
	h->deth.qkey = cpu_to_be32(wr->remote_qkey & CX_MLX4_QKEY_OF_QP ? qp->qkey : wr->remote_qkey);
	h->deth.source_qpn = cpu_to_be32(qp->ib.qp_num);
	if (wr->wr.opcode == IB_WR_SEND_WITH_IMM) {
		h->bth.opcode = IB_OPCODE_UD_SEND_ONLY_WITH_IMMEDIATE;
		h->immediate_present = true;
		h->immediate_data = wr->wr.ex.imm_data;
	}
	return 0;
}

/* Does not sleep. */
int cx_mlx4_build_headers(struct cx_ib_qp *qp, const struct ib_ud_wr *wr,
			  struct cx_mlx4_packet *packet)
{
	u32 payload = wr->wr.opcode == IB_WR_SEND_WITH_IMM ? sizeof(wr->wr.ex.imm_data) : 0;
	const struct cx_ib_ah *ah = to_cx_ah(wr->ah);
	struct ib_ud_header h;
	int err = 0, i;

	for (i = 0; i < wr->wr.num_sge; i++)
		payload += wr->wr.sg_list[i].length;

	packet->priority = 0;
	if (ah->attr.type == RDMA_AH_ATTR_TYPE_ROCE)
		cx_mlx4_route_ethernet(ah, payload, &h, packet);
	else
		err = cx_mlx4_route_infiniband(qp, ah, payload, &h, packet);
	if (!err)
		err = cx_mlx4_headers_transport(qp, wr, &h);
	if (!err)
		packet->size = ib_ud_header_pack(&h, packet->headers);
	return err;
}
