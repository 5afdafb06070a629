// SPDX-License-Identifier: GPL-2.0
/* The context tables that INIT_HCA places in ICM, and the entries that an object takes. */
#include "mlx4.h"

/* The cMPT table has a part of this many entries for each of QPs, SRQs, CQs and EQs. */
#define CMPT_PART_ENTRIES	BIT_ULL(24)
#define CMPT_PARTS		4
#define LOG_SYSTEM_EQS		0x1f
#define MAX_ENTRIES		5

#define SETUP(field)		GET(init_hca, hca->setup, field)

/* The table that numbers each kind. */
static const enum icm_table_id main_tables[] = {
	[CONTEXT_QP] = TABLE_QPC,
	[CONTEXT_SRQ] = TABLE_SRQC,
	[CONTEXT_CQ] = TABLE_CQC,
	[CONTEXT_EQ] = TABLE_EQC,
	[CONTEXT_MPT] = TABLE_DMPT,
	[CONTEXT_MCG] = TABLE_MCG,
};

struct entry {
	const struct icm_table *table;
	u64 index;
};

/* Returns how many entries the object takes. */
static unsigned int list_entries(const struct mlx4 *hca, enum context_kind kind, u64 index,
				 struct entry *entries)
{
	const struct icm_table *tables = hca->tables;
	unsigned int count = 0;

	entries[count++] = (struct entry) { &tables[main_tables[kind]], index };
	if (kind < CMPT_PARTS)
		entries[count++] = (struct entry) {
			&tables[TABLE_CMPT], kind * CMPT_PART_ENTRIES + index
		};
	if (kind == CONTEXT_QP) {
		entries[count++] = (struct entry) { &tables[TABLE_ALTC], index };
		entries[count++] = (struct entry) { &tables[TABLE_AUXC], index };
		entries[count++] = (struct entry) { &tables[TABLE_RDMARC], index };
	}
	return count;
}

static u64 entry_address(const struct entry *entry)
{
	return entry->table->base + entry->index * entry->table->entry_size;
}

static void drop_entries(struct mlx4 *hca, const struct entry *entries, unsigned int count,
			 u64 objects)
{
	for (unsigned int i = 0; i < count; i++)
		mlx4_icm_drop(hca, entry_address(&entries[i]),
			      objects * entries[i].table->entry_size);
}

static bool hold_objects(struct call *call, enum context_kind kind, u64 first, u64 objects)
{
	struct entry entries[MAX_ENTRIES];
	unsigned int count = list_entries(call->hca, kind, first, entries);

	for (unsigned int i = 0; i < count; i++) {
		if (mlx4_icm_hold(call, entries[i].table->name, entry_address(&entries[i]),
				  objects * entries[i].table->entry_size))
			continue;
		drop_entries(call->hca, entries, i, objects);
		return false;
	}
	return true;
}

bool mlx4_hold_context(struct call *call, enum context_kind kind, u64 index)
{
	const struct icm_table *table = &call->hca->tables[main_tables[kind]];

	if (index >= table->count)
		return refuse(call, STATUS_BAD_INDEX, "the %s table has only %" PRIu64 " entries",
			      table->name, table->count);
	if (index < table->reserved)
		return refuse(call, STATUS_BAD_RESOURCE,
			      "the first %" PRIu64 " entries of the %s table are reserved",
			      table->reserved, table->name);
	return hold_objects(call, kind, index, 1);
}

void mlx4_drop_context(struct mlx4 *hca, enum context_kind kind, u64 index)
{
	struct entry entries[MAX_ENTRIES];

	drop_entries(hca, entries, list_entries(hca, kind, index, entries), 1);
}

/* For commands that only look at an entry. */
bool mlx4_check_context(struct call *call, enum context_kind kind, u64 index)
{
	if (!mlx4_hold_context(call, kind, index))
		return false;
	mlx4_drop_context(call->hca, kind, index);
	return true;
}

bool mlx4_uses_system_eqs(const struct mlx4 *hca)
{
	return CAP(hca, num_sys_eqs) && SETUP(log_num_eqs) == LOG_SYSTEM_EQS;
}

/* An EQ whose doorbell lies in a reserved UAR is lost with it. */
static u64 reserved_eqs(const struct mlx4 *hca)
{
	if (CAP(hca, num_sys_eqs))
		return GET(func, hca->func, reserved_eqs);
	return MAX(BIT(CAP(hca, log_reserved_eqs)), 4 * CAP(hca, reserved_uars));
}

static void read_tables(struct mlx4 *hca)
{
	u64 eqs = mlx4_uses_system_eqs(hca) ? SETUP(num_sys_eqs) : BIT_ULL(SETUP(log_num_eqs));
	u64 reserved_mtt_bytes = CAP(hca, mtt_entry_sz) << CAP(hca, log_reserved_mtts);
	u64 qps = BIT_ULL(SETUP(log_num_qps));
	const struct icm_table tables[TABLE_COUNT] = {
		[TABLE_QPC] = { "QPC", SETUP(qpc_base) << 5, CAP(hca, qpc_entry_sz), qps,
				BIT(CAP(hca, log_reserved_qps)) },
		[TABLE_ALTC] = { "ALTC", SETUP(altc_base), CAP(hca, altc_entry_sz), qps },
		[TABLE_AUXC] = { "AUXC", SETUP(auxc_base), CAP(hca, aux_entry_sz), qps },
		[TABLE_RDMARC] = { "RDMARC", SETUP(rdmarc_base) << 5,
				   CAP(hca, rdmarc_entry_sz) << SETUP(log_reads_per_qp), qps },
		[TABLE_SRQC] = { "SRQC", SETUP(srqc_base) << 5, CAP(hca, srqc_entry_sz),
				 BIT_ULL(SETUP(log_num_srqs)), BIT(CAP(hca, log_reserved_srqs)) },
		[TABLE_CQC] = { "CQC", SETUP(cqc_base) << 5, CAP(hca, cqc_entry_sz),
				BIT_ULL(SETUP(log_num_cqs)), BIT(CAP(hca, log_reserved_cqs)) },
		[TABLE_EQC] = { "EQC", SETUP(eqc_base) << 5, CAP(hca, eqc_entry_sz), eqs,
				reserved_eqs(hca) },
		[TABLE_DMPT] = { "dMPT", SETUP(dmpt_base), CAP(hca, dmpt_entry_sz),
				 BIT_ULL(SETUP(log_num_mpts)), BIT(CAP(hca, log_reserved_mpts)) },
		[TABLE_MCG] = { "MCG", SETUP(mcg_base), BIT_ULL(SETUP(log_mcg_entry_size)),
				BIT_ULL(SETUP(log_num_mcgs)), CAP(hca, reserved_mcgs) },
		[TABLE_CMPT] = { "cMPT", SETUP(cmpt_base), CAP(hca, cmpt_entry_sz),
				 CMPT_PARTS * CMPT_PART_ENTRIES },
		[TABLE_MTT] = { "MTT", SETUP(mtt_base), MTT_SIZE, 0,
				reserved_mtt_bytes / MTT_SIZE },
	};

	memcpy(hca->tables, tables, sizeof(tables));
}

/*
 * INIT_HCA gives no size for the MTT table. It ends where the next table begins,
 * or sooner if its base is not aligned for that much.
 */
static void size_mtt_table(struct mlx4 *hca)
{
	struct icm_table *mtt = &hca->tables[TABLE_MTT];
	u64 size = hca->icm_size > mtt->base ? hca->icm_size - mtt->base : 0;

	for (const struct icm_table *other = hca->tables; other < mtt; other++) {
		if (other->base > mtt->base)
			size = MIN(size, other->base - mtt->base);
	}
	if (mtt->base)
		size = MIN(size, mtt->base & -mtt->base);
	mtt->count = MIN(size / MTT_SIZE, power_of_two(CAP(hca, log_max_mtt)));
}

static bool check_log_count(struct call *call, const char *name, u64 log_count, u64 log_max)
{
	return require_range(call, name, log_count, 0, MIN(log_max, 24));
}

static bool check_counts(struct call *call)
{
	const struct mlx4 *hca = call->hca;

	if (mlx4_uses_system_eqs(hca) ?
	    !require_range(call, "num_sys_eqs", SETUP(num_sys_eqs), CAP(hca, num_sys_eqs),
			   CAP(hca, num_sys_eqs)) :
	    !check_log_count(call, "log_num_eqs", SETUP(log_num_eqs), CAP(hca, log_max_eq)))
		return false;
	return check_log_count(call, "log_num_qps", SETUP(log_num_qps), CAP(hca, log_max_qp)) &&
	       check_log_count(call, "log_num_srqs", SETUP(log_num_srqs), CAP(hca, log_max_srq)) &&
	       check_log_count(call, "log_num_cqs", SETUP(log_num_cqs), CAP(hca, log_max_cq)) &&
	       check_log_count(call, "log_num_mpts", SETUP(log_num_mpts), CAP(hca, log_max_mpt)) &&
	       check_log_count(call, "log_num_mcgs", SETUP(log_num_mcgs), CAP(hca, log_max_mcg)) &&
	       check_log_count(call, "log_mcg_hash_size", SETUP(log_mcg_hash_size),
			       SETUP(log_num_mcgs)) &&
	       require_range(call, "log_mcg_entry_size", SETUP(log_mcg_entry_size), 6, 12) &&
	       require_range(call, "log_reads_per_qp", SETUP(log_reads_per_qp), 0,
			     CAP(hca, log_max_ra_res_qp));
}

static u64 table_size(const struct icm_table *table)
{
	return table->count * table->entry_size;
}

static bool check_placement(struct call *call, const struct icm_table *table)
{
	const struct icm_table *tables = call->hca->tables;
	u64 limit = mlx4_icm_limit(call->hca);
	u64 size = table_size(table);

	if (table->base > limit || size > limit - table->base)
		return refuse(call, STATUS_BAD_PARAMETER, "the %s table ends past the ICM's size",
			      table->name);
	if (table->count < table->reserved)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "the %s table is smaller than its %" PRIu64 " reserved entries",
			      table->name, table->reserved);
	if (size && table != &tables[TABLE_MTT] && table->base % size)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "the %s table is not aligned to its size, %#" PRIx64, table->name,
			      size);
	for (const struct icm_table *other = tables; other < table; other++) {
		if (other->base < table->base + size &&
		    table->base < other->base + table_size(other))
			return refuse(call, STATUS_BAD_PARAMETER, "the %s and %s tables overlap",
				      other->name, table->name);
	}
	return true;
}

static bool hold_reserved_entries(struct call *call)
{
	const struct icm_table *tables = call->hca->tables;
	const struct icm_table *mtt = &tables[TABLE_MTT];
	const struct icm_table *mcg = &tables[TABLE_MCG];

	for (enum context_kind kind = 0; kind < ARRAY_SIZE(main_tables); kind++) {
		if (!hold_objects(call, kind, 0, tables[main_tables[kind]].reserved))
			return false;
	}
	/* Every driver that is known to work maps all groups, so firmware may clear them. */
	return mlx4_icm_hold(call, mcg->name, mcg->base, table_size(mcg)) &&
	       mlx4_icm_hold(call, mtt->name, mtt->base, mtt->reserved * MTT_SIZE);
}

bool mlx4_lay_out_tables(struct call *call)
{
	struct mlx4 *hca = call->hca;

	if (!check_counts(call))
		return false;
	read_tables(hca);
	size_mtt_table(hca);
	for (enum icm_table_id id = 0; id < TABLE_COUNT; id++) {
		if (!check_placement(call, &hca->tables[id]))
			return false;
	}
	return hold_reserved_entries(call);
}
