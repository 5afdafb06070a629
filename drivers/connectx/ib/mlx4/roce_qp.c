// SPDX-License-Identifier: GPL-2.0
/*
 * What a QP needs on an Ethernet port. A GID here has no MAC address or VLAN of
 * its own, so the QP's path names an entry in each of the port's tables.
 */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/slab.h>
#include <rdma/ib_cache.h>

#include <connectx/link.h>

#include "priv.h"

#define HEADERS_ARE_GIVEN	BIT(7)		/* the card sets no source address */
#define SOURCE_MAC_VALID	BIT(7)

static int cx_mlx4_source_get_mac(struct cx_mlx4_dev *mdev, u32 port, const u8 *mac,
				  struct cx_mlx4_source *source)
{
	int index = cx_mlx4_l2_get(mdev, port, CX_MLX4_MACS, ether_addr_to_u64(mac));

	if (index < 0)
		return index;
	source->port = port;
	source->mac = index;
	return 0;
}

static int cx_mlx4_source_get(struct cx_mlx4_dev *mdev, const struct ib_gid_attr *gid,
			      struct cx_mlx4_source *source)
{
	u8 mac[ETH_ALEN];
	int index, err;
	u16 vlan;

	err = rdma_read_gid_l2_fields(gid, &vlan, mac);
	if (err)
		return err;
	err = cx_mlx4_source_get_mac(mdev, gid->port_num, mac, source);
	if (err)
		return err;

	index = vlan < VLAN_N_VID ? cx_mlx4_l2_get(mdev, gid->port_num, CX_MLX4_VLANS, vlan) : 0;
	if (index < 0)
		return index;
	source->vlan = index;
	return 0;
}

void cx_mlx4_source_put(struct cx_mlx4_dev *mdev, struct cx_mlx4_source *source)
{
	if (source->port)
		cx_mlx4_l2_put(mdev, source->port, CX_MLX4_MACS, source->mac);
	if (source->vlan)
		cx_mlx4_l2_put(mdev, source->port, CX_MLX4_VLANS, source->vlan);
	*source = (struct cx_mlx4_source){};
}

static int cx_mlx4_roce_connect(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
				const struct ib_qp_attr *attr, struct cx_mlx4_source *source)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(&attr->ah_attr);
	struct mlx4_qp_path *path = &qpc->primary;
	int err;

	if (grh->sgid_attr->port_num != cx_mlx4_path_port(path))
		return cx_ib_refuse(qp->ib.device, -EINVAL, "the source GID is another port's");
	err = cx_mlx4_source_get(cx_mlx4_of(qp), grh->sgid_attr, source);
	if (err)
		return err;

	memcpy(path->dmac, attr->ah_attr.roce.dmac, ETH_ALEN);
	path->ackto |= CX_MLX4_QP_ON_ETHERNET;
	path->grh_mylmc = SOURCE_MAC_VALID | source->mac;
	path->feup = MLX4_FEUP_FORCE_ETH_UP;
	if (source->vlan) {
		path->vlan_index = source->vlan;
		path->feup |= MLX4_FVL_FORCE_ETH_VLAN;
		path->fl = MLX4_FL_CV;
	}
	if (qp->state == IB_QPS_INIT) {
		qpc->roce_v2 = cx_mlx4_is_roce_v2(grh->sgid_attr);
		to_cx_mlx4_qp(qp)->udp_port = rdma_get_udp_sport(grh->flow_label, qp->ib.qp_num,
								 attr->dest_qp_num);
	}
	return 0;
}

/* On Ethernet the card knows a QP's own multicast by the counter that it names. */
static int cx_mlx4_block_loopback(struct cx_ib_qp *qp, struct mlx4_qp_path *path)
{
	u32 *counter = &to_cx_mlx4_qp(qp)->counter;
	struct cx_mlx4_dev *mdev = cx_mlx4_of(qp);
	int err;

	if (!(qp->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK) ||
	    !mdev->caps.checks_loopback)
		return 0;
	err = *counter ? 0 : cx_mlx4_res_alloc(mdev, CX_MLX4_COUNTER, counter);
	if (err)
		return err;

	path->counter_index = *counter;
	path->fl |= MLX4_FL_ETH_SRC_CHECK_MC_LB;
	path->control |= MLX4_CTRL_ETH_SRC_CHECK_IF_COUNTER;
	return 0;
}

/* A datagram's address has no source, so the QP sends from the port's own. */
static int cx_mlx4_source_get_netdev(struct cx_ib_qp *qp, struct cx_mlx4_source *source)
{
	u8 mac[ETH_ALEN];

	cx_netdev_mac(cx_dev_of(qp), qp->port, mac);
	return cx_mlx4_source_get_mac(cx_mlx4_of(qp), qp->port, mac, source);
}

/* Has a running datagram QP send from the netdev's present address, if it can. */
void cx_mlx4_roce_renew_source(struct cx_ib_qp *qp)
{
	struct cx_mlx4_source *held = &to_cx_mlx4_qp(qp)->source, source = {};

	guard(mutex)(&qp->lock);
	if (!held->port || cx_mlx4_source_get_netdev(qp, &source))
		return;
	if (source.mac != held->mac && !cx_mlx4_qp_set_source(cx_mlx4_of(qp), qp->obj.number, source.mac))
		swap(source, *held);
	cx_mlx4_source_put(cx_mlx4_of(qp), &source);
}

static int cx_mlx4_open_datagrams(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
				  struct cx_mlx4_source *source)
{
	struct mlx4_qp_path *path = &qpc->primary;
	int err;

	err = cx_mlx4_source_get_netdev(qp, source);
	if (err)
		return err;
	path->grh_mylmc = SOURCE_MAC_VALID | source->mac;
	/* What a proxy sends has no GRH, and never becomes a frame. */
	if (to_cx_mlx4_qp(qp)->proxy)
		return 0;

	if (to_cx_mlx4_qp(qp)->tunnel_end)
		path->feup = HEADERS_ARE_GIVEN;
	path->ackto = CX_MLX4_QP_ON_ETHERNET;
	qpc->optional |= MLX4_QP_OPTPAR_PRIMARY_ADDR_PATH;
	to_cx_mlx4_qp(qp)->udp_port = rdma_get_udp_sport(0, qp->ib.qp_num, 1);
	return cx_mlx4_block_loopback(qp, path);
}

/* Whatever is in a frame is the process's own business, its VLAN tag included. */
static int cx_mlx4_raw_context(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
			       const struct cx_ib_qp_change *change)
{
	qpc->mtu = CX_MLX4_ANY_MTU;
	qpc->log_msg_max = CX_MLX4_ANY_LOG_MSG;
	qpc->primary.ackto = CX_MLX4_QP_ON_ETHERNET;
	qpc->keep_vlan = change->from == IB_QPS_RESET;
	if (qp->ib.rwq_ind_tbl)
		return cx_mlx4_rss_context(qp, qpc, change);
	return change->to == IB_QPS_RTR ? cx_mlx4_block_loopback(qp, &qpc->primary) : 0;
}

/* Completes the context. The caller puts @source, or keeps it, even on failure. */
int cx_mlx4_roce_context(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
			 const struct cx_ib_qp_change *change, struct cx_mlx4_source *source)
{
	struct cx_mlx4_ib_qp *own = to_cx_mlx4_qp(qp);

	if (qp->ib.qp_type == IB_QPT_RAW_PACKET)
		return cx_mlx4_raw_context(qp, qpc, change);
	if (change->mask & IB_QP_ALT_PATH)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "RoCE has no alternate path");
	if (change->from == IB_QPS_RTR && change->to == IB_QPS_RTS && cx_mlx4_of(qp)->caps.roce_v2)
		qpc->udp_sport = own->udp_port;
	if (change->mask & IB_QP_AV)
		return cx_mlx4_roce_connect(qp, qpc, change->attr, source);
	if (change->to != IB_QPS_RTR)
		return 0;
	if (qp->ib.qp_type == IB_QPT_UD || own->proxy)
		return cx_mlx4_open_datagrams(qp, qpc, source);

	qpc->primary.feup = HEADERS_ARE_GIVEN;
	qpc->roce_v2 = own->is_twin;
	own->udp_port = CX_MLX4_QP1_UDP_PORT;
	return 0;
}

/* For a QP that the card no longer runs. */
void cx_mlx4_roce_forget(struct cx_ib_qp *qp)
{
	struct cx_mlx4_ib_qp *own = to_cx_mlx4_qp(qp);

	cx_mlx4_source_put(cx_mlx4_of(qp), &own->source);
	if (own->counter)
		cx_mlx4_res_free(cx_mlx4_of(qp), CX_MLX4_COUNTER, own->counter);
	own->counter = 0;
}

/* Only sends: both versions arrive on QP1 itself. */
int cx_mlx4_twin_create(struct cx_ib_qp *qp)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_GSI,
		.port_num = qp->port,
		.send_cq = qp->ib.send_cq,
		.recv_cq = qp->ib.recv_cq,
		.cap = { .max_send_wr = qp->cap.max_send_wr, .max_send_sge = qp->cap.max_send_sge },
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
	};
	struct cx_mlx4_ib_qp *twin;
	int err;

	if (qp->ib.qp_type != IB_QPT_GSI || to_cx_mlx4_qp(qp)->is_twin ||
	    !cx_ib_port(cx_ibdev_of(qp), qp->port)->roce_v2)
		return 0;
	twin = kzalloc(sizeof(*twin), GFP_KERNEL);
	if (!twin)
		return -ENOMEM;

	twin->is_twin = true;
	err = cx_ib_qp_create_internal(&twin->base, qp->ib.pd, &init, &qp->ib);
	if (err) {
		kfree(twin);
		return err;
	}
	to_cx_mlx4_qp(qp)->twin = twin;
	return 0;
}

void cx_mlx4_twin_destroy(struct cx_ib_qp *qp)
{
	struct cx_mlx4_ib_qp *twin = to_cx_mlx4_qp(qp)->twin;

	if (twin)
		cx_mlx4_ib_destroy_qp(&twin->base.ib, NULL);
	kfree(twin);
}

int cx_mlx4_twin_modify(struct cx_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct ib_qp_attr copy = *attr;

	return cx_mlx4_ib_modify_qp(&to_cx_mlx4_qp(qp)->twin->base.ib, &copy, mask, NULL);
}
