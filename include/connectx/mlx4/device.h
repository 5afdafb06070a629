/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function of ConnectX to ConnectX-3 Pro. On these cards the host, not firmware,
 * numbers each object and provides the memory that holds its context.
 */
#ifndef CONNECTX_MLX4_DEVICE_H
#define CONNECTX_MLX4_DEVICE_H

#include <linux/mlx4/cmd.h>
#include <linux/mlx4/cq.h>
#include <linux/mlx4/device.h>

#include <connectx/device.h>
#include <connectx/dma.h>
#include <connectx/event.h>

/* The card counts in pages of this size, whatever the host's are. */
#define CX_MLX4_PAGE_SHIFT	12
#define CX_MLX4_PAGE_SIZE	(1 << CX_MLX4_PAGE_SHIFT)

/* In the number of an XRC target QP, by which libmlx4 knows its completions. */
#define CX_MLX4_QPN_XRC		BIT(23)
#define CX_MLX4_NUMBER_MASK	GENMASK(23, 0)

enum cx_mlx4_kind {
	CX_MLX4_QP,
	CX_MLX4_CQ,
	CX_MLX4_SRQ,
	CX_MLX4_EQ,
	CX_MLX4_MPT,
	CX_MLX4_PD,
	CX_MLX4_XRCD,
	CX_MLX4_UAR,		/* a host page of doorbells */
	CX_MLX4_AMGM,		/* a multicast entry outside the hash table */
	CX_MLX4_COUNTER,		/* of the traffic of the QPs that name it */
	CX_MLX4_KINDS
};

/* The numbers that can be handed out: from @first, and below @end. */
struct cx_mlx4_range {
	u32 first;
	u32 end;
};

/* An Ethernet port's tables of source addresses, which paths name by index. */
enum cx_mlx4_l2_kind {
	CX_MLX4_MACS,
	CX_MLX4_VLANS,
	CX_MLX4_L2_KINDS
};

struct cx_mlx4_port_caps {
	u32 l2_entries[CX_MLX4_L2_KINDS];
	u8 traffic_classes;
	u8 counter[2];			/* of its traffic; the second is RoCE's alone */
	/* A virtual function's QP1 is a UD QP, which talks to one of the physical function's. */
	u32 qp1_proxy;
	u32 qp1_tunnel;
};

/* What clients need to know beyond struct cx_caps. */
struct cx_mlx4_caps {
	struct cx_mlx4_range range[CX_MLX4_KINDS];
	u32 special_qps;		/* the number of the first */
	u32 plain_srq_domain;		/* an XRC domain that no QP is in */
	u32 uar_bytes;			/* the BlueFlame pages follow in BAR 2 */
	u8 uar_order;			/* a doorbell page has 4 KiB << this */
	u32 bf_regs_per_page;
	u32 counters;
	u16 static_rates;		/* a bit for each rate code */
	u8 host_fills_cq;		/* a new CQ may be prepared by the host */
	u8 port_diagnostics;		/* DIAG_RPRT tells the ports apart */

	struct cx_mlx4_port_caps port[MLX4_MAX_PORTS];
	u8 switched;			/* functions share the ports, and reach each other */
	u8 roce_v2;
	u8 steers_by_group;		/* frames go where the group table says */
	u8 checks_loopback;		/* a QP can refuse its own counter's multicast */
	u8 ets;
	u8 pause_counters;
	u8 link_modes;			/* it has the PTYS register */
	u8 beacon;
	u8 rss_toeplitz;
	u8 rss_udp;
	u32 rss_queues;			/* the most that one RSS QP spreads over */
	u8 takes_user_mac;		/* firmware passes it on to a BMC */
};

struct cx_mlx4_dev {
	struct cx_dev dev;
	struct cx_mlx4_caps caps;
	u32 kernel_uar;
	void __iomem *kernel_doorbells;
	phys_addr_t timer_address;	/* 0 unless processes may map its page */
};

#define to_cx_mlx4(p)	container_of(p, struct cx_mlx4_dev, dev)

int cx_mlx4_res_alloc(struct cx_mlx4_dev *mdev, enum cx_mlx4_kind kind, u32 *number);
int cx_mlx4_qp_range_alloc(struct cx_mlx4_dev *mdev, u32 count, u32 *first);
void cx_mlx4_qp_range_free(struct cx_mlx4_dev *mdev, u32 first, u32 count);
int cx_mlx4_raw_qp_alloc(struct cx_mlx4_dev *mdev, u32 *number);
void cx_mlx4_res_free(struct cx_mlx4_dev *mdev, enum cx_mlx4_kind kind, u32 number);

/* How a context names the doorbell page @uar. */
static inline u32 cx_mlx4_uar_id(const struct cx_mlx4_caps *caps, u32 uar)
{
	return uar << (PAGE_SHIFT - CX_MLX4_PAGE_SHIFT - caps->uar_order);
}

static inline phys_addr_t cx_mlx4_uar_address(struct cx_mlx4_dev *mdev, u32 uar)
{
	return pci_resource_start(mdev->dev.pdev, 2) + ((u64)uar << PAGE_SHIFT);
}

/* Where a CQE or EQE lies in an entry of @size bytes: first, unless there are 64. */
static inline u32 cx_mlx4_entry_offset(u32 size)
{
	return size == 64 ? sizeof(struct mlx4_cqe) : 0;
}

#endif
