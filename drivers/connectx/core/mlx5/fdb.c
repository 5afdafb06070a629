// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 forwarding
 *
 * Each function lists the addresses that it wants in its vport context. The physical
 * function reads them when firmware says that they have changed, and grants them in
 * the switch's table: an entry for each address, then one for all multicast, then one
 * for all that comes from the wire. What matches none goes to the wire.
 *
 * Only a trusted virtual function gets the last two, or an address that is another
 * function's own. Each has an equal part of the table.
 */
#include <linux/etherdevice.h>
#include <linux/hashtable.h>
#include <linux/idr.h>
#include <linux/slab.h>

#include "priv.h"

#define ENTRIES_PER_VPORT	1024

enum cx_mlx5_fdb_group { BY_ADDRESS, ALL_MULTICAST, PROMISCUOUS, GROUPS };

struct cx_mlx5_fdb_entry {
	struct hlist_node node;
	u8 address[ETH_ALEN] __aligned(2);
	u8 group;
	u32 index;
	u32 l2_index;		/* or 0 */
	/* Two sets of vports: those that want it, and those that the card sends it to. */
	unsigned long sets[];
};

struct cx_mlx5_fdb {
	u64 table;
	u32 groups[GROUPS];
	u8 groups_made;
	u16 vports;
	u32 addresses;		/* the entries of the first group */
	u32 *wanted;		/* how many of them each vport wants */
	struct ida indexes;
	struct ida l2_indexes;
	DECLARE_HASHTABLE(entries, 8);
	/* Room for all vports and the uplink, so that taking one away needs no memory. */
	u8 command[] __aligned(8);
};

static unsigned long *cx_mlx5_fdb_written(const struct cx_mlx5_fdb *fdb,
					  struct cx_mlx5_fdb_entry *entry)
{
	return entry->sets + BITS_TO_LONGS(fdb->vports);
}

static struct cx_mlx5_fdb_entry *cx_mlx5_fdb_entry_add(struct cx_mlx5_fdb *fdb, const u8 *address,
						       u8 group, u32 index)
{
	struct cx_mlx5_fdb_entry *entry;

	entry = kzalloc(struct_size(entry, sets, 2 * BITS_TO_LONGS(fdb->vports)), GFP_KERNEL);
	if (!entry)
		return NULL;
	memcpy(entry->address, address, ETH_ALEN);
	entry->group = group;
	entry->index = index;
	hash_add(fdb->entries, &entry->node, ether_addr_to_u64(address));
	return entry;
}

static void cx_mlx5_fdb_entry_free(struct cx_mlx5_fdb *fdb, struct cx_mlx5_fdb_entry *entry)
{
	if (entry->group == BY_ADDRESS)
		ida_free(&fdb->indexes, entry->index);
	hash_del(&entry->node);
	kfree(entry);
}

static struct cx_mlx5_fdb_entry *cx_mlx5_fdb_entry_for(struct cx_mlx5_fdb *fdb, const u8 *address)
{
	struct cx_mlx5_fdb_entry *entry;
	int index;

	hash_for_each_possible(fdb->entries, entry, node, ether_addr_to_u64(address))
		if (entry->group == BY_ADDRESS && ether_addr_equal_unaligned(entry->address, address))
			return entry;
	index = ida_alloc_max(&fdb->indexes, fdb->addresses - 1, GFP_KERNEL);
	if (index < 0)
		return ERR_PTR(index);
	entry = cx_mlx5_fdb_entry_add(fdb, address, BY_ADDRESS, index);
	if (entry)
		return entry;
	ida_free(&fdb->indexes, index);
	return ERR_PTR(-ENOMEM);
}

/* This and the next only take note. cx_mlx5_fdb_sync() tells the card. */
int cx_mlx5_fdb_want(struct cx_mlx5_fdb *fdb, u16 vport, const u8 *address)
{
	struct cx_mlx5_fdb_entry *entry;

	/* One part is kept for the time when a list's old entries are still there. */
	if (fdb->wanted[vport] >= fdb->addresses / (fdb->vports + 1))
		return -ENOSPC;
	entry = cx_mlx5_fdb_entry_for(fdb, address);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	fdb->wanted[vport] += !__test_and_set_bit(vport, entry->sets);
	return 0;
}

void cx_mlx5_fdb_forget(struct cx_mlx5_fdb *fdb, u16 vport, bool multicast)
{
	struct cx_mlx5_fdb_entry *entry;
	unsigned int bucket;

	hash_for_each(fdb->entries, bucket, entry, node)
		if (is_multicast_ether_addr(entry->address) == multicast)
			fdb->wanted[vport] -= __test_and_clear_bit(vport, entry->sets);
}

static bool cx_mlx5_vport_is_trusted(const struct cx_mlx5_vport *vport)
{
	return !vport->number || vport->applied.trusted;
}

/* The physical function owns what it lists, and a virtual one what the administrator gave it. */
static bool cx_mlx5_fdb_has_owner(const struct cx_mlx5_sriov *sriov,
				  const struct cx_mlx5_fdb_entry *entry)
{
	const struct cx_mlx5_vport *vport;

	cx_mlx5_for_each_vf(sriov, vport)
		if (ether_addr_equal(vport->applied.mac, entry->address))
			return true;
	return test_bit(0, entry->sets);
}

static bool cx_mlx5_fdb_grants(const struct cx_mlx5_sriov *sriov,
			       const struct cx_mlx5_fdb_entry *entry, const struct cx_mlx5_vport *vport)
{
	bool wanted = test_bit(vport->number, entry->sets), trusted = cx_mlx5_vport_is_trusted(vport);

	if (entry->group == PROMISCUOUS)
		return trusted && vport->promiscuous;
	if (is_multicast_ether_addr(entry->address))
		return wanted || (trusted && (vport->all_multicast || vport->promiscuous));
	return wanted && (trusted || ether_addr_equal(vport->applied.mac, entry->address) ||
			  !cx_mlx5_fdb_has_owner(sriov, entry));
}

static int cx_mlx5_fdb_entry_write(struct cx_mlx5_dev *mdev, struct cx_mlx5_fdb_entry *entry,
				   const unsigned long *to, bool exists)
{
	struct cx_mlx5_fdb *fdb = cx_mlx5_sriov_of(mdev)->fdb;
	void *in = memset(fdb->command, 0, CX_MLX5_ENTRY_BYTES(0));
	void *value = MLX5_ADDR_OF(set_fte_in, in, flow_context.match_value);
	unsigned int vport;

	memcpy(MLX5_ADDR_OF(fte_match_param, value, outer_headers.dmac_47_16), entry->address, ETH_ALEN);
	if (entry->group == PROMISCUOUS)
		MLX5_SET(fte_match_param, value, misc_parameters.source_port, CX_MLX5_UPLINK);
	for_each_set_bit(vport, to, fdb->vports)
		cx_mlx5_entry_lead(in, CX_MLX5_TO_VPORT, vport);
	if (is_multicast_ether_addr(entry->address))
		cx_mlx5_entry_lead(in, CX_MLX5_TO_VPORT, CX_MLX5_UPLINK);
	return cx_mlx5_entry_set(mdev, in, fdb->table, fdb->groups[entry->group], entry->index, exists);
}

/* The port's L2 table comes before the switch. The netdev enters its own addresses. */
static int cx_mlx5_fdb_sync_l2(struct cx_mlx5_dev *mdev, struct cx_mlx5_fdb_entry *entry, bool needed)
{
	u32 size = BIT(min_t(u32, MLX5_CAP_GEN(mdev, log_max_l2_table), 24));
	struct ida *indexes = &cx_mlx5_sriov_of(mdev)->fdb->l2_indexes;
	int ret;

	if (size == 1 || needed == !!entry->l2_index)
		return 0;
	if (needed) {
		ret = ida_alloc_range(indexes, CX_MLX5_NETDEV_L2_ENTRIES, size - 1, GFP_KERNEL);
		if (ret < 0)
			return ret;
		entry->l2_index = ret;
	}
	ret = cx_mlx5_l2_entry_set(mdev, entry->l2_index, needed ? entry->address : NULL);
	if (ret || !needed) {
		ida_free(indexes, entry->l2_index);
		entry->l2_index = 0;
	}
	return needed ? ret : 0;
}

/* An entry that firmware will not change is deleted, so that no vport keeps what it has lost. */
static int cx_mlx5_fdb_lead(struct cx_mlx5_dev *mdev, struct cx_mlx5_fdb_entry *entry,
			    const unsigned long *to)
{
	struct cx_mlx5_fdb *fdb = cx_mlx5_sriov_of(mdev)->fdb;
	unsigned long *written = cx_mlx5_fdb_written(fdb, entry);
	bool exists = !bitmap_empty(written, fdb->vports), stays = !bitmap_empty(to, fdb->vports);
	int err = 0;

	if (bitmap_equal(to, written, fdb->vports))
		return 0;
	if (stays)
		err = cx_mlx5_fdb_entry_write(mdev, entry, to, exists);
	if (exists && (err || !stays))
		cx_mlx5_entry_delete(mdev, fdb->table, entry->index);
	bitmap_copy(written, to, fdb->vports);
	if (err)
		bitmap_zero(written, fdb->vports);
	return err;
}

static int cx_mlx5_fdb_sync_entry(struct cx_mlx5_dev *mdev, struct cx_mlx5_fdb_entry *entry)
{
	const struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	struct cx_mlx5_fdb *fdb = sriov->fdb;
	bool unwanted = entry->group == BY_ADDRESS && bitmap_empty(entry->sets, fdb->vports);
	DECLARE_BITMAP(to, CX_MLX5_MOST_VPORTS) = {};
	int err, l2_err;

	for (u16 vport = 0; vport < fdb->vports && !unwanted; vport++)
		__assign_bit(vport, to, cx_mlx5_fdb_grants(sriov, entry, &sriov->vports[vport]));
	err = cx_mlx5_fdb_lead(mdev, entry, to);
	l2_err = cx_mlx5_fdb_sync_l2(mdev, entry, is_valid_ether_addr(entry->address) &&
				     !test_bit(0, to) && !bitmap_empty(to, fdb->vports));
	if (unwanted)
		cx_mlx5_fdb_entry_free(fdb, entry);
	return err ?: l2_err;
}

/* Changes the entries that differ from what is now granted. The next call tries any failure again. */
int cx_mlx5_fdb_sync(struct cx_mlx5_dev *mdev)
{
	struct cx_mlx5_fdb *fdb = cx_mlx5_sriov_of(mdev)->fdb;
	struct cx_mlx5_fdb_entry *entry;
	struct hlist_node *next;
	unsigned int bucket;
	int first_err = 0;

	hash_for_each_safe(fdb->entries, bucket, next, entry, node) {
		int err = cx_mlx5_fdb_sync_entry(mdev, entry);

		first_err = first_err ?: err;
		cond_resched();
	}
	return first_err;
}

static int cx_mlx5_fdb_group_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_fdb *fdb, u8 group)
{
	void *in = memset(fdb->command, 0, CX_MLX5_GROUP_BYTES);
	void *mask = MLX5_ADDR_OF(create_flow_group_in, in, match_criteria);
	u8 *address = MLX5_ADDR_OF(fte_match_param, mask, outer_headers.dmac_47_16);
	u32 first = group == BY_ADDRESS ? 0 : fdb->addresses + group - ALL_MULTICAST;

	MLX5_SET(create_flow_group_in, in, match_criteria_enable,
		 group == PROMISCUOUS ? MLX5_MATCH_MISC_PARAMETERS : MLX5_MATCH_OUTER_HEADERS);
	if (group == BY_ADDRESS)
		eth_broadcast_addr(address);
	else if (group == ALL_MULTICAST)
		address[0] = 0x01;
	else
		MLX5_SET_TO_ONES(fte_match_param, mask, misc_parameters.source_port);

	/* These two have one entry each, whose value is that of the mask. */
	if (group != BY_ADDRESS && !cx_mlx5_fdb_entry_add(fdb, address, group, first))
		return -ENOMEM;
	return cx_mlx5_group_create(mdev, in, fdb->table, first, first ? 1 : fdb->addresses,
				    &fdb->groups[group]);
}

void cx_mlx5_fdb_destroy(struct cx_mlx5_dev *mdev)
{
	struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	DECLARE_BITMAP(nobody, CX_MLX5_MOST_VPORTS) = {};
	struct cx_mlx5_fdb *fdb = sriov->fdb;
	struct cx_mlx5_fdb_entry *entry;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(fdb->entries, bucket, next, entry, node) {
		cx_mlx5_fdb_lead(mdev, entry, nobody);
		cx_mlx5_fdb_sync_l2(mdev, entry, false);
		cx_mlx5_fdb_entry_free(fdb, entry);
	}
	while (fdb->groups_made--)
		cx_mlx5_group_destroy(mdev, fdb->table, fdb->groups[fdb->groups_made]);
	/* A table that stayed would keep the wire's frames from the physical function. */
	if (fdb->table)
		cx_reset_on_error(&mdev->dev, cx_mlx5_table_destroy(mdev, fdb->table),
				  "destroying the switch's table");
	kfree(fdb->wanted);
	kvfree(fdb);
	sriov->fdb = NULL;
}

/* After a failure too, what it leaves in sriov->fdb is for cx_mlx5_fdb_destroy(). */
int cx_mlx5_fdb_create(struct cx_mlx5_dev *mdev)
{
	struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	u16 vports = sriov->num_vports;
	u32 entries = BIT(min_t(u8, sriov->caps.log_fdb_size,
				order_base_2((vports + 1) * ENTRIES_PER_VPORT)));
	size_t room = max(CX_MLX5_GROUP_BYTES, CX_MLX5_ENTRY_BYTES(vports + 1));
	struct cx_mlx5_fdb *fdb = kvzalloc(struct_size(fdb, command, room), GFP_KERNEL);
	int err;

	if (!fdb)
		return -ENOMEM;
	sriov->fdb = fdb;
	fdb->vports = vports;
	fdb->addresses = entries - (GROUPS - ALL_MULTICAST);
	ida_init(&fdb->indexes);
	ida_init(&fdb->l2_indexes);
	fdb->wanted = kcalloc(vports, sizeof(*fdb->wanted), GFP_KERNEL);
	if (!fdb->wanted)
		return -ENOMEM;

	err = cx_mlx5_table_create(mdev, CX_MLX5_TABLE_KIND(CX_MLX5_FDB, 0), entries, &fdb->table);
	while (!err && fdb->groups_made < GROUPS) {
		err = cx_mlx5_fdb_group_create(mdev, fdb, fdb->groups_made);
		fdb->groups_made += !err;
	}
	return err;
}

/* From here on, the physical function too gets only what the table gives it. */
int cx_mlx5_fdb_connect(struct cx_mlx5_dev *mdev)
{
	return cx_mlx5_table_make_root(mdev, cx_mlx5_sriov_of(mdev)->fdb->table);
}
