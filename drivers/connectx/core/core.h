/* SPDX-License-Identifier: GPL-2.0 */
/* Between the common half of the core and the two families. */
#ifndef CX_CORE_H
#define CX_CORE_H

#include <linux/async.h>
#include <linux/ktime.h>

#include <connectx/device.h>
#include <connectx/dma.h>
#include <connectx/event.h>
#include <connectx/link.h>

#include "compat/compat.h"
#include "core/decode.h"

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

struct cx_family {
	const char *name;		/* "mlx4" or "mlx5" */
	size_t dev_size;		/* its device starts with struct cx_dev */
	bool drives_vfs;
	resource_size_t bar_size[3];	/* the least that BAR N needs, or 0 */

	/* They start with the BARs claimed and the DMA masks set. */
	const struct cx_step *steps;
	unsigned int num_steps;

	/*
	 * Pure: reads the stored pages and dev->id; fills dev->caps, the ports
	 * and the family's own capabilities. Called by cx_decode_caps().
	 */
	int (*decode)(struct cx_dev *dev);

	/* In an entry's last byte before caps.entry_pad; set in a new ring. */
	u8 eqe_owner_mask;
	/* The event queues that the family opens for itself. */
	unsigned int control_eqs;
	/* Gives eq->buf to firmware; sets eq->number and eq->doorbell. */
	int (*eq_create)(struct cx_eq *eq);
	void (*eq_destroy)(struct cx_eq *eq);
	/* Tells the card eq->head; with @arm, asks for the next interrupt. */
	void (*eq_ring)(struct cx_eq *eq, bool arm);
	/* Handles one entry, with eq->lock held and interrupts off. */
	void (*eq_event)(struct cx_eq *eq, const void *entry);

	/* Names the interrupt of MSI-X entry @vector. */
	void (*irq_name)(struct cx_dev *dev, unsigned int vector, char *name, size_t size);

	/* Optional: lowers the INTx pin. Without it, the family needs MSI-X. */
	void (*clear_intx)(struct cx_dev *dev);

	/* Called once a second from cx_health_start() on. It may call cx_fail_and_reset(). */
	void (*check_health)(struct cx_dev *dev);

	/* Of an Ethernet port: fills up, mbps and lanes. The core keeps the answer. */
	int (*query_link)(struct cx_dev *dev, const struct cx_port *port,
			  struct cx_link *link);
	/* Optional: the N of a physical function's netdev name, "...npN". */
	unsigned int (*port_label)(struct cx_dev *dev, const struct cx_port *port);

	/*
	 * Optional, for ports that can be either type. @types has an entry for
	 * each port, from 0, that the port supports. plan_ports() replaces each
	 * CX_PORT_AUTO with the port's present type, and answers what the card
	 * cannot do with cx_refuse(); it asks and changes nothing. apply_ports()
	 * runs with no client attached and the new types in the port table.
	 * sense_port() may take seconds, and gives CX_PORT_NONE if it is unsure.
	 */
	int (*plan_ports)(struct cx_dev *dev, u8 *types);
	int (*apply_ports)(struct cx_dev *dev);
	u8 (*sense_port)(struct cx_dev *dev, const struct cx_port *port);
};

extern const struct cx_family cx_mlx4_family;
extern const struct cx_family cx_mlx5_family;

/* identity.c */
const struct cx_identity *cx_identify(u16 device, u8 revision);
/* For a family that could read the hardware ID word. It may refine dev->id. */
void cx_set_hw_id(struct cx_dev *dev, u32 word);

/* device.c */
struct cx_dev *cx_dev_alloc(const struct cx_identity *id);
void cx_dev_free(struct cx_dev *dev);
int cx_dev_start(struct cx_dev *dev);
void cx_dev_stop(struct cx_dev *dev);
bool cx_dev_started(const struct cx_dev *dev);
const char *cx_state_name(const struct cx_dev *dev);
/* The administrator's timeout for a command, if there is one. */
unsigned int cx_command_timeout(unsigned int usual_ms);
/*
 * Sleeps before a refused command is sent again, longer each time. Returns false
 * once that has gone on for a second. @tries starts at 0.
 */
bool cx_back_off(unsigned int *tries);

/* Firmware's health counter has moved. That shows life for CX_REMOVAL_MS. */
static inline void cx_note_pulse(struct cx_dev *dev)
{
	WRITE_ONCE(dev->last_pulse, jiffies);
}

/*
 * Firmware that has no moving counter has answered a command. Nothing tells a slow
 * command from a freeze then, so an answer during a removal counts for all of it.
 */
static inline void cx_note_answer(struct cx_dev *dev)
{
	WRITE_ONCE(dev->answered, true);
}

/* service.c */
enum cx_hold {
	CX_HOLD_SUSPEND,
	CX_HOLD_RESET,
	CX_HOLD_PCI_ERROR,
	CX_HOLD_REMOVAL,
};

extern struct workqueue_struct *cx_service_queue;

int cx_service_create(struct cx_dev *dev);
void cx_service_destroy(struct cx_dev *dev);
int cx_service_start(struct cx_dev *dev);
void cx_service_fork(struct cx_dev *dev);
int cx_service_join(struct cx_dev *dev);
int cx_service_take_turn(struct cx_dev *dev);
int cx_service_recover(struct cx_dev *dev, bool by_hand);
void cx_service_hold(struct cx_dev *dev, enum cx_hold why);
void cx_service_release(struct cx_dev *dev, enum cx_hold why);
int cx_service_reload_down(struct cx_dev *dev);
int cx_service_reload_up(struct cx_dev *dev);

/* health.c. A family lists cx_health_start() as soon as firmware can be watched. */
#define CX_REASON_LEN	128
#define CX_REPORT_WORDS	16

struct seq_file;

int cx_health_create(struct cx_dev *dev);
void cx_health_flush(struct cx_dev *dev);
void cx_health_destroy(struct cx_dev *dev);
int cx_health_start(struct cx_dev *dev);
void cx_health_stop(struct cx_dev *dev);
void cx_health_keep_report(struct cx_dev *dev, const void __iomem *buffer, unsigned int words);
void cx_health_failed(struct cx_dev *dev, const char *reason, bool was_up);
void cx_health_recovered(struct cx_dev *dev, bool unattended);
void cx_health_out_of_service(struct cx_dev *dev, const char *why);
bool cx_health_keeps_failing(struct cx_dev *dev);
void cx_health_show(struct cx_dev *dev, struct seq_file *s);

/* function.c */
bool cx_pci_present(struct cx_dev *dev);
/* Gives configuration space back what a reset took, but not the right to DMA. */
void cx_pci_restore(struct cx_dev *dev);
void cx_pci_forget_error(struct cx_dev *dev);
int cx_pci_start(struct cx_dev *dev);
void cx_pci_stop(struct cx_dev *dev);
/*
 * A step of each family, as late as it can be: a card that was left running
 * still has keys to memory that is now someone else's.
 */
int cx_allow_dma(struct cx_dev *dev);

/* dma.c */
int cx_db_pool_start(struct cx_dev *dev);
void cx_db_pool_stop(struct cx_dev *dev);

/*
 * eq.c. A family lists cx_vectors_start() among its steps, after its last
 * cx_decode_caps() and any reset, and before it opens an event queue.
 */
#define CX_EQ_SPARE	128	/* entries that are handled but not yet reported */

int cx_vectors_start(struct cx_dev *dev);
void cx_vectors_stop(struct cx_dev *dev);
/*
 * Opens and arms a queue for @events on the control vector, with room for
 * @entries unhandled ones, or as many as the card allows. @eq starts zeroed.
 */
int cx_eq_open(struct cx_dev *dev, struct cx_eq *eq, u32 entries, u64 events);
void cx_eq_close(struct cx_eq *eq);
/* Does what the interrupt does, from a task. Returns the entries seen. */
unsigned int cx_eq_poll(struct cx_eq *eq);
void cx_eqs_poll(struct cx_dev *dev);
/* For a family that hears of an overflow, in any context. */
void cx_eq_overflowed(struct cx_dev *dev, u32 eqn);

/* comp_eq.c */
void cx_comp_eqs_stop(struct cx_dev *dev);

/* event.c. Events for an object that is not published are dropped. */
void cx_object_event(struct cx_dev *dev, enum cx_object_kind kind, u32 number,
		     enum cx_object_event event);
void cx_cqs_fail(struct cx_eq *eq);
void cx_objects_stop(struct cx_dev *dev);

/* devlink.c */
struct devlink;

int cx_devlink_create(struct cx_dev *dev);
void cx_devlink_destroy(struct cx_dev *dev);
struct devlink *cx_devlink(struct cx_dev *dev);
/* The instance's lock, under which the function starts and stops. */
void cx_lock(struct cx_dev *dev);
void cx_unlock(struct cx_dev *dev);
int cx_devlink_start(struct cx_dev *dev);
void cx_devlink_stop(struct cx_dev *dev);
void cx_devlink_follow_netdev(struct cx_dev *dev, u32 port, struct net_device *netdev,
			      bool attached);
void cx_devlink_show_types(struct cx_dev *dev, bool show);

/* port_type.c */
int cx_port_types_create(struct cx_dev *dev);
void cx_port_types_destroy(struct cx_dev *dev);
int cx_port_types_start(struct cx_dev *dev);
void cx_port_types_stop(struct cx_dev *dev);
int cx_port_set_type(struct cx_dev *dev, u32 number, enum cx_port_type type);
u32 cx_port_ib_mtu(struct cx_dev *dev, const struct cx_port *port);

/* link.c */
int cx_links_start(struct cx_dev *dev);
void cx_links_stop(struct cx_dev *dev);

/* clients.c */
int cx_clients_resume(struct cx_dev *dev);
void cx_clients_suspend(struct cx_dev *dev);
void cx_clients_remove(struct cx_dev *dev);

/* changes.c */
int cx_report_changes(struct cx_dev *dev);

/* unload.c */
void cx_for_devices_in_parallel(const struct device_driver *driver, async_func_t run);

/* debugfs.c */
extern const char * const cx_feature_names[CX_F_COUNT];

void cx_debugfs_init(void);
void cx_debugfs_exit(void);
void cx_debugfs_create(struct cx_dev *dev);
void cx_debugfs_destroy(struct cx_dev *dev);
/* Takes over the pages of a function that is let go because it would not start. */
void cx_debugfs_keep_pages(struct cx_dev *dev);
int cx_debugfs_start(struct cx_dev *dev);
void cx_debugfs_stop(struct cx_dev *dev);

/*
 * Fires the tracepoint for a command that was posted at @start. @status is
 * firmware's, or a negative errno if there was no answer.
 */
void cx_trace_command(struct cx_dev *dev, u16 opcode, u16 modifier, int status,
		      u32 syndrome, ktime_t start);

#endif
