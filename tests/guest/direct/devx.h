/* SPDX-License-Identifier: GPL-2.0 */
/* Objects made by firmware commands of our own (devx.c), and work posted to them (post.c). */
#ifndef DEVX_H
#define DEVX_H

#include <infiniband/mlx5dv.h>

#include "case.h"

typedef uint8_t u8;
#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define DECLARE_FLEX_ARRAY(type, name) struct { type name[0]; }
#include <linux/mlx5/mlx5_ifc.h>

#define LOG_RING 4
#define RING BIT(LOG_RING)
#define RMP_STRIDE 32
#define OPCODE_DUMP 0x23

extern const struct test_case gpu_cases[], devx_cases[], devx_guard_cases[], tour_cases[];

/* Until it is sent, a case may spoil it. */
struct command {
	uint32_t in[128];
	size_t length;
	uint32_t out[128];
};

#define COMMAND(op, layout) command_of(MLX5_CMD_OP_##op, DEVX_ST_SZ_BYTES(layout##_in))
#define SET(layout, command, field, value) DEVX_SET(layout##_in, (command)->in, field, value)
#define SET64(layout, command, field, value) DEVX_SET64(layout##_in, (command)->in, field, value)
/* The dwords that name a umem, which the kernel's header has as reserved. */
#define CQ_RING_UMEM (DEVX_BYTE_OFF(create_cq_in, cq_umem_valid) / 4 - 1)
#define CQ_RECORD_UMEM (DEVX_BYTE_OFF(create_cq_in, cq_context) / 4 + 1)
#define QP_RECORD_UMEM (DEVX_BYTE_OFF(create_qp_in, wq_umem_offset) / 4 - 1)

/* One umem for all rings and doorbell records, a doorbell page, and what commands must name. */
struct arena {
	struct device *dev;
	struct mlx5dv_devx_umem *umem;
	struct mlx5dv_devx_uar *uar;
	uint8_t *bytes;
	size_t used;
	uint32_t pdn, eqn;
};

/* An object of any kind. Its ring is a page, and its doorbell record follows. */
struct own {
	struct arena *arena;
	struct command create;
	struct mlx5dv_devx_obj *object;
	uint32_t number;
	uint8_t *ring;
	__be32 *record;
	uint16_t index;			/* entries posted, or of a CQ consumed */
	struct own *cq;
	struct mlx5_wqe_av av;		/* a DCI's */
	size_t av_bytes;
};

/* devx.c */
struct command command_of(uint16_t opcode, size_t length);
void *general_caps(struct device *dev);
struct arena *arena_open(struct device *dev, bool in_dmabuf);
void arena_close(struct arena *arena);

/* Each only writes the command. */
struct own *cq_plan(struct arena *arena, bool collapsed);
/* It receives from @rmp, or not at all. */
struct own *qp_plan(struct arena *arena, unsigned int service, struct own *cq, struct own *rmp);
struct own *rmp_plan(struct arena *arena);
struct own *dct_plan(struct arena *arena, struct own *cq, struct own *rmp);
/* A key of one page from each region, which begins at @start. */
struct own *ksm_plan(struct arena *arena, struct ibv_mr **regions, int count, uint64_t start);
/* NULL if it is refused. */
struct own *own_try(struct own *own);
#define own_make(plan) ((struct own *)made(own_try(plan)))
void own_destroy(struct own *own);

/* A command about that QP, with no other field set. */
struct command qp_command(uint16_t opcode, uint32_t qpn);
int own_modify(struct own *own, struct command command);
/* Takes the QP to RTS, with the settings and the peer of @end. */
void own_connect(struct own *qp, const struct end *end);

/* post.c */
struct wqe {
	uint8_t opcode, modifier;
	size_t length;
	uint8_t bytes[256];
};

struct wqe wqe_begin(const struct own *qp, uint8_t opcode);
/* Pads to the next 16 bytes. */
void wqe_add(struct wqe *wqe, const void *bytes, size_t length);
void wqe_add_remote(struct wqe *wqe, uint64_t address, uint32_t rkey);
void wqe_add_data(struct wqe *wqe, struct ibv_sge sge);
/* Returns the WQE's index. Nothing runs before own_ring(). */
uint16_t own_post(struct own *qp, struct wqe *wqe, bool signaled);
void own_ring(struct own *qp);
/* Waits for a successful completion of that WQE in a collapsed CQ. */
void own_wait(struct own *qp, uint16_t index);
/* Writes the start of @end's buffer to its peer's, and waits. */
void own_write(struct own *qp, const struct end *end, uint32_t length);
/* The next entry of a CQ that is not collapsed. */
struct mlx5_cqe64 *own_poll(struct own *cq);
void own_arm(struct own *cq, unsigned int sequence);
void rmp_post(struct own *rmp, struct ibv_sge sge);

#endif
