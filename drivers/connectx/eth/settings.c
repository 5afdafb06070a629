// SPDX-License-Identifier: GPL-2.0
/* The settings that only the card holds: made here, noted, and made again after a reset. */
#include <linux/rtnetlink.h>

#include "eth/netdev.h"

#define DSCP_CLASS	3	/* by default, a DSCP's top bits are its priority */
#define WHOLE_LINK	100	/* percent */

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

/* Why a port with that many classes cannot have @ets, or NULL. */
const char *cx_eth_ets_fault(const struct ieee_ets *ets, u8 classes)
{
	bool shared = false;
	u32 i, total = 0;

	for (i = 0; i < IEEE_8021QAZ_MAX_TCS; i++) {
		if (ets->prio_tc[i] >= classes)
			return "a priority is mapped to a class that the port lacks";
		if (ets->tc_tsa[i] == IEEE_8021QAZ_TSA_ETS) {
			if (i >= classes)
				return "a share is given to a class that the port lacks";
			shared = true;
			total += ets->tc_tx_bw[i];
		} else if (ets->tc_tsa[i] != IEEE_8021QAZ_TSA_STRICT &&
			   ets->tc_tsa[i] != IEEE_8021QAZ_TSA_VENDOR) {
			return "a class must be strict, ets or vendor";
		}
	}
	return shared && total != WHOLE_LINK ? "the ets classes' shares must sum to 100" : NULL;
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

int cx_eth_set_link_modes(struct cx_eth_port *port, const struct cx_eth_modes *modes)
{
	int err = cx_eth_call(port, set_link_modes, modes);

	if (err)
		return err;
	port->settings.has_modes = true;
	port->settings.modes = *modes;
	return 0;
}

int cx_eth_set_fec(struct cx_eth_port *port, u32 fec)
{
	int err = cx_eth_call(port, set_fec, fec);

	if (err)
		return err;
	port->settings.has_fec = true;
	port->settings.fec = fec;
	return 0;
}

int cx_eth_set_limits(struct cx_eth_port *port, const u32 *mbps)
{
	int err = cx_eth_call(port, set_limits, mbps);

	if (err)
		return err;
	port->settings.has_limits = true;
	memcpy(port->settings.limits, mbps, sizeof(port->settings.limits));
	return 0;
}

int cx_eth_set_buffers(struct cx_eth_port *port, const struct dcbnl_buffer *buffers)
{
	int err = cx_eth_call(port, set_buffers, buffers);

	if (err)
		return err;
	port->settings.has_buffers = true;
	port->settings.buffers = *buffers;
	return 0;
}

int cx_eth_set_dcbx(struct cx_eth_port *port, bool host)
{
	int err = cx_eth_call(port, set_dcbx, host);

	if (err)
		return err;
	port->settings.has_dcbx = true;
	port->settings.host_dcbx = host;
	return 0;
}

static int cx_eth_replay_modes(struct cx_eth_port *port)
{
	return cx_eth_call(port, set_link_modes, &port->settings.modes);
}

static int cx_eth_replay_fec(struct cx_eth_port *port)
{
	return cx_eth_call(port, set_fec, port->settings.fec);
}

static int cx_eth_replay_limits(struct cx_eth_port *port)
{
	return cx_eth_call(port, set_limits, port->settings.limits);
}

static int cx_eth_replay_buffers(struct cx_eth_port *port)
{
	return cx_eth_call(port, set_buffers, &port->settings.buffers);
}

static int cx_eth_replay_dcbx(struct cx_eth_port *port)
{
	return cx_eth_call(port, set_dcbx, port->settings.host_dcbx);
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
	if (cx_eth_ets_fault(&port->settings.ets, port->traffic_classes))
		return -EINVAL;
	return cx_eth_call(port, set_ets, &port->settings.ets);
}

/* The DCB core would go on showing entries that have no effect, and that cannot be deleted. */
static void cx_eth_drop_dscp(struct cx_eth_port *port)
{
	struct dcb_app app = { .selector = IEEE_8021QAZ_APP_SEL_DSCP };
	struct dcb_ieee_app_dscp_map entries;

	if (!IS_ENABLED(CONFIG_DCB))
		return;
	dcb_ieee_getapp_dscp_prio_mask_map(port->netdev, &entries);
	for (app.protocol = 0; app.protocol < CX_ETH_DSCPS; app.protocol++)
		for (app.priority = 0; app.priority < IEEE_8021QAZ_MAX_TCS; app.priority++)
			if (entries.map[app.protocol] & BIT(app.priority))
				dcb_ieee_delapp(port->netdev, &app);
}

/* A setting that new firmware rules out is dropped, with a line. Any other failure is returned. */
int cx_eth_replay_settings(struct cx_eth_port *port)
{
	struct cx_eth_settings *settings = &port->settings;
	const struct {
		bool *made;
		bool its_turn;
		const char *name;
		int (*replay)(struct cx_eth_port *port);
		void (*drop)(struct cx_eth_port *port);
	} steps[] = {
		{ &settings->has_modes, true, "speed", cx_eth_replay_modes },
		{ &settings->has_fec, true, "FEC", cx_eth_replay_fec },
		{ &settings->has_dcbx, true, "DCBX", cx_eth_replay_dcbx },
		{ &settings->has_pause, !settings->pause_is_newer, "pause", cx_eth_replay_pause },
		{ &settings->has_pfc, true, "PFC", cx_eth_replay_pfc },
		{ &settings->has_pause, settings->pause_is_newer, "pause", cx_eth_replay_pause },
		{ &settings->has_ets, true, "ETS", cx_eth_replay_ets },
		{ &settings->trusts_dscp, true, "DSCP", cx_eth_apply_dscp, cx_eth_drop_dscp },
		{ &settings->has_limits, true, "maxrate", cx_eth_replay_limits },
		{ &settings->has_buffers, true, "buffer", cx_eth_replay_buffers },
	};

	ASSERT_RTNL();
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		int err = *steps[i].made && steps[i].its_turn ? steps[i].replay(port) : 0;

		if (!err)
			continue;
		if (err != -EOPNOTSUPP && err != -EINVAL)
			return err;
		cx_err(port->dev, "%s: the card no longer takes its %s setting\n",
		       netdev_name(port->netdev), steps[i].name);
		*steps[i].made = false;
		if (steps[i].drop)
			steps[i].drop(port);
	}
	return 0;
}
