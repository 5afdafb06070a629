// SPDX-License-Identifier: GPL-2.0
/*
 * The tables that keep a virtual function to its address and its VLAN. Each has one
 * entry that allows, and behind it one that drops. A change replaces only the first,
 * so that nothing gets through meanwhile.
 */
#include <linux/etherdevice.h>
#include <linux/slab.h>

#include "priv.h"

enum { ALLOWED, DROPPED, ACL_ENTRIES };

/* In the order in which they are made. The counter is optional. */
enum cx_mlx5_acl_step {
	ACL_COUNTER,
	ACL_TABLE,
	ACL_DROP_GROUP,
	ACL_DROP_ENTRY,
	ACL_ROOT,
	ACL_ALLOW_GROUP,
	ACL_ALLOW_ENTRY,
	ACL_STEPS
};

#define COMMAND_BYTES	max(CX_MLX5_GROUP_BYTES, CX_MLX5_ENTRY_BYTES(1))

static void cx_mlx5_acl_write_mask(void *in, const struct cx_mlx5_acl_rule *rule, bool to_vf)
{
	void *mask = MLX5_ADDR_OF(create_flow_group_in, in, match_criteria.outer_headers);

	MLX5_SET(create_flow_group_in, in, match_criteria_enable, MLX5_MATCH_OUTER_HEADERS);
	if (rule->by_source)
		eth_broadcast_addr(MLX5_ADDR_OF(fte_match_set_lyr_2_4, mask, smac_47_16));
	MLX5_SET(fte_match_set_lyr_2_4, mask, cvlan_tag, rule->by_tag);
	if (to_vf)
		MLX5_SET_TO_ONES(fte_match_set_lyr_2_4, mask, first_vid);
}

static void cx_mlx5_acl_write_allow(void *in, const struct cx_mlx5_acl_rule *rule, bool to_vf)
{
	void *value = MLX5_ADDR_OF(set_fte_in, in, flow_context.match_value.outer_headers);

	MLX5_SET(set_fte_in, in, flow_context.action, MLX5_FLOW_CONTEXT_ACTION_ALLOW);
	memcpy(MLX5_ADDR_OF(fte_match_set_lyr_2_4, value, smac_47_16), rule->source, ETH_ALEN);
	MLX5_SET(fte_match_set_lyr_2_4, value, cvlan_tag, to_vf);
	MLX5_SET(fte_match_set_lyr_2_4, value, first_vid, rule->vlan);
}

static void cx_mlx5_acl_write_count(void *in, u32 counter)
{
	MLX5_SET(set_fte_in, in, flow_context.action,
		 MLX5_FLOW_CONTEXT_ACTION_DROP | MLX5_FLOW_CONTEXT_ACTION_COUNT);
	MLX5_SET(set_fte_in, in, flow_context.flow_counter_list_size, 1);
	MLX5_SET(flow_counter_list, in + CX_MLX5_ENTRY_BYTES(0), flow_counter_id, counter);
}

static int cx_mlx5_acl_make(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport, bool to_vf,
			    enum cx_mlx5_acl_step step)
{
	void *in __free(kfree) = kzalloc(COMMAND_BYTES, GFP_KERNEL);
	u8 type = to_vf ? CX_MLX5_EGRESS_ACL : CX_MLX5_INGRESS_ACL;
	bool counts = cx_mlx5_sriov_of(mdev)->caps.counts_drops;
	struct cx_mlx5_acl *acl = &vport->acls[to_vf];

	if (!in)
		return -ENOMEM;
	switch (step) {
	case ACL_COUNTER:
		return counts ? cx_mlx5_alloc(mdev, CX_MLX5_FLOW_COUNTER, 0, &acl->counter) : 0;
	case ACL_TABLE:
		return cx_mlx5_table_create(mdev, CX_MLX5_TABLE_KIND(type, vport->number), ACL_ENTRIES,
					    &acl->table);
	case ACL_DROP_GROUP:
		return cx_mlx5_group_create(mdev, in, acl->table, DROPPED, 1, &acl->groups[DROPPED]);
	case ACL_DROP_ENTRY:
		if (counts)
			cx_mlx5_acl_write_count(in, acl->counter);
		return cx_mlx5_entry_set(mdev, in, acl->table, acl->groups[DROPPED], DROPPED, false);
	case ACL_ROOT:
		return cx_mlx5_table_make_root(mdev, acl->table);
	case ACL_ALLOW_GROUP:
		cx_mlx5_acl_write_mask(in, &acl->rule, to_vf);
		return cx_mlx5_group_create(mdev, in, acl->table, ALLOWED, 1, &acl->groups[ALLOWED]);
	default:
		cx_mlx5_acl_write_allow(in, &acl->rule, to_vf);
		return cx_mlx5_entry_set(mdev, in, acl->table, acl->groups[ALLOWED], ALLOWED, false);
	}
}

/* What it has dropped in all, or if firmware will not say, until its present table. */
u64 cx_mlx5_acl_dropped(struct cx_mlx5_dev *mdev, const struct cx_mlx5_acl *acl)
{
	u64 out[MLX5_ST_SZ_QW(query_flow_counter_out) + MLX5_ST_SZ_QW(traffic_counter)];
	u32 in[MLX5_ST_SZ_DW(query_flow_counter_in)] = {};

	if (!acl->steps_done || !cx_mlx5_sriov_of(mdev)->caps.counts_drops)
		return acl->dropped;
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_FLOW_COUNTER, 0);
	MLX5_SET(query_flow_counter_in, in, flow_counter_id, acl->counter);
	if (cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out)))
		return acl->dropped;
	return acl->dropped + MLX5_GET64(traffic_counter, out + MLX5_ST_SZ_QW(query_flow_counter_out),
					 packets);
}

/* Destroying the table is what disconnects it. */
static int cx_mlx5_acl_unmake(struct cx_mlx5_dev *mdev, struct cx_mlx5_acl *acl,
			      enum cx_mlx5_acl_step step)
{
	u8 entry = step > ACL_ROOT ? ALLOWED : DROPPED;

	if (step == ACL_ALLOW_ENTRY || step == ACL_DROP_ENTRY)
		return cx_mlx5_entry_delete(mdev, acl->table, entry);
	if (step == ACL_ALLOW_GROUP || step == ACL_DROP_GROUP)
		return cx_mlx5_group_destroy(mdev, acl->table, acl->groups[entry]);
	if (step == ACL_TABLE)
		return cx_mlx5_table_destroy(mdev, acl->table);
	if (step == ACL_COUNTER && cx_mlx5_sriov_of(mdev)->caps.counts_drops) {
		acl->dropped = cx_mlx5_acl_dropped(mdev, acl);
		cx_mlx5_destroy(mdev, CX_MLX5_FLOW_COUNTER, 0, acl->counter);
	}
	return 0;
}

static int cx_mlx5_acl_undo(struct cx_mlx5_dev *mdev, struct cx_mlx5_acl *acl, u8 steps_kept)
{
	for (; acl->steps_done > steps_kept; acl->steps_done--) {
		int err = cx_mlx5_acl_unmake(mdev, acl, acl->steps_done - 1);

		if (err)
			return err;
	}
	return 0;
}

static int cx_mlx5_acl_apply(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport, bool to_vf,
			     const struct cx_mlx5_acl_rule *rule)
{
	struct cx_mlx5_acl *acl = &vport->acls[to_vf];
	int err = 0;

	if (!rule->by_source && !rule->by_tag)
		return cx_mlx5_acl_undo(mdev, acl, 0);
	if (!cx_mlx5_sriov_of(mdev)->caps.has_acls)
		return -EOPNOTSUPP;
	if (memcmp(rule, &acl->rule, sizeof(*rule)))
		err = cx_mlx5_acl_undo(mdev, acl, ACL_ALLOW_GROUP);
	if (err)
		return err;
	acl->rule = *rule;
	for (; acl->steps_done < ACL_STEPS; acl->steps_done++) {
		err = cx_mlx5_acl_make(mdev, vport, to_vf, acl->steps_done);
		if (err)
			return err;
	}
	return 0;
}

/* The card tags only frames that have no tag, so the others must not pass. */
int cx_mlx5_acls_apply(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
		       const struct cx_vf_settings *to)
{
	struct cx_mlx5_acl_rule sent = { .by_source = to->spoof_check,
					 .by_tag = cx_mlx5_vf_is_tagged(to) };
	const struct cx_mlx5_acl_rule received = { .vlan = to->vlan, .by_tag = sent.by_tag };
	int err;

	if (to->spoof_check)
		memcpy(sent.source, to->mac, ETH_ALEN);
	err = cx_mlx5_acl_apply(mdev, vport, CX_MLX5_FROM_VF, &sent);
	return err ?: cx_mlx5_acl_apply(mdev, vport, CX_MLX5_TO_VF, &received);
}
