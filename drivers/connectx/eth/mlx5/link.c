// SPDX-License-Identifier: GPL-2.0
/* The physical port: its state, frame size, modes, pause frames and module. */
#include <linux/if_vlan.h>
#include <linux/mlx5/port.h>

#include "priv.h"

#define FRAME_OVERHEAD		(VLAN_ETH_HLEN + ETH_FCS_LEN)
/* Newer firmware has a longer MCIA register, and takes this one too. */
#define MODULE_DATA_OFFSET	16
#define MODULE_DATA_BYTES	48
#define MODULE_ABSENT		3

u32 cx_mlx5_eth_max_mtu(const struct cx_eth_port *port)
{
	return max_t(u32, port->hw->eth_mtu, ETH_DATA_LEN + FRAME_OVERHEAD) - FRAME_OVERHEAD;
}

static bool cx_mlx5_eth_port_carries(struct cx_eth_port *port, u32 mtu)
{
	u32 pmtu[MLX5_ST_SZ_DW(pmtu_reg)];

	return !cx_mlx5_read_pmtu(cx_mlx5_of(port), port->hw, pmtu) &&
	       MLX5_GET(pmtu_reg, pmtu, oper_mtu) >= mtu + FRAME_OVERHEAD;
}

/* A function that shares its port may not be allowed to set it, and must still come up. */
int cx_mlx5_eth_set_mtu(struct cx_eth_port *port, u32 mtu)
{
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};
	CX_MLX5_DECLARE_PORT_REG(pmtu_reg, pmtu);
	int err;

	MLX5_SET(pmtu_reg, pmtu, admin_mtu, mtu + FRAME_OVERHEAD);
	err = cx_mlx5_eth_write(port, PMTU, pmtu);
	if (err && !cx_mlx5_eth_port_carries(port, mtu)) {
		if (port->running)
			return err;
		cx_warn_limited(port->dev, "%s: the port may not carry its MTU of %u\n",
				netdev_name(port->netdev), mtu);
	}

	CX_MLX5_VPORT_SET(in, mtu, mtu, mtu + FRAME_OVERHEAD);
	err = cx_mlx5_command(cx_mlx5_of(port), in, sizeof(in));
	/* Early firmware has no MTU for a vport, and goes by the port's. */
	return port->running && err != -EOPNOTSUPP && err != -EINVAL ? err : 0;
}

/* Where the card's switch has a state for the uplink, it must agree. */
static void cx_mlx5_eth_set_uplink(struct cx_mlx5_dev *mdev, bool up)
{
	u32 in[MLX5_ST_SZ_DW(modify_vport_state_in)] = {};

	if (!MLX5_CAP_GEN(mdev, uplink_follow) || !MLX5_CAP_GEN(mdev, eswitch_manager))
		return;
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_VPORT_STATE, MLX5_VPORT_STATE_OP_MOD_UPLINK);
	MLX5_SET(modify_vport_state_in, in, admin_state,
		 up ? MLX5_VPORT_ADMIN_STATE_AUTO : MLX5_VPORT_ADMIN_STATE_DOWN);
	cx_mlx5_command(mdev, in, sizeof(in));
}

/* A port that others share may refuse, and then has whatever link they give it. */
int cx_mlx5_eth_set_link(struct cx_eth_port *port, bool up)
{
	CX_MLX5_DECLARE_PORT_REG(paos_reg, paos);

	if (port->dev->id->vf)
		return 0;
	MLX5_SET(paos_reg, paos, ase, 1);
	MLX5_SET(paos_reg, paos, admin_status, up ? MLX5_PORT_UP : MLX5_PORT_DOWN);
	cx_mlx5_eth_write(port, PAOS, paos);
	cx_mlx5_eth_set_uplink(cx_mlx5_of(port), up);
	return 0;
}

/* A mode of the card stands for every medium with its speed and lanes. */
static void cx_mlx5_eth_translate_modes(const void *ptys, u32 bits, unsigned long *modes)
{
	struct ethtool_link_ksettings one = {};

	for (int bit = 0; bit < __ETHTOOL_LINK_MODE_MASK_NBITS; bit++) {
		ethtool_params_from_link_mode(&one, bit);
		if (one.base.duplex != DUPLEX_FULL)
			continue;
		for (const struct cx_mlx5_eth_mode *mode = cx_mlx5_eth_modes(ptys); mode->bits;
		     mode++)
			if (mode->bits & bits && mode->mbps == one.base.speed &&
			    mode->lanes == one.lanes)
				__set_bit(bit, modes);
	}
}

int cx_mlx5_eth_get_link_modes(struct cx_eth_port *port, struct ethtool_link_ksettings *out)
{
	static const u8 connectors[] = {
		PORT_OTHER, PORT_NONE, PORT_TP, PORT_AUI, PORT_BNC, PORT_MII, PORT_FIBRE, PORT_DA,
	};
	u32 ptys[MLX5_ST_SZ_DW(ptys_reg)], connector;
	int err;

	err = cx_mlx5_read_ptys(cx_mlx5_of(port), port->hw, ptys);
	if (err)
		return err;
	cx_mlx5_eth_translate_modes(ptys, CX_MLX5_ETH_PROTO(ptys, capability),
				    out->link_modes.supported);
	cx_mlx5_eth_translate_modes(ptys, CX_MLX5_ETH_PROTO(ptys, admin),
				    out->link_modes.advertising);

	connector = MLX5_GET(ptys_reg, ptys, connector_type);
	out->base.port = connector < ARRAY_SIZE(connectors) ? connectors[connector] : PORT_OTHER;
	out->base.autoneg = !MLX5_GET(ptys_reg, ptys, an_disable_admin);
	ethtool_link_ksettings_add_link_mode(out, supported, Autoneg);
	if (out->base.autoneg)
		ethtool_link_ksettings_add_link_mode(out, advertising, Autoneg);
	return 0;
}

int cx_mlx5_eth_get_pause(struct cx_eth_port *port, bool *rx, bool *tx)
{
	CX_MLX5_DECLARE_PORT_REG(pfcc_reg, pfcc);
	int err = cx_mlx5_eth_read(port, PFCC, pfcc);

	*rx = MLX5_GET(pfcc_reg, pfcc, pprx);
	*tx = MLX5_GET(pfcc_reg, pfcc, pptx);
	return err;
}

int cx_mlx5_eth_set_pause(struct cx_eth_port *port, bool rx, bool tx)
{
	CX_MLX5_DECLARE_PORT_REG(pfcc_reg, pfcc);

	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	MLX5_SET(pfcc_reg, pfcc, pprx, rx);
	MLX5_SET(pfcc_reg, pfcc, pptx, tx);
	return cx_mlx5_eth_write(port, PFCC, pfcc);
}

int cx_mlx5_eth_read_module(struct cx_eth_port *port, u8 i2c_address, u8 page,
			    u16 offset, u16 size, u8 *data)
{
	u8 mcia[MODULE_DATA_OFFSET + MODULE_DATA_BYTES] __aligned(4) = {};
	CX_MLX5_DECLARE_PORT_REG(pmlp_reg, pmlp);
	int err;

	if (port->dev->id->vf)
		return -EOPNOTSUPP;
	err = cx_mlx5_eth_read(port, PMLP, pmlp);
	if (err)
		return err;

	size = min_t(u16, size, MODULE_DATA_BYTES);
	MLX5_SET(mcia_reg, mcia, module, (u8)MLX5_GET(pmlp_reg, pmlp, lane0_module_mapping));
	MLX5_SET(mcia_reg, mcia, i2c_device_address, i2c_address);
	MLX5_SET(mcia_reg, mcia, page_number, page);
	MLX5_SET(mcia_reg, mcia, device_address, offset);
	MLX5_SET(mcia_reg, mcia, size, size);
	err = cx_mlx5_eth_read(port, MCIA, mcia);
	if (err)
		return err;
	if (MLX5_GET(mcia_reg, mcia, status))
		return MLX5_GET(mcia_reg, mcia, status) == MODULE_ABSENT ? -ENODEV : -EIO;
	memcpy(data, mcia + MODULE_DATA_OFFSET, size);
	return size;
}
