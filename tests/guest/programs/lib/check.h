/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks that end the process. Every test runs in a process of its own, so none
 * unwinds: the kernel destroys whatever it leaves.
 */
#ifndef CHECK_H
#define CHECK_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define PAGE 4096
#define MIB (1 << 20)

/* Exit statuses. */
enum outcome {
	PASSED = 0,
	FAILED = 1,
	ABANDONED = 3,	/* the peer left first, and its reason is the better one */
	SKIPPED = 77,
};

struct verdict {
	int outcome;
	char reason[400];
};

/* Where conclude() leaves its reason. Standard error if NULL. */
extern struct verdict *verdict;

_Noreturn void conclude(enum outcome outcome, const char *format, ...);
/* Names what is under way, for the message of any later failure. */
void doing(const char *format, ...);

void check_zero(long result, const char *call, const char *file, int line);
void *check_made(void *object, const char *call, const char *file, int line);
void check_same(uint64_t found, uint64_t wanted, const char *what,
		const char *file, int line);
void check_errno(int found, int wanted, const char *call, const char *file,
		 int line);

#define fail(format, ...) \
	conclude(FAILED, "%s:%d: " format, __FILE__, __LINE__, ##__VA_ARGS__)
#define check(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))
#define require(condition, ...) \
	((condition) ? (void)0 : conclude(SKIPPED, __VA_ARGS__))
#define check_equal(found, wanted) \
	check_same(found, wanted, #found, __FILE__, __LINE__)

/* For calls that return 0, or else an error number or -1. */
#define must(call) check_zero(call, #call, __FILE__, __LINE__)
#define must_fail(call, error) \
	check_errno(call, error, #call, __FILE__, __LINE__)

/* For calls that return an object, or else NULL. */
#define made(call) check_made(call, #call, __FILE__, __LINE__)
#define not_made(call, error) \
	check_errno((call) ? 0 : errno, error, #call, __FILE__, __LINE__)

#endif
