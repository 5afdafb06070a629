// SPDX-License-Identifier: GPL-2.0
/* A device's life: the table of steps, and the states. */
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "core/core.h"

#define BACK_OFF_TRIES	10	/* the first waits 1 ms, and each twice as long */

static unsigned int command_timeout_ms;
module_param(command_timeout_ms, uint, 0644);
MODULE_PARM_DESC(command_timeout_ms,
		 "How long a command may take; 0 for firmware's own figure, or else 60000");

unsigned int cx_command_timeout(unsigned int usual_ms)
{
	return READ_ONCE(command_timeout_ms) ?: usual_ms;
}

/* False, with no change, if the device was not in @from: it has died. */
static bool cx_change_state(struct cx_dev *dev, enum cx_state from, enum cx_state to)
{
	bool changed;

	spin_lock_irq(&dev->state_lock);
	changed = dev->state == from;
	if (changed)
		WRITE_ONCE(dev->state, to);
	spin_unlock_irq(&dev->state_lock);
	return changed;
}

static int cx_go_up(struct cx_dev *dev)
{
	const struct cx_caps *caps = &dev->caps;

	if (!cx_change_state(dev, CX_STARTING, CX_UP))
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
	{ "look up queues for events", NULL, cx_objects_stop },
	{ "wait for the cards before it", cx_service_take_turn },
	{ "finish bring-up", cx_go_up },
	{ "compare with the last start", cx_report_changes },
	{ "fill debugfs", cx_debugfs_start, cx_debugfs_stop },
	{ "follow the links", cx_links_start, cx_links_stop },
	{ "describe the ports to devlink", cx_devlink_start, cx_devlink_stop },
	{ "attach the clients", cx_clients_resume, cx_clients_suspend },
};

/* Step @n of the whole table, or NULL past its end. */
static const struct cx_step *cx_step_at(const struct cx_dev *dev, unsigned int n)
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

bool cx_dev_started(const struct cx_dev *dev)
{
	return !cx_step_at(dev, READ_ONCE(dev->steps_done));
}

const char *cx_state_name(const struct cx_dev *dev)
{
	switch (READ_ONCE(dev->state)) {
	case CX_STARTING:
		return "starting";
	case CX_UP:
		return cx_dev_started(dev) ? "up" : "starting";
	case CX_DEAD:
		return "failed";
	default:
		return "down";
	}
}

/* Firmware may take minutes. Neither a kill, a removal nor a reboot waits. */
static bool cx_start_is_cancelled(struct cx_dev *dev)
{
	return READ_ONCE(dev->state) == CX_STARTING &&
	       (fatal_signal_pending(current) || atomic_read(&dev->removals) ||
		system_state > SYSTEM_RUNNING);
}

/* Nothing that was learnt of the card holds: firmware may have been replaced. */
static void cx_forget_card(struct cx_dev *dev)
{
	memset(dev + 1, 0, dev->id->family->dev_size - sizeof(*dev));
	cx_pages_free(&dev->pages);
}

static int cx_run_steps(struct cx_dev *dev)
{
	bool waiting = !cx_change_state(dev, CX_DOWN, CX_STARTING);
	const struct cx_step *step;
	int err = 0;

	if (!waiting)
		cx_forget_card(dev);
	for (; (step = cx_step_at(dev, dev->steps_done)); dev->steps_done++, waiting = false) {
		dev->refusal[0] = '\0';
		if (cx_start_is_cancelled(dev) || (waiting && cx_dead(dev)))
			err = -ENODEV;
		else if (step->start)
			err = step->start(dev);
		if (err)
			break;
	}

	if (err == -EPROBE_DEFER) {
		if (!waiting && dev->refusal[0])
			cx_warn(dev, "cannot %s yet: %s\n", step->name, dev->refusal);
	} else if (err && err != -ERESTART) {
		if (dev->refusal[0])
			cx_err(dev, "cannot %s: %s\n", step->name, dev->refusal);
		else if (err == -ENODEV)
			cx_err(dev, "cannot %s: bring-up was cancelled, or the card failed\n",
			       step->name);
		else
			cx_err(dev, "cannot %s: %pe\n", step->name, ERR_PTR(err));
	}
	return err;
}

/* After -EPROBE_DEFER, the next call goes on where this one stopped. */
int cx_dev_start(struct cx_dev *dev)
{
	int err;

	do {
		err = cx_run_steps(dev);
		if (err && err != -EPROBE_DEFER)
			cx_dev_stop(dev);
	} while (err == -ERESTART);
	return err;
}

void cx_dev_stop(struct cx_dev *dev)
{
	cx_change_state(dev, CX_STARTING, CX_STOPPING);
	cx_change_state(dev, CX_UP, CX_STOPPING);

	cx_begin_removal(dev);
	while (dev->steps_done) {
		const struct cx_step *step = cx_step_at(dev, --dev->steps_done);

		if (step->stop)
			step->stop(dev);
	}
	cx_end_removal(dev);

	cx_change_state(dev, CX_STOPPING, CX_DOWN);
	cx_change_state(dev, CX_DEAD, CX_DOWN);
}

/* With no @reason, nothing is reported. */
static void cx_declare_dead(struct cx_dev *dev, const char *reason)
{
	unsigned long flags;
	enum cx_state was;
	u16 command;

	spin_lock_irqsave(&dev->state_lock, flags);
	was = dev->state;
	if (was == CX_DEAD || was == CX_DOWN) {
		spin_unlock_irqrestore(&dev->state_lock, flags);
		return;
	}
	pci_clear_master(dev->pdev);
	/* The answer to a read pushes the card's last writes ahead of it. */
	pci_read_config_word(dev->pdev, PCI_COMMAND, &command);
	dev->needs_reset = true;
	/* Pairs with cx_dead(). */
	smp_store_release(&dev->state, CX_DEAD);

	/* Under the lock, so that teardown cannot end before all have been told. */
	if (reason)
		cx_err(dev, "the card has failed, and will be reset: %s\n", reason);
	atomic_notifier_call_chain(&dev->listeners, CX_EVENT_FATAL, NULL);
	if (reason)
		cx_health_failed(dev, reason, was == CX_UP);
	spin_unlock_irqrestore(&dev->state_lock, flags);
}

void cx_fail_and_reset(struct cx_dev *dev, const char *fmt, ...)
{
	char reason[CX_REASON_LEN];
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason, sizeof(reason), fmt, args);
	va_end(args);
	cx_declare_dead(dev, reason);
}
EXPORT_SYMBOL_GPL(cx_fail_and_reset);

bool cx_gone(struct cx_dev *dev)
{
	if (pci_channel_offline(dev->pdev))
		cx_fail_and_reset(dev, "the PCI bus has cut it off");
	else if (cx_start_is_cancelled(dev))
		cx_declare_dead(dev, NULL);
	return cx_dead(dev);
}
EXPORT_SYMBOL_GPL(cx_gone);

void cx_reset_on_error(struct cx_dev *dev, int err, const char *what)
{
	if (err)
		cx_fail_and_reset(dev, "%s failed (%pe)", what, ERR_PTR(err));
}
EXPORT_SYMBOL_GPL(cx_reset_on_error);

bool cx_back_off(unsigned int *tries)
{
	if (*tries == BACK_OFF_TRIES)
		return false;
	fsleep(USEC_PER_MSEC << (*tries)++);
	return true;
}

static bool cx_shows_life(const struct cx_dev *dev)
{
	return READ_ONCE(dev->answered) ||
	       jiffies - READ_ONCE(dev->last_pulse) < msecs_to_jiffies(CX_REMOVAL_MS);
}

int cx_wait_verdict(struct cx_dev *dev, unsigned long start, unsigned int timeout_ms)
{
	if (cx_gone(dev))
		return -ENODEV;
	if (atomic_read(&dev->removals) && !cx_shows_life(dev))
		timeout_ms = min_t(unsigned int, timeout_ms, CX_REMOVAL_MS);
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
	INIT_LIST_HEAD(&dev->eqs);
	mutex_init(&dev->eqs_lock);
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
	cx_pages_free(&dev->pages);
	kfree(dev->last_start);
	kfree(dev->config);
	kfree(dev->ports);
	kvfree(dev);
}
EXPORT_SYMBOL_IF_KUNIT(cx_dev_free);
