// SPDX-License-Identifier: GPL-2.0
/* Protection signature values (PSVs), in which a card keeps a domain's running guard and tags. */
#include "mkey.h"
#include "qp.h"
#include "uctx.h"

#define MOST_AT_ONCE 4

struct hca_psv {
	struct object object;
	bool set;			/* and no transfer has used it since */
	u8 segment[IFC_SIZE(psv_segment)];
};

enum wc_status mlx5_set_psv(struct qp *engine_qp, const struct send_wr *wr)
{
	struct hca_qp *qp = to_hca_qp(engine_qp);
	struct hca_psv *psv;
	u8 wqe[WQEBB_SIZE];
	const u8 *segment = wqe + IFC_SIZE(control_segment);

	if (!mlx5_read_wqebbs(qp, wr->index, 1, wqe))
		return WC_LOCAL_QP_OPERATION_ERROR;

	psv = mlx5_object_find(qp->object.hca, &mlx5_psv_type, IFC_GET(psv_segment, segment, psv));
	if (!psv || psv->object.uses[ROLE_PD] != qp->object.uses[ROLE_PD])
		return mlx5_bad_wqe(qp, WC_LOCAL_PROTECTION_ERROR, "SET_PSV: its PD has no psv %#lx",
				    IFC_GET(psv_segment, segment, psv));
	memcpy(psv->segment, segment, sizeof(psv->segment));
	psv->set = true;
	return WC_SUCCESS;
}

/* Linux gives the tags twice. Which a card goes by is not known, so they must agree. */
const char *mlx5_take_psv(const struct hca_mkey *key, struct signature_domain *domain)
{
	struct hca_psv *psv = mlx5_object_find(key->object.hca, &mlx5_psv_type, domain->psv);

	if (!psv || psv->object.uses[ROLE_PD] != key->object.uses[ROLE_PD])
		return "its PD has no such PSV";
	if (!psv->set)
		return "no SET_PSV has prepared its PSV";
	if (IFC_GET(psv_segment, psv->segment, app_tag) != domain->app_tag ||
	    IFC_GET(psv_segment, psv->segment, ref_tag) != domain->ref_tag)
		return "its PSV and its BSF have different tags";

	domain->first_seed = IFC_GET(psv_segment, psv->segment, guard);
	psv->set = false;
	return NULL;
}

static bool create_psv(struct command *command)
{
	unsigned int count = IFC_GET(create_psv_in, command->in, num_psv);
	struct hca *hca = command->hca;
	struct object *pd = mlx5_named(command, &mlx5_pd_type, IFC_GET(create_psv_in, command->in, pd));
	u8 *indices = command->out + IFC_BIT(create_psv_out, psv0_index) / 32 * sizeof(u32);

	if (!pd || !mlx5_within(command, "num_psv", count, 1, MOST_AT_ONCE))
		return false;
	if (table_count(&hca->objects[OBJECT_PSV]) + count > mlx5_psv_type.limit(hca))
		return mlx5_decline(command, LIMIT_EXCEEDED);

	for (unsigned int i = 0; i < count; i++) {
		struct object *psv = mlx5_object_new(hca, &mlx5_psv_type);

		mlx5_adopt(command, psv);
		mlx5_object_depend(psv, ROLE_PD, pd);
		mlx5_object_publish(psv);
		put_be32(indices + i * sizeof(u32), psv->id);
	}
	return true;
}

/* Assumed: no capability gives it. */
static u64 psv_limit(const struct hca *hca)
{
	return BIT(20);
}

const struct object_type mlx5_psv_type = {
	"psv", OBJECT_PSV, sizeof(struct hca_psv), .first = 0x30, .end = BIT(24), .limit = psv_limit,
};

const struct command_type mlx5_psv_commands[] = {
	{ COMMAND(CREATE_PSV, create_psv, create_psv), .needs = CAP_FIELD(sho),
	  .log = mlx5_log_fixed_input },
	{ COMMAND(DESTROY_PSV, destroy_psv, mlx5_destroy_object), .acts_on = &mlx5_psv_type },
	{ }
};
