// SPDX-License-Identifier: GPL-2.0
/*
 * RoCE addresses. A GID entry holds no more than the GID and its version; a path
 * names its source MAC and its VLAN by their places in two more tables.
 */
#include <netinet/in.h>

#include "sriov.h"

#define UPDATE_UDP_PORT		BIT(3)
#define ENTRY_VERSION_2		2

bool mlx4_configure_roce(struct call *call)
{
	u32 updates = GET(config_dev, call->in, update_flags);
	struct mlx4 *hca = call->hca;

	if (!require_feature(call, "CONFIG_DEV", true, CAP(hca, config_dev)) ||
	    !require_feature(call, "those updates", updates & ~UPDATE_UDP_PORT, false) ||
	    !require_feature(call, "roce_v2", updates, CAP(hca, roce_v2)))
		return false;
	if (updates)
		hca->engine.roce_udp_port = GET(config_dev, call->in, roce_v2_udp_port);
	return true;
}

bool mlx4_query_configuration(struct call *call)
{
	PUT(config_dev, call->out, roce_v2_udp_port, call->hca->engine.roce_udp_port);
	return require_feature(call, "CONFIG_DEV", true, CAP(call->hca, config_dev));
}

static void set_gid(struct mlx4 *hca, const struct port *port, unsigned int index, const u8 *gid,
		    enum roce_version version)
{
	struct roce_gid *entry = &hca->engine.ports[port->number - 1].gids[index];

	memcpy(entry->gid, gid, GID_BYTES);
	entry->version = get_be64(gid) || get_be64(gid + 8) ? version : 0;
}

bool mlx4_set_gids(struct call *call, struct port *port)
{
	if (!require_feature(call, "roce", true, CAP(call->hca, roce)))
		return false;
	for (unsigned int i = 0; i < ADDRESS_ENTRIES; i++)
		set_gid(call->hca, port, i, call->in + i * gid_entry_SIZE, ROCE_V1);
	return true;
}

static bool is_version_2(const u8 *entry)
{
	return GET(roce_entry, entry, version) == ENTRY_VERSION_2;
}

static bool check_address_type(struct call *call, const u8 *entry)
{
	struct in6_addr address;

	memcpy(&address, entry, sizeof(address));
	if (!is_version_2(entry) || IN6_IS_ADDR_UNSPECIFIED(&address) ||
	    GET(roce_entry, entry, is_ipv6) == !IN6_IS_ADDR_V4MAPPED(&address))
		return true;
	return refuse(call, STATUS_BAD_PARAMETER, "an entry's type is not that of its address");
}

bool mlx4_set_roce_addresses(struct call *call, struct port *port)
{
	if (!require_feature(call, "roce_v2", true, CAP(call->hca, roce_v2)))
		return false;
	for (unsigned int i = 0; i < ADDRESS_ENTRIES; i++) {
		const u8 *entry = call->in + i * roce_entry_SIZE;

		if (!check_address_type(call, entry))
			return false;
		set_gid(call->hca, port, i, entry, is_version_2(entry) ? ROCE_V2 : ROCE_V1);
	}
	return true;
}

static enum roce_version context_version(const u8 *context)
{
	return GET(qpc, context, roce_mode) == ROCE_MODE_V2 ? ROCE_V2 : ROCE_V1;
}

static bool check_version(struct call *call, const u8 *context, const struct path *path)
{
	const struct mlx4 *hca = call->hca;
	enum roce_version of_gid = hca->engine.ports[path->port - 1].gids[path->sgid_index].version;
	enum roce_version version = context_version(context);

	/* The GID may have left with its address, which no driver can prevent. */
	if (of_gid && of_gid != version)
		return refuse(call, STATUS_BAD_PARAMETER, "roce_mode is not that of the GID");
	if (version == ROCE_V2 &&
	    !(hca->engine.roce_udp_port && hca->ports[path->port - 1].ethernet.roce_v2))
		return refuse(call, STATUS_BAD_SYSTEM_STATE,
			      "RoCE v2 needs its UDP port (CONFIG_DEV) and its mode (SET_PORT)");
	return true;
}

static bool check_roce_path(struct call *call, const struct mlx4_qp *qp, const u8 *context,
			    const struct path *path)
{
	const struct ethernet_port *port = &call->hca->ports[path->port - 1].ethernet;

	if (!path->has_grh)
		return refuse(call, STATUS_BAD_PARAMETER, "a RoCE path needs a GRH");
	if (!GET(mac_entry, port->macs[path->source_path_bits], valid))
		return refuse(call, STATUS_BAD_RESOURCE, "the path's MAC entry is empty");
	if (GET(qpc, context, primary_tagged) &&
	    !GET(vlan_entry, port->vlans[GET(qpc, context, primary_vlan_index)], valid))
		return refuse(call, STATUS_BAD_RESOURCE, "the path's VLAN entry is empty");
	return qp->qp.attr.type == QP_UD || check_version(call, context, path);
}

bool mlx4_check_link(struct call *call, const struct mlx4_qp *qp, const u8 *context,
		     const struct path *path)
{
	bool ethernet = GET(qpc, context, primary_link_type) == LINK_TYPE_ETHERNET;

	/* The one takes its link from each WQE, and the other's packets meet none. */
	if (qp->raw || (path->force_loopback && qp->qp.attr.type == QP_UD))
		return true;
	if (ethernet != is_ethernet(call->hca, path->port))
		return refuse(call, STATUS_BAD_PARAMETER, "the path's link type is not its port's");
	return !ethernet || check_roce_path(call, qp, context, path);
}

/* Takes a QP, as table_for_each() gives it. */
void mlx4_resolve_roce_path(void *object, void *hca)
{
	struct mlx4_qp *qp = object;
	struct path *path = &qp->qp.attr.path;
	const struct ethernet_port *port = &((struct mlx4 *)hca)->ports[path->port - 1].ethernet;
	const u8 *context = qp->context;
	const u8 *vlan = port->vlans[GET(qpc, context, primary_vlan_index)];

	path->roce = (struct roce_link) {
		.version = context_version(context),
		.dmac = GET(qpc, context, primary_dmac),
		.smac = GET(mac_entry, port->macs[path->source_path_bits], mac),
		.tagged = GET(qpc, context, primary_tagged),
		/* The priority is the upper three bits of the SL's place. */
		.tag = path->sl / 2 << VLAN_PRIORITY_SHIFT | GET(vlan_entry, vlan, id),
		.udp_source_port = GET(qpc, context, roce_entropy),
	};
	mlx4_police_path(qp, path);
}

static bool has_mac(const struct ethernet_port *state, u64 mac)
{
	for (unsigned int i = 0; i < ADDRESS_ENTRIES; i++) {
		if (GET(mac_entry, state->macs[i], valid) &&
		    GET(mac_entry, state->macs[i], mac) == mac)
			return true;
	}
	return false;
}

bool mlx4_loops_back(struct engine *engine, struct port *port, u64 mac)
{
	return CAP(mlx4_of(engine), unicast_loopback) && has_mac(&mlx4_port(port)->ethernet, mac);
}

bool mlx4_admits_roce(struct engine *engine, struct port *port,
		      const struct ethernet_headers *headers)
{
	const struct ethernet_port *state = &mlx4_port(port)->ethernet;

	if (headers->ip_version && !state->roce_v2)
		return false;
	return has_mac(state, headers->destination) || mac_is_multicast(headers->destination);
}

/* These take the place of the sender's SL and LID. */
void mlx4_describe_roce(const struct roce_link *link, u8 *cqe)
{
	PUT(cqe, cqe, tagged, link->tagged);
	PUT(cqe, cqe, tag, link->tag);
	PUT(cqe, cqe, smac, link->smac);
}
