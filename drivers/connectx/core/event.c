// SPDX-License-Identifier: GPL-2.0
/* Takes each event to the QP, CQ or SRQ that it is for. */
#include "core/core.h"

/**
 * cx_object_publish() - let events find an object, as the last step of making it
 * @dev: the function
 * @kind: its table
 * @object: with its number and handler set
 *
 * Return: 0, -ENOMEM, or -EBUSY if the number is taken.
 */
int cx_object_publish(struct cx_dev *dev, enum cx_object_kind kind,
		      struct cx_object *object)
{
	int err;

	refcount_set(&object->users, 1);
	init_completion(&object->unused);

	err = xa_insert_irq(&cx_start(dev)->objects[kind], object->number, object, GFP_KERNEL);
	if (err == -EBUSY)
		cx_warn_limited(dev, "firmware gave out queue number %#x twice\n",
				object->number);
	return err;
}
EXPORT_SYMBOL_GPL(cx_object_publish);

/**
 * cx_object_unpublish() - stop an object's events, and wait for those who hold it
 * @dev: the function
 * @kind: its table
 * @object: as it was published
 */
void cx_object_unpublish(struct cx_dev *dev, enum cx_object_kind kind,
			 struct cx_object *object)
{
	xa_erase_irq(&cx_start(dev)->objects[kind], object->number);
	if (!refcount_dec_and_test(&object->users))
		wait_for_completion(&object->unused);
}
EXPORT_SYMBOL_GPL(cx_object_unpublish);

static __always_inline struct cx_object *cx_object_hold(struct cx_dev *dev, enum cx_object_kind kind,
							u32 number)
{
	struct xarray *table = &cx_start(dev)->objects[kind];
	struct cx_object *object;
	unsigned long flags;

	xa_lock_irqsave(table, flags);
	object = xa_load(table, number);
	if (object)
		refcount_inc(&object->users);
	xa_unlock_irqrestore(table, flags);
	return object;
}

/**
 * cx_object_get() - find an object, and keep it from being unpublished
 * @dev: the function
 * @kind: its table
 * @number: its number
 *
 * Return: the object, or NULL.
 */
struct cx_object *cx_object_get(struct cx_dev *dev, enum cx_object_kind kind, u32 number)
{
	return cx_object_hold(dev, kind, number);
}
EXPORT_SYMBOL_GPL(cx_object_get);

/**
 * cx_object_put() - undo cx_object_get()
 * @object: what that returned
 */
void cx_object_put(struct cx_object *object)
{
	if (refcount_dec_and_test(&object->users))
		complete(&object->unused);
}
EXPORT_SYMBOL_GPL(cx_object_put);

void cx_object_event(struct cx_dev *dev, enum cx_object_kind kind, u32 number,
		     enum cx_object_event event)
{
	struct cx_object *object = cx_object_hold(dev, kind, number);

	/* An event may well be on its way when its object is destroyed. */
	if (!object)
		return;

	object->event(object, event);
	cx_object_put(object);
}
EXPORT_SYMBOL_IF_KUNIT(cx_object_event);

/* Tells each CQ of @eq that it may have lost an event, and will get no more. */
void cx_cqs_fail(struct cx_eq *eq)
{
	struct xarray *table = &cx_start(eq->dev)->objects[CX_OBJECT_CQ];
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
		if (xa_empty(&cx_start(dev)->objects[kind]))
			continue;
		cx_fail_and_reset(dev, "queues were left behind by their users");
		xa_destroy(&cx_start(dev)->objects[kind]);
	}
}
