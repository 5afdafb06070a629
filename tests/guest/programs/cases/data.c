// SPDX-License-Identifier: GPL-2.0
/*
 * Every byte of every opcode on every transport.
 *
 * Both sides derive the same plan from the seed. A round is a few messages, each
 * in a slot of its own at both ends. Each side works out what its slots must
 * hold afterwards, the gaps between SGEs included, and compares.
 */
#include <arpa/inet.h>

#include "case.h"

#define SLOTS 6
#define SGES 5
#define LONGEST 66000
#define SLOT_BYTES (20 * PAGE)
#define INLINE_BYTES 180
#define MARGIN 64
#define DEPTH 8

struct piece {
	uint32_t offset;
	uint32_t length;
};

struct layout {
	int count;
	struct piece pieces[SGES];
	uint32_t begin, end;	/* the pieces, and a margin around them */
};

struct message {
	uint32_t length;
	uint32_t immediate;
	uint64_t seed;
	int flags;
	struct layout requester, responder;
};

struct stream {
	struct end *end;
	enum ibv_wr_opcode opcode;
	uint64_t random;
	uint32_t longest;
	uint32_t header;	/* room for a GRH, before what is received */
	uint8_t *image;		/* what the buffer must come to hold */
	int count;
	struct message messages[SLOTS];
};

static bool is_send(const struct stream *s)
{
	return s->opcode == IBV_WR_SEND || s->opcode == IBV_WR_SEND_WITH_IMM;
}

static bool has_immediate(const struct stream *s)
{
	return s->opcode == IBV_WR_SEND_WITH_IMM ||
	       s->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static bool takes_receive(const struct stream *s)
{
	return is_send(s) || has_immediate(s);
}

/* Cuts the bytes into pieces, the first of which is on or just before a page. */
static struct layout scatter(struct stream *s, uint32_t length, int count)
{
	uint32_t at = s->count * SLOT_BYTES + PAGE;
	struct layout layout = { .count = MIN(count, length) };

	if (random_below(&s->random, 4))
		at -= random_below(&s->random, 100);
	layout.begin = at - MARGIN;
	for (int i = 0; i < layout.count; i++) {
		uint32_t later = layout.count - 1 - i;
		uint32_t bytes = length;

		if (later)
			bytes = 1 + random_below(&s->random, length - later);
		layout.pieces[i] = (struct piece){ at, bytes };
		at += bytes + 1 + random_below(&s->random, 200);
		length -= bytes;
	}
	layout.end = at + MARGIN;
	return layout;
}

/* Copies bytes to their places in a layout, after its first "skip" bytes. */
static void lay_out(uint8_t *buffer, const struct layout *layout, uint32_t skip,
		    const uint8_t *bytes, uint32_t length)
{
	for (int i = 0; i < layout->count; i++) {
		const struct piece *piece = &layout->pieces[i];
		uint32_t skipped = MIN(skip, piece->length);
		uint32_t part = MIN(length, piece->length - skipped);

		memcpy(buffer + piece->offset + skipped, bytes, part);
		skip -= skipped;
		bytes += part;
		length -= part;
	}
}

static const struct layout *own_layout(const struct message *m)
{
	return requester ? &m->requester : &m->responder;
}

static int own_sges(struct stream *s, const struct message *m,
		    struct ibv_sge *list)
{
	const struct layout *layout = own_layout(m);

	for (int i = 0; i < layout->count; i++)
		list[i] = sge_of(s->end->mr, layout->pieces[i].offset,
				 layout->pieces[i].length);
	return layout->count;
}

static void prepare(struct stream *s, int slot)
{
	const struct message *m = &s->messages[slot];
	const struct layout *layout = own_layout(m);
	uint32_t span = layout->end - layout->begin;
	static uint8_t payload[LONGEST];
	struct ibv_sge list[SGES];

	pattern_fill(payload, m->length, m->seed);
	pattern_fill(s->image + layout->begin, span, ~m->seed + requester);
	memcpy(s->end->buffer + layout->begin, s->image + layout->begin, span);
	lay_out(s->image, layout, requester ? 0 : s->header, payload, m->length);
	if (requester != (s->opcode == IBV_WR_RDMA_READ))
		lay_out(s->end->buffer, layout, 0, payload, m->length);

	if (!requester && takes_receive(s))
		post_recv_list(s->end, slot, list,
			       is_send(s) ? own_sges(s, m, list) : 0);
}

static void describe(const struct stream *s, const struct message *m)
{
	doing("MTU %d, %u bytes%s, %d SGEs at %#x and %d at %#x",
	      128 << s->end->config.mtu, m->length,
	      m->flags & IBV_SEND_INLINE ? " inline" : "",
	      m->requester.count, m->requester.pieces[0].offset,
	      m->responder.count, m->responder.pieces[0].offset);
}

static void check_slot(struct stream *s, const struct message *m)
{
	static const uint8_t blank[GRH_BYTES];
	const struct layout *layout = own_layout(m);

	/* Without a GRH, what its place holds is undefined. */
	if (!requester) {
		lay_out(s->end->buffer, layout, 0, blank, s->header);
		lay_out(s->image, layout, 0, blank, s->header);
	}
	check_bytes(s->end->buffer + layout->begin, s->image + layout->begin,
		    layout->end - layout->begin);
}

/* Posted singly, a request may go by BlueFlame; a list rings one doorbell. */
static void post_round(struct stream *s, bool as_list)
{
	struct ibv_sge lists[SLOTS][SGES];
	struct work works[SLOTS];

	for (int i = 0; i < s->count; i++) {
		const struct message *m = &s->messages[i];
		struct ibv_send_wr *wr = &works[i].wr;

		works[i] = work_of(s->end, s->opcode, m->responder.pieces[0].offset, 0);
		wr->wr_id = i;
		wr->send_flags = m->flags;
		wr->imm_data = has_immediate(s) ? htonl(m->immediate) : 0;
		wr->sg_list = lists[i];
		wr->num_sge = own_sges(s, m, lists[i]);
		if (!as_list)
			post_chain(s->end, wr);
		else if (i)
			works[i - 1].wr.next = wr;
	}
	if (as_list)
		post_chain(s->end, &works[0].wr);
}

static void check_sent(struct stream *s, int slot)
{
	struct ibv_wc wc = expect_ok(s->end->send_cq);

	check_equal(wc.wr_id, slot);
	check_equal(wc.qp_num, s->end->qp->qp_num);
	if (s->opcode == IBV_WR_RDMA_READ) {
		check_equal(wc.opcode, IBV_WC_RDMA_READ);
		check_equal(wc.byte_len, s->messages[slot].length);
	} else {
		check_equal(wc.opcode, is_send(s) ? IBV_WC_SEND : IBV_WC_RDMA_WRITE);
	}
}

static void check_received(struct stream *s, int slot)
{
	const struct message *m = &s->messages[slot];
	struct ibv_wc wc = expect_ok(s->end->recv_cq);

	check_equal(wc.wr_id, slot);
	check_equal(wc.opcode, is_send(s) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
	check_equal(wc.byte_len, s->header + m->length);
	check_equal(wc.qp_num, s->end->recv_qp->qp_num);
	check_equal(!!(wc.wc_flags & IBV_WC_WITH_IMM), has_immediate(s));
	if (has_immediate(s))
		check_equal(ntohl(wc.imm_data), m->immediate);
	if (is_datagram(s->end))
		check_equal(wc.src_qp, s->end->peer.send_qpn);
}

/* An empty send tells the responder that plain reads and writes are over. */
static void mark_end_of_round(struct stream *s)
{
	struct work marker = work_of(s->end, IBV_WR_SEND, 0, 0);

	if (requester) {
		if (s->opcode == IBV_WR_RDMA_READ)
			marker.wr.send_flags |= IBV_SEND_FENCE;
		marker.wr.wr_id = SLOTS;
		work_post(s->end, marker);
	} else {
		check_equal(expect_ok(s->end->recv_cq).byte_len, 0);
	}
}

static void run_round(struct stream *s)
{
	bool as_list = random_below(&s->random, 2);

	s->messages[s->count - 1].flags |= IBV_SEND_SIGNALED;
	for (int i = 0; i < s->count; i++)
		prepare(s, i);
	if (!requester && !takes_receive(s))
		post_recv(s->end, SLOTS, 0);
	meet();

	describe(s, s->messages);
	if (requester)
		post_round(s, as_list);
	if (!takes_receive(s))
		mark_end_of_round(s);
	for (int i = 0; i < s->count; i++) {
		describe(s, &s->messages[i]);
		if (requester && s->messages[i].flags & IBV_SEND_SIGNALED)
			check_sent(s, i);
		else if (!requester && takes_receive(s))
			check_received(s, i);
	}
	if (requester && !takes_receive(s))
		check_equal(expect_ok(s->end->send_cq).wr_id, SLOTS);
	for (int i = 0; i < s->count; i++) {
		describe(s, &s->messages[i]);
		check_slot(s, &s->messages[i]);
	}
	s->count = 0;
}

static void add_message(struct stream *s, uint32_t length, int sges, int flags)
{
	struct message *m = &s->messages[s->count];

	if (length > s->longest)
		return;
	m->length = length;
	m->seed = random_next(&s->random);
	m->immediate = random_next(&s->random);
	m->flags = flags | (random_below(&s->random, 3) ? IBV_SEND_SIGNALED : 0);
	m->requester = scatter(s, length, sges);
	if (is_send(s)) {
		uint32_t room = s->header + length + random_below(&s->random, 3) * 9;

		m->responder = scatter(s, room, 1 + random_below(&s->random, SGES));
	} else {
		m->responder = scatter(s, length, 1);
	}
	if (++s->count == SLOTS)
		run_round(s);
}

/* Some 60 messages, which take each queue and CQ round its ring. */
static void run_plan(struct stream *s, uint32_t mtu)
{
	/* 32 and 64 are where mlx5 stops scattering into the CQE. */
	const uint32_t edges[] = { 1, 4, 32, 64, mtu, 2 * mtu, PAGE, 65536 };

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		for (int step = -1; step <= 1; step++)
			add_message(s, edges[i] + step, 1, 0);
	for (int i = 0; i < 20; i++)
		add_message(s, 1 + random_below(&s->random, MIN(s->longest, 3 * PAGE)),
			    2 + i % (SGES - 1), 0);
	for (int i = 0; i < 16 && s->opcode != IBV_WR_RDMA_READ; i++)
		add_message(s, i ? 1 + random_below(&s->random, INLINE_BYTES) : INLINE_BYTES,
			    1 + i % SGES, IBV_SEND_INLINE);
	if (s->count)
		run_round(s);
}

static void run_connection(struct device *dev, const struct test_case *self,
			   enum ibv_mtu mtu)
{
	struct end_config config = end_defaults(dev, self->transport);
	struct stream s = { .opcode = self->variant, .random = seed + mtu };

	config.cap = (struct ibv_qp_cap){ DEPTH, DEPTH, SGES, SGES, INLINE_BYTES };
	config.buffer_bytes = SLOTS * SLOT_BYTES;
	config.mtu = mtu;
	s.end = pair_create(dev, &config);
	s.image = pages_alloc(config.buffer_bytes);
	s.longest = is_datagram(s.end) ? 128 << mtu : LONGEST;
	s.header = is_datagram(s.end) ? GRH_BYTES : 0;

	run_plan(&s, 128 << mtu);
	meet();
	expect_empty(s.end->send_cq);
	expect_empty(s.end->recv_cq);
	end_destroy(s.end);
}

static void every_byte(struct device *dev, const struct test_case *self)
{
	run_connection(dev, self, IBV_MTU_256);
	run_connection(dev, self, agree_on(dev->port.active_mtu));
}

const struct test_case data_cases[] = {
	{ "data/rc/send", PAIRED, every_byte, RC, IBV_WR_SEND },
	{ "data/rc/send-imm", PAIRED, every_byte, RC, IBV_WR_SEND_WITH_IMM },
	{ "data/rc/write", PAIRED, every_byte, RC, IBV_WR_RDMA_WRITE },
	{ "data/rc/write-imm", PAIRED, every_byte, RC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "data/rc/read", PAIRED, every_byte, RC, IBV_WR_RDMA_READ },
	{ "data/uc/send", PAIRED, every_byte, UC, IBV_WR_SEND },
	{ "data/uc/send-imm", PAIRED, every_byte, UC, IBV_WR_SEND_WITH_IMM },
	{ "data/uc/write", PAIRED, every_byte, UC, IBV_WR_RDMA_WRITE },
	{ "data/uc/write-imm", PAIRED, every_byte, UC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "data/ud/send", PAIRED, every_byte, UD, IBV_WR_SEND },
	{ "data/ud/send-imm", PAIRED, every_byte, UD, IBV_WR_SEND_WITH_IMM },
	{ "data/xrc/send", PAIRED, every_byte, XRC, IBV_WR_SEND },
	{ "data/xrc/send-imm", PAIRED, every_byte, XRC, IBV_WR_SEND_WITH_IMM },
	{ "data/xrc/write", PAIRED, every_byte, XRC, IBV_WR_RDMA_WRITE },
	{ "data/xrc/write-imm", PAIRED, every_byte, XRC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "data/xrc/read", PAIRED, every_byte, XRC, IBV_WR_RDMA_READ },
	{ "data/srq/send", PAIRED, every_byte, RC_SRQ, IBV_WR_SEND },
	{ "data/srq/send-imm", PAIRED, every_byte, RC_SRQ, IBV_WR_SEND_WITH_IMM },
	{ "data/srq/write-imm", PAIRED, every_byte, RC_SRQ, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "data/srq/ud-send", PAIRED, every_byte, UD_SRQ, IBV_WR_SEND },
	{}
};
