/* SPDX-License-Identifier: GPL-2.0 */
/* Events from the card: for one queue, for a port, or for the whole device. */
#ifndef CONNECTX_EVENT_H
#define CONNECTX_EVENT_H

#include <linux/completion.h>
#include <linux/refcount.h>

#include <connectx/device.h>
#include <connectx/dma.h>

enum cx_object_kind {
	CX_OBJECT_QP,
	CX_OBJECT_CQ,
	CX_OBJECT_SRQ,
	CX_OBJECT_KINDS
};

/* Both families' event queues use these very numbers. */
enum cx_object_event {
	CX_EV_COMPLETION	= 0x00,
	CX_EV_PATH_MIGRATED	= 0x01,
	CX_EV_ESTABLISHED	= 0x02,
	CX_EV_SQ_DRAINED	= 0x03,
	CX_EV_CQ_ERROR		= 0x04,
	CX_EV_WQ_FATAL		= 0x05,
	CX_EV_MIGRATION_FAILED	= 0x07,
	CX_EV_INVALID_REQUEST	= 0x10,
	CX_EV_ACCESS_ERROR	= 0x11,
	CX_EV_SRQ_FATAL		= 0x12,
	CX_EV_LAST_WQE		= 0x13,
	CX_EV_SRQ_LIMIT		= 0x14,
};

/* A QP, CQ or SRQ, as interrupts find it. @event runs in interrupt context. */
struct cx_object {
	u32 number;
	void (*event)(struct cx_object *object, enum cx_object_event event);
	struct cx_eq *eq;		/* of a CQ */
	refcount_t users;
	struct completion unused;
};

int cx_object_publish(struct cx_dev *dev, enum cx_object_kind kind,
		      struct cx_object *object);
void cx_object_unpublish(struct cx_dev *dev, enum cx_object_kind kind,
			 struct cx_object *object);
struct cx_object *cx_object_get(struct cx_dev *dev, enum cx_object_kind kind, u32 number);
void cx_object_put(struct cx_object *object);

enum cx_event {
	CX_EVENT_FATAL,
	CX_EVENT_PORT_UP,
	CX_EVENT_PORT_DOWN,
	CX_EVENT_LID_CHANGE,
	CX_EVENT_PKEY_CHANGE,
	CX_EVENT_GID_CHANGE,
	CX_EVENT_SM_CHANGE,
	CX_EVENT_REREGISTER,
	CX_EVENT_SL2VL_CHANGE,
	CX_EVENT_CARRIER_ON,		/* of an Ethernet port's netdev */
	CX_EVENT_CARRIER_OFF,
};

#define CX_LINK_EVENTS	(BIT(CX_EVENT_PORT_UP) | BIT(CX_EVENT_PORT_DOWN))

/**
 * struct cx_listener - a subscription to events of the device and its ports
 * @events: a bit for each &enum cx_event that it wants
 * @event: runs with interrupts off. Its port is NULL for CX_EVENT_FATAL.
 * @node: the core's own
 */
struct cx_listener {
	unsigned long events;
	void (*event)(struct cx_listener *listener, enum cx_event event, struct cx_port *port);
	struct list_head node;
};

void cx_subscribe(struct cx_dev *dev, struct cx_listener *listener);
void cx_unsubscribe(struct cx_dev *dev, struct cx_listener *listener);
void cx_port_event(struct cx_dev *dev, u32 port, enum cx_event event);

/* An event queue. Clients need only @number, for a CQ's context. */
struct cx_eq {
	u32 number;
	unsigned int vector;		/* its MSI-X entry */
	u32 entries;			/* a power of two */
	struct cx_buf buf;
	void __iomem *doorbell;
	u64 events;			/* mask of types; 0 for completions */
	unsigned long cookie;		/* the family's own */

	struct cx_dev *dev;
	spinlock_t lock;		/* protects @head */
	u32 head;
	u32 cqs;
	struct list_head node;		/* in dev->comp_eqs */
	struct list_head open;		/* in dev->eqs */
	struct list_head on_vector;
	bool for_users;			/* holds the CQs of processes, and no others */
	bool held;			/* by its handler, until cx_eq_release() */
	bool overflowed;
	bool reported;			/* the overflow; under dev->eqs_lock */
};

struct cx_eq *cx_comp_eq_get(struct cx_dev *dev, unsigned int comp_vector, bool for_user);
void cx_comp_eq_put(struct cx_eq *eq);

#endif
