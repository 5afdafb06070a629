/* SPDX-License-Identifier: GPL-2.0 */
/* Firmware pages, and the tables that turn them into checked numbers. */
#ifndef CX_CORE_DECODE_H
#define CX_CORE_DECODE_H

#include <linux/limits.h>
#include <linux/list.h>
#include <linux/stddef.h>

#include <connectx/device.h>

/**
 * DOC: Capabilities
 *
 * A family stores what firmware answers as named raw pages. Its decoder turns
 * these into ``struct cx_caps`` and one ``struct cx_port`` per port, and does
 * no I/O, so a unit test can feed it any bytes. Each field is a row that gives
 * its name, place, allowed range and meaning. The same row decodes the field,
 * refuses a value that cannot work, and shows it in debugfs.
 */

#define CX_PAGE_NAME_LEN	32

struct cx_page {
	struct list_head node;
	char name[CX_PAGE_NAME_LEN];
	size_t size;
	u8 *data;
	/* Those that have decoded it. Debugfs and the unit tests walk them. */
	const struct cx_field *tables[6];
};

enum cx_transform {
	CX_ADD,		/* member = value + arg */
	CX_SHIFT,	/* member = arg << value */
	CX_BIT,		/* bit arg of member = value != 0 */
};

struct cx_field {
	const char *name;
	u32 min;	/* of the raw value */
	u32 max;	/* 0 allows all that the field can hold */
	u16 bit;	/* from the most significant bit of byte 0 */
	u16 member;
	u16 arg;
	u8 width;	/* up to 64 bits */
	u8 member_size;
	u8 transform;
	bool clamp;	/* a value above @max counts as @max */
};

/*
 * A row is a place, a meaning and, if not every value works, a range:
 *
 *	{ CX_AT("log_max_cq_sz", 0x19, 7, 0),
 *	  CX_POW2(struct cx_caps, max_cq_entries), CX_RANGE(1, 24) },
 *
 * CX_AT() names bits @hi to @lo of the byte at @byte, CX_BYTES() a field that
 * starts with a byte, and CX_BITS() any other, by its offset in bits.
 */
#define CX_BITS(label, first, bits) \
	.name = (label), .bit = (first), .width = (bits)
#define CX_BYTES(label, byte, bits)	CX_BITS(label, (byte) * 8, bits)
#define CX_AT(label, byte, hi, lo) \
	CX_BITS(label, (byte) * 8 + 7 - (hi), (hi) - (lo) + 1)

#define CX_INTO(type, m, how, with) \
	.member = offsetof(type, m), .member_size = sizeof_field(type, m), \
	.transform = (how), .arg = (with)
#define CX_VALUE(type, m)		CX_INTO(type, m, CX_ADD, 0)
#define CX_PLUS(type, m, n)		CX_INTO(type, m, CX_ADD, n)
#define CX_POW2(type, m)		CX_INTO(type, m, CX_SHIFT, 1)
#define CX_SCALED(type, m, base)	CX_INTO(type, m, CX_SHIFT, base)
#define CX_FLAG(type, m, bit)		CX_INTO(type, m, CX_BIT, bit)
#define CX_FEATURE(feature)		CX_FLAG(struct cx_caps, features, feature)

#define CX_RANGE(lo, hi)		.min = (lo), .max = (hi)
#define CX_CLAMP(lo, hi)		CX_RANGE(lo, hi), .clamp = true

/* A member of struct cx_caps or struct cx_port, to check and to show. */
struct cx_member {
	const char *name;
	u16 offset;
	u8 size;
	u32 min;
	u32 max;	/* 0 allows any value */
	bool power_of_two;
};

extern const struct cx_member cx_caps_members[];
extern const struct cx_member cx_port_members[];

u64 cx_member_read(const void *member, size_t size);

/* Keeps a copy of a page, in place of any other of that name. */
int cx_page_store(struct cx_dev *dev, const char *name, const void *data,
		  size_t size);
struct cx_page *cx_page_find(const struct cx_dev *dev, const char *name);
void cx_pages_free(struct list_head *pages);

/* The row after @row in the tables that have decoded @page, or NULL. */
const struct cx_field *cx_next_field(const struct cx_page *page, int *table,
				     const struct cx_field *row);

#define cx_for_each_field(page, table, row) \
	for (table = 0, row = NULL; (row = cx_next_field(page, &table, row));)

u64 cx_field_read(const struct cx_field *row, const struct cx_page *page);
/* The row's maximum, or less if its member could not hold the result. */
u64 cx_field_max(const struct cx_field *row);

/* Applies @rows, which end with an empty one, to the page @name. */
int cx_decode(struct cx_dev *dev, const char *name, const struct cx_field *rows,
	      void *out);

/*
 * Records why the card cannot be used, and returns -EINVAL. A failed step's
 * one line in the log quotes this. Name the field, its value and what is
 * allowed, with no newline.
 */
__printf(2, 3) int cx_refuse(struct cx_dev *dev, const char *fmt, ...);

/* For a decoder, once it has caps.num_ports: a zeroed, numbered port table. */
int cx_ports_alloc(struct cx_dev *dev, unsigned int slots);

/*
 * Runs the family's decoder from a clean slate, applies the checks that both
 * families need, and marks each port that has a type as active. It may be run
 * again when there are new pages, until the clients are attached.
 */
int cx_decode_caps(struct cx_dev *dev);

#endif
