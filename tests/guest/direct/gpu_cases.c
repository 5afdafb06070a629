// SPDX-License-Identifier: GPL-2.0
/*
 * What GPU-initiated networking does, from the CPU: a QP and a collapsed CQ made through
 * DEVX, WQEs written by hand, and bare doorbells. The peer uses the verbs. Both sides
 * draw the same operations, and work out what the peer's buffer must then hold.
 */
#include "dc.h"
#include "devx.h"

#define BYTES (4 * PAGE)
#define STEPS 160
#define LONGEST 2500
#define LONGEST_INLINE 140
#define COMPACT_AV 16
#define MODIFIER_4_BYTES 8

enum variant { OVER_RC, OVER_DC, COMPACT, IN_DMABUF };
enum operation { PUT, PUT_INLINE, GET, ADD, SWAP, MASKED_ADD, MASKED_SWAP, OPERATIONS };

struct step {
	enum operation operation;
	uint32_t offset, length;
	uint64_t operands[4];		/* in the order of a masked swap's segment */
	uint8_t before[LONGEST], after[LONGEST];
};

static uint8_t image[BYTES];

/* One bit at a time, and so not as the emulator does it. */
static uint64_t add_fields(uint64_t a, uint64_t b, uint64_t boundaries)
{
	uint64_t sum = 0, carry = 0;

	for (int bit = 0; bit < 64; bit++) {
		carry += (a >> bit & 1) + (b >> bit & 1);
		sum |= (carry & 1) << bit;
		carry = boundaries >> bit & 1 ? 0 : carry >> 1;
	}
	return sum;
}

static void draw_atomic(struct step *step)
{
	uint64_t *operands = step->operands, value = 0;

	memcpy(&value, step->before, step->length);
	for (int i = 0; i < 4; i++)
		operands[i] = random_next(&seed);
	if (step->operation == ADD || step->operation == SWAP) {
		operands[1] = step->operation == ADD ? 0 : operands[1];
		operands[2] = operands[3] = UINT64_MAX;
	}
	if (step->operation == ADD || step->operation == MASKED_ADD) {
		operands[1] &= operands[2] & operands[3];
		value = add_fields(value, operands[0], operands[1]);
	} else if (random_below(&seed, 2)) {
		operands[1] = value ^ (operands[1] & ~operands[3]);
		value ^= (value ^ operands[0]) & operands[2];
	} else {
		operands[1] = value ^ operands[3];
	}
	memcpy(step->after, &value, step->length);
}

static void draw(struct step *step, enum operation operation)
{
	step->operation = operation;
	if (operation < ADD) {
		step->length = 1 + random_below(&seed, operation == PUT_INLINE ? LONGEST_INLINE : LONGEST);
		step->offset = random_below(&seed, BYTES - step->length);
	} else {
		step->length = operation >= MASKED_ADD && random_below(&seed, 2) ? 4 : 8;
		step->offset = random_below(&seed, BYTES / step->length) * step->length;
	}
	memcpy(step->before, image + step->offset, step->length);
	memcpy(step->after, step->before, step->length);
	if (operation < GET)
		pattern_fill(step->after, step->length, random_next(&seed));
	else if (operation > GET)
		draw_atomic(step);
	memcpy(image + step->offset, step->after, step->length);
}

static void add_operands(struct wqe *wqe, const struct step *step)
{
	int count = step->operation == MASKED_SWAP ? 4 : 2;
	uint8_t bytes[sizeof(step->operands)];

	for (int i = 0; i < count; i++) {
		__be64 operand = htobe64(step->operands[i]);

		memcpy(bytes + i * step->length, (uint8_t *)&operand + 8 - step->length, step->length);
	}
	wqe_add(wqe, bytes, count * step->length);
	if (step->operation >= MASKED_ADD)
		wqe->modifier = MODIFIER_4_BYTES + (step->length == 8);
}

static void add_inline(struct wqe *wqe, const struct step *step)
{
	struct {
		__be32 length;
		uint8_t bytes[LONGEST_INLINE];
	} segment = { htobe32(MLX5_INLINE_SEG | step->length) };

	memcpy(segment.bytes, step->after, step->length);
	wqe_add(wqe, &segment, sizeof(segment.length) + step->length);
}

static void post(struct own *qp, struct end *end, const struct step *step)
{
	static const uint8_t opcodes[OPERATIONS] = {
		MLX5_OPCODE_RDMA_WRITE, MLX5_OPCODE_RDMA_WRITE, MLX5_OPCODE_RDMA_READ,
		MLX5_OPCODE_ATOMIC_FA, MLX5_OPCODE_ATOMIC_CS, MLX5_OPCODE_ATOMIC_MASKED_FA,
		MLX5_OPCODE_ATOMIC_MASKED_CS,
	};
	struct wqe wqe = wqe_begin(qp, opcodes[step->operation]);

	memset(end->buffer, 0, step->length + 1);
	if (step->operation == PUT)
		memcpy(end->buffer, step->after, step->length);
	wqe_add_remote(&wqe, end->peer.buffer + step->offset, end->peer.rkey);
	if (step->operation >= ADD)
		add_operands(&wqe, step);
	if (step->operation == PUT_INLINE)
		add_inline(&wqe, step);
	else
		wqe_add_data(&wqe, sge_of(end->mr, 0, step->length));
	own_post(qp, &wqe, false);
}

/* Only a WQE behind the work is signalled, as when a GPU makes sure that its reads have landed. */
static void finish(struct own *qp, struct end *end, bool dump)
{
	struct wqe wqe = wqe_begin(qp, dump ? OPCODE_DUMP : MLX5_OPCODE_NOP);
	uint16_t index;

	if (dump)
		wqe_add_data(&wqe, sge_of(end->mr, 0, 1));
	index = own_post(qp, &wqe, true);
	own_ring(qp);
	own_wait(qp, index);
}

/* The driver has the card return 8 bytes in the host's order. 4 always come big-endian. */
static void check_result(struct end *end, const struct step *step)
{
	uint32_t *first = (uint32_t *)end->buffer;

	if (step->operation >= ADD && step->length == 4)
		*first = be32toh(*first);
	if (step->operation >= GET)
		check_bytes(end->buffer, step->before, step->length);
	check_equal(end->buffer[step->length], 0);
}

/* The requester's end lends only its buffer and its settings. */
static struct own *connect_sides(struct end *end, enum variant variant)
{
	bool dc = variant == OVER_DC || variant == COMPACT;
	struct address peer = end->self;
	struct own *qp = NULL;

	if (requester) {
		struct arena *arena = arena_open(end->dev, variant == IN_DMABUF);

		qp = own_make(qp_plan(arena, dc ? MLX5_QPC_ST_DCI : MLX5_QPC_ST_RC,
				      own_make(cq_plan(arena, true)), NULL));
		peer.send_qpn = peer.recv_qpn = qp->number;
	}
	exchange(&peer, sizeof(peer));
	end->peer = peer;
	if (requester)
		own_connect(qp, end);
	else if (!dc)
		end_connect(end, &peer);
	/* It has no room for a GRH. */
	if (requester && variant == COMPACT && !end->config.global) {
		qp->av.dqp_dct = htobe32(peer.recv_qpn);
		qp->av_bytes = COMPACT_AV;
	}
	return qp;
}

static void initiate(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	struct end *end = self->transport == RC ? end_create(dev, &config) : dc_open(dev);
	struct own *qp = connect_sides(end, self->variant);
	static struct step step;

	pattern_fill(image, BYTES, seed);
	memcpy(end->buffer, image, BYTES);
	meet();
	for (int i = 0; i < STEPS; i++) {
		draw(&step, i % OPERATIONS);
		if (!requester)
			continue;
		doing("step %d: operation %d on %u bytes", i, step.operation, step.length);
		post(qp, end, &step);
		finish(qp, end, i % 2);
		check_result(end, &step);
	}
	meet();
	if (!requester)
		check_bytes(end->buffer, image, BYTES);
}

const struct test_case gpu_cases[] = {
	{ "gpu/rc", PAIRED, initiate, RC, OVER_RC },
	{ "gpu/dc", PAIRED, initiate, RC_SRQ, OVER_DC },
	{ "gpu/dc-compact", PAIRED, initiate, RC_SRQ, COMPACT },
	{ "gpu/dmabuf", PAIRED, initiate, RC, IN_DMABUF },
	{}
};
