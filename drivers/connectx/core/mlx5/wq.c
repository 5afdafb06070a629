// SPDX-License-Identifier: GPL-2.0
/* Send and receive queues outside a QP, and what joins them to an Ethernet port. */
#include <linux/in.h>
#include <linux/mlx5/vport.h>
#include <linux/slab.h>

#include <connectx/mlx5/wq.h>

#include "priv.h"

void cx_mlx5_wq_write(void *wq, const struct cx_mlx5_wq_attr *attr)
{
	MLX5_SET(wq, wq, pd, attr->pd);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(attr->entries));
	MLX5_SET(wq, wq, log_wq_stride, attr->shift);
	MLX5_SET(wq, wq, log_wq_pg_sz, cx_mlx5_log_page_size(attr->pages));
	MLX5_SET64(wq, wq, dbr_addr, attr->db->dma);
}

/* Stamps count cycles, but a queue must name a clock that the card has. */
static u8 cx_mlx5_wq_ts_format(u8 offer)
{
	return offer == MLX5_TIMESTAMP_FORMAT_CAP_REAL_TIME ?
	       MLX5_TIMESTAMP_FORMAT_REAL_TIME : MLX5_TIMESTAMP_FORMAT_FREE_RUNNING;
}

CX_MLX5_SAME_FIELD(modify_sq_in, sqn, modify_rq_in, rqn);
CX_MLX5_SAME_FIELD(modify_sq_in, sq_state, modify_rq_in, rq_state);
CX_MLX5_SAME_FIELD(modify_sq_in, ctx.state, modify_rq_in, ctx.state);

/* A new queue is in reset. One that cannot leave it is destroyed. */
static int cx_mlx5_wq_make_ready(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid,
				 u32 number)
{
	u32 in[MLX5_ST_SZ_DW(modify_sq_in)] = {};
	int err;

	cx_mlx5_set_header(in, type == CX_MLX5_SQ ? MLX5_CMD_OP_MODIFY_SQ : MLX5_CMD_OP_MODIFY_RQ,
			   0, uid);
	MLX5_SET(modify_sq_in, in, sqn, number);
	MLX5_SET(modify_sq_in, in, sq_state, MLX5_SQC_STATE_RST);
	MLX5_SET(modify_sq_in, in, ctx.state, MLX5_SQC_STATE_RDY);
	err = cx_mlx5_command(mdev, in, sizeof(in));
	if (err)
		cx_mlx5_destroy(mdev, type, uid, number);
	return err;
}

/**
 * cx_mlx5_sq_create() - make a send queue, ready to send
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_sq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_sq_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_sq_in)] = {};
	void *sqc = MLX5_ADDR_OF(create_sq_in, in, ctx);
	const struct cx_mlx5_wq_attr *wq = &attr->wq;
	int err;

	cx_mlx5_wq_write(MLX5_ADDR_OF(sqc, sqc, wq), wq);
	MLX5_SET(sqc, sqc, wq.wq_type, MLX5_WQ_TYPE_CYCLIC);
	MLX5_SET(sqc, sqc, wq.uar_page, attr->uar);
	MLX5_SET(sqc, sqc, cqn, attr->cq);
	MLX5_SET(sqc, sqc, flush_in_error_en, 1);
	MLX5_SET(sqc, sqc, ts_format, cx_mlx5_wq_ts_format(MLX5_CAP_GEN(mdev, sq_ts_format)));
	if (MLX5_CAP_ETH(mdev, wqe_inline_mode) == MLX5_CAP_INLINE_MODE_VPORT_CONTEXT)
		MLX5_SET(sqc, sqc, min_wqe_inline_mode, attr->inline_mode);
	if (attr->tis) {
		MLX5_SET(sqc, sqc, tis_lst_sz, 1);
		MLX5_SET(sqc, sqc, tis_num_0, *attr->tis);
	}

	err = cx_mlx5_create(mdev, CX_MLX5_SQ, wq->uid, in, sizeof(in), wq->pages, number);
	if (err)
		return err;
	return cx_mlx5_wq_make_ready(mdev, CX_MLX5_SQ, wq->uid, *number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_sq_create);

/**
 * cx_mlx5_rq_create() - make a receive queue, ready to receive
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_rq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_rq_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_rq_in)] = {};
	void *rqc = MLX5_ADDR_OF(create_rq_in, in, ctx);
	const struct cx_mlx5_wq_attr *wq = &attr->wq;
	int err;

	cx_mlx5_wq_write(MLX5_ADDR_OF(rqc, rqc, wq), wq);
	MLX5_SET(rqc, rqc, wq.wq_type, MLX5_WQ_TYPE_CYCLIC);
	MLX5_SET(rqc, rqc, wq.end_padding_mode, MLX5_WQ_END_PAD_MODE_ALIGN);
	MLX5_SET(rqc, rqc, counter_set_id, attr->q_counter);
	MLX5_SET(rqc, rqc, cqn, attr->cq);
	MLX5_SET(rqc, rqc, vsd, !attr->strip_vlan);
	MLX5_SET(rqc, rqc, ts_format, cx_mlx5_wq_ts_format(MLX5_CAP_GEN(mdev, rq_ts_format)));

	err = cx_mlx5_create(mdev, CX_MLX5_RQ, wq->uid, in, sizeof(in), wq->pages, number);
	if (err)
		return err;
	return cx_mlx5_wq_make_ready(mdev, CX_MLX5_RQ, wq->uid, *number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_rq_create);

CX_MLX5_SAME_FIELD(create_rqt_in, rqt_context, modify_rqt_in, ctx);

#define RQT_BYTES(count) \
	(MLX5_ST_SZ_BYTES(create_rqt_in) + (count) * MLX5_ST_SZ_BYTES(rq_num))

/* Returns either command, with its list of queues written. The caller frees it. */
static void *cx_mlx5_rqt_command(const struct cx_mlx5_rqt_attr *attr)
{
	void *in = kzalloc(RQT_BYTES(attr->count), GFP_KERNEL);

	if (!in)
		return NULL;
	MLX5_SET(create_rqt_in, in, rqt_context.rqt_actual_size, attr->count);
	for (u32 i = 0; i < attr->count; i++)
		MLX5_SET(rq_num, in + RQT_BYTES(i), rq_num, attr->rqs[i]);
	return in;
}

/**
 * cx_mlx5_rqt_create() - make a table of receive queues
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_rqt_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_rqt_attr *attr, u32 *number)
{
	void *in __free(kfree) = cx_mlx5_rqt_command(attr);

	if (!in)
		return -ENOMEM;
	MLX5_SET(create_rqt_in, in, rqt_context.rqt_max_size, attr->count);
	return cx_mlx5_create(mdev, CX_MLX5_RQT, attr->uid, in, RQT_BYTES(attr->count), NULL,
			      number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_rqt_create);

/**
 * cx_mlx5_rqt_modify() - replace the queues in a table, in one step
 * @mdev: the function
 * @number: its number
 * @attr: what it is to be
 */
int cx_mlx5_rqt_modify(struct cx_mlx5_dev *mdev, u32 number, const struct cx_mlx5_rqt_attr *attr)
{
	void *in __free(kfree) = cx_mlx5_rqt_command(attr);

	if (!in)
		return -ENOMEM;
	cx_mlx5_set_header(in, MLX5_CMD_OP_MODIFY_RQT, 0, attr->uid);
	MLX5_SET(modify_rqt_in, in, rqtn, number);
	MLX5_SET(modify_rqt_in, in, bitmask.rqn_list, 1);
	return cx_mlx5_command(mdev, in, RQT_BYTES(attr->count));
}
EXPORT_SYMBOL_GPL(cx_mlx5_rqt_modify);

/**
 * cx_mlx5_tis_create() - make the object through which send queues reach the port
 * @mdev: the function
 * @uid: the user context that owns it, or 0
 * @transport_domain: multicast does not loop back to the TIRs of this one
 * @number: set to its number
 */
int cx_mlx5_tis_create(struct cx_mlx5_dev *mdev, u16 uid, u32 transport_domain, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_tis_in)] = {};

	MLX5_SET(create_tis_in, in, ctx.transport_domain, transport_domain);
	return cx_mlx5_create(mdev, CX_MLX5_TIS, uid, in, sizeof(in), NULL, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_tis_create);

#define HASH(field)	MLX5_RX_HASH_FIELD_SELECT_SELECTED_FIELDS_##field

static void cx_mlx5_tir_write_hash(void *tirc, const struct cx_mlx5_tir_attr *attr)
{
	void *select = MLX5_ADDR_OF(tirc, tirc, rx_hash_field_selector_outer);
	u32 fields = BIT(HASH(SRC_IP)) | BIT(HASH(DST_IP));

	if (!attr->ethertype) {
		MLX5_SET(tirc, tirc, rx_hash_fn, MLX5_RX_HASH_FN_INVERTED_XOR8);
		return;
	}
	if (attr->ip_protocol)
		fields |= BIT(HASH(L4_SPORT)) | BIT(HASH(L4_DPORT));
	MLX5_SET(tirc, tirc, rx_hash_fn, MLX5_RX_HASH_FN_TOEPLITZ);
	memcpy(MLX5_ADDR_OF(tirc, tirc, rx_hash_toeplitz_key), attr->key,
	       MLX5_FLD_SZ_BYTES(tirc, rx_hash_toeplitz_key));
	MLX5_SET(rx_hash_field_select, select, l3_prot_type, attr->ethertype == ETH_P_IPV6);
	MLX5_SET(rx_hash_field_select, select, l4_prot_type, attr->ip_protocol == IPPROTO_UDP);
	MLX5_SET(rx_hash_field_select, select, selected_fields, fields);
}

/**
 * cx_mlx5_tir_create() - make the object through which a flow table reaches receive queues
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_tir_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_tir_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_tir_in)] = {};

	MLX5_SET(create_tir_in, in, ctx.disp_type, MLX5_TIRC_DISP_TYPE_INDIRECT);
	MLX5_SET(create_tir_in, in, ctx.indirect_table, attr->rqt);
	cx_mlx5_tir_write_hash(MLX5_ADDR_OF(create_tir_in, in, ctx), attr);
	MLX5_SET(create_tir_in, in, ctx.transport_domain, attr->transport_domain);
	return cx_mlx5_create(mdev, CX_MLX5_TIR, attr->uid, in, sizeof(in), NULL, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_tir_create);

/**
 * cx_mlx5_tir_refresh() - renew a TIR's hash, and its knowledge of its domain's send queues
 * @mdev: the function
 * @number: its number
 * @attr: as it was made, but for the key; without one the hash stays
 *
 * A TIR keeps out the multicast only of those that are older than this call.
 */
int cx_mlx5_tir_refresh(struct cx_mlx5_dev *mdev, u32 number, const struct cx_mlx5_tir_attr *attr)
{
	u32 in[MLX5_ST_SZ_DW(modify_tir_in)] = {};

	cx_mlx5_set_header(in, MLX5_CMD_OP_MODIFY_TIR, 0, attr->uid);
	MLX5_SET(modify_tir_in, in, tirn, number);
	MLX5_SET(modify_tir_in, in, bitmask.self_lb_en, 1);
	if (attr->key) {
		MLX5_SET(modify_tir_in, in, bitmask.hash, 1);
		cx_mlx5_tir_write_hash(MLX5_ADDR_OF(modify_tir_in, in, ctx), attr);
	}
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_tir_refresh);
