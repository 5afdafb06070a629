// SPDX-License-Identifier: GPL-2.0
/*
 * From the limits that a driver advertised back to what firmware must have said.
 *
 * mlx5's limits are nearly all firmware's own. mlx4's tables live in host memory,
 * so the host sizes them: what firmware gives there is how much it reserves.
 */
#include <inttypes.h>

#include "clone/devinfo.h"
#include "clone/draft.h"

#define SEGMENT_BYTES	16

/* In mlx5's send queues. */
#define BLOCK_BYTES		64
#define HEADER_BYTES		224
#define BLOCKS_PER_REQUEST	4
#define LOG_MOST_BLOCKS		15
#define MOST_READ_SEGMENTS	30

/* Bits of device_cap_flags that verbs.h does not name. Kernels before 5.19 show them. */
#define SIGNATURE_HANDOVER	BIT_ULL(30)
#define ON_DEMAND_PAGING	BIT_ULL(31)

/* A limit that is a power of two, less @spare. */
struct power {
	enum attribute attribute;
	const char *key;
	unsigned int spare;
};

/* A table of 2^@size_key entries, of which firmware reserves the first. */
struct table {
	enum attribute attribute;
	const char *size_key;
	const char *reserved_key;
	unsigned int log_by_host;	/* the least that Linux has ever asked for */
	bool logarithmic;		/* @reserved_key is an exponent */
};

struct flag {
	u64 mask;
	const char *key;
};

static const struct power common_powers[] = {
	{ MAX_CQE, "caps.log_max_cq_sz", 1 },
	{ MAX_SRQ_WR, "caps.log_max_srq_sz", 1 },
	{ MAX_MSG_SZ, "caps.log_max_msg" },
	{}
};

static const struct power mlx5_powers[] = {
	{ MAX_QP, "caps.log_max_qp" },
	{ MAX_CQ, "caps.log_max_cq" },
	{ MAX_MR, "caps.log_max_mkey" },
	{ MAX_PD, "caps.log_max_pd" },
	{ MAX_SRQ, "caps.log_max_srq" },
	{ MAX_MCAST_GRP, "caps.log_max_mcg" },
	/* The other way round from mlx4, as the drivers have them. */
	{ MAX_QP_RD_ATOM, "caps.log_max_ra_req_qp" },
	{ MAX_QP_INIT_RD_ATOM, "caps.log_max_ra_res_qp" },
	{}
};

static const struct table mlx4_tables[] = {
	{ MAX_CQ, "caps.log_max_cq", "caps.log_reserved_cqs", 16, true },
	{ MAX_SRQ, "caps.log_max_srq", "caps.log_reserved_srqs", 16, true },
	{ MAX_MR, "caps.log_max_mpt", "caps.log_reserved_mpts", 17, true },
	{ MAX_PD, "caps.log_max_pd", "caps.reserved_pds", 15 },
	{}
};

static const struct flag common_flags[] = {
	{ IBV_DEVICE_BAD_PKEY_CNTR, "caps.pkv" },
	{ IBV_DEVICE_BAD_QKEY_CNTR, "caps.qkv" },
	{ IBV_DEVICE_XRC, "caps.xrc" },
	{}
};

static const struct flag mlx4_flags[] = {
	{ IBV_DEVICE_UD_AV_PORT_ENFORCE, "caps.av_port_check" },
	{ IBV_DEVICE_MEM_WINDOW, "caps.memory_windows" },
	{ IBV_DEVICE_MEM_MGT_EXTENSIONS, "caps.fast_register" },
	{ IBV_DEVICE_MEM_MGT_EXTENSIONS, "caps.local_invalidate" },
	{ IBV_DEVICE_MEM_MGT_EXTENSIONS, "caps.remote_invalidate" },
	{}
};

static const struct flag mlx5_flags[] = {
	{ IBV_DEVICE_AUTO_PATH_MIG, "caps.apm" },
	{ IBV_DEVICE_MEM_WINDOW, "caps.imaicl" },
	{}
};

/* The least N such that 2^N is at least @count. */
static unsigned int log_up(u64 count)
{
	return count > 1 ? g_bit_storage(count - 1) : 0;
}

static bool is_power(u64 count)
{
	return count && !(count & (count - 1));
}

static bool refuse(const struct draft *draft, const struct report *report, unsigned int port,
		   enum attribute attribute, const char *expected, GError **error)
{
	unsigned int line = report->line[port][attribute];

	fail(error, "%s is %" PRIu64 ", but a %s gives %s", attribute_name(attribute),
	     report->value[port][attribute], draft->chip->name, expected);
	if (line != NO_LINE)
		g_prefix_error(error, "line %u: ", line);
	return false;
}

/* Here and below, a limit of 0 is unknown, or is of something that the card lacks. */
static bool set_power(struct draft *draft, const struct report *report, unsigned int port,
		      const struct power *power, GError **error)
{
	u64 value = report->value[port][power->attribute];

	if (!value)
		return true;
	if (!is_power(value + power->spare))
		return refuse(draft, report, port, power->attribute,
			      power->spare ? "one less than a power of two" : "a power of two",
			      error);
	observe_number(draft, power->key, log_up(value + power->spare));
	return true;
}

static bool set_powers(struct draft *draft, const struct report *report, const struct power *power,
		       GError **error)
{
	for (; power->key; power++)
		if (!set_power(draft, report, power->attribute >= FIRST_OF_PORT, power, error))
			return false;
	return true;
}

static void set_flags(struct draft *draft, const struct report *report, const struct flag *flag)
{
	for (; flag->key && report->line[0][DEVICE_CAP_FLAGS]; flag++)
		observe_number(draft, flag->key,
			       !!(report->value[0][DEVICE_CAP_FLAGS] & flag->mask));
}

static void set_as_shown(struct draft *draft, const struct report *report, enum attribute attribute,
			 const char *key)
{
	if (report->line[0][attribute])
		observe_number(draft, key, report->value[0][attribute]);
}

static void set_table(struct draft *draft, const struct report *report, const struct table *table)
{
	u64 count = report->value[0][table->attribute];
	unsigned int log_size = log_up(count + table->logarithmic);
	u64 reserved = BIT_ULL(log_size) - count;
	u64 field = table->logarithmic ? log_up(reserved) : reserved;

	if (!count)
		return;
	/* A host with virtual functions shows its share, which says nothing of firmware. */
	if (field > 15 || (table->logarithmic && !is_power(reserved))) {
		draft_note(draft, "%s is not a table's size less what firmware reserves, so it is that of %s",
			   attribute_name(table->attribute), draft->base);
		return;
	}
	if (log_size < table->log_by_host)
		observe_number(draft, table->size_key, log_size);
	observe_number(draft, table->reserved_key, field);
}

static bool set_mlx4_port(struct draft *draft, const struct report *report, unsigned int port,
			  GError **error)
{
	const struct power gids = { GID_TBL_LEN, port_key(port, "log_max_gids") };
	const struct power pkeys = { PKEY_TBL_LEN, port_key(port, "log_max_pkeys") };
	bool ethernet = report_is_ethernet(report, port);

	assume(draft, port_key(port, "supported_types"), ethernet ? "2" : "1");
	if (ethernet != report_is_ethernet(report, 1))
		observe_number(draft, "caps.mixed_port_types", 1);
	if (ethernet) {
		observe_number(draft, "caps.roce", 1);
		/* The table is shared among functions, so a part of it is no fault. */
		return !is_power(report->value[port][GID_TBL_LEN]) ||
		       set_power(draft, report, port, &gids, error);
	}

	/* Drivers hide path migration on a card that has only Ethernet. */
	set_flags(draft, report, (struct flag[]){ { IBV_DEVICE_AUTO_PATH_MIG, "caps.apm" }, {} });
	return set_power(draft, report, port, &gids, error) &&
	       set_power(draft, report, port, &pkeys, error);
}

static bool set_mlx4(struct draft *draft, const struct report *report, GError **error)
{
	const struct power requests = { MAX_QP_INIT_RD_ATOM, "caps.log_max_ra_req_qp" };
	const struct power reads = { MAX_QP_RD_ATOM, "caps.log_max_ra_res_qp" };
	const u64 *value = report->value[0];

	for (const struct table *table = mlx4_tables; table->size_key; table++)
		set_table(draft, report, table);
	set_flags(draft, report, mlx4_flags);
	if (report->line[0][ATOMIC_CAP])
		observe_number(draft, "caps.atomic", !!value[ATOMIC_CAP]);
	if (report->line[0][MAX_SRQ] && !value[MAX_SRQ])
		observe_number(draft, "caps.srq", 0);
	/* Drivers keep a few entries of a queue spare. */
	if (value[MAX_QP_WR])
		observe_number(draft, "caps.log_max_qp_sz", log_up(value[MAX_QP_WR]));
	if (value[MAX_SRQ_SGE]) {
		observe_number(draft, "caps.max_sg_rq", value[MAX_SRQ_SGE] + 1);
		assume(draft, "caps.max_desc_sz_rq", "%" PRIu64,
		       (value[MAX_SRQ_SGE] + 1) * SEGMENT_BYTES);
	}
	/* max_sge is the shorter of the two queues' lists. */
	if (value[MAX_SGE] && value[MAX_SGE] <= value[MAX_SRQ_SGE])
		observe_number(draft, "caps.max_sg_sq", value[MAX_SGE]);
	if (value[HCA_CORE_CLOCK])
		observe_number(draft, "firmware.core_clock_mhz", value[HCA_CORE_CLOCK] / 1000);

	for (unsigned int port = 1; port <= value[PHYS_PORT_CNT]; port++)
		if (!set_mlx4_port(draft, report, port, error))
			return false;
	if (!set_power(draft, report, 0, &requests, error))
		return false;
	/* Hosts make room for 16, so only fewer is the card's own limit. */
	return value[MAX_QP_RD_ATOM] >= 16 || set_power(draft, report, 0, &reads, error);
}

static bool set_mlx5_queues(struct draft *draft, const struct report *report, GError **error)
{
	const u64 *value = report->value[0];
	u64 send_bytes = HEADER_BYTES + value[MAX_SGE] * SEGMENT_BYTES;
	unsigned int log_blocks = log_up(value[MAX_QP_WR] * BLOCKS_PER_REQUEST);

	if (value[MAX_SRQ_SGE])
		observe_number(draft, "caps.max_wqe_sz_rq",
			       (value[MAX_SRQ_SGE] + 1) * SEGMENT_BYTES);
	if (value[MAX_SGE] && value[MAX_SGE] < MOST_READ_SEGMENTS && !(send_bytes % BLOCK_BYTES))
		observe_number(draft, "caps.max_wqe_sz_sq", send_bytes);
	else if (value[MAX_SGE] && value[MAX_SGE] != MOST_READ_SEGMENTS &&
		 value[MAX_SGE] != value[MAX_SRQ_SGE] + 1)
		draft_note(draft, "no firmware value gives today's drivers a max_sge of %" PRIu64,
			   value[MAX_SGE]);

	if (!value[MAX_QP_WR])
		return true;
	if (!is_power(value[MAX_QP_WR]))
		return refuse(draft, report, 0, MAX_QP_WR, "a power of two", error);
	/* Today's drivers give the requests that fit. More than can is an older one's blocks. */
	if (log_blocks > LOG_MOST_BLOCKS) {
		log_blocks = log_up(value[MAX_QP_WR]);
		draft_note(draft, "max_qp_wr counts 64-byte blocks here; today's drivers show the requests that fit, a quarter as many");
	}
	observe_number(draft, "caps.log_max_qp_sz", log_blocks);
	return true;
}

static bool set_mlx5_gids(struct draft *draft, const struct report *report, GError **error)
{
	u64 gids = report->value[1][GID_TBL_LEN];

	if (!gids)
		return true;
	if (report_is_ethernet(report, 1))
		observe_number(draft, "caps.roce.roce_address_table_size", gids);
	else if (is_power(gids) && gids >= 8)
		observe_number(draft, "caps.gid_table_size", log_up(gids / 8));
	else
		return refuse(draft, report, 1, GID_TBL_LEN, "a power of two, from 8", error);
	return true;
}

/* A driver may have been built without one, so its absence says nothing of the card. */
static void set_mlx5_features(struct draft *draft, const u64 *value)
{
	if (value[ODP_CAPS] || value[DEVICE_CAP_FLAGS] & ON_DEMAND_PAGING)
		observe_number(draft, "caps.pg", 1);
	if (value[MAX_DCT])
		observe_number(draft, "caps.dct", 1);
	if (value[MAX_DM_SIZE])
		observe_number(draft, "caps.device_memory", 1);
	if (value[DEVICE_CAP_FLAGS] & SIGNATURE_HANDOVER)
		observe_number(draft, "caps.sho", 1);
}

static bool set_mlx5(struct draft *draft, const struct report *report, GError **error)
{
	const u64 *value = report->value[0];

	observe_number(draft, "caps.port_type", report_is_ethernet(report, 1));
	set_as_shown(draft, report, MAX_MCAST_QP_ATTACH, "caps.max_qp_mcg");
	set_flags(draft, report, mlx5_flags);
	set_mlx5_features(draft, value);
	if (report->line[0][DEVICE_CAP_FLAGS])
		observe_number(draft, "caps.umr_modify_entity_size_disabled",
			       !(value[DEVICE_CAP_FLAGS] & IBV_DEVICE_MEM_MGT_EXTENSIONS));
	/* Verbs have atomics if firmware can be set to answer in the host's byte order. */
	if (report->line[0][ATOMIC_CAP]) {
		observe_number(draft, "caps.atomic.supported_atomic_req_8b_endianness_mode_1",
			       !!value[ATOMIC_CAP]);
		observe(draft, "caps.atomic.atomic_req_8b_endianness_mode", "0/%d",
			!!value[ATOMIC_CAP]);
	}
	if (value[HCA_CORE_CLOCK]) {
		observe_number(draft, "caps.device_frequency_khz", value[HCA_CORE_CLOCK]);
		observe_number(draft, "caps.device_frequency_mhz", value[HCA_CORE_CLOCK] / 1000);
	}
	return set_powers(draft, report, mlx5_powers, error) &&
	       set_mlx5_queues(draft, report, error) && set_mlx5_gids(draft, report, error);
}

bool describe_limits(struct draft *draft, const struct report *report, GError **error)
{
	u64 page_sizes = report->value[0][PAGE_SIZE_CAP];

	observe_number(draft, "caps.num_ports", report->value[0][PHYS_PORT_CNT]);
	set_as_shown(draft, report, LOCAL_CA_ACK_DELAY, "caps.local_ca_ack_delay");
	if (page_sizes)
		observe_number(draft, "caps.log_pg_sz", __builtin_ctzll(page_sizes));
	set_flags(draft, report, common_flags);

	return set_powers(draft, report, common_powers, error) &&
	       (draft->chip->family == MLX4 ? set_mlx4 : set_mlx5)(draft, report, error);
}
