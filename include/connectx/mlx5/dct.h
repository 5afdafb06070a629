/* SPDX-License-Identifier: GPL-2.0 */
/* Targets of dynamic connections. An initiator is a QP. */
#ifndef CONNECTX_MLX5_DCT_H
#define CONNECTX_MLX5_DCT_H

#include <connectx/mlx5/cmd.h>

/* A context: "dctc". Each u32 is the field of that name in mlx5_ifc.h, in host order. */
struct cx_mlx5_dct_attr {
	u16 uid;
	u64 dc_access_key;
	u32 pd, cqn, srqn_xrqn, counter_set_id, user_index, cs_res, ece;
	u32 rre, rwe, rae, atomic_mode, min_rnr_nak;
	u32 port, pkey_index, mtu, my_addr_index, tclass, flow_label, hop_limit, eth_prio;
};

int cx_mlx5_dct_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_dct_attr *attr, u32 *number);
void cx_mlx5_dct_drain(struct cx_mlx5_dev *mdev, u16 uid, u32 number);

#endif
