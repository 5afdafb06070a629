// SPDX-License-Identifier: GPL-2.0
/* Notices that a card has failed, and keeps the record of its failures. */
#include <linux/slab.h>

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
 * without a report is noticed by the next command; it is sent a NOP while another
 * function's removal drags.
 */

/* A card keeps failing if it fails this often for one reason, each time soon after a start. */
#define MAX_REPEATS	5
#define SOON		(30 * HZ)

struct cx_health {
	struct cx_dev *dev;
	struct delayed_work check_work;
	struct cx_listener listener;

	/* Under the state's lock. */
	struct cx_health_record record;
	bool out_of_service;		/* it has failed, and not come up since */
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
	schedule_delayed_work(&cx_core(dev)->health->check_work, HZ);
	return 0;
}

void cx_health_stop(struct cx_dev *dev)
{
	cancel_delayed_work_sync(&cx_core(dev)->health->check_work);
}

/* Keeps the buffer in which firmware describes an error, since a reset clears it. */
void cx_health_keep_report(struct cx_dev *dev, const void __iomem *buffer, unsigned int words)
{
	struct cx_health_record *record = &cx_core(dev)->health->record;
	char text[sizeof(record->firmware_report)] = "";
	size_t length = 0;

	for (unsigned int i = 0; i < words; i++)
		length += scnprintf(text + length, sizeof(text) - length, i ? " %08x" : "%08x",
				    ioread32be(buffer + i * sizeof(u32)));

	spin_lock_irq(&cx_core(dev)->state_lock);
	memcpy(record->firmware_report, text, sizeof(text));
	spin_unlock_irq(&cx_core(dev)->state_lock);
}

static void cx_health_note_failure(struct cx_listener *listener, enum cx_event event,
				   struct cx_port *port)
{
	struct cx_health *health = container_of(listener, struct cx_health, listener);
	const char *reason = cx_core(health->dev)->death.reason;
	struct cx_health_record *record = &health->record;

	lockdep_assert_held(&cx_core(health->dev)->state_lock);
	if (!reason)
		return;
	if (!record->recoveries || time_after(jiffies, health->recovered_at + SOON) ||
	    strcmp(reason, record->last_failure) || !strcmp(reason, CX_DRILL))
		health->repeats = 0;
	health->repeats++;
	record->failures++;
	strscpy(record->last_failure, reason, CX_REASON_LEN);
	health->out_of_service = true;
}

/* For a function that stays down though it has not failed. */
void cx_health_note_outage(struct cx_dev *dev)
{
	spin_lock_irq(&cx_core(dev)->state_lock);
	cx_core(dev)->health->out_of_service = true;
	spin_unlock_irq(&cx_core(dev)->state_lock);
}

/* Follows a bring-up. Returns whether that has ended a failure or an outage. */
bool cx_health_note_start(struct cx_dev *dev)
{
	struct cx_health *health = cx_core(dev)->health;
	bool ended;

	spin_lock_irq(&cx_core(dev)->state_lock);
	ended = health->out_of_service && cx_core(dev)->state == CX_UP;
	if (ended) {
		health->out_of_service = false;
		health->record.recoveries++;
		health->recovered_at = jiffies;
	}
	spin_unlock_irq(&cx_core(dev)->state_lock);
	return ended;
}

bool cx_health_keeps_failing(struct cx_dev *dev)
{
	return READ_ONCE(cx_core(dev)->health->repeats) >= MAX_REPEATS;
}

void cx_health_read(struct cx_dev *dev, struct cx_health_record *record)
{
	spin_lock_irq(&cx_core(dev)->state_lock);
	*record = cx_core(dev)->health->record;
	spin_unlock_irq(&cx_core(dev)->state_lock);
}

int cx_health_create(struct cx_dev *dev)
{
	struct cx_health *health = kzalloc(sizeof(*health), GFP_KERNEL);

	if (!health)
		return -ENOMEM;
	health->dev = dev;
	INIT_DELAYED_WORK(&health->check_work, cx_health_check);
	health->listener.events = BIT(CX_EVENT_FATAL);
	health->listener.event = cx_health_note_failure;
	cx_subscribe(dev, &health->listener);
	cx_core(dev)->health = health;
	return 0;
}

void cx_health_destroy(struct cx_dev *dev)
{
	cx_unsubscribe(dev, &cx_core(dev)->health->listener);
	kfree(cx_core(dev)->health);
}
