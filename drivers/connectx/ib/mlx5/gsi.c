// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 QP1
 *
 * Each request on QP1 names its own P_Key, but an mlx5 QP has just one. So the
 * hardware QP1 only receives. Beside it stands one hidden UD QP, a sender, for
 * each P_Key in the port's table, whose packets give QP1 as their source.
 * Senders complete to QP1's CQ and in its name. Requests with different P_Keys
 * may complete out of order, which the MAD layer does not mind.
 *
 * A card that cannot set the source sends on QP1 itself, with one P_Key.
 */
#include "priv.h"

bool cx_mlx5_gsi_needs_senders(struct cx_ib_qp *qp)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(qp);

	return qp->ib.qp_type == IB_QPT_GSI && MLX5_CAP_GEN(mdev, set_deth_sqpn) &&
	       MLX5_CAP_GEN(mdev, port_type) == MLX5_CAP_PORT_TYPE_IB;
}

static int cx_mlx5_add_sender(struct cx_mlx5_ib_qp *gsi, u16 pkey_index)
{
	const struct cx_ib_qp *model = &gsi->base;
	struct ib_qp_init_attr init = {
		.send_cq = model->ib.send_cq,
		.recv_cq = model->ib.recv_cq,
		.sq_sig_type = model->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.cap.max_send_wr = model->cap.max_send_wr,
		.cap.max_send_sge = model->cap.max_send_sge,
		.cap.max_inline_data = model->cap.max_inline_data,
	};
	const struct ib_qp_attr attr = {
		.port_num = model->port,
		.pkey_index = pkey_index,
		.qkey = IB_QP1_QKEY,
	};
	struct cx_mlx5_ib_qp *sender = cx_mlx5_internal_qp_open(model->ib.pd, &init, &attr, gsi);
	int err;

	if (IS_ERR(sender))
		return PTR_ERR(sender);
	err = xa_insert(&gsi->senders, pkey_index, sender, GFP_KERNEL);
	if (err)
		cx_mlx5_internal_qp_close(sender);
	return err;
}

/* Senders stay when their P_Key goes, so posting needs no lock to find one. */
static void cx_mlx5_add_senders(struct cx_mlx5_ib_qp *gsi)
{
	struct cx_dev *dev = cx_dev_of(&gsi->base);
	u8 port = gsi->base.port;
	int err = 0;
	u16 pkey;

	for (u32 i = 0; i < cx_port(dev, port)->pkeys && !err; i++) {
		err = cx_ib_query_pkey(gsi->base.ib.device, port, i, &pkey);
		if (!err && pkey && !xa_load(&gsi->senders, i))
			err = cx_mlx5_add_sender(gsi, i);
	}
	if (err && !cx_dead(dev))
		cx_warn_limited(dev, "port %u cannot send management packets with every P_Key: %pe\n",
				port, ERR_PTR(err));
}

static void cx_mlx5_restart_if_stopped(struct cx_mlx5_ib_qp *sender)
{
	struct ib_qp_attr attr = {};

	if (cx_mlx5_ib_qp_query(&sender->base, &attr) || attr.qp_state != IB_QPS_SQE)
		return;
	sender->base.state = IB_QPS_SQE;
	cx_mlx5_internal_qp_move(sender, IB_QPS_RTS, &attr, 0);
}

/* Makes the senders of any QP that has them follow it into @state. */
void cx_mlx5_gsi_follow(struct cx_mlx5_ib_qp *gsi, enum ib_qp_state state)
{
	struct ib_qp_attr attr = {};
	struct cx_mlx5_ib_port *port;
	struct cx_mlx5_ib_qp *sender;
	unsigned long index;

	if (!gsi->has_senders)
		return;
	port = cx_mlx5_ib_port(cx_ibdev_of(&gsi->base), gsi->base.port);

	mutex_lock(&port->gsi_lock);
	xa_for_each(&gsi->senders, index, sender) {
		if (state == IB_QPS_RESET)
			cx_mlx5_internal_qp_close(xa_erase(&gsi->senders, index));
		else if (state == IB_QPS_RTS)
			cx_mlx5_restart_if_stopped(sender);
		else
			cx_mlx5_internal_qp_move(sender, state, &attr, 0);
	}
	if (state == IB_QPS_RTS) {
		port->gsi = gsi;
		cx_mlx5_add_senders(gsi);
	} else if (port->gsi == gsi) {
		port->gsi = NULL;
	}
	mutex_unlock(&port->gsi_lock);
}

void cx_mlx5_gsi_pkeys_changed(struct cx_ib_port *base)
{
	struct cx_mlx5_ib_port *port = cx_mlx5_ib_port(base->ibdev, base->hw->number);

	mutex_lock(&port->gsi_lock);
	if (port->gsi)
		cx_mlx5_add_senders(port->gsi);
	mutex_unlock(&port->gsi_lock);
}

int cx_mlx5_gsi_post_send(struct cx_mlx5_ib_qp *gsi, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr)
{
	for (; wr; wr = wr->next) {
		struct ib_ud_wr alone = *ud_wr(wr);
		struct cx_mlx5_ib_qp *sender = xa_load(&gsi->senders, alone.pkey_index);
		int err = -EINVAL;

		alone.wr.next = NULL;
		if (sender)
			err = cx_mlx5_post_send(&sender->base.ib, &alone.wr, bad_wr);
		if (err) {
			*bad_wr = wr;
			return err;
		}
	}
	return 0;
}
