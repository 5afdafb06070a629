// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <stdlib.h>

#include "io/fields.h"
#include "rig.h"

static bool bit_at(const u8 *bytes, unsigned int bit)
{
	return bytes[bit / 8] & 0x80 >> bit % 8;
}

static void test_every_place_and_width(void)
{
	const u64 value = 0xd1b54a32d192ed03;

	for (unsigned int start = 0; start < 16; start++) {
		for (unsigned int width = 1; width <= 64; width++) {
			u8 before[11], after[11];

			memset(before, 0xa5, sizeof(before));
			memcpy(after, before, sizeof(before));
			put_bits(after, start, width, value);
			g_assert_cmphex(get_bits(after, start, width), ==, value & bits_max(width));

			for (unsigned int bit = 0; bit < 8 * sizeof(after); bit++)
				g_assert_cmpint(bit_at(after, bit), ==, bit - start < width ?
						value >> (start + width - 1 - bit) & 1 :
						bit_at(before, bit));
		}
	}
}

static void test_a_number_after_a_failed_call(void)
{
	u64 number;

	errno = ERANGE;
	g_assert_true(profile_parse_number("0x10 k", &number));
	g_assert_cmpuint(number, ==, 16384);
	g_assert_false(profile_parse_number("18446744073709551616", &number));
}

static const char *const expected_record[] = {
	"{'card':1,'kind':'command','name':'NAME','object':'qp','id':65",
	"'fields':{'qpc.state':3,'qpc.pd':0,'qpc.gid':'fe0000000000000001','qpc.ring':64",
	"'qpc.reserved_at_0x0':16777216,'qpc.reserved_at_0x60':2,'qpc.reserved_at_0x80':7}",
	"'addresses':['qpc.ring'],'handles':{'qpc.pd':'pd'}}\n",
	NULL
};

static void test_a_record_holds_every_bit(struct rig *rig)
{
	g_autofree char *expected = g_strjoinv(",", (char **)expected_record);
	static const struct field layout[] = {
		{ "state", 0, 4 },
		{ "zero", 8, 8 },
		{ "pd", 16, 16, .handle = "pd" },
		{ "gid", 32, 72 },
		{ "ring", 128, 8, .address = true },
		{ "beyond", 136, 32 },
		{}
	};
	static const u8 context[18] = { 0x31, [4] = 0xfe, [12] = 0x01, [15] = 0x02, 0x40, 0x07 };
	struct record *record;
	size_t size;
	char *text;
	FILE *log;

	log = open_memstream(&text, &size);
	fields_log_to(log);
	record = record_begin(rig->cards[1].card, "command", "NAME", "qp", 65);
	record_layout(record, "qpc", layout, context, sizeof(context));
	record_end(record);
	fields_log_to(NULL);
	fclose(log);

	g_assert_cmpstr(g_strdelimit(text, "\"", '\''), ==, expected);
	free(text);
}

void add_fields_tests(void)
{
	g_test_add_func("/fields/every-place-and-width", test_every_place_and_width);
	g_test_add_func("/fields/a-number-after-a-failed-call", test_a_number_after_a_failed_call);
	rig_add("/fields/a-record-holds-every-bit", test_a_record_holds_every_bit);
}
