/* SPDX-License-Identifier: GPL-2.0 */
/* Work queues outside a QP, and the objects that join them to an Ethernet port. */
#ifndef CONNECTX_MLX5_WQ_H
#define CONNECTX_MLX5_WQ_H

#include <linux/mlx5/qp.h>
#include <linux/mlx5/vport.h>

#include <connectx/mlx5/cmd.h>

/* A context gives the start of its ring, within the first page, in units of this. */
#define CX_MLX5_RING_ALIGN	(PAGE_SIZE / 64)

#define CX_MLX5_HASH(field)	BIT(MLX5_RX_HASH_FIELD_SELECT_SELECTED_FIELDS_##field)
#define CX_MLX5_HASH_ADDRESSES	(CX_MLX5_HASH(SRC_IP) | CX_MLX5_HASH(DST_IP))
#define CX_MLX5_HASH_PORTS	(CX_MLX5_HASH(L4_SPORT) | CX_MLX5_HASH(L4_DPORT))

/* Events find an SQ, RQ or DCT among the QPs, by this name. */
#define CX_MLX5_QUEUE_NAME(event_queue_type, number)	((event_queue_type) << 24 | (number))

enum cx_mlx5_wq_state {
	CX_MLX5_WQ_RESET = MLX5_SQC_STATE_RST,
	CX_MLX5_WQ_READY = MLX5_SQC_STATE_RDY,
	CX_MLX5_WQ_ERROR = MLX5_SQC_STATE_ERR,
};

/* The ring of an SQ, an RQ or an SRQ. */
struct cx_mlx5_wq_attr {
	u16 uid;
	u32 pd;
	struct cx_pages *pages;
	const struct cx_db *db;
	u32 entries;
	u32 offset;		/* in the first page */
	u8 shift;		/* of an entry's size */
	bool for_process;	/* an SQ or RQ then starts in reset, and an RQ flushes */
};

struct cx_mlx5_sq_attr {
	struct cx_mlx5_wq_attr wq;
	u32 cq;
	u32 uar;
	u32 user_index;
	const u32 *tis;		/* NULL for a queue that sends no frames */
	u8 inline_mode;		/* enum mlx5_inline_modes */
};

struct cx_mlx5_rq_attr {
	struct cx_mlx5_wq_attr wq;
	u32 cq;
	u32 q_counter;			/* counts the frames that find it empty; or 0 */
	u32 user_index;
	bool strip_vlan;
	bool pads_end;			/* of a frame, to a whole cache line */
	bool signed_wqes;
};

struct cx_mlx5_wq_change {
	u16 uid;
	enum cx_mlx5_wq_state from, to;
	const u32 *q_counter;		/* these two only for an RQ; NULL leaves it */
	const bool *strip_vlan;
};

/* An RQ table lists the queues that a TIR spreads frames over. */
struct cx_mlx5_rqt_attr {
	u16 uid;
	const u32 *rqs;
	u32 count;		/* a power of 2, and never more than at creation */
};

struct cx_mlx5_tir_attr {
	u16 uid;
	u32 transport_domain;
	u32 queues;		/* an RQ table, or if @direct one RQ */
	bool direct;
	u8 lets_own_in;		/* MLX5_TIRC_SELF_LB_BLOCK_*, despite that name */
	u8 hashed;		/* CX_MLX5_HASH(): of frames that are @ipv6 or not, and @udp or TCP */
	bool ipv6;
	bool udp;
	const u8 *key;		/* 40 bytes, for Toeplitz */
};

int cx_mlx5_sq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_sq_attr *attr, u32 *number);
int cx_mlx5_rq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_rq_attr *attr, u32 *number);
int cx_mlx5_wq_modify(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u32 number,
		      const struct cx_mlx5_wq_change *change);
int cx_mlx5_wq_query(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number,
		     enum cx_mlx5_wq_state *state);
int cx_mlx5_rqt_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_rqt_attr *attr, u32 *number);
int cx_mlx5_rqt_modify(struct cx_mlx5_dev *mdev, u32 number, const struct cx_mlx5_rqt_attr *attr);
int cx_mlx5_tis_create(struct cx_mlx5_dev *mdev, u16 uid, u32 transport_domain, u32 *number);
int cx_mlx5_tir_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_tir_attr *attr, u32 *number);
int cx_mlx5_tir_refresh(struct cx_mlx5_dev *mdev, u32 number, const struct cx_mlx5_tir_attr *attr);

/* The headers that must be in a frame's WQE, as an enum mlx5_inline_modes. */
static inline u8 cx_mlx5_inline_mode(const struct cx_mlx5_dev *mdev)
{
	switch (MLX5_CAP_ETH(mdev, wqe_inline_mode)) {
	case MLX5_CAP_INLINE_MODE_NOT_REQUIRED:
		return MLX5_INLINE_MODE_NONE;
	case MLX5_CAP_INLINE_MODE_VPORT_CONTEXT:
		return mdev->caps.port[0].inline_mode;
	default:
		return MLX5_INLINE_MODE_L2;
	}
}

/*
 * Hands the card a kernel send queue's blocks up to @head. The doorbell is the
 * first 8 bytes of the @last WQE, and goes to a register's halves in turn.
 */
static inline void cx_mlx5_ring_send(struct cx_mlx5_dev *mdev, const struct cx_db *db, u16 head,
				     const struct mlx5_wqe_ctrl_seg *last, u16 *register_offset)
{
	cx_publish(&db->rec[MLX5_SND_DBR], head);
	cx_ring_with(mdev->doorbells + MLX5_BF_OFFSET + *register_offset, *(const __be64 *)last);
	*register_offset ^= mdev->dev.caps.bf_reg_size / 2;
}

#endif
