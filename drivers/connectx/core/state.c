// SPDX-License-Identifier: GPL-2.0
/* A function's state: how it dies, and how that ends every wait. */
#include <linux/sched/signal.h>

#include "core/core.h"

struct workqueue_struct *cx_service_queue;

/* False, with no change, if the device was not in @from: it has died. */
bool cx_change_state(struct cx_dev *dev, enum cx_state from, enum cx_state to)
{
	struct cx_core *core = cx_core(dev);
	bool changed;

	spin_lock_irq(&core->state_lock);
	changed = core->state == from;
	if (changed) {
		WRITE_ONCE(core->state, to);
		WRITE_ONCE(dev->dead, false);
	}
	spin_unlock_irq(&core->state_lock);
	return changed;
}

const char *cx_state_name(const struct cx_dev *dev)
{
	switch (READ_ONCE(cx_core(dev)->state)) {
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
bool cx_start_is_cancelled(struct cx_dev *dev)
{
	return READ_ONCE(cx_core(dev)->state) == CX_STARTING &&
	       (fatal_signal_pending(current) || atomic_read(&cx_core(dev)->removals) ||
		system_state > SYSTEM_RUNNING);
}

static void cx_declare_dead_locked(struct cx_dev *dev, const char *reason)
{
	struct cx_core *core = cx_core(dev);
	u16 command;

	lockdep_assert_held(&core->state_lock);
	if (core->state == CX_DEAD || core->state == CX_DOWN)
		return;

	pci_clear_master(dev->pdev);
	/* The answer to a read pushes the card's last writes ahead of it. */
	pci_read_config_word(dev->pdev, PCI_COMMAND, &command);
	core->needs_reset = true;
	core->death.reason = reason;
	core->death.was_up = core->state == CX_UP;
	WRITE_ONCE(core->state, CX_DEAD);
	/* Pairs with cx_dead(). */
	smp_store_release(&dev->dead, true);

	/* Under the lock, so that teardown cannot end before all have been told. */
	if (reason)
		cx_err(dev, "the card has failed, and will be reset: %s\n", reason);
	cx_notify(dev, CX_EVENT_FATAL, NULL);
	core->death.reason = NULL;
}

/* With no @reason, nothing is reported. */
static void cx_declare_dead(struct cx_dev *dev, const char *reason)
{
	unsigned long flags;

	spin_lock_irqsave(&cx_core(dev)->state_lock, flags);
	cx_declare_dead_locked(dev, reason);
	spin_unlock_irqrestore(&cx_core(dev)->state_lock, flags);
}

/**
 * cx_fail_and_reset() - declare the card dead, once, and have it recovered
 * @dev: the function
 * @fmt: completes "the card has failed: ", with no newline
 * @...: for @fmt
 *
 * Context: any. Afterwards the card can reach no host memory.
 */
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

/**
 * cx_gone() - cx_dead(), after first failing a card that has left the bus
 * @dev: the function
 *
 * Return: whether the card is dead.
 */
bool cx_gone(struct cx_dev *dev)
{
	if (pci_channel_offline(dev->pdev))
		cx_fail_and_reset(dev, "the PCI bus has cut it off");
	else if (cx_start_is_cancelled(dev))
		cx_declare_dead(dev, NULL);
	return cx_dead(dev);
}
EXPORT_SYMBOL_GPL(cx_gone);

/**
 * cx_reset_on_error() - judge a command that takes memory away from the card
 * @dev: the function
 * @err: its result. An error fails the card, so the memory may be freed either way.
 * @what: names the command in the log
 */
void cx_reset_on_error(struct cx_dev *dev, int err, const char *what)
{
	if (err)
		cx_fail_and_reset(dev, "%s failed (%pe)", what, ERR_PTR(err));
}
EXPORT_SYMBOL_GPL(cx_reset_on_error);

static atomic_t all_removals;

/* Whether another function is being removed, and this one is not. */
bool cx_other_is_leaving(const struct cx_dev *dev)
{
	return atomic_read(&all_removals) && !atomic_read(&cx_core(dev)->removals);
}

/**
 * cx_begin_removal() - shorten the waits for firmware that shows no life
 * @dev: the function
 *
 * Until cx_end_removal(), such a wait ends after five seconds, and the card is
 * reset. Calls may nest.
 */
void cx_begin_removal(struct cx_dev *dev)
{
	if (atomic_inc_return(&cx_core(dev)->removals) == 1)
		WRITE_ONCE(cx_core(dev)->answered, false);
	atomic_inc(&all_removals);
}
EXPORT_SYMBOL_GPL(cx_begin_removal);

/**
 * cx_end_removal() - undo cx_begin_removal()
 * @dev: the function
 */
void cx_end_removal(struct cx_dev *dev)
{
	atomic_dec(&all_removals);
	atomic_dec(&cx_core(dev)->removals);
}
EXPORT_SYMBOL_GPL(cx_end_removal);

static bool cx_shows_life(const struct cx_dev *dev)
{
	return READ_ONCE(cx_core(dev)->answered) ||
	       jiffies - READ_ONCE(cx_core(dev)->last_pulse) < msecs_to_jiffies(CX_REMOVAL_MS);
}

/**
 * cx_wait_verdict() - whether cx_wait() or cx_poll() is to give up
 * @dev: the function
 * @start: when the wait began, in jiffies
 * @timeout_ms: its usual limit
 *
 * Return: 0 to go on waiting, -ENODEV or -ETIMEDOUT.
 */
int cx_wait_verdict(struct cx_dev *dev, unsigned long start, unsigned int timeout_ms)
{
	if (cx_gone(dev))
		return -ENODEV;
	if (atomic_read(&cx_core(dev)->removals) && !cx_shows_life(dev))
		timeout_ms = min_t(unsigned int, timeout_ms, CX_REMOVAL_MS);
	return time_is_before_jiffies(start + msecs_to_jiffies(timeout_ms)) ? -ETIMEDOUT : 0;
}
EXPORT_SYMBOL_GPL(cx_wait_verdict);

