// SPDX-License-Identifier: GPL-2.0
/*
 * The node and its ports. Firmware without ib_virt answers subnet management
 * packets, which the common half knows how to ask; the rest is here.
 */
#include "priv.h"

#define WHOLE_TABLE		0xffff
#define TABLE_HEADER		MLX5_ST_SZ_BYTES(query_hca_vport_gid_out)

static struct cx_mlx5_dev *cx_mlx5_of_port(const struct cx_ib_port *port)
{
	return to_cx_mlx5(port->ibdev->dev);
}

static struct cx_mlx5_ib_port *cx_mlx5_ib_port_of(const struct cx_ib_port *port)
{
	return cx_mlx5_ib_port(port->ibdev, port->hw->number);
}

static bool cx_mlx5_by_mad(const struct cx_mlx5_dev *mdev)
{
	return MLX5_CAP_GEN(mdev, port_type) == MLX5_CAP_PORT_TYPE_IB &&
	       !MLX5_CAP_GEN(mdev, ib_virt);
}

int cx_mlx5_mad_ifc(struct cx_ib_dev *ibdev, u32 port, int flags,
		    const struct ib_wc *wc, const struct ib_grh *grh,
		    const void *in, void *out)
{
	u16 ignore = 0;

	if (flags & IB_MAD_IGNORE_MKEY)
		ignore |= CX_MLX5_MAD_IGNORE_MKEY;
	if (flags & IB_MAD_IGNORE_BKEY)
		ignore |= CX_MLX5_MAD_IGNORE_BKEY;
	return cx_mlx5_mad(to_cx_mlx5(ibdev->dev), port, ignore, in, out);
}

int cx_mlx5_query_node(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(ibdev->dev);
	const struct cx_mlx5_port *first = &mdev->caps.port[0];
	int err;

	if (cx_mlx5_by_mad(mdev)) {
		err = cx_ib_mad_query_node(ibdev);
	} else {
		ibdev->ib.node_guid = cpu_to_be64(first->node_guid);
		ibdev->node.sys_image_guid = cpu_to_be64(first->system_guid);
		ibdev->node.vendor_id = mdev->caps.vendor_id;
		err = cx_mlx5_reg_read(mdev, MLX5_REG_NODE_DESC, ibdev->ib.node_desc,
				       IB_DEVICE_NODE_DESC_MAX);
	}
	ibdev->node.hw_rev = mdev->dev.pdev->revision;
	return err;
}

int cx_mlx5_set_node_desc(struct cx_ib_dev *ibdev, const char *desc)
{
	char reg[IB_DEVICE_NODE_DESC_MAX];

	memcpy(reg, desc, sizeof(reg));
	return cx_mlx5_reg_write(to_cx_mlx5(ibdev->dev), MLX5_REG_NODE_DESC, reg, sizeof(reg));
}

static int cx_mlx5_read_link(struct cx_ib_port *port, struct cx_mlx5_link *link)
{
	u32 ptys[MLX5_ST_SZ_DW(ptys_reg)], pmtu[MLX5_ST_SZ_DW(pmtu_reg)];
	int err;

	err = cx_mlx5_read_ptys(cx_mlx5_of_port(port), port->hw, ptys);
	if (err)
		return err;

	/* A function that may not read PMTU still has its port. */
	if (cx_mlx5_read_pmtu(cx_mlx5_of_port(port), port->hw, pmtu))
		link->mtu = ib_mtu_enum_to_int(port->hw->ib_mtu);
	else
		link->mtu = MLX5_GET(pmtu_reg, pmtu, oper_mtu);
	link->speed = MLX5_GET(ptys_reg, ptys, ib_proto_oper);
	link->width = cx_mlx5_ib_widths(MLX5_GET(ptys_reg, ptys, ib_link_width_oper));
	return 0;
}

/*
 * Speed, width and MTU cost two more commands, and change only as the link
 * trains or the subnet manager configures it. So they are read again after a
 * port event, and whenever the port is not in the @state that it was in.
 */
static int cx_mlx5_get_link(struct cx_ib_port *port, u8 state, struct cx_mlx5_link *link)
{
	struct cx_mlx5_link *known = &cx_mlx5_ib_port_of(port)->link;
	int err = 0;

	mutex_lock(&cx_mlx5_ib_port_of(port)->link_lock);
	if (!known->valid || known->state != state) {
		err = cx_mlx5_read_link(port, known);
		known->valid = !err;
		known->state = state;
	}
	*link = *known;
	mutex_unlock(&cx_mlx5_ib_port_of(port)->link_lock);
	return err;
}

void cx_mlx5_port_event(struct cx_ib_port *port, enum cx_event event)
{
	if (event == CX_EVENT_PKEY_CHANGE) {
		cx_mlx5_gsi_pkeys_changed(port);
		return;
	}
	mutex_lock(&cx_mlx5_ib_port_of(port)->link_lock);
	cx_mlx5_ib_port_of(port)->link.valid = false;
	mutex_unlock(&cx_mlx5_ib_port_of(port)->link_lock);
}

static void cx_mlx5_decode_vport(const void *vport, struct ib_port_attr *attr)
{
#define VPORT(field)	MLX5_GET(hca_vport_context, vport, field)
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
}

int cx_mlx5_query_port(struct cx_ib_port *port, struct ib_port_attr *attr)
{
	u32 out[MLX5_ST_SZ_DW(query_hca_vport_context_out)];
	struct cx_mlx5_dev *mdev = cx_mlx5_of_port(port);
	struct cx_mlx5_link link;
	int err;

	if (cx_mlx5_by_mad(mdev))
		return cx_ib_mad_query_port(port, attr);

	err = cx_mlx5_read_vport(mdev, port->hw, out);
	if (err)
		return err;
	cx_mlx5_decode_vport(MLX5_ADDR_OF(query_hca_vport_context_out, out, hca_vport_context),
			     attr);
	if (cx_mlx5_port(mdev, port->hw)->planes)
		attr->port_cap_flags = (attr->port_cap_flags & ~IB_PORT_SM) |
				       IB_PORT_SM_DISABLED;

	err = cx_mlx5_get_link(port, attr->phys_state << 4 | attr->state, &link);
	attr->active_speed = link.speed;
	attr->active_width = link.width;
	attr->active_mtu = ib_mtu_int_to_enum(link.mtu);
	attr->max_mtu = port->hw->ib_mtu;
	attr->max_vl_num = port->hw->vls;
	return err;
}

/* The GID and P_Key queries have one layout: a header, and then the entries. */
struct cx_mlx5_table {
	struct cx_ib_port *port;
	u16 opcode;
	u32 entries;
	u32 entry_size;
	void *answer;		/* to a query for the whole table; the reader frees it */
};

static void *cx_mlx5_table_entry(const struct cx_mlx5_table *table, u32 index)
{
	return table->answer + TABLE_HEADER + index * table->entry_size;
}

static int cx_mlx5_table_query(const struct cx_mlx5_table *table, u16 index, void *out)
{
	u32 count = index == WHOLE_TABLE ? table->entries : 1;
	u32 in[MLX5_ST_SZ_DW(query_hca_vport_gid_in)] = {};
	struct cx_mlx5_dev *mdev = cx_mlx5_of_port(table->port);
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = sizeof(in),
		.out = out, .out_size = TABLE_HEADER + count * table->entry_size,
		.quiet = index == WHOLE_TABLE,
	};

	cx_mlx5_set_opcode(in, table->opcode, 0);
	MLX5_SET(query_hca_vport_gid_in, in, gid_index, index);
	MLX5_SET(query_hca_vport_gid_in, in, port_num,
		 cx_mlx5_port_field(mdev, table->port->hw->number));
	return cx_mlx5_exec(mdev, &cmd);
}

/* Reads one entry into its place. Returns 1 if that changed it, 0, or an errno. */
static int cx_mlx5_table_read_entry(const struct cx_mlx5_table *table, u32 index)
{
	u8 out[TABLE_HEADER + sizeof(union ib_gid)] __aligned(4);
	void *entry = cx_mlx5_table_entry(table, index);
	int err;

	err = cx_mlx5_table_query(table, index, out);
	if (err)
		return err;
	if (!memcmp(entry, out + TABLE_HEADER, table->entry_size))
		return 0;
	memcpy(entry, out + TABLE_HEADER, table->entry_size);
	return 1;
}

/* They are counted, the first is the port's own, and the @used ones share a prefix. */
static bool cx_mlx5_gids_plausible(const struct cx_mlx5_table *table, u32 used)
{
	const union ib_gid *gids = cx_mlx5_table_entry(table, 0);

	if (MLX5_GET(query_hca_vport_gid_out, table->answer, gids_num) != table->entries ||
	    be64_to_cpu(gids[0].global.interface_id) != table->port->hw->phys_id)
		return false;
	for (u32 i = 1; i < used; i++)
		if (gids[i].global.subnet_prefix != gids[0].global.subnet_prefix)
			return false;
	return true;
}

/*
 * Linux's own driver provides for this index but never sends it, so the answer is
 * checked. A short one ends at its first empty entry, which is read again by index.
 * P_Keys have no count or form to check, so those before it are read again too.
 */
static bool cx_mlx5_table_read_whole(const struct cx_mlx5_table *table)
{
	u32 used = 0;

	if (cx_mlx5_table_query(table, WHOLE_TABLE, table->answer))
		return false;
	while (used < table->entries &&
	       memchr_inv(cx_mlx5_table_entry(table, used), 0, table->entry_size))
		used++;

	if (!used || (used < table->entries && cx_mlx5_table_read_entry(table, used)))
		return false;
	if (table->opcode == MLX5_CMD_OP_QUERY_HCA_VPORT_GID)
		return cx_mlx5_gids_plausible(table, used);
	while (used--)
		if (cx_mlx5_table_read_entry(table, used))
			return false;
	return true;
}

/* Firmware that gets one table wrong is not asked for either whole again. */
static int cx_mlx5_table_read(struct cx_mlx5_table *table)
{
	struct cx_ib_port *port = table->port;

	table->answer = kvzalloc(TABLE_HEADER + table->entries * table->entry_size, GFP_KERNEL);
	if (!table->answer)
		return -ENOMEM;

	if (!READ_ONCE(cx_mlx5_of_port(port)->tables_by_index)) {
		if (cx_mlx5_table_read_whole(table))
			return 0;
		ibdev_dbg(&port->ibdev->ib, "port %u: reading GIDs and P_Keys by index\n",
			  port->hw->number);
		WRITE_ONCE(cx_mlx5_of_port(port)->tables_by_index, true);
	}
	for (u32 i = 0; i < table->entries; i++) {
		int ret = cx_mlx5_table_read_entry(table, i);

		if (ret < 0)
			return ret;
	}
	return 0;
}

int cx_mlx5_read_gids(struct cx_ib_port *port, union ib_gid *gids)
{
	struct cx_mlx5_table table = {
		port, MLX5_CMD_OP_QUERY_HCA_VPORT_GID, port->hw->gids, sizeof(*gids),
	};
	int err;

	if (cx_mlx5_by_mad(cx_mlx5_of_port(port)))
		return cx_ib_mad_read_gids(port, gids);

	err = cx_mlx5_table_read(&table);
	if (!err)
		memcpy(gids, cx_mlx5_table_entry(&table, 0), table.entries * sizeof(*gids));
	kvfree(table.answer);
	return err;
}

int cx_mlx5_read_pkeys(struct cx_ib_port *port, u16 *pkeys)
{
	struct cx_mlx5_table table = {
		port, MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY, port->hw->pkeys, MLX5_ST_SZ_BYTES(pkey),
	};
	int err;

	if (cx_mlx5_by_mad(cx_mlx5_of_port(port)))
		return cx_ib_mad_read_pkeys(port, pkeys);

	err = cx_mlx5_table_read(&table);
	for (u32 i = 0; !err && i < table.entries; i++)
		pkeys[i] = MLX5_GET(pkey, cx_mlx5_table_entry(&table, i), pkey);
	kvfree(table.answer);
	return err;
}

static int cx_mlx5_set_vport_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed)
{
	u32 in[MLX5_ST_SZ_DW(modify_hca_vport_context_in)] = {};
	void *vport = MLX5_ADDR_OF(modify_hca_vport_context_in, in, hca_vport_context);
	struct cx_mlx5_dev *mdev = cx_mlx5_of_port(port);

	if (changed & ~cx_mlx5_port(mdev, port->hw)->writable_caps)
		return -EPERM;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT, 0);
	MLX5_SET(modify_hca_vport_context_in, in, port_num,
		 cx_mlx5_port_field(mdev, port->hw->number));
	MLX5_SET(hca_vport_context, vport, cap_mask1_field_select, changed);
	MLX5_SET(hca_vport_context, vport, cap_mask1, cap_mask | ~changed);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

int cx_mlx5_set_port_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed,
			  bool reset_qkey_violations)
{
	u32 pcap[MLX5_ST_SZ_DW(pcap_reg)] = {};

	/* Only the subnet manager can do that. */
	if (reset_qkey_violations)
		return -EOPNOTSUPP;
	if (!cx_mlx5_by_mad(cx_mlx5_of_port(port)))
		return cx_mlx5_set_vport_caps(port, cap_mask, changed);

	MLX5_SET(pcap_reg, pcap, local_port, port->hw->number);
	MLX5_SET(pcap_reg, pcap, port_capability_mask[0], cap_mask);
	return cx_mlx5_reg_write(cx_mlx5_of_port(port), MLX5_REG_PCAP, pcap, sizeof(pcap));
}

int cx_mlx5_ib_ports_start(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(ibdev);
	struct cx_mlx5_dev *mdev = to_cx_mlx5(ibdev->dev);
	struct cx_port *at;

	mibdev->ports = kcalloc(mdev->dev.caps.num_ports, sizeof(*mibdev->ports), GFP_KERNEL);
	if (!mibdev->ports)
		return -ENOMEM;

	cx_for_each_active_port(&mdev->dev, at) {
		struct cx_ib_port *port = cx_ib_port(ibdev, at->number);

		mutex_init(&cx_mlx5_ib_port_of(port)->link_lock);
		mutex_init(&cx_mlx5_ib_port_of(port)->gsi_lock);
		port->no_smi = !cx_mlx5_port(mdev, at)->has_smi;
		port->grh_required = cx_mlx5_port(mdev, at)->needs_grh;
		port->extended_info = true;
	}
	cx_mlx5_counters_start(ibdev);
	cx_mlx5_roce_start(mibdev);
	return 0;
}

void cx_mlx5_ib_ports_stop(struct cx_ib_dev *ibdev)
{
	cx_mlx5_roce_stop(to_cx_mlx5_ibdev(ibdev));
	cx_mlx5_counters_stop(ibdev);
	kfree(to_cx_mlx5_ibdev(ibdev)->ports);
}
