/* SPDX-License-Identifier: GPL-2.0 */
/* What a family gives the common verbs, and what it may call in return. */
#ifndef CX_IB_FAMILY_H
#define CX_IB_FAMILY_H

#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "ib/ib.h"

/**
 * DOC: Verbs
 *
 * The common half of ``connectx_ib`` implements each verb: it checks the
 * request against the limits that ``query_device`` reports, pins or allocates
 * the memory, calls the family, publishes the object and unwinds on failure.
 * A family supplies formats and firmware commands through
 * ``struct cx_ib_family``, and sees only requests that have passed the checks.
 * Sending, polling and arming go straight from the RDMA core to the family,
 * which builds them from the inline helpers in ``ib/datapath.h``.
 */

/*
 * A hook that makes something cleans up after its own failure. A hook that
 * destroys something is also called on a dead card, and frees its host memory
 * whatever firmware says. Where that memory is the card's to read, it passes
 * the command's result to cx_reset_on_error() first. "Optional" hooks may be NULL; so may
 * those of a feature that @features leaves out.
 */
struct cx_ib_family {
	const char *name;		/* "mlx4_%d" */
	size_t dev_size;		/* starts with struct cx_ib_dev */
	/*
	 * driver_id, uverbs_abi_ver, post_send, poll_cq, req_notify_cq and the
	 * sizes of extended objects. Anything else here overrides the common op.
	 */
	const struct ib_device_ops *ops;
	u64 features;			/* the CX_F_* bits that it implements */
	u32 qp_create_flags;		/* beyond loopback blocking */
	u32 cq_create_flags;		/* for a process's CQ */
	u64 mr_page_sizes;		/* a bit for each size that a key can have */
	u32 page_list_align;		/* of a fast registration's list */
	u8 page_list_flags;		/* ORed into each of its addresses */
	u8 cqe_owner_mask;		/* in a CQE's last byte */
	u8 cqe_initial;			/* that byte in a new ring: owner bit set */
	bool recv_only_db;		/* QP and SRQ records hold one counter */
	bool dmabuf;			/* offer pinned dma-buf regions */
	bool forward_traps;		/* firmware's traps arrive with SLID 0 */

	/*
	 * Pure. limits() corrects what follows from WQE formats: max_qp_wr,
	 * max_send_sge, max_recv_sge, max_sge_rd, max_srq_sge. ucontext_reply()
	 * fills all of the family's alloc_ucontext response that depends on the
	 * card alone; the family calls it, and so do the unit tests.
	 */
	void (*limits)(const struct cx_dev *dev, struct ib_device_attr *attr);
	void (*ucontext_reply)(const struct cx_dev *dev, void *resp);

	/* Around registration. start() may set ib.driver_def; stop() is optional. */
	int (*start)(struct cx_ib_dev *ibdev);
	void (*stop)(struct cx_ib_dev *ibdev);
	/* Optional. Runs in process context, before consumers hear of @event. */
	void (*port_event)(struct cx_ib_port *port, enum cx_event event);

	/* @flags are IB_MAD_IGNORE_*, and all set unless there is a @wc. */
	int (*mad_ifc)(struct cx_ib_dev *ibdev, u32 port, int flags,
		       const struct ib_wc *wc, const struct ib_grh *grh,
		       const void *in, void *out);
	/*
	 * The next four may be the cx_ib_mad_* functions below. query_node()
	 * fills ibdev->node, ib.node_guid and ib.node_desc, once, after start().
	 * The others serve InfiniBand ports; table lengths are port->hw's.
	 */
	int (*query_node)(struct cx_ib_dev *ibdev);
	int (*query_port)(struct cx_ib_port *port, struct ib_port_attr *attr);
	int (*read_gids)(struct cx_ib_port *port, union ib_gid *table);
	int (*read_pkeys)(struct cx_ib_port *port, u16 *table);
	/*
	 * Of a RoCE port: makes entry attr->index hold @attr, or with !@add clears
	 * it. One call at a time for a port; also made on a dead card.
	 */
	int (*set_gid)(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add);
	int (*set_port_caps)(struct cx_ib_port *port, u32 cap_mask, u32 changed,
			     bool reset_qkey_violations);
	int (*set_node_desc)(struct cx_ib_dev *ibdev, const char *desc);
	/*
	 * Optional, for a port whose performance agent the driver stands in for.
	 * read_traffic() fills the counters, or with NULL only says whether it
	 * could; -EOPNOTSUPP leaves the port to firmware's agent, if it has one.
	 */
	int (*read_traffic)(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to);
	int (*read_errors)(struct cx_ib_port *port, struct ib_pma_portcounters *to);
	/* Optional: hw_counters. Fills all of @stats. Port 0 is the whole device. */
	const struct rdma_stat_desc *counters;
	int (*read_counters)(struct cx_ib_dev *ibdev, u32 port, struct rdma_hw_stats *stats);

	/* Optional. Writes query_device's vendor response, which is otherwise all zeros. */
	int (*device_reply)(struct cx_ib_dev *ibdev, struct ib_udata *udata);
	/* Reads the request and writes the response. */
	int (*ucontext_create)(struct cx_ib_ucontext *ctx, struct ib_udata *udata);
	void (*ucontext_destroy)(struct cx_ib_ucontext *ctx);
	/* Names the page at one of the ABI's fixed mmap offsets. */
	int (*mmap_page)(struct cx_ib_ucontext *ctx, unsigned long pgoff,
			 phys_addr_t *address, bool *write_combine);

	/* Each *_create() sets the object's number, or its keys. */
	int (*pd_create)(struct cx_ib_pd *pd);
	void (*pd_destroy)(struct cx_ib_pd *pd);
	int (*xrcd_create)(struct cx_ib_xrcd *xrcd);
	void (*xrcd_destroy)(struct cx_ib_xrcd *xrcd);
	/* Builds the address vector from ah->attr. May not sleep. */
	int (*ah_create)(struct cx_ib_ah *ah);
	/* Optional: then answers the process that asked for it. */
	int (*ah_reply)(struct cx_ib_ah *ah, struct ib_udata *udata);

	int (*mr_create)(struct cx_ib_mr *mr);
	/* May refuse, and keep all, on a live card: -EBUSY if a window is bound. */
	int (*mr_destroy)(struct cx_ib_mr *mr);
	/* Optional: gives a process's region another PD or access, under its key. */
	int (*mr_change)(struct cx_ib_mr *mr, struct cx_ib_pd *pd, int access);
	size_t mr_size;			/* starts with struct cx_ib_mr */
	/* The size of the window object comes from @ops. */
	int (*mw_create)(struct ib_mw *mw, struct ib_udata *udata);
	void (*mw_destroy)(struct ib_mw *mw);

	/*
	 * Queues are made in two halves, with the memory set up in between.
	 * @udata is NULL for the kernel. The common half reads the two addresses
	 * that start every request, and answers with the CQ or SRQ number.
	 *
	 * cq_layout() and srq_layout() are optional, and read the rest of the
	 * request; cq->cqe_size starts as caps.cqe_size, and may be changed.
	 */
	int (*cq_layout)(struct cx_ib_cq *cq, struct ib_udata *udata);
	int (*cq_create)(struct cx_ib_cq *cq);
	void (*cq_destroy)(struct cx_ib_cq *cq);
	/* Of a process's CQ. The request starts with the new ring's address. */
	int (*cq_resize)(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
			 struct ib_udata *udata);
	int (*cq_moderate)(struct cx_ib_cq *cq, u16 count, u16 usecs);
	u16 max_cq_period;
	/*
	 * Whether @cqe, of a kernel CQ, is @qp's. If so, and it used an entry of
	 * an SRQ, gives that back with cx_ib_srq_complete().
	 */
	bool (*cqe_discard)(struct cx_ib_qp *qp, const void *cqe);

	int (*srq_layout)(struct cx_ib_srq *srq, struct ib_udata *udata);
	/* The PD, type, XRC domain and CQ are in srq->ib. */
	int (*srq_create)(struct cx_ib_srq *srq);
	void (*srq_destroy)(struct cx_ib_srq *srq);
	int (*srq_arm)(struct cx_ib_srq *srq, u32 limit);
	int (*srq_query)(struct cx_ib_srq *srq, u32 *limit);

	/*
	 * On entry qp->cap is the request, with zeros for a queue that the type
	 * lacks, and qp->rq is laid out for it. qp_layout() lays out qp->sq, sets
	 * both offsets and the send half of qp->cap; for a process it checks the
	 * layout in the request, and may take qp->rq's from there. The buffer
	 * ends where the later queue does. qp_create() writes any response.
	 * qp->ib has the type, PD, CQs, SRQ and XRC domain.
	 */
	int (*qp_layout)(struct cx_ib_qp *qp, struct ib_udata *udata);
	int (*qp_create)(struct cx_ib_qp *qp, struct ib_udata *udata);
	/* The QP is in RESET, unless the card is dead. */
	void (*qp_destroy)(struct cx_ib_qp *qp);
	/* Never RESET to RESET. On the way to RESET, @attr is all zeros. */
	int (*qp_modify)(struct cx_ib_qp *qp, const struct ib_qp_attr *attr,
			 int mask, enum ib_qp_state from, enum ib_qp_state to);
	/* Never in RESET. Fills qp_state and what else the context holds. */
	int (*qp_query)(struct cx_ib_qp *qp, struct ib_qp_attr *attr);
	/* A QP joins a group once. -EINVAL says that it was not in the group. */
	int (*mcast_attach)(struct cx_ib_qp *qp, const union ib_gid *gid);
	int (*mcast_detach)(struct cx_ib_qp *qp, const union ib_gid *gid);
};

extern const struct cx_ib_family cx_ib_mlx4_family;
extern const struct cx_ib_family cx_ib_mlx5_family;

/* Whether the card has @feature and the driver implements it. */
static inline bool cx_ib_has(const struct cx_ib_dev *ibdev,
			     enum cx_feature feature)
{
	return cx_has(ibdev->dev, feature) &&
	       (ibdev->family->features & BIT_ULL(feature));
}

/*
 * Reads a request of at least @least bytes. What the caller left off is zero;
 * what it has beyond @size must be.
 */
int cx_ib_request(struct ib_udata *udata, void *req, size_t size, size_t least);
/* Writes as much of @resp as the caller has room for, and zeros after it. */
int cx_ib_respond(struct ib_udata *udata, const void *resp, size_t size);

/* A ring and its doorbell record, for a queue that the verbs do not know. */
int cx_ib_mem_get(struct cx_ib_dev *ibdev, struct cx_ib_mem *mem, size_t size,
		  size_t db_size, struct ib_udata *udata);
void cx_ib_mem_put(struct cx_ib_dev *ibdev, struct cx_ib_mem *mem);

/* A family with files of its own gives a device_group that has these too. */
extern struct device_attribute cx_ib_attr_board_id, cx_ib_attr_hca_type, cx_ib_attr_hw_rev;

static inline struct cx_ib_dev *cx_ib_sysfs_dev(struct device *device)
{
	return rdma_device_to_drv_device(device, struct cx_ib_dev, ib);
}

/* Gets one attribute from the port's own subnet management agent. */
int cx_ib_smp_get(struct cx_ib_dev *ibdev, u32 port, __be16 attr_id,
		  u32 modifier, void *data /* IB_SMP_DATA_SIZE bytes */);
int cx_ib_mad_query_node(struct cx_ib_dev *ibdev);
int cx_ib_mad_query_port(struct cx_ib_port *port, struct ib_port_attr *attr);
int cx_ib_mad_read_gids(struct cx_ib_port *port, union ib_gid *table);
int cx_ib_mad_read_pkeys(struct cx_ib_port *port, u16 *table);
/* From the driver's own copy of the table. May sleep. */
int cx_ib_query_pkey(struct ib_device *ib, u32 port, u16 index, u16 *pkey);

/*
 * The QP verbs, for a family's hidden QPs. Their caller zeroes the object and
 * sets ib.device, ib.pd, ib.qp_type, ib.send_cq, ib.recv_cq and any sends_for.
 */
int cx_ib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		    struct ib_udata *udata);
int cx_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_udata *udata);
int cx_ib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);

/* The remote access to grant after a modify. No read depth means no reads. */
static inline int cx_ib_qp_access(const struct cx_ib_qp *qp,
				  const struct ib_qp_attr *attr, int mask)
{
	int access = mask & IB_QP_ACCESS_FLAGS ? attr->qp_access_flags : qp->access;
	u8 depth = mask & IB_QP_MAX_DEST_RD_ATOMIC ? attr->max_dest_rd_atomic :
						     qp->max_dest_rd_atomic;

	return depth ? access : access & IB_ACCESS_REMOTE_WRITE;
}

#endif
