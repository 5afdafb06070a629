// SPDX-License-Identifier: GPL-2.0
/*
 * The profile of a live card. Firmware's pages are copied whole, with the bits
 * that nobody has named yet, but only those pages that identify no card.
 */
#include <inttypes.h>

#include "clone/draft.h"
#include "host/pages.h"
#include "host/system.h"

#define ROW_BYTES	32

/* Not among them: the adapter's page, with its vendor data, and the vports', with GUIDs. */
static const char *const copied_pages[] = {
	"general", "general_max", "general_2", "atomic", "roce", "roce_max", "ethernet",
	"odp", "odp_max", "device_memory",
	"flow_table", "query_fw", "query_dev_cap", "query_func", "query_port1", "query_port2",
};

/* In mlx4's QUERY_PORT: what the emulator fills in. The last holds the MAC. */
static const struct page_field of_the_moment[] = {
	{ .bit = 0, .width = 1 }, { .bit = 0x05 * 8, .width = 8 }, { .bit = 0x10 * 8, .width = 64 },
};

/* What mlx5 says outside its capability pages. */
static const struct page_field mlx5_settings[] = {
	{ "firmware.command_interface", "init_segment", 0x20, 16 },
	{ "firmware.log_cmdq_size", "init_segment", 0xb8, 4 },
	{ "firmware.log_cmdq_stride", "init_segment", 0xbc, 4 },
	{ "firmware.min_inline_mode", "port1.nic_vport", 0x5, 3 },
	{ "firmware.num_port_plane", "port1.vport", 0x108, 8 },
};

/* Major, minor and subminor. */
static const struct page_field version_fields[][3] = {
	[MLX4] = { { NULL, "query_fw", 0x10, 16 }, { NULL, "query_fw", 0x30, 16 },
		   { NULL, "query_fw", 0x20, 16 } },
	[MLX5] = { { NULL, "init_segment", 0x10, 16 }, { NULL, "init_segment", 0x00, 16 },
		   { NULL, "init_segment", 0x30, 16 } },
};

static void copy_row(struct draft *draft, const char *name, const struct raw_page *page,
		     size_t offset)
{
	g_autoptr(GString) words = g_string_new(NULL);
	g_autofree char *key = g_strdup_printf("pages.%s.%03zx", name, offset);
	bool zero = true;

	for (size_t at = offset; at < MIN(offset + ROW_BYTES, page->size); at++) {
		g_string_append_printf(words, "%s%02x", at % 4 || at == offset ? "" : " ",
				       page->data[at]);
		zero &= !page->data[at];
	}
	if (!zero)
		observe(draft, key, "%s", words->str);
}

static void copy_page(struct draft *draft, const char *name, struct raw_page *page)
{
	g_autofree char *key = g_strdup_printf("pages.%s.size", name);

	if (g_str_has_prefix(name, "query_port"))
		for (size_t i = 0; i < ARRAY_SIZE(of_the_moment); i++)
			put_bits(page->data, of_the_moment[i].bit, of_the_moment[i].width, 0);

	observe_number(draft, key, page->size);
	for (size_t offset = 0; offset < page->size; offset += ROW_BYTES)
		copy_row(draft, name, page, offset);
}

static void copy_pages(struct draft *draft, GHashTable *pages)
{
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(mlx5_settings); i++)
		if (pages_field(pages, &mlx5_settings[i], &value))
			observe_number(draft, mlx5_settings[i].key, value);

	for (size_t i = 0; i < ARRAY_SIZE(copied_pages); i++) {
		struct raw_page *page = g_hash_table_lookup(pages, copied_pages[i]);

		if (page)
			copy_page(draft, copied_pages[i], page);
	}
}

static void link_layer_from_pages(struct report *report, enum family family, GHashTable *pages,
				  unsigned int port)
{
	const char *key = family == MLX5 ? "caps.port_type" : port_key(port, "supported_types");
	u64 ethernet = family == MLX5 ? 1 : 2;
	u64 type;

	if (pages_field(pages, field_find(family, key), &type))
		report_set(report, port, LINK_LAYER,
			   type == ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND);
}

/* A card that the driver refused, or that has failed, answers no verbs. */
static void report_from_pages(struct report *report, const struct function *function,
			      GHashTable *pages)
{
	enum family family = function->chip->family;
	const struct page_field *parts = version_fields[family];
	u64 version = 0, part, ports;

	*report = (struct report){};
	report_set(report, 0, VENDOR_PART_ID, function->device);
	report_set(report, 0, HW_VER, read_number("%s/revision", function->path));
	for (unsigned int i = 0; i < 3 && pages_field(pages, &parts[i], &part); i++) {
		version = version << 16 | part;
		report_set(report, 0, FW_VER, version);
	}

	pages_field(pages, field_find(family, "caps.num_ports"), &ports);
	for (unsigned int port = 1; port <= CLAMP(ports, 1, 2); port++)
		link_layer_from_pages(report, family, pages, port);
}

/* A port whose interface is down says nothing of its cable. */
static void forget_idle_links(struct report *report, const struct function *function)
{
	struct port ports[MAX_PORTS];
	unsigned int count = function_ports(function, ports);

	for (const struct port *port = ports; port < ports + count; port++)
		if (port->ethernet && *port->interface && !port->interface_up)
			report->line[port->number][STATE] = 0;
}

bool describe_live(struct draft *draft, const struct function *function, GError **error)
{
	g_autoptr(GError) no_pages = NULL;
	g_autoptr(GError) no_verbs = NULL;
	g_autoptr(GHashTable) pages = pages_read(function, &no_pages);
	u32 hardware_id = hardware_id_read(function);
	struct report report;

	if (!pages && function_is_ours(function))
		return fail(error, "%s", no_pages->message);
	if (!report_query(&report, function, &no_verbs)) {
		if (!pages)
			return fail(error, "%s", no_verbs->message);
		report_from_pages(&report, function, pages);
		draft_note(draft, "the card answers no verbs, so its links are assumed");
	}
	forget_idle_links(&report, function);

	if (!describe_card(draft, &report, error))
		return false;
	describe_function(draft, function);
	describe_hidden(draft, &report, pages);
	if (hardware_id)
		observe(draft, "firmware.hardware_id", "%#" PRIx32, hardware_id);
	if (pages) {
		copy_pages(draft, pages);
		return true;
	}

	draft_note(draft, "the limits are worked back from verbs, as %s", no_pages->message);
	return describe_limits(draft, &report, error);
}
