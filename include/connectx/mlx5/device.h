/* SPDX-License-Identifier: GPL-2.0 */
/* An mlx5 function, its capabilities and its doorbell pages. */
#ifndef CONNECTX_MLX5_DEVICE_H
#define CONNECTX_MLX5_DEVICE_H

#include <linux/mlx5/device.h>
#include <linux/mlx5/doorbell.h>
#include <linux/mlx5/driver.h>

#include <connectx/device.h>
#include <connectx/dma.h>
#include <connectx/event.h>

/* Firmware numbers queues, keys and domains with this many bits. */
#define CX_MLX5_NUMBER_MASK	GENMASK(23, 0)

/* The part of a capability page that has any fields. */
struct cx_mlx5_cap_page {
	u32 cur[MLX5_ST_SZ_DW(cmd_hca_cap)];
};

/* What the vport context says of a port; without one, @has_smi alone is set. */
struct cx_mlx5_port {
	u64 node_guid;
	u64 system_guid;
	u32 writable_caps;	/* of PortInfo:CapabilityMask */
	u8 has_smi;
	u8 needs_grh;
	u8 planes;		/* 0 unless the card is multi-plane */
	u8 inline_mode;		/* of Ethernet: enum mlx5_inline_modes */
};

/* Capabilities that only this family has, checked like struct cx_caps. */
struct cx_mlx5_caps {
	/* For MLX5_CAP_GEN(), _ETH(), _ATOMIC() and _ROCE(). Absent pages are zero. */
	const struct cx_mlx5_cap_page *hca[MLX5_CAP_ROCE + 1];

	u32 vendor_id;
	u32 uars_per_page;
	u8 cqe_version;
	u8 no_page_requests;
	u8 multiplane;
	u8 has_end_key;		/* firmware names the key that ends a scatter list */
	u8 relaxed_reads;
	u8 relaxed_reads_if_pci;
	/* What may fault. From bit 5 down: send, receive, write, read, atomic, SRQ receive. */
	struct {
		u8 rc, uc, ud, xrc;
	} paged;
	u8 faults_by_memory;	/* in the newer scheme, which the driver does not serve */
	struct {
		u64 start;	/* of its window in BAR 0 */
		u32 size;	/* of that window */
		u32 most;	/* bytes in one allocation */
		u8 log_most_alignment;
	} memic;
	u8 chains_tables;	/* the flow tables of processes can precede the netdev's */
	u8 passes_frames_on;	/* a rule may lead to a TIR and to another table */
	u8 log_flow_table_size;
	struct cx_mlx5_port port[CX_MAX_PORTS];
};

/* One system page of doorbells. */
struct cx_mlx5_uar {
	u16 uid;
	u32 number;
	phys_addr_t address;
};

struct cx_mlx5_dev {
	struct cx_dev dev;
	struct cx_mlx5_caps caps;
	u8 issi;			/* interface step: 0 or 1 */
	struct cx_mlx5_uar uar;		/* the kernel's own */
	void __iomem *doorbells;	/* its mapping */
	struct page *clock_info;	/* a struct mlx5_ib_clock_info, if caps.clock_khz */
};

static inline struct cx_mlx5_dev *to_cx_mlx5(struct cx_dev *dev)
{
	return container_of(dev, struct cx_mlx5_dev, dev);
}

static inline const struct cx_mlx5_port *cx_mlx5_port(const struct cx_mlx5_dev *mdev,
						      const struct cx_port *port)
{
	return &mdev->caps.port[port->number - 1];
}

int cx_mlx5_uar_alloc(struct cx_mlx5_dev *mdev, struct cx_mlx5_uar *uar);
void cx_mlx5_uar_free(struct cx_mlx5_dev *mdev, const struct cx_mlx5_uar *uar);

#endif
