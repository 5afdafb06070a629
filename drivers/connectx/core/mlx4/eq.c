// SPDX-License-Identifier: GPL-2.0
/* Event queue contexts, and what their entries mean. */
#include "priv.h"

struct eq_context {
	__be32 state;
	u8 reserved0[8];
	u8 log_entries;
	u8 reserved1[7];
	__be32 vector;
	__be64 ring;
	u8 reserved2[32];
};

#define STATE_ARMED		(9 << 8)
#define MAP_EQ_UNMAP		BIT(31)
#define DOORBELL_OFFSET		0x800
#define DOORBELL_STRIDE		8
#define DOORBELL_ARM		BIT(31)
#define PORT_CHANGE_SHIFT	28
#define CONTROL_ENTRIES		256

#define EVENT(name)	BIT_ULL(MLX4_EVENT_TYPE_##name)
#define QP_EVENTS	(EVENT(PATH_MIG) | EVENT(COMM_EST) | EVENT(SQ_DRAINED) | \
			 EVENT(WQ_CATAS_ERROR) | EVENT(PATH_MIG_FAILED) | \
			 EVENT(WQ_INVAL_REQ_ERROR) | EVENT(WQ_ACCESS_ERROR) | \
			 EVENT(SRQ_QP_LAST_WQE))
#define OTHER_EVENTS	(EVENT(CMD) | EVENT(CQ_ERROR) | EVENT(SRQ_LIMIT) | \
			 EVENT(SRQ_CATAS_ERROR) | EVENT(PORT_CHANGE) | \
			 EVENT(ECC_DETECT) | EVENT(FATAL_WARNING))

static void release(struct cx_eq *eq)
{
	struct cx_mlx4_mtt mtt = { .first = eq->cookie, .count = eq->buf.pages.count };

	cx_mlx4_mtt_destroy(to_cx_mlx4(eq->dev), &mtt);
	cx_mlx4_number_put(to_cx_mlx4(eq->dev), CX_MLX4_EQ, eq->number);
}

int cx_mlx4_eq_create(struct cx_eq *eq)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(eq->dev);
	struct eq_context context = {
		.state = cpu_to_be32(STATE_ARMED),
		.log_entries = ilog2(eq->entries),
		.vector = cpu_to_be32(eq->vector),
	};
	struct cx_mlx4_mtt mtt;
	int err;

	err = cx_mlx4_number_get(mdev, CX_MLX4_EQ, &eq->number);
	if (err)
		return err;
	err = cx_mlx4_mtt_create(mdev, &mtt, &eq->buf.pages);
	if (err) {
		cx_mlx4_number_put(mdev, CX_MLX4_EQ, eq->number);
		return err;
	}
	eq->cookie = mtt.first;
	eq->doorbell = cx_mlx4_priv(mdev)->eq_doorbells + DOORBELL_OFFSET +
		       eq->number / CX_MLX4_EQS_PER_UAR * CX_MLX4_PAGE_SIZE +
		       eq->number % CX_MLX4_EQS_PER_UAR * DOORBELL_STRIDE;

	context.ring = cx_mlx4_mtt_word(&mtt);
	err = cx_mlx4_run(mdev, SW2HW_EQ, eq->number, CX_MLX4_IN(&context));
	if (!err && eq->events) {
		err = cx_mlx4_run(mdev, MAP_EQ, eq->number, .in_value = eq->events);
		if (err)
			cx_mlx4_must(mdev, HW2SW_EQ, eq->number, .variant = CX_MLX4_DISCARD);
	}
	if (err)
		release(eq);
	return err;
}

int cx_mlx4_eq_destroy(struct cx_eq *eq)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(eq->dev);

	if (eq->events)
		cx_mlx4_must(mdev, MAP_EQ, eq->number | MAP_EQ_UNMAP, .in_value = eq->events);
	cx_mlx4_must(mdev, HW2SW_EQ, eq->number, .variant = CX_MLX4_DISCARD);
	release(eq);
	return 0;
}

void cx_mlx4_eq_ring(struct cx_eq *eq, bool arm)
{
	cx_ring32(eq->doorbell, (eq->head & CX_MLX4_NUMBER_MASK) | (arm ? DOORBELL_ARM : 0));
}

/* Above a table's size, the bits of a number do not pick an object. */
static u32 object_number(struct cx_dev *dev, enum cx_mlx4_kind kind,
			 const struct mlx4_eqe *eqe)
{
	return be32_to_cpu(eqe->event.qp.qpn) & (to_cx_mlx4(dev)->caps.range[kind].end - 1);
}

static void qp_event(struct cx_dev *dev, const struct mlx4_eqe *eqe)
{
	u32 number = object_number(dev, CX_MLX4_QP, eqe);

	if (!cx_object_peek(dev, CX_OBJECT_QP, number))
		number |= CX_MLX4_QPN_XRC;
	cx_object_event(dev, CX_OBJECT_QP, number, eqe->type);
}

static void port_info_event(struct cx_dev *dev, u32 port, u32 changed)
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

static void management_event(struct cx_dev *dev, const struct mlx4_eqe *eqe)
{
	typeof(eqe->event.port_mgmt_change) change = eqe->event.port_mgmt_change;

	switch (eqe->subtype) {
	case MLX4_DEV_PMC_SUBTYPE_PORT_INFO:
		port_info_event(dev, change.port,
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
static void report(struct cx_dev *dev, const struct mlx4_eqe *eqe)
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
	/* A 64-byte entry has the event in its second half. */
	const struct mlx4_eqe *eqe = entry + dev->caps.eqe_size - sizeof(*eqe);
	u8 type = eqe->type;

	switch (type) {
	case MLX4_EVENT_TYPE_COMP:
	case MLX4_EVENT_TYPE_CQ_ERROR:
		cx_object_event(dev, CX_OBJECT_CQ, object_number(dev, CX_MLX4_CQ, eqe), type);
		break;
	case MLX4_EVENT_TYPE_SRQ_LIMIT:
	case MLX4_EVENT_TYPE_SRQ_CATAS_ERROR:
		cx_object_event(dev, CX_OBJECT_SRQ, object_number(dev, CX_MLX4_SRQ, eqe), type);
		break;
	case MLX4_EVENT_TYPE_CMD:
		cx_mlx4_cmd_event(cx_mlx4_priv_of(dev), be16_to_cpu(eqe->event.cmd.token),
				  eqe->event.cmd.status,
				  be64_to_cpu(eqe->event.cmd.out_param));
		break;
	case MLX4_EVENT_TYPE_PORT_CHANGE:
		cx_port_event(dev, be32_to_cpu(eqe->event.port_change.port) >> PORT_CHANGE_SHIFT,
			      eqe->subtype == MLX4_PORT_CHANGE_SUBTYPE_DOWN ?
			      CX_EVENT_PORT_DOWN : CX_EVENT_PORT_UP);
		break;
	case MLX4_EVENT_TYPE_PORT_MNG_CHG_EVENT:
		management_event(dev, eqe);
		break;
	default:
		if (type < BITS_PER_TYPE(u64) && (QP_EVENTS & BIT_ULL(type)))
			qp_event(dev, eqe);
		else
			report(dev, eqe);
	}
}

int cx_mlx4_events_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	u64 events = QP_EVENTS | OTHER_EVENTS;

	if (cx_has(dev, CX_F_PORT_EVENTS))
		events |= EVENT(PORT_MNG_CHG_EVENT);
	if (priv->fw.cable_events)
		events |= EVENT(RECOVERABLE_ERROR_EVENT);

	memset(&priv->control_eq, 0, sizeof(priv->control_eq));
	return cx_eq_open(dev, &priv->control_eq, "control", CONTROL_ENTRIES, events);
}

void cx_mlx4_events_stop(struct cx_dev *dev)
{
	cx_eq_close(&cx_mlx4_priv_of(dev)->control_eq);
}
