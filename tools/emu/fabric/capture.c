// SPDX-License-Identifier: GPL-2.0
/*
 * Writes each packet once, as its sender emits it. Packets are wrapped in ERF
 * records, as ibdump wraps them, because those can also hold Ethernet frames.
 */

#include <pcap/pcap.h>
#include <zlib.h>

#include "error.h"
#include "fabric/internal.h"

#define ERF_INFINIBAND		21
#define ERF_VARYING_LENGTH	0x04

/* x^16 + x^12 + x^3 + x + 1, least significant bit first. */
#define VCRC_POLYNOMIAL		0xd008

struct erf_record {
	u64 time;		/* little-endian seconds, with 32 bits of fraction */
	u8 type;
	u8 flags;
	u16 record_length;
	u16 losses;
	u16 wire_length;
	u8 packet[FRAME_CAPACITY];
};

static pcap_t *pcap;
static pcap_dumper_t *dumper;

bool capture_open(const char *path, GError **error)
{
	/* libpcap takes "-" for standard output, which carries our answers. */
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);

	pcap = pcap_open_dead(DLT_ERF, sizeof(struct erf_record));
	dumper = pcap_dump_open(pcap, absolute);
	return dumper || fail(error, "--capture %s", pcap_geterr(pcap));
}

bool capture_flush(void)
{
	return !dumper || (!pcap_dump_flush(dumper) && !ferror(pcap_dump_file(dumper)));
}

void capture_close(void)
{
	g_clear_pointer(&dumper, pcap_dump_close);
	g_clear_pointer(&pcap, pcap_close);
}

/* The ICRC reads as ones the fields that switches and routers may change. */
static u32 invariant_crc(const struct frame *frame)
{
	size_t bth = frame_bth_offset(frame), headers = bth + BTH_BYTES;
	u8 masked[LRH_BYTES + GRH_BYTES + BTH_BYTES];

	memcpy(masked, frame->data, headers);
	masked[0] |= 0xf0;
	masked[bth + 4] = 0xff;
	if (bth > LRH_BYTES) {
		memset(masked, 0xff, LRH_BYTES);
		put_bits(masked + LRH_BYTES, 4, 28, UINT32_MAX);
		masked[LRH_BYTES + 7] = 0xff;
	}
	return crc32(crc32(0, masked, headers), frame->data + headers,
		     frame->length - headers - ICRC_BYTES - VCRC_BYTES);
}

static u16 variant_crc(const u8 *bytes, size_t length)
{
	u16 crc = UINT16_MAX;

	for (size_t i = 0; i < length; i++) {
		crc ^= bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? VCRC_POLYNOMIAL : 0);
	}
	return ~crc;
}

static void write_record(const struct frame *frame)
{
	size_t size = offsetof(struct erf_record, packet) + frame->length;
	size_t vcrc = frame->length - VCRC_BYTES;
	u64 now = g_get_real_time();
	struct pcap_pkthdr header = { { now / G_USEC_PER_SEC, now % G_USEC_PER_SEC }, size, size };
	struct erf_record record = {
		.time = GUINT64_TO_LE(((u64)header.ts.tv_sec << 32) +
				      ((u64)header.ts.tv_usec << 32) / G_USEC_PER_SEC),
		.type = ERF_INFINIBAND,
		.flags = ERF_VARYING_LENGTH,
		.record_length = GUINT16_TO_BE(size),
		.wire_length = GUINT16_TO_BE(frame->length),
	};

	memcpy(record.packet, frame->data, frame->length);
	put_le(record.packet + vcrc - ICRC_BYTES, ICRC_BYTES, invariant_crc(frame));
	put_le(record.packet + vcrc, VCRC_BYTES, variant_crc(record.packet, vcrc));
	pcap_dump((u8 *)dumper, &header, (u8 *)&record);
}

void capture_frame(const struct frame *frame)
{
	if (dumper)
		write_record(frame);
}
