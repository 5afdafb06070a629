// SPDX-License-Identifier: GPL-2.0
/* A port's link: its modes, its state, the switch for it, and its light. */
#include <linux/mlx5/port.h>
#include <linux/mlx5/vport.h>

#include <connectx/mlx5/port.h>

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

int cx_mlx5_read_ptys(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *ptys)
{
	memset(ptys, 0, MLX5_ST_SZ_BYTES(ptys_reg));
	MLX5_SET(ptys_reg, ptys, local_port, port->number);
	MLX5_SET(ptys_reg, ptys, proto_mask,
		 port->type == CX_PORT_IB ? MLX5_PTYS_IB : MLX5_PTYS_EN);
	return cx_mlx5_reg_read(mdev, MLX5_REG_PTYS, ptys, MLX5_ST_SZ_BYTES(ptys_reg));
}

/* Newer firmware has a second set of mode fields, and uses only that. */
#define ETH_PROTO(field)	(extended ? MLX5_GET(ptys_reg, reg, ext_eth_proto_##field) : \
					    MLX5_GET(ptys_reg, reg, eth_proto_##field))

/**
 * cx_mlx5_ptys_query() - read a link's modes
 * @mdev: the function
 * @port: the port
 * @ptys: takes them. Only the members for the port's type mean anything.
 */
int cx_mlx5_ptys_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
		       struct cx_mlx5_ptys *ptys)
{
	u32 reg[MLX5_ST_SZ_DW(ptys_reg)];
	bool extended;
	int err;

	err = cx_mlx5_read_ptys(mdev, port, reg);
	if (err)
		return err;

	extended = MLX5_GET(ptys_reg, reg, ext_eth_proto_capability);
	*ptys = (struct cx_mlx5_ptys) {
		.ib_width = cx_mlx5_ib_widths(MLX5_GET(ptys_reg, reg, ib_link_width_oper)),
		.ib_speed = MLX5_GET(ptys_reg, reg, ib_proto_oper),
		.modes = extended ? extended_modes : first_modes,
		.supported = ETH_PROTO(capability),
		.advertised = ETH_PROTO(admin),
		.active = ETH_PROTO(oper),
		.connector = MLX5_GET(ptys_reg, reg, connector_type),
		.autoneg = !MLX5_GET(ptys_reg, reg, an_disable_admin),
		.can_force = MLX5_GET(ptys_reg, reg, an_disable_cap),
	};
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_ptys_query);

/**
 * cx_mlx5_ptys_set() - choose an Ethernet link's modes, from when it next comes up
 * @mdev: the function
 * @port: the port
 * @ptys: from cx_mlx5_ptys_query(), with @ptys->advertised and @ptys->autoneg as wanted
 */
int cx_mlx5_ptys_set(struct cx_mlx5_dev *mdev, const struct cx_port *port,
		     const struct cx_mlx5_ptys *ptys)
{
	CX_MLX5_PORT_REG(ptys_reg, reg, port);

	MLX5_SET(ptys_reg, reg, proto_mask, MLX5_PTYS_EN);
	MLX5_SET(ptys_reg, reg, an_disable_admin, !ptys->autoneg);
	if (ptys->modes == extended_modes)
		MLX5_SET(ptys_reg, reg, ext_eth_proto_admin, ptys->advertised);
	else
		MLX5_SET(ptys_reg, reg, eth_proto_admin, ptys->advertised);
	return cx_mlx5_write(mdev, PTYS, reg);
}
EXPORT_SYMBOL_GPL(cx_mlx5_ptys_set);

/**
 * cx_mlx5_beacon_set() - make a port's light blink, or stop it
 * @mdev: the function
 * @port: the port
 * @on: which
 */
int cx_mlx5_beacon_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool on)
{
	CX_MLX5_PORT_REG(mlcr_reg, mlcr, port);

	if (!MLX5_CAP_GEN(mdev, beacon_led))
		return -EOPNOTSUPP;
	MLX5_SET(mlcr_reg, mlcr, beacon_duration,
		 on ? MLX5_BEACON_DURATION_INF : MLX5_BEACON_DURATION_OFF);
	return cx_mlx5_write(mdev, MLCR, mlcr);
}
EXPORT_SYMBOL_GPL(cx_mlx5_beacon_set);

/* Where the card's switch has a state for the uplink, it must agree. */
static void cx_mlx5_uplink_set(struct cx_mlx5_dev *mdev, bool up)
{
	u32 in[MLX5_ST_SZ_DW(modify_vport_state_in)] = {};

	if (!MLX5_CAP_GEN(mdev, uplink_follow) || !MLX5_CAP_GEN(mdev, eswitch_manager))
		return;
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_VPORT_STATE, MLX5_VPORT_STATE_OP_MOD_UPLINK);
	MLX5_SET(modify_vport_state_in, in, admin_state,
		 up ? MLX5_VPORT_ADMIN_STATE_AUTO : MLX5_VPORT_ADMIN_STATE_DOWN);
	cx_mlx5_command(mdev, in, sizeof(in));
}

/**
 * cx_mlx5_link_set() - switch an Ethernet link on or off
 * @mdev: the function
 * @port: the port
 * @up: which
 *
 * A port that others share may refuse, and then has whatever link they give it.
 */
void cx_mlx5_link_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool up)
{
	CX_MLX5_PORT_REG(paos_reg, paos, port);

	if (mdev->dev.id->vf)
		return;
	MLX5_SET(paos_reg, paos, ase, 1);
	MLX5_SET(paos_reg, paos, admin_status, up ? MLX5_PORT_UP : MLX5_PORT_DOWN);
	cx_mlx5_write(mdev, PAOS, paos);
	cx_mlx5_uplink_set(mdev, up);
}
EXPORT_SYMBOL_GPL(cx_mlx5_link_set);

static int cx_mlx5_query_speed(struct cx_dev *dev, const struct cx_port *port,
			       struct cx_link *link)
{
	const struct cx_mlx5_eth_mode *mode;
	struct cx_mlx5_ptys ptys;
	int err;

	err = cx_mlx5_ptys_query(to_cx_mlx5(dev), port, &ptys);
	if (err)
		return err;

	mode = ptys.modes;
	while (mode->bits && !(mode->bits & ptys.active))
		mode++;
	if (ptys.active && !mode->bits)
		cx_warn_limited(dev, "port %u runs in an unknown Ethernet mode: %seth_proto_oper is %#x\n",
				port->number, ptys.modes == first_modes ? "" : "ext_", ptys.active);

	link->mbps = mode->mbps;
	link->lanes = mode->lanes;
	return 0;
}

/* If firmware will not tell, the link is down or of no known speed, and is asked for again. */
int cx_mlx5_query_link(struct cx_dev *dev, const struct cx_port *port, struct cx_link *link)
{
	u32 state[MLX5_ST_SZ_DW(query_vport_state_out)];
	int err;

	err = cx_mlx5_query(to_cx_mlx5(dev), MLX5_CMD_OP_QUERY_VPORT_STATE, state, sizeof(state));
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
