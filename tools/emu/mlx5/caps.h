/* SPDX-License-Identifier: GPL-2.0 */
/* Capability pages: what the profile gives, and what a driver is shown of it. */
#ifndef CXEMU_MLX5_CAPS_H
#define CXEMU_MLX5_CAPS_H

#include "core/card.h"
#include "ifc.h"

#define CAP_PAGE_SIZE (IFC_WIDTH(query_hca_cap_out, capability) / 8)

struct hca;

enum cap_page {
	PAGE_GENERAL,
	PAGE_GENERAL_2,
	PAGE_ATOMIC,
	PAGE_ROCE,
	PAGE_ETHERNET,
	PAGE_FLOW_TABLE,
	PAGE_QOS,
	PAGE_ODP,
	PAGE_DEVICE_MEMORY,
	CAP_PAGES,
};

struct cap_values {
	u8 current[CAP_PAGES][CAP_PAGE_SIZE];
	u8 max[CAP_PAGES][CAP_PAGE_SIZE];
};

struct hca_caps {
	struct cap_values profile;	/* the real card's, at power-on */
	struct cap_values shown;	/* masked, and as the driver has set them */
};

#define CAP(hca, name) IFC_GET(cmd_hca_cap, (hca)->caps.shown.current[PAGE_GENERAL], name)
/* 2 to the power of a capability, which a profile of bad firmware may make absurd. */
#define CAP_POWER(hca, name) BIT_ULL(MIN(CAP(hca, name), 32))
#define ATOMIC_CAP(hca, name) IFC_GET(atomic_caps, (hca)->caps.shown.current[PAGE_ATOMIC], name)
#define ROCE_CAP(hca, name) IFC_GET(roce_cap, (hca)->caps.shown.current[PAGE_ROCE], name)
#define ETHERNET_CAP(hca, name)				\
	IFC_GET(per_protocol_networking_offload_caps,	\
		(hca)->caps.shown.current[PAGE_ETHERNET], name)
#define FLOW_CAP(hca, name)							\
	IFC_GET(flow_table_nic_cap, (hca)->caps.shown.current[PAGE_FLOW_TABLE],	\
		flow_table_properties_nic_receive.name)
#define ODP_FIELD(name) { IFC_PLACE(odp_scheme_cap, name) }
#define CAP_FIELD(name) { IFC_PLACE(cmd_hca_cap, name) }

void mlx5_caps_declare_keys(struct profile *profile);
bool mlx5_caps_load(struct hca *hca, GError **error);
/* Returns to the power-on values, as the current ISSI shows them. */
void mlx5_caps_reset(struct hca *hca);
void mlx5_caps_add_pages(const struct hca *hca, struct json_object *pages);
void mlx5_caps_list_hidden(struct card *card, struct hidden *hidden);

/* mask.c */
void mlx5_mask(u8 pages[CAP_PAGES][CAP_PAGE_SIZE], unsigned int issi);

#endif
