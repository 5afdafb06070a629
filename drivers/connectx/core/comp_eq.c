// SPDX-License-Identifier: GPL-2.0
/* Which event queue each CQ gets. eq.c describes the scheme. */
#include <linux/interrupt.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/core.h"

/* In entries. */
#define CX_FIRST_KERNEL_EQ	512
#define CX_FIRST_USER_EQ	2048
#define CX_COMP_EQ_GROWTH	16
#define CX_LAST_COMP_EQ		SZ_64K	/* at least, when no other can follow */

/* What the open queues of one kind, the kernel's or the processes', offer a new CQ. */
struct cx_eq_choice {
	struct cx_eq *here;		/* has room, on the vector that was asked for */
	struct cx_eq *elsewhere;	/* has room, on another */
	struct cx_eq *full;		/* that vector's largest */
	bool users_have_one;
};

static unsigned int cx_msix_entry(const struct cx_dev *dev, unsigned int comp_vector)
{
	return cx_start(dev)->irqs > 1 ? comp_vector + 1 : 0;
}

static struct cx_eq_choice cx_comp_eq_survey(struct cx_dev *dev, unsigned int vector,
					     bool for_users)
{
	struct cx_eq_choice choice = {};
	struct cx_eq *eq;

	list_for_each_entry(eq, &cx_start(dev)->comp_eqs, node) {
		bool has_room = eq->cqs < eq->entries - CX_EQ_SPARE;

		if (READ_ONCE(eq->overflowed))
			continue;
		choice.users_have_one |= eq->for_users;
		if (eq->for_users != for_users)
			continue;
		if (eq->vector == vector && has_room)
			choice.here = eq;
		else if (eq->vector == vector)
			choice.full = eq;
		else if (has_room)
			choice.elsewhere = eq;
	}
	return choice;
}

static bool cx_vector_has_eq(struct cx_dev *dev, unsigned int vector)
{
	struct cx_eq *eq;

	list_for_each_entry(eq, &cx_start(dev)->comp_eqs, node)
		if (eq->vector == vector)
			return true;
	return false;
}

static struct cx_eq *cx_comp_eq_open(struct cx_dev *dev, unsigned int comp_vector, u32 entries,
				     bool for_users)
{
	struct cx_eq *eq = kzalloc(sizeof(*eq), GFP_KERNEL);
	unsigned int cpu;
	int err;

	if (!eq)
		return ERR_PTR(-ENOMEM);

	eq->vector = cx_msix_entry(dev, comp_vector);
	eq->for_users = for_users;
	err = cx_eq_open(dev, eq, min(entries - CX_EQ_SPARE, dev->caps.max_cqs), 0);
	if (err) {
		kfree(eq);
		return ERR_PTR(err);
	}

	/* Later, the administrator may have chosen. */
	if (eq->vector && !cx_vector_has_eq(dev, eq->vector)) {
		cpu = cpumask_local_spread(comp_vector, dev_to_node(&dev->pdev->dev));
		irq_set_affinity_and_hint(pci_irq_vector(dev->pdev, eq->vector), cpumask_of(cpu));
	}
	list_add_tail(&eq->node, &cx_start(dev)->comp_eqs);
	return eq;
}

static void cx_comp_eq_close(struct cx_eq *eq)
{
	list_del(&eq->node);
	cx_eq_close(eq);
	kfree(eq);
}

/* The kernel's first queue on each vector is set aside. All others are extra. */
static struct cx_eq *cx_comp_eq_find(struct cx_dev *dev, unsigned int comp_vector, bool for_users)
{
	unsigned int vector = cx_msix_entry(dev, comp_vector);
	struct cx_eq_choice choice = cx_comp_eq_survey(dev, vector, for_users);
	u32 entries = for_users ? CX_FIRST_USER_EQ : CX_FIRST_KERNEL_EQ;
	unsigned int extra = for_users || choice.full;
	unsigned int left = cx_start(dev)->extra_eqs;
	struct cx_eq *eq;

	lockdep_assert_held(&cx_start(dev)->comp_lock);
	if (choice.here)
		return choice.here;

	if (!for_users && left && !choice.users_have_one)
		left--;
	/* A completion on another CPU is better than no CQ. */
	if (left < extra)
		return choice.elsewhere ?: ERR_PTR(-ENOMEM);

	if (choice.full)
		entries = choice.full->entries * CX_COMP_EQ_GROWTH;
	if (left == extra && (extra || !cx_start(dev)->separate_user_eqs))
		entries = max_t(u32, entries, CX_LAST_COMP_EQ);
	eq = cx_comp_eq_open(dev, comp_vector, entries, for_users);
	if (!IS_ERR(eq))
		cx_start(dev)->extra_eqs -= extra;
	return eq;
}

/**
 * cx_comp_eq_get() - reserve room for one CQ's events
 * @dev: the function
 * @comp_vector: below dev->comp_vectors
 * @for_user: a process will ring the CQ's doorbell
 *
 * Return: the event queue, which is opened if need be, or an ERR_PTR().
 */
struct cx_eq *cx_comp_eq_get(struct cx_dev *dev, unsigned int comp_vector, bool for_user)
{
	struct cx_eq *eq;

	if (comp_vector >= dev->comp_vectors)
		return ERR_PTR(-EINVAL);

	guard(mutex)(&cx_start(dev)->comp_lock);
	eq = cx_comp_eq_find(dev, comp_vector, for_user && cx_start(dev)->separate_user_eqs);
	if (!IS_ERR(eq))
		eq->cqs++;
	return eq;
}
EXPORT_SYMBOL_GPL(cx_comp_eq_get);

/**
 * cx_comp_eq_put() - give back the room of a CQ that has been destroyed
 * @eq: from cx_comp_eq_get()
 */
void cx_comp_eq_put(struct cx_eq *eq)
{
	struct cx_dev *dev = eq->dev;

	/* Or its last event could reach the next CQ to get that number. */
	cx_eq_poll(eq);

	guard(mutex)(&cx_start(dev)->comp_lock);
	if (!--eq->cqs && eq->for_users && READ_ONCE(eq->overflowed)) {
		cx_comp_eq_close(eq);
		cx_start(dev)->extra_eqs++;
	}
}
EXPORT_SYMBOL_GPL(cx_comp_eq_put);

void cx_comp_eqs_stop(struct cx_dev *dev)
{
	struct cx_eq *eq, *next;

	list_for_each_entry_safe(eq, next, &cx_start(dev)->comp_eqs, node)
		cx_comp_eq_close(eq);
}

int cx_extra_eq_open(struct cx_dev *dev, struct cx_eq *eq, u32 entries, u64 events)
{
	bool users_wait;
	int err;

	guard(mutex)(&cx_start(dev)->comp_lock);
	users_wait = !cx_comp_eq_survey(dev, 0, true).users_have_one;
	if (cx_start(dev)->extra_eqs <= users_wait) {
		cx_warn_limited(dev, "all %u event queues are taken\n", dev->caps.max_eqs);
		return -ENOMEM;
	}
	err = cx_eq_open(dev, eq, entries, events);
	if (!err)
		cx_start(dev)->extra_eqs--;
	return err;
}

void cx_extra_eq_close(struct cx_eq *eq)
{
	guard(mutex)(&cx_start(eq->dev)->comp_lock);
	cx_eq_close(eq);
	cx_start(eq->dev)->extra_eqs++;
}
