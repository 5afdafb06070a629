/* SPDX-License-Identifier: GPL-2.0 */
/* What the mlx5 core keeps from its clients. */
#ifndef CX_CORE_MLX5_PRIV_H
#define CX_CORE_MLX5_PRIV_H

#include <linux/bitfield.h>
#include <linux/kfifo.h>
#include <linux/semaphore.h>
#include <linux/workqueue.h>

#include <connectx/mlx5/paging.h>

#include "cmd.h"
#include "core/core.h"
#include "flow.h"
#include "sriov.h"

/* The initialization segment's fixed words, as kept in a page. */
#define CX_MLX5_SEGMENT_HEAD	32
#define CX_MLX5_LARGEST_PKEY_TABLE	5	/* the code for 4096 entries */

/* In cmdq_addr_l_sz. */
#define CX_MLX5_QUEUE_ADDRESS		GENMASK(31, 12)
#define CX_MLX5_INTERFACE		GENMASK(10, 8)
#define CX_MLX5_INTERFACE_DISABLED	MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED
#define CX_MLX5_INTERFACE_RESETTING	7

#define CX_MLX5_EVENT(name)		BIT_ULL(MLX5_EVENT_TYPE_##name)
#define CX_MLX5_QP_EVENTS                                                                \
	(CX_MLX5_EVENT(COMM_EST) | CX_MLX5_EVENT(SQ_DRAINED) | CX_MLX5_EVENT(PATH_MIG) | \
	 CX_MLX5_EVENT(PATH_MIG_FAILED) | CX_MLX5_EVENT(WQ_CATAS_ERROR) |                \
	 CX_MLX5_EVENT(WQ_ACCESS_ERROR) | CX_MLX5_EVENT(WQ_INVAL_REQ_ERROR) |            \
	 CX_MLX5_EVENT(SRQ_LAST_WQE))
#define CX_MLX5_SRQ_EVENTS		(CX_MLX5_EVENT(SRQ_RQ_LIMIT) | CX_MLX5_EVENT(SRQ_CATAS_ERROR))
#define CX_MLX5_ASYNC_EVENTS	(CX_MLX5_QP_EVENTS | CX_MLX5_SRQ_EVENTS | CX_MLX5_EVENT(CQ_ERROR) | \
				 CX_MLX5_EVENT(PORT_CHANGE))
/* In the paging page, whose names differ between kernels: bytes of a transport, and a bit. */
enum {
	CX_MLX5_ODP_RC = 16,
	CX_MLX5_ODP_UC = 20,
	CX_MLX5_ODP_UD = 24,
	CX_MLX5_ODP_XRC = 28,
	CX_MLX5_ODP_DC = 32,
};

#define CX_MLX5_ODP_BY_MEMORY		0x600
#define CX_MLX5_MOST_EQS		256	/* an event queue's number has eight bits */

struct cx_mlx5_slot {
	struct mlx5_cmd_layout *desc;
	struct cx_buf mailbox;
	wait_queue_head_t answered;
	bool woken;		/* an event has named this slot since posting */
};

struct cx_mlx5_cmdq {
	u32 revision;
	u32 slots;		/* the last one is kept for MANAGE_PAGES */
	u32 stride;
	unsigned int timeout_ms;
	unsigned int teardown_ms;	/* what firmware states for these two, or 0 */
	unsigned int reclaim_ms;
	void *cpu;
	dma_addr_t dma;
	atomic_t token;
	bool by_event;

	struct semaphore vacancies;	/* counts the free ordinary slots */
	unsigned long busy;
	struct cx_mlx5_slot slot[MLX5_MAX_COMMANDS];

	struct mutex spare_lock;	/* held while a slot has @spare */
	struct cx_buf spare;		/* a mailbox for when memory is short */
};

struct cx_mlx5_page_request {
	u16 function;
	bool embedded;
	bool all_released;	/* firmware has let go of all the function's pages */
	s32 count;		/* negative if firmware has pages to spare */
};

/* What is lent for one function. */
struct cx_mlx5_ledger {
	struct xarray pages;	/* struct page, by bus page number */
	u32 lent;		/* pieces of 4 KiB */
	u16 function;		/* firmware's name for it */
};

struct cx_mlx5_fw_pages {
	struct cx_mlx5_ledger *ledgers;	/* our own, then each virtual function's */
	u32 functions;
	DECLARE_KFIFO_PTR(requests, struct cx_mlx5_page_request);
	struct work_struct work;
	struct workqueue_struct *queue;
};

/* What the health check saw last. */
struct cx_mlx5_health {
	u32 counter;
	unsigned int still;	/* checks in a row at which it had not moved */
	u8 syndrome;
};

struct cx_mlx5_priv {
	struct cx_mlx5_dev mdev;
	struct mlx5_init_seg __iomem *segment;
	bool embedded;		/* this is a BlueField's own Arm side */
	bool tables_by_index;	/* firmware gives no whole GID or P_Key table */
	struct cx_mlx5_health health;
	struct cx_mlx5_hwmon *hwmon;	/* or NULL */
	struct cx_mlx5_cmdq cmdq;
	struct cx_mlx5_fw_pages memory;
	struct cx_mlx5_chain chain;
	struct cx_mlx5_sriov sriov;
	struct cx_eq command_eq;
	struct cx_eq async_eq;
	struct cx_eq page_eq;
	/* Those that may have overflowed, by number. */
	DECLARE_BITMAP(suspect_eqs, CX_MLX5_MOST_EQS);
	struct mutex suspect_lock;	/* keeps one from being destroyed while it is queried */
};

static inline struct cx_mlx5_priv *cx_mlx5_priv_of(struct cx_dev *dev)
{
	return container_of(dev, struct cx_mlx5_priv, mdev.dev);
}

static inline struct cx_mlx5_sriov *cx_mlx5_sriov_of(struct cx_mlx5_dev *mdev)
{
	lockdep_assert_held(&cx_core(&mdev->dev)->vfs.lock);
	return &cx_mlx5_priv_of(&mdev->dev)->sriov;
}

static inline bool cx_mlx5_firmware_ready(struct cx_mlx5_priv *priv)
{
	return !(ioread32be(&priv->segment->initializing) & BIT(31));
}

static inline u32 cx_mlx5_interface_state(struct cx_mlx5_priv *priv)
{
	return FIELD_GET(CX_MLX5_INTERFACE, ioread32be(&priv->segment->cmdq_addr_l_sz));
}

/* cmd.c */
int cx_mlx5_cmdq_start(struct cx_dev *dev);
void cx_mlx5_cmdq_stop(struct cx_dev *dev);
int cx_mlx5_timeouts_read(struct cx_dev *dev);
void cx_mlx5_cmdq_event(struct cx_mlx5_priv *priv, unsigned long slots);
const char *cx_mlx5_command_name(u16 opcode);

/* pages.c */
int cx_mlx5_boot_pages_start(struct cx_dev *dev);
int cx_mlx5_init_pages_start(struct cx_dev *dev);
void cx_mlx5_pages_stop(struct cx_dev *dev);
void cx_mlx5_pages_event(struct cx_mlx5_priv *priv,
			 const struct mlx5_eqe_page_req *event);
u32 cx_mlx5_vf_pages(struct cx_dev *dev, u16 vf);
void cx_mlx5_await_vf_pages(struct cx_mlx5_priv *priv);

/* caps.c */
void *cx_mlx5_caps_query(struct cx_mlx5_dev *mdev, enum mlx5_cap_type type, enum mlx5_cap_mode mode);
int cx_mlx5_caps_choose(struct cx_dev *dev);
int cx_mlx5_caps_read(struct cx_dev *dev);

/* decode.c */
int cx_mlx5_decode_segment(struct cx_dev *dev);
int cx_mlx5_decode(struct cx_dev *dev);
u8 cx_mlx5_ib_widths(u16 widths);

/* port_pages.c */
int cx_mlx5_ports_read(struct cx_dev *dev);

/* port.c, vport.c and link.c. Each fills a buffer of the layout that it is named for. */
int cx_mlx5_read_pmtu(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *pmtu);
int cx_mlx5_read_ptys(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *ptys);
int cx_mlx5_read_vport(struct cx_mlx5_dev *mdev, const struct cx_port *port,
		       void *query_hca_vport_context_out);
int cx_mlx5_read_nic_vport(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			   void *query_nic_vport_context_out);

/* port.c */
int cx_mlx5_module_number(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 *module);

/* paging.c */
void cx_mlx5_fault_event(struct cx_eq *eq, const struct cx_mlx5_fault *fault);

/* clock.c */
int cx_mlx5_timer_start(struct cx_dev *dev);
void cx_mlx5_timer_stop(struct cx_dev *dev);
void cx_mlx5_clock_changed(struct cx_dev *dev, const struct timecounter *time);

/* hwmon.c */
int cx_mlx5_hwmon_start(struct cx_dev *dev);
void cx_mlx5_hwmon_stop(struct cx_dev *dev);

/* vport.c */
int cx_mlx5_loopback_start(struct cx_dev *dev);

/* counters.c */
int cx_mlx5_vport_add_stats(struct cx_mlx5_dev *mdev, u16 vport, struct ifla_vf_stats *stats);

/* wq.c */
struct cx_mlx5_wq_attr;
void cx_mlx5_wq_write(void *wq, const struct cx_mlx5_wq_attr *attr);

/* uar.c */
int cx_mlx5_doorbells_start(struct cx_dev *dev);
void cx_mlx5_doorbells_stop(struct cx_dev *dev);

/* link.c */
int cx_mlx5_query_link(struct cx_dev *dev, const struct cx_port *port, struct cx_link *link);
unsigned int cx_mlx5_port_label(struct cx_dev *dev, const struct cx_port *port);

/* vsc.c */
int cx_mlx5_hw_id_read(struct cx_dev *dev);
bool cx_mlx5_reset_semaphore(struct cx_dev *dev, bool take);

/* health.c */
void cx_mlx5_check_health(struct cx_dev *dev);
void cx_mlx5_fail_unanswered(struct cx_mlx5_priv *priv, u16 opcode);

/* reset.c */
bool cx_mlx5_asks_for_reset(struct cx_mlx5_priv *priv);
int cx_mlx5_reset_start(struct cx_dev *dev);
void cx_mlx5_reset_stop(struct cx_dev *dev);
int cx_mlx5_await_firmware(struct cx_dev *dev);

/* eq.c */
void cx_mlx5_irq_name(struct cx_dev *dev, unsigned int vector, char *name, size_t size);
int cx_mlx5_command_events_start(struct cx_dev *dev);
void cx_mlx5_command_events_stop(struct cx_dev *dev);
int cx_mlx5_async_events_start(struct cx_dev *dev);
void cx_mlx5_async_events_stop(struct cx_dev *dev);
int cx_mlx5_page_events_start(struct cx_dev *dev);
void cx_mlx5_page_events_stop(struct cx_dev *dev);
int cx_mlx5_eq_create(struct cx_eq *eq);
void cx_mlx5_eq_destroy(struct cx_eq *eq);
void cx_mlx5_eq_ring(struct cx_eq *eq, bool arm);
void cx_mlx5_eqs_suspect_all(struct cx_mlx5_priv *priv);
void cx_mlx5_eqs_check(struct cx_mlx5_priv *priv);

/* event.c */
void cx_mlx5_eq_event(struct cx_eq *eq, const void *entry);

#endif
