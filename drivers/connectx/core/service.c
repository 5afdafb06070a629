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
	struct completion tried;	/* start_work has run */
	unsigned long holds;		/* enum cx_hold bits */

	/* Under the lock. */
	int result;			/* of the last bring-up */
	unsigned int tries_left;	/* 0 unless the function has worked before */
	bool in_line;			/* the clients wait for cx_service_join() */
};

struct workqueue_struct *cx_service_queue;

static void cx_start_later(struct cx_service *service, unsigned long delay)
{
	mod_delayed_work(cx_service_queue, &service->start_work, delay);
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
		cx_health_out_of_service(dev, "recovery has failed");
	service->result = err;
	return err;
}

static void cx_start_work(struct work_struct *work)
{
	struct cx_service *service = container_of(work, typeof(*service), start_work.work);
	struct cx_dev *dev = service->dev;

	cx_lock(dev);
	/* It never ends a recovery in which one of the card's functions has no driver. */
	if (READ_ONCE(service->holds) == BIT(CX_HOLD_PCI_ERROR))
		cx_health_out_of_service(dev, "the PCI core has not ended its recovery");
	else if (!READ_ONCE(service->holds) && !cx_dev_started(dev) && !cx_bring_up(service))
		cx_health_recovered(dev, true);
	cx_unlock(dev);
	complete_all(&service->tried);
}

/* Returns 0 for a card that is up, or that will come up once it is ready. */
int cx_service_start(struct cx_dev *dev)
{
	int err;

	cx_lock(dev);
	err = cx_bring_up(dev->service);
	cx_unlock(dev);
	return err == -EPROBE_DEFER ? 0 : err;
}

/* The same in two halves, so that several cards can start side by side. */
void cx_service_fork(struct cx_dev *dev)
{
	dev->service->in_line = true;
	cx_start_later(dev->service, 0);
}

/* A caller that is killed leaves the card to come up unattended. */
int cx_service_join(struct cx_dev *dev)
{
	struct cx_service *service = dev->service;
	int err = 0;

	if (!service->in_line)
		return 0;
	if (wait_for_completion_killable(&service->tried)) {
		WRITE_ONCE(service->in_line, false);
		return 0;
	}

	cx_lock(dev);
	service->in_line = false;
	if (!READ_ONCE(service->holds))
		err = service->result == -EPROBE_DEFER ? cx_bring_up(service) : service->result;
	cx_unlock(dev);
	return err == -EPROBE_DEFER ? 0 : err;
}

/* A step. RDMA devices are numbered in the order in which clients attach. */
int cx_service_take_turn(struct cx_dev *dev)
{
	return READ_ONCE(dev->service->in_line) ? -EPROBE_DEFER : 0;
}

/* Of a function that is down. -EINPROGRESS means that the card is being waited for. */
static int cx_service_restart(struct cx_service *service)
{
	int err;

	service->tries_left = RESTART_TRIES;
	err = cx_bring_up(service);
	return err == -EPROBE_DEFER ? -EINPROGRESS : err;
}

/* With the lock held. The administrator, unlike devlink, overrules a PCI error and a rest. */
int cx_service_recover(struct cx_dev *dev, bool by_hand)
{
	struct cx_service *service = dev->service;

	if (by_hand && test_and_clear_bit(CX_HOLD_PCI_ERROR, &service->holds))
		cx_pci_forget_error(dev);
	if (READ_ONCE(service->holds))
		return -EINPROGRESS;
	if (cx_dev_started(dev) && !cx_dead(dev))
		return 0;

	cx_dev_stop(dev);
	if (by_hand || !cx_health_keeps_failing(dev))
		return cx_service_restart(service);

	cx_health_out_of_service(dev, "it keeps failing, and gets five minutes' rest");
	service->tries_left = RESTART_TRIES;
	cx_start_later(service, REST_PERIOD);
	return -EINPROGRESS;
}

/* Takes the function down, or cancels its bring-up, until it is released. */
void cx_service_hold(struct cx_dev *dev, enum cx_hold why)
{
	/* Ahead of the lock, so that whoever has it starts nothing new. */
	set_bit(why, &dev->service->holds);
	cx_begin_removal(dev);
	/* Kernel users would wait for completions until the next health check. */
	if (READ_ONCE(dev->state) == CX_UP && !cx_pci_present(dev))
		cx_fail_and_reset(dev, "it has left the PCI bus");

	cx_lock(dev);
	if (why == CX_HOLD_REMOVAL)
		cx_clients_remove(dev);
	cx_dev_stop(dev);
	cx_end_removal(dev);
	if (why == CX_HOLD_PCI_ERROR)
		cx_start_later(dev->service, PCI_ERROR_PERIOD);
	cx_unlock(dev);
}

void cx_service_release(struct cx_dev *dev, enum cx_hold why)
{
	cx_lock(dev);
	clear_bit(why, &dev->service->holds);
	dev->service->tries_left = RESTART_TRIES;
	cx_start_later(dev->service, 0);
	cx_unlock(dev);
}

/* Devlink holds the lock across both halves of a reload. */
int cx_service_reload_down(struct cx_dev *dev)
{
	if (READ_ONCE(dev->service->holds) || dev->service->in_line)
		return -EBUSY;
	cx_dev_stop(dev);
	return 0;
}

int cx_service_reload_up(struct cx_dev *dev)
{
	int err = cx_service_restart(dev->service);

	if (!err)
		cx_health_recovered(dev, true);
	return err;
}

int cx_service_create(struct cx_dev *dev)
{
	struct cx_service *service = kzalloc(sizeof(*service), GFP_KERNEL);
	int err;

	if (!service)
		return -ENOMEM;
	service->dev = dev;
	INIT_DELAYED_WORK(&service->start_work, cx_start_work);
	init_completion(&service->tried);
	dev->service = service;

	err = cx_devlink_create(dev);
	if (err)
		goto free_service;
	err = cx_health_create(dev);
	if (err)
		goto destroy_devlink;
	cx_debugfs_create(dev);
	devlink_register(cx_devlink(dev));
	return 0;

destroy_devlink:
	cx_devlink_destroy(dev);
free_service:
	kfree(service);
	return err;
}

void cx_service_destroy(struct cx_dev *dev)
{
	cx_service_hold(dev, CX_HOLD_REMOVAL);
	cancel_delayed_work_sync(&dev->service->start_work);
	cx_health_flush(dev);

	devlink_unregister(cx_devlink(dev));
	cx_debugfs_destroy(dev);
	if (dev->service->result && dev->service->result != -EPROBE_DEFER)
		cx_debugfs_keep_pages(dev);
	cx_health_destroy(dev);
	cx_devlink_destroy(dev);
	kfree(dev->service);
}
