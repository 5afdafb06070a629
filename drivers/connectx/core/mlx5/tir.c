// SPDX-License-Identifier: GPL-2.0
/* What joins queues to an Ethernet port: TISes, TIRs and tables of receive queues. */
#include <linux/slab.h>

#include <connectx/mlx5/wq.h>

#include "priv.h"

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

static void cx_mlx5_tir_write_hash(void *tirc, const struct cx_mlx5_tir_attr *attr)
{
	void *select = MLX5_ADDR_OF(tirc, tirc, rx_hash_field_selector_outer);

	if (!attr->hashed) {
		MLX5_SET(tirc, tirc, rx_hash_fn, MLX5_RX_HASH_FN_INVERTED_XOR8);
		return;
	}
	MLX5_SET(tirc, tirc, rx_hash_fn, MLX5_RX_HASH_FN_TOEPLITZ);
	memcpy(MLX5_ADDR_OF(tirc, tirc, rx_hash_toeplitz_key), attr->key,
	       MLX5_FLD_SZ_BYTES(tirc, rx_hash_toeplitz_key));
	MLX5_SET(rx_hash_field_select, select, l3_prot_type, attr->ipv6);
	MLX5_SET(rx_hash_field_select, select, l4_prot_type, attr->udp);
	MLX5_SET(rx_hash_field_select, select, selected_fields, attr->hashed);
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

	if (attr->direct) {
		MLX5_SET(create_tir_in, in, ctx.inline_rqn, attr->queues);
	} else {
		MLX5_SET(create_tir_in, in, ctx.disp_type, MLX5_TIRC_DISP_TYPE_INDIRECT);
		MLX5_SET(create_tir_in, in, ctx.indirect_table, attr->queues);
		cx_mlx5_tir_write_hash(MLX5_ADDR_OF(create_tir_in, in, ctx), attr);
	}
	MLX5_SET(create_tir_in, in, ctx.self_lb_block, attr->lets_own_in);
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
