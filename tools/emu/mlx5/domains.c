// SPDX-License-Identifier: GPL-2.0
/* Protection, XRC and transport domains: objects that are no more than a number. */
#include "command.h"

static u64 pd_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_pd);
}

static u64 xrcd_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_xrcd);
}

static u64 transport_domain_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_transport_domain);
}

const struct object_type mlx5_pd_type = {
	"pd", OBJECT_PD, sizeof(struct object), .first = 0x11, .end = BIT(24), .limit = pd_limit,
};

const struct object_type mlx5_xrcd_type = {
	"xrcd", OBJECT_XRCD, sizeof(struct object), .first = 0x21, .end = BIT(24),
	.limit = xrcd_limit,
};

const struct object_type mlx5_transport_domain_type = {
	"transport_domain", OBJECT_TRANSPORT_DOMAIN, sizeof(struct object), .first = 1,
	.end = BIT(24), .limit = transport_domain_limit,
};

const struct command_type mlx5_domain_commands[] = {
	{ COMMAND(ALLOC_PD, alloc_pd, mlx5_nothing_to_do), .creates = &mlx5_pd_type,
	  .log = mlx5_log_input },
	{ COMMAND(DEALLOC_PD, dealloc_pd, mlx5_destroy_object), .acts_on = &mlx5_pd_type },
	{ COMMAND(ALLOC_XRCD, alloc_xrcd, mlx5_nothing_to_do), .creates = &mlx5_xrcd_type,
	  .needs = CAP_FIELD(xrc), .log = mlx5_log_input },
	{ COMMAND(DEALLOC_XRCD, dealloc_xrcd, mlx5_destroy_object), .acts_on = &mlx5_xrcd_type },
	{ COMMAND(ALLOC_TRANSPORT_DOMAIN, alloc_transport_domain, mlx5_nothing_to_do),
	  .creates = &mlx5_transport_domain_type, .needs = CAP_FIELD(log_max_transport_domain),
	  .log = mlx5_log_input },
	{ COMMAND(DEALLOC_TRANSPORT_DOMAIN, dealloc_transport_domain, mlx5_destroy_object),
	  .acts_on = &mlx5_transport_domain_type },
	{ }
};
