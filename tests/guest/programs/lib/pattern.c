// SPDX-License-Identifier: GPL-2.0
#include "pattern.h"

/* A Weyl sequence and one multiplicative mix: cheap on an emulated CPU. */
uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
	return value ^ value >> 32;
}

uint32_t random_below(uint64_t *state, uint32_t limit)
{
	return random_next(state) % limit;
}

void pattern_fill(void *buffer, size_t length, uint64_t seed)
{
	uint64_t word;

	for (; length >= sizeof(word); length -= sizeof(word)) {
		word = random_next(&seed);
		buffer = mempcpy(buffer, &word, sizeof(word));
	}
	word = random_next(&seed);
	memcpy(buffer, &word, length);
}

void check_pattern(const void *buffer, size_t length, uint64_t seed)
{
	void *wanted = made(malloc(length + 1));

	pattern_fill(wanted, length, seed);
	check_bytes(buffer, wanted, length);
	free(wanted);
}

void check_bytes(const void *found, const void *wanted, size_t length)
{
	const uint8_t *a = found, *b = wanted;

	if (!memcmp(a, b, length))
		return;
	for (size_t i = 0; i < length; i++)
		check(a[i] == b[i], "byte %zu of %zu is %#04x, not %#04x", i,
		      length, a[i], b[i]);
	fail("the data changed after its completion");
}
