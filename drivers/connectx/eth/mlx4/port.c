// SPDX-License-Identifier: GPL-2.0
/* An mlx4 Ethernet port's settings, its module, and the family's hooks. */
#include <linux/if_vlan.h>
#include <rdma/ib_smi.h>

#include "priv.h"

/* The input of MLX4_SET_PORT_GENERAL. */
struct general {
	u8 reserved0[2];
	u8 valid_user;
	u8 valid;
	u8 roce_mode;
	u8 reserved1;
	__be16 longest_frame;
	struct {
		u8 pause;
		u8 priorities;
		u8 reserved[2];
	} tx, rx;
	u8 reserved2[10];
	/* The netdev's own settings, which firmware reports to a BMC. */
	__be16 user_mtu;
	u8 reserved3[2];
	u8 user_mac[ETH_ALEN];
};

#define VALID_MTU_AND_PAUSE	GENMASK(2, 0)
#define VALID_ROCE_MODE		BIT(4)
#define VALID_USER_MTU		BIT(5)
#define VALID_USER_MAC		BIT(6)
#define ROCE_V1_AND_V2		(2 << 4)
#define PAUSE_ON		BIT(7)
#define FRAME_OVERHEAD		(ETH_HLEN + 2 * VLAN_HLEN + ETH_FCS_LEN)

static int cx_mlx4_eth_set_general(struct cx_eth_port *port, const struct general *general)
{
	return cx_mlx4_set_eth_port(cx_mlx4_of(port), port->hw->number, MLX4_SET_PORT_GENERAL,
				    general, sizeof(*general));
}

/* The port works whether or not firmware takes note of this, or of the MTU. */
void cx_mlx4_eth_announce_mac(struct cx_eth_port *port, const u8 *mac)
{
	u8 *announced = to_cx_mlx4_port(port)->announced_mac;
	struct general general = { .valid_user = VALID_USER_MAC };

	if (!cx_mlx4_of(port)->caps.takes_user_mac || !memcmp(announced, mac, ETH_ALEN))
		return;
	memcpy(general.user_mac, mac, ETH_ALEN);
	if (!cx_mlx4_eth_set_general(port, &general))
		memcpy(announced, mac, ETH_ALEN);
}

static int cx_mlx4_eth_port_apply(struct cx_eth_port *port, struct cx_mlx4_eth_settings to)
{
	struct general general = {
		.valid = VALID_MTU_AND_PAUSE,
		.longest_frame = cpu_to_be16(to.mtu + FRAME_OVERHEAD),
		.tx = { to.tx_pause ? PAUSE_ON : 0, to.pfc },
		.rx = { to.rx_pause ? PAUSE_ON : 0, to.pfc },
	};
	int err;

	if (cx_mlx4_of(port)->caps.roce_v2) {
		general.valid |= VALID_ROCE_MODE;
		general.roce_mode = ROCE_V1_AND_V2;
	}
	err = cx_mlx4_eth_set_general(port, &general);
	if (!err)
		to_cx_mlx4_port(port)->settings = to;
	return err;
}

static int cx_mlx4_eth_set_mtu(struct cx_eth_port *port, u32 mtu)
{
	struct cx_mlx4_eth_settings to = to_cx_mlx4_port(port)->settings;
	struct general general = { .valid_user = VALID_USER_MTU, .user_mtu = cpu_to_be16(mtu) };
	int err;

	to.mtu = mtu;
	err = cx_mlx4_eth_port_apply(port, to);
	if (!err)
		cx_mlx4_eth_set_general(port, &general);
	return err;
}

static int cx_mlx4_eth_get_pause(struct cx_eth_port *port, bool *rx, bool *tx)
{
	*rx = to_cx_mlx4_port(port)->settings.rx_pause;
	*tx = to_cx_mlx4_port(port)->settings.tx_pause;
	return 0;
}

/* A port pauses either as a whole or by priority, so each turns the other off. */
static int cx_mlx4_eth_set_pause(struct cx_eth_port *port, bool rx, bool tx)
{
	struct cx_mlx4_eth_settings to = to_cx_mlx4_port(port)->settings;

	to.rx_pause = rx;
	to.tx_pause = tx;
	if (rx || tx)
		to.pfc = 0;
	return cx_mlx4_eth_port_apply(port, to);
}

static int cx_mlx4_eth_get_pfc(struct cx_eth_port *port, struct ieee_pfc *pfc)
{
	pfc->pfc_cap = IEEE_8021QAZ_MAX_TCS;
	pfc->pfc_en = to_cx_mlx4_port(port)->settings.pfc;
	return pfc->pfc_en ? cx_mlx4_eth_read_pauses(port, pfc) : 0;
}

static int cx_mlx4_eth_set_pfc(struct cx_eth_port *port, u8 priorities)
{
	struct cx_mlx4_eth_settings to = to_cx_mlx4_port(port)->settings;

	to.pfc = priorities;
	if (priorities) {
		to.rx_pause = false;
		to.tx_pause = false;
	}
	return cx_mlx4_eth_port_apply(port, to);
}

/* One traffic class in the input of MLX4_SET_PORT_SCHEDULER. */
struct class_schedule {
	__be16 group;			/* lower groups are served first */
	__be16 share;			/* percent, within the group */
	__be16 limit_unit;
	__be16 limit;
};

#define ETS_GROUP	7
#define WHOLE_SHARE	100

static int cx_mlx4_eth_set_schedule(struct cx_eth_port *port, const struct ieee_ets *ets)
{
	struct class_schedule classes[IEEE_8021QAZ_MAX_TCS];
	u16 strict = 0;
	int tc;

	for (tc = ARRAY_SIZE(classes) - 1; tc >= 0; tc--) {
		u16 group = 0, share = WHOLE_SHARE;

		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_STRICT) {
			group = strict++;
		} else if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS) {
			group = ETS_GROUP;
			share = ets->tc_tx_bw[tc] ?: 1;
		}
		classes[tc] = (struct class_schedule){
			.group = cpu_to_be16(group),
			.share = cpu_to_be16(share),
			.limit_unit = cpu_to_be16(MLX4_RATELIMIT_1G_UNITS),
			.limit = cpu_to_be16(MLX4_RATELIMIT_DEFAULT),
		};
	}
	return cx_mlx4_set_eth_port(cx_mlx4_of(port), port->hw->number, MLX4_SET_PORT_SCHEDULER,
				    classes, sizeof(classes));
}

static int cx_mlx4_eth_set_classes(struct cx_eth_port *port, const struct ieee_ets *ets)
{
	u8 nibbles[IEEE_8021QAZ_MAX_TCS / 2];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(nibbles); i++)
		nibbles[i] = ets->prio_tc[2 * i] << 4 | ets->prio_tc[2 * i + 1];
	return cx_mlx4_set_eth_port(cx_mlx4_of(port), port->hw->number, MLX4_SET_PORT_PRIO2TC,
				    nibbles, sizeof(nibbles));
}

static int cx_mlx4_eth_get_ets(struct cx_eth_port *port, struct ieee_ets *ets)
{
	if (!cx_mlx4_of(port)->caps.ets)
		return -EOPNOTSUPP;
	*ets = to_cx_mlx4_port(port)->ets;
	ets->ets_cap = port->traffic_classes;
	return 0;
}

static int cx_mlx4_eth_set_ets(struct cx_eth_port *port, const struct ieee_ets *ets)
{
	struct ieee_ets *known = &to_cx_mlx4_port(port)->ets;
	int err;

	if (!cx_mlx4_of(port)->caps.ets)
		return -EOPNOTSUPP;
	err = cx_mlx4_eth_set_classes(port, ets);
	if (err)
		return err;
	err = cx_mlx4_eth_set_schedule(port, ets);
	if (err)
		cx_mlx4_eth_set_classes(port, known);
	else
		*known = *ets;
	return err;
}

/* The data of a vendor's attribute, which reads the module in a port. */
struct module_read {
	u8 i2c_address;
	u8 page;
	__be16 offset;
	u8 reserved0[2];
	__be16 size;
	u8 reserved1[8];
	u8 data[48];
};

#define ATTR_MODULE	0xff60

static int cx_mlx4_eth_read_module(struct cx_eth_port *port, u8 i2c_address, u8 page,
				   u16 offset, u16 size, u8 *data)
{
	struct ib_smp smp = { .attr_id = cpu_to_be16(ATTR_MODULE) };
	struct module_read *read = (void *)smp.data;
	int err;

	size = min_t(u16, size, sizeof(read->data));
	read->i2c_address = i2c_address;
	read->page = page;
	read->offset = cpu_to_be16(offset);
	read->size = cpu_to_be16(size);
	err = cx_mlx4_smp_get(cx_mlx4_of(port), port->hw->number, &smp);
	if (err)
		return err;
	memcpy(data, read->data, size);
	return size;
}

static int cx_mlx4_eth_set_link(struct cx_eth_port *port, bool up)
{
	int err;

	if (!up)
		return cx_mlx4_run(cx_mlx4_of(port), CLOSE_PORT, port->hw->number);
	err = cx_mlx4_run(cx_mlx4_of(port), INIT_PORT, port->hw->number);
	/* Firmware is known to take filters only for a port that is open. */
	if (!err)
		cx_mlx4_eth_open_filters(port);
	return err;
}

/* The first setting of an Ethernet kind is also what makes the port that. */
static int cx_mlx4_eth_port_configure(struct cx_eth_port *port)
{
	const struct cx_mlx4_port_caps *caps = &cx_mlx4_of(port)->caps.port[port->hw->number - 1];
	struct ieee_ets *ets = &to_cx_mlx4_port(port)->ets;
	unsigned int i;

	port->max_mtu = port->hw->eth_mtu;
	port->max_unicast = clamp(caps->l2_entries[CX_MLX4_MACS] / 2, 1U, CX_MLX4_MAX_UNICAST);
	port->max_multicast = CX_MLX4_MAX_MULTICAST;
	port->num_counters = cx_mlx4_eth_num_counters(cx_mlx4_of(port));
	port->traffic_classes = caps->traffic_classes ?: IEEE_8021QAZ_MAX_TCS;
	port->checksums = true;
	u64_to_ether_addr(port->hw->mac, to_cx_mlx4_port(port)->announced_mac);
	/* Until it is set, the schedule is firmware's own. */
	for (i = 0; i < IEEE_8021QAZ_MAX_TCS; i++) {
		ets->prio_tc[i] = min_t(u8, i, port->traffic_classes - 1);
		ets->tc_tsa[i] = IEEE_8021QAZ_TSA_VENDOR;
	}

	return cx_mlx4_eth_port_apply(port, (struct cx_mlx4_eth_settings) {
		.mtu = min_t(u32, ETH_DATA_LEN, port->max_mtu),
		.rx_pause = true,
		.tx_pause = true,
	});
}

static int cx_mlx4_eth_port_start(struct cx_eth_port *port)
{
	struct cx_mlx4_eth_port *own = to_cx_mlx4_port(port);
	struct cx_mlx4_mpt_attr attr = {
		.type = CX_MLX4_MPT_PHYSICAL,
		.access = MLX4_PERM_LOCAL_READ | MLX4_PERM_LOCAL_WRITE,
	};
	int err;

	err = cx_mlx4_eth_port_configure(port) ?:
		      cx_mlx4_res_alloc(cx_mlx4_of(port), CX_MLX4_PD, &own->pd);
	if (err)
		return err;

	attr.pd = own->pd;
	err = cx_mlx4_mpt_create(cx_mlx4_of(port), &own->key, &attr);
	if (err)
		cx_mlx4_res_free(cx_mlx4_of(port), CX_MLX4_PD, own->pd);
	port->lkey = own->key.key;
	return err;
}

static void cx_mlx4_eth_port_stop(struct cx_eth_port *port)
{
	struct cx_mlx4_eth_port *own = to_cx_mlx4_port(port);

	cx_reset_on_error(port->dev, cx_mlx4_mpt_destroy(cx_mlx4_of(port), &own->key), "HW2SW_MPT");
	cx_mlx4_res_free(cx_mlx4_of(port), CX_MLX4_PD, own->pd);
}

const struct cx_eth_family cx_eth_mlx4_family = {
	.port_size = sizeof(struct cx_mlx4_eth_port),
	.queue_size = sizeof(struct cx_mlx4_eth_queue),
	.rx_offset = CX_ETH_BLOCK,
	.tx_spare = CX_MLX4_FETCH_AHEAD / CX_ETH_BLOCK + 1,
	.cqe_owner_mask = MLX4_CQE_OWNER_MASK,
	.cqe_fill = CX_MLX4_CQ_FILL,

	.start = cx_mlx4_eth_port_start,
	.stop = cx_mlx4_eth_port_stop,
	.set_mtu = cx_mlx4_eth_set_mtu,
	.cq_create = cx_mlx4_eth_cq_create,
	.cq_destroy = cx_mlx4_eth_cq_destroy,
	.wq_create = cx_mlx4_eth_wq_create,
	.wq_destroy = cx_mlx4_eth_wq_destroy,
	.steering_open = cx_mlx4_eth_steering_open,
	.steering_move = cx_mlx4_eth_steering_move,
	.steering_close = cx_mlx4_eth_close_filter,
	.set_filter = cx_mlx4_eth_set_filter,
	.set_link = cx_mlx4_eth_set_link,

	.tx_write = cx_mlx4_eth_tx_write,
	.tx_ring = cx_mlx4_eth_tx_ring,
	.tx_done = cx_mlx4_eth_tx_done,
	.cqe_read = cx_mlx4_eth_cqe_read,
	.cq_arm = cx_mlx4_eth_cq_arm,

	.get_pause = cx_mlx4_eth_get_pause,
	.set_pause = cx_mlx4_eth_set_pause,
	.read_module = cx_mlx4_eth_read_module,
	.counters = cx_mlx4_eth_counters,
	.read_counters = cx_mlx4_eth_read_counters,
	.get_pfc = cx_mlx4_eth_get_pfc,
	.set_pfc = cx_mlx4_eth_set_pfc,
	.get_ets = cx_mlx4_eth_get_ets,
	.set_ets = cx_mlx4_eth_set_ets,
};
