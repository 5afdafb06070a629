/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The firmware of one mlx5 function.
 *
 * A driver reaches it through BAR0, which holds the initialisation segment
 * (segment.c) and the doorbell pages (uar.c). Commands arrive by the command
 * queue (cmdq.c) and all pass through dispatch.c, on their way to the file that
 * owns their kind of object. Work is done by the engine; send.c, receive.c,
 * umr.c and cqe.c give it this family's formats.
 */
#ifndef CXEMU_MLX5_HCA_H
#define CXEMU_MLX5_HCA_H

#include "caps.h"
#include "core/card.h"
#include "engine/engine.h"
#include "fabric/port.h"
#include "memic.h"
#include "nic.h"
#include "object.h"
#include "sriov.h"

#define HCA_PAGE_SHIFT		12
#define HCA_PAGE_SIZE		BIT(HCA_PAGE_SHIFT)
#define HCA_MAX_COMMANDS	32
#define HCA_EVENT_TYPES		64

struct command;
struct hca_eq;

/* Bits, so that a command can name the phases in which it is allowed. */
enum hca_phase {
	PHASE_DISABLED	= BIT(0),
	PHASE_ENABLED	= BIT(1),	/* and waiting for its boot pages */
	PHASE_BOOTED	= BIT(2),
	PHASE_RUNNING	= BIT(3),	/* from INIT_HCA to TEARDOWN_HCA */
};

/* The keys that firmware makes for itself. */
enum special_key {
	KEY_RESERVED,
	KEY_NULL,
	KEY_DUMP_FILL,
	SPECIAL_KEYS,
};

/* What firmware makes of a query for all GIDs or P_Keys. */
enum whole_table {
	WHOLE_TABLE_GIVEN,
	WHOLE_TABLE_REFUSED,
	WHOLE_TABLE_FIRST_ONLY,
	WHOLE_TABLE_EMPTY,
};

struct init_segment {
	gint64 ready_at;		/* firmware is initialising until then */
	u32 queue_high;
	u8 nic_interface;
};

struct command_queue {
	u64 address;			/* 0 until the driver gives one */
	bool seen_ready;		/* the driver has since waited for firmware */
	struct command *slots[HCA_MAX_COMMANDS];	/* those not yet answered */
};

struct page_pool {
	GArray *held;			/* of addresses */
	int64_t asked;			/* the open request: to give, or below 0 to take */
	u32 asked_in_error;		/* withdrawn, or a fault's; it may be given too */
	u64 used;			/* bytes that objects occupy */
	bool grown;			/* an object has needed memory since INIT_HCA */
	bool refused;			/* the driver has just said that it has none */
	bool settling;			/* just torn down, and not yet able to return any */
	bool answered;			/* a VF's: its PF's driver has just moved some */
};

struct paging {
	GHashTable *open;		/* the faults not yet answered, by token */
	u64 raised;
	bool strays;			/* a fault has posted events that nothing caused */
};

struct gateway {
	u32 space;
	u32 counter;
	u32 semaphore;
	u32 address;
	u32 data;
};

struct hca {
	struct card *card;
	struct engine engine;
	struct hca_caps caps;
	struct init_segment segment;
	struct command_queue queue;
	struct page_pool pages;
	struct paging paging;
	struct memic memic;
	struct gateway gateway;
	struct nic nic;
	struct managed managed;
	struct shaper shaper;
	struct object *fdb;		/* the root of the embedded switch's tables */

	u32 reset_semaphore;		/* the chip's: both functions hold the same value */
	bool enabled;
	bool running;
	bool host_enabled;		/* by a BlueField's Arm side */
	bool torn_down;			/* since ENABLE_HCA */
	bool fast_teardown;		/* prepared, and waiting for the driver's signal */
	u16 issi;			/* the interface step that the driver chose */
	u64 ignored_doorbells;
	u64 user_refusals;		/* of commands that came from a process */
	char last_user_refusal[160];

	struct table objects[OBJECT_KINDS];
	struct hca_eq *event_queues[HCA_EVENT_TYPES];
	struct mkey special_keys[SPECIAL_KEYS];
};

static inline u64 hca_setting(const struct hca *hca, const char *name)
{
	return profile_number(hca->card->profile, name);
}

/* The physical function of a virtual one, and otherwise @hca itself. */
static inline struct hca *hca_physical(const struct hca *hca)
{
	return (hca->card->physical ?: hca->card)->firmware;
}

static inline struct hca *hca_of_port(const struct port *port)
{
	return port->node->card->firmware;
}

/* Function 0 is the physical one itself. NULL past its last virtual one. */
static inline struct hca *hca_function(const struct hca *hca, unsigned int number)
{
	const GPtrArray *virtuals = hca->card->virtuals;

	if (number > virtuals->len)
		return NULL;
	return (number ? (struct card *)virtuals->pdata[number - 1] : hca->card)->firmware;
}

#define for_each_virtual(vf, hca) \
	for (struct hca *vf = hca_function(hca, 1); vf; vf = hca_function(hca, vf->card->function + 1))

static inline bool hca_is_ethernet(const struct hca *hca)
{
	return CAP(hca, port_type) == MLX5_CAP_PORT_TYPE_ETH;
}

/* A BlueField's Arm side. */
static inline bool hca_is_embedded(const struct hca *hca)
{
	return hca_setting(hca, "firmware.embedded_cpu");
}

/* True also for a field with no name, which stands for no capability at all. */
static inline bool hca_announces(const struct hca *hca, const struct field *capability)
{
	return !capability->name || field_get(hca->caps.shown.current[PAGE_GENERAL], capability);
}

/* Table sizes are coded; a code that bad firmware gives is held to the largest table. */
static inline unsigned int mlx5_gid_count(const struct hca *hca)
{
	return 8 << MIN(CAP(hca, gid_table_size), 4);
}

static inline unsigned int mlx5_pkey_count(const struct hca *hca)
{
	return 128 << MIN(CAP(hca, pkey_table_size), 5);
}

/* lifecycle.c */
enum hca_phase mlx5_phase(const struct hca *hca);
/* Drops every object and page at once, judging no leak, and disables the function. */
void mlx5_halt(struct hca *hca);
void mlx5_leave_running(struct card *card, bool owned);
void mlx5_describe_adapter(const struct hca *hca, u8 *block);

/* segment.c */
#define INIT_SEGMENT_SIZE 0x3000
void mlx5_segment_reset(struct hca *hca);
u32 mlx5_segment_read(struct hca *hca, u64 offset);
void mlx5_segment_write(struct hca *hca, u64 offset, u32 value);
/* The free-running clock, in the card's own cycles. */
u64 mlx5_clock(const struct hca *hca);

/* health.c. @offset is from the start of the health buffer. */
u32 mlx5_health_read(const struct hca *hca, u64 offset);

/* dispatch.c */
bool mlx5_knows_command(const char *name);

/* uar.c */
void mlx5_uar_mark_kernels(struct object *uar);
void mlx5_uar_write(struct hca *hca, u64 offset, const u8 *data, size_t size);

/* gateway.c */
u32 mlx5_gateway_read(struct card *card, unsigned int offset);
void mlx5_gateway_write(struct card *card, unsigned int offset, u32 value);

/* cmdq.c */
void mlx5_cmdq_doorbell(struct hca *hca, u32 slots);
/* Forgets the queue, and the commands that it has not answered. */
void mlx5_cmdq_reset(struct hca *hca);
/* Runs again the commands that wait for pages, and asks for what is then due. */
void mlx5_cmdq_retry(struct hca *hca);

/* pages.c */
bool mlx5_pages_booted(const struct hca *hca);
/* How many more pages INIT_HCA needs. */
int64_t mlx5_pages_missing(const struct hca *hca);
/* Whether objects occupy more than firmware holds, so that a new one must wait. */
bool mlx5_pages_short(const struct hca *hca);
/* Asks the driver to give or take pages, if either is due. */
void mlx5_pages_balance(struct hca *hca);
/* A virtual function's stay with firmware, which offers them back. */
void mlx5_pages_drop(struct hca *hca);
void mlx5_pages_report_leaks(struct hca *hca);

/* page_fault.c */
u32 mlx5_page_fault(struct qp *qp, const struct page_fault *fault);
void mlx5_paging_start(struct hca *hca);
void mlx5_paging_stop(struct hca *hca);

/* vport.c */
void mlx5_describe_ib_vport(const struct hca *hca, const struct port *port, u8 *context);
/* Changes those bits of the capability mask in @select that are software's. */
void mlx5_port_set_capabilities(struct hca *hca, struct port *port, u32 select, u32 value);

/* link.c */
void mlx5_describe_ib_speeds(const struct port *port, u8 *ptys);
void mlx5_describe_ethernet_speeds(const struct hca *hca, const struct port *port, u8 *ptys);
void mlx5_describe_mtu(const struct hca *hca, const struct port *port, u8 *pmtu);
void mlx5_describe_lanes(const struct port *port, u8 *pvlc);

#endif
