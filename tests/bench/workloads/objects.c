// SPDX-License-Identifier: GPL-2.0
/* Making, changing and destroying many objects of one kind. */
#include <pthread.h>
#include <sys/mman.h>

#include "bench.h"
#include "raw.h"

#define CQ_ENTRIES 63

struct kind {
	const char *name;
	void *(*create)(struct card *card, const struct request *request);
	void (*destroy)(void *object);
	void (*modify)(struct card *card, void *object);
};

static void *open_context(struct card *card, const struct request *request)
{
	return made(ibv_open_device(card->device));
}

static void close_context(void *context)
{
	must(ibv_close_device(context));
}

static void *create_cq(struct card *card, const struct request *request)
{
	return made(ibv_create_cq(card_end(card)->dev->context, CQ_ENTRIES, NULL, NULL, 0));
}

static void destroy_cq(void *cq)
{
	must(ibv_destroy_cq(cq));
}

static void moderate_and_resize(struct card *card, void *cq)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { .cq_count = 4, .cq_period = 8 } };

	must(ibv_modify_cq(cq, &attr));
	must(ibv_resize_cq(cq, 2 * CQ_ENTRIES));
}

static struct ibv_qp *qp_on(const struct end *end, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	return made(ibv_create_qp(end->dev->pd, &attr));
}

static void *create_qp(struct card *card, const struct request *request)
{
	return qp_on(card_end(card), card_end(card)->send_cq);
}

/*
 * An mlx4 card first hears of a QP when it leaves Reset. rdma-core would add
 * queries of the port and the device to that step, and take most of the time.
 */
static void *create_initialised_qp(struct card *card, const struct request *request)
{
	struct ibv_qp *qp = create_qp(card, request);
	struct ib_uverbs_modify_qp change = {
		.qp_handle = qp->handle,
		.attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		.qp_state = IBV_QPS_INIT,
		.port_num = chosen.port,
	};

	must(raw_command(qp->context->cmd_fd, IB_USER_VERBS_CMD_MODIFY_QP, &change, sizeof(change),
			 NULL, 0));
	return qp;
}

static void destroy_qp(void *qp)
{
	must(ibv_destroy_qp(qp));
}

static void make_ready(struct card *card, void *qp)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr;
		int mask = end_transition(card->end, qp, state, &attr);

		must(ibv_modify_qp(qp, &attr, mask));
	}
}

static void *create_connection(struct card *card, const struct request *request)
{
	struct ibv_qp *qp = qp_on(card_end(card), create_cq(card, request));

	make_ready(card, qp);
	return qp;
}

static void destroy_connection(void *object)
{
	struct ibv_qp *qp = object;
	struct ibv_cq *cq = qp->send_cq;

	destroy_qp(qp);
	destroy_cq(cq);
}

/* Every driver gets the same pages. Small ones, as they make the longest tables. */
static void *region_memory(void)
{
	static void *memory;

	if (!memory) {
		memory = mmap(NULL, MAX_REGION_BYTES, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		check(memory != MAP_FAILED, "mapping memory for regions: %m");
		must(madvise(memory, MAX_REGION_BYTES, MADV_NOHUGEPAGE));
	}
	return memory;
}

static void *create_region(struct card *card, const struct request *request)
{
	int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

	return made(ibv_reg_mr(card_end(card)->dev->pd, region_memory(), request->bytes, access));
}

static void destroy_region(void *mr)
{
	must(ibv_dereg_mr(mr));
}

static const struct kind kinds[] = {
	{ "context", open_context, close_context },
	{ "cq", create_cq, destroy_cq, moderate_and_resize },
	{ "qp", create_qp, destroy_qp, make_ready },
	{ "initialised-qp", create_initialised_qp, destroy_qp },
	{ "connection", create_connection, destroy_connection },
	{ "region", create_region, destroy_region },
};

static const struct kind *kind_of(const struct request *request)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(request->subject, kinds[i].name))
			return &kinds[i];
	fail("no kind of object is called %s", request->subject);
}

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
