/* SPDX-License-Identifier: GPL-2.0 */
/* One PCI function of a ConnectX card, as the core shows it to its clients. */
#ifndef CONNECTX_DEVICE_H
#define CONNECTX_DEVICE_H

#include <linux/bitops.h>
#include <linux/iopoll.h>
#include <linux/mutex.h>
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
 * struct cx_dev - a PCI function. Each family's device starts with this.
 * @pdev: NULL in unit tests
 * @id: the chip
 * @dead: see cx_dead()
 * @caps: like all that follows, learnt anew at each start of firmware
 * @ports: see cx_port()
 * @port_slots: the length of @ports
 * @active_ports: bit N: port N is usable
 * @comp_vectors: the completion vectors that a CQ can name
 * @firmware_pages: host memory lent to the card, in units of 4 KiB
 */
struct cx_dev {
	struct pci_dev *pdev;
	const struct cx_identity *id;
	bool dead;

	struct cx_caps caps;
	struct cx_port *ports;
	unsigned int port_slots;
	unsigned long active_ports;
	unsigned int comp_vectors;
	u32 firmware_pages;
};

#define cx_err(cx, ...)		dev_err(&(cx)->pdev->dev, __VA_ARGS__)
#define cx_warn(cx, ...)	dev_warn(&(cx)->pdev->dev, __VA_ARGS__)
#define cx_info(cx, ...)	dev_info(&(cx)->pdev->dev, __VA_ARGS__)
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
	/* Pairs with cx_fail_and_reset(): whoever sees this may free DMA memory. */
	return smp_load_acquire(&dev->dead);
}

__printf(2, 3) void cx_fail_and_reset(struct cx_dev *dev, const char *fmt, ...);
void cx_reset_on_error(struct cx_dev *dev, int err, const char *what);
bool cx_gone(struct cx_dev *dev);
void cx_begin_removal(struct cx_dev *dev);
void cx_end_removal(struct cx_dev *dev);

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
