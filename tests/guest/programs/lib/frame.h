/* SPDX-License-Identifier: GPL-2.0 */
/* Ethernet frames, the raw-packet QPs that carry them, and the flows that lead there. */
#ifndef FRAME_H
#define FRAME_H

#include <net/ethernet.h>

#include "work.h"

#define FRAME_SLOT 2048
#define TAP_DEPTH 128
#define RSS_KEY_BYTES 40

/* All that varies between the tests' frames. The rest is a seeded payload. */
struct frame {
	uint8_t to[ETH_ALEN];
	uint8_t from[ETH_ALEN];
	uint16_t vlan;		/* or 0 */
	bool ipv6;
	uint8_t protocol;	/* IPPROTO_UDP or IPPROTO_TCP */
	uint8_t host;		/* the last byte of its source address */
	uint16_t port;		/* its destination port */
	uint16_t length;
};

/* A raw-packet QP or a WQ, with receives posted and a CQ for them. */
struct tap {
	struct ibv_qp *qp;
	struct ibv_wq *wq;
	struct ibv_rwq_ind_table *table;	/* that starts with @wq */
	struct ibv_cq *cq;
	struct ibv_cq *send_cq;
	struct ibv_mr *mr;
	uint32_t next;		/* the slot of the next frame */
};

/* frame.c */
void frame_write(const struct frame *frame, void *bytes);
/* Whether it is one of frame_write()'s, rather than the network's own. */
bool frame_is_ours(const void *bytes, size_t length);
void check_frame(const void *bytes, size_t length, const struct frame *frame);
uint32_t frame_toeplitz(const struct frame *frame, const uint8_t key[RSS_KEY_BYTES]);
/* A packet socket on the port's netdev, whose address it stores. */
int netdev_listen(struct device *dev, uint8_t mac[ETH_ALEN]);
/* Fails unless this is the next of our frames that the netdev gets. */
void netdev_expect(int fd, const struct frame *frame);

/* tap.c */
/* With fewer than TAP_DEPTH, receives share their buffers. */
extern uint32_t tap_buffers;
struct tap *tap_open(struct device *dev, uint32_t create_flags);
/* On mlx4, a table's first WQ says how many there are to be. */
struct tap *tap_open_wq(struct device *dev, uint8_t log_run);
void tap_close(struct tap *tap);
void tap_send(struct tap *tap, const struct frame *frame);
/* Fails unless this is the next of our frames that the tap gets. */
void tap_expect(struct tap *tap, const struct frame *frame);
/* An RSS QP that hashes IPv4 addresses and UDP ports. */
struct ibv_qp *taps_join(struct device *dev, struct tap **taps, int log_count,
			 const uint8_t key[RSS_KEY_BYTES]);

enum match {
	MATCH_MAC = 1,
	MATCH_VLAN = 2,
	MATCH_HOST = 4,
	MATCH_PORT = 8,
	THEN_DROP = 16,
	THEN_PASS_ON = 32,
};

/* A flow for frames like this one, or NULL. */
struct ibv_flow *flow_try(struct ibv_qp *qp, const struct frame *like, int match, int priority);

#endif
