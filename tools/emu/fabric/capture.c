// SPDX-License-Identifier: GPL-2.0
/*
 * Writes each packet once, as its sender emits it. Packets are wrapped in ERF
 * records, as ibdump wraps them, so one file holds both link layers.
 */

#include <pcap/pcap.h>
#include <zlib.h>

#include "fabric/internal.h"
#include "lib/error.h"

#define ERF_ETHERNET		2
#define ERF_ETHERNET_PAD	2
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
	u8 body[ERF_ETHERNET_PAD + FRAME_CAPACITY];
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

/* Fills in the header of @record, whose body has @size bytes, @length of them from the wire. */
static void write_record(struct erf_record *record, u8 type, size_t size, size_t length)
{
	size_t total = offsetof(struct erf_record, body) + size;
	u64 now = g_get_real_time();
	u64 seconds = now / G_USEC_PER_SEC, microseconds = now % G_USEC_PER_SEC;
	struct pcap_pkthdr header = { { seconds, microseconds }, total, total };

	record->time = GUINT64_TO_LE((seconds << 32) + (microseconds << 32) / G_USEC_PER_SEC);
	record->type = type;
	record->flags = ERF_VARYING_LENGTH;
	record->record_length = GUINT16_TO_BE(total);
	record->losses = 0;
	record->wire_length = GUINT16_TO_BE(length);
	pcap_dump((u8 *)dumper, &header, (u8 *)record);
}

void capture_frame(const struct frame *frame)
{
	size_t vcrc = frame->length - VCRC_BYTES;
	struct erf_record record;

	if (!dumper)
		return;

	memcpy(record.body, frame->data, frame->length);
	put_le(record.body + vcrc - ICRC_BYTES, ICRC_BYTES, invariant_crc(frame));
	put_le(record.body + vcrc, VCRC_BYTES, variant_crc(record.body, vcrc));
	write_record(&record, ERF_INFINIBAND, frame->length, frame->length);
}

/* With no FCS: Wireshark would have to guess that it is there. */
void capture_ethernet(const struct frame *frame)
{
	struct erf_record record;

	if (!dumper)
		return;

	memset(record.body, 0, ERF_ETHERNET_PAD);
	memcpy(record.body + ERF_ETHERNET_PAD, frame->data, frame->length);
	write_record(&record, ERF_ETHERNET, ERF_ETHERNET_PAD + frame->length, frame->length);
}
