// SPDX-License-Identifier: GPL-2.0
/* Making, changing and destroying many objects of one kind. */
#include <pthread.h>

#include "bench.h"

struct share {
	pthread_t thread;
	const struct request *request;
	size_t first;
};

static void *create_share(void *data)
{
	const struct share *share = data;
	const struct request *request = share->request;
	const struct kind *kind = kind_of(request);
	struct card *card = card_find(request->card);

	for (size_t i = share->first; i < request->count; i += request->threads)
		card->objects[card->count + i] = kind->create(card, request);
	return NULL;
}

/* Adds to the card's objects. */
void objects_create(const struct request *request)
{
	struct card *card = card_find(request->card);
	struct share shares[MAX_THREADS];

	check(card->count + request->count <= MAX_OBJECTS, "too many objects");
	check(card->end || request->threads == 1, "use the card from one thread first");
	for (unsigned int i = 0; i < request->threads; i++) {
		shares[i] = (struct share){ .request = request, .first = i };
		must(pthread_create(&shares[i].thread, NULL, create_share, &shares[i]));
	}
	for (unsigned int i = 0; i < request->threads; i++)
		must(pthread_join(shares[i].thread, NULL));
	card->count += request->count;
}

void objects_modify(const struct request *request)
{
	const struct kind *kind = kind_of(request);
	struct card *card = card_find(request->card);

	check(kind->modify, "a %s cannot be modified", kind->name);
	for (size_t i = 0; i < card->count; i++)
		kind->modify(card, card->objects[i]);
}

void objects_destroy(const struct request *request)
{
	const struct kind *kind = kind_of(request);
	struct card *card = card_find(request->card);

	while (card->count)
		kind->destroy(card->objects[--card->count]);
}

/* Makes an object and destroys it, again and again. */
void objects_cycle(const struct request *request)
{
	const struct kind *kind = kind_of(request);
	struct card *card = card_find(request->card);

	for (size_t i = 0; i < request->count; i++)
		kind->destroy(kind->create(card, request));
}

/* Destroys and remakes objects of every age, so a search from either end would show. */
void objects_replace(const struct request *request)
{
	const struct kind *kind = kind_of(request);
	struct card *card = card_find(request->card);

	check(request->count <= card->count, "there are only %zu objects", card->count);
	for (size_t i = 0; i < request->count; i++)
		kind->destroy(card->objects[i * card->count / request->count]);
	for (size_t i = 0; i < request->count; i++)
		card->objects[i * card->count / request->count] = kind->create(card, request);
}
