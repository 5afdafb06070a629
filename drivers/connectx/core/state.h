/* SPDX-License-Identifier: GPL-2.0 */
/* What the core keeps of a function, and its clients do not see. */
#ifndef CX_CORE_STATE_H
#define CX_CORE_STATE_H

#include <net/devlink.h>

#include <connectx/device.h>
#include <connectx/event.h>
#include <connectx/sriov.h>

/**
 * DOC: Device states
 *
 * A function goes from DOWN through STARTING to UP, and back through STOPPING.
 * cx_fail_and_reset() moves it from any of the last three to DEAD, after taking
 * away its right to DMA, and only the end of teardown leads from there to DOWN.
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

/* What lasts for one start of firmware. It is zeroed for each, as the family's part is. */
struct cx_start {
	struct dma_pool *db_pool;

	unsigned int irqs;
	struct cx_vector *vectors;
	struct mutex eqs_lock;		/* never held across a command */
	struct list_head eqs;		/* every open event queue */
	u32 overflowed_eqn;		/* plus 1; for the next health check */
	bool separate_user_eqs;
	struct mutex comp_lock;		/* protects the next two, and each cqs */
	struct list_head comp_eqs;
	unsigned int extra_eqs;		/* left beyond one for each vector */
	struct xarray objects[CX_OBJECT_KINDS];

	struct cx_links *links;
	const __be32 __iomem *timer;	/* the high and the low word of its cycles */
	struct devlink_port *devlink_ports[CX_MAX_PORTS];
	bool described;			/* devlink may show the capabilities */
};

/* Those with only port 1 come first, then those with only port 2, then those with all. */
#define CX_VF_PORTS	2

struct cx_vf_counts {
	u16 all;
	u16 only_on[CX_VF_PORTS];
};

/* The one port that a virtual function has, or 0 if it has all. */
static inline u32 cx_vf_only_port(const struct cx_vf_counts *counts, u16 vf)
{
	if (vf < counts->only_on[0])
		return 1;
	return vf < counts->only_on[0] + counts->only_on[1] ? 2 : 0;
}

/* Where the settings are, in a family that has them for each port. */
static inline u16 cx_vf_place(u16 vf, u32 port)
{
	return vf * CX_VF_PORTS + port - 1;
}

struct cx_vfs {
	struct mutex lock;		/* protects the rest, and the family's part; inside RTNL */
	struct cx_vf_settings *settings;	/* for as many as there can be */
	struct cx_vf_counts counts;	/* change under the device's lock too */
	bool running;			/* this start of firmware has them */
};

/* What lasts from bind to unbind. */
struct cx_core {
	unsigned int bind_steps_done;
	struct cx_step *steps;		/* of a start */
	unsigned int num_steps;
	unsigned int steps_done;
	bool awaits_turn;		/* its clients wait for the cards before it */
	bool refused;			/* it is let go because it would not start */

	spinlock_t state_lock;		/* held to change @state */
	enum cx_state state;
	/* For the listeners to CX_EVENT_FATAL, which run under that lock. */
	struct {
		const char *reason;	/* NULL if the card is not to blame */
		bool was_up;
	} death;
	atomic_t removals;		/* see cx_begin_removal() */
	unsigned long last_pulse;	/* see cx_note_pulse() */
	bool answered;			/* see cx_note_answer() */
	bool needs_reset;		/* it may still hold addresses that are free */
	bool was_reset;			/* and has not been taken down since */

	spinlock_t listeners_lock;	/* held while they run */
	struct list_head listeners;

	/* Of the last start, and kept after it for reports. */
	u32 hw_id;			/* as read from the card; 0 if it was not */
	struct list_head pages;
	char refusal[160];
	struct cx_last_start *last_start;

	struct pci_saved_state *config;
	struct cx_service *service;
	struct cx_health *health;
	struct cx_clock *clock;		/* from the first start that finds one */
	struct devlink *devlink;
	struct devlink_health_reporter *reporter;
	struct cx_port_types *port_types;
	struct cx_vfs vfs;
	struct dentry *debugfs;
	struct cx_adev *eth;
	struct cx_adev *ib;

	struct cx_start start;
	/* The family's part follows it. */
	struct cx_dev dev;
};

static inline struct cx_core *cx_core(const struct cx_dev *dev)
{
	return (struct cx_core *)container_of(dev, const struct cx_core, dev);
}

static inline struct cx_start *cx_start(const struct cx_dev *dev)
{
	return &cx_core(dev)->start;
}

static inline bool cx_dev_started(const struct cx_dev *dev)
{
	return READ_ONCE(cx_core(dev)->steps_done) == cx_core(dev)->num_steps;
}

static inline struct devlink *cx_devlink(const struct cx_dev *dev)
{
	return cx_core(dev)->devlink;
}

static inline struct cx_dev *cx_devlink_owner(struct devlink *devlink)
{
	return *(struct cx_dev **)devlink_priv(devlink);
}

/* The devlink instance's lock, under which the function starts and stops. */
static inline void cx_lock(struct cx_dev *dev)
{
	devl_lock(cx_devlink(dev));
}

static inline void cx_unlock(struct cx_dev *dev)
{
	devl_unlock(cx_devlink(dev));
}

/* How long a removal waits for firmware that shows no life. */
#define CX_REMOVAL_MS	5000

bool cx_other_is_leaving(const struct cx_dev *dev);

/* Firmware's health counter has moved. That shows life for CX_REMOVAL_MS. */
static inline void cx_note_pulse(struct cx_dev *dev)
{
	WRITE_ONCE(cx_core(dev)->last_pulse, jiffies);
}

/*
 * Firmware that has no moving counter has answered a command. Nothing tells a slow
 * command from a freeze then, so an answer during a removal counts for all of it.
 */
static inline void cx_note_answer(struct cx_dev *dev)
{
	WRITE_ONCE(cx_core(dev)->answered, true);
}

/* For all work that starts or stops functions or their clients. */
extern struct workqueue_struct *cx_service_queue;

bool cx_change_state(struct cx_dev *dev, enum cx_state from, enum cx_state to);
bool cx_start_is_cancelled(struct cx_dev *dev);
const char *cx_state_name(const struct cx_dev *dev);

#endif
