// SPDX-License-Identifier: GPL-2.0
#include "ipoib.h"

/* An EtherType, and two reserved bytes. */
#define IPOIB_HEADER 4

bool ipoib_to_frame(struct frame *frame, const uint8_t *payload, size_t length)
{
	if (length < IPOIB_HEADER || length - IPOIB_HEADER > FRAME_CAPACITY - ETH_HLEN)
		return false;
	memset(frame->data, 0, 2 * ETH_ALEN);
	put_be16(frame->data + 2 * ETH_ALEN, get_be16(payload));
	memcpy(frame->data + ETH_HLEN, payload + IPOIB_HEADER, length - IPOIB_HEADER);
	frame->length = ETH_HLEN + length - IPOIB_HEADER;
	return true;
}

void ipoib_fill_checksums(uint8_t *payload, size_t length, bool ip, bool transport)
{
	static struct frame frame;

	if (!ipoib_to_frame(&frame, payload, length))
		return;
	ethernet_fill_checksums(&frame, ip, transport);
	memcpy(payload + IPOIB_HEADER, frame.data + ETH_HLEN, length - IPOIB_HEADER);
}
