/* SPDX-License-Identifier: GPL-2.0 */
/* What mlx5 adds to the common verbs objects. */
#ifndef CX_IB_MLX5_VERBS_H
#define CX_IB_MLX5_VERBS_H

#include <rdma/mlx5-abi.h>

#include <connectx/mlx5.h>

#include "ib/datapath.h"

/* The user index that asks for completions in the first format. */
#define CX5_NO_USER_INDEX	CX5_NUMBER_MASK
/* Of a page list that the card fetches. */
#define CX5_PAGE_LIST_ALIGN	SZ_2K
#define CX5_COUNTERS		31

/* What an InfiniBand port's registers said, and the port's state when they did. */
struct cx5_link {
	bool valid;
	u8 state;
	u8 width;		/* enum ib_port_width */
	u16 mtu;		/* bytes */
	u32 speed;		/* enum ib_port_speed */
};

struct cx5_ib_port {
	struct mutex link_lock;		/* protects @link */
	struct cx5_link link;
	struct mutex gsi_lock;		/* @gsi, and changes to its senders */
	struct cx5_ib_qp *gsi;		/* QP1, while it needs senders */
	u32 counter_set;
	bool has_counters;
};

enum cx5_spare {
	CX5_SPARE_PD,
	CX5_SPARE_QP_XRCD,
	CX5_SPARE_SRQ_XRCD,
	CX5_SPARE_CQ,
	CX5_SPARE_SRQ,
	CX5_SPARE_XRC_SRQ,
	CX5_SPARES
};

struct cx5_spares {
	struct mutex lock;		/* held to make one */
	unsigned long made;
	u32 number[CX5_SPARES];
	struct cx_ib_mem mem;
	struct cx_eq *eq;
};

struct cx5_umr {
	struct rw_semaphore lock;	/* read to use the queue, written to open it */
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct cx5_ib_qp *qp;
	wait_queue_head_t progress;

	/* Requests complete in order, and have numbers from 1. */
	spinlock_t numbers_lock;
	u64 posted;
	u64 completed;
	u64 first_failed;		/* or 0 */
};

#define CX5_POOL_ORDERS		21	/* tables of up to 2^20 pages */
#define CX5_POOL_KINDS		4	/* of rights that cannot change */

struct cx5_key_pool {
	spinlock_t lock;		/* protects @shelves and @count */
	struct list_head shelves[CX5_POOL_ORDERS * CX5_POOL_KINDS];	/* newest first */
	unsigned int count;
	struct delayed_work expiry;
};

enum cx_mlx5_blueflame {
	CX_MLX5_BLUEFLAME_UNTESTED,
	CX_MLX5_BLUEFLAME_WORKS,
	CX_MLX5_BLUEFLAME_FAILS,
};

struct cx5_ib_dev {
	struct cx_ib_dev base;
	struct cx5_spares spares;
	struct cx5_umr umr;
	struct cx5_key_pool pool;
	atomic_t processes;
	struct cx5_ib_port *ports;
	struct rdma_stat_desc counters[CX5_COUNTERS];
	atomic_t key_tag;
	atomic_long_t reg_pages;
	u32 dump_fill_mkey;		/* discards writes and reads as zeros */
	struct mutex blueflame_lock;	/* protects @blueflame */
	enum cx_mlx5_blueflame blueflame;
	bool roce;
	u8 umr_fence;			/* MLX5_FENCE_MODE_* */
	bool umr_fixes_atomic;		/* a key's atomic right cannot change */
};

struct cx5_ib_uar {
	struct cx_ib_mmap map;
	struct cx5_dev *hw;
	struct cx5_uar uar;
};

struct cx5_ib_ucontext {
	struct cx_ib_ucontext base;
	struct cx5_ib_uar *first_uar;	/* until the process asks for it */
	struct cx5_ib_uar *fixed_uar;	/* for a library that cannot ask */
	u32 fixed_registers;
	u8 cqe_version;
	bool blueflame;
};

/* The UAR that a queue rings on, and for a process the hold that keeps it. */
struct cx5_doorbell {
	u32 uar;
	bool named;			/* by the request */
	struct rdma_user_mmap_entry *hold;
};

struct cx5_ib_ah {
	struct cx_ib_ah base;
	struct mlx5_av av;
};

struct cx5_ib_cq {
	struct cx_ib_cq base;
	struct cx5_doorbell doorbell;
	bool padded;
};

struct cx5_ib_srq {
	struct cx_ib_srq base;
	u32 user_index;
	bool signed_wqes;
};

struct cx5_ib_qp {
	struct cx_ib_qp base;
	struct cx5_doorbell doorbell;
	u32 user_index;
	u32 user_flags;			/* MLX5_QP_FLAG_* */

	/* Kernel QPs only; the send queue's lock protects them. */
	u16 register_offset;
	u8 next_fence;
	u8 list_fence;

	/* See gsi.c. */
	bool has_senders;
	struct xarray senders;		/* by P_Key index */
	/* See umr.c. */
	bool edits_keys;
};

struct cx5_umr_wr {
	struct ib_send_wr wr;
	u32 key;
	struct mlx5_wqe_umr_ctrl_seg ctrl;
	struct mlx5_mkey_seg mkc;
	struct ib_sge list;		/* of pages; may be empty */
};

struct cx5_ib_mw {
	struct ib_mw ib;
};

#define to_cx5_ibdev(p)		container_of(p, struct cx5_ib_dev, base)
#define to_cx5_ucontext(p)	container_of(p, struct cx5_ib_ucontext, base)
#define to_cx5_ah(p)		container_of(p, struct cx5_ib_ah, base)
#define to_cx5_cq(p)		container_of(p, struct cx5_ib_cq, base)
#define to_cx5_srq(p)		container_of(p, struct cx5_ib_srq, base)
#define to_cx5_qp(p)		container_of(p, struct cx5_ib_qp, base)

/* The devices of a common object. */
#define cx5_ibdev_of(object)	to_cx5_ibdev(cx_ibdev_of(object))
#define cx5_hw_of(object)	to_cx5(cx_dev_of(object))

static inline struct cx5_ib_port *cx5_ib_port(struct cx_ib_dev *ibdev, u8 number)
{
	return &to_cx5_ibdev(ibdev)->ports[number - 1];
}

/* ucontext.c */
extern const struct uapi_definition cx5_uapi[];
void cx5_ucontext_reply(const struct cx_dev *cx, void *reply);
int cx5_ucontext_create(struct cx_ib_ucontext *ctx, struct ib_udata *udata);
void cx5_ucontext_destroy(struct cx_ib_ucontext *ctx);
int cx5_ucontext_query(struct ib_ucontext *ib, struct uverbs_attr_bundle *attrs);
int cx5_user_index(struct ib_udata *udata, u32 requested, u32 *index);
int cx5_mmap_page(struct cx_ib_ucontext *ctx, unsigned long pgoff,
		  phys_addr_t *address, bool *write_combine);
/* Checks that a UAR that was named is the process's own, or else picks one. */
int cx5_doorbell_get(struct cx5_dev *hw, struct cx_ib_ucontext *ctx,
		     struct cx5_doorbell *doorbell);
void cx5_doorbell_put(struct cx5_doorbell *doorbell);

/* blueflame.c */
bool cx_mlx5_blueflame_works(struct cx5_ib_dev *dev);

/* sysfs.c */
extern const struct attribute_group cx_mlx5_sysfs_group;

/* port.c */
int cx5_ports_start(struct cx_ib_dev *ibdev);
void cx5_ports_stop(struct cx_ib_dev *ibdev);
void cx5_port_event(struct cx_ib_port *port, enum cx_event event);
int cx5_mad_ifc(struct cx_ib_dev *ibdev, u32 port, int flags,
		const struct ib_wc *wc, const struct ib_grh *grh,
		const void *in, void *out);
int cx5_query_node(struct cx_ib_dev *ibdev);
int cx5_set_node_desc(struct cx_ib_dev *ibdev, const char *desc);
int cx5_query_port(struct cx_ib_port *port, struct ib_port_attr *attr);
int cx5_read_gids(struct cx_ib_port *port, union ib_gid *table);
int cx5_read_pkeys(struct cx_ib_port *port, u16 *table);
int cx5_set_port_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed,
		      bool reset_qkey_violations);

/* roce.c */
void cx5_roce_start(struct cx5_ib_dev *dev);
void cx5_roce_stop(struct cx5_ib_dev *dev);
int cx5_set_gid(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add);

/* counters.c */
void cx5_counters_start(struct cx_ib_dev *ibdev);
void cx5_counters_stop(struct cx_ib_dev *ibdev);
int cx5_read_counters(struct cx_ib_dev *ibdev, u32 port, struct rdma_hw_stats *stats);
int cx5_read_traffic(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to);
int cx5_read_errors(struct cx_ib_port *port, struct ib_pma_portcounters *to);

/* spare.c */
int cx5_spares_start(struct cx5_ib_dev *dev);
void cx5_spares_stop(struct cx5_ib_dev *dev);
/* Sets @number to that of a spare, which it makes if need be. */
int cx5_spare(struct cx5_ib_dev *dev, enum cx5_spare which, u32 *number);

/* mr.c */
void cx5_key_set_access(struct cx5_dev *hw, void *mkc, int access);
int cx_mlx5_query_dump_fill_mkey(struct cx5_ib_dev *dev);
int cx5_mr_create(struct cx_ib_mr *mr);
int cx5_mr_destroy(struct cx_ib_mr *mr);
int cx5_mw_create(struct ib_mw *mw, struct ib_udata *udata);
void cx5_mw_destroy(struct ib_mw *mw);

/* umr.c */
void cx5_umr_start(struct cx5_ib_dev *dev);
void cx5_umr_stop(struct cx5_ib_dev *dev);
int cx5_umr_fixed_rights(const struct cx5_ib_dev *dev);
bool cx_mlx5_umr_can_load(const struct cx5_dev *hw, size_t pages);
int cx_mlx5_umr_pd(struct cx5_ib_dev *dev, struct ib_pd **pd);
int cx5_umr_load(struct cx_ib_mr *mr, u32 key);
int cx5_umr_revoke(struct cx5_ib_dev *dev, u32 key);
int cx5_mr_change(struct cx_ib_mr *mr, struct cx_ib_pd *pd, int access);

/* pool.c */
void cx5_pool_start(struct cx5_ib_dev *dev);
void cx5_pool_stop(struct cx5_ib_dev *dev);
size_t cx5_pool_table_size(const struct cx_ib_mr *mr);
bool cx5_pool_reuse(struct cx_ib_mr *mr);
bool cx5_pool_keep(struct cx_ib_mr *mr);
bool cx5_pool_empty(struct cx5_ib_dev *dev);

/* cq.c */
int cx5_cq_layout(struct cx_ib_cq *cq, struct ib_udata *udata);
int cx5_cq_create(struct cx_ib_cq *cq);
void cx5_cq_destroy(struct cx_ib_cq *cq);
int cx5_cq_resize(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
		  struct ib_udata *udata);
int cx5_cq_moderate(struct cx_ib_cq *cq, u16 count, u16 usecs);

/* srq.c */
struct cx5_srq_spec {
	const struct cx_ib_mem *mem;
	u32 entries;
	u8 shift;
	bool xrc;
	bool signed_wqes;
	u32 user_index;
	u32 pd;
	u32 xrcd;		/* these two unless it is an RMP */
	u32 cq;
};

/* From interface step 1 on, a plain SRQ is a "receive memory pool". */
static inline bool cx5_srq_is_rmp(const struct cx5_dev *hw, bool xrc)
{
	return hw->issi && !xrc;
}

int cx5_srq_make(struct cx5_dev *hw, const struct cx5_srq_spec *spec, u32 *number);
void cx5_srq_unmake(struct cx5_dev *hw, bool xrc, u32 number);
int cx5_srq_layout(struct cx_ib_srq *srq, struct ib_udata *udata);
int cx5_srq_create(struct cx_ib_srq *srq);
void cx5_srq_destroy(struct cx_ib_srq *srq);
int cx5_srq_arm(struct cx_ib_srq *srq, u32 limit);
int cx5_srq_query(struct cx_ib_srq *srq, u32 *limit);

/* path.c */
int cx5_ah_create(struct cx_ib_ah *ah);
int cx5_ah_reply(struct cx_ib_ah *ah, struct ib_udata *udata);
int cx5_path_write(struct cx_ib_qp *qp, void *ads, const struct rdma_ah_attr *ah,
		   u32 remote_qp);
void cx5_path_read(struct cx_ib_dev *ibdev, const void *ads,
		   struct rdma_ah_attr *ah);

/* qp.c */
int cx5_qp_identify(struct cx_ib_qp *qp, void *qpc);
int cx5_qp_layout(struct cx_ib_qp *qp, struct ib_udata *udata);
int cx5_qp_create(struct cx_ib_qp *qp, struct ib_udata *udata);
void cx5_qp_destroy(struct cx_ib_qp *qp);
int cx5_mcast_attach(struct cx_ib_qp *qp, const union ib_gid *gid);
int cx5_mcast_detach(struct cx_ib_qp *qp, const union ib_gid *gid);

/* qp_state.c */
int cx5_qp_modify(struct cx_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
		  enum ib_qp_state from, enum ib_qp_state to);
int cx5_qp_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr);

/* hidden.c */
struct cx5_ib_qp *cx5_hidden_open(struct ib_pd *pd, struct ib_qp_init_attr *init,
				  const struct ib_qp_attr *attr,
				  struct cx5_ib_qp *sends_for);
int cx5_hidden_move(struct cx5_ib_qp *qp, enum ib_qp_state to,
		    const struct ib_qp_attr *attr, int mask);
void cx5_hidden_close(struct cx5_ib_qp *qp);

/* gsi.c */
bool cx5_gsi_needs_senders(struct cx_ib_qp *qp);
void cx5_gsi_follow(struct cx5_ib_qp *gsi, enum ib_qp_state state);
void cx5_gsi_pkeys_changed(struct cx_ib_port *port);
int cx5_gsi_post_send(struct cx5_ib_qp *gsi, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr);

/* post.c */
int cx5_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr);
int cx5_post_umr(struct cx5_ib_qp *qp, const struct cx5_umr_wr *wr);

/* poll.c */
int cx5_poll_cq(struct ib_cq *ib, int budget, struct ib_wc *wc);
int cx5_arm_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags);
bool cx5_cqe_discard(struct cx_ib_qp *qp, const void *entry);

#endif
