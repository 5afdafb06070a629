// SPDX-License-Identifier: GPL-2.0
/*
 * The features of a cloned card that its replay will lack, since the emulator
 * hides them. tests/ctl/test_hidden.py holds these rows against the emulator.
 */
#include "clone/draft.h"
#include "host/pages.h"

/* A bit of device_cap_flags that verbs.h does not name. Kernels before 5.19 show it. */
#define UD_TSO			BIT_ULL(19)

/* A card has one if its pages set @key, or verbs show @attribute or @flag. */
static const struct feature {
	enum family family;
	const char *name;
	const char *key;
	enum attribute attribute;
	u64 flag;
} features[] = {
	{ MLX4, "IPoIB segmentation", "caps.log_max_gso", .flag = UD_TSO },
	{ MLX4, "flow steering", "caps.flow_steering", .flag = IBV_DEVICE_MANAGED_FLOW_STEERING },
	{ MLX4, "VXLAN offloads", "caps.vxlan" },
	{ MLX4, "stacked VLANs", "caps.stacked_vlans" },
	{ MLX4, "bonding", "caps.port_remap" },
	{ MLX4, "wake on LAN", "caps.wake_on_lan" },
	{ MLX5, "tag matching", "caps.tag_matching", MAX_NUM_TAGS },
	{ MLX5, "IPoIB offloads", "caps.ipoib_basic_offloads", .flag = IBV_DEVICE_UD_IP_CSUM },
	{ MLX5, "compressed completions", "caps.cqe_compression" },
	{ MLX5, "rate limits", "caps.qos.packet_pacing", MAX_RATE_LIMIT },
};

static bool has(const struct feature *feature, const struct report *report, GHashTable *pages)
{
	const struct page_field *field = field_find(feature->family, feature->key);
	u64 value;

	if (pages && field && pages_field(pages, field, &value) && value)
		return true;
	return report->value[0][feature->attribute] ||
	       report->value[0][DEVICE_CAP_FLAGS] & feature->flag;
}

void describe_hidden(struct draft *draft, const struct report *report, GHashTable *pages)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (features[i].family == draft->chip->family && has(&features[i], report, pages))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       features[i].name);
	if (names->len)
		draft_note(draft, "the emulator hides these features of the card: %s", names->str);
}
