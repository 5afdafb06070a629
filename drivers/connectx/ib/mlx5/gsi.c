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
#include "verbs.h"

bool cx5_gsi_needs_senders(struct cx_ib_qp *qp)
{
	struct cx5_dev *hw = cx5_hw_of(qp);

	return qp->ib.qp_type == IB_QPT_GSI && MLX5_CAP_GEN(hw, set_deth_sqpn) &&
	       MLX5_CAP_GEN(hw, port_type) == MLX5_CAP_PORT_TYPE_IB;
}

static int move(struct cx5_ib_qp *sender, struct ib_qp_attr *attr,
		enum ib_qp_state state, int mask)
{
	attr->qp_state = state;
	return cx_ib_modify_qp(&sender->base.ib, attr, IB_QP_STATE | mask, NULL);
}

static void remove_sender(struct cx5_ib_qp *sender)
{
	cx_ib_destroy_qp(&sender->base.ib, NULL);
	kfree(sender);
}

static struct cx5_ib_qp *new_sender(struct cx5_ib_qp *gsi)
{
	struct cx5_ib_qp *sender = kzalloc(sizeof(*sender), GFP_KERNEL);
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_UD,
		.send_cq = gsi->base.ib.send_cq,
		.recv_cq = gsi->base.ib.recv_cq,
		.sq_sig_type = gsi->base.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.cap.max_send_wr = gsi->base.cap.max_send_wr,
		.cap.max_send_sge = gsi->base.cap.max_send_sge,
		.cap.max_inline_data = gsi->base.cap.max_inline_data,
	};
	struct ib_qp *ib;
	int err;

	if (!sender)
		return ERR_PTR(-ENOMEM);
	sender->sends_for = gsi;
	ib = &sender->base.ib;
	ib->device = gsi->base.ib.device;
	ib->pd = gsi->base.ib.pd;
	ib->qp_type = init.qp_type;
	ib->send_cq = init.send_cq;
	ib->recv_cq = init.recv_cq;

	err = cx_ib_create_qp(ib, &init, NULL);
	if (err) {
		kfree(sender);
		return ERR_PTR(err);
	}
	/* It changes state while QP1 does. */
	lockdep_set_subclass(&sender->base.lock, SINGLE_DEPTH_NESTING);
	return sender;
}

static int add_sender(struct cx5_ib_qp *gsi, u16 pkey_index)
{
	struct cx5_ib_qp *sender = new_sender(gsi);
	struct ib_qp_attr attr = {
		.port_num = gsi->base.port,
		.pkey_index = pkey_index,
		.qkey = IB_QP1_QKEY,
	};
	int err;

	if (IS_ERR(sender))
		return PTR_ERR(sender);
	err = move(sender, &attr, IB_QPS_INIT, IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY) ?:
	      move(sender, &attr, IB_QPS_RTR, 0) ?:
	      move(sender, &attr, IB_QPS_RTS, IB_QP_SQ_PSN) ?:
	      xa_insert(&gsi->senders, pkey_index, sender, GFP_KERNEL);
	if (err)
		remove_sender(sender);
	return err;
}

/* Senders stay when their P_Key goes, so posting needs no lock to find one. */
static void add_senders(struct cx5_ib_qp *gsi)
{
	struct cx_dev *cx = cx_dev_of(&gsi->base);
	u8 port = gsi->base.port;
	int err = 0;
	u16 pkey;

	for (u32 i = 0; i < cx_port(cx, port)->pkeys && !err; i++) {
		err = cx_ib_query_pkey(gsi->base.ib.device, port, i, &pkey);
		if (!err && pkey && !xa_load(&gsi->senders, i))
			err = add_sender(gsi, i);
	}
	if (err && !cx_dead(cx))
		cx_warn_limited(cx, "port %u cannot send management packets with every P_Key: %pe\n",
				port, ERR_PTR(err));
}

static void restart_if_stopped(struct cx5_ib_qp *sender)
{
	struct ib_qp_attr attr = {};

	if (cx5_qp_query(&sender->base, &attr) || attr.qp_state != IB_QPS_SQE)
		return;
	attr.cur_qp_state = IB_QPS_SQE;
	move(sender, &attr, IB_QPS_RTS, IB_QP_CUR_STATE);
}

/* Makes the senders of any QP that has them follow it into @state. */
void cx5_gsi_follow(struct cx5_ib_qp *gsi, enum ib_qp_state state)
{
	struct ib_qp_attr attr = {};
	struct cx5_ib_port *port;
	struct cx5_ib_qp *sender;
	unsigned long index;

	if (!gsi->has_senders)
		return;
	port = cx5_ib_port(cx_ibdev_of(&gsi->base), gsi->base.port);

	mutex_lock(&port->gsi_lock);
	xa_for_each(&gsi->senders, index, sender) {
		if (state == IB_QPS_RESET)
			remove_sender(xa_erase(&gsi->senders, index));
		else if (state == IB_QPS_RTS)
			restart_if_stopped(sender);
		else
			move(sender, &attr, state, 0);
	}
	if (state == IB_QPS_RTS) {
		port->gsi = gsi;
		add_senders(gsi);
	} else if (port->gsi == gsi) {
		port->gsi = NULL;
	}
	mutex_unlock(&port->gsi_lock);
}

void cx5_gsi_pkeys_changed(struct cx_ib_port *base)
{
	struct cx5_ib_port *port = cx5_ib_port(base->ibdev, base->hw->number);

	mutex_lock(&port->gsi_lock);
	if (port->gsi)
		add_senders(port->gsi);
	mutex_unlock(&port->gsi_lock);
}

int cx5_gsi_post_send(struct cx5_ib_qp *gsi, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr)
{
	for (; wr; wr = wr->next) {
		struct ib_ud_wr alone = *ud_wr(wr);
		struct cx5_ib_qp *sender = xa_load(&gsi->senders, alone.pkey_index);
		int err = -EINVAL;

		alone.wr.next = NULL;
		if (sender)
			err = cx5_post_send(&sender->base.ib, &alone.wr, bad_wr);
		if (err) {
			*bad_wr = wr;
			return err;
		}
	}
	return 0;
}
