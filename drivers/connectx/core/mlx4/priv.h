/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the mlx4 core share, and clients do not see. */
#ifndef CX_CORE_MLX4_PRIV_H
#define CX_CORE_MLX4_PRIV_H

#include <linux/maple_tree.h>
#include <linux/sizes.h>

#include <connectx/mlx4/counters.h>
#include <connectx/mlx4/cq.h>
#include <connectx/mlx4/port.h>
#include <connectx/mlx4/qp.h>
#include <connectx/mlx4/steering.h>

#include "cmd.h"
#include "core/core.h"
#include "formats.h"

/* The size of each page that a QUERY command answers with. */
#define CX_MLX4_QUERY_SIZE	256
#define CX_MLX4_LONG_QUERY_SIZE	512
#define CX_MLX4_CMD_SLOTS	16
#define CX_MLX4_TOKEN_POLLED	0xffff
#define CX_MLX4_EQE_OWNER	0x80
/* A CQ's context has one byte for the number of its event queue. */
#define CX_MLX4_MAX_EQS		256
#define CX_MLX4_EQS_PER_UAR	4
#define CX_MLX4_MCG_SIZE	1024
#define CX_MLX4_MCG_QPS	248
/* Page lists of up to 64 entries share slabs, by their order. */
#define CX_MLX4_MTT_ORDERS	7

/* The context tables, in the order in which they are first mapped. */
enum cx_mlx4_table_id {
	CX_MLX4_T_QP_CMPT,	/* the card's own key to each queue's ring */
	CX_MLX4_T_SRQ_CMPT,
	CX_MLX4_T_CQ_CMPT,
	CX_MLX4_T_EQ_CMPT,
	CX_MLX4_T_EQC,
	CX_MLX4_T_MTT,		/* page lists */
	CX_MLX4_T_DMPT,		/* memory keys */
	CX_MLX4_T_QPC,
	CX_MLX4_T_AUXC,
	CX_MLX4_T_ALTC,		/* alternate paths */
	CX_MLX4_T_RDMARC,	/* incoming reads and atomics */
	CX_MLX4_T_CQC,
	CX_MLX4_T_SRQC,
	CX_MLX4_T_MCG,
	CX_MLX4_TABLES
};

/* The capabilities that only bring-up needs. */
struct cx_mlx4_fw {
	u64 flags;			/* MLX4_DEV_CAP_FLAG_* */
	u32 bmme;			/* MLX4_BMME_FLAG_* */
	u32 area_pages;
	u32 cmd_revision;
	u32 cmd_slots;
	u64 error_offset;
	u32 error_words;
	u32 error_bar;			/* counts 64-bit BARs */
	u64 intx_clear_offset;
	u32 intx_clear_bar;
	u32 inta_pin;
	u64 timer_offset;
	u32 timer_bar;
	u32 system_eqs;			/* 0 on firmware without QUERY_FUNC */
	u32 reserved_uars;
	u32 reserved_mtts;
	u64 max_mtts;
	u64 max_icm;
	u16 entry_size[CX_MLX4_TABLES];
	u8 mad_demux;
	u8 cable_events;
	u8 timestamps;
	u8 shares_timer;		/* its page holds nothing that a process must not see */
	u8 takes_driver_version;
	u8 entry_strides;		/* a bit each for CQEs and EQEs */

	/* What a physical function needs to serve virtual ones. */
	u64 channel_offset;
	u32 channel_bar;
	u8 function;			/* its own number */
	u8 many_vfs;			/* more than 63 */
	u8 forces_vlan;
	u8 forces_mac;
	u8 updates_qps;

	/* What a virtual function hears from its physical one. */
	u32 qpn_tag;			/* the bits of a QP's number above its index */
	u32 pf_behaviour;
	u8 has_quotas;
	u8 has_own_lkey;
	u8 steers_by_flow;
};

/* A table's place in ICM. */
struct cx_mlx4_place {
	u64 base;
	u64 size;
	u64 entries;
	u64 resident;			/* entries backed from start to stop */
	u32 entry_size;
};

struct cx_mlx4_layout {
	struct cx_mlx4_place table[CX_MLX4_TABLES];
	u16 tables_of[CX_MLX4_KINDS];	/* a bit for each that an object's number indexes */
	u64 size;
	u64 vf_mtts;			/* the last MTT entries, for virtual functions */
};

/* Host memory for the card, in blocks as large as could be had. */
struct cx_mlx4_area {
	struct list_head blocks;
};

struct cx_mlx4_table {
	struct xarray chunks;
	struct cx_mlx4_chunk *recent;	/* the last one looked up */
	struct cx_mlx4_chunk *spare;	/* mapped, but unused */
};

struct cx_mlx4_numbers {
	spinlock_t lock;		/* the rest */
	u32 next;			/* where the next search starts */
	unsigned long *taken;
};

/* One function's part of the translation table. */
struct cx_mlx4_mtts {
	struct cx_mlx4_priv *priv;
	unsigned long first;
	unsigned long count;
	struct mutex lock;		/* the rest */
	struct maple_tree runs;		/* the long ones, and the slabs */
	struct xarray slabs;
	struct list_head roomy[CX_MLX4_MTT_ORDERS];	/* slabs with a free run */
};

struct cx_mlx4_slot {
	wait_queue_head_t wait;
	struct cx_buf_page in;
	struct cx_buf_page out;
	u16 in_used;			/* the rest of @in is zero */
	u16 token;
	bool posted;
	u8 status;
	u64 value;
};

struct cx_mlx4_hcr {
	struct mutex lock;		/* the register and @toggle */
	bool toggle;
	bool by_event;
	spinlock_t slot_lock;		/* @free, and each slot's token and answer */
	unsigned long free;
	wait_queue_head_t slot_wait;
	atomic_t found_by_polling;
	struct cx_mlx4_slot slots[CX_MLX4_CMD_SLOTS];
};

struct cx_mlx4_requests {
	atomic_t waiting;
	bool serving;			/* changed under the control queue's lock */
	struct work_struct work;
	struct cx_mlx4_request *buffer;
};

struct cx_mlx4_channel {
	void __iomem *words;
	struct cx_buf_page vhcr;
	u32 toggle;			/* of the last request */
	bool greeted;			/* a RESET has been sent */
	unsigned long patience;		/* when an unanswered request is given up */
};

/* The QPs that take a port's frames of one kind: at most one for each function. */
struct cx_mlx4_catchers {
	u32 count;
	u32 qp[1 + MLX4_MAX_NUM_VF_P_PORT];
};

struct cx_mlx4_priv;

/**
 * struct cx_mlx4_ops - how a function gets at firmware, and at what the card shares
 * @run: sends the command whose input is in the slot, and leaves the answer there
 * @res_alloc: see cx_mlx4_res_alloc()
 * @res_free: see cx_mlx4_res_free()
 * @qp_range_alloc: see cx_mlx4_qp_range_alloc()
 * @raw_qp_alloc: see cx_mlx4_raw_qp_alloc()
 * @mtt_reserve: takes a run of the translation table
 * @mtt_write: fills it
 * @mtt_release: gives it back
 * @l2_enter: returns the index of a new entry, one that cx_mlx4_l2_is_free()
 * @l2_leave: follows the entry's removal from our copy
 * @attach: see cx_mlx4_mcg_attach()
 * @detach: see cx_mlx4_mcg_detach()
 * @catch: see cx_mlx4_mcg_default()
 */
struct cx_mlx4_ops {
	int (*run)(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
		   struct cx_mlx4_slot *slot);
	int (*res_alloc)(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 *number);
	void (*res_free)(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number);
	int (*qp_range_alloc)(struct cx_mlx4_priv *priv, u32 count, u32 *first);
	int (*raw_qp_alloc)(struct cx_mlx4_priv *priv, u32 *number);
	int (*mtt_reserve)(struct cx_mlx4_priv *priv, unsigned long count, unsigned long align,
			   unsigned long *first);
	int (*mtt_write)(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt,
			 struct cx_pages *pages);
	void (*mtt_release)(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt);
	int (*l2_enter)(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind, u64 value);
	void (*l2_leave)(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind, u64 value);
	int (*attach)(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol, const u8 *gid, u32 qpn,
		      bool block_loopback);
	int (*detach)(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol, const u8 *gid, u32 qpn);
	int (*catch)(struct cx_mlx4_priv *priv, u32 port, enum mlx4_steer_type kind, u32 qpn, bool on);
};

extern const struct cx_mlx4_ops cx_mlx4_native_ops, cx_mlx4_vf_ops;

struct cx_mlx4_priv {
	struct cx_mlx4_dev mdev;
	const struct cx_mlx4_ops *ops;
	struct cx_mlx4_fw fw;
	struct cx_mlx4_layout layout;

	void __iomem *regs;		/* BAR 0 */
	void __iomem *error_buffer;
	u32 others_leaving;		/* health checks in a row; see health.c */
	void __iomem *intx_clear;	/* NULL with MSI-X */
	void __iomem *eq_doorbells;
	void __iomem *timer;		/* or NULL */
	struct cx_mlx4_hcr hcr;
	struct cx_mlx4_channel channel;	/* of a virtual function */
	struct cx_eq control_eq;
	struct cx_mlx4_requests requests;

	struct cx_mlx4_area fw_area;
	struct cx_mlx4_area aux_area;
	struct mutex icm_lock;		/* protects @tables */
	struct cx_mlx4_table tables[CX_MLX4_TABLES];

	struct cx_mlx4_numbers numbers[CX_MLX4_KINDS];
	atomic_t key_tag;
	struct cx_mlx4_mtts mtts;
	struct mutex group_lock;	/* protects the next two, and the card's copy */
	struct xarray groups;
	struct cx_mlx4_catchers catchers[MLX4_MAX_PORTS][MLX4_NUM_STEERS];
	struct mutex l2_lock;		/* protects @l2 and the card's copy */
	struct cx_mlx4_l2_table *l2[MLX4_MAX_PORTS][CX_MLX4_L2_KINDS];

	/* Changes under the control queue's lock, and only while no client is bound. */
	struct cx_mlx4_pf *pf;
	DECLARE_BITMAP(reset_functions, MLX4_MFUNC_MAX);	/* firmware waits for their clean-up */
};

#define cx_mlx4_priv(p)		container_of(p, struct cx_mlx4_priv, mdev)
#define cx_mlx4_priv_of(cx)	cx_mlx4_priv(to_cx_mlx4(cx))

static inline bool cx_mlx4_has_vfs(struct cx_dev *dev)
{
	return to_cx_mlx4(dev)->caps.switched && !dev->id->vf;
}

/* What serves the virtual functions, if @port has any. */
static inline struct cx_mlx4_pf *cx_mlx4_sharing(struct cx_mlx4_dev *mdev, u32 port)
{
	return cx_port(&mdev->dev, port)->vfs ? cx_mlx4_priv(mdev)->pf : NULL;
}

/* Which of the card's ports a virtual function has, and its part of their GID tables. */
struct cx_mlx4_port_map {
	u8 ports;
	u8 physical[MLX4_MAX_PORTS];
	struct cx_mlx4_range gids[MLX4_MAX_PORTS];
};

#define CX_MLX4_PF_GIDS	16

/* The name of one of a port's pages. */
struct cx_mlx4_page_name {
	char text[CX_PAGE_NAME_LEN];
};

/* main.c */
int cx_mlx4_doorbells_start(struct cx_dev *dev);
void cx_mlx4_doorbells_stop(struct cx_dev *dev);

/* reset.c */
int cx_mlx4_own(struct cx_dev *dev);
void cx_mlx4_disown(struct cx_dev *dev);
int cx_mlx4_reset_start(struct cx_dev *dev);
void cx_mlx4_reset_stop(struct cx_dev *dev);
int cx_mlx4_map_register(struct cx_dev *dev, const char *name, u32 bar_pair, u64 offset,
			 u32 size, void __iomem **mapping);

/* cmd.c */
void cx_mlx4_hcr_mark(struct cx_mlx4_priv *priv);
bool cx_mlx4_hcr_is_fresh(struct cx_mlx4_priv *priv);
int cx_mlx4_hcr_run(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
		    struct cx_mlx4_slot *slot);
int cx_mlx4_mailbox_alloc(struct cx_dev *dev, struct cx_buf_page *box);
void cx_mlx4_mailbox_free(struct cx_dev *dev, struct cx_buf_page *box);
int cx_mlx4_cmd_start(struct cx_dev *dev);
void cx_mlx4_cmd_stop(struct cx_dev *dev);
int cx_mlx4_cmd_use_events(struct cx_dev *dev);
void cx_mlx4_cmd_use_polling(struct cx_dev *dev);
void cx_mlx4_cmd_event(struct cx_mlx4_priv *priv, u16 token, u8 status, u64 value);
int cx_mlx4_query_page(struct cx_dev *dev, const char *name, struct cx_mlx4_cmd cmd);

/* decode.c, vf_decode.c and layout.c, which do no I/O */
int cx_mlx4_decode_fw(struct cx_dev *dev);
int cx_mlx4_decode_port_count(struct cx_dev *dev);
int cx_mlx4_decode_card(struct cx_dev *dev);
int cx_mlx4_count(struct cx_dev *dev, enum cx_mlx4_kind kind, const char *field, u32 *count);
int cx_mlx4_decode(struct cx_dev *dev);
int cx_mlx4_vf_decode(struct cx_dev *dev);
int cx_mlx4_plan(struct cx_dev *dev, u64 ram_pages);

/* area.c */
int cx_mlx4_area_alloc(struct cx_dev *dev, struct cx_mlx4_area *area, size_t size);
void cx_mlx4_area_free(struct cx_dev *dev, struct cx_mlx4_area *area);
int cx_mlx4_area_map(struct cx_dev *dev, struct cx_mlx4_area *area, u16 opcode,
		     u64 base, bool *partly);
void *cx_mlx4_area_at(struct cx_mlx4_area *area, size_t offset, size_t *room);
int cx_mlx4_area_lend(struct cx_dev *dev, struct cx_mlx4_area *area, u64 pages,
		      u16 map, u16 unmap);
void cx_mlx4_area_reclaim(struct cx_dev *dev, struct cx_mlx4_area *area, u16 unmap);

/* icm.c */
int cx_mlx4_icm_start(struct cx_dev *dev);
void cx_mlx4_icm_stop(struct cx_dev *dev);
int cx_mlx4_icm_get(struct cx_mlx4_priv *priv, unsigned long tables, u64 first, u64 count);
void cx_mlx4_icm_put(struct cx_mlx4_priv *priv, unsigned long tables, u64 first, u64 count);
void *cx_mlx4_icm_at(struct cx_mlx4_priv *priv, enum cx_mlx4_table_id id, u64 entry,
		     size_t *room);

/* hca.c */
int cx_mlx4_hca_start(struct cx_dev *dev);
void cx_mlx4_hca_stop(struct cx_dev *dev);

/* resource.c, mtt.c, mcg.c and l2.c */
int cx_mlx4_resources_start(struct cx_dev *dev);
void cx_mlx4_resources_stop(struct cx_dev *dev);
int cx_mlx4_mtts_start(struct cx_dev *dev);
void cx_mlx4_mtts_stop(struct cx_dev *dev);
void cx_mlx4_mtts_init(struct cx_mlx4_mtts *mtts, struct cx_mlx4_priv *priv, unsigned long first,
		       unsigned long count);
void cx_mlx4_mtts_clear(struct cx_mlx4_mtts *mtts);
int cx_mlx4_mtts_take(struct cx_mlx4_mtts *mtts, unsigned long count, unsigned long align,
		      unsigned long *first);
void cx_mlx4_mtts_free(struct cx_mlx4_mtts *mtts, unsigned long first, unsigned long count);
int cx_mlx4_mcg_start(struct cx_dev *dev);
void cx_mlx4_mcg_stop(struct cx_dev *dev);
int cx_mlx4_l2_start(struct cx_dev *dev);
void cx_mlx4_l2_stop(struct cx_dev *dev);
int cx_mlx4_number_take(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 *number);
void cx_mlx4_number_free(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number);
bool cx_mlx4_mac_is_entered(struct cx_mlx4_priv *priv, u32 port, u64 mac);
bool cx_mlx4_l2_is_free(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind, u32 index);

/* Their part of cx_mlx4_native_ops. */
int cx_mlx4_native_res_alloc(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 *number);
void cx_mlx4_native_res_free(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number);
int cx_mlx4_native_qp_range_alloc(struct cx_mlx4_priv *priv, u32 count, u32 *first);
int cx_mlx4_native_raw_qp_alloc(struct cx_mlx4_priv *priv, u32 *number);
int cx_mlx4_native_mtt_reserve(struct cx_mlx4_priv *priv, unsigned long count, unsigned long align,
			       unsigned long *first);
int cx_mlx4_native_mtt_write(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt,
			     struct cx_pages *pages);
void cx_mlx4_native_mtt_release(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt);
int cx_mlx4_native_l2_enter(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind,
			    u64 value);
void cx_mlx4_native_l2_leave(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind,
			     u64 value);
int cx_mlx4_native_attach(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol, const u8 *gid,
			  u32 qpn, bool block_loopback);
int cx_mlx4_native_detach(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol, const u8 *gid,
			  u32 qpn);
int cx_mlx4_native_catch(struct cx_mlx4_priv *priv, u32 port, enum mlx4_steer_type kind, u32 qpn,
			 bool on);

/* ops.c */
int cx_mlx4_mtt_reserve(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt,
			unsigned long count, unsigned long align);

/* vf_channel.c */
int cx_mlx4_channel_start(struct cx_dev *dev);
void cx_mlx4_channel_stop(struct cx_dev *dev);
int cx_mlx4_channel_greet(struct cx_dev *dev);
void cx_mlx4_channel_leave(struct cx_dev *dev);
int cx_mlx4_channel_open(struct cx_dev *dev);
void cx_mlx4_channel_check(struct cx_dev *dev);
int cx_mlx4_channel_run(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
			struct cx_mlx4_slot *slot);

/* vf_resource.c */
bool cx_mlx4_is_borrowed(enum cx_mlx4_kind kind);
int cx_mlx4_vf_ports_start(struct cx_dev *dev);

/* eq.c */
int cx_mlx4_eq_create(struct cx_eq *eq);
void cx_mlx4_eq_destroy(struct cx_eq *eq);
void cx_mlx4_eq_ring(struct cx_eq *eq, bool arm);
void cx_mlx4_irq_name(struct cx_dev *dev, unsigned int vector, char *name, size_t size);
int cx_mlx4_events_start(struct cx_dev *dev);
void cx_mlx4_events_stop(struct cx_dev *dev);

/* event.c */
u64 cx_mlx4_control_events(struct cx_dev *dev);
void cx_mlx4_eq_event(struct cx_eq *eq, const void *entry);

/* intx.c */
int cx_mlx4_intx_start(struct cx_dev *dev);
void cx_mlx4_intx_stop(struct cx_dev *dev);
void cx_mlx4_intx_clear(struct cx_dev *dev);

/* op_req.c */
int cx_mlx4_requests_start(struct cx_dev *dev);
void cx_mlx4_requests_stop(struct cx_dev *dev);
void cx_mlx4_request_event(struct cx_mlx4_priv *priv);

/* clock.c */
int cx_mlx4_read_clock_rate(struct cx_dev *dev);
int cx_mlx4_timer_start(struct cx_dev *dev);
void cx_mlx4_timer_stop(struct cx_dev *dev);

/* health.c */
int cx_mlx4_health_start(struct cx_dev *dev);
void cx_mlx4_health_stop(struct cx_dev *dev);
void cx_mlx4_check_health(struct cx_dev *dev);

/* port_pages.c */
struct cx_mlx4_page_name cx_mlx4_page_name(const char *stem, u32 port);
int cx_mlx4_ports_decode(struct cx_dev *dev);
int cx_mlx4_ports_query(struct cx_dev *dev);
int cx_mlx4_ports_configure(struct cx_dev *dev);
int cx_mlx4_ports_plan(struct cx_dev *dev, u8 *types);
u8 cx_mlx4_sense_port(struct cx_dev *dev, const struct cx_port *port);

/* port_map.c, which does no I/O */
int cx_mlx4_check_vfs(struct cx_dev *dev, const struct cx_vf_counts *counts);
void cx_mlx4_share_card(struct cx_dev *dev, const struct cx_vf_counts *counts);
struct cx_mlx4_port_map cx_mlx4_map_ports(const struct cx_dev *dev,
					  const struct cx_vf_counts *counts, u16 vf);

/* pf_main.c and pf_channel.c */
extern const struct cx_sriov_ops cx_mlx4_sriov_ops;
bool cx_mlx4_pf_event(struct cx_mlx4_priv *priv, const struct mlx4_eqe *eqe);

/* pf_port.c: the physical function's own wishes for a port that it shares */
int cx_mlx4_share_link(struct cx_mlx4_pf *pf, u32 port, bool up);
int cx_mlx4_share_settings(struct cx_mlx4_pf *pf, u32 port, const struct cx_mlx4_eth_settings *to);
int cx_mlx4_share_gids(struct cx_mlx4_pf *pf, u32 port, const union ib_gid *gids);

/* link.c, modes.c and qos.c */
int cx_mlx4_ptys_read(struct cx_mlx4_dev *mdev, u32 port, struct mlx4_ptys_reg *reg);
int cx_mlx4_link_write(struct cx_mlx4_dev *mdev, u32 port, bool up);
int cx_mlx4_eth_settings_write(struct cx_mlx4_dev *mdev, u32 port,
			       const struct cx_mlx4_eth_settings *to);
int cx_mlx4_query_link(struct cx_dev *dev, const struct cx_port *port, struct cx_link *link);

#endif
