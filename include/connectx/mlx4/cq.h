/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues. */
#ifndef CONNECTX_MLX4_CQ_H
#define CONNECTX_MLX4_CQ_H

#include <connectx/mlx4/mkey.h>

/* What each entry of a new CQ holds. */
#define CX_MLX4_CQ_FILL	0xcc
/* The card takes an arming with number 0 for one that it has seen. */
#define CX_MLX4_FIRST_ARM_SN	1
#define CX_MLX4_STAMP_BITS	48

struct cx_mlx4_cq_attr {
	struct cx_pages *pages;
	u32 entries;
	dma_addr_t db;
	u32 uar;
	struct cx_eq *eq;
	bool filled;			/* only if caps.host_fills_cq */
	bool stamps;			/* a CQE has the time in place of its SL, VLAN and LID */
};

struct cx_mlx4_cq {
	u32 number;
	struct cx_mlx4_mtt mtt;
};

int cx_mlx4_cq_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq,
		      const struct cx_mlx4_cq_attr *attr);
void cx_mlx4_cq_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq);
int cx_mlx4_cq_resize(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq, u32 entries,
		      struct cx_pages *pages);
int cx_mlx4_cq_moderate(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq,
			u16 count, u16 usecs);

static inline const struct mlx4_cqe *cx_mlx4_cqe(const void *entry, u32 size)
{
	return entry + cx_mlx4_entry_offset(size);
}

static inline u64 cx_mlx4_cqe_stamp(const struct mlx4_cqe *cqe)
{
	const struct mlx4_ts_cqe *stamped = (const void *)cqe;
	u64 high = be32_to_cpu(stamped->timestamp_hi), low = be16_to_cpu(stamped->timestamp_lo);

	/* The card carries into the high part one cycle late. */
	return (high + !low) << 16 | low;
}

static inline bool cx_mlx4_checksums_ok(const struct mlx4_cqe *cqe)
{
	u16 status = be16_to_cpu(cqe->status);

	return (status & MLX4_CQE_STATUS_IPOK) &&
	       (status & (MLX4_CQE_STATUS_TCP | MLX4_CQE_STATUS_UDP)) &&
	       cqe->checksum == cpu_to_be16(U16_MAX);
}

static inline void cx_mlx4_ring_cq(struct cx_mlx4_dev *mdev, u32 cq, u32 command, u32 index)
{
	cx_ring64(mdev->kernel_doorbells + 0x20, command | cq, index);
}

#endif
