/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the core offer each other and the families. Each file calls
 * only those that are listed above it.
 */
#ifndef CX_CORE_H
#define CX_CORE_H

#include <linux/async.h>
#include <linux/ktime.h>

#include <connectx/dma.h>

#include "compat/compat.h"
#include "core/decode.h"
#include "core/family.h"
#include "core/state.h"

/* listener.c */
void cx_notify(struct cx_dev *dev, enum cx_event event, struct cx_port *port);

/* state.c: see state.h */

/* decode.c: see decode.h */

/* caps.c: see decode.h */

/* identity.c */
const struct cx_identity *cx_identify(u16 device, u8 revision);
/* For a family that could read the hardware ID word. It may refine dev->id. */
void cx_set_hw_id(struct cx_dev *dev, u32 word);

/* command.c */
/* The administrator's timeout for a command, if there is one. */
unsigned int cx_command_timeout(unsigned int usual_ms);
/*
 * Sleeps before a refused command is sent again, longer each time. Returns false
 * once that has gone on for a second. @tries starts at 0.
 */
bool cx_back_off(unsigned int *tries);
/* The time, or 0 if nobody traces commands. */
ktime_t cx_trace_start(void);
/*
 * Fires the tracepoint for a command that was posted at @start, which is from
 * cx_trace_start(). @status is firmware's, or a negative errno if there was no answer.
 */
void cx_trace_command(struct cx_dev *dev, u16 opcode, u16 modifier, int status,
		      u32 syndrome, ktime_t start);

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

/* event.c. Events for an object that is not published are dropped. */
void cx_object_event(struct cx_dev *dev, enum cx_object_kind kind, u32 number,
		     enum cx_object_event event);
void cx_cqs_fail(struct cx_eq *eq);
void cx_objects_stop(struct cx_dev *dev);

static inline bool cx_object_exists(struct cx_dev *dev, enum cx_object_kind kind, u32 number)
{
	return xa_load(&cx_start(dev)->objects[kind], number);
}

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
void cx_eq_release(struct cx_eq *eq);
/* For a family that hears of an overflow, in any context. */
void cx_eq_overflowed(struct cx_dev *dev, u32 eqn);

/* comp_eq.c */
void cx_comp_eqs_stop(struct cx_dev *dev);
/* For a control queue that few users need, and that so takes the place of one for completions. */
int cx_extra_eq_open(struct cx_dev *dev, struct cx_eq *eq, u32 entries, u64 events);
void cx_extra_eq_close(struct cx_eq *eq);

/* health.c. A family lists cx_health_start() as soon as firmware can be watched. */
#define CX_REASON_LEN	128
#define CX_REPORT_WORDS	16
#define CX_DRILL	"the administrator asked for a drill"

struct cx_health_record {
	u32 failures;
	u32 recoveries;
	char last_failure[CX_REASON_LEN];
	/* In hexadecimal, as firmware last wrote it. */
	char firmware_report[CX_REPORT_WORDS * sizeof("01234567")];
};

int cx_health_create(struct cx_dev *dev);
void cx_health_destroy(struct cx_dev *dev);
int cx_health_start(struct cx_dev *dev);
void cx_health_stop(struct cx_dev *dev);
void cx_health_keep_report(struct cx_dev *dev, const void __iomem *buffer, unsigned int words);
void cx_health_note_outage(struct cx_dev *dev);
bool cx_health_note_start(struct cx_dev *dev);
bool cx_health_keeps_failing(struct cx_dev *dev);
void cx_health_read(struct cx_dev *dev, struct cx_health_record *record);

/* clock.c. A family whose card has a clock sets cx_start(dev)->timer in one of its steps. */
int cx_clock_start(struct cx_dev *dev);
void cx_clock_stop(struct cx_dev *dev);
void cx_clock_destroy(struct cx_dev *dev);

/* debugfs.c */
extern const char * const cx_feature_names[CX_F_COUNT];

void cx_debugfs_init(void);
void cx_debugfs_exit(void);
int cx_debugfs_create(struct cx_dev *dev);
void cx_debugfs_destroy(struct cx_dev *dev);
int cx_debugfs_start(struct cx_dev *dev);
void cx_debugfs_stop(struct cx_dev *dev);

/* changes.c */
void cx_forget_changes(struct cx_dev *dev);
int cx_report_changes(struct cx_dev *dev);

/* unload.c */
void cx_for_devices_in_parallel(const struct device_driver *driver, async_func_t run);

/* link.c */
int cx_links_start(struct cx_dev *dev);
void cx_links_stop(struct cx_dev *dev);
void cx_devlink_show_types(struct cx_dev *dev, bool show);

/* sriov.c */
int cx_vfs_start(struct cx_dev *dev);
void cx_vfs_stop(struct cx_dev *dev);
int cx_vfs_create(struct cx_dev *dev, const struct cx_vf_counts *counts);
void cx_vfs_destroy(struct cx_dev *dev);

/* clients.c */
int cx_clients_resume(struct cx_dev *dev);
void cx_clients_suspend(struct cx_dev *dev);
void cx_clients_remove(struct cx_dev *dev);

/* port_type.c */
int cx_port_types_create(struct cx_dev *dev);
void cx_port_types_destroy(struct cx_dev *dev);
int cx_port_types_start(struct cx_dev *dev);
void cx_port_types_stop(struct cx_dev *dev);
int cx_port_set_type(struct cx_dev *dev, u32 number, enum cx_port_type type);
u32 cx_port_ib_mtu(struct cx_dev *dev, const struct cx_port *port);

/* devlink_port.c */
int cx_devlink_ports_start(struct cx_dev *dev);
void cx_devlink_ports_stop(struct cx_dev *dev);
int cx_devlink_port_type_set(struct devlink_port *devlink_port, enum devlink_port_type to);

/* device.c */
struct cx_dev *cx_dev_alloc(const struct cx_identity *id);
void cx_dev_free(struct cx_dev *dev);
int cx_dev_start(struct cx_dev *dev);
void cx_dev_stop(struct cx_dev *dev);

/* service.c */
enum cx_hold {
	CX_HOLD_SUSPEND,
	CX_HOLD_RESET,
	CX_HOLD_PCI_ERROR,
	CX_HOLD_REMOVAL,
};

#define CX_REPORTER	"fw_fatal"

int cx_service_create(struct cx_dev *dev);
void cx_service_destroy(struct cx_dev *dev);
int cx_service_start(struct cx_dev *dev);
void cx_service_fork(struct cx_dev *dev);
int cx_service_join(struct cx_dev *dev);
void cx_service_end(struct cx_dev *dev);
int cx_service_recover(struct cx_dev *dev, bool by_hand);
void cx_service_hold(struct cx_dev *dev, enum cx_hold why);
void cx_service_release(struct cx_dev *dev, enum cx_hold why);
int cx_service_reload_down(struct cx_dev *dev);
int cx_service_reload_up(struct cx_dev *dev);

/* num_vfs.c */
int cx_vfs_configure(struct pci_dev *pdev, int count);
void cx_vfs_follow_parameter(struct cx_dev *dev);

/* reporter.c */
int cx_reporter_create(struct cx_dev *dev);
void cx_reporter_destroy(struct cx_dev *dev);

/* devlink.c */
int cx_devlink_create(struct cx_dev *dev);
void cx_devlink_destroy(struct cx_dev *dev);
int cx_devlink_register(struct cx_dev *dev);
void cx_devlink_unregister(struct cx_dev *dev);

/* pci.c: the module itself */

#endif
