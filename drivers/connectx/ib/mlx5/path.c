// SPDX-License-Identifier: GPL-2.0
/* Addresses: a datagram's vector, and the path in a connected QP's context. */
#include <linux/bitfield.h>

#include "verbs.h"

#define AV_HAS_GRH		BIT(30)
#define AV_GID_INDEX		GENMASK(27, 20)
#define AV_FLOW_LABEL		GENMASK(19, 0)
#define AV_RATE			GENMASK(7, 4)
#define AV_SL			GENMASK(3, 0)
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
static int rate_code(const struct cx5_dev *hw, u8 rate)
{
	unsigned long offered = MLX5_CAP_GEN(hw, stat_rate_support);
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

/* Returns the rate code. */
static int check_address(const struct cx5_dev *hw, const struct rdma_ah_attr *ah)
{
	if (ah->type != RDMA_AH_ATTR_TYPE_IB)
		return -EOPNOTSUPP;
	return rate_code(hw, ah->static_rate);
}

int cx5_ah_create(struct cx_ib_ah *base)
{
	const struct rdma_ah_attr *ah = &base->attr;
	struct mlx5_av *av = &to_cx5_ah(base)->av;
	int rate = check_address(cx5_hw_of(base), ah);

	if (rate < 0)
		return rate;
	av->rlid = cpu_to_be16(ah->ib.dlid);
	av->fl_mlid = ah->ib.src_path_bits & AV_PATH_BITS;
	av->stat_rate_sl = FIELD_PREP(AV_RATE, rate) | FIELD_PREP(AV_SL, ah->sl);
	if (!(ah->ah_flags & IB_AH_GRH))
		return 0;

	memcpy(av->rgid, ah->grh.dgid.raw, sizeof(av->rgid));
	av->tclass = ah->grh.traffic_class;
	av->hop_limit = ah->grh.hop_limit;
	av->grh_gid_fl = cpu_to_be32(AV_HAS_GRH |
				     FIELD_PREP(AV_GID_INDEX, ah->grh.sgid_index) |
				     FIELD_PREP(AV_FLOW_LABEL, ah->grh.flow_label));
	return 0;
}

/* All of a path but its port, P_Key and timeout, which verbs give apart. */
int cx5_path_write(struct cx5_dev *hw, void *ads, const struct rdma_ah_attr *ah)
{
	int rate = check_address(hw, ah);

	if (rate < 0)
		return rate;
	MLX5_SET(ads, ads, stat_rate, rate);
	MLX5_SET(ads, ads, sl, ah->sl);
	MLX5_SET(ads, ads, rlid, ah->ib.dlid);
	MLX5_SET(ads, ads, mlid, ah->ib.src_path_bits);
	if (!(ah->ah_flags & IB_AH_GRH))
		return 0;

	MLX5_SET(ads, ads, grh, 1);
	memcpy(MLX5_ADDR_OF(ads, ads, rgid_rip), ah->grh.dgid.raw, sizeof(union ib_gid));
	MLX5_SET(ads, ads, flow_label, ah->grh.flow_label);
	MLX5_SET(ads, ads, src_addr_index, ah->grh.sgid_index);
	MLX5_SET(ads, ads, tclass, ah->grh.traffic_class);
	MLX5_SET(ads, ads, hop_limit, ah->grh.hop_limit);
	return 0;
}

/* @ah stays as it is if the path was never set. */
void cx5_path_read(struct cx_ib_dev *ibdev, const void *ads, struct rdma_ah_attr *ah)
{
	u8 port = MLX5_GET(ads, ads, vhca_port_num);

	if (!cx_ib_port(ibdev, port))
		return;
	ah->type = rdma_ah_find_type(&ibdev->ib, port);
	ah->port_num = port;
	ah->static_rate = rates[MLX5_GET(ads, ads, stat_rate)];
	ah->sl = MLX5_GET(ads, ads, sl);
	rdma_ah_set_dlid(ah, MLX5_GET(ads, ads, rlid));
	rdma_ah_set_path_bits(ah, MLX5_GET(ads, ads, mlid));
	if (!MLX5_GET(ads, ads, grh))
		return;

	ah->ah_flags = IB_AH_GRH;
	rdma_ah_set_dgid_raw(ah, MLX5_ADDR_OF(ads, ads, rgid_rip));
	ah->grh.flow_label = MLX5_GET(ads, ads, flow_label);
	ah->grh.sgid_index = MLX5_GET(ads, ads, src_addr_index);
	ah->grh.traffic_class = MLX5_GET(ads, ads, tclass);
	ah->grh.hop_limit = MLX5_GET(ads, ads, hop_limit);
}
