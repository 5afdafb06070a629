/* SPDX-License-Identifier: GPL-2.0 */
/* Queue pairs. Each u32 is the field of that name in mlx5_ifc.h, in host order. */
#ifndef CONNECTX_MLX5_QP_H
#define CONNECTX_MLX5_QP_H

#include <linux/if_ether.h>
#include <linux/mlx5/qp.h>

#include <connectx/mlx5/cmd.h>

/* An address path: "ads". */
struct cx_mlx5_path {
	u32 vhca_port_num, pkey_index, ack_timeout, stat_rate;
	u32 sl, rlid, mlid, grh;				/* InfiniBand */
	u32 eth_prio, dscp, udp_sport;				/* RoCE */
	u32 src_addr_index, flow_label, tclass, hop_limit;	/* of the GRH */
	u8 rgid[16];
	u8 rmac[ETH_ALEN];
};

/* A context: "qpc". Firmware reads only what the command at hand calls for. */
struct cx_mlx5_qp_attr {
	u16 uid;
	struct cx_pages *pages;		/* at creation; NULL without rings */
	u64 dbr_addr;
	u32 *ece;			/* options to ask for, replaced with firmware's; or NULL */

	/* What it is, and the objects that it names. */
	u32 st, pd, cqn_snd, cqn_rcv, srqn_rmpn_xrqn, xrcd, uar_page, counter_set_id, user_index;
	/* Its rings. */
	u32 rq_type, log_rq_size, log_rq_stride, no_sq, log_sq_size, page_offset;
	/* Options. */
	u32 wq_signature, cs_req, cs_res, ts_format, block_lb_mc, rlky, fre, latency_sensitive;
	u32 end_padding_mode;
	/* The transport. */
	u32 state, pm_state, mtu, log_msg_max, q_key, deth_sqpn, remote_qpn;
	u32 next_send_psn, next_rcv_psn, retry_count, rnr_retry, min_rnr_nak, log_ack_req_freq;
	/* Remote access. */
	u32 rwe, rre, rae, atomic_mode, log_sra_max, log_rra_max;
	struct cx_mlx5_path primary, alternate;
};

int cx_mlx5_qp_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_qp_attr *attr, u32 *number);
int cx_mlx5_qp_modify(struct cx_mlx5_dev *mdev, u32 number, u16 transition, u32 optional,
		      const struct cx_mlx5_qp_attr *attr);
int cx_mlx5_qp_stop(struct cx_mlx5_dev *mdev, u16 uid, u32 number, enum mlx5_qp_state to);
int cx_mlx5_qp_query(struct cx_mlx5_dev *mdev, u16 uid, u32 number, struct cx_mlx5_qp_attr *attr);
int cx_mlx5_mcg_change(struct cx_mlx5_dev *mdev, u16 uid, u32 number, const u8 *gid, bool attach);

#endif
