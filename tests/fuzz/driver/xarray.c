// SPDX-License-Identifier: GPL-2.0
/* An XArray for a few entries: a list in the order of their indices. */
#include <linux/xarray.h>

#include "libc.h"

struct entry {
	struct entry *next;
	unsigned long index;
	void *value;
};

/* Entries are used again, which is faster, and their values are what ASan must watch. */
static struct entry *spare;

static struct entry **link_to(struct xarray *array, unsigned long index)
{
	struct entry **link = (struct entry **)&array->xa_head;

	while (*link && (*link)->index < index)
		link = &(*link)->next;
	return link;
}

void *xa_load(struct xarray *array, unsigned long index)
{
	const struct entry *entry = *link_to(array, index);

	return entry && entry->index == index ? entry->value : NULL;
}

int __xa_insert(struct xarray *array, unsigned long index, void *value, gfp_t flags)
{
	struct entry **link = link_to(array, index), *entry;

	if (*link && (*link)->index == index)
		return -EBUSY;
	entry = spare ?: calloc(1, sizeof(*entry));
	spare = entry->next;
	*entry = (struct entry){ *link, index, value };
	*link = entry;
	return 0;
}

void *xa_erase(struct xarray *array, unsigned long index)
{
	struct entry **link = link_to(array, index), *entry = *link;

	require(entry && entry->index == index);
	*link = entry->next;
	entry->next = spare;
	spare = entry;
	return entry->value;
}

void *xa_find(struct xarray *array, unsigned long *index, unsigned long last, xa_mark_t mark)
{
	const struct entry *entry = *link_to(array, *index);

	if (!entry)
		return NULL;
	*index = entry->index;
	return entry->value;
}

void *xa_find_after(struct xarray *array, unsigned long *index, unsigned long last, xa_mark_t mark)
{
	++*index;
	return xa_find(array, index, last, mark);
}
