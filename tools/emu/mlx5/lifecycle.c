// SPDX-License-Identifier: GPL-2.0
/* The commands that bring a function up and down. */
#include "command.h"
#include "eq.h"
#include "mkey.h"
#include "pci/pci.h"
#include "qp.h"

#define PCI_VENDOR_MELLANOX	0x15b3
#define ABANDONED_QUEUE		0x9c000
#define BEFORE_INIT		(PHASE_ENABLED | PHASE_BOOTED)

static const struct engine_ops engine_ops = {
	.fetch_send = mlx5_fetch_send,
	.run_local = mlx5_run_local,
	.fetch_recv = mlx5_fetch_recv,
	.srq_available = mlx5_srq_available,
	.fetch_srq = mlx5_fetch_srq,
	.write_cqe = mlx5_write_cqe,
	.cq_consumer = mlx5_cq_consumer,
	.translate = mlx5_translate,
	.transform = mlx5_transform,
	.page_fault = mlx5_page_fault,
	.qp_event = mlx5_qp_event,
	.cq_event = mlx5_cq_event,
	.srq_event = mlx5_srq_event,
	.admits_roce = mlx5_admits_roce,
	.loops_back = mlx5_loops_back,
	.receive_frame = mlx5_receive_frame,
	.send_frame = mlx5_send_frame,
};

enum hca_phase mlx5_phase(const struct hca *hca)
{
	if (!hca->enabled)
		return PHASE_DISABLED;
	if (hca->running)
		return PHASE_RUNNING;
	return mlx5_pages_booted(hca) ? PHASE_BOOTED : PHASE_ENABLED;
}

static void start(struct hca *hca)
{
	const u8 *atomic = hca->caps.shown.current[PAGE_ATOMIC];
	struct port *port;

	engine_init(&hca->engine, &engine_ops, hca->card);
	hca->engine.atomic_reply_big_endian =
		!IFC_GET(atomic_caps, atomic, atomic_req_8B_endianness_mode);
	hca->engine.grh_required = pci_is_virtual(hca->card) && !hca_is_ethernet(hca);
	mlx5_add_special_keys(hca);
	mlx5_paging_start(hca);
	mlx5_memic_start(hca);
	mlx5_nic_apply_mtu(hca);
	hca->nic.no_unicast_loopback = !hca_setting(hca, "firmware.local_loopback");
	hca->nic.no_multicast_loopback = hca->nic.no_unicast_loopback;
	hca->running = true;

	for (unsigned int number = 1; (port = node_port(hca->card->node, number)); number++) {
		port_set_table_sizes(port, mlx5_gid_count(hca), mlx5_pkey_count(hca));
		port_enable(port, true);
	}
}

static void stop(struct hca *hca)
{
	struct port *port;

	if (!hca->running)
		return;

	mlx5_objects_drop(hca);
	mlx5_virtuals_drop(hca);
	engine_timer_stop(&hca->shaper.timer);
	mlx5_remove_special_keys(hca);
	mlx5_paging_stop(hca);
	mlx5_memic_stop(hca);
	for (unsigned int number = 1; (port = node_port(hca->card->node, number)); number++)
		port_enable(port, false);
	engine_destroy(&hca->engine);
	hca->running = false;
	hca->host_enabled = false;
	hca->torn_down = true;
	mlx5_nic_reset(hca);
	hca->pages.grown = false;
}

void mlx5_halt(struct hca *hca)
{
	stop(hca);
	mlx5_pages_drop(hca);
	hca->enabled = false;
	hca->torn_down = false;
	hca->fast_teardown = false;
	hca->issi = 0;
	mlx5_caps_reset(hca);
}

/* Its queue and its pages lay in memory that the new kernel has long since reused. */
void mlx5_leave_running(struct card *card, bool owned)
{
	struct hca *hca = card->firmware;

	mlx5_halt(hca);
	mlx5_cmdq_reset(hca);
	hca->queue = (struct command_queue){ .address = ABANDONED_QUEUE, .seen_ready = true };
	hca->segment.nic_interface = MLX5_INITIAL_SEG_NIC_INTERFACE_FULL_DRIVER;
	hca->enabled = true;
	start(hca);
}

bool mlx5_names_itself(struct command *command)
{
	if (!hca_is_embedded(command->hca))
		return mlx5_own_function(command);
	if (IFC_GET(enable_hca_in, command->in, embedded_cpu_function) &&
	    !IFC_GET(enable_hca_in, command->in, function_id))
		return true;
	return mlx5_refuse(command, BAD_PARAMETER, "it names a function other than the Arm side");
}

/* The host's function works only while the running Arm side has it enabled. */
static bool names_host(const struct command *command)
{
	return hca_is_embedded(command->hca) && command->hca->running &&
	       !IFC_GET(enable_hca_in, command->in, embedded_cpu_function) &&
	       !IFC_GET(enable_hca_in, command->in, function_id);
}

static bool enable_hca(struct command *command)
{
	struct hca *hca = command->hca, *named;

	if (names_host(command)) {
		hca->host_enabled = true;
		return true;
	}
	named = mlx5_itself_or_virtual(command);
	if (named != hca)
		return named && mlx5_enable_virtual(command, named);
	if (!mlx5_in_phase(command, PHASE_DISABLED))
		return false;
	hca->enabled = true;
	return true;
}

static bool disable_hca(struct command *command)
{
	struct hca *hca = command->hca, *named;

	if (names_host(command)) {
		hca->host_enabled = false;
		return true;
	}
	named = mlx5_itself_or_virtual(command);
	if (named != hca)
		return named && mlx5_disable_virtual(command, named);
	if (!mlx5_in_phase(command, BEFORE_INIT))
		return false;
	mlx5_pages_report_leaks(hca);
	mlx5_halt(hca);
	return true;
}

static bool query_issi(struct command *command)
{
	u32 supported = hca_setting(command->hca, "firmware.issi_mask");

	/* The oldest firmware lacks the command, and a driver finds that out by asking. */
	if (!supported)
		return mlx5_decline(command, BAD_OPCODE);
	IFC_SET(query_issi_out, command->out, current_issi, command->hca->issi);
	IFC_SET(query_issi_out, command->out, supported_issi_dw0, supported);
	return true;
}

static bool set_issi(struct command *command)
{
	u16 issi = IFC_GET(set_issi_in, command->in, current_issi);
	struct hca *hca = command->hca;

	if (issi >= 32 || !(hca_setting(hca, "firmware.issi_mask") & BIT(issi)))
		return mlx5_refuse(command, BAD_PARAMETER, "ISSI %u is not supported", issi);
	hca->issi = issi;
	mlx5_caps_reset(hca);
	return true;
}

static bool init_hca(struct command *command)
{
	int64_t missing = mlx5_pages_missing(command->hca);

	if (missing > 0)
		return mlx5_refuse(command, NO_RESOURCES, "%ld of the init pages were not given",
				   missing);
	start(command->hca);
	return true;
}

static bool teardown_hca(struct command *command)
{
	u16 profile = IFC_GET(teardown_hca_in, command->in, profile);
	struct hca *hca = command->hca;

	switch (profile) {
	case MLX5_TEARDOWN_HCA_IN_PROFILE_GRACEFUL_CLOSE:
		mlx5_objects_report_leaks(hca);
		mlx5_virtuals_report_leaks(hca);
		stop(hca);
		hca->pages.settling = true;
		return true;
	case MLX5_TEARDOWN_HCA_IN_PROFILE_FORCE_CLOSE:
		if (!mlx5_supported(command, "force_teardown", true, CAP(hca, force_teardown)))
			return false;
		mlx5_halt(hca);
		return true;
	case MLX5_TEARDOWN_HCA_IN_PROFILE_PREPARE_FAST_TEARDOWN:
		hca->fast_teardown = CAP(hca, fast_teardown);
		return mlx5_supported(command, "fast_teardown", true, hca->fast_teardown);
	default:
		return mlx5_refuse(command, BAD_PARAMETER, "unknown profile %u", profile);
	}
}

void mlx5_describe_adapter(const struct hca *hca, u8 *block)
{
	const struct card *card = hca->card;

	IFC_SET(query_adapter_param_block, block, ieee_vendor_id, card->node->vendor_id);
	IFC_SET(query_adapter_param_block, block, vsd_vendor_id, PCI_VENDOR_MELLANOX);
	memcpy(IFC_AT(query_adapter_param_block, block, vsd_contd_psid), card->board_id,
	       strlen(card->board_id));
}

static bool query_adapter(struct command *command)
{
	mlx5_describe_adapter(command->hca,
			      IFC_AT(query_adapter_out, command->out, query_adapter_struct));
	return true;
}

const struct command_type mlx5_lifecycle_commands[] = {
	{ COMMAND(ENABLE_HCA, enable_hca, enable_hca), .phases = PHASE_DISABLED | PHASE_RUNNING,
	  .log = mlx5_log_input },
	{ COMMAND(DISABLE_HCA, disable_hca, disable_hca), .phases = BEFORE_INIT | PHASE_RUNNING },
	{ COMMAND(QUERY_ISSI, query_issi, query_issi), .phases = BEFORE_INIT | PHASE_RUNNING },
	{ COMMAND(SET_ISSI, set_issi, set_issi), .phases = BEFORE_INIT, .log = mlx5_log_input },
	{ COMMAND(INIT_HCA, init_hca, init_hca), .phases = PHASE_BOOTED, .log = mlx5_log_input },
	{ COMMAND(TEARDOWN_HCA, teardown_hca, teardown_hca) },
	{ COMMAND(QUERY_ADAPTER, query_adapter, query_adapter),
	  .phases = PHASE_BOOTED | PHASE_RUNNING },
	{ COMMAND(SET_DRIVER_VERSION, set_driver_version, mlx5_nothing_to_do),
	  .needs = CAP_FIELD(driver_version), .log = mlx5_log_input },
	/* Its zeros say that there is no bond. */
	{ COMMAND(QUERY_LAG, query_lag, mlx5_nothing_to_do) },
	{ COMMAND(NOP, nop, mlx5_nothing_to_do), .phases = BEFORE_INIT | PHASE_RUNNING },
	{ }
};
