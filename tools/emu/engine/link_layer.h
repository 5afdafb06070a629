/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between InfiniBand and RoCE, as network.c needs it. */
#ifndef CXEMU_ENGINE_LINK_LAYER_H
#define CXEMU_ENGINE_LINK_LAYER_H

#include "engine.h"
#include "fabric/port.h"

#define PKEY_DEFAULT 0xffff

struct link_ops {
	/* At a frame's end, and left out of the counters. */
	size_t uncounted_bytes;

	/*
	 * Completes the addresses and P_Key of @packet, and writes all its headers.
	 * Returns where the payload goes, or NULL if @path leads nowhere.
	 */
	uint8_t *(*write_headers)(const struct engine_port *port, const struct qp *qp,
				  const struct path *path, struct packet *packet, uint8_t *bytes);
	/* Adds what follows the payload, and returns the frame's length. */
	size_t (*finish)(uint8_t *bytes, uint8_t *payload_end);
	/* @raw is the way that the WQE gives for a packet whose headers are software's, or NULL. */
	void (*send)(struct engine_port *port, struct frame *frame, const struct path *raw);

	bool (*parse)(const struct engine_port *port, const struct frame *frame,
		      struct packet *packet);
	bool (*is_for_port)(const struct engine_port *port, const struct frame *frame,
			    const struct packet *packet);
	bool (*is_from_peer)(const struct engine_port *port, const struct path *path,
			     const struct packet *packet);
};

extern const struct link_ops infiniband_link_ops, roce_link_ops;

/* An index past the table gives the invalid P_Key, which nobody accepts. */
static inline uint16_t pkey_at(const struct port *port, unsigned int index)
{
	return index < port->pkey_count ? port->pkeys[index] : 0;
}

#endif
