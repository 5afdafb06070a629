// SPDX-License-Identifier: GPL-2.0
/*
 * A virtual function's page lists, keys, EQs, CQs and SRQs. Each context is written
 * anew from the fields that are known, so firmware sees no bit that was not checked.
 * Bus addresses, doorbell pages and vectors need no check: firmware is told whose
 * the context is, and looks them up in that function's own space.
 */
#include <linux/overflow.h>

#include "pf.h"

#define PD_NUMBER	GENMASK(16, 0)
#define PD_FUNCTION	GENMASK(23, 17)		/* plus 1; firmware puts it there */
#define RING_LOG_PAGE	GENMASK_ULL(61, 56)
#define RING_OFFSET	GENMASK_ULL(39, 3)	/* of the first entry */
#define LOG_LARGEST_PAGE	40
#define LOG_ENTRIES	GENMASK(4, 0)
#define SRQ_LOG_ENTRIES	GENMASK(3, 0)
#define SRQ_LOG_STRIDE	GENMASK(2, 0)
#define EQ_VECTOR	GENMASK(9, 0)

/* Leaves only the number in @pd. */
int cx_mlx4_check_pd(struct cx_mlx4_call *call, __be32 *pd)
{
	u32 function = FIELD_GET(PD_FUNCTION, be32_to_cpu(*pd));

	if (function && function != call->vf->function + 1)
		return cx_mlx4_deny(call, -EPERM, "names another function's PD");
	*pd &= cpu_to_be32(PD_NUMBER);
	return 0;
}

static int cx_mlx4_use_pages(struct cx_mlx4_call *call, u64 first, u64 bytes, u32 page_shift)
{
	int err = cx_mlx4_use(call, CX_MLX4_USE_MTT, min_t(u64, first, U32_MAX));

	if (err)
		return err;
	if (page_shift > LOG_LARGEST_PAGE ||
	    (bytes && (bytes - 1) >> page_shift >= call->uses[CX_MLX4_USE_MTT]->count))
		return cx_mlx4_deny(call, -EPERM, "reaches beyond its page list");
	return 0;
}

/* @ring is a word as cx_mlx4_mtt_word() makes it. */
int cx_mlx4_use_ring(struct cx_mlx4_call *call, __be64 *ring, u64 bytes)
{
	u64 word = be64_to_cpu(*ring) & (RING_LOG_PAGE | RING_OFFSET);

	*ring = cpu_to_be64(word);
	return cx_mlx4_use_pages(call, FIELD_GET(RING_OFFSET, word), bytes,
				 FIELD_GET(RING_LOG_PAGE, word) + CX_MLX4_PAGE_SHIFT);
}

/* Firmware must hear whose a new context is, and whose an EQ's number. */
int cx_mlx4_pass_on_as_vf(struct cx_mlx4_call *call)
{
	call->cmd.function = call->vf->function;
	return cx_mlx4_pass_on(call);
}

struct batch_pages {
	struct cx_pages pages;
	const __be64 *entries;
};

static void cx_mlx4_read_batch(struct cx_pages *pages, size_t first, size_t n, __be64 *out, u64 flags)
{
	const __be64 *entries = container_of(pages, struct batch_pages, pages)->entries + first;

	while (n--)
		*out++ = *entries++ | cpu_to_be64(flags);
}

/* A run is a power of two, and starts at a multiple of that. */
static bool cx_mlx4_holds_entries(struct cx_mlx4_vf *vf, u32 first, u32 count)
{
	for (u64 size = 1; size <= BIT_ULL(32); size *= 2) {
		const struct cx_mlx4_held *run = cx_mlx4_find(vf, CX_MLX4_RES_MTT, first & ~(size - 1));

		if (run)
			return (u64)first + count <= (u64)run->number + run->count;
	}
	return false;
}

int cx_mlx4_serve_write_mtt(struct cx_mlx4_call *call)
{
	const struct cx_mlx4_mtt_batch *batch = call->box;
	struct cx_mlx4_mtt mtt = { .first = be64_to_cpu(batch->first), .count = call->in_modifier };
	struct batch_pages source = {
		.pages = { .count = mtt.count, .read = cx_mlx4_read_batch },
		.entries = batch->entries,
	};

	if (mtt.count > ARRAY_SIZE(batch->entries) || mtt.first > U32_MAX ||
	    !cx_mlx4_holds_entries(call->vf, mtt.first, mtt.count))
		return cx_mlx4_deny(call, -EPERM, "writes to a page list that is not its own");
	return cx_mlx4_native_mtt_write(call->vf->pf->priv, &mtt, &source.pages);
}

static int cx_mlx4_check_key_pages(struct cx_mlx4_call *call, struct cx_mlx4_mpt_entry *mpt, bool fast)
{
	u32 page_shift = be32_to_cpu(mpt->page_shift), count = be32_to_cpu(mpt->mtt_count);
	u64 first = be64_to_cpu(mpt->mtt_offset) / sizeof(__be64), bytes;

	if (mpt->flags & cpu_to_be32(CX_MLX4_MPT_IS_PHYSICAL)) {
		mpt->mtt_offset = 0;
		mpt->mtt_count = 0;
		return fast ? cx_mlx4_deny(call, -EPERM, "has no page list to register into") : 0;
	}
	mpt->mtt_offset = cpu_to_be64(first * sizeof(__be64));
	/* The card itself writes this list, as far as the count allows. */
	if (fast) {
		mpt->length = 0;
		return cx_mlx4_use_pages(call, first, count ?: U64_MAX, 0);
	}
	mpt->mtt_count = 0;
	if (page_shift > LOG_LARGEST_PAGE ||
	    check_add_overflow(be64_to_cpu(mpt->iova) & (BIT_ULL(page_shift) - 1),
			       be64_to_cpu(mpt->length), &bytes))
		bytes = U64_MAX;
	return cx_mlx4_use_pages(call, first, bytes, page_shift);
}

int cx_mlx4_serve_open_mpt(struct cx_mlx4_call *call)
{
	struct cx_mlx4_mpt_entry *mpt = call->box;
	u32 flags = be32_to_cpu(mpt->flags);
	u32 abilities = be32_to_cpu(mpt->pd) & (CX_MLX4_MPT_REMOTE_ACCESS | CX_MLX4_MPT_FAST_REGISTER |
						CX_MLX4_MPT_INVALIDATE);
	bool fast = abilities & CX_MLX4_MPT_FAST_REGISTER;
	__be32 pd = mpt->pd;
	int err;

	if ((be32_to_cpu(mpt->key) & CX_MLX4_NUMBER_MASK) != call->object->number)
		return cx_mlx4_deny(call, -EPERM, "has another entry's key");
	if (!(flags & CX_MLX4_MPT_IS_REGION) || (fast && flags & MLX4_PERM_BIND_MW))
		return cx_mlx4_deny(call, -EPERM, "is for a memory window");
	err = cx_mlx4_check_pd(call, &pd) ?: cx_mlx4_check_key_pages(call, mpt, fast);
	if (err)
		return err;

	mpt->flags &= cpu_to_be32(CX_MLX4_MPT_VALID | CX_MLX4_MPT_MEMORY_IO | CX_MLX4_MPT_RIGHTS |
				  CX_MLX4_MPT_IS_PHYSICAL | CX_MLX4_MPT_IS_REGION);
	mpt->pd = pd | cpu_to_be32(abilities);
	mpt->qp = 0;
	mpt->first_byte = 0;
	memset(mpt->reserved, 0, sizeof(mpt->reserved));
	call->object->mpt = *mpt;
	return cx_mlx4_pass_on_as_vf(call);
}

/* Linux's own driver reads an entry that it has closed, to open it again with a change. */
int cx_mlx4_serve_query_mpt(struct cx_mlx4_call *call)
{
	*(struct cx_mlx4_mpt_entry *)call->box = call->object->mpt;
	return 0;
}

int cx_mlx4_serve_open_eq(struct cx_mlx4_call *call)
{
	struct cx_mlx4_eq_context *context = call->box;
	struct cx_mlx4_eq_context clean = {
		.state = cpu_to_be32(CX_MLX4_EQ_ARMED),
		.log_entries = context->log_entries & LOG_ENTRIES,
		.vector = context->vector & cpu_to_be32(EQ_VECTOR),
		.ring = context->ring,
	};
	int err;

	err = cx_mlx4_use_ring(call, &clean.ring,
			       (u64)call->vf->mdev->dev.caps.eqe_size << clean.log_entries);
	*context = clean;
	return err ?: cx_mlx4_pass_on_as_vf(call);
}

/* Firmware sends all events but completions to the physical function, which passes them on. */
int cx_mlx4_serve_map_eq(struct cx_mlx4_call *call)
{
	for (unsigned int type = 0; type < CX_MLX4_EVENT_TYPES; type++)
		if (call->in_value & BIT_ULL(type))
			call->vf->eq_of[type] = call->in_modifier & CX_MLX4_EQ_UNMAP ? 0 :
						call->object->number + 1;
	return 0;
}

static int cx_mlx4_check_cq_ring(struct cx_mlx4_call *call, struct cx_mlx4_cq_context *clean)
{
	const struct cx_mlx4_cq_context *given = call->box;
	u32 word = be32_to_cpu(given->size_and_uar);
	u32 log_entries = word >> CX_MLX4_LOG_SIZE_SHIFT & LOG_ENTRIES;

	clean->size_and_uar = cpu_to_be32(log_entries << CX_MLX4_LOG_SIZE_SHIFT |
					  (word & CX_MLX4_NUMBER_MASK));
	clean->ring = given->ring;
	return cx_mlx4_use_ring(call, &clean->ring, (u64)call->vf->mdev->dev.caps.cqe_size << log_entries);
}

int cx_mlx4_serve_open_cq(struct cx_mlx4_call *call)
{
	struct cx_mlx4_cq_context *context = call->box;
	u8 eqn = be32_to_cpu(context->eq);
	struct cx_mlx4_cq_context clean = {
		.flags = context->flags & cpu_to_be32(CX_MLX4_CQ_COLLAPSED),
		.period = context->period,
		.count = context->count,
		.eq = cpu_to_be32(eqn),
		.db = context->db,
	};
	int err;

	err = cx_mlx4_use(call, CX_MLX4_USE_EQ, eqn) ?: cx_mlx4_check_cq_ring(call, &clean);
	*context = clean;
	return err ?: cx_mlx4_pass_on_as_vf(call);
}

int cx_mlx4_serve_modify_cq(struct cx_mlx4_call *call)
{
	struct cx_mlx4_cq_context *context = call->box;
	struct cx_mlx4_cq_context clean = { .period = context->period, .count = context->count };
	int err = call->op_modifier == CX_MLX4_CQ_RESIZE ? cx_mlx4_check_cq_ring(call, &clean) : 0;

	*context = clean;
	return err ?: cx_mlx4_pass_on(call);
}

/* An SRQ outside XRC is in a domain that no QP is in, and needs no CQ. */
static int cx_mlx4_check_srq_domain(struct cx_mlx4_call *call, struct cx_mlx4_srq_context *clean)
{
	const struct cx_mlx4_srq_context *given = call->box;
	u32 plain = call->vf->mdev->caps.plain_srq_domain;

	if (!given->cq || be16_to_cpu(given->xrcd) <= plain) {
		clean->xrcd = cpu_to_be16(plain);
		return 0;
	}
	clean->xrcd = given->xrcd;
	clean->cq = given->cq & cpu_to_be32(CX_MLX4_NUMBER_MASK);
	return cx_mlx4_use(call, CX_MLX4_USE_XRCD, be16_to_cpu(clean->xrcd)) ?:
	       cx_mlx4_use(call, CX_MLX4_USE_CQ, be32_to_cpu(clean->cq));
}

int cx_mlx4_serve_open_srq(struct cx_mlx4_call *call)
{
	struct cx_mlx4_srq_context *context = call->box;
	u32 log_entries = be32_to_cpu(context->size_and_number) >> CX_MLX4_LOG_SIZE_SHIFT &
			  SRQ_LOG_ENTRIES;
	struct cx_mlx4_srq_context clean = {
		.size_and_number = cpu_to_be32(log_entries << CX_MLX4_LOG_SIZE_SHIFT |
					       call->object->number),
		.log_stride = context->log_stride & SRQ_LOG_STRIDE,
		.ring = context->ring,
		.pd = context->pd,
		.db = context->db,
	};
	int err;

	err = cx_mlx4_check_pd(call, &clean.pd);
	if (!err)
		err = cx_mlx4_check_srq_domain(call, &clean);
	if (!err)
		err = cx_mlx4_use_ring(call, &clean.ring,
				       CX_MLX4_SEG_SIZE << (log_entries + clean.log_stride));
	*context = clean;
	return err ?: cx_mlx4_pass_on_as_vf(call);
}

int cx_mlx4_serve_arm_srq(struct cx_mlx4_call *call)
{
	call->cmd.in_value = (u16)call->in_value;
	return cx_mlx4_pass_on(call);
}
