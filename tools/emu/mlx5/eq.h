/* SPDX-License-Identifier: GPL-2.0 */
/* Event queues, and the events that go there. */
#ifndef CXEMU_MLX5_EQ_H
#define CXEMU_MLX5_EQ_H

#include "ring.h"

#define EQE_SIZE 64
#define EQE_TYPE 1	/* its byte */
#define EQE_SUBTYPE 3

/* The types that enum engine_event lacks. */
enum hca_event {
	HCA_EVENT_PORT_CHANGE	= 0x09,
	HCA_EVENT_COMMAND	= 0x0a,
	HCA_EVENT_PAGE_REQUEST	= 0x0b,
	HCA_EVENT_PAGE_FAULT	= 0x0c,
	HCA_EVENT_VPORT_CHANGE	= 0x0d,
	HCA_EVENT_MODULE	= 0x16,
	HCA_EVENT_TEMPERATURE	= 0x17,
};

struct hca_eq {
	struct object object;
	struct ring ring;
	u8 context[IFC_SIZE(eqc)];
	u64 events;
	u32 producer;
	u32 consumer;
	bool armed;
	bool overflowed;
};

/* eq.c */
void mlx5_eq_post(struct hca_eq *eq, u8 *eqe);
/* Whether it is less than half full, so that stray events cannot make it overflow. */
bool mlx5_eq_has_room(const struct hca_eq *eq);
/* Fills it with copies of @eqe and leaves it overflowed, through no fault of the driver. */
void mlx5_eq_flood(struct hca_eq *eq, u8 *eqe);
void mlx5_eq_doorbell(struct hca_eq *eq, u32 consumer, bool arm);

/* events.c */
bool mlx5_post_stray_event(struct card *card, const struct stray_event *event);
/* Fills the capability page of the events that a process may subscribe to. */
void mlx5_describe_user_events(u8 *page);
void mlx5_command_event(struct hca *hca, unsigned int slot);
/* These three go to the physical function of a virtual @hca, and name that. */
void mlx5_page_request_event(struct hca *hca, int32_t count);
void mlx5_pages_released_event(struct hca *hca);
void mlx5_vport_change_event(struct hca *hca);
void mlx5_port_event(struct port *port, enum port_change change, unsigned int block);
void mlx5_qp_event(struct qp *qp, enum engine_event event);
void mlx5_cq_event(struct cq *cq, enum engine_event event);
void mlx5_srq_event(struct srq *srq, enum engine_event event);

#endif
