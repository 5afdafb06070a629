// SPDX-License-Identifier: GPL-2.0
/* Joining and leaving multicast groups. */
#include "command.h"
#include "qp.h"

static bool attach(struct command *command)
{
	const u8 *mgid = IFC_AT(attach_to_mcg_in, command->in, multicast_gid);
	struct hca_qp *qp = mlx5_named_qp(command, SORT_QP);
	struct hca *hca = command->hca;
	u32 members = mcast_member_count(&hca->engine, mgid);

	if (!qp)
		return false;
	if (QPC(qp, st) != MLX5_QPC_ST_UD)
		return mlx5_refuse(command, BAD_PARAMETER, "qp %#x is not UD", qp->object.id);
	if (mcast_is_member(&hca->engine, mgid, qp->object.id))
		return true;
	if (members >= CAP(hca, max_qp_mcg) ||
	    (!members && mcast_group_count(&hca->engine) >= CAP_POWER(hca, log_max_mcg)))
		return mlx5_decline(command, LIMIT_EXCEEDED);

	mcast_attach(&hca->engine, mgid, qp->object.id, QPC(qp, block_lb_mc));
	qp->groups++;
	return true;
}

static bool detach(struct command *command)
{
	const u8 *mgid = IFC_AT(detach_from_mcg_in, command->in, multicast_gid);
	struct hca_qp *qp = mlx5_named_qp(command, SORT_QP);

	if (!qp)
		return false;
	/* The verbs layer passes this on from kernel users, unchecked. */
	if (!mcast_detach(&command->hca->engine, mgid, qp->object.id))
		return mlx5_decline(command, BAD_RESOURCE);
	qp->groups--;
	return true;
}

const struct command_type mlx5_mcast_commands[] = {
	{ COMMAND(ATTACH_TO_MCG, attach_to_mcg, attach), .acts_on = &mlx5_qp_type,
	  .log = mlx5_log_input },
	{ COMMAND(DETACH_FROM_MCG, detach_from_mcg, detach), .acts_on = &mlx5_qp_type,
	  .log = mlx5_log_input },
	{ }
};
