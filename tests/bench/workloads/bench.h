/* SPDX-License-Identifier: GPL-2.0 */
/* The work that the benchmark asks of a guest; see main.c. */
#ifndef BENCH_H
#define BENCH_H

#include "work.h"

#define MAX_CARDS 16
#define MAX_THREADS 16
#define MAX_OBJECTS (1 << 20)
#define MAX_REGION_BYTES (1UL << 30)

/* What is kept of a card from one request to the next. */
struct card {
	struct ibv_device *device;
	struct end *end;	/* lends its PD, CQ and address to new objects */
	void **objects;		/* all of one kind */
	size_t count;
	struct ibv_mr *paged;
};

struct request {
	char work[32];
	char subject[32];	/* a kind of object, or for "start" a driver */
	unsigned int card;
	size_t count;
	unsigned int threads;
	size_t bytes;		/* of a region */
};

/* card.c */
struct card *card_find(unsigned int number);
struct end *card_end(struct card *card);
void cards_start(const struct request *request);
void card_leave(const struct request *request);
void card_query_port(const struct request *request);

struct kind {
	const char *name;
	void *(*create)(struct card *card, const struct request *request);
	void (*destroy)(void *object);
	void (*modify)(struct card *card, void *object);
};

/* kinds.c */
const struct kind *kind_of(const struct request *request);
void *region_memory(void);

/* direct.c */
void *create_dci(struct card *card, const struct request *request);
void *create_dct(struct card *card, const struct request *request);
void *create_umem(struct card *card, const struct request *request);
void destroy_umem(void *umem);
void *create_devx_cq(struct card *card, const struct request *request);
void *create_devx_key(struct card *card, const struct request *request);
void destroy_devx_object(void *own);

/* objects.c */
void objects_create(const struct request *request);
void objects_modify(const struct request *request);
void objects_destroy(const struct request *request);
void objects_cycle(const struct request *request);
void objects_replace(const struct request *request);

/* paging.c */
void paging_prepare(const struct request *request);
void paging_fault(const struct request *request);
void paging_prefetch(const struct request *request);
void paging_invalidate(const struct request *request);
void paging_end(const struct request *request);

#endif
