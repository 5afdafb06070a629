// SPDX-License-Identifier: GPL-2.0
/*
 * Capability pages, from the profile to QUERY_HCA_CAP and SET_HCA_CAP.
 *
 * A key of [caps] is a field's name in mlx5_ifc.h, after its page's prefix. Its
 * value is one number, or CURRENT/MAX where the driver may raise it. Any value
 * that fits the field is passed on as it stands, however impossible.
 */
#include "command.h"
#include "core/hidden.h"
#include "eq.h"
#include "lib/raw_pages.h"

#define LONGEST_VALUE		48
#define USER_EVENTS_PAGE	0x14
#define PAGE_START		(IFC_BIT(query_hca_cap_out, capability) / 8)

/* The fields that a driver may set, up to their maximum. */
static const struct field general_settings[] = {
	CAP_FIELD(log_max_qp), CAP_FIELD(pkey_table_size), CAP_FIELD(gid_table_size),
	CAP_FIELD(cmdif_checksum), CAP_FIELD(uar_4k), CAP_FIELD(log_uar_page_sz),
	CAP_FIELD(cache_line_128byte), CAP_FIELD(release_all_pages), CAP_FIELD(mkey_by_name),
	CAP_FIELD(log_max_current_uc_list), CAP_FIELD(pci_sync_for_fw_update_event),
	CAP_FIELD(num_vhca_ports), CAP_FIELD(dct),
	{ }
};

static const struct field atomic_settings[] = {
	{ IFC_PLACE(atomic_caps, atomic_req_8B_endianness_mode) },
	{ }
};

static const struct field roce_settings[] = {
	{ IFC_PLACE(roce_cap, sw_r_roce_src_udp_port) },
	{ IFC_PLACE(roce_cap, qp_ooo_transmit_default) },
	{ }
};

static const struct field odp_settings[] = {
	ODP_FIELD(rc_odp_caps.srq_receive), ODP_FIELD(ud_odp_caps.srq_receive),
	ODP_FIELD(xrc_odp_caps.send), ODP_FIELD(xrc_odp_caps.receive),
	ODP_FIELD(xrc_odp_caps.write), ODP_FIELD(xrc_odp_caps.read),
	ODP_FIELD(xrc_odp_caps.atomic), ODP_FIELD(xrc_odp_caps.srq_receive),
	ODP_FIELD(dc_odp_caps.send), ODP_FIELD(dc_odp_caps.receive),
	ODP_FIELD(dc_odp_caps.write), ODP_FIELD(dc_odp_caps.read),
	ODP_FIELD(dc_odp_caps.atomic), ODP_FIELD(dc_odp_caps.srq_receive),
	{ }
};

static const struct page_type {
	const char *name;
	const char *layout;
	u16 type;			/* in op_mod, above the bit for "current" */
	struct field announced_by;
	const struct field *settings;
} page_types[CAP_PAGES] = {
	[PAGE_GENERAL] = { "general", "cmd_hca_cap", 0x00, { }, general_settings },
	[PAGE_GENERAL_2] = { "general_2", "cmd_hca_cap_2", 0x20, CAP_FIELD(hca_cap_2) },
	[PAGE_ATOMIC] = { "atomic", "atomic_caps", 0x03, CAP_FIELD(atomic), atomic_settings },
	[PAGE_ROCE] = { "roce", "roce_cap", 0x04, CAP_FIELD(roce), roce_settings },
	[PAGE_ETHERNET] = { "ethernet", "per_protocol_networking_offload_caps", 0x01,
			    CAP_FIELD(eth_net_offloads) },
	[PAGE_FLOW_TABLE] = { "flow_table", "flow_table_nic_cap", 0x07, CAP_FIELD(nic_flow_table) },
	[PAGE_QOS] = { "qos", "qos_cap", 0x0c, CAP_FIELD(qos) },
	/* The page begins with the transport scheme, which alone is modelled. */
	[PAGE_ODP] = { "odp", "odp_scheme_cap", 0x02, CAP_FIELD(pg), odp_settings },
	[PAGE_DEVICE_MEMORY] = { "device_memory", "device_mem_cap", 0x0f, CAP_FIELD(device_memory) },
};

static char *key_name(enum cap_page page, const struct field *field)
{
	g_autofree char *name = g_ascii_strdown(field->name, -1);

	if (page == PAGE_GENERAL)
		return g_steal_pointer(&name);
	return g_strconcat(page_types[page].name, ".", name, NULL);
}

static char *max_name(enum cap_page page)
{
	return g_strconcat(page_types[page].name, "_max", NULL);
}

void mlx5_caps_declare_keys(struct profile *profile)
{
	for (enum cap_page page = 0; page < CAP_PAGES; page++) {
		const struct field *field = mlx5_layout(page_types[page].layout);
		g_autofree char *max = max_name(page);

		raw_page_declare(profile, page_types[page].name, CAP_PAGE_SIZE);
		raw_page_declare(profile, max, CAP_PAGE_SIZE);
		for (; field->name; field++) {
			g_autofree char *name = key_name(page, field);
			struct profile_key keys[2] = {
				{ .name = name, .text = true, .max = LONGEST_VALUE },
			};

			if (field->width <= 64)
				profile_declare(profile, "caps", keys);
		}
	}
}

static bool parse_number(char *text, u64 max, u64 *value)
{
	return profile_parse_number(g_strstrip(text), value) && *value <= max;
}

static bool load_field(struct hca *hca, enum cap_page page, const struct field *field,
		       const struct raw_page *raw, GError **error)
{
	const struct profile *profile = hca->card->profile;
	g_autofree char *key = key_name(page, field);
	g_autofree char *name = g_strconcat("caps.", key, NULL);
	u64 limit = bits_max(field->width), current, max;

	g_auto(GStrv) parts = NULL;

	if (!raw_page_admits(raw, profile_rank(profile, name)))
		return true;

	parts = g_strsplit(profile_text(profile, name), "/", 2);
	if (!parts[0] || !parse_number(parts[0], limit, &current) ||
	    !parse_number(parts[1] ?: parts[0], limit, &max))
		return profile_reject(profile, name, error,
				      "expected a number from 0 to %lu, or CURRENT/MAX", limit);

	field_put(hca->caps.profile.current[page], field, current);
	field_put(hca->caps.profile.max[page], field, max);
	return true;
}

static bool load_page(struct hca *hca, enum cap_page page, GError **error)
{
	const struct field *field = mlx5_layout(page_types[page].layout);
	g_autofree char *name = max_name(page);
	struct raw_page current, max;

	raw_page_read(hca->card->profile, page_types[page].name, &current);
	raw_page_read(hca->card->profile, name, &max);
	memcpy(hca->caps.profile.current[page], current.data, CAP_PAGE_SIZE);
	memcpy(hca->caps.profile.max[page],
	       raw_page_admits(&current, max.rank) ? max.data : current.data, CAP_PAGE_SIZE);

	for (; field->name; field++) {
		if (field->width <= 64 && !load_field(hca, page, field, &current, error))
			return false;
	}
	return true;
}

bool mlx5_caps_load(struct hca *hca, GError **error)
{
	for (enum cap_page page = 0; page < CAP_PAGES; page++) {
		if (!load_page(hca, page, error))
			return false;
	}
	return true;
}

void mlx5_caps_reset(struct hca *hca)
{
	struct cap_values *shown = &hca->caps.shown;

	*shown = hca->caps.profile;
	mlx5_mask(shown->current, hca->issi);
	mlx5_mask(shown->max, hca->issi);
}

void mlx5_caps_add_pages(const struct hca *hca, struct json_object *pages)
{
	for (enum cap_page page = 0; page < CAP_PAGES; page++) {
		const char *name = page_types[page].name;
		g_autofree char *max = max_name(page);

		card_add_page(pages, name, hca->caps.profile.current[page], CAP_PAGE_SIZE);
		card_add_page(pages, max, hca->caps.profile.max[page], CAP_PAGE_SIZE);
	}
}

/* What is left of @pages for a driver to use. */
static void keep_usable(u8 pages[CAP_PAGES][CAP_PAGE_SIZE])
{
	u8 announced[CAP_PAGE_SIZE];

	memcpy(announced, pages[PAGE_GENERAL], CAP_PAGE_SIZE);
	mlx5_mask(pages, 1);
	for (enum cap_page page = PAGE_GENERAL + 1; page < CAP_PAGES; page++) {
		const struct field *bit = &page_types[page].announced_by;

		if (field_get(announced, bit) && !field_get(pages[PAGE_GENERAL], bit))
			memset(pages[page], 0, CAP_PAGE_SIZE);
	}
}

static void add_hidden(const struct profile *profile, enum cap_page page,
		       const struct field *field, struct hidden *hidden)
{
	g_autofree char *own = key_name(page, field);
	g_autofree char *key = g_strconcat("caps.", own, NULL);
	g_autofree char *raw = g_strdup_printf("pages.%s.size", page_types[page].name);

	hidden_add(hidden, key, profile_rank(profile, key) <= profile_rank(profile, raw) ? key : raw);
}

void mlx5_caps_list_hidden(struct card *card, struct hidden *hidden)
{
	const struct cap_values *given = &((struct hca *)card->firmware)->caps.profile;
	g_autofree struct cap_values *usable = g_memdup2(given, sizeof(*given));

	keep_usable(usable->current);
	keep_usable(usable->max);
	for (enum cap_page page = 0; page < CAP_PAGES; page++) {
		const struct field *field = mlx5_layout(page_types[page].layout);

		for (; field->name; field++) {
			if (field->width > 64)
				continue;
			if (field_get(given->current[page], field) !=
			    field_get(usable->current[page], field) ||
			    field_get(given->max[page], field) != field_get(usable->max[page], field))
				add_hidden(card->profile, page, field, hidden);
		}
	}
}

/* The page that @command names, or CAP_PAGES if the card does not announce it. */
static enum cap_page named_page(const struct command *command, const struct hca *hca)
{
	const u8 *general = hca->caps.shown.max[PAGE_GENERAL];
	enum cap_page page;

	for (page = 0; page < CAP_PAGES; page++) {
		const struct page_type *type = &page_types[page];

		if (type->type == command->op_mod >> 1 &&
		    (!type->announced_by.name || field_get(general, &type->announced_by)))
			break;
	}
	return page;
}

/* A BlueField's Arm side may ask about the host's function, which has the same pages. */
static bool asks_about_host(const struct command *command)
{
	return hca_is_embedded(command->hca) &&
	       !IFC_GET(query_hca_cap_in, command->in, function_id);
}

static bool describe_page(struct command *command, u8 *out)
{
	const struct hca *hca = asks_about_host(command) ? command->hca : mlx5_named_function(command);
	unsigned int type = command->op_mod >> 1;
	const struct cap_values *shown;
	enum cap_page page;

	if (!hca)
		return false;
	if (mlx5_eswitch_describe_page(hca, type, out))
		return true;
	if (type == USER_EVENTS_PAGE && CAP(hca, event_cap)) {
		mlx5_describe_user_events(out);
		return true;
	}
	page = named_page(command, hca);
	/* Assumed to read as zeros: rdma-core's tests ask every card for it. */
	if (page == CAP_PAGES && command->from_process && type == page_types[PAGE_FLOW_TABLE].type)
		return true;
	if (page == CAP_PAGES)
		return mlx5_refuse(command, BAD_PARAMETER, "the card announces no page %#x", type);

	shown = &hca->caps.shown;
	memcpy(out, command->op_mod & 1 ? shown->current[page] : shown->max[page], CAP_PAGE_SIZE);
	if (page == PAGE_QOS)
		mlx5_scheduling_describe(hca, out);
	return true;
}

/* rdma-core's tests leave room for only the start of a page, which cards accept. */
static bool query_hca_cap(struct command *command)
{
	u8 page[CAP_PAGE_SIZE] = { };

	if ((!command->from_process && !mlx5_output_holds(command, IFC_SIZE(query_hca_cap_out))) ||
	    !describe_page(command, page))
		return false;
	memcpy(command->out + PAGE_START, page, MIN(sizeof(page), command->out_length - PAGE_START));
	return true;
}

static bool keeps_fixed_fields(struct command *command, enum cap_page page, const u8 *wanted)
{
	const u8 *current = command->hca->caps.shown.current[page];
	const struct page_type *type = &page_types[page];

	for (const struct field *field = mlx5_layout(type->layout); field->name; field++) {
		if (field_get(wanted, field) != field_get(current, field) &&
		    !field_find(type->settings, field->name))
			return mlx5_refuse(command, BAD_PARAMETER,
					   "%s cannot be changed from %lu to %lu", field->name,
					   field_get(current, field), field_get(wanted, field));
	}
	return true;
}

static bool set_hca_cap(struct command *command)
{
	const u8 *wanted = IFC_AT(set_hca_cap_in, command->in, capability);
	struct cap_values *shown = &command->hca->caps.shown;
	enum cap_page page = named_page(command, command->hca);
	const struct field *field;

	if (!mlx5_own_function(command))
		return false;
	if (page == CAP_PAGES || !page_types[page].settings || command->op_mod & 1)
		return mlx5_refuse(command, BAD_PARAMETER, "op_mod %#x names no page to set",
				   command->op_mod);
	/* Linux fills the rest of the atomic page with zeros, so not every page is compared. */
	if ((page == PAGE_GENERAL || page == PAGE_ODP) && !keeps_fixed_fields(command, page, wanted))
		return false;
	if (page == PAGE_ODP && !mlx5_supported(command, "mem_page_fault",
						IFC_GET(odp_cap, wanted, mem_page_fault), false))
		return false;

	for (field = page_types[page].settings; field->name; field++) {
		if (!mlx5_at_most(command, field->name, field_get(wanted, field),
				  field_get(shown->max[page], field)))
			return false;
	}
	for (field = page_types[page].settings; field->name; field++)
		mlx5_field_copy(shown->current[page], wanted, field);
	if (page == PAGE_ODP)
		IFC_SET(odp_cap, shown->current[page], mem_page_fault, 0);
	return true;
}

static void log_set_hca_cap(const struct command *command, struct record *record)
{
	const struct page_type *type = &page_types[named_page(command, command->hca)];
	size_t header = IFC_BIT(set_hca_cap_in, capability) / 8;

	record_layout(record, NULL, mlx5_layout("query_hca_cap_in"), command->in, header);
	record_layout(record, type->name, mlx5_layout(type->layout), command->in + header,
		      CAP_PAGE_SIZE);
}

const struct command_type mlx5_caps_commands[] = {
	{ SIZED_COMMAND(QUERY_HCA_CAP, query_hca_cap, query_hca_cap, PAGE_START), .max_op_mod = 0xffff,
	  .phases = PHASE_BOOTED | PHASE_RUNNING },
	{ COMMAND(SET_HCA_CAP, set_hca_cap, set_hca_cap), .max_op_mod = 0xffff,
	  .phases = PHASE_BOOTED, .log = log_set_hca_cap },
	{ }
};
