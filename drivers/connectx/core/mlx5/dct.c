// SPDX-License-Identifier: GPL-2.0
/* Targets of dynamic connections. */
#include <connectx/mlx5/dct.h>
#include <connectx/mlx5/wq.h>

#include "priv.h"

#define DRAIN_TIMEOUT_MS	60000
#define DRAIN_POLL_US		1000

/**
 * cx_mlx5_dct_create() - make a target, which takes connections at once
 * @mdev: the function
 * @attr: what it is to be; its ece is replaced with firmware's choice
 * @number: set to its number
 */
int cx_mlx5_dct_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_dct_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_dct_in)] = {}, out[MLX5_ST_SZ_DW(create_dct_out)];
	const struct cx_mlx5_cmd cmd = { .in_size = sizeof(in), .out = out };
	void *dctc = MLX5_ADDR_OF(create_dct_in, in, dct_context_entry);
	int err;

#define SET(field)	MLX5_SET(dctc, dctc, field, attr->field)
	SET(pd);
	SET(cqn);
	SET(srqn_xrqn);
	SET(counter_set_id);
	SET(user_index);
	SET(cs_res);
	SET(ece);
	SET(rre);
	SET(rwe);
	SET(rae);
	SET(atomic_mode);
	SET(min_rnr_nak);
	SET(port);
	SET(pkey_index);
	SET(mtu);
	SET(my_addr_index);
	SET(tclass);
	SET(flow_label);
	SET(hop_limit);
	SET(eth_prio);
#undef SET
	MLX5_SET64(dctc, dctc, dc_access_key, attr->dc_access_key);
	err = cx_mlx5_create_with(mdev, CX_MLX5_DCT, attr->uid, in, cmd, number);
	if (!err)
		attr->ece = MLX5_GET(create_dct_out, out, ece);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_dct_create);

struct cx_mlx5_drain {
	struct cx_object obj;
	wait_queue_head_t wait;
	bool done;
};

static void cx_mlx5_drain_event(struct cx_object *obj, enum cx_object_event type)
{
	struct cx_mlx5_drain *drain = container_of(obj, struct cx_mlx5_drain, obj);

	if ((u8)type != MLX5_EVENT_TYPE_DCT_DRAINED)
		return;
	WRITE_ONCE(drain->done, true);
	wake_up(&drain->wait);
}

/* Firmware that will not say is not waited for. */
static bool cx_mlx5_dct_is_drained(struct cx_mlx5_dev *mdev, u16 uid, u32 number)
{
	u32 out[MLX5_ST_SZ_DW(query_dct_out)];

	return cx_mlx5_run_on(mdev, MLX5_CMD_OP_QUERY_DCT, uid, number, out, sizeof(out)) ||
	       MLX5_GET(query_dct_out, out, dct_context_entry.state) == MLX5_DCTC_STATE_DRAINED;
}

/**
 * cx_mlx5_dct_drain() - wait until a target has no connections, so that it can be destroyed
 * @mdev: the function
 * @uid: the user context that owns it, or 0
 * @number: its number
 *
 * It cannot fail. If the target has not drained, firmware refuses to destroy it.
 */
void cx_mlx5_dct_drain(struct cx_mlx5_dev *mdev, u16 uid, u32 number)
{
	struct cx_mlx5_drain drain = {
		.obj.number = CX_MLX5_QUEUE_NAME(MLX5_EVENT_QUEUE_TYPE_DCT, number),
		.obj.event = cx_mlx5_drain_event,
	};
	struct cx_dev *dev = &mdev->dev;
	bool listens;
	int err;

	init_waitqueue_head(&drain.wait);
	/* Without the memory to hear the event, firmware is asked instead. */
	listens = !cx_object_publish(dev, CX_OBJECT_QP, &drain.obj);
	err = cx_mlx5_run_on(mdev, MLX5_CMD_OP_DRAIN_DCT, uid, number, NULL, 0);
	if (!err && listens)
		cx_wait(dev, drain.wait, READ_ONCE(drain.done), DRAIN_TIMEOUT_MS);
	else if (!err)
		cx_poll(dev, cx_mlx5_dct_is_drained(mdev, uid, number), DRAIN_POLL_US,
			DRAIN_TIMEOUT_MS);
	if (listens)
		cx_object_unpublish(dev, CX_OBJECT_QP, &drain.obj);
}
EXPORT_SYMBOL_GPL(cx_mlx5_dct_drain);
