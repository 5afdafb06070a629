// SPDX-License-Identifier: GPL-2.0
/* A device's life: the table of steps, and the states. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/core.h"

/* False, with no change, if the device was not in @from: it has died. */
static bool change_state(struct cx_dev *dev, enum cx_state from, enum cx_state to)
{
	bool changed;

	spin_lock_irq(&dev->state_lock);
	changed = dev->state == from;
	if (changed)
		WRITE_ONCE(dev->state, to);
	spin_unlock_irq(&dev->state_lock);
	return changed;
}

static int go_up(struct cx_dev *dev)
{
	const struct cx_caps *caps = &dev->caps;

	if (!change_state(dev, CX_STARTING, CX_UP))
		return -ENODEV;

	cx_info(dev, "%s, firmware %u.%u.%u, %u port%s\n", dev->id->name,
		caps->fw_major, caps->fw_minor, caps->fw_patch, caps->num_ports,
		caps->num_ports == 1 ? "" : "s");
	return 0;
}

static const struct cx_step first_steps[] = {
	{ "claim the PCI function", cx_pci_start, cx_pci_stop },
	{ "make the doorbell record pool", cx_db_pool_start, cx_db_pool_stop },
};

static const struct cx_step last_steps[] = {
	{ "open completion event queues", NULL, cx_comp_eqs_stop },
	{ "finish bring-up", go_up },
	{ "fill debugfs", cx_debugfs_start, cx_debugfs_stop },
	{ "follow the links", cx_links_start, cx_links_stop },
	{ "describe the ports to devlink", cx_devlink_start, cx_devlink_stop },
	{ "attach the clients", cx_clients_start, cx_clients_stop },
	/* Last, because its requests detach and attach the clients. */
	{ "open devlink", cx_devlink_open, cx_devlink_close },
};

/* Step @n of the whole table, or NULL past its end. */
static const struct cx_step *step_at(const struct cx_dev *dev, unsigned int n)
{
	const struct cx_family *family = dev->id->family;

	if (n < ARRAY_SIZE(first_steps))
		return &first_steps[n];
	n -= ARRAY_SIZE(first_steps);
	if (n < family->num_steps)
		return &family->steps[n];
	n -= family->num_steps;
	return n < ARRAY_SIZE(last_steps) ? &last_steps[n] : NULL;
}

int cx_dev_start(struct cx_dev *dev)
{
	const struct cx_step *step;
	int err;

	change_state(dev, CX_DOWN, CX_STARTING);
	for (; (step = step_at(dev, dev->steps_done)); dev->steps_done++) {
		dev->refusal[0] = '\0';
		err = step->start ? step->start(dev) : 0;
		if (!err)
			continue;

		if (dev->refusal[0])
			cx_err(dev, "cannot %s: %s\n", step->name, dev->refusal);
		else
			cx_err(dev, "cannot %s: %pe\n", step->name, ERR_PTR(err));
		cx_dev_stop(dev);
		return err;
	}
	return 0;
}

void cx_dev_stop(struct cx_dev *dev)
{
	change_state(dev, CX_STARTING, CX_STOPPING);
	change_state(dev, CX_UP, CX_STOPPING);

	while (dev->steps_done) {
		const struct cx_step *step = step_at(dev, --dev->steps_done);

		if (step->stop)
			step->stop(dev);
	}

	change_state(dev, CX_STOPPING, CX_DOWN);
	change_state(dev, CX_DEAD, CX_DOWN);
}

void cx_fail(struct cx_dev *dev, const char *fmt, ...)
{
	struct va_format why = { .fmt = fmt };
	unsigned long flags;
	bool first;
	va_list args;
	u16 command;

	spin_lock_irqsave(&dev->state_lock, flags);
	first = dev->state != CX_DEAD && dev->state != CX_DOWN;
	if (first) {
		pci_clear_master(dev->pdev);
		/* The answer to a read pushes the card's last writes ahead of it. */
		pci_read_config_word(dev->pdev, PCI_COMMAND, &command);
		/* Pairs with cx_dead(). */
		smp_store_release(&dev->state, CX_DEAD);
	}
	spin_unlock_irqrestore(&dev->state_lock, flags);
	if (!first)
		return;

	va_start(args, fmt);
	why.va = &args;
	cx_err(dev, "the card is out of service until it is bound again: %pV\n", &why);
	va_end(args);
	atomic_notifier_call_chain(&dev->listeners, CX_EVENT_FATAL, NULL);
}
EXPORT_SYMBOL_GPL(cx_fail);

bool cx_gone(struct cx_dev *dev)
{
	if (pci_channel_offline(dev->pdev))
		cx_fail(dev, "it has left the PCI bus");
	/* Firmware may take minutes to start. Neither a kill nor a reboot waits. */
	else if (READ_ONCE(dev->state) == CX_STARTING &&
		 (fatal_signal_pending(current) || system_state > SYSTEM_RUNNING))
		cx_fail(dev, "its bring-up was cancelled");
	return cx_dead(dev);
}
EXPORT_SYMBOL_GPL(cx_gone);

void cx_must(struct cx_dev *dev, int err, const char *what)
{
	if (err)
		cx_fail(dev, "%s failed (%pe)", what, ERR_PTR(err));
}
EXPORT_SYMBOL_GPL(cx_must);

int cx_wait_verdict(struct cx_dev *dev, unsigned long start, unsigned int timeout_ms)
{
	if (cx_gone(dev))
		return -ENODEV;
	if (atomic_read(&dev->leaving))
		timeout_ms = min_t(unsigned int, timeout_ms, CX_LEAVING_MS);
	return time_is_before_jiffies(start + msecs_to_jiffies(timeout_ms)) ? -ETIMEDOUT : 0;
}
EXPORT_SYMBOL_GPL(cx_wait_verdict);

struct cx_dev *cx_dev_alloc(const struct cx_identity *id)
{
	struct cx_dev *dev = kvzalloc(id->family->dev_size, GFP_KERNEL);
	int kind;

	if (!dev)
		return NULL;

	dev->id = id;
	spin_lock_init(&dev->state_lock);
	INIT_LIST_HEAD(&dev->pages);
	INIT_LIST_HEAD(&dev->comp_eqs);
	mutex_init(&dev->comp_lock);
	for (kind = 0; kind < CX_OBJECT_KINDS; kind++)
		xa_init_flags(&dev->objects[kind], XA_FLAGS_LOCK_IRQ);
	ATOMIC_INIT_NOTIFIER_HEAD(&dev->listeners);
	return dev;
}
EXPORT_SYMBOL_IF_KUNIT(cx_dev_alloc);

void cx_dev_free(struct cx_dev *dev)
{
	int kind;

	for (kind = 0; kind < CX_OBJECT_KINDS; kind++)
		WARN_ON(!xa_empty(&dev->objects[kind]));
	cx_pages_free(dev);
	kfree(dev->ports);
	kvfree(dev);
}
EXPORT_SYMBOL_IF_KUNIT(cx_dev_free);
