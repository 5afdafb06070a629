// SPDX-License-Identifier: GPL-2.0
/* The node and its physical ports: management agents, frame size and modules. */
#include <rdma/ib_mad.h>

#include <connectx/mlx5/port.h>

#include "priv.h"

/* Newer firmware has a longer MCIA register, and takes this one too. */
#define MODULE_DATA_OFFSET	16
#define MODULE_DATA_BYTES	48
#define MODULE_ABSENT		3

/**
 * cx_mlx5_mad() - hand a MAD to the management agents in firmware
 * @mdev: the function
 * @port: its number
 * @flags: CX_MLX5_MAD_*
 * @request: the MAD
 * @reply: takes the answer, and may be @request
 */
int cx_mlx5_mad(struct cx_mlx5_dev *mdev, u8 port, u16 flags, const void *request,
		void *reply)
{
	u32 in[MLX5_ST_SZ_DW(mad_ifc_in)] = {};
	u32 out[MLX5_ST_SZ_DW(mad_ifc_out)];
	int err;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MAD_IFC, flags);
	MLX5_SET(mad_ifc_in, in, port, port);
	memcpy(MLX5_ADDR_OF(mad_ifc_in, in, mad), request, sizeof(struct ib_mad));
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (!err)
		memcpy(reply, MLX5_ADDR_OF(mad_ifc_out, out, response_mad_packet),
		       sizeof(struct ib_mad));
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_mad);

/**
 * cx_mlx5_node_desc_query() - read the node's description
 * @mdev: the function
 * @desc: takes %IB_DEVICE_NODE_DESC_MAX bytes
 */
int cx_mlx5_node_desc_query(struct cx_mlx5_dev *mdev, char *desc)
{
	return cx_mlx5_reg_read(mdev, MLX5_REG_NODE_DESC, desc, IB_DEVICE_NODE_DESC_MAX);
}
EXPORT_SYMBOL_GPL(cx_mlx5_node_desc_query);

/**
 * cx_mlx5_node_desc_set() - change the node's description
 * @mdev: the function
 * @desc: %IB_DEVICE_NODE_DESC_MAX bytes
 */
int cx_mlx5_node_desc_set(struct cx_mlx5_dev *mdev, const char *desc)
{
	char reg[IB_DEVICE_NODE_DESC_MAX];

	memcpy(reg, desc, sizeof(reg));
	return cx_mlx5_write(mdev, NODE_DESC, reg);
}
EXPORT_SYMBOL_GPL(cx_mlx5_node_desc_set);

/**
 * cx_mlx5_port_caps_set() - set PortInfo:CapabilityMask, on firmware without ib_virt
 * @mdev: the function
 * @port: the port
 * @cap_mask: the whole mask
 */
int cx_mlx5_port_caps_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 cap_mask)
{
	CX_MLX5_PORT_REG(pcap_reg, pcap, port);

	MLX5_SET(pcap_reg, pcap, port_capability_mask[0], cap_mask);
	return cx_mlx5_write(mdev, PCAP, pcap);
}
EXPORT_SYMBOL_GPL(cx_mlx5_port_caps_set);

int cx_mlx5_read_pmtu(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *pmtu)
{
	memset(pmtu, 0, MLX5_ST_SZ_BYTES(pmtu_reg));
	MLX5_SET(pmtu_reg, pmtu, local_port, port->number);
	return cx_mlx5_reg_read(mdev, MLX5_REG_PMTU, pmtu, MLX5_ST_SZ_BYTES(pmtu_reg));
}

/**
 * cx_mlx5_mtu_query() - read the MTU that a port runs with
 * @mdev: the function
 * @port: the port
 * @mtu: set to it, in bytes; on Ethernet, of a whole frame
 */
int cx_mlx5_mtu_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, u16 *mtu)
{
	u32 pmtu[MLX5_ST_SZ_DW(pmtu_reg)];
	int err = cx_mlx5_read_pmtu(mdev, port, pmtu);

	if (!err)
		*mtu = MLX5_GET(pmtu_reg, pmtu, oper_mtu);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_mtu_query);

/**
 * cx_mlx5_mtu_set() - set the longest frame of an Ethernet port
 * @mdev: the function
 * @port: the port
 * @mtu: in bytes, with headers and FCS
 */
int cx_mlx5_mtu_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u16 mtu)
{
	CX_MLX5_PORT_REG(pmtu_reg, pmtu, port);

	MLX5_SET(pmtu_reg, pmtu, admin_mtu, mtu);
	return cx_mlx5_write(mdev, PMTU, pmtu);
}
EXPORT_SYMBOL_GPL(cx_mlx5_mtu_set);

int cx_mlx5_module_number(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 *module)
{
	CX_MLX5_PORT_REG(pmlp_reg, pmlp, port);
	int err = cx_mlx5_read(mdev, PMLP, pmlp);

	*module = MLX5_GET(pmlp_reg, pmlp, lane0_module_mapping);
	return err;
}

/**
 * cx_mlx5_module_read() - read the memory of the module in a port
 * @mdev: the function
 * @port: the port
 * @i2c_address: of the module's device
 * @page: of its memory
 * @offset: in that page
 * @size: the bytes wanted
 * @data: takes them
 *
 * Return: the bytes read, which may be fewer; -ENODEV for an empty cage; or another errno.
 */
int cx_mlx5_module_read(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 i2c_address,
			u8 page, u16 offset, u16 size, u8 *data)
{
	u8 module;
	u8 mcia[MODULE_DATA_OFFSET + MODULE_DATA_BYTES] __aligned(4) = {};
	int err;

	err = cx_mlx5_module_number(mdev, port, &module);
	if (err)
		return err;

	size = min_t(u16, size, MODULE_DATA_BYTES);
	MLX5_SET(mcia_reg, mcia, module, module);
	MLX5_SET(mcia_reg, mcia, i2c_device_address, i2c_address);
	MLX5_SET(mcia_reg, mcia, page_number, page);
	MLX5_SET(mcia_reg, mcia, device_address, offset);
	MLX5_SET(mcia_reg, mcia, size, size);
	err = cx_mlx5_read(mdev, MCIA, mcia);
	if (err)
		return err;
	if (MLX5_GET(mcia_reg, mcia, status))
		return MLX5_GET(mcia_reg, mcia, status) == MODULE_ABSENT ? -ENODEV : -EIO;
	memcpy(data, mcia + MODULE_DATA_OFFSET, size);
	return size;
}
EXPORT_SYMBOL_GPL(cx_mlx5_module_read);

#define PCAM_REGISTER(name)	MLX5_GET(pcam_reg, pcam, port_access_reg_cap_mask.regs_5000_to_507f.name)
#define PCAM_FEATURE(name)	MLX5_GET(pcam_reg, pcam, feature_cap_mask.enhanced_features.name)
/* In byte 9 of the features. Linux 6.1 has no name for it. */
#define FEC_100G_PER_LANE	BIT(7)

/**
 * cx_mlx5_port_features() - ask what the physical port can do
 * @mdev: the function
 *
 * Return: bits of &enum cx_mlx5_port_feature. Firmware that will not say has the plain counters.
 */
u32 cx_mlx5_port_features(struct cx_mlx5_dev *mdev)
{
	u32 pcam[MLX5_ST_SZ_DW(pcam_reg)] = {};
	const u8 *features = MLX5_ADDR_OF(pcam_reg, pcam, feature_cap_mask);

	if (!MLX5_CAP_GEN(mdev, pcam_reg) || cx_mlx5_read(mdev, PCAM, pcam))
		return CX_MLX5_PORT_COUNTERS;
	return (PCAM_REGISTER(ppcnt) ? CX_MLX5_PORT_COUNTERS : 0) |
	       (PCAM_FEATURE(ppcnt_statistical_group) ? CX_MLX5_PORT_ERROR_COUNTERS : 0) |
	       (PCAM_FEATURE(per_lane_error_counters) ? CX_MLX5_PORT_LANE_COUNTERS : 0) |
	       (PCAM_REGISTER(pplm) ? CX_MLX5_PORT_FEC : 0) |
	       (PCAM_FEATURE(fec_50G_per_lane_in_pplm) ? CX_MLX5_PORT_FEC_50G_LANES : 0) |
	       (features[9] & FEC_100G_PER_LANE ? CX_MLX5_PORT_FEC_100G_LANES : 0) |
	       (PCAM_REGISTER(pbmc) && PCAM_REGISTER(pptb) ? CX_MLX5_PORT_BUFFERS : 0);
}
EXPORT_SYMBOL_GPL(cx_mlx5_port_features);
