// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port's link. */
#include <linux/mlx5/port.h>

#include "priv.h"

#define M(name)		BIT(MLX5E_##name)

static const struct cx_mlx5_eth_mode first_modes[] = {
	{ M(100BASE_TX), 100, 1 },
	{ M(1000BASE_CX_SGMII) | M(1000BASE_KX) | M(1000BASE_T), 1000, 1 },
	{ M(10GBASE_KR) | M(10GBASE_CR) | M(10GBASE_SR) | M(10GBASE_ER) |
	  M(10GBASE_T) | M(10GBASE_CX4) | M(10GBASE_KX4), 10000, 1 },
	{ M(20GBASE_KR2), 20000, 2 },
	{ M(25GBASE_CR) | M(25GBASE_KR) | M(25GBASE_SR), 25000, 1 },
	{ M(40GBASE_CR4) | M(40GBASE_KR4) | M(40GBASE_SR4) | M(40GBASE_LR4), 40000, 4 },
	{ M(50GBASE_CR2) | M(50GBASE_KR2) | M(50GBASE_SR2), 50000, 2 },
	{ M(56GBASE_R4), 56000, 4 },
	{ M(100GBASE_CR4) | M(100GBASE_KR4) | M(100GBASE_SR4) | M(100GBASE_LR4),
	  100000, 4 },
	{}
};

/* By bit number, since each kernel's header names a different subset. */
static const struct cx_mlx5_eth_mode extended_modes[] = {
	{ BIT(0), 100, 1 },	{ BIT(1), 1000, 1 },	{ BIT(3), 5000, 1 },
	{ BIT(4), 10000, 1 },	{ BIT(5), 40000, 4 },	{ BIT(6), 25000, 1 },
	{ BIT(7), 50000, 2 },	{ BIT(8), 50000, 1 },	{ BIT(9), 100000, 4 },
	{ BIT(10), 100000, 2 },	{ BIT(11), 100000, 1 },	{ BIT(12), 200000, 4 },
	{ BIT(13), 200000, 2 },	{ BIT(14), 200000, 1 },	{ BIT(15), 400000, 8 },
	{ BIT(16), 400000, 4 },	{ BIT(17), 400000, 2 },	{ BIT(19), 800000, 8 },
	{ BIT(20), 800000, 4 },
	{}
};

const struct cx_mlx5_eth_mode *cx_mlx5_eth_modes(const void *ptys)
{
	return MLX5_GET(ptys_reg, ptys, ext_eth_proto_capability) ? extended_modes : first_modes;
}
EXPORT_SYMBOL_GPL(cx_mlx5_eth_modes);

static int cx_mlx5_query_speed(struct cx_dev *dev, const struct cx_port *port,
			       struct cx_link *link)
{
	u32 ptys[MLX5_ST_SZ_DW(ptys_reg)];
	const struct cx_mlx5_eth_mode *mode;
	u32 active;
	int err;

	err = cx_mlx5_read_ptys(to_cx_mlx5(dev), port, ptys);
	if (err)
		return err;

	active = CX_MLX5_ETH_PROTO(ptys, oper);
	mode = cx_mlx5_eth_modes(ptys);
	while (mode->bits && !(mode->bits & active))
		mode++;
	if (active && !mode->bits)
		cx_warn_limited(dev, "port %u runs in an unknown Ethernet mode: %seth_proto_oper is %#x\n",
				port->number, cx_mlx5_eth_modes(ptys) == first_modes ? "" : "ext_",
				active);

	link->mbps = mode->mbps;
	link->lanes = mode->lanes;
	return 0;
}

/* If firmware will not tell, the link is down or of no known speed, and is asked for again. */
int cx_mlx5_query_link(struct cx_dev *dev, const struct cx_port *port, struct cx_link *link)
{
	u32 state[MLX5_ST_SZ_DW(query_vport_state_out)];
	int err;

	err = cx_mlx5_query(to_cx_mlx5(dev), MLX5_CMD_OP_QUERY_VPORT_STATE, 0, state,
			    sizeof(state));
	if (!err) {
		link->up = MLX5_GET(query_vport_state_out, state, state) == VPORT_STATE_UP;
		err = cx_mlx5_query_speed(dev, port, link);
	}
	if (!err || cx_dead(dev))
		return err;
	cx_forget_link(dev, port->number);
	return 0;
}

/* Each function has one of the card's ports. Newer firmware says which, from 1. */
unsigned int cx_mlx5_port_label(struct cx_dev *dev, const struct cx_port *port)
{
	u32 native = MLX5_CAP_GEN(to_cx_mlx5(dev), native_port_num);

	return native ? native - 1 : PCI_FUNC(dev->pdev->devfn);
}
