// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#include "ethernet/ethernet.h"

#define PAGE_BYTES 4096
/* So that every test's sequence numbers wrap. */
#define FIRST_PSN 0xfffffd

struct side *left, *right;

static struct side *side_of(struct engine *engine)
{
	return container_of(engine, struct side, engine);
}

static struct rig_qp *rig_qp(struct qp *qp)
{
	return container_of(qp, struct rig_qp, qp);
}

static GQueue *shared_receives(struct srq *srq)
{
	return &container_of(srq, struct rig_srq, srq)->receives;
}

static bool fetch_send(struct qp *qp, struct send_wr *wr)
{
	g_autofree struct send_wr *posted = g_queue_pop_head(&rig_qp(qp)->sends);

	if (!posted)
		return false;
	posted->index = wr->index;
	*wr = *posted;
	return true;
}

static bool take_receive(GQueue *queue, uint32_t index, struct recv_wr *wr)
{
	g_autofree struct sge *buffer = g_queue_pop_head(queue);

	if (buffer)
		*wr = (struct recv_wr){ .index = index, .sge_count = 1, .sges = { *buffer } };
	return buffer;
}

static bool fetch_recv(struct qp *qp, struct recv_wr *wr)
{
	return take_receive(&rig_qp(qp)->receives, qp->rq_index, wr);
}

static uint32_t srq_available(struct srq *srq)
{
	return shared_receives(srq)->length;
}

static void fetch_srq(struct srq *srq, struct recv_wr *wr)
{
	take_receive(shared_receives(srq), srq->consumed, wr);
}

static void write_cqe(struct cq *cq, const struct completion *completion)
{
	g_queue_push_tail(&side_of(cq->engine)->completions,
			  g_memdup2(completion, sizeof(*completion)));
}

static uint32_t cq_consumer(struct cq *cq)
{
	return side_of(cq->engine)->consumed;
}

static bool translate(struct engine *engine, struct mkey *mkey, uint64_t offset,
		      struct extent *extent)
{
	*extent = (struct extent){ offset, PAGE_BYTES - offset % PAGE_BYTES };
	return true;
}

static void qp_event(struct qp *qp, enum engine_event event)
{
	side_of(qp->engine)->events[event]++;
}

static void cq_event(struct cq *cq, enum engine_event event)
{
	side_of(cq->engine)->events[event]++;
}

static void srq_event(struct srq *srq, enum engine_event event)
{
	side_of(srq->engine)->events[event]++;
}

static bool admits_roce(struct engine *engine, struct port *port,
			const struct ethernet_headers *headers)
{
	return headers->destination == port->mac;
}

static bool loops_back(struct engine *engine, struct port *port, uint64_t mac)
{
	return mac == port->mac;
}

static void receive_frame(struct engine *engine, struct port *port, const struct frame *frame,
			  const struct ethernet_headers *headers)
{
	side_of(engine)->other_frames++;
}

/* Steers each frame straight to the sender's peer on the right. */
static enum wc_status send_frame(struct qp *qp, const struct send_wr *wr, const uint8_t *bytes,
				 uint32_t length)
{
	qp_receive_frame(qp_find(&right->engine, qp->attr.dest_qpn), bytes, length, &wire);
	return WC_SUCCESS;
}

static const struct engine_ops ops = {
	.fetch_send = fetch_send,
	.fetch_recv = fetch_recv,
	.srq_available = srq_available,
	.fetch_srq = fetch_srq,
	.write_cqe = write_cqe,
	.cq_consumer = cq_consumer,
	.translate = translate,
	.qp_event = qp_event,
	.cq_event = cq_event,
	.srq_event = srq_event,
	.admits_roce = admits_roce,
	.loops_back = loops_back,
	.receive_frame = receive_frame,
	.send_frame = send_frame,
};

struct mkey *key_new(struct side *side, const struct mkey *model)
{
	struct mkey *mkey = g_memdup2(model, sizeof(*model));

	g_assert_true(key_add(&side->engine, mkey));
	return mkey;
}

static struct side *side_new(uint16_t first_lid)
{
	struct side *side = g_new0(struct side, 1);
	uint64_t *words = g_malloc(MEMORY_BYTES);
	uint64_t step = 0x9e3779b97f4a7c15 * (2 * first_lid + 1);

	/* No two words are alike, so a copy from the wrong place shows. */
	for (size_t i = 0; i < MEMORY_BYTES / sizeof(*words); i++)
		words[i] = (i + 1) * step;
	side->memory = (uint8_t *)words;
	side->card.node = &side->node;
	side->node.ports = side->ports;
	for (unsigned int i = 0; i < ARRAY_SIZE(side->ports); i++)
		side->ports[i] = (struct port){
			.number = i + 1,
			.link_layer = LINK_INFINIBAND,
			.state = PORT_ACTIVE,
			.lid = first_lid + i,
			.pkey_count = 3,
			.pkeys = { 0xffff, 0x8002, 0x0002 },
		};

	engine_init(&side->engine, &ops, &side->card);
	side->cq.entries = 1 << 16;
	cq_add(&side->engine, &side->cq);
	key_new(side, &(struct mkey){ .key = KEY, .pd = PD, .access = ALL_ACCESS, .start = BASE,
				      .length = MEMORY_BYTES });
	return side;
}

static void qp_free(void *qp)
{
	qp_remove(qp);
	g_queue_clear_full(&rig_qp(qp)->sends, g_free);
	g_queue_clear_full(&rig_qp(qp)->receives, g_free);
	g_free(qp);
}

static void srq_free(void *srq)
{
	srq_remove(srq);
	g_queue_clear_full(shared_receives(srq), g_free);
	g_free(srq);
}

static void side_free(struct side *side)
{
	table_clear(&side->engine.qps, qp_free);
	table_clear(&side->engine.srqs, srq_free);
	g_assert_cmpuint(side->cq.users, ==, 0);
	cq_remove(&side->cq);
	table_clear(&side->engine.keys, g_free);
	engine_destroy(&side->engine);
	g_queue_clear_full(&side->completions, g_free);
	g_free(side->memory);
	g_free(side);
}

static void run_in_rig(const void *test)
{
	left = side_new(10);
	right = side_new(20);
	for (unsigned int i = 0; i < ARRAY_SIZE(left->ports); i++) {
		left->ports[i].peer = &right->ports[i];
		right->ports[i].peer = &left->ports[i];
	}
	wire = (struct wire){ .log = g_array_new(false, false, sizeof(struct packet)) };

	((void (*)(void))test)();

	expect_nothing(left);
	expect_nothing(right);
	g_assert_cmpuint(wire.violations, ==, 0);
	g_array_unref(wire.log);
	side_free(left);
	side_free(right);
}

void rig_test(const char *path, void (*test)(void))
{
	g_test_add_data_func(path, test, run_in_rig);
}

struct qp *qp_new(struct side *side, enum qp_type type, struct srq *srq)
{
	struct qp *qp = g_malloc0(sizeof(struct rig_qp));

	table_next_free(&side->engine.qps, side->ports[0].lid * 10, 1 << 24, &qp->qpn);
	qp->attr = (struct qp_attr){
		.type = type,
		.pd = PD,
		.send_cq = &side->cq,
		.recv_cq = &side->cq,
		.srq = srq,
		.fast_register = true,
		.qkey = type == QP_GSI ? QKEY_GSI : QKEY,
		.access = ALL_ACCESS,
		.mtu = MTU,
		.send_psn = FIRST_PSN,
		.recv_psn = FIRST_PSN,
		.max_reads_out = 4,
		.max_reads_in = 4,
		.min_rnr_timer = 1,
		.retry_count = 7,
		.path = { .port = 1, .ack_timeout = 1 },
	};
	qp_add(&side->engine, qp);
	qp_set_state(qp, QP_INIT);
	return qp;
}

void qp_aim(struct qp *qp, const struct qp *peer)
{
	qp->attr.dest_qpn = peer->qpn;
	qp->attr.path.dlid = side_of(peer->engine)->ports[0].lid;
}

void qp_start(struct qp *qp)
{
	qp_set_state(qp, QP_RTR);
	qp_set_state(qp, QP_RTS);
}

void pair_new(enum qp_type type, struct qp **a, struct qp **b)
{
	*a = qp_new(left, type, NULL);
	*b = qp_new(right, type, NULL);
	qp_aim(*a, *b);
	qp_aim(*b, *a);
	qp_start(*a);
	qp_start(*b);
}

struct srq *srq_new(struct side *side, bool xrc)
{
	struct srq *srq = g_malloc0(sizeof(struct rig_srq));

	table_next_free(&side->engine.srqs, 1, 1 << 24, &srq->srqn);
	srq->pd = PD;
	srq->cq = xrc ? &side->cq : NULL;
	srq_add(&side->engine, srq);
	return srq;
}

struct send_wr *work(enum wr_opcode opcode, struct sge local, uint32_t remote_offset)
{
	static struct send_wr wr;

	wr = (struct send_wr){
		.slots = 1,
		.opcode = opcode,
		.signaled = true,
		.remote_address = BASE + remote_offset,
		.rkey = KEY,
		.sge_count = 1,
		.sges = { local },
	};
	return &wr;
}

void post(struct qp *qp, const struct send_wr *wr)
{
	g_queue_push_tail(&rig_qp(qp)->sends, g_memdup2(wr, sizeof(*wr)));
	qp_doorbell(qp);
}

void post_receive(struct qp *qp, struct sge buffer)
{
	g_queue_push_tail(&rig_qp(qp)->receives, g_memdup2(&buffer, sizeof(buffer)));
}

void post_shared(struct srq *srq, struct sge buffer)
{
	g_queue_push_tail(shared_receives(srq), g_memdup2(&buffer, sizeof(buffer)));
}

void settle(void)
{
	while (g_main_context_iteration(NULL, false))
		;
}

struct completion expect(struct side *side, enum wc_status status)
{
	g_autofree struct completion *completion = NULL;

	while (!(completion = g_queue_pop_head(&side->completions)))
		g_main_context_iteration(NULL, true);
	side->consumed++;
	g_assert_cmphex(completion->status, ==, status);
	return *completion;
}

void expect_nothing(struct side *side)
{
	settle();
	g_assert_cmpuint(side->completions.length, ==, 0);
}

unsigned int count_packets(enum bth_operation operation)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < wire.log->len; i++)
		count += g_array_index(wire.log, struct packet, i).operation == operation;
	return count;
}

void assert_copied(uint32_t left_offset, uint32_t right_offset, uint32_t length)
{
	g_assert_cmpmem(left->memory + left_offset, length, right->memory + right_offset, length);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_packet_tests();
	add_connected_tests();
	add_error_tests();
	add_datagram_tests();
	add_roce_tests();
	add_key_tests();
	add_queue_tests();
	return g_test_run();
}
