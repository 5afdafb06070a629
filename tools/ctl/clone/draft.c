// SPDX-License-Identifier: GPL-2.0

#include <inttypes.h>

#include "clone/draft.h"

struct entry {
	char key[96];
	char value[96];
	bool assumed;
};

void draft_start(struct draft *draft, const char *origin, const char *source)
{
	*draft = (struct draft){
		.origin = origin,
		.source = source,
		.entries = g_ptr_array_new_with_free_func(g_free),
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
}

void draft_clear(struct draft *draft)
{
	g_clear_pointer(&draft->entries, g_ptr_array_unref);
	g_clear_pointer(&draft->notes, g_ptr_array_unref);
}

static gboolean has_key(const void *entry, const void *key)
{
	return !strcmp(((const struct entry *)entry)->key, key);
}

__printf(4, 0)
static void set(struct draft *draft, const char *key, bool assumed, const char *format,
		va_list arguments)
{
	unsigned int index = draft->entries->len;
	struct entry *entry;

	if (!g_ptr_array_find_with_equal_func(draft->entries, key, has_key, &index))
		g_ptr_array_add(draft->entries, g_new(struct entry, 1));

	entry = draft->entries->pdata[index];
	entry->assumed = assumed;
	g_strlcpy(entry->key, key, sizeof(entry->key));
	g_vsnprintf(entry->value, sizeof(entry->value), format, arguments);
}

void observe(struct draft *draft, const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set(draft, key, false, format, arguments);
	va_end(arguments);
}

void assume(struct draft *draft, const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set(draft, key, true, format, arguments);
	va_end(arguments);
}

void observe_number(struct draft *draft, const char *key, u64 number)
{
	observe(draft, key, "%" PRIu64, number);
}

void observe_flag(struct draft *draft, const char *key, bool flag)
{
	observe(draft, key, flag ? "yes" : "no");
}

void draft_note(struct draft *draft, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(draft->notes, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

const char *port_key(unsigned int port, const char *key)
{
	g_autofree char *name = g_strdup_printf("port%u.%s", port, key);

	return g_intern_string(name);
}

static void append_section(GString *text, const struct draft *draft, const char *section,
			   const char *title, bool assumptions)
{
	g_autofree char *prefix = g_strconcat(section, ".", NULL);

	for (unsigned int i = 0; i < draft->entries->len; i++) {
		const struct entry *entry = draft->entries->pdata[i];

		if (!g_str_has_prefix(entry->key, prefix) || (entry->assumed && !assumptions))
			continue;
		if (title)
			g_string_append_printf(text, "\n[%s]\n", g_steal_pointer(&title));
		g_string_append_printf(text, "%s = %s @%s\n", entry->key + strlen(prefix),
				       entry->value, entry->assumed ? "assumed" : draft->origin);
	}
}

char *draft_text(const struct draft *draft, bool assumptions)
{
	GString *text = g_string_new(NULL);

	g_string_append_printf(text, "# %s, cloned by cxctl. Run it with cxvm --card FILE.\n",
			       draft->chip->name);
	g_string_append(text, "# The emulator gives it new GUIDs, MACs and serial numbers.\n");
	for (unsigned int i = 0; i < draft->notes->len; i++)
		g_string_append_printf(text, "# Note: %s.\n", (char *)draft->notes->pdata[i]);

	g_string_append_printf(text, "\n[profile]\nformat = 1\nfamily = %s\n",
			       family_names[draft->chip->family]);
	if (assumptions)
		g_string_append_printf(text, "base = %s\n", draft->base);
	g_string_append_printf(text, "\n[origins]\n%s = %s\n", draft->origin, draft->source);

	append_section(text, draft, "pci", "pci", assumptions);
	append_section(text, draft, "firmware", "firmware", assumptions);
	append_section(text, draft, "caps", "caps", assumptions);
	for (unsigned int port = 1; port <= MAX_PORTS; port++) {
		g_autofree char *section = g_strdup_printf("port%u", port);
		g_autofree char *title = g_strdup_printf("port %u", port);

		append_section(text, draft, section, title, assumptions);
	}
	append_section(text, draft, "pages", "pages", assumptions);
	return g_string_free(text, false);
}
