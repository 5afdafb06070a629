// SPDX-License-Identifier: GPL-2.0
/* A virtual function's QP1. tunnel.h describes the scheme. */
#include <linux/bitfield.h>
#include <linux/slab.h>

#include "priv.h"

/* The consumer's, and ours ahead of them. */
#define MOST_SGES	4

#define AV_PATH_BITS	GENMASK(6, 0)
#define SL_IN_FLOW	GENMASK(31, 28)
#define SL_IN_HEADER	GENMASK(15, 12)

/* What each receive takes off the front of a datagram. */
struct arrival {
	struct ib_grh loopback;
	struct cx_mlx4_tunnel_in header;
};

#define ARRIVAL_STRIDE	roundup_pow_of_two(sizeof(struct arrival))

struct cx_mlx4_proxy {
	spinlock_t lock;		/* keeps the ring's head from choice to post */
	/* For two laps: a request may be posted again while its completion is read. */
	struct cx_buf arrivals;
};

static size_t cx_mlx4_arrival_offset(const struct cx_ib_qp *qp, u32 index)
{
	return (index & (2 * qp->rq.entries - 1)) * ARRIVAL_STRIDE;
}

int cx_mlx4_proxy_create(struct cx_ib_qp *qp)
{
	struct cx_mlx4_proxy *proxy __free(kfree) = kzalloc(sizeof(*proxy), GFP_KERNEL);
	int err;

	if (!proxy)
		return -ENOMEM;
	err = cx_buf_alloc(cx_dev_of(qp), &proxy->arrivals, 2 * qp->rq.entries * ARRIVAL_STRIDE);
	if (err)
		return err;
	spin_lock_init(&proxy->lock);
	qp->cap.max_recv_sge = min_t(u32, qp->rq.max_sge, MOST_SGES) - 1;
	to_cx_mlx4_qp(qp)->proxy = no_free_ptr(proxy);

	guard(mutex)(&cx_ib_port(cx_ibdev_of(qp), qp->port)->lock);
	to_cx_mlx4_ibdev(cx_ibdev_of(qp))->proxies[qp->port - 1] = qp;
	return 0;
}

void cx_mlx4_proxy_destroy(struct cx_ib_qp *qp)
{
	struct cx_mlx4_proxy *proxy = to_cx_mlx4_qp(qp)->proxy;

	if (!proxy)
		return;
	guard(mutex)(&cx_ib_port(cx_ibdev_of(qp), qp->port)->lock);
	to_cx_mlx4_ibdev(cx_ibdev_of(qp))->proxies[qp->port - 1] = NULL;
	cx_buf_free(cx_dev_of(qp), &proxy->arrivals);
	kfree(proxy);
}

/* The physical function sends a MAD from the address that it came from. */
void cx_mlx4_proxy_follow_netdev(struct cx_ib_port *port)
{
	struct cx_ib_qp *qp;

	guard(mutex)(&port->lock);
	qp = to_cx_mlx4_ibdev(port->ibdev)->proxies[port->hw->number - 1];
	if (qp)
		cx_mlx4_roce_renew_source(qp);
}

/* Fills in the datagram that goes to the tunnel, and the header that it starts with. */
void cx_mlx4_proxy_address(struct cx_ib_qp *qp, const struct ib_ud_wr *wr,
			   struct mlx4_wqe_datagram_seg *seg, struct cx_mlx4_tunnel_out *header)
{
	const union mlx4_ext_av *av = &to_cx_mlx4_ah(to_cx_ah(wr->ah))->av;
	__be32 port_pd = av->ib.port_pd & ~cpu_to_be32(CX_MLX4_AV_TAGGED);
	struct mlx4_av loopback = {
		.port_pd = port_pd | cpu_to_be32(CX_MLX4_AV_LOOPBACK),
		.g_slid = av->ib.g_slid & AV_PATH_BITS,
		.sl_tclass_flowlabel = av->ib.sl_tclass_flowlabel & cpu_to_be32(SL_IN_FLOW),
	};

	*seg = (struct mlx4_wqe_datagram_seg){
		.dqpn = cpu_to_be32(cx_mlx4_of(qp)->caps.port[qp->port - 1].qp1_tunnel),
		.qkey = cpu_to_be32(CX_MLX4_QKEY_OF_QP),
	};
	memcpy(seg->av, &loopback, sizeof(seg->av));

	*header = (struct cx_mlx4_tunnel_out){
		.av = av->ib,
		.remote_qpn = cpu_to_be32(wr->remote_qpn),
		.qkey = cpu_to_be32(wr->remote_qkey),
		.vlan = av->eth.vlan,
		.pkey_index = cpu_to_be16(wr->pkey_index),
	};
	header->av.port_pd = port_pd;
	memcpy(header->mac, av->eth.mac, ETH_ALEN);
}

static int cx_mlx4_proxy_post_one(struct cx_ib_qp *qp, const struct ib_recv_wr *wr)
{
	struct cx_mlx4_proxy *proxy = to_cx_mlx4_qp(qp)->proxy;
	struct ib_sge sges[MOST_SGES];
	struct ib_recv_wr longer = { .wr_id = wr->wr_id, .sg_list = sges, .num_sge = wr->num_sge + 1 };
	const struct ib_recv_wr *bad;
	unsigned long flags;
	size_t offset;
	int err;

	if ((u32)wr->num_sge > qp->cap.max_recv_sge)
		return -EINVAL;
	memcpy(sges + 1, wr->sg_list, wr->num_sge * sizeof(*sges));

	spin_lock_irqsave(&proxy->lock, flags);
	offset = cx_mlx4_arrival_offset(qp, qp->rq.head);
	sges[0] = (struct ib_sge){
		.addr = cx_buf_dma(&proxy->arrivals, offset),
		.length = sizeof(struct arrival),
		.lkey = qp->ib.pd->local_dma_lkey,
	};
	err = cx_ib_post_recv(&qp->ib, &longer, &bad);
	spin_unlock_irqrestore(&proxy->lock, flags);
	return err;
}

/* The post_recv of a virtual function's QPs. */
int cx_mlx4_proxy_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr)
{
	if (likely(ibqp->qp_type != IB_QPT_GSI))
		return cx_ib_post_recv(ibqp, wr, bad_wr);

	for (; wr; wr = wr->next) {
		int err = cx_mlx4_proxy_post_one(to_cx_qp(ibqp), wr);

		if (err) {
			*bad_wr = wr;
			return err;
		}
	}
	return 0;
}

/* Makes the receive that was just retired tell of the real sender, and not of the tunnel. */
void cx_mlx4_proxy_read_source(struct cx_ib_qp *qp, struct ib_wc *wc)
{
	const struct arrival *arrival = cx_buf_at(&to_cx_mlx4_qp(qp)->proxy->arrivals,
						  cx_mlx4_arrival_offset(qp, qp->rq.tail - 1));
	const struct cx_mlx4_tunnel_in *header = &arrival->header;

	wc->byte_len -= min_t(u32, wc->byte_len, sizeof(*arrival));
	wc->src_qp = be32_to_cpu(header->source_qpn) & CX_MLX4_NUMBER_MASK;
	wc->pkey_index = be16_to_cpu(header->pkey_index);
	wc->dlid_path_bits = 0;
	wc->wc_flags = header->flags & CX_MLX4_TUNNEL_GRH ? IB_WC_GRH : 0;
	if (!to_cx_mlx4_qp(qp)->on_ethernet) {
		wc->slid = be16_to_cpu(header->lid_or_mac_end);
		wc->sl = FIELD_GET(SL_IN_HEADER, be16_to_cpu(header->sl_or_vlan));
		return;
	}
	wc->slid = 0;
	wc->sl = 0;
	wc->vlan_id = be16_to_cpu(header->sl_or_vlan);
	memcpy(wc->smac, header->mac_start, sizeof(header->mac_start));
	memcpy(wc->smac + sizeof(header->mac_start), &header->lid_or_mac_end, sizeof(__be16));
	wc->wc_flags |= IB_WC_WITH_SMAC | IB_WC_WITH_VLAN;
}
