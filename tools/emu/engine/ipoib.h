/* SPDX-License-Identifier: GPL-2.0 */
/* Checksum offload for IP over InfiniBand (RFC 4391), by way of Ethernet's. */
#ifndef CXEMU_ENGINE_IPOIB_H
#define CXEMU_ENGINE_IPOIB_H

#include "ethernet/ethernet.h"

/* Makes @frame carry the same packet as a datagram's @payload. False if that has no header. */
bool ipoib_to_frame(struct frame *frame, const uint8_t *payload, size_t length);
void ipoib_fill_checksums(uint8_t *payload, size_t length, bool ip, bool transport);

#endif
