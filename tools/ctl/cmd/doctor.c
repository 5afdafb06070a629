// SPDX-License-Identifier: GPL-2.0
/* cxctl doctor. */
#include <stdio.h>

#include "cxctl.h"
#include "doctor/doctor.h"

static void examine_cards(struct json_object *findings, GArray *functions)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(json_object) devlink = run_for_json(WORDS("devlink", "--json", "health", "show"),
						      &error);

	if (!devlink)
		advise(find(findings, "health-unknown", NULL, NULL,
			    "firmware's health was not checked: %s", error->message),
		       "install iproute2");
	for_each_function(function, functions)
		examine_card(findings, function, json_object_object_get(devlink, "health"));
}

/* Each finding's advice goes on the line below it. */
static void print_findings(struct json_object *findings)
{
	g_autoptr(json_object) lines = json_object_new_array();
	struct json_object *finding;

	for_each_row(finding, findings) {
		g_autofree char *advice = g_strconcat("-> ", get_text(finding, "advice"), NULL);
		struct json_object *line;

		json_object_array_add(lines, json_object_get(finding));
		line = add_row(lines);
		put_text(line, "finding", "");
		put_text(line, "pci", "");
		put_text(line, "port", "");
		put_text(line, "problem", advice);
	}
	print_table(lines, "finding pci port problem");
}

enum status run_doctor(const struct request *request, GError **error)
{
	g_autoptr(json_object) result = json_object_new_object();
	g_autoptr(GArray) functions = functions_find();
	struct json_object *findings = put_rows(result, "findings");

	if (request->operands[0]) {
		struct function function;

		if (!function_find(request->operands[0], &function, error))
			return STATUS_ERROR;
		g_array_append_val(g_array_set_size(functions, 0), function);
	}

	examine_host(findings);
	if (functions->len)
		examine_cards(findings, functions);
	else
		advise(find(findings, "no-card", NULL, NULL, "no ConnectX is on the PCI bus"),
		       "reseat the card or pass it through to this guest; cxvm offers emulated ones");

	if (request->json)
		print_json(result);
	else if (row_count(findings))
		print_findings(findings);
	else
		puts("Nothing was found that would keep RDMA from working.");
	return row_count(findings) ? STATUS_FOUND : STATUS_GOOD;
}
