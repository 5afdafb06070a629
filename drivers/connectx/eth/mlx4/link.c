// SPDX-License-Identifier: GPL-2.0
/* The physical port: its state, its modes, its light and its module. */
#include "priv.h"

#define MODE(name)	ETHTOOL_LINK_MODE_##name##_Full_BIT
#define GIGABIT_MODES	(BIT(0) | BIT(1))

/* By their bits in the PTYS register. */
static const struct mode {
	u8 bit;
	u8 link_mode;
	u8 connector;
} modes[] = {
	{ 0, MODE(1000baseX), PORT_FIBRE },	{ 1, MODE(1000baseKX), PORT_NONE },
	{ 2, MODE(10000baseKX4), PORT_OTHER },	{ 3, MODE(10000baseKX4), PORT_NONE },
	{ 4, MODE(10000baseKR), PORT_NONE },	{ 5, MODE(20000baseKR2), PORT_NONE },
	{ 7, MODE(40000baseKR4), PORT_NONE },	{ 8, MODE(56000baseKR4), PORT_NONE },
	{ 6, MODE(40000baseCR4), PORT_DA },	{ 12, MODE(10000baseCR), PORT_DA },
	{ 17, MODE(56000baseCR4), PORT_DA },	{ 13, MODE(10000baseSR), PORT_FIBRE },
	{ 15, MODE(40000baseSR4), PORT_FIBRE },	{ 18, MODE(56000baseSR4), PORT_FIBRE },
	{ 24, MODE(100baseT), PORT_TP },	{ 25, MODE(1000baseT), PORT_TP },
	{ 26, MODE(10000baseT), PORT_TP },
};

#define for_each_mode(mode) \
	for (const struct mode *mode = modes; mode < modes + ARRAY_SIZE(modes); mode++)

int cx_mlx4_eth_set_link(struct cx_eth_port *port, bool up)
{
	int err = cx_mlx4_link_set(cx_mlx4_of(port), port->hw->number, up);

	/* Firmware is known to take filters only for a port that is open. */
	if (!err && up)
		cx_mlx4_filters_open(cx_mlx4_of(port), port->hw->number);
	return err;
}

/* Of the modes in @bits, the last in the table tells most about the port. */
static u8 cx_mlx4_eth_connector(u32 bits)
{
	u8 connector = PORT_OTHER;

	for_each_mode(mode)
		if (bits & BIT(mode->bit))
			connector = mode->connector;
	return connector;
}

int cx_mlx4_eth_get_link_modes(struct cx_eth_port *port, struct ethtool_link_ksettings *out)
{
	struct cx_mlx4_ptys ptys;
	u8 cage;

	/* The link's state and speed are known without this. */
	if (cx_mlx4_ptys_query(cx_mlx4_of(port), port->hw->number, &ptys))
		return -EOPNOTSUPP;
	for_each_mode(mode) {
		if (ptys.supported & BIT(mode->bit))
			__set_bit(mode->link_mode, out->link_modes.supported);
		if (ptys.advertised & BIT(mode->bit))
			__set_bit(mode->link_mode, out->link_modes.advertising);
	}

	cage = cx_mlx4_eth_connector(ptys.supported);
	__set_bit(cage == PORT_TP ? ETHTOOL_LINK_MODE_TP_BIT :
		  cage == PORT_NONE ? ETHTOOL_LINK_MODE_Backplane_BIT : ETHTOOL_LINK_MODE_FIBRE_BIT,
		  out->link_modes.supported);
	out->base.port = cx_mlx4_eth_connector(ptys.active ?: ptys.supported);
	cx_eth_describe_autoneg(out, ptys.autoneg);
	return 0;
}

/* The modes take effect when the port is next opened. */
static int cx_mlx4_eth_apply_modes(struct cx_eth_port *port, u32 bits, bool autoneg)
{
	int err = cx_mlx4_ptys_set(cx_mlx4_of(port), port->hw->number, bits, autoneg);

	if (err || !port->running)
		return err;
	cx_mlx4_eth_set_link(port, false);
	err = cx_mlx4_eth_set_link(port, true);
	cx_forget_link(port->dev, port->hw->number);
	return err;
}

int cx_mlx4_eth_set_link_modes(struct cx_eth_port *port, const struct cx_eth_modes *to)
{
	struct cx_mlx4_ptys old;
	bool autoneg;
	u32 bits = 0;
	int err;

	if (port->dev->id->vf)
		return -EOPNOTSUPP;
	err = cx_mlx4_ptys_query(cx_mlx4_of(port), port->hw->number, &old);
	if (err)
		return err;
	for_each_mode(mode)
		if (test_bit(mode->link_mode, to->allowed))
			bits |= old.supported & BIT(mode->bit);
	if (!bits)
		return -EINVAL;

	/* Firmware is known to stop negotiating only at 1 Gb/s. Any other speed is offered alone. */
	autoneg = to->autoneg || !old.can_force || !(bits & GIGABIT_MODES);
	if (bits == old.advertised && autoneg == old.autoneg)
		return 0;
	err = cx_mlx4_eth_apply_modes(port, bits, autoneg);
	if (err)
		cx_mlx4_eth_apply_modes(port, old.advertised, old.autoneg);
	return err;
}

int cx_mlx4_eth_set_beacon(struct cx_eth_port *port, bool on)
{
	return cx_mlx4_beacon_set(cx_mlx4_of(port), port->hw->number, on);
}

int cx_mlx4_eth_read_module(struct cx_eth_port *port, u8 i2c_address, u8 page, u16 offset,
			    u16 size, u8 *data)
{
	if (port->dev->id->vf)
		return -EOPNOTSUPP;
	return cx_mlx4_module_read(cx_mlx4_of(port), port->hw->number, i2c_address, page, offset,
				   size, data);
}
