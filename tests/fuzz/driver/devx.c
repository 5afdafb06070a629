// SPDX-License-Identifier: GPL-2.0
/*
 * The target for the check of DEVX commands. An input picks an opcode, then has a
 * byte for the method and two for the length, and then patches on zeros. What passes
 * is read again here, by the header's names, and must be harmless.
 */
#include <connectx/mlx5/devx.h>
#include <linux/mlx5/qp.h>

#include "libc.h"
#include "../patch.h"

#define HEAD		3
#define LONGEST		SZ_512
#define UID		0x1234

#define GET(layout, field)	MLX5_GET(layout##_in, cmd->in, field)
#define NAMED(type, number)	require(is_named(cmd, CX_MLX5_##type, number))
#define NAMED_IF(type, number)	require(!(number) || is_named(cmd, CX_MLX5_##type, number))
#define WORD(layout, field, n)	be32_to_cpu(((__be32 *)MLX5_ADDR_OF(layout##_in, cmd->in, field))[n])

#define JUDGE_RING(layout) ({							\
	require(GET(layout, ctx.wq.wq_umem_valid) && GET(layout, ctx.wq.dbr_umem_valid));	\
	NAMED_IF(UMEM, GET(layout, ctx.wq.wq_umem_id));				\
	NAMED_IF(UMEM, GET(layout, ctx.wq.dbr_umem_id));			\
	NAMED_IF(PD, GET(layout, ctx.wq.pd));					\
	NAMED_IF(UAR, GET(layout, ctx.wq.uar_page));				\
})

static bool is_named(const struct cx_mlx5_devx_cmd *cmd, enum cx_mlx5_type type, u32 number)
{
	for (unsigned int i = 0; i < cmd->num_names; i++)
		if (cx_mlx5_name_type(cmd->names[i]) == type &&
		    cx_mlx5_name_number(cmd->names[i]) == number)
			return true;
	return false;
}

/* Every command with a QP's context has it in one place. */
static void judge_qpc(const struct cx_mlx5_devx_cmd *cmd)
{
	u32 st = GET(create_qp, qpc.st);

	require(!GET(create_qp, qpc.rlky) && !GET(create_qp, qpc.fre));
	require(st != MLX5_QP_ST_QP0 && st != MLX5_QP_ST_QP1 && st != MLX5_QP_ST_REG_UMR);
	require(!GET(create_qp, qpc.xrcd) && !GET(create_qp, qpc.deth_sqpn));
	NAMED_IF(PD, GET(create_qp, qpc.pd));
	NAMED_IF(UAR, GET(create_qp, qpc.uar_page));
	NAMED_IF(CQ, GET(create_qp, qpc.cqn_snd));
	NAMED_IF(CQ, GET(create_qp, qpc.cqn_rcv));
	NAMED_IF(RMP, GET(create_qp, qpc.srqn_rmpn_xrqn));
	NAMED_IF(Q_COUNTER, GET(create_qp, qpc.counter_set_id));
	NAMED_IF(UMEM, WORD(create_qp, wq_umem_offset, -1));
}

static void judge_mkey(const struct cx_mlx5_devx_cmd *cmd)
{
	u32 mode = GET(create_mkey, memory_key_mkey_entry.access_mode_1_0);
	size_t words = (cmd->in_size - MLX5_ST_SZ_BYTES(create_mkey_in)) / sizeof(u32);

	require(mode != MLX5_MKC_ACCESS_MODE_PA);
	require(!GET(create_mkey, memory_key_mkey_entry.access_mode_4_2));
	NAMED(PD, GET(create_mkey, memory_key_mkey_entry.pd));
	if (mode == MLX5_MKC_ACCESS_MODE_MTT) {
		require(GET(create_mkey, mkey_umem_valid));
		NAMED(UMEM, WORD(create_mkey, translations_octword_actual_size, 1));
	}
	for (size_t i = 0; i < words; i++) {
		u32 word = WORD(create_mkey, klm_pas_mtt, i);

		require(mode != MLX5_MKC_ACCESS_MODE_MTT || !word);
		if (i % 4 == 1 && word)
			NAMED(MKEY, word >> 8);
	}
}

static void judge_creation(const struct cx_mlx5_devx_cmd *cmd)
{
	switch (GET(nop, opcode)) {
	case MLX5_CMD_OP_CREATE_QP:
		judge_qpc(cmd);
		require(GET(create_qp, wq_umem_valid) && GET(create_qp, qpc.dbr_umem_valid));
		NAMED(UMEM, GET(create_qp, wq_umem_id));
		NAMED(PD, GET(create_qp, qpc.pd));
		break;
	case MLX5_CMD_OP_CREATE_CQ:
		require(GET(create_cq, cq_umem_valid) && GET(create_cq, cq_context.dbr_umem_valid));
		NAMED(UMEM, WORD(create_cq, cq_context, 1));
		NAMED(UMEM, WORD(create_cq, cq_context, 18));
		NAMED(UAR, GET(create_cq, cq_context.uar_page));
		break;
	case MLX5_CMD_OP_CREATE_MKEY:
		judge_mkey(cmd);
		break;
	case MLX5_CMD_OP_CREATE_DCT:
		require(!GET(create_dct, dct_context_entry.rlky));
		NAMED(PD, GET(create_dct, dct_context_entry.pd));
		NAMED(CQ, GET(create_dct, dct_context_entry.cqn));
		NAMED(RMP, GET(create_dct, dct_context_entry.srqn_xrqn));
		break;
	case MLX5_CMD_OP_CREATE_RMP:
		JUDGE_RING(create_rmp);
		break;
	case MLX5_CMD_OP_CREATE_SQ:
		JUDGE_RING(create_sq);
		require(!GET(create_sq, ctx.rlky) && !GET(create_sq, ctx.fre));
		NAMED(CQ, GET(create_sq, ctx.cqn));
		NAMED_IF(TIS, GET(create_sq, ctx.tis_num_0));
		break;
	case MLX5_CMD_OP_CREATE_RQ:
		JUDGE_RING(create_rq);
		require(!GET(create_rq, ctx.rlky));
		NAMED(CQ, GET(create_rq, ctx.cqn));
		NAMED_IF(RMP, GET(create_rq, ctx.rmpn));
		break;
	case MLX5_CMD_OP_CREATE_RQT:
		for (u32 i = 0; i < GET(create_rqt, rqt_context.rqt_actual_size); i++)
			NAMED(RQ, WORD(create_rqt, rqt_context.rq_num, i));
		break;
	case MLX5_CMD_OP_CREATE_TIR:
		NAMED_IF(TRANSPORT_DOMAIN, GET(create_tir, ctx.transport_domain));
		NAMED_IF(RQ, GET(create_tir, ctx.inline_rqn));
		NAMED_IF(RQT, GET(create_tir, ctx.indirect_table));
		break;
	case MLX5_CMD_OP_CREATE_TIS:
		NAMED(TRANSPORT_DOMAIN, GET(create_tis, ctx.transport_domain));
		break;
	case MLX5_CMD_OP_CREATE_PSV:
		NAMED(PD, GET(create_psv, pd));
		require(GET(create_psv, num_psv) == 1);
		break;
	case MLX5_CMD_OP_ALLOC_PD:
	case MLX5_CMD_OP_ALLOC_Q_COUNTER:
	case MLX5_CMD_OP_ALLOC_TRANSPORT_DOMAIN:
		break;
	default:
		abort();
	}
}

static void judge(const struct cx_mlx5_devx_cmd *cmd)
{
	u16 opcode = GET(nop, opcode);

	require(GET(create_qp, uid) == UID);
	require(!MLX5_GET(general_obj_in_cmd_hdr, cmd->in, vhca_tunnel_id));
	if (cmd->use == CX_MLX5_DEVX_CREATE)
		judge_creation(cmd);
	else if (opcode == MLX5_CMD_OP_QUERY_Q_COUNTER)
		require(cx_mlx5_name_number(cmd->subject) == GET(query_q_counter, counter_set_id));
	else if (cmd->use != CX_MLX5_DEVX_GENERAL)
		require(cx_mlx5_name_number(cmd->subject) == GET(query_qp, qpn));

	if (cmd->use == CX_MLX5_DEVX_MODIFY && cmd->in_size >= MLX5_ST_SZ_BYTES(rst2init_qp_in) &&
	    cx_mlx5_name_type(cmd->subject) == CX_MLX5_QP) {
		judge_qpc(cmd);
		require(!MLX5_GET64(rst2init_qp_in, cmd->in, qpc.dbr_addr));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cx_mlx5_devx_cmd cmd = { .uid = UID, .out_size = SZ_4K };

	if (size < HEAD + CHOICE_SIZE)
		return -1;
	cmd.use = data[0] % (CX_MLX5_DEVX_QUERY + 1);
	cmd.in_size = max_t(size_t, input_choice(data + 1, LONGEST), CX_MLX5_DEVX_LEAST);
	/* Exactly what the driver has, so that ASan sees any byte beyond. */
	cmd.in = calloc(1, cmd.in_size);
	cmd.names = malloc(cmd.in_size);
	MLX5_SET(nop_in, cmd.in, opcode, input_choice(data + HEAD, SZ_64K));
	apply_patches(input_patches(data + HEAD, size - HEAD), cmd.in, cmd.in_size, 0, cmd.in_size);

	if (cx_mlx5_devx_check(&cmd))
		require(cmd.fault);
	else
		judge(&cmd);
	free(cmd.names);
	free(cmd.in);
	return 0;
}
