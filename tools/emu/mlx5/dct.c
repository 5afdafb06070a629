// SPDX-License-Identifier: GPL-2.0
/* DC targets (DCTs). One takes a QP's number, and is ready from its creation until it is drained. */
#include "qp.h"
#include "uctx.h"

#define DCTC(dct, name) IFC_GET(dctc, (dct)->dct.context, name)
#define LARGEST_LOG_READS 7

#define AS(ours, theirs)	{ { IFC_PLACE(dctc, ours) }, { IFC_PLACE(qpc, theirs) } }
#define SAME(name)		AS(name, name)
#define PATH(ours, theirs)	AS(ours, primary_address_path.theirs)

/* The rest of the family reads a DCT's settings from a QP's context. */
static const struct {
	struct field dctc, qpc;
} equivalents[] = {
	SAME(user_index), SAME(atomic_mode), SAME(rre), SAME(rwe), SAME(rae), SAME(cs_res),
	SAME(min_rnr_nak), SAME(pd), SAME(dc_access_key), SAME(mtu), PATH(port, vhca_port_num),
	PATH(pkey_index, pkey_index), PATH(my_addr_index, src_addr_index), PATH(tclass, tclass),
	PATH(flow_label, flow_label), PATH(hop_limit, hop_limit), PATH(eth_prio, eth_prio),
};

static void describe_as_qp(struct hca_qp *dct)
{
	for (size_t i = 0; i < ARRAY_SIZE(equivalents); i++)
		field_put(dct->context, &equivalents[i].qpc,
			  field_get(dct->dct.context, &equivalents[i].dctc));
	IFC_SET(qpc, dct->context, st, ST_DCT);
	IFC_SET(qpc, dct->context, log_rra_max,
		MIN(CAP(dct->object.hca, log_max_ra_req_dc), LARGEST_LOG_READS));
	/* Linux gives only the traffic class, also for RoCE v2. */
	IFC_SET(qpc, dct->context, primary_address_path.dscp,
		DCTC(dct, dscp) ?: DCTC(dct, tclass) >> 2);
}

static bool check_address(struct command *command, const struct hca_qp *dct)
{
	const u8 *path = IFC_AT(qpc, dct->context, primary_address_path);
	const struct hca *hca = command->hca;

	if (!mlx5_check_port(command, path) ||
	    !mlx5_within(command, "mtu", DCTC(dct, mtu), MLX5_DCTC_MTU_256_BYTES,
			 node_port(hca->card->node, DCTC(dct, port))->max_mtu))
		return false;
	if (hca_is_ethernet(hca))
		return mlx5_roce_check_path(command, path);
	return mlx5_at_most(command, "my_addr_index", DCTC(dct, my_addr_index),
			    mlx5_gid_count(hca) - 1);
}

static bool check_scatter(struct command *command, const struct hca_qp *dct)
{
	unsigned int mode = DCTC(dct, cs_res);

	if (!mode || (mode == MLX5_DCTC_CS_RES_UP_TO_64B &&
		      cq_stride(cq_in_role(&dct->object, ROLE_RECV_CQ)) > CQE_SIZE))
		return true;
	return mlx5_refuse(command, BAD_PARAMETER,
			   "cs_res is %#x, and a DCT scatters only to entries of 128 bytes", mode);
}

static bool create_dct(struct command *command)
{
	struct hca_qp *dct = container_of(command->object, struct hca_qp, object);

	dct->sort = SORT_DCT;
	memcpy(dct->dct.context, IFC_AT(create_dct_in, command->in, dct_context_entry),
	       sizeof(dct->dct.context));
	describe_as_qp(dct);
	if (!check_address(command, dct) || !mlx5_check_atomics(command, dct->context) ||
	    !mlx5_check_ece(command, DCTC(dct, ece)) ||
	    !mlx5_privileged(command, "rlky", DCTC(dct, rlky), 0) ||
	    !mlx5_use(command, ROLE_PD, DCTC(dct, pd)) ||
	    !mlx5_use(command, ROLE_SRQ, DCTC(dct, srqn_xrqn)) ||
	    !mlx5_use(command, ROLE_RECV_CQ, DCTC(dct, cqn)) || !check_scatter(command, dct) ||
	    !mlx5_use_counter_set(command, DCTC(dct, counter_set_id)))
		return false;

	IFC_SET(dctc, dct->dct.context, dc_access_key_violation_count, 0);
	IFC_SET(create_dct_out, command->out, ece, DCTC(dct, ece));
	dct->qp.qpn = dct->object.id;
	mlx5_qp_apply_context(dct);
	if (!qp_add(&command->hca->engine, &dct->qp))
		return false;
	qp_set_state(&dct->qp, QP_RTR);
	return true;
}

/* Linux drains before each attempt to destroy, so one that is drained says so again. */
static bool drain_dct(struct command *command)
{
	struct hca_qp *dct = mlx5_named_qp(command, SORT_DCT);

	if (dct)
		dct_drain(&dct->qp);
	return dct;
}

static bool destroy_dct(struct command *command)
{
	const struct hca_qp *dct = mlx5_named_qp(command, SORT_DCT);

	if (dct && dct_state(&dct->qp) != DCT_DRAINED)
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "dct %#x is not drained",
				   dct->object.id);
	return dct && mlx5_destroy_object(command);
}

static bool query_dct(struct command *command)
{
	static const u8 states[] = {
		[DCT_ACTIVE] = MLX5_DCTC_STATE_ACTIVE,
		[DCT_DRAINING] = MLX5_DCTC_STATE_DRAINING,
		[DCT_DRAINED] = MLX5_DCTC_STATE_DRAINED,
	};
	u8 *context = IFC_AT(query_dct_out, command->out, dct_context_entry);
	const struct hca_qp *dct = mlx5_named_qp(command, SORT_DCT);

	if (!dct)
		return false;
	memcpy(context, dct->dct.context, sizeof(dct->dct.context));
	IFC_SET(dctc, context, state, states[dct_state(&dct->qp)]);
	return true;
}

static bool arm_dct(struct command *command)
{
	struct hca_qp *dct = mlx5_named_qp(command, SORT_DCT);

	if (dct)
		dct->dct.armed = true;
	return dct;
}

bool mlx5_dct_count_violation(struct hca_qp *dct)
{
	bool armed = dct->dct.armed;

	IFC_SET(dctc, dct->dct.context, dc_access_key_violation_count,
		DCTC(dct, dc_access_key_violation_count) + 1);
	dct->dct.armed = false;
	return armed;
}

const struct command_type mlx5_dct_commands[] = {
	{ COMMAND(CREATE_DCT, create_dct, create_dct), .creates = &mlx5_qp_type,
	  .needs = CAP_FIELD(dct), .log = mlx5_log_input },
	{ COMMAND(DRAIN_DCT, drain_dct, drain_dct), .acts_on = &mlx5_qp_type,
	  .log = mlx5_log_input },
	{ COMMAND(DESTROY_DCT, destroy_dct, destroy_dct), .acts_on = &mlx5_qp_type },
	{ COMMAND(QUERY_DCT, query_dct, query_dct), .acts_on = &mlx5_qp_type },
	{ COMMAND(ARM_DCT_FOR_KEY_VIOLATION, arm_dct, arm_dct), .acts_on = &mlx5_qp_type,
	  .log = mlx5_log_input },
	{ }
};
