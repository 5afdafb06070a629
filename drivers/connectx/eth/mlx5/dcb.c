// SPDX-License-Identifier: GPL-2.0
/*
 * Data center bridging. A frame gets its priority from its VLAN tag or its DSCP,
 * and each priority belongs to a traffic class. The card serves groups of
 * classes in strict order, the highest first; within a group, by their shares.
 */
#include "priv.h"

#define VENDOR_GROUP		7
#define WHOLE_SHARE		100
#define TRUST_VLAN_TAG		1
#define TRUST_DSCP		2

#define CLASS_IN(qetcr, class) MLX5_ADDR_OF(qetc_reg, qetcr, tc_configuration[class])

int cx_mlx5_eth_get_pfc(struct cx_eth_port *port, struct ieee_pfc *pfc)
{
	CX_MLX5_DECLARE_PORT_REG(pfcc_reg, pfcc);
	int err;

	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	err = cx_mlx5_eth_read(port, PFCC, pfcc);
	pfc->pfc_en = MLX5_GET(pfcc_reg, pfcc, pfctx);
	for (u8 i = 0; i < IEEE_8021QAZ_MAX_TCS && !err; i++)
		err = cx_mlx5_eth_read_pauses(port, i, &pfc->requests[i], &pfc->indications[i]);
	return err;
}

int cx_mlx5_eth_set_pfc(struct cx_eth_port *port, u8 priorities)
{
	CX_MLX5_DECLARE_PORT_REG(pfcc_reg, now);
	CX_MLX5_DECLARE_PORT_REG(pfcc_reg, pfcc);
	int err;

	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	err = cx_mlx5_eth_read(port, PFCC, now);
	if (err || MLX5_GET(pfcc_reg, now, pfctx) == priorities)
		return err;

	/* This also ends pausing of the whole link. */
	MLX5_SET(pfcc_reg, pfcc, prio_mask_tx, U8_MAX);
	MLX5_SET(pfcc_reg, pfcc, prio_mask_rx, U8_MAX);
	MLX5_SET(pfcc_reg, pfcc, pfctx, priorities);
	MLX5_SET(pfcc_reg, pfcc, pfcrx, priorities);
	err = cx_mlx5_eth_write(port, PFCC, pfcc);
	if (err)
		return err;

	/* The change takes effect when the link next comes up. */
	err = cx_mlx5_eth_set_link(port, false) ?: cx_mlx5_eth_set_link(port, port->running);
	cx_forget_link(port->dev, port->hw->number);
	return err;
}

static bool cx_mlx5_eth_has_ets(const struct cx_eth_port *port)
{
	return cx_mlx5_eth_owns_port(port) && MLX5_CAP_GEN(cx_mlx5_of(port), ets);
}

int cx_mlx5_eth_get_ets(struct cx_eth_port *base, struct ieee_ets *ets)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	u32 qetcr[MLX5_ST_SZ_DW(qetc_reg)] = {};
	int err;

	if (!cx_mlx5_eth_has_ets(base))
		return -EOPNOTSUPP;
	err = cx_mlx5_eth_read(base, QETCR, qetcr);

	for (u8 class = 0; class < base->traffic_classes; class++) {
		u8 share = MLX5_GET(ets_tcn_config_reg, CLASS_IN(qetcr, class), bw_allocation);

		ets->tc_tsa[class] = share < WHOLE_SHARE ? IEEE_8021QAZ_TSA_ETS :
							   port->selection[class];
		if (ets->tc_tsa[class] == IEEE_8021QAZ_TSA_ETS &&
		    !test_bit(class, &port->shareless))
			ets->tc_tx_bw[class] = share;
	}

	for (u8 priority = 0; priority < IEEE_8021QAZ_MAX_TCS && !err; priority++) {
		CX_MLX5_DECLARE_PORT_REG(qtct_reg, qtct);

		MLX5_SET(qtct_reg, qtct, prio, priority);
		err = cx_mlx5_eth_read(base, QTCT, qtct);
		ets->prio_tc[priority] = MLX5_GET(qtct_reg, qtct, tclass);
	}
	return err;
}

/*
 * The lowest group is of the ETS classes with no share, which split evenly what
 * is left over. Next is that of the other ETS classes, and then one for each
 * strict class. Returns the classes of the first.
 */
static unsigned long cx_mlx5_eth_plan_groups(const struct ieee_ets *ets, u8 classes, void *groups,
					     void *shares)
{
	unsigned long shareless = 0, sharing = 0;
	u8 left = WHOLE_SHARE, next_strict;

	for (u8 class = 0; class < classes; class++)
		if (ets->tc_tsa[class] == IEEE_8021QAZ_TSA_ETS)
			__set_bit(class, ets->tc_tx_bw[class] ? &sharing : &shareless);
	next_strict = !!shareless + !!sharing;

	for (u8 class = 0; class < classes; class++) {
		u8 group = VENDOR_GROUP, share = WHOLE_SHARE;

		if (test_bit(class, &shareless)) {
			group = 0;
			share = left / hweight_long(shareless >> class);
			left -= share;
		} else if (test_bit(class, &sharing)) {
			group = !!shareless;
			share = ets->tc_tx_bw[class];
		} else if (ets->tc_tsa[class] == IEEE_8021QAZ_TSA_STRICT) {
			group = next_strict++;
		}
		MLX5_SET(ets_tcn_config_reg, CLASS_IN(groups, class), g, 1);
		MLX5_SET(ets_tcn_config_reg, CLASS_IN(groups, class), group, group);
		MLX5_SET(ets_tcn_config_reg, CLASS_IN(shares, class), b, 1);
		MLX5_SET(ets_tcn_config_reg, CLASS_IN(shares, class), bw_allocation, share);
	}
	return shareless;
}

int cx_mlx5_eth_set_ets(struct cx_eth_port *base, const struct ieee_ets *ets)
{
	u32 groups[MLX5_ST_SZ_DW(qetc_reg)] = {}, shares[MLX5_ST_SZ_DW(qetc_reg)] = {};
	unsigned long shareless = cx_mlx5_eth_plan_groups(ets, base->traffic_classes, groups,
							  shares);
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	int err = cx_mlx5_eth_has_ets(base) ? 0 : -EOPNOTSUPP;

	for (u8 priority = 0; priority < IEEE_8021QAZ_MAX_TCS && !err; priority++) {
		u32 qtct[MLX5_ST_SZ_DW(qtct_reg)] = {};

		MLX5_SET(qtct_reg, qtct, prio, priority);
		MLX5_SET(qtct_reg, qtct, tclass, ets->prio_tc[priority]);
		err = cx_mlx5_eth_write(base, QTCT, qtct);
	}
	err = err					     ?:
		      cx_mlx5_eth_write(base, QETCR, groups) ?:
							       cx_mlx5_eth_write(base, QETCR, shares);
	if (err)
		return err;

	memcpy(port->selection, ets->tc_tsa, sizeof(port->selection));
	port->shareless = shareless;
	return 0;
}

static int cx_mlx5_eth_check_dscp_support(struct cx_eth_port *port)
{
	u32 qcam[MLX5_ST_SZ_DW(qcam_reg)] = {};
	int err;

	if (!cx_mlx5_eth_owns_port(port) || !MLX5_CAP_GEN(cx_mlx5_of(port), qcam_reg))
		return -EOPNOTSUPP;
	err = cx_mlx5_eth_read(port, QCAM, qcam);
	if (!err && !(MLX5_GET(qcam_reg, qcam, qos_access_reg_cap_mask.reg_cap.qpts) &&
		      MLX5_GET(qcam_reg, qcam, qos_access_reg_cap_mask.reg_cap.qpdpm)))
		return -EOPNOTSUPP;
	return err;
}

static int cx_mlx5_eth_map_dscp(struct cx_eth_port *port, const u8 *priorities)
{
	CX_MLX5_DECLARE_PORT_REG(qpdpm_reg, qpdpm);

	for (u8 dscp = 0; dscp < CX_ETH_DSCPS; dscp++) {
		void *entry = MLX5_ADDR_OF(qpdpm_reg, qpdpm, dscp[dscp]);

		MLX5_SET16(qpdpm_dscp_reg, entry, e, 1);
		MLX5_SET16(qpdpm_dscp_reg, entry, prio, priorities[dscp]);
	}
	return cx_mlx5_eth_write(port, QPDPM, qpdpm);
}

int cx_mlx5_eth_set_dscp(struct cx_eth_port *port, const u8 *priorities)
{
	CX_MLX5_DECLARE_PORT_REG(qpts_reg, qpts);
	int err = cx_mlx5_eth_check_dscp_support(port);

	if (!err && priorities)
		err = cx_mlx5_eth_map_dscp(port, priorities);
	MLX5_SET(qpts_reg, qpts, trust_state, priorities ? TRUST_DSCP : TRUST_VLAN_TAG);
	return err ?: cx_mlx5_eth_write(port, QPTS, qpts);
}
