// SPDX-License-Identifier: GPL-2.0
/* Completion queue contexts. Their entries are read in poll.c. */
#include "verbs.h"

/*
 * Firmware may arm a CQ from its doorbell record. This sequence number is not
 * the first, so a new record arms nothing.
 */
#define NOT_ARMED	(2 << 28)

static void describe_ring(void *cqc, const struct cx_pages *pages, u32 entries,
			  u32 cqe_size)
{
	MLX5_SET(cqc, cqc, log_cq_size, ilog2(entries));
	MLX5_SET(cqc, cqc, cqe_sz, cqe_size == 128 ? CQE_STRIDE_128 : CQE_STRIDE_64);
	MLX5_SET(cqc, cqc, log_page_size, cx5_log_page_size(pages));
}

int cx5_cq_make(struct cx5_dev *hw, const struct cx_ib_mem *mem, u32 entries,
		u32 cqe_size, u32 uar, const struct cx_eq *eq, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_cq_in)] = {};
	void *cqc = MLX5_ADDR_OF(create_cq_in, in, cq_context);

	if (mem->db.rec)
		mem->db.rec[1] = cpu_to_be32(NOT_ARMED);

	cx5_header(in, MLX5_CMD_OP_CREATE_CQ, 0);
	describe_ring(cqc, mem->pages, entries, cqe_size);
	MLX5_SET64(cqc, cqc, dbr_addr, mem->db.dma);
	MLX5_SET(cqc, cqc, uar_page, uar);
	MLX5_SET(cqc, cqc, c_eqn_or_apu_element, eq->number);
	return cx5_create(hw, in, sizeof(in), mem->pages, number);
}

int cx5_cq_layout(struct cx_ib_cq *cq, struct ib_udata *udata)
{
	struct mlx5_ib_create_cq req;
	int err;

	if (!udata)
		return 0;
	err = cx_ib_request(udata, &req, sizeof(req), offsetofend(typeof(req), cqe_size));
	if (err)
		return err;
	if (req.cqe_comp_en || req.flags & ~MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX)
		return -EOPNOTSUPP;
	if (req.reserved0 || req.reserved1 || (req.cqe_size != 64 && req.cqe_size != 128))
		return -EINVAL;

	cq->cqe_size = req.cqe_size;
	to_cx5_cq(cq)->doorbell.named = req.flags;
	to_cx5_cq(cq)->doorbell.uar = req.uar_page_index;
	return 0;
}

int cx5_cq_create(struct cx_ib_cq *cq)
{
	struct cx5_doorbell *doorbell = &to_cx5_cq(cq)->doorbell;
	struct cx5_dev *hw = cx5_hw_of(cq);
	int err;

	err = cx5_doorbell_get(hw, cq->mem.ctx, doorbell) ?:
	      cx5_cq_make(hw, &cq->mem, cq->entries, cq->cqe_size, doorbell->uar,
			  cq->eq, &cq->obj.number);
	if (err)
		cx5_doorbell_put(doorbell);
	return err;
}

void cx5_cq_destroy(struct cx_ib_cq *cq)
{
	cx5_destroy(cx5_hw_of(cq), MLX5_CMD_OP_DESTROY_CQ, cq->obj.number);
	cx5_doorbell_put(&to_cx5_cq(cq)->doorbell);
}

/* Returns the context, in which only the @fields count. */
static void *begin_modify(void *in, struct cx_ib_cq *cq, u16 how, u32 fields)
{
	cx5_header(in, MLX5_CMD_OP_MODIFY_CQ, how);
	MLX5_SET(modify_cq_in, in, cqn, cq->obj.number);
	MLX5_SET(modify_cq_in, in, modify_field_select_resize_field_select, fields);
	return MLX5_ADDR_OF(modify_cq_in, in, cq_context);
}

int cx5_cq_resize(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
		  struct ib_udata *udata)
{
	u32 in[MLX5_ST_SZ_DW(modify_cq_in)] = {};
	struct mlx5_ib_resize_cq req;
	void *cqc;
	int err;

	err = cx_ib_request(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	if (req.cqe_size != cq->cqe_size || req.reserved0 || req.reserved1)
		return -EINVAL;

	cqc = begin_modify(in, cq, MLX5_CQ_OPMOD_RESIZE,
			   MLX5_MODIFY_CQ_MASK_LOG_SIZE | MLX5_MODIFY_CQ_MASK_PG_SIZE |
			   MLX5_MODIFY_CQ_MASK_PG_OFFSET);
	describe_ring(cqc, pages, entries, cq->cqe_size);
	return cx5_create(cx5_hw_of(cq), in, sizeof(in), pages, NULL);
}

int cx5_cq_moderate(struct cx_ib_cq *cq, u16 count, u16 usecs)
{
	u32 in[MLX5_ST_SZ_DW(modify_cq_in)] = {};
	void *cqc = begin_modify(in, cq, 0, MLX5_CQ_MODIFY_COUNT | MLX5_CQ_MODIFY_PERIOD);

	MLX5_SET(cqc, cqc, cq_max_count, count);
	MLX5_SET(cqc, cqc, cq_period, usecs);
	return cx5_command(cx5_hw_of(cq), in, sizeof(in));
}
