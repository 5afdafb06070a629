/* SPDX-License-Identifier: GPL-2.0 */
/* What the physical function's verbs need, to pass on its virtual functions' MADs. */
#ifndef CONNECTX_MLX4_SRIOV_H
#define CONNECTX_MLX4_SRIOV_H

#include <rdma/ib_verbs.h>

#include <connectx/mlx4/device.h>

/* Two UD QPs whose numbers are set aside, and their Q_Key. */
struct cx_mlx4_tunnel {
	u32 proxy;			/* the virtual function's */
	u32 own;
	u32 qkey;
};

struct cx_mlx4_mad_source {
	union ib_gid gid;
	u8 mac[ETH_ALEN];
	u16 tag;			/* or U16_MAX */
};

bool cx_mlx4_vf_tunnel(struct cx_mlx4_dev *mdev, u32 port, u32 vf, struct cx_mlx4_tunnel *tunnel);
bool cx_mlx4_vf_may_send(struct cx_mlx4_dev *mdev, u32 port, u32 vf, u32 gid_index,
			 struct cx_mlx4_mad_source *source);
int cx_mlx4_vf_receiver(struct cx_mlx4_dev *mdev, u32 port, const union ib_gid *gid, u16 *vlan);

#endif
