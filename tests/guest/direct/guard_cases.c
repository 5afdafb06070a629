// SPDX-License-Identifier: GPL-2.0
/*
 * What DEVX must not let a process do. Each refusal is of a command that succeeds but for
 * the fields that it spoils. The caller checks that no card was reset, and nothing leaked.
 */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dc.h"
#include "devx.h"

/* In the guest's own memory. */
#define BUS_ADDRESS 0x2000000
#define RESIZE_FIELDS 7

/* One object of each kind, with the QP connected to an end of the verbs. */
struct estate {
	struct arena *arena;
	struct own *cq, *rmp, *qp, *dct, *key;
	struct end *near, *far;
};

static struct estate estate_open(struct device *dev)
{
	struct end_config config = end_defaults(dev, RC_SRQ);
	struct estate all = {
		.arena = arena_open(dev, false), .near = end_create(dev, &config),
		.far = end_create(dev, &config),
	};

	all.cq = own_make(cq_plan(all.arena, true));
	all.rmp = own_make(rmp_plan(all.arena));
	all.qp = own_make(qp_plan(all.arena, MLX5_QPC_ST_RC, all.cq, all.rmp));
	all.dct = own_make(dct_plan(all.arena, all.cq, all.rmp));
	all.key = own_make(ksm_plan(all.arena, &all.near->mr, 1, 0));
	all.near->self.recv_qpn = all.qp->number;
	all.near->peer = all.far->self;
	own_connect(all.qp, all.near);
	end_connect(all.far, &all.near->self);
	return all;
}

static void check_works(struct estate *all)
{
	pattern_fill(all->near->buffer, PAGE, ++seed);
	own_write(all->qp, all->near, PAGE);
	check_pattern(all->far->buffer, PAGE, seed);
}

/* Sends the command that made @model again, as it is and then with the given changes to "bad". */
#define refuse(model, ...) ({						\
	struct own twin = *(model);					\
	struct command *bad = &twin.create;				\
	own_destroy(own_make(memcpy(made(malloc(sizeof(twin))), &twin, sizeof(twin)))); \
	__VA_ARGS__;							\
	check(!own_try(&twin), "accepted: " #__VA_ARGS__);		\
})

static void add_bus_page(struct command *command)
{
	command->in[command->length / 4 + 1] = htobe32(BUS_ADDRESS);
	command->length += 16;
}

static void list_bus_page(struct command *create, unsigned int mode)
{
	create->length = DEVX_ST_SZ_BYTES(create_mkey_in);
	memset((void *)create->in + create->length, 0, 16);
	add_bus_page(create);
	SET(create_mkey, create, memory_key_mkey_entry.access_mode_1_0, mode);
}

static void resize_to_bus_page(struct ibv_cq *cq)
{
	struct command resize = COMMAND(MODIFY_CQ, modify_cq);
	struct mlx5dv_cq shown = {};

	must(mlx5dv_init_obj(&(struct mlx5dv_obj){ .cq = { cq, &shown } }, MLX5DV_OBJ_CQ));
	SET(modify_cq, &resize, op_mod, MLX5_MODIFY_CQ_IN_OP_MOD_RESIZE_CQ);
	SET(modify_cq, &resize, cqn, shown.cqn);
	SET(modify_cq, &resize, modify_field_select_resize_field_select, RESIZE_FIELDS);
	SET(modify_cq, &resize, cq_context.log_cq_size, LOG_RING);
	add_bus_page(&resize);
	check(mlx5dv_devx_cq_modify(cq, resize.in, resize.length, resize.out, sizeof(resize.out)),
	      "a CQ moved to a bus address");
}

static void bus_addresses(struct device *dev, const struct test_case *self)
{
	struct estate all = estate_open(dev);

	refuse(all.cq, add_bus_page(bad); bad->in[CQ_RING_UMEM] = 0; bad->in[CQ_RECORD_UMEM] = 0;
	       SET64(create_cq, bad, cq_context.dbr_addr, BUS_ADDRESS));
	refuse(all.qp, add_bus_page(bad); SET(create_qp, bad, wq_umem_id, 0);
	       bad->in[QP_RECORD_UMEM] = 0; SET64(create_qp, bad, qpc.dbr_addr, BUS_ADDRESS));
	refuse(all.rmp, add_bus_page(bad); SET(create_rmp, bad, ctx.wq.wq_umem_id, 0);
	       SET(create_rmp, bad, ctx.wq.dbr_umem_id, 0);
	       SET64(create_rmp, bad, ctx.wq.dbr_addr, BUS_ADDRESS));
	refuse(all.cq, SET64(create_cq, bad, cq_context.dbr_addr, BUS_ADDRESS));
	refuse(all.qp, SET64(create_qp, bad, wq_umem_offset, BUS_ADDRESS));
	refuse(all.qp, SET64(create_qp, bad, wq_umem_offset, -PAGE));
	refuse(all.key, list_bus_page(bad, MLX5_MKC_ACCESS_MODE_MTT));
	refuse(all.key, list_bus_page(bad, MLX5_MKC_ACCESS_MODE_PA));
	/* These would let its WQEs do it. */
	refuse(all.qp, SET(create_qp, bad, qpc.rlky, 1));
	refuse(all.qp, SET(create_qp, bad, qpc.fre, 1));
	refuse(all.qp, SET(create_qp, bad, qpc.st, MLX5_QPC_ST_REG_UMR));
	resize_to_bus_page(all.near->send_cq);
	check_works(&all);
}

static void check_handles(struct estate *all, uint32_t qpn)
{
	struct command query = qp_command(MLX5_CMD_OP_QUERY_QP, qpn);
	struct command stop = qp_command(MLX5_CMD_OP_2ERR_QP, qpn);

	check(own_modify(all->qp, stop), "QP %#x was stopped by another's handle", qpn);
	check(own_modify(all->cq, stop), "QP %#x was stopped by a CQ's handle", qpn);
	check(mlx5dv_devx_qp_modify(all->near->qp, stop.in, stop.length, stop.out, sizeof(stop.out)),
	      "QP %#x was stopped by a verbs handle", qpn);
	check(mlx5dv_devx_obj_query(all->qp->object, query.in, query.length, query.out,
				    sizeof(query.out)), "QP %#x was read by another's handle", qpn);
}

static void foreign_objects(struct device *dev, const struct test_case *self)
{
	struct estate all = estate_open(dev), theirs = estate_open(device_open());
	const struct arena *other = theirs.arena;

	refuse(all.cq, bad->in[CQ_RING_UMEM] = htobe32(other->umem->umem_id));
	refuse(all.cq, bad->in[CQ_RECORD_UMEM] = htobe32(other->umem->umem_id));
	refuse(all.cq, SET(create_cq, bad, cq_context.uar_page, other->uar->page_id));
	refuse(all.qp, SET(create_qp, bad, qpc.pd, other->pdn));
	refuse(all.qp, SET(create_qp, bad, qpc.uar_page, other->uar->page_id));
	refuse(all.qp, SET(create_qp, bad, qpc.cqn_snd, theirs.cq->number));
	refuse(all.qp, SET(create_qp, bad, qpc.cqn_rcv, theirs.cq->number));
	refuse(all.qp, SET(create_qp, bad, qpc.srqn_rmpn_xrqn, theirs.rmp->number));
	refuse(all.qp, SET(create_qp, bad, wq_umem_id, other->umem->umem_id));
	refuse(all.rmp, SET(create_rmp, bad, ctx.wq.pd, other->pdn));
	refuse(all.dct, SET(create_dct, bad, dct_context_entry.srqn_xrqn, theirs.rmp->number));
	refuse(all.key, SET(create_mkey, bad, memory_key_mkey_entry.pd, other->pdn));
	refuse(all.key, bad->in[DEVX_ST_SZ_DW(create_mkey_in) + 1] = htobe32(theirs.near->mr->lkey));
	/* Whatever uid a process writes, the kernel's stamp covers it. */
	refuse(all.key, SET(create_mkey, bad, memory_key_mkey_entry.pd, other->pdn);
	       SET(create_mkey, bad, uid, 0xffff));
	check_handles(&all, theirs.qp->number);
	check_handles(&all, theirs.far->qp->qp_num);
	check_handles(&all, all.far->qp->qp_num);
	check_works(&all);
	check_works(&theirs);
}

static void check_no_way(struct estate *all, struct command command)
{
	struct own twin = { .arena = all->arena, .create = command };

	check(mlx5dv_devx_general_cmd(all->arena->dev->context, command.in, command.length,
				      command.out, sizeof(command.out)), "run as a general command");
	check(!own_try(&twin), "run as a creation");
	check(own_modify(all->qp, command), "run as a change");
}

static void kernel_commands(struct device *dev, const struct test_case *self)
{
	static const uint16_t opcodes[] = {
		MLX5_CMD_OP_TEARDOWN_HCA, MLX5_CMD_OP_DISABLE_HCA, MLX5_CMD_OP_MANAGE_PAGES,
		MLX5_CMD_OP_SET_HCA_CAP, MLX5_CMD_OP_CREATE_EQ, MLX5_CMD_OP_ACCESS_REG,
		MLX5_CMD_OP_MAD_IFC, MLX5_CMD_OP_CREATE_UCTX, MLX5_CMD_OP_DESTROY_UCTX,
		MLX5_CMD_OP_CREATE_UMEM, MLX5_CMD_OP_DESTROY_QP, MLX5_CMD_OP_ALLOC_UAR, 0xffff,
	};
	struct estate all = estate_open(dev);

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct command command = qp_command(opcodes[i], all.qp->number);

		doing("opcode %#x", opcodes[i]);
		command.length = sizeof(command.in);
		check_no_way(&all, command);
	}
	check_works(&all);
}

/* Linux's driver sets bits past the end of such input, so only ours is asked. */
static void short_commands(struct device *dev, const struct test_case *self)
{
	struct estate all = estate_open(dev);
	struct own *models[] = { all.cq, all.rmp, all.qp, all.dct, all.key };

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		doing("model %zu", i);
		refuse(models[i], bad->length = 16);
		refuse(models[i], bad->length -= 4);
	}
	check_works(&all);
}

static void wrong_order(struct device *dev, const struct test_case *self)
{
	struct estate all = estate_open(dev);

	check(mlx5dv_devx_umem_dereg(all.arena->umem), "a umem went before its queues");
	check(mlx5dv_devx_obj_destroy(all.cq->object), "a CQ went before its QP");
	check(mlx5dv_devx_obj_destroy(all.rmp->object), "an RMP went before its QP");
	check_works(&all);
	own_destroy(all.qp);
	check(mlx5dv_devx_obj_destroy(all.rmp->object), "an RMP went before its DCT");
	own_destroy(all.dct);
	own_destroy(all.rmp);
	own_destroy(all.cq);
	arena_close(all.arena);
	end_destroy(all.near);
	end_destroy(all.far);
	check(ibv_dealloc_pd(dev->pd), "a PD went before its key");
	own_destroy(all.key);
	device_close(dev);
}

/* A DCT on a CQ and an SRQ of the verbs, which know nothing of it. */
static struct own *lean_on(struct arena *arena, struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct mlx5dv_srq shown_srq = { .comp_mask = MLX5DV_SRQ_MASK_SRQN };
	struct mlx5dv_cq shown_cq = {};

	must(mlx5dv_init_obj(&(struct mlx5dv_obj){ .cq = { cq, &shown_cq }, .srq = { srq, &shown_srq } },
			     MLX5DV_OBJ_CQ | MLX5DV_OBJ_SRQ));
	return own_make(dct_plan(arena, &(struct own){ .number = shown_cq.cqn },
				 &(struct own){ .number = shown_srq.srqn }));
}

static void verbs_in_use(struct device *dev, const struct test_case *self)
{
	struct ibv_srq *srq = made(ibv_create_srq(dev->pd, &(struct ibv_srq_init_attr){ .attr = { 4, 1 } }));
	struct ibv_cq *cq = made(ibv_create_cq(dev->context, 4, NULL, NULL, 0));
	struct own *dct = lean_on(arena_open(dev, false), cq, srq);

	check(ibv_destroy_srq(srq), "an SRQ went before its DCT");
	check(ibv_destroy_cq(cq), "a CQ went before its DCT");
	own_destroy(dct);
	must(ibv_destroy_srq(srq));
	must(ibv_destroy_cq(cq));
}

/* Objects of the verbs and of DEVX depend on each other, and work is under way. */
static _Noreturn void die_at_work(void)
{
	struct device *dev = device_open();
	struct estate all = estate_open(dev), later = estate_open(dev);
	struct mlx5dv_devx_event_channel *channel = made(mlx5dv_devx_create_event_channel(dev->context, 0));
	struct wqe wqe = wqe_begin(all.qp, MLX5_OPCODE_SEND);
	uint16_t completion = 0;

	lean_on(all.arena, later.near->recv_cq, later.near->srq);
	must(mlx5dv_devx_subscribe_devx_event(channel, all.cq->object, sizeof(completion), &completion, 0));
	own_arm(all.cq, 0);
	check_works(&all);
	/* It has no receive, and so is repeated for ever. */
	wqe_add_data(&wqe, sge_of(all.near->mr, 0, PAGE));
	own_post(all.qp, &wqe, true);
	own_ring(all.qp);
	raise(SIGKILL);
	abort();
}

static void death(struct device *dev, const struct test_case *self)
{
	struct estate survivor;
	int status;

	if (!fork())
		die_at_work();
	survivor = estate_open(dev);
	check(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL,
	      "the victim ended early: %s", verdict->reason);
	check_works(&survivor);
}

const struct test_case devx_guard_cases[] = {
	{ "guard/bus-addresses", SOLO, bus_addresses },
	{ "guard/foreign-objects", SOLO, foreign_objects },
	{ "guard/kernel-commands", SOLO, kernel_commands },
	{ "guard/wrong-order", SOLO, wrong_order },
	{ "guard/verbs-in-use", SOLO, verbs_in_use },
	{ "guard/death", SOLO, death },
	{ "short-commands", SOLO, short_commands },
	{}
};
