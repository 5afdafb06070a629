/* SPDX-License-Identifier: GPL-2.0 */
/* What the mlx5 core keeps from its clients. */
#ifndef CX_CORE_MLX5_FUNCTION_H
#define CX_CORE_MLX5_FUNCTION_H

#include <linux/kfifo.h>
#include <linux/semaphore.h>
#include <linux/workqueue.h>

#include <connectx/mlx5.h>

#include "core/core.h"

/* The initialization segment's fixed words, as kept in a page. */
#define CX5_SEGMENT_HEAD	32
#define CX5_LARGEST_PKEY_TABLE	5	/* the code for 4096 entries */

#define CX5_EVENT(name)		BIT_ULL(MLX5_EVENT_TYPE_##name)
#define CX5_QP_EVENTS		(CX5_EVENT(COMM_EST) | CX5_EVENT(SQ_DRAINED) | \
				 CX5_EVENT(PATH_MIG) | CX5_EVENT(PATH_MIG_FAILED) | \
				 CX5_EVENT(WQ_CATAS_ERROR) | CX5_EVENT(WQ_ACCESS_ERROR) | \
				 CX5_EVENT(WQ_INVAL_REQ_ERROR) | CX5_EVENT(SRQ_LAST_WQE))
#define CX5_SRQ_EVENTS		(CX5_EVENT(SRQ_RQ_LIMIT) | CX5_EVENT(SRQ_CATAS_ERROR))
#define CX5_ASYNC_EVENTS	(CX5_QP_EVENTS | CX5_SRQ_EVENTS | CX5_EVENT(CQ_ERROR) | \
				 CX5_EVENT(PORT_CHANGE))
#define CX5_MOST_EQS		256	/* an event queue's number has eight bits */

struct cx5_slot {
	struct mlx5_cmd_layout *desc;
	struct cx_buf mailbox;
	wait_queue_head_t answered;
	bool woken;		/* an event has named this slot since posting */
};

struct cx5_cmdq {
	u32 revision;
	u32 slots;		/* the last one is kept for MANAGE_PAGES */
	u32 stride;
	unsigned int timeout_ms;
	unsigned int teardown_ms;	/* what firmware states for these two, or 0 */
	unsigned int reclaim_ms;
	void *cpu;
	dma_addr_t dma;
	atomic_t token;
	bool by_event;

	struct semaphore vacancies;	/* counts the free ordinary slots */
	unsigned long busy;
	struct cx5_slot slot[MLX5_MAX_COMMANDS];

	struct mutex spare_lock;	/* held while a slot has @spare */
	struct cx_buf spare;		/* a mailbox for when memory is short */
};

struct cx5_page_request {
	u16 function;
	bool embedded;
	s32 count;		/* negative if firmware has pages to spare */
};

struct cx5_memory {
	struct xarray pages;	/* struct page, by bus page number */
	u16 function;		/* firmware's name for us */
	DECLARE_KFIFO(requests, struct cx5_page_request, 16);
	struct work_struct work;
	struct workqueue_struct *queue;
};

/* What the health check saw last. */
struct cx5_pulse {
	u32 counter;
	unsigned int still;	/* checks in a row at which it had not moved */
	u8 syndrome;
};

struct cx5_function {
	struct cx5_dev dev;
	struct mlx5_init_seg __iomem *segment;
	bool embedded;		/* this is a BlueField's own Arm side */
	struct cx5_pulse pulse;
	struct cx5_cmdq cmdq;
	struct cx5_memory memory;
	struct cx_eq command_eq;
	struct cx_eq async_eq;
	struct cx_eq page_eq;
	/* Those that may have overflowed, by number. */
	DECLARE_BITMAP(suspect_eqs, CX5_MOST_EQS);
	struct mutex suspect_lock;	/* keeps one from being destroyed while it is queried */
};

static inline struct cx5_function *to_function(struct cx_dev *cx)
{
	return container_of(cx, struct cx5_function, dev.cx);
}

static inline bool cx5_firmware_ready(struct cx5_function *fn)
{
	return !(ioread32be(&fn->segment->initializing) & BIT(31));
}

/* cmd.c */
int cx5_cmdq_start(struct cx_dev *cx);
void cx5_cmdq_stop(struct cx_dev *cx);
int cx_mlx5_timeouts_read(struct cx_dev *cx);
void cx5_cmdq_event(struct cx5_function *fn, unsigned long slots);
const char *cx5_command_name(u16 opcode);

/* pages.c */
int cx5_boot_pages_start(struct cx_dev *cx);
int cx5_init_pages_start(struct cx_dev *cx);
void cx5_pages_stop(struct cx_dev *cx);
void cx5_pages_event(struct cx5_function *fn,
		     const struct mlx5_eqe_page_req *event);

/* caps.c */
int cx5_caps_choose(struct cx_dev *cx);
int cx5_caps_read(struct cx_dev *cx);

/* decode.c */
int cx5_decode_segment(struct cx_dev *cx);
int cx5_decode(struct cx_dev *cx);

/* port.c */
int cx5_ports_read(struct cx_dev *cx);
int cx_mlx5_loopback_start(struct cx_dev *cx);

/* link.c */
int cx5_query_link(struct cx_dev *cx, const struct cx_port *port, struct cx_link *link);
unsigned int cx5_port_label(struct cx_dev *cx, const struct cx_port *port);

/* gateway.c */
int cx5_hw_id_read(struct cx_dev *cx);
bool cx5_reset_semaphore(struct cx_dev *cx, bool take);

/* health.c */
void cx5_check_health(struct cx_dev *cx);
void cx_mlx5_fail_unanswered(struct cx5_function *fn, u16 opcode);
int cx5_reset_start(struct cx_dev *cx);
void cx5_reset_stop(struct cx_dev *cx);
int cx5_await_firmware(struct cx_dev *cx);

/* eq.c */
void cx_mlx5_irq_name(struct cx_dev *dev, unsigned int vector, char *name, size_t size);
int cx5_doorbells_start(struct cx_dev *cx);
void cx5_doorbells_stop(struct cx_dev *cx);
int cx5_command_events_start(struct cx_dev *cx);
void cx5_command_events_stop(struct cx_dev *cx);
int cx5_async_events_start(struct cx_dev *cx);
void cx5_async_events_stop(struct cx_dev *cx);
int cx5_page_events_start(struct cx_dev *cx);
void cx5_page_events_stop(struct cx_dev *cx);
int cx5_eq_create(struct cx_eq *eq);
void cx5_eq_destroy(struct cx_eq *eq);
void cx5_eq_ring(struct cx_eq *eq, bool arm);
void cx_mlx5_eqs_suspect_all(struct cx5_function *fn);
void cx_mlx5_eqs_check(struct cx5_function *fn);

/* event.c */
void cx5_eq_event(struct cx_eq *eq, const void *entry);

#endif
