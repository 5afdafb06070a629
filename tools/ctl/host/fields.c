// SPDX-License-Identifier: GPL-2.0
/*
 * mlx4's rows are made from tools/lib/mlx4/layouts. mlx5's are the fields of
 * mlx5_ifc.h that matter to users, so that no kernel headers are needed here;
 * a test holds them against the emulator's, which are made from that header.
 */
#include "host/fields.h"

/* Bits @high to @low of the dword at @byte, or of the two dwords there. */
#define MLX4(key, page, byte, high, low) \
	{ key, page, 8 * (byte) + ((high) > 31 ? 63 : 31) - (high), (high) - (low) + 1 }

#define GENERAL(name, bit, width)	{ "caps." #name, "general", bit, width }
#define OF(page, name, bit, width)	{ "caps." #page "." #name, #page, bit, width }

static const struct page_field mlx4_fields[] = {
#include "mlx4_fields.inc"
	{}
};

static const struct page_field mlx5_fields[] = {
	/* Drivers set these two, so the card's own figure is their maximum. */
	{ "caps.log_max_qp", "general_max", 0x9b, 5 },
	{ "caps.pkey_table_size", "general_max", 0x190, 16 },
	GENERAL(log_max_srq_sz, 0x80, 8),
	GENERAL(log_max_qp_sz, 0x88, 8),
	GENERAL(log_max_srq, 0xab, 5),
	GENERAL(log_max_cq_sz, 0xc8, 8),
	GENERAL(log_max_cq, 0xdb, 5),
	GENERAL(log_max_eq_sz, 0xe0, 8),
	GENERAL(relaxed_ordering_write, 0xe8, 1),
	GENERAL(log_max_mkey, 0xea, 6),
	GENERAL(log_max_eq, 0xfc, 4),
	GENERAL(log_max_klm_list_size, 0x11a, 6),
	GENERAL(log_max_ra_req_qp, 0x14a, 6),
	GENERAL(log_max_ra_res_qp, 0x15a, 6),
	GENERAL(gid_table_size, 0x170, 16),
	GENERAL(ib_virt, 0x1a2, 1),
	GENERAL(device_memory, 0x1a8, 1),
	GENERAL(local_ca_ack_delay, 0x1ab, 5),
	GENERAL(port_type, 0x1b6, 2),
	GENERAL(num_ports, 0x1b8, 8),
	GENERAL(log_max_msg, 0x1c3, 5),
	GENERAL(cqe_version, 0x1fc, 4),
	GENERAL(ipoib_basic_offloads, 0x204, 1),
	GENERAL(umr_modify_entity_size_disabled, 0x207, 1),
	GENERAL(umr_fence, 0x20a, 2),
	GENERAL(sho, 0x217, 1),
	GENERAL(dct, 0x21a, 1),
	GENERAL(eth_net_offloads, 0x21c, 1),
	GENERAL(roce, 0x21d, 1),
	GENERAL(atomic, 0x21e, 1),
	GENERAL(cq_resize, 0x221, 1),
	GENERAL(cq_moderation, 0x222, 1),
	GENERAL(pg, 0x227, 1),
	GENERAL(block_lb_mc, 0x228, 1),
	GENERAL(apm, 0x22e, 1),
	GENERAL(imaicl, 0x231, 1),
	GENERAL(qkv, 0x236, 1),
	GENERAL(pkv, 0x237, 1),
	GENERAL(xrc, 0x23c, 1),
	GENERAL(ud, 0x23d, 1),
	GENERAL(uc, 0x23e, 1),
	GENERAL(rc, 0x23f, 1),
	GENERAL(uar_sz, 0x24a, 6),
	GENERAL(log_pg_sz, 0x258, 8),
	GENERAL(bf, 0x260, 1),
	GENERAL(log_bf_reg_size, 0x26b, 5),
	GENERAL(max_wqe_sz_sq, 0x290, 16),
	GENERAL(max_wqe_sz_rq, 0x2b0, 16),
	GENERAL(max_qp_mcg, 0x2e7, 25),
	GENERAL(log_max_mcg, 0x318, 8),
	GENERAL(log_max_pd, 0x32b, 5),
	GENERAL(log_max_xrcd, 0x33b, 5),
	GENERAL(log_max_rqt, 0x38b, 5),
	GENERAL(log_max_uctx, 0x463, 5),
	GENERAL(device_frequency_khz, 0x4e0, 32),
	GENERAL(cqe_compression, 0x5bf, 1),
	GENERAL(tag_matching, 0x5f0, 1),
	OF(atomic, supported_atomic_req_8b_endianness_mode_1, 0x46, 1),
	OF(atomic, atomic_operations, 0x90, 16),
	OF(atomic, atomic_size_qp, 0xb0, 16),
	OF(roce, roce_version, 0x98, 8),
	OF(roce, roce_address_table_size, 0xf0, 16),
	OF(ethernet, max_lso_cap, 0xb, 5),
	OF(ethernet, wqe_inline_mode, 0x12, 2),
	{}
};

const struct page_field *const family_fields[] = { [MLX4] = mlx4_fields, [MLX5] = mlx5_fields };

const struct page_field *field_find(enum family family, const char *key)
{
	for (const struct page_field *field = family_fields[family]; field->key; field++)
		if (!strcmp(field->key, key))
			return field;
	return NULL;
}

char *page_of_key(enum family family, const char *key)
{
	g_auto(GStrv) parts = g_strsplit(key, ".", 3);
	const struct page_field *field = field_find(family, key);

	return g_strdup(field ? field->page : parts[2] ? parts[1] : "general");
}
