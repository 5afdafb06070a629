/* SPDX-License-Identifier: GPL-2.0 */
/* Send WQEs: a control segment, then segments that depend on transport and opcode. */
#ifndef CXEMU_MLX5_WQE_H
#define CXEMU_MLX5_WQE_H

#include "ifc.h"

#define WQEBB_SIZE	64		/* the send ring's unit */
#define OCTOWORD	16		/* the unit of segments */
#define WQE_MAX_SIZE	1024

enum wqe_opcode {
	OPCODE_NOP		= 0x00,
	OPCODE_SEND_INV		= 0x01,
	OPCODE_WRITE		= 0x08,
	OPCODE_WRITE_IMM	= 0x09,
	OPCODE_SEND		= 0x0a,
	OPCODE_SEND_IMM		= 0x0b,
	OPCODE_LSO		= 0x0e,
	OPCODE_READ		= 0x10,
	OPCODE_COMPARE_SWAP	= 0x11,
	OPCODE_FETCH_ADD	= 0x12,
	OPCODE_MASKED_COMPARE_SWAP = 0x14,
	OPCODE_MASKED_FETCH_ADD	= 0x15,
	OPCODE_SET_PSV		= 0x20,
	OPCODE_DUMP		= 0x23,
	OPCODE_UMR		= 0x25,
};

/* A masked atomic's modifier is this for 4 bytes, and one more for each doubling. */
#define MODIFIER_4_BYTES 8

enum wqe_fence {
	FENCE_NONE,
	FENCE_SMALL,			/* wait for earlier changes to keys */
	FENCE_READS,			/* wait for earlier reads and atomics */
	FENCE_STRONG,			/* wait for everything */
	FENCE_SMALL_AND_READS,
};

/* The segments, in the manner of mlx5_ifc.h, which lacks them. */
struct mlx5_ifc_control_segment_bits {
	u8 modifier[8], index[16], opcode[8];
	u8 qpn[24], reserved_at_38[2], octowords[6];
	u8 signature[8], reserved_at_48[16];
	u8 fence[3], reserved_at_5b[1], signaled[1], with_event[1], solicited[1], reserved_at_5f[1];
	u8 immediate[32];
};

struct mlx5_ifc_xrc_segment_bits {
	u8 reserved_at_0[8], srqn[24], reserved_at_20[96];
};

struct mlx5_ifc_remote_segment_bits {
	u8 address[64], rkey[32], reserved_at_60[32];
};

struct mlx5_ifc_atomic_segment_bits {
	u8 swap_add[64], compare[64];
};

/* Without "extended", it ends after rlid. A DCI's begins with an access key of 64 bits. */
struct mlx5_ifc_datagram_segment_bits {
	u8 qkey[32], reserved_at_20[32];
	u8 extended[1], reserved_at_41[7], qpn[24];
	u8 stat_rate[4], sl[4], force_loopback[1], mlid[7], rlid[16];
	u8 reserved_at_80[32], rmac[48], tclass[8], hop_limit[8];
	u8 reserved_at_e0[1], grh[1], reserved_at_e2[2], sgid_index[8], flow_label[20];
	u8 rgid[128];
};

/* The inline bytes begin in its last two, which with "insert_tag" are the tag instead. */
struct mlx5_ifc_ethernet_segment_bits {
	u8 reserved_at_0[32], checksums[8], reserved_at_28[8], mss[16], reserved_at_40[32];
	u8 insert_tag[1], reserved_at_61[5], inline_size[10], tag[16];
};

#define OFFLOAD_IP_CHECKSUM		BIT(6)
#define OFFLOAD_TRANSPORT_CHECKSUM	BIT(7)

/* With "is_inline", the bytes themselves follow byte_count. */
struct mlx5_ifc_data_segment_bits {
	u8 is_inline[1], byte_count[31], lkey[32], address[64];
};

/* Without "offset_given", "offset" counts the octowords of a BSF after the translations. */
struct mlx5_ifc_umr_segment_bits {
	u8 is_inline[1], check_free[2], offset_given[1], check_qpn[1], reserved_at_5[27];
	u8 octowords[16], offset[16];
	u8 mask[64];
	u8 offset_high[32], reserved_at_a0[224];
};

/* In place of KLMs: entries that are gone through again and again. */
struct mlx5_ifc_repeat_block_bits {
	u8 cycle_bytes[32], op[32], repeat_count[32], reserved_at_60[16], entries[16];
};

struct mlx5_ifc_repeat_entry_bits {
	u8 stride[16], byte_count[16], lkey[32], address[64];
};

/* It stands where a KLM has its key. */
#define REPEAT_BLOCK_OP 0x400

struct mlx5_ifc_bsf_domain_bits {
	u8 valid[1], refresh[1], reserved_at_2[14], app_tag[16], ref_tag[32];
	u8 guard_type[8], repeat[1], reserved_at_49[3], seed[1], reserved_at_4d[27];
	u8 reserved_at_68[1], increment[1], reserved_at_6a[4], escape[2], app_mask[16];
};

/* With "same_blocks", "wire_selector" has a bit for each byte of a field that is copied. */
struct mlx5_ifc_bsf_bits {
	u8 size[2], reserved_at_2[1], same_blocks[1], reserved_at_4[4], check_mask[8];
	u8 wire_selector[8], memory_selector[8], raw_data_size[32];
	u8 wire_format[8], wire_psv[24], memory_format[8], memory_psv[24], reserved_at_80[128];
	struct mlx5_ifc_bsf_domain_bits wire, memory;
};

struct mlx5_ifc_psv_segment_bits {
	u8 reserved_at_0[8], psv[24], reserved_at_20[32], guard[16], app_tag[16], ref_tag[32];
};

/* A UMR is the control segment, the UMR segment, a key's context and its translations. */
#define UMR_CONTEXT		(IFC_SIZE(control_segment) + IFC_SIZE(umr_segment))
#define UMR_TRANSLATIONS	(UMR_CONTEXT + IFC_SIZE(mkc))

static inline u8 wqe_opcode(const u8 *wqe)
{
	return IFC_GET(control_segment, wqe, opcode);
}

static inline u32 wqe_qpn(const u8 *wqe)
{
	return IFC_GET(control_segment, wqe, qpn);
}

static inline size_t wqe_size(const u8 *wqe)
{
	return IFC_GET(control_segment, wqe, octowords) * OCTOWORD;
}

static inline size_t umr_bsf_size(const u8 *umr)
{
	return IFC_GET(umr_segment, umr, offset_given) ? 0 :
	       IFC_GET(umr_segment, umr, offset) * OCTOWORD;
}

/* A byte count of 0 does not mean an empty segment. */
static inline u32 data_segment_length(const u8 *segment)
{
	return IFC_GET(data_segment, segment, byte_count) ?: BIT(31);
}

#endif
