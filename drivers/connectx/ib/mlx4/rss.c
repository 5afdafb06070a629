// SPDX-License-Identifier: GPL-2.0
/* RSS QPs, which have no queues and hand each frame on to one of a table's WQs. */
#include "priv.h"

#define BOTH(field)	(MLX4_IB_RX_HASH_SRC_##field | MLX4_IB_RX_HASH_DST_##field)

struct cx_mlx4_ib_rss {
	struct cx_mlx4_rss_attr attr;
	u8 key[MLX4_EN_RSS_KEY_SIZE];
};

/* The card hashes both ends or neither, and ports only with addresses. */
static const struct {
	u64 fields;
	u8 flag;
} cx_mlx4_rss_choices[] = {
	{ BOTH(IPV4), MLX4_RSS_IPV4 },
	{ BOTH(IPV4) | BOTH(PORT_TCP), MLX4_RSS_TCP_IPV4 },
	{ BOTH(IPV4) | BOTH(PORT_UDP), MLX4_RSS_UDP_IPV4 },
	{ BOTH(IPV6), MLX4_RSS_IPV6 },
	{ BOTH(IPV6) | BOTH(PORT_TCP), MLX4_RSS_TCP_IPV6 },
	{ BOTH(IPV6) | BOTH(PORT_UDP), MLX4_RSS_UDP_IPV6 },
};

u64 cx_mlx4_rss_fields(const struct cx_mlx4_dev *mdev)
{
	return BOTH(IPV4) | BOTH(IPV6) | BOTH(PORT_TCP) | (mdev->caps.rss_udp ? BOTH(PORT_UDP) : 0);
}

/* Returns the MLX4_RSS_* flags that hash just those fields, or -EOPNOTSUPP. */
static int cx_mlx4_rss_flags(const struct cx_mlx4_dev *mdev, u64 wanted)
{
	u64 offered = wanted & cx_mlx4_rss_fields(mdev), hashed = 0;
	int flags = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cx_mlx4_rss_choices); i++) {
		if (cx_mlx4_rss_choices[i].fields & ~offered)
			continue;
		hashed |= cx_mlx4_rss_choices[i].fields;
		flags |= cx_mlx4_rss_choices[i].flag;
	}
	return hashed == wanted ? flags : -EOPNOTSUPP;
}

int cx_mlx4_rss_take_request(struct cx_ib_qp *qp, struct ib_udata *udata)
{
	const struct ib_rwq_ind_table *table = qp->ib.rwq_ind_tbl;
	struct mlx4_ib_create_qp_rss req;
	struct cx_mlx4_ib_rss *rss;
	int ret;

	ret = cx_ib_request(udata, &req, sizeof(req), sizeof(req));
	if (ret)
		return ret;
	ret = cx_mlx4_rss_flags(cx_mlx4_of(qp), req.rx_hash_fields_mask);
	if (ret < 0 || req.rx_hash_function != MLX4_IB_RX_HASH_FUNC_TOEPLITZ || qp->create_flags ||
	    req.comp_mask || req.reserved1 || memchr_inv(req.reserved, 0, sizeof(req.reserved)))
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP,
				    "RSS over fields %#llx with function %u is not supported",
				    req.rx_hash_fields_mask, req.rx_hash_function);

	rss = kmalloc(sizeof(*rss), GFP_KERNEL_ACCOUNT);
	if (!rss)
		return -ENOMEM;
	memcpy(rss->key, req.rx_hash_key, sizeof(rss->key));
	rss->attr = (struct cx_mlx4_rss_attr) {
		table->ind_tbl[0]->wq_num, BIT(table->log_ind_tbl_size), rss->key, ret,
	};
	to_cx_mlx4_qp(qp)->rss = rss;
	return 0;
}

/* Its context must name rings, though it uses none, and borrows the first WQ's. */
int cx_mlx4_rss_context(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
			const struct cx_ib_qp_change *change)
{
	const struct ib_rwq_ind_table *table = qp->ib.rwq_ind_tbl;
	const struct cx_mlx4_rss_attr *rss = &to_cx_mlx4_qp(qp)->rss->attr;
	int err = 0;

	if (change->to != change->from + 1 || change->to > IB_QPS_RTR)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "an RSS QP only goes to INIT and RTR");
	qpc->sq = (struct cx_mlx4_wq_size){ 1, ilog2(CX_MLX4_FETCH_SIZE) };
	qpc->rq = (struct cx_mlx4_wq_size){ 1, ilog2(CX_MLX4_SEG_SIZE) };
	qpc->log_ack_req_freq = 0;
	if (change->to == IB_QPS_RTR)
		return 0;

	qpc->mtt = cx_mlx4_wq_mtt(table->ind_tbl[0]);
	qpc->no_prefetch = true;
	qpc->rss = rss;
	for (u32 i = 0; i < rss->queues && !err; i++)
		err = cx_mlx4_wq_bind(table->ind_tbl[i], change->attr->port_num);
	return err;
}
