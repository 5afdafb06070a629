// SPDX-License-Identifier: GPL-2.0
/* The settings that only the card holds: made here, noted, and made again after a reset. */
#include <linux/rtnetlink.h>

#include "eth/netdev.h"

#define DSCP_CLASS	3	/* by default, a DSCP's top bits are its priority */

int cx_eth_set_pause(struct cx_eth_port *port, bool rx, bool tx)
{
	struct cx_eth_settings *settings = &port->settings;
	int err = cx_eth_call(port, set_pause, rx, tx);

	if (err)
		return err;
	settings->has_pause = true;
	settings->pause_is_newer = true;
	settings->rx_pause = rx;
	settings->tx_pause = tx;
	return 0;
}

/* The outcome for pause frames depends on all earlier settings, so it is read back. */
int cx_eth_set_pfc(struct cx_eth_port *port, u8 priorities)
{
	struct cx_eth_settings *settings = &port->settings;
	int err = cx_eth_call(port, set_pfc, priorities);

	if (err)
		return err;
	settings->has_pfc = true;
	settings->pause_is_newer = false;
	settings->pfc = priorities;
	settings->has_pause = !cx_eth_call(port, get_pause, &settings->rx_pause,
					   &settings->tx_pause);
	return 0;
}

/* This takes several commands, so a failure may leave a mixture to undo. */
int cx_eth_set_ets(struct cx_eth_port *port, const struct ieee_ets *ets)
{
	struct ieee_ets old = {};
	int err;

	err = cx_eth_call(port, get_ets, &old);
	if (err)
		return err;
	err = cx_eth_call(port, set_ets, ets);
	if (err) {
		cx_eth_call(port, set_ets, &old);
		return err;
	}
	port->settings.has_ets = true;
	port->settings.ets = *ets;
	return 0;
}

/* The card trusts DSCP for as long as the DCB core holds an entry for one. */
int cx_eth_apply_dscp(struct cx_eth_port *port)
{
	struct dcb_ieee_app_dscp_map entries;
	u8 priorities[CX_ETH_DSCPS];
	bool any = false;
	int dscp, err;

	if (!IS_ENABLED(CONFIG_DCB))
		return -EOPNOTSUPP;
	dcb_ieee_getapp_dscp_prio_mask_map(port->netdev, &entries);
	for (dscp = 0; dscp < CX_ETH_DSCPS; dscp++) {
		/* While an entry is being replaced there are two; the higher wins. */
		priorities[dscp] = entries.map[dscp] ? fls(entries.map[dscp]) - 1 :
						       dscp >> DSCP_CLASS;
		any |= entries.map[dscp];
	}
	err = cx_eth_call(port, set_dscp, any ? priorities : NULL);
	if (!err)
		port->settings.trusts_dscp = any;
	return err;
}

static int cx_eth_replay_pause(struct cx_eth_port *port)
{
	return cx_eth_call(port, set_pause, port->settings.rx_pause, port->settings.tx_pause);
}

static int cx_eth_replay_pfc(struct cx_eth_port *port)
{
	return cx_eth_call(port, set_pfc, port->settings.pfc);
}

static int cx_eth_replay_ets(struct cx_eth_port *port)
{
	for (int priority = 0; priority < IEEE_8021QAZ_MAX_TCS; priority++)
		if (port->settings.ets.prio_tc[priority] >= port->traffic_classes)
			return -EINVAL;
	return cx_eth_call(port, set_ets, &port->settings.ets);
}

/* A setting that new firmware rules out is lost, with a line. Any other failure is returned. */
int cx_eth_replay_settings(struct cx_eth_port *port)
{
	const struct cx_eth_settings *settings = &port->settings;
	const struct {
		bool wanted;
		const char *name;
		int (*replay)(struct cx_eth_port *port);
	} steps[] = {
		{ settings->has_pause && !settings->pause_is_newer, "pause", cx_eth_replay_pause },
		{ settings->has_pfc, "PFC", cx_eth_replay_pfc },
		{ settings->has_pause && settings->pause_is_newer, "pause", cx_eth_replay_pause },
		{ settings->has_ets, "ETS", cx_eth_replay_ets },
		{ settings->trusts_dscp, "DSCP", cx_eth_apply_dscp },
	};

	ASSERT_RTNL();
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		int err = steps[i].wanted ? steps[i].replay(port) : 0;

		if (err == -EOPNOTSUPP || err == -EINVAL)
			cx_err(port->dev, "%s: the card no longer takes its %s setting\n",
			       netdev_name(port->netdev), steps[i].name);
		else if (err)
			return err;
	}
	return 0;
}
