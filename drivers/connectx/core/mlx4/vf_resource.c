// SPDX-License-Identifier: GPL-2.0
/*
 * A virtual function's objects. What the whole card shares is asked of the physical
 * function, and what that hands out is checked like any answer of firmware's.
 */
#include <linux/slab.h>

#include "channel.h"
#include "priv.h"

/* The other kinds are numbered within each function. */
static int cx_mlx4_res_type(enum cx_mlx4_kind kind)
{
	switch (kind) {
	case CX_MLX4_QP:
		return CX_MLX4_RES_QP;
	case CX_MLX4_CQ:
		return CX_MLX4_RES_CQ;
	case CX_MLX4_SRQ:
		return CX_MLX4_RES_SRQ;
	case CX_MLX4_MPT:
		return CX_MLX4_RES_MPT;
	case CX_MLX4_XRCD:
		return CX_MLX4_RES_XRCD;
	case CX_MLX4_COUNTER:
		return CX_MLX4_RES_COUNTER;
	default:
		return -ENOENT;
	}
}

bool cx_mlx4_is_borrowed(enum cx_mlx4_kind kind)
{
	return cx_mlx4_res_type(kind) >= 0;
}

/* Physical functions have no one status for a quota that is used up. */
static int cx_mlx4_borrow(struct cx_mlx4_priv *priv, u32 what, u8 step, u64 value, u32 *number)
{
	struct cx_mlx4_cmd cmd = {
		.opcode = MLX4_CMD_ALLOC_RES,
		.op_modifier = step,
		.in_modifier = what,
		.in_value = value,
		.quiet = true,
	};
	int err = cx_mlx4_exec(&priv->mdev, &cmd);

	if (err)
		return cx_dead(&priv->mdev.dev) ? err : -ENOMEM;
	if (number)
		*number = cmd.out_value;
	return 0;
}

/* No memory of ours hangs on this, so a refusal is only logged. */
static void cx_mlx4_give_back(struct cx_mlx4_priv *priv, u32 what, u8 step, u64 value)
{
	cx_mlx4_run(&priv->mdev, FREE_RES, what, .op_modifier = step, .in_value = value);
}

static u64 cx_mlx4_pair(u32 high, u32 low)
{
	return (u64)high << 32 | low;
}

static int cx_mlx4_absurd_number(struct cx_mlx4_priv *priv, u32 type, u32 number)
{
	cx_warn_limited(&priv->mdev.dev, "its physical function gave out %#x, which no object of type %u can have\n",
			number, type);
	return -EIO;
}

static void cx_mlx4_vf_qps_free(struct cx_mlx4_priv *priv, u32 first, u32 count, u32 mapped)
{
	while (mapped--)
		cx_mlx4_give_back(priv, CX_MLX4_RES_QP, CX_MLX4_MAP, first + mapped);
	cx_mlx4_give_back(priv, CX_MLX4_RES_QP, CX_MLX4_RESERVE, cx_mlx4_pair(count, first));
}

static int cx_mlx4_vf_qp_range_alloc(struct cx_mlx4_priv *priv, u32 count, u32 *first)
{
	u32 align = rounddown_pow_of_two(count), mapped = 0;
	int err;

	err = cx_mlx4_borrow(priv, CX_MLX4_RES_QP, CX_MLX4_RESERVE, cx_mlx4_pair(align, count), first);
	if (err)
		return err;
	if (!*first || *first > CX_MLX4_QPN_XRC - count || !IS_ALIGNED(*first, align))
		err = cx_mlx4_absurd_number(priv, CX_MLX4_RES_QP, *first);
	while (!err && mapped < count) {
		err = cx_mlx4_borrow(priv, CX_MLX4_RES_QP, CX_MLX4_MAP, *first + mapped, NULL);
		mapped += !err;
	}
	if (err)
		cx_mlx4_vf_qps_free(priv, *first, count, mapped);
	return err;
}

static int cx_mlx4_vf_res_alloc(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 *number)
{
	const struct cx_mlx4_range *range = &priv->mdev.caps.range[kind];
	int type = cx_mlx4_res_type(kind), err;

	if (type < 0)
		return cx_mlx4_number_take(priv, kind, number);
	if (kind == CX_MLX4_QP)
		return cx_mlx4_vf_qp_range_alloc(priv, 1, number);

	err = cx_mlx4_borrow(priv, type, cx_mlx4_first_step(type), 0, number);
	if (err)
		return err;
	/* The rest is the PF's suggestion for the key's tag. */
	if (kind == CX_MLX4_MPT)
		*number &= range->end - 1;

	if (*number < range->first || *number >= range->end)
		err = cx_mlx4_absurd_number(priv, type, *number);
	else if (kind == CX_MLX4_MPT)
		err = cx_mlx4_borrow(priv, type, CX_MLX4_MAP, *number, NULL);
	if (err)
		cx_mlx4_give_back(priv, type, cx_mlx4_first_step(type), *number);
	return err;
}

static void cx_mlx4_vf_res_free(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number)
{
	int type = cx_mlx4_res_type(kind);

	if (type < 0) {
		cx_mlx4_number_free(priv, kind, number);
	} else if (kind == CX_MLX4_QP) {
		cx_mlx4_vf_qps_free(priv, number, 1, 1);
	} else {
		if (kind == CX_MLX4_MPT)
			cx_mlx4_give_back(priv, type, CX_MLX4_MAP, number);
		cx_mlx4_give_back(priv, type, cx_mlx4_first_step(type), number);
	}
}

/* Without BlueFlame, any number will do. */
static int cx_mlx4_vf_raw_qp_alloc(struct cx_mlx4_priv *priv, u32 *number)
{
	return cx_mlx4_vf_qp_range_alloc(priv, 1, number);
}

/* A run is a power of two, and so always aligned. */
static int cx_mlx4_vf_mtt_reserve(struct cx_mlx4_priv *priv, unsigned long count,
				  unsigned long align, unsigned long *first)
{
	u32 entry;
	int err;

	if (count > priv->fw.max_mtts)
		return -ENOMEM;
	err = cx_mlx4_borrow(priv, CX_MLX4_RES_MTT, CX_MLX4_RESERVE_AND_MAP, order_base_2(count),
			     &entry);
	if (!err)
		*first = entry;
	return err;
}

static void cx_mlx4_vf_mtt_release(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt)
{
	cx_mlx4_give_back(priv, CX_MLX4_RES_MTT, CX_MLX4_RESERVE_AND_MAP,
			  cx_mlx4_pair(order_base_2(mtt->count), mtt->first));
}

static int cx_mlx4_vf_mtt_write(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt,
				struct cx_pages *pages)
{
	struct cx_mlx4_mtt_batch *batch __free(kfree) = kzalloc(sizeof(*batch), GFP_KERNEL);
	int err = batch ? 0 : -ENOMEM;

	for (size_t done = 0, n; !err && done < pages->count; done += n) {
		n = min(pages->count - done, ARRAY_SIZE(batch->entries));
		batch->first = cpu_to_be64(mtt->first + done);
		cx_pages_read(pages, done, n, batch->entries, MLX4_MTT_FLAG_PRESENT);
		err = cx_mlx4_run(&priv->mdev, WRITE_MTT, n, .in = batch,
				  .in_size = (void *)&batch->entries[n] - (void *)batch);
	}
	return err;
}

static u32 cx_mlx4_l2_res(u32 port, enum cx_mlx4_l2_kind kind)
{
	return FIELD_PREP(CX_MLX4_RES_PORT, port) |
	       (kind == CX_MLX4_MACS ? CX_MLX4_RES_MAC : CX_MLX4_RES_VLAN);
}

static void cx_mlx4_vf_l2_leave(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind,
				u64 value)
{
	cx_mlx4_give_back(priv, cx_mlx4_l2_res(port, kind), CX_MLX4_RESERVE_AND_MAP, value);
}

static int cx_mlx4_vf_l2_enter(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind,
			       u64 value)
{
	u32 index;
	int err;

	err = cx_mlx4_borrow(priv, cx_mlx4_l2_res(port, kind), CX_MLX4_RESERVE_AND_MAP, value, &index);
	if (err)
		return err == -ENOMEM ? -ENOSPC : err;
	if (cx_mlx4_l2_is_free(priv, port, kind, index))
		return index;
	cx_mlx4_vf_l2_leave(priv, port, kind, value);
	return cx_mlx4_absurd_number(priv, (u8)cx_mlx4_l2_res(port, kind), index);
}

static int cx_mlx4_vf_attach(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol, const u8 *gid,
			     u32 qpn, bool block_loopback)
{
	return cx_mlx4_run(&priv->mdev, QP_ATTACH,
			   qpn | FIELD_PREP(CX_MLX4_ATTACH_PROTOCOL, protocol) |
			   (block_loopback ? CX_MLX4_ATTACH_NO_LOOPBACK : 0),
			   .op_modifier = true, .in = gid, .in_size = CX_MLX4_GID_SIZE);
}

static int cx_mlx4_vf_detach(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol, const u8 *gid,
			     u32 qpn)
{
	return cx_mlx4_run(&priv->mdev, QP_ATTACH, qpn | FIELD_PREP(CX_MLX4_ATTACH_PROTOCOL, protocol),
			   .in = gid, .in_size = CX_MLX4_GID_SIZE);
}

/* No physical function lets it have other functions' unicast, and none says so. */
static int cx_mlx4_vf_catch(struct cx_mlx4_priv *priv, u32 port, enum mlx4_steer_type kind, u32 qpn,
			    bool on)
{
	if (priv->fw.steers_by_flow)
		return -EOPNOTSUPP;
	return cx_mlx4_run(&priv->mdev, PROMISC, kind, .op_modifier = on,
			   .in_value = FIELD_PREP(CX_MLX4_PROMISC_PORT, port) | qpn);
}

const struct cx_mlx4_ops cx_mlx4_vf_ops = {
	.run = cx_mlx4_channel_run,
	.res_alloc = cx_mlx4_vf_res_alloc,
	.res_free = cx_mlx4_vf_res_free,
	.qp_range_alloc = cx_mlx4_vf_qp_range_alloc,
	.raw_qp_alloc = cx_mlx4_vf_raw_qp_alloc,
	.mtt_reserve = cx_mlx4_vf_mtt_reserve,
	.mtt_write = cx_mlx4_vf_mtt_write,
	.mtt_release = cx_mlx4_vf_mtt_release,
	.l2_enter = cx_mlx4_vf_l2_enter,
	.l2_leave = cx_mlx4_vf_l2_leave,
	.attach = cx_mlx4_vf_attach,
	.detach = cx_mlx4_vf_detach,
	.catch = cx_mlx4_vf_catch,
};

/* A port that gets no counter names the one that counts nothing. */
static int cx_mlx4_vf_take_counter(struct cx_mlx4_priv *priv, u32 port, bool roce)
{
	struct cx_mlx4_caps *own = &priv->mdev.caps;
	u32 counter = cx_mlx4_sink_counter(&priv->mdev);
	int err = own->counters ? cx_mlx4_vf_res_alloc(priv, CX_MLX4_COUNTER, &counter) : 0;

	own->port[port - 1].counter[roce] = counter;
	return err == -ENOMEM ? 0 : err;
}

/* What each port has from start to stop. The last RESET gives it back. */
int cx_mlx4_vf_ports_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	const struct cx_port *port;
	int err;

	cx_for_each_active_port(dev, port) {
		err = cx_mlx4_vf_take_counter(priv, port->number, false);
		if (!err && port->type == CX_PORT_ETH)
			err = cx_mlx4_vf_take_counter(priv, port->number, true);
		if (!err)
			err = cx_mlx4_borrow(priv, CX_MLX4_RES_QP, CX_MLX4_MAP,
					     priv->mdev.caps.port[port->number - 1].qp1_proxy, NULL);
		if (err)
			return err;
	}
	return 0;
}
