// SPDX-License-Identifier: GPL-2.0
/* The byte stream format (BSF), by which a UMR describes a key's two domains. */
#include "signature.h"

#define BSF_WITH_INLINE 2

#define APP_TAG_BITS	0x0000ffff00000000ULL
#define REF_TAG_BITS	0x00000000ffffffffULL

enum guard_type {
	GUARD_CRC = 1,
	GUARD_IP_CHECKSUM = 2,
};

static const u16 block_sizes[] = { [1] = 512, [2] = 520, [3] = 4096, [4] = LARGEST_BLOCK, [6] = 4048 };
static const u64 escapes[] = { 0, APP_TAG_BITS, APP_TAG_BITS | REF_TAG_BITS };

#define DOMAIN(bytes, name) IFC_GET(bsf_domain, bytes, name)

static u64 bits_of_bytes(u8 mask)
{
	u64 bits = 0;

	for (unsigned int byte = 0; byte < DIF_SIZE; byte++)
		bits |= mask & BIT(byte) ? 0xffULL << 8 * byte : 0;
	return bits;
}

static const char *parse_domain(struct signature_domain *domain, const u8 *bytes, u8 check_mask,
				u32 psv)
{
	if (!DOMAIN(bytes, valid))
		return NULL;
	if (DOMAIN(bytes, guard_type) != GUARD_CRC && DOMAIN(bytes, guard_type) != GUARD_IP_CHECKSUM)
		return "its BSF has an unknown type of guard";
	if (DOMAIN(bytes, escape) >= ARRAY_SIZE(escapes))
		return "its BSF has both escapes";
	if (!DOMAIN(bytes, refresh) || !DOMAIN(bytes, repeat))
		return "its BSF does not repeat and refresh its block";

	*domain = (struct signature_domain){
		.has_dif = true,
		.ip_checksum = DOMAIN(bytes, guard_type) == GUARD_IP_CHECKSUM,
		.counts_blocks = DOMAIN(bytes, increment),
		.seed = DOMAIN(bytes, seed) ? UINT16_MAX : 0,
		.app_tag = DOMAIN(bytes, app_tag),
		.ref_tag = DOMAIN(bytes, ref_tag),
		.checked = bits_of_bytes(check_mask) & (~APP_TAG_BITS | DOMAIN(bytes, app_mask) << 32),
		.escape = escapes[DOMAIN(bytes, escape)],
		.psv = psv,
	};
	return NULL;
}

static const char *parse_blocks(struct signature *signature, const u8 *bsf)
{
	u8 wire = IFC_GET(bsf, bsf, wire_selector), memory = IFC_GET(bsf, bsf, memory_selector);
	bool in_memory = signature->domains[SIDE_MEMORY].has_dif;
	bool on_wire = signature->domains[SIDE_WIRE].has_dif;
	u8 selector = in_memory ? memory : wire;

	if (IFC_GET(bsf, bsf, same_blocks)) {
		if (!in_memory || !on_wire)
			return "its BSF copies fields that one domain lacks";
		signature->copied = bits_of_bytes(wire);
	} else if ((memory && !in_memory) || (wire && !on_wire)) {
		return "its BSF has blocks without T10-DIF, which are not emulated";
	} else if (in_memory && on_wire && wire != memory) {
		return "its BSF has blocks of two sizes, which are not emulated";
	}

	if (!in_memory && !on_wire)
		return NULL;
	signature->block_size = selector < ARRAY_SIZE(block_sizes) ? block_sizes[selector] : 0;
	return signature->block_size ? NULL : "its BSF has an unknown size of block";
}

const char *mlx5_parse_bsf(struct signature *signature, const u8 *bsf)
{
	u8 check_mask = IFC_GET(bsf, bsf, check_mask);

	*signature = (struct signature){ };
	if (IFC_GET(bsf, bsf, size) != BSF_WITH_INLINE || IFC_GET(bsf, bsf, wire_format) ||
	    IFC_GET(bsf, bsf, memory_format))
		return "its BSF does not describe its domains inline";
	return parse_domain(&signature->domains[SIDE_WIRE], IFC_AT(bsf, bsf, wire), check_mask,
			    IFC_GET(bsf, bsf, wire_psv)) ?:
	       parse_domain(&signature->domains[SIDE_MEMORY], IFC_AT(bsf, bsf, memory), check_mask,
			    IFC_GET(bsf, bsf, memory_psv)) ?:
	       parse_blocks(signature, bsf);
}
