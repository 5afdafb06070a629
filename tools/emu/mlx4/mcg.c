// SPDX-License-Identifier: GPL-2.0
/*
 * Multicast groups. The driver keeps a hash table with chains, entry by entry,
 * and a group has the members that a walk from its MGID's hash finds. Ethernet
 * frames are steered by the same table, with a port and a MAC for an MGID.
 */
#include <zlib.h>

#include "ether.h"

/* In an Ethernet MGID, and in the modifier that names a default entry. */
#define STEER_UNICAST		BIT(1)
#define MGID_PORT		5
#define MGID_STEER		7
#define MGID_MAC		10

static size_t entry_size(const struct mlx4 *hca)
{
	return hca->tables[TABLE_MCG].entry_size;
}

static u32 bucket_count(const struct mlx4 *hca)
{
	return BIT(GET(init_hca, hca->setup, log_mcg_hash_size));
}

/* The real function is not published, so a driver has to ask for each hash. */
static u32 hash(const struct mlx4 *hca, const u8 *mgid, bool ethernet)
{
	return crc32(ethernet, mgid, GID_BYTES) % bucket_count(hca);
}

static const u8 *next_entry(const struct mlx4 *hca, const u8 *entry)
{
	u32 next = GET(mcg, entry, next);

	return next ? table_find(&hca->mcgs, next) : NULL;
}

static const u8 *find_entry(const struct mlx4 *hca, const u8 *mgid, unsigned int protocol)
{
	const u8 *entry = table_find(&hca->mcgs, hash(hca, mgid, protocol == PROTOCOL_ETHERNET));

	while (entry && (memcmp(AT(mcg, entry, mgid), mgid, GID_BYTES) ||
			 GET(mcg, entry, protocol) != protocol))
		entry = next_entry(hca, entry);
	return entry;
}

void mlx4_mac_mgid(u8 *mgid, unsigned int port, u64 mac)
{
	memset(mgid, 0, GID_BYTES);
	mgid[MGID_PORT] = port;
	mgid[MGID_STEER] = mac_is_multicast(mac) ? 0 : STEER_UNICAST;
	put_mac(mgid + MGID_MAC, mac);
}

const u8 *mlx4_find_mac_group(const struct mlx4 *hca, unsigned int port, u64 mac)
{
	u8 mgid[GID_BYTES];

	mlx4_mac_mgid(mgid, port, mac);
	return find_entry(hca, mgid, PROTOCOL_ETHERNET);
}

static bool is_only_for_bmc(const struct mlx4 *hca, const u8 *entry)
{
	return GET(mcg, entry, member_count) == 1 &&
	       mlx4_is_bmc_qp(hca, GET(mcg_member, mcg_member(entry, 0), qpn));
}

/* Those that firmware asked for are not the driver's to remove. */
unsigned int mlx4_count_mac_groups(struct mlx4 *hca)
{
	unsigned int count = 0;

	for (u32 bucket = 0; table_count(&hca->mcgs) && bucket < bucket_count(hca); bucket++) {
		const u8 *entry = table_find(&hca->mcgs, bucket);

		for (; entry; entry = next_entry(hca, entry))
			count += GET(mcg, entry, protocol) == PROTOCOL_ETHERNET &&
				 !is_only_for_bmc(hca, entry);
	}
	return count;
}

static void look_up_group(struct mlx4 *hca, const u8 *mgid)
{
	const u8 *entry = find_entry(hca, mgid, PROTOCOL_INFINIBAND);

	mcast_detach_all(&hca->engine, mgid);
	for (u32 i = 0; entry && i < GET(mcg, entry, member_count); i++)
		mcast_attach(&hca->engine, mgid, GET(mcg_member, mcg_member(entry, i), qpn),
			     GET(mcg_member, mcg_member(entry, i), block_loopback));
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

static bool check_members(struct call *call)
{
	const struct mlx4 *hca = call->hca;

	return require_feature(call, "multicast", true, CAP(hca, ud_multicast)) &&
	       require_range(call, "member_count", GET(mcg, call->in, member_count), 0,
			     MIN((entry_size(hca) - mcg_SIZE) / mcg_member_SIZE,
				 power_of_two(CAP(hca, log_max_qp_mcg))));
}

static bool check_steering(struct call *call)
{
	if (GET(init_hca, call->hca->setup, unicast_steering))
		return true;
	return refuse(call, STATUS_BAD_PARAMETER, "INIT_HCA did not enable steering by MAC");
}

static bool check_entry(struct call *call)
{
	const struct mlx4 *hca = call->hca;
	bool ethernet = GET(mcg, call->in, protocol) == PROTOCOL_ETHERNET;
	u32 members = GET(mcg, call->in, member_count);
	u32 bucket = hash(hca, AT(mcg, call->in, mgid), ethernet);

	if (members && call->in_modifier < bucket_count(hca) && call->in_modifier != bucket)
		return refuse(call, STATUS_BAD_PARAMETER, "the MGID hashes to entry %#x", bucket);
	return (!ethernet || check_steering(call)) && check_members(call) && check_link(call);
}

static void record_entry(const struct call *call)
{
	struct record *record = record_begin(call->hca->card, "command", call->name, "mcg",
					     call->in_modifier);

	record_layout(record, "mcg", mcg_layout, call->in, mcg_SIZE);
	for (u32 i = 0; record && i < GET(mcg, call->in, member_count); i++) {
		g_autofree char *name = g_strdup_printf("member%u", i);

		record_layout(record, name, mcg_member_layout, mcg_member(call->in, i),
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

bool mlx4_write_default_mcg(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier >> 16);
	u8 **entry;

	if (!port || !check_steering(call) || !check_members(call))
		return false;
	record_entry(call);
	entry = &mlx4_port(port)->ethernet.default_groups[!!(call->in_modifier & STEER_UNICAST)];
	g_free(*entry);
	*entry = g_memdup2(call->in, entry_size(call->hca));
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
	call->out_param = hash(call->hca, call->in, call->op_modifier);
	return require_feature(call, "multicast_steering", call->op_modifier,
			       CAP(call->hca, multicast_steering));
}
