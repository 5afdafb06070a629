/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a card can do, in the same words for both families. Filled once per
 * bring-up from checked firmware pages, and constant while clients are bound.
 */
#ifndef CONNECTX_CAPS_H
#define CONNECTX_CAPS_H

#include <linux/bits.h>
#include <linux/types.h>

#define CX_MAX_PORTS	8
#define CX_BOARD_ID_LEN	64

/* What the card has. A client advertises those that it also implements. */
enum cx_feature {
	CX_F_RC,
	CX_F_UC,
	CX_F_UD,
	CX_F_XRC,
	CX_F_SRQ,
	CX_F_ATOMIC,
	CX_F_PATH_MIGRATION,
	CX_F_PKEY_VIOLATIONS,
	CX_F_QKEY_VIOLATIONS,
	CX_F_AV_PORT_CHECK,
	CX_F_MULTICAST,
	CX_F_BLOCK_LOOPBACK,
	CX_F_MEM_WINDOW,
	CX_F_MEM_WINDOW_2A,
	CX_F_MEM_WINDOW_2B,
	CX_F_FAST_REG,		/* with local and remote invalidation */
	CX_F_RESERVED_LKEY,
	CX_F_CQ_RESIZE,
	CX_F_CQ_MODERATION,
	CX_F_BLUEFLAME,
	CX_F_SIGNATURE,
	CX_F_ON_DEMAND_PAGING,
	CX_F_DEVICE_MEMORY,
	CX_F_IPOIB_CSUM,
	CX_F_ROCE,
	CX_F_PORT_EVENTS,	/* firmware reports LID, P_Key and GID changes */
	CX_F_RAW_PACKET,	/* QPs that carry plain Ethernet frames */
	CX_F_COUNT
};

/*
 * Counts are of what the driver may use: the family has taken off what
 * firmware reserves and what its own tables cannot hold. Ring sizes are raw;
 * spare entries are the business of the ring's user.
 */
struct cx_caps {
	u64 features;		/* BIT_ULL(enum cx_feature) */
	u16 fw_major;
	u16 fw_minor;
	u16 fw_patch;
	char board_id[CX_BOARD_ID_LEN + 1];
	u32 num_ports;

	u32 max_qps;
	u32 max_cqs;
	u32 max_srqs;
	u32 max_keys;
	u32 max_pds;
	u32 max_xrcds;
	u32 max_eqs;
	u32 max_mcast_groups;
	u32 max_mcast_qps;	/* in one group */

	u32 max_qp_entries;
	u32 max_srq_entries;
	u32 max_cq_entries;
	u32 max_eq_entries;

	u32 max_sq_desc;	/* bytes */
	u32 max_rq_desc;
	u32 max_sq_sge;
	u32 max_rq_sge;
	u32 cqe_size;
	u32 eqe_size;
	u32 entry_pad;		/* unused bytes at the end of a CQE or EQE */
	u32 bf_reg_size;

	u32 max_reads_out;	/* RDMA reads and atomics in flight on a QP */
	u32 max_reads_in;
	u32 max_msg_size;
	u32 min_page_size;
	u32 max_fast_reg_pages;
	u32 reserved_lkey;
	u32 ack_delay;
	u32 clock_khz;		/* of the cycles that stamp completions; 0 without stamps */
};

/* Also used as a mask. The values are those of mlx4 firmware. */
enum cx_port_type {
	CX_PORT_NONE = 0,
	CX_PORT_IB = 1,
	CX_PORT_ETH = 2,
	CX_PORT_AUTO = CX_PORT_IB | CX_PORT_ETH,
};

/* A field that the family does not have stays zero. */
struct cx_port {
	u8 number;		/* from 1 */
	u8 type;		/* current: CX_PORT_NONE, _IB or _ETH */
	u8 supported_types;	/* what the hardware can be */
	u8 possible_types;	/* what the administrator lets it be */
	u8 suggested_type;
	u8 default_sense;

	u32 phys_gids;
	u32 phys_pkeys;
	u32 gids;		/* usable by this function */
	u32 pkeys;
	u32 vls;		/* as PortInfo:VLCap encodes them */
	u32 ib_mtu;		/* enum ib_mtu */
	u32 eth_mtu;
	u32 widths;		/* as PortInfo:LinkWidthSupported */
	u32 default_cap_mask;	/* PortInfo:CapabilityMask at bring-up */
	u64 mac;
	u64 phys_id;
	u16 vfs;		/* the virtual functions that have it, */
	u16 single_port_vfs;	/* and those of them that have no other */

	u32 transceiver_type;
	u32 vendor_oui;
	u32 wavelength;
	u64 transceiver_code;
};

#endif
