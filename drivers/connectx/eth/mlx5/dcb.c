// SPDX-License-Identifier: GPL-2.0
/*
 * Data center bridging. A frame gets its priority from its VLAN tag or its DSCP,
 * and each priority belongs to a traffic class. The card serves groups of
 * classes in strict order, the highest first; within a group, by their shares.
 */
#include "priv.h"

#define VENDOR_GROUP		7
#define WHOLE_SHARE		100

int cx_mlx5_eth_get_pfc(struct cx_eth_port *port, struct ieee_pfc *pfc)
{
	struct cx_mlx5_pause pause;
	int err;

	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	err = cx_mlx5_pause_query(cx_mlx5_of(port), port->hw, &pause);
	pfc->pfc_en = pause.pfc;
	for (u8 i = 0; i < IEEE_8021QAZ_MAX_TCS && !err; i++)
		err = cx_mlx5_eth_read_pauses(port, i, &pfc->requests[i], &pfc->indications[i]);
	return err;
}

int cx_mlx5_eth_set_pfc(struct cx_eth_port *port, u8 priorities)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(port);
	struct cx_mlx5_pause now;
	int err;

	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	err = cx_mlx5_pause_query(mdev, port->hw, &now);
	if (err || now.pfc == priorities)
		return err;
	err = cx_mlx5_eth_refit_buffers(port, port->netdev->mtu,
					&(struct cx_mlx5_pause){ .pfc = priorities });
	if (err)
		return err;
	err = cx_mlx5_pfc_set(mdev, port->hw, priorities);
	if (err)
		cx_mlx5_eth_refit_buffers(port, port->netdev->mtu, &now);
	else
		cx_mlx5_eth_retrain(port);
	return err;
}

static bool cx_mlx5_eth_has_ets(const struct cx_eth_port *port)
{
	return cx_mlx5_eth_owns_port(port) && MLX5_CAP_GEN(cx_mlx5_of(port), ets);
}

int cx_mlx5_eth_get_ets(struct cx_eth_port *base, struct ieee_ets *ets)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	struct cx_mlx5_ets now;
	int err;

	if (!cx_mlx5_eth_has_ets(base))
		return -EOPNOTSUPP;
	err = cx_mlx5_ets_query(cx_mlx5_of(base), base->hw, &now);
	if (err)
		return err;

	memcpy(ets->prio_tc, now.tc, sizeof(ets->prio_tc));
	for (u8 tc = 0; tc < base->traffic_classes; tc++) {
		ets->tc_tsa[tc] = now.share[tc] < WHOLE_SHARE ? IEEE_8021QAZ_TSA_ETS :
								port->selection[tc];
		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS && !test_bit(tc, &port->shareless))
			ets->tc_tx_bw[tc] = now.share[tc];
	}
	return 0;
}

/*
 * The lowest group is of the ETS classes with no share, which split evenly what
 * is left over. Next is that of the other ETS classes, and then one for each
 * strict class. Returns the classes of the first.
 */
static unsigned long cx_mlx5_eth_plan_groups(const struct ieee_ets *ets, u8 tcs,
					     struct cx_mlx5_ets *plan)
{
	unsigned long shareless = 0, sharing = 0;
	u8 left = WHOLE_SHARE, next_strict;

	for (u8 tc = 0; tc < tcs; tc++)
		if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS)
			__set_bit(tc, ets->tc_tx_bw[tc] ? &sharing : &shareless);
	next_strict = !!shareless + !!sharing;

	for (u8 tc = 0; tc < tcs; tc++) {
		plan->group[tc] = VENDOR_GROUP;
		plan->share[tc] = WHOLE_SHARE;
		if (test_bit(tc, &shareless)) {
			plan->group[tc] = 0;
			plan->share[tc] = left / hweight_long(shareless >> tc);
			left -= plan->share[tc];
		} else if (test_bit(tc, &sharing)) {
			plan->group[tc] = !!shareless;
			plan->share[tc] = ets->tc_tx_bw[tc];
		} else if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_STRICT) {
			plan->group[tc] = next_strict++;
		}
	}
	return shareless;
}

int cx_mlx5_eth_set_ets(struct cx_eth_port *base, const struct ieee_ets *ets)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	unsigned long shareless;
	struct cx_mlx5_ets plan;
	int err;

	if (!cx_mlx5_eth_has_ets(base))
		return -EOPNOTSUPP;
	memcpy(plan.tc, ets->prio_tc, sizeof(plan.tc));
	shareless = cx_mlx5_eth_plan_groups(ets, base->traffic_classes, &plan);
	err = cx_mlx5_ets_set(cx_mlx5_of(base), base->traffic_classes, &plan);
	if (err)
		return err;

	memcpy(port->selection, ets->tc_tsa, sizeof(port->selection));
	port->shareless = shareless;
	return 0;
}

int cx_mlx5_eth_set_dscp(struct cx_eth_port *port, const u8 *priorities)
{
	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	return cx_mlx5_dscp_set(cx_mlx5_of(port), port->hw, priorities);
}

int cx_mlx5_eth_get_limits(struct cx_eth_port *port, u32 *mbps)
{
	if (!cx_mlx5_eth_has_ets(port))
		return -EOPNOTSUPP;
	return cx_mlx5_limits_query(cx_mlx5_of(port), port->traffic_classes, mbps);
}

int cx_mlx5_eth_set_limits(struct cx_eth_port *port, const u32 *mbps)
{
	if (!cx_mlx5_eth_has_ets(port))
		return -EOPNOTSUPP;
	return cx_mlx5_limits_set(cx_mlx5_of(port), port->hw, port->traffic_classes, mbps);
}

static bool cx_mlx5_eth_has_dcbx(const struct cx_eth_port *port)
{
	return cx_mlx5_eth_owns_port(port) && MLX5_CAP_GEN(cx_mlx5_of(port), dcbx);
}

bool cx_mlx5_eth_runs_dcbx(struct cx_eth_port *port)
{
	bool host = true;

	if (cx_mlx5_eth_has_dcbx(port))
		cx_mlx5_dcbx_query(cx_mlx5_of(port), port->hw, &host);
	return !host;
}

int cx_mlx5_eth_set_dcbx(struct cx_eth_port *port, bool host)
{
	int err;

	if (!cx_mlx5_eth_has_dcbx(port))
		return -EOPNOTSUPP;
	err = cx_mlx5_dcbx_set(cx_mlx5_of(port), port->hw, host);
	if (!err)
		port->firmware_dcbx = !host;
	return err;
}
