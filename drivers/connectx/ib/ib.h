/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The verbs objects, as far as both families have them in common. A family
 * that needs more puts one of these first in a struct of its own, and gives
 * that size with INIT_RDMA_OBJ_SIZE() in its cx_ib_family.ops.
 */
#ifndef CX_IB_H
#define CX_IB_H

#include <linux/rbtree.h>

#include <connectx/device.h>
#include <connectx/dma.h>
#include <connectx/event.h>
#include <connectx/link.h>

#include "compat/rdma.h"

struct cx_ib_family;
struct ib_mad_agent;

struct cx_ib_port {
	struct cx_ib_dev *ibdev;
	struct cx_port *hw;
	/* The family's start() sets these five where they apply. */
	bool roce_v1;			/* an Ethernet port has neither without RoCE */
	bool roce_v2;
	bool no_smi;			/* the function has no QP0 */
	bool grh_required;
	bool extended_info;		/* firmware has Mellanox's PortInfo */

	unsigned long pending;		/* enum cx_event bits, for event_work */
	unsigned long stale;		/* tables that must be read again */
	u32 links;			/* from 1; one more whenever it goes up or down */
	u32 qdr_link;			/* the last that was seen to be QDR, or FDR10 */
	u32 fdr10_link;
	struct mutex lock;		/* the tables, agents and capability mask */
	union ib_gid *gids;
	u16 *pkeys;
	struct ib_mad_agent *trap_agent[2];	/* by QP number */
};

/* Who the card says it is. The GUID and description are in the ib_device. */
struct cx_ib_node {
	__be64 sys_image_guid;
	u32 vendor_id;
	u32 hw_rev;
};

/* What outlasts each start of firmware, as the RDMA device cannot. */
struct cx_ib_kept {
	struct cx_ib_dev *ibdev;	/* of this start */
	bool returns;			/* another start is to follow the teardown */
	bool has_node_desc;		/* the administrator has set one */
	char name[IB_DEVICE_NAME_MAX];
	char node_desc[IB_DEVICE_NODE_DESC_MAX];
};

/* The kernel's consumers that have connections. See quiesce.c. */
struct cx_ib_consumers {
	struct mutex lock;		/* outside each QP's */
	struct list_head qps;
	unsigned int pds;
	bool closed;
};

struct cx_ib_dev {
	struct ib_device ib;		/* ib.attrs holds every limit */
	struct cx_dev *dev;
	const struct cx_ib_family *family;
	struct cx_ib_kept *kept;
	struct cx_ib_node node;
	struct cx_ib_port *ports;
	/* The family's start() may change these four. */
	u32 end_lkey;			/* ends a short scatter list */
	const struct rdma_stat_desc *counters;	/* starts as the family's */
	unsigned int num_counters;	/* the first so many of them */
	unsigned int device_counters;	/* of those, the first that no port has */

	struct cx_netdev_watcher netdevs;
	struct notifier_block listener;
	struct work_struct event_work;
	bool announcing;		/* the RDMA core is to hear of events */
	struct mutex desc_lock;		/* protects ib.node_desc */
	struct work_struct flush_work;
	struct mutex cqs_lock;		/* @kernel_cqs, and changes to their queues */
	struct list_head kernel_cqs;
	struct cx_ib_consumers consumers;
};

struct cx_ib_ucontext {
	struct ib_ucontext ib;
	struct mutex db_lock;		/* protects @db_pages */
	struct xarray db_pages;		/* pinned record pages, by page number */
};

/* A doorbell page at an offset from rdma_user_mmap_entry_insert_range(). */
struct cx_ib_mmap {
	struct rdma_user_mmap_entry entry;
	phys_addr_t address;
	bool write_combine;
	/* Runs once the entry is removed and its last mapping is gone. */
	void (*release)(struct cx_ib_mmap *map);
};

/* Pinned memory of a process. */
struct cx_ib_umem {
	struct cx_pages pages;
	struct ib_umem *umem;
	struct ib_block_iter iter;
};

/*
 * The memory of a CQ, QP or SRQ. Contexts are built from @pages and @db.dma,
 * whoever owns it. @pages is NULL if it has no ring. A process's ring must start
 * a page, unless the family's layout hook has set @align, and then takes @offset.
 */
struct cx_ib_mem {
	struct cx_pages *pages;
	u32 align;			/* a power of two, up to PAGE_SIZE */
	u32 offset;			/* of the ring in its first page */
	struct cx_db db;		/* db.rec is NULL for a process */
	struct cx_ib_ucontext *ctx;	/* NULL for the kernel */
	union {
		struct cx_buf buf;
		struct {
			struct cx_ib_umem user;
			struct cx_ib_db_page *db_page;
		};
	};
};

struct cx_ib_pd {
	struct ib_pd ib;
	u32 number;
	struct mutex windows_lock;	/* protects @windows */
	u32 windows;
	bool connected;			/* counted in ibdev->consumers.pds */
};

struct cx_ib_xrcd {
	struct ib_xrcd ib;
	u32 number;
};

struct cx_ib_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;	/* without grh.sgid_attr */
};

enum cx_ib_mr_kind {
	CX_MR_DMA,			/* all of bus address space */
	CX_MR_USER,			/* ib.iova, ib.length and user.pages */
	CX_MR_FAST,			/* free, with room for list.max pages */
};

struct cx_ib_mr {
	struct ib_mr ib;
	enum cx_ib_mr_kind kind;
	int access;			/* IB_ACCESS_* */
	union {
		struct cx_ib_umem user;
		/* What ib_map_mr_sg() found, ready for the card to read. */
		struct {
			__be64 *pages;	/* zero after the first @count */
			dma_addr_t dma;
			size_t size;
			u32 count;
			u32 max;
		} list;
	};
};

struct cx_ib_cq {
	struct ib_cq ib;
	struct cx_object obj;
	struct cx_ib_mem mem;
	struct cx_eq *eq;
	u32 entries;			/* a power of two, above ib.cqe */
	u32 cqe_size;
	u32 create_flags;		/* IB_UVERBS_CQ_FLAGS_* */
	struct mutex resize_lock;	/* one resize or modify at a time */

	/* Kernel CQs only. */
	spinlock_t lock;		/* @head, its queues and their tails */
	u32 head;			/* the consumer index */
	u32 arm_sn;			/* the events so far */
	u8 owner_mask;
	u8 cqe_pad;			/* unused bytes after the owner's */
	bool armed;
	struct cx_ib_wq *recent[2];	/* the last to complete a receive, and a send */
	struct rb_root queues;		/* all that complete here, by name */
	struct list_head node;
};

/* What a kernel queue remembers of a request, at its first ring entry. */
struct cx_ib_slot {
	u64 wr_id;
	u32 byte_len;			/* for the family's use */
	u16 at;				/* the ring counter when it was posted */
	u8 entries;			/* that the request takes */
	u8 opcode;			/* enum ib_wc_opcode */
};

/* A send or receive queue. @head and @tail count ring entries. */
struct cx_ib_wq {
	u32 entries;			/* a power of two, or 0 */
	u32 spare;			/* entries that are never filled */
	u32 offset;			/* in the QP's buffer */
	u32 max_sge;
	u8 shift;			/* log2 of an entry's bytes */

	/* Kernel QPs only. */
	spinlock_t lock;		/* protects @head; nests in a CQ's lock */
	u32 head;
	u32 tail;
	u32 name;			/* cx_ib_wq_name() */
	struct cx_ib_slot *slots;
	struct cx_ib_qp *qp;
	struct ib_qp *consumer;		/* the QP that its completions name */
	struct cx_ib_cq *cq;
	struct rb_node cq_node;
};

struct cx_ib_qp {
	struct ib_qp ib;
	struct cx_object obj;		/* its number differs on QP0 and QP1 */
	struct cx_ib_mem mem;
	struct cx_ib_wq sq;
	struct cx_ib_wq rq;
	struct ib_qp_cap cap;		/* as granted */
	u32 create_flags;		/* IB_QP_CREATE_* */
	bool signal_all;
	struct cx_ib_qp *sends_for;	/* of a hidden QP that works in QP1's name */
	atomic_t last_wqe_told;

	/* These change only after qp_modify() has succeeded. */
	struct mutex lock;
	enum ib_qp_state state;
	int given;			/* the IB_QP_* attributes set since RESET */
	u32 qkey;
	u16 pkey_index;
	u8 port;			/* set at creation on QP0 and QP1 */
	u8 alt_port;
	u8 access;			/* IB_ACCESS_REMOTE_* */
	u8 max_dest_rd_atomic;			/* max_dest_rd_atomic */

	struct list_head connection;	/* in ibdev->consumers.qps */
	struct list_head groups;	/* see multicast.c; also under @lock */
};

struct cx_ib_srq {
	struct ib_srq ib;
	struct cx_object obj;
	struct cx_ib_mem mem;
	u32 entries;			/* a power of two, above max_wr */
	u32 max_sge;
	u8 shift;

	/* Kernel SRQs only. Free entries form a list from @first to @last. */
	spinlock_t lock;
	u16 first;
	u16 last;
	u16 posted;
	struct cx_ib_srq_slot {
		u64 wr_id;
		bool posted;
	} *slots;
};

#define to_cx_ibdev(p)		container_of(p, struct cx_ib_dev, ib)
#define to_cx_ucontext(p)	container_of(p, struct cx_ib_ucontext, ib)
#define to_cx_pd(p)		container_of(p, struct cx_ib_pd, ib)
#define to_cx_xrcd(p)		container_of(p, struct cx_ib_xrcd, ib)
#define to_cx_ah(p)		container_of(p, struct cx_ib_ah, ib)
#define to_cx_mr(p)		container_of(p, struct cx_ib_mr, ib)
#define to_cx_cq(p)		container_of(p, struct cx_ib_cq, ib)
#define to_cx_qp(p)		container_of(p, struct cx_ib_qp, ib)
#define to_cx_srq(p)		container_of(p, struct cx_ib_srq, ib)

/* The devices of any cx_ib_* object above. */
#define cx_ibdev_of(object)	to_cx_ibdev((object)->ib.device)
#define cx_dev_of(object)	(cx_ibdev_of(object)->dev)

/* QP0 or QP1. */
static inline bool cx_ib_is_special(const struct cx_ib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_SMI || qp->ib.qp_type == IB_QPT_GSI;
}

static inline bool cx_ib_is_datagram(const struct cx_ib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_UD || cx_ib_is_special(qp);
}

/* NULL unless the card has a usable port of that number. */
static inline struct cx_ib_port *cx_ib_port(struct cx_ib_dev *ibdev, u32 number)
{
	struct cx_port *port = cx_port(ibdev->dev, number);

	return port && port->type ? &ibdev->ports[number - 1] : NULL;
}

#endif
