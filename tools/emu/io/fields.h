/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Field tables, and the --fields log by which two drivers are compared.
 *
 * A record is one line of JSON. It accounts for every non-zero bit that a
 * driver wrote, because a bit that the emulator ignores may matter to silicon.
 */
#ifndef CXEMU_FIELDS_H
#define CXEMU_FIELDS_H

#include <stdio.h>

#include "lib/bits.h"

struct card;
struct record;

/**
 * struct field - one row of a layout; a row with no name ends the table
 * @name: its name within the layout
 * @bit: where it starts, as get_bits() counts
 * @width: in bits; a field of more than 64 is logged as hexadecimal text
 * @address: it holds (part of) an address, which differs from run to run
 * @handle: the kind of object that it names ("pd", "cq", ...), if any
 */
struct field {
	const char *name;
	u32 bit;
	u32 width;
	bool address;
	const char *handle;
};

static inline u64 field_get(const void *buffer, const struct field *field)
{
	return get_bits(buffer, field->bit, field->width);
}

static inline void field_put(void *buffer, const struct field *field, u64 value)
{
	put_bits(buffer, field->bit, field->width, value);
}

/* NULL if @table has no such row. */
const struct field *field_find(const struct field *table, const char *name);

void fields_log_to(FILE *file);

/*
 * @kind is "command" or "wqe". Without --fields this returns NULL, which the
 * other calls accept and ignore.
 */
struct record *record_begin(const struct card *card, const char *kind, const char *name,
			    const char *object, u64 id);
/*
 * Adds each non-zero field as "PREFIX.name" (@prefix may be NULL), and each
 * dword with non-zero bits outside every row as "PREFIX.reserved_at_0xBIT".
 * Handles are added even when zero, which may be an object's number.
 */
void record_layout(struct record *record, const char *prefix, const struct field *table,
		   const void *buffer, size_t size);
/* Adds one value that has no place in a layout; only @field's name and marks are used. */
void record_value(struct record *record, const struct field *field, u64 value);
void record_end(struct record *record);

#endif
