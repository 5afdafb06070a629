// SPDX-License-Identifier: GPL-2.0
/*
 * A virtual function's QPs. Every change of state carries a whole context, and it is
 * not known which fields firmware takes from which. So each is made to repeat what
 * was checked before, and the administrator's settings are laid over each path.
 */
#include "pf.h"

#define RSS_FLAG	BIT(MLX4_RSS_QPC_FLAG_OFFSET)
#define RSS_LOG_QUEUES	GENMASK(27, 24)
#define WQ_LOG_ENTRIES	GENMASK(6, 3)
#define WQ_LOG_STRIDE	GENMASK(2, 0)
#define PAGE_OFFSET_BITS	GENMASK(11, 6)	/* in params2 */
/* Beside the bit that keeps a VLAN tag: inline receive. */
#define PARAM3_ALLOWED	(MLX4_STRIP_VLAN | BIT(25))

#define PATH_INDEX	GENMASK(6, 0)		/* of a MAC address */
#define GID_OF_QP	BIT(7)			/* for datagrams */
#define SCHEDULE_PRIORITY	GENMASK(5, 3)

#define BLOCK_SENDING	(MLX4_VLAN_CTRL_ETH_TX_BLOCK_TAGGED | MLX4_VLAN_CTRL_ETH_TX_BLOCK_UNTAGGED | \
			 MLX4_VLAN_CTRL_ETH_TX_BLOCK_PRIO_TAGGED)
#define BLOCK_ALL	(BLOCK_SENDING | MLX4_VLAN_CTRL_ETH_RX_BLOCK_TAGGED | \
			 MLX4_VLAN_CTRL_ETH_RX_BLOCK_UNTAGGED | MLX4_VLAN_CTRL_ETH_RX_BLOCK_PRIO_TAGGED)

#define OPTION(name)	MLX4_QP_OPTPAR_##name
#define PATH_OPTIONS	(OPTION(PRIMARY_ADDR_PATH) | OPTION(SCHED_QUEUE))
#define PLAIN_OPTIONS	(OPTION(RRE) | OPTION(RAE) | OPTION(RWE) | OPTION(PKEY_INDEX) | OPTION(Q_KEY) | \
			 OPTION(RNR_TIMEOUT) | OPTION(SRA_MAX) | OPTION(RRA_MAX) | \
			 OPTION(RETRY_COUNT) | OPTION(RNR_RETRY) | OPTION(ACK_TIMEOUT))

#define UPDATE(name)	BIT_ULL(MLX4_UPD_QP_PATH_MASK_##name)
#define UPDATE_TAGGING	(UPDATE(VLAN_INDEX) | UPDATE(FVL) | UPDATE(CV) | UPDATE(SV) | UPDATE(FEUP) | \
			 UPDATE(ETH_HIDE_CQE_VLAN) | UPDATE(FVL_RX) | UPDATE(SCHED_QUEUE))
#define UPDATE_BLOCKS	GENMASK_ULL(MLX4_UPD_QP_PATH_MASK_ETH_RX_BLOCK_TAGGED, \
				    MLX4_UPD_QP_PATH_MASK_ETH_TX_BLOCK_UNTAGGED)

static bool cx_mlx4_is_connected(u8 service)
{
	return service == MLX4_QP_ST_RC || service == MLX4_QP_ST_UC || service == MLX4_QP_ST_XRC;
}

static struct mlx4_qp_context *cx_mlx4_context_of(struct cx_mlx4_call *call)
{
	return &((struct cx_mlx4_qp_mailbox *)call->box)->context;
}

static struct mlx4_rss_context *cx_mlx4_rss_of(struct mlx4_qp_context *c)
{
	return (void *)c + offsetof(struct mlx4_qp_context, pri_path) + MLX4_RSS_OFFSET_IN_QPC_PRI_PATH;
}

/* The card then sends all in the VF's VLAN, and shows it only that VLAN, untagged. */
static void cx_mlx4_force_vlan(const struct cx_mlx4_vport *vport, struct mlx4_qp_context *c)
{
	struct mlx4_qp_path *path = &c->pri_path;

	path->vlan_control |= MLX4_VLAN_CTRL_ETH_TX_BLOCK_TAGGED;
	if (vport->settings.vlan)
		path->vlan_control |= MLX4_VLAN_CTRL_ETH_RX_BLOCK_PRIO_TAGGED |
				      MLX4_VLAN_CTRL_ETH_RX_BLOCK_UNTAGGED;
	else
		path->vlan_control |= MLX4_VLAN_CTRL_ETH_RX_BLOCK_TAGGED;
	path->vlan_index = vport->forced[CX_MLX4_VLANS];
	path->fl |= MLX4_FL_CV | MLX4_FL_ETH_HIDE_CQE_VLAN;
	path->feup |= MLX4_FEUP_FORCE_ETH_UP | MLX4_FVL_FORCE_ETH_VLAN;
	path->fvl_rx |= MLX4_FVL_RX_FORCE_ETH_VLAN;
	u8p_replace_bits(&path->sched_queue, vport->settings.priority, SCHEDULE_PRIORITY);
	c->param3 &= ~cpu_to_be32(MLX4_STRIP_VLAN);
}

static void cx_mlx4_impose(const struct cx_mlx4_vport *vport, const struct cx_mlx4_held *object,
			   const struct cx_mlx4_held_qp *qp, struct mlx4_qp_context *c)
{
	struct mlx4_qp_path *path = &c->pri_path;

	/* The QPs behind it judge what it receives, and it has no cause to send. */
	if (qp->rss.end) {
		path->vlan_control |= vport->vf->pf->priv->fw.forces_vlan ? BLOCK_SENDING : 0;
		return;
	}
	if (vport->forced[CX_MLX4_MACS] >= 0) {
		path->feup |= MLX4_FSM_FORCE_ETH_SRC_MAC;
		u8p_replace_bits(&path->grh_mylmc, vport->forced[CX_MLX4_MACS], PATH_INDEX);
	}
	/* The relay judges a proxy's MADs. */
	if (object->proxy_of)
		return;
	if (vport->forced[CX_MLX4_VLANS] >= 0)
		cx_mlx4_force_vlan(vport, c);
	if (vport->settings.link_state == IFLA_VF_LINK_STATE_DISABLE)
		path->vlan_control |= BLOCK_ALL;
}

/* Keeps of a path what names nothing. */
static void cx_mlx4_strip_path(struct cx_mlx4_call *call, struct mlx4_qp_path *path)
{
	const struct cx_mlx4_held *counter = call->uses[CX_MLX4_USE_COUNTER];
	bool proxy = call->object->proxy_of;

	path->fl &= MLX4_FL_CV | MLX4_FL_ETH_SRC_CHECK_MC_LB | MLX4_FL_ETH_SRC_CHECK_UC_LB;
	path->fl |= proxy ? CX_MLX4_PATH_LOOPBACK : 0;
	path->control &= MLX4_CTRL_ETH_SRC_CHECK_IF_COUNTER;
	path->disable_pkey_check = proxy ? CX_MLX4_PATH_ANY_PKEY : 0;
	path->pkey_index = 0;
	path->counter_index = counter ? counter->number : cx_mlx4_sink_counter(call->vf->mdev);
	path->grh_mylmc &= ~PATH_INDEX;
	path->mgid_index = call->vport->gids.first | (call->qp.service == MLX4_QP_ST_UD ? GID_OF_QP : 0);
	path->sched_queue = (path->sched_queue & SCHEDULE_PRIORITY) | CX_MLX4_SCHEDULE_DATA |
			    FIELD_PREP(CX_MLX4_SCHEDULE_PORT, call->vport->port - 1);
	path->vlan_index = 0;
	path->feup &= MLX4_FEUP_FORCE_ETH_UP | MLX4_FVL_FORCE_ETH_VLAN;
	path->fvl_rx = 0;
}

/* Puts back, for the card's tables, what the path that was @given names. */
static int cx_mlx4_check_path(struct cx_mlx4_call *call, const struct mlx4_qp_path *given,
			      struct mlx4_qp_path *path)
{
	const struct cx_mlx4_vport *vport = call->vport;
	u8 mac = given->grh_mylmc & PATH_INDEX;
	int err = 0;

	if (cx_mlx4_is_connected(call->qp.service)) {
		if (given->mgid_index >= vport->gids.end - vport->gids.first)
			return cx_mlx4_deny(call, -EPERM, "names a GID that is not its own");
		path->mgid_index += given->mgid_index;
	}
	if (!call->object->proxy_of)
		path->ackto |= CX_MLX4_QP_ON_ETHERNET;
	if (call->qp.service != MLX4_QP_ST_MLX) {
		err = cx_mlx4_use(call, CX_MLX4_USE_MAC, cx_mlx4_l2_number(vport, mac));
		path->grh_mylmc |= mac;
	}
	call->uses[CX_MLX4_USE_VLAN] = NULL;
	if (!err && given->vlan_index >= MLX4_VLAN_REGULAR) {
		err = cx_mlx4_use(call, CX_MLX4_USE_VLAN, cx_mlx4_l2_number(vport, given->vlan_index));
		path->vlan_index = given->vlan_index;
	}
	return err;
}

static __be32 cx_mlx4_number_of(const struct cx_mlx4_call *call, enum cx_mlx4_use use)
{
	return cpu_to_be32(call->uses[use] ? call->uses[use]->number : 0);
}

static void cx_mlx4_repeat_identity(struct cx_mlx4_call *call, struct mlx4_qp_context *c)
{
	const struct cx_mlx4_held_qp *qp = &call->qp;
	u32 flags = be32_to_cpu(c->flags) & (CX_MLX4_QP_STATE | CX_MLX4_QP_PM_STATE);

	/* The alternate path is not checked, so the card must never move to it. */
	if (qp->service != MLX4_QP_ST_MLX)
		flags |= FIELD_PREP(CX_MLX4_QP_PM_STATE, MLX4_QP_PM_MIGRATED);
	c->flags = cpu_to_be32(flags | FIELD_PREP(CX_MLX4_QP_SERVICE, qp->service) |
			       (qp->rss.end ? RSS_FLAG : 0));
	c->local_qpn = cpu_to_be32(qp->qpn);
	c->pd = qp->pd;
	c->usr_page = qp->uar;
	c->sq_size_stride = qp->sq_size_stride;
	c->rq_size_stride = qp->rq_size_stride;
	c->cqn_send = cx_mlx4_number_of(call, CX_MLX4_USE_CQ);
	c->cqn_recv = cx_mlx4_number_of(call, CX_MLX4_USE_RECV_CQ);
	c->xrcd = cx_mlx4_number_of(call, CX_MLX4_USE_XRCD);
	c->srqn = cx_mlx4_number_of(call, CX_MLX4_USE_SRQ) |
		  cpu_to_be32(call->uses[CX_MLX4_USE_SRQ] ? CX_MLX4_QP_HAS_SRQ : 0);
	c->rlkey_roce_mode &= CX_MLX4_QP_RESERVED_LKEY;
	c->params2 &= ~cpu_to_be32(MLX4_QP_BIT_FPP | PAGE_OFFSET_BITS);

	/* Rate limits, peers for multicast and all that has no name. */
	memset((void *)c + offsetof(struct mlx4_qp_context, msn), 0,
	       sizeof(*c) - offsetof(struct mlx4_qp_context, msn));
	c->param3 = qp->param3;
	*(__be64 *)&c->log_page_size = qp->ring;
}

/* An RSS context lies where the alternate path would. */
static void cx_mlx4_repeat_rss(const struct cx_mlx4_range *queues, struct mlx4_qp_context *c)
{
	struct mlx4_rss_context *rss = cx_mlx4_rss_of(c);

	if (!queues->end) {
		memset(&c->alt_path, 0, sizeof(c->alt_path));
		return;
	}
	rss->base_qpn = cpu_to_be32(FIELD_PREP(RSS_LOG_QUEUES, ilog2(queues->end - queues->first)) |
				    queues->first);
	rss->default_qpn = cpu_to_be32(queues->first);
	rss->base_qpn_udp = rss->flags & CX_MLX4_RSS_UDP ? rss->default_qpn : 0;
}

static int cx_mlx4_check_qkey(struct cx_mlx4_call *call, struct mlx4_qp_context *c)
{
	if (call->object->proxy_of)
		c->qkey = cpu_to_be32(cx_mlx4_tunnel_qkey(call->object->proxy_of));
	else if ((be32_to_cpu(c->qkey) & CX_MLX4_TUNNEL_QKEYS) == CX_MLX4_TUNNEL_QKEYS)
		return cx_mlx4_deny(call, -EPERM, "names a Q_Key of the tunnels");
	return 0;
}

/* A QP gets its port with its first path, and keeps it. */
static int cx_mlx4_choose_port(struct cx_mlx4_call *call, const struct mlx4_qp_path *given, bool counts)
{
	u32 number = FIELD_GET(CX_MLX4_SCHEDULE_PORT, given->sched_queue) + 1;
	struct cx_mlx4_vport *named = cx_mlx4_vport(call->vf, number);

	call->vport = call->object->vport ?: call->object->proxy_of ?: named ?: call->vf->vport;
	if (counts && named != call->vport)
		return cx_mlx4_deny(call, -EINVAL, "names a port that the QP cannot have");
	return 0;
}

/* Returns the options that firmware is to hear of. */
static u32 cx_mlx4_options_for(struct cx_mlx4_call *call, u32 given, bool new_path)
{
	u32 options = given & (PLAIN_OPTIONS | (new_path ? PATH_OPTIONS : 0));

	if (call->opcode != MLX4_CMD_INIT2RTR_QP)
		return options;
	if (call->vf->mdev->caps.counters)
		options |= OPTION(COUNTER_INDEX);
	if (call->vport->forced[CX_MLX4_VLANS] >= 0 && !cx_mlx4_is_connected(call->qp.service) &&
	    !call->object->proxy_of)
		options |= OPTION(VLAN_STRIPPING);
	return options;
}

/* Makes the mailbox fit for firmware, from call->qp and call->uses. */
static int cx_mlx4_translate(struct cx_mlx4_call *call, bool new_path)
{
	struct cx_mlx4_qp_mailbox *box = call->box;
	struct mlx4_qp_context *c = &box->context;
	const struct mlx4_qp_path given = c->pri_path;
	u32 options = be32_to_cpu(box->optional);
	int err;

	if (options & OPTION(ALT_ADDR_PATH))
		return cx_mlx4_deny(call, -EINVAL, "has an alternate path");
	err = cx_mlx4_choose_port(call, &given, new_path) ?: cx_mlx4_check_qkey(call, c);
	if (!err && call->opcode == MLX4_CMD_INIT2RTR_QP &&
	    given.counter_index != cx_mlx4_sink_counter(call->vf->mdev))
		err = cx_mlx4_use(call, CX_MLX4_USE_COUNTER, given.counter_index);
	if (err)
		return err;

	cx_mlx4_strip_path(call, &c->pri_path);
	if (new_path) {
		err = cx_mlx4_check_path(call, &given, &c->pri_path);
		call->qp.path = c->pri_path;
	}
	cx_mlx4_repeat_identity(call, c);
	cx_mlx4_repeat_rss(&call->qp.rss, c);
	if (new_path || call->object->vport)
		cx_mlx4_impose(call->vport, call->object, &call->qp, c);
	box->optional = cpu_to_be32(cx_mlx4_options_for(call, options, new_path));
	memset(box->reserved, 0, sizeof(box->reserved));
	return err;
}

int cx_mlx4_serve_modify_qp(struct cx_mlx4_call *call)
{
	const struct cx_mlx4_qp_mailbox *box = call->box;
	struct cx_mlx4_held *object = call->object;
	bool new_path = call->opcode == MLX4_CMD_INIT2RTR_QP ||
			(object->vport && be32_to_cpu(box->optional) & OPTION(PRIMARY_ADDR_PATH));
	int err;

	call->qp = object->qp;
	call->cmd.in_modifier |= call->in_modifier & CX_MLX4_QP_TELL_DRAINED;
	err = cx_mlx4_translate(call, new_path) ?: cx_mlx4_pass_on(call);
	if (err || !new_path)
		return err;

	object->qp = call->qp;
	object->vport = call->vport;
	if (call->uses[CX_MLX4_USE_COUNTER])
		call->uses[CX_MLX4_USE_COUNTER]->vport = call->vport;
	return 0;
}

/* Firmware takes nothing from this context, and a virtual function need not send one. */
static int cx_mlx4_fail_qp(struct cx_mlx4_vf *vf, const struct cx_mlx4_held_qp *qp)
{
	static const struct cx_mlx4_qp_mailbox blank;

	return cx_mlx4_run(vf->mdev, 2ERR_QP, qp->qpn, CX_MLX4_IN(&blank));
}

int cx_mlx4_serve_fail_qp(struct cx_mlx4_call *call)
{
	return cx_mlx4_fail_qp(call->vf, &call->object->qp);
}

/* A function numbers its ports and GIDs from its own first ones. */
int cx_mlx4_serve_query_qp(struct cx_mlx4_call *call)
{
	struct mlx4_qp_path *path = &cx_mlx4_context_of(call)->pri_path;
	const struct cx_mlx4_vport *vport = call->object->vport;
	int err = cx_mlx4_pass_on(call);

	if (err || !vport) {
		path->mgid_index = 0;
		return err;
	}
	path->mgid_index -= vport->gids.first;
	u8p_replace_bits(&path->sched_queue, vport - call->vf->vport, CX_MLX4_SCHEDULE_PORT);
	return 0;
}

static int cx_mlx4_check_rss(struct cx_mlx4_call *call, struct mlx4_qp_context *c)
{
	u32 word = be32_to_cpu(cx_mlx4_rss_of(c)->base_qpn);
	u32 first = word & CX_MLX4_NUMBER_MASK, count = BIT(FIELD_GET(RSS_LOG_QUEUES, word));

	if (call->qp.service != MLX4_QP_ST_MLX || !IS_ALIGNED(first, count) ||
	    count > call->vf->mdev->caps.rss_queues)
		return cx_mlx4_deny(call, -EINVAL, "has an RSS table that cannot work");
	for (u32 qpn = first; qpn < first + count; qpn++) {
		const struct cx_mlx4_held *queue = cx_mlx4_find(call->vf, CX_MLX4_RES_QP, qpn);

		if (!queue || queue->proxy_of)
			return cx_mlx4_deny(call, -ENOENT, "spreads over a QP that is not its own");
	}
	call->qp.rss = (struct cx_mlx4_range){ first, first + count };
	return 0;
}

static u64 cx_mlx4_wq_bytes(u8 size_stride)
{
	return CX_MLX4_SEG_SIZE << (FIELD_GET(WQ_LOG_ENTRIES, size_stride) +
				    FIELD_GET(WQ_LOG_STRIDE, size_stride));
}

static int cx_mlx4_check_queues(struct cx_mlx4_call *call, struct mlx4_qp_context *c)
{
	bool xrc = call->qp.service == MLX4_QP_ST_XRC;
	bool srq = be32_to_cpu(c->srqn) & CX_MLX4_QP_HAS_SRQ;
	u64 bytes = cx_mlx4_wq_bytes(c->sq_size_stride);
	int err;

	/* Netdevs leave no room for the one receive entry that a send queue's QP must have. */
	if (!srq && !xrc && !call->qp.rss.end && c->rq_size_stride)
		bytes += cx_mlx4_wq_bytes(c->rq_size_stride);
	err = cx_mlx4_use_ring(call, &call->qp.ring, bytes);
	if (!err)
		err = cx_mlx4_use(call, CX_MLX4_USE_CQ, be32_to_cpu(c->cqn_send));
	if (!err)
		err = cx_mlx4_use(call, CX_MLX4_USE_RECV_CQ, be32_to_cpu(c->cqn_recv));
	if (!err && srq)
		err = cx_mlx4_use(call, CX_MLX4_USE_SRQ, be32_to_cpu(c->srqn) & CX_MLX4_NUMBER_MASK);
	if (!err && xrc && c->xrcd)
		err = cx_mlx4_use(call, CX_MLX4_USE_XRCD, be32_to_cpu(c->xrcd));
	return err;
}

int cx_mlx4_serve_open_qp(struct cx_mlx4_call *call)
{
	struct mlx4_qp_context *c = cx_mlx4_context_of(call);
	u8 service = FIELD_GET(CX_MLX4_QP_SERVICE, be32_to_cpu(c->flags));
	struct cx_mlx4_held_qp *qp = &call->qp;
	int err;

	if (service != MLX4_QP_ST_UD &&
	    (call->object->proxy_of || (!cx_mlx4_is_connected(service) && service != MLX4_QP_ST_MLX)))
		return cx_mlx4_deny(call, -EPERM, "has a type that this QP cannot have");
	*qp = (struct cx_mlx4_held_qp){
		.qpn = call->in_modifier & CX_MLX4_NUMBER_MASK,
		.pd = c->pd,
		.uar = c->usr_page & cpu_to_be32(CX_MLX4_NUMBER_MASK),
		.param3 = c->param3 & cpu_to_be32(PARAM3_ALLOWED),
		.ring = *(__be64 *)&c->log_page_size,
		.service = service,
		.sq_size_stride = c->sq_size_stride,
		.rq_size_stride = c->rq_size_stride,
	};
	call->cmd.in_modifier = qp->qpn;

	err = cx_mlx4_check_pd(call, &qp->pd);
	if (!err && be32_to_cpu(c->flags) & RSS_FLAG)
		err = cx_mlx4_check_rss(call, c);
	if (!err)
		err = cx_mlx4_check_queues(call, c);
	if (!err)
		err = cx_mlx4_translate(call, false);
	if (!err)
		err = cx_mlx4_pass_on_as_vf(call);
	if (err)
		return err;

	call->object->qp = *qp;
	for (u32 qpn = qp->rss.first; qpn < qp->rss.end; qpn++)
		cx_mlx4_find(call->vf, CX_MLX4_RES_QP, qpn)->users++;
	return 0;
}

/* It may change its source address, and whether it hears its own multicast. */
int cx_mlx4_serve_update_qp(struct cx_mlx4_call *call)
{
	struct cx_mlx4_qp_update *update = call->box;
	const struct mlx4_qp_path given = update->context.pri_path;
	struct cx_mlx4_held *object = call->object;
	u64 mask = be64_to_cpu(update->path_mask);
	struct mlx4_qp_path path = object->qp.path;
	u8 mac = given.grh_mylmc & PATH_INDEX;
	int err = 0;

	if (!object->vport || update->qp_mask || update->alternate_mask ||
	    mask & ~(UPDATE(MAC_INDEX) | UPDATE(ETH_SRC_CHECK_MC_LB)))
		return cx_mlx4_deny(call, -EPERM, "changes what is not its to change");
	if (mask & UPDATE(MAC_INDEX)) {
		err = cx_mlx4_use(call, CX_MLX4_USE_MAC, cx_mlx4_l2_number(object->vport, mac));
		u8p_replace_bits(&path.grh_mylmc, mac, PATH_INDEX);
	}
	if (mask & UPDATE(ETH_SRC_CHECK_MC_LB))
		u8p_replace_bits(&path.fl, !!(given.fl & MLX4_FL_ETH_SRC_CHECK_MC_LB),
				 MLX4_FL_ETH_SRC_CHECK_MC_LB);
	if (err)
		return err;

	*update = (struct cx_mlx4_qp_update){ .path_mask = cpu_to_be64(mask), .context.pri_path = path };
	cx_mlx4_impose(object->vport, object, &object->qp, &update->context);
	update->context.pri_path.grh_mylmc &= PATH_INDEX;
	err = cx_mlx4_pass_on(call);
	if (!err)
		object->qp.path = path;
	return err;
}

static int cx_mlx4_enforce_on(struct cx_mlx4_held *object, bool source_too)
{
	const struct cx_mlx4_vport *vport = object->vport;
	const struct cx_mlx4_held_qp *qp = &object->qp;
	struct cx_mlx4_qp_update update = { .context = { .pri_path = qp->path, .param3 = qp->param3 } };
	u64 mask = source_too ? UPDATE(FSM) | UPDATE(MAC_INDEX) : 0;

	/* The card is not known to block a connection that runs, so that ends as on a dead link. */
	if (qp->service == MLX4_QP_ST_RC && vport->settings.link_state == IFLA_VF_LINK_STATE_DISABLE)
		return cx_mlx4_fail_qp(vport->vf, qp);
	if (!object->proxy_of) {
		mask |= UPDATE_TAGGING | (qp->service == MLX4_QP_ST_RC ? 0 : UPDATE_BLOCKS);
		update.qp_mask = cpu_to_be64(BIT_ULL(MLX4_UPD_QP_MASK_VSD));
	}
	if (!mask)
		return 0;
	if (!vport->vf->pf->priv->fw.updates_qps)
		return -EBUSY;
	cx_mlx4_impose(vport, object, qp, &update.context);
	update.context.pri_path.grh_mylmc &= PATH_INDEX;
	update.path_mask = cpu_to_be64(mask);
	return cx_mlx4_run(vport->vf->mdev, UPDATE_QP, qp->qpn, CX_MLX4_IN(&update));
}

/* Brings a port's running QPs in line with its settings. It goes on after a failure. */
int cx_mlx4_enforce_settings(struct cx_mlx4_vport *vport, bool source_too)
{
	struct cx_mlx4_held *object;
	unsigned long number;
	int err = 0;

	xa_for_each(&vport->vf->held[CX_MLX4_RES_QP], number, object)
		if (object->vport == vport && !object->qp.rss.end)
			err = cx_mlx4_enforce_on(object, source_too) ?: err;
	return err;
}
