// SPDX-License-Identifier: GPL-2.0
/* What firmware says about itself. The pages hold the profile's values, possible or not. */
#include "core/hidden.h"
#include "lib/raw_pages.h"
#include "mlx4.h"

/*
 * The mask: what real cards offer and this firmware does not model. Drivers see
 * these fields as zero; --pages shows them as the profile has them.
 */
static const struct field unmodelled[] = {
	/* Segmentation for IP over InfiniBand. */
	PLACE(dev_cap, log_max_gso),
	/* Raw datagrams, Fibre Channel and routing. */
	PLACE(dev_cap, raw_ethertype),
	PLACE(dev_cap, raw_ipv6),
	PLACE(dev_cap, raw_multicast),
	PLACE(dev_cap, fcoib),
	PLACE(dev_cap, fcoe),
	PLACE(dev_cap, router),
	/* Ethernet's finer steering, tunnels, rate limits and waking. */
	PLACE(dev_cap, rss_xor),
	PLACE(dev_cap, rss_fragments),
	PLACE(dev_cap, flow_steering),
	PLACE(dev_cap, keep_fcs),
	PLACE(dev_cap, ignore_fcs),
	PLACE(dev_cap, stacked_vlans),
	PLACE(dev_cap, vxlan),
	PLACE(dev_cap, port_remap),
	PLACE(dev_cap, vport_qos),
	PLACE(dev_cap, wake_on_lan),
};

/* UPDATE_QP is modelled as far as virtual functions need it, so only their cards have it. */
static const struct field for_virtuals[] = {
	PLACE(dev_cap, update_qp),
	PLACE(dev_cap, update_source_check),
};

/* Those that this card hides, from 0; NULL after the last. */
static const struct field *hidden_field(const struct mlx4 *hca, size_t number)
{
	if (number < ARRAY_SIZE(unmodelled))
		return &unmodelled[number];
	number -= ARRAY_SIZE(unmodelled);
	return number < ARRAY_SIZE(for_virtuals) && !hca->has_virtuals ? &for_virtuals[number] : NULL;
}

static const struct profile_key firmware_keys[] = {
	{ "inta_pin", .max = 63 },
	{ "core_clock_mhz", .max = UINT16_MAX },
	/* Auxiliary pages wanted beside those that map the ICM. */
	{ "extra_aux_pages", .max = UINT16_MAX },
	/* A little under the second that drivers wait, as a guest's clock is not exact. */
	{ "reset_time_ms", .max = 60000, .preset = "900" },
	/* Bit N: the chip goes on running at write N + 1 to its reset register. */
	{ "lost_resets", .max = UINT32_MAX },
	{}
};

static const struct profile_key port_keys[] = {
	/* Whether SET_PORT can change the MTU and the lanes, and how many fit at 4096 bytes. */
	{ "adjustable_limits", .choices = profile_yes_no, .preset = "yes" },
	{ "max_vl_at_4k", .min = 1, .max = 15, .preset = "15" },
	/* Whether a management controller shares the port. */
	{ "bmc", .choices = profile_yes_no, .preset = "no" },
	{}
};

static void declare_layout(struct profile *profile, const char *section, const char *prefix,
			   const struct field *layout)
{
	for (; layout->name; layout++) {
		g_autofree char *name = g_strconcat(prefix, layout->name, NULL);

		profile_declare_number(profile, section, name, bits_max(layout->width));
	}
}

void mlx4_declare_keys(struct profile *profile)
{
	profile_declare(profile, "firmware", firmware_keys);
	profile_declare(profile, "port", port_keys);
	declare_layout(profile, "firmware", "", fw_layout);
	declare_layout(profile, "caps", "", dev_cap_layout);
	declare_layout(profile, "caps", "func.", func_layout);
	declare_layout(profile, "port", "", port_cap_layout);
	raw_page_declare(profile, "query_fw", fw_SIZE);
	raw_page_declare(profile, "query_dev_cap", dev_cap_SIZE);
	raw_page_declare(profile, "query_func", func_SIZE);
	raw_page_declare(profile, "query_port1", port_cap_SIZE);
	raw_page_declare(profile, "query_port2", port_cap_SIZE);
}

static void load_page(const struct profile *profile, const char *raw_name, const char *prefix,
		      const struct field *layout, u8 *page)
{
	struct raw_page raw;

	raw_page_read(profile, raw_name, &raw);
	memcpy(page, raw.data, raw.size);
	for (; layout->name; layout++) {
		g_autofree char *name = g_strconcat(prefix, layout->name, NULL);

		if (raw_page_admits(&raw, profile_rank(profile, name)))
			field_put(page, layout, profile_number(profile, name));
	}
}

void mlx4_load_caps(struct mlx4 *hca)
{
	const struct card *card = hca->card;

	load_page(card->profile, "query_fw", "firmware.", fw_layout, hca->fw);
	PUT(fw_version, hca->fw, major, card->version.major);
	PUT(fw_version, hca->fw, minor, card->version.minor);
	PUT(fw_version, hca->fw, subminor, card->version.subminor);
	hca->clock_mhz = profile_number(card->profile, "firmware.core_clock_mhz");

	load_page(card->profile, "query_func", "caps.func.", func_layout, hca->func);
	load_page(card->profile, "query_dev_cap", "caps.", dev_cap_layout, hca->caps);
	for (size_t i = 0; hidden_field(hca, i); i++)
		field_put(hca->caps, hidden_field(hca, i), 0);
}

/* As load_page() goes: the last key that covers @field, which may be a word of flags. */
static char *source_of(const struct profile *profile, const struct field *field)
{
	char *source = g_strdup("pages.query_dev_cap.size");
	struct raw_page raw;

	raw_page_read(profile, "query_dev_cap", &raw);
	for (const struct field *row = dev_cap_layout; row->name; row++) {
		g_autofree char *name = g_strconcat("caps.", row->name, NULL);

		if (row->bit <= field->bit && field->bit + field->width <= row->bit + row->width &&
		    raw_page_admits(&raw, profile_rank(profile, name))) {
			g_free(source);
			source = g_steal_pointer(&name);
		}
	}
	return source;
}

void mlx4_list_hidden(struct card *card, struct hidden *hidden)
{
	u8 caps[dev_cap_SIZE] = {};
	const struct field *field;

	load_page(card->profile, "query_dev_cap", "caps.", dev_cap_layout, caps);
	for (size_t i = 0; (field = hidden_field(card->firmware, i)); i++) {
		g_autofree char *key = g_strconcat("caps.", field->name, NULL);
		g_autofree char *source = source_of(card->profile, field);

		if (field_get(caps, field))
			hidden_add(hidden, key, source);
	}
}

void mlx4_load_port_caps(struct mlx4 *hca, const struct port *port, u8 *page)
{
	g_autofree char *raw_name = g_strdup_printf("query_port%u", port->number);
	const struct profile *profile = hca->card->profile;
	struct raw_page raw;

	PUT(port_cap, page, supported_types, port->link_layer);
	raw_page_read(profile, raw_name, &raw);
	memcpy(page, raw.data, raw.size);
	for (const struct field *field = port_cap_layout; field->name; field++) {
		g_autofree char *name = profile_port_key(profile, port->number, field->name);

		if (raw_page_admits(&raw, profile_rank(profile, name)))
			field_put(page, field, profile_number(profile, name));
	}
}

static void describe_adapter(const struct card *card, u8 *page)
{
	u8 *board_id = AT(adapter, page, board_id);

	PUT(adapter, page, inta_pin, profile_number(card->profile, "firmware.inta_pin"));
	/* Firmware sends text with each dword reversed. */
	for (size_t i = 0; card->board_id[i]; i++)
		board_id[i ^ 3] = card->board_id[i];
}

void mlx4_add_pages(struct card *card, struct json_object *pages)
{
	struct mlx4 *hca = card->firmware;
	u8 adapter[adapter_SIZE] = {};
	u8 caps[dev_cap_SIZE] = {};

	load_page(card->profile, "query_dev_cap", "caps.", dev_cap_layout, caps);
	describe_adapter(card, adapter);
	card_add_page(pages, "query_fw", hca->fw, sizeof(hca->fw));
	card_add_page(pages, "query_dev_cap", caps, sizeof(caps));
	card_add_page(pages, "query_func", hca->func, sizeof(hca->func));
	card_add_page(pages, "query_adapter", adapter, sizeof(adapter));
	for (unsigned int number = 1; node_port(card->node, number); number++) {
		g_autofree char *name = g_strdup_printf("query_port%u", number);
		u8 port[port_cap_SIZE];

		mlx4_describe_port(hca, node_port(card->node, number), port);
		card_add_page(pages, name, port, sizeof(port));
	}
}

bool mlx4_query_fw(struct call *call)
{
	memcpy(call->out, call->hca->fw, fw_SIZE);
	return true;
}

bool mlx4_query_dev_cap(struct call *call)
{
	struct mlx4 *hca = call->hca;

	memcpy(call->out, hca->caps, dev_cap_SIZE);
	/* For old drivers' sake, firmware admits to pages below 4 KiB only once asked to. */
	if (!hca->chip.small_pages)
		PUT(dev_cap, call->out, log_pg_sz, MAX(CAP(hca, log_pg_sz), ICM_PAGE_SHIFT));
	return true;
}

bool mlx4_set_stat_cfg(struct call *call)
{
	if (!GET(stat_cfg, call->in, set_log_pg_sz))
		return true;
	if (!require_range(call, "log_pg_sz", GET(stat_cfg, call->in, log_pg_sz), 0, 0))
		return false;
	call->hca->chip.small_pages = true;
	return true;
}

bool mlx4_query_adapter(struct call *call)
{
	describe_adapter(call->hca->card, call->out);
	return true;
}
