// SPDX-License-Identifier: GPL-2.0
/*
 * What lossless RoCE needs: priority flow control, shares of bandwidth, and
 * priorities taken from DSCP. The host decides; the card negotiates nothing.
 */
#include <net/dcbnl.h>

#include "eth/netdev.h"

#define DCBX_MODE	(DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE)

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

static u8 cx_eth_get_dcbx(struct net_device *netdev)
{
	return DCBX_MODE;
}

/* Returns 0 if the mode is taken. */
static u8 cx_eth_set_dcbx(struct net_device *netdev, u8 mode)
{
	return mode != DCBX_MODE;
}

const struct dcbnl_rtnl_ops cx_eth_dcb_ops = {
	.ieee_getpfc = cx_eth_get_pfc,
	.ieee_setpfc = cx_eth_dcb_set_pfc,
	.ieee_getets = cx_eth_get_ets,
	.ieee_setets = cx_eth_dcb_set_ets,
	.ieee_setapp = cx_eth_set_app,
	.ieee_delapp = cx_eth_del_app,
	.getdcbx = cx_eth_get_dcbx,
	.setdcbx = cx_eth_set_dcbx,
};
