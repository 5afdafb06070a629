// SPDX-License-Identifier: GPL-2.0
/* The mlx5 half of the netdev, and the objects that last as long as it does. */
#include <connectx/mlx5/cq.h>
#include <connectx/mlx5/mkey.h>
#include <connectx/mlx5/wq.h>

#include "priv.h"

static const char *cx_mlx5_eth_what_is_missing(const struct cx_mlx5_dev *mdev)
{
	if (!MLX5_CAP_GEN(mdev, eth_net_offloads))
		return "eth_net_offloads";
	if (!MLX5_CAP_GEN(mdev, nic_flow_table))
		return "nic_flow_table";
	if (mdev->dev.caps.max_sq_desc < CX_ETH_MAX_BLOCKS * CX_ETH_BLOCK)
		return "a max_wqe_sz_sq of 512";
	return NULL;
}

/*
 * ConnectX-4 steers a frame by the headers that are in its WQE. The IP header
 * must be among them once the port trusts DSCP, which it may at any time.
 */
static u8 cx_mlx5_eth_inline_mode(const struct cx_eth_port *port)
{
	u8 mode = cx_mlx5_inline_mode(cx_mlx5_of(port));

	return mode == MLX5_INLINE_MODE_L2 ? MLX5_INLINE_MODE_IP : mode;
}

static int cx_mlx5_eth_create_key(struct cx_mlx5_eth_port *port)
{
	const struct cx_mlx5_mkey_attr attr = {
		.mode = MLX5_MKC_ACCESS_MODE_PA,
		.pd = port->pd,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_RELAXED_ORDERING,
	};

	return cx_mlx5_mkey_create(cx_mlx5_of(&port->base), &attr, &port->base.lkey);
}

/* What all queues name. They come with the first, as many netdevs are never brought up. */
static int cx_mlx5_eth_port_prepare(struct cx_eth_port *base)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(base);
	int err;

	if (port->has_objects)
		return 0;
	err = cx_mlx5_alloc(mdev, CX_MLX5_PD, 0, &port->pd);
	if (err)
		return err;
	err = cx_mlx5_alloc(mdev, CX_MLX5_TRANSPORT_DOMAIN, 0, &port->domain);
	if (err)
		goto free_pd;
	err = cx_mlx5_tis_create(mdev, 0, port->domain, &port->tis);
	if (err)
		goto free_domain;
	err = cx_mlx5_eth_create_key(port);
	port->has_objects = !err;
	if (!err)
		return 0;

	cx_mlx5_destroy(mdev, CX_MLX5_TIS, 0, port->tis);
free_domain:
	cx_mlx5_destroy(mdev, CX_MLX5_TRANSPORT_DOMAIN, 0, port->domain);
free_pd:
	cx_mlx5_destroy(mdev, CX_MLX5_PD, 0, port->pd);
	return err;
}

static int cx_mlx5_eth_port_start(struct cx_eth_port *base)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(base);
	const char *missing = cx_mlx5_eth_what_is_missing(mdev);
	int err;

	if (missing) {
		cx_warn_limited(base->dev, "port %u can have no netdev: firmware lacks %s\n",
				base->hw->number, missing);
		return -EOPNOTSUPP;
	}

	base->checksums = MLX5_CAP_ETH(mdev, csum_cap);
	base->segments = MLX5_CAP_ETH(mdev, max_lso_cap) >= ilog2(GSO_LEGACY_MAX_SIZE);
	base->strips_vlan = MLX5_CAP_ETH(mdev, vlan_cap);
	base->rss_entries = BIT(min_t(u32, MLX5_CAP_GEN(mdev, log_max_rqt_size),
				      ilog2(CX_ETH_RSS_ENTRIES)));
	base->max_channels = base->rss_entries;
	base->max_mtu = cx_mlx5_eth_max_mtu(base);
	base->firmware_dcbx = cx_mlx5_eth_runs_dcbx(base);
	port->features = cx_mlx5_eth_owns_port(base) ? cx_mlx5_port_features(mdev) : 0;
	base->traffic_classes = min_t(u8, MLX5_CAP_GEN(mdev, max_tc) ?: U8_MAX,
				      IEEE_8021QAZ_MAX_TCS);
	cx_mlx5_eth_filter_limits(base);
	port->inline_mode = cx_mlx5_eth_inline_mode(base);
	memset(port->selection, IEEE_8021QAZ_TSA_VENDOR, sizeof(port->selection));
	/* Or the switch would send frames that nobody takes. */
	if (!netif_running(base->netdev))
		cx_mlx5_eth_set_link(base, false);
	err = cx_mlx5_end_mkey_query(mdev, &base->end_lkey);
	if (err)
		return err;
	/* The port works without this counter. */
	if (MLX5_CAP_GEN(mdev, max_qp_cnt) &&
	    cx_mlx5_alloc(mdev, CX_MLX5_Q_COUNTER, 0, &port->q_counter))
		port->q_counter = 0;
	return 0;
}

static void cx_mlx5_eth_port_stop(struct cx_eth_port *base)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(base);

	if (port->q_counter)
		cx_mlx5_destroy(mdev, CX_MLX5_Q_COUNTER, 0, port->q_counter);
	if (!port->has_objects)
		return;
	cx_mlx5_destroy(mdev, CX_MLX5_MKEY, 0, cx_mlx5_mkey_index(base->lkey));
	cx_mlx5_destroy(mdev, CX_MLX5_TIS, 0, port->tis);
	cx_mlx5_destroy(mdev, CX_MLX5_TRANSPORT_DOMAIN, 0, port->domain);
	cx_mlx5_destroy(mdev, CX_MLX5_PD, 0, port->pd);
}

const struct cx_eth_family cx_eth_mlx5_family = {
	.port_size = sizeof(struct cx_mlx5_eth_port),
	.queue_size = sizeof(struct cx_mlx5_eth_queue),
	.tso_counter = "tx_tso_packets",
	.cqe_fill = MLX5_CQE_INVALID << 4 | MLX5_CQE_OWNER_MASK,

	.start = cx_mlx5_eth_port_start,
	.stop = cx_mlx5_eth_port_stop,
	.prepare = cx_mlx5_eth_port_prepare,
	.set_mtu = cx_mlx5_eth_set_mtu,
	.cq_create = cx_mlx5_eth_cq_create,
	.cq_destroy = cx_mlx5_eth_cq_destroy,
	.cq_moderate = cx_mlx5_eth_cq_moderate,
	.wq_create = cx_mlx5_eth_wq_create,
	.wq_destroy = cx_mlx5_eth_wq_destroy,
	.steering_open = cx_mlx5_eth_steering_open,
	.steering_move = cx_mlx5_eth_steering_move,
	.steering_close = cx_mlx5_eth_steering_close,
	.set_filter = cx_mlx5_eth_set_filter,
	.set_link = cx_mlx5_eth_set_link,

	.xmit = cx_mlx5_eth_xmit,
	.sq_poll = cx_mlx5_eth_sq_poll,
	.rq_poll = cx_mlx5_eth_rq_poll,
	.formats = &cx_mlx5_eth_formats,
	.cq_arm = cx_mlx5_eth_cq_arm,

	.get_link_modes = cx_mlx5_eth_get_link_modes,
	.set_link_modes = cx_mlx5_eth_set_link_modes,
	.get_fec = cx_mlx5_eth_get_fec,
	.set_fec = cx_mlx5_eth_set_fec,
	.set_beacon = cx_mlx5_eth_set_beacon,
	.get_pause = cx_mlx5_eth_get_pause,
	.set_pause = cx_mlx5_eth_set_pause,
	.read_module = cx_mlx5_eth_read_module,
	.report_counters = cx_mlx5_eth_report_counters,
	.fill_groups = cx_mlx5_eth_fill_groups,

	.get_pfc = cx_mlx5_eth_get_pfc,
	.set_pfc = cx_mlx5_eth_set_pfc,
	.get_ets = cx_mlx5_eth_get_ets,
	.set_ets = cx_mlx5_eth_set_ets,
	.set_dscp = cx_mlx5_eth_set_dscp,
	.get_limits = cx_mlx5_eth_get_limits,
	.set_limits = cx_mlx5_eth_set_limits,
	.get_buffers = cx_mlx5_eth_get_buffers,
	.set_buffers = cx_mlx5_eth_set_buffers,
	.set_dcbx = cx_mlx5_eth_set_dcbx,
};
