// SPDX-License-Identifier: GPL-2.0
/* Takes each event to the object or the listeners that it is for. */
#include "core/core.h"

#define CREATE_TRACE_POINTS
#include "core/trace.h"

int cx_object_publish(struct cx_dev *dev, enum cx_object_kind kind,
		      struct cx_object *object)
{
	int err;

	refcount_set(&object->users, 1);
	init_completion(&object->unused);

	err = xa_insert_irq(&dev->objects[kind], object->number, object, GFP_KERNEL);
	if (err == -EBUSY)
		cx_warn_limited(dev, "firmware gave out queue number %#x twice\n",
				object->number);
	return err;
}
EXPORT_SYMBOL_GPL(cx_object_publish);

void cx_object_unpublish(struct cx_dev *dev, enum cx_object_kind kind,
			 struct cx_object *object)
{
	xa_erase_irq(&dev->objects[kind], object->number);
	/* Only handlers hold references, and they do not sleep. */
	if (!refcount_dec_and_test(&object->users))
		wait_for_completion(&object->unused);
}
EXPORT_SYMBOL_GPL(cx_object_unpublish);

void cx_object_event(struct cx_dev *dev, enum cx_object_kind kind, u32 number,
		     enum cx_object_event event)
{
	struct xarray *table = &dev->objects[kind];
	struct cx_object *object;
	unsigned long flags;

	xa_lock_irqsave(table, flags);
	object = xa_load(table, number);
	if (object)
		refcount_inc(&object->users);
	xa_unlock_irqrestore(table, flags);
	/* An event may well be on its way when its object is destroyed. */
	if (!object)
		return;

	object->event(object, event);
	if (refcount_dec_and_test(&object->users))
		complete(&object->unused);
}
EXPORT_SYMBOL_IF_KUNIT(cx_object_event);

/* Tells each CQ of @eq that it may have lost an event, and will get no more. */
void cx_cqs_fail(struct cx_eq *eq)
{
	struct xarray *table = &eq->dev->objects[CX_OBJECT_CQ];
	struct cx_object *cq;
	unsigned long number;

	xa_for_each(table, number, cq) {
		bool affected;

		xa_lock_irq(table);
		cq = xa_load(table, number);
		affected = cq && cq->eq == eq;
		xa_unlock_irq(table);
		if (!affected)
			continue;

		/* Handlers run under the lock of their event queue. */
		spin_lock_irq(&eq->lock);
		cx_object_event(eq->dev, CX_OBJECT_CQ, number, CX_EV_COMPLETION);
		cx_object_event(eq->dev, CX_OBJECT_CQ, number, CX_EV_CQ_ERROR);
		spin_unlock_irq(&eq->lock);
	}
}

/*
 * A step. The RDMA core abandons an object that it cannot destroy. Only a reset
 * takes that from the card, and its number must be free after the next start.
 */
void cx_objects_stop(struct cx_dev *dev)
{
	for (int kind = 0; kind < CX_OBJECT_KINDS; kind++) {
		if (xa_empty(&dev->objects[kind]))
			continue;
		cx_fail_and_reset(dev, "queues were left behind by their users");
		xa_destroy(&dev->objects[kind]);
	}
}

void cx_listen(struct cx_dev *dev, struct notifier_block *listener)
{
	atomic_notifier_chain_register(&dev->listeners, listener);
}
EXPORT_SYMBOL_GPL(cx_listen);

void cx_unlisten(struct cx_dev *dev, struct notifier_block *listener)
{
	atomic_notifier_chain_unregister(&dev->listeners, listener);
}
EXPORT_SYMBOL_GPL(cx_unlisten);

void cx_port_event(struct cx_dev *dev, u32 number, enum cx_event event)
{
	struct cx_port *port = cx_port(dev, number);

	if (port && test_bit(number, &dev->active_ports))
		atomic_notifier_call_chain(&dev->listeners, event, port);
}
EXPORT_SYMBOL_GPL(cx_port_event);

void cx_trace_command(struct cx_dev *dev, u16 opcode, u16 modifier, int status,
		      u32 syndrome, ktime_t start)
{
	trace_connectx_command(dev->pdev, opcode, modifier, status, syndrome, start);
}
