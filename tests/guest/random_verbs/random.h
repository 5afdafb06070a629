/* SPDX-License-Identifier: GPL-2.0 */
/* Each step picks objects at random, calls a verb on them, and checks what must follow. */
#ifndef RANDOM_H
#define RANDOM_H

#include <stdio.h>

#include "work.h"

#define DOMAINS 2

extern struct device *dev;
/* A connection in each PD, through which keys are tried and windows are bound. */
extern struct loop probes[DOMAINS];

static inline unsigned int below(unsigned int limit)
{
	return random() % limit;
}

#define any(array) (&(array)[below(ARRAY_SIZE(array))])
#define for_each(item, array) \
	for (typeof(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)
/* The sequence, for whoever has to follow a failure. */
#define say(format, ...) printf(format "\n", ##__VA_ARGS__)

static inline struct ibv_pd *domain_pd(int domain)
{
	return probes[domain].a->config.pd;
}

/* keys.c */
void step_region(void);
void step_window(void);
void step_dead_key(void);
/* Frees every region and window, and tries every key that there ever was. */
void finish_keys(void);

/* direct.c */
void step_direct(void);
void finish_direct(void);

/* queues.c */
void step_connection(void);
void step_lone_qp(void);
void finish_queues(void);

#endif
