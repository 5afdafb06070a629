// SPDX-License-Identifier: GPL-2.0
/* cxctl clone. */
#include <errno.h>
#include <stdio.h>

#include "clone/devinfo.h"
#include "clone/draft.h"
#include "cxctl.h"
#include "host/system.h"

static bool describe_text(struct draft *draft, struct report *report, bool partial, GError **error)
{
	g_autofree char *gaps = report_gaps(report);
	bool brief = !report->line[0][MAX_QP] && !report->line[0][PAGE_SIZE_CAP];

	/* Only the chip cannot be assumed. */
	if (!report->line[0][VENDOR_PART_ID])
		return fail(error, "it lacks %s", gaps);
	if (!describe_card(draft, report, error))
		return false;
	if (gaps && !partial)
		return fail(error, "it lacks %s; give the whole output of ibv_devinfo%s, or add --partial to take these from %s",
			    gaps, brief ? ", run with -v" : " -v", draft->base);
	if (gaps)
		draft_note(draft, "taken from %s: %s", draft->base, gaps);
	describe_hidden(draft, report, NULL);
	return describe_limits(draft, report, error);
}

static bool clone_text(struct draft *draft, const struct request *request, GError **error)
{
	struct report report;

	draft_start(draft, "devinfo", "the text of ibv_devinfo -v");
	if (!report_read(&report, request->devinfo, request->device, error))
		return false;
	if (describe_text(draft, &report, request->partial, error))
		return true;

	g_prefix_error(error, "%s: ", request->devinfo);
	return false;
}

static bool clone_card(struct draft *draft, const struct request *request, GError **error)
{
	struct function function;

	draft_start(draft, "card", "read from the card");
	if (request->device || request->partial)
		return fail(error, "--device and --partial go with --from-devinfo");
	return function_find(request->operands[0], &function, error) &&
	       describe_live(draft, &function, error);
}

/* The name may be a pipe's or a link's, so it is written to, not replaced. */
static bool save(const char *path, const char *text, GError **error)
{
	FILE *file = fopen(path, "we");
	bool written = file && fputs(text, file) >= 0;

	return (file && !fclose(file) && written) || fail(error, "%s: %s", path, g_strerror(errno));
}

static void print_draft(const struct draft *draft, const char *text, const struct request *request)
{
	g_autoptr(json_object) result = json_object_new_object();
	struct json_object *notes;

	put_text(result, "chip", draft->chip->name);
	put_text(result, "base", draft->base);
	notes = put_rows(result, "notes");
	put_text(result, "profile", text);
	for (unsigned int i = 0; i < draft->notes->len; i++) {
		json_object_array_add(notes, json_object_new_string(draft->notes->pdata[i]));
		if (!request->json)
			remark("note: %s", (char *)draft->notes->pdata[i]);
	}

	if (request->json)
		print_json(result);
	else if (!request->output)
		fputs(text, stdout);
}

enum status run_clone(const struct request *request, GError **error)
{
	struct draft draft __cleanup(draft_clear) = {};
	g_autofree char *text = NULL;

	if (!request->devinfo == !request->operands[0]) {
		fail(error, "usage: cxctl clone DEV, or cxctl clone --from-devinfo FILE");
		return STATUS_ERROR;
	}
	if (!(request->devinfo ? clone_text : clone_card)(&draft, request, error))
		return STATUS_ERROR;

	text = draft_text(&draft, true);
	if (request->output && !save(request->output, text, error))
		return STATUS_ERROR;
	print_draft(&draft, text, request);
	return STATUS_GOOD;
}
