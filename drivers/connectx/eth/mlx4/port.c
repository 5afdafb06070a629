// SPDX-License-Identifier: GPL-2.0
/* An mlx4 Ethernet port's settings, and the family's hooks. */
#include "priv.h"

/* The port works whether or not firmware takes note of this, or of the MTU. */
void cx_mlx4_eth_announce_mac(struct cx_eth_port *port, const u8 *mac)
{
	u8 *announced = to_cx_mlx4_port(port)->announced_mac;

	if (!cx_mlx4_of(port)->caps.takes_user_mac || !memcmp(announced, mac, ETH_ALEN))
		return;
	if (!cx_mlx4_user_mac_set(cx_mlx4_of(port), port->hw->number, mac))
		memcpy(announced, mac, ETH_ALEN);
}

static int cx_mlx4_eth_port_apply(struct cx_eth_port *port, struct cx_mlx4_eth_settings to)
{
	int err = cx_mlx4_eth_settings_set(cx_mlx4_of(port), port->hw->number, &to);

	if (!err)
		to_cx_mlx4_port(port)->settings = to;
	return err;
}

static int cx_mlx4_eth_set_mtu(struct cx_eth_port *port, u32 mtu)
{
	struct cx_mlx4_eth_settings to = to_cx_mlx4_port(port)->settings;
	int err;

	to.mtu = mtu;
	err = cx_mlx4_eth_port_apply(port, to);
	if (!err)
		cx_mlx4_user_mtu_set(cx_mlx4_of(port), port->hw->number, mtu);
	return err;
}

static int cx_mlx4_eth_get_pause(struct cx_eth_port *port, bool *rx, bool *tx)
{
	*rx = to_cx_mlx4_port(port)->settings.rx_pause;
	*tx = to_cx_mlx4_port(port)->settings.tx_pause;
	return port->dev->id->vf ? -EOPNOTSUPP : 0;
}

/* A port pauses either as a whole or by priority, so each turns the other off. */
static int cx_mlx4_eth_set_pause(struct cx_eth_port *port, bool rx, bool tx)
{
	struct cx_mlx4_eth_settings to = to_cx_mlx4_port(port)->settings;

	if (port->dev->id->vf)
		return -EOPNOTSUPP;
	to.rx_pause = rx;
	to.tx_pause = tx;
	if (rx || tx)
		to.pfc = 0;
	return cx_mlx4_eth_port_apply(port, to);
}

static int cx_mlx4_eth_get_pfc(struct cx_eth_port *port, struct ieee_pfc *pfc)
{
	if (port->dev->id->vf)
		return -EOPNOTSUPP;
	pfc->pfc_cap = IEEE_8021QAZ_MAX_TCS;
	pfc->pfc_en = to_cx_mlx4_port(port)->settings.pfc;
	return pfc->pfc_en ? cx_mlx4_eth_read_pauses(port, pfc) : 0;
}

static int cx_mlx4_eth_set_pfc(struct cx_eth_port *port, u8 priorities)
{
	struct cx_mlx4_eth_settings to = to_cx_mlx4_port(port)->settings;

	if (port->dev->id->vf)
		return -EOPNOTSUPP;
	to.pfc = priorities;
	if (priorities) {
		to.rx_pause = false;
		to.tx_pause = false;
	}
	return cx_mlx4_eth_port_apply(port, to);
}

#define ETS_GROUP	7
#define WHOLE_SHARE	100

static int cx_mlx4_eth_set_schedule(struct cx_eth_port *port, const struct ieee_ets *ets,
				    const u32 *mbps)
{
	struct cx_mlx4_tc_schedule classes[CX_MLX4_TCS];
	u8 strict = 0;
	int tc;

	for (tc = ARRAY_SIZE(classes) - 1; tc >= 0; tc--) {
		u8 group = 0, share = WHOLE_SHARE;

		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_STRICT) {
			group = strict++;
		} else if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS) {
			group = ETS_GROUP;
			share = ets->tc_tx_bw[tc] ?: 1;
		}
		classes[tc] = (struct cx_mlx4_tc_schedule) { group, share, mbps[tc] };
	}
	return cx_mlx4_schedule_set(cx_mlx4_of(port), port->hw->number, classes);
}

static int cx_mlx4_eth_set_classes(struct cx_eth_port *port, const struct ieee_ets *ets)
{
	return cx_mlx4_prio_tc_set(cx_mlx4_of(port), port->hw->number, ets->prio_tc);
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
	err = cx_mlx4_eth_set_schedule(port, ets, to_cx_mlx4_port(port)->limits);
	if (err)
		cx_mlx4_eth_set_classes(port, known);
	else
		*known = *ets;
	return err;
}

static int cx_mlx4_eth_get_limits(struct cx_eth_port *port, u32 *mbps)
{
	struct cx_mlx4_eth_port *own = to_cx_mlx4_port(port);

	memcpy(mbps, own->limits, sizeof(own->limits));
	return cx_mlx4_of(port)->caps.ets ? 0 : -EOPNOTSUPP;
}

static int cx_mlx4_eth_set_limits(struct cx_eth_port *port, const u32 *mbps)
{
	struct cx_mlx4_eth_port *own = to_cx_mlx4_port(port);
	int err;

	if (!cx_mlx4_of(port)->caps.ets)
		return -EOPNOTSUPP;
	err = cx_mlx4_eth_set_schedule(port, &own->ets, mbps);
	if (!err)
		memcpy(own->limits, mbps, sizeof(own->limits));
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
	port->traffic_classes = caps->traffic_classes ?: IEEE_8021QAZ_MAX_TCS;
	port->checksums = true;
	port->segments = true;
	port->strips_vlan = true;
	port->echoes = cx_mlx4_of(port)->caps.switched && !cx_mlx4_eth_checks_source(port);
	port->rss_entries = CX_ETH_RSS_ENTRIES;
	port->max_channels = cx_mlx4_of(port)->caps.rss_toeplitz ?
			     cx_mlx4_of(port)->caps.rss_queues : 1;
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

	err = cx_mlx4_eth_port_configure(port);
	if (err)
		return err;
	err = cx_mlx4_res_alloc(cx_mlx4_of(port), CX_MLX4_PD, &own->pd);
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
	.tso_counter = "tso_packets",
	.rx_offset = CX_ETH_BLOCK,
	.tx_spare = CX_MLX4_FETCH_AHEAD / CX_ETH_BLOCK + 1,
	.rss_is_even = true,
	.cq_stamps_on_request = true,
	.cqe_fill = CX_MLX4_CQ_FILL,

	.start = cx_mlx4_eth_port_start,
	.stop = cx_mlx4_eth_port_stop,
	.set_mtu = cx_mlx4_eth_set_mtu,
	.cq_create = cx_mlx4_eth_cq_create,
	.cq_destroy = cx_mlx4_eth_cq_destroy,
	.cq_moderate = cx_mlx4_eth_cq_moderate,
	.wq_create = cx_mlx4_eth_wq_create,
	.wq_destroy = cx_mlx4_eth_wq_destroy,
	.steering_open = cx_mlx4_eth_steering_open,
	.steering_move = cx_mlx4_eth_steering_move,
	.steering_close = cx_mlx4_eth_steering_close,
	.set_filter = cx_mlx4_eth_set_filter,
	.set_link = cx_mlx4_eth_set_link,

	.xmit = cx_mlx4_eth_xmit,
	.sq_poll = cx_mlx4_eth_sq_poll,
	.rq_poll = cx_mlx4_eth_rq_poll,
	.formats = &cx_mlx4_eth_formats,
	.cq_arm = cx_mlx4_eth_cq_arm,

	.get_link_modes = cx_mlx4_eth_get_link_modes,
	.set_link_modes = cx_mlx4_eth_set_link_modes,
	.set_beacon = cx_mlx4_eth_set_beacon,
	.get_pause = cx_mlx4_eth_get_pause,
	.set_pause = cx_mlx4_eth_set_pause,
	.read_module = cx_mlx4_eth_read_module,
	.report_counters = cx_mlx4_eth_report_counters,
	.fill_groups = cx_mlx4_eth_fill_groups,
	.get_pfc = cx_mlx4_eth_get_pfc,
	.set_pfc = cx_mlx4_eth_set_pfc,
	.get_ets = cx_mlx4_eth_get_ets,
	.set_ets = cx_mlx4_eth_set_ets,
	.get_limits = cx_mlx4_eth_get_limits,
	.set_limits = cx_mlx4_eth_set_limits,
};
