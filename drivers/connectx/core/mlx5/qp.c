// SPDX-License-Identifier: GPL-2.0
/* Queue pair contexts. One table of fields serves for writing them and reading them. */
#include <connectx/mlx5/qp.h>

#include "priv.h"

struct cx_mlx5_field {
	u16 member;		/* the offset of a u32 */
	u8 word;
	u8 shift;
	u32 mask;
};

#define FIELD(type, layout, name)						\
	{ offsetof(struct type, name), __mlx5_dw_off(layout, name),		\
	  __mlx5_dw_bit_off(layout, name), __mlx5_mask(layout, name) }
#define ADS(name)	FIELD(cx_mlx5_path, ads, name)
#define QPC(name)	FIELD(cx_mlx5_qp_attr, qpc, name)

static const struct cx_mlx5_field cx_mlx5_path_fields[] = {
	ADS(vhca_port_num), ADS(pkey_index), ADS(ack_timeout), ADS(stat_rate), ADS(sl),
	ADS(rlid), ADS(mlid), ADS(grh), ADS(eth_prio), ADS(dscp), ADS(udp_sport),
	ADS(src_addr_index), ADS(flow_label), ADS(tclass), ADS(hop_limit),
	{}
};

static const struct cx_mlx5_field cx_mlx5_qp_fields[] = {
	QPC(st), QPC(pd), QPC(cqn_snd), QPC(cqn_rcv), QPC(srqn_rmpn_xrqn), QPC(xrcd),
	QPC(uar_page), QPC(counter_set_id), QPC(user_index), QPC(rq_type), QPC(log_rq_size),
	QPC(log_rq_stride), QPC(no_sq), QPC(log_sq_size), QPC(page_offset), QPC(wq_signature),
	QPC(cs_req), QPC(cs_res), QPC(ts_format), QPC(block_lb_mc), QPC(rlky), QPC(fre),
	QPC(latency_sensitive), QPC(state), QPC(pm_state), QPC(mtu), QPC(log_msg_max),
	QPC(q_key), QPC(deth_sqpn), QPC(remote_qpn), QPC(next_send_psn), QPC(next_rcv_psn),
	QPC(retry_count), QPC(rnr_retry), QPC(min_rnr_nak), QPC(log_ack_req_freq), QPC(rwe),
	QPC(rre), QPC(rae), QPC(atomic_mode), QPC(log_sra_max), QPC(log_rra_max),
	QPC(end_padding_mode),
	{}
};

/* The @context starts as zeros. */
static void cx_mlx5_fields_write(__be32 *context, const struct cx_mlx5_field *field,
				 const void *from)
{
	for (; field->mask; field++) {
		u32 value = *(const u32 *)(from + field->member) & field->mask;

		context[field->word] |= cpu_to_be32(value << field->shift);
	}
}

static void cx_mlx5_fields_read(const __be32 *context, const struct cx_mlx5_field *field, void *to)
{
	for (; field->mask; field++)
		*(u32 *)(to + field->member) =
			be32_to_cpu(context[field->word]) >> field->shift & field->mask;
}

static void cx_mlx5_ads_write(void *ads, const struct cx_mlx5_path *path)
{
	cx_mlx5_fields_write(ads, cx_mlx5_path_fields, path);
	memcpy(MLX5_ADDR_OF(ads, ads, rgid_rip), path->rgid, sizeof(path->rgid));
	memcpy(MLX5_ADDR_OF(ads, ads, rmac_47_32), path->rmac, sizeof(path->rmac));
}

static void cx_mlx5_ads_read(const void *ads, struct cx_mlx5_path *path)
{
	cx_mlx5_fields_read(ads, cx_mlx5_path_fields, path);
	memcpy(path->rgid, MLX5_ADDR_OF(ads, ads, rgid_rip), sizeof(path->rgid));
	memcpy(path->rmac, MLX5_ADDR_OF(ads, ads, rmac_47_32), sizeof(path->rmac));
}

static void cx_mlx5_qpc_write(void *qpc, const struct cx_mlx5_qp_attr *attr)
{
	cx_mlx5_fields_write(qpc, cx_mlx5_qp_fields, attr);
	cx_mlx5_ads_write(MLX5_ADDR_OF(qpc, qpc, primary_address_path), &attr->primary);
	cx_mlx5_ads_write(MLX5_ADDR_OF(qpc, qpc, secondary_address_path), &attr->alternate);
	MLX5_SET64(qpc, qpc, dbr_addr, attr->dbr_addr);
	if (attr->pages)
		MLX5_SET(qpc, qpc, log_page_size, cx_mlx5_log_page_size(attr->pages));
}

/**
 * cx_mlx5_qp_create() - make a queue pair, in RESET
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_qp_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_qp_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_qp_in)] = {}, out[MLX5_ST_SZ_DW(create_qp_out)];
	const struct cx_mlx5_cmd cmd = { .in_size = sizeof(in), .pages = attr->pages, .out = out };
	int err;

	cx_mlx5_qpc_write(MLX5_ADDR_OF(create_qp_in, in, qpc), attr);
	MLX5_SET(create_qp_in, in, ece, attr->ece ? *attr->ece : 0);
	err = cx_mlx5_create_with(mdev, CX_MLX5_QP, attr->uid, in, cmd, number);
	if (!err && attr->ece)
		*attr->ece = MLX5_GET(create_qp_out, out, ece);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_qp_create);

/* All transitions have one layout. */
CX_MLX5_SAME_FIELD(rst2init_qp_in, qpc, init2init_qp_in, qpc);
CX_MLX5_SAME_FIELD(rst2init_qp_in, qpc, init2rtr_qp_in, qpc);
CX_MLX5_SAME_FIELD(rst2init_qp_in, qpc, rtr2rts_qp_in, qpc);
CX_MLX5_SAME_FIELD(rst2init_qp_in, qpc, rts2rts_qp_in, qpc);
CX_MLX5_SAME_FIELD(rst2init_qp_in, qpc, sqerr2rts_qp_in, qpc);

/**
 * cx_mlx5_qp_modify() - take a queue pair to INIT, RTR or RTS
 * @mdev: the function
 * @number: its number
 * @transition: its command, such as %MLX5_CMD_OP_INIT2RTR_QP
 * @optional: MLX5_QP_OPTPAR_*: the fields to take beyond those that it requires
 * @attr: what it is to be
 */
int cx_mlx5_qp_modify(struct cx_mlx5_dev *mdev, u32 number, u16 transition, u32 optional,
		      const struct cx_mlx5_qp_attr *attr)
{
	u32 in[MLX5_ST_SZ_DW(rst2init_qp_in)] = {}, out[MLX5_ST_SZ_DW(rst2init_qp_out)];
	int err;

	cx_mlx5_set_header(in, transition, 0, attr->uid);
	MLX5_SET(rst2init_qp_in, in, qpn, number);
	MLX5_SET(rst2init_qp_in, in, opt_param_mask, optional);
	cx_mlx5_qpc_write(MLX5_ADDR_OF(rst2init_qp_in, in, qpc), attr);
	MLX5_SET(rst2init_qp_in, in, ece, attr->ece ? *attr->ece : 0);
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (!err && attr->ece)
		*attr->ece = MLX5_GET(rst2init_qp_out, out, ece);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_qp_modify);

/**
 * cx_mlx5_qp_stop() - stop a queue pair, from any state
 * @mdev: the function
 * @uid: the user context that owns it, or 0
 * @number: its number
 * @to: %MLX5_QP_STATE_RST or %MLX5_QP_STATE_ERR
 */
int cx_mlx5_qp_stop(struct cx_mlx5_dev *mdev, u16 uid, u32 number, enum mlx5_qp_state to)
{
	u16 opcode = to == MLX5_QP_STATE_RST ? MLX5_CMD_OP_2RST_QP : MLX5_CMD_OP_2ERR_QP;

	static_assert(CX_MLX5_IS_NUMBER(qp_2rst_in, qpn) && CX_MLX5_IS_NUMBER(qp_2err_in, qpn));
	return cx_mlx5_run_on(mdev, opcode, uid, number, NULL, 0);
}
EXPORT_SYMBOL_GPL(cx_mlx5_qp_stop);

/**
 * cx_mlx5_qp_query() - read a queue pair's context
 * @mdev: the function
 * @uid: the user context that owns it, or 0
 * @number: its number
 * @attr: takes all but its memory
 */
int cx_mlx5_qp_query(struct cx_mlx5_dev *mdev, u16 uid, u32 number, struct cx_mlx5_qp_attr *attr)
{
	u32 out[MLX5_ST_SZ_DW(query_qp_out)];
	const void *qpc = MLX5_ADDR_OF(query_qp_out, out, qpc);
	int err;

	static_assert(CX_MLX5_IS_NUMBER(query_qp_in, qpn));
	err = cx_mlx5_run_on(mdev, MLX5_CMD_OP_QUERY_QP, uid, number, out, sizeof(out));
	if (err)
		return err;
	cx_mlx5_fields_read(qpc, cx_mlx5_qp_fields, attr);
	cx_mlx5_ads_read(MLX5_ADDR_OF(qpc, qpc, primary_address_path), &attr->primary);
	cx_mlx5_ads_read(MLX5_ADDR_OF(qpc, qpc, secondary_address_path), &attr->alternate);
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_qp_query);

/**
 * cx_mlx5_mcg_change() - make a queue pair join or leave a multicast group
 * @mdev: the function
 * @uid: the user context that owns it, or 0
 * @number: its number
 * @gid: the group's 16 bytes
 * @attach: whether to join
 */
int cx_mlx5_mcg_change(struct cx_mlx5_dev *mdev, u16 uid, u32 number, const u8 *gid, bool attach)
{
	u32 in[MLX5_ST_SZ_DW(attach_to_mcg_in)] = {};

	CX_MLX5_SAME_FIELD(attach_to_mcg_in, qpn, detach_from_mcg_in, qpn);
	CX_MLX5_SAME_FIELD(attach_to_mcg_in, multicast_gid, detach_from_mcg_in, multicast_gid);
	cx_mlx5_set_header(in, attach ? MLX5_CMD_OP_ATTACH_TO_MCG : MLX5_CMD_OP_DETACH_FROM_MCG,
			   0, uid);
	MLX5_SET(attach_to_mcg_in, in, qpn, number);
	memcpy(MLX5_ADDR_OF(attach_to_mcg_in, in, multicast_gid), gid,
	       MLX5_FLD_SZ_BYTES(attach_to_mcg_in, multicast_gid));
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_mcg_change);
