/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RoCE frames: annexes A16 and A17 of the InfiniBand specification.  These are
 * the counterparts of packet.h's functions, but that here the ICRC is real: the
 * peer may be a stranger.
 *
 *   v1   Ethernet [tag] GRH            | BTH ... pad | ICRC
 *   v2   Ethernet [tag] IPv4|IPv6 UDP  | BTH ... pad | ICRC
 */
#ifndef CXEMU_ENGINE_ROCE_PACKET_H
#define CXEMU_ENGINE_ROCE_PACKET_H

#include "packet.h"

/* False unless it is RoCE v1, or v2 to @udp_port, and whole, with the right ICRC. */
bool roce_parse(struct packet *packet, const uint8_t *bytes, size_t length, uint16_t udp_port);

uint8_t *roce_write_headers(const struct packet *packet, uint8_t *bytes, uint16_t udp_port);
/* Returns 0 if the bytes do not even hold the headers. */
size_t roce_finish(uint8_t *bytes, uint8_t *payload_end);

bool gid_is_ipv4(const uint8_t *gid);

#endif
