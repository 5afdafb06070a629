// SPDX-License-Identifier: GPL-2.0
#include "table.h"

void *table_find(const struct table *table, uint32_t id)
{
	return table->objects ? g_hash_table_lookup(table->objects, GUINT_TO_POINTER(id)) : NULL;
}

uint32_t table_count(const struct table *table)
{
	return table->objects ? g_hash_table_size(table->objects) : 0;
}

bool table_insert(struct table *table, uint32_t id, void *object)
{
	if (table_find(table, id))
		return false;
	if (!table->objects)
		table->objects = g_hash_table_new(NULL, NULL);
	return g_hash_table_insert(table->objects, GUINT_TO_POINTER(id), object);
}

void *table_remove(struct table *table, uint32_t id)
{
	void *object = table_find(table, id);

	if (object)
		g_hash_table_remove(table->objects, GUINT_TO_POINTER(id));
	return object;
}

bool table_next_free(struct table *table, uint32_t first, uint32_t end, uint32_t *id)
{
	for (uint32_t tried = first; tried < end; tried++) {
		if (table->cursor < first || table->cursor >= end)
			table->cursor = first;
		*id = table->cursor++;
		if (!table_find(table, *id))
			return true;
	}
	return false;
}

static int compare_ids(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

void table_for_each(struct table *table, void (*visit)(void *object, void *data), void *data)
{
	GList *ids, *id;

	if (!table->objects)
		return;
	ids = g_list_sort(g_hash_table_get_keys(table->objects), compare_ids);
	for (id = ids; id; id = id->next) {
		void *object = table_find(table, GPOINTER_TO_UINT(id->data));

		if (object)
			visit(object, data);
	}
	g_list_free(ids);
}

static void destroy_object(void *object, void *destroy)
{
	((GDestroyNotify)destroy)(object);
}

void table_clear(struct table *table, GDestroyNotify destroy)
{
	if (destroy)
		table_for_each(table, destroy_object, destroy);
	g_clear_pointer(&table->objects, g_hash_table_destroy);
	table->cursor = 0;
}
