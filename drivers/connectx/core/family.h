/* SPDX-License-Identifier: GPL-2.0 */
/* What a family gives the common half of the core. */
#ifndef CX_CORE_FAMILY_H
#define CX_CORE_FAMILY_H

#include <linux/timecounter.h>

#include <connectx/device.h>
#include <connectx/event.h>
#include <connectx/link.h>
#include <connectx/sriov.h>

struct cx_vf_counts;

/**
 * DOC: Bring-up
 *
 * Bring-up is one ordered table of steps, each with its undo: the common steps
 * that prepare the PCI function, then the family's, then the common ones that
 * attach the clients. A step that fails cleans up after itself, and the steps
 * before it are undone in reverse. Removal and shutdown undo them all. An undo
 * cannot fail, and must work on a dead card.
 *
 * A step that returns -EPROBE_DEFER is tried again later, and those before it
 * stay done. After -ERESTART they are all undone, and bring-up starts afresh.
 */
struct cx_step {
	const char *name;			/* completes "cannot ..." */
	int (*start)(struct cx_dev *dev);	/* either may be NULL */
	void (*stop)(struct cx_dev *dev);
};

/**
 * struct cx_sriov_ops - a physical function's duties. All but @check and @pages have vfs.lock.
 * @check: optional; answers counts that the card cannot have with cx_refuse(). A family
 *	that has it gives out each port by itself, and needs a new start of firmware
 *	for new counts. Its settings are for each port, so @vf is then a cx_vf_place().
 * @start: makes firmware ready for @count virtual functions, with their settings
 * @stop: takes them away, and their memory back
 * @apply: makes the card match @to, from whatever the last call left
 * @read_stats: adds to @stats
 * @pages: optional; the host memory that firmware holds for one, in units of 4 KiB
 */
struct cx_sriov_ops {
	int (*check)(struct cx_dev *dev, const struct cx_vf_counts *counts);
	int (*start)(struct cx_dev *dev, u16 count, const struct cx_vf_settings *settings);
	void (*stop)(struct cx_dev *dev);
	int (*apply)(struct cx_dev *dev, u16 vf, const struct cx_vf_settings *to);
	int (*read_stats)(struct cx_dev *dev, u16 vf, struct ifla_vf_stats *stats);
	u32 (*pages)(struct cx_dev *dev, u16 vf);
};

/**
 * struct cx_family - one kind of firmware
 * @name: "mlx4" or "mlx5"
 * @dev_size: of its device, which starts with &struct cx_dev. The rest is zeroed
 *	for each start.
 * @sriov: optional; virtual functions can be made
 * @bar_size: the least that BAR N needs, or 0
 * @steps: they start with the BARs claimed and the DMA masks set
 * @num_steps: of @steps
 * @decode: does no I/O. Reads the stored pages and dev->id, and fills dev->caps,
 *	the ports and the family's own capabilities.
 * @eqe_owner_mask: in an entry's last byte before caps.entry_pad; set in a new ring
 * @control_eqs: the event queues that the family opens for itself
 * @eq_create: gives eq->buf to firmware, and sets eq->number and eq->doorbell
 * @eq_destroy: takes it back
 * @eq_ring: tells the card eq->head, and may ask for the next interrupt
 * @eq_event: handles one entry, with eq->lock held and interrupts off
 * @irq_name: names the interrupt of an MSI-X entry
 * @clear_intx: optional; lowers the INTx pin. Without it, the family needs MSI-X.
 * @check_health: called once a second from cx_health_start() on
 * @clock_name: of its PTP clock
 * @clock_bits: of a timestamp, as far as they are known to count
 * @clock_changed: optional; hears each new account of the time, with interrupts off
 * @query_link: of an Ethernet port; fills up, mbps and lanes. The core keeps the answer.
 * @port_label: optional; the N of a physical function's netdev name, "...npN"
 * @plan_ports: optional, with the next two, for ports that can be either type.
 *	Gets a supported type for each port, from 0. Replaces each CX_PORT_AUTO with
 *	the port's present type, and answers what the card cannot do with
 *	cx_refuse(). It asks and changes nothing.
 * @apply_ports: runs with the clients suspended and the new types in the port table
 * @sense_port: may take seconds, and gives CX_PORT_NONE if it is unsure
 */
struct cx_family {
	const char *name;
	size_t dev_size;
	const struct cx_sriov_ops *sriov;
	resource_size_t bar_size[3];

	const struct cx_step *steps;
	unsigned int num_steps;

	int (*decode)(struct cx_dev *dev);

	u8 eqe_owner_mask;
	unsigned int control_eqs;
	int (*eq_create)(struct cx_eq *eq);
	void (*eq_destroy)(struct cx_eq *eq);
	void (*eq_ring)(struct cx_eq *eq, bool arm);
	void (*eq_event)(struct cx_eq *eq, const void *entry);
	void (*irq_name)(struct cx_dev *dev, unsigned int vector, char *name, size_t size);
	void (*clear_intx)(struct cx_dev *dev);

	void (*check_health)(struct cx_dev *dev);

	const char *clock_name;
	u8 clock_bits;
	void (*clock_changed)(struct cx_dev *dev, const struct timecounter *time);

	int (*query_link)(struct cx_dev *dev, const struct cx_port *port,
			  struct cx_link *link);
	unsigned int (*port_label)(struct cx_dev *dev, const struct cx_port *port);

	int (*plan_ports)(struct cx_dev *dev, u8 *types);
	int (*apply_ports)(struct cx_dev *dev);
	u8 (*sense_port)(struct cx_dev *dev, const struct cx_port *port);
};

extern const struct cx_family cx_mlx4_family;
extern const struct cx_family cx_mlx4_vf_family;
extern const struct cx_family cx_mlx5_family;

#endif
