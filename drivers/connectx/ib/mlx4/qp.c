// SPDX-License-Identifier: GPL-2.0
/*
 * The size and place of a QP's queues, and its number. Firmware first hears of
 * a QP when it leaves RESET, so making one takes no command.
 *
 * All entries of a send queue have one size, which fits the largest request.
 */
#include <linux/log2.h>

#include "priv.h"

#define CONTROL		sizeof(struct mlx4_wqe_ctrl_seg)
#define REMOTE		sizeof(struct mlx4_wqe_raddr_seg)

/* The bytes of a request that are not its gather list. */
static u32 cx_mlx4_send_overhead(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return CONTROL + REMOTE + sizeof(struct mlx4_wqe_masked_atomic_seg);
	case IB_QPT_UC:
		return CONTROL + REMOTE;
	case IB_QPT_UD:
		return CONTROL + sizeof(struct mlx4_wqe_datagram_seg);
	case IB_QPT_SMI:
	case IB_QPT_GSI:	/* the last segment stands for the ICRC; a proxy needs less */
		return CONTROL + CX_MLX4_HEADER_ROOM + CX_MLX4_SEG_SIZE;
	default:
		return CONTROL;
	}
}

/* The card reads ahead of what is posted, and must find those entries unused. */
static u32 cx_mlx4_spare_entries(unsigned int shift)
{
	return (CX_MLX4_FETCH_AHEAD >> shift) + 1;
}

static bool cx_mlx4_has_port(const struct cx_dev *dev, enum cx_port_type type)
{
	const struct cx_port *port;

	cx_for_each_active_port(dev, port)
		if (port->type == type)
			return true;
	return false;
}

static void cx_mlx4_raw_limits(const struct cx_dev *dev, struct ib_device_attr *attr)
{
	const struct cx_mlx4_caps *own = &container_of(dev, const struct cx_mlx4_dev, dev)->caps;

	attr->device_cap_flags |= IB_DEVICE_RAW_IP_CSUM;
	if (!own->rss_toeplitz || own->rss_queues < 2)
		return;
	attr->max_wq_type_rq = attr->max_qp;
	attr->rss_caps = (struct ib_rss_caps) {
		.supported_qpts = BIT(IB_QPT_RAW_PACKET),
		.max_rwq_indirection_tables = attr->max_qp,
		.max_rwq_indirection_table_size = own->rss_queues,
	};
}

void cx_mlx4_limits(const struct cx_dev *dev, struct ib_device_attr *attr)
{
	const struct cx_caps *caps = &dev->caps;
	u32 scatter = min(caps->max_rq_sge, caps->max_rq_desc / CX_MLX4_SEG_SIZE);
	u32 gather = min(caps->max_sq_sge,
			 (caps->max_sq_desc - cx_mlx4_send_overhead(IB_QPT_RC)) / CX_MLX4_SEG_SIZE);

	/* An entry's size is a power of two. libmlx4 has one limit for both. */
	scatter = rounddown_pow_of_two(scatter);
	attr->max_send_sge = min(scatter, gather);
	attr->max_recv_sge = attr->max_send_sge;
	attr->max_sge_rd = min_t(int, attr->max_send_sge, MLX4_MAX_SGE_RD);
	/* The first segment of a shared entry links it to the next. */
	attr->max_srq_sge = scatter - 1;
	attr->max_qp_wr = caps->max_qp_entries - cx_mlx4_spare_entries(ilog2(CX_MLX4_FETCH_SIZE));
	attr->masked_atomic_cap = attr->atomic_cap;
	attr->timestamp_mask = caps->clock_khz ? GENMASK_ULL(CX_MLX4_STAMP_BITS - 1, 0) : 0;
	if (!cx_mlx4_has_port(dev, CX_PORT_IB))
		attr->device_cap_flags &= ~IB_DEVICE_AUTO_PATH_MIG;
	if (cx_mlx4_has_port(dev, CX_PORT_ETH))
		cx_mlx4_raw_limits(dev, attr);
}

/* libmlx4 has sized the queue, and keeps its own spare entries. */
static int cx_mlx4_lay_out_for_process(struct cx_ib_qp *qp, struct ib_udata *udata)
{
	const struct cx_caps *caps = &cx_dev_of(qp)->caps;
	struct mlx4_ib_create_qp req;
	int err;

	err = cx_ib_request(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	if (req.inl_recv_sz || req.reserved)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "a QP has an unknown option");
	if (req.log_sq_bb_count > ilog2(caps->max_qp_entries) ||
	    req.log_sq_stride < ilog2(CX_MLX4_FETCH_SIZE) ||
	    req.log_sq_stride > order_base_2(caps->max_sq_desc))
		return cx_ib_refuse(qp->ib.device, -EINVAL,
				    "no send ring has 2^%u entries of 2^%u bytes",
				    req.log_sq_bb_count, req.log_sq_stride);

	qp->sq.entries = 1 << req.log_sq_bb_count;
	qp->sq.shift = req.log_sq_stride;
	to_cx_mlx4_qp(qp)->no_prefetch = req.sq_no_prefetch;
	return 0;
}

static int cx_mlx4_lay_out_for_kernel(struct cx_ib_qp *qp)
{
	const struct cx_caps *caps = &cx_dev_of(qp)->caps;
	u32 overhead = cx_mlx4_send_overhead(qp->ib.qp_type);
	u32 size = overhead + max(qp->cap.max_send_sge, 1U) * CX_MLX4_SEG_SIZE;
	struct cx_ib_wq *sq = &qp->sq;

	if (size > caps->max_sq_desc)
		return cx_ib_refuse(qp->ib.device, -EINVAL, "no WQE has %u bytes", size);

	sq->shift = order_base_2(size);
	sq->spare = cx_mlx4_spare_entries(sq->shift);
	sq->entries = roundup_pow_of_two(qp->cap.max_send_wr + sq->spare);
	if (sq->entries > caps->max_qp_entries)
		return cx_ib_refuse(qp->ib.device, -EINVAL, "no send ring has %u entries",
				    sq->entries);

	size = min(1U << sq->shift, caps->max_sq_desc);
	sq->max_sge = min_t(u32, (size - overhead) / CX_MLX4_SEG_SIZE,
			    qp->ib.device->attrs.max_send_sge);
	qp->cap.max_send_wr = sq->entries - sq->spare;
	qp->cap.max_send_sge = sq->max_sge;
	qp->cap.max_inline_data = 0;
	return 0;
}

/*
 * A QP that can receive always has somewhere to: the card has no way to say
 * "no queue", and would read beyond the ring.
 */
static int cx_mlx4_require_receive_queue(struct cx_ib_qp *qp, bool user)
{
	enum ib_qp_type type = qp->ib.qp_type;

	if (qp->rq.entries || qp->ib.srq || type == IB_QPT_XRC_INI || type == IB_QPT_XRC_TGT)
		return 0;
	if (user)
		return cx_ib_refuse(qp->ib.device, -EINVAL, "a QP needs a receive queue or an SRQ");

	qp->rq.entries = 1;
	qp->rq.max_sge = 1;
	qp->rq.shift = ilog2(CX_MLX4_SEG_SIZE);
	return 0;
}

/* The card expects the larger entries first, which keeps both aligned. */
void cx_mlx4_qp_place_rings(struct cx_ib_qp *qp)
{
	struct cx_ib_wq *first = &qp->sq, *second = &qp->rq;

	if (qp->rq.entries && qp->rq.shift > qp->sq.shift)
		swap(first, second);
	first->offset = 0;
	second->offset = first->entries << first->shift;
}

int cx_mlx4_qp_layout(struct cx_ib_qp *qp, struct ib_udata *udata)
{
	int err;

	if (qp->ib.rwq_ind_tbl)
		return 0;
	err = cx_mlx4_require_receive_queue(qp, udata);
	if (err)
		return err;
	err = udata ? cx_mlx4_lay_out_for_process(qp, udata) : cx_mlx4_lay_out_for_kernel(qp);
	if (!err)
		cx_mlx4_qp_place_rings(qp);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(cx_mlx4_qp_layout);

static bool cx_mlx4_is_proxy(struct cx_ib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_GSI && cx_dev_of(qp)->id->vf;
}

static bool cx_mlx4_has_fixed_number(struct cx_ib_qp *qp)
{
	return to_cx_mlx4_qp(qp)->tunnel_end || (cx_ib_is_special(qp) && !to_cx_mlx4_qp(qp)->is_twin);
}

static int cx_mlx4_take_number(struct cx_ib_qp *qp)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(qp);
	int err;

	if (to_cx_mlx4_qp(qp)->tunnel_end) {
		qp->obj.number = to_cx_mlx4_qp(qp)->tunnel_end;
		return 0;
	}
	/* QP0 of each port comes first, and then QP1 of each. */
	if (cx_mlx4_has_fixed_number(qp)) {
		qp->obj.number = mdev->caps.special_qps + qp->port - 1 +
				 (qp->ib.qp_type == IB_QPT_GSI ? MLX4_MAX_PORTS : 0);
		return 0;
	}
	if (qp->ib.qp_type == IB_QPT_RAW_PACKET && qp->sq.entries)
		return cx_mlx4_raw_qp_alloc(mdev, &qp->obj.number);
	err = cx_mlx4_res_alloc(mdev, CX_MLX4_QP, &qp->obj.number);
	if (qp->ib.qp_type == IB_QPT_XRC_TGT)
		qp->obj.number |= CX_MLX4_QPN_XRC;
	return err;
}

static void cx_mlx4_qp_destroy(struct cx_ib_qp *qp)
{
	cx_mlx4_twin_destroy(qp);
	cx_mlx4_proxy_destroy(qp);
	cx_mlx4_roce_forget(qp);
	if (!cx_mlx4_has_fixed_number(qp))
		cx_mlx4_res_free(cx_mlx4_of(qp), CX_MLX4_QP, qp->obj.number & ~CX_MLX4_QPN_XRC);
	cx_mlx4_mtt_destroy(cx_mlx4_of(qp), &to_cx_mlx4_qp(qp)->mtt);
	kfree(to_cx_mlx4_qp(qp)->rss);
}

static int cx_mlx4_qp_create(struct cx_ib_qp *qp, struct ib_udata *udata)
{
	struct cx_mlx4_mtt *mtt = &to_cx_mlx4_qp(qp)->mtt;
	int err;

	INIT_LIST_HEAD(&to_cx_mlx4_qp(qp)->flows);
	err = qp->mem.pages ? cx_mlx4_mtt_create(cx_mlx4_of(qp), mtt, qp->mem.pages) : 0;
	if (err)
		return err;
	err = cx_mlx4_take_number(qp);
	if (err) {
		cx_mlx4_mtt_destroy(cx_mlx4_of(qp), mtt);
		return err;
	}
	if (qp->ib.rwq_ind_tbl)
		err = cx_mlx4_rss_take_request(qp, udata);
	else
		err = cx_mlx4_is_proxy(qp) ? cx_mlx4_proxy_create(qp) : cx_mlx4_twin_create(qp);
	if (err)
		cx_mlx4_qp_destroy(qp);
	return err;
}

int cx_mlx4_ib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	int err;

	err = cx_ib_qp_check_type(qp, init, IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK, udata);
	if (err)
		return err;
	if (cx_mlx4_is_proxy(qp)) {
		to_cx_mlx4_qp(qp)->tunnel_end = cx_mlx4_of(qp)->caps.port[init->port_num - 1].qp1_proxy;
		/* For the tunnel's header. */
		init->cap.max_recv_sge++;
	}
	err = cx_ib_qp_init(qp, init, udata);
	if (err)
		return err;
	err = cx_mlx4_qp_layout(qp, udata);
	if (err)
		return err;
	err = cx_ib_qp_get_rings(qp, init, qp->rq.entries ? CX_DB_ONE : 0, udata);
	if (err)
		return err;
	err = cx_mlx4_qp_create(qp, udata);
	if (err)
		goto put_rings;
	err = cx_ib_qp_publish(qp, &init->cap);
	if (err)
		goto destroy;
	return 0;

destroy:
	cx_mlx4_qp_destroy(qp);
put_rings:
	cx_ib_qp_put_rings(qp);
	return err;
}

int cx_mlx4_ib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);

	cx_ib_qp_unpublish(qp);
	cx_mlx4_qp_destroy(qp);
	cx_ib_qp_put_rings(qp);
	return 0;
}

int cx_mlx4_mcast_attach(struct cx_ib_qp *qp, const union ib_gid *gid)
{
	return cx_mlx4_mcg_attach(cx_mlx4_of(qp), MLX4_PROT_IB_IPV6, gid->raw, qp->obj.number,
				  qp->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK);
}

int cx_mlx4_mcast_detach(struct cx_ib_qp *qp, const union ib_gid *gid)
{
	return cx_mlx4_mcg_detach(cx_mlx4_of(qp), MLX4_PROT_IB_IPV6, gid->raw, qp->obj.number);
}
