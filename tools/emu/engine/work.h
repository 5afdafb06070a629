/* SPDX-License-Identifier: GPL-2.0 */
/* Work requests and completions, free of any family's format.  Host order. */
#ifndef CXEMU_ENGINE_WORK_H
#define CXEMU_ENGINE_WORK_H

#include "packet.h"

#define WR_MAX_SGES	64
#define WR_MAX_INLINE	1024
/* What a QP_ETHERNET may gather for segmentation: 256 KiB, and the headers. */
#define WR_MAX_FRAME	((256 << 10) + WR_MAX_INLINE)

/* The values are the CQE syndromes, on which the two families agree. */
enum wc_status {
	WC_SUCCESS			= 0x00,
	WC_LOCAL_LENGTH_ERROR		= 0x01,
	WC_LOCAL_QP_OPERATION_ERROR	= 0x02,
	WC_LOCAL_PROTECTION_ERROR	= 0x04,
	WC_FLUSHED			= 0x05,
	WC_WINDOW_BIND_ERROR		= 0x06,
	WC_BAD_RESPONSE			= 0x10,
	WC_LOCAL_ACCESS_ERROR		= 0x11,
	WC_REMOTE_INVALID_REQUEST	= 0x12,
	WC_REMOTE_ACCESS_ERROR		= 0x13,
	WC_REMOTE_OPERATION_ERROR	= 0x14,
	WC_RETRY_EXCEEDED		= 0x15,
	WC_RNR_RETRY_EXCEEDED		= 0x16,
	WC_REMOTE_ABORTED		= 0x22,
	/* In no completion: the work stalls, or ends in a protection error. */
	WC_PAGE_ABSENT			= 0x100,
};

enum wr_opcode {
	WR_NOP,
	WR_SEND,
	WR_SEND_IMM,
	WR_SEND_INV,
	WR_WRITE,
	WR_WRITE_IMM,
	WR_READ,
	WR_COMPARE_SWAP,
	WR_FETCH_ADD,
	/* These two act on as many bytes as they fetch: 4 or 8. */
	WR_MASKED_COMPARE_SWAP,
	WR_MASKED_FETCH_ADD,
	WR_LOCAL_INV,
	/* Run in its turn by ops->run_local: UMR, fast registration, window binding. */
	WR_LOCAL,
	/*
	 * A datagram whose headers, LRH or Ethernet to DETH or ImmDt, software built: they
	 * are the inline data, and the SGEs are the payload.  The engine adds pad and CRCs.
	 */
	WR_RAW,
};

struct sge {
	uint64_t address;
	uint32_t length;
	uint32_t key;
};

/* The way to a peer: a connected QP's path, or a datagram's address vector. */
struct path {
	uint8_t port;			/* from 1; a datagram leaves by its QP's port */
	uint16_t pkey_index;		/* a datagram takes its QP's */
	uint8_t ack_timeout;		/* 4.096 us << this; 0 is for ever */
	uint16_t dlid;
	uint8_t source_path_bits;
	uint8_t sl;
	bool force_loopback;
	bool has_grh;
	uint8_t sgid_index;
	uint8_t traffic_class;
	uint8_t hop_limit;
	uint32_t flow_label;
	uint8_t dgid[GID_BYTES];
	/*
	 * On an Ethernet port, which has no use for LIDs, SL and P_Key, and always a GRH.
	 * A version of 0 is that of the GID at sgid_index; a UDP port of 0 is derived.
	 */
	struct roce_link roce;
};

/* The engine zeroes all but the two arrays before a family fills it. */
struct send_wr {
	uint32_t index;			/* given: the ring position to parse, free-running */
	uint32_t slots;			/* how many positions the WQE takes */
	uint32_t tag;			/* the family's own; comes back in the completion */
	enum wc_status status;		/* a WQE that cannot be parsed fails with this */
	enum wr_opcode opcode;
	bool signaled;
	bool solicited;
	bool fence;			/* wait for earlier reads and atomics */
	bool strong_fence;		/* wait for all earlier work */
	uint32_t immediate;		/* or the key to invalidate, here or at the peer */

	uint64_t remote_address;
	uint32_t rkey;
	uint64_t swap_add;
	uint64_t compare;		/* or the bits from which a masked addition does not carry */
	uint64_t swap_mask;
	uint64_t compare_mask;
	uint32_t xrc_srqn;

	struct path path;		/* datagrams and DC */
	uint32_t dest_qpn;
	uint64_t dc_key;
	uint32_t qkey;			/* with its top bit set, the QP's is sent */
	bool ip_checksum;		/* to be filled in, in an IPoIB datagram */
	bool transport_checksum;

	uint32_t offloads;		/* frames: the family's own, for ops->send_frame */
	uint16_t mss;

	/* The message is the inline data, then the SGEs. */
	uint32_t inline_length;
	uint32_t sge_count;
	uint8_t inline_data[WR_MAX_INLINE];
	struct sge sges[WR_MAX_SGES];
};

struct recv_wr {
	uint32_t index;			/* comes back in the completion */
	enum wc_status status;		/* a WQE that cannot be parsed fails with this */
	uint32_t sge_count;
	struct sge sges[WR_MAX_SGES];
};

/* Work that has met an absent page. */
struct page_fault {
	bool requester;
	/* For a responder: WR_SEND, WR_WRITE, WR_READ, or WR_FETCH_ADD for any atomic. */
	enum wr_opcode opcode;
	uint32_t committed;		/* the message's bytes before the packet that met it */
	uint32_t packet_length;
	uint32_t index;			/* of the work request, if there is one */
	struct srq *srq;		/* where a receive came from, or NULL */
	struct sge target;		/* otherwise what the peer named; a length of 0 is unknown */
};

struct completion {
	struct qp *qp;
	struct srq *srq;		/* where the receive came from, or NULL */
	bool is_send;
	enum wc_status status;
	uint32_t index;			/* the work request's */
	uint32_t tag;			/* sends only */
	/* For a receive: WR_SEND, WR_SEND_IMM, WR_SEND_INV or WR_WRITE_IMM. */
	enum wr_opcode opcode;
	const void *notice;		/* what the family gave qp_notify(): no work is complete */
	uint32_t byte_count;		/* a datagram's includes the 40 bytes for a GRH */

	/* Successful receives only. */
	bool solicited;
	uint32_t immediate;		/* or the key that was invalidated */
	uint32_t source_qpn;
	uint16_t slid;
	uint8_t sl;
	uint8_t dest_path_bits;
	uint16_t pkey_index;
	bool has_grh;
	const struct packet *packet;	/* the message's last; NULL for a frame */
	const void *frame_details;	/* what the family gave qp_receive_frame() */
};

#endif
