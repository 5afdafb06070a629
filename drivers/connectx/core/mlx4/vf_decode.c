// SPDX-License-Identifier: GPL-2.0
/*
 * A virtual function's capabilities: the card's, as far as its physical function
 * passes them on, within the tables that it has laid out and the quotas that it
 * grants. No I/O.
 */
#include <linux/log2.h>

#include "priv.h"

#define P		struct cx_mlx4_priv
#define COMMON(m)	mdev.dev.caps.m
#define OWN(m)		mdev.caps.m
#define END(kind)	mdev.caps.range[CX_MLX4_##kind].end
#define QUOTA(label, byte, m) \
	{ CX_BYTES(label, (byte) + 1, 24), CX_VALUE(P, m), CX_RANGE(1, CX_MLX4_NUMBER_MASK) }

/* How the physical function has started the adapter. */
struct adapter {
	u32 reads_in;
	u32 group_size;
	u32 eqe_stride;
	u32 cqe_stride;
	u8 large_eqe;
	u8 large_cqe;
	u8 unknown_options;
};

#define A(m)		CX_VALUE(struct adapter, m)
#define STRIDE(m)	CX_SCALED(struct adapter, m, sizeof(struct mlx4_cqe))

static const struct cx_field adapter_rows[] = {
	{ CX_BYTES("global_caps", 0x04, 8), A(unknown_options) },
	{ CX_AT("cqe_64b", 0x58, 6, 6), A(large_cqe) },
	{ CX_AT("eqe_64b", 0x58, 5, 5), A(large_eqe) },
	{ CX_AT("log_eqe_stride", 0x5b, 5, 4), STRIDE(eqe_stride) },
	{ CX_AT("log_cqe_stride", 0x5b, 1, 0), STRIDE(cqe_stride) },
	{ CX_AT("log_rd_per_qp", 0x97, 2, 0), CX_POW2(struct adapter, reads_in) },
	{ CX_AT("log_mc_entry_sz", 0xd3, 4, 0), CX_POW2(struct adapter, group_size), CX_CLAMP(0, 12) },
	{}
};

static const struct cx_field table_rows[] = {
	{ CX_AT("dmfs", 0x17, 6, 6), CX_VALUE(P, fw.steers_by_flow) },
	{ CX_AT("log_num_qps", 0x37, 4, 0), CX_POW2(P, END(QP)), CX_RANGE(1, 23) },
	{ CX_AT("log_num_srqs", 0x4f, 4, 0), CX_POW2(P, END(SRQ)), CX_RANGE(0, 24) },
	{ CX_AT("log_num_cqs", 0x57, 4, 0), CX_POW2(P, END(CQ)), CX_RANGE(1, 24) },
	{ CX_AT("uc_steering", 0xd8, 3, 3), CX_VALUE(P, OWN(steers_by_group)) },
	{ CX_AT("log_mpt_sz", 0xfb, 5, 0), CX_POW2(P, END(MPT)), CX_RANGE(2, 24) },
	{ CX_BYTES("uar_page_sz", 0x12b, 8), CX_VALUE(P, OWN(uar_order)) },
	{}
};

static const struct cx_field function_rows[] = {
	{ CX_AT("quotas", 0x00, 4, 4), CX_VALUE(P, fw.has_quotas), CX_RANGE(1, 1) },
	{ CX_AT("own_reserved_lkey", 0x00, 3, 3), CX_VALUE(P, fw.has_own_lkey) },
	{ CX_BYTES("num_ports", 0x01, 8), CX_VALUE(P, COMMON(num_ports)),
	  CX_RANGE(1, MLX4_MAX_PORTS) },
	/* Large entries, strides, and a way of steering that only the PF sees. */
	{ CX_BYTES("pf_behaviour", 0x04, 32), CX_VALUE(P, fw.pf_behaviour), CX_RANGE(0, 7) },
	{ CX_BYTES("max_eq", 0x2d, 24), CX_VALUE(P, END(EQ)), CX_CLAMP(0, CX_MLX4_MAX_EQS) },
	{ CX_BYTES("reserved_eqs", 0x31, 24), CX_VALUE(P, OWN(range[CX_MLX4_EQ].first)) },
	{ CX_BYTES("reserved_lkey", 0x48, 32), CX_VALUE(P, COMMON(reserved_lkey)) },
	QUOTA("qp_quota", 0x50, COMMON(max_qps)),
	QUOTA("cq_quota", 0x54, COMMON(max_cqs)),
	{ CX_BYTES("srq_quota", 0x59, 24), CX_VALUE(P, COMMON(max_srqs)) },
	QUOTA("mpt_quota", 0x60, COMMON(max_keys)),
	{ CX_BYTES("mtt_quota", 0x64, 32), CX_VALUE(P, fw.max_mtts), CX_RANGE(1, U32_MAX) },
	{ CX_BYTES("mcg_quota", 0x69, 24), CX_VALUE(P, COMMON(max_mcast_groups)) },
	{}
};

static const struct cx_field table_length_rows[] = {
	{ CX_BYTES("function_pkeys", 0x0c, 16), CX_VALUE(struct cx_port, pkeys),
	  CX_CLAMP(0, MLX4_MAX_PORT_PKEYS) },
	{ CX_BYTES("function_gids", 0x0e, 16), CX_VALUE(struct cx_port, gids),
	  CX_CLAMP(1, MLX4_MAX_PORT_GIDS) },
	{}
};

#define QP1(label, byte, m) \
	{ CX_BYTES(label, (byte) + 1, 24), CX_VALUE(struct cx_mlx4_port_caps, m), \
	  CX_RANGE(2, CX_MLX4_QPN_XRC - 1) }

static const struct cx_field qp1_rows[] = {
	QP1("qp1_tunnel", 0x18, qp1_tunnel),
	QP1("qp1_proxy", 0x1c, qp1_proxy),
	{}
};

static const struct cx_field port_id_rows[] = {
	{ CX_BYTES("phys_port_id", 0x28, 64), CX_VALUE(struct cx_port, phys_id) },
	{}
};

static int cx_mlx4_vf_decode_adapter(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	struct cx_caps *caps = &dev->caps;
	struct adapter hca = {};
	int err;

	err = cx_decode(dev, "query_hca", adapter_rows, &hca);
	if (err)
		return err;
	err = cx_decode(dev, "query_hca", table_rows, dev);
	if (err)
		return err;
	if (hca.unknown_options)
		return cx_refuse(dev, "query_hca: global_caps is %u, and only 0 is allowed",
				 hca.unknown_options);
	if (priv->mdev.caps.uar_order > PAGE_SHIFT - CX_MLX4_PAGE_SHIFT)
		return cx_refuse(dev, "query_hca: uar_page_sz is %u, and 0 to %u is allowed; load the host's mlx4_core with enable_4k_uar=1",
				 priv->mdev.caps.uar_order, PAGE_SHIFT - CX_MLX4_PAGE_SHIFT);
	if (hca.eqe_stride != hca.cqe_stride || hca.cqe_stride == 64)
		return cx_refuse(dev, "query_hca: the strides are %u and %u bytes, and both must be 32, 128 or 256",
				 hca.eqe_stride, hca.cqe_stride);

	caps->entry_pad = hca.cqe_stride - sizeof(struct mlx4_cqe);
	caps->eqe_size = hca.eqe_stride << (hca.large_eqe && !caps->entry_pad);
	caps->cqe_size = hca.cqe_stride << (hca.large_cqe && !caps->entry_pad);
	caps->max_reads_in = min(caps->max_reads_in, hca.reads_in);
	/* An entry has a header of eight words, and a word for each member. */
	if (!priv->fw.steers_by_flow)
		caps->max_mcast_qps = min(caps->max_mcast_qps, max(hca.group_size / 4, 8U) - 8);
	return 0;
}

/* Older physical functions pass on some of these bits, and refuse the commands. */
static void cx_mlx4_vf_limit_features(struct cx_mlx4_priv *priv)
{
	struct cx_caps *caps = &priv->mdev.dev.caps;
	struct cx_mlx4_caps *own = &priv->mdev.caps;

	caps->features &= ~(BIT_ULL(CX_F_BLUEFLAME) | BIT_ULL(CX_F_MEM_WINDOW) |
			    BIT_ULL(CX_F_MEM_WINDOW_2A) | BIT_ULL(CX_F_MEM_WINDOW_2B));
	if (!priv->fw.has_own_lkey)
		caps->features &= ~BIT_ULL(CX_F_RESERVED_LKEY);
	/* The PF then makes a rule of each group, which it can only for a MAC address. */
	if (priv->fw.steers_by_flow) {
		caps->features &= ~BIT_ULL(CX_F_MULTICAST);
		own->steers_by_group = true;
	}
	own->switched = true;
	own->roce_v2 = false;
	own->ets = false;
	own->beacon = false;
	own->pause_counters = false;
	own->takes_user_mac = false;
}

static int cx_mlx4_vf_derive_ranges(struct cx_mlx4_priv *priv)
{
	struct cx_mlx4_caps *own = &priv->mdev.caps;
	struct cx_mlx4_range *range = own->range;
	struct cx_dev *dev = &priv->mdev.dev;
	int err;

	priv->fw.qpn_tag = CX_MLX4_QPN_XRC - range[CX_MLX4_QP].end;
	range[CX_MLX4_COUNTER].first = 1;
	range[CX_MLX4_XRCD].first = 1;
	range[CX_MLX4_UAR].first <<= own->uar_order;

	err = cx_mlx4_count(dev, CX_MLX4_EQ, "max_eq", &dev->caps.max_eqs);
	if (!err)
		err = cx_mlx4_count(dev, CX_MLX4_PD, "log_max_pd", &dev->caps.max_pds);
	if (!err && cx_has(dev, CX_F_XRC))
		err = cx_mlx4_count(dev, CX_MLX4_XRCD, "log_max_xrcd", &dev->caps.max_xrcds);
	return err;
}

static int cx_mlx4_vf_decode_port(struct cx_dev *dev, struct cx_port *port)
{
	struct cx_mlx4_page_name name = cx_mlx4_page_name("query_port", port->number);
	int err;

	err = cx_decode(dev, name.text, table_length_rows, port);
	if (err)
		return err;
	name = cx_mlx4_page_name("func_cap_port", port->number);
	err = cx_decode(dev, name.text, qp1_rows, &to_cx_mlx4(dev)->caps.port[port->number - 1]);
	if (err)
		return err;
	port->supported_types = port->type;
	port->possible_types = port->type;
	return cx_decode(dev, name.text, port_id_rows, port);
}

int cx_mlx4_vf_decode(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	struct cx_port *port;
	int err;

	err = cx_mlx4_decode_card(dev);
	if (err)
		return err;
	err = cx_mlx4_vf_decode_adapter(dev);
	if (err)
		return err;
	err = cx_decode(dev, "func_cap", function_rows, dev);
	if (err)
		return err;
	cx_mlx4_vf_limit_features(priv);
	err = cx_mlx4_vf_derive_ranges(priv);
	if (err)
		return err;

	err = cx_mlx4_ports_decode(dev);
	for (u32 number = 1; !err && (port = cx_port(dev, number)); number++)
		err = cx_mlx4_vf_decode_port(dev, port);
	return err;
}
