// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "evidence.h"
#include "system.h"

#define COMMAND_EVENT	"events/connectx/connectx_command"

/* MACs and IPoIB addresses, GUIDs and GIDs, and the interface names that udev makes of MACs. */
#define IDENTITY \
	"\\b(?:[\\da-f]{2}:){5,}[\\da-f]{2}\\b|\\b(?:[\\da-f]{4}:){3,}[\\da-f]{4}\\b|" \
	"\\b(?:enx|ibx)[\\da-f]{12,}\\b|(?<=guid)\\W+(?:0x)?[\\da-f]{12,16}\\b"

bool evidence_open(struct evidence *evidence, const char *folder, GError **error)
{
	*evidence = (struct evidence){ .folder = g_canonicalize_filename(folder, NULL) };
	evidence->archive = g_strconcat(evidence->folder, ".tar.gz", NULL);

	if (path_exists("%s", evidence->folder) || path_exists("%s", evidence->archive))
		return fail(error, "%s or its archive is there already; name another with --output",
			    folder);
	if (mkdir(evidence->folder, 0755))
		return fail(error, "%s: %s", folder, g_strerror(errno));

	evidence->log = kernel_log_open(false);
	return true;
}

void evidence_save(struct evidence *evidence, const char *name, const char *text)
{
	g_autoptr(GRegex) identity = g_regex_new(IDENTITY, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autofree char *clean = g_regex_replace_literal(identity, text, -1, 0, "(removed)", 0,
							 NULL);
	g_autofree char *path = g_build_filename(evidence->folder, name, NULL);

	g_file_set_contents_full(path, clean, -1, G_FILE_SET_CONTENTS_DURABLE, 0644,
				 evidence->loss ? NULL : &evidence->loss);
}

bool evidence_start_trace(struct evidence *evidence, const char *address, GError **error)
{
	const char *top = path_exists("/sys/kernel/tracing/instances") ? "/sys/kernel/tracing" :
									 "/sys/kernel/debug/tracing";
	g_autofree char *instance = g_strdup_printf("%s/instances/cxctl-%d", top, getpid());
	g_autofree char *filter = g_strdup_printf("device == \"%s\"", address);

	if (mkdir(instance, 0700))
		return fail(error, "%s: %s", instance, g_strerror(errno));

	evidence->trace = g_steal_pointer(&instance);
	return write_attribute(evidence->trace, COMMAND_EVENT "/filter", filter, error) &&
	       write_attribute(evidence->trace, COMMAND_EVENT "/enable", "1", error);
}

void evidence_save_trace(struct evidence *evidence)
{
	g_autofree char *trace = NULL;
	g_autofree char *text = NULL;

	if (!evidence->trace)
		return;

	trace = read_attribute("%s/trace", evidence->trace);
	text = g_strconcat(trace ?: "", "\n", NULL);
	evidence_save(evidence, "trace.txt", text);
}

void evidence_stop_trace(struct evidence *evidence)
{
	evidence_save_trace(evidence);
	if (evidence->trace)
		rmdir(evidence->trace);
	g_clear_pointer(&evidence->trace, g_free);
}

bool evidence_finish(struct evidence *evidence, GError **error)
{
	g_auto(GStrv) lines = kernel_log_finish(evidence->log);
	g_autoptr(GString) log = g_string_new(NULL);
	g_autofree char *parent = g_path_get_dirname(evidence->folder);
	g_autofree char *name = g_path_get_basename(evidence->folder);

	for (char **line = lines; *line; line++)
		g_string_append_printf(log, "%s\n", *line);
	evidence_save(evidence, "kernel.log", log->str);
	if (evidence->loss)
		return fail(error, "%s", evidence->loss->message);

	return run_program(WORDS("tar", "--create", "--gzip", "--force-local", "--file",
				 evidence->archive, "--directory", parent, "--add-file", name),
			   NULL, error);
}

void evidence_clear(struct evidence *evidence)
{
	g_free(evidence->folder);
	g_free(evidence->archive);
	g_clear_error(&evidence->loss);
}
