/* SPDX-License-Identifier: GPL-2.0 */
/* Between the transport and a port: addresses, partitions, and whose packet it is. */
#ifndef CXEMU_ENGINE_NETWORK_H
#define CXEMU_ENGINE_NETWORK_H

#include "fabric/port.h"
#include "transport.h"

/* A packet whose headers are written, and whose payload goes at @payload. */
struct outgoing {
	struct frame *frame;
	uint8_t *payload;
	uint32_t length;
	bool multicast;
	bool unroutable;	/* the path names no port or GID: it will be lost */
};

/*
 * Addresses @packet along @path, and writes its headers.  The caller has set the
 * operation, PSN, extension headers and payload length; for a datagram, also the
 * destination QP.
 */
struct outgoing network_begin(struct qp *qp, const struct path *path, struct packet *packet);

/* One of these ends what network_begin() began. */
void network_send(struct qp *qp, struct outgoing *outgoing);
void network_abandon(struct outgoing *outgoing);

/* All of that, with the payload gathered from @offset into @wr's message. */
enum wc_status network_send_from(struct qp *qp, const struct path *path, struct packet *packet,
				 const struct send_wr *wr, uint32_t offset);

/* Sends a WR_RAW of @length bytes, headers included. */
enum wc_status network_send_raw(struct qp *qp, const struct send_wr *wr, uint32_t length);

void network_receive(struct port *port, const struct frame *frame);

#endif
