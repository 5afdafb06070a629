// SPDX-License-Identifier: GPL-2.0
/* Addresses: a datagram's address vector, and a QP's path. */
#include <linux/bitfield.h>
#include <linux/if_vlan.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "priv.h"

#define HAS_GRH			BIT(7)
#define PATH_BITS		GENMASK(6, 0)

#define AV_PORT_SHIFT		24
#define FLOW_PRIORITY		GENMASK(31, 29)		/* Ethernet's, in place of an SL */
#define FLOW_SL			GENMASK(31, 28)		/* not in a path */
#define FLOW_TRAFFIC_CLASS	GENMASK(27, 20)
#define FLOW_LABEL		GENMASK(19, 0)

#define SCHEDULE_QP0		0x3f
#define SCHEDULE_SL		GENMASK(5, 2)
#define SCHEDULE_PRIORITY	GENMASK(5, 3)

#define SLOWEST_RATE		(IB_RATE_2_5_GBPS + MLX4_STAT_RATE_OFFSET)

/* The card's code for @rate, or the next lower code that it has. */
static u8 cx_mlx4_rate_code(const struct cx_mlx4_dev *mdev, u8 rate)
{
	u16 supported = mdev->caps.static_rates;
	u32 code;

	if (rate == IB_RATE_PORT_CURRENT)
		return 0;
	code = min_t(u32, rate + MLX4_STAT_RATE_OFFSET, BITS_PER_TYPE(supported) - 1);
	while (code > SLOWEST_RATE && !(supported & BIT(code)))
		code--;
	return code;
}

/* The parts of an address that a vector and a path keep alike. */
static void cx_mlx4_fill_vector(const struct cx_mlx4_dev *mdev, struct mlx4_av *av,
				const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	*av = (struct mlx4_av){
		.g_slid = rdma_ah_get_path_bits(attr) & PATH_BITS,
		.dlid = cpu_to_be16(rdma_ah_get_dlid(attr)),
		.stat_rate = cx_mlx4_rate_code(mdev, rdma_ah_get_static_rate(attr)),
	};
	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH))
		return;

	av->g_slid |= HAS_GRH;
	av->gid_index = grh->sgid_index;
	av->hop_limit = grh->hop_limit;
	av->sl_tclass_flowlabel =
		cpu_to_be32(FIELD_PREP(FLOW_TRAFFIC_CLASS, grh->traffic_class) |
			    FIELD_PREP(FLOW_LABEL, grh->flow_label));
	memcpy(av->dgid, &grh->dgid, sizeof(av->dgid));
}

static int cx_mlx4_add_ethernet(struct cx_ib_ah *ah)
{
	union mlx4_ext_av *av = &to_cx_mlx4_ah(ah)->av;
	u8 priority = rdma_ah_get_sl(&ah->attr) & FIELD_MAX(FLOW_PRIORITY);
	u16 vlan;
	int err;

	err = rdma_read_gid_l2_fields(ah->ib.sgid_attr, &vlan, av->eth.s_mac);
	if (err)
		return err;
	if (vlan < VLAN_N_VID) {
		vlan |= priority << VLAN_PRIO_SHIFT;
		av->eth.port_pd |= cpu_to_be32(CX_MLX4_AV_TAGGED);
	}
	av->eth.vlan = cpu_to_be16(vlan);
	memcpy(av->eth.mac, ah->attr.roce.dmac, ETH_ALEN);
	av->eth.smac_idx = 0;		/* the QP's own is used */
	av->eth.sl_tclass_flowlabel |= cpu_to_be32(FIELD_PREP(FLOW_PRIORITY, priority));

	/* Even here, the card knows multicast by its LID. */
	if (rdma_is_multicast_addr((void *)av->eth.dgid))
		av->ib.dlid = IB_MULTICAST_LID_BASE;
	return 0;
}

int cx_mlx4_ib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			 struct ib_udata *udata)
{
	struct cx_ib_ah *ah = to_cx_ah(ibah);
	struct mlx4_av *av = &to_cx_mlx4_ah(ah)->av.ib;
	int err;

	err = cx_ib_ah_init(ah, init->ah_attr);
	if (err)
		return err;

	cx_mlx4_fill_vector(cx_mlx4_of(ah), av, &ah->attr);
	av->port_pd = cpu_to_be32(rdma_ah_get_port_num(&ah->attr) << AV_PORT_SHIFT |
				  to_cx_pd(ah->ib.pd)->number);
	if (ah->attr.type == RDMA_AH_ATTR_TYPE_ROCE)
		return cx_mlx4_add_ethernet(ah);

	av->sl_tclass_flowlabel |= cpu_to_be32(FIELD_PREP(FLOW_SL, rdma_ah_get_sl(&ah->attr)));
	return 0;
}

u8 cx_mlx4_path_schedule(enum ib_qp_type type, u32 port)
{
	return (type == IB_QPT_SMI ? SCHEDULE_QP0 : CX_MLX4_SCHEDULE_DATA) |
	       FIELD_PREP(CX_MLX4_SCHEDULE_PORT, port - 1);
}

u32 cx_mlx4_path_port(const struct mlx4_qp_path *path)
{
	return FIELD_GET(CX_MLX4_SCHEDULE_PORT, path->sched_queue) + 1;
}

int cx_mlx4_path_write(struct cx_mlx4_dev *mdev, struct mlx4_qp_path *path,
		       const struct rdma_ah_attr *attr, u32 port)
{
	bool roce = attr->type == RDMA_AH_ATTR_TYPE_ROCE;
	u8 sl = rdma_ah_get_sl(attr);
	struct mlx4_av av;

	if (roce != (cx_port(&mdev->dev, port)->type == CX_PORT_ETH))
		return -EINVAL;

	cx_mlx4_fill_vector(mdev, &av, attr);
	path->grh_mylmc = av.g_slid;
	path->rlid = av.dlid;
	path->static_rate = av.stat_rate;
	path->mgid_index = av.gid_index;
	path->hop_limit = av.hop_limit;
	path->tclass_flowlabel = av.sl_tclass_flowlabel;
	memcpy(path->rgid, av.dgid, sizeof(path->rgid));
	path->sched_queue = cx_mlx4_path_schedule(IB_QPT_RC, port) |
			    (roce ? FIELD_PREP(SCHEDULE_PRIORITY, sl) :
			     FIELD_PREP(SCHEDULE_SL, sl));
	return 0;
}

void cx_mlx4_path_read(struct ib_device *ib, const struct mlx4_qp_path *path,
		       struct rdma_ah_attr *attr)
{
	u32 flow = be32_to_cpu(path->tclass_flowlabel);
	u32 port = cx_mlx4_path_port(path);

	if (!rdma_is_port_valid(ib, port))
		return;

	attr->type = rdma_ah_find_type(ib, port);
	rdma_ah_set_port_num(attr, port);
	if (attr->type == RDMA_AH_ATTR_TYPE_ROCE) {
		rdma_ah_set_sl(attr, FIELD_GET(SCHEDULE_PRIORITY, path->sched_queue));
		memcpy(attr->roce.dmac, path->dmac, ETH_ALEN);
	} else {
		rdma_ah_set_sl(attr, FIELD_GET(SCHEDULE_SL, path->sched_queue));
	}
	rdma_ah_set_dlid(attr, be16_to_cpu(path->rlid));
	rdma_ah_set_path_bits(attr, path->grh_mylmc & PATH_BITS);
	if (path->static_rate > MLX4_STAT_RATE_OFFSET)
		rdma_ah_set_static_rate(attr, path->static_rate - MLX4_STAT_RATE_OFFSET);
	if (path->grh_mylmc & HAS_GRH) {
		rdma_ah_set_grh(attr, NULL, FIELD_GET(FLOW_LABEL, flow), path->mgid_index,
				path->hop_limit, FIELD_GET(FLOW_TRAFFIC_CLASS, flow));
		memcpy(&rdma_ah_retrieve_grh(attr)->dgid, path->rgid, sizeof(path->rgid));
	}
}
