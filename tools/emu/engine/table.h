/* SPDX-License-Identifier: GPL-2.0 */
/* Objects by number.  A zeroed table is empty and ready; it never owns them. */
#ifndef CXEMU_ENGINE_TABLE_H
#define CXEMU_ENGINE_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct table {
	GHashTable *objects;
	uint32_t cursor;
};

void *table_find(const struct table *table, uint32_t id);
uint32_t table_count(const struct table *table);

/* False if @id is taken. */
bool table_insert(struct table *table, uint32_t id, void *object);

/* Returns what was there, or NULL. */
void *table_remove(struct table *table, uint32_t id);

/*
 * Finds an unused number in [@first, @end), going round so that a number just
 * freed is the last to come back.  False if there is none.
 */
bool table_next_free(struct table *table, uint32_t first, uint32_t end, uint32_t *id);

/* Calls @visit for each object, lowest number first; it may remove that object. */
void table_for_each(struct table *table, void (*visit)(void *object, void *data), void *data);

/* Empties the table, passing each object to @destroy unless that is NULL. */
void table_clear(struct table *table, GDestroyNotify destroy);

#endif
