// SPDX-License-Identifier: GPL-2.0
/* The registers for pause, priority flow control, traffic classes and trust, and DCBX. */
#include "registers.h"

#define TRUST_PCP	1
#define TRUST_DSCP	2
#define WHOLE_BANDWIDTH	100
#define UNIT_100_MBPS	3
#define UNIT_1_GBPS	4
#define DCBX_BY_HOST	0
#define DCBX_AUTOMATIC	3

void mlx5_qos_reset(struct hca *hca)
{
	struct port *port = node_port(hca->card->node, 1);
	struct port_qos *qos = &hca->nic.qos;

	if (port)
		port->ethernet.set = (struct ethernet_settings){ .pause_tx = true, .pause_rx = true };
	*qos = (struct port_qos){ .dcbx_version = DCBX_AUTOMATIC };
	for (unsigned int i = 0; i < PRIORITIES; i++) {
		qos->priority_class[i] = i;
		qos->classes[i].group = i;
		qos->classes[i].bandwidth = WHOLE_BANDWIDTH;
	}
	for (unsigned int dscp = 0; dscp < DSCP_VALUES; dscp++)
		qos->dscp_priority[dscp] = dscp >> 3;
}

static struct port_qos *qos_of(const struct access_request *access)
{
	return &access->hca->nic.qos;
}

static bool read_pfcc(const struct access_request *access)
{
	const struct ethernet_settings *set = &access->port->ethernet.set;

	IFC_SET(pfcc_reg, access->out, pptx, set->pause_tx);
	IFC_SET(pfcc_reg, access->out, aptx, set->pause_tx);
	IFC_SET(pfcc_reg, access->out, pprx, set->pause_rx);
	IFC_SET(pfcc_reg, access->out, aprx, set->pause_rx);
	IFC_SET(pfcc_reg, access->out, pfctx, set->pfc_tx);
	IFC_SET(pfcc_reg, access->out, pfcrx, set->pfc_rx);
	return true;
}

/* A write sets global pause unless told not to, so turning PFC on turns that off. */
static bool write_pfcc(const struct access_request *access)
{
	u8 tx_mask = IFC_GET(pfcc_reg, access->in, prio_mask_tx);
	u8 rx_mask = IFC_GET(pfcc_reg, access->in, prio_mask_rx);
	struct ethernet_settings *set = &access->port->ethernet.set;

	if (!IFC_GET(pfcc_reg, access->in, pptx_mask_n))
		set->pause_tx = IFC_GET(pfcc_reg, access->in, pptx);
	if (!IFC_GET(pfcc_reg, access->in, pprx_mask_n))
		set->pause_rx = IFC_GET(pfcc_reg, access->in, pprx);
	set->pfc_tx = (set->pfc_tx & ~tx_mask) | (IFC_GET(pfcc_reg, access->in, pfctx) & tx_mask);
	set->pfc_rx = (set->pfc_rx & ~rx_mask) | (IFC_GET(pfcc_reg, access->in, pfcrx) & rx_mask);
	return true;
}

static size_t class_offset(unsigned int class)
{
	return IFC_BIT(qetc_reg, tc_configuration) / 8 + class * IFC_SIZE(ets_tcn_config_reg);
}

static bool read_qetcr(const struct access_request *access)
{
	for (unsigned int i = 0; i < PRIORITIES; i++) {
		const struct traffic_class *class = &qos_of(access)->classes[i];
		u8 *out = access->out + class_offset(i);

		IFC_SET(ets_tcn_config_reg, out, group, class->group);
		IFC_SET(ets_tcn_config_reg, out, bw_allocation, class->bandwidth);
		IFC_SET(ets_tcn_config_reg, out, max_bw_units, class->limit_units);
		IFC_SET(ets_tcn_config_reg, out, max_bw_value, class->limit);
	}
	return true;
}

static u32 limit_of(const struct traffic_class *class)
{
	return class->limit_units ? class->limit * (class->limit_units == UNIT_1_GBPS ? 1000 : 100) : 0;
}

/* Each class has a bit for each of its three settings, without which that one stays. */
static bool write_qetcr(const struct access_request *access)
{
	struct port_qos wanted = *qos_of(access);

	for (unsigned int i = 0; i < PRIORITIES; i++) {
		struct traffic_class *class = &wanted.classes[i];
		const u8 *in = access->in + class_offset(i);

		if (IFC_GET(ets_tcn_config_reg, in, g))
			class->group = IFC_GET(ets_tcn_config_reg, in, group);
		if (IFC_GET(ets_tcn_config_reg, in, b))
			class->bandwidth = IFC_GET(ets_tcn_config_reg, in, bw_allocation);
		if (IFC_GET(ets_tcn_config_reg, in, r)) {
			class->limit_units = IFC_GET(ets_tcn_config_reg, in, max_bw_units);
			class->limit = IFC_GET(ets_tcn_config_reg, in, max_bw_value);
		}
		if (!mlx5_at_most(access->command, "group", class->group, PRIORITIES - 1) ||
		    !mlx5_at_most(access->command, "bw_allocation", class->bandwidth,
				  WHOLE_BANDWIDTH) ||
		    (class->limit_units && !mlx5_within(access->command, "max_bw_units",
							class->limit_units, UNIT_100_MBPS, UNIT_1_GBPS)))
			return false;
	}
	*qos_of(access) = wanted;
	for (unsigned int i = 0; i < PRIORITIES; i++)
		access->port->ethernet.set.class_megabits[i] = limit_of(&wanted.classes[i]);
	return true;
}

static bool read_qtct(const struct access_request *access)
{
	unsigned int priority = IFC_GET(qtct_reg, access->in, prio);

	IFC_SET(qtct_reg, access->out, prio, priority);
	IFC_SET(qtct_reg, access->out, tclass, qos_of(access)->priority_class[priority]);
	return true;
}

static bool write_qtct(const struct access_request *access)
{
	unsigned int class = IFC_GET(qtct_reg, access->in, tclass);

	if (!mlx5_at_most(access->command, "tclass", class,
			  (CAP(access->hca, max_tc) ?: PRIORITIES) - 1))
		return false;
	qos_of(access)->priority_class[IFC_GET(qtct_reg, access->in, prio)] = class;
	return true;
}

static bool read_qpts(const struct access_request *access)
{
	IFC_SET(qpts_reg, access->out, trust_state,
		access->port->ethernet.set.dscp_priority ? TRUST_DSCP : TRUST_PCP);
	return true;
}

static bool write_qpts(const struct access_request *access)
{
	unsigned int trust = IFC_GET(qpts_reg, access->in, trust_state);

	if (!mlx5_within(access->command, "trust_state", trust, TRUST_PCP, TRUST_DSCP))
		return false;
	access->port->ethernet.set.dscp_priority =
		trust == TRUST_DSCP ? qos_of(access)->dscp_priority : NULL;
	return true;
}

static size_t dscp_offset(unsigned int dscp)
{
	return IFC_BIT(qpdpm_reg, dscp) / 8 + dscp * IFC_SIZE(qpdpm_dscp_reg);
}

static bool read_qpdpm(const struct access_request *access)
{
	for (unsigned int dscp = 0; dscp < DSCP_VALUES; dscp++)
		IFC_SET(qpdpm_dscp_reg, access->out + dscp_offset(dscp), prio,
			qos_of(access)->dscp_priority[dscp]);
	return true;
}

static bool write_qpdpm(const struct access_request *access)
{
	struct port_qos wanted = *qos_of(access);

	for (unsigned int dscp = 0; dscp < DSCP_VALUES; dscp++) {
		const u8 *entry = access->in + dscp_offset(dscp);

		if (IFC_GET(qpdpm_dscp_reg, entry, e))
			wanted.dscp_priority[dscp] = IFC_GET(qpdpm_dscp_reg, entry, prio);
		if (!mlx5_at_most(access->command, "prio", wanted.dscp_priority[dscp],
				  PRIORITIES - 1))
			return false;
	}
	*qos_of(access) = wanted;
	return true;
}

static bool read_qcam(const struct access_request *access)
{
	IFC_SET(qcam_reg, access->out, qos_access_reg_cap_mask.reg_cap.qpts, 1);
	IFC_SET(qcam_reg, access->out, qos_access_reg_cap_mask.reg_cap.qpdpm, 1);
	return true;
}

/* The switch speaks no DCBX, so firmware's agent learns nothing. */
static bool read_dcbx(const struct access_request *access)
{
	IFC_SET(dcbx_param, access->out, dcbx_ieee_cap, 1);
	IFC_SET(dcbx_param, access->out, version_oper, qos_of(access)->dcbx_version);
	IFC_SET(dcbx_param, access->out, version_admin, qos_of(access)->dcbx_version);
	IFC_SET(dcbx_param, access->out, willing_admin, qos_of(access)->dcbx_willing);
	return true;
}

static bool write_dcbx(const struct access_request *access)
{
	unsigned int version = IFC_GET(dcbx_param, access->in, version_admin);

	if (!mlx5_within(access->command, "version_admin", version, DCBX_BY_HOST, DCBX_AUTOMATIC))
		return false;
	qos_of(access)->dcbx_version = version;
	qos_of(access)->dcbx_willing = IFC_GET(dcbx_param, access->in, willing_admin);
	return true;
}

const struct hca_register mlx5_qos_registers[] = {
	{ 0x4002, "QPTS", IFC_SIZE(qpts_reg), read_qpts, write_qpts, PORT_SETTING,
	  CAP_FIELD(qcam_reg) },
	{ 0x4005, "QETCR", IFC_SIZE(qetc_reg), read_qetcr, write_qetcr, PORT_SETTING | PORT_OPTIONAL,
	  CAP_FIELD(ets) },
	{ 0x400a, "QTCT", IFC_SIZE(qtct_reg), read_qtct, write_qtct, PORT_SETTING | PORT_OPTIONAL,
	  CAP_FIELD(ets) },
	{ 0x4013, "QPDPM", IFC_SIZE(qpdpm_reg), read_qpdpm, write_qpdpm, PORT_SETTING,
	  CAP_FIELD(qcam_reg) },
	{ 0x4019, "QCAM", IFC_SIZE(qcam_reg), read_qcam, .needs = CAP_FIELD(qcam_reg) },
	{ 0x4020, "DCBX_PARAM", IFC_SIZE(dcbx_param), read_dcbx, write_dcbx, PORT_SETTING,
	  CAP_FIELD(dcbx) },
	{ 0x5007, "PFCC", IFC_SIZE(pfcc_reg), read_pfcc, write_pfcc, PORT_SETTING },
	{ }
};
