// SPDX-License-Identifier: GPL-2.0
/*
 * The one mask between a profile and a driver.
 *
 * Profiles keep the real card's bits. Those below announce something that the
 * emulator does not model, and read as zero to every driver. A bit that puts a
 * duty on the driver does not belong here.
 */
#include "caps.h"

static const struct field unmodelled[] = {
	/* On-demand paging. */
	CAP_FIELD(pg),
	/* Transports and offloads beyond RC, UC, UD and XRC. */
	CAP_FIELD(dct), CAP_FIELD(tag_matching), CAP_FIELD(rndv_offload_rc),
	CAP_FIELD(log_max_xrq), CAP_FIELD(sho), CAP_FIELD(cd), CAP_FIELD(vector_calc),
	CAP_FIELD(ece_support), CAP_FIELD(qp_packet_based), CAP_FIELD(fixed_buffer_size),
	CAP_FIELD(device_memory), CAP_FIELD(ipoib_basic_offloads),
	CAP_FIELD(ipoib_enhanced_offloads),
	/* Compressed completions. */
	CAP_FIELD(cqe_compression), CAP_FIELD(cqe_compression_128),
	CAP_FIELD(mini_cqe_resp_stride_index),
	/* Firmware commands from user space (DEVX), and general objects. */
	CAP_FIELD(log_max_uctx), CAP_FIELD(log_max_umem), CAP_FIELD(umem_uid_0),
	CAP_FIELD(event_cap), CAP_FIELD(general_obj_types),
	/* Ethernet queues, steering and quality of service. */
	CAP_FIELD(eth_net_offloads), CAP_FIELD(nic_flow_table), CAP_FIELD(striding_rq),
	CAP_FIELD(rq_delay_drop), CAP_FIELD(qos), CAP_FIELD(qcam_reg), CAP_FIELD(sbcam_reg),
	CAP_FIELD(ets), CAP_FIELD(dcbx),
	/* Congestion control. */
	CAP_FIELD(cc_query_allowed), CAP_FIELD(cc_modify_allowed), CAP_FIELD(roce_accl),
	/* Bonding, and the management of other functions. */
	CAP_FIELD(lag_master), CAP_FIELD(num_lag_ports), CAP_FIELD(port_selection_cap),
	CAP_FIELD(num_vhca_ports), CAP_FIELD(sf), CAP_FIELD(vhca_state),
	/* Diagnostics, time synchronisation and live firmware update. */
	CAP_FIELD(debug), CAP_FIELD(vnic_env_queue_counters), CAP_FIELD(pps),
	CAP_FIELD(pps_modify), CAP_FIELD(pci_sync_for_fw_update_event),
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

void mlx5_mask_unmodelled(u8 *page)
{
	clear_fields(page, unmodelled);
}

void mlx5_mask_issi_0(u8 *page)
{
	clear_fields(page, needing_issi_1);
}
