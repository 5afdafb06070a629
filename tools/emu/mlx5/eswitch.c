// SPDX-License-Identifier: GPL-2.0
/*
 * The embedded switch, in legacy mode.
 *
 * What a vport sends passes its ingress ACL, gets its VLAN tag, and walks the
 * FDB. Each vport that the FDB names, other than the source, gets a copy through
 * its egress ACL, less the tag if it strips. A frame that matches nothing goes
 * to the wire or, if it came from there, nowhere. With no FDB, the wire's frames
 * are the physical function's.
 */
#include "command.h"
#include "flow.h"
#include "pci/pci.h"

#define TYPE_ESWITCH_FLOW_TABLE	0x08
#define TYPE_ESWITCH		0x09
#define LOG_MAX_DESTINATIONS	7

/* Where a frame is to go; a vport that is named twice gets one copy. */
struct verdict {
	bool vports[PCI_MAX_VFS + 1];
	bool uplink;
};

bool mlx5_has_eswitch(const struct hca *hca)
{
	return hca->card->virtuals->len && hca_is_ethernet(hca);
}

bool mlx5_needs_eswitch(struct command *command)
{
	return mlx5_supported(command, "an embedded switch without virtual functions on Ethernet",
			      true, mlx5_has_eswitch(command->hca));
}

#define PROPERTY(name, value) IFC_SET(flow_table_prop_layout, properties, name, value)

static void describe_tables(const struct hca *hca, u8 *properties)
{
	PROPERTY(ft_support, 1);
	PROPERTY(flow_counter, 1);
	PROPERTY(modify_root, 1);
	PROPERTY(identified_miss_table_mode, 1);
	PROPERTY(flow_modify_en, FLOW_CAP(hca, flow_modify_en));
	PROPERTY(flow_table_modify, FLOW_CAP(hca, flow_table_modify));
	PROPERTY(log_max_ft_num, FLOW_CAP(hca, log_max_ft_num));
	PROPERTY(log_max_flow, FLOW_CAP(hca, log_max_flow));
	PROPERTY(log_max_ft_size, ESWITCH_LOG_TABLE_SIZE);
	PROPERTY(max_ft_level, ESWITCH_MAX_LEVEL);
	PROPERTY(ft_field_support.outer_dmac, 1);
	PROPERTY(ft_field_support.outer_smac, 1);
	PROPERTY(ft_field_support.outer_first_vid, 1);
}

#define TABLES(page, kind) IFC_AT(flow_table_eswitch_cap, page, flow_table_properties_##kind)

static void describe_flow_page(const struct hca *hca, u8 *page)
{
	u8 *properties = TABLES(page, nic_esw_fdb);

	describe_tables(hca, TABLES(page, esw_acl_ingress));
	describe_tables(hca, TABLES(page, esw_acl_egress));
	describe_tables(hca, properties);
	PROPERTY(log_max_destination, LOG_MAX_DESTINATIONS);
	PROPERTY(ft_field_support.source_eswitch_port, 1);
}

/* Without virtual functions both pages are empty: the switch can do nothing but pass traffic. */
bool mlx5_eswitch_describe_page(const struct hca *hca, unsigned int type, u8 *page)
{
	if (!CAP(hca, eswitch_manager) || (type != TYPE_ESWITCH_FLOW_TABLE && type != TYPE_ESWITCH))
		return false;
	if (!mlx5_has_eswitch(hca))
		return true;

	if (type == TYPE_ESWITCH_FLOW_TABLE) {
		describe_flow_page(hca, page);
	} else {
		IFC_SET(e_switch_cap, page, vport_cvlan_strip, 1);
		IFC_SET(e_switch_cap, page, vport_cvlan_insert_if_not_exist, 1);
		IFC_SET(e_switch_cap, page, nic_vport_node_guid_modify, 1);
	}
	return true;
}

static bool acl_allows(struct object *acl, const u8 *key, const struct frame *frame)
{
	const struct flow_entry *entry = mlx5_flow_match(acl, key, frame);

	return !entry || !entry->drops;
}

static bool leaves_vport(struct hca *source, struct frame *frame)
{
	const struct managed *managed = &source->managed;
	u8 key[MATCH_SIZE];

	mlx5_shape(source, frame->length);
	mlx5_flow_key(key, frame, source->card->function);
	if (!acl_allows(managed->ingress_acl, key, frame))
		return false;
	return !managed->inserts || IFC_GET(fte_match_set_lyr_2_4, key, cvlan_tag) ||
	       ethernet_insert_tag(frame, managed->tag);
}

/* The port's L2 table comes before the switch, and a promiscuous vport opens it. */
static bool leaves_wire(const struct hca *hca, const struct frame *frame)
{
	u64 mac = get_mac(frame->data);
	const struct hca *function;

	if (!hca->fdb || mac_is_multicast(mac) || !CAP(hca, log_max_l2_table) ||
	    mlx5_nic_claims(hca, mac))
		return true;
	for (unsigned int number = 0; (function = hca_function(hca, number)); number++) {
		if (function->nic.promiscuous || function->nic.promiscuous_unicast)
			return true;
	}
	return false;
}

static void walk(struct object *table, const u8 *key, const struct frame *frame,
		 struct verdict *verdict)
{
	const struct flow_entry *entry = mlx5_flow_match(table, key, frame);

	if (!entry) {
		verdict->uplink = true;
		return;
	}

	for (guint i = 0; i < entry->vports->len; i++) {
		u16 vport = g_array_index(entry->vports, u16, i);

		if (vport == VPORT_UPLINK)
			verdict->uplink = true;
		else
			verdict->vports[vport] = true;
	}
	for (guint i = 0; i < entry->destinations->len; i++)
		walk(entry->destinations->pdata[i], key, frame, verdict);
}

static void enter_vport(const struct hca *target, const u8 *key, const struct frame *frame)
{
	struct frame *copy;

	if (!acl_allows(target->managed.egress_acl, key, frame))
		return;

	copy = frame_copy(frame);
	if (target->managed.strips)
		ethernet_strip_tag(copy, frame);
	port_deliver(node_port(target->card->node, 1), copy);
}

bool mlx5_eswitch_forward(struct port *port, struct port *from, struct frame *frame)
{
	struct hca *hca = hca_of_port(port), *source = from ? hca_of_port(from) : NULL, *target;
	struct verdict verdict = { .vports[0] = !hca->fdb && !source };
	u8 key[MATCH_SIZE];

	if (source ? !leaves_vport(source, frame) : !leaves_wire(hca, frame))
		return false;

	mlx5_flow_key(key, frame, source ? source->card->function : VPORT_UPLINK);
	walk(hca->fdb, key, frame, &verdict);
	for (unsigned int number = 0; (target = hca_function(hca, number)); number++) {
		if (verdict.vports[number] && target != source)
			enter_vport(target, key, frame);
	}
	return source && verdict.uplink;
}
