// SPDX-License-Identifier: GPL-2.0
/*
 * A frame's walk through flow tables.
 *
 * A table's entries are tried in order. Each lies in a group, whose mask says
 * which header bits count. An entry forwards to tables of a higher level, and so
 * may a table that has no entry for a frame, so a walk must end.
 */
#include <netinet/in.h>

#include "flow.h"
#include "hca.h"

#define ETH_P_SERVICE_VLAN 0x88a8

struct search {
	const u8 *key;
	const struct flow_entry *found;
};

#define PUT(match, name, value) IFC_SET(fte_match_set_lyr_2_4, match, name, value)

static void describe_ip(u8 *match, const struct ethernet_headers *headers)
{
	size_t size = headers->ip_version == 4 ? 4 : 16;

	PUT(match, ip_version, headers->ip_version);
	PUT(match, ip_protocol, headers->protocol);
	PUT(match, ip_dscp, headers->traffic_class >> 2);
	PUT(match, ip_ecn, headers->traffic_class);
	PUT(match, frag, headers->fragment);
	memcpy(IFC_AT(fte_match_set_lyr_2_4, match, src_ipv4_src_ipv6) + 16 - size,
	       headers->source_ip, size);
	memcpy(IFC_AT(fte_match_set_lyr_2_4, match, dst_ipv4_dst_ipv6) + 16 - size,
	       headers->destination_ip, size);

	if (headers->protocol == IPPROTO_TCP) {
		PUT(match, tcp_sport, headers->source_port);
		PUT(match, tcp_dport, headers->destination_port);
	} else if (headers->protocol == IPPROTO_UDP) {
		PUT(match, udp_sport, headers->source_port);
		PUT(match, udp_dport, headers->destination_port);
	}
}

void mlx5_flow_key(u8 match[MATCH_SIZE], const struct frame *frame, u16 source_port)
{
	struct ethernet_headers parsed, *headers = &parsed;

	/* Cards match rdma-core's test packets, whose IPv6 length exceeds their frame. */
	ethernet_parse_oversized(headers, frame->data, frame->length);
	memset(match, 0, MATCH_SIZE);
	IFC_SET(fte_match_set_misc, match + OUTER_SIZE, source_port, source_port);
	put_mac(IFC_AT(fte_match_set_lyr_2_4, match, smac_47_16), headers->source);
	put_mac(IFC_AT(fte_match_set_lyr_2_4, match, dmac_47_16), headers->destination);
	PUT(match, ethertype, headers->type);
	PUT(match, cvlan_tag, headers->tagged);
	PUT(match, svlan_tag, headers->type == ETH_P_SERVICE_VLAN);
	PUT(match, first_prio, headers->tag >> VLAN_PRIORITY_SHIFT);
	PUT(match, first_vid, headers->tag);
	if (headers->ip_version)
		describe_ip(match, headers);
}

static gboolean try_entry(void *index, void *value, void *data)
{
	const struct flow_entry *entry = value;
	struct search *search = data;

	for (size_t i = 0; i < MATCH_SIZE; i++) {
		if ((search->key[i] & entry->group->mask[i]) != entry->value[i])
			return false;
	}
	search->found = entry;
	return true;
}

const struct flow_entry *mlx5_flow_match(struct object *table, const u8 key[MATCH_SIZE],
					 const struct frame *frame)
{
	struct search search = { key };

	for (; table && !search.found; table = table->uses[ROLE_FLOW_TABLE])
		g_tree_foreach(container_of(table, struct flow_table, object)->entries, try_entry,
			       &search);
	if (search.found && search.found->counter)
		mlx5_flow_count(search.found->counter, frame);
	return search.found;
}

static void walk(struct object *table, const u8 *key, struct arrival *arrival)
{
	const struct flow_entry *entry = mlx5_flow_match(table, key, arrival->frame);

	if (!entry)
		return;

	arrival->flow_tag = entry->flow_tag;
	for (guint i = 0; i < entry->destinations->len; i++) {
		struct object *destination = entry->destinations->pdata[i];

		if (destination->type == &mlx5_tir_type)
			mlx5_tir_receive(destination, arrival);
		else
			walk(destination, key, arrival);
	}
}

void mlx5_steer(struct hca *hca, struct arrival *arrival)
{
	u8 key[MATCH_SIZE];

	mlx5_flow_key(key, arrival->frame, 0);
	walk(hca->nic.root_table, key, arrival);
}
