/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a test case sees of verbs-test.
 *
 * A solo case runs in one process. A paired case runs twice at once, as the
 * requester and as the responder, in one guest or in two; the two keep in step
 * with meet() and exchange().
 */
#ifndef CASE_H
#define CASE_H

#include "pattern.h"
#include "work.h"

enum company { SOLO, PAIRED };

struct test_case {
	const char *name;
	enum company company;
	void (*run)(struct device *dev, const struct test_case *self);
	enum transport transport;
	int variant;
};

/* Each list ends with an empty entry. */
extern const struct test_case atomic_cases[], bulk_cases[], clock_cases[],
	cq_cases[], data_cases[], device_memory_cases[],
	error_cases[], event_cases[], exhaust_cases[],
	frame_cases[], guard_cases[], limit_cases[], malformed_cases[],
	memory_cases[], multicast_cases[], paging_cases[], paging_dmabuf_cases[],
	paging_stress_cases[], path_cases[], qp_cases[],
	roce_cases[], srq_cases[], vendor_cases[], window_cases[];

/* The lists that this program runs, up to a NULL. */
extern const struct test_case *const suites[];

extern bool requester;
extern uint64_t seed;

/* Sends the bytes to the peer, and replaces them with the peer's. */
void exchange(void *data, size_t length);
void meet(void);
/* The smaller of this side's value and the peer's. */
uint32_t agree_on(uint32_t value);

/* This side's end of a new connection, once both are ready. */
struct end *pair_create(struct device *dev, const struct end_config *config);
struct end *pair_open(struct device *dev, enum transport transport);

#endif
