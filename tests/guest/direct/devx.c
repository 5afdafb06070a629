// SPDX-License-Identifier: GPL-2.0
#include "dc.h"
#include "devx.h"

#define ARENA_BYTES (64 * PAGE)
#define RQ_SHARED 1
#define RQ_NONE 3
#define LOG_READS 2

struct command command_of(uint16_t opcode, size_t length)
{
	struct command command = { .length = length };

	SET(nop, &command, opcode, opcode);
	return command;
}

void *general_caps(struct device *dev)
{
	static uint32_t out[DEVX_ST_SZ_DW(query_hca_cap_out)];
	struct command query = COMMAND(QUERY_HCA_CAP, query_hca_cap);

	SET(query_hca_cap, &query, op_mod, 1);
	must(mlx5dv_devx_general_cmd(dev->context, query.in, query.length, out, sizeof(out)));
	return DEVX_ADDR_OF(query_hca_cap_out, out, capability);
}

struct arena *arena_open(struct device *dev, bool in_dmabuf)
{
	struct mlx5dv_devx_umem_in memory = {
		.size = ARENA_BYTES, .access = IBV_ACCESS_LOCAL_WRITE, .pgsz_bitmap = PAGE,
	};
	struct arena *arena = made(calloc(1, sizeof(*arena)));
	struct mlx5dv_pd pd = {};

	if (in_dmabuf) {
		/* The address is then an offset in the dma-buf. */
		memory.comp_mask = MLX5DV_UMEM_MASK_DMABUF;
		memory.dmabuf_fd = dmabuf_create(PAGE + ARENA_BYTES, (void **)&arena->bytes);
		memory.addr = (void *)PAGE;
		arena->bytes += PAGE;
	} else {
		arena->bytes = pages_alloc(ARENA_BYTES);
		memory.addr = arena->bytes;
	}
	arena->dev = dev;
	arena->umem = made(mlx5dv_devx_umem_reg_ex(dev->context, &memory));
	arena->uar = made(mlx5dv_devx_alloc_uar(dev->context, MLX5DV_UAR_ALLOC_TYPE_NC));
	must(mlx5dv_devx_query_eqn(dev->context, 0, &arena->eqn));
	must(mlx5dv_init_obj(&(struct mlx5dv_obj){ .pd = { dev->pd, &pd } }, MLX5DV_OBJ_PD));
	arena->pdn = pd.pdn;
	return arena;
}

void arena_close(struct arena *arena)
{
	must(mlx5dv_devx_umem_dereg(arena->umem));
	mlx5dv_devx_free_uar(arena->uar);
	free(arena);
}

static struct own *own_new(struct arena *arena, struct command create)
{
	struct own *own = made(calloc(1, sizeof(*own)));

	check(arena->used < ARENA_BYTES, "the arena is full");
	*own = (struct own){ .arena = arena, .create = create, .ring = arena->bytes + arena->used };
	own->record = (__be32 *)(own->ring + PAGE + 8);
	arena->used += 2 * PAGE;
	return own;
}

static uint64_t offset_of(const struct own *own, void *place)
{
	return (uint8_t *)place - own->arena->bytes;
}

/* Like UCX, these leave it to the kernel to say that the umems are valid. */
struct own *cq_plan(struct arena *arena, bool collapsed)
{
	struct own *cq = own_new(arena, COMMAND(CREATE_CQ, create_cq));
	void *cqc = DEVX_ADDR_OF(create_cq_in, cq->create.in, cq_context);

	memset(cq->ring, 0xff, PAGE);
	DEVX_SET(cqc, cqc, cc, collapsed);
	DEVX_SET(cqc, cqc, oi, collapsed);
	DEVX_SET(cqc, cqc, log_cq_size, LOG_RING);
	DEVX_SET(cqc, cqc, uar_page, arena->uar->page_id);
	DEVX_SET(cqc, cqc, c_eqn_or_apu_element, arena->eqn);
	DEVX_SET64(cqc, cqc, dbr_addr, offset_of(cq, cq->record));
	cq->create.in[CQ_RECORD_UMEM] = htobe32(arena->umem->umem_id);
	cq->create.in[CQ_RING_UMEM] = htobe32(arena->umem->umem_id);
	cq->create.in[CQ_RING_UMEM - 1] = htobe32(offset_of(cq, cq->ring));
	return cq;
}

struct own *qp_plan(struct arena *arena, unsigned int service, struct own *cq, struct own *rmp)
{
	struct own *qp = own_new(arena, COMMAND(CREATE_QP, create_qp));
	void *qpc = DEVX_ADDR_OF(create_qp_in, qp->create.in, qpc);

	qp->cq = cq;
	DEVX_SET(qpc, qpc, st, service);
	DEVX_SET(qpc, qpc, pm_state, MLX5_QPC_PM_STATE_MIGRATED);
	DEVX_SET(qpc, qpc, pd, arena->pdn);
	DEVX_SET(qpc, qpc, uar_page, arena->uar->page_id);
	DEVX_SET(qpc, qpc, log_sq_size, LOG_RING);
	DEVX_SET(qpc, qpc, cqn_snd, cq->number);
	DEVX_SET(qpc, qpc, cqn_rcv, cq->number);
	DEVX_SET(qpc, qpc, rq_type, rmp ? RQ_SHARED : RQ_NONE);
	DEVX_SET(qpc, qpc, srqn_rmpn_xrqn, rmp ? rmp->number : 0);
	DEVX_SET64(qpc, qpc, dbr_addr, offset_of(qp, qp->record));
	qp->create.in[QP_RECORD_UMEM] = htobe32(arena->umem->umem_id);
	SET(create_qp, &qp->create, wq_umem_id, arena->umem->umem_id);
	SET64(create_qp, &qp->create, wq_umem_offset, offset_of(qp, qp->ring));
	return qp;
}

struct own *rmp_plan(struct arena *arena)
{
	struct own *rmp = own_new(arena, COMMAND(CREATE_RMP, create_rmp));
	void *wq = DEVX_ADDR_OF(create_rmp_in, rmp->create.in, ctx.wq);

	SET(create_rmp, &rmp->create, ctx.state, MLX5_RMPC_STATE_RDY);
	DEVX_SET(wq, wq, wq_type, MLX5_WQ_TYPE_CYCLIC);
	DEVX_SET(wq, wq, pd, arena->pdn);
	DEVX_SET(wq, wq, log_wq_sz, LOG_RING);
	DEVX_SET(wq, wq, log_wq_stride, __builtin_ctz(RMP_STRIDE));
	DEVX_SET(wq, wq, dbr_umem_id, arena->umem->umem_id);
	DEVX_SET(wq, wq, wq_umem_id, arena->umem->umem_id);
	DEVX_SET64(wq, wq, dbr_addr, offset_of(rmp, rmp->record));
	DEVX_SET64(wq, wq, wq_umem_offset, offset_of(rmp, rmp->ring));
	return rmp;
}

struct own *dct_plan(struct arena *arena, struct own *cq, struct own *rmp)
{
	struct own *dct = own_new(arena, COMMAND(CREATE_DCT, create_dct));
	void *dctc = DEVX_ADDR_OF(create_dct_in, dct->create.in, dct_context_entry);

	DEVX_SET(dctc, dctc, pd, arena->pdn);
	DEVX_SET(dctc, dctc, cqn, cq->number);
	DEVX_SET(dctc, dctc, srqn_xrqn, rmp->number);
	DEVX_SET(dctc, dctc, port, chosen.port);
	DEVX_SET(dctc, dctc, mtu, IBV_MTU_1024);
	DEVX_SET(dctc, dctc, min_rnr_nak, 12);
	DEVX_SET(dctc, dctc, my_addr_index, chosen.gid_index);
	DEVX_SET(dctc, dctc, hop_limit, 2);
	DEVX_SET64(dctc, dctc, dc_access_key, DC_KEY);
	return dct;
}

struct own *ksm_plan(struct arena *arena, struct ibv_mr **regions, int count, uint64_t start)
{
	struct own *key = own_new(arena, COMMAND(CREATE_MKEY, create_mkey));
	struct mlx5_wqe_data_seg *list = (void *)key->create.in + key->create.length;
	void *mkc = DEVX_ADDR_OF(create_mkey_in, key->create.in, memory_key_mkey_entry);

	for (int i = 0; i < count; i++)
		mlx5dv_set_data_seg(&list[i], PAGE, regions[i]->lkey, (uintptr_t)regions[i]->addr);
	key->create.length += count * sizeof(*list);
	SET(create_mkey, &key->create, translations_octword_actual_size, count);
	DEVX_SET(mkc, mkc, translations_octword_size, count);
	DEVX_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_KSM);
	DEVX_SET(mkc, mkc, log_page_size, __builtin_ctz(PAGE));
	DEVX_SET(mkc, mkc, pd, arena->pdn);
	DEVX_SET(mkc, mkc, qpn, 0xffffff);
	DEVX_SET(mkc, mkc, lr, 1);
	DEVX_SET(mkc, mkc, lw, 1);
	DEVX_SET(mkc, mkc, rr, 1);
	DEVX_SET(mkc, mkc, rw, 1);
	DEVX_SET64(mkc, mkc, start_addr, start);
	DEVX_SET64(mkc, mkc, len, count * PAGE - start % PAGE);
	return key;
}

struct own *own_try(struct own *own)
{
	struct command *create = &own->create;

	own->object = mlx5dv_devx_obj_create(own->arena->dev->context, create->in, create->length,
					     create->out, DEVX_ST_SZ_BYTES(create_qp_out));
	own->number = DEVX_GET(create_qp_out, create->out, qpn);
	return own->object ? own : NULL;
}

void own_destroy(struct own *own)
{
	must(mlx5dv_devx_obj_destroy(own->object));
	free(own);
}

struct command qp_command(uint16_t opcode, uint32_t qpn)
{
	bool has_context = opcode >= MLX5_CMD_OP_RST2INIT_QP && opcode <= MLX5_CMD_OP_RTS2RTS_QP;
	struct command command = command_of(opcode, has_context ? DEVX_ST_SZ_BYTES(rst2init_qp_in) :
								  DEVX_ST_SZ_BYTES(query_qp_in));

	SET(query_qp, &command, qpn, qpn);
	return command;
}

int own_modify(struct own *own, struct command command)
{
	return mlx5dv_devx_obj_modify(own->object, command.in, command.length, command.out,
				      DEVX_ST_SZ_BYTES(rst2init_qp_out));
}

/* The provider resolves the peer's MAC for an address handle, and shows the result. */
static struct mlx5_wqe_av address_vector(const struct end *end)
{
	struct ibv_ah_attr path = end_path(end);
	struct ibv_ah *ah = made(ibv_create_ah(end->config.pd, &path));
	struct mlx5dv_ah shown = {};
	struct mlx5_wqe_av av;

	must(mlx5dv_init_obj(&(struct mlx5dv_obj){ .ah = { ah, &shown } }, MLX5DV_OBJ_AH));
	av = *shown.av;
	must(ibv_destroy_ah(ah));
	return av;
}

static void describe_peer(struct command *step, const struct end *end, const struct mlx5_wqe_av *av)
{
	void *path = DEVX_ADDR_OF(init2rtr_qp_in, step->in, qpc.primary_address_path);

	SET(init2rtr_qp, step, qpc.remote_qpn, end->peer.recv_qpn);
	SET(init2rtr_qp, step, qpc.next_rcv_psn, end->peer.psn);
	DEVX_SET(ads, path, vhca_port_num, chosen.port);
	DEVX_SET(ads, path, src_addr_index, chosen.gid_index);
	DEVX_SET(ads, path, hop_limit, av->hop_limit);
	memcpy(DEVX_ADDR_OF(ads, path, rgid_rip), av->rgid, sizeof(av->rgid));
	if (is_roce(end->dev)) {
		memcpy(DEVX_ADDR_OF(ads, path, rmac_47_32), av->rmac, sizeof(av->rmac));
		DEVX_SET(ads, path, udp_sport, 0xc123);
	} else {
		DEVX_SET(ads, path, grh, end->config.global);
		DEVX_SET(ads, path, rlid, end->peer.lid);
	}
}

void own_connect(struct own *qp, const struct end *end)
{
	struct command step = qp_command(MLX5_CMD_OP_RST2INIT_QP, qp->number);

	SET(rst2init_qp, &step, qpc.pm_state, MLX5_QPC_PM_STATE_MIGRATED);
	SET(rst2init_qp, &step, qpc.primary_address_path.vhca_port_num, chosen.port);
	must(own_modify(qp, step));

	qp->av = address_vector(end);
	step = qp_command(MLX5_CMD_OP_INIT2RTR_QP, qp->number);
	SET(init2rtr_qp, &step, qpc.mtu, end->config.mtu);
	SET(init2rtr_qp, &step, qpc.log_msg_max, 30);
	if (DEVX_GET(create_qp_in, qp->create.in, qpc.st) == MLX5_QPC_ST_DCI) {
		qp->av.key.dc_key = htobe64(DC_KEY);
		qp->av.dqp_dct = htobe32(end->peer.recv_qpn | MLX5_EXTENDED_UD_AV);
		qp->av_bytes = sizeof(qp->av);
	} else {
		describe_peer(&step, end, &qp->av);
	}
	must(own_modify(qp, step));

	step = qp_command(MLX5_CMD_OP_RTR2RTS_QP, qp->number);
	SET(rtr2rts_qp, &step, qpc.next_send_psn, end->self.psn);
	SET(rtr2rts_qp, &step, qpc.log_sra_max, LOG_READS);
	SET(rtr2rts_qp, &step, qpc.retry_count, end->config.retry);
	SET(rtr2rts_qp, &step, qpc.rnr_retry, end->config.rnr_retry);
	SET(rtr2rts_qp, &step, qpc.primary_address_path.ack_timeout, end->config.timeout);
	must(own_modify(qp, step));
}
