// SPDX-License-Identifier: GPL-2.0
/*
 * An mlx5 port describes itself in one of three ways. Connect-IB and early
 * firmware answer subnet management packets. Firmware with ib_virt has a vport
 * context and port registers, which also serve functions that may not send such
 * packets. An Ethernet port has the registers and a NIC vport context.
 */
#include <linux/slab.h>
#include <rdma/ib_smi.h>

#include "priv.h"

int cx_mlx5_read_ptys(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *ptys)
{
	memset(ptys, 0, MLX5_ST_SZ_BYTES(ptys_reg));
	MLX5_SET(ptys_reg, ptys, local_port, port->number);
	MLX5_SET(ptys_reg, ptys, proto_mask,
		 port->type == CX_PORT_IB ? MLX5_PTYS_IB : MLX5_PTYS_EN);
	return cx_mlx5_reg_read(mdev, MLX5_REG_PTYS, ptys, MLX5_ST_SZ_BYTES(ptys_reg));
}
EXPORT_SYMBOL_GPL(cx_mlx5_read_ptys);

int cx_mlx5_read_pmtu(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *pmtu)
{
	memset(pmtu, 0, MLX5_ST_SZ_BYTES(pmtu_reg));
	MLX5_SET(pmtu_reg, pmtu, local_port, port->number);
	return cx_mlx5_reg_read(mdev, MLX5_REG_PMTU, pmtu, MLX5_ST_SZ_BYTES(pmtu_reg));
}
EXPORT_SYMBOL_GPL(cx_mlx5_read_pmtu);

static int cx_mlx5_read_pvlc(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *pvlc)
{
	memset(pvlc, 0, MLX5_ST_SZ_BYTES(pvlc_reg));
	MLX5_SET(pvlc_reg, pvlc, local_port, port->number);
	return cx_mlx5_reg_read(mdev, MLX5_REG_PVLC, pvlc, MLX5_ST_SZ_BYTES(pvlc_reg));
}

int cx_mlx5_read_vport(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *out)
{
	u32 in[MLX5_ST_SZ_DW(query_hca_vport_context_in)] = {};

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_HCA_VPORT_CONTEXT, 0);
	MLX5_SET(query_hca_vport_context_in, in, port_num,
		 cx_mlx5_port_field(mdev, port->number));
	return cx_mlx5_run(mdev, in, sizeof(in), out,
			   MLX5_ST_SZ_BYTES(query_hca_vport_context_out));
}
EXPORT_SYMBOL_GPL(cx_mlx5_read_vport);

int cx_mlx5_read_nic_vport(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *out)
{
	return cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT, 0, out,
			     MLX5_ST_SZ_BYTES(query_nic_vport_context_out));
}
EXPORT_SYMBOL_GPL(cx_mlx5_read_nic_vport);

/*
 * A ConnectX-4 Lx that was taken down and started again without a reset is
 * reported to accept the switch, and leave it off.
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

static int cx_mlx5_read_port_info(struct cx_mlx5_dev *mdev, const struct cx_port *port,
				  void *out)
{
	struct ib_smp *smp = memset(out, 0, sizeof(*smp));
	int err;

	ib_init_query_mad(smp);
	smp->attr_id = IB_SMP_ATTR_PORT_INFO;
	smp->attr_mod = cpu_to_be32(port->number);
	err = cx_mlx5_mad(mdev, port->number, CX_MLX5_MAD_IGNORE_MKEY | CX_MLX5_MAD_IGNORE_BKEY,
			  smp, smp);
	if (!err && smp->status)
		return cx_refuse(&mdev->dev, "PortInfo of port %u has status %#x, allowed 0",
				 port->number, be16_to_cpu(smp->status));
	return err;
}

enum { BY_MAD = BIT(0), BY_VPORT = BIT(1), BY_NIC_VPORT = BIT(2) };

#define PART(layout, field)	.offset = MLX5_BYTE_OFF(layout, field), \
				.size = MLX5_FLD_SZ_BYTES(layout, field)
#define WHOLE(layout)		.size = MLX5_ST_SZ_BYTES(layout)
#define LARGEST_ANSWER		MLX5_ST_SZ_BYTES(query_hca_vport_context_out)

static const struct port_page {
	const char *name;
	int (*read)(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *out);
	u8 ways;
	u16 offset;		/* of the page in the answer */
	u16 size;
	bool optional;		/* decoding has values for a port that refuses it */
} port_pages[] = {
	{ "port_info", cx_mlx5_read_port_info, BY_MAD,
	  offsetof(struct ib_smp, data), IB_SMP_DATA_SIZE },
	{ "vport", cx_mlx5_read_vport, BY_VPORT,
	  PART(query_hca_vport_context_out, hca_vport_context) },
	{ "nic_vport", cx_mlx5_read_nic_vport, BY_NIC_VPORT,
	  PART(query_nic_vport_context_out, nic_vport_context) },
	{ "ptys", cx_mlx5_read_ptys, BY_VPORT, WHOLE(ptys_reg) },
	{ "pmtu", cx_mlx5_read_pmtu, BY_VPORT | BY_NIC_VPORT, WHOLE(pmtu_reg), .optional = true },
	{ "pvlc", cx_mlx5_read_pvlc, BY_VPORT, WHOLE(pvlc_reg) },
};

static int cx_mlx5_read_port(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *out)
{
	u8 way = port->type == CX_PORT_ETH ? BY_NIC_VPORT :
		 MLX5_CAP_GEN(mdev, ib_virt) ? BY_VPORT : BY_MAD;
	char name[CX_PAGE_NAME_LEN];
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(port_pages) && !err; i++) {
		const struct port_page *page = &port_pages[i];

		if (!(page->ways & way))
			continue;
		snprintf(name, sizeof(name), "port%u.%s", port->number, page->name);
		err = page->read(mdev, port, out);
		if (!err)
			err = cx_page_store(&mdev->dev, name, out + page->offset, page->size);
		else if (page->optional && !cx_dead(&mdev->dev))
			err = 0;
	}
	return err;
}

int cx_mlx5_ports_read(struct cx_dev *dev)
{
	void *out = kmalloc(LARGEST_ANSWER, GFP_KERNEL);
	struct cx_port *port;
	int err = 0;

	if (!out)
		return -ENOMEM;
	cx_for_each_active_port(dev, port)
		err = err ?: cx_mlx5_read_port(to_cx_mlx5(dev), port, out);
	kfree(out);
	return err ?: cx_decode_caps(dev);
}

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
