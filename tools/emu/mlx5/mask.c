// SPDX-License-Identifier: GPL-2.0
/*
 * The one mask between a profile and a driver.
 *
 * Profiles keep the real card's bits. Those below announce something that the
 * emulator does not model, and read as zero to every driver. A bit that puts a
 * duty on the driver does not belong here, nor one that our driver acts on:
 * tests/lint/test_masked_bits.py reads these lists.
 */
#include "caps.h"

static const struct field unmodelled[] = {
	/* Transports and offloads beyond RC, UC, UD, XRC and DC. */
	CAP_FIELD(tag_matching), CAP_FIELD(rndv_offload_rc), CAP_FIELD(rndv_offload_dc),
	CAP_FIELD(log_max_xrq), CAP_FIELD(cd), CAP_FIELD(vector_calc), CAP_FIELD(qp_packet_based),
	CAP_FIELD(log_max_dci_stream_channels), CAP_FIELD(log_max_dci_errored_streams),
	CAP_FIELD(ipoib_basic_offloads), CAP_FIELD(ipoib_enhanced_offloads),
	/* Compressed completions. */
	CAP_FIELD(cqe_compression), CAP_FIELD(cqe_compression_128),
	CAP_FIELD(mini_cqe_resp_stride_index),
	/* General objects, and commands on behalf of another function. */
	CAP_FIELD(general_obj_types), CAP_FIELD(vhca_tunnel_commands),
	/* Striding and delaying receive queues. */
	CAP_FIELD(striding_rq), CAP_FIELD(rq_delay_drop),
	/* Tuning of congestion control. */
	CAP_FIELD(cc_modify_allowed),
	/* Bonding, subfunctions, and ports that another function takes over. */
	CAP_FIELD(lag_master), CAP_FIELD(num_lag_ports), CAP_FIELD(port_selection_cap),
	CAP_FIELD(affiliate_nic_vport_criteria), CAP_FIELD(sf), CAP_FIELD(vhca_state),
	/* Diagnostics, time synchronisation and live firmware update. */
	CAP_FIELD(debug), CAP_FIELD(vnic_env_queue_counters), CAP_FIELD(pps),
	CAP_FIELD(pps_modify),
	CAP_FIELD(nic_receive_steering_discard), CAP_FIELD(vnic_env_int_rq_oob),
	CAP_FIELD(eth_wqe_too_small), CAP_FIELD(ports_check),
	{ }
};

/* Steering and quality of service are modelled for Ethernet alone. */
static const struct field unmodelled_on_infiniband[] = {
	CAP_FIELD(eth_net_offloads), CAP_FIELD(nic_flow_table), CAP_FIELD(qos), CAP_FIELD(qcam_reg),
	CAP_FIELD(ets), CAP_FIELD(sbcam_reg), CAP_FIELD(dcbx),
	{ }
};

#define OFFLOAD(name) { IFC_PLACE(per_protocol_networking_offload_caps, name) }

/* Merging of received packets, several packets in a WQE, and tunnels. */
static const struct field unmodelled_offloads[] = {
	OFFLOAD(lro_cap), OFFLOAD(scatter_fcs), OFFLOAD(multi_pkt_send_wqe),
	OFFLOAD(enhanced_multi_pkt_send_wqe), OFFLOAD(reg_umr_sq), OFFLOAD(swp),
	OFFLOAD(tunnel_stateless_gre), OFFLOAD(tunnel_stateless_vxlan),
	{ }
};

/* Page faults behind signatures, and the card's own prefetching. */
static const struct field unmodelled_paging[] = {
	ODP_FIELD(sig), ODP_FIELD(page_prefetch),
	{ }
};

/* Not part of the mask: real firmware hides these until SET_ISSI(1). */
static const struct field needing_issi_1[] = {
	CAP_FIELD(eth_net_offloads), CAP_FIELD(nic_flow_table), CAP_FIELD(cqe_version),
	CAP_FIELD(log_max_rq), CAP_FIELD(log_max_sq), CAP_FIELD(log_max_tir),
	CAP_FIELD(log_max_tis), CAP_FIELD(log_max_rmp),
	{ }
};

static void clear_fields(u8 *page, const struct field *field)
{
	for (; field->name; field++)
		field_put(page, field, 0);
}

static void clear_from(u8 *page, size_t bit)
{
	memset(page + bit / 8, 0, CAP_PAGE_SIZE - bit / 8);
}

/* Through DEVX, programs read bits that the kernel has no name for. */
static void clear_unnamed(u8 *page, const char *layout)
{
	u8 named[CAP_PAGE_SIZE] = { };

	for (const struct field *field = mlx5_layout(layout); field->name; field++)
		mlx5_field_copy(named, page, field);
	memcpy(page, named, CAP_PAGE_SIZE);
}

/* The memory scheme of page faults can do nothing. Its switch stays, for drivers to turn off. */
static void mask_paging(u8 *page)
{
	bool by_memory = IFC_GET(odp_cap, page, mem_page_fault);

	clear_fields(page, unmodelled_paging);
	clear_from(page, IFC_BIT(odp_cap, memory_page_fault_scheme_cap));
	IFC_SET(odp_cap, page, mem_page_fault, by_memory);
}

void mlx5_mask(u8 pages[CAP_PAGES][CAP_PAGE_SIZE], unsigned int issi)
{
	u8 *general = pages[PAGE_GENERAL];

	clear_unnamed(general, "cmd_hca_cap");
	clear_unnamed(pages[PAGE_GENERAL_2], "cmd_hca_cap_2");
	clear_fields(general, unmodelled);
	/* No function can take over another's port. */
	if (IFC_GET(cmd_hca_cap, general, num_vhca_ports))
		IFC_SET(cmd_hca_cap, general, num_vhca_ports, 1);
	if (IFC_GET(cmd_hca_cap, general, port_type) != MLX5_CAP_PORT_TYPE_ETH)
		clear_fields(general, unmodelled_on_infiniband);
	clear_fields(pages[PAGE_ETHERNET], unmodelled_offloads);
	mask_paging(pages[PAGE_ODP]);
	/* Memory for software steering, and atomic operations on device memory. */
	clear_from(pages[PAGE_DEVICE_MEMORY], IFC_BIT(device_mem_cap, steering_sw_icm_start_address));
	/* Rate limits and scheduling trees; scheduling.c announces those of vports itself. */
	memset(pages[PAGE_QOS], 0, CAP_PAGE_SIZE);
	if (!issi)
		clear_fields(general, needing_issi_1);
}
