// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 DEVX commands
 *
 * One table lists the commands that a process may send. A row says by which method
 * the command may come, what object it makes or is about, and has a rule for each
 * field that could reach beyond the process. An object's type gives the command that
 * destroys it, which only the kernel sends.
 *
 * The check does no I/O and knows no owners. It lists the objects that a command
 * names, and its caller looks them up.
 */
#include <linux/mlx5/cq.h>
#include <linux/mlx5/qp.h>

#include <connectx/mlx5/devx.h>

#include "priv.h"

enum cx_mlx5_rule_kind {
	CX_MLX5_FORCED,		/* the kernel writes @value over it */
	CX_MLX5_ONE_OF,		/* @value has a bit for each value that it may have */
	CX_MLX5_WITHIN,		/* @value has the bits that it may have */
	CX_MLX5_NAMES,		/* an object of the type @value */
	CX_MLX5_SUBJECT,	/* the object that the command is about */
};

/* For a field within one word of the command. */
struct cx_mlx5_devx_rule {
	const char *field;
	u16 at;
	u8 bits;
	u8 kind;
	u32 value;
	/* Optional: whether the card will not use the object, so that a zero names none. */
	bool (*unused)(const void *in);
};

/* Each list of rules is written with LAYOUT as the name of its command. */
#define OFFSET(layout, field)	__mlx5_bit_off(layout, field)
#define BITS(layout, field)	__mlx5_bit_sz(layout, field)
#define FIELD(name)		.field = #name, .at = OFFSET(LAYOUT, name), .bits = BITS(LAYOUT, name)
/* For a field that Linux's header lacks, as UCX's and DPDK's have it. */
#define PLACE(part, name, bit, width) \
	.field = #name, .at = OFFSET(LAYOUT, part) + (bit), .bits = (width)
#define GET(field)		CX_GET(LAYOUT, field)
#define CX_GET(layout, field)	MLX5_GET(layout, in, field)

#define RULES(...)		__VA_ARGS__
#define SET(field)		{ FIELD(field), CX_MLX5_FORCED, 1 }
#define CLEAR(field)		{ FIELD(field), CX_MLX5_FORCED, 0 }
#define CLEAR_AT(...)		{ PLACE(__VA_ARGS__), CX_MLX5_FORCED, 0 }
#define CLEAR_64(field)		RULES(CLEAR_AT(field, field, 0, 32), CLEAR_AT(field, field, 32, 32))
#define ONE_OF(field, values)	{ FIELD(field), CX_MLX5_ONE_OF, values }
#define ZERO(field)		{ FIELD(field), CX_MLX5_WITHIN, 0 }
#define ZERO_AT(...)		{ PLACE(__VA_ARGS__), CX_MLX5_WITHIN, 0 }
#define NAMES(field, type, ...)	{ FIELD(field), CX_MLX5_NAMES, CX_MLX5_##type, __VA_ARGS__ }
#define UMEM_AT(part, field, at, ...) \
	{ PLACE(part, field, at, 32), CX_MLX5_NAMES, CX_MLX5_UMEM, __VA_ARGS__ }
#define SUBJECT(field)		{ FIELD(field), CX_MLX5_SUBJECT }

/* A ring and its doorbell record lie in registered memory, and not at bus addresses. */
#define RING(unused) \
	RULES(SET(ctx.wq.wq_umem_valid), UMEM_AT(ctx.wq, wq_umem_id, 0x160, unused), \
	      SET(ctx.wq.dbr_umem_valid), UMEM_AT(ctx.wq, dbr_umem_id, 0x140, unused), \
	      NAMES(ctx.wq.pd, PD, unused), ZERO(ctx.wq.shampo_enable))

static bool cx_mlx5_always(const void *in)
{
	return true;
}

static const struct cx_mlx5_devx_rule cx_mlx5_no_rules[] = { {} };

/* Whatever its name there, this bit asks about another function. */
#define LAYOUT query_nic_vport_context_in
static const struct cx_mlx5_devx_rule cx_mlx5_own_function[] = { ZERO(other_vport), {} };

#undef LAYOUT
#define LAYOUT query_q_counter_in
static const struct cx_mlx5_devx_rule cx_mlx5_query_q_counter[] = {
	SUBJECT(counter_set_id), ZERO_AT(opcode, other_vport, 0x40, 32),
	{}
};

#undef LAYOUT
#define LAYOUT create_cq_in
static const struct cx_mlx5_devx_rule cx_mlx5_create_cq[] = {
	SET(cq_umem_valid), UMEM_AT(opcode, cq_umem_id, 0x2c0),
	SET(cq_context.dbr_umem_valid), UMEM_AT(cq_context, dbr_umem_id, 0x20),
	NAMES(cq_context.uar_page, UAR), ZERO(cq_context.apu_cq),
	{}
};

/* Its moderation. An op_mod of zero keeps it from moving to another ring. */
#undef LAYOUT
#define LAYOUT modify_cq_in
static const struct cx_mlx5_devx_rule cx_mlx5_modify_cq[] = {
	SUBJECT(cqn), SET(cq_umem_valid), CLEAR_64(cq_context.dbr_addr),
	{ FIELD(modify_field_select_resize_field_select), CX_MLX5_WITHIN,
	  MLX5_CQ_MODIFY_PERIOD | MLX5_CQ_MODIFY_COUNT | MLX5_CQ_MODIFY_OVERRUN },
	{}
};

/* These let requests name bus addresses, or come from another QP's number. */
#define UNPRIVILEGED_QP \
	RULES(ZERO(qpc.rlky), ZERO(qpc.fre), ZERO(qpc.deth_sqpn), CLEAR(qpc.xrcd), \
	      ONE_OF(qpc.st, BIT(MLX5_QP_ST_RC) | BIT(MLX5_QP_ST_UC) | BIT(MLX5_QP_ST_UD) | \
			     BIT(MLX5_QP_ST_DCI)), \
	      NAMES(qpc.counter_set_id, Q_COUNTER, cx_mlx5_always))

#undef LAYOUT
#define LAYOUT create_qp_in
static bool cx_mlx5_qp_never_sends(const void *in)
{
	return GET(qpc.no_sq);
}

static bool cx_mlx5_qp_never_receives(const void *in)
{
	return GET(qpc.st) == MLX5_QP_ST_DCI || GET(qpc.rq_type) == MLX5_ZERO_LEN_RQ;
}

static bool cx_mlx5_qp_has_no_srq(const void *in)
{
	return cx_mlx5_qp_never_receives(in) || GET(qpc.rq_type) == MLX5_NON_ZERO_RQ;
}

/* It has no receive ring, and its send_dbr_mode says that doorbells alone count requests. */
static bool cx_mlx5_qp_has_no_record(const void *in)
{
	const u8 *mode = in + MLX5_BYTE_OFF(create_qp_in, qpc.user_index) - 1;

	return *mode >> 6 && GET(qpc.rq_type) != MLX5_NON_ZERO_RQ;
}

static const struct cx_mlx5_devx_rule cx_mlx5_create_qp[] = {
	UNPRIVILEGED_QP, ZERO_AT(opcode, input_qpn, 0x40, 32),
	SET(wq_umem_valid), UMEM_AT(wq_umem_valid, wq_umem_id, -32), SET(qpc.dbr_umem_valid),
	UMEM_AT(qpc, dbr_umem_id, 0x720, cx_mlx5_qp_has_no_record),
	NAMES(qpc.pd, PD), NAMES(qpc.uar_page, UAR),
	NAMES(qpc.cqn_snd, CQ, cx_mlx5_qp_never_sends),
	NAMES(qpc.cqn_rcv, CQ, cx_mlx5_qp_never_receives),
	NAMES(qpc.srqn_rmpn_xrqn, RMP, cx_mlx5_qp_has_no_srq),
	{}
};

/* A QP keeps the objects that it was made with. Programs leave these fields zero. */
#undef LAYOUT
#define LAYOUT rst2init_qp_in
static const struct cx_mlx5_devx_rule cx_mlx5_modify_qp[] = {
	SUBJECT(qpn), UNPRIVILEGED_QP, ZERO_AT(opcode, qpc_ext, 0x40, 1),
	CLEAR(qpc.pd), CLEAR(qpc.uar_page), CLEAR(qpc.cqn_snd), CLEAR(qpc.cqn_rcv),
	CLEAR(qpc.srqn_rmpn_xrqn), CLEAR_64(qpc.dbr_addr),
	CLEAR_AT(qpc, dbr_umem_id, 0x720, 32),
	{}
};

/* For each command whose only input is an object's number. */
#undef LAYOUT
#define LAYOUT query_qp_in
static const struct cx_mlx5_devx_rule cx_mlx5_by_number[] = {
	SUBJECT(qpn), ZERO_AT(opcode, flags, 0x40, 8),
	{}
};

#undef LAYOUT
#define LAYOUT create_dct_in
static const struct cx_mlx5_devx_rule cx_mlx5_create_dct[] = {
	ZERO(dct_context_entry.rlky), NAMES(dct_context_entry.pd, PD),
	NAMES(dct_context_entry.cqn, CQ), NAMES(dct_context_entry.srqn_xrqn, RMP),
	NAMES(dct_context_entry.counter_set_id, Q_COUNTER, cx_mlx5_always),
	{}
};

#undef LAYOUT
#define LAYOUT create_rmp_in
static const struct cx_mlx5_devx_rule cx_mlx5_create_rmp[] = {
	RING(NULL), NAMES(ctx.wq.uar_page, UAR, cx_mlx5_always),
	{}
};

#undef LAYOUT
#define LAYOUT create_psv_in
static const struct cx_mlx5_devx_rule cx_mlx5_create_psv[] = {
	ONE_OF(num_psv, BIT(1)), NAMES(pd, PD),
	{}
};

/* A key lists other keys, or covers registered memory. */
#undef LAYOUT
#define LAYOUT create_mkey_in
static bool cx_mlx5_mkey_is_indirect(const void *in)
{
	return GET(memory_key_mkey_entry.access_mode_1_0) != MLX5_MKC_ACCESS_MODE_MTT;
}

static const struct cx_mlx5_devx_rule cx_mlx5_create_mkey[] = {
	ZERO(memory_key_mkey_entry.access_mode_4_2),
	ONE_OF(memory_key_mkey_entry.access_mode_1_0, BIT(MLX5_MKC_ACCESS_MODE_MTT) |
	       BIT(MLX5_MKC_ACCESS_MODE_KLMS) | BIT(MLX5_MKC_ACCESS_MODE_KSM)),
	ZERO_AT(opcode, data_direct, 0x62, 30),
	UMEM_AT(opcode, mkey_umem_id, 0x320, cx_mlx5_mkey_is_indirect),
	NAMES(memory_key_mkey_entry.pd, PD),
	{ FIELD(memory_key_mkey_entry.qpn), CX_MLX5_FORCED, CX_MLX5_NUMBER_MASK },
	{}
};

#undef LAYOUT
#define LAYOUT create_tis_in
static const struct cx_mlx5_devx_rule cx_mlx5_create_tis[] = {
	NAMES(ctx.transport_domain, TRANSPORT_DOMAIN), NAMES(ctx.pd, PD, cx_mlx5_always),
	ZERO(ctx.underlay_qpn), ZERO(ctx.tls_en),
	{}
};

#undef LAYOUT
#define LAYOUT create_sq_in
static bool cx_mlx5_sq_has_no_tis(const void *in)
{
	return !GET(ctx.tis_lst_sz);
}

#define UNPRIVILEGED_SQ \
	RULES(ZERO(ctx.rlky), ZERO(ctx.fre), ZERO(ctx.reg_umr), ZERO(ctx.hairpin), \
	      ZERO(ctx.hairpin_peer_rq), ZERO(ctx.ts_cqe_to_dest_cqn), \
	      ZERO(ctx.qos_queue_group_id), ZERO(ctx.packet_pacing_rate_limit_index))

static const struct cx_mlx5_devx_rule cx_mlx5_create_sq[] = {
	UNPRIVILEGED_SQ, RING(NULL), NAMES(ctx.wq.uar_page, UAR), NAMES(ctx.cqn, CQ),
	ONE_OF(ctx.tis_lst_sz, BIT(0) | BIT(1)), NAMES(ctx.tis_num_0, TIS, cx_mlx5_sq_has_no_tis),
	{}
};

/* Its state alone. */
#undef LAYOUT
#define LAYOUT modify_sq_in
static const struct cx_mlx5_devx_rule cx_mlx5_modify_sq[] = {
	SUBJECT(sqn), UNPRIVILEGED_SQ, CLEAR_64(ctx.wq.dbr_addr),
	ZERO_AT(modify_bitmask, modify_bitmask, 0, 32),
	ZERO_AT(modify_bitmask, modify_bitmask, 32, 32),
	{}
};

#undef LAYOUT
#define LAYOUT create_rq_in
static bool cx_mlx5_rq_has_ring(const void *in)
{
	return GET(ctx.mem_rq_type) == MLX5_RQC_MEM_RQ_TYPE_MEMORY_RQ_INLINE;
}

static bool cx_mlx5_rq_has_no_ring(const void *in)
{
	return !cx_mlx5_rq_has_ring(in);
}

#define UNPRIVILEGED_RQ \
	RULES(ZERO(ctx.rlky), ZERO(ctx.hairpin), ZERO(ctx.hairpin_peer_sq), \
	      NAMES(ctx.counter_set_id, Q_COUNTER, cx_mlx5_always))

static const struct cx_mlx5_devx_rule cx_mlx5_create_rq[] = {
	UNPRIVILEGED_RQ, RING(cx_mlx5_rq_has_no_ring), NAMES(ctx.wq.uar_page, UAR, cx_mlx5_always),
	NAMES(ctx.cqn, CQ), NAMES(ctx.rmpn, RMP, cx_mlx5_rq_has_ring),
	{}
};

/* Its state, its limit, what it strips from frames, and its counters. */
#undef LAYOUT
#define LAYOUT modify_rq_in
static const struct cx_mlx5_devx_rule cx_mlx5_modify_rq[] = {
	SUBJECT(rqn), UNPRIVILEGED_RQ, CLEAR_64(ctx.wq.dbr_addr),
	ZERO_AT(modify_bitmask, modify_bitmask, 0, 32),
	ZERO_AT(modify_bitmask, modify_bitmask, 32, 28),
	{}
};

#undef LAYOUT
#define LAYOUT create_rqt_in
static const struct cx_mlx5_devx_rule cx_mlx5_create_rqt[] = {
	ZERO(rqt_context.list_q_type), ZERO_AT(rqt_context, rq_vhca_id_format, 0xc0, 1),
	{}
};

#undef LAYOUT
#define LAYOUT create_tir_in
static bool cx_mlx5_tir_is_direct(const void *in)
{
	return GET(ctx.disp_type) == MLX5_TIRC_DISP_TYPE_DIRECT;
}

static bool cx_mlx5_tir_is_indirect(const void *in)
{
	return !cx_mlx5_tir_is_direct(in);
}

/* DPDK's first TIR has no domain, which only decides whose frames loop back to it. */
static const struct cx_mlx5_devx_rule cx_mlx5_create_tir[] = {
	NAMES(ctx.transport_domain, TRANSPORT_DOMAIN, cx_mlx5_always), ZERO(ctx.tls_en),
	NAMES(ctx.inline_rqn, RQ, cx_mlx5_tir_is_indirect),
	NAMES(ctx.indirect_table, RQT, cx_mlx5_tir_is_direct),
	{}
};

#undef LAYOUT

static int cx_mlx5_devx_refuse(struct cx_mlx5_devx_cmd *cmd, const char *field)
{
	cmd->fault = field;
	return -EINVAL;
}

static int cx_mlx5_devx_note(struct cx_mlx5_devx_cmd *cmd, enum cx_mlx5_type type, u32 number,
			     const char *field)
{
	if (number > CX_MLX5_NUMBER_MASK)
		return cx_mlx5_devx_refuse(cmd, field);
	cmd->names[cmd->num_names++] = cx_mlx5_name(type, number);
	return 0;
}

/* Every program reads these pages as it opens the device. */
static int cx_mlx5_finish_query_cap(struct cx_mlx5_devx_cmd *cmd, const void *rest, size_t size)
{
	u16 op_mod = MLX5_GET(query_hca_cap_in, cmd->in, op_mod);
	u64 pages = BIT_ULL(MLX5_CAP_GENERAL) | BIT_ULL(MLX5_CAP_GENERAL_2) |
		    BIT_ULL(MLX5_CAP_ATOMIC) | BIT_ULL(MLX5_CAP_QOS);
	u16 type = op_mod >> 1;

	if (type < BITS_PER_TYPE(pages) && pages & BIT_ULL(type) &&
	    op_mod & HCA_CAP_OPMOD_GET_CUR && cmd->out_size == MLX5_ST_SZ_BYTES(query_hca_cap_out))
		cmd->page = op_mod;
	return memchr_inv(rest, 0, size) ? cx_mlx5_devx_refuse(cmd, "its end") : 0;
}

/* The kernel sizes event queues by their CQs, so it picks one. A process names only a vector. */
static int cx_mlx5_finish_cq(struct cx_mlx5_devx_cmd *cmd, const void *rest, size_t size)
{
	cmd->vector = MLX5_GET(create_cq_in, cmd->in, cq_context.c_eqn_or_apu_element);
	return memchr_inv(rest, 0, size) ? cx_mlx5_devx_refuse(cmd, "pas") : 0;
}

static int cx_mlx5_finish_mkey(struct cx_mlx5_devx_cmd *cmd, const void *rest, size_t size)
{
	bool indirect = cx_mlx5_mkey_is_indirect(cmd->in);
	const struct mlx5_klm *klm = rest;
	int err = 0;

	MLX5_SET(create_mkey_in, cmd->in, mkey_umem_valid, !indirect);
	if (indirect ? size % sizeof(*klm) : !!memchr_inv(rest, 0, size))
		return cx_mlx5_devx_refuse(cmd, "klm_pas_mtt");
	if (indirect)
		cmd->list_size = MLX5_GET(create_mkey_in, cmd->in,
					  memory_key_mkey_entry.translations_octword_size);
	for (; indirect && size && !err; size -= sizeof(*klm), klm++)
		if (klm->key)
			err = cx_mlx5_devx_note(cmd, CX_MLX5_MKEY, be32_to_cpu(klm->key) >> 8, "klm");
	return err;
}

static int cx_mlx5_finish_rqt(struct cx_mlx5_devx_cmd *cmd, const void *rest, size_t size)
{
	u32 count = MLX5_GET(create_rqt_in, cmd->in, rqt_context.rqt_actual_size);
	const __be32 *rqs = rest;
	int err = 0;

	if (count > size / sizeof(*rqs))
		return cx_mlx5_devx_refuse(cmd, "rqt_actual_size");
	for (u32 i = 0; i < count && !err; i++)
		err = cx_mlx5_devx_note(cmd, CX_MLX5_RQ, be32_to_cpu(rqs[i]), "rq_num");
	return err;
}

#define ROW(how, name, object, layout, list, ...)					\
	{ .opcode = MLX5_CMD_OP_##name, .use = CX_MLX5_DEVX_##how, .type = object,		\
	  .size = MLX5_ST_SZ_BYTES(layout##_in), .rules = cx_mlx5_##list, __VA_ARGS__ }
#define GENERAL(name, ...)		ROW(GENERAL, name, 0, __VA_ARGS__)
#define CREATE(name, type, ...)		ROW(CREATE, name, CX_MLX5_##type, __VA_ARGS__)
#define MODIFY(name, type, ...)		ROW(MODIFY, name, CX_MLX5_##type, __VA_ARGS__)
#define QUERY(name, type, ...)		ROW(QUERY, name, CX_MLX5_##type, __VA_ARGS__)

static const struct cx_mlx5_devx_row {
	u16 opcode;
	u8 use;
	u8 type;
	u16 size;			/* of its layout */
	bool any_op_mod;
	const struct cx_mlx5_devx_rule *rules;
	/* Optional: does what no rule can, and judges the @rest, which is otherwise zeros. */
	int (*finish)(struct cx_mlx5_devx_cmd *cmd, const void *rest, size_t size);
} cx_mlx5_devx_rows[] = {
	GENERAL(QUERY_HCA_CAP, query_hca_cap, own_function, .any_op_mod = true,
		.finish = cx_mlx5_finish_query_cap),
	GENERAL(QUERY_HCA_VPORT_CONTEXT, query_hca_vport_context, own_function),
	GENERAL(QUERY_NIC_VPORT_CONTEXT, query_nic_vport_context, own_function),
	GENERAL(QUERY_ESW_VPORT_CONTEXT, query_esw_vport_context, own_function),
	GENERAL(QUERY_ROCE_ADDRESS, query_roce_address, no_rules),
	GENERAL(QUERY_LAG, query_lag, no_rules),

	CREATE(ALLOC_PD, PD, alloc_pd, no_rules),
	CREATE(CREATE_MKEY, MKEY, create_mkey, create_mkey, .finish = cx_mlx5_finish_mkey),
	CREATE(CREATE_PSV, PSV, create_psv, create_psv),
	CREATE(CREATE_CQ, CQ, create_cq, create_cq, .finish = cx_mlx5_finish_cq),
	MODIFY(MODIFY_CQ, CQ, modify_cq, modify_cq),
	QUERY(QUERY_CQ, CQ, query_cq, by_number),
	CREATE(CREATE_RMP, RMP, create_rmp, create_rmp),
	CREATE(CREATE_DCT, DCT, create_dct, create_dct),
	QUERY(QUERY_DCT, DCT, query_dct, by_number),

	CREATE(CREATE_QP, QP, create_qp, create_qp),
	MODIFY(RST2INIT_QP, QP, rst2init_qp, modify_qp),
	MODIFY(INIT2INIT_QP, QP, init2init_qp, modify_qp),
	MODIFY(INIT2RTR_QP, QP, init2rtr_qp, modify_qp),
	MODIFY(RTR2RTS_QP, QP, rtr2rts_qp, modify_qp),
	MODIFY(RTS2RTS_QP, QP, rts2rts_qp, modify_qp),
	MODIFY(2ERR_QP, QP, qp_2err, by_number),
	MODIFY(2RST_QP, QP, qp_2rst, by_number),
	QUERY(QUERY_QP, QP, query_qp, by_number),

	/* DPDK's queues. */
	CREATE(ALLOC_TRANSPORT_DOMAIN, TRANSPORT_DOMAIN, alloc_transport_domain, no_rules),
	CREATE(ALLOC_Q_COUNTER, Q_COUNTER, alloc_q_counter, no_rules),
	QUERY(QUERY_Q_COUNTER, Q_COUNTER, query_q_counter, query_q_counter),
	CREATE(CREATE_TIS, TIS, create_tis, create_tis),
	QUERY(QUERY_TIS, TIS, query_tis, by_number),
	CREATE(CREATE_SQ, SQ, create_sq, create_sq),
	MODIFY(MODIFY_SQ, SQ, modify_sq, modify_sq),
	QUERY(QUERY_SQ, SQ, query_sq, by_number),
	CREATE(CREATE_RQ, RQ, create_rq, create_rq),
	MODIFY(MODIFY_RQ, RQ, modify_rq, modify_rq),
	QUERY(QUERY_RQ, RQ, query_rq, by_number),
	CREATE(CREATE_RQT, RQT, create_rqt, create_rqt, .finish = cx_mlx5_finish_rqt),
	CREATE(CREATE_TIR, TIR, create_tir, create_tir),
};

static int cx_mlx5_devx_apply(struct cx_mlx5_devx_cmd *cmd, const struct cx_mlx5_devx_rule *rule)
{
	__be32 *word = (__be32 *)cmd->in + rule->at / 32;
	u32 shift = 32 - rule->at % 32 - rule->bits;
	u32 mask = GENMASK(rule->bits - 1, 0);
	u32 value = be32_to_cpu(*word) >> shift & mask;

	switch (rule->kind) {
	case CX_MLX5_FORCED:
		*word ^= cpu_to_be32((value ^ rule->value) << shift);
		return 0;
	case CX_MLX5_ONE_OF:
		return value < 32 && rule->value & BIT(value) ? 0 :
		       cx_mlx5_devx_refuse(cmd, rule->field);
	case CX_MLX5_WITHIN:
		return value & ~rule->value ? cx_mlx5_devx_refuse(cmd, rule->field) : 0;
	case CX_MLX5_NAMES:
		if (!value && rule->unused && rule->unused(cmd->in))
			return 0;
		return cx_mlx5_devx_note(cmd, rule->value, value, rule->field);
	default:
		cmd->subject |= value;
		return 0;
	}
}

static const struct cx_mlx5_devx_row *cx_mlx5_devx_row_of(const struct cx_mlx5_devx_cmd *cmd)
{
	u16 opcode = MLX5_GET(nop_in, cmd->in, opcode);

	for (size_t i = 0; i < ARRAY_SIZE(cx_mlx5_devx_rows); i++)
		if (cx_mlx5_devx_rows[i].opcode == opcode && cx_mlx5_devx_rows[i].use == cmd->use)
			return &cx_mlx5_devx_rows[i];
	return NULL;
}

/**
 * cx_mlx5_devx_check() - judge a process's command, and make it the user context's
 * @cmd: the command
 *
 * Return: 0; or, with its fault set, -EOPNOTSUPP if it is not listed and otherwise -EINVAL.
 */
int cx_mlx5_devx_check(struct cx_mlx5_devx_cmd *cmd)
{
	const struct cx_mlx5_devx_row *row = cx_mlx5_devx_row_of(cmd);
	size_t rest;

	if (!row) {
		cmd->fault = "opcode";
		return -EOPNOTSUPP;
	}
	if (cmd->in_size < row->size)
		return cx_mlx5_devx_refuse(cmd, "its length");
	if (MLX5_GET(general_obj_in_cmd_hdr, cmd->in, vhca_tunnel_id))
		return cx_mlx5_devx_refuse(cmd, "vhca_tunnel_id");
	if (MLX5_GET(nop_in, cmd->in, op_mod) && !row->any_op_mod)
		return cx_mlx5_devx_refuse(cmd, "op_mod");

	MLX5_SET(general_obj_in_cmd_hdr, cmd->in, uid, cmd->uid);
	cmd->subject = cx_mlx5_name(row->type, 0);
	for (const struct cx_mlx5_devx_rule *rule = row->rules; rule->field; rule++)
		if (cx_mlx5_devx_apply(cmd, rule))
			return -EINVAL;

	rest = cmd->in_size - row->size;
	if (row->finish)
		return row->finish(cmd, cmd->in + row->size, rest);
	return memchr_inv(cmd->in + row->size, 0, rest) ? cx_mlx5_devx_refuse(cmd, "its end") : 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_devx_check);
