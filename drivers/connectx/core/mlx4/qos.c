// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port's frame size, pause frames and traffic classes. */
#include <connectx/mlx4/port.h>

#include "priv.h"

#define VALID_PAUSE		GENMASK(2, 1)
#define VALID_ROCE_MODE		BIT(4)
#define VALID_USER_MTU		BIT(5)
#define VALID_USER_MAC		BIT(6)
#define ROCE_V1_AND_V2		(2 << 4)
#define PAUSE_ON		BIT(7)

static int cx_mlx4_general_set(struct cx_mlx4_dev *mdev, u32 port,
			       const struct cx_mlx4_port_general *general)
{
	return cx_mlx4_set_eth_port(mdev, port, MLX4_SET_PORT_GENERAL, general, sizeof(*general));
}

int cx_mlx4_eth_settings_write(struct cx_mlx4_dev *mdev, u32 port,
			       const struct cx_mlx4_eth_settings *to)
{
	struct cx_mlx4_port_general general = {
		/* Pausing is the physical function's to choose. */
		.valid = CX_MLX4_GENERAL_MTU | (mdev->dev.id->vf ? 0 : VALID_PAUSE),
		.longest_frame = cpu_to_be16(to->mtu + CX_MLX4_FRAME_OVERHEAD),
		.tx = { to->tx_pause ? PAUSE_ON : 0, to->pfc },
		.rx = { to->rx_pause ? PAUSE_ON : 0, to->pfc },
	};

	if (mdev->caps.roce_v2) {
		general.valid |= VALID_ROCE_MODE;
		general.roce_mode = ROCE_V1_AND_V2;
	}
	return cx_mlx4_general_set(mdev, port, &general);
}

/**
 * cx_mlx4_eth_settings_set() - set a port's MTU and pausing. The first call makes it an Ethernet port.
 * @mdev: the function
 * @port: its number
 * @to: the settings
 */
int cx_mlx4_eth_settings_set(struct cx_mlx4_dev *mdev, u32 port,
			     const struct cx_mlx4_eth_settings *to)
{
	struct cx_mlx4_pf *pf = cx_mlx4_sharing(mdev, port);

	return pf ? cx_mlx4_share_settings(pf, port, to) : cx_mlx4_eth_settings_write(mdev, port, to);
}
EXPORT_SYMBOL_GPL(cx_mlx4_eth_settings_set);

/**
 * cx_mlx4_user_mtu_set() - tell firmware the netdev's MTU, for a BMC that shares the port
 * @mdev: the function
 * @port: its number
 * @mtu: of the payload
 */
int cx_mlx4_user_mtu_set(struct cx_mlx4_dev *mdev, u32 port, u16 mtu)
{
	struct cx_mlx4_port_general general = {
		.valid_user = VALID_USER_MTU,
		.user_mtu = cpu_to_be16(mtu),
	};

	return cx_mlx4_general_set(mdev, port, &general);
}
EXPORT_SYMBOL_GPL(cx_mlx4_user_mtu_set);

/**
 * cx_mlx4_user_mac_set() - tell firmware the netdev's address, for a BMC that shares the port
 * @mdev: the function
 * @port: its number
 * @mac: the address
 */
int cx_mlx4_user_mac_set(struct cx_mlx4_dev *mdev, u32 port, const u8 *mac)
{
	struct cx_mlx4_port_general general = { .valid_user = VALID_USER_MAC };

	memcpy(general.user_mac, mac, ETH_ALEN);
	return cx_mlx4_general_set(mdev, port, &general);
}
EXPORT_SYMBOL_GPL(cx_mlx4_user_mac_set);

/**
 * cx_mlx4_prio_tc_set() - give each priority a traffic class
 * @mdev: the function
 * @port: its number
 * @tcs: by priority
 */
int cx_mlx4_prio_tc_set(struct cx_mlx4_dev *mdev, u32 port, const u8 tcs[CX_MLX4_PRIORITIES])
{
	u8 nibbles[CX_MLX4_PRIORITIES / 2];

	for (unsigned int i = 0; i < ARRAY_SIZE(nibbles); i++)
		nibbles[i] = tcs[2 * i] << 4 | tcs[2 * i + 1];
	return cx_mlx4_set_eth_port(mdev, port, MLX4_SET_PORT_PRIO2TC, nibbles, sizeof(nibbles));
}
EXPORT_SYMBOL_GPL(cx_mlx4_prio_tc_set);

/* One traffic class in the input of MLX4_SET_PORT_SCHEDULER. */
struct class_schedule {
	__be16 group;			/* lower groups are served first */
	__be16 share;			/* percent, within the group */
	__be16 limit_unit;
	__be16 limit;
};

/**
 * cx_mlx4_schedule_set() - schedule the traffic classes
 * @mdev: the function
 * @port: its number
 * @tcs: the place of each
 */
int cx_mlx4_schedule_set(struct cx_mlx4_dev *mdev, u32 port,
			 const struct cx_mlx4_tc_schedule tcs[CX_MLX4_TCS])
{
	struct class_schedule in[CX_MLX4_TCS];

	for (unsigned int tc = 0; tc < CX_MLX4_TCS; tc++) {
		u32 mbps = tcs[tc].mbps ?: MLX4_RATELIMIT_DEFAULT * 1000;
		bool fine = mbps / 100 <= MLX4_MAX_100M_UNITS_VAL;

		in[tc] = (struct class_schedule) {
			.group = cpu_to_be16(tcs[tc].group),
			.share = cpu_to_be16(tcs[tc].share),
			.limit_unit = cpu_to_be16(fine ? MLX4_RATELIMIT_100M_UNITS :
							 MLX4_RATELIMIT_1G_UNITS),
			.limit = cpu_to_be16(mbps / (fine ? 100 : 1000)),
		};
	}
	return cx_mlx4_set_eth_port(mdev, port, MLX4_SET_PORT_SCHEDULER, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx4_schedule_set);
