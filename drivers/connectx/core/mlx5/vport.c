// SPDX-License-Identifier: GPL-2.0
/* A function's own side of a port: the HCA vport on InfiniBand, the NIC vport on Ethernet. */
#include <linux/slab.h>
#include <net/ipv6.h>
#include <rdma/ib_mad.h>

#include <connectx/mlx5/vport.h>

#include "priv.h"

/* Makes @in a command that changes the part @select of the NIC vport, and sets a field. */
#define CX_MLX5_VPORT_SET(in, select, field, value) do {				\
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_NIC_VPORT_CONTEXT, 0);		\
	MLX5_SET(modify_nic_vport_context_in, in, field_select.select, 1);		\
	MLX5_SET(modify_nic_vport_context_in, in, nic_vport_context.field, value);	\
} while (0)

/* Of that command, with @count addresses after it. */
#define LIST_BYTES(count)	(MLX5_ST_SZ_BYTES(modify_nic_vport_context_in) + \
				 (count) * MLX5_ST_SZ_BYTES(mac_address_layout))

int cx_mlx5_read_vport(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *out)
{
	u32 in[MLX5_ST_SZ_DW(query_hca_vport_context_in)] = {};

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT, 0);
	MLX5_SET(query_hca_vport_context_in, in, port_num,
		 cx_mlx5_port_field(mdev, port->number));
	return cx_mlx5_run(mdev, in, sizeof(in), out,
			   MLX5_ST_SZ_BYTES(query_hca_vport_context_out));
}

/**
 * cx_mlx5_vport_query() - read an InfiniBand port's state and addresses
 * @mdev: the function
 * @port: the port
 * @attr: takes them, but not the link's speed, width and MTU
 */
int cx_mlx5_vport_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			struct ib_port_attr *attr)
{
	u32 out[MLX5_ST_SZ_DW(query_hca_vport_context_out)];
	int err;

	err = cx_mlx5_read_vport(mdev, port, out);
	if (err)
		return err;

#define VPORT(field)	MLX5_GET(query_hca_vport_context_out, out, hca_vport_context.field)
	attr->state = VPORT(vport_state);
	attr->phys_state = VPORT(port_physical_state);
	attr->lid = VPORT(lid);
	attr->lmc = VPORT(lmc);
	attr->sm_lid = VPORT(sm_lid);
	attr->sm_sl = VPORT(sm_sl);
	attr->subnet_timeout = VPORT(subnet_timeout);
	attr->init_type_reply = VPORT(init_type_reply);
	attr->bad_pkey_cntr = VPORT(pkey_violation_counter);
	attr->qkey_viol_cntr = VPORT(qkey_violation_counter);
	attr->port_cap_flags = VPORT(cap_mask1);
	if (attr->port_cap_flags & IB_PORT_CAP_MASK2_SUP)
		attr->port_cap_flags2 = VPORT(cap_mask2);
#undef VPORT
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_vport_query);

/**
 * cx_mlx5_vport_caps_set() - change bits of PortInfo:CapabilityMask
 * @mdev: the function
 * @port: the port
 * @cap_mask: their values
 * @changed: which
 *
 * Return: -EPERM if the function may not change one of them.
 */
int cx_mlx5_vport_caps_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 cap_mask,
			   u32 changed)
{
	u32 in[MLX5_ST_SZ_DW(modify_hca_vport_context_in)] = {};
	void *vport = MLX5_ADDR_OF(modify_hca_vport_context_in, in, hca_vport_context);

	if (changed & ~cx_mlx5_port(mdev, port)->writable_caps)
		return -EPERM;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT, 0);
	MLX5_SET(modify_hca_vport_context_in, in, port_num, cx_mlx5_port_field(mdev, port->number));
	MLX5_SET(hca_vport_context, vport, cap_mask1_field_select, changed);
	MLX5_SET(hca_vport_context, vport, cap_mask1, cap_mask | ~changed);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_vport_caps_set);

int cx_mlx5_read_nic_vport(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *out)
{
	return cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT, out,
			     MLX5_ST_SZ_BYTES(query_nic_vport_context_out));
}

/**
 * cx_mlx5_vport_mtu_set() - set the function's longest frame
 * @mdev: the function
 * @mtu: in bytes, with headers and FCS
 */
int cx_mlx5_vport_mtu_set(struct cx_mlx5_dev *mdev, u16 mtu)
{
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};

	CX_MLX5_VPORT_SET(in, mtu, mtu, mtu);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_vport_mtu_set);

/**
 * cx_mlx5_vport_promisc_set() - ask the manager of the card's switch for unlisted addresses too
 * @mdev: the function
 * @all_multicast: every multicast frame
 * @all: every frame
 */
int cx_mlx5_vport_promisc_set(struct cx_mlx5_dev *mdev, bool all_multicast, bool all)
{
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};

	CX_MLX5_VPORT_SET(in, promisc, promisc_mc, all_multicast);
	CX_MLX5_VPORT_SET(in, promisc, promisc_all, all);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_vport_promisc_set);

/**
 * cx_mlx5_vport_list_set() - ask the manager of the card's switch for these addresses
 * @mdev: the function
 * @type: unicast or multicast
 * @addresses: the whole list of that type
 * @count: its length
 */
int cx_mlx5_vport_list_set(struct cx_mlx5_dev *mdev, enum mlx5_list_type type,
			   const u8 addresses[][ETH_ALEN], u32 count)
{
	void *in __free(kfree) = kzalloc(LIST_BYTES(count), GFP_KERNEL);

	if (!in)
		return -ENOMEM;
	CX_MLX5_VPORT_SET(in, addresses_list, allowed_list_type, type);
	CX_MLX5_VPORT_SET(in, addresses_list, allowed_list_size, count);
	for (u32 i = 0; i < count; i++)
		memcpy(MLX5_ADDR_OF(mac_address_layout, in + LIST_BYTES(i), mac_addr_47_32),
		       addresses[i], ETH_ALEN);
	return cx_mlx5_command(mdev, in, LIST_BYTES(count));
}
EXPORT_SYMBOL_GPL(cx_mlx5_vport_list_set);

/**
 * cx_mlx5_switch_roce() - switch RoCE on or off; can reset the card
 * @mdev: the function
 * @on: which
 *
 * A ConnectX-4 Lx that was taken down and started again without a reset is reported to
 * accept the switch, and leave it off. A function that does so is reset, once.
 */
int cx_mlx5_switch_roce(struct cx_mlx5_dev *mdev, bool on)
{
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};
	u32 out[MLX5_ST_SZ_DW(query_nic_vport_context_out)];
	struct cx_dev *dev = &mdev->dev;
	int err;

	CX_MLX5_VPORT_SET(in, roce_en, roce_en, on);
	err = cx_mlx5_command(mdev, in, sizeof(in));
	if (err || !on)
		return err;
	err = cx_mlx5_read_nic_vport(mdev, cx_port(dev, 1), out);
	if (err || MLX5_GET(query_nic_vport_context_out, out, nic_vport_context.roce_en))
		return err;

	if (cx_core(dev)->was_reset)
		cx_err(dev, "firmware leaves RoCE off, even after a reset; update the firmware\n");
	else
		cx_fail_and_reset(dev, "firmware leaves RoCE off");
	return -EIO;
}
EXPORT_SYMBOL_GPL(cx_mlx5_switch_roce);

/**
 * cx_mlx5_roce_address_set() - fill or empty an entry of the port's GID table
 * @mdev: the function
 * @port: the port
 * @index: the entry
 * @address: what it is to hold
 */
int cx_mlx5_roce_address_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u16 index,
			     const struct cx_mlx5_roce_address *address)
{
	bool ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)&address->gid);
	u32 in[MLX5_ST_SZ_DW(set_roce_address_in)] = {};
	void *entry = MLX5_ADDR_OF(set_roce_address_in, in, roce_address);

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_SET_ROCE_ADDRESS, 0);
	MLX5_SET(set_roce_address_in, in, roce_address_index, index);
	if (MLX5_CAP_GEN(mdev, num_vhca_ports))
		MLX5_SET(set_roce_address_in, in, vhca_port_num, port->number);

	memcpy(MLX5_ADDR_OF(roce_addr_layout, entry, source_l3_address), &address->gid,
	       sizeof(address->gid));
	memcpy(MLX5_ADDR_OF(roce_addr_layout, entry, source_mac_47_32), address->mac, ETH_ALEN);
	if (address->tagged) {
		MLX5_SET(roce_addr_layout, entry, vlan_valid, 1);
		MLX5_SET(roce_addr_layout, entry, vlan_id, address->vlan);
	}
	if (address->v2) {
		MLX5_SET(roce_addr_layout, entry, roce_version, MLX5_ROCE_VERSION_2);
		MLX5_SET(roce_addr_layout, entry, roce_l3_type,
			 ipv4 ? MLX5_ROCE_L3_TYPE_IPV4 : MLX5_ROCE_L3_TYPE_IPV6);
	}
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_roce_address_set);

/*
 * Linux's own driver turns a vport's loopback off while it has few users. Should
 * that outlast it, RoCE programs on one host could not reach each other.
 */
int cx_mlx5_loopback_start(struct cx_dev *dev)
{
	const struct cx_page *vport = cx_page_find(dev, "port1.nic_vport");
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	bool unicast, multicast;

	if (!vport)
		return 0;
	unicast = MLX5_CAP_GEN(mdev, disable_local_lb_uc) &&
		  MLX5_GET(nic_vport_context, vport->data, disable_uc_local_lb);
	multicast = MLX5_CAP_GEN(mdev, disable_local_lb_mc) &&
		    MLX5_GET(nic_vport_context, vport->data, disable_mc_local_lb);

	if (unicast)
		CX_MLX5_VPORT_SET(in, disable_uc_local_lb, disable_uc_local_lb, 0);
	if (multicast)
		CX_MLX5_VPORT_SET(in, disable_mc_local_lb, disable_mc_local_lb, 0);
	/* A refusal is logged, and all other traffic still flows. */
	if (unicast || multicast)
		cx_mlx5_command(mdev, in, sizeof(in));
	return 0;
}
