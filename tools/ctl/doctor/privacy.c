// SPDX-License-Identifier: GPL-2.0

#include "doctor/privacy.h"
#include "host/system.h"

#define HEX		"[\\da-f]"
#define JOINT		"[-:._]"
/* At least @more + 1 groups of @digits, with @joint between them. */
#define GROUPS(digits, joint, more) \
	"(?:0x)?" HEX "{" digits "}(?:" joint "(?:0x)?" HEX "{" digits "}){" more ",}(?!" HEX ")"

/* By their form, since a line may hold a peer's as well as the card's own. */
static const char *const spellings[] = {
	/* IPv6 addresses and GIDs, with and without "::"; and GUIDs, with or without zeros. */
	"(?:" HEX "{1,4}:){1,7}(?::" HEX "{1,4}){1,7}",
	GROUPS("1,2", JOINT, "5"),
	GROUPS("1,4", ":", "3"),
	GROUPS("4", "[-:._ ]", "2"),
	GROUPS("6", "[-:]", "1"),
	/* Dumps of bytes and of words. The last line of a dump may be short. */
	"\\b" GROUPS("2", ",? ", "2"),
	GROUPS("8", "(?:,? |" JOINT ")", "1"),
	/* Bare, and in names such as enx... A MAC printed as a number may have nine digits. */
	"(?:0x)?" HEX "{12,}",
	"0x" HEX "{9,}",
	"(?=\\d{0,10}[a-f])" HEX "{9,}",
	NULL
};

char *without_identities(const char *text)
{
	g_autoptr(GRegex) identity = NULL;
	g_autofree char *any = g_strjoinv("|", (char **)spellings);
	g_autofree char *pattern = g_strdup_printf("(?<!\\d)(?:%s)", any);

	identity = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	return g_regex_replace_literal(identity, text, -1, 0, "(removed)", 0, NULL);
}

/* A line starts with its device, or with a driver and then its device. */
#define PCI_DEVICE	"^(?:\\S+ )?(" HEX "+:\\w\\w:\\w\\w\\.\\d)[: ]"
/* The IOMMU and the PCIe port report on the card's behalf. */
#define BUS_ERROR	"^(?:DMAR:|AMD-Vi:|pcieport \\S+ AER:) "
/* A line of a backtrace names no card, and holds nothing but our code's names. */
#define OUR_FRAME	"\\+0x" HEX "+/0x" HEX "+ \\[connectx_\\w+\\]$"

static gboolean is_from(void *name, void *unused, void *line)
{
	g_autofree char *start = g_strconcat(name, ": ", NULL);
	const char *space = strchr(line, ' ');

	return g_str_has_prefix(line, start) || (space && g_str_has_prefix(space + 1, start));
}

bool is_cards_line(const char *line, const char *address, GHashTable *names)
{
	g_auto(GStrv) device = match_groups(PCI_DEVICE, line);
	g_auto(GStrv) bus_error = match_groups(BUS_ERROR, line);
	g_auto(GStrv) frame = match_groups(OUR_FRAME, line);
	/* Intel's IOMMU leaves out the domain. */
	g_autofree char *brief = g_strdup_printf("[%s]", strchr(address, ':') + 1);

	if (bus_error && (strstr(line, address) || strstr(line, brief)))
		return true;
	if (device)
		return !strcmp(device[1], address);
	return frame || g_hash_table_find(names, is_from, (void *)line);
}
