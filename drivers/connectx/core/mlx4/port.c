// SPDX-License-Identifier: GPL-2.0
/* The node and its ports: management agents, GID tables and modules. */
#include <linux/slab.h>
#include <net/ipv6.h>
#include <rdma/ib_smi.h>

#include <connectx/mlx4/port.h>

#include "priv.h"

/* As op_modifiers of MAD_IFC. */
#define CX_MLX4_MAD_IGNORE_MKEY	BIT(0)
#define CX_MLX4_MAD_IGNORE_BKEY	BIT(1)
#define CX_MLX4_MAD_HAS_ORIGIN	BIT(2)

#define RESET_QKEY_VIOLATIONS	BIT(0)

/* The input of MAD_IFC: the packet, and where it came from. */
struct mad_request {
	struct ib_mad mad;
	__be32 qpn;
	u8 reserved0[4];
	__be32 source_qpn;
	u8 sl;
	u8 grh_and_path_bits;
	u8 reserved1[4];
	__be16 pkey_index;
	u8 reserved2[44];
	struct ib_grh grh;
};

#define ORIGIN_SL_SHIFT		4
#define ORIGIN_GRH		BIT(7)
#define ORIGIN_LID_SHIFT	16	/* in the in_modifier */

#define SET_NODE_DESC		1

/**
 * cx_mlx4_mad() - hand a MAD to the management agents in firmware
 * @mdev: the function
 * @port: its number
 * @flags: IB_MAD_IGNORE_*
 * @wc: how it arrived, or NULL if it is the host's own
 * @grh: its GRH, or NULL
 * @request: the MAD
 * @reply: takes the answer
 */
int cx_mlx4_mad(struct cx_mlx4_dev *mdev, u32 port, int flags, const struct ib_wc *wc,
		const struct ib_grh *grh, const void *request, void *reply)
{
	struct mad_request req = { .mad = *(const struct ib_mad *)request };
	struct cx_mlx4_cmd cmd = {
		.opcode = MLX4_CMD_MAD_IFC,
		.in_modifier = port,
		/* Anyone on the subnet can send a packet that firmware drops. */
		.quiet = wc,
		CX_MLX4_IN(&req),
		CX_MLX4_OUT((struct ib_mad *)reply),
	};

	if (flags & IB_MAD_IGNORE_MKEY)
		cmd.op_modifier |= CX_MLX4_MAD_IGNORE_MKEY;
	if (flags & IB_MAD_IGNORE_BKEY)
		cmd.op_modifier |= CX_MLX4_MAD_IGNORE_BKEY;

	if (wc) {
		cmd.op_modifier |= CX_MLX4_MAD_HAS_ORIGIN;
		cmd.in_modifier |= (u32)ib_lid_cpu16(wc->slid) << ORIGIN_LID_SHIFT;
		req.qpn = cpu_to_be32(wc->qp->qp_num);
		req.source_qpn = cpu_to_be32(wc->src_qp);
		req.sl = wc->sl << ORIGIN_SL_SHIFT;
		req.grh_and_path_bits = wc->dlid_path_bits |
					(wc->wc_flags & IB_WC_GRH ? ORIGIN_GRH : 0);
		req.pkey_index = cpu_to_be16(wc->pkey_index);
		if (grh)
			req.grh = *grh;
	}
	return cx_mlx4_exec(mdev, &cmd);
}
EXPORT_SYMBOL_GPL(cx_mlx4_mad);

int cx_mlx4_smp_get(struct cx_mlx4_dev *mdev, u32 port, struct ib_smp *smp)
{
	int err;

	ib_init_query_mad(smp);
	err = cx_mlx4_run(mdev, MAD_IFC, port, CX_MLX4_IN(smp), CX_MLX4_OUT(smp),
			  .op_modifier = CX_MLX4_MAD_IGNORE_MKEY | CX_MLX4_MAD_IGNORE_BKEY);
	if (err)
		return err;
	return smp->status ? -EIO : 0;
}

/**
 * cx_mlx4_node_desc_set() - have firmware tell the subnet manager of a new description
 * @mdev: the function
 * @desc: %IB_DEVICE_NODE_DESC_MAX bytes
 *
 * Old firmware refuses, which is not logged.
 */
int cx_mlx4_node_desc_set(struct cx_mlx4_dev *mdev, const char *desc)
{
	return cx_mlx4_run(mdev, SET_NODE, SET_NODE_DESC, .quiet = true,
			   .in = desc, .in_size = IB_DEVICE_NODE_DESC_MAX);
}
EXPORT_SYMBOL_GPL(cx_mlx4_node_desc_set);

/**
 * cx_mlx4_port_caps_set() - set an InfiniBand port's PortInfo:CapabilityMask
 * @mdev: the function
 * @port: its number
 * @cap_mask: the whole mask
 * @reset_qkey_violations: also clear that counter
 */
int cx_mlx4_port_caps_set(struct cx_mlx4_dev *mdev, u32 port, u32 cap_mask,
			  bool reset_qkey_violations)
{
	struct cx_mlx4_ib_port_config config = {
		.flags = cpu_to_be32(reset_qkey_violations ? RESET_QKEY_VIOLATIONS : 0),
		.cap_mask = cpu_to_be32(cap_mask),
	};

	return cx_mlx4_run(mdev, SET_PORT, port, .op_modifier = MLX4_SET_PORT_IB_OPCODE,
			   CX_MLX4_IN(&config));
}
EXPORT_SYMBOL_GPL(cx_mlx4_port_caps_set);

int cx_mlx4_set_eth_port(struct cx_mlx4_dev *mdev, u32 port, u8 what, const void *in,
			 size_t size)
{
	return cx_mlx4_run(mdev, SET_PORT, what << BITS_PER_BYTE | port,
			   .op_modifier = MLX4_SET_PORT_ETH_OPCODE, .in = in, .in_size = size);
}

/* An entry on firmware that has RoCE v2. Before that, it is the GID alone. */
struct typed_gid {
	union ib_gid gid;
	u8 reserved0[10];
	u8 is_ipv6;
	u8 version;			/* 0 for RoCE v1 */
	u8 reserved1[4];
};

/* The start of CONFIG_DEV's input. */
struct device_config {
	__be32 valid;
	u8 reserved[18];
	__be16 roce_udp_port;
};

#define VALID_ROCE_UDP_PORT	BIT(3)

/**
 * cx_mlx4_gids_set() - replace a RoCE port's GID table
 * @mdev: the function
 * @port: its number
 * @gids: every entry; an empty one is zeros
 */
int cx_mlx4_gids_set(struct cx_mlx4_dev *mdev, u32 port,
		     const struct cx_mlx4_gid gids[MLX4_MAX_PORT_GIDS])
{
	size_t size = mdev->caps.roce_v2 ? sizeof(struct typed_gid) : sizeof(union ib_gid);
	u8 what = mdev->caps.roce_v2 ? MLX4_SET_PORT_ROCE_ADDR : MLX4_SET_PORT_GID_TABLE;
	/* A removal must not fail, or the card would go on using the address. */
	void *table __free(kfree) = kmalloc_array(MLX4_MAX_PORT_GIDS, size,
						  GFP_KERNEL | __GFP_NOFAIL);

	for (unsigned int i = 0; i < MLX4_MAX_PORT_GIDS; i++) {
		struct typed_gid entry = { .gid = gids[i].gid };

		if (gids[i].v2) {
			entry.version = 2;
			entry.is_ipv6 = !ipv6_addr_v4mapped((const void *)&entry.gid);
		}
		memcpy(table + i * size, &entry, size);
	}
	if (cx_mlx4_sharing(mdev, port))
		return cx_mlx4_share_gids(cx_mlx4_sharing(mdev, port), port, table);
	return cx_mlx4_set_eth_port(mdev, port, what, table, MLX4_MAX_PORT_GIDS * size);
}
EXPORT_SYMBOL_GPL(cx_mlx4_gids_set);

/**
 * cx_mlx4_roce_v2_enable() - have the card take UDP packets for RoCE v2's port as its own
 * @mdev: the function
 */
int cx_mlx4_roce_v2_enable(struct cx_mlx4_dev *mdev)
{
	static const struct device_config config = {
		.valid = cpu_to_be32(VALID_ROCE_UDP_PORT),
		.roce_udp_port = cpu_to_be16(ROCE_V2_UDP_DPORT),
	};

	return cx_mlx4_run(mdev, CONFIG_DEV, 0, CX_MLX4_IN(&config));
}
EXPORT_SYMBOL_GPL(cx_mlx4_roce_v2_enable);

/* The data of a vendor's attribute, which reads the module in a port. */
struct module_read {
	u8 i2c_address;
	u8 page;
	__be16 offset;
	u8 reserved0[2];
	__be16 size;
	u8 reserved1[8];
	u8 data[48];
};

#define ATTR_MODULE	0xff60

/**
 * cx_mlx4_module_read() - read the memory of the module in a port
 * @mdev: the function
 * @port: its number
 * @i2c_address: of the module's device
 * @page: of its memory
 * @offset: in that page
 * @size: the bytes wanted
 * @data: takes them
 *
 * Return: the bytes read, which may be fewer, or an errno.
 */
int cx_mlx4_module_read(struct cx_mlx4_dev *mdev, u32 port, u8 i2c_address, u8 page, u16 offset,
			u16 size, u8 *data)
{
	struct ib_smp smp = { .attr_id = cpu_to_be16(ATTR_MODULE) };
	struct module_read *read = (void *)smp.data;
	int err;

	size = min_t(u16, size, sizeof(read->data));
	read->i2c_address = i2c_address;
	read->page = page;
	read->offset = cpu_to_be16(offset);
	read->size = cpu_to_be16(size);
	err = cx_mlx4_smp_get(mdev, port, &smp);
	if (err)
		return err;
	memcpy(data, read->data, size);
	return size;
}
EXPORT_SYMBOL_GPL(cx_mlx4_module_read);
