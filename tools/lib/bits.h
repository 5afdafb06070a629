/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Big-endian words and bit fields, as the card and the wire lay them out.
 *
 * Bits are numbered as in mlx5_ifc.h and the InfiniBand specification: bit 0
 * is the most significant bit of byte 0. Buffers need no alignment.
 */
#ifndef CXLIB_BITS_H
#define CXLIB_BITS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define BIT(n)		(1UL << (n))
#define BIT_ULL(n)	(1ULL << (n))
#define ARRAY_SIZE(a)	G_N_ELEMENTS(a)
#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - offsetof(type, member)))

#ifndef __printf
#define __printf(format, first) G_GNUC_PRINTF(format, first)
#endif

#define DEFINE_BE_ACCESSORS(n)						\
static inline u##n get_be##n(const void *place)				\
{									\
	u##n value;							\
									\
	memcpy(&value, place, sizeof(value));				\
	return GUINT##n##_FROM_BE(value);				\
}									\
static inline void put_be##n(void *place, u##n value)			\
{									\
	value = GUINT##n##_TO_BE(value);				\
	memcpy(place, &value, sizeof(value));				\
}

DEFINE_BE_ACCESSORS(16)
DEFINE_BE_ACCESSORS(32)
DEFINE_BE_ACCESSORS(64)

/* PCI configuration space and CRCs are little-endian. */
static inline u32 get_le(const u8 *place, size_t size)
{
	u32 value = 0;

	while (size--)
		value = value << 8 | place[size];
	return value;
}

static inline void put_le(u8 *place, size_t size, u64 value)
{
	for (size_t i = 0; i < size; i++)
		place[i] = value >> 8 * i;
}

/* The largest value that fits in @width bits, 1 to 64. */
static inline u64 bits_max(unsigned int width)
{
	return UINT64_MAX >> (64 - width);
}

/* @width is 1 to 64. put_bits() drops the bits of @value that do not fit. */
u64 get_bits(const void *buffer, unsigned int bit, unsigned int width);
void put_bits(void *buffer, unsigned int bit, unsigned int width, u64 value);

/* The caller frees the text. */
char *hex_text(const void *buffer, size_t size);

#endif
