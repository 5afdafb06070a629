// SPDX-License-Identifier: GPL-2.0
/* Takes the events of the device and its ports to those who have subscribed. */
#include "core/core.h"

/**
 * cx_subscribe() - begin to hear events, after those who subscribed earlier
 * @dev: the function
 * @listener: with its events and its handler set
 */
void cx_subscribe(struct cx_dev *dev, struct cx_listener *listener)
{
	spin_lock_irq(&cx_core(dev)->listeners_lock);
	list_add_tail(&listener->node, &cx_core(dev)->listeners);
	spin_unlock_irq(&cx_core(dev)->listeners_lock);
}
EXPORT_SYMBOL_GPL(cx_subscribe);

/**
 * cx_unsubscribe() - stop hearing events, and wait for a handler that is running
 * @dev: the function
 * @listener: as it was subscribed
 */
void cx_unsubscribe(struct cx_dev *dev, struct cx_listener *listener)
{
	spin_lock_irq(&cx_core(dev)->listeners_lock);
	list_del(&listener->node);
	spin_unlock_irq(&cx_core(dev)->listeners_lock);
}
EXPORT_SYMBOL_GPL(cx_unsubscribe);

void cx_notify(struct cx_dev *dev, enum cx_event event, struct cx_port *port)
{
	struct cx_listener *listener;
	unsigned long flags;

	spin_lock_irqsave(&cx_core(dev)->listeners_lock, flags);
	list_for_each_entry(listener, &cx_core(dev)->listeners, node)
		if (listener->events & BIT(event))
			listener->event(listener, event, port);
	spin_unlock_irqrestore(&cx_core(dev)->listeners_lock, flags);
}

/**
 * cx_port_event() - tell the listeners of an event, from any context
 * @dev: the function
 * @number: of the port; nobody is told unless that is an active one
 * @event: what happened
 */
void cx_port_event(struct cx_dev *dev, u32 number, enum cx_event event)
{
	struct cx_port *port = cx_port(dev, number);

	if (port && test_bit(number, &dev->active_ports))
		cx_notify(dev, event, port);
}
EXPORT_SYMBOL_GPL(cx_port_event);
