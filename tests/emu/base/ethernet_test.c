// SPDX-License-Identifier: GPL-2.0

#include <netinet/in.h>

#include "ethernet/ethernet.h"
#include "rig.h"

/* The first flow of Microsoft's RSS verification suite, as a TCP header with FIN, PSH and CWR. */
static const u8 tcp_headers[] = {
	0x02, 0, 0, 0, 0, 0x02, 0x02, 0, 0, 0, 0, 0x01, 0x08, 0x00,
	0x45, 0x68, 0x00, 0x28, 0xff, 0xff, 0x40, 0x00, 0x40, IPPROTO_TCP, 0, 0,
	66, 9, 149, 187, 161, 142, 100, 80,
	0x0a, 0xea, 0x06, 0xe6, 0xff, 0xff, 0xff, 0x00, 0, 0, 0, 1, 0x50, 0x99, 0x10, 0, 0, 0, 0, 0,
};

/* UDP from ::1 to ::2 behind a hop-by-hop header, with one byte of payload. */
static const u8 udp6_frame[] = {
	[12] = 0x86, 0xdd, 0x66, 0x80, 0, 0, 0, 17, IPPROTO_HOPOPTS, 64, [37] = 1, [53] = 2,
	IPPROTO_UDP, 0, 1, 4, 0, 0, 0, 0,
	0, 1, 0, 2, 0, 9, 0, 0, 0xab,
};

static struct frame *frame_of(const u8 *bytes, size_t length)
{
	struct frame *frame = frame_new();

	frame->length = length;
	memcpy(frame->data, bytes, length);
	return frame;
}

static void test_the_hash_is_toeplitz(void)
{
	static const u8 key[RSS_KEY_BYTES] = {
		0x6d, 0x5a, 0x56, 0xda, 0x25, 0x5b, 0x0e, 0xc2, 0x41, 0x67, 0x25, 0x3d, 0x43, 0xa3,
		0x8f, 0xb0,
	};
	struct ethernet_headers headers;

	ethernet_parse(&headers, tcp_headers, sizeof(tcp_headers));
	g_assert_cmphex(ethernet_flow_hash(&headers, key, false), ==, 0x323e8fc2);
	g_assert_cmphex(ethernet_flow_hash(&headers, key, true), ==, 0x51ccc178);
}

static void test_a_tag_comes_and_goes(struct rig *rig)
{
	struct frame *frame = frame_of(tcp_headers, sizeof(tcp_headers));
	struct ethernet_headers headers;

	g_assert_true(ethernet_insert_tag(frame, 0x6064));
	ethernet_parse(&headers, frame->data, frame->length);
	g_assert_true(headers.tagged && headers.tag == 0x6064 && headers.traffic_class == 0x68);
	g_assert_cmpuint(headers.payload, ==, 58);

	for (int times = 0; times < 2; times++) {
		ethernet_strip_tag(frame, frame);
		g_assert_cmpmem(frame->data, frame->length, tcp_headers, sizeof(tcp_headers));
	}
	frame_free(frame);
}

static void test_checksums_leave_out_the_padding(struct rig *rig)
{
	struct frame *frame = frame_of(udp6_frame, sizeof(udp6_frame));
	struct ethernet_headers headers;

	frame->data[frame->length++] = 0x55;
	ethernet_parse(&headers, frame->data, frame->length);
	g_assert_true(headers.extended && headers.traffic_class == 0x68);
	g_assert_false(ethernet_transport_checksum_ok(&headers, frame->data));

	/* Addresses 1 + 2, protocol 17, length 9; ports 1 + 2, length 9, and the payload. */
	ethernet_fill_checksums(frame, true, true);
	g_assert_cmphex(get_be16(frame->data + 68), ==, 0xffff - 41 - 0xab00);
	g_assert_true(ethernet_transport_checksum_ok(&headers, frame->data));
	frame->data[70] ^= 1;
	g_assert_false(ethernet_transport_checksum_ok(&headers, frame->data));
	frame_free(frame);
}

static void keep(struct frame *frame, void *frames)
{
	g_ptr_array_add(frames, frame);
}

static void test_segments_are_whole_packets(struct rig *rig)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
	static const u8 flags[] = { 0x90, 0x10, 0x19 };
	u8 packet[sizeof(tcp_headers) + 2501];

	for (size_t i = 0; i < sizeof(packet); i++)
		packet[i] = i < sizeof(tcp_headers) ? tcp_headers[i] : i % 251;
	g_assert_false(ethernet_segment(packet, sizeof(packet), 0, keep, frames));
	g_assert_true(ethernet_segment(packet, sizeof(packet), 1000, keep, frames));
	g_assert_cmpuint(frames->len, ==, 3);

	for (unsigned int i = 0; i < frames->len; i++) {
		const struct frame *frame = frames->pdata[i];
		struct ethernet_headers headers;

		ethernet_parse(&headers, frame->data, frame->length);
		g_assert_true(ethernet_ip_checksum_ok(&headers, frame->data));
		g_assert_true(ethernet_transport_checksum_ok(&headers, frame->data));
		g_assert_cmphex(get_be16(frame->data + 18), ==, (u16)(0xffff + i));
		g_assert_cmphex(get_be32(frame->data + 38), ==, 0xffffff00 + 1000 * i);
		g_assert_cmphex(frame->data[47], ==, flags[i]);
		g_assert_cmpmem(frame->data + headers.payload, headers.end - headers.payload,
				packet + headers.payload + 1000 * i, i < 2 ? 1000 : 501);
	}
}

static void test_damaged_frames_are_read_within_bounds(struct rig *rig)
{
	g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	unsigned int whole = 0;

	for (int round = 0; round < 50000; round++) {
		size_t length = (round % 2 ? sizeof(tcp_headers) : sizeof(udp6_frame)) -
				(round % 3 ? 0 : g_rand_int_range(random, 0, 50));
		g_autofree u8 *bytes = g_memdup2(round % 2 ? tcp_headers : udp6_frame, length);
		struct ethernet_headers headers;

		for (int i = 0; i < 3; i++)
			bytes[g_rand_int_range(random, 0, length)] = g_rand_int(random);
		ethernet_parse(&headers, bytes, length);
		g_assert_true(headers.payload <= headers.end && headers.end <= length);
		whole += headers.payload > 0;

		ethernet_ip_checksum_ok(&headers, bytes);
		ethernet_transport_checksum_ok(&headers, bytes);
		ethernet_segment(bytes, length, 8, keep, frames);
		g_ptr_array_set_size(frames, 0);
	}
	g_assert_cmpuint(whole, >, 10000);
}

static void send_frame(struct rig *rig, unsigned int from, u64 destination, size_t length)
{
	struct port *port = rig->cards[from].port;
	struct frame *frame = frame_new();

	frame->length = length;
	memset(frame->data, 0xee, FRAME_CAPACITY);
	put_mac(frame->data, destination);
	put_mac(frame->data + ETH_ALEN, port->mac);
	port_send(port, frame);
	rig_settle();
}

static void test_the_switch_learns(struct rig *rig)
{
	struct port *first = rig->cards[0].port, *second = rig->cards[1].port;

	port_enable(second, true);
	for (unsigned int i = 0; i < RIG_CARDS; i++)
		port_set_link_layer(rig->cards[i].port, LINK_ETHERNET);

	send_frame(rig, 0, second->mac, 20);
	rig_assert_received(rig, "011");
	g_assert_true(rig->cards[1].last.length == 60 && !rig->cards[1].last.data[59]);
	send_frame(rig, 1, first->mac, 100);
	send_frame(rig, 0, second->mac, 100);
	rig_assert_received(rig, "121");

	port_set_longest_frame(second, 1518);
	send_frame(rig, 0, MAC_BROADCAST, 1519);
	send_frame(rig, 1, MAC_BROADCAST, 1519);
	port_plug(first, false);
	send_frame(rig, 0, MAC_BROADCAST, 100);
	send_frame(rig, 2, MAC_BROADCAST, 1518);
	rig_assert_received(rig, "132");

	g_assert_cmpuint(second->counters.received_too_long, ==, 1);
	g_assert_cmpuint(second->counters.received.broadcast_bytes, ==, 1518);
	g_assert_cmpuint(second->counters.received.unicast_bytes, ==, 160);
}

void add_ethernet_tests(void)
{
	g_test_add_func("/ethernet/hash", test_the_hash_is_toeplitz);
	rig_add("/ethernet/tag", test_a_tag_comes_and_goes);
	rig_add("/ethernet/checksums", test_checksums_leave_out_the_padding);
	rig_add("/ethernet/segments", test_segments_are_whole_packets);
	rig_add("/ethernet/damaged-frames", test_damaged_frames_are_read_within_bounds);
	rig_add_unmanaged("/ethernet/switch", test_the_switch_learns);
}
