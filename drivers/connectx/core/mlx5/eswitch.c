// SPDX-License-Identifier: GPL-2.0
/* The embedded switch: what it can do, and listening to what each vport wants of it. */
#include <linux/etherdevice.h>
#include <linux/slab.h>

#include "priv.h"

#define SHORT_LIST		128
#define LOG_LONGEST_LIST	16
#define LEAST_ENTRIES_PER_VPORT	8

#define ADDRESS_BYTES		MLX5_ST_SZ_BYTES(mac_address_layout)
#define LIST_BYTES(count)	(MLX5_ST_SZ_BYTES(query_nic_vport_context_out) + (count) * ADDRESS_BYTES)
#define CONTEXT(out, field)	MLX5_GET(query_nic_vport_context_out, out, nic_vport_context.field)

#define TABLES(kind, field)	MLX5_GET(flow_table_eswitch_cap, page, flow_table_properties_##kind.field)

static void cx_mlx5_eswitch_decode(struct cx_mlx5_eswitch_caps *caps, enum mlx5_cap_type type,
				   const void *page)
{
	if (type == MLX5_CAP_ESWITCH_FLOW_TABLE) {
		caps->has_fdb = TABLES(nic_esw_fdb, ft_support) && TABLES(nic_esw_fdb, flow_modify_en);
		caps->log_fdb_size = min(TABLES(nic_esw_fdb, log_max_ft_size), 24U);
		caps->has_acls = TABLES(esw_acl_ingress, ft_support) && TABLES(esw_acl_egress, ft_support);
		caps->counts_drops = TABLES(esw_acl_ingress, flow_counter) &&
				     TABLES(esw_acl_egress, flow_counter);
	} else if (type == MLX5_CAP_ESWITCH) {
		caps->tags = MLX5_GET(e_switch_cap, page, vport_cvlan_strip) &&
			     MLX5_GET(e_switch_cap, page, vport_cvlan_insert_if_not_exist);
	} else if (MLX5_GET(qos_cap, page, esw_scheduling)) {
		caps->limits_rates = MLX5_GET(qos_cap, page, esw_rate_limit);
		if (MLX5_GET(qos_cap, page, esw_bw_share))
			caps->max_bw_share = MLX5_GET(qos_cap, page, max_tsar_bw_share);
	}
}

/* Few hosts have virtual functions, so probing does not ask for these pages. */
static int cx_mlx5_eswitch_read_caps(struct cx_mlx5_dev *mdev)
{
	static const u8 types[] = { MLX5_CAP_ESWITCH_FLOW_TABLE, MLX5_CAP_ESWITCH, MLX5_CAP_QOS };
	struct cx_mlx5_eswitch_caps *caps = &cx_mlx5_sriov_of(mdev)->caps;

	for (size_t i = 0; i < ARRAY_SIZE(types) - !MLX5_CAP_GEN(mdev, qos); i++) {
		void *out = cx_mlx5_caps_query(mdev, types[i], HCA_CAP_OPMOD_GET_CUR);

		if (IS_ERR(out))
			return PTR_ERR(out);
		cx_mlx5_eswitch_decode(caps, types[i], MLX5_ADDR_OF(query_hca_cap_out, out, capability));
		kvfree(out);
	}
	return 0;
}

static int cx_mlx5_eswitch_check_caps(struct cx_mlx5_dev *mdev)
{
	const struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);

	if (!sriov->caps.has_fdb || !MLX5_CAP_GEN(mdev, nic_vport_change_event)) {
		cx_err(&mdev->dev, "its switch lacks ft_support, flow_modify_en or nic_vport_change_event\n");
		return -EOPNOTSUPP;
	}
	if (BIT(sriov->caps.log_fdb_size) < LEAST_ENTRIES_PER_VPORT * sriov->num_vports) {
		cx_err(&mdev->dev, "its switch's log_max_ft_size of %u is too small for %u vports\n",
		       sriov->caps.log_fdb_size, sriov->num_vports);
		return -ENOSPC;
	}
	return 0;
}

/* The event comes once, so a function that keeps changing cannot fill the event queue. */
static int cx_mlx5_vport_arm(struct cx_mlx5_dev *mdev, u16 vport)
{
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};
	void *context = MLX5_ADDR_OF(modify_nic_vport_context_in, in, nic_vport_context);

	cx_mlx5_vport_header(in, MLX5_CMD_OP_MODIFY_NIC_VPORT_CONTEXT, 0, vport);
	MLX5_SET(modify_nic_vport_context_in, in, field_select.change_event, 1);
	MLX5_SET(nic_vport_context, context, arm_change_event, 1);
	MLX5_SET(nic_vport_context, context, event_on_uc_address_change, 1);
	MLX5_SET(nic_vport_context, context, event_on_mc_address_change, 1);
	MLX5_SET(nic_vport_context, context, event_on_promisc_change, 1);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

static void cx_mlx5_vport_take_list(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
				    bool multicast, const void *out, u32 count)
{
	struct cx_mlx5_fdb *fdb = cx_mlx5_sriov_of(mdev)->fdb;
	int err = 0;

	vport->all_multicast = CONTEXT(out, promisc_mc);
	vport->promiscuous = CONTEXT(out, promisc_all);
	cx_mlx5_fdb_forget(fdb, vport->number, multicast);
	for (u32 i = 0; i < count && !err; i++) {
		const u8 *address = MLX5_ADDR_OF(mac_address_layout, out + LIST_BYTES(i), mac_addr_47_32);

		if (multicast ? is_multicast_ether_addr(address) : is_valid_ether_addr(address))
			err = cx_mlx5_fdb_want(fdb, vport->number, address);
	}
	if (err)
		cx_warn_limited(&mdev->dev, "vport %u does not get all its addresses: %pe\n",
				vport->number, ERR_PTR(err));
}

/* Returns -E2BIG if the list may be longer than @room, unless that is @most. */
static int cx_mlx5_vport_read_list(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
				   bool multicast, u32 room, u32 most)
{
	u32 in[MLX5_ST_SZ_DW(query_nic_vport_context_in)] = {};
	void *out = kvmalloc(LIST_BYTES(room), GFP_KERNEL);
	int err;

	if (!out)
		return -ENOMEM;
	cx_mlx5_vport_header(in, MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT, 0, vport->number);
	MLX5_SET(query_nic_vport_context_in, in, allowed_list_type,
		 multicast ? MLX5_NVPRT_LIST_TYPE_MC : MLX5_NVPRT_LIST_TYPE_UC);
	err = cx_mlx5_run(mdev, in, sizeof(in), out, LIST_BYTES(room));
	if (!err && room < most && CONTEXT(out, allowed_list_size) >= room)
		err = -E2BIG;
	if (!err)
		cx_mlx5_vport_take_list(mdev, vport, multicast, out,
					min(CONTEXT(out, allowed_list_size), room));
	kvfree(out);
	return err;
}

/* Room for the longest list is hundreds of mailbox blocks, and is seldom needed. */
static int cx_mlx5_vport_read(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport, bool multicast)
{
	u32 log_most = multicast ? MLX5_CAP_GEN(mdev, log_max_current_mc_list) :
				   MLX5_CAP_GEN(mdev, log_max_current_uc_list);
	u32 most = BIT(min_t(u32, log_most, LOG_LONGEST_LIST));

	if (most > SHORT_LIST && !cx_mlx5_vport_read_list(mdev, vport, multicast, SHORT_LIST, most))
		return 0;
	return cx_mlx5_vport_read_list(mdev, vport, multicast, most, most);
}

/* It is armed before it is read, so that no change falls between the two. */
static int cx_mlx5_vport_follow(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport)
{
	int err = cx_mlx5_vport_arm(mdev, vport->number);

	if (!err)
		err = cx_mlx5_vport_read(mdev, vport, false);
	if (!err)
		err = cx_mlx5_vport_read(mdev, vport, true);
	return err ?: cx_mlx5_fdb_sync(mdev);
}

/* The lock is dropped between vports, so that a busy one keeps no administrator waiting. */
void cx_mlx5_eswitch_work(struct work_struct *work)
{
	struct cx_mlx5_priv *priv = container_of(to_delayed_work(work), typeof(*priv), sriov.work);
	struct cx_mlx5_sriov *sriov = &priv->sriov;
	struct cx_dev *dev = &priv->mdev.dev;
	unsigned int vport;

	for_each_set_bit(vport, sriov->changed, CX_MLX5_MOST_VPORTS) {
		guard(mutex)(&cx_core(dev)->vfs.lock);

		clear_bit(vport, sriov->changed);
		if (!sriov->fdb || vport >= sriov->num_vports ||
		    !cx_mlx5_vport_follow(&priv->mdev, &sriov->vports[vport]) || cx_dead(dev))
			continue;
		set_bit(vport, sriov->changed);
		queue_delayed_work(system_long_wq, &sriov->work, HZ);
	}
}

/* After a failure too, cx_mlx5_eswitch_stop() is due if there is an FDB. */
int cx_mlx5_eswitch_start(struct cx_mlx5_dev *mdev)
{
	struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	int err;

	err = cx_mlx5_eswitch_read_caps(mdev);
	if (!err)
		err = cx_mlx5_eswitch_check_caps(mdev);
	if (!err)
		err = cx_mlx5_fdb_create(mdev);
	if (!err)
		err = cx_mlx5_vport_follow(mdev, &sriov->vports[0]);
	if (!err)
		err = cx_mlx5_fdb_connect(mdev);
	/* A function that has not started wants nothing yet. */
	for (u16 vport = 1; vport < sriov->num_vports && !err; vport++)
		err = cx_mlx5_vport_arm(mdev, vport);
	return err;
}

/* A vport that stays armed raises one more event at most, which finds no FDB. */
void cx_mlx5_eswitch_stop(struct cx_mlx5_dev *mdev)
{
	cx_mlx5_rates_stop(mdev);
	cx_mlx5_fdb_destroy(mdev);
}
