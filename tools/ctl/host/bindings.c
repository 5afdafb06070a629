// SPDX-License-Identifier: GPL-2.0

#include <errno.h>

#include "host/bindings.h"
#include "host/system.h"

#define FORMAT		"1"
#define MAX_SIZE	(64 * 1024)
#define HEADING		"# Cards that move to the connectx driver at boot; see cxctl(8).\n"

#define INDENT		"^[\\s\\x{feff}]*+"
#define BLANK		INDENT "(#|$)"
#define FORMAT_LINE	INDENT "format[\\s=:]*+(\\d+)\\s*+(#|$)"
#define WORD_AND_REST	INDENT "([^\\s#]*+)\\s*+((?:\\s*+[^\\s#]++)*+)"

static bool read_binding(struct bindings *bindings, unsigned int line, const char *address,
			 const char *rest, GError **error)
{
	g_auto(GStrv) id = match_groups("^15b3:([\\da-f]{4})$", rest);
	struct binding binding = { .line = line };

	if (!bindings->has_format)
		return fail(error, "\"format " FORMAT "\" must come before the first card");
	if (*rest && !id)
		return fail(error, "\"%.40s\" is not a ConnectX's PCI ID, such as 15b3:1017", rest);
	if (bindings_have(bindings, address))
		return fail(error, "%s is listed twice", address);

	g_strlcpy(binding.address, address, sizeof(binding.address));
	binding.device = id ? strtoul(id[1], NULL, 16) : 0;
	g_array_append_val(bindings->saved, binding);
	return true;
}

static bool read_line(struct bindings *bindings, unsigned int line, GError **error)
{
	g_auto(GStrv) format = match_groups(FORMAT_LINE, bindings->lines[line]);
	g_auto(GStrv) words = match_groups(WORD_AND_REST, bindings->lines[line]);
	g_autofree char *address = plain_address(words ? words[1] : "");

	if (format && strcmp(format[1], FORMAT))
		return fail(error, "format %.20s: this cxctl reads format " FORMAT, format[1]);
	bindings->has_format |= !!format;
	if (address)
		return read_binding(bindings, line, address, words[2], error);

	/* Any other text above the format is a title. */
	return format || !bindings->has_format || (words && !*words[1]) ||
	       fail(error, "\"%.40s\" is not a PCI address, such as 0000:01:00.0",
		    bindings->lines[line]);
}

static bool is_blank(char **lines)
{
	for (; *lines; lines++) {
		g_auto(GStrv) blank = match_groups(BLANK, *lines);

		if (!blank)
			return false;
	}
	return true;
}

bool bindings_read(struct bindings *bindings, const char *path, GError **error)
{
	path = path ?: SAVED_BINDINGS;
	*bindings = (struct bindings){
		.path = path,
		.lines = path_exists("%s", path) ? read_lines(path, MAX_SIZE, error) :
						   g_new0(char *, 1),
		.saved = g_array_new(false, false, sizeof(struct binding)),
	};
	if (!bindings->lines)
		return false;

	for (unsigned int line = 0; bindings->lines[line]; line++) {
		if (!read_line(bindings, line, error)) {
			g_prefix_error(error, "%s:%u: ", path, line + 1);
			return false;
		}
	}
	return bindings->has_format || is_blank(bindings->lines) ||
	       fail(error, "%s: not saved bindings: it lacks the line \"format " FORMAT "\"", path);
}

void bindings_clear(struct bindings *bindings)
{
	g_clear_pointer(&bindings->lines, g_strfreev);
	g_clear_pointer(&bindings->saved, g_array_unref);
}

static const struct binding *find(const struct bindings *bindings, const char *address)
{
	for (unsigned int i = 0; i < bindings->saved->len; i++) {
		const struct binding *binding = &g_array_index(bindings->saved, struct binding, i);

		if (!strcmp(binding->address, address))
			return binding;
	}
	return NULL;
}

bool bindings_have(const struct bindings *bindings, const char *address)
{
	return find(bindings, address);
}

/* Writes the file without the line of @address, and with @addition at its end. */
static bool rewrite(const struct bindings *bindings, const char *address, const char *addition,
		    GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *folder = g_path_get_dirname(bindings->path);
	const struct binding *old = find(bindings, address);

	for (unsigned int line = 0; bindings->lines[line]; line++)
		if (!old || old->line != line)
			g_string_append_printf(text, "%s\n", bindings->lines[line]);
	if (!bindings->has_format)
		g_string_append(text, HEADING "format " FORMAT "\n");
	g_string_append(text, addition);

	if (g_mkdir_with_parents(folder, 0755))
		return fail(error, "%s: %s", folder, g_strerror(errno));
	return g_file_set_contents_full(bindings->path, text->str, text->len,
					G_FILE_SET_CONTENTS_CONSISTENT |
					G_FILE_SET_CONTENTS_DURABLE, 0644, error);
}

bool bindings_add(const struct bindings *bindings, const struct function *function,
		  GError **error)
{
	const struct binding *old = find(bindings, function->address);
	g_autofree char *id = pci_id(function->device);
	g_autofree char *line = g_strdup_printf("%s %s\n", function->address, id);

	return (old && old->device == function->device) ||
	       rewrite(bindings, function->address, line, error);
}

bool bindings_remove(const struct bindings *bindings, const char *address, GError **error)
{
	return !find(bindings, address) || rewrite(bindings, address, "", error);
}
