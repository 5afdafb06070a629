/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ConnectX to ConnectX-3 Pro: firmware commands, and the objects that every
 * client needs. On these cards the host, not firmware, numbers each object and
 * provides the memory that holds its context.
 */
#ifndef CONNECTX_MLX4_H
#define CONNECTX_MLX4_H

#include <linux/mlx4/cmd.h>
#include <linux/mlx4/cq.h>
#include <linux/mlx4/device.h>
#include <linux/mlx4/qp.h>

#include <connectx/device.h>
#include <connectx/dma.h>
#include <connectx/event.h>

struct ib_smp;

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
};

/* What clients need to know beyond struct cx_caps. */
struct cx_mlx4_caps {
	struct cx_mlx4_range range[CX_MLX4_KINDS];
	u32 special_qps;		/* the number of the first */
	u32 plain_srq_domain;		/* an XRC domain that no QP is in */
	u32 uar_bytes;			/* the BlueFlame pages follow in BAR 2 */
	u32 bf_regs_per_page;
	u32 counters;
	u16 static_rates;		/* a bit for each rate code */
	u8 host_fills_cq;		/* a new CQ may be prepared by the host */
	u8 port_diagnostics;		/* DIAG_RPRT tells the ports apart */

	struct cx_mlx4_port_caps port[MLX4_MAX_PORTS];
	u8 roce_v2;
	u8 steers_by_group;		/* frames go where the group table says */
	u8 checks_loopback;		/* a QP can refuse its own counter's multicast */
	u8 ets;
	u8 pause_counters;
	u8 takes_user_mac;		/* firmware passes it on to a BMC */
};

struct cx_mlx4_dev {
	struct cx_dev dev;
	struct cx_mlx4_caps caps;
	u32 kernel_uar;
	void __iomem *kernel_doorbells;
};

#define to_cx_mlx4(p)	container_of(p, struct cx_mlx4_dev, dev)

/*
 * One firmware command. @in and @out are ordinary memory, at most
 * MLX4_MAILBOX_SIZE each. Without them the command takes @in_value and answers
 * in @out_value.
 */
struct cx_mlx4_cmd {
	u16 opcode;
	u8 op_modifier;
	bool quiet;			/* a refusal is expected, so not logged */
	bool insist;			/* retry for lack of resources too */
	bool idle;			/* slow, and its wait is no load on the host */
	u32 in_modifier;
	u64 in_value;
	u64 out_value;
	const void *in;
	void *out;
	u16 in_size;
	u16 out_size;
};

#define CX_MLX4_IN(p)	.in = (p), .in_size = sizeof(*(p))
#define CX_MLX4_OUT(p)	.out = (p), .out_size = sizeof(*(p))

/* As the op_modifier of a command that takes an object back: no output wanted. */
#define CX_MLX4_DISCARD	1

/*
 * Sleeps, and retries while firmware answers "busy". Allocates nothing, so it
 * fails only if the card does or refuses.
 */
int cx_mlx4_exec(struct cx_mlx4_dev *mdev, struct cx_mlx4_cmd *cmd);

/* Runs MLX4_CMD_@op on @number; what follows sets other members. */
#define cx_mlx4_run(mdev, op, number, ...) \
	cx_mlx4_exec(mdev, &(struct cx_mlx4_cmd) { \
		.opcode = MLX4_CMD_##op, .in_modifier = (number), __VA_ARGS__ })

/* The same, for a command that must succeed before memory may be freed. */
#define cx_mlx4_run_or_reset(mdev, op, number, ...) \
	cx_reset_on_error(&(mdev)->dev,             \
			  cx_mlx4_run(mdev, op, number, .insist = true, __VA_ARGS__), #op)

/* A free number, with memory behind its context. -ENOMEM if all are taken. */
int cx_mlx4_res_alloc(struct cx_mlx4_dev *mdev, enum cx_mlx4_kind kind, u32 *number);
void cx_mlx4_res_free(struct cx_mlx4_dev *mdev, enum cx_mlx4_kind kind, u32 number);

/* How a context names the doorbell page @uar. */
static inline u32 cx_mlx4_uar_id(u32 uar)
{
	return uar << (PAGE_SHIFT - CX_MLX4_PAGE_SHIFT);
}

static inline phys_addr_t cx_mlx4_uar_address(struct cx_mlx4_dev *mdev, u32 uar)
{
	return pci_resource_start(mdev->dev.pdev, 2) + ((u64)uar << PAGE_SHIFT);
}

/*
 * Each port has two traffic counters, one of them for RoCE alone. The card's
 * last counter counts nothing, and stands in for one that it lacks.
 */
static inline u8 cx_mlx4_port_counter(const struct cx_mlx4_dev *mdev, u32 port, bool roce)
{
	return min(port + (roce ? MLX4_MAX_PORTS : 0), mdev->caps.counters) - 1;
}

/* A run of entries in the memory translation table: a buffer's page list. */
struct cx_mlx4_mtt {
	unsigned long first;
	unsigned long count;		/* 0 if there is none */
	unsigned int page_shift;
};

int cx_mlx4_mtt_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt,
		       struct cx_pages *pages);
void cx_mlx4_mtt_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt);

/*
 * How every queue's context names its ring: the page size in the first byte,
 * and the list's offset in the table in the last five.
 */
static inline __be64 cx_mlx4_mtt_word(const struct cx_mlx4_mtt *mtt)
{
	return cpu_to_be64((u64)(mtt->page_shift - CX_MLX4_PAGE_SHIFT) << 56 |
			   mtt->first * sizeof(__be64));
}

enum cx_mlx4_mpt_type {
	CX_MLX4_MPT_PHYSICAL,	/* all of bus address space */
	CX_MLX4_MPT_REGION,	/* @length bytes at @iova, in @pages */
	CX_MLX4_MPT_FAST,	/* for a WQE to fill, with up to @max_pages */
	CX_MLX4_MPT_WINDOW_1,
	CX_MLX4_MPT_WINDOW_2,
};

struct cx_mlx4_mpt_attr {
	enum cx_mlx4_mpt_type type;
	u32 pd;
	u32 access;			/* MLX4_PERM_* */
	u32 max_pages;
	u64 iova;
	u64 length;
	struct cx_pages *pages;
};

struct cx_mlx4_mpt {
	u32 key;
	bool open;			/* the card holds its entry */
	struct cx_mlx4_mtt mtt;
};

int cx_mlx4_mpt_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key,
		       const struct cx_mlx4_mpt_attr *attr);
/*
 * Gives a region another PD and access under the same key and pages. While a
 * window is bound, nothing changes. After any other failure the key opens nothing.
 */
int cx_mlx4_mpt_change(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key,
		       const struct cx_mlx4_mpt_attr *attr);
/* Fails only with -EBUSY, while a window is bound to the region. */
int cx_mlx4_mpt_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key);

/* What each entry of a new CQ holds. */
#define CX_MLX4_CQ_FILL	0xcc
/* The card takes an arming with number 0 for one that it has seen. */
#define CX_MLX4_FIRST_ARM_SN	1

struct cx_mlx4_cq_attr {
	struct cx_pages *pages;
	u32 entries;
	dma_addr_t db;
	u32 uar;
	struct cx_eq *eq;
	bool filled;			/* only if caps.host_fills_cq */
};

struct cx_mlx4_cq {
	u32 number;
	struct cx_mlx4_mtt mtt;
};

int cx_mlx4_cq_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq,
		      const struct cx_mlx4_cq_attr *attr);
void cx_mlx4_cq_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq);
int cx_mlx4_cq_resize(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq, u32 entries,
		      struct cx_pages *pages);
int cx_mlx4_cq_moderate(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq,
			u16 count, u16 usecs);

/* Where a CQE or EQE lies in an entry of @size bytes: first, unless there are 64. */
static inline u32 cx_mlx4_entry_offset(u32 size)
{
	return size == 64 ? sizeof(struct mlx4_cqe) : 0;
}

static inline const struct mlx4_cqe *cx_mlx4_cqe(const void *entry, u32 size)
{
	return entry + cx_mlx4_entry_offset(size);
}

static inline bool cx_mlx4_checksums_ok(const struct mlx4_cqe *cqe)
{
	u16 status = be16_to_cpu(cqe->status);

	return (status & MLX4_CQE_STATUS_IPOK) &&
	       (status & (MLX4_CQE_STATUS_TCP | MLX4_CQE_STATUS_UDP)) &&
	       cqe->checksum == cpu_to_be16(U16_MAX);
}

static inline void cx_mlx4_ring_cq(struct cx_mlx4_dev *mdev, u32 cq, u32 command, u32 index)
{
	cx_ring64(mdev->kernel_doorbells + 0x20, command | cq, index);
}

/* The input and output of the commands on a QP. */
struct cx_mlx4_qp_mailbox {
	__be32 optional;		/* MLX4_QP_OPTPAR_* */
	u8 reserved[4];
	struct mlx4_qp_context context;
};

/* Where a field shares a member of struct mlx4_qp_context. */
#define CX_MLX4_QP_STATE		GENMASK(31, 28)
#define CX_MLX4_QP_SERVICE	GENMASK(23, 16)
#define CX_MLX4_QP_ON_ETHERNET	BIT(0)		/* in a path's ackto */
/* The schedule queue says which port a path sends on, and with what priority. */
#define CX_MLX4_SCHEDULE_DATA	0x83
#define CX_MLX4_SCHEDULE_PORT	BIT(6)

/* The card fetches a send queue in pieces of this size, and this far ahead. */
#define CX_MLX4_FETCH_SIZE	64
#define CX_MLX4_FETCH_AHEAD	2048
#define CX_MLX4_SEG_SIZE		16
#define CX_MLX4_WQE_OWNER	BIT(31)

/* How a context describes a queue of @entries, each of 1 << @shift bytes. */
static inline u8 cx_mlx4_queue_size(u32 entries, unsigned int shift)
{
	return ilog2(entries) << 3 | (shift - ilog2(CX_MLX4_SEG_SIZE));
}

static inline void cx_mlx4_qp_set_ring(struct mlx4_qp_context *context,
				       const struct cx_mlx4_mtt *mtt)
{
	*(__be64 *)&context->log_page_size = cx_mlx4_mtt_word(mtt);
}

static inline int cx_mlx4_qp_reset(struct cx_mlx4_dev *mdev, u32 qpn)
{
	/* This op_modifier needs no mailbox, and takes the QP from any state. */
	return cx_mlx4_run(mdev, 2RST_QP, qpn, .op_modifier = 2, .insist = true);
}

/* Writes the first word of a WQE's segment, which may be that of a piece too. */
static inline void cx_mlx4_finish_segment(__be32 *word, u32 value)
{
	if (IS_ALIGNED((unsigned long)word, CX_MLX4_FETCH_SIZE))
		cx_publish(word, value);
	else
		*word = cpu_to_be32(value);
}

static inline void cx_mlx4_ring_sq(struct cx_mlx4_dev *mdev, u32 qpn)
{
	cx_ring32(mdev->kernel_doorbells + 0x14, qpn << 8);
}

#define CX_MLX4_GID_SIZE	16

/* With MLX4_PROT_ETH, these bytes of a GID hold a port, an mlx4_steer_type and a MAC. */
#define CX_MLX4_GID_PORT	5
#define CX_MLX4_GID_KIND	7
#define CX_MLX4_GID_KIND_SHIFT	1
#define CX_MLX4_GID_ADDRESS	10

int cx_mlx4_mcg_attach(struct cx_mlx4_dev *mdev, enum mlx4_protocol protocol,
		       const u8 *gid, u32 qpn, bool block_loopback);
int cx_mlx4_mcg_detach(struct cx_mlx4_dev *mdev, enum mlx4_protocol protocol,
		       const u8 *gid, u32 qpn);
/* Gives @qpn, if @on, all frames of one kind on @port, whether a group matches or not. */
int cx_mlx4_mcg_default(struct cx_mlx4_dev *mdev, u32 port, enum mlx4_steer_type kind,
			u32 qpn, bool on);

/* Enters a MAC address or VLAN ID, or shares its entry. Returns the index. */
int cx_mlx4_l2_get(struct cx_mlx4_dev *mdev, u32 port, enum cx_mlx4_l2_kind kind, u64 value);
void cx_mlx4_l2_put(struct cx_mlx4_dev *mdev, u32 port, enum cx_mlx4_l2_kind kind, u32 index);

/* SET_PORT on an Ethernet port. @what is one of MLX4_SET_PORT_*. */
int cx_mlx4_set_eth_port(struct cx_mlx4_dev *mdev, u32 port, u8 what, const void *in,
			 size_t size);

/* The input of SET_PORT on an InfiniBand port. */
struct cx_mlx4_ib_port_config {
	__be32 flags;
	__be32 cap_mask;
};

#define CX_MLX4_PORT_RESET_QKEY_VIOLATIONS	BIT(0)

/* As op_modifiers of MAD_IFC. */
#define CX_MLX4_MAD_IGNORE_MKEY	BIT(0)
#define CX_MLX4_MAD_IGNORE_BKEY	BIT(1)
#define CX_MLX4_MAD_HAS_ORIGIN	BIT(2)

/* Gets an attribute from the port's own agent. @smp has its ID and any data. */
int cx_mlx4_smp_get(struct cx_mlx4_dev *mdev, u32 port, struct ib_smp *smp);

#endif
