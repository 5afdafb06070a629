// SPDX-License-Identifier: GPL-2.0

#include "core/card.h"
#include "io/fields.h"

struct record {
	struct json_object *root;
	struct json_object *fields;
	struct json_object *addresses;
	struct json_object *handles;
};

static FILE *fields_log;

void fields_log_to(FILE *file)
{
	fields_log = file;
}

const struct field *field_find(const struct field *table, const char *name)
{
	for (const struct field *field = table; field->name; field++)
		if (!strcmp(field->name, name))
			return field;
	return NULL;
}

struct record *record_begin(const struct card *card, const char *kind, const char *name,
			    const char *object, u64 id)
{
	struct record *record;

	if (!fields_log)
		return NULL;

	record = g_new(struct record, 1);
	record->root = json_object_new_object();
	record->fields = json_object_new_object();
	record->addresses = json_object_new_array();
	record->handles = json_object_new_object();

	json_add_number(record->root, "card", card->index);
	json_add_text(record->root, "kind", kind);
	json_add_text(record->root, "name", name);
	json_add_text(record->root, "object", object);
	json_add_number(record->root, "id", id);
	json_object_object_add(record->root, "fields", record->fields);
	json_object_object_add(record->root, "addresses", record->addresses);
	json_object_object_add(record->root, "handles", record->handles);
	return record;
}

static void record_add(struct record *record, const char *prefix, const struct field *field,
		       struct json_object *value)
{
	g_autofree char *name = prefix ? g_strjoin(".", prefix, field->name, NULL) :
					 g_strdup(field->name);

	json_object_object_add(record->fields, name, value);
	if (field->address)
		json_object_array_add(record->addresses, json_object_new_string(name));
	if (field->handle)
		json_add_text(record->handles, name, field->handle);
}

static void record_number(struct record *record, const char *prefix, const struct field *field,
			  u64 value)
{
	if (value || field->handle)
		record_add(record, prefix, field, json_object_new_uint64(value));
}

static void record_wide_field(struct record *record, const char *prefix,
			      const struct field *field, const void *buffer)
{
	size_t size = (field->width + 7) / 8;
	g_autofree u8 *bytes = g_malloc(size);
	g_autofree char *text = NULL;

	for (size_t i = 0; i < size; i++)
		bytes[i] = get_bits(buffer, field->bit + 8 * i, MIN(8, field->width - 8 * i));

	text = hex_text(bytes, size);
	if (text[strspn(text, "0")])
		record_add(record, prefix, field, json_object_new_string(text));
}

static void clear_field(void *buffer, const struct field *field)
{
	for (u32 done = 0; done < field->width; done += 64)
		put_bits(buffer, field->bit + done, MIN(64, field->width - done), 0);
}

static void record_reserved(struct record *record, const char *prefix, const u8 *rest, size_t size)
{
	for (size_t offset = 0; offset < size; offset += 4) {
		char name[sizeof("reserved_at_0x") + 16];

		g_snprintf(name, sizeof(name), "reserved_at_0x%zx", 8 * offset);
		record_number(record, prefix, &(struct field){ .name = name },
			      get_bits(rest, 8 * offset, 8 * MIN(4, size - offset)));
	}
}

void record_layout(struct record *record, const char *prefix, const struct field *table,
		   const void *buffer, size_t size)
{
	g_autofree u8 *rest = NULL;

	if (!record)
		return;

	rest = g_memdup2(buffer, size);
	for (const struct field *field = table; field->name; field++) {
		/* A driver may send less than the whole layout. */
		if (!field->width || field->bit + field->width > 8 * size)
			continue;

		if (field->width > 64)
			record_wide_field(record, prefix, field, buffer);
		else
			record_number(record, prefix, field, field_get(buffer, field));
		clear_field(rest, field);
	}
	record_reserved(record, prefix, rest, size);
}

void record_value(struct record *record, const struct field *field, u64 value)
{
	if (record)
		record_number(record, NULL, field, value);
}

void record_end(struct record *record)
{
	if (!record)
		return;

	json_print_line(fields_log, record->root);
	g_free(record);
}
