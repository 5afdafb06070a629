// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware's objects. Whatever its type, an object's number ends the third word of
 * the answer that makes it and of the command that destroys it.
 */
#include "priv.h"

/* What follows if firmware will not destroy an object. */
enum cx_mlx5_refusal {
	CX_MLX5_LEAK,		/* it reaches no memory, and goes at TEARDOWN_HCA */
	CX_MLX5_RESET,		/* its memory is about to be freed */
	CX_MLX5_TELL,		/* its owner keeps it, with its memory, and may try again */
};

#define TYPE(make, unmake, layout, field, outcome) {					\
	.create = MLX5_CMD_OP_##make, .destroy = MLX5_CMD_OP_##unmake,			\
	.bits = __mlx5_bit_sz(layout, field) +						\
		BUILD_BUG_ON_ZERO(!CX_MLX5_IS_NUMBER(layout, field)),			\
	.refusal = CX_MLX5_##outcome }

static const struct {
	u16 create;
	u16 destroy;
	u8 bits;		/* of its number */
	u8 refusal;
} cx_mlx5_types[] = {
	[CX_MLX5_PD] = TYPE(ALLOC_PD, DEALLOC_PD, dealloc_pd_in, pd, LEAK),
	[CX_MLX5_XRCD] = TYPE(ALLOC_XRCD, DEALLOC_XRCD, dealloc_xrcd_in, xrcd, LEAK),
	[CX_MLX5_TRANSPORT_DOMAIN] = TYPE(ALLOC_TRANSPORT_DOMAIN, DEALLOC_TRANSPORT_DOMAIN,
					  dealloc_transport_domain_in, transport_domain, LEAK),
	[CX_MLX5_Q_COUNTER] = TYPE(ALLOC_Q_COUNTER, DEALLOC_Q_COUNTER, dealloc_q_counter_in,
				   counter_set_id, LEAK),
	[CX_MLX5_FLOW_COUNTER] = TYPE(ALLOC_FLOW_COUNTER, DEALLOC_FLOW_COUNTER,
				      dealloc_flow_counter_in, flow_counter_id, LEAK),
	[CX_MLX5_UAR] = TYPE(ALLOC_UAR, DEALLOC_UAR, dealloc_uar_in, uar, LEAK),
	[CX_MLX5_EQ] = TYPE(CREATE_EQ, DESTROY_EQ, destroy_eq_in, eq_number, RESET),
	[CX_MLX5_CQ] = TYPE(CREATE_CQ, DESTROY_CQ, destroy_cq_in, cqn, RESET),
	[CX_MLX5_QP] = TYPE(CREATE_QP, DESTROY_QP, destroy_qp_in, qpn, RESET),
	[CX_MLX5_DCT] = TYPE(CREATE_DCT, DESTROY_DCT, destroy_dct_in, dctn, RESET),
	[CX_MLX5_SRQ] = TYPE(CREATE_SRQ, DESTROY_SRQ, destroy_srq_in, srqn, RESET),
	[CX_MLX5_XRC_SRQ] = TYPE(CREATE_XRC_SRQ, DESTROY_XRC_SRQ, destroy_xrc_srq_in, xrc_srqn,
				 RESET),
	[CX_MLX5_RMP] = TYPE(CREATE_RMP, DESTROY_RMP, destroy_rmp_in, rmpn, RESET),
	[CX_MLX5_SQ] = TYPE(CREATE_SQ, DESTROY_SQ, destroy_sq_in, sqn, RESET),
	[CX_MLX5_RQ] = TYPE(CREATE_RQ, DESTROY_RQ, destroy_rq_in, rqn, RESET),
	[CX_MLX5_RQT] = TYPE(CREATE_RQT, DESTROY_RQT, destroy_rqt_in, rqtn, LEAK),
	[CX_MLX5_TIS] = TYPE(CREATE_TIS, DESTROY_TIS, destroy_tis_in, tisn, LEAK),
	[CX_MLX5_TIR] = TYPE(CREATE_TIR, DESTROY_TIR, destroy_tir_in, tirn, LEAK),
	[CX_MLX5_PSV] = TYPE(CREATE_PSV, DESTROY_PSV, destroy_psv_in, psvn, LEAK),
	[CX_MLX5_UCTX] = TYPE(CREATE_UCTX, DESTROY_UCTX, destroy_uctx_in, uid, LEAK),
	[CX_MLX5_UMEM] = TYPE(CREATE_UMEM, DESTROY_UMEM, destroy_umem_in, umem_id, RESET),
	[CX_MLX5_MKEY] = TYPE(CREATE_MKEY, DESTROY_MKEY, destroy_mkey_in, mkey_index, RESET),
	[CX_MLX5_MR_MKEY] = TYPE(CREATE_MKEY, DESTROY_MKEY, destroy_mkey_in, mkey_index, TELL),
};

u32 cx_mlx5_number_made(enum cx_mlx5_type type, const __be32 *out)
{
	return be32_to_cpu(out[2]) & (BIT(cx_mlx5_types[type].bits) - 1);
}

int cx_mlx5_create_with(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, void *in,
			struct cx_mlx5_cmd cmd, u32 *number)
{
	__be32 unwanted[MLX5_ST_SZ_DW(nop_out)];
	int err;

	cx_mlx5_set_header(in, cx_mlx5_types[type].create, 0, uid);
	cmd.in = in;
	cmd.out = cmd.out ?: unwanted;
	cmd.out_size = sizeof(unwanted);
	err = cx_mlx5_exec(mdev, &cmd);
	if (!err)
		*number = cx_mlx5_number_made(type, cmd.out);
	return err;
}

/**
 * cx_mlx5_alloc() - make an object that has no context
 * @mdev: the function
 * @type: its type
 * @uid: the user context that owns it, or 0
 * @number: set to its number
 */
int cx_mlx5_alloc(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(nop_in)] = {};

	return cx_mlx5_create(mdev, type, uid, in, sizeof(in), NULL, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_alloc);

int cx_mlx5_run_on(struct cx_mlx5_dev *mdev, u16 opcode, u16 uid, u32 number, void *out,
		   size_t out_size)
{
	__be32 in[MLX5_ST_SZ_DW(nop_in)] = { [2] = cpu_to_be32(number & CX_MLX5_NUMBER_MASK) };

	cx_mlx5_set_header(in, opcode, 0, uid);
	if (!out)
		return cx_mlx5_command(mdev, in, sizeof(in));
	return cx_mlx5_run(mdev, in, sizeof(in), out, out_size);
}

/* A reset is the last resort, so a lack of resources is waited out first. */
void cx_mlx5_run_or_reset(struct cx_mlx5_dev *mdev, u16 opcode, u16 uid, u32 number)
{
	unsigned int tries = 0;
	int err;

	do {
		err = cx_mlx5_run_on(mdev, opcode, uid, number, NULL, 0);
	} while (err == -ENOMEM && cx_back_off(&tries));
	if (err)
		cx_reset_on_error(&mdev->dev, err, cx_mlx5_command_name(opcode));
}

/**
 * cx_mlx5_try_destroy() - destroy an object, or else leave it as it is
 * @mdev: the function
 * @type: its type
 * @uid: the user context that owns it, or 0
 * @number: its number
 *
 * Return: 0 once the object's memory may be freed, as it may on a dead card.
 */
int cx_mlx5_try_destroy(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number)
{
	int err = cx_mlx5_run_on(mdev, cx_mlx5_types[type].destroy, uid, number, NULL, 0);

	return cx_dead(&mdev->dev) ? 0 : err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_try_destroy);

/**
 * cx_mlx5_destroy() - destroy an object; a refusal can reset the card
 * @mdev: the function
 * @type: its type
 * @uid: the user context that owns it, or 0
 * @number: its number
 *
 * If firmware refuses, an object that reaches no memory is left to it. For any other but a
 * %CX_MLX5_MR_MKEY the function is reset, which ends its DMA.
 *
 * Return: 0 once the object's memory may be freed. Only a %CX_MLX5_MR_MKEY can fail, and
 * is then unchanged.
 */
int cx_mlx5_destroy(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number)
{
	u8 refusal = cx_mlx5_types[type].refusal;
	int err;

	if (refusal == CX_MLX5_RESET) {
		cx_mlx5_run_or_reset(mdev, cx_mlx5_types[type].destroy, uid, number);
		return 0;
	}
	err = cx_mlx5_try_destroy(mdev, type, uid, number);
	return refusal == CX_MLX5_TELL ? err : 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_destroy);
