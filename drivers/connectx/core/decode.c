// SPDX-License-Identifier: GPL-2.0
/* Keeps firmware's raw pages, and applies tables of fields to them. No I/O. */
#include <linux/slab.h>

#include "core/core.h"

int cx_refuse(struct cx_dev *dev, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(cx_core(dev)->refusal, sizeof(cx_core(dev)->refusal), fmt, args);
	va_end(args);
	return -EINVAL;
}

struct cx_page *cx_page_find(const struct cx_dev *dev, const char *name)
{
	struct cx_page *page;

	list_for_each_entry(page, &cx_core(dev)->pages, node)
		if (!strcmp(page->name, name))
			return page;
	return NULL;
}
EXPORT_SYMBOL_IF_KUNIT(cx_page_find);

static void cx_page_free(struct cx_page *page)
{
	list_del(&page->node);
	kvfree(page->data);
	kfree(page);
}

int cx_page_store(struct cx_dev *dev, const char *name, const void *data,
		  size_t size)
{
	struct cx_page *page, *old = cx_page_find(dev, name);

	/* Apart, so that a page-sized answer needs no more than a page. */
	page = kzalloc(sizeof(*page), GFP_KERNEL);
	if (page)
		page->data = kvmalloc(size, GFP_KERNEL);
	if (!page || !page->data) {
		kfree(page);
		return -ENOMEM;
	}
	strscpy(page->name, name, sizeof(page->name));
	memcpy(page->data, data, size);
	page->size = size;

	if (old)
		cx_page_free(old);
	list_add_tail(&page->node, &cx_core(dev)->pages);
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(cx_page_store);

void cx_pages_free(struct list_head *pages)
{
	struct cx_page *page, *next;

	list_for_each_entry_safe(page, next, pages, node)
		cx_page_free(page);
}

const struct cx_field *cx_next_field(const struct cx_page *page, int *table,
				     const struct cx_field *row)
{
	if (row && row[1].name)
		return &row[1];
	return *table < ARRAY_SIZE(page->tables) ? page->tables[(*table)++] : NULL;
}
EXPORT_SYMBOL_IF_KUNIT(cx_next_field);

u64 cx_field_read(const struct cx_field *row, const struct cx_page *page)
{
	unsigned int bit;
	u64 value = 0;

	for (bit = row->bit; bit < row->bit + row->width; bit++)
		value = value << 1 | (page->data[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}
EXPORT_SYMBOL_IF_KUNIT(cx_field_read);

u64 cx_field_max(const struct cx_field *row)
{
	unsigned int room = row->member_size * BITS_PER_BYTE;
	u64 most = row->max ?: GENMASK_ULL(row->width - 1, 0);

	switch (row->transform) {
	case CX_ADD:
		return min(most, GENMASK_ULL(room - 1, 0) - row->arg);
	case CX_SHIFT:
		return min_t(u64, most, room - fls(row->arg));
	default:
		return most;
	}
}
EXPORT_SYMBOL_IF_KUNIT(cx_field_max);

u64 cx_member_read(const void *member, size_t size)
{
	switch (size) {
	case sizeof(u8):
		return *(const u8 *)member;
	case sizeof(u16):
		return *(const u16 *)member;
	case sizeof(u32):
		return *(const u32 *)member;
	default:
		return *(const u64 *)member;
	}
}

static void cx_member_write(void *member, size_t size, u64 value)
{
	switch (size) {
	case sizeof(u8):
		*(u8 *)member = value;
		break;
	case sizeof(u16):
		*(u16 *)member = value;
		break;
	case sizeof(u32):
		*(u32 *)member = value;
		break;
	default:
		*(u64 *)member = value;
	}
}

static int cx_decode_row(struct cx_dev *dev, const struct cx_page *page,
			 const struct cx_field *row, void *out)
{
	void *member = out + row->member;
	u64 most = cx_field_max(row);
	u64 value;

	if (row->bit + row->width > page->size * BITS_PER_BYTE)
		return cx_refuse(dev, "%s: %s lies beyond the page's %zu bytes",
				 page->name, row->name, page->size);

	value = cx_field_read(row, page);
	if (value < row->min || (value > most && !row->clamp))
		return cx_refuse(dev, "%s: %s is %llu, and %u to %llu is allowed",
				 page->name, row->name, value, row->min, most);
	value = min(value, most);

	switch (row->transform) {
	case CX_ADD:
		value += row->arg;
		break;
	case CX_SHIFT:
		value = (u64)row->arg << value;
		break;
	case CX_BIT:
		value = (u64)!!value << row->arg |
			(cx_member_read(member, row->member_size) & ~BIT_ULL(row->arg));
		break;
	}
	cx_member_write(member, row->member_size, value);
	return 0;
}

static void cx_remember_table(struct cx_page *page, const struct cx_field *rows)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(page->tables); i++) {
		if (!page->tables[i] || page->tables[i] == rows) {
			page->tables[i] = rows;
			return;
		}
	}
	WARN_ONCE(1, "too many tables decode the page %s\n", page->name);
}

int cx_decode(struct cx_dev *dev, const char *name, const struct cx_field *rows,
	      void *out)
{
	struct cx_page *page = cx_page_find(dev, name);
	int err = 0;

	if (!page)
		return cx_refuse(dev, "the page %s is missing", name);

	cx_remember_table(page, rows);
	for (; rows->name && !err; rows++)
		err = cx_decode_row(dev, page, rows, out);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(cx_decode);
