/* SPDX-License-Identifier: GPL-2.0 */
/* A physical function's view of its virtual ones. All of it is under vfs.lock. */
#ifndef CX_CORE_MLX5_SRIOV_H
#define CX_CORE_MLX5_SRIOV_H

#include <linux/workqueue.h>

#include <connectx/mlx5/cmd.h>
#include <connectx/sriov.h>

/* Vport 0 is the physical function's. Function N + 1, and vport N + 1, are VF N's. */
#define CX_MLX5_MOST_VPORTS	1024
#define CX_MLX5_UPLINK		0xffff

enum cx_mlx5_acl_way { CX_MLX5_FROM_VF, CX_MLX5_TO_VF, CX_MLX5_ACL_WAYS };

/* What may pass an ACL. One that asks for nothing needs no table. */
struct cx_mlx5_acl_rule {
	u8 source[ETH_ALEN];
	u16 vlan;
	bool by_source;
	bool by_tag;		/* from a VF, none; to it, @vlan */
};

struct cx_mlx5_acl {
	struct cx_mlx5_acl_rule rule;
	u64 table;
	u32 groups[2];
	u32 counter;
	u8 steps_done;
	u64 dropped;		/* by tables that are gone */
};

struct cx_mlx5_vport {
	u16 number;
	struct cx_vf_settings applied;	/* as far as the card has them */

	/* Ethernet. The first two are the function's wishes. */
	bool all_multicast;
	bool promiscuous;
	struct cx_mlx5_acl acls[CX_MLX5_ACL_WAYS];
	bool has_element;
	u32 element;
	u32 bw_share;
};

struct cx_mlx5_eswitch_caps {
	u8 log_fdb_size;
	bool has_fdb;
	bool has_acls;
	bool counts_drops;
	bool tags;
	bool limits_rates;
	u32 max_bw_share;	/* 0 if it guarantees no rate */
};

struct cx_mlx5_sriov {
	struct cx_mlx5_vport *vports;
	u16 num_vports;
	/* It outlasts the rest if firmware refuses to disable a function. */
	DECLARE_BITMAP(enabled, CX_MLX5_MOST_VPORTS);

	struct cx_mlx5_eswitch_caps caps;
	struct cx_mlx5_fdb *fdb;	/* while we run the switch */
	bool has_arbiter;
	u32 arbiter;

	/* These two need no lock, and last as long as the asynchronous event queue. */
	DECLARE_BITMAP(changed, CX_MLX5_MOST_VPORTS);
	struct delayed_work work;
};

#define cx_mlx5_for_each_vf(sriov, vport) \
	for (vport = (sriov)->vports + 1; vport < (sriov)->vports + (sriov)->num_vports; vport++)

static inline bool cx_mlx5_vf_is_tagged(const struct cx_vf_settings *settings)
{
	return settings->vlan || settings->priority;
}

static inline u8 cx_mlx5_vf_policy(const struct cx_vf_settings *settings)
{
	if (settings->link_state == IFLA_VF_LINK_STATE_AUTO)
		return MLX5_POLICY_FOLLOW;
	return settings->link_state == IFLA_VF_LINK_STATE_ENABLE ? MLX5_POLICY_UP : MLX5_POLICY_DOWN;
}

/* Behind a BlueField, it is the Arm side that does. */
static inline bool cx_mlx5_manages_eswitch(const struct cx_mlx5_dev *mdev)
{
	return pci_sriov_get_totalvfs(mdev->dev.pdev) &&
	       MLX5_CAP_GEN(mdev, port_type) == MLX5_CAP_PORT_TYPE_ETH &&
	       MLX5_CAP_GEN(mdev, vport_group_manager) && MLX5_CAP_GEN(mdev, eswitch_manager);
}

/* acl.c */
int cx_mlx5_acls_apply(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
		       const struct cx_vf_settings *to);
u64 cx_mlx5_acl_dropped(struct cx_mlx5_dev *mdev, const struct cx_mlx5_acl *acl);

/* vf_rate.c */
int cx_mlx5_rates_apply(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
			const struct cx_vf_settings *to);
void cx_mlx5_rates_stop(struct cx_mlx5_dev *mdev);

/* fdb.c */
int cx_mlx5_fdb_create(struct cx_mlx5_dev *mdev);
int cx_mlx5_fdb_connect(struct cx_mlx5_dev *mdev);
void cx_mlx5_fdb_destroy(struct cx_mlx5_dev *mdev);
void cx_mlx5_fdb_forget(struct cx_mlx5_fdb *fdb, u16 vport, bool multicast);
int cx_mlx5_fdb_want(struct cx_mlx5_fdb *fdb, u16 vport, const u8 *address);
int cx_mlx5_fdb_sync(struct cx_mlx5_dev *mdev);

/* eswitch.c */
int cx_mlx5_eswitch_start(struct cx_mlx5_dev *mdev);
void cx_mlx5_eswitch_stop(struct cx_mlx5_dev *mdev);
void cx_mlx5_eswitch_work(struct work_struct *work);

/* vf_ethernet.c */
int cx_mlx5_eth_vf_apply(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
			 const struct cx_vf_settings *to);

/* sriov.c */
extern const struct cx_sriov_ops cx_mlx5_sriov_ops;

#endif
