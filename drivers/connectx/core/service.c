// SPDX-License-Identifier: GPL-2.0
/* Keeps a bound function in service: decides when it starts, stops and starts again. */
#include <linux/slab.h>
#include <net/devlink.h>

#include "core/core.h"

/**
 * DOC: Recovery
 *
 * When a card fails, it loses the right to DMA and its users get the fatal
 * event. The clients are then suspended, which revokes every doorbell mapping and
 * waits for no process. Teardown follows, which on a failed card includes a
 * reset, and then bring-up. A bring-up that fails is tried twice more. A card that
 * has left the bus is waited for. One that keeps failing for one reason is given
 * five minutes' rest each time.
 *
 * Suspend, a PCI error, a reset through sysfs, ``devlink dev reload``, removal and
 * shutdown all take the function out of service by the same teardown, and the
 * first four end in the same bring-up. Whatever starts or stops it has the
 * devlink instance's lock, and no long wait for the card is made under that
 * lock: the step that would wait is tried again from a work item.
 */

#define WAIT_PERIOD	(HZ / 4)
#define RETRY_PERIOD	(2 * HZ)
#define REST_PERIOD	(5 * 60 * HZ)
#define PCI_ERROR_PERIOD (15 * HZ)	/* the PCI core needs a few seconds at most */
#define RESTART_TRIES	3

struct cx_service {
	struct cx_dev *dev;
	struct delayed_work start_work;
	struct work_struct report_work;
	struct cx_listener listener;
	struct completion tried;	/* start_work has run */
	unsigned long holds;		/* enum cx_hold bits */

	/* Under the lock. */
	int result;			/* of the last bring-up */
	unsigned int tries_left;	/* 0 unless the function has worked before */
};

static void cx_start_later(struct cx_service *service, unsigned long delay)
{
	mod_delayed_work(cx_service_queue, &service->start_work, delay);
}

static void cx_service_advise(struct cx_dev *dev, const char *why)
{
	cx_err(dev, "out of service, since %s; try \"devlink health recover pci/%s reporter " CX_REPORTER "\", or power-cycle the host\n",
	       why, pci_name(dev->pdev));
}

/* Devlink passes on a request to recover only while its reporter shows an error. */
static void cx_service_stay_down(struct cx_dev *dev, const char *why)
{
	cx_health_note_outage(dev);
	devlink_health_reporter_state_update(cx_core(dev)->reporter,
					     DEVLINK_HEALTH_REPORTER_STATE_ERROR);
	cx_service_advise(dev, why);
}

/* Follows a bring-up that devlink's reporter did not ask for. */
static void cx_service_report_start(struct cx_dev *dev)
{
	if (!cx_health_note_start(dev))
		return;
	devlink_health_reporter_recovery_done(cx_core(dev)->reporter);
	devlink_health_reporter_state_update(cx_core(dev)->reporter,
					     DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
}

/* A failure of bring-up or teardown is dealt with by whoever runs that. */
static void cx_service_failed(struct cx_listener *listener, enum cx_event event,
			      struct cx_port *port)
{
	struct cx_service *service = container_of(listener, struct cx_service, listener);
	const struct cx_core *core = cx_core(service->dev);

	if (core->death.reason && core->death.was_up)
		queue_work(cx_service_queue, &service->report_work);
}

static void cx_report_work(struct work_struct *work)
{
	struct cx_service *service = container_of(work, struct cx_service, report_work);
	struct cx_dev *dev = service->dev;
	struct cx_health_record record;
	int err;

	/* The users go even if the card is to be left as it is, for study. */
	cx_lock(dev);
	if (cx_dead(dev))
		cx_clients_suspend(dev);
	cx_unlock(dev);

	cx_health_read(dev, &record);
	err = devlink_health_report(cx_core(dev)->reporter, record.last_failure, service);
	if ((!err || err == -ECANCELED) && cx_dead(dev) && !work_pending(work))
		cx_service_advise(dev, "devlink's settings hold back recovery");
}

static int cx_bring_up(struct cx_service *service)
{
	struct cx_dev *dev = service->dev;
	int err = cx_dev_start(dev);

	/* Or a card that its clients' first commands kill would recover for ever. */
	if (!err && service->tries_left && cx_dead(dev)) {
		cx_dev_stop(dev);
		err = -EIO;
	}

	if (err == -EPROBE_DEFER)
		cx_start_later(service, WAIT_PERIOD);
	else if (!err || !service->tries_left)
		service->tries_left = 0;
	else if (--service->tries_left)
		cx_start_later(service, RETRY_PERIOD);
	else
		cx_service_stay_down(dev, "recovery has failed");
	service->result = err;
	return err;
}

static void cx_start_work(struct work_struct *work)
{
	struct cx_service *service = container_of(work, typeof(*service), start_work.work);
	struct cx_dev *dev = service->dev;

	cx_lock(dev);
	/* The PCI core abandons a recovery if another function of the card has no driver. */
	if (READ_ONCE(service->holds) == BIT(CX_HOLD_PCI_ERROR))
		cx_service_stay_down(dev, "the PCI core has not ended its recovery");
	else if (!READ_ONCE(service->holds) && !cx_dev_started(dev) && !cx_bring_up(service))
		cx_service_report_start(dev);
	cx_unlock(dev);
	complete_all(&service->tried);
}

/* Returns 0 for a card that is up, or that will come up once it is ready. */
int cx_service_start(struct cx_dev *dev)
{
	int err;

	cx_lock(dev);
	err = cx_bring_up(cx_core(dev)->service);
	cx_unlock(dev);
	return err == -EPROBE_DEFER ? 0 : err;
}

/* The same in two halves, so that several cards can start side by side. */
void cx_service_fork(struct cx_dev *dev)
{
	cx_core(dev)->awaits_turn = true;
	cx_start_later(cx_core(dev)->service, 0);
}

/* A caller that is killed leaves the card to come up unattended. */
int cx_service_join(struct cx_dev *dev)
{
	struct cx_service *service = cx_core(dev)->service;
	int err = 0;

	if (!cx_core(dev)->awaits_turn)
		return 0;
	if (wait_for_completion_killable(&service->tried)) {
		WRITE_ONCE(cx_core(dev)->awaits_turn, false);
		return 0;
	}

	cx_lock(dev);
	cx_core(dev)->awaits_turn = false;
	if (!READ_ONCE(service->holds))
		err = service->result == -EPROBE_DEFER ? cx_bring_up(service) : service->result;
	cx_unlock(dev);
	return err == -EPROBE_DEFER ? 0 : err;
}

/* Of a function that is down. -EINPROGRESS means that the card is being waited for. */
static int cx_service_restart(struct cx_service *service)
{
	int err;

	service->tries_left = RESTART_TRIES;
	err = cx_bring_up(service);
	return err == -EPROBE_DEFER ? -EINPROGRESS : err;
}

static int cx_service_rest(struct cx_service *service)
{
	cx_service_stay_down(service->dev, "it keeps failing, and gets five minutes' rest");
	service->tries_left = RESTART_TRIES;
	cx_start_later(service, REST_PERIOD);
	return -EINPROGRESS;
}

/* The administrator, unlike devlink, overrules a PCI error and a rest. */
int cx_service_recover(struct cx_dev *dev, bool by_hand)
{
	struct cx_service *service = cx_core(dev)->service;
	int err = 0;

	devl_assert_locked(cx_devlink(dev));
	if (by_hand && test_and_clear_bit(CX_HOLD_PCI_ERROR, &service->holds))
		cx_pci_forget_error(dev);
	if (READ_ONCE(service->holds))
		return -EINPROGRESS;

	if (!cx_dev_started(dev) || cx_dead(dev)) {
		cx_dev_stop(dev);
		if (by_hand || !cx_health_keeps_failing(dev))
			err = cx_service_restart(service);
		else
			err = cx_service_rest(service);
	}
	if (!err)
		cx_health_note_start(dev);
	return err;
}

/* Takes the function down, or cancels its bring-up, until it is released. */
void cx_service_hold(struct cx_dev *dev, enum cx_hold why)
{
	/* Ahead of the lock, so that whoever has it starts nothing new. */
	set_bit(why, &cx_core(dev)->service->holds);
	cx_begin_removal(dev);
	/* Kernel users would wait for completions until the next health check. */
	if (READ_ONCE(cx_core(dev)->state) == CX_UP && !cx_pci_present(dev))
		cx_fail_and_reset(dev, "it has left the PCI bus");

	cx_lock(dev);
	if (why == CX_HOLD_REMOVAL)
		cx_clients_remove(dev);
	cx_dev_stop(dev);
	cx_end_removal(dev);
	if (why == CX_HOLD_PCI_ERROR)
		cx_start_later(cx_core(dev)->service, PCI_ERROR_PERIOD);
	cx_unlock(dev);
}

void cx_service_release(struct cx_dev *dev, enum cx_hold why)
{
	cx_lock(dev);
	clear_bit(why, &cx_core(dev)->service->holds);
	cx_core(dev)->service->tries_left = RESTART_TRIES;
	cx_start_later(cx_core(dev)->service, 0);
	cx_unlock(dev);
}

/* Devlink holds the lock across both halves of a reload. */
int cx_service_reload_down(struct cx_dev *dev)
{
	if (READ_ONCE(cx_core(dev)->service->holds) || cx_core(dev)->awaits_turn)
		return -EBUSY;
	cx_dev_stop(dev);
	return 0;
}

int cx_service_reload_up(struct cx_dev *dev)
{
	int err = cx_service_restart(cx_core(dev)->service);

	if (!err)
		cx_service_report_start(dev);
	return err;
}

/* Devlink takes reports only while it is registered, so this comes before that ends. */
void cx_service_end(struct cx_dev *dev)
{
	struct cx_service *service = cx_core(dev)->service;

	cx_service_hold(dev, CX_HOLD_REMOVAL);
	cancel_delayed_work_sync(&service->start_work);
	cancel_work_sync(&service->report_work);
	cx_core(dev)->refused = service->result && service->result != -EPROBE_DEFER;
}

int cx_service_create(struct cx_dev *dev)
{
	struct cx_service *service = kzalloc(sizeof(*service), GFP_KERNEL);

	if (!service)
		return -ENOMEM;
	service->dev = dev;
	INIT_DELAYED_WORK(&service->start_work, cx_start_work);
	INIT_WORK(&service->report_work, cx_report_work);
	init_completion(&service->tried);
	service->listener.events = BIT(CX_EVENT_FATAL);
	service->listener.event = cx_service_failed;
	cx_subscribe(dev, &service->listener);
	cx_core(dev)->service = service;
	return 0;
}

void cx_service_destroy(struct cx_dev *dev)
{
	cx_unsubscribe(dev, &cx_core(dev)->service->listener);
	kfree(cx_core(dev)->service);
}
