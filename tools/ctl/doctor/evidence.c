// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doctor/evidence.h"
#include "doctor/privacy.h"
#include "host/system.h"

#define COMMAND_EVENT	"events/connectx/connectx_command"

bool evidence_open(struct evidence *evidence, const struct function *function, const char *folder,
		   GError **error)
{
	*evidence = (struct evidence){
		.function = function,
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.folder = g_canonicalize_filename(folder, NULL),
	};
	evidence->archive = g_strconcat(evidence->folder, ".tar.gz", NULL);

	if (path_exists("%s", evidence->folder) || path_exists("%s", evidence->archive))
		return fail(error, "%s or its archive is there already; name another with --output",
			    folder);
	if (mkdir(evidence->folder, 0700))
		return fail(error, "%s: %s", folder, g_strerror(errno));

	evidence->log = kernel_log_open(false);
	evidence_learn_names(evidence);
	return true;
}

void evidence_learn_names(struct evidence *evidence)
{
	g_auto(GStrv) interfaces = list_folder("%s/net", evidence->function->path);
	char *rdma = function_rdma_device(evidence->function);

	if (rdma)
		g_hash_table_add(evidence->names, rdma);
	for (char **name = interfaces; *name; name++)
		g_hash_table_add(evidence->names, g_strdup(*name));
}

void evidence_save_whole(struct evidence *evidence, const char *name, const char *text)
{
	g_autofree char *path = g_build_filename(evidence->folder, name, NULL);

	g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_DURABLE, 0600,
				 evidence->loss ? NULL : &evidence->loss);
}

void evidence_save(struct evidence *evidence, const char *name, const char *text)
{
	g_autofree char *clean = without_identities(text);

	evidence_save_whole(evidence, name, clean);
}

bool evidence_start_trace(struct evidence *evidence, GError **error)
{
	const char *top = path_exists("/sys/kernel/tracing/instances") ? "/sys/kernel/tracing" :
									 "/sys/kernel/debug/tracing";
	g_autofree char *instance = g_strdup_printf("%s/instances/cxctl-%d", top, getpid());
	g_autofree char *filter = g_strdup_printf("device == \"%s\"", evidence->function->address);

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

static void save_log(struct evidence *evidence)
{
	g_auto(GStrv) lines = kernel_log_finish(evidence->log);
	g_autoptr(GString) log = g_string_new(NULL);

	evidence_learn_names(evidence);
	for (char **line = lines; *line; line++)
		if (is_cards_line(*line, evidence->function->address, evidence->names))
			g_string_append_printf(log, "%s\n", *line);
	evidence_save(evidence, "kernel.log", log->str);
}

bool evidence_finish(struct evidence *evidence, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(evidence->folder);
	g_autofree char *name = g_path_get_basename(evidence->folder);
	int archive;

	save_log(evidence);
	if (evidence->loss)
		return fail(error, "%s", evidence->loss->message);

	/* tar keeps the mode of a file that is there. */
	archive = open(evidence->archive, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (archive < 0)
		return fail(error, "%s: %s", evidence->archive, g_strerror(errno));
	close(archive);

	return run_program(WORDS("tar", "--create", "--gzip", "--force-local", "--file",
				 evidence->archive, "--directory", parent, "--add-file", name),
			   NULL, error);
}

void evidence_clear(struct evidence *evidence)
{
	g_hash_table_unref(evidence->names);
	g_free(evidence->folder);
	g_free(evidence->archive);
	g_clear_error(&evidence->loss);
}
