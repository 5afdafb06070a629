// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded nonsense from an unprivileged process. The RDMA core's part of each
 * request is sound, so that it reaches the driver, whose own part is spoiled.
 * The driver may take it or refuse it, but must write only where it has room,
 * and give the card nothing that the emulator objects to.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bare.h"
#include "case.h"

#define MOST_BYTES 96		/* of the driver's part, either way */
#define UNWRITTEN 0xa5
#define NOTHING (-1)

#define CMD(name) IB_USER_VERBS_CMD_##name
#define EXTENDED(name) (IB_USER_VERBS_EX_CMD_##name | IB_USER_VERBS_CMD_FLAG_EXTENDED)

struct request {
	uint32_t command;
	struct raw_lengths in;
	size_t core_reply;
	uint8_t bytes[256];	/* after a size_t, for its alignment */
	int addresses;		/* that the driver's part starts with */
	int undo;		/* the command that destroys what it makes */
};

/* What the requests refer to. */
static struct {
	struct bare bare;
	uint32_t mr, qp, srq, xrcd;
	void *region;
	uint64_t arenas[3];	/* each ends at a page that is out of bounds */
	uint32_t *cq_record;
	int resizes;
} stage;

static struct request begin(uint32_t command, const void *core, size_t size, size_t reply,
			    int undo)
{
	struct request request = { command, .in.core = size, .core_reply = reply, .undo = undo };

	memcpy(request.bytes, core, size);
	return request;
}

#define REQUEST(command, type, reply, undo, ...) \
	begin(command, &(struct ib_uverbs_##type){ __VA_ARGS__ }, \
	      sizeof(struct ib_uverbs_##type), reply, undo)
#define REPLY(type) sizeof(struct ib_uverbs_##type##_resp)

static struct request with(struct request req, const void *driver, size_t mlx4_bytes,
			   size_t mlx5_bytes, int addresses)
{
	req.in.driver = stage.bare.mlx5 ? mlx5_bytes : mlx4_bytes;
	req.addresses = addresses;
	memcpy(req.bytes + req.in.core, driver, req.in.driver);
	return req;
}

static struct request with_cq(struct request request)
{
	struct cq_request good = good_cq(&stage.bare);

	good.mlx5.buf_addr = stage.arenas[0];
	return with(request, &good.mlx5, sizeof(good.mlx4), sizeof(good.mlx5), 2);
}

static struct request with_srq(struct request request, uint64_t ring)
{
	struct mlx5_ib_create_srq good = { ring, stage.bare.record += 8, .uidx = 2 };

	return with(request, &good, sizeof(struct mlx4_ib_create_srq), sizeof(good), 2);
}

static struct request open_context(void)
{
	struct mlx5_ib_alloc_ucontext_req_v2 good = good_context(false);

	return with(REQUEST(CMD(GET_CONTEXT), get_context, REPLY(get_context), NOTHING),
		    &good, 0, sizeof(good), 0);
}

static struct request query_device(void)
{
	return REQUEST(EXTENDED(QUERY_DEVICE), ex_query_device, REPLY(ex_query_device), NOTHING);
}

static struct request alloc_pd(void)
{
	return REQUEST(CMD(ALLOC_PD), alloc_pd, REPLY(alloc_pd), CMD(DEALLOC_PD));
}

static struct request open_xrcd(void)
{
	return REQUEST(CMD(OPEN_XRCD), open_xrcd, REPLY(open_xrcd), CMD(CLOSE_XRCD),
		       .fd = -1, .oflags = O_CREAT);
}

static struct request create_ah(void)
{
	return REQUEST(CMD(CREATE_AH), create_ah, REPLY(create_ah), CMD(DESTROY_AH),
		       .pd_handle = stage.bare.pd, .attr = { .dlid = 1, .port_num = chosen.port });
}

static struct request reg_mr(void)
{
	uint64_t start = (uintptr_t)stage.region;

	return REQUEST(CMD(REG_MR), reg_mr, REPLY(reg_mr), CMD(DEREG_MR), .start = start,
		       .hca_va = start, .length = PAGE, .pd_handle = stage.bare.pd,
		       .access_flags = IBV_ACCESS_LOCAL_WRITE);
}

static struct request rereg_mr(void)
{
	return REQUEST(CMD(REREG_MR), rereg_mr, REPLY(rereg_mr), NOTHING, .mr_handle = stage.mr,
		       .flags = IBV_REREG_MR_CHANGE_PD, .pd_handle = stage.bare.pd);
}

static struct request alloc_mw(void)
{
	struct mlx5_ib_alloc_mw good = { .num_klms = 1 };

	return with(REQUEST(CMD(ALLOC_MW), alloc_mw, REPLY(alloc_mw), CMD(DEALLOC_MW),
			    .pd_handle = stage.bare.pd, .mw_type = IBV_MW_TYPE_1),
		    &good, 0, sizeof(good), 0);
}

static struct request plain_cq(void)
{
	return with_cq(REQUEST(CMD(CREATE_CQ), create_cq, REPLY(create_cq), CMD(DESTROY_CQ),
			       .cqe = 15, .comp_channel = NO_CHANNEL));
}

static struct request extended_cq(void)
{
	return with_cq(REQUEST(EXTENDED(CREATE_CQ), ex_create_cq, REPLY(ex_create_cq),
			       CMD(DESTROY_CQ), .cqe = 15, .comp_channel = NO_CHANNEL));
}

/* To and fro between two sizes, each in a ring of its own. */
static struct request resize_cq(void)
{
	struct mlx5_ib_resize_cq good = { stage.arenas[1 + stage.resizes % 2], 64 };

	return with(REQUEST(CMD(RESIZE_CQ), resize_cq, REPLY(resize_cq), NOTHING,
			    .cq_handle = stage.bare.cq, .cqe = stage.resizes % 2 ? 63 : 31),
		    &good, sizeof(struct mlx4_ib_resize_cq), sizeof(good), 1);
}

static struct request any_qp(void)
{
	static const uint8_t types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	struct qp_request good = good_qp(&stage.bare);

	good.core.qp_type = types[random_below(&seed, ARRAY_SIZE(types))];
	good.mlx5.buf_addr = stage.arenas[0];
	return with(begin(CMD(CREATE_QP), &good.core, sizeof(good.core), REPLY(create_qp),
			  CMD(DESTROY_QP)),
		    &good.mlx5, sizeof(good.mlx4), sizeof(good.mlx5), 2);
}

static struct ib_uverbs_modify_qp to_init(uint32_t qp, bool datagram)
{
	return (struct ib_uverbs_modify_qp){
		.qp_handle = qp, .qp_state = IBV_QPS_INIT, .port_num = chosen.port,
		.attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			     (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS),
	};
}

static struct request modify_qp(void)
{
	return REQUEST(EXTENDED(MODIFY_QP), ex_modify_qp, REPLY(ex_modify_qp), NOTHING,
		       .base = to_init(stage.qp, false));
}

static struct request srq_in(uint64_t ring)
{
	return with_srq(REQUEST(CMD(CREATE_SRQ), create_srq, REPLY(create_srq), CMD(DESTROY_SRQ),
				.pd_handle = stage.bare.pd, .max_wr = 7, .max_sge = 1), ring);
}

static struct request plain_srq(void)
{
	return srq_in(stage.arenas[0]);
}

static struct request xrc_srq(void)
{
	return with_srq(REQUEST(CMD(CREATE_XSRQ), create_xsrq, REPLY(create_srq), CMD(DESTROY_SRQ),
				.srq_type = IBV_SRQT_XRC, .pd_handle = stage.bare.pd,
				.xrcd_handle = stage.xrcd, .cq_handle = stage.bare.cq,
				.max_wr = 7, .max_sge = 1), stage.arenas[0]);
}

static struct request modify_srq(void)
{
	return REQUEST(CMD(MODIFY_SRQ), modify_srq, 0, NOTHING, .srq_handle = stage.srq,
		       .attr_mask = IBV_SRQ_LIMIT, .srq_limit = 1);
}

/* Every verb through which the RDMA core passes bytes to a driver. */
#define VERB(name) { #name, name }
static const struct verb {
	const char *name;
	struct request (*sound)(void);
} verbs[] = {
	VERB(open_context), VERB(query_device), VERB(alloc_pd), VERB(open_xrcd),
	VERB(create_ah), VERB(reg_mr), VERB(rereg_mr), VERB(alloc_mw), VERB(plain_cq),
	VERB(extended_cq), VERB(resize_cq), VERB(any_qp), VERB(modify_qp),
	VERB(plain_srq), VERB(xrc_srq), VERB(modify_srq),
};

/* No address here is of memory that the process needs, which a driver may fill. */
static uint64_t odd_address(uint64_t good)
{
	const uint64_t choices[] = {
		0, stage.bare.unmapped, stage.bare.read_only, -PAGE, -8, 1ULL << 63,
		random_next(&seed) | 1ULL << 60, good + 1, good + 4, good + 64,
	};

	return choices[random_below(&seed, ARRAY_SIZE(choices))];
}

static uint32_t odd_word(uint32_t good)
{
	uint32_t bit = 1U << random_below(&seed, 32), shift = 8 * random_below(&seed, 4);
	const uint32_t choices[] = {
		0, UINT32_MAX, bit, bit - 1, good ^ bit, good + 1, good - 1, 2 * good, good / 2,
		random_next(&seed), (good & ~(0xffU << shift)) | random_below(&seed, 20) << shift,
	};

	return choices[random_below(&seed, ARRAY_SIZE(choices))];
}

static void spoil(struct request *request)
{
	void *driver = request->bytes + request->in.core;
	uint64_t *addresses = driver;
	uint32_t *words = driver, word;

	if (!random_below(&seed, 3))
		request->in.driver = 4 * random_below(&seed, MOST_BYTES / 4 + 1);
	for (int n = random_below(&seed, 3); n && request->in.driver; n--) {
		word = random_below(&seed, request->in.driver / 4);
		if (word / 2 < request->addresses)
			addresses[word / 2] = odd_address(addresses[word / 2]);
		else
			words[word] = odd_word(words[word]);
	}
}

/* Returns the error number, and leaves the start of the reply in @first. */
static int submit(int fd, struct request request, size_t room, uint32_t first[1])
{
	uint8_t reply[1024];
	int error;

	memset(reply, UNWRITTEN, sizeof(reply));
	if (request.command & IB_USER_VERBS_CMD_FLAG_EXTENDED) {
		request.in.driver &= ~7;
		room &= ~7;
		error = raw_extended(fd, request.command, request.bytes, request.in, reply,
				     (struct raw_lengths){ request.core_reply, room });
	} else {
		error = raw_command(fd, request.command, request.bytes,
				    request.in.core + request.in.driver,
				    request.core_reply ? reply : NULL, request.core_reply + room);
	}
	for (size_t i = request.core_reply + room; i < sizeof(reply); i++)
		check(reply[i] == UNWRITTEN, "byte %zu of the reply is beyond its room", i);
	check(!error || error == EINVAL || error == EOPNOTSUPP || error == EFAULT ||
	      error == ENOMEM, "refused with \"%s\"", strerror(error));
	memcpy(first, reply, sizeof(*first));
	return error;
}

static void destroy(int command, uint32_t handle)
{
	bool replies = command == CMD(DESTROY_CQ) || command == CMD(DESTROY_QP) ||
		       command == CMD(DESTROY_SRQ);
	uint32_t request[4] = { handle, [2] = handle };

	must(raw_command(stage.bare.fd, command, request, replies ? 16 : 8,
			 replies ? bare_reply : NULL, replies ? 8 : 0));
}

/* On mlx4 a QP reaches the card only as it leaves Reset. */
static void raise_new_qp(const struct request *request, uint32_t qp)
{
	const struct ib_uverbs_create_qp *core = (const void *)request->bytes;
	struct ib_uverbs_modify_qp modify = to_init(qp, core->qp_type == IBV_QPT_UD);

	must(raw_command(stage.bare.fd, CMD(MODIFY_QP), &modify, sizeof(modify), NULL, 0));
}

static int attempt(struct request request, size_t room)
{
	bool opens = request.command == CMD(GET_CONTEXT);
	int fd = opens ? raw_open() : stage.bare.fd;
	uint32_t handle;
	int error = submit(fd, request, room, &handle);

	if (!error && opens)
		close(handle);
	if (opens)
		close(fd);
	/* Each resize leaves an entry in the CQ, for a provider to consume. */
	if (!error && request.command == CMD(RESIZE_CQ))
		*stage.cq_record = htobe32(++stage.resizes);
	if (!error && request.command == CMD(CREATE_QP))
		raise_new_qp(&request, handle);
	if (!error && request.undo != NOTHING)
		destroy(request.undo, handle);
	return error;
}

static uint32_t keep(struct request request)
{
	uint32_t handle;

	must(submit(stage.bare.fd, request, MOST_BYTES, &handle));
	return handle;
}

static void set_stage(struct device *dev)
{
	give_up_root();
	stage.bare = bare_open(dev, false);
	stage.cq_record = (uint32_t *)stage.bare.record;
	for (size_t i = 0; i < ARRAY_SIZE(stage.arenas); i++) {
		void *pages = pages_alloc(QUEUE_BYTES + PAGE);

		must(mprotect(pages + QUEUE_BYTES, PAGE, PROT_NONE));
		stage.arenas[i] = (uintptr_t)pages;
	}
	stage.region = pages_alloc(2 * PAGE);
	stage.mr = keep(reg_mr());
	stage.region += PAGE;
	stage.xrcd = keep(open_xrcd());
	stage.srq = keep(srq_in((uintptr_t)pages_alloc(PAGE)));
	must(create_qp(&stage.bare, good_qp(&stage.bare)));
	stage.qp = bare_reply[0];
}

static void spoiled_requests(struct device *dev, const struct test_case *self)
{
	uint64_t first_record;

	set_stage(dev);
	first_record = stage.bare.record;
	for (const struct verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
		/* Most of what can be wrong is in the requests that have a driver's part. */
		int rounds = self->variant * (verb->sound().in.driver ? 8 : 1), refused = 0;

		for (int round = 0; round < rounds; round++) {
			struct request request = verb->sound();

			doing("%s, round %d", verb->name, round);
			spoil(&request);
			refused += !!attempt(request, 4 * random_below(&seed, MOST_BYTES / 4 + 1));
			stage.bare.record = first_record;
		}
		doing("%s, unspoiled", verb->name);
		check(refused || !verb->sound().in.driver, "nothing was refused");
		must(attempt(verb->sound(), MOST_BYTES));
	}
}

static uint64_t odd_page(uint64_t own)
{
	const uint64_t choices[] = {
		own ^ 1ULL << random_below(&seed, 51), own + random_below(&seed, 17) - 8,
		random_below(&seed, 256) << 8 | random_below(&seed, 4),
		random_next(&seed) >> (13 + random_below(&seed, 51)),
	};

	return choices[random_below(&seed, ARRAY_SIZE(choices))];
}

/* Of every offset and length, only the context's own single pages can be mapped. */
static void spoiled_mappings(struct device *dev, const struct test_case *self)
{
	struct bare *bare = &stage.bare;
	struct raw_uar uar;

	set_stage(dev);
	check(mappable(bare, bare->uar.offset, PAGE), "its own page cannot be mapped");
	for (int round = 0; round < 64 * self->variant; round++) {
		uint64_t offset = odd_page(bare->uar.offset / PAGE) * PAGE;
		size_t length = PAGE << random_below(&seed, 2) * random_below(&seed, 12);
		bool own = offset == bare->uar.offset || (!bare->mlx5 && offset == PAGE);

		doing("%zu bytes at %#lx", length, offset);
		check_equal(mappable(bare, offset, length), own && length == PAGE);
	}
	for (int round = 0; bare->mlx5 && round < self->variant; round++) {
		uint64_t type = odd_word(MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC);

		doing("a doorbell page of type %#lx", type);
		if (type > MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC)
			check(raw_mlx5_uar(bare->fd, type, &uar), "it was granted");
	}
}

const struct test_case malformed_cases[] = {
	{ "malformed/requests", SOLO, spoiled_requests, RC, 6 },
	{ "malformed/mappings", SOLO, spoiled_mappings, RC, 6 },
	{}
};
