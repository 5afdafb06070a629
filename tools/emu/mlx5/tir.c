// SPDX-License-Identifier: GPL-2.0
/*
 * Where Ethernet queues meet the port. A send queue leaves through a TIS. A TIR
 * takes frames from steering for one receive queue, or spreads them by a hash
 * over a table of queues (RQT).
 */
#include "command.h"
#include "qp.h"

#define RQT_ENTRY_SIZE		IFC_SIZE(rq_num)
#define HASH_PORTS		(BIT(2) | BIT(3))
#define OWN_MULTICAST		MLX5_TIRC_SELF_LB_BLOCK_BLOCK_MULTICAST

/* What a CQE says was hashed. */
#define HASHED_IPV4		(1 << 2)
#define HASHED_IPV6		(2 << 2)
#define HASHED_TCP		(1 << 6)
#define HASHED_UDP		(2 << 6)

struct queue_table {
	struct object object;
	u32 capacity;
	GPtrArray *queues;		/* of objects, each held */
};

struct tir {
	struct object object;
	u8 context[IFC_SIZE(tirc)];
};

#define SELECTOR(tir, name) IFC_GET(tirc, (tir)->context, rx_hash_field_selector_outer.name)

/* Every hash function is taken as Toeplitz, of both addresses and perhaps both ports. */
static void hash(const struct tir *tir, struct arrival *arrival)
{
	const struct ethernet_headers *headers = &arrival->headers;
	const u8 *key = IFC_AT(tirc, tir->context, rx_hash_toeplitz_key);
	bool with_ports = SELECTOR(tir, selected_fields) & HASH_PORTS && headers->payload;

	arrival->hash = 0;
	arrival->hash_type = 0;
	if (!IFC_GET(tirc, tir->context, rx_hash_fn) || !SELECTOR(tir, selected_fields) ||
	    headers->ip_version != (SELECTOR(tir, l3_prot_type) ? 6 : 4))
		return;

	arrival->hash = ethernet_flow_hash(headers, key, with_ports);
	arrival->hash_type = headers->ip_version == 4 ? HASHED_IPV4 : HASHED_IPV6;
	if (with_ports)
		arrival->hash_type |= SELECTOR(tir, l4_prot_type) ? HASHED_UDP : HASHED_TCP;
}

/* Despite its name, a bit of self_lb_block lets in what the TIR's own domain has sent. */
static bool blocks(const struct tir *tir, const struct arrival *arrival)
{
	return arrival->domain && arrival->domain == tir->object.uses[ROLE_TRANSPORT_DOMAIN] &&
	       !(IFC_GET(tirc, tir->context, self_lb_block) & OWN_MULTICAST);
}

void mlx5_tir_receive(struct object *object, struct arrival *arrival)
{
	const struct tir *tir = container_of(object, struct tir, object);
	struct object *rq = object->uses[ROLE_RQ];

	if (blocks(tir, arrival))
		return;
	hash(tir, arrival);
	if (!rq) {
		const GPtrArray *queues =
			container_of(object->uses[ROLE_RQT], struct queue_table, object)->queues;

		rq = queues->pdata[arrival->hash % queues->len];
	}
	mlx5_rq_receive(container_of(rq, struct hca_qp, object), arrival);
}

static struct object *find_rq(struct command *command, u32 id)
{
	struct hca_qp *rq = mlx5_object_find(command->hca, &mlx5_qp_type, id);

	if (rq && rq->sort == SORT_RQ)
		return mlx5_named(command, &mlx5_qp_type, id);
	mlx5_refuse(command, BAD_RESOURCE, "there is no rq %#x", id);
	return NULL;
}

static bool load_queues(struct command *command, const u8 *context)
{
	g_autoptr(GPtrArray) queues = mlx5_object_list();
	struct queue_table *table = container_of(command->object, struct queue_table, object);
	u32 count = IFC_GET(rqtc, context, rqt_actual_size);
	const u8 *list = command->in + command->type->in_size;

	if (!mlx5_within(command, "rqt_actual_size", count, 1, table->capacity) ||
	    !mlx5_input_holds(command, command->type->in_size + count * RQT_ENTRY_SIZE))
		return false;
	if (count & (count - 1))
		return mlx5_refuse(command, BAD_PARAMETER, "%u queues are no power of two", count);

	for (u32 i = 0; i < count; i++) {
		u32 id = IFC_GET(rq_num, list + i * RQT_ENTRY_SIZE, rq_num);
		struct object *rq = find_rq(command, id);

		if (!rq)
			return false;
		g_ptr_array_add(queues, mlx5_object_hold(rq));
	}
	g_clear_pointer(&table->queues, g_ptr_array_unref);
	table->queues = g_steal_pointer(&queues);
	return true;
}

static bool create_rqt(struct command *command)
{
	struct queue_table *table = container_of(command->object, struct queue_table, object);
	const u8 *context = IFC_AT(create_rqt_in, command->in, rqt_context);

	table->capacity = IFC_GET(rqtc, context, rqt_max_size);
	return mlx5_at_most(command, "rqt_max_size", table->capacity,
			    CAP_POWER(command->hca, log_max_rqt_size)) &&
	       load_queues(command, context);
}

static bool modify_rqt(struct command *command)
{
	return !IFC_GET(modify_rqt_in, command->in, bitmask.rqn_list) ||
	       load_queues(command, IFC_AT(modify_rqt_in, command->in, ctx));
}

static bool check_tir(struct command *command, const u8 *context)
{
	return mlx5_at_most(command, "rx_hash_fn", IFC_GET(tirc, context, rx_hash_fn),
			    MLX5_RX_HASH_FN_TOEPLITZ) &&
	       mlx5_supported(command, "lro_cap", IFC_GET(tirc, context, packet_merge_mask),
			      ETHERNET_CAP(command->hca, lro_cap));
}

/* DPDK gives 0 for the TIR of its drop queue, which it makes before it has a domain. */
static bool use_domain(struct command *command, u32 id)
{
	return (!id && command->from_process) || mlx5_use(command, ROLE_TRANSPORT_DOMAIN, id);
}

static bool create_tir(struct command *command)
{
	const u8 *context = IFC_AT(create_tir_in, command->in, ctx);
	struct tir *tir = container_of(command->object, struct tir, object);
	unsigned int dispatch = IFC_GET(tirc, context, disp_type);
	struct object *rq;

	memcpy(tir->context, context, sizeof(tir->context));
	if (!check_tir(command, context) ||
	    !mlx5_at_most(command, "disp_type", dispatch, MLX5_TIRC_DISP_TYPE_INDIRECT) ||
	    !use_domain(command, IFC_GET(tirc, context, transport_domain)))
		return false;
	if (dispatch == MLX5_TIRC_DISP_TYPE_INDIRECT)
		return mlx5_use(command, ROLE_RQT, IFC_GET(tirc, context, indirect_table));

	rq = find_rq(command, IFC_GET(tirc, context, inline_rqn));
	mlx5_object_depend(&tir->object, ROLE_RQ, rq);
	return rq;
}

static bool modify_tir(struct command *command)
{
	static const struct field hash_fields[] = {
		{ IFC_PLACE(tirc, rx_hash_fn) }, { IFC_PLACE(tirc, rx_hash_toeplitz_key) },
		{ IFC_PLACE(tirc, rx_hash_field_selector_outer) },
	};
	const u8 *context = IFC_AT(modify_tir_in, command->in, ctx);
	struct tir *tir = container_of(command->object, struct tir, object);

	if (!check_tir(command, context))
		return false;
	if (IFC_GET(modify_tir_in, command->in, bitmask.self_lb_en))
		IFC_SET(tirc, tir->context, self_lb_block, IFC_GET(tirc, context, self_lb_block));
	if (IFC_GET(modify_tir_in, command->in, bitmask.hash)) {
		for (size_t i = 0; i < ARRAY_SIZE(hash_fields); i++)
			mlx5_field_copy(tir->context, context, &hash_fields[i]);
	}
	return true;
}

static bool create_tis(struct command *command)
{
	return mlx5_use(command, ROLE_TRANSPORT_DOMAIN,
			IFC_GET(create_tis_in, command->in, ctx.transport_domain));
}

static u64 tis_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_tis);
}

static u64 tir_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_tir);
}

static u64 rqt_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_rqt);
}

static void release_rqt(struct object *object)
{
	g_clear_pointer(&container_of(object, struct queue_table, object)->queues,
			g_ptr_array_unref);
}

const struct object_type mlx5_tis_type = {
	"tis", OBJECT_TIS, sizeof(struct object), .first = 0x30, .end = BIT(24), .limit = tis_limit,
};

const struct object_type mlx5_tir_type = {
	"tir", OBJECT_TIR, sizeof(struct tir), .first = 0x50, .end = BIT(24), .limit = tir_limit,
};

const struct object_type mlx5_rqt_type = {
	"rqt", OBJECT_RQT, sizeof(struct queue_table), .first = 0x70, .end = BIT(24),
	.limit = rqt_limit, .release = release_rqt,
};

#define ETHERNET .needs = CAP_FIELD(eth_net_offloads)

const struct command_type mlx5_tir_commands[] = {
	{ COMMAND(CREATE_TIS, create_tis, create_tis), ETHERNET, .creates = &mlx5_tis_type,
	  .log = mlx5_log_input },
	{ COMMAND(MODIFY_TIS, modify_tis, mlx5_nothing_to_do), .acts_on = &mlx5_tis_type,
	  .log = mlx5_log_input },
	{ COMMAND(DESTROY_TIS, destroy_tis, mlx5_destroy_object), .acts_on = &mlx5_tis_type },
	{ COMMAND(CREATE_TIR, create_tir, create_tir), ETHERNET, .creates = &mlx5_tir_type,
	  .log = mlx5_log_input },
	{ COMMAND(MODIFY_TIR, modify_tir, modify_tir), .acts_on = &mlx5_tir_type,
	  .log = mlx5_log_input },
	{ COMMAND(DESTROY_TIR, destroy_tir, mlx5_destroy_object), .acts_on = &mlx5_tir_type },
	{ COMMAND(CREATE_RQT, create_rqt, create_rqt), ETHERNET, .creates = &mlx5_rqt_type,
	  .log = mlx5_log_fixed_input },
	{ COMMAND(MODIFY_RQT, modify_rqt, modify_rqt), .acts_on = &mlx5_rqt_type,
	  .log = mlx5_log_fixed_input },
	{ COMMAND(DESTROY_RQT, destroy_rqt, mlx5_destroy_object), .acts_on = &mlx5_rqt_type },
	{ }
};
