// SPDX-License-Identifier: GPL-2.0
/*
 * An Ethernet port's tables of MAC addresses and VLAN IDs. The netdev enters the
 * addresses that it receives, and RoCE those that its paths send from. Firmware
 * takes a table only whole, and never gives it back. A virtual function's copy
 * has just its own entries.
 */
#include <linux/slab.h>

#include "priv.h"

#define ENTRIES		128
#define MAC_VALID	BIT_ULL(63)
#define VLAN_VALID	BIT(31)

struct cx_mlx4_l2_table {
	u32 users[ENTRIES];
	union {
		__be64 macs[ENTRIES];
		__be32 vlans[ENTRIES];
	};
};

static u64 cx_mlx4_l2_value(const struct cx_mlx4_l2_table *table, enum cx_mlx4_l2_kind kind,
			    u32 index)
{
	return kind == CX_MLX4_MACS ? be64_to_cpu(table->macs[index]) & ~MAC_VALID :
				      be32_to_cpu(table->vlans[index]) & ~VLAN_VALID;
}

static void cx_mlx4_set_entry(struct cx_mlx4_l2_table *table, enum cx_mlx4_l2_kind kind, u32 index,
			      u64 value, bool valid)
{
	if (kind == CX_MLX4_MACS)
		table->macs[index] = cpu_to_be64(valid ? value | MAC_VALID : 0);
	else
		table->vlans[index] = cpu_to_be32(valid ? value | VLAN_VALID : 0);
}

static int cx_mlx4_l2_store(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind)
{
	struct cx_mlx4_l2_table *table = priv->l2[port - 1][kind];

	if (kind == CX_MLX4_MACS)
		return cx_mlx4_set_eth_port(&priv->mdev, port, MLX4_SET_PORT_MAC_TABLE,
					    table->macs, sizeof(table->macs));
	return cx_mlx4_set_eth_port(&priv->mdev, port, MLX4_SET_PORT_VLAN_TABLE,
				    table->vlans, sizeof(table->vlans));
}

bool cx_mlx4_l2_is_free(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind, u32 index)
{
	lockdep_assert_held(&priv->l2_lock);
	/* The first VLAN indexes mean "untagged" and "in no entry". */
	if (kind == CX_MLX4_VLANS && index < MLX4_VLAN_REGULAR)
		return false;
	return index < priv->mdev.caps.port[port - 1].l2_entries[kind] &&
	       !priv->l2[port - 1][kind]->users[index];
}

int cx_mlx4_native_l2_enter(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind,
			    u64 value)
{
	struct cx_mlx4_l2_table *table = priv->l2[port - 1][kind];
	int index = 0, err;

	while (!cx_mlx4_l2_is_free(priv, port, kind, index))
		if (++index == ENTRIES)
			return -ENOSPC;

	cx_mlx4_set_entry(table, kind, index, value, true);
	err = cx_mlx4_l2_store(priv, port, kind);
	if (err)
		cx_mlx4_set_entry(table, kind, index, value, false);
	return err ?: index;
}

/* If this fails, the next store of the table makes up for it. */
void cx_mlx4_native_l2_leave(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind,
			     u64 value)
{
	cx_mlx4_l2_store(priv, port, kind);
}

static int cx_mlx4_l2_find(const struct cx_mlx4_l2_table *table, enum cx_mlx4_l2_kind kind, u64 value)
{
	for (int index = 0; index < ENTRIES; index++)
		if (table->users[index] && cx_mlx4_l2_value(table, kind, index) == value)
			return index;
	return -ENOENT;
}

/* Whether any function has entered this MAC address. */
bool cx_mlx4_mac_is_entered(struct cx_mlx4_priv *priv, u32 port, u64 mac)
{
	const struct cx_mlx4_l2_table *table;

	guard(mutex)(&priv->l2_lock);
	table = priv->l2[port - 1][CX_MLX4_MACS];
	return table && cx_mlx4_l2_find(table, CX_MLX4_MACS, mac) >= 0;
}

/**
 * cx_mlx4_l2_get() - enter a MAC address or VLAN ID, or share its entry
 * @mdev: the function
 * @port: its number
 * @kind: which table
 * @value: the address or ID
 *
 * Return: the entry's index, or an errno.
 */
int cx_mlx4_l2_get(struct cx_mlx4_dev *mdev, u32 port, enum cx_mlx4_l2_kind kind, u64 value)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv(mdev);
	struct cx_mlx4_l2_table **table = &priv->l2[port - 1][kind];
	int index;

	guard(mutex)(&priv->l2_lock);
	if (!*table)
		*table = kzalloc(sizeof(**table), GFP_KERNEL);
	if (!*table)
		return -ENOMEM;

	index = cx_mlx4_l2_find(*table, kind, value);
	if (index < 0)
		index = priv->ops->l2_enter(priv, port, kind, value);
	if (index < 0)
		return index;
	cx_mlx4_set_entry(*table, kind, index, value, true);
	(*table)->users[index]++;
	return index;
}
EXPORT_SYMBOL_GPL(cx_mlx4_l2_get);

/**
 * cx_mlx4_l2_put() - undo cx_mlx4_l2_get()
 * @mdev: the function
 * @port: its number
 * @kind: which table
 * @index: the entry
 */
void cx_mlx4_l2_put(struct cx_mlx4_dev *mdev, u32 port, enum cx_mlx4_l2_kind kind, u32 index)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv(mdev);
	struct cx_mlx4_l2_table *table = priv->l2[port - 1][kind];

	mutex_lock(&priv->l2_lock);
	if (!--table->users[index]) {
		u64 value = cx_mlx4_l2_value(table, kind, index);

		cx_mlx4_set_entry(table, kind, index, value, false);
		priv->ops->l2_leave(priv, port, kind, value);
	}
	mutex_unlock(&priv->l2_lock);
}
EXPORT_SYMBOL_GPL(cx_mlx4_l2_put);

int cx_mlx4_l2_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	mutex_init(&priv->l2_lock);
	memset(priv->l2, 0, sizeof(priv->l2));
	return 0;
}

void cx_mlx4_l2_stop(struct cx_dev *dev)
{
	unsigned int port, kind;

	for (port = 0; port < MLX4_MAX_PORTS; port++)
		for (kind = 0; kind < CX_MLX4_L2_KINDS; kind++)
			kfree(cx_mlx4_priv_of(dev)->l2[port][kind]);
}
