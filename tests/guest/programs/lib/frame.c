// SPDX-License-Identifier: GPL-2.0
/* Builds frames, and recognises them at a netdev. */
#include <arpa/inet.h>
#include <linux/if_packet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <unistd.h>

#include "frame.h"
#include "pattern.h"

#define SOURCE_PORT 4000
#define TAG_BYTES 4

/* Each frame ends so, whatever its headers. */
static const char mark[] = { 'c', 'x', 0xf7, 0x01 };

static void *put16(void *at, uint16_t value)
{
	return mempcpy(at, &(uint16_t){ htons(value) }, sizeof(value));
}

/* Of networks that no guest has, so that none answers. */
static void *put_addresses(void *at, const struct frame *frame)
{
	uint8_t four[] = { 198, 18, 0, frame->host, 198, 19, 0, 1 };
	uint8_t six[32] = { 0xfd, [15] = frame->host, 0xfd, 1, [31] = 1 };

	return frame->ipv6 ? mempcpy(at, six, sizeof(six)) : mempcpy(at, four, sizeof(four));
}

static void *put_ip(void *at, void *end, const struct frame *frame)
{
	struct ip6_hdr six = {
		.ip6_flow = htonl(6 << 28),
		.ip6_plen = htons(end - at - sizeof(six)),
		.ip6_nxt = frame->protocol,
		.ip6_hlim = 1,
	};
	struct iphdr four = {
		.version = 4,
		.ihl = 5,
		.tot_len = htons(end - at),
		.ttl = 1,
		.protocol = frame->protocol,
	};

	if (frame->ipv6)
		at = mempcpy(at, &six, offsetof(struct ip6_hdr, ip6_src));
	else
		at = mempcpy(at, &four, offsetof(struct iphdr, saddr));
	return put_addresses(at, frame);
}

static void *put_transport(void *at, void *end, const struct frame *frame)
{
	struct udphdr udp = {
		.source = htons(SOURCE_PORT), .dest = htons(frame->port), .len = htons(end - at),
	};
	struct tcphdr tcp = { .source = udp.source, .dest = udp.dest, .doff = 5, .rst = 1 };

	if (frame->protocol == IPPROTO_TCP)
		return mempcpy(at, &tcp, sizeof(tcp));
	return mempcpy(at, &udp, sizeof(udp));
}

void frame_write(const struct frame *frame, void *bytes)
{
	void *at = mempcpy(mempcpy(bytes, frame->to, ETH_ALEN), frame->from, ETH_ALEN);
	void *end = bytes + frame->length, *payload_end = end - sizeof(mark);

	if (frame->vlan)
		at = put16(put16(at, ETH_P_8021Q), frame->vlan);
	at = put16(at, frame->ipv6 ? ETH_P_IPV6 : ETH_P_IP);
	at = put_transport(put_ip(at, end, frame), end, frame);
	check(at <= payload_end, "a frame of %u bytes is too short", frame->length);
	pattern_fill(at, payload_end - at, frame->length);
	memcpy(payload_end, mark, sizeof(mark));
}

bool frame_is_ours(const void *bytes, size_t length)
{
	return !memcmp(bytes + length - sizeof(mark), mark, sizeof(mark));
}

void check_frame(const void *bytes, size_t length, const struct frame *frame)
{
	uint8_t wanted[FRAME_SLOT];

	frame_write(frame, wanted);
	check_equal(length, frame->length);
	check_bytes(bytes, wanted, length);
}

uint32_t frame_toeplitz(const struct frame *frame, const uint8_t key[RSS_KEY_BYTES])
{
	uint8_t input[RSS_KEY_BYTES];
	uint8_t *end = put16(put16(put_addresses(input, frame), SOURCE_PORT), frame->port);
	uint32_t hash = 0;

	for (int bit = 0; bit < 8 * (end - input); bit++) {
		uint64_t window = 0;

		memcpy(&window, key + bit / 8, 5);
		if (input[bit / 8] & 0x80 >> bit % 8)
			hash ^= be64toh(window) >> (32 - bit % 8);
	}
	return hash;
}

int netdev_listen(struct device *dev, uint8_t mac[ETH_ALEN])
{
	struct sockaddr_ll link = { .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL) };
	int fd = socket(AF_PACKET, SOCK_RAW, 0);
	struct ibv_gid_entry gid;

	require(is_roce(dev), "not an Ethernet port");
	must(ibv_query_gid_ex(dev->context, chosen.port, 0, &gid, 0));
	link.sll_ifindex = gid.ndev_ifindex;
	must(bind(fd, (void *)&link, sizeof(link)));
	must(getsockname(fd, (void *)&link, &(socklen_t){ sizeof(link) }));
	memcpy(mac, link.sll_addr, ETH_ALEN);
	return fd;
}

/* A packet socket shows a frame without its tag. */
void netdev_expect(int fd, const struct frame *frame)
{
	uint8_t bytes[FRAME_SLOT], wanted[FRAME_SLOT];
	size_t tag = frame->vlan ? TAG_BYTES : 0;
	ssize_t length;

	do {
		check(readable(fd, PATIENCE_MS), "the netdev got no frame");
		length = read(fd, bytes, sizeof(bytes));
		check(length >= ETH_HLEN, "reading a frame: %m");
	} while (!frame_is_ours(bytes, length));
	frame_write(frame, wanted);
	memmove(wanted + tag, wanted, 2 * ETH_ALEN);
	check_equal(length, frame->length - tag);
	check_bytes(bytes, wanted + tag, length);
}
