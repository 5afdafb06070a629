/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRESS_H
#define STRESS_H

#include <stdatomic.h>

#include "check.h"

/* What a worker process shares with its supervisor. */
struct progress {
	atomic_long tasks;
	struct verdict verdict;
};

/* Runs the threads on the chosen device until one of them fails. */
_Noreturn void worker_run(struct progress *progress, uint64_t seed);

#endif
