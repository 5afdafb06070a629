// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/system.h"

#define LONGEST_RECORD	8192

bool path_exists(const char *format, ...)
{
	g_autofree char *path = FORMATTED(format);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

char *read_attribute(const char *format, ...)
{
	g_autofree char *path = FORMATTED(format);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

u64 read_number(const char *format, ...)
{
	g_autofree char *path = FORMATTED(format);
	g_autofree char *text = read_attribute("%s", path);

	return g_ascii_strtoull(text ?: "", NULL, 0);
}

char *read_link_name(const char *format, ...)
{
	g_autofree char *path = FORMATTED(format);
	g_autofree char *target = g_file_read_link(path, NULL);

	return target ? g_path_get_basename(target) : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char **list_folder(const char *format, ...)
{
	g_autoptr(GDir) folder = NULL;
	g_autofree char *path = FORMATTED(format);
	GPtrArray *names = g_ptr_array_new();
	const char *name;

	folder = g_dir_open(path, 0, NULL);
	while (folder && (name = g_dir_read_name(folder)))
		g_ptr_array_add(names, g_strdup(name));
	g_ptr_array_sort(names, compare_names);
	g_ptr_array_add(names, NULL);
	return (char **)g_ptr_array_free(names, false);
}

unsigned int count_subfolders(const char *format, ...)
{
	g_autofree char *path = FORMATTED(format);
	struct stat folder;

	return stat(path, &folder) ? 0 : MAX(folder.st_nlink, 2) - 2;
}

bool write_attribute(const char *folder, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	int file = open(path, O_WRONLY | O_CLOEXEC);
	int cause = file < 0 || dprintf(file, "%s\n", text) < 0 ? errno : 0;

	if (file >= 0)
		close(file);
	return !cause || fail(error, "%s: %s", path, g_strerror(cause));
}

static char *read_text(const char *path, size_t limit, GError **error)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	g_autofree char *text = g_malloc(limit + 1);
	size_t size = file ? fread(text, 1, limit + 1, file) : 0;
	int cause = !file || ferror(file) ? errno : 0;
	g_autofree char *most = g_strdup_printf(limit >> 20 ? "%zu MiB" : "%zu KiB",
						limit >> 20 ?: limit >> 10);

	if (file)
		fclose(file);
	if (cause)
		fail(error, "%s: %s", path, g_strerror(cause));
	else if (size > limit)
		fail(error, "%s: too large; the limit is %s", path, most);
	else if (memchr(text, 0, size))
		fail(error, "%s: not UTF-8 text; save it as UTF-8", path);
	else
		return g_utf8_make_valid(text, size);
	return NULL;
}

char **read_lines(const char *path, size_t limit, GError **error)
{
	g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
	g_autofree char *text = read_text(path, limit, error);

	if (!text)
		return NULL;

	for (char *line = text, *next; *line; line = next) {
		char *end = line + strcspn(line, "\r\n");

		next = end + (end[0] == '\r' && end[1] == '\n') + !!*end;
		*end = '\0';
		g_strv_builder_add(lines, line);
	}
	return g_strv_builder_end(lines);
}

/* Patterns are constants, and some meet every line of a long file. */
static GRegex *compile(const char *pattern)
{
	static GHashTable *compiled;

	compiled = compiled ?: g_hash_table_new(NULL, NULL);
	if (!g_hash_table_contains(compiled, pattern))
		g_hash_table_insert(compiled, (void *)pattern,
				    g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL));
	return g_hash_table_lookup(compiled, pattern);
}

char **match_groups(const char *pattern, const char *text)
{
	g_autoptr(GMatchInfo) info = NULL;

	if (!g_utf8_validate(text, -1, NULL) || !g_regex_match(compile(pattern), text, 0, &info))
		return NULL;
	return g_match_info_fetch_all(info);
}

char *replace_all(const char *pattern, const char *text, const char *replacement)
{
	return g_regex_replace_literal(compile(pattern), text, -1, 0, replacement, 0, NULL);
}

char **match_attribute(const char *pattern, const char *format, ...)
{
	g_autofree char *path = FORMATTED(format);
	g_autofree char *text = read_attribute("%s", path);

	return match_groups(pattern, text ?: "");
}

bool run_program(const char *const *argv, char **output, GError **error)
{
	g_autofree char *complaint = NULL;
	g_autofree char *text = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &text,
			  &complaint, &status, error))
		return false;
	if (status)
		return fail(error, "%s failed: %s", argv[0],
			    g_strdelimit(g_strstrip(complaint), "\n", ' '));
	if (output)
		*output = g_strstrip(g_steal_pointer(&text));
	return true;
}

struct json_object *run_for_json(const char *const *argv, GError **error)
{
	g_autofree char *text = NULL;
	struct json_object *result;

	if (!run_program(argv, &text, error))
		return NULL;

	result = json_tokener_parse(text);
	if (!result)
		fail(error, "%s did not print JSON", argv[0]);
	return result;
}

static const int held_signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };

void hold_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(held_signals); i++)
		sigaddset(&set, held_signals[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

bool interrupted(void)
{
	sigset_t set;

	return !sigpending(&set) && !sigisemptyset(&set);
}

int kernel_log_open(bool whole)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (log >= 0 && !whole)
		lseek(log, 0, SEEK_END);
	return log;
}

char **kernel_log_finish(int log)
{
	g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
	char record[LONGEST_RECORD + 1];
	ssize_t size;

	/* EPIPE says that older records were overwritten; the next read goes on. */
	while ((size = read(log, record, LONGEST_RECORD)) > 0 || (size && errno == EPIPE)) {
		record[MAX(size, 0)] = '\0';
		record[strcspn(record, "\n")] = '\0';
		if (strchr(record, ';'))
			g_strv_builder_add(lines, strchr(record, ';') + 1);
	}
	if (log >= 0)
		close(log);
	return g_strv_builder_end(lines);
}
