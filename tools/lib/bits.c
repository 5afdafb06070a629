// SPDX-License-Identifier: GPL-2.0

#include "bits.h"

u64 get_bits(const void *buffer, unsigned int bit, unsigned int width)
{
	const u8 *byte = (const u8 *)buffer + bit / 8;
	unsigned int available = 8 - bit % 8;
	u64 value = 0;

	while (width) {
		unsigned int taken = MIN(width, available);

		value = value << taken | (*byte++ >> (available - taken) & bits_max(taken));
		width -= taken;
		available = 8;
	}
	return value;
}

void put_bits(void *buffer, unsigned int bit, unsigned int width, u64 value)
{
	u8 *byte = (u8 *)buffer + bit / 8;
	unsigned int available = 8 - bit % 8;

	while (width) {
		unsigned int taken = MIN(width, available);
		u8 mask = bits_max(taken) << (available - taken);

		width -= taken;
		*byte = (*byte & ~mask) | (value >> width << (available - taken) & mask);
		byte++;
		available = 8;
	}
}

char *hex_text(const void *buffer, size_t size)
{
	GString *text = g_string_sized_new(2 * size);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", ((const u8 *)buffer)[i]);
	return g_string_free(text, false);
}
