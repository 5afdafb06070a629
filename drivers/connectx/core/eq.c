// SPDX-License-Identifier: GPL-2.0
/* MSI-X vectors, and what the two families' event queues have in common. */
#include <linux/interrupt.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/core.h"

/**
 * DOC: Interrupts
 *
 * MSI-X entry 0 serves the family's control queues, and each further entry is
 * a completion vector. With a single entry, it serves both.
 *
 * A vector gets its first event queue when a CQ first names it. An armed CQ
 * raises one event and must then be armed again, so a queue cannot overflow
 * while it has an entry for each of its CQs. When it has no more, the vector
 * gets another, larger queue. An idle card thus has none, whatever the number
 * of CPUs.
 */

#define CX_FIRST_COMP_EQ	512	/* entries */
#define CX_COMP_EQ_GROWTH	16
#define CX_LAST_COMP_EQ		SZ_64K	/* at least, when no other can follow */

/* The card hears of progress this often, well within the spare entries. */
#define CX_EQ_BATCH		(CX_EQ_SPARE / 2)
#define CX_EQ_IRQ_BUDGET	256

static u8 *entry_at(const struct cx_eq *eq, u32 index)
{
	return cx_buf_at(&eq->buf, (size_t)(index & (eq->entries - 1)) *
				   eq->dev->caps.eqe_size);
}

static unsigned int eq_drain(struct cx_eq *eq, unsigned int budget, bool fired)
{
	const struct cx_family *family = eq->dev->id->family;
	unsigned int last_byte = eq->dev->caps.eqe_size - 1;
	unsigned long flags;
	unsigned int seen;

	spin_lock_irqsave(&eq->lock, flags);
	for (seen = 0; seen < budget; seen++) {
		const u8 *entry = entry_at(eq, eq->head);

		if (!cx_entry_ready(&entry[last_byte], family->eqe_owner_mask,
				    eq->head, eq->entries))
			break;
		family->eq_event(eq, entry);
		eq->head++;
		if (seen % CX_EQ_BATCH == CX_EQ_BATCH - 1)
			family->eq_ring(eq, false);
	}
	/* If entries remain, arming raises the next interrupt at once. */
	if (seen || fired)
		family->eq_ring(eq, true);
	spin_unlock_irqrestore(&eq->lock, flags);
	return seen;
}

static irqreturn_t eq_interrupt(int irq, void *eq)
{
	eq_drain(eq, CX_EQ_IRQ_BUDGET, true);
	return IRQ_HANDLED;
}

unsigned int cx_eq_poll(struct cx_eq *eq)
{
	unsigned int seen;

	/* Handlers raise soft interrupts, which then run as after a hard one. */
	local_bh_disable();
	seen = eq_drain(eq, eq->entries, false);
	local_bh_enable();
	return seen;
}

void cx_eqs_poll(struct cx_dev *dev)
{
	struct cx_eq *eq;

	mutex_lock(&dev->eqs_lock);
	list_for_each_entry(eq, &dev->eqs, open)
		cx_eq_poll(eq);
	mutex_unlock(&dev->eqs_lock);
}

static void eq_destroy(struct cx_eq *eq)
{
	eq->dev->id->family->eq_destroy(eq);
	cx_buf_free(eq->dev, &eq->buf);
}

/* eq->vector is the caller's to set, and is otherwise the control vector. */
int cx_eq_open(struct cx_dev *dev, struct cx_eq *eq, const char *name,
	       u32 entries, u64 events)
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
	snprintf(eq->name, sizeof(eq->name), "connectx-%s@%s", name,
		 pci_name(dev->pdev));

	err = cx_buf_alloc(dev, &eq->buf, (size_t)eq->entries * size);
	if (err)
		return err;
	for (i = 0; i < eq->entries; i++)
		entry_at(eq, i)[size - 1] = family->eqe_owner_mask;

	err = family->eq_create(eq);
	if (err) {
		cx_buf_free(dev, &eq->buf);
		return err;
	}

	err = request_irq(pci_irq_vector(dev->pdev, eq->vector), eq_interrupt,
			  IRQF_SHARED, eq->name, eq);
	if (err) {
		eq_destroy(eq);
		return err;
	}
	eq_drain(eq, 0, true);

	mutex_lock(&dev->eqs_lock);
	list_add_tail(&eq->open, &dev->eqs);
	mutex_unlock(&dev->eqs_lock);
	return 0;
}

void cx_eq_close(struct cx_eq *eq)
{
	mutex_lock(&eq->dev->eqs_lock);
	list_del(&eq->open);
	mutex_unlock(&eq->dev->eqs_lock);

	/* The vector may be shared, so first stop ringing this queue's bell. */
	free_irq(pci_irq_vector(eq->dev->pdev, eq->vector), eq);
	eq_destroy(eq);
}

static unsigned int msix_entry(const struct cx_dev *dev, unsigned int comp_vector)
{
	return dev->irqs > 1 ? comp_vector + 1 : 0;
}

static bool has_room(const struct cx_eq *eq)
{
	return eq->cqs < eq->entries - CX_EQ_SPARE;
}

/* @full is the vector's largest queue, or NULL if this is its first. */
static struct cx_eq *comp_eq_open(struct cx_dev *dev, unsigned int comp_vector,
				  const struct cx_eq *full)
{
	u32 entries = full ? full->entries * CX_COMP_EQ_GROWTH : CX_FIRST_COMP_EQ;
	unsigned int cpu;
	struct cx_eq *eq;
	char name[16];
	int err;

	if (dev->extra_eqs == !!full)
		entries = max_t(u32, entries, CX_LAST_COMP_EQ);

	eq = kzalloc(sizeof(*eq), GFP_KERNEL);
	if (!eq)
		return ERR_PTR(-ENOMEM);

	eq->vector = msix_entry(dev, comp_vector);
	snprintf(name, sizeof(name), "comp%u", comp_vector);
	err = cx_eq_open(dev, eq, name,
			 min(entries - CX_EQ_SPARE, dev->caps.max_cqs), 0);
	if (err) {
		kfree(eq);
		return ERR_PTR(err);
	}
	list_add_tail(&eq->node, &dev->comp_eqs);

	if (full) {
		dev->extra_eqs--;
	} else if (eq->vector) {
		cpu = cpumask_local_spread(comp_vector, dev_to_node(&dev->pdev->dev));
		irq_set_affinity(pci_irq_vector(dev->pdev, eq->vector), cpumask_of(cpu));
	}
	return eq;
}

static struct cx_eq *comp_eq_find(struct cx_dev *dev, unsigned int comp_vector)
{
	struct cx_eq *eq, *full = NULL, *elsewhere = NULL;

	list_for_each_entry(eq, &dev->comp_eqs, node) {
		bool here = eq->vector == msix_entry(dev, comp_vector);

		if (here && has_room(eq))
			return eq;
		if (here)
			full = eq;
		else if (has_room(eq))
			elsewhere = eq;
	}
	if (!full || dev->extra_eqs)
		return comp_eq_open(dev, comp_vector, full);
	/* A completion on another CPU is better than no CQ. */
	return elsewhere ?: ERR_PTR(-ENOMEM);
}

struct cx_eq *cx_comp_eq_get(struct cx_dev *dev, unsigned int comp_vector)
{
	struct cx_eq *eq;

	if (comp_vector >= dev->comp_vectors)
		return ERR_PTR(-EINVAL);

	mutex_lock(&dev->comp_lock);
	eq = comp_eq_find(dev, comp_vector);
	if (!IS_ERR(eq))
		eq->cqs++;
	mutex_unlock(&dev->comp_lock);
	return eq;
}
EXPORT_SYMBOL_GPL(cx_comp_eq_get);

void cx_comp_eq_put(struct cx_eq *eq)
{
	/* The CQ's last event must neither hold its entry nor reach its heir. */
	cx_eq_poll(eq);

	mutex_lock(&eq->dev->comp_lock);
	eq->cqs--;
	mutex_unlock(&eq->dev->comp_lock);
}
EXPORT_SYMBOL_GPL(cx_comp_eq_put);

void cx_comp_eqs_stop(struct cx_dev *dev)
{
	struct cx_eq *eq, *next;

	list_for_each_entry_safe(eq, next, &dev->comp_eqs, node) {
		WARN_ON(eq->cqs);
		list_del(&eq->node);
		cx_eq_close(eq);
		kfree(eq);
	}
}

int cx_vectors_start(struct cx_dev *dev)
{
	/* The checks on capabilities leave at least one. */
	unsigned int eqs = dev->caps.max_eqs - dev->id->family->control_eqs;
	/* Half of them are kept for vectors that outgrow their first. */
	unsigned int wanted = clamp(eqs / 2, 1U, num_online_cpus());
	int irqs;

	irqs = pci_alloc_irq_vectors(dev->pdev, 1, wanted + 1, PCI_IRQ_MSIX);
	if (irqs < 0)
		return cx_refuse(dev, "no MSI-X vector is available (%pe) and 1 is needed",
				 ERR_PTR(irqs));

	dev->irqs = irqs;
	dev->comp_vectors = max(irqs - 1, 1);
	dev->extra_eqs = eqs - dev->comp_vectors;
	return 0;
}

void cx_vectors_stop(struct cx_dev *dev)
{
	pci_free_irq_vectors(dev->pdev);
}
