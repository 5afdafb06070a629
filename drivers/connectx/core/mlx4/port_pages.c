// SPDX-License-Identifier: GPL-2.0
/* Ports: what each can be, which it is to be, and their first configuration. */
#include <linux/bitfield.h>
#include <linux/slab.h>
#include <rdma/ib_smi.h>

#include "priv.h"

#define PORT(m)			CX_VALUE(struct cx_port, m)

#define HERMON_CHIP		0x190	/* ConnectX and ConnectX-2 */

/* MOD_STAT_CFG, as a query. */
#define CONFIG_QUERY		2
#define CONFIG_PORT_SHIFT	8

/* In cx_mlx4_ib_port_config.flags. */
#define SET_MTU			BIT(22)
#define SET_VLS			BIT(21)
#define MTU_CAP			GENMASK(15, 12)
#define VL_COUNT		GENMASK(7, 4)
#define MOST_VLS		8

static const struct cx_field port_rows[] = {
	{ CX_AT("supported_types", 0x00, 1, 0), PORT(supported_types) },
	{ CX_AT("suggested_type", 0x00, 3, 3),
	  CX_PLUS(struct cx_port, suggested_type, CX_PORT_IB) },
	{ CX_AT("default_sense", 0x00, 4, 4), PORT(default_sense) },
	{ CX_AT("ib_mtu", 0x01, 3, 0), PORT(ib_mtu), CX_CLAMP(0, IB_MTU_4096) },
	{ CX_BYTES("eth_mtu", 0x02, 16), PORT(eth_mtu) },
	{ CX_AT("port_width", 0x06, 3, 0), PORT(widths) },
	{ CX_AT("log_max_gid", 0x07, 7, 4), CX_POW2(struct cx_port, phys_gids) },
	{ CX_AT("log_max_pkey", 0x07, 3, 0), CX_POW2(struct cx_port, phys_pkeys) },
	{ CX_AT("max_vl", 0x0b, 3, 0), PORT(vls) },
	{ CX_BYTES("mac", 0x12, 48), PORT(mac) },
	{ CX_AT("transceiver_type", 0x18, 7, 0), PORT(transceiver_type) },
	{ CX_BYTES("vendor_oui", 0x19, 24), PORT(vendor_oui) },
	{ CX_BYTES("wavelength", 0x1c, 16), PORT(wavelength) },
	{ CX_BYTES("transceiver_code", 0x20, 64), PORT(transceiver_code) },
	{}
};

#define L2_ENTRIES(kind)	CX_POW2(struct cx_mlx4_port_caps, l2_entries[kind])

static const struct cx_field ethernet_rows[] = {
	{ CX_AT("log_max_vlans", 0x0a, 7, 4), L2_ENTRIES(CX_MLX4_VLANS), CX_CLAMP(0, 7) },
	{ CX_AT("log_max_macs", 0x0a, 3, 0), L2_ENTRIES(CX_MLX4_MACS), CX_CLAMP(0, 7) },
	{ CX_AT("max_tc_eth", 0x0b, 7, 4), CX_VALUE(struct cx_mlx4_port_caps, traffic_classes),
	  CX_CLAMP(0, 8) },
	{}
};

struct cx_mlx4_page_name cx_mlx4_page_name(const char *stem, u32 port)
{
	struct cx_mlx4_page_name name;

	snprintf(name.text, sizeof(name.text), "%s%u", stem, port);
	return name;
}

/* An optional page of @port, if it is there and has @size bytes. */
static const u8 *cx_mlx4_port_page(struct cx_dev *dev, const char *stem, u32 port, size_t size)
{
	struct cx_mlx4_page_name name = cx_mlx4_page_name(stem, port);
	const struct cx_page *page = cx_page_find(dev, name.text);

	return page && page->size >= size ? page->data : NULL;
}

static bool cx_mlx4_is_one_type(u64 types)
{
	return types == CX_PORT_IB || types == CX_PORT_ETH;
}

static bool cx_mlx4_ports_may_differ(struct cx_dev *dev)
{
	return cx_mlx4_priv_of(dev)->fw.flags & MLX4_DEV_CAP_FLAG_DPDP;
}

static bool cx_mlx4_can_sense(struct cx_dev *dev, const struct cx_port *port)
{
	/* The first chips can all do it, but their firmware does not say so. */
	bool able = (u16)dev->id->hw_id == HERMON_CHIP ||
		    (cx_mlx4_priv_of(dev)->fw.flags & MLX4_DEV_CAP_FLAG_SENSE_SUPPORT);

	return able && cx_mlx4_ports_may_differ(dev) && port->supported_types == CX_PORT_AUTO;
}

/* A port that can be either is what its cable says, or else what the card does. */
static void cx_mlx4_choose_type(struct cx_dev *dev, struct cx_port *port)
{
	const u8 *sensed = cx_mlx4_port_page(dev, "sense_port", port->number, 1);
	u8 other = cx_port(dev, port->number % dev->caps.num_ports + 1)->type;

	if (!cx_mlx4_ports_may_differ(dev) && cx_mlx4_is_one_type(other))
		port->type = other;
	else if (sensed && cx_mlx4_is_one_type(*sensed))
		port->type = *sensed;
	else
		port->type = port->suggested_type;
}

static int cx_mlx4_decode_port(struct cx_dev *dev, struct cx_port *port)
{
	const u8 *config = cx_mlx4_port_page(dev, "port_config", port->number, 0x20);
	struct cx_mlx4_page_name name = cx_mlx4_page_name("query_port", port->number);
	struct cx_mlx4_caps *own = &to_cx_mlx4(dev)->caps;
	struct cx_mlx4_port_caps *caps = &own->port[port->number - 1];
	int err;

	err = cx_decode(dev, name.text, port_rows, port);
	if (err)
		return err;
	err = cx_decode(dev, name.text, ethernet_rows, caps);
	if (err)
		return err;

	caps->counter[false] = min_t(u32, port->number, own->counters) - 1;
	caps->counter[true] = min_t(u32, port->number + MLX4_MAX_PORTS, own->counters) - 1;
	port->type = port->supported_types;
	/* Firmware counts the VLs. PortInfo numbers the counts 1, 2, 4, 8 and 15. */
	port->vls = fls(port->vls == 15 ? 16 : port->vls);
	/* Contexts and completions have seven bits for an index. */
	port->gids = min_t(u32, port->phys_gids, MLX4_MAX_PORT_GIDS);
	port->pkeys = min_t(u32, port->phys_pkeys, MLX4_MAX_PORT_PKEYS);
	if (config)
		port->phys_id = (u64)get_unaligned_be32(config + 0x14) << 32 |
				get_unaligned_be32(config + 0x1c);
	return 0;
}

/* Pure, like the rest of decoding. */
int cx_mlx4_ports_decode(struct cx_dev *dev)
{
	struct cx_port *port;
	u32 number;
	int err;

	err = cx_ports_alloc(dev, MLX4_MAX_PORTS);
	for (number = 1; !err && (port = cx_port(dev, number)); number++)
		err = cx_mlx4_decode_port(dev, port);

	for (number = 1; !err && (port = cx_port(dev, number)); number++) {
		if (port->type == CX_PORT_AUTO)
			cx_mlx4_choose_type(dev, port);
		port->possible_types = port->default_sense && cx_mlx4_can_sense(dev, port) ?
				       CX_PORT_AUTO : port->type;
		if ((port->supported_types & CX_PORT_IB) && !port->ib_mtu)
			err = cx_refuse(dev, "port %u: ib_mtu is 0, and 1 to %u is allowed",
					number, IB_MTU_4096);
	}
	return err;
}

/* What is at the other end of the cable, or CX_PORT_NONE if that is not clear. */
u8 cx_mlx4_sense_port(struct cx_dev *dev, const struct cx_port *port)
{
	struct cx_mlx4_cmd cmd = {
		.opcode = MLX4_CMD_SENSE_PORT,
		.in_modifier = port->number,
		.idle = true,
	};

	if (!cx_mlx4_can_sense(dev, port))
		return CX_PORT_NONE;
	if (cx_mlx4_exec(to_cx_mlx4(dev), &cmd) || !cx_mlx4_is_one_type(cmd.out_value))
		return CX_PORT_NONE;
	return cmd.out_value;
}

int cx_mlx4_ports_plan(struct cx_dev *dev, u8 *types)
{
	const struct cx_port *port;

	cx_for_each_active_port(dev, port) {
		u8 *type = &types[port->number - 1];

		if (port->vfs && *type == CX_PORT_IB)
			return cx_refuse(dev, "port %u has virtual functions; first write 0 to sriov_numvfs",
					 port->number);
		if (*type != CX_PORT_AUTO)
			continue;
		if (!cx_mlx4_can_sense(dev, port))
			return cx_refuse(dev, "this card cannot sense the link type of port %u",
					 port->number);
		*type = port->type;
	}
	if (hweight_long(dev->active_ports) > 1 && types[0] != types[1] &&
	    !cx_mlx4_ports_may_differ(dev))
		return cx_refuse(dev, "this card needs both of its ports to have one type");
	return 0;
}

/* The port's type if it is to be sensed, and its ID. Firmware may know neither. */
static int cx_mlx4_query_extras(struct cx_dev *dev, const struct cx_port *port)
{
	struct cx_mlx4_page_name name = cx_mlx4_page_name("port_config", port->number);
	u8 type;
	int err;

	err = cx_mlx4_query_page(dev, name.text, (struct cx_mlx4_cmd) {
		.opcode = MLX4_CMD_MOD_STAT_CFG,
		.op_modifier = CONFIG_QUERY,
		.in_modifier = port->number << CONFIG_PORT_SHIFT,
		.quiet = true,
	});
	if (err == -ENOMEM || cx_dead(dev))
		return err;

	if (port->possible_types != CX_PORT_AUTO)
		return 0;
	type = cx_mlx4_sense_port(dev, port);
	name = cx_mlx4_page_name("sense_port", port->number);
	return cx_page_store(dev, name.text, &type, sizeof(type));
}

/* Follows QUERY_DEV_CAP, and ends with everything decoded. */
int cx_mlx4_ports_query(struct cx_dev *dev)
{
	struct cx_port *port;
	u32 number;
	int err;

	err = cx_mlx4_decode_port_count(dev);
	for (number = 1; !err && number <= dev->caps.num_ports; number++) {
		struct cx_mlx4_page_name name = cx_mlx4_page_name("query_port", number);

		err = cx_mlx4_query_page(dev, name.text, (struct cx_mlx4_cmd) {
			.opcode = MLX4_CMD_QUERY_PORT,
			.in_modifier = number,
		});
	}
	if (!err)
		err = cx_decode_caps(dev);
	for (number = 1; !err && (port = cx_port(dev, number)); number++) {
		if (port->type)
			err = cx_mlx4_query_extras(dev, port);
		else
			cx_warn(dev, "port %u is unused: firmware allows it no link type; set one with mstconfig\n",
				number);
	}
	if (err)
		return err;
	return cx_decode_caps(dev);
}

/* A port works without its mask, which only announces optional features. */
static void cx_mlx4_read_cap_mask(struct cx_mlx4_dev *mdev, struct cx_port *port)
{
	struct ib_smp smp = {
		.attr_id = IB_SMP_ATTR_PORT_INFO,
		.attr_mod = cpu_to_be32(port->number),
	};
	int err;

	err = cx_mlx4_smp_get(mdev, port->number, &smp);
	if (!err)
		port->default_cap_mask =
			get_unaligned_be32(smp.data + offsetof(struct ib_port_info, cap_mask));
	else if (!cx_dead(&mdev->dev))
		cx_warn(&mdev->dev, "port %u: cannot read its capability mask (%pe); using %#x\n",
			port->number, ERR_PTR(err), port->default_cap_mask);
}

/* The port's buffers are shared by its VLs, so a large MTU may leave fewer. */
static int cx_mlx4_configure_ib(struct cx_mlx4_dev *mdev, struct cx_port *port)
{
	struct cx_mlx4_ib_port_config config = {
		.cap_mask = cpu_to_be32(port->default_cap_mask),
	};
	u32 mtu = cx_port_ib_mtu(&mdev->dev, port);
	int err = -ENOMEM;
	u32 vls;

	for (vls = MOST_VLS; vls && (err == -ENOMEM || err == -ERANGE); vls /= 2) {
		config.flags = cpu_to_be32(SET_MTU | FIELD_PREP(MTU_CAP, mtu) |
					   SET_VLS | FIELD_PREP(VL_COUNT, vls));
		err = cx_mlx4_run(mdev, SET_PORT, port->number, CX_MLX4_IN(&config),
				  .op_modifier = MLX4_SET_PORT_IB_OPCODE, .quiet = vls > 1);
	}
	return err;
}

/* An InfiniBand link stays down after this, until its QP0 can receive. */
int cx_mlx4_ports_configure(struct cx_dev *dev)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(dev);
	struct cx_port *port;
	int err;

	cx_for_each_active_port(dev, port) {
		if (port->type != CX_PORT_IB)
			continue;
		cx_mlx4_read_cap_mask(mdev, port);
		err = cx_mlx4_configure_ib(mdev, port);
		if (err)
			return err;
	}
	return 0;
}
