// SPDX-License-Identifier: GPL-2.0
/* WQEs, doorbells and completions, with no provider in between. */
#include <stdatomic.h>
#include <unistd.h>

#include "devx.h"

#define SEGMENT 16
#define POLL_US 100

struct wqe wqe_begin(const struct own *qp, uint8_t opcode)
{
	struct wqe wqe = { .opcode = opcode, .length = sizeof(struct mlx5_wqe_ctrl_seg) };

	if (opcode != MLX5_OPCODE_NOP && opcode != OPCODE_DUMP)
		wqe_add(&wqe, &qp->av, qp->av_bytes);
	return wqe;
}

void wqe_add(struct wqe *wqe, const void *bytes, size_t length)
{
	check(wqe->length + length <= sizeof(wqe->bytes), "the WQE is too long");
	memcpy(wqe->bytes + wqe->length, bytes, length);
	wqe->length += roundup(length, SEGMENT);
}

void wqe_add_remote(struct wqe *wqe, uint64_t address, uint32_t rkey)
{
	wqe_add(wqe, &(struct mlx5_wqe_raddr_seg){ htobe64(address), htobe32(rkey) }, SEGMENT);
}

void wqe_add_data(struct wqe *wqe, struct ibv_sge sge)
{
	struct mlx5_wqe_data_seg segment;

	mlx5dv_set_data_seg(&segment, sge.length, sge.lkey, sge.addr);
	wqe_add(wqe, &segment, sizeof(segment));
}

uint16_t own_post(struct own *qp, struct wqe *wqe, bool signaled)
{
	uint16_t first = qp->index;

	mlx5dv_set_ctrl_seg((void *)wqe->bytes, first, wqe->opcode, wqe->modifier, qp->number,
			    signaled ? MLX5_WQE_CTRL_CQ_UPDATE : 0, wqe->length / SEGMENT, 0, 0);
	for (size_t done = 0; done < wqe->length; done += MLX5_SEND_WQE_BB)
		memcpy(qp->ring + qp->index++ % RING * MLX5_SEND_WQE_BB, wqe->bytes + done,
		       MLX5_SEND_WQE_BB);
	return first;
}

static void write_doorbell(void *place, uint32_t first, uint32_t second)
{
	atomic_thread_fence(memory_order_seq_cst);
	atomic_store_explicit((_Atomic __be64 *)place, htobe64((uint64_t)first << 32 | second),
			      memory_order_relaxed);
}

/* As a GPU's threads do it: the next index and the QP's number, and nothing of any WQE. */
void own_ring(struct own *qp)
{
	atomic_thread_fence(memory_order_seq_cst);
	qp->record[MLX5_SND_DBR] = htobe32(qp->index);
	write_doorbell(qp->arena->uar->reg_addr, qp->index << 8, qp->number << 8);
}

static void be_patient(int *polls)
{
	check(++*polls < PATIENCE_MS * 1000 / POLL_US, "no completion");
	usleep(POLL_US);
}

static void check_success(struct mlx5_cqe64 *cqe)
{
	int opcode = cqe->op_own >> 4;

	check(opcode != MLX5_CQE_REQ_ERR && opcode != MLX5_CQE_RESP_ERR, "WQE %u has syndrome %#x",
	      be16toh(cqe->wqe_counter), ((struct mlx5_err_cqe *)cqe)->syndrome);
}

void own_wait(struct own *qp, uint16_t index)
{
	struct mlx5_cqe64 *cqe = (void *)qp->cq->ring;
	int polls = 0;

	while (be16toh(cqe->wqe_counter) != index) {
		check_success(cqe);
		be_patient(&polls);
	}
	check_success(cqe);
	check_equal(be32toh(cqe->sop_drop_qpn) & 0xffffff, qp->number);
	check(cqe[1].op_own == 0xff, "a collapsed CQ used its second entry");
}

void own_write(struct own *qp, const struct end *end, uint32_t length)
{
	struct wqe wqe = wqe_begin(qp, MLX5_OPCODE_RDMA_WRITE);
	uint16_t index;

	wqe_add_remote(&wqe, end->peer.buffer, end->peer.rkey);
	wqe_add_data(&wqe, sge_of(end->mr, 0, length));
	index = own_post(qp, &wqe, true);
	own_ring(qp);
	own_wait(qp, index);
}

struct mlx5_cqe64 *own_poll(struct own *cq)
{
	struct mlx5_cqe64 *cqe = (struct mlx5_cqe64 *)cq->ring + cq->index % RING;
	int polls = 0;

	while ((cqe->op_own & MLX5_CQE_OWNER_MASK) != cq->index / RING % 2)
		be_patient(&polls);
	check_success(cqe);
	cq->record[0] = htobe32(++cq->index);
	return cqe;
}

void own_arm(struct own *cq, unsigned int sequence)
{
	uint32_t request = sequence % 4 << 28 | cq->index;

	cq->record[1] = htobe32(request);
	write_doorbell(cq->arena->uar->base_addr + MLX5_CQ_DOORBELL, request, cq->number);
}

/* The link at the WQE's start stays 0, which only a cyclic queue can live with. */
void rmp_post(struct own *rmp, struct ibv_sge sge)
{
	mlx5dv_set_data_seg((void *)rmp->ring + rmp->index++ % RING * RMP_STRIDE + SEGMENT, sge.length,
			    sge.lkey, sge.addr);
	atomic_thread_fence(memory_order_seq_cst);
	rmp->record[MLX5_RCV_DBR] = htobe32(rmp->index);
}
