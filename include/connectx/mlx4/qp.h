/* SPDX-License-Identifier: GPL-2.0 */
/* Queue pairs, which carry the verbs' work and Ethernet frames alike. */
#ifndef CONNECTX_MLX4_QP_H
#define CONNECTX_MLX4_QP_H

#include <linux/mlx4/qp.h>

#include <connectx/mlx4/mkey.h>

#define CX_MLX4_QP_ON_ETHERNET	BIT(0)		/* in a path's ackto */
#define CX_MLX4_PATH_LOOPBACK	BIT(7)		/* in its fl */
#define CX_MLX4_PATH_ANY_PKEY	BIT(6)		/* in its disable_pkey_check */
/* All ones, in place of the MTU and the message size of a QP that carries frames. */
#define CX_MLX4_ANY_MTU		7
#define CX_MLX4_ANY_LOG_MSG	31
/* The schedule queue says which port a path sends on, and with what priority. */
#define CX_MLX4_SCHEDULE_DATA	0x83
#define CX_MLX4_SCHEDULE_PORT	BIT(6)

/* The card fetches a send queue in pieces of this size, and this far ahead. */
#define CX_MLX4_FETCH_SIZE	64
#define CX_MLX4_FETCH_AHEAD	2048
#define CX_MLX4_SEG_SIZE		16
#define CX_MLX4_WQE_OWNER	BIT(31)

struct cx_mlx4_wq_size {
	u32 entries;			/* 0 for a receive queue that is absent */
	u8 shift;			/* of an entry's size */
};

#define CX_MLX4_RSS_UDP	(MLX4_RSS_UDP_IPV4 | MLX4_RSS_UDP_IPV6)

/* An RSS QP hands each frame on to one of @queues QPs, by a Toeplitz hash. */
struct cx_mlx4_rss_attr {
	u32 first_qpn;			/* a multiple of @queues; it also takes what is not IP */
	u32 queues;			/* a power of 2 */
	const u8 *key;			/* 40 bytes */
	u8 hashed;			/* MLX4_RSS_*; UDP only with caps.rss_udp */
};

/* A context. Firmware takes what the transition requires, and what @optional names. */
struct cx_mlx4_qp_attr {
	u32 optional;			/* MLX4_QP_OPTPAR_* */
	u8 state;			/* enum mlx4_qp_state */
	u8 service;			/* MLX4_QP_ST_* */
	u8 pm_state;			/* MLX4_QP_PM_* */
	bool tell_when_drained;

	u32 pd;
	u32 cqn_send;
	u32 cqn_recv;
	u32 uar;
	u32 xrcd;
	u32 srq;
	bool has_srq;

	const struct cx_mlx4_mtt *mtt;	/* of both rings; may be NULL after RST2INIT */
	dma_addr_t db;
	struct cx_mlx4_wq_size sq;
	struct cx_mlx4_wq_size rq;
	bool no_prefetch;
	bool fast_register;		/* these two let requests name bus addresses */
	bool reserved_lkey;

	u8 mtu;				/* enum ib_mtu */
	u8 log_msg_max;
	u8 log_ack_req_freq;
	u8 retry_count;
	u8 rnr_retry;
	u8 min_rnr_nak;
	u8 log_sra_max;			/* reads and atomics in flight, as the requester */
	u8 log_rra_max;			/* and as the responder */
	u32 rights;			/* MLX4_QP_BIT_RRE, _RWE and _RAE */
	u32 qkey;
	u32 remote_qpn;
	u32 next_send_psn;
	u32 next_recv_psn;

	bool keep_vlan;			/* leave the tag in a received frame */
	bool roce_v2;
	u16 udp_sport;
	struct mlx4_qp_path primary;
	struct mlx4_qp_path alternate;
	const struct cx_mlx4_rss_attr *rss;	/* in place of the paths' addresses; or NULL */
};

int cx_mlx4_qp_modify(struct cx_mlx4_dev *mdev, u32 number, enum mlx4_qp_state from,
		      const struct cx_mlx4_qp_attr *attr);
int cx_mlx4_qp_reset(struct cx_mlx4_dev *mdev, u32 number);
int cx_mlx4_qp_query(struct cx_mlx4_dev *mdev, u32 number, struct cx_mlx4_qp_attr *attr);
int cx_mlx4_qp_set_source(struct cx_mlx4_dev *mdev, u32 number, u8 mac_index);

/* Writes the first word of a WQE's segment, which may be that of a piece too. */
static inline void cx_mlx4_finish_segment(__be32 *word, u32 value)
{
	if (IS_ALIGNED((unsigned long)word, CX_MLX4_FETCH_SIZE))
		cx_publish(word, value);
	else
		*word = cpu_to_be32(value);
}

static inline void cx_mlx4_ring_sq(struct cx_mlx4_dev *mdev, u32 qpn)
{
	cx_ring32(mdev->kernel_doorbells + 0x14, qpn << 8);
}

#endif
