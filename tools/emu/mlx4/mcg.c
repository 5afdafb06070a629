// SPDX-License-Identifier: GPL-2.0
/*
 * Multicast groups. The driver keeps a hash table with chains, entry by entry,
 * and a group has the members that a walk from its MGID's hash finds.
 */
#include <zlib.h>

#include "mlx4.h"

#define PROTOCOL_INFINIBAND	0

static size_t entry_size(const struct mlx4 *hca)
{
	return hca->tables[TABLE_MCG].entry_size;
}

static u32 bucket_count(const struct mlx4 *hca)
{
	return BIT(GET(init_hca, hca->setup, log_mcg_hash_size));
}

/* The real function is not published, so a driver has to ask for each hash. */
static u32 hash(const struct mlx4 *hca, const u8 *mgid)
{
	return crc32(0, mgid, GID_BYTES) % bucket_count(hca);
}

static const u8 *next_entry(const struct mlx4 *hca, const u8 *entry)
{
	u32 next = GET(mcg, entry, next);

	return next ? table_find(&hca->mcgs, next) : NULL;
}

static const u8 *member(const u8 *entry, u32 number)
{
	return entry + mcg_SIZE + number * mcg_member_SIZE;
}

static void look_up_group(struct mlx4 *hca, const u8 *mgid)
{
	const u8 *entry = table_find(&hca->mcgs, hash(hca, mgid));

	while (entry && (memcmp(AT(mcg, entry, mgid), mgid, GID_BYTES) ||
			 GET(mcg, entry, protocol) != PROTOCOL_INFINIBAND))
		entry = next_entry(hca, entry);

	mcast_detach_all(&hca->engine, mgid);
	for (u32 i = 0; entry && i < GET(mcg, entry, member_count); i++)
		mcast_attach(&hca->engine, mgid, GET(mcg_member, member(entry, i), qpn),
			     GET(mcg_member, member(entry, i), block_loopback));
}

static void look_up_chain(struct mlx4 *hca, const u8 *entry)
{
	for (; entry; entry = next_entry(hca, entry))
		look_up_group(hca, AT(mcg, entry, mgid));
}

/* No chain loops yet, so a new loop would have to pass through the entry that is written. */
static bool check_link(struct call *call)
{
	const struct mlx4 *hca = call->hca;
	u32 next = GET(mcg, call->in, next);

	if (next && !require_range(call, "the next entry", next, bucket_count(hca),
				   hca->tables[TABLE_MCG].count - 1))
		return false;
	for (const u8 *entry = call->in; entry; entry = next_entry(hca, entry)) {
		if (GET(mcg, entry, next) && GET(mcg, entry, next) == call->in_modifier)
			return refuse(call, STATUS_BAD_PARAMETER, "the chain would loop");
	}
	return true;
}

static bool check_entry(struct call *call)
{
	const struct mlx4 *hca = call->hca;
	u32 members = GET(mcg, call->in, member_count);
	u32 bucket = hash(hca, AT(mcg, call->in, mgid));

	if (members && call->in_modifier < bucket_count(hca) && call->in_modifier != bucket)
		return refuse(call, STATUS_BAD_PARAMETER, "the MGID hashes to entry %#x", bucket);
	return require_feature(call, "multicast", true, CAP(hca, ud_multicast)) &&
	       require_range(call, "member_count", members, 0,
			     MIN((entry_size(hca) - mcg_SIZE) / mcg_member_SIZE,
				 power_of_two(CAP(hca, log_max_qp_mcg)))) &&
	       check_link(call);
}

static void record_entry(const struct call *call)
{
	struct record *record = record_begin(call->hca->card, "command", call->name, "mcg",
					     call->in_modifier);

	record_layout(record, "mcg", mcg_layout, call->in, mcg_SIZE);
	for (u32 i = 0; record && i < GET(mcg, call->in, member_count); i++) {
		g_autofree char *name = g_strdup_printf("member%u", i);

		record_layout(record, name, mcg_member_layout, member(call->in, i),
			      mcg_member_SIZE);
	}
	record_end(record);
}

bool mlx4_write_mcg(struct call *call)
{
	struct mlx4 *hca = call->hca;
	u32 index = call->in_modifier;
	g_autofree u8 *old = NULL;

	if (!mlx4_check_context(call, CONTEXT_MCG, index) || !check_entry(call))
		return false;
	record_entry(call);

	old = table_remove(&hca->mcgs, index);
	if (old)
		mlx4_drop_context(hca, CONTEXT_MCG, index);
	if (GET(mcg, call->in, member_count) || GET(mcg, call->in, next)) {
		mlx4_hold_context(call, CONTEXT_MCG, index);
		table_insert(&hca->mcgs, index, g_memdup2(call->in, entry_size(hca)));
	}
	look_up_chain(hca, old);
	look_up_chain(hca, call->in);
	return true;
}

bool mlx4_read_mcg(struct call *call)
{
	const u8 *entry = table_find(&call->hca->mcgs, call->in_modifier);

	if (entry)
		memcpy(call->out, entry, entry_size(call->hca));
	return mlx4_check_context(call, CONTEXT_MCG, call->in_modifier);
}

bool mlx4_mgid_hash(struct call *call)
{
	call->out_param = hash(call->hca, call->in);
	return true;
}
