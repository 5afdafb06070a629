// SPDX-License-Identifier: GPL-2.0
/* MSI-X vectors, and what the two families' event queues have in common. */
#include <linux/interrupt.h>
#include <linux/log2.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "core/core.h"

/**
 * DOC: Interrupts
 *
 * MSI-X entry 0 serves the family's control queues, and each further entry is
 * a completion vector. With a single entry, it serves both, as does mlx4's INTx
 * pin where there is no MSI-X. Interrupts have the names that the stock drivers
 * give them, by which affinity scripts find them.
 *
 * A vector gets its first event queue when a CQ first names it. An armed CQ
 * raises one event and must then be armed again, so a queue cannot overflow
 * while it has an entry for each of its CQs. When it has no more, the vector
 * gets another, larger queue. An idle card thus has none, whatever the number
 * of CPUs.
 *
 * A process rings its own doorbell, and can arm a CQ again before its event is
 * handled. So processes' CQs have event queues of their own, unless the card has
 * only one to give. If one of those overflows, its CQs get ``IBV_EVENT_CQ_ERR``
 * and new CQs go elsewhere. If any other overflows, the card is recovered.
 */

/* The card hears of progress this often, well within the spare entries. */
#define CX_EQ_BATCH		(CX_EQ_SPARE / 2)
#define CX_EQ_IRQ_BUDGET	256

struct cx_vector {
	struct cx_dev *dev;
	struct list_head eqs;		/* changed under cx_start(dev)->eqs_lock */
	char name[40];
};

static u8 *cx_entry_at(const struct cx_eq *eq, u32 index)
{
	return cx_buf_at(&eq->buf, (size_t)(index & (eq->entries - 1)) *
				   eq->dev->caps.eqe_size);
}

static u8 *cx_eq_owner_byte(const struct cx_eq *eq, u32 index)
{
	return cx_entry_at(eq, index) + eq->dev->caps.eqe_size - eq->dev->caps.entry_pad - 1;
}

static __always_inline bool cx_eq_entry_ready(const struct cx_eq *eq, u32 index)
{
	return cx_entry_ready(cx_eq_owner_byte(eq, index),
			      eq->dev->id->family->eqe_owner_mask, index, eq->entries);
}

/* After a whole batch, of which the card has not heard yet. */
static void cx_eq_end_batch(struct cx_eq *eq)
{
	/* Only CQs that were armed out of turn can fill a ring to its last entry. */
	if (!eq->events && cx_eq_entry_ready(eq, eq->head - CX_EQ_BATCH + eq->entries - 1))
		WRITE_ONCE(eq->overflowed, true);
	eq->dev->id->family->eq_ring(eq, false);
}

static unsigned int cx_eq_drain(struct cx_eq *eq, unsigned int budget, bool fired)
{
	const struct cx_family *family = eq->dev->id->family;
	unsigned long flags;
	unsigned int seen;

	spin_lock_irqsave(&eq->lock, flags);
	for (seen = 0; seen < budget && !eq->held && cx_eq_entry_ready(eq, eq->head); seen++) {
		family->eq_event(eq, cx_entry_at(eq, eq->head));
		eq->head++;
		if (seen % CX_EQ_BATCH == CX_EQ_BATCH - 1)
			cx_eq_end_batch(eq);
	}
	/* If entries remain, arming raises the next interrupt at once. */
	if (seen || fired)
		family->eq_ring(eq, !eq->held);
	spin_unlock_irqrestore(&eq->lock, flags);
	return seen;
}

static irqreturn_t cx_eq_interrupt(int irq, void *data)
{
	struct cx_vector *vector = data;
	bool intx = !vector->dev->pdev->msix_enabled;
	unsigned int seen = 0;
	struct cx_eq *eq;

	/* First, so that an event which comes from now on raises the pin again. */
	if (intx)
		vector->dev->id->family->clear_intx(vector->dev);
	/* cx_eq_detach() waits for this handler, in place of a grace period. */
	list_for_each_entry_rcu(eq, &vector->eqs, on_vector, true)
		seen += cx_eq_drain(eq, CX_EQ_IRQ_BUDGET, true);
	return IRQ_RETVAL(seen || !intx);
}

unsigned int cx_eq_poll(struct cx_eq *eq)
{
	unsigned int seen;

	/* Handlers raise soft interrupts, which then run as after a hard one. */
	local_bh_disable();
	seen = cx_eq_drain(eq, eq->entries, false);
	local_bh_enable();
	return seen;
}

/* Goes on with the entries that have waited while the handler could take no more. */
void cx_eq_release(struct cx_eq *eq)
{
	spin_lock_irq(&eq->lock);
	eq->held = false;
	spin_unlock_irq(&eq->lock);
	cx_eq_drain(eq, 0, true);
}

void cx_eq_overflowed(struct cx_dev *dev, u32 eqn)
{
	WRITE_ONCE(cx_start(dev)->overflowed_eqn, eqn + 1);
}

static void cx_eq_report_overflow(struct cx_eq *eq)
{
	eq->reported = true;
	if (!eq->for_users) {
		cx_fail_and_reset(eq->dev, "event queue %#x has overflowed", eq->number);
		return;
	}
	cx_warn_limited(eq->dev, "a process has overflowed event queue %#x; its CQs get an error\n",
			eq->number);
	cx_cqs_fail(eq);
}

void cx_eqs_poll(struct cx_dev *dev)
{
	u32 overflowed_eqn = xchg(&cx_start(dev)->overflowed_eqn, 0);
	struct cx_eq *eq;

	mutex_lock(&cx_start(dev)->eqs_lock);
	list_for_each_entry(eq, &cx_start(dev)->eqs, open) {
		cx_eq_poll(eq);
		if (eq->number + 1 == overflowed_eqn)
			WRITE_ONCE(eq->overflowed, true);
		if (READ_ONCE(eq->overflowed) && !eq->reported)
			cx_eq_report_overflow(eq);
	}
	mutex_unlock(&cx_start(dev)->eqs_lock);
}

/* A vector has its interrupt for as long as it has a queue. */
static int cx_eq_attach(struct cx_eq *eq)
{
	struct cx_dev *dev = eq->dev;
	struct cx_vector *vector = &cx_start(dev)->vectors[eq->vector];
	int err;

	guard(mutex)(&cx_start(dev)->eqs_lock);
	if (list_empty(&vector->eqs)) {
		dev->id->family->irq_name(dev, eq->vector, vector->name, sizeof(vector->name));
		err = request_irq(pci_irq_vector(dev->pdev, eq->vector), cx_eq_interrupt,
				  dev->pdev->msix_enabled ? 0 : IRQF_SHARED, vector->name, vector);
		if (err)
			return err;
	}
	list_add_tail_rcu(&eq->on_vector, &vector->eqs);
	list_add_tail(&eq->open, &cx_start(dev)->eqs);
	return 0;
}

static void cx_eq_detach(struct cx_eq *eq)
{
	struct cx_vector *vector = &cx_start(eq->dev)->vectors[eq->vector];
	int irq = pci_irq_vector(eq->dev->pdev, eq->vector);

	guard(mutex)(&cx_start(eq->dev)->eqs_lock);
	list_del(&eq->open);
	list_del_rcu(&eq->on_vector);
	if (!list_empty(&vector->eqs)) {
		synchronize_irq(irq);
		return;
	}
	/* A shared pin never gets a hint of ours. */
	if (eq->vector)
		irq_update_affinity_hint(irq, NULL);
	free_irq(irq, vector);
}

static void cx_eq_destroy(struct cx_eq *eq)
{
	eq->dev->id->family->eq_destroy(eq);
	cx_buf_free(eq->dev, &eq->buf);
}

/* eq->vector is the caller's to set, and is otherwise the control vector. */
int cx_eq_open(struct cx_dev *dev, struct cx_eq *eq, u32 entries, u64 events)
{
	const struct cx_family *family = dev->id->family;
	u32 size = dev->caps.eqe_size;
	u32 i;
	int err;

	eq->dev = dev;
	eq->head = 0;
	eq->events = events;
	eq->entries = min_t(u64, roundup_pow_of_two(entries + CX_EQ_SPARE),
			    rounddown_pow_of_two(dev->caps.max_eq_entries));
	spin_lock_init(&eq->lock);

	err = cx_buf_alloc(dev, &eq->buf, (size_t)eq->entries * size);
	if (err)
		return err;
	for (i = 0; i < eq->entries; i++)
		*cx_eq_owner_byte(eq, i) = family->eqe_owner_mask;

	err = family->eq_create(eq);
	if (err) {
		cx_buf_free(dev, &eq->buf);
		return err;
	}

	err = cx_eq_attach(eq);
	if (err) {
		cx_eq_destroy(eq);
		return err;
	}
	cx_eq_drain(eq, 0, true);
	return 0;
}

void cx_eq_close(struct cx_eq *eq)
{
	cx_eq_detach(eq);
	cx_eq_destroy(eq);
}

int cx_vectors_start(struct cx_dev *dev)
{
	/* The checks on capabilities leave at least one. */
	unsigned int eqs = dev->caps.max_eqs - dev->id->family->control_eqs;
	/* Half of them are kept for processes, and for vectors that outgrow their first. */
	unsigned int wanted = clamp(eqs / 2, 1U, num_online_cpus());
	unsigned int kinds = PCI_IRQ_MSIX;
	int irqs;

	if (dev->id->family->clear_intx)
		kinds = PCI_IRQ_ALL_TYPES & ~PCI_IRQ_MSI;
	irqs = pci_alloc_irq_vectors(dev->pdev, 1, wanted + 1, kinds);
	if (irqs < 0)
		return cx_refuse(dev, "no MSI-X vector is available (%pe) and 1 is needed",
				 ERR_PTR(irqs));
	cx_start(dev)->vectors = kcalloc(irqs, sizeof(*cx_start(dev)->vectors), GFP_KERNEL);
	if (!cx_start(dev)->vectors) {
		pci_free_irq_vectors(dev->pdev);
		return -ENOMEM;
	}
	for (int i = 0; i < irqs; i++) {
		cx_start(dev)->vectors[i].dev = dev;
		INIT_LIST_HEAD(&cx_start(dev)->vectors[i].eqs);
	}

	cx_start(dev)->irqs = irqs;
	dev->comp_vectors = max(irqs - 1, 1);
	cx_start(dev)->extra_eqs = eqs - dev->comp_vectors;
	cx_start(dev)->separate_user_eqs = cx_start(dev)->extra_eqs;
	return 0;
}

void cx_vectors_stop(struct cx_dev *dev)
{
	kfree(cx_start(dev)->vectors);
	pci_free_irq_vectors(dev->pdev);
}
