// SPDX-License-Identifier: GPL-2.0
/* The entries of an event queue. An event that no EQ has asked for is dropped. */
#include "eq.h"
#include "qp.h"

/* Byte offsets. What follows EQE_DATA depends on the type. */
enum {
	EQE_DATA		= 32,
	EQE_MODULE		= 33,
	EQE_FUNCTION		= 34,	/* or the vport */
	EQE_MODULE_STATUS	= 35,
	EQE_PAGE_COUNT		= 36,
	EQE_MODULE_ERROR	= 38,
	EQE_PORT		= 40,
	EQE_CQ_SYNDROME		= 43,
	EQE_SENSORS		= 44,	/* the first 32 */
	EQE_QUEUE_TYPE		= 52,
	EQE_QUEUE_NUMBER	= 56,
};

#define CQ_SYNDROME_OVERRUN	1
#define PAGES_FOR_EMBEDDED_CPU	0x80
#define PAGES_ALL_RELEASED	0x40

static void raise_event(struct hca *hca, u8 *eqe)
{
	struct hca_eq *eq = hca->event_queues[eqe[EQE_TYPE]];

	if (eq)
		mlx5_eq_post(eq, eqe);
}

static void raise_with_dword(struct hca *hca, u8 type, unsigned int offset, u32 value)
{
	u8 eqe[EQE_SIZE] = { [EQE_TYPE] = type };

	put_be32(eqe + offset, value);
	raise_event(hca, eqe);
}

void mlx5_describe_user_events(u8 *page)
{
	static const u8 of_objects[] = {
		EVENT_PATH_MIGRATED, EVENT_ESTABLISHED, EVENT_SQ_DRAINED, EVENT_CQ_OVERRUN,
		EVENT_QP_FATAL, EVENT_MIGRATION_FAILED, EVENT_INVALID_REQUEST, EVENT_ACCESS_ERROR,
		EVENT_LAST_WQE, EVENT_SRQ_LIMIT, EVENT_DCT_DRAINED, EVENT_KEY_VIOLATION,
	};
	u64 mask = 0;

	for (size_t i = 0; i < ARRAY_SIZE(of_objects); i++)
		mask |= BIT_ULL(of_objects[i]);
	IFC_SET(device_event_cap, page, user_affiliated_events[0], mask);
	IFC_SET(device_event_cap, page, user_unaffiliated_events[0], BIT(HCA_EVENT_PORT_CHANGE));
}

void mlx5_command_event(struct hca *hca, unsigned int slot)
{
	raise_with_dword(hca, HCA_EVENT_COMMAND, EQE_DATA, BIT(slot));
}

static void raise_about(struct hca *hca, u8 *eqe)
{
	put_be16(eqe + EQE_FUNCTION, hca->card->function);
	raise_event(hca_physical(hca), eqe);
}

void mlx5_page_request_event(struct hca *hca, int32_t count)
{
	u8 eqe[EQE_SIZE] = {
		[EQE_TYPE] = HCA_EVENT_PAGE_REQUEST,
		[EQE_DATA] = hca_is_embedded(hca) ? PAGES_FOR_EMBEDDED_CPU : 0,
	};

	put_be32(eqe + EQE_PAGE_COUNT, count);
	raise_about(hca, eqe);
}

void mlx5_pages_released_event(struct hca *hca)
{
	u8 eqe[EQE_SIZE] = { [EQE_TYPE] = HCA_EVENT_PAGE_REQUEST, [EQE_DATA] = PAGES_ALL_RELEASED };

	raise_about(hca, eqe);
}

void mlx5_vport_change_event(struct hca *hca)
{
	u8 eqe[EQE_SIZE] = { [EQE_TYPE] = HCA_EVENT_VPORT_CHANGE };

	raise_about(hca, eqe);
}

void mlx5_port_event(struct port *port, enum port_change change, unsigned int block)
{
	/* There is no event for a new subnet manager. */
	static const u8 subtypes[] = {
		[PORT_WENT_DOWN] = 1,
		[PORT_WENT_ACTIVE] = 4,
		[PORT_WENT_INIT] = 5,
		[PORT_LID_CHANGED] = 6,
		[PORT_PKEYS_CHANGED] = 7,
		[PORT_GUIDS_CHANGED] = 8,
		[PORT_PREFIX_CHANGED] = 8,
		[PORT_REREGISTER] = 9,
	};
	struct hca *hca = hca_of_port(port);
	unsigned int first = hca_setting(hca, "firmware.first_event_port");
	u8 eqe[EQE_SIZE] = {
		[EQE_TYPE] = HCA_EVENT_PORT_CHANGE,
		[EQE_SUBTYPE] = subtypes[change],
		[EQE_PORT] = (first + port->number - 1) << 4,
	};

	if (subtypes[change])
		raise_event(hca, eqe);
}

void mlx5_qp_event(struct qp *engine_qp, enum engine_event event)
{
	static const u8 queue_types[] = { [SORT_RQ] = 1, [SORT_SQ] = 2, [SORT_DCT] = 6 };
	struct hca_qp *qp = to_hca_qp(engine_qp);
	u8 eqe[EQE_SIZE] = { [EQE_TYPE] = event, [EQE_QUEUE_TYPE] = queue_types[qp->sort] };

	if (event == EVENT_PATH_MIGRATED)
		mlx5_qp_take_alternate_path(qp->context);
	if (event == EVENT_KEY_VIOLATION && !mlx5_dct_count_violation(qp))
		return;
	put_be32(eqe + EQE_QUEUE_NUMBER, qp->object.id);
	raise_event(qp->object.hca, eqe);
}

void mlx5_srq_event(struct srq *srq, enum engine_event event)
{
	raise_with_dword(to_hca_srq(srq)->object.hca, event, EQE_QUEUE_NUMBER, srq->srqn);
}

void mlx5_cq_event(struct cq *cq, enum engine_event event)
{
	struct object *object = &to_hca_cq(cq)->object;
	u8 eqe[EQE_SIZE] = { [EQE_TYPE] = event };

	if (event == EVENT_COMPLETION) {
		put_be32(eqe + EQE_QUEUE_NUMBER, cq->cqn);
		mlx5_eq_post(container_of(object->uses[ROLE_EQ], struct hca_eq, object), eqe);
	} else {
		put_be32(eqe + EQE_DATA, cq->cqn);
		eqe[EQE_CQ_SYNDROME] = CQ_SYNDROME_OVERRUN;
		raise_event(object->hca, eqe);
	}
}

static void note_completion_eq(void *object, void *found)
{
	struct hca_eq *eq = container_of(object, struct hca_eq, object), **first = found;

	if (!*first && !eq->events)
		*first = eq;
}

/* A type that the driver has not asked for goes where port events do. */
static struct hca_eq *stray_destination(struct hca *hca, u8 type)
{
	struct hca_eq *eq = type < HCA_EVENT_TYPES ? hca->event_queues[type] : NULL;

	if (type == EVENT_COMPLETION)
		table_for_each(&hca->objects[OBJECT_EQ], note_completion_eq, &eq);
	return eq ?: hca->event_queues[HCA_EVENT_PORT_CHANGE];
}

static unsigned int number_offset(u8 type)
{
	if (type == HCA_EVENT_PAGE_REQUEST)
		return EQE_PAGE_COUNT;
	if (type == HCA_EVENT_TEMPERATURE)
		return EQE_SENSORS;
	return type == HCA_EVENT_COMMAND || type == EVENT_CQ_OVERRUN ? EQE_DATA : EQE_QUEUE_NUMBER;
}

static void describe_stray(const struct stray_event *event, u8 *eqe)
{
	eqe[EQE_TYPE] = event->type;
	if (event->type == HCA_EVENT_MODULE) {
		eqe[EQE_MODULE] = event->port;
		eqe[EQE_MODULE_STATUS] = event->subtype;
		eqe[EQE_MODULE_ERROR] = event->number;
	} else {
		eqe[EQE_SUBTYPE] = event->subtype;
		eqe[EQE_PORT] = event->port << 4;
		put_be32(eqe + number_offset(event->type), event->number);
	}
}

bool mlx5_post_stray_event(struct card *card, const struct stray_event *event)
{
	struct hca *hca = card->firmware;
	bool for_pages = event->type == HCA_EVENT_PAGE_REQUEST;
	struct hca_eq *eq = stray_destination(for_pages ? hca_physical(hca) : hca, event->type);
	u8 eqe[EQE_SIZE] = { };

	if (!eq || !mlx5_eq_has_room(eq))
		return false;
	if (for_pages) {
		hca->pages.asked_in_error = MAX((int32_t)event->number, 0);
		put_be16(eqe + EQE_FUNCTION, card->function);
	}
	hca->paging.strays |= event->type == HCA_EVENT_PAGE_FAULT;
	describe_stray(event, eqe);
	if (event->overflows)
		mlx5_eq_flood(eq, eqe);
	else
		mlx5_eq_post(eq, eqe);
	return true;
}
