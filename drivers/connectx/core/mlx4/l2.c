// SPDX-License-Identifier: GPL-2.0
/*
 * An Ethernet port's tables of MAC addresses and VLAN IDs. The netdev enters the
 * addresses that it receives, and RoCE those that its paths send from. Firmware
 * takes a table only whole, and never gives it back.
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

static u64 cx_mlx4_l2_entry(const struct cx_mlx4_l2_table *table, enum cx_mlx4_l2_kind kind,
			    u32 index)
{
	return kind == CX_MLX4_MACS ? be64_to_cpu(table->macs[index]) :
				  be32_to_cpu(table->vlans[index]);
}

static void cx_mlx4_set_entry(struct cx_mlx4_l2_table *table, enum cx_mlx4_l2_kind kind, u32 index,
			      u64 value)
{
	if (kind == CX_MLX4_MACS)
		table->macs[index] = cpu_to_be64(value);
	else
		table->vlans[index] = cpu_to_be32(value);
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

static int cx_mlx4_l2_enter(struct cx_mlx4_priv *priv, u32 port, enum cx_mlx4_l2_kind kind,
			    u64 value)
{
	struct cx_mlx4_l2_table *table = priv->l2[port - 1][kind];
	/* The first VLAN indexes mean "untagged" and "in no entry". */
	int first = kind == CX_MLX4_VLANS ? MLX4_VLAN_REGULAR : 0;
	int index = priv->mdev.caps.port[port - 1].l2_entries[kind];
	int unused = -ENOSPC, err;

	while (--index >= first) {
		if (!table->users[index]) {
			unused = index;
		} else if (cx_mlx4_l2_entry(table, kind, index) == value) {
			table->users[index]++;
			return index;
		}
	}
	if (unused < 0)
		return unused;

	cx_mlx4_set_entry(table, kind, unused, value);
	err = cx_mlx4_l2_store(priv, port, kind);
	if (err) {
		cx_mlx4_set_entry(table, kind, unused, 0);
		return err;
	}
	table->users[unused] = 1;
	return unused;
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
	int index = -ENOMEM;

	mutex_lock(&priv->l2_lock);
	if (!*table)
		*table = kzalloc(sizeof(**table), GFP_KERNEL);
	if (*table)
		index = cx_mlx4_l2_enter(priv, port, kind,
					 value | (kind == CX_MLX4_MACS ? MAC_VALID : VLAN_VALID));
	mutex_unlock(&priv->l2_lock);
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
		cx_mlx4_set_entry(table, kind, index, 0);
		/* If this fails, the next store of the table makes up for it. */
		cx_mlx4_l2_store(priv, port, kind);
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
