// SPDX-License-Identifier: GPL-2.0
/*
 * What QUERY_FW, QUERY_DEV_CAP, QUERY_FUNC, QUERY_ADAPTER and QUERY_HCA answer, as
 * checked numbers. No I/O. Where a row clamps a count, the upper bound is the size
 * of table that the driver asks for.
 */
#include <linux/log2.h>
#include <linux/string.h>
#include <linux/units.h>

#include "priv.h"
#include "uar.h"

#define P			struct cx_mlx4_priv
#define COMMON(m)		mdev.dev.caps.m
#define OWN(m)			mdev.caps.m
#define FIRST(kind)		mdev.caps.range[CX_MLX4_##kind].first
#define END(kind)		mdev.caps.range[CX_MLX4_##kind].end

#define FEATURE(feature)	CX_FLAG(P, COMMON(features), CX_F_##feature)
#define FLAG(label, flag, feature) \
	{ CX_BITS(label, 0x40 * 8 + 63 - ilog2(MLX4_DEV_CAP_FLAG_##flag), 1), \
	  FEATURE(feature) }
#define ENTRY(label, byte, table, least, most) \
	{ CX_BYTES(label, byte, 16), CX_VALUE(P, fw.entry_size[CX_MLX4_T_##table]), \
	  CX_RANGE(least, most) }

#define BUCKETS			256
/* Firmware gives no limit. Queues of this size are known to work. */
#define MAX_EQ_ENTRIES		SZ_64K
#define SPECIAL_QPS		8
#define BOTH_STRIDES		3
/* Safe where firmware does not say how many MTT entries it can address. */
#define DEFAULT_MTTS		BIT_ULL(31)

static const struct cx_field version_rows[] = {
	{ CX_BYTES("fw_major", 0x02, 16), CX_VALUE(P, COMMON(fw_major)) },
	{ CX_BYTES("fw_subminor", 0x04, 16), CX_VALUE(P, COMMON(fw_patch)) },
	{ CX_BYTES("fw_minor", 0x06, 16), CX_VALUE(P, COMMON(fw_minor)) },
	{}
};

static const struct cx_field fw_rows[] = {
	{ CX_BYTES("fw_pages", 0x00, 16), CX_VALUE(P, fw.area_pages), CX_RANGE(1, 0xffff) },
	{ CX_BYTES("function", 0x09, 8), CX_VALUE(P, fw.function) },
	{ CX_BYTES("cmd_interface_rev", 0x0a, 16), CX_VALUE(P, fw.cmd_revision),
	  CX_RANGE(3, 3) },
	{ CX_AT("log_max_cmds", 0x0f, 7, 0), CX_POW2(P, fw.cmd_slots),
	  CX_CLAMP(0, ilog2(CX_MLX4_CMD_SLOTS)) },
	{ CX_BYTES("clear_int_offset", 0x20, 64), CX_VALUE(P, fw.intx_clear_offset) },
	{ CX_AT("clear_int_bar", 0x28, 7, 6), CX_VALUE(P, fw.intx_clear_bar) },
	{ CX_BYTES("error_buffer_offset", 0x30, 64), CX_VALUE(P, fw.error_offset) },
	{ CX_BYTES("error_buffer_size", 0x38, 32), CX_VALUE(P, fw.error_words),
	  CX_CLAMP(0, CX_REPORT_WORDS) },
	{ CX_AT("error_buffer_bar", 0x3c, 7, 6), CX_VALUE(P, fw.error_bar) },
	{ CX_BYTES("comm_offset", 0x40, 64), CX_VALUE(P, fw.channel_offset) },
	{ CX_AT("comm_bar", 0x48, 7, 6), CX_VALUE(P, fw.channel_bar) },
	{ CX_BYTES("clock_offset", 0x50, 64), CX_VALUE(P, fw.timer_offset) },
	{ CX_AT("clock_bar", 0x58, 7, 6), CX_VALUE(P, fw.timer_bar) },
	{}
};

static const struct cx_field port_count_rows[] = {
	{ CX_AT("port_beacon", 0x34, 7, 7), CX_VALUE(P, OWN(beacon)) },
	{ CX_AT("num_ports", 0x37, 3, 0), CX_VALUE(P, COMMON(num_ports)),
	  CX_RANGE(1, MLX4_MAX_PORTS) },
	{}
};

static const struct cx_field device_rows[] = {
	{ CX_AT("log_max_srq_sz", 0x10, 7, 0), CX_POW2(P, COMMON(max_srq_entries)),
	  CX_RANGE(1, 15) },
	{ CX_AT("log_max_qp_sz", 0x11, 7, 0), CX_POW2(P, COMMON(max_qp_entries)),
	  CX_RANGE(6, 15) },
	{ CX_AT("log_reserved_qps", 0x12, 3, 0), CX_POW2(P, FIRST(QP)) },
	{ CX_AT("log_max_qp", 0x13, 4, 0), CX_POW2(P, END(QP)), CX_CLAMP(0, 18) },
	{ CX_AT("log_reserved_srqs", 0x14, 7, 4), CX_POW2(P, FIRST(SRQ)) },
	{ CX_AT("log_max_srq", 0x15, 4, 0), CX_POW2(P, END(SRQ)), CX_CLAMP(0, 16) },
	{ CX_AT("log_max_cq_sz", 0x19, 7, 0), CX_POW2(P, COMMON(max_cq_entries)),
	  CX_RANGE(1, 23) },
	{ CX_AT("log_reserved_cqs", 0x1a, 3, 0), CX_POW2(P, FIRST(CQ)) },
	{ CX_AT("log_max_cq", 0x1b, 4, 0), CX_POW2(P, END(CQ)), CX_CLAMP(0, 16) },
	{ CX_AT("log_max_mpt", 0x1d, 5, 0), CX_POW2(P, END(MPT)), CX_CLAMP(0, 19) },
	{ CX_AT("log_reserved_eqs", 0x1e, 3, 0), CX_POW2(P, FIRST(EQ)) },
	{ CX_AT("log_max_eq", 0x1f, 3, 0), CX_POW2(P, END(EQ)), CX_CLAMP(0, 7) },
	{ CX_AT("log_reserved_mtts", 0x20, 7, 4), CX_POW2(P, fw.reserved_mtts) },
	{ CX_AT("log_reserved_mpts", 0x22, 3, 0), CX_POW2(P, FIRST(MPT)) },
	/* A context has 40 bits for the byte offset of a page list. */
	{ CX_AT("log_max_mtt", 0x23, 5, 0), CX_POW2(P, fw.max_mtts), CX_CLAMP(0, 37) },
	{ CX_BITS("num_sys_eqs", 0x26 * 8 + 4, 12), CX_VALUE(P, fw.system_eqs) },
	{ CX_AT("log_max_ra_req_qp", 0x29, 5, 0), CX_POW2(P, COMMON(max_reads_out)),
	  CX_CLAMP(0, 7) },
	{ CX_AT("log_max_ra_res_qp", 0x2b, 5, 0), CX_POW2(P, COMMON(max_reads_in)),
	  CX_CLAMP(0, 4) },
	{ CX_AT("rss_toeplitz", 0x2e, 4, 4), CX_VALUE(P, OWN(rss_toeplitz)) },
	{ CX_AT("log_max_rss_table", 0x2e, 3, 0), CX_POW2(P, OWN(rss_queues)) },
	{ CX_AT("local_ca_ack_delay", 0x35, 4, 0), CX_VALUE(P, COMMON(ack_delay)) },
	{ CX_AT("log_max_msg", 0x38, 4, 0), CX_POW2(P, COMMON(max_msg_size)),
	  CX_RANGE(13, 31) },
	{ CX_BYTES("stat_rate_support", 0x3c, 16), CX_VALUE(P, OWN(static_rates)) },
	{ CX_AT("timestamps", 0x3e, 7, 7), CX_VALUE(P, fw.timestamps) },
	{ CX_BYTES("flags", 0x40, 64), CX_VALUE(P, fw.flags) },
	{ CX_AT("rss_udp", 0x42, 0, 0), CX_VALUE(P, OWN(rss_udp)) },
	{ CX_AT("reserved_uars", 0x48, 7, 4), CX_VALUE(P, fw.reserved_uars) },
	{ CX_AT("uar_sz", 0x49, 5, 0), CX_SCALED(P, OWN(uar_bytes), SZ_1K),
	  CX_RANGE(0, 11) },
	{ CX_AT("log_min_page_sz", 0x4b, 7, 0), CX_POW2(P, COMMON(min_page_size)),
	  CX_RANGE(0, CX_MLX4_PAGE_SHIFT) },
	{ CX_AT("bf", 0x4c, 7, 7), FEATURE(BLUEFLAME) },
	{ CX_AT("max_sq_sg", 0x51, 7, 0), CX_VALUE(P, COMMON(max_sq_sge)),
	  CX_RANGE(2, 255) },
	/* From what QP1 needs, to what the six bits of a WQE's size can say. */
	{ CX_BYTES("max_sq_desc_sz", 0x52, 16), CX_VALUE(P, COMMON(max_sq_desc)),
	  CX_CLAMP(256, 1008) },
	{ CX_AT("max_rq_sg", 0x55, 7, 0), CX_VALUE(P, COMMON(max_rq_sge)),
	  CX_RANGE(2, 255) },
	{ CX_BYTES("max_rq_desc_sz", 0x56, 16), CX_VALUE(P, COMMON(max_rq_desc)),
	  CX_CLAMP(32, 2048) },
	{ CX_AT("user_mac_en", 0x5c, 2, 2), CX_VALUE(P, OWN(takes_user_mac)) },
	{ CX_AT("log_max_qp_mcg", 0x61, 7, 0), CX_POW2(P, COMMON(max_mcast_qps)),
	  CX_CLAMP(0, 8) },
	{ CX_AT("log_max_mcg", 0x63, 7, 0), CX_POW2(P, END(AMGM)), CX_CLAMP(1, 13) },
	{ CX_AT("reserved_pds", 0x64, 7, 4), CX_VALUE(P, FIRST(PD)) },
	{ CX_AT("log_max_pd", 0x65, 5, 0), CX_POW2(P, END(PD)), CX_CLAMP(0, 15) },
	{ CX_AT("reserved_xrcds", 0x66, 7, 4), CX_VALUE(P, FIRST(XRCD)) },
	{ CX_AT("log_max_xrcd", 0x67, 4, 0), CX_POW2(P, END(XRCD)), CX_CLAMP(0, 16) },
	{ CX_BYTES("max_counters", 0x68, 32), CX_VALUE(P, OWN(counters)), CX_CLAMP(0, 256) },
	{ CX_AT("vlan_control", 0x70, 2, 2), CX_VALUE(P, fw.forces_vlan) },
	{ CX_AT("flow_stats", 0x70, 4, 4), CX_VALUE(P, OWN(pause_counters)) },
	{ CX_AT("update_qp", 0x71, 0, 0), CX_VALUE(P, fw.updates_qps) },
	{ CX_AT("force_src_mac", 0x71, 4, 4), CX_VALUE(P, fw.forces_mac) },
	{ CX_AT("80_vfs", 0x71, 5, 5), CX_VALUE(P, fw.many_vfs) },
	{ CX_AT("lb_src_chk", 0x71, 3, 3), CX_VALUE(P, OWN(checks_loopback)) },
	{ CX_AT("sw_cq_init", 0x71, 7, 7), CX_VALUE(P, OWN(host_fills_cq)) },
	{ CX_AT("eth_prot_ctrl", 0x7a, 5, 5), CX_VALUE(P, OWN(link_modes)) },
	{ CX_AT("eqe_cqe_stride", 0x7a, 7, 6), CX_VALUE(P, fw.entry_strides) },
	{ CX_BYTES("bmme_flags", 0x94, 32), CX_VALUE(P, fw.bmme) },
	{ CX_BYTES("reserved_lkey", 0x98, 32), CX_VALUE(P, COMMON(reserved_lkey)) },
	{ CX_AT("diag_per_port", 0x9d, 1, 1), CX_VALUE(P, OWN(port_diagnostics)) },
	{ CX_AT("driver_version", 0x9e, 0, 0), CX_VALUE(P, fw.takes_driver_version) },
	{ CX_AT("ets_cfg", 0x9e, 5, 5), CX_VALUE(P, OWN(ets)) },
	{ CX_AT("recoverable_error_event", 0x9f, 7, 7), CX_VALUE(P, fw.cable_events) },
	{ CX_BYTES("max_icm_size", 0xa0, 64), CX_VALUE(P, fw.max_icm) },
	{ CX_AT("mad_demux", 0xb3, 0, 0), CX_VALUE(P, fw.mad_demux) },
	{ CX_AT("map_clock_to_user", 0xc1, 7, 7), CX_VALUE(P, fw.shares_timer) },

	FLAG("rc", RC, RC),
	FLAG("uc", UC, UC),
	FLAG("ud", UD, UD),
	FLAG("xrc", XRC, XRC),
	FLAG("srq", SRQ, SRQ),
	FLAG("ipoib_csum", IPOIB_CSUM, IPOIB_CSUM),
	FLAG("bad_pkey_cntr", BAD_PKEY_CNTR, PKEY_VIOLATIONS),
	FLAG("bad_qkey_cntr", BAD_QKEY_CNTR, QKEY_VIOLATIONS),
	FLAG("mem_window", MEM_WINDOW, MEM_WINDOW),
	FLAG("apm", APM, PATH_MIGRATION),
	FLAG("atomic", ATOMIC, ATOMIC),
	FLAG("ud_av_port", UD_AV_PORT, AV_PORT_CHECK),
	FLAG("ud_mcast", UD_MCAST, MULTICAST),
	FLAG("iboe", IBOE, ROCE),
	FLAG("port_mng_chg_ev", PORT_MNG_CHG_EV, PORT_EVENTS),
	{}
};

static const struct cx_field entry_size_rows[] = {
	ENTRY("rdmarc_entry_sz", 0x80, RDMARC, 1, SZ_4K),
	ENTRY("qpc_entry_sz", 0x82, QPC, 1, SZ_4K),
	ENTRY("aux_entry_sz", 0x84, AUXC, 1, SZ_4K),
	ENTRY("altc_entry_sz", 0x86, ALTC, 1, SZ_4K),
	ENTRY("eqc_entry_sz", 0x88, EQC, 1, SZ_4K),
	ENTRY("cqc_entry_sz", 0x8a, CQC, 1, SZ_4K),
	ENTRY("srq_entry_sz", 0x8c, SRQC, 1, SZ_4K),
	ENTRY("cmpt_entry_sz", 0x8e, QP_CMPT, 1, 256),
	ENTRY("mtt_entry_sz", 0x90, MTT, sizeof(__be64), sizeof(__be64)),
	ENTRY("dmpt_entry_sz", 0x92, DMPT, 1, SZ_4K),
	{}
};

static const struct cx_field blueflame_rows[] = {
	{ CX_AT("log_bf_reg_size", 0x4d, 4, 0), CX_POW2(P, COMMON(bf_reg_size)),
	  CX_RANGE(7, CX_MLX4_PAGE_SHIFT) },
	{ CX_AT("log_max_bf_regs_per_page", 0x4e, 5, 0),
	  CX_POW2(P, OWN(bf_regs_per_page)), CX_CLAMP(0, 8) },
	{}
};

/* This function's share of the chip's event queues. */
static const struct cx_field function_rows[] = {
	{ CX_BYTES("reserved_eqs", 0x04, 16), CX_VALUE(P, FIRST(EQ)) },
	{ CX_BYTES("max_eq", 0x06, 16), CX_VALUE(P, END(EQ)), CX_CLAMP(0, CX_MLX4_MAX_EQS) },
	{}
};

static const struct cx_field hca_rows[] = {
	{ CX_BYTES("core_clock_mhz", 0x0c, 16), CX_VALUE(P, COMMON(clock_khz)) },
	{}
};

int cx_mlx4_decode_fw(struct cx_dev *dev)
{
	return cx_decode(dev, "query_fw", fw_rows, dev);
}

int cx_mlx4_decode_port_count(struct cx_dev *dev)
{
	return cx_decode(dev, "query_dev_cap", port_count_rows, dev);
}

static int cx_mlx4_decode_entry_sizes(struct cx_dev *dev)
{
	u16 *size = cx_mlx4_priv_of(dev)->fw.entry_size;
	const struct cx_field *row;
	int err;

	err = cx_decode(dev, "query_dev_cap", entry_size_rows, dev);
	if (err)
		return err;
	for (row = entry_size_rows; row->name; row++) {
		u16 value = *(u16 *)((void *)dev + row->member);

		if (!is_power_of_2(value))
			return cx_refuse(dev, "query_dev_cap: %s is %u, and only a power of two is allowed",
					 row->name, value);
	}
	size[CX_MLX4_T_SRQ_CMPT] = size[CX_MLX4_T_QP_CMPT];
	size[CX_MLX4_T_CQ_CMPT] = size[CX_MLX4_T_QP_CMPT];
	size[CX_MLX4_T_EQ_CMPT] = size[CX_MLX4_T_QP_CMPT];
	size[CX_MLX4_T_MCG] = CX_MLX4_MCG_SIZE;
	return 0;
}

static int cx_mlx4_decode_blueflame(struct cx_dev *dev)
{
	u32 *per_page = &to_cx_mlx4(dev)->caps.bf_regs_per_page;
	int err;

	if (!cx_has(dev, CX_F_BLUEFLAME))
		return 0;
	err = cx_decode(dev, "query_dev_cap", blueflame_rows, dev);
	/* The first firmware claims more than fit. */
	if (!err)
		*per_page = min(*per_page, CX_MLX4_PAGE_SIZE / dev->caps.bf_reg_size);
	return err;
}

static int cx_mlx4_decode_eqs(struct cx_dev *dev)
{
	struct cx_mlx4_range *eqs = &to_cx_mlx4(dev)->caps.range[CX_MLX4_EQ];
	const struct cx_mlx4_fw *fw = &cx_mlx4_priv_of(dev)->fw;
	int err = 0;

	if (!fw->system_eqs) {
		/* A queue is of no use if firmware keeps its doorbell's page. */
		eqs->first = max(eqs->first, fw->reserved_uars * CX_MLX4_EQS_PER_UAR);
		return 0;
	}
	if (cx_page_find(dev, "query_func"))
		err = cx_decode(dev, "query_func", function_rows, dev);
	eqs->end = min(eqs->end, fw->system_eqs);
	return err;
}

static int cx_mlx4_decode_clock(struct cx_dev *dev)
{
	int err;

	if (!cx_page_find(dev, "query_hca"))
		return 0;
	err = cx_decode(dev, "query_hca", hca_rows, dev);
	dev->caps.clock_khz *= KHZ_PER_MHZ;
	return err;
}

/* The board's name is in the vendor data, where each maker has its own way. */
static void cx_mlx4_decode_board_id(struct cx_dev *dev)
{
	enum { VENDOR_DATA = 0x20, TOPSPIN = 0x5ad, MELLANOX_ID_SIZE = 16 };
	const struct cx_page *page = cx_page_find(dev, "query_adapter");
	char *id = dev->caps.board_id;
	const u8 *data;
	int i;

	if (!page || page->size < CX_MLX4_QUERY_SIZE)
		return;
	data = page->data + VENDOR_DATA;

	if (get_unaligned_be16(data) == TOPSPIN && get_unaligned_be16(data + 0xde) == TOPSPIN)
		memcpy(id, data + 0x20, CX_BOARD_ID_LEN);
	else	/* Each word is backwards. */
		for (i = 0; i < MELLANOX_ID_SIZE; i++)
			id[i] = data[0xd0 + (i ^ 3)];
}

static void cx_mlx4_decode_inta_pin(struct cx_dev *dev)
{
	enum { INTA_PIN = 0x10, PINS = 64 };
	const struct cx_page *page = cx_page_find(dev, "query_adapter");

	if (page && page->size > INTA_PIN)
		cx_mlx4_priv_of(dev)->fw.inta_pin = page->data[INTA_PIN] % PINS;
}

static void cx_mlx4_derive_features(struct cx_caps *caps, const struct cx_mlx4_fw *fw)
{
	u32 fast_reg = MLX4_BMME_FLAG_FAST_REG_WR | MLX4_BMME_FLAG_LOCAL_INV |
		       MLX4_BMME_FLAG_REMOTE_INV;

	caps->features |= BIT_ULL(CX_F_BLOCK_LOOPBACK) | BIT_ULL(CX_F_CQ_RESIZE) |
			  BIT_ULL(CX_F_CQ_MODERATION) | BIT_ULL(CX_F_RAW_PACKET);
	if ((fw->bmme & fast_reg) == fast_reg)
		caps->features |= BIT_ULL(CX_F_FAST_REG);
	if (fw->bmme & MLX4_BMME_FLAG_RESERVED_LKEY)
		caps->features |= BIT_ULL(CX_F_RESERVED_LKEY);
	if (fw->bmme & MLX4_BMME_FLAG_TYPE_2_WIN)
		caps->features |= BIT_ULL(fw->bmme & MLX4_BMME_FLAG_WIN_TYPE_2B ?
					  CX_F_MEM_WINDOW_2B : CX_F_MEM_WINDOW_2A);
}

static void cx_mlx4_derive_ethernet(struct cx_mlx4_caps *own, const struct cx_mlx4_fw *fw)
{
	own->roce_v2 = !!(fw->bmme & MLX4_BMME_FLAG_ROCE_V1_V2);
	own->ets |= !!(fw->flags & MLX4_DEV_CAP_FLAG_SET_ETH_SCHED);
	own->steers_by_group = (fw->flags & MLX4_DEV_CAP_FLAG_VEP_UC_STEER) &&
			       (fw->flags & MLX4_DEV_CAP_FLAG_VEP_MC_STEER);
}

/* An entry that has a cache line to itself is not written while its neighbour is read. */
static void cx_mlx4_size_entries(struct cx_caps *caps, const struct cx_mlx4_fw *fw)
{
	u32 line = cache_line_size();

	caps->eqe_size = fw->flags & MLX4_DEV_CAP_FLAG_64B_EQE ? 64 : 32;
	caps->cqe_size = fw->flags & MLX4_DEV_CAP_FLAG_64B_CQE ? 64 : 32;
	/* Firmware that shares a port may withdraw 64 bytes, and the strides with them. */
	if (caps->eqe_size != 64 || caps->cqe_size != 64 || fw->entry_strides != BOTH_STRIDES ||
	    (line != 128 && line != 256))
		return;
	caps->eqe_size = line;
	caps->cqe_size = line;
	caps->entry_pad = line - sizeof(struct mlx4_cqe);
}

static void cx_mlx4_derive_sizes(struct cx_mlx4_priv *priv)
{
	struct cx_caps *caps = &priv->mdev.dev.caps;
	struct cx_mlx4_caps *own = &priv->mdev.caps;
	struct cx_mlx4_fw *fw = &priv->fw;

	cx_mlx4_size_entries(caps, fw);
	caps->max_eq_entries = MAX_EQ_ENTRIES;
	caps->max_fast_reg_pages = MLX4_MAX_FAST_REG_PAGES;
	caps->max_mcast_qps = min_t(u32, caps->max_mcast_qps, CX_MLX4_MCG_QPS);

	/* The field counts megabytes, which is more than a row can scale by. */
	own->uar_bytes *= SZ_1M / SZ_1K;
	if (!(fw->flags & MLX4_DEV_CAP_FLAG_COUNTERS))
		own->counters = 0;
	if (fw->max_mtts < SZ_1M)
		fw->max_mtts = DEFAULT_MTTS;
}

/* Sets aside the numbers that the driver itself gives a meaning. */
static void cx_mlx4_derive_ranges(struct cx_mlx4_priv *priv)
{
	struct cx_mlx4_caps *own = &priv->mdev.caps;
	struct cx_mlx4_range *range = own->range;

	own->special_qps = ALIGN(range[CX_MLX4_QP].first, SPECIAL_QPS);
	range[CX_MLX4_QP].first = own->special_qps + SPECIAL_QPS;
	/* QPs outside any domain are in domain 0, and must reach no SRQ by it. */
	if (cx_has(&priv->mdev.dev, CX_F_XRC)) {
		own->plain_srq_domain = max(range[CX_MLX4_XRCD].first, 1U);
		range[CX_MLX4_XRCD].first = own->plain_srq_domain + 1;
	}
	/* The key at index 1 is the one that ends a scatter list. */
	range[CX_MLX4_MPT].first = max(range[CX_MLX4_MPT].first, 2U);
	range[CX_MLX4_AMGM].first = min(range[CX_MLX4_AMGM].end / 2, (u32)BUCKETS);
	/* After the ports' own, and before the one that counts nothing. */
	range[CX_MLX4_COUNTER].first = 2 * MLX4_MAX_PORTS;
	range[CX_MLX4_COUNTER].end = max(own->counters, 1U) - 1;
	range[CX_MLX4_UAR] = cx_mlx4_uar_range(own->uar_bytes, PAGE_SHIFT);
}

/* How many objects of a @kind can be made. There must be one; @field is to blame if not. */
int cx_mlx4_count(struct cx_dev *dev, enum cx_mlx4_kind kind, const char *field, u32 *count)
{
	const struct cx_mlx4_range *range = &to_cx_mlx4(dev)->caps.range[kind];

	if (range->first >= range->end)
		return cx_refuse(dev, "%s makes room for %u, and more than the %u reserved are needed",
				 field, range->end, range->first);
	*count = range->end - range->first;
	return 0;
}

static int cx_mlx4_count_objects(struct cx_dev *dev)
{
	struct cx_caps *caps = &dev->caps;
	const struct {
		enum cx_mlx4_kind kind;
		const char *field;
		u32 *count;
	} counts[] = {
		{ CX_MLX4_QP, "log_max_qp", &caps->max_qps },
		{ CX_MLX4_CQ, "log_max_cq", &caps->max_cqs },
		{ CX_MLX4_SRQ, "log_max_srq", &caps->max_srqs },
		{ CX_MLX4_EQ, "max_eq", &caps->max_eqs },
		{ CX_MLX4_MPT, "log_max_mpt", &caps->max_keys },
		{ CX_MLX4_PD, "log_max_pd", &caps->max_pds },
		{ CX_MLX4_AMGM, "log_max_mcg", &caps->max_mcast_groups },
		{ CX_MLX4_XRCD, "log_max_xrcd", &caps->max_xrcds },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(counts) && !err; i++)
		if (counts[i].kind != CX_MLX4_XRCD || cx_has(dev, CX_F_XRC))
			err = cx_mlx4_count(dev, counts[i].kind, counts[i].field, counts[i].count);
	return err;
}

/* From a clean slate, what every function is told of the card. */
int cx_mlx4_decode_card(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	int err;

	/* Rows write through @dev into the whole of the private device. */
	BUILD_BUG_ON(offsetof(struct cx_mlx4_priv, mdev.dev));
	memset(&priv->mdev.caps, 0, sizeof(priv->mdev.caps));
	memset(&priv->fw, 0, sizeof(priv->fw));

	err = cx_decode(dev, "query_fw", version_rows, dev);
	if (err)
		return err;
	err = cx_mlx4_decode_port_count(dev);
	if (err)
		return err;
	err = cx_decode(dev, "query_dev_cap", device_rows, dev);
	if (err)
		return err;

	cx_mlx4_decode_board_id(dev);
	cx_mlx4_derive_features(&dev->caps, &priv->fw);
	cx_mlx4_derive_ethernet(&priv->mdev.caps, &priv->fw);
	cx_mlx4_derive_sizes(priv);
	cx_mlx4_derive_ranges(priv);
	return 0;
}

int cx_mlx4_decode(struct cx_dev *dev)
{
	static int (*const parts[])(struct cx_dev *dev) = {
		cx_mlx4_decode_card, cx_mlx4_decode_fw, cx_mlx4_decode_entry_sizes,
		cx_mlx4_decode_blueflame, cx_mlx4_decode_eqs, cx_mlx4_decode_clock,
		cx_mlx4_count_objects, cx_mlx4_ports_decode,
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts) && !err; i++)
		err = parts[i](dev);
	cx_mlx4_decode_inta_pin(dev);
	if (!err && cx_core(dev)->vfs.counts.all)
		cx_mlx4_share_card(dev, &cx_core(dev)->vfs.counts);
	return err;
}
