// SPDX-License-Identifier: GPL-2.0
/* The mlx5 family, as the rest of the emulator sees it. */
#include "eq.h"
#include "fabric/fabric.h"
#include "io/report.h"
#include "pci/pci.h"
#include "uctx.h"

#define SMP_DATA	64
#define PORT_INFO_SIZE	64

static const struct profile_choice whole_tables[] = {
	{ "given", WHOLE_TABLE_GIVEN }, { "refused", WHOLE_TABLE_REFUSED },
	{ "first", WHOLE_TABLE_FIRST_ONLY }, { "empty", WHOLE_TABLE_EMPTY }, { }
};

static const struct profile_key firmware_keys[] = {
	{ "command_interface", .max = 0xffff, .preset = "5" },
	{ "log_cmdq_size", .max = 15, .preset = "5" },
	{ "log_cmdq_stride", .max = 15, .preset = "6" },
	{ "issi_mask", .max = UINT32_MAX, .required = true },
	{ "boot_pages", .max = UINT32_MAX, .required = true },
	{ "init_pages", .max = UINT32_MAX, .required = true },
	{ "runtime_pages", .max = INT32_MAX, .required = true },
	{ "initializing_ms", .max = UINT32_MAX },
	{ "gateway_locked", .choices = profile_yes_no, .preset = "no" },
	{ "extended_ethernet_modes", .choices = profile_yes_no, .preset = "no" },
	{ "max_ethernet_mtu", .min = SMALLEST_ETHERNET_MTU, .max = UINT16_MAX, .preset = "10000" },
	{ "min_inline_mode", .max = 7 },
	{ "num_port_plane", .max = UINT8_MAX },
	{ "whole_gid_table", .choices = whole_tables, .preset = "given" },
	{ "whole_pkey_table", .choices = whole_tables, .preset = "given" },
	{ "first_event_port", .max = 15, .preset = "1" },
	{ "sensors", .choices = profile_yes_no, .preset = "no" },
	{ "module_temperature", .max = 200 },
	{ "embedded_cpu", .choices = profile_yes_no, .preset = "no" },
	{ "local_loopback", .choices = profile_yes_no, .preset = "yes" },
	{ "write_combining", .choices = profile_yes_no, .preset = "yes" },
	{ }
};

static void declare_keys(struct profile *profile)
{
	profile_declare(profile, "firmware", firmware_keys);
	mlx5_caps_declare_keys(profile);
}

static void reset(struct card *card)
{
	struct hca *hca = card->firmware;

	mlx5_halt(hca);
	mlx5_cmdq_reset(hca);
	mlx5_segment_reset(hca);
	hca->gateway = (struct gateway){ };
}

/* Configuration space outlasts this reset, and the NIC interface tells a driver of it. */
static void restart(struct card *card)
{
	struct hca *hca = card->firmware;

	reset(card);
	node_reset(card->node);
	hca->reset_semaphore = 0;
	hca->segment.nic_interface = MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED;
}

static void thaw(struct card *card)
{
	struct hca *hca = card->firmware;

	engine_thaw(&hca->engine);
	/* Its pages may have come meanwhile. */
	if (card->physical)
		mlx5_cmdq_retry(hca);
}

static void set_link_layers(struct hca *hca)
{
	struct port *port;

	for (unsigned int number = 1; (port = node_port(hca->card->node, number)); number++)
		port_set_link_layer(port, hca_is_ethernet(hca) ? LINK_ETHERNET : LINK_INFINIBAND);
}

static const char *const flashed_keys[] = { "caps.*", "firmware.max_ethernet_mtu", NULL };

static bool check_flashed(const struct card *card, GError **error)
{
	g_autofree struct hca *trial = g_memdup2(card->firmware, sizeof(*trial));

	return mlx5_caps_load(trial, error);
}

static void run_flashed(struct card *card)
{
	mlx5_caps_load(card->firmware, NULL);
	mlx5_caps_reset(card->firmware);
	set_link_layers(card->firmware);
}

static void add_node(struct hca *hca)
{
	const struct node_config config = {
		.port_count = CAP(hca, num_ports),
		.guid_count = mlx5_gid_count(hca),
		.pkey_count = mlx5_pkey_count(hca),
		.gated = true,
		.answers_smps = pci_is_virtual(hca->card),
		.answers_performance = true,
		.changed = mlx5_port_event,
		.embedded_switch = mlx5_eswitch_forward,
	};

	hca->card->node = node_new(hca->card, &config);
	set_link_layers(hca);
}

static bool create(struct card *card, GError **error)
{
	g_autofree struct hca *hca = g_new0(struct hca, 1);

	hca->card = card;
	if (!mlx5_caps_load(hca, error))
		return false;

	hca->pages.held = g_array_new(false, false, sizeof(u64));
	card->firmware = hca;
	reset(card);
	add_node(hca);
	mlx5_nic_reset(g_steal_pointer(&hca));
	return true;
}

static void destroy(struct card *card)
{
	struct hca *hca = card->firmware;

	reset(card);
	g_array_unref(hca->pages.held);
	g_free(hca);
}

static void bar_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t size)
{
	u64 first = offset & ~3ULL;
	u8 dwords[12];

	/* Doorbell pages read as zeros. */
	if (bar || mlx5_memic_read(card->firmware, offset, data, size) || offset >= INIT_SEGMENT_SIZE)
		return;
	for (u64 place = first; place < offset + size; place += 4)
		put_be32(&dwords[place - first], mlx5_segment_read(card->firmware, place));
	memcpy(data, &dwords[offset - first], size);
}

static void bar_write(struct card *card, unsigned int bar, u64 offset, const void *data,
		      size_t size)
{
	if (bar || (offset < INIT_SEGMENT_SIZE && (offset % 4 || size != 4)))
		card_violation(card, "write of %zu bytes at %#lx of BAR %u", size, offset, bar);
	else if (offset < INIT_SEGMENT_SIZE)
		mlx5_segment_write(card->firmware, offset, get_be32(data));
	else if (!mlx5_memic_write(card->firmware, offset, data, size))
		mlx5_uar_write(card->firmware, offset, data, size);
}

static void status(struct card *card, struct json_object *status)
{
	struct hca *hca = card->firmware;

	json_object_object_add(status, "objects", mlx5_objects_status(hca));
	json_add_number(status, "pages", hca->pages.held->len);
	json_add_number(status, "page_faults", hca->paging.raised);
	json_add_number(status, "ignored_doorbells", hca->ignored_doorbells);
	json_object_object_add(status, "lossless_buffers", mlx5_buffers_status(&hca->nic.buffers));
	json_add_number(status, "host_enabled", hca->host_enabled);
	json_add_number(status, "local_loopback",
			!hca->nic.no_unicast_loopback && !hca->nic.no_multicast_loopback);
	mlx5_uctx_status(hca, status);
	if (card->physical)
		mlx5_virtual_status(hca, status);
}

static void add_port_page(struct json_object *pages, const struct port *port, const char *name,
			  const u8 *page, size_t size)
{
	g_autofree char *key = g_strdup_printf("port%u.%s", port->number, name);

	card_add_page(pages, key, page, size);
}

static void add_ib_pages(struct hca *hca, struct port *port, struct json_object *pages)
{
	/* Get(PortInfo), LID routed. */
	u8 mad[MAD_SIZE] = { 1, 1, 1, 1, [17] = 0x15, [23] = port->number };
	u8 vport[IFC_SIZE(hca_vport_context)] = { };
	u8 ptys[IFC_SIZE(ptys_reg)] = { };

	port_process_mad(port, mad, mad, false);
	add_port_page(pages, port, "port_info", mad + SMP_DATA, PORT_INFO_SIZE);
	mlx5_describe_ib_vport(hca, port, vport);
	add_port_page(pages, port, "vport", vport, sizeof(vport));
	mlx5_describe_ib_speeds(port, ptys);
	add_port_page(pages, port, "ptys", ptys, sizeof(ptys));
}

static void add_ethernet_pages(struct hca *hca, struct port *port, struct json_object *pages)
{
	u8 vport[IFC_SIZE(nic_vport_context)] = { };
	u8 ptys[IFC_SIZE(ptys_reg)] = { };

	mlx5_describe_nic_vport(hca, port, vport);
	add_port_page(pages, port, "nic_vport", vport, sizeof(vport));
	mlx5_describe_ethernet_speeds(hca, port, ptys);
	add_port_page(pages, port, "ptys", ptys, sizeof(ptys));
}

static void add_port_pages(struct hca *hca, struct port *port, struct json_object *pages)
{
	u8 pmtu[IFC_SIZE(pmtu_reg)] = { }, pvlc[IFC_SIZE(pvlc_reg)] = { };

	port_enable(port, true);
	if (hca_is_ethernet(hca))
		add_ethernet_pages(hca, port, pages);
	else
		add_ib_pages(hca, port, pages);
	mlx5_describe_mtu(hca, port, pmtu);
	add_port_page(pages, port, "pmtu", pmtu, sizeof(pmtu));
	mlx5_describe_lanes(port, pvlc);
	add_port_page(pages, port, "pvlc", pvlc, sizeof(pvlc));
}

static void add_pages(struct card *card, struct json_object *pages)
{
	u8 segment[32], adapter[IFC_SIZE(query_adapter_param_block)] = { };
	struct hca *hca = card->firmware;
	struct port *port;

	for (size_t offset = 0; offset < sizeof(segment); offset += 4)
		put_be32(segment + offset, mlx5_segment_read(hca, offset));
	card_add_page(pages, "init_segment", segment, sizeof(segment));
	mlx5_describe_adapter(hca, adapter);
	card_add_page(pages, "adapter", adapter, sizeof(adapter));
	mlx5_caps_add_pages(hca, pages);
	for (unsigned int number = 1; (port = node_port(card->node, number)); number++)
		add_port_pages(hca, port, pages);
}

const struct family mlx5_family = {
	.name = "mlx5",
	.declare_keys = declare_keys,
	.create = create,
	.destroy = destroy,
	.reset = reset,
	.restart = restart,
	.thaw = thaw,
	.leave_running = mlx5_leave_running,
	.knows_command = mlx5_knows_command,
	.post_event = mlx5_post_stray_event,
	.bar_read = bar_read,
	.bar_write = bar_write,
	.config_read = mlx5_gateway_read,
	.config_write = mlx5_gateway_write,
	.status = status,
	.pages = add_pages,
	.list_hidden = mlx5_caps_list_hidden,
	.flashed_keys = flashed_keys,
	.check_flashed = check_flashed,
	.run_flashed = run_flashed,
	.describe_virtual = mlx5_describe_virtual,
};
