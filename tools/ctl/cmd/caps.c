// SPDX-License-Identifier: GPL-2.0
/* cxctl caps: firmware's raw pages on one hand, and what verbs answer on the other. */
#include "clone/draft.h"
#include "cxctl.h"
#include "doctor/advertised.h"
#include "host/pages.h"
#include "host/system.h"

#define NOT_IMPLEMENTED	"the card has it, the driver does not"
#define UNEXPLAINED	"unexplained; please report this"

struct card {
	enum family family;
	GHashTable *pages;
	struct report report;
};

static bool is_feature(const struct capability *capability)
{
	return capability->meaning == PRESENT || capability->meaning == ABSENT;
}

static u64 offered(const struct capability *capability, u64 field)
{
	switch (capability->meaning) {
	case POWER:
	case SMALLEST:
		return (u64)(capability->unit ?: 1) << MIN(field, 48);
	case SEGMENTS:
		return field / 16;
	case PRESENT:
		return !!field;
	case ABSENT:
		return !field;
	default:
		return field;
	}
}

static u64 advertised(const struct capability *capability, u64 attribute)
{
	if (is_feature(capability))
		return !!(capability->unit ? attribute & capability->unit : attribute);
	return capability->meaning == SMALLEST ? attribute & -attribute : attribute;
}

static const char *reason(const struct capability *capability, u64 firmware, u64 driver)
{
	if (firmware == driver)
		return NULL;
	if (driver > firmware)
		return UNEXPLAINED;
	return capability->why ?: is_feature(capability) ? NOT_IMPLEMENTED : UNEXPLAINED;
}

static void put_value(struct json_object *row, const char *key, bool feature, u64 value)
{
	if (feature)
		put_flag(row, key, value);
	else
		put_number(row, key, value);
}

static void add_capability(struct json_object *rows, const struct card *card,
			   const struct capability *capability, unsigned int port)
{
	const char *own = strchr(capability->key, '.') + 1;
	bool of_port = g_str_has_prefix(capability->key, "port.");
	const char *key = of_port ? port_key(port, own) : capability->key;
	u64 driver = advertised(capability, card->report.value[port][capability->attribute]);
	struct json_object *row = add_row(rows);
	u64 field;

	pages_field(card->pages, field_find(card->family, key), &field);
	put_text(row, "capability", capability->name);
	json_object_object_add(row, "port", port ? json_object_new_int(port) : NULL);
	put_text(row, "field", own);
	put_number(row, "raw", field);
	put_value(row, "firmware", is_feature(capability), offered(capability, field));
	put_value(row, "advertised", is_feature(capability), driver);
	put_text(row, "why", reason(capability, offered(capability, field), driver));
}

static void add_capabilities(struct json_object *rows, const struct card *card, unsigned int port)
{
	enum link link = report_is_ethernet(&card->report, port) ? ETHERNET : INFINIBAND;

	for (const struct capability *capability = family_capabilities[card->family];
	     capability->name; capability++)
		if ((capability->attribute >= FIRST_OF_PORT) == !!port &&
		    (capability->link == ANY_LINK || capability->link == link))
			add_capability(rows, card, capability, port);
}

/* The driver offers them where it has found both features. */
static bool offers_signatures(const struct function *function)
{
	g_auto(GStrv) found = match_attribute("features:.* fast_reg .*\\b(signature)\\b",
					      DEBUGFS "/%s/caps", function->address);

	return found;
}

enum status run_caps(const struct request *request, GError **error)
{
	g_autoptr(json_object) result = json_object_new_object();
	g_autoptr(GHashTable) pages = NULL;
	struct function function;
	struct json_object *rows;
	struct card card;

	if (!function_find(request->operands[0], &function, error))
		return STATUS_ERROR;
	pages = pages_read(&function, error);
	if (!pages || !report_query(&card.report, &function, error))
		return STATUS_ERROR;
	if (!function_is_ours(&function)) {
		fail(error, "the connectx driver has refused %s; cxctl doctor says why",
		     function.address);
		return STATUS_ERROR;
	}

	if (!report_try_direct(&card.report, &function, error))
		return STATUS_ERROR;
	report_set(&card.report, 0, SIGNATURES, offers_signatures(&function));
	card.family = function.chip->family;
	card.pages = pages;
	put_text(result, "pci", function.address);
	put_text(result, "chip", function.chip->name);
	rows = put_rows(result, "capabilities");
	for (unsigned int port = 0; port <= card.report.value[0][PHYS_PORT_CNT]; port++)
		add_capabilities(rows, &card, port);

	if (request->json)
		print_json(result);
	else
		print_table(rows, "capability port field firmware advertised why");
	return STATUS_GOOD;
}
