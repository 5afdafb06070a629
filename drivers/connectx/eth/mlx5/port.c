// SPDX-License-Identifier: GPL-2.0
/* The mlx5 half of the netdev, and the objects that last as long as it does. */
#include "port.h"

static const char *what_is_missing(const struct cx5_dev *hw)
{
	if (!MLX5_CAP_GEN(hw, eth_net_offloads))
		return "eth_net_offloads";
	if (!MLX5_CAP_GEN(hw, nic_flow_table))
		return "nic_flow_table";
	if (hw->cx.caps.max_sq_desc < CX_ETH_MAX_BLOCKS * CX_ETH_BLOCK)
		return "a max_wqe_sz_sq of 512";
	return NULL;
}

/*
 * ConnectX-4 steers a frame by the headers that are in its WQE. The IP header
 * must be among them once the port trusts DSCP, which it may at any time.
 */
static u8 inline_mode(const struct cx_eth_port *port)
{
	const struct cx5_dev *hw = cx5_eth_hw(port);
	u8 mode = MLX5_INLINE_MODE_L2;

	if (MLX5_CAP_ETH(hw, wqe_inline_mode) == MLX5_CAP_INLINE_MODE_NOT_REQUIRED)
		mode = MLX5_INLINE_MODE_NONE;
	if (MLX5_CAP_ETH(hw, wqe_inline_mode) == MLX5_CAP_INLINE_MODE_VPORT_CONTEXT)
		mode = cx5_port(hw, port->hw)->inline_mode;
	return mode == MLX5_INLINE_MODE_L2 ? MLX5_INLINE_MODE_IP : mode;
}

static int create_key(struct cx5_eth_port *port)
{
	u32 in[MLX5_ST_SZ_DW(create_mkey_in)] = {};
	void *mkc = MLX5_ADDR_OF(create_mkey_in, in, memory_key_mkey_entry);
	struct cx5_dev *hw = cx5_eth_hw(&port->base);
	int err;

	cx5_header(in, MLX5_CMD_OP_CREATE_MKEY, 0);
	MLX5_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_PA);
	MLX5_SET(mkc, mkc, length64, 1);
	MLX5_SET(mkc, mkc, lr, 1);
	MLX5_SET(mkc, mkc, lw, 1);
	MLX5_SET(mkc, mkc, pd, port->pd);
	MLX5_SET(mkc, mkc, qpn, CX5_ANY_QP);
	cx5_key_relax(hw, mkc);
	err = cx5_create(hw, in, sizeof(in), NULL, &port->base.lkey);
	port->base.lkey <<= 8;
	return err;
}

static int create_tis(struct cx5_eth_port *port)
{
	u32 in[MLX5_ST_SZ_DW(create_tis_in)] = {};

	cx5_header(in, MLX5_CMD_OP_CREATE_TIS, 0);
	MLX5_SET(create_tis_in, in, ctx.transport_domain, port->domain);
	return cx5_create(cx5_eth_hw(&port->base), in, sizeof(in), NULL, &port->tis);
}

static int create_objects(struct cx5_eth_port *port)
{
	struct cx5_dev *hw = cx5_eth_hw(&port->base);
	int err;

	err = cx5_alloc(hw, MLX5_CMD_OP_ALLOC_PD, &port->pd);
	if (err)
		return err;
	err = cx5_alloc(hw, MLX5_CMD_OP_ALLOC_TRANSPORT_DOMAIN, &port->domain);
	if (err)
		goto free_pd;
	err = create_tis(port);
	if (err)
		goto free_domain;
	err = create_key(port);
	if (!err)
		return 0;

	cx5_act_on(hw, MLX5_CMD_OP_DESTROY_TIS, port->tis);
free_domain:
	cx5_act_on(hw, MLX5_CMD_OP_DEALLOC_TRANSPORT_DOMAIN, port->domain);
free_pd:
	cx5_act_on(hw, MLX5_CMD_OP_DEALLOC_PD, port->pd);
	return err;
}

static int start(struct cx_eth_port *base)
{
	struct cx5_eth_port *port = to_cx5_eth(base);
	struct cx5_dev *hw = cx5_eth_hw(base);
	const char *missing = what_is_missing(hw);

	if (missing) {
		cx_warn_limited(base->dev, "port %u can have no netdev: firmware lacks %s\n",
				base->hw->number, missing);
		return -EOPNOTSUPP;
	}

	base->checksums = MLX5_CAP_ETH(hw, csum_cap);
	base->max_mtu = cx5_eth_max_mtu(base);
	base->num_counters = cx5_eth_num_counters(base);
	base->traffic_classes = min_t(u8, MLX5_CAP_GEN(hw, max_tc) ?: U8_MAX,
				      IEEE_8021QAZ_MAX_TCS);
	cx5_filter_limits(base);
	port->inline_mode = inline_mode(base);
	memset(port->selection, IEEE_8021QAZ_TSA_VENDOR, sizeof(port->selection));
	/* Or the switch would send frames that nobody takes. */
	if (!netif_running(base->netdev))
		cx5_eth_set_link(base, false);
	return cx5_read_end_key(hw, &base->end_lkey) ?: create_objects(port);
}

static void stop(struct cx_eth_port *base)
{
	struct cx5_eth_port *port = to_cx5_eth(base);
	struct cx5_dev *hw = cx5_eth_hw(base);

	cx5_destroy(hw, MLX5_CMD_OP_DESTROY_MKEY, base->lkey >> 8);
	cx5_act_on(hw, MLX5_CMD_OP_DESTROY_TIS, port->tis);
	cx5_act_on(hw, MLX5_CMD_OP_DEALLOC_TRANSPORT_DOMAIN, port->domain);
	cx5_act_on(hw, MLX5_CMD_OP_DEALLOC_PD, port->pd);
}

const struct cx_eth_family cx_eth_mlx5_family = {
	.port_size = sizeof(struct cx5_eth_port),
	.queue_size = sizeof(struct cx_eth_queue),
	.cqe_owner_mask = MLX5_CQE_OWNER_MASK,
	.cqe_fill = MLX5_CQE_INVALID << 4 | MLX5_CQE_OWNER_MASK,

	.start = start,
	.stop = stop,
	.set_mtu = cx5_eth_set_mtu,
	.cq_create = cx5_eth_cq_create,
	.cq_destroy = cx5_eth_cq_destroy,
	.wq_create = cx5_eth_wq_create,
	.wq_destroy = cx5_eth_wq_destroy,
	.steering_open = cx5_eth_steering_open,
	.steering_move = cx5_eth_steering_move,
	.steering_close = cx5_eth_steering_close,
	.set_filter = cx5_filter_set,
	.set_link = cx5_eth_set_link,

	.tx_inline = cx5_eth_tx_inline,
	.tx_write = cx5_eth_tx_write,
	.tx_ring = cx5_eth_tx_ring,
	.cqe_read = cx5_eth_cqe_read,
	.cq_arm = cx5_eth_cq_arm,

	.get_link_modes = cx5_eth_get_link_modes,
	.get_pause = cx5_eth_get_pause,
	.set_pause = cx5_eth_set_pause,
	.read_module = cx5_eth_read_module,
	.counters = cx5_eth_counters,
	.read_counters = cx5_eth_read_counters,

	.get_pfc = cx5_eth_get_pfc,
	.set_pfc = cx5_eth_set_pfc,
	.get_ets = cx5_eth_get_ets,
	.set_ets = cx5_eth_set_ets,
	.set_dscp = cx5_eth_set_dscp,
};
