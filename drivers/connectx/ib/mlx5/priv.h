/* SPDX-License-Identifier: GPL-2.0 */
/* What mlx5 adds to the common verbs objects. */
#ifndef CX_IB_MLX5_PRIV_H
#define CX_IB_MLX5_PRIV_H

#include <rdma/mlx5-abi.h>

#include <connectx/mlx5/cq.h>
#include <connectx/mlx5/mkey.h>
#include <connectx/mlx5/qp.h>
#include <connectx/mlx5/srq.h>
#include <connectx/mlx5/wq.h>

#include "claim.h"
#include "ib/ah.h"
#include "ib/datapath.h"
#include "ib/mr.h"
#include "ib/port.h"

/* The user index that asks for completions in the first format. */
#define CX_MLX5_NO_USER_INDEX	CX_MLX5_NUMBER_MASK
/* Of a page list that the card fetches. */
#define CX_MLX5_PAGE_LIST_ALIGN	SZ_2K
/* A request writes a key's table in lines of this many pages, and only so many at once. */
#define CX_MLX5_TABLE_LINE	8
#define CX_MLX5_LONGEST_TABLE_WRITE	(SZ_128K - CX_MLX5_TABLE_LINE)
/* Of device memory; the library's mmap offsets have room for no more in a row. */
#define CX_MLX5_DM_PAGES	256
#define CX_MLX5_COUNTERS		31
#define CX_MLX5_COUNTER_SETS	256
/* Addresses of either IP version, and ports of TCP or UDP. */
#define CX_MLX5_RAW_HASH_FIELDS	(2 * MLX5_RX_HASH_DST_PORT_UDP - 1)

/* What an InfiniBand port's registers said, and the port's state when they did. */
struct cx_mlx5_link {
	bool valid;
	u8 state;
	u8 width;		/* enum ib_port_width */
	u16 mtu;		/* bytes */
	u32 speed;		/* enum ib_port_speed */
};

struct cx_mlx5_ib_port {
	struct mutex link_lock;		/* protects @link */
	struct cx_mlx5_link link;
	struct mutex gsi_lock;		/* @gsi, and changes to its senders */
	struct cx_mlx5_ib_qp *gsi;		/* QP1, while it needs senders */
	u32 counter_set;
	bool has_counters;
};

enum cx_mlx5_spare {
	CX_MLX5_SPARE_PD,
	CX_MLX5_SPARE_QP_XRCD,
	CX_MLX5_SPARE_SRQ_XRCD,
	CX_MLX5_SPARE_CQ,
	CX_MLX5_SPARE_SRQ,
	CX_MLX5_SPARE_XRC_SRQ,
	CX_MLX5_SPARES
};

struct cx_mlx5_spares {
	struct mutex lock;		/* held to make one */
	unsigned long made;
	u32 number[CX_MLX5_SPARES];
	struct cx_ib_mem mem;
	struct cx_eq *eq;
};

struct cx_mlx5_umr {
	struct rw_semaphore lock;	/* read to use the queue, written to open it */
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct cx_mlx5_ib_qp *qp;
	wait_queue_head_t progress;
	struct timer_list tick;		/* wakes the waiters, while there are any */

	/* Requests complete in order, and have numbers from 1. */
	spinlock_t numbers_lock;
	u64 posted;
	u64 completed;
	u64 first_failed;		/* or 0 */
};

/* See odp.c. */
struct cx_mlx5_paging {
	struct xarray keys;		/* paged regions, and windows' sizes, by a key's index */
	struct mutex lock;		/* held to make any of the rest */
	struct cx_mlx5_umr tables;
	struct cx_mlx5_faults *faults;
	struct workqueue_struct *background;
	u32 null_key;
};

#define CX_MLX5_CACHE_ORDERS		21	/* tables of up to 2^20 pages */
#define CX_MLX5_CACHE_KINDS		4	/* of rights that cannot change */
#define CX_MLX5_CACHE_MAKERS		4	/* commands at once, for keys made ahead */

struct cx_mlx5_mkey_bucket {
	struct list_head keys;		/* newest first */
	u16 demand;			/* regions in a row that found no used key */
	u16 ahead;			/* keys made, or being made, and not yet used */
};

struct cx_mlx5_mkey_maker {
	struct work_struct work;
	struct cx_mlx5_ib_dev *mibdev;
};

struct cx_mlx5_mkey_cache {
	spinlock_t lock;		/* protects the next three */
	struct cx_mlx5_mkey_bucket buckets[CX_MLX5_CACHE_ORDERS * CX_MLX5_CACHE_KINDS];
	unsigned int count;
	unsigned long surplus;		/* keys that memory reclaim has asked for */
	struct delayed_work expiry;
	struct cx_mlx5_mkey_maker makers[CX_MLX5_CACHE_MAKERS];
	struct shrinker *shrinker;
};

enum cx_mlx5_blueflame {
	CX_MLX5_BLUEFLAME_UNTESTED,
	CX_MLX5_BLUEFLAME_WORKS,
	CX_MLX5_BLUEFLAME_FAILS,
};

struct cx_mlx5_ib_dev {
	struct cx_ib_dev base;
	struct cx_mlx5_spares spares;
	struct cx_mlx5_umr umr;
	struct cx_mlx5_mkey_cache cache;
	struct cx_mlx5_paging paging;
	struct mutex dm_lock;		/* protects @dm_pages */
	DECLARE_BITMAP(dm_pages, CX_MLX5_DM_PAGES);
	struct xarray sig_mrs;		/* struct cx_mlx5_sig, by a key's index */
	struct xarray devx_pages;	/* see cx_mlx5_devx_read_page() */
	atomic_t processes;
	struct cx_mlx5_ib_port *ports;
	struct rdma_stat_desc counters[CX_MLX5_COUNTERS];
	refcount_t set_users[CX_MLX5_COUNTER_SETS];	/* see qp_counters.c */
	atomic_t key_tag;
	atomic_long_t reg_pages;
	u32 dump_fill_mkey;		/* discards writes and reads as zeros; or 0 */
	struct mutex blueflame_lock;	/* protects @blueflame */
	enum cx_mlx5_blueflame blueflame;
	bool roce;
	u8 umr_fence;			/* MLX5_FENCE_MODE_* */
	bool umr_fixes_atomic;		/* a key's atomic right cannot change */
};

struct cx_mlx5_ib_uar {
	struct cx_ib_mmap map;
	struct cx_mlx5_dev *hw;
	struct cx_mlx5_uar uar;
	struct cx_mlx5_claim claim;
};

/* See devx_event.c. */
struct cx_mlx5_devx_events {
	spinlock_t lock;		/* protects all of a context's subscriptions */
	struct list_head of_ports;
	struct cx_listener listener;
};

struct cx_mlx5_ib_ucontext {
	struct cx_ib_ucontext base;
	struct cx_mlx5_owner owner;
	u32 rights;				/* MLX5_UCTX_CAP_* */
	struct cx_mlx5_devx_events events;
	struct cx_mlx5_ib_uar *first_uar;	/* until the process asks for it */
	struct cx_mlx5_ib_uar *fixed_uar;	/* for a library that cannot ask */
	u32 fixed_registers;
	struct mutex domain_lock;		/* protects the next two */
	u32 transport_domain;
	bool has_domain;
	struct cx_mlx5_claim domain_claim;
	u8 cqe_version;
	bool blueflame;
};

/* The UAR that a queue rings on, and for a process the hold that keeps it. */
struct cx_mlx5_doorbell {
	u32 uar;
	bool named;			/* by the request */
	struct rdma_user_mmap_entry *hold;
};

struct cx_mlx5_ib_pd {
	struct cx_ib_pd base;
	struct cx_mlx5_claim claim;
};

struct cx_mlx5_ib_ah {
	struct cx_ib_ah base;
	struct mlx5_av av;
};

struct cx_mlx5_ib_cq {
	struct cx_ib_cq base;
	struct cx_mlx5_claim claim;
	struct cx_mlx5_doorbell doorbell;
	bool padded;
};

struct cx_mlx5_ib_srq {
	struct cx_ib_srq base;
	struct cx_mlx5_claim claim;
	u32 user_index;
	bool signed_wqes;
};

struct cx_mlx5_ib_qp {
	struct cx_ib_qp base;
	struct cx_mlx5_doorbell doorbell;
	u32 user_index;
	u32 user_flags;			/* MLX5_QP_FLAG_* */
	struct cx_mlx5_raw_qp *raw;	/* of a raw-packet QP */
	struct cx_mlx5_dct *dct;	/* of a DC target */

	/* Kernel QPs only; the send queue's lock protects them. */
	struct mlx5_wqe_ctrl_seg *last_wqe;
	u16 register_offset;
	u8 next_fence;
	u8 list_fence;

	/* See gsi.c. */
	bool is_sender;
	bool has_senders;
	struct xarray senders;		/* by P_Key index */
	/* See umr.c. */
	bool is_umr;
	/* See qp_counters.c; the QP's lock protects them. */
	u8 bound_set;
	u8 held_set;
};

/* One call of modify_qp. */
struct cx_mlx5_qp_change {
	struct cx_ib_qp_change base;
	u32 *ece;			/* as in struct cx_mlx5_qp_attr */
};

struct cx_mlx5_umr_wr {
	struct ib_send_wr wr;
	u32 key;
	struct mlx5_wqe_umr_ctrl_seg ctrl;
	struct mlx5_mkey_seg mkc;
	struct ib_sge list;		/* of pages; may be empty */
	const __be64 *line;		/* with MLX5_UMR_INLINE: a line of pages, or NULL */
};

struct cx_mlx5_ib_mr {
	struct cx_ib_mr base;
	struct cx_mlx5_claim claim;
	struct cx_mlx5_paged *paged;	/* or NULL */
	struct cx_mlx5_sig *sig;	/* or NULL */
	bool blank;			/* user.pages are absent at first, and none is pinned */
	bool indirect;			/* user.pages list keys of one size, in two words each */
};

struct cx_mlx5_ib_mw {
	struct ib_mw ib;
	struct cx_mlx5_claim claim;
};

#define to_cx_mlx5_ibdev(p)		container_of(p, struct cx_mlx5_ib_dev, base)
#define to_cx_mlx5_ucontext(p)	container_of(p, struct cx_mlx5_ib_ucontext, base)
#define to_cx_mlx5_pd(p)		container_of(p, struct cx_mlx5_ib_pd, base)
#define to_cx_mlx5_mw(p)		container_of(p, struct cx_mlx5_ib_mw, ib)
#define to_cx_mlx5_ah(p)		container_of(p, struct cx_mlx5_ib_ah, base)
#define to_cx_mlx5_cq(p)		container_of(p, struct cx_mlx5_ib_cq, base)
#define to_cx_mlx5_srq(p)		container_of(p, struct cx_mlx5_ib_srq, base)
#define to_cx_mlx5_mr(p)		container_of(p, struct cx_mlx5_ib_mr, base)
#define to_cx_mlx5_qp(p)		container_of(p, struct cx_mlx5_ib_qp, base)
#define to_cx_mlx5_change(p)	container_of(p, const struct cx_mlx5_qp_change, base)

/* The devices of a common object. */
#define cx_mlx5_ibdev_of(object)	to_cx_mlx5_ibdev(cx_ibdev_of(object))
#define cx_mlx5_of(object)	to_cx_mlx5(cx_dev_of(object))

static inline struct cx_mlx5_ib_port *cx_mlx5_ib_port(struct cx_ib_dev *ibdev, u8 number)
{
	return &to_cx_mlx5_ibdev(ibdev)->ports[number - 1];
}

/* Each takes a kernel's object too, which has no owner and a uid of 0. */
static inline struct cx_mlx5_owner *cx_mlx5_owner(struct cx_ib_ucontext *ctx)
{
	return ctx ? &to_cx_mlx5_ucontext(ctx)->owner : NULL;
}

static inline u16 cx_mlx5_uid(struct cx_ib_ucontext *ctx)
{
	return ctx ? cx_mlx5_owner(ctx)->uid : 0;
}

static inline struct cx_ib_ucontext *cx_mlx5_pd_context(const struct ib_pd *pd)
{
	return pd->uobject ? to_cx_ucontext(pd->uobject->context) : NULL;
}

/* XRC joins the objects of several processes, so they are the kernel's. */
static inline u16 cx_mlx5_qp_uid(const struct cx_ib_qp *qp)
{
	if (qp->ib.qp_type == IB_QPT_XRC_INI || qp->ib.qp_type == IB_QPT_XRC_TGT)
		return 0;
	return cx_mlx5_uid(qp->mem.ctx);
}

/* ucontext.c */
extern const struct uapi_definition cx_mlx5_uapi[];
void cx_mlx5_ucontext_reply(const struct cx_dev *dev, void *reply);
int cx_mlx5_ucontext_create(struct cx_ib_ucontext *ctx, struct ib_udata *udata);
void cx_mlx5_ucontext_destroy(struct cx_ib_ucontext *ctx);
int cx_mlx5_ucontext_query(struct ib_ucontext *ib, struct uverbs_attr_bundle *attrs);
int cx_mlx5_user_index(struct ib_udata *udata, u32 requested, u32 *index);
int cx_mlx5_transport_domain(struct cx_ib_ucontext *ctx, u32 *number);
int cx_mlx5_mmap_page(struct cx_ib_ucontext *ctx, unsigned long pgoff, struct cx_ib_page *page);
/* Checks that a UAR that was named is the process's own, or else picks one. */
int cx_mlx5_doorbell_get(struct cx_mlx5_dev *mdev, struct cx_ib_ucontext *ctx,
			 struct cx_mlx5_doorbell *doorbell);
void cx_mlx5_doorbell_put(struct cx_mlx5_doorbell *doorbell);

/* devx.c */
extern const struct uapi_definition cx_mlx5_devx_uapi[];
int cx_mlx5_devx_open(struct cx_mlx5_ib_ucontext *ctx);
void cx_mlx5_devx_close(struct cx_mlx5_ib_ucontext *ctx);
void cx_mlx5_devx_stop(struct cx_mlx5_ib_dev *mibdev);

/* pd.c */
extern const struct cx_ib_pd_ops cx_mlx5_pd_ops;
int cx_mlx5_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int cx_mlx5_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

/* blueflame.c */
bool cx_mlx5_blueflame_works(struct cx_mlx5_ib_dev *mibdev);

/* sysfs.c */
extern const struct attribute_group cx_mlx5_sysfs_group;

/* port.c */
int cx_mlx5_ib_ports_start(struct cx_ib_dev *ibdev);
void cx_mlx5_ib_ports_stop(struct cx_ib_dev *ibdev);
void cx_mlx5_port_event(struct cx_ib_port *port, enum cx_event event);
int cx_mlx5_mad_ifc(struct cx_ib_dev *ibdev, u32 port, int flags,
		    const struct ib_wc *wc, const struct ib_grh *grh,
		    const void *in, void *out);
int cx_mlx5_query_node(struct cx_ib_dev *ibdev);
int cx_mlx5_set_node_desc(struct cx_ib_dev *ibdev, const char *desc);
int cx_mlx5_query_port(struct cx_ib_port *port, struct ib_port_attr *attr);
int cx_mlx5_read_gids(struct cx_ib_port *port, union ib_gid *table);
int cx_mlx5_read_pkeys(struct cx_ib_port *port, u16 *table);
int cx_mlx5_set_port_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed,
			  bool reset_qkey_violations);

/* roce.c */
void cx_mlx5_roce_start(struct cx_mlx5_ib_dev *mibdev);
void cx_mlx5_roce_stop(struct cx_mlx5_ib_dev *mibdev);
int cx_mlx5_set_gid(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add);

/* counters.c */
void cx_mlx5_counters_start(struct cx_ib_dev *ibdev);
void cx_mlx5_counters_stop(struct cx_ib_dev *ibdev);
int cx_mlx5_read_counter_set(struct cx_ib_dev *ibdev, u32 number, struct rdma_hw_stats *stats);
int cx_mlx5_read_counters(struct cx_ib_dev *ibdev, u32 port, struct rdma_hw_stats *stats);
int cx_mlx5_read_traffic(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to);
int cx_mlx5_read_errors(struct cx_ib_port *port, struct ib_pma_portcounters *to);

/* spare.c */
int cx_mlx5_spares_start(struct cx_mlx5_ib_dev *mibdev);
void cx_mlx5_spares_stop(struct cx_mlx5_ib_dev *mibdev);
/* Sets @number to that of a spare, which it makes if need be. */
int cx_mlx5_spare(struct cx_mlx5_ib_dev *mibdev, enum cx_mlx5_spare which, u32 *number);

/* dm.c */
extern const struct uapi_definition cx_mlx5_dm_uapi[];
void cx_mlx5_dm_start(struct cx_mlx5_ib_dev *mibdev);

static inline u32 cx_mlx5_dm_window_pages(const struct cx_mlx5_dev *mdev)
{
	return min_t(u32, PFN_DOWN(mdev->caps.memic.size), CX_MLX5_DM_PAGES);
}

/* mr.c */
int cx_mlx5_ib_mkey_create(struct ib_pd *pd, struct cx_mlx5_mkey_attr *attr, u32 *key);
void cx_mlx5_ib_mkey_destroy(struct cx_mlx5_ib_dev *mibdev, u32 key);
void cx_mlx5_mr_claim(struct cx_ib_mr *mr);
int cx_mlx5_get_mkey(struct cx_ib_mr *mr);
int cx_mlx5_put_mkey(struct cx_ib_mr *mr);
struct ib_mr *cx_mlx5_ib_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *cx_mlx5_ib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				     int access, struct ib_udata *udata);
struct ib_mr *cx_mlx5_ib_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
				       u64 iova, int access, struct ib_pd *pd,
				       struct ib_udata *udata);
struct ib_mr *cx_mlx5_ib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages);
struct ib_mr *cx_mlx5_ib_reg_dmabuf_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova,
				       int fd, int access);
int cx_mlx5_mr_destroy(struct cx_ib_mr *mr);
int cx_mlx5_mw_create(struct ib_mw *mw, struct ib_udata *udata);
void cx_mlx5_mw_destroy(struct ib_mw *mw);

/* umr.c */
void cx_mlx5_umr_start(struct cx_mlx5_ib_dev *mibdev);
void cx_mlx5_umr_stop(struct cx_mlx5_ib_dev *mibdev);
int cx_mlx5_umr_fixed_rights(const struct cx_mlx5_ib_dev *mibdev);
bool cx_mlx5_umr_can_load(const struct cx_mlx5_dev *mdev, size_t pages);
int cx_mlx5_umr_pd(struct cx_mlx5_ib_dev *mibdev, struct ib_pd **pd);
int cx_mlx5_umr_load(struct cx_ib_mr *mr, u32 key);
int cx_mlx5_umr_revoke(struct cx_mlx5_ib_dev *mibdev, u32 key);
int cx_mlx5_mr_change(struct cx_ib_mr *mr, struct cx_ib_pd *pd, int access);
int cx_mlx5_table_queue_open(struct cx_mlx5_ib_dev *mibdev);
int cx_mlx5_table_write(struct cx_ib_mr *mr, struct cx_pages *table, size_t from, size_t to);

/* mkey_cache.c */
int cx_mlx5_free_mkey_create(struct cx_mlx5_ib_dev *mibdev, u32 pages, int access, u32 *key);
void cx_mlx5_mkey_cache_start(struct cx_mlx5_ib_dev *mibdev);
void cx_mlx5_mkey_cache_stop(struct cx_mlx5_ib_dev *mibdev);
size_t cx_mlx5_mkey_cache_table_size(const struct cx_ib_mr *mr);
bool cx_mlx5_mkey_cache_reuse(struct cx_ib_mr *mr);
bool cx_mlx5_mkey_cache_keep(struct cx_ib_mr *mr);
bool cx_mlx5_mkey_cache_empty(struct cx_mlx5_ib_dev *mibdev);

/* cq.c */
int cx_mlx5_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *init,
			 CX_CREATE_CQ_ARG *arg);
int cx_mlx5_ib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int cx_mlx5_ib_cq_resize(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
			 struct ib_udata *udata);
int cx_mlx5_ib_cq_moderate(struct cx_ib_cq *cq, u16 count, u16 usecs);

/* srq.c */
int cx_mlx5_ib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			  struct ib_udata *udata);
int cx_mlx5_ib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);
int cx_mlx5_ib_srq_arm(struct cx_ib_srq *srq, u32 limit);
int cx_mlx5_ib_srq_query(struct cx_ib_srq *srq, u32 *limit);

/* ah.c */
int cx_mlx5_ib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			 struct ib_udata *udata);
int cx_mlx5_path_write(struct cx_ib_qp *qp, struct cx_mlx5_path *path,
		       const struct rdma_ah_attr *ah, u32 remote_qp);
void cx_mlx5_path_read(struct cx_ib_dev *ibdev, const struct cx_mlx5_path *path,
		       struct rdma_ah_attr *ah);

/* qp.c */
bool cx_mlx5_rq_stride_fits(const struct cx_dev *dev, u32 shift);
int cx_mlx5_qp_take_request(struct cx_ib_qp *qp, struct ib_udata *udata,
			    struct mlx5_ib_create_qp *req, u32 known_flags);
int cx_mlx5_qp_identify(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc);
int cx_mlx5_ib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int cx_mlx5_ib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int cx_mlx5_mcast_attach(struct cx_ib_qp *qp, const union ib_gid *gid);
int cx_mlx5_mcast_detach(struct cx_ib_qp *qp, const union ib_gid *gid);

/* qp_context.c */
u8 cx_mlx5_atomic_mode(struct cx_mlx5_dev *mdev, u32 sizes);
int cx_mlx5_qp_change(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change);
int cx_mlx5_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata);
int cx_mlx5_ib_qp_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr);

/* dc.c */
int cx_mlx5_dc_check(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init, u32 known_flags,
		     struct ib_udata *udata, bool *target);
int cx_mlx5_dc_modify(struct cx_ib_qp *qp, struct cx_mlx5_qp_change *change);
int cx_mlx5_dct_open(struct cx_ib_qp *qp, struct ib_udata *udata);
void cx_mlx5_dct_close(struct cx_ib_qp *qp);
void cx_mlx5_dct_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr);

/* raw_qp.c */
int cx_mlx5_raw_qp_create(struct cx_ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata);
void cx_mlx5_raw_qp_destroy(struct cx_ib_qp *qp);
int cx_mlx5_raw_qp_change(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change);
int cx_mlx5_raw_qp_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr);

/* wq.c, flow.c and matcher.c */
extern const struct ib_device_ops cx_mlx5_wq_verbs;
extern const struct ib_device_ops cx_mlx5_flow_verbs;
extern const struct uapi_definition cx_mlx5_matcher_uapi[];

/* qp_counters.c */
void cx_mlx5_qp_counters_offer(struct cx_ib_dev *ibdev);
bool cx_mlx5_counter_set_is_shared(struct cx_ib_dev *ibdev, u8 set);
u32 cx_mlx5_qp_counter_set(struct cx_ib_qp *qp, u8 set, u8 port);
void cx_mlx5_qp_counters_follow(struct cx_ib_qp *qp, enum ib_qp_state from, enum ib_qp_state to);

/* internal_qp.c */
struct cx_mlx5_ib_qp *cx_mlx5_internal_qp_open(struct ib_pd *pd, struct ib_qp_init_attr *init,
					       const struct ib_qp_attr *attr,
					       struct cx_mlx5_ib_qp *sends_for);
int cx_mlx5_internal_qp_move(struct cx_mlx5_ib_qp *qp, enum ib_qp_state to,
			     const struct ib_qp_attr *attr, int mask);
void cx_mlx5_internal_qp_close(struct cx_mlx5_ib_qp *qp);

/* gsi.c */
bool cx_mlx5_gsi_needs_senders(struct cx_ib_qp *qp);
void cx_mlx5_gsi_follow(struct cx_mlx5_ib_qp *gsi, enum ib_qp_state state);
void cx_mlx5_gsi_pkeys_changed(struct cx_ib_port *port);
int cx_mlx5_gsi_post_send(struct cx_mlx5_ib_qp *gsi, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr);

/* wr.c */
int cx_mlx5_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr);
int cx_mlx5_post_umr(struct cx_mlx5_ib_qp *qp, const struct cx_mlx5_umr_wr *wr);

/* poll.c */
int cx_mlx5_poll_cq(struct ib_cq *ib, int budget, struct ib_wc *wc);
int cx_mlx5_arm_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags);
bool cx_mlx5_cqe_note(struct cx_ib_cq *cq, const void *entry);
bool cx_mlx5_cqe_discard(struct cx_ib_qp *qp, const void *entry);

#endif
