// SPDX-License-Identifier: GPL-2.0
/*
 * An mlx5 port describes itself in one of three ways. Connect-IB and early
 * firmware answer subnet management packets. Firmware with ib_virt has a vport
 * context and port registers, which also serve functions that may not send such
 * packets. An Ethernet port has the registers and a NIC vport context.
 */
#include <linux/slab.h>
#include <rdma/ib_smi.h>

#include <connectx/mlx5/port.h>

#include "priv.h"

static int cx_mlx5_read_pvlc(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *pvlc)
{
	memset(pvlc, 0, MLX5_ST_SZ_BYTES(pvlc_reg));
	MLX5_SET(pvlc_reg, pvlc, local_port, port->number);
	return cx_mlx5_reg_read(mdev, MLX5_REG_PVLC, pvlc, MLX5_ST_SZ_BYTES(pvlc_reg));
}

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
	void *out __free(kfree) = kmalloc(LARGEST_ANSWER, GFP_KERNEL);
	struct cx_port *port;
	int err;

	if (!out)
		return -ENOMEM;
	cx_for_each_active_port(dev, port) {
		err = cx_mlx5_read_port(to_cx_mlx5(dev), port, out);
		if (err)
			return err;
	}
	return cx_decode_caps(dev);
}
