// SPDX-License-Identifier: GPL-2.0
/* Notices that a card has failed, and says what happened. */
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "compat/devlink.h"
#include "core/core.h"

/**
 * DOC: Health
 *
 * Once a second the driver looks at the card, and into each event queue in case
 * an interrupt was lost. A card has failed when its registers read as all ones,
 * when firmware asks for a reset, when a command gets no answer, or when
 * firmware will not give back memory. If mlx5's health counter stands still for
 * six seconds, firmware gets six more to answer a NOP. With a syndrome that asks
 * for no reset, it is asked at once. mlx4 has no counter, so firmware that stops
 * without a report is noticed by the next command.
 */

#define REPORTER	"fw_fatal"
#define DRILL		"the administrator asked for a drill"

/* A card keeps failing if it does so this often for one reason, each time soon after a start. */
#define MAX_REPEATS	5
#define SOON		(30 * HZ)

struct cx_health_record {
	u32 failures;
	u32 recoveries;
	char last_failure[CX_REASON_LEN];
	/* In hexadecimal, as firmware last wrote it. */
	char firmware_report[CX_REPORT_WORDS * sizeof("01234567")];
};

struct cx_health {
	struct cx_dev *dev;
	struct devlink_health_reporter *reporter;
	struct delayed_work check_work;
	struct work_struct report_work;

	/* Under dev->state_lock. */
	struct cx_health_record record;
	bool ailing;			/* it has failed, and not come up since */
	unsigned long recovered_at;
	unsigned int repeats;		/* failures in a row, as above */
};

static void cx_health_check(struct work_struct *work)
{
	struct cx_health *health = container_of(work, struct cx_health, check_work.work);
	struct cx_dev *dev = health->dev;

	if (!cx_gone(dev))
		dev->id->family->check_health(dev);
	if (cx_dead(dev))
		return;
	cx_eqs_poll(dev);
	schedule_delayed_work(&health->check_work, HZ);
}

int cx_health_start(struct cx_dev *dev)
{
	schedule_delayed_work(&dev->health->check_work, HZ);
	return 0;
}

void cx_health_stop(struct cx_dev *dev)
{
	cancel_delayed_work_sync(&dev->health->check_work);
}

/* Keeps the buffer in which firmware describes an error, since a reset clears it. */
void cx_health_keep_report(struct cx_dev *dev, const void __iomem *buffer, unsigned int words)
{
	struct cx_health_record *record = &dev->health->record;
	char text[sizeof(record->firmware_report)] = "";
	size_t length = 0;

	for (unsigned int i = 0; i < words; i++)
		length += scnprintf(text + length, sizeof(text) - length, i ? " %08x" : "%08x",
				    ioread32be(buffer + i * sizeof(u32)));

	spin_lock_irq(&dev->state_lock);
	memcpy(record->firmware_report, text, sizeof(text));
	spin_unlock_irq(&dev->state_lock);
}

/* A failure of bring-up or teardown is dealt with by whoever runs that, and only recorded. */
void cx_health_failed(struct cx_dev *dev, const char *reason, bool was_up)
{
	struct cx_health *health = dev->health;
	bool again = health->record.recoveries && time_before(jiffies, health->recovered_at + SOON);

	lockdep_assert_held(&dev->state_lock);
	if (!again || strcmp(reason, health->record.last_failure) || !strcmp(reason, DRILL))
		health->repeats = 0;
	health->repeats++;
	health->record.failures++;
	strscpy(health->record.last_failure, reason, CX_REASON_LEN);
	health->ailing = true;
	if (was_up)
		queue_work(cx_service_queue, &health->report_work);
}

/* Follows a bring-up. Devlink does not know of one that ended @unattended. */
void cx_health_recovered(struct cx_dev *dev, bool unattended)
{
	struct cx_health *health = dev->health;
	bool recovered;

	spin_lock_irq(&dev->state_lock);
	recovered = health->ailing && dev->state == CX_UP;
	if (recovered) {
		health->ailing = false;
		health->record.recoveries++;
		health->recovered_at = jiffies;
	}
	spin_unlock_irq(&dev->state_lock);

	if (recovered && unattended) {
		devlink_health_reporter_recovery_done(health->reporter);
		devlink_health_reporter_state_update(health->reporter,
						     DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
	}
}

bool cx_health_keeps_failing(struct cx_dev *dev)
{
	return READ_ONCE(dev->health->repeats) >= MAX_REPEATS;
}

static void cx_health_advise(struct cx_dev *dev, const char *why)
{
	cx_err(dev, "out of service, since %s; try \"devlink health recover pci/%s reporter " REPORTER "\", or power-cycle the host\n",
	       why, pci_name(dev->pdev));
}

/* Devlink passes on a request to recover only while its reporter shows an error. */
void cx_health_out_of_service(struct cx_dev *dev, const char *why)
{
	spin_lock_irq(&dev->state_lock);
	dev->health->ailing = true;
	spin_unlock_irq(&dev->state_lock);
	devlink_health_reporter_state_update(dev->health->reporter,
					     DEVLINK_HEALTH_REPORTER_STATE_ERROR);
	cx_health_advise(dev, why);
}

static void cx_health_read_record(struct cx_dev *dev, struct cx_health_record *record)
{
	spin_lock_irq(&dev->state_lock);
	*record = dev->health->record;
	spin_unlock_irq(&dev->state_lock);
}

static void cx_health_report(struct work_struct *work)
{
	struct cx_health *health = container_of(work, struct cx_health, report_work);
	struct cx_dev *dev = health->dev;
	struct cx_health_record record;
	int err;

	/* The users go even if the card is to be left as it is, for study. */
	cx_lock(dev);
	if (cx_dead(dev))
		cx_clients_suspend(dev);
	cx_unlock(dev);

	cx_health_read_record(dev, &record);
	err = devlink_health_report(health->reporter, record.last_failure, health);
	if ((!err || err == -ECANCELED) && cx_dead(dev) && !work_pending(work))
		cx_health_advise(dev, "devlink's settings hold back recovery");
}

/* @reported is NULL for the administrator's request. */
static int cx_health_recover(struct devlink_health_reporter *reporter, void *reported,
			     struct netlink_ext_ack *extack)
{
	struct cx_dev *dev = devlink_health_reporter_priv(reporter);
	int err = cx_service_recover(dev, !reported);

	if (!err)
		cx_health_recovered(dev, false);
	else if (err == -EINPROGRESS)
		NL_SET_ERR_MSG_MOD(extack, "The card is not ready, and will come up when it is");
	else
		NL_SET_ERR_MSG_MOD(extack, "Bring-up failed; the kernel's log says why");
	return err;
}

static int cx_health_diagnose(struct devlink_health_reporter *reporter, struct devlink_fmsg *fmsg,
			      struct netlink_ext_ack *extack)
{
	struct cx_dev *dev = devlink_health_reporter_priv(reporter);
	struct cx_health_record record;

	cx_health_read_record(dev, &record);
	devlink_fmsg_string_pair_put(fmsg, "state", cx_state_name(dev));
	if (record.last_failure[0])
		devlink_fmsg_string_pair_put(fmsg, "last_failure", record.last_failure);
	if (record.firmware_report[0])
		devlink_fmsg_string_pair_put(fmsg, "firmware_report", record.firmware_report);
	return 0;
}

static int cx_health_dump(struct devlink_health_reporter *reporter, struct devlink_fmsg *fmsg,
			  void *unused, struct netlink_ext_ack *extack)
{
	return cx_health_diagnose(reporter, fmsg, extack);
}

static int cx_health_fail_on_request(struct devlink_health_reporter *reporter,
				     struct netlink_ext_ack *extack)
{
	cx_fail_and_reset(devlink_health_reporter_priv(reporter), DRILL);
	return 0;
}

static const struct devlink_health_reporter_ops reporter_ops = {
	.name = REPORTER,
	.recover = cx_health_recover,
	.diagnose = cx_health_diagnose,
	.dump = cx_health_dump,
	.test = cx_health_fail_on_request,
};

void cx_health_show(struct cx_dev *dev, struct seq_file *s)
{
	struct cx_health_record record;

	cx_health_read_record(dev, &record);
	seq_printf(s, "state: %s\nfailures: %u\nrecoveries: %u\nlast_failure: %s\nfirmware_report: %s\n",
		   cx_state_name(dev), record.failures, record.recoveries, record.last_failure,
		   record.firmware_report);
}

int cx_health_create(struct cx_dev *dev)
{
	struct cx_health *health = kzalloc(sizeof(*health), GFP_KERNEL);
	int err;

	if (!health)
		return -ENOMEM;
	health->dev = dev;
	INIT_DELAYED_WORK(&health->check_work, cx_health_check);
	INIT_WORK(&health->report_work, cx_health_report);

	health->reporter = cx_reporter_create(cx_devlink(dev), &reporter_ops, dev);
	err = PTR_ERR_OR_ZERO(health->reporter);
	if (err)
		kfree(health);
	else
		dev->health = health;
	return err;
}

/* Devlink takes reports only while it is registered. */
void cx_health_flush(struct cx_dev *dev)
{
	cancel_work_sync(&dev->health->report_work);
}

void cx_health_destroy(struct cx_dev *dev)
{
	devlink_health_reporter_destroy(dev->health->reporter);
	kfree(dev->health);
}
