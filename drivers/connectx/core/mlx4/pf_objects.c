// SPDX-License-Identifier: GPL-2.0
/* What each virtual function holds: how it gets that, within its quotas, and how it loses it. */
#include <linux/slab.h>

#include "pf.h"

/* Each run of MTT entries costs the host memory too, so even the shortest uses up a share. */
#define MOST_MTT_RUNS	SZ_256K
#define LOG_LONGEST_RUN	31
#define KEY_TAG_SHIFT	24

const char * const cx_mlx4_res_names[CX_MLX4_RES_TYPES] = {
	[CX_MLX4_RES_QP] = "qp", [CX_MLX4_RES_CQ] = "cq", [CX_MLX4_RES_SRQ] = "srq",
	[CX_MLX4_RES_XRCD] = "xrcd", [CX_MLX4_RES_MPT] = "mpt", [CX_MLX4_RES_MTT] = "mtt",
	[CX_MLX4_RES_COUNTER] = "counter", [CX_MLX4_RES_EQ] = "eq",
};

/* The types whose numbers the physical function takes as it does its own. */
static const u8 kind_of[CX_MLX4_RES_TYPES] = {
	[CX_MLX4_RES_QP] = CX_MLX4_QP, [CX_MLX4_RES_CQ] = CX_MLX4_CQ,
	[CX_MLX4_RES_SRQ] = CX_MLX4_SRQ, [CX_MLX4_RES_XRCD] = CX_MLX4_XRCD,
	[CX_MLX4_RES_MPT] = CX_MLX4_MPT, [CX_MLX4_RES_COUNTER] = CX_MLX4_COUNTER,
};

static bool cx_mlx4_is_address(enum cx_mlx4_res_type type)
{
	return type == CX_MLX4_RES_MAC || type == CX_MLX4_RES_VLAN;
}

static enum cx_mlx4_l2_kind cx_mlx4_l2_kind_of(enum cx_mlx4_res_type type)
{
	return type == CX_MLX4_RES_MAC ? CX_MLX4_MACS : CX_MLX4_VLANS;
}

static u32 cx_mlx4_share_of(const struct cx_mlx4_vf *vf, enum cx_mlx4_kind kind)
{
	const struct cx_mlx4_range *range = &vf->mdev->caps.range[kind];

	return (max(range->end, range->first) - range->first) / 2 / vf->pf->count;
}

/* The quota is half of its part. The rest is for the gaps between runs. */
static void cx_mlx4_share_mtts(struct cx_mlx4_vf *vf)
{
	const struct cx_mlx4_layout *layout = &vf->pf->priv->layout;
	u32 part = (u32)layout->vf_mtts / vf->pf->count;

	cx_mlx4_mtts_init(&vf->mtts, vf->pf->priv,
			  layout->table[CX_MLX4_T_MTT].entries - vf->function * part, part);
	vf->quota[CX_MLX4_RES_MTT].limit = part / 2;
}

void cx_mlx4_vf_init(struct cx_mlx4_pf *pf, u16 index, const struct cx_mlx4_port_map *map)
{
	struct cx_mlx4_vf *vf = &pf->vf[index];

	vf->pf = pf;
	vf->mdev = &pf->priv->mdev;
	vf->function = index + 1;
	vf->ports = map->ports;
	INIT_KFIFO(vf->events);
	INIT_LIST_HEAD(&vf->memberships);
	for (int type = 0; type < CX_MLX4_RES_TYPES; type++) {
		xa_init(&vf->held[type]);
		if (cx_mlx4_res_names[type] && type != CX_MLX4_RES_EQ)
			vf->quota[type].limit = cx_mlx4_share_of(vf, kind_of[type]);
	}
	cx_mlx4_share_mtts(vf);
	vf->groups.limit = cx_mlx4_share_of(vf, CX_MLX4_AMGM);

	for (u8 i = 0; i < map->ports; i++) {
		const u32 *entries = vf->mdev->caps.port[map->physical[i] - 1].l2_entries;
		u32 vfs = cx_port(&vf->mdev->dev, map->physical[i])->vfs;

		vf->vport[i] = (struct cx_mlx4_vport){
			.vf = vf, .port = map->physical[i], .gids = map->gids[i], .forced = { -1, -1 },
		};
		for (int kind = 0; kind < CX_MLX4_L2_KINDS; kind++)
			vf->vport[i].l2[kind].limit = max(entries[kind] / 2 / vfs, 1U);
	}
}

struct cx_mlx4_held *cx_mlx4_find(struct cx_mlx4_vf *vf, enum cx_mlx4_res_type type, u32 number)
{
	return xa_load(&vf->held[type], number);
}

/* Has the context in @call name the object @number, which must be ready for that. */
int cx_mlx4_use(struct cx_mlx4_call *call, enum cx_mlx4_use use, u32 number)
{
	static const struct {
		u8 type;
		bool open;
		const char *refusal;
	} needs[CX_MLX4_USES] = {
#define NEEDS(use, type, open, what) \
	[CX_MLX4_USE_##use] = { CX_MLX4_RES_##type, open, "names " what " that is not its own" }
		NEEDS(MTT, MTT, false, "a page list"),
		NEEDS(EQ, EQ, true, "an event queue"),
		NEEDS(CQ, CQ, true, "a CQ"),
		NEEDS(RECV_CQ, CQ, true, "a CQ"),
		NEEDS(SRQ, SRQ, true, "an SRQ"),
		NEEDS(XRCD, XRCD, false, "an XRC domain"),
		NEEDS(COUNTER, COUNTER, false, "a counter"),
		NEEDS(MAC, MAC, false, "a MAC address"),
		NEEDS(VLAN, VLAN, false, "a VLAN"),
#undef NEEDS
	};
	struct cx_mlx4_held *object = cx_mlx4_find(call->vf, needs[use].type, number);

	if (!object || (needs[use].open && object->state != CX_MLX4_HELD_OPEN))
		return cx_mlx4_deny(call, -ENOENT, needs[use].refusal);
	call->uses[use] = object;
	return 0;
}

void cx_mlx4_set_uses(struct cx_mlx4_held *object, struct cx_mlx4_held *const *uses)
{
	for (int use = 0; use < CX_MLX4_USES; use++) {
		if (object->uses[use])
			object->uses[use]->users--;
		object->uses[use] = uses[use];
		if (uses[use])
			uses[use]->users++;
	}
}

/* Firmware has given the context back, so it names nothing any more. */
void cx_mlx4_note_closed(struct cx_mlx4_vf *vf, struct cx_mlx4_held *object)
{
	static struct cx_mlx4_held *const nothing[CX_MLX4_USES];

	cx_mlx4_set_uses(object, nothing);
	object->state = CX_MLX4_HELD_MAPPED;
	if (object->type != CX_MLX4_RES_QP)
		return;
	for (u32 qpn = object->qp.rss.first; qpn < object->qp.rss.end; qpn++)
		cx_mlx4_find(vf, CX_MLX4_RES_QP, qpn)->users--;
	object->qp = (struct cx_mlx4_held_qp){};
	object->vport = NULL;
}

static struct cx_mlx4_quota *cx_mlx4_quota_of(struct cx_mlx4_vf *vf, const struct cx_mlx4_held *object)
{
	if (cx_mlx4_is_address(object->type))
		return &object->vport->l2[cx_mlx4_l2_kind_of(object->type)];
	return &vf->quota[object->type];
}

/* Drivers enter the address 0 before they have one, and VLAN 0 unasked. All share those. */
static u32 cx_mlx4_cost_of(struct cx_mlx4_vf *vf, const struct cx_mlx4_held *object)
{
	if (object->type == CX_MLX4_RES_MTT)
		return max(object->count, vf->quota[CX_MLX4_RES_MTT].limit / MOST_MTT_RUNS);
	return cx_mlx4_is_address(object->type) ? !!object->address : !object->proxy_of;
}

static int cx_mlx4_check_quota(struct cx_mlx4_call *call, const struct cx_mlx4_held *object, u32 times)
{
	const struct cx_mlx4_quota *quota = cx_mlx4_quota_of(call->vf, object);

	if (quota->used + (u64)times * cx_mlx4_cost_of(call->vf, object) <= quota->limit)
		return 0;
	/* Linux's own driver does without a counter only after this very answer. */
	if (object->type == CX_MLX4_RES_COUNTER)
		return -EINVAL;
	return cx_mlx4_deny(call, -EDQUOT, "has used up its quota");
}

/* Gives the card's tables back what @object stands for. */
static void cx_mlx4_release(struct cx_mlx4_vf *vf, const struct cx_mlx4_held *object)
{
	if (object->type == CX_MLX4_RES_MTT)
		cx_mlx4_mtts_free(&vf->mtts, object->number, object->count);
	else if (cx_mlx4_is_address(object->type))
		cx_mlx4_l2_put(vf->mdev, object->vport->port, cx_mlx4_l2_kind_of(object->type),
			       (u8)object->number);
	else if (object->type != CX_MLX4_RES_EQ && !object->proxy_of)
		cx_mlx4_res_free(vf->mdev, kind_of[object->type], object->number);
}

/* Books a copy of @model, or on failure releases what that stands for. */
static int cx_mlx4_hold(struct cx_mlx4_vf *vf, const struct cx_mlx4_held *model)
{
	struct cx_mlx4_held *object = kmemdup(model, sizeof(*model), GFP_KERNEL);
	int err = object ? xa_insert(&vf->held[model->type], model->number, object, GFP_KERNEL) :
			   -ENOMEM;

	if (err) {
		kfree(object);
		cx_mlx4_release(vf, model);
		return err;
	}
	cx_mlx4_quota_of(vf, object)->used += cx_mlx4_cost_of(vf, object);
	return 0;
}

/* Of an object that is neither open nor in use. */
void cx_mlx4_drop(struct cx_mlx4_vf *vf, struct cx_mlx4_held *object)
{
	if (object->type == CX_MLX4_RES_QP || object->type == CX_MLX4_RES_MAC)
		cx_mlx4_stop_steering(vf, object);
	xa_erase(&vf->held[object->type], object->number);
	cx_mlx4_quota_of(vf, object)->used -= cx_mlx4_cost_of(vf, object);
	cx_mlx4_release(vf, object);
	kfree(object);
}

int cx_mlx4_hold_eq(struct cx_mlx4_vf *vf, u32 number)
{
	const struct cx_mlx4_held model = {
		.type = CX_MLX4_RES_EQ, .number = number, .state = CX_MLX4_HELD_MAPPED,
	};

	if (number < vf->eqs.first || number >= vf->eqs.end)
		return -ENOENT;
	return cx_mlx4_find(vf, CX_MLX4_RES_EQ, number) ? 0 : cx_mlx4_hold(vf, &model);
}

/* The input has the alignment, and the count below a byte of flags that we do not offer. */
static int cx_mlx4_alloc_qps(struct cx_mlx4_call *call, struct cx_mlx4_held *model)
{
	u32 count = call->in_value & CX_MLX4_NUMBER_MASK, first;
	struct cx_mlx4_vf *vf = call->vf;
	int err;

	if (!count || upper_32_bits(call->in_value) > count)
		return cx_mlx4_deny(call, -EINVAL, "asks for no QP, or for an alignment beyond the run");
	err = cx_mlx4_check_quota(call, model, count);
	if (err)
		return err;
	/* Single numbers go round, which keeps a late packet from a new QP. */
	err = count > 1 ? cx_mlx4_qp_range_alloc(vf->mdev, count, &first) :
			  cx_mlx4_res_alloc(vf->mdev, CX_MLX4_QP, &first);
	if (err)
		return err;

	for (u32 i = 0; i < count; i++) {
		model->number = first + i;
		err = cx_mlx4_hold(vf, model);
		if (!err)
			continue;
		cx_mlx4_qp_range_free(vf->mdev, first + i + 1, count - i - 1);
		while (i--)
			cx_mlx4_drop(vf, cx_mlx4_find(vf, CX_MLX4_RES_QP, first + i));
		return err;
	}
	call->out_value = first;
	return 0;
}

static int cx_mlx4_alloc_mtt(struct cx_mlx4_call *call, struct cx_mlx4_held *model)
{
	u32 order = lower_32_bits(call->in_value);
	unsigned long first;
	int err;

	model->count = BIT(min_t(u32, order, LOG_LONGEST_RUN));
	err = cx_mlx4_check_quota(call, model, 1);
	if (err)
		return err;
	err = cx_mlx4_mtts_take(&call->vf->mtts, model->count, model->count, &first);
	if (err)
		return err;
	model->number = first;
	call->out_value = first;
	return cx_mlx4_hold(call->vf, model);
}

static int cx_mlx4_alloc_address(struct cx_mlx4_call *call, struct cx_mlx4_held *model)
{
	struct cx_mlx4_vport *vport = call->vport;
	struct cx_mlx4_held *held = cx_mlx4_find_address(vport, model->type, call->in_value);
	int ret = 0;

	if (held) {
		call->out_value = (u8)held->number;
		held->count += held->count < U32_MAX;
		return 0;
	}

	model->vport = vport;
	model->address = call->in_value;
	model->count = 1;
	if (model->type == CX_MLX4_RES_MAC)
		ret = cx_mlx4_check_mac(call, vport, model->address);
	else if (model->address >= VLAN_N_VID)
		ret = cx_mlx4_deny(call, -EINVAL, "names no VLAN");
	if (!ret)
		ret = cx_mlx4_check_quota(call, model, 1);
	if (!ret)
		ret = cx_mlx4_l2_get(call->vf->mdev, vport->port, cx_mlx4_l2_kind_of(model->type),
				     model->address);
	if (ret < 0)
		return ret;
	model->number = cx_mlx4_l2_number(vport, ret);
	call->out_value = ret;
	return cx_mlx4_hold(call->vf, model);
}

/* A counter still has the traffic of its last holder. */
static int cx_mlx4_clear_counter(struct cx_mlx4_dev *mdev, u32 number)
{
	struct mlx4_counter old;

	return cx_mlx4_run(mdev, QUERY_IF_STAT, number | CX_MLX4_COUNTER_CLEAR, CX_MLX4_OUT(&old));
}

static int cx_mlx4_alloc_one(struct cx_mlx4_call *call, struct cx_mlx4_held *model)
{
	struct cx_mlx4_vf *vf = call->vf;
	int err;

	err = cx_mlx4_check_quota(call, model, 1);
	if (err)
		return err;
	err = cx_mlx4_res_alloc(vf->mdev, kind_of[model->type], &model->number);
	if (err)
		return err;
	err = model->type == CX_MLX4_RES_COUNTER ? cx_mlx4_clear_counter(vf->mdev, model->number) : 0;
	if (err) {
		cx_mlx4_release(vf, model);
		return err;
	}

	call->out_value = model->number;
	/* Linux's own driver takes its keys' tags from here. */
	if (model->type == CX_MLX4_RES_MPT)
		call->out_value |= (u32)atomic_fetch_inc(&vf->pf->priv->key_tag) << KEY_TAG_SHIFT;
	return cx_mlx4_hold(vf, model);
}

/* The object that the input of ALLOC_RES or FREE_RES names, if it is in @state. */
static struct cx_mlx4_held *cx_mlx4_find_input(struct cx_mlx4_call *call, u8 type, u32 offset, u8 state)
{
	u32 number = lower_32_bits(call->in_value);
	struct cx_mlx4_held *object;

	if (type != CX_MLX4_RES_MTT)
		number &= CX_MLX4_QPN_XRC - 1;
	object = cx_mlx4_is_address(type) ? cx_mlx4_find_address(call->vport, type, call->in_value) :
					    cx_mlx4_find(call->vf, type, number + offset);
	if (object && object->state == state)
		return object;
	call->refusal = object ? "names an object in another state" :
				 "names an object that is not its own";
	return NULL;
}

/* A context has had its memory since it got its number, so this is only noted. */
static int cx_mlx4_alloc_memory(struct cx_mlx4_call *call, struct cx_mlx4_held *model)
{
	struct cx_mlx4_held *object;

	cx_mlx4_for_each_vport(call->vf, vport) {
		if (model->type != CX_MLX4_RES_QP || call->in_value != vport->proxy)
			continue;
		model->number = vport->proxy;
		model->proxy_of = vport;
		return cx_mlx4_hold(call->vf, model);
	}
	object = cx_mlx4_find_input(call, model->type, 0, CX_MLX4_HELD_NUMBER);
	if (!object)
		return -ENOENT;
	object->state = CX_MLX4_HELD_MAPPED;
	return 0;
}

static bool cx_mlx4_has_two_steps(enum cx_mlx4_res_type type)
{
	return type == CX_MLX4_RES_QP || type == CX_MLX4_RES_MPT;
}

/* Returns the type of object that ALLOC_RES or FREE_RES is about, and finds its port. */
static int cx_mlx4_res_type_of(struct cx_mlx4_call *call)
{
	u32 type = FIELD_GET(CX_MLX4_RES_TYPE, call->in_modifier);

	if (type >= CX_MLX4_RES_EQ || (!cx_mlx4_res_names[type] && !cx_mlx4_is_address(type)))
		return cx_mlx4_deny(call, -EINVAL, "names no type of object");
	if (call->op_modifier != cx_mlx4_first_step(type) &&
	    (call->op_modifier != CX_MLX4_MAP || !cx_mlx4_has_two_steps(type)))
		return cx_mlx4_deny(call, -EINVAL, "names no step of that type");
	call->vport = cx_mlx4_vport(call->vf, FIELD_GET(CX_MLX4_RES_PORT, call->in_modifier));
	if (!call->vport && cx_mlx4_is_address(type))
		return cx_mlx4_deny(call, -EINVAL, "names a port that it does not have");
	return type;
}

static u8 cx_mlx4_state_after(enum cx_mlx4_res_type type, u8 step)
{
	return cx_mlx4_has_two_steps(type) && step == CX_MLX4_RESERVE ? CX_MLX4_HELD_NUMBER :
									 CX_MLX4_HELD_MAPPED;
}

int cx_mlx4_serve_alloc(struct cx_mlx4_call *call)
{
	int type = cx_mlx4_res_type_of(call);
	struct cx_mlx4_held model = { .type = type };

	if (type < 0)
		return type;
	model.state = cx_mlx4_state_after(type, call->op_modifier);
	if (call->op_modifier == CX_MLX4_MAP)
		return cx_mlx4_alloc_memory(call, &model);
	if (type == CX_MLX4_RES_QP)
		return cx_mlx4_alloc_qps(call, &model);
	if (type == CX_MLX4_RES_MTT)
		return cx_mlx4_alloc_mtt(call, &model);
	return cx_mlx4_is_address(type) ? cx_mlx4_alloc_address(call, &model) :
					  cx_mlx4_alloc_one(call, &model);
}

/* All of a run of QPs is freed, or none. */
static int cx_mlx4_free_objects(struct cx_mlx4_call *call, u8 type, u32 count, u8 state)
{
	for (u32 i = 0; i < count; i++) {
		struct cx_mlx4_held *object = cx_mlx4_find_input(call, type, i, state);

		if (!object)
			return -ENOENT;
		if (cx_mlx4_is_address(type) && object->count > 1) {
			object->count--;
			return 0;
		}
		if (object->users)
			return cx_mlx4_deny(call, -EBUSY, "frees an object that is in use");
	}
	for (u32 i = 0; i < count; i++)
		cx_mlx4_drop(call->vf, cx_mlx4_find_input(call, type, i, state));
	return 0;
}

int cx_mlx4_serve_free(struct cx_mlx4_call *call)
{
	int type = cx_mlx4_res_type_of(call);
	struct cx_mlx4_held *object;

	if (type < 0)
		return type;
	if (type == CX_MLX4_RES_COUNTER && call->in_value == cx_mlx4_sink_counter(call->vf->mdev))
		return 0;
	if (call->op_modifier != CX_MLX4_MAP)
		return cx_mlx4_free_objects(call, type,
					    type == CX_MLX4_RES_QP ? upper_32_bits(call->in_value) : 1,
					    cx_mlx4_state_after(type, call->op_modifier));

	object = cx_mlx4_find_input(call, type, 0, CX_MLX4_HELD_MAPPED);
	if (!object)
		return -ENOENT;
	if (object->proxy_of)
		cx_mlx4_drop(call->vf, object);
	else
		object->state = CX_MLX4_HELD_NUMBER;
	return 0;
}

/* Each comes before those that it can name. */
static const struct closing {
	u8 type;
	u8 op_modifier;
	u16 opcode;
} closings[] = {
	{ CX_MLX4_RES_QP, CX_MLX4_QP_FROM_ANY_STATE, MLX4_CMD_2RST_QP },
	{ CX_MLX4_RES_SRQ, CX_MLX4_DISCARD, MLX4_CMD_HW2SW_SRQ },
	{ CX_MLX4_RES_CQ, CX_MLX4_DISCARD, MLX4_CMD_HW2SW_CQ },
	{ CX_MLX4_RES_MPT, CX_MLX4_DISCARD, MLX4_CMD_HW2SW_MPT },
	{ CX_MLX4_RES_EQ, CX_MLX4_DISCARD, MLX4_CMD_HW2SW_EQ },
};

static void cx_mlx4_close(struct cx_mlx4_vf *vf, const struct closing *how, struct cx_mlx4_held *object)
{
	bool qp = object->type == CX_MLX4_RES_QP;
	struct cx_mlx4_cmd cmd = {
		.opcode = how->opcode,
		.op_modifier = how->op_modifier,
		.in_modifier = qp ? object->qp.qpn : object->number,
		.function = object->type == CX_MLX4_RES_EQ ? vf->function : 0,
		.insist = true,
	};

	if (object->state != CX_MLX4_HELD_OPEN || (object->users && !qp))
		return;
	if (!cx_mlx4_exec(vf->mdev, &cmd) || cx_dead(&vf->mdev->dev))
		cx_mlx4_note_closed(vf, object);
	else
		cx_mlx4_vf_warn(vf, "firmware keeps its %s %#x", cx_mlx4_res_names[object->type],
				object->number);
}

/* Takes away all that the function has, but for what firmware keeps and what that names. */
void cx_mlx4_vf_clean_up(struct cx_mlx4_vf *vf)
{
	struct cx_mlx4_held *object;
	unsigned long number;

	cx_mlx4_stop_steering(vf, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(closings); i++)
		xa_for_each(&vf->held[closings[i].type], number, object)
			cx_mlx4_close(vf, &closings[i], object);
	for (int type = 0; type < CX_MLX4_RES_TYPES; type++) {
		xa_for_each(&vf->held[type], number, object) {
			if (object->state != CX_MLX4_HELD_OPEN && !object->users)
				cx_mlx4_drop(vf, object);
			cond_resched();
		}
	}
	/* Idle slabs would be in the way of its next driver. */
	if (xa_empty(&vf->held[CX_MLX4_RES_MTT]))
		cx_mlx4_mtts_clear(&vf->mtts);
	cx_mlx4_for_each_vport(vf, vport)
		cx_mlx4_vport_clean_up(vport);
	memset(vf->eq_of, 0, sizeof(vf->eq_of));
	vf->token = 0;
}

/* What the last clean-up had to leave goes with the adapter. */
void cx_mlx4_vf_abandon(struct cx_mlx4_vf *vf)
{
	struct cx_mlx4_held *object;
	unsigned long number;

	for (int type = 0; type < CX_MLX4_RES_TYPES; type++) {
		xa_for_each(&vf->held[type], number, object)
			kfree(object);
		xa_destroy(&vf->held[type]);
	}
	cx_mlx4_mtts_clear(&vf->mtts);
}
