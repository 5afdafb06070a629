/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded numbers and payloads, which two processes can derive alike. */
#ifndef PATTERN_H
#define PATTERN_H

#include "check.h"

uint64_t random_next(uint64_t *state);
uint32_t random_below(uint64_t *state, uint32_t limit);

void pattern_fill(void *buffer, size_t length, uint64_t seed);
void check_pattern(const void *buffer, size_t length, uint64_t seed);
/* Fails with the offset of the first byte that differs. */
void check_bytes(const void *found, const void *wanted, size_t length);

#endif
