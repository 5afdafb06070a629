/* SPDX-License-Identifier: GPL-2.0 */
/* One PCI function of a ConnectX card, as the core shows it to its clients. */
#ifndef CONNECTX_DEVICE_H
#define CONNECTX_DEVICE_H

#include <linux/bitops.h>
#include <linux/iopoll.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/pci.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include <connectx/caps.h>

struct cx_family;

struct cx_identity {
	const char *name;
	const struct cx_family *family;	/* NULL if it was not built */
	u32 hw_id;			/* revision << 16 | chip; 0 if unknown */
	u16 device;			/* PCI device ID */
	bool vf;
};

/**
 * DOC: Device states
 *
 * A function goes from DOWN through STARTING to UP, and back through STOPPING.
 * cx_fail_and_reset() moves it from any of the last three to DEAD, after taking away its
 * right to DMA, and only the end of teardown leads from there to DOWN.
 *
 * On a dead card every wait ends, commands fail at once, and destroying an
 * object only frees its host memory, which the card can no longer reach.
 * Recovery is a teardown and a new bring-up, so a client never sees a dead card
 * come back to life: it is suspended first.
 */
enum cx_state {
	CX_DOWN,
	CX_STARTING,
	CX_UP,
	CX_STOPPING,
	CX_DEAD,
};

enum cx_object_kind {
	CX_OBJECT_QP,
	CX_OBJECT_CQ,
	CX_OBJECT_SRQ,
	CX_OBJECT_KINDS
};

/* Each family's device starts with this. */
struct cx_dev {
	struct pci_dev *pdev;		/* NULL in unit tests */
	const struct cx_identity *id;
	u32 hw_id;			/* as read from the card; 0 if it was not */
	struct cx_caps caps;
	unsigned long active_ports;	/* bit N: port N is usable */
	unsigned int comp_vectors;
	u32 firmware_pages;		/* host memory lent to the card, in 4 KiB */

	/* The rest is the core's own; clients use the functions. */
	enum cx_state state;
	spinlock_t state_lock;		/* held to change @state */
	unsigned int steps_done;
	atomic_t removals;		/* see cx_begin_removal() */
	unsigned long last_pulse;	/* see cx_note_pulse() */
	bool answered;			/* see cx_note_answer() */
	bool needs_reset;		/* it may still hold addresses that are free */
	bool was_reset;			/* and has not been taken down since */
	struct cx_service *service;
	struct cx_health *health;
	struct pci_saved_state *config;

	struct cx_port *ports;
	unsigned int port_slots;
	struct list_head pages;
	char refusal[160];

	unsigned int irqs;
	struct cx_vector *vectors;
	bool separate_user_eqs;
	u32 overflowed_eqn;		/* plus 1; for the next health check */
	struct mutex comp_lock;		/* protects the next two, and each cqs */
	struct list_head comp_eqs;
	unsigned int extra_eqs;		/* left beyond one for each vector */
	struct mutex eqs_lock;		/* never held across a command */
	struct list_head eqs;		/* every open event queue */
	struct xarray objects[CX_OBJECT_KINDS];
	struct atomic_notifier_head listeners;

	struct dma_pool *db_pool;
	struct cx_adev *eth;
	struct cx_adev *ib;
	struct cx_last_start *last_start;
	struct cx_links *links;
	struct cx_devlink *devlink;
	struct cx_port_types *port_types;
	struct dentry *debugfs;
};

#define cx_err(cx, ...)		dev_err(&(cx)->pdev->dev, __VA_ARGS__)
#define cx_warn(cx, ...)	dev_warn(&(cx)->pdev->dev, __VA_ARGS__)
#define cx_info(cx, ...)	dev_info(&(cx)->pdev->dev, __VA_ARGS__)
#define cx_dbg(cx, ...)		dev_dbg(&(cx)->pdev->dev, __VA_ARGS__)
/* For whatever a process or the card can cause at will. */
#define cx_warn_limited(cx, ...) \
	dev_warn_ratelimited(&(cx)->pdev->dev, __VA_ARGS__)

static inline bool cx_has(const struct cx_dev *dev, enum cx_feature feature)
{
	return dev->caps.features & BIT_ULL(feature);
}

/* The only way to a port. NULL if the card has none of that number. */
static inline struct cx_port *cx_port(const struct cx_dev *dev, u32 number)
{
	if (number < 1 || number > min(dev->caps.num_ports, dev->port_slots))
		return NULL;
	return &dev->ports[number - 1];
}

static inline struct cx_port *cx_next_port(const struct cx_dev *dev, u32 after)
{
	return cx_port(dev, find_next_bit(&dev->active_ports, CX_MAX_PORTS + 1,
					  after + 1));
}

#define cx_for_each_active_port(dev, port) \
	for (port = cx_next_port(dev, 0); port; \
	     port = cx_next_port(dev, port->number))

static inline bool cx_dead(const struct cx_dev *dev)
{
	/* Pairs with cx_fail_and_reset(): whoever sees DEAD may free DMA memory. */
	return smp_load_acquire(&dev->state) == CX_DEAD;
}

/*
 * Declares the card dead, once, from any context, and has it recovered. @fmt
 * completes "the card has failed: ", with no newline.
 */
__printf(2, 3) void cx_fail_and_reset(struct cx_dev *dev, const char *fmt, ...);

/* cx_dead(), after first failing a card that has left the bus. */
bool cx_gone(struct cx_dev *dev);

/*
 * Call with the result of a command that takes memory away from the card. If
 * that failed, the card is failed, so the memory may be freed either way.
 */
void cx_reset_on_error(struct cx_dev *dev, int err, const char *what);

/*
 * These enclose a removal. Firmware that shows life gets its usual time. If it
 * shows none, any wait ends after CX_REMOVAL_MS, and the card is reset.
 */
#define CX_REMOVAL_MS	5000

static inline void cx_begin_removal(struct cx_dev *dev)
{
	if (atomic_inc_return(&dev->removals) == 1)
		WRITE_ONCE(dev->answered, false);
}

static inline void cx_end_removal(struct cx_dev *dev)
{
	atomic_dec(&dev->removals);
}

/*
 * The two ways to wait. Each yields 0 once @cond holds, -ENODEV if the card
 * dies or is removed first, and -ETIMEDOUT after @timeout_ms. @cond may have
 * effects: it is not tried again once it has held. Its last try comes after the
 * deadline, so a task that was kept from running does not blame the card.
 */
#define __cx_wait(dev, attempt, pause, timeout_ms) ({			\
	unsigned long __start = jiffies;				\
	int __verdict = 0;						\
	bool __met;							\
	while (!(__met = (attempt)) && !__verdict) {			\
		pause;							\
		__verdict = cx_wait_verdict(dev, __start, timeout_ms);	\
	}								\
	__met ? 0 : __verdict;						\
})

#define cx_poll(dev, cond, sleep_us, timeout_ms) \
	__cx_wait(dev, cond, fsleep(sleep_us), timeout_ms)

/* @cond is also tried every CX_WAIT_SLICE, which covers a lost interrupt. */
#define CX_WAIT_SLICE	(HZ / 10)
#define cx_wait(dev, wq, cond, timeout_ms) \
	__cx_wait(dev, wait_event_timeout(wq, cond, CX_WAIT_SLICE), (void)0, timeout_ms)

int cx_wait_verdict(struct cx_dev *dev, unsigned long start, unsigned int timeout_ms);

#endif
