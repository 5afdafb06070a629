// SPDX-License-Identifier: GPL-2.0
/*
 * The node and its ports. Firmware without ib_virt answers subnet management
 * packets, which the common half knows how to ask; the rest is here.
 */
#include "verbs.h"

#define WHOLE_TABLE		0xffff
#define TABLE_HEADER		MLX5_ST_SZ_BYTES(query_hca_vport_gid_out)

static struct cx5_dev *hw_of(const struct cx_ib_port *port)
{
	return to_cx5(port->ibdev->dev);
}

static struct cx5_ib_port *own(const struct cx_ib_port *port)
{
	return cx5_ib_port(port->ibdev, port->hw->number);
}

static bool by_mad(const struct cx5_dev *hw)
{
	return MLX5_CAP_GEN(hw, port_type) == MLX5_CAP_PORT_TYPE_IB &&
	       !MLX5_CAP_GEN(hw, ib_virt);
}

int cx5_mad_ifc(struct cx_ib_dev *ibdev, u32 port, int flags,
		const struct ib_wc *wc, const struct ib_grh *grh,
		const void *in, void *out)
{
	u16 ignore = 0;

	if (flags & IB_MAD_IGNORE_MKEY)
		ignore |= CX5_MAD_IGNORE_MKEY;
	if (flags & IB_MAD_IGNORE_BKEY)
		ignore |= CX5_MAD_IGNORE_BKEY;
	return cx5_mad(to_cx5(ibdev->dev), port, ignore, in, out);
}

int cx5_query_node(struct cx_ib_dev *ibdev)
{
	struct cx5_dev *hw = to_cx5(ibdev->dev);
	const struct cx5_port *first = &hw->caps.port[0];
	int err;

	if (by_mad(hw)) {
		err = cx_ib_mad_query_node(ibdev);
	} else {
		ibdev->ib.node_guid = cpu_to_be64(first->node_guid);
		ibdev->node.sys_image_guid = cpu_to_be64(first->system_guid);
		ibdev->node.vendor_id = hw->caps.vendor_id;
		err = cx5_reg_read(hw, MLX5_REG_NODE_DESC, ibdev->ib.node_desc,
				   IB_DEVICE_NODE_DESC_MAX);
	}
	ibdev->node.hw_rev = hw->cx.pdev->revision;
	return err;
}

int cx5_set_node_desc(struct cx_ib_dev *ibdev, const char *desc)
{
	char reg[IB_DEVICE_NODE_DESC_MAX];

	memcpy(reg, desc, sizeof(reg));
	return cx5_reg_write(to_cx5(ibdev->dev), MLX5_REG_NODE_DESC, reg, sizeof(reg));
}

static int read_link(struct cx_ib_port *port, struct cx5_link *link)
{
	u32 ptys[MLX5_ST_SZ_DW(ptys_reg)], pmtu[MLX5_ST_SZ_DW(pmtu_reg)];
	int err;

	err = cx5_read_ptys(hw_of(port), port->hw, ptys);
	if (err)
		return err;

	/* A function that may not read PMTU still has its port. */
	if (cx5_read_pmtu(hw_of(port), port->hw, pmtu))
		link->mtu = ib_mtu_enum_to_int(port->hw->ib_mtu);
	else
		link->mtu = MLX5_GET(pmtu_reg, pmtu, oper_mtu);
	link->speed = MLX5_GET(ptys_reg, ptys, ib_proto_oper);
	link->width = cx5_ib_widths(MLX5_GET(ptys_reg, ptys, ib_link_width_oper));
	return 0;
}

/*
 * Speed, width and MTU cost two more commands, and change only as the link
 * trains or the subnet manager configures it. So they are read again after a
 * port event, and whenever the port is not in the @state that it was in.
 */
static int get_link(struct cx_ib_port *port, u8 state, struct cx5_link *link)
{
	struct cx5_link *known = &own(port)->link;
	int err = 0;

	mutex_lock(&own(port)->link_lock);
	if (!known->valid || known->state != state) {
		err = read_link(port, known);
		known->valid = !err;
		known->state = state;
	}
	*link = *known;
	mutex_unlock(&own(port)->link_lock);
	return err;
}

void cx5_port_event(struct cx_ib_port *port, enum cx_event event)
{
	if (event == CX_EVENT_PKEY_CHANGE) {
		cx5_gsi_pkeys_changed(port);
		return;
	}
	mutex_lock(&own(port)->link_lock);
	own(port)->link.valid = false;
	mutex_unlock(&own(port)->link_lock);
}

static void decode_vport(const void *vport, struct ib_port_attr *attr)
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

int cx5_query_port(struct cx_ib_port *port, struct ib_port_attr *attr)
{
	u32 out[MLX5_ST_SZ_DW(query_hca_vport_context_out)];
	struct cx5_dev *hw = hw_of(port);
	struct cx5_link link;
	int err;

	if (by_mad(hw))
		return cx_ib_mad_query_port(port, attr);

	err = cx5_read_vport(hw, port->hw, out);
	if (err)
		return err;
	decode_vport(MLX5_ADDR_OF(query_hca_vport_context_out, out, hca_vport_context),
		     attr);
	if (cx5_port(hw, port->hw)->planes)
		attr->port_cap_flags = (attr->port_cap_flags & ~IB_PORT_SM) |
				       IB_PORT_SM_DISABLED;

	err = get_link(port, attr->phys_state << 4 | attr->state, &link);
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
	struct cx5_dev *hw = hw_of(table->port);
	const struct cx5_cmd cmd = {
		.in = in, .in_size = sizeof(in),
		.out = out, .out_size = TABLE_HEADER + count * table->entry_size,
		.quiet = index == WHOLE_TABLE,
	};

	cx5_header(in, table->opcode, 0);
	MLX5_SET(query_hca_vport_gid_in, in, gid_index, index);
	MLX5_SET(query_hca_vport_gid_in, in, port_num,
		 cx5_port_field(hw, table->port->hw->number));
	return cx5_run(hw, &cmd);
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

	if (!READ_ONCE(hw_of(port)->tables_by_index)) {
		if (cx_mlx5_table_read_whole(table))
			return 0;
		ibdev_dbg(&port->ibdev->ib, "port %u: reading GIDs and P_Keys by index\n",
			  port->hw->number);
		WRITE_ONCE(hw_of(port)->tables_by_index, true);
	}
	for (u32 i = 0; i < table->entries; i++) {
		int ret = cx_mlx5_table_read_entry(table, i);

		if (ret < 0)
			return ret;
	}
	return 0;
}

int cx5_read_gids(struct cx_ib_port *port, union ib_gid *gids)
{
	struct cx_mlx5_table table = {
		port, MLX5_CMD_OP_QUERY_HCA_VPORT_GID, port->hw->gids, sizeof(*gids),
	};
	int err;

	if (by_mad(hw_of(port)))
		return cx_ib_mad_read_gids(port, gids);

	err = cx_mlx5_table_read(&table);
	if (!err)
		memcpy(gids, cx_mlx5_table_entry(&table, 0), table.entries * sizeof(*gids));
	kvfree(table.answer);
	return err;
}

int cx5_read_pkeys(struct cx_ib_port *port, u16 *pkeys)
{
	struct cx_mlx5_table table = {
		port, MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY, port->hw->pkeys, MLX5_ST_SZ_BYTES(pkey),
	};
	int err;

	if (by_mad(hw_of(port)))
		return cx_ib_mad_read_pkeys(port, pkeys);

	err = cx_mlx5_table_read(&table);
	for (u32 i = 0; !err && i < table.entries; i++)
		pkeys[i] = MLX5_GET(pkey, cx_mlx5_table_entry(&table, i), pkey);
	kvfree(table.answer);
	return err;
}

static int set_vport_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed)
{
	u32 in[MLX5_ST_SZ_DW(modify_hca_vport_context_in)] = {};
	void *vport = MLX5_ADDR_OF(modify_hca_vport_context_in, in, hca_vport_context);
	struct cx5_dev *hw = hw_of(port);

	if (changed & ~cx5_port(hw, port->hw)->writable_caps)
		return -EPERM;

	cx5_header(in, MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT, 0);
	MLX5_SET(modify_hca_vport_context_in, in, port_num,
		 cx5_port_field(hw, port->hw->number));
	MLX5_SET(hca_vport_context, vport, cap_mask1_field_select, changed);
	MLX5_SET(hca_vport_context, vport, cap_mask1, cap_mask | ~changed);
	return cx5_command(hw, in, sizeof(in));
}

int cx5_set_port_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed,
		      bool reset_qkey_violations)
{
	u32 pcap[MLX5_ST_SZ_DW(pcap_reg)] = {};

	/* Only the subnet manager can do that. */
	if (reset_qkey_violations)
		return -EOPNOTSUPP;
	if (!by_mad(hw_of(port)))
		return set_vport_caps(port, cap_mask, changed);

	MLX5_SET(pcap_reg, pcap, local_port, port->hw->number);
	MLX5_SET(pcap_reg, pcap, port_capability_mask[0], cap_mask);
	return cx5_reg_write(hw_of(port), MLX5_REG_PCAP, pcap, sizeof(pcap));
}

int cx5_ports_start(struct cx_ib_dev *ibdev)
{
	struct cx5_ib_dev *dev = to_cx5_ibdev(ibdev);
	struct cx5_dev *hw = to_cx5(ibdev->dev);
	struct cx_port *at;

	dev->ports = kcalloc(hw->cx.caps.num_ports, sizeof(*dev->ports), GFP_KERNEL);
	if (!dev->ports)
		return -ENOMEM;

	cx_for_each_active_port(&hw->cx, at) {
		struct cx_ib_port *port = cx_ib_port(ibdev, at->number);

		mutex_init(&own(port)->link_lock);
		mutex_init(&own(port)->gsi_lock);
		port->no_smi = !cx5_port(hw, at)->has_smi;
		port->grh_required = cx5_port(hw, at)->needs_grh;
		port->extended_info = true;
	}
	cx5_counters_start(ibdev);
	cx5_roce_start(dev);
	return 0;
}

void cx5_ports_stop(struct cx_ib_dev *ibdev)
{
	cx5_roce_stop(to_cx5_ibdev(ibdev));
	cx5_counters_stop(ibdev);
	kfree(to_cx5_ibdev(ibdev)->ports);
}
