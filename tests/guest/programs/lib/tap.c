// SPDX-License-Identifier: GPL-2.0
/* Raw-packet QPs, WQs and flows. */
#include <arpa/inet.h>
#include <infiniband/mlx4dv.h>

#include "frame.h"

uint32_t tap_buffers = TAP_DEPTH;

/* The slot after the last is for sending. */
static size_t offset_of(uint32_t slot)
{
	return (slot < TAP_DEPTH ? slot % tap_buffers : tap_buffers) * FRAME_SLOT;
}

static void *slot_of(const struct tap *tap, uint32_t slot)
{
	return tap->mr->addr + offset_of(slot);
}

static void post_slot(struct tap *tap, uint32_t slot)
{
	struct ibv_sge sge = sge_of(tap->mr, offset_of(slot), FRAME_SLOT);
	struct ibv_recv_wr wr = { .wr_id = slot, .sg_list = &sge, .num_sge = 1 }, *bad;

	must(tap->wq ? ibv_post_wq_recv(tap->wq, &wr, &bad) : ibv_post_recv(tap->qp, &wr, &bad));
}

static struct tap *tap_alloc(struct device *dev)
{
	struct tap *tap = made(calloc(1, sizeof(*tap)));

	require(is_roce(dev), "not an Ethernet port");
	tap->cq = cq_create(dev, TAP_DEPTH, 0);
	tap->mr = region_create(dev->pd, (tap_buffers + 1) * FRAME_SLOT, IBV_ACCESS_LOCAL_WRITE);
	return tap;
}

static void tap_fill(struct tap *tap)
{
	for (uint32_t slot = 0; slot < TAP_DEPTH; slot++)
		post_slot(tap, slot);
}

static void raise_to_rtr(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = chosen.port };

	must(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PORT));
	qp_move(qp, IBV_QPS_RTR);
}

struct tap *tap_open(struct device *dev, uint32_t create_flags)
{
	struct tap *tap = tap_alloc(dev);
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.send_cq = tap->send_cq = cq_create(dev, 4, 0),
		.recv_cq = tap->cq,
		.cap = { 4, TAP_DEPTH, 1, 1 },
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS,
		.pd = dev->pd,
		.create_flags = create_flags,
	};

	tap->qp = made(ibv_create_qp_ex(dev->context, &init));
	raise_to_rtr(tap->qp);
	qp_move(tap->qp, IBV_QPS_RTS);
	tap_fill(tap);
	return tap;
}

struct tap *tap_open_wq(struct device *dev, uint8_t log_run)
{
	struct tap *tap = tap_alloc(dev);
	struct ibv_wq_init_attr init = {
		.wq_type = IBV_WQT_RQ, .max_wr = TAP_DEPTH, .max_sge = 1, .pd = dev->pd, .cq = tap->cq,
	};
	struct ibv_wq_attr ready = { .attr_mask = IBV_WQ_ATTR_STATE, .wq_state = IBV_WQS_RDY };

	if (!device_is_mlx5(dev->context->device))
		must(mlx4dv_set_context_attr(dev->context, MLX4DV_SET_CTX_ATTR_LOG_WQS_RANGE_SZ,
					     &log_run));
	tap->wq = made(ibv_create_wq(dev->context, &init));
	must(ibv_modify_wq(tap->wq, &ready));
	tap_fill(tap);
	return tap;
}

void tap_close(struct tap *tap)
{
	must(tap->wq ? ibv_destroy_wq(tap->wq) : ibv_destroy_qp(tap->qp));
	must(ibv_dereg_mr(tap->mr));
	cq_destroy(tap->cq);
	if (tap->send_cq)
		cq_destroy(tap->send_cq);
	free(tap);
}

void tap_send(struct tap *tap, const struct frame *frame)
{
	struct ibv_sge sge = sge_of(tap->mr, offset_of(TAP_DEPTH), frame->length);
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED, .sg_list = &sge, .num_sge = 1,
	};

	frame_write(frame, slot_of(tap, TAP_DEPTH));
	must(ibv_post_send(tap->qp, &wr, &bad));
	expect_ok(tap->send_cq);
}

void tap_expect(struct tap *tap, const struct frame *frame)
{
	bool ours;

	do {
		struct ibv_wc wc = expect_ok(tap->cq);

		check_equal(wc.wr_id, tap->next++ % TAP_DEPTH);
		ours = frame_is_ours(slot_of(tap, wc.wr_id), wc.byte_len);
		if (ours)
			check_frame(slot_of(tap, wc.wr_id), wc.byte_len, frame);
		post_slot(tap, wc.wr_id);
	} while (!ours);
}

struct ibv_qp *taps_join(struct device *dev, struct tap **taps, int log_count,
			 const uint8_t key[RSS_KEY_BYTES])
{
	struct ibv_wq *wqs[1 << log_count];
	struct ibv_rwq_ind_table_init_attr table = { log_count, wqs };
	struct ibv_qp_init_attr_ex init = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.pd = dev->pd,
		.rx_hash_conf = {
			IBV_RX_HASH_FUNC_TOEPLITZ, RSS_KEY_BYTES, (uint8_t *)key,
			IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4 |
			IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP,
		},
	};
	struct ibv_qp *qp;

	for (size_t i = 0; i < ARRAY_SIZE(wqs); i++)
		wqs[i] = taps[i]->wq;
	taps[0]->table = made(ibv_create_rwq_ind_table(dev->context, &table));
	init.rwq_ind_tbl = taps[0]->table;
	qp = made(ibv_create_qp_ex(dev->context, &init));
	if (!device_is_mlx5(dev->context->device))
		raise_to_rtr(qp);
	return qp;
}

/* The specifications follow the attributes, each at its own size. */
struct rule {
	struct ibv_flow_attr attr;
	uint8_t specs[4 * sizeof(struct ibv_flow_spec)];
};

static struct ibv_flow_spec *add_spec(struct rule *rule, enum ibv_flow_spec_type type, size_t size)
{
	struct ibv_flow_spec *spec = (void *)rule + rule->attr.size;

	spec->hdr.type = type;
	spec->hdr.size = size;
	rule->attr.size += size;
	rule->attr.num_of_specs++;
	return spec;
}

#define ADD(rule, type, name) \
	(&add_spec(rule, IBV_FLOW_SPEC_##type, sizeof(struct ibv_flow_spec_##name))->name)

static void match_link(struct rule *rule, const struct frame *like, int match)
{
	struct ibv_flow_spec_eth *eth = ADD(rule, ETH, eth);

	if (match & MATCH_MAC) {
		memcpy(eth->val.dst_mac, like->to, ETH_ALEN);
		memset(eth->mask.dst_mac, 0xff, ETH_ALEN);
	}
	if (match & MATCH_VLAN) {
		eth->val.vlan_tag = htons(like->vlan);
		eth->mask.vlan_tag = htons(0xfff);
	}
}

static void match_host(struct rule *rule, const struct frame *like)
{
	if (like->ipv6) {
		struct ibv_flow_spec_ipv6 *ip = ADD(rule, IPV6, ipv6);

		ip->val.src_ip[15] = like->host;
		ip->mask.src_ip[15] = 0xff;
	} else {
		struct ibv_flow_spec_ipv4 *ip = ADD(rule, IPV4, ipv4);

		ip->val.src_ip = htonl(like->host);
		ip->mask.src_ip = htonl(0xff);
	}
}

static void match_port(struct rule *rule, const struct frame *like)
{
	struct ibv_flow_spec_tcp_udp *ports = like->protocol == IPPROTO_TCP ?
		ADD(rule, TCP, tcp_udp) : ADD(rule, UDP, tcp_udp);

	ports->val.dst_port = htons(like->port);
	ports->mask.dst_port = 0xffff;
}

struct ibv_flow *flow_try(struct ibv_qp *qp, const struct frame *like, int match, int priority)
{
	struct rule rule = {
		.attr = {
			.size = sizeof(rule.attr),
			.priority = priority,
			.port = chosen.port,
			.flags = match & THEN_PASS_ON ? IBV_FLOW_ATTR_FLAGS_DONT_TRAP : 0,
		},
	};

	match_link(&rule, like, match);
	if (match & MATCH_HOST)
		match_host(&rule, like);
	if (match & MATCH_PORT)
		match_port(&rule, like);
	if (match & THEN_DROP)
		add_spec(&rule, IBV_FLOW_SPEC_ACTION_DROP, sizeof(struct ibv_flow_spec_action_drop));
	return ibv_create_flow(qp, &rule.attr);
}
