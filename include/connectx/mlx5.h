/* SPDX-License-Identifier: GPL-2.0 */
/* An mlx5 function: its commands, and the objects that its clients share. */
#ifndef CONNECTX_MLX5_H
#define CONNECTX_MLX5_H

#include <linux/mlx5/cq.h>
#include <linux/mlx5/device.h>
#include <linux/mlx5/doorbell.h>
#include <linux/mlx5/driver.h>
#include <linux/mlx5/qp.h>

#include <connectx/device.h>
#include <connectx/dma.h>
#include <connectx/event.h>

/* Firmware numbers queues, keys and domains with this many bits. */
#define CX_MLX5_NUMBER_MASK		GENMASK(23, 0)
/* In a key that is not tied to one QP. */
#define CX_MLX5_ANY_QP		CX_MLX5_NUMBER_MASK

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
	struct cx_mlx5_port port[CX_MAX_PORTS];
};

/* One system page of doorbells. */
struct cx_mlx5_uar {
	u32 number;
	phys_addr_t address;
};

struct cx_mlx5_dev {
	struct cx_dev dev;
	struct cx_mlx5_caps caps;
	u8 issi;			/* interface step: 0 or 1 */
	bool tables_by_index;		/* firmware gives no whole GID or P_Key table */
	struct cx_mlx5_uar uar;		/* the kernel's own */
	void __iomem *doorbells;	/* its mapping */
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

/* Commands name a port only on a function that has several. */
static inline u8 cx_mlx5_port_field(const struct cx_mlx5_dev *mdev, u8 port)
{
	return mdev->dev.caps.num_ports > 1 ? port : 0;
}

struct cx_mlx5_cmd {
	const void *in;
	size_t in_size;
	/* These addresses follow @in, then zeros up to a multiple of @pad. */
	struct cx_pages *pages;
	u64 page_flags;
	unsigned int pad;
	void *out;
	size_t out_size;
	bool quiet;		/* a refusal is expected, so do not log it */
};

/*
 * Runs a command and sleeps until it is answered, and retries while the answer is
 * "busy". Both parts are at least 16 bytes, and do not overlap. After an error,
 * @out starts with firmware's status, or with zero if there was no answer.
 */
int cx_mlx5_exec(struct cx_mlx5_dev *mdev, const struct cx_mlx5_cmd *cmd);

static inline int cx_mlx5_run(struct cx_mlx5_dev *mdev, const void *in, size_t in_size,
			      void *out, size_t out_size)
{
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = in_size, .out = out, .out_size = out_size,
	};

	return cx_mlx5_exec(mdev, &cmd);
}

/* Every command starts alike. */
static inline void cx_mlx5_set_opcode(void *in, u16 opcode, u16 modifier)
{
	MLX5_SET(nop_in, in, opcode, opcode);
	MLX5_SET(nop_in, in, op_mod, modifier);
}

/*
 * For the many commands whose whole answer is an object's number, or nothing:
 * @pages and @number may be NULL.
 */
int cx_mlx5_create(struct cx_mlx5_dev *mdev, const void *in, size_t in_size,
		   struct cx_pages *pages, u32 *number);

static inline int cx_mlx5_command(struct cx_mlx5_dev *mdev, const void *in, size_t size)
{
	return cx_mlx5_create(mdev, in, size, NULL, NULL);
}

/* For commands that take no input, or only an object's number. */
int cx_mlx5_alloc(struct cx_mlx5_dev *mdev, u16 opcode, u32 *number);
int cx_mlx5_run_on(struct cx_mlx5_dev *mdev, u16 opcode, u32 number);
int cx_mlx5_query(struct cx_mlx5_dev *mdev, u16 opcode, u32 number, void *out,
		  size_t out_size);
/* Afterwards the card cannot reach the object's memory, whatever happened. */
void cx_mlx5_destroy_or_reset(struct cx_mlx5_dev *mdev, u16 opcode, u32 number);

/* Queue contexts count page sizes from 4 KiB. */
static inline u32 cx_mlx5_log_page_size(const struct cx_pages *pages)
{
	return pages->shift - MLX5_ADAPTER_PAGE_SHIFT;
}

struct cx_mlx5_cq_attr {
	struct cx_pages *pages;
	const struct cx_db *db;
	u32 entries;
	u32 cqe_size;
	u32 uar;
	const struct cx_eq *eq;
	bool ignore_overrun;
	bool padded;		/* the card writes all 128 bytes of each entry */
};

int cx_mlx5_cq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_cq_attr *attr, u32 *number);
/* Writes only the ring's geometry: @pages, @entries, @cqe_size and @padded. */
void cx_mlx5_cq_describe(void *cqc, const struct cx_mlx5_cq_attr *attr);

/* Lets the key's accesses pass each other on the bus, where the card can. */
void cx_mlx5_mkey_relax(struct cx_mlx5_dev *mdev, void *mkc);
/* Sets @key to the one that ends a scatter list, if firmware will name it. */
int cx_mlx5_read_end_key(struct cx_mlx5_dev *mdev, u32 *key);

int cx_mlx5_uar_alloc(struct cx_mlx5_dev *mdev, struct cx_mlx5_uar *uar);
void cx_mlx5_uar_free(struct cx_mlx5_dev *mdev, const struct cx_mlx5_uar *uar);

/* @data selects the register's instance, and is replaced with the answer. */
int cx_mlx5_reg_read(struct cx_mlx5_dev *mdev, u16 id, void *data, size_t size);
int cx_mlx5_reg_write(struct cx_mlx5_dev *mdev, u16 id, void *data, size_t size);

/* port.c. Each fills a buffer of the layout that it is named for. */
int cx_mlx5_read_ptys(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *ptys);
int cx_mlx5_read_pmtu(struct cx_mlx5_dev *mdev, const struct cx_port *port, void *pmtu);
int cx_mlx5_read_vport(struct cx_mlx5_dev *mdev, const struct cx_port *port,
		       void *query_hca_vport_context_out);
int cx_mlx5_read_nic_vport(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			   void *query_nic_vport_context_out);

/* Makes @in a command that changes the part @select of the NIC vport, and sets a field. */
#define CX_MLX5_VPORT_SET(in, select, field, value) do {				\
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_NIC_VPORT_CONTEXT, 0);		\
	MLX5_SET(modify_nic_vport_context_in, in, field_select.select, 1);		\
	MLX5_SET(modify_nic_vport_context_in, in, nic_vport_context.field, value);	\
} while (0)

/* Checks that RoCE came on. If a reset may cure that, it also fails the card. */
int cx_mlx5_switch_roce(struct cx_mlx5_dev *mdev, bool on);

struct cx_mlx5_eth_mode {
	u32 bits;
	u32 mbps;
	u8 lanes;
};

/* Newer firmware has a second set of mode fields in PTYS, and uses only that. */
#define CX_MLX5_ETH_PROTO(ptys, field)				\
	(MLX5_GET(ptys_reg, ptys, ext_eth_proto_capability) ?	\
	 MLX5_GET(ptys_reg, ptys, ext_eth_proto_##field) :	\
	 MLX5_GET(ptys_reg, ptys, eth_proto_##field))

/* What the bits of CX_MLX5_ETH_PROTO() mean. An empty mode ends the list. */
const struct cx_mlx5_eth_mode *cx_mlx5_eth_modes(const void *ptys);

/* From the width bits of PTYS to enum ib_port_width bits. */
u8 cx_mlx5_ib_widths(u16 widths);

enum {
	CX_MLX5_MAD_IGNORE_MKEY = BIT(0),
	CX_MLX5_MAD_IGNORE_BKEY = BIT(1),
};

/* Hands a MAD to the management agents in firmware. @reply may be @request. */
int cx_mlx5_mad(struct cx_mlx5_dev *mdev, u8 port, u16 flags, const void *request,
		void *reply);

/* A CQ's entry of 128 bytes has the fields in its second half. */
static inline const struct mlx5_cqe64 *cx_mlx5_cqe(const void *entry, u32 cqe_size)
{
	return entry + cqe_size - sizeof(struct mlx5_cqe64);
}

static inline u8 cx_mlx5_cqe_kind(const struct mlx5_cqe64 *cqe)
{
	return cqe->op_own >> 4;
}

/* Arms a kernel CQ, whose record already holds @word. */
static inline void cx_mlx5_ring_cq(struct cx_mlx5_dev *mdev, u32 word, u32 cq)
{
	cx_ring64(mdev->doorbells + MLX5_CQ_DOORBELL, word, cq);
}

/*
 * Hands the card a kernel send queue's blocks up to @head. The doorbell is the
 * first 8 bytes of the @last WQE, and goes to a register's halves in turn.
 */
static inline void cx_mlx5_ring_send(struct cx_mlx5_dev *mdev, const struct cx_db *db, u16 head,
				     const struct mlx5_wqe_ctrl_seg *last, u16 *register_offset)
{
	cx_publish(&db->rec[MLX5_SND_DBR], head);
	cx_ring64(mdev->doorbells + MLX5_BF_OFFSET + *register_offset,
		  be32_to_cpu(last->opmod_idx_opcode), be32_to_cpu(last->qpn_ds));
	*register_offset ^= mdev->dev.caps.bf_reg_size / 2;
}

#endif
