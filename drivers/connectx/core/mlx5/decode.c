// SPDX-License-Identifier: GPL-2.0
/* From mlx5 firmware's pages to checked capabilities. Nothing here does I/O. */
#include <linux/cache.h>
#include <linux/mlx5/port.h>
#include <linux/mlx5/qp.h>

#include "priv.h"
#include "uar.h"

#define IFC(layout, field) \
	CX_BITS(#field, __mlx5_bit_off(layout, field), __mlx5_bit_sz(layout, field))
#define GEN(field)		IFC(cmd_hca_cap, field)
#define COUNT(member)		CX_POW2(struct cx_caps, member)
#define CAP(member)		CX_VALUE(struct cx_caps, member)
#define OWN(member)		CX_VALUE(struct cx_mlx5_caps, member)
#define PORT(member)		CX_VALUE(struct cx_port, member)
#define VPORT(member)		CX_VALUE(struct cx_mlx5_port, member)

#define COMMAND_INTERFACE	5
#define MOST_WQ_ENTRIES		BIT(15)	/* contexts give the exponent four bits */
#define MOST_VLS		15
#define LARGEST_FRAME		10000
#define READ_WQE_BYTES		512

static const struct cx_field version_rows[] = {
	{ IFC(initial_seg, fw_rev_major), CAP(fw_major) },
	{ IFC(initial_seg, fw_rev_minor), CAP(fw_minor) },
	{ IFC(initial_seg, fw_rev_subminor), CAP(fw_patch) },
	{}
};

static const struct cx_field queue_rows[] = {
	{ IFC(initial_seg, cmd_interface_rev), CX_VALUE(struct cx_mlx5_cmdq, revision),
	  CX_RANGE(COMMAND_INTERFACE, COMMAND_INTERFACE) },
	{ IFC(initial_seg, log_cmdq_size), CX_POW2(struct cx_mlx5_cmdq, slots),
	  CX_RANGE(1, 5) },
	{ IFC(initial_seg, log_cmdq_stride), CX_POW2(struct cx_mlx5_cmdq, stride),
	  CX_RANGE(6, 11) },
	{}
};

static const struct cx_field general_rows[] = {
	{ GEN(num_ports), CAP(num_ports), CX_RANGE(1, CX_MAX_PORTS) },
	{ GEN(log_max_qp), COUNT(max_qps), CX_RANGE(1, 24) },
	{ GEN(log_max_cq), COUNT(max_cqs), CX_RANGE(1, 24) },
	{ GEN(log_max_srq), COUNT(max_srqs), CX_RANGE(1, 24) },
	{ GEN(log_max_mkey), COUNT(max_keys), CX_RANGE(1, 24) },
	{ GEN(log_max_pd), COUNT(max_pds), CX_RANGE(1, 24) },
	{ GEN(log_max_xrcd), COUNT(max_xrcds), CX_RANGE(0, 24) },
	{ GEN(log_max_eq), COUNT(max_eqs) },
	{ GEN(log_max_mcg), COUNT(max_mcast_groups), CX_RANGE(0, 24) },
	{ GEN(max_qp_mcg), CAP(max_mcast_qps) },

	{ GEN(log_max_qp_sz), COUNT(max_qp_entries), CX_RANGE(2, 24) },
	{ GEN(log_max_srq_sz), COUNT(max_srq_entries), CX_RANGE(1, 24) },
	{ GEN(log_max_cq_sz), COUNT(max_cq_entries), CX_RANGE(1, 24) },
	{ GEN(log_max_eq_sz), COUNT(max_eq_entries), CX_RANGE(8, 24) },
	{ GEN(max_wqe_sz_sq), CAP(max_sq_desc), CX_CLAMP(256, 1024) },
	{ GEN(max_wqe_sz_rq), CAP(max_rq_desc), CX_CLAMP(32, 2048) },
	{ GEN(log_bf_reg_size), COUNT(bf_reg_size) },

	/* Despite their names; the vendor's driver reads and enforces them this way. */
	{ GEN(log_max_ra_req_qp), COUNT(max_reads_in), CX_CLAMP(0, 7) },
	{ GEN(log_max_ra_res_qp), COUNT(max_reads_out), CX_CLAMP(0, 7) },
	{ GEN(log_max_msg), COUNT(max_msg_size), CX_RANGE(12, 31) },
	{ GEN(log_pg_sz), COUNT(min_page_size), CX_RANGE(9, PAGE_SHIFT) },
	{ GEN(log_max_klm_list_size), COUNT(max_fast_reg_pages), CX_CLAMP(0, 16) },
	{ GEN(local_ca_ack_delay), CAP(ack_delay) },
	{ GEN(device_frequency_khz), CAP(clock_khz) },

	{ GEN(rc), CX_FEATURE(CX_F_RC) },
	{ GEN(uc), CX_FEATURE(CX_F_UC) },
	{ GEN(ud), CX_FEATURE(CX_F_UD) },
	{ GEN(xrc), CX_FEATURE(CX_F_XRC) },
	{ GEN(apm), CX_FEATURE(CX_F_PATH_MIGRATION) },
	{ GEN(pkv), CX_FEATURE(CX_F_PKEY_VIOLATIONS) },
	{ GEN(qkv), CX_FEATURE(CX_F_QKEY_VIOLATIONS) },
	{ GEN(max_qp_mcg), CX_FEATURE(CX_F_MULTICAST) },
	{ GEN(block_lb_mc), CX_FEATURE(CX_F_BLOCK_LOOPBACK) },
	{ GEN(imaicl), CX_FEATURE(CX_F_MEM_WINDOW) },
	{ GEN(imaicl), CX_FEATURE(CX_F_MEM_WINDOW_2B) },
	{ GEN(cq_resize), CX_FEATURE(CX_F_CQ_RESIZE) },
	{ GEN(cq_moderation), CX_FEATURE(CX_F_CQ_MODERATION) },
	{ GEN(bf), CX_FEATURE(CX_F_BLUEFLAME) },
	{ GEN(sho), CX_FEATURE(CX_F_SIGNATURE) },
	{ GEN(pg), CX_FEATURE(CX_F_ON_DEMAND_PAGING) },
	{ GEN(ipoib_basic_offloads), CX_FEATURE(CX_F_IPOIB_CSUM) },
	{ GEN(roce), CX_FEATURE(CX_F_ROCE) },
	{}
};

/* Rows give a bit number where Linux 6.1's header lacks the field or moves it. */
static const struct cx_field own_rows[] = {
	{ GEN(cqe_version), OWN(cqe_version), CX_CLAMP(0, 1) },
	{ CX_BITS("page_request_disable", 0x6, 1), OWN(no_page_requests) },
	{ CX_BITS("terminate_scatter_list_mkey", 0xf6, 1), OWN(has_end_key) },
	{ CX_BITS("relaxed_ordering_read", 0x32a, 1), OWN(relaxed_reads) },
	{ CX_BITS("relaxed_ordering_read_pci_enabled", 0xe9, 1),
	  OWN(relaxed_reads_if_pci) },
	{}
};

static const struct cx_field general_2_rows[] = {
	{ CX_BITS("multiplane", 0xd8, 1), OWN(multiplane) },
	{}
};

/* What it takes to put a flow table in front of another, at any time. */
struct cx_mlx5_flow_caps {
	u8 changes_entries;
	u8 changes_root;
	u8 misses_to_table;
	u8 changes_tables;
	u8 passes_on;
	u8 last_level;
	u8 log_size;
};

#define FLOW(field, member)								\
	{ CX_BITS(#field, __mlx5_bit_off(flow_table_nic_cap, flow_table_properties_nic_receive.field), \
		  __mlx5_bit_sz(flow_table_prop_layout, field)),				\
	  CX_VALUE(struct cx_mlx5_flow_caps, member) }

static const struct cx_field flow_table_rows[] = {
	FLOW(flow_modify_en, changes_entries),
	FLOW(modify_root, changes_root),
	FLOW(identified_miss_table_mode, misses_to_table),
	FLOW(flow_table_modify, changes_tables),
	FLOW(max_ft_level, last_level),
	FLOW(log_max_ft_size, log_size),
	{ IFC(flow_table_nic_cap, nic_rx_multi_path_tirs), CX_VALUE(struct cx_mlx5_flow_caps, passes_on) },
	{}
};

#define PAGED(label, byte, member)	{ CX_AT(label, byte, 7, 2), OWN(paged.member) }

static const struct cx_field paging_rows[] = {
	PAGED("rc_odp_caps", CX_MLX5_ODP_RC, rc),
	PAGED("uc_odp_caps", CX_MLX5_ODP_UC, uc),
	PAGED("ud_odp_caps", CX_MLX5_ODP_UD, ud),
	PAGED("xrc_odp_caps", CX_MLX5_ODP_XRC, xrc),
	{ CX_BITS("mem_page_fault", CX_MLX5_ODP_BY_MEMORY, 1), OWN(faults_by_memory) },
	{}
};

static const struct cx_field device_memory_rows[] = {
	{ IFC(device_mem_cap, memic), CX_FEATURE(CX_F_DEVICE_MEMORY) },
	{}
};

static const struct cx_field memic_rows[] = {
	{ IFC(device_mem_cap, memic_bar_start_addr), OWN(memic.start) },
	{ IFC(device_mem_cap, memic_bar_size), OWN(memic.size) },
	{ IFC(device_mem_cap, max_memic_size), OWN(memic.most) },
	{ IFC(device_mem_cap, log_max_memic_addr_alignment), OWN(memic.log_most_alignment),
	  CX_CLAMP(0, 24) },
	{}
};

static const struct cx_field adapter_rows[] = {
	{ IFC(query_adapter_param_block, ieee_vendor_id), OWN(vendor_id) },
	{}
};

static const struct cx_field port_rows[] = {
	{ GEN(port_type), CX_PLUS(struct cx_port, type, CX_PORT_IB), CX_RANGE(0, 1) },
	{ GEN(gid_table_size), CX_SCALED(struct cx_port, gids, 8), CX_RANGE(0, 4) },
	{ GEN(pkey_table_size), CX_SCALED(struct cx_port, pkeys, 128),
	  CX_RANGE(0, CX_MLX5_LARGEST_PKEY_TABLE) },
	{}
};

/* A path gives the index of its source address eight bits. */
static const struct cx_field roce_rows[] = {
	{ IFC(roce_cap, roce_address_table_size), PORT(gids), CX_CLAMP(0, 256) },
	{}
};

static const struct cx_field port_info_rows[] = {
	{ CX_BITS("CapabilityMask", 160, 32), PORT(default_cap_mask) },
	{ CX_AT("LinkWidthSupported", 30, 7, 0), PORT(widths) },
	{ CX_AT("VLCap", 37, 7, 4), PORT(vls), CX_RANGE(1, 5) },
	{ CX_AT("MTUCap", 41, 3, 0), PORT(ib_mtu), CX_RANGE(IB_MTU_256, IB_MTU_4096) },
	{ CX_AT("GUIDCap", 50, 7, 0), PORT(gids), CX_RANGE(1, 255) },
	{}
};

static const struct cx_field vport_rows[] = {
	{ IFC(hca_vport_context, cap_mask1), PORT(default_cap_mask) },
	{ IFC(hca_vport_context, port_guid), PORT(phys_id) },
	{}
};

static const struct cx_field vport_own_rows[] = {
	{ IFC(hca_vport_context, node_guid), VPORT(node_guid) },
	{ IFC(hca_vport_context, system_image_guid), VPORT(system_guid) },
	{ IFC(hca_vport_context, cap_mask1_field_select), VPORT(writable_caps) },
	{ IFC(hca_vport_context, has_smi), VPORT(has_smi) },
	{ IFC(hca_vport_context, grh_required), VPORT(needs_grh) },
	{ CX_BITS("num_port_plane", 0x108, 8), VPORT(planes) },
	{}
};

static const struct cx_field nic_vport_rows[] = {
	{ CX_BITS("permanent_address",
		  __mlx5_bit_off(nic_vport_context, permanent_address.mac_addr_47_32),
		  48), PORT(mac) },
	{ IFC(nic_vport_context, port_guid), PORT(phys_id) },
	{}
};

static const struct cx_field nic_vport_own_rows[] = {
	{ IFC(nic_vport_context, node_guid), VPORT(node_guid) },
	{ IFC(nic_vport_context, system_image_guid), VPORT(system_guid) },
	{ IFC(nic_vport_context, min_wqe_inline_mode), VPORT(inline_mode) },
	{}
};

static const struct cx_field ptys_rows[] = {
	{ IFC(ptys_reg, ib_link_width_capability), PORT(widths) },
	{}
};

/* A number of lanes, and of bytes, until cx_mlx5_decode_ib_port() is done with them. */
static const struct cx_field pvlc_rows[] = {
	{ IFC(pvlc_reg, vl_hw_cap), PORT(vls), CX_RANGE(1, MOST_VLS) },
	{}
};

static const struct cx_field ib_mtu_rows[] = {
	{ IFC(pmtu_reg, max_mtu), PORT(ib_mtu), CX_CLAMP(256, 4096) },
	{}
};

static const struct cx_field eth_mtu_rows[] = {
	{ IFC(pmtu_reg, max_mtu), PORT(eth_mtu) },
	{}
};

int cx_mlx5_decode_segment(struct cx_dev *dev)
{
	struct cx_mlx5_cmdq *q = &cx_mlx5_priv_of(dev)->cmdq;
	int err;

	err = cx_decode(dev, "init_segment", version_rows, &dev->caps);
	if (!err)
		err = cx_decode(dev, "init_segment", queue_rows, q);
	if (!err && q->slots * q->stride > MLX5_ADAPTER_PAGE_SIZE)
		return cx_refuse(dev, "log_cmdq_stride is %u, allowed 6 to %u with %u slots",
				 ilog2(q->stride),
				 MLX5_ADAPTER_PAGE_SHIFT - ilog2(q->slots), q->slots);
	return err;
}

/* Points the MLX5_CAP_* macros at a page, which is zeros unless @present. */
static int cx_mlx5_attach_page(struct cx_mlx5_dev *mdev, enum mlx5_cap_type type,
			       const char *name, bool present)
{
	static const struct cx_mlx5_cap_page absent;
	struct cx_page *page = cx_page_find(&mdev->dev, name);

	mdev->caps.hca[type] = &absent;
	if (!page || !present)
		return 0;
	if (page->size < sizeof(absent))
		return cx_refuse(&mdev->dev, "the page %s has %zu bytes, and needs %zu",
				 name, page->size, sizeof(absent));
	mdev->caps.hca[type] = (const void *)page->data;
	return 0;
}

static int cx_mlx5_attach_pages(struct cx_mlx5_dev *mdev)
{
	int err;

	err = cx_mlx5_attach_page(mdev, MLX5_CAP_GENERAL, "general", true);
	if (err)
		return err;
	err = cx_mlx5_attach_page(mdev, MLX5_CAP_ETHERNET_OFFLOADS, "ethernet",
				  MLX5_CAP_GEN(mdev, eth_net_offloads));
	if (err)
		return err;
	err = cx_mlx5_attach_page(mdev, MLX5_CAP_ATOMIC, "atomic", MLX5_CAP_GEN(mdev, atomic));
	if (err)
		return err;
	return cx_mlx5_attach_page(mdev, MLX5_CAP_ROCE, "roce", MLX5_CAP_GEN(mdev, roce));
}

/* Were a UAR smaller than a system page, processes could ring for each other. */
static int cx_mlx5_decode_uars(struct cx_mlx5_dev *mdev)
{
	u32 log_pieces = PAGE_SHIFT - MLX5_ADAPTER_PAGE_SHIFT;
	u32 per_page = MLX5_CAP_GEN(mdev, num_of_uars_per_page);

	if (MLX5_CAP_GEN(mdev, log_uar_page_sz) != log_pieces)
		return cx_refuse(&mdev->dev, "log_uar_page_sz is %u, allowed %u",
				 MLX5_CAP_GEN(mdev, log_uar_page_sz), log_pieces);

	mdev->caps.uars_per_page = cx_mlx5_uars_per_page(mdev, PAGE_SHIFT);
	if (mdev->caps.uars_per_page > 1 && per_page != mdev->caps.uars_per_page)
		return cx_refuse(&mdev->dev, "num_of_uars_per_page is %u, allowed %u",
				 per_page, mdev->caps.uars_per_page);
	return 0;
}

/* Verbs need both operations, on 8 bytes, with the old value in host order. */
static bool cx_mlx5_has_verbs_atomics(struct cx_mlx5_dev *mdev)
{
	u32 both = MLX5_ATOMIC_OPS_CMP_SWAP | MLX5_ATOMIC_OPS_FETCH_ADD;

	return (MLX5_CAP_ATOMIC(mdev, atomic_operations) & both) == both &&
	       MLX5_CAP_ATOMIC(mdev, atomic_size_qp) & sizeof(u64) &&
	       MLX5_CAP_ATOMIC(mdev, atomic_req_8B_endianness_mode);
}

/* Firmware can be set to stamp with the time of day, and may then offer nothing else. */
static bool cx_mlx5_stamps_cycles(struct cx_mlx5_dev *mdev)
{
	return MLX5_CAP_GEN(mdev, sq_ts_format) != MLX5_TIMESTAMP_FORMAT_CAP_REAL_TIME &&
	       MLX5_CAP_GEN(mdev, rq_ts_format) != MLX5_TIMESTAMP_FORMAT_CAP_REAL_TIME &&
	       MLX5_CAP_ROCE(mdev, qp_ts_format) != MLX5_TIMESTAMP_FORMAT_CAP_REAL_TIME;
}

static void cx_mlx5_derive_limits(struct cx_mlx5_dev *mdev)
{
	struct cx_caps *caps = &mdev->dev.caps;

	caps->max_eqs = min_t(u32, MLX5_CAP_GEN(mdev, max_num_eqs) ?: caps->max_eqs,
			      CX_MLX5_MOST_EQS);
	caps->max_qp_entries = min_t(u32, caps->max_qp_entries, MOST_WQ_ENTRIES);
	caps->max_srq_entries = min_t(u32, caps->max_srq_entries, MOST_WQ_ENTRIES);
	caps->max_sq_desc = round_down(caps->max_sq_desc, MLX5_SEND_WQE_BB);
	caps->max_rq_desc = rounddown_pow_of_two(caps->max_rq_desc);

	/* An RDMA read has a control and an address segment before its list. */
	caps->max_sq_sge = min_t(u32, caps->max_sq_desc, READ_WQE_BYTES) /
			   MLX5_SEND_WQE_DS - 2;
	caps->max_rq_sge = caps->max_rq_desc / MLX5_SEND_WQE_DS;
	caps->cqe_size = cache_line_size() == 128 ? 128 : 64;
	caps->eqe_size = sizeof(struct mlx5_eqe);
	if (!cx_mlx5_stamps_cycles(mdev))
		caps->clock_khz = 0;

	caps->features |= BIT_ULL(CX_F_SRQ) | BIT_ULL(CX_F_PORT_EVENTS);
	if (cx_mlx5_has_verbs_atomics(mdev))
		caps->features |= BIT_ULL(CX_F_ATOMIC);
	if (MLX5_CAP_GEN(mdev, port_type) == MLX5_CAP_PORT_TYPE_ETH &&
	    MLX5_CAP_GEN(mdev, eth_net_offloads))
		caps->features |= BIT_ULL(CX_F_RAW_PACKET);
	/* Fast registration sets a key's page size each time. */
	if (!MLX5_CAP_GEN(mdev, umr_modify_entity_size_disabled))
		caps->features |= BIT_ULL(CX_F_FAST_REG);
	/* Four registers share half a UAR, and each has two halves of a block or more. */
	if (caps->bf_reg_size < 2 * MLX5_SEND_WQE_BB || caps->bf_reg_size > SZ_512)
		caps->features &= ~BIT_ULL(CX_F_BLUEFLAME);
	if (!cx_has(&mdev->dev, CX_F_BLUEFLAME))
		caps->bf_reg_size = 0;
}

static int cx_mlx5_decode_adapter(struct cx_mlx5_dev *mdev)
{
	size_t psid = MLX5_BYTE_OFF(query_adapter_param_block, vsd_contd_psid);
	struct cx_page *page = cx_page_find(&mdev->dev, "adapter");

	if (!page || page->size < MLX5_ST_SZ_BYTES(query_adapter_param_block))
		return 0;
	memcpy(mdev->dev.caps.board_id, page->data + psid,
	       MLX5_FLD_SZ_BYTES(query_adapter_param_block, vsd_contd_psid));
	return cx_decode(&mdev->dev, "adapter", adapter_rows, &mdev->caps);
}

static int cx_mlx5_decode_general_2(struct cx_mlx5_dev *mdev)
{
	if (!MLX5_CAP_GEN(mdev, hca_cap_2) || !cx_page_find(&mdev->dev, "general_2"))
		return 0;
	return cx_decode(&mdev->dev, "general_2", general_2_rows, &mdev->caps);
}

static int cx_mlx5_decode_paging(struct cx_mlx5_dev *mdev)
{
	if (!cx_has(&mdev->dev, CX_F_ON_DEMAND_PAGING) || !cx_page_find(&mdev->dev, "odp"))
		return 0;
	return cx_decode(&mdev->dev, "odp", paging_rows, &mdev->caps);
}

static int cx_mlx5_decode_device_memory(struct cx_mlx5_dev *mdev)
{
	struct cx_dev *dev = &mdev->dev;
	int err;

	if (!MLX5_CAP_GEN(mdev, device_memory) || !cx_page_find(dev, "device_memory"))
		return 0;
	err = cx_decode(dev, "device_memory", device_memory_rows, &dev->caps);
	if (err)
		return err;
	err = cx_decode(dev, "device_memory", memic_rows, &mdev->caps);
	/* Processes map whole pages of it, and must find no register in one. */
	if (!mdev->caps.memic.start || !PAGE_ALIGNED(mdev->caps.memic.start))
		dev->caps.features &= ~BIT_ULL(CX_F_DEVICE_MEMORY);
	return err;
}

static int cx_mlx5_decode_flow_tables(struct cx_mlx5_dev *mdev)
{
	struct cx_mlx5_flow_caps flow = {};
	int err;

	if (!cx_page_find(&mdev->dev, "flow_table"))
		return 0;
	err = cx_decode(&mdev->dev, "flow_table", flow_table_rows, &flow);
	mdev->caps.log_flow_table_size = flow.log_size;
	mdev->caps.passes_frames_on = flow.passes_on;
	mdev->caps.chains_tables = flow.changes_entries && flow.changes_root &&
				   flow.misses_to_table && flow.changes_tables &&
				   flow.last_level >= CX_MLX5_STAGES - 1;
	return err;
}

/* Ports are asked for their pages once the first decoding has counted them. */
static int cx_mlx5_port_page(struct cx_dev *dev, const struct cx_port *port,
			     const char *kind, const struct cx_field *rows, void *out)
{
	char name[CX_PAGE_NAME_LEN];

	snprintf(name, sizeof(name), "port%u.%s", port->number, kind);
	return cx_page_find(dev, name) ? cx_decode(dev, name, rows, out) : 0;
}

/* The port registers count lanes in rising order, which PortInfo does not. */
u8 cx_mlx5_ib_widths(u16 widths)
{
	return (widths & MLX5_PTYS_WIDTH_1X ? IB_WIDTH_1X : 0) |
	       (widths & MLX5_PTYS_WIDTH_2X ? IB_WIDTH_2X : 0) |
	       (widths & MLX5_PTYS_WIDTH_4X ? IB_WIDTH_4X : 0) |
	       (widths & MLX5_PTYS_WIDTH_8X ? IB_WIDTH_8X : 0) |
	       (widths & MLX5_PTYS_WIDTH_12X ? IB_WIDTH_12X : 0);
}
EXPORT_SYMBOL_IF_KUNIT(cx_mlx5_ib_widths);

static int cx_mlx5_decode_ib_port(struct cx_mlx5_dev *mdev, struct cx_port *port,
				  struct cx_mlx5_port *own)
{
	struct cx_dev *dev = &mdev->dev;
	int err;

	if (!MLX5_CAP_GEN(mdev, ib_virt)) {
		own->has_smi = true;
		port->ib_mtu = IB_MTU_256;
		return cx_mlx5_port_page(dev, port, "port_info", port_info_rows, port);
	}

	/* For a function that may not read PMTU. */
	port->ib_mtu = ib_mtu_enum_to_int(IB_MTU_4096);
	err = cx_mlx5_port_page(dev, port, "vport", vport_rows, port);
	if (!err)
		err = cx_mlx5_port_page(dev, port, "vport", vport_own_rows, own);
	if (!err)
		err = cx_mlx5_port_page(dev, port, "ptys", ptys_rows, port);
	if (!err)
		err = cx_mlx5_port_page(dev, port, "pvlc", pvlc_rows, port);
	if (!err)
		err = cx_mlx5_port_page(dev, port, "pmtu", ib_mtu_rows, port);
	port->ib_mtu = ib_mtu_int_to_enum(port->ib_mtu);
	port->widths = cx_mlx5_ib_widths(port->widths);
	/* PortInfo has codes 1 to 5, for 1, 2, 4, 8 and 15 virtual lanes. */
	port->vls = fls(port->vls) + (port->vls == MOST_VLS);
	/* Firmware x.40 to x.42 reports one plane on cards that have none. */
	if (!mdev->caps.multiplane)
		own->planes = 0;
	/* Each plane has its own management interface, which we do not serve. */
	if (own->planes)
		own->has_smi = false;
	return err;
}

static int cx_mlx5_decode_eth_port(struct cx_mlx5_dev *mdev, struct cx_port *port,
				   struct cx_mlx5_port *own)
{
	struct cx_dev *dev = &mdev->dev;
	int err = 0;

	port->gids = 0;
	port->pkeys = 1;
	port->ib_mtu = IB_MTU_4096;
	/* If PMTU cannot be read, firmware judges each MTU as it is set. */
	port->eth_mtu = LARGEST_FRAME;
	if (cx_has(dev, CX_F_ROCE) && cx_page_find(dev, "roce"))
		err = cx_decode(dev, "roce", roce_rows, port);

	if (err)
		return err;
	err = cx_mlx5_port_page(dev, port, "nic_vport", nic_vport_rows, port);
	if (err)
		return err;
	err = cx_mlx5_port_page(dev, port, "nic_vport", nic_vport_own_rows, own);
	if (err)
		return err;
	return cx_mlx5_port_page(dev, port, "pmtu", eth_mtu_rows, port);
}

static int cx_mlx5_decode_port(struct cx_mlx5_dev *mdev, struct cx_port *port)
{
	struct cx_mlx5_port *own = &mdev->caps.port[port->number - 1];
	int err;

	err = cx_decode(&mdev->dev, "general", port_rows, port);
	if (err)
		return err;
	err = port->type == CX_PORT_IB ? cx_mlx5_decode_ib_port(mdev, port, own) :
					 cx_mlx5_decode_eth_port(mdev, port, own);

	/* The type is fixed until firmware is reconfigured and restarted. */
	port->supported_types = port->type;
	port->possible_types = port->type;
	port->phys_gids = port->gids;
	port->phys_pkeys = port->pkeys;
	return err;
}

int cx_mlx5_decode(struct cx_dev *dev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	int err;

	memset(&mdev->caps, 0, sizeof(mdev->caps));
	err = cx_mlx5_decode_segment(dev);
	if (err)
		return err;
	err = cx_decode(dev, "general", general_rows, &dev->caps);
	if (err)
		return err;
	err = cx_decode(dev, "general", own_rows, &mdev->caps);
	if (err)
		return err;
	err = cx_mlx5_attach_pages(mdev);
	if (err)
		return err;
	err = cx_mlx5_decode_uars(mdev);
	if (err)
		return err;
	err = cx_mlx5_decode_adapter(mdev);
	if (err)
		return err;
	err = cx_ports_alloc(dev, MLX5_CAP_GEN(mdev, num_ports));
	if (err)
		return err;
	err = cx_mlx5_decode_paging(mdev);
	if (err)
		return err;
	err = cx_mlx5_decode_device_memory(mdev);
	if (err)
		return err;
	err = cx_mlx5_decode_general_2(mdev);
	if (err)
		return err;
	err = cx_mlx5_decode_flow_tables(mdev);
	if (err)
		return err;

	cx_mlx5_derive_limits(mdev);
	for (u32 n = 1; n <= dev->caps.num_ports && !err; n++)
		err = cx_mlx5_decode_port(mdev, cx_port(dev, n));
	return err;
}
