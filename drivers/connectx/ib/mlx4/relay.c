// SPDX-License-Identifier: GPL-2.0
/*
 * The physical function's end of the tunnels that tunnel.h describes. It keeps QP1 as
 * it is: a MAD for a virtual function's GID is taken out before any agent sees it, and
 * one from a virtual function is sent like an agent's own. Each function has its own
 * GIDs, so unlike on InfiniBand, no ID in a MAD needs rewriting.
 */
#include <linux/if_vlan.h>
#include <linux/slab.h>

#include <connectx/mlx4/sriov.h>

#include "priv.h"

#define RECEIVES	128
#define SENDS		64
#define SLOT_SIZE	512
/* A datagram too long for its receive would stop the QP, so the rest has somewhere to go. */
#define SPILL_OFFSET	0
#define SPILL_SIZE	SZ_4K
#define AV_PORT_SHIFT	24
#define AV_PRIORITY_SHIFT	29
#define AV_CLASS_SHIFT	20

struct from_vf {
	struct ib_grh loopback;
	struct cx_mlx4_tunnel_out header;
	struct ib_mad mad;
};

struct to_vf {
	struct cx_mlx4_tunnel_in header;
	struct ib_grh grh;
	struct ib_mad mad;
};

struct receive {
	struct ib_cqe cqe;
	struct tunnel *tunnel;
};

struct tunnel {
	struct cx_mlx4_ib_qp qp;
	struct cx_mlx4_relay *relay;
	struct cx_mlx4_tunnel ends;
	u32 vf;
	struct cx_buf slots;		/* the spill, the receives, and the sends */
	struct receive receives[RECEIVES];
	struct ib_cqe sent;
	u32 posted;			/* sends, and those that have completed */
	u32 done;
};

/* All under the port's lock. */
struct cx_mlx4_relay {
	struct cx_ib_port *port;
	struct ib_mad_agent *agent;
	struct ib_cq *cq;
	bool open;
	struct tunnel *tunnels[MLX4_MAX_NUM_VF];
};

/* A MAD on its way to the wire. It keeps its receive, which limits how many there are. */
struct departure {
	struct cx_mlx4_ib_ah ah;
	struct ib_gid_attr source;
	struct receive *receive;
};

static size_t cx_mlx4_slot_offset(u32 index)
{
	return SPILL_SIZE + index * SLOT_SIZE;
}

static struct ib_sge cx_mlx4_tunnel_sge(struct tunnel *tunnel, size_t offset, u32 size)
{
	return (struct ib_sge){ cx_buf_dma(&tunnel->slots, offset), size,
				tunnel->qp.base.ib.pd->local_dma_lkey };
}

static int cx_mlx4_tunnel_listen(struct receive *receive)
{
	struct tunnel *tunnel = receive->tunnel;
	struct ib_sge sges[] = {
		cx_mlx4_tunnel_sge(tunnel, cx_mlx4_slot_offset(receive - tunnel->receives),
				   sizeof(struct from_vf)),
		cx_mlx4_tunnel_sge(tunnel, SPILL_OFFSET, SPILL_SIZE),
	};
	struct ib_recv_wr wr = { .wr_cqe = &receive->cqe, .sg_list = sges, .num_sge = ARRAY_SIZE(sges) };

	return ib_post_recv(&tunnel->qp.base.ib, &wr, NULL);
}

/* The RDMA core has no handle for a GID that is not the port's, so this is made by hand. */
static bool cx_mlx4_address_departure(struct departure *to, const struct cx_mlx4_tunnel_out *header,
				      const struct ib_wc *wc)
{
	const struct tunnel *tunnel = to->receive->tunnel;
	const struct cx_ib_port *port = tunnel->relay->port;
	struct cx_mlx4_mad_source source = { .tag = be16_to_cpu(header->vlan) };
	u32 flow = be32_to_cpu(header->av.sl_tclass_flowlabel);
	struct rdma_ah_attr *attr = &to->ah.base.attr;

	memcpy(source.mac, wc->smac, ETH_ALEN);
	if (!cx_mlx4_vf_may_send(to_cx_mlx4(port->ibdev->dev), port->hw->number, tunnel->vf,
				 header->av.gid_index, &source))
		return false;

	to->source.gid = source.gid;
	to->source.gid_type = IB_GID_TYPE_ROCE;
	to->ah.base.ib.device = &port->ibdev->ib;
	to->ah.base.ib.sgid_attr = &to->source;
	attr->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_sl(attr, source.tag == U16_MAX ? flow >> AV_PRIORITY_SHIFT :
						     source.tag >> VLAN_PRIO_SHIFT);
	rdma_ah_set_grh(attr, NULL, flow & IB_GRH_FLOWLABEL_MASK, 0, header->av.hop_limit,
			flow >> AV_CLASS_SHIFT);
	memcpy(&rdma_ah_retrieve_grh(attr)->dgid, header->av.dgid, sizeof(header->av.dgid));
	to->ah.av.eth.vlan = cpu_to_be16(source.tag);
	memcpy(to->ah.av.eth.mac, header->mac, ETH_ALEN);
	memcpy(to->ah.av.eth.s_mac, source.mac, ETH_ALEN);
	return true;
}

/* RoCE has no management but the connection manager's, which is always on QP1. */
static bool cx_mlx4_send_for_vf(struct receive *receive, const struct ib_wc *wc)
{
	struct departure *departure __free(kfree) = kzalloc(sizeof(*departure), GFP_KERNEL);
	struct tunnel *tunnel = receive->tunnel;
	const struct from_vf *from = cx_buf_at(&tunnel->slots,
					       cx_mlx4_slot_offset(receive - tunnel->receives));
	struct ib_mad_send_buf *buf;

	if (!departure || wc->src_qp != tunnel->ends.proxy || wc->byte_len != sizeof(*from) ||
	    from->mad.mad_hdr.mgmt_class != IB_MGMT_CLASS_CM)
		return false;
	departure->receive = receive;
	if (!cx_mlx4_address_departure(departure, &from->header, wc))
		return false;

	buf = ib_create_send_mad(tunnel->relay->agent, 1, 0, 0, IB_MGMT_MAD_HDR, IB_MGMT_MAD_DATA,
				 GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return false;
	memcpy(buf->mad, &from->mad, sizeof(from->mad));
	buf->ah = &departure->ah.base.ib;
	if (ib_post_send_mad(buf, NULL)) {
		ib_free_send_mad(buf);
		return false;
	}
	return no_free_ptr(departure);
}

/* A MAD that is dropped here is lost as on the wire: its sender repeats it. */
static void cx_mlx4_tunnel_received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct receive *receive = container_of(wc->wr_cqe, struct receive, cqe);
	struct cx_mlx4_relay *relay = cq->cq_context;

	guard(mutex)(&relay->port->lock);
	if (relay->open && wc->status == IB_WC_SUCCESS && !cx_mlx4_send_for_vf(receive, wc))
		cx_mlx4_tunnel_listen(receive);
}

static void cx_mlx4_departed(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct departure *departure __free(kfree) = container_of(wc->send_buf->ah, struct departure,
								 ah.base.ib);
	struct cx_mlx4_relay *relay = agent->context;

	ib_free_send_mad(wc->send_buf);
	guard(mutex)(&relay->port->lock);
	if (relay->open)
		cx_mlx4_tunnel_listen(departure->receive);
}

static void cx_mlx4_tunnel_sent(struct ib_cq *cq, struct ib_wc *wc)
{
	struct cx_mlx4_relay *relay = cq->cq_context;

	guard(mutex)(&relay->port->lock);
	container_of(wc->wr_cqe, struct tunnel, sent)->done++;
}

static void cx_mlx4_send_to_vf(struct tunnel *tunnel, const struct ib_wc *wc, const struct ib_grh *grh,
			       const struct ib_mad *mad, u16 vlan)
{
	size_t offset = cx_mlx4_slot_offset(RECEIVES + tunnel->posted % SENDS);
	struct ib_sge sge = cx_mlx4_tunnel_sge(tunnel, offset, sizeof(struct to_vf));
	struct to_vf *to = cx_buf_at(&tunnel->slots, offset);
	struct cx_ib_qp *qp = &tunnel->qp.base;
	struct cx_mlx4_ib_ah ah = { .av.eth.vlan = cpu_to_be16(U16_MAX) };
	struct ib_ud_wr wr = {
		.wr = { .wr_cqe = &tunnel->sent, .sg_list = &sge, .num_sge = 1, .opcode = IB_WR_SEND },
		.ah = &ah.base.ib,
		.remote_qpn = tunnel->ends.proxy,
		.remote_qkey = CX_MLX4_QKEY_OF_QP,
	};

	if (tunnel->posted - tunnel->done == SENDS)
		return;
	ah.av.eth.port_pd = cpu_to_be32(CX_MLX4_AV_LOOPBACK | qp->port << AV_PORT_SHIFT |
					to_cx_pd(qp->ib.pd)->number);
	memcpy(ah.av.eth.dgid, &grh->dgid, sizeof(grh->dgid));

	to->header = (struct cx_mlx4_tunnel_in){
		.source_qpn = cpu_to_be32(wc->src_qp),
		.flags = CX_MLX4_TUNNEL_GRH,
		.sl_or_vlan = cpu_to_be16(vlan),
	};
	memcpy(to->header.mac_start, wc->smac, sizeof(to->header.mac_start));
	memcpy(&to->header.lid_or_mac_end, wc->smac + sizeof(to->header.mac_start), sizeof(__be16));
	to->grh = *grh;
	to->mad = *mad;
	tunnel->posted += !ib_post_send(&qp->ib, &wr.wr, NULL);
}

/* For each MAD that a RoCE port receives. Returns whether it was a virtual function's. */
bool cx_mlx4_relay_take(struct cx_ib_port *port, const struct ib_wc *wc, const struct ib_grh *grh,
			const struct ib_mad *mad)
{
	const struct cx_mlx4_relay *relay;
	u16 vlan = wc->vlan_id;
	int vf;

	vf = cx_mlx4_vf_receiver(to_cx_mlx4(port->ibdev->dev), port->hw->number, &grh->dgid, &vlan);
	guard(mutex)(&port->lock);
	relay = to_cx_mlx4_ibdev(port->ibdev)->relays[port->hw->number - 1];
	if (vf >= 0 && relay && relay->open && mad->mad_hdr.mgmt_class == IB_MGMT_CLASS_CM)
		cx_mlx4_send_to_vf(relay->tunnels[vf], wc, grh, mad, vlan);
	return vf != -ENOENT;
}

static int cx_mlx4_tunnel_start(struct tunnel *tunnel)
{
	static const int masks[] = {
		[IB_QPS_INIT] = IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY,
		[IB_QPS_RTS] = IB_QP_SQ_PSN,
	};
	struct ib_qp_attr attr = { .port_num = tunnel->relay->port->hw->number, .qkey = tunnel->ends.qkey };
	int err = 0;

	for (attr.qp_state = IB_QPS_INIT; attr.qp_state <= IB_QPS_RTS && !err; attr.qp_state++)
		err = cx_mlx4_ib_modify_qp(&tunnel->qp.base.ib, &attr, IB_QP_STATE | masks[attr.qp_state],
					   NULL);
	tunnel->sent.done = cx_mlx4_tunnel_sent;
	for (int i = 0; i < RECEIVES; i++)
		tunnel->receives[i] = (struct receive){ { cx_mlx4_tunnel_received }, tunnel };
	return err;
}

static int cx_mlx4_tunnel_create(struct cx_mlx4_relay *relay, u32 vf, const struct cx_mlx4_tunnel *ends)
{
	struct tunnel *tunnel __free(kfree) = kzalloc(sizeof(*tunnel), GFP_KERNEL);
	struct cx_dev *dev = relay->port->ibdev->dev;
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_UD,
		.send_cq = relay->cq,
		.recv_cq = relay->cq,
		.cap = { .max_send_wr = SENDS, .max_send_sge = 1, .max_recv_wr = RECEIVES, .max_recv_sge = 2 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
	};
	int err;

	if (!tunnel)
		return -ENOMEM;
	tunnel->relay = relay;
	tunnel->vf = vf;
	tunnel->ends = *ends;
	tunnel->qp.tunnel_end = ends->own;
	err = cx_buf_alloc(dev, &tunnel->slots, cx_mlx4_slot_offset(RECEIVES + SENDS));
	if (err)
		return err;
	err = cx_ib_qp_create_internal(&tunnel->qp.base, relay->agent->qp->pd, &init, &tunnel->qp.base.ib);
	if (err) {
		cx_buf_free(dev, &tunnel->slots);
		return err;
	}
	relay->tunnels[vf] = no_free_ptr(tunnel);
	return cx_mlx4_tunnel_start(relay->tunnels[vf]);
}

static int cx_mlx4_relay_open(struct cx_mlx4_relay *relay)
{
	const struct cx_ib_port *port = relay->port;
	struct ib_device *ib = &port->ibdev->ib;
	struct cx_mlx4_tunnel ends;
	int err = 0;

	relay->agent = ib_register_mad_agent(ib, port->hw->number, IB_QPT_GSI, NULL, 0, cx_mlx4_departed,
					     NULL, relay, 0);
	if (IS_ERR(relay->agent))
		return PTR_ERR(relay->agent);
	relay->cq = ib_alloc_cq(ib, relay, port->hw->vfs * (RECEIVES + SENDS), 0, IB_POLL_UNBOUND_WORKQUEUE);
	if (IS_ERR(relay->cq))
		return PTR_ERR(relay->cq);
	for (u32 vf = 0; vf < ARRAY_SIZE(relay->tunnels) && !err; vf++)
		if (cx_mlx4_vf_tunnel(to_cx_mlx4(port->ibdev->dev), port->hw->number, vf, &ends))
			err = cx_mlx4_tunnel_create(relay, vf, &ends);

	guard(mutex)(&relay->port->lock);
	relay->open = !err;
	for (u32 vf = 0; vf < ARRAY_SIZE(relay->tunnels); vf++)
		for (int i = 0; relay->tunnels[vf] && i < RECEIVES && !err; i++)
			err = cx_mlx4_tunnel_listen(&relay->tunnels[vf]->receives[i]);
	return err;
}

/* However far it was opened. The completions that are left name the tunnels, which so go last. */
static void cx_mlx4_relay_free(struct cx_mlx4_relay *relay)
{
	for (u32 vf = 0; vf < ARRAY_SIZE(relay->tunnels); vf++)
		if (relay->tunnels[vf])
			cx_mlx4_ib_destroy_qp(&relay->tunnels[vf]->qp.base.ib, NULL);
	if (!IS_ERR_OR_NULL(relay->cq))
		ib_free_cq(relay->cq);
	if (!IS_ERR(relay->agent))
		ib_unregister_mad_agent(relay->agent);
	for (u32 vf = 0; vf < ARRAY_SIZE(relay->tunnels); vf++) {
		if (relay->tunnels[vf])
			cx_buf_free(relay->port->ibdev->dev, &relay->tunnels[vf]->slots);
		kfree(relay->tunnels[vf]);
	}
	kfree(relay);
}

static struct cx_mlx4_relay *cx_mlx4_swap_relay(struct cx_ib_port *port, struct cx_mlx4_relay *relay)
{
	guard(mutex)(&port->lock);
	swap(relay, to_cx_mlx4_ibdev(port->ibdev)->relays[port->hw->number - 1]);
	if (relay)
		relay->open = false;
	return relay;
}

int cx_mlx4_relays_start(struct cx_ib_dev *ibdev)
{
	struct cx_port *hw;

	cx_for_each_active_port(ibdev->dev, hw) {
		struct cx_ib_port *port = cx_ib_roce_port(ibdev, hw->number);
		struct cx_mlx4_relay *relay;
		int err = -ENOMEM;

		if (!port || !hw->vfs)
			continue;
		relay = kzalloc(sizeof(*relay), GFP_KERNEL);
		if (relay) {
			relay->port = port;
			cx_mlx4_swap_relay(port, relay);
			err = cx_mlx4_relay_open(relay);
		}
		if (err) {
			cx_mlx4_relays_stop(ibdev);
			return err;
		}
	}
	return 0;
}

void cx_mlx4_relays_stop(struct cx_ib_dev *ibdev)
{
	struct cx_port *hw;

	cx_for_each_active_port(ibdev->dev, hw) {
		struct cx_mlx4_relay *relay = cx_mlx4_swap_relay(cx_ib_port(ibdev, hw->number), NULL);

		if (relay)
			cx_mlx4_relay_free(relay);
	}
}
