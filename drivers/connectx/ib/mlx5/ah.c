// SPDX-License-Identifier: GPL-2.0
/* Addresses: a datagram's vector, and the path in a connected QP's context. */
#include <linux/bitfield.h>
#include <net/inet_ecn.h>

#include "priv.h"

#define AV_HAS_GRH		BIT(30)
#define AV_GID_INDEX		GENMASK(27, 20)
#define AV_FLOW_LABEL		GENMASK(19, 0)
#define AV_RATE			GENMASK(7, 4)
#define AV_SL			GENMASK(3, 0)
#define AV_PRIORITY		GENMASK(3, 1)	/* in its place, on RoCE */
#define AV_PATH_BITS		GENMASK(6, 0)

/* Linux 6.1 has no name for this one. */
#define RATE_800_GBPS		23

/* The rate limits that the card has codes for, by code. */
static const u8 rates[] = {
	IB_RATE_PORT_CURRENT, IB_RATE_56_GBPS, IB_RATE_25_GBPS, IB_RATE_100_GBPS,
	IB_RATE_200_GBPS, IB_RATE_50_GBPS, IB_RATE_400_GBPS, IB_RATE_2_5_GBPS,
	IB_RATE_10_GBPS, IB_RATE_30_GBPS, IB_RATE_5_GBPS, IB_RATE_20_GBPS,
	IB_RATE_40_GBPS, IB_RATE_60_GBPS, IB_RATE_80_GBPS, IB_RATE_120_GBPS,
};

/* The code of the card's highest limit within @rate; 0, for none, if it has none. */
static int cx_mlx5_rate_code(const struct cx_mlx5_dev *mdev, u8 rate)
{
	unsigned long offered = MLX5_CAP_GEN(mdev, stat_rate_support);
	int most = ib_rate_to_mbps(rate), best_mbps = 0;
	unsigned int code, best = 0;

	if (rate == IB_RATE_PORT_CURRENT || rate == RATE_800_GBPS)
		return 0;
	if (most < 0)
		return -EINVAL;

	for_each_set_bit(code, &offered, ARRAY_SIZE(rates)) {
		int mbps = ib_rate_to_mbps(rates[code]);

		if (mbps > best_mbps && mbps <= most) {
			best_mbps = mbps;
			best = code;
		}
	}
	return best;
}

static bool cx_mlx5_is_roce(const struct rdma_ah_attr *ah)
{
	return ah->type == RDMA_AH_ATTR_TYPE_ROCE;
}

/* The RDMA core has checked that a RoCE address has a GRH and a @source. */
static bool cx_mlx5_over_udp(const struct ib_gid_attr *source)
{
	return source->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP;
}

static void cx_mlx5_write_roce_vector(struct cx_ib_ah *base, struct mlx5_av *av)
{
	const struct rdma_ah_attr *ah = &base->attr;
	struct cx_mlx5_dev *mdev = cx_mlx5_of(base);
	u32 flow = ah->grh.flow_label & AV_FLOW_LABEL;

	memcpy(av->rmac, ah->roce.dmac, sizeof(av->rmac));
	av->stat_rate_sl |= FIELD_PREP(AV_PRIORITY, ah->sl);
	if (!cx_mlx5_over_udp(base->ib.sgid_attr))
		return;
	av->tclass |= INET_ECN_ECT_0;
	av->udp_sport = cpu_to_be16(flow ? rdma_flow_label_to_udp_sport(flow) :
					   MLX5_CAP_ROCE(mdev, r_roce_min_src_udp_port));
}

static int cx_mlx5_ah_create(struct cx_ib_ah *base)
{
	const struct rdma_ah_attr *ah = &base->attr;
	struct mlx5_av *av = &to_cx_mlx5_ah(base)->av;
	int rate = cx_mlx5_rate_code(cx_mlx5_of(base), ah->static_rate);

	if (rate < 0)
		return rate;
	av->stat_rate_sl = FIELD_PREP(AV_RATE, rate);
	if (ah->ah_flags & IB_AH_GRH) {
		memcpy(av->rgid, ah->grh.dgid.raw, sizeof(av->rgid));
		av->tclass = ah->grh.traffic_class;
		av->hop_limit = ah->grh.hop_limit;
		av->grh_gid_fl = cpu_to_be32(AV_HAS_GRH |
					     FIELD_PREP(AV_GID_INDEX, ah->grh.sgid_index) |
					     FIELD_PREP(AV_FLOW_LABEL, ah->grh.flow_label));
	}

	if (cx_mlx5_is_roce(ah)) {
		cx_mlx5_write_roce_vector(base, av);
	} else {
		av->rlid = cpu_to_be16(ah->ib.dlid);
		av->fl_mlid = ah->ib.src_path_bits & AV_PATH_BITS;
		av->stat_rate_sl |= FIELD_PREP(AV_SL, ah->sl);
	}
	return 0;
}

/* libmlx5 builds its own vectors, and asks only for the neighbour's MAC address. */
static int cx_mlx5_ah_reply(struct cx_ib_ah *ah, struct ib_udata *udata)
{
	struct mlx5_ib_create_ah_resp reply = {
		.response_length = offsetofend(typeof(reply), dmac),
	};

	if (!cx_mlx5_is_roce(&ah->attr))
		return 0;
	if (udata->outlen < reply.response_length)
		return cx_ib_refuse(ah->ib.device, -EINVAL,
				    "the reply has no room for a MAC address");
	memcpy(reply.dmac, ah->attr.roce.dmac, sizeof(reply.dmac));
	return cx_ib_respond(udata, &reply, sizeof(reply));
}

int cx_mlx5_ib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			 struct ib_udata *udata)
{
	struct cx_ib_ah *ah = to_cx_ah(ibah);
	int err;

	err = cx_ib_ah_init(ah, init->ah_attr);
	if (err)
		return err;
	err = cx_mlx5_ah_create(ah);
	if (err || !udata)
		return err;
	return cx_mlx5_ah_reply(ah, udata);
}

/* Switches spread flows by source port. Without a label, the QP numbers make one. */
static void cx_mlx5_write_roce_path(struct cx_ib_qp *qp, struct cx_mlx5_path *path,
				    const struct rdma_ah_attr *ah, u32 remote_qp)
{
	memcpy(path->rmac, ah->roce.dmac, ETH_ALEN);
	path->eth_prio = ah->sl;
	if (!cx_mlx5_over_udp(ah->grh.sgid_attr))
		return;
	path->dscp = ah->grh.traffic_class >> 2;
	path->udp_sport = rdma_get_udp_sport(ah->grh.flow_label, qp->ib.qp_num, remote_qp);
}

/* All of a path but its port, P_Key and timeout, which verbs give apart. */
int cx_mlx5_path_write(struct cx_ib_qp *qp, struct cx_mlx5_path *path,
		       const struct rdma_ah_attr *ah, u32 remote_qp)
{
	int rate = cx_mlx5_rate_code(cx_mlx5_of(qp), ah->static_rate);

	if (rate < 0)
		return cx_ib_refuse(qp->ib.device, -EINVAL, "%u is no static rate", ah->static_rate);
	path->stat_rate = rate;
	if (cx_mlx5_is_roce(ah)) {
		cx_mlx5_write_roce_path(qp, path, ah, remote_qp);
	} else {
		path->sl = ah->sl;
		path->rlid = ah->ib.dlid;
		path->mlid = ah->ib.src_path_bits;
		path->grh = !!(ah->ah_flags & IB_AH_GRH);
	}
	if (!(ah->ah_flags & IB_AH_GRH))
		return 0;

	memcpy(path->rgid, ah->grh.dgid.raw, sizeof(path->rgid));
	path->flow_label = ah->grh.flow_label;
	path->src_addr_index = ah->grh.sgid_index;
	path->tclass = ah->grh.traffic_class;
	path->hop_limit = ah->grh.hop_limit;
	return 0;
}

/* @ah stays as it is if the path was never set. */
void cx_mlx5_path_read(struct cx_ib_dev *ibdev, const struct cx_mlx5_path *path,
		       struct rdma_ah_attr *ah)
{
	if (!cx_ib_port(ibdev, path->vhca_port_num))
		return;
	ah->type = rdma_ah_find_type(&ibdev->ib, path->vhca_port_num);
	ah->port_num = path->vhca_port_num;
	ah->static_rate = rates[path->stat_rate];
	if (cx_mlx5_is_roce(ah)) {
		ah->sl = path->eth_prio;
		memcpy(ah->roce.dmac, path->rmac, ETH_ALEN);
	} else {
		ah->sl = path->sl;
		ah->ib.dlid = path->rlid;
		ah->ib.src_path_bits = path->mlid;
		if (!path->grh)
			return;
	}

	ah->ah_flags = IB_AH_GRH;
	memcpy(ah->grh.dgid.raw, path->rgid, sizeof(path->rgid));
	ah->grh.flow_label = path->flow_label;
	ah->grh.sgid_index = path->src_addr_index;
	ah->grh.traffic_class = path->tclass;
	ah->grh.hop_limit = path->hop_limit;
}
