// SPDX-License-Identifier: GPL-2.0
/* Which events the driver asks for, and what their entries mean. No I/O. */
#include "priv.h"

#define EVENT(name)	CX_MLX4_EVENT(name)
#define OTHER_EVENTS	(EVENT(CMD) | EVENT(CQ_ERROR) | EVENT(SRQ_LIMIT) | \
			 EVENT(SRQ_CATAS_ERROR) | EVENT(PORT_CHANGE) | \
			 EVENT(ECC_DETECT) | EVENT(FATAL_WARNING) | EVENT(OP_REQUIRED))

u64 cx_mlx4_control_events(struct cx_dev *dev)
{
	u64 events = CX_MLX4_QP_EVENTS | OTHER_EVENTS;

	if (cx_mlx4_has_vfs(dev))
		events |= EVENT(COMM_CHANNEL) | EVENT(FLR_EVENT);
	if (cx_has(dev, CX_F_PORT_EVENTS))
		events |= EVENT(PORT_MNG_CHG_EVENT);
	if (cx_mlx4_priv_of(dev)->fw.cable_events)
		events |= EVENT(RECOVERABLE_ERROR_EVENT);
	return events;
}

/* Bits above a table's size count only where a physical function hands them out. */
static u32 cx_mlx4_object_number(struct cx_dev *dev, enum cx_mlx4_kind kind,
				 const struct mlx4_eqe *eqe)
{
	u32 tag = kind == CX_MLX4_QP ? cx_mlx4_priv_of(dev)->fw.qpn_tag : 0;

	return be32_to_cpu(eqe->event.qp.qpn) & (tag | (to_cx_mlx4(dev)->caps.range[kind].end - 1));
}

static void cx_mlx4_qp_event(struct cx_dev *dev, const struct mlx4_eqe *eqe)
{
	u32 number = cx_mlx4_object_number(dev, CX_MLX4_QP, eqe);

	if (!cx_object_exists(dev, CX_OBJECT_QP, number))
		number |= CX_MLX4_QPN_XRC;
	cx_object_event(dev, CX_OBJECT_QP, number, eqe->type);
}

static void cx_mlx4_port_info_event(struct cx_dev *dev, u32 port, u32 changed)
{
	/* The manager first: whoever hears of the rest may write to it. */
	if (changed & MSTR_SM_CHANGE_MASK)
		cx_port_event(dev, port, CX_EVENT_SM_CHANGE);
	if (changed & MLX4_EQ_PORT_INFO_LID_CHANGE_MASK)
		cx_port_event(dev, port, CX_EVENT_LID_CHANGE);
	if (changed & MLX4_EQ_PORT_INFO_GID_PFX_CHANGE_MASK)
		cx_port_event(dev, port, CX_EVENT_GID_CHANGE);
	if (changed & MLX4_EQ_PORT_INFO_CLIENT_REREG_MASK)
		cx_port_event(dev, port, CX_EVENT_REREGISTER);
}

static void cx_mlx4_management_event(struct cx_dev *dev, const struct mlx4_eqe *eqe)
{
	typeof(eqe->event.port_mgmt_change) change = eqe->event.port_mgmt_change;

	switch (eqe->subtype) {
	case MLX4_DEV_PMC_SUBTYPE_PORT_INFO:
		cx_mlx4_port_info_event(dev, change.port,
					be32_to_cpu(change.params.port_info.changed_attr));
		break;
	case MLX4_DEV_PMC_SUBTYPE_GUID_INFO:
		cx_port_event(dev, change.port, CX_EVENT_GID_CHANGE);
		break;
	case MLX4_DEV_PMC_SUBTYPE_PKEY_TABLE:
		cx_port_event(dev, change.port, CX_EVENT_PKEY_CHANGE);
		break;
	case MLX4_DEV_PMC_SUBTYPE_SL_TO_VL_MAP:
		cx_port_event(dev, change.port, CX_EVENT_SL2VL_CHANGE);
		break;
	}
}

/* Events that only an administrator can act on. */
static void cx_mlx4_event_report(struct cx_dev *dev, const struct mlx4_eqe *eqe)
{
	bool cable = eqe->type == MLX4_EVENT_TYPE_RECOVERABLE_ERROR_EVENT;

	if (eqe->type == MLX4_EVENT_TYPE_FATAL_WARNING &&
	    eqe->subtype == MLX4_FATAL_WARNING_SUBTYPE_WARMING)
		cx_warn_limited(dev, "temperature %u is over the limit of %u; check the cooling\n",
				be16_to_cpu(eqe->event.warming.current_temperature),
				be16_to_cpu(eqe->event.warming.warning_threshold));
	else if (cable && eqe->subtype == MLX4_RECOVERABLE_ERROR_EVENT_SUBTYPE_BAD_CABLE)
		cx_warn_limited(dev, "port %u has a faulty cable; replace it\n",
				eqe->event.bad_cable.port);
	else if (cable &&
		 eqe->subtype == MLX4_RECOVERABLE_ERROR_EVENT_SUBTYPE_UNSUPPORTED_CABLE)
		cx_warn_limited(dev, "a port has an unsupported cable; replace it\n");
	else
		cx_warn_limited(dev, "firmware reported event %#x, subtype %#x\n",
				eqe->type, eqe->subtype);
}

void cx_mlx4_eq_event(struct cx_eq *eq, const void *entry)
{
	struct cx_dev *dev = eq->dev;
	const struct mlx4_eqe *eqe = entry + cx_mlx4_entry_offset(dev->caps.eqe_size);
	u8 type = eqe->type;

	if (eq->events & EVENT(FLR_EVENT) && cx_mlx4_pf_event(cx_mlx4_priv_of(dev), eqe))
		return;
	switch (type) {
	case MLX4_EVENT_TYPE_COMP:
	case MLX4_EVENT_TYPE_CQ_ERROR:
		cx_object_event(dev, CX_OBJECT_CQ, cx_mlx4_object_number(dev, CX_MLX4_CQ, eqe),
				type);
		break;
	case MLX4_EVENT_TYPE_SRQ_LIMIT:
	case MLX4_EVENT_TYPE_SRQ_CATAS_ERROR:
		cx_object_event(dev, CX_OBJECT_SRQ, cx_mlx4_object_number(dev, CX_MLX4_SRQ, eqe),
				type);
		break;
	case MLX4_EVENT_TYPE_CMD:
		cx_mlx4_cmd_event(cx_mlx4_priv_of(dev), be16_to_cpu(eqe->event.cmd.token),
				  eqe->event.cmd.status,
				  be64_to_cpu(eqe->event.cmd.out_param));
		break;
	case MLX4_EVENT_TYPE_PORT_CHANGE:
		cx_port_event(dev, be32_to_cpu(eqe->event.port_change.port) >>
				   CX_MLX4_EVENT_PORT_SHIFT,
			      eqe->subtype == MLX4_PORT_CHANGE_SUBTYPE_DOWN ?
			      CX_EVENT_PORT_DOWN : CX_EVENT_PORT_UP);
		break;
	case MLX4_EVENT_TYPE_PORT_MNG_CHG_EVENT:
		cx_mlx4_management_event(dev, eqe);
		break;
	case MLX4_EVENT_TYPE_OP_REQUIRED:
		cx_mlx4_request_event(cx_mlx4_priv_of(dev));
		break;
	case MLX4_EVENT_TYPE_EQ_OVERFLOW:
		/* It is not mapped: the card writes it to the queue that it is about. */
		cx_eq_overflowed(dev, eq->number);
		break;
	default:
		if (type < BITS_PER_TYPE(u64) && (CX_MLX4_QP_EVENTS & BIT_ULL(type)))
			cx_mlx4_qp_event(dev, eqe);
		else
			cx_mlx4_event_report(dev, eqe);
	}
}
