// SPDX-License-Identifier: GPL-2.0
/* Opening and closing the HCA, and the checks that its objects share. */
#include "sriov.h"

#define INTERFACE_VERSION	2
#define CLOSE_IN_PANIC		1
#define EQ_DOORBELL_UARS	128

static bool check_features(struct call *call)
{
	const struct mlx4 *hca = call->hca;
	const struct {
		const char *name;
		bool asked;
		bool present;
	} features[] = {
#define FEATURE(name) { #name, GET(init_hca, hca->setup, name), CAP(hca, name) }
		FEATURE(cqe_64),
		FEATURE(eqe_64),
		FEATURE(counters),
		FEATURE(ipoib_checksum),
		FEATURE(flow_steering),
		FEATURE(unicast_steering),
		FEATURE(rss_fragments),
		{ "cqe_stride", GET(init_hca, hca->setup, log_cqe_stride), CAP(hca, cqe_stride) },
		{ "eqe_stride", GET(init_hca, hca->setup, log_eqe_stride), CAP(hca, eqe_stride) },
		{ "driver_version", *AT(init_hca, hca->setup, driver_version),
		  CAP(hca, driver_version) },
		{ "qos", GET(init_hca, hca->setup, qos), CAP(hca, ets) },
		{ "memory_windows", GET(init_hca, hca->setup, memory_windows),
		  CAP(hca, memory_windows) || CAP(hca, type2_windows) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (!require_feature(call, features[i].name, features[i].asked,
				     features[i].present))
			return false;
	}
	return true;
}

static bool check_setup(struct call *call)
{
	const struct mlx4 *hca = call->hca;
	u64 log_uar_page = ICM_PAGE_SHIFT + GET(init_hca, hca->setup, log_uar_page_size);

	return require_range(call, "version", GET(init_hca, hca->setup, version), INTERFACE_VERSION,
			     INTERFACE_VERSION) &&
	       require_range(call, "log2 of the UAR page size", log_uar_page, ICM_PAGE_SHIFT, 20) &&
	       require_range(call, "log2 of the size of all UARs",
			     log_uar_page + GET(init_hca, hca->setup, log_num_uars), 0,
			     20 + CAP(hca, uar_sz)) &&
	       check_features(call);
}

static void add_reserved_lkey(struct function *function)
{
	struct mlx4 *hca = function->hca;

	function->reserved_lkey = (struct mkey) {
		.key = CAP(hca, reserved_lkey) + (function->card->function << 8),
		.function = function->card,
		.kind = MKEY_PHYSICAL,
		.access = ACCESS_LOCAL_READ | ACCESS_LOCAL_WRITE,
		.whole_space = true,
		.any_pd = true,
		.privileged = true,
	};
	key_add(&hca->engine, &function->reserved_lkey);
}

bool mlx4_init_hca(struct call *call)
{
	struct mlx4 *hca = call->hca;

	if (!mlx4_has_aux(hca))
		return refuse(call, STATUS_ICM_ERROR, "the auxiliary area is not all mapped");
	memcpy(hca->setup, call->in, init_hca_SIZE);
	if (!check_setup(call) || !mlx4_lay_out_tables(call)) {
		mlx4_close(hca);
		return false;
	}
	hca->engine.key_index_mask = hca->tables[TABLE_DMPT].count - 1;
	hca->engine.atomic_reply_big_endian = GET(init_hca, hca->setup, big_endian_host);
	hca->engine.roce_udp_port = 0;
	for_each_function(function, hca) {
		if (CAP(hca, has_reserved_lkey))
			add_reserved_lkey(function);
	}
	/* A reset of the node, which follows that of firmware, has undone the table sizes. */
	mlx4_reset_ports(hca);
	hca->stage = STAGE_OPEN;
	return true;
}

bool mlx4_query_hca(struct call *call)
{
	memcpy(call->out, call->hca->setup, init_hca_SIZE);
	PUT(init_hca, call->out, core_clock_mhz, call->hca->clock_mhz);
	return true;
}

static void leave_group(void *object, void *hca)
{
	mcast_detach_all(&((struct mlx4 *)hca)->engine, AT(mcg, (u8 *)object, mgid));
}

static void close_function(struct function *function)
{
	table_clear(&function->eqs, g_free);
	if (function->reserved_lkey.privileged)
		key_remove(&function->hca->engine, &function->reserved_lkey);
	memset(&function->reserved_lkey, 0, sizeof(function->reserved_lkey));
	function->cq_doorbell = 0;
	function->resetting = false;
}

/* Forgets all that INIT_HCA and later commands set up, users before what they use. */
void mlx4_close(struct mlx4 *hca)
{
	memset(hca->event_queues, 0, sizeof(hca->event_queues));
	mlx4_bmc_stop(hca);
	mlx4_close_ports(hca);
	table_for_each(&hca->mcgs, leave_group, hca);
	table_clear(&hca->mcgs, g_free);
	table_for_each(&hca->qps, mlx4_free_qp, hca);
	table_clear(&hca->qps, NULL);
	table_for_each(&hca->engine.srqs, mlx4_free_srq, hca);
	table_for_each(&hca->engine.cqs, mlx4_free_cq, hca);
	mlx4_free_mpts(hca);
	for_each_function(function, hca)
		close_function(function);
	mlx4_icm_drop_all(hca);
	mlx4_reset_ports(hca);

	memset(hca->setup, 0, sizeof(hca->setup));
	memset(hca->counter_sets, 0, sizeof(hca->counter_sets));
	hca->special_qps = 0;
	hca->cq_overruns = 0;
	hca->channel_online = false;
	hca->channel_armed = false;
}

bool mlx4_close_hca(struct call *call)
{
	struct mlx4 *hca = call->hca;
	struct card *card = hca->card;

	if (call->op_modifier != CLOSE_IN_PANIC) {
		card_leak(card, "QPs", table_count(&hca->qps));
		card_leak(card, "SRQs", table_count(&hca->engine.srqs));
		card_leak(card, "CQs", table_count(&hca->engine.cqs));
		card_leak(card, "EQs", mlx4_count_eqs(hca));
		card_leak(card, "memory keys", table_count(&hca->mpts));
		card_leak(card, "multicast groups", mcast_group_count(&hca->engine));
		card_leak(card, "steered MAC addresses", mlx4_count_mac_groups(hca));
		card_leak(card, "open ports", mlx4_close_ports(hca));
	}
	mlx4_close(hca);
	hca->stage = STAGE_RUNNING;
	return true;
}

void *mlx4_find_object(struct call *call, const struct table *table, u32 number)
{
	void *object = table_find(table, number);

	if (!object)
		refuse(call, STATUS_BAD_OBJECT_STATE, "the card owns no such object");
	return object;
}

bool mlx4_check_unused(struct call *call, const struct table *table, u32 number)
{
	if (!table_find(table, number))
		return true;
	return refuse(call, STATUS_BAD_OBJECT_STATE, "the card owns that entry already");
}

/* Each function numbers its PDs itself, and firmware keeps them apart by their high bits. */
bool mlx4_take_pd(struct call *call, u32 *pd)
{
	u32 mark = mlx4_pd_mark(call->function);

	if (mark && *pd & PD_MARK_MASK && (*pd & PD_MARK_MASK) != mark)
		return refuse(call, STATUS_BAD_PARAMETER, "the PD %#x is another function's", *pd);
	*pd |= mark;
	return require_range(call, "the PD", *pd & ~mark, CAP(call->hca, reserved_pds),
			     power_of_two(CAP(call->hca, log_max_pd)) - 1);
}

/* With system EQs, Linux uses the UARs that hold EQ doorbells for queues too, but on no VF. */
bool mlx4_check_uar(struct call *call, u32 uar)
{
	const struct mlx4 *hca = call->hca;
	u32 first = mlx4_uses_system_eqs(hca) && !is_virtual(call->function) ?
		    GET(func, hca->func, reserved_uars) : EQ_DOORBELL_UARS;

	return require_range(call, "the UAR", uar, first,
			     BIT(GET(init_hca, hca->setup, log_num_uars)) - 1);
}

/* A real card drops the low bits of the address, and reads its neighbour's record. */
bool mlx4_check_doorbell_record(struct call *call, u64 address, unsigned int size)
{
	if (address && address % size == 0 && dma_reachable(call->function->card, address, size))
		return true;
	return refuse(call, STATUS_BAD_PARAMETER,
		      "the doorbell record %#" PRIx64 " is unreachable or not aligned to %u bytes",
		      address, size);
}

u32 mlx4_read_doorbell_record(struct function *function, u64 address)
{
	u8 record[4];

	if (mlx4_is_gone(function))
		return 0;
	dma_read(function->card, address, record, sizeof(record), "a doorbell record");
	/* What the record announces was written before it, and must be read after it. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return get_be32(record);
}
