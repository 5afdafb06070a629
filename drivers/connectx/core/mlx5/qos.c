// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port's pause frames, traffic classes, source of priorities, and DCBX agent. */
#include <linux/mlx5/port.h>

#include <connectx/mlx5/port.h>

#include "priv.h"

#define TRUST_VLAN_TAG		1
#define TRUST_DSCP		2

#define TC_IN(qetcr, tc)	MLX5_ADDR_OF(qetc_reg, qetcr, tc_configuration[tc])

/**
 * cx_mlx5_pause_query() - read how a port pauses
 * @mdev: the function
 * @port: the port
 * @pause: takes it
 */
int cx_mlx5_pause_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			struct cx_mlx5_pause *pause)
{
	CX_MLX5_PORT_REG(pfcc_reg, pfcc, port);
	int err = cx_mlx5_read(mdev, PFCC, pfcc);

	pause->rx = MLX5_GET(pfcc_reg, pfcc, pprx);
	pause->tx = MLX5_GET(pfcc_reg, pfcc, pptx);
	pause->pfc = MLX5_GET(pfcc_reg, pfcc, pfctx);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_pause_query);

/**
 * cx_mlx5_pause_set() - pause the link as a whole
 * @mdev: the function
 * @port: the port
 * @rx: obey pause frames
 * @tx: send them
 */
int cx_mlx5_pause_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool rx, bool tx)
{
	CX_MLX5_PORT_REG(pfcc_reg, pfcc, port);

	MLX5_SET(pfcc_reg, pfcc, pprx, rx);
	MLX5_SET(pfcc_reg, pfcc, pptx, tx);
	return cx_mlx5_write(mdev, PFCC, pfcc);
}
EXPORT_SYMBOL_GPL(cx_mlx5_pause_set);

/**
 * cx_mlx5_pfc_set() - pause by priority, and no longer as a whole, once the link next comes up
 * @mdev: the function
 * @port: the port
 * @priorities: a bit for each
 */
int cx_mlx5_pfc_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 priorities)
{
	CX_MLX5_PORT_REG(pfcc_reg, pfcc, port);

	MLX5_SET(pfcc_reg, pfcc, prio_mask_tx, U8_MAX);
	MLX5_SET(pfcc_reg, pfcc, prio_mask_rx, U8_MAX);
	MLX5_SET(pfcc_reg, pfcc, pfctx, priorities);
	MLX5_SET(pfcc_reg, pfcc, pfcrx, priorities);
	return cx_mlx5_write(mdev, PFCC, pfcc);
}
EXPORT_SYMBOL_GPL(cx_mlx5_pfc_set);

/**
 * cx_mlx5_ets_query() - read how a port schedules its traffic classes
 * @mdev: the function
 * @port: the port
 * @ets: takes it
 */
int cx_mlx5_ets_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
		      struct cx_mlx5_ets *ets)
{
	u32 qetcr[MLX5_ST_SZ_DW(qetc_reg)] = {};
	int err = cx_mlx5_read(mdev, QETCR, qetcr);

	for (u8 tc = 0; tc < CX_MLX5_TCS; tc++) {
		ets->group[tc] = MLX5_GET(ets_tcn_config_reg, TC_IN(qetcr, tc), group);
		ets->share[tc] = MLX5_GET(ets_tcn_config_reg, TC_IN(qetcr, tc), bw_allocation);
	}
	for (u8 priority = 0; priority < CX_MLX5_PRIORITIES && !err; priority++) {
		CX_MLX5_PORT_REG(qtct_reg, qtct, port);

		MLX5_SET(qtct_reg, qtct, prio, priority);
		err = cx_mlx5_read(mdev, QTCT, qtct);
		ets->tc[priority] = MLX5_GET(qtct_reg, qtct, tclass);
	}
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_ets_query);

/**
 * cx_mlx5_ets_set() - schedule the traffic classes. This takes several commands.
 * @mdev: the function
 * @tcs: how many the port has
 * @ets: the schedule
 */
int cx_mlx5_ets_set(struct cx_mlx5_dev *mdev, u8 tcs, const struct cx_mlx5_ets *ets)
{
	u32 groups[MLX5_ST_SZ_DW(qetc_reg)] = {}, shares[MLX5_ST_SZ_DW(qetc_reg)] = {};
	int err;

	for (u8 priority = 0; priority < CX_MLX5_PRIORITIES; priority++) {
		u32 qtct[MLX5_ST_SZ_DW(qtct_reg)] = {};

		MLX5_SET(qtct_reg, qtct, prio, priority);
		MLX5_SET(qtct_reg, qtct, tclass, ets->tc[priority]);
		err = cx_mlx5_write(mdev, QTCT, qtct);
		if (err)
			return err;
	}
	for (u8 tc = 0; tc < tcs; tc++) {
		MLX5_SET(ets_tcn_config_reg, TC_IN(groups, tc), g, 1);
		MLX5_SET(ets_tcn_config_reg, TC_IN(groups, tc), group, ets->group[tc]);
		MLX5_SET(ets_tcn_config_reg, TC_IN(shares, tc), b, 1);
		MLX5_SET(ets_tcn_config_reg, TC_IN(shares, tc), bw_allocation, ets->share[tc]);
	}
	err = cx_mlx5_write(mdev, QETCR, groups);
	if (err)
		return err;
	return cx_mlx5_write(mdev, QETCR, shares);
}
EXPORT_SYMBOL_GPL(cx_mlx5_ets_set);

/**
 * cx_mlx5_limits_query() - read the traffic classes' limits
 * @mdev: the function
 * @tcs: how many classes the port has
 * @mbps: takes the limit of each, or 0
 */
int cx_mlx5_limits_query(struct cx_mlx5_dev *mdev, u8 tcs, u32 *mbps)
{
	u32 qetcr[MLX5_ST_SZ_DW(qetc_reg)] = {};
	int err = cx_mlx5_read(mdev, QETCR, qetcr);

	for (u8 tc = 0; tc < tcs; tc++) {
		u8 unit = MLX5_GET(ets_tcn_config_reg, TC_IN(qetcr, tc), max_bw_units);

		mbps[tc] = MLX5_GET(ets_tcn_config_reg, TC_IN(qetcr, tc), max_bw_value) *
			   (unit == MLX5_GBPS_UNIT ? 1000 : unit == MLX5_100_MBPS_UNIT ? 100 : 0);
	}
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_limits_query);

/**
 * cx_mlx5_limits_set() - limit the traffic classes' rates
 * @mdev: the function
 * @port: the port
 * @tcs: how many classes it has
 * @mbps: for each, 0 or up to 255 units of 100 or of 1000
 */
int cx_mlx5_limits_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 tcs, const u32 *mbps)
{
	CX_MLX5_PORT_REG(qetc_reg, qetcr, port);

	for (u8 tc = 0; tc < tcs; tc++) {
		bool fine = mbps[tc] / 100 <= U8_MAX;
		void *class = TC_IN(qetcr, tc);

		MLX5_SET(ets_tcn_config_reg, class, r, 1);
		MLX5_SET(ets_tcn_config_reg, class, max_bw_value, mbps[tc] / (fine ? 100 : 1000));
		if (mbps[tc])
			MLX5_SET(ets_tcn_config_reg, class, max_bw_units,
				 fine ? MLX5_100_MBPS_UNIT : MLX5_GBPS_UNIT);
	}
	return cx_mlx5_write(mdev, QETCR, qetcr);
}
EXPORT_SYMBOL_GPL(cx_mlx5_limits_set);

static int cx_mlx5_dscp_check(struct cx_mlx5_dev *mdev)
{
	u32 qcam[MLX5_ST_SZ_DW(qcam_reg)] = {};
	int err;

	if (!MLX5_CAP_GEN(mdev, qcam_reg))
		return -EOPNOTSUPP;
	err = cx_mlx5_read(mdev, QCAM, qcam);
	if (!err && !(MLX5_GET(qcam_reg, qcam, qos_access_reg_cap_mask.reg_cap.qpts) &&
		      MLX5_GET(qcam_reg, qcam, qos_access_reg_cap_mask.reg_cap.qpdpm)))
		return -EOPNOTSUPP;
	return err;
}

static int cx_mlx5_dscp_map(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			    const u8 *priorities)
{
	CX_MLX5_PORT_REG(qpdpm_reg, qpdpm, port);

	for (u8 dscp = 0; dscp < CX_MLX5_DSCPS; dscp++) {
		void *entry = MLX5_ADDR_OF(qpdpm_reg, qpdpm, dscp[dscp]);

		MLX5_SET16(qpdpm_dscp_reg, entry, e, 1);
		MLX5_SET16(qpdpm_dscp_reg, entry, prio, priorities[dscp]);
	}
	return cx_mlx5_write(mdev, QPDPM, qpdpm);
}

/**
 * cx_mlx5_dscp_set() - choose where a frame's priority comes from
 * @mdev: the function
 * @port: the port
 * @priorities: that of each DSCP, or NULL to go by the VLAN tag
 */
int cx_mlx5_dscp_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, const u8 *priorities)
{
	CX_MLX5_PORT_REG(qpts_reg, qpts, port);
	int err = cx_mlx5_dscp_check(mdev);

	if (!err && priorities)
		err = cx_mlx5_dscp_map(mdev, port, priorities);
	if (err)
		return err;
	MLX5_SET(qpts_reg, qpts, trust_state, priorities ? TRUST_DSCP : TRUST_VLAN_TAG);
	return cx_mlx5_write(mdev, QPTS, qpts);
}
EXPORT_SYMBOL_GPL(cx_mlx5_dscp_set);

/**
 * cx_mlx5_dcbx_query() - ask who negotiates DCB with the switch
 * @mdev: the function, whose firmware has dcbx
 * @port: the port
 * @host: set unless firmware's own agent does; left alone on failure
 */
int cx_mlx5_dcbx_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool *host)
{
	CX_MLX5_PORT_REG(dcbx_param, dcbx, port);
	int err = cx_mlx5_read(mdev, DCBX_PARAM, dcbx);

	if (!err)
		*host = MLX5_GET(dcbx_param, dcbx, version_oper) == MLX5E_DCBX_PARAM_VER_OPER_HOST;
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_dcbx_query);

/**
 * cx_mlx5_dcbx_set() - stop firmware's agent, or have it take the switch's settings
 * @mdev: the function, whose firmware has dcbx
 * @port: the port
 * @host: stop it
 */
int cx_mlx5_dcbx_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool host)
{
	CX_MLX5_PORT_REG(dcbx_param, dcbx, port);
	int err = cx_mlx5_read(mdev, DCBX_PARAM, dcbx);

	if (err)
		return err;
	MLX5_SET(dcbx_param, dcbx, port_number, port->number);
	MLX5_SET(dcbx_param, dcbx, version_admin,
		 host ? MLX5E_DCBX_PARAM_VER_OPER_HOST : MLX5E_DCBX_PARAM_VER_OPER_AUTO);
	if (!host)
		MLX5_SET(dcbx_param, dcbx, willing_admin, 1);
	return cx_mlx5_write(mdev, DCBX_PARAM, dcbx);
}
EXPORT_SYMBOL_GPL(cx_mlx5_dcbx_set);
