// SPDX-License-Identifier: GPL-2.0
/*
 * What lossless RoCE needs: priority flow control, shares and limits of bandwidth,
 * buffers, and priorities taken from DSCP.
 */
#include <net/dcbnl.h>

#include "eth/netdev.h"

#define FINE_UNIT	100U	/* of a limit, in Mb/s */
#define COARSE_UNIT	1000U
#define KBPS_PER_MBPS	1000ULL

static int cx_eth_get_pfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	pfc->pfc_cap = port->traffic_classes;
	return cx_eth_call(port, get_pfc, pfc);
}

static int cx_eth_dcb_set_pfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	return cx_eth_set_pfc(netdev_priv(netdev), pfc->pfc_en);
}

static int cx_eth_get_ets(struct net_device *netdev, struct ieee_ets *ets)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	ets->ets_cap = port->traffic_classes;
	return cx_eth_call(port, get_ets, ets);
}

static int cx_eth_dcb_set_ets(struct net_device *netdev, struct ieee_ets *ets)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	const char *fault = cx_eth_ets_fault(ets, port->traffic_classes);

	if (!port->traffic_classes)
		return -EOPNOTSUPP;
	if (fault) {
		netdev_err(netdev, "ETS refused: %s\n", fault);
		return -EINVAL;
	}
	return cx_eth_set_ets(port, ets);
}

static int cx_eth_change_app(struct net_device *netdev, struct dcb_app *app,
			     int (*change)(struct net_device *, struct dcb_app *),
			     int (*undo)(struct net_device *, struct dcb_app *))
{
	int err;

	if (app->selector != IEEE_8021QAZ_APP_SEL_DSCP)
		return -EOPNOTSUPP;
	if (app->protocol >= CX_ETH_DSCPS || app->priority >= IEEE_8021QAZ_MAX_TCS)
		return -EINVAL;

	err = change(netdev, app);
	if (err)
		return err;
	err = cx_eth_apply_dscp(netdev_priv(netdev));
	if (err) {
		undo(netdev, app);
		cx_eth_apply_dscp(netdev_priv(netdev));
	}
	return err;
}

static int cx_eth_set_app(struct net_device *netdev, struct dcb_app *app)
{
	return cx_eth_change_app(netdev, app, dcb_ieee_setapp, dcb_ieee_delapp);
}

static int cx_eth_del_app(struct net_device *netdev, struct dcb_app *app)
{
	return cx_eth_change_app(netdev, app, dcb_ieee_delapp, dcb_ieee_setapp);
}

static int cx_eth_get_maxrate(struct net_device *netdev, struct ieee_maxrate *maxrate)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	u32 mbps[IEEE_8021QAZ_MAX_TCS] = {};
	int err = cx_eth_call(port, get_limits, mbps);

	for (u8 tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++)
		maxrate->tc_maxrate[tc] = mbps[tc] * KBPS_PER_MBPS;
	return err;
}

/* A limit is rounded down to what the card can hold, though never to none. */
static int cx_eth_set_maxrate(struct net_device *netdev, struct ieee_maxrate *maxrate)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	u32 mbps[IEEE_8021QAZ_MAX_TCS] = {};

	for (u8 tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++) {
		u64 wanted = maxrate->tc_maxrate[tc] / KBPS_PER_MBPS;

		if (!maxrate->tc_maxrate[tc])
			continue;
		if (tc >= port->traffic_classes || wanted > U8_MAX * COARSE_UNIT) {
			netdev_err(netdev, "maxrate refused: the port has %u classes, and limits of up to %u Gb/s\n",
				   port->traffic_classes, U8_MAX);
			return -EINVAL;
		}
		mbps[tc] = max_t(u32, wanted, FINE_UNIT);
		mbps[tc] -= mbps[tc] % (mbps[tc] / FINE_UNIT > U8_MAX ? COARSE_UNIT : FINE_UNIT);
	}
	return cx_eth_set_limits(port, mbps);
}

static int cx_eth_get_buffer(struct net_device *netdev, struct dcbnl_buffer *buffers)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	return cx_eth_call(port, get_buffers, buffers);
}

/* The DCB core has checked that each priority's buffer exists. */
static int cx_eth_set_buffer(struct net_device *netdev, struct dcbnl_buffer *buffers)
{
	return cx_eth_set_buffers(netdev_priv(netdev), buffers);
}

/* The DCB core asks with a spinlock held. */
static u8 cx_eth_get_dcbx(struct net_device *netdev)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	return DCB_CAP_DCBX_VER_IEEE |
	       (port->firmware_dcbx ? DCB_CAP_DCBX_LLD_MANAGED : DCB_CAP_DCBX_HOST);
}

/* Returns 0 if the mode is taken. Any without the host hands DCBX to firmware. */
static u8 cx_eth_dcb_set_dcbx(struct net_device *netdev, u8 mode)
{
	bool host = mode & DCB_CAP_DCBX_HOST;
	int err;

	if (mode & DCB_CAP_DCBX_VER_CEE && !(mode & DCB_CAP_DCBX_VER_IEEE))
		return 1;
	err = cx_eth_set_dcbx(netdev_priv(netdev), host);
	return err && !(err == -EOPNOTSUPP && host);
}

const struct dcbnl_rtnl_ops cx_eth_dcb_ops = {
	.ieee_getpfc = cx_eth_get_pfc,
	.ieee_setpfc = cx_eth_dcb_set_pfc,
	.ieee_getets = cx_eth_get_ets,
	.ieee_setets = cx_eth_dcb_set_ets,
	.ieee_setapp = cx_eth_set_app,
	.ieee_delapp = cx_eth_del_app,
	.ieee_getmaxrate = cx_eth_get_maxrate,
	.ieee_setmaxrate = cx_eth_set_maxrate,
	.dcbnl_getbuffer = cx_eth_get_buffer,
	.dcbnl_setbuffer = cx_eth_set_buffer,
	.getdcbx = cx_eth_get_dcbx,
	.setdcbx = cx_eth_dcb_set_dcbx,
};
