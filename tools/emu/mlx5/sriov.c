// SPDX-License-Identifier: GPL-2.0
/* What a virtual function is, and how its physical function starts and stops it. */
#include "command.h"
#include "eq.h"

#define VF_INIT_PAGES		1024
#define VF_RUNTIME_PAGES	512

/* All assumed. In the rest, a virtual function is like its card. */
static const char *const vf_settings[] = {
	"pci.virtual_function=yes", "pci.capabilities=pcie:60 msix:9c ari:100", "pci.total_vfs=0",
	"pci.bar0_size=2M", "pci.bar2_size=0", "pci.flr=yes",
	"pci.msix_vectors=12", "pci.msix_table=0x2000", "pci.msix_pba=0x3000",
	"caps.uar_sz=1", "caps.log_max_eq=6",
	"caps.device_memory.memic_bar_start_addr=0x1c0000", "caps.device_memory.memic_bar_size=256K",
	/* It manages no other function. */
	"caps.vport_group_manager=0", "caps.vhca_group_manager=0", "caps.vhca_resource_manager=0",
	"caps.eswitch_manager=0", "caps.log_max_l2_table=0", "caps.release_all_pages=0",
	/* Neither the port nor the board is its own. */
	"caps.qos=0", "caps.qcam_reg=0", "caps.ets=0", "caps.dcbx=0", "caps.sbcam_reg=0",
	"caps.beacon_led=0", "caps.port_module_event=0", "caps.temp_warn_event=0",
	"caps.pci_sync_for_fw_update_event=0",
};

/* Why this firmware could not serve a virtual function, or NULL. */
static const char *obstacle(const struct hca *hca)
{
	if (hca_is_embedded(hca))
		return "a BlueField's Arm side";
	if (CAP(hca, num_ports) != 1)
		return "a function with other than one port";
	if (!CAP(hca, vport_group_manager))
		return "a card without caps.vport_group_manager";
	if (hca_is_ethernet(hca))
		return CAP(hca, eswitch_manager) ? NULL : "Ethernet without caps.eswitch_manager";
	return CAP(hca, ib_virt) ? NULL : "InfiniBand without caps.ib_virt";
}

static bool set_number(struct profile *profile, const char *name, u64 value, GError **error)
{
	g_autofree char *assignment = g_strdup_printf("%s=%lu", name, value);

	return profile_override(profile, assignment, error);
}

bool mlx5_describe_virtual(const struct card *card, struct profile *profile, GError **error)
{
	const struct hca *hca = card->firmware;

	if (obstacle(hca))
		return fail(error, "virtual functions are not emulated on %s", obstacle(hca));

	for (size_t i = 0; i < ARRAY_SIZE(vf_settings); i++) {
		if (!profile_override(profile, vf_settings[i], error))
			return false;
	}
	return set_number(profile, "pci.device", hca_setting(hca, "pci.vf_device"), error) &&
	       set_number(profile, "caps.vhca_id",
			  (u16)(CAP(hca, vhca_id) + card->virtuals->len + 1), error) &&
	       set_number(profile, "firmware.init_pages",
			  MIN(hca_setting(hca, "firmware.init_pages"), VF_INIT_PAGES), error) &&
	       set_number(profile, "firmware.runtime_pages",
			  MIN(hca_setting(hca, "firmware.runtime_pages"), VF_RUNTIME_PAGES), error);
}

static struct port *port_of(const struct hca *vf)
{
	return node_port(vf->card->node, 1);
}

static void forget_identity(struct hca *vf)
{
	struct port *port = port_of(vf);

	port_set_policy(port, POLICY_DOWN);
	port_set_guid(port, 0);
	port->node->guid = 0;
	port->mac = 0;
}

/* Its driver finds the NIC interface disabled, and then firmware initialising. */
static void withdraw(struct hca *vf)
{
	if (vf->queue.address)
		card_excuse(vf->card);
	vf->managed.enabled = false;
	mlx5_cmdq_reset(vf);
	mlx5_halt(vf);
	vf->segment.nic_interface = MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED;
}

bool mlx5_enable_virtual(struct command *command, struct hca *vf)
{
	if (!mlx5_in_phase(command, PHASE_RUNNING))
		return false;
	if (vf->managed.enabled)
		return mlx5_refuse(command, BAD_SYSTEM_STATE, "function %u is already enabled",
				   vf->card->function);
	if (!command->hca->event_queues[HCA_EVENT_PAGE_REQUEST])
		return mlx5_refuse(command, NO_RESOURCES,
				   "function %u needs pages, and no EQ takes firmware's requests",
				   vf->card->function);

	vf->managed.enabled = true;
	mlx5_pages_balance(vf);
	return true;
}

bool mlx5_disable_virtual(struct command *command, struct hca *vf)
{
	if (!vf->managed.enabled)
		return mlx5_refuse(command, BAD_SYSTEM_STATE, "function %u is not enabled",
				   vf->card->function);

	withdraw(vf);
	/* Linux gives these again after each ENABLE_HCA on InfiniBand, and before it on Ethernet. */
	if (!hca_is_ethernet(vf))
		forget_identity(vf);
	return true;
}

void mlx5_virtuals_drop(struct hca *hca)
{
	if (hca->card->physical)
		return;

	for_each_virtual(vf, hca) {
		if (vf->managed.enabled)
			withdraw(vf);
		forget_identity(vf);
		vf->managed = (struct managed){ };
	}
	hca->managed = (struct managed){ };
}

void mlx5_virtuals_report_leaks(struct hca *hca)
{
	size_t count = 0;

	for_each_virtual(vf, hca)
		count += vf->managed.enabled;
	card_leak(hca->card, "enabled virtual functions", count);
}

void mlx5_virtual_status(const struct hca *vf, struct json_object *status)
{
	static const char *const policies[] = {
		[POLICY_DOWN] = "down", [POLICY_UP] = "up", [POLICY_FOLLOW] = "follow",
	};
	struct json_object *vport = json_object_new_object();

	json_object_object_add(status, "enabled", json_object_new_boolean(vf->managed.enabled));
	json_add_text(vport, "policy", policies[port_of(vf)->policy]);
	json_add_number(vport, "node_guid", vf->card->node->guid);
	json_add_number(vport, "mac", port_of(vf)->mac);
	json_add_number(vport, "tag", vf->managed.inserts ? vf->managed.tag : 0);
	mlx5_scheduling_status(vf, vport);
	json_object_object_add(status, "vport", vport);
}
