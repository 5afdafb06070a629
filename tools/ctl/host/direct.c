// SPDX-License-Identifier: GPL-2.0
/*
 * Finds out, as UCX does, which of mlx5's direct verbs a live device grants. It uses
 * the libmlx5 that libibverbs has loaded, since the doctor must see when there is none.
 */
#include <dlfcn.h>
#include <infiniband/mlx5dv.h>

#include "host/report.h"

/* No libibverbs that has ibv_query_gid_ex() loads a libmlx5 too old for these. */
#define CALL(provider, name, ...) (((typeof(&name))dlsym(provider, #name))(__VA_ARGS__))

static bool makes_dci(void *provider, struct ibv_context *context)
{
	struct ibv_cq *cq = ibv_create_cq(context, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_DRIVER, .send_cq = cq, .recv_cq = cq, .cap.max_send_wr = 1,
		.comp_mask = IBV_QP_INIT_ATTR_PD, .pd = ibv_alloc_pd(context),
	};
	struct mlx5dv_qp_init_attr dc = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC, .dc_init_attr.dc_type = MLX5DV_DCTYPE_DCI,
	};
	struct ibv_qp *dci = cq && attr.pd ? CALL(provider, mlx5dv_create_qp, context, &attr, &dc) : NULL;
	bool made = dci;

	g_clear_pointer(&dci, ibv_destroy_qp);
	g_clear_pointer(&attr.pd, ibv_dealloc_pd);
	g_clear_pointer(&cq, ibv_destroy_cq);
	return made;
}

bool report_try_direct(struct report *report, const struct function *function, GError **error)
{
	struct ibv_context *context = verbs_open(function, error);
	void *provider;
	u32 eqn;

	if (!context)
		return false;
	provider = dlopen("libmlx5.so.1", RTLD_NOW | RTLD_NOLOAD);
	if (provider && CALL(provider, mlx5dv_is_supported, context->device)) {
		report_set(report, 0, MAKES_DCI, makes_dci(provider, context));
		report_set(report, 0, GRANTS_DEVX,
			   !CALL(provider, mlx5dv_devx_query_eqn, context, 0, &eqn));
	}
	g_clear_pointer(&provider, dlclose);
	ibv_close_device(context);
	return true;
}
