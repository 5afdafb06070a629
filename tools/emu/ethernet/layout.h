/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes of IP, TCP and UDP headers, and the offsets of fields within them. */
#ifndef CXEMU_ETHERNET_LAYOUT_H
#define CXEMU_ETHERNET_LAYOUT_H

#include "ethernet/ethernet.h"

enum { IPV4_LENGTH = 2, IPV4_ID = 4, IPV4_CHECKSUM = 10, IPV4_BYTES = 20 };
enum { IPV6_LENGTH = 4, IPV6_BYTES = 40 };
enum { TCP_SEQUENCE = 4, TCP_DATA_OFFSET = 12, TCP_FLAGS = 13, TCP_CHECKSUM = 16, TCP_BYTES = 20 };
enum { UDP_LENGTH = 4, UDP_CHECKSUM = 6, UDP_BYTES = 8 };

static inline size_t ip_address_bytes(const struct ethernet_headers *headers)
{
	return headers->ip_version == 4 ? 4 : 16;
}

#endif
