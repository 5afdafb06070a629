// SPDX-License-Identifier: GPL-2.0
/* mlx5dv's flows, whose mask and value are in the card's own layout. */
#include "compat/raw_cap.h"
#include "devx.h"
#include "raw.h"

#define UVERBS_MODULE_NAME connectx_ib
#include <rdma/uverbs_named_ioctl.h>

#define MATCHER(name)	MLX5_IB_ATTR_FLOW_MATCHER_##name
#define FLOW(name)	MLX5_IB_ATTR_CREATE_FLOW_##name
#define MATCH_BITS	UVERBS_ATTR_SIZE(1, sizeof_field(struct cx_mlx5_rule_mask, bits))

/* A flow takes a copy, so it may outlast its matcher. */
struct cx_mlx5_matcher {
	struct cx_mlx5_rule_mask mask;
	u16 priority;
};

static int cx_mlx5_matcher_check_kind(struct uverbs_attr_bundle *attrs)
{
	u32 flags = 0, table;
	int err;

	err = uverbs_get_flags32(&flags, attrs, MATCHER(FLOW_FLAGS), IB_FLOW_ATTR_FLAGS_EGRESS);
	if (err)
		return err;
	err = uverbs_get_const_default(&table, attrs, MATCHER(FT_TYPE),
				       MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX);
	if (err)
		return err;
	return flags || table != MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX ? -EOPNOTSUPP : 0;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_FLOW_MATCHER_CREATE)(struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_matcher *matcher __free(kfree) = kzalloc(sizeof(*matcher), GFP_KERNEL_ACCOUNT);
	u8 criteria;
	int err;

	if (!matcher)
		return -ENOMEM;
	err = cx_mlx5_matcher_check_kind(attrs);
	if (err)
		return err;
	err = uverbs_copy_from(&matcher->priority, attrs, MATCHER(FLOW_TYPE));
	if (err)
		return err;
	err = uverbs_copy_from(&criteria, attrs, MATCHER(MATCH_CRITERIA));
	if (err)
		return err;
	err = uverbs_copy_from_or_zero(&matcher->mask.bits, attrs, MATCHER(MATCH_MASK));
	if (err)
		return err;
	matcher->mask.criteria = criteria;
	uverbs_attr_get_uobject(attrs, MATCHER(CREATE_HANDLE))->object = no_free_ptr(matcher);
	return 0;
}

static int cx_mlx5_matcher_remove(struct ib_uobject *uobject, enum rdma_remove_reason why,
				  struct uverbs_attr_bundle *attrs)
{
	kfree(uobject->object);
	return 0;
}

/* Exactly one of a QP, a TIR in @rule and the two flags says what becomes of a frame. */
static int cx_mlx5_matcher_take_action(struct uverbs_attr_bundle *attrs, struct ib_qp *qp,
				       struct cx_mlx5_rule_attr *rule)
{
	u32 flags = 0;
	int err;

	err = uverbs_get_flags32(&flags, attrs, FLOW(FLAGS), FLOW(FLAGS_DEFAULT_MISS) | FLOW(FLAGS_DROP));
	if (err)
		return err;
	if (uverbs_attr_is_valid(attrs, FLOW(TAG)))
		err = uverbs_copy_from(&rule->tag, attrs, FLOW(TAG));
	if (err)
		return err;
	if (flags & FLOW(FLAGS_DEFAULT_MISS))
		rule->onward = CX_MLX5_STAGE_KERNEL;
	if (rule->tir)
		return qp || flags ? -EINVAL : 0;
	rule->tir = qp ? cx_mlx5_raw_qp_tir(qp) : NULL;
	return (qp ? rule->tir && !flags : is_power_of_2(flags)) ? 0 : -EINVAL;
}

static int cx_mlx5_matcher_take_value(struct uverbs_attr_bundle *attrs,
				      struct cx_mlx5_rule_attr *rule)
{
	int err = uverbs_copy_from_or_zero(&rule->value, attrs, FLOW(MATCH_VALUE));

	for (size_t i = 0; i < ARRAY_SIZE(rule->value) && !err; i++)
		if (rule->value[i] & ~rule->mask.bits[i])
			err = -EINVAL;
	return err;
}

/* The RDMA core holds the handle of @tir, if any, while the flow takes a hold of its own. */
static int cx_mlx5_matcher_open_flow(struct uverbs_attr_bundle *attrs, struct ib_qp *qp,
				     const struct cx_mlx5_devx_object *tir,
				     struct cx_mlx5_rule_attr *rule, u16 priority)
{
	struct ib_device *ib = attrs->context->device;
	struct cx_mlx5_claim *held = NULL;
	struct ib_flow *flow;

	if (tir && cx_mlx5_name_type(tir->name) == CX_MLX5_TIR)
		held = cx_mlx5_claim_hold(&tir->ctx->owner, tir->name);
	if (tir && !held)
		return cx_ib_refuse(ib, -EINVAL, "of DEVX's objects, only a TIR takes frames");
	flow = cx_mlx5_flow_open(ib, rule, priority, false);
	if (IS_ERR(flow)) {
		if (held)
			cx_mlx5_claim_release(held);
		return PTR_ERR(flow);
	}
	container_of(flow, struct cx_mlx5_ib_flow, ib)->tir = held;
	ib_set_flow(uverbs_attr_get_uobject(attrs, FLOW(HANDLE)), flow, qp, ib, NULL);
	return 0;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_CREATE_FLOW)(struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_rule_attr *rule __free(kfree) = kzalloc(sizeof(*rule), GFP_KERNEL);
	const struct cx_mlx5_matcher *matcher = uverbs_attr_get_obj(attrs, FLOW(MATCHER));
	struct ib_device *ib = attrs->context->device;
	struct cx_mlx5_devx_object *tir = NULL;
	struct ib_qp *qp = NULL;
	u32 tir_number;
	int err;

	if (!rdma_dev_has_raw_cap(ib))
		return cx_ib_refuse(ib, -EPERM, "a flow needs CAP_NET_RAW");
	if (!rule)
		return -ENOMEM;
	if (uverbs_attr_is_valid(attrs, FLOW(DEST_QP)))
		qp = uverbs_attr_get_obj(attrs, FLOW(DEST_QP));
	if (uverbs_attr_is_valid(attrs, FLOW(DEST_DEVX))) {
		tir = uverbs_attr_get_obj(attrs, FLOW(DEST_DEVX));
		tir_number = cx_mlx5_name_number(tir->name);
		rule->tir = &tir_number;
	}
	rule->mask = matcher->mask;
	err = cx_mlx5_matcher_take_value(attrs, rule);
	if (err)
		return cx_ib_refuse(ib, err, "a flow's value must lie within its mask");
	err = cx_mlx5_matcher_take_action(attrs, qp, rule);
	if (err)
		return cx_ib_refuse(ib, err, "a flow needs one of a raw QP, a TIR, dropping and missing");
	return cx_mlx5_matcher_open_flow(attrs, qp, tir, rule, matcher->priority);
}

static const struct uverbs_attr_spec cx_mlx5_matcher_types[] = {
	[MLX5_IB_FLOW_TYPE_NORMAL] = { .type = UVERBS_ATTR_TYPE_PTR_IN, UVERBS_ATTR_TYPE(u16) },
};

#define MATCHER_HANDLE(name, access) \
	UVERBS_ATTR_IDR(name, MLX5_IB_OBJECT_FLOW_MATCHER, UVERBS_ACCESS_##access, UA_MANDATORY)
#define FLOW_HANDLE(access) \
	UVERBS_ATTR_IDR(FLOW(HANDLE), UVERBS_OBJECT_FLOW, UVERBS_ACCESS_##access, UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_FLOW_MATCHER_CREATE,
			    MATCHER_HANDLE(MATCHER(CREATE_HANDLE), NEW),
			    UVERBS_ATTR_ENUM_IN(MATCHER(FLOW_TYPE), cx_mlx5_matcher_types,
						UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MATCHER(MATCH_CRITERIA), UVERBS_ATTR_TYPE(u8),
					       UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MATCHER(MATCH_MASK), MATCH_BITS, UA_MANDATORY),
			    UVERBS_ATTR_CONST_IN(MATCHER(FT_TYPE), u32),
			    UVERBS_ATTR_FLAGS_IN(MATCHER(FLOW_FLAGS), u32));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_FLOW_MATCHER_DESTROY,
				    MATCHER_HANDLE(MATCHER(DESTROY_HANDLE), DESTROY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_FLOW_MATCHER,
			    UVERBS_TYPE_ALLOC_IDR(cx_mlx5_matcher_remove),
			    &UVERBS_METHOD(MLX5_IB_METHOD_FLOW_MATCHER_CREATE),
			    &UVERBS_METHOD(MLX5_IB_METHOD_FLOW_MATCHER_DESTROY));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_CREATE_FLOW,
			    FLOW_HANDLE(NEW),
			    MATCHER_HANDLE(FLOW(MATCHER), READ),
			    UVERBS_ATTR_PTR_IN(FLOW(MATCH_VALUE), MATCH_BITS, UA_MANDATORY),
			    UVERBS_ATTR_IDR(FLOW(DEST_QP), UVERBS_OBJECT_QP, UVERBS_ACCESS_READ),
			    UVERBS_ATTR_IDR(FLOW(DEST_DEVX), MLX5_IB_OBJECT_DEVX_OBJ, UVERBS_ACCESS_READ),
			    UVERBS_ATTR_PTR_IN(FLOW(TAG), UVERBS_ATTR_TYPE(u32)),
			    UVERBS_ATTR_FLAGS_IN(FLOW(FLAGS), u32));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_DESTROY_FLOW, FLOW_HANDLE(DESTROY));

ADD_UVERBS_METHODS(matched_flows, UVERBS_OBJECT_FLOW, &UVERBS_METHOD(MLX5_IB_METHOD_CREATE_FLOW),
		   &UVERBS_METHOD(MLX5_IB_METHOD_DESTROY_FLOW));

const struct uapi_definition cx_mlx5_matcher_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_FLOW_MATCHER, UAPI_DEF_OBJ_NEEDS_FN(create_flow)),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_FLOW, &matched_flows),
	{}
};
