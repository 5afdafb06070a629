/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parser of send WQEs.
 *
 * A process may post anything, and only gets an error for it. A QP that may use
 * the reserved L_Key is the kernel's, and a malformed WQE on it is a violation.
 */
#ifndef CXEMU_MLX4_WQE_H
#define CXEMU_MLX4_WQE_H

#include "ether.h"

#define SEGMENT		16
#define MAX_WQE_SIZE	(63 * SEGMENT)
#define PREFETCH_BLOCK	64

enum wqe_opcode {
	WQE_NOP			= 0x00,
	WQE_SEND_INV		= 0x01,
	WQE_RDMA_WRITE		= 0x08,
	WQE_RDMA_WRITE_IMM	= 0x09,
	WQE_SEND		= 0x0a,
	WQE_SEND_IMM		= 0x0b,
	WQE_LSO			= 0x0e,
	WQE_RDMA_READ		= 0x10,
	WQE_COMPARE_SWAP	= 0x11,
	WQE_FETCH_ADD		= 0x12,
	WQE_BIND		= 0x18,
	WQE_FAST_REGISTER	= 0x19,
	WQE_LOCAL_INV		= 0x1b,
};

struct parser {
	struct mlx4 *hca;
	struct mlx4_qp *qp;
	struct send_wr *wr;
	struct record *record;
	const u8 *wqe;
	size_t size;
	size_t at;
	unsigned int data_segments;
};

/* A stamp's top bit is that of an owner, which may be either. */
static inline bool is_stamp(const u8 *word)
{
	return (get_be32(word) | BIT(31)) == UINT32_MAX;
}

#define TAKE(parser, form)	wqe_take(parser, #form, form##_layout, form##_SIZE)

/* wqe.c */
/* Whether the card computes and checks the checksums of this QP's datagrams. */
bool mlx4_checksums_ipoib(const struct mlx4 *hca, const struct qp *qp);
bool wqe_parse(struct parser *parser);
bool wqe_malformed(struct parser *parser, const char *reason);
const u8 *wqe_take(struct parser *parser, const char *name, const struct field *layout,
		   size_t size);
const u8 *wqe_take_data(struct parser *parser, const struct field *layout, size_t size);
bool wqe_parse_data(struct parser *parser, size_t end);

/* wqe_raw.c */
bool wqe_parse_raw(struct parser *parser);

#endif
