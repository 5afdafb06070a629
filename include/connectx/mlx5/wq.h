/* SPDX-License-Identifier: GPL-2.0 */
/* Work queues outside a QP, and the objects that join them to an Ethernet port. */
#ifndef CONNECTX_MLX5_WQ_H
#define CONNECTX_MLX5_WQ_H

#include <linux/mlx5/qp.h>

#include <connectx/mlx5/cmd.h>

/* The ring of an SQ, an RQ or an SRQ. */
struct cx_mlx5_wq_attr {
	u16 uid;
	u32 pd;
	struct cx_pages *pages;
	const struct cx_db *db;
	u32 entries;
	u8 shift;		/* of an entry's size */
};

struct cx_mlx5_sq_attr {
	struct cx_mlx5_wq_attr wq;
	u32 cq;
	u32 uar;
	const u32 *tis;		/* NULL for a queue that sends no frames */
	u8 inline_mode;		/* enum mlx5_inline_modes */
};

struct cx_mlx5_rq_attr {
	struct cx_mlx5_wq_attr wq;
	u32 cq;
	u32 q_counter;			/* counts the frames that find it empty; or 0 */
	bool strip_vlan;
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
	u32 rqt;
	/* What it hashes: the addresses of an IP version, and a protocol's ports. 0 for neither. */
	u16 ethertype;
	u8 ip_protocol;
	const u8 *key;		/* 40 bytes, for Toeplitz */
};

int cx_mlx5_sq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_sq_attr *attr, u32 *number);
int cx_mlx5_rq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_rq_attr *attr, u32 *number);
int cx_mlx5_rqt_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_rqt_attr *attr, u32 *number);
int cx_mlx5_rqt_modify(struct cx_mlx5_dev *mdev, u32 number, const struct cx_mlx5_rqt_attr *attr);
int cx_mlx5_tis_create(struct cx_mlx5_dev *mdev, u16 uid, u32 transport_domain, u32 *number);
int cx_mlx5_tir_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_tir_attr *attr, u32 *number);
int cx_mlx5_tir_refresh(struct cx_mlx5_dev *mdev, u32 number, const struct cx_mlx5_tir_attr *attr);

/*
 * Hands the card a kernel send queue's blocks up to @head. The doorbell is the
 * first 8 bytes of the @last WQE, and goes to a register's halves in turn.
 */
static inline void cx_mlx5_ring_send(struct cx_mlx5_dev *mdev, const struct cx_db *db, u16 head,
				     const struct mlx5_wqe_ctrl_seg *last, u16 *register_offset)
{
	cx_publish(&db->rec[MLX5_SND_DBR], head);
	cx_ring64(mdev->doorbells + MLX5_BF_OFFSET + *register_offset,
		  be32_to_cpu(last->opmod_idx_opcode), be32_to_cpu(last->qpn_ds));
	*register_offset ^= mdev->dev.caps.bf_reg_size / 2;
}

#endif
