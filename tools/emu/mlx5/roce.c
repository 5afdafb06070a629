// SPDX-License-Identifier: GPL-2.0
/*
 * The RoCE address table. An entry is a source GID with its MAC, VLAN and RoCE
 * version, so a path or an address vector gives only the entry's index.
 */
#include <netinet/in.h>

#include "command.h"
#include "qp.h"

#define ADDRESS(entry, name) IFC_GET(roce_addr_layout, entry, name)

static u32 table_size(const struct hca *hca)
{
	return MIN(ROCE_CAP(hca, roce_address_table_size), ROCE_MAX_GIDS);
}

static bool is_set(const struct hca *hca, u32 index)
{
	return index < table_size(hca) && hca->engine.ports[0].gids[index].version;
}

bool mlx5_admits_roce(struct engine *engine, struct port *port,
		      const struct ethernet_headers *headers)
{
	const struct hca *hca = container_of(engine, struct hca, engine);

	return hca->nic.roce && mlx5_nic_admits(hca, headers->destination);
}

void mlx5_roce_complete_path(const struct hca *hca, struct path *path, unsigned int priority)
{
	const u8 *entry = hca->nic.roce_addresses[path->sgid_index];

	path->has_grh = true;
	path->roce.smac = get_mac(IFC_AT(roce_addr_layout, entry, source_mac_47_32));
	path->roce.tagged = ADDRESS(entry, vlan_valid);
	if (path->roce.tagged)
		path->roce.tag = priority << VLAN_PRIORITY_SHIFT | ADDRESS(entry, vlan_id);
}

bool mlx5_roce_check_path(struct command *command, const u8 *path)
{
	u32 index = IFC_GET(ads, path, src_addr_index), port = IFC_GET(ads, path, udp_sport);
	const struct hca *hca = command->hca;

	if (!hca->nic.roce)
		return mlx5_refuse(command, BAD_SYSTEM_STATE, "RoCE is not enabled");
	if (!mlx5_at_most(command, "src_addr_index", index, MAX(table_size(hca), 1) - 1))
		return false;
	/* An address may go while a QP is being connected from it. */
	if (!is_set(hca, index))
		return mlx5_decline(command, BAD_PARAMETER);
	return !port || !ROCE_CAP(hca, sw_r_roce_src_udp_port) ||
	       mlx5_within(command, "udp_sport", port, ROCE_CAP(hca, r_roce_min_src_udp_port),
			   ROCE_CAP(hca, r_roce_max_src_udp_port));
}

static bool check_entry(struct command *command, const u8 *entry, const struct in6_addr *gid)
{
	unsigned int version = ADDRESS(entry, roce_version);
	unsigned int type = IN6_IS_ADDR_V4MAPPED(gid) ? 0 : 1;

	return mlx5_at_most(command, "roce_version", version, 2) &&
	       mlx5_supported(command, "that RoCE version", true,
			      ROCE_CAP(command->hca, roce_version) & BIT(version)) &&
	       (!version ||
		mlx5_within(command, "roce_l3_type", ADDRESS(entry, roce_l3_type), type, type));
}

static void refresh_paths(void *qp, void *unused)
{
	mlx5_qp_apply_context(qp);
}

/* An entry is emptied by setting it to the zero GID. */
static bool set_address(struct command *command)
{
	const u8 *entry = IFC_AT(set_roce_address_in, command->in, roce_address);
	u32 index = IFC_GET(set_roce_address_in, command->in, roce_address_index);
	struct hca *hca = command->hca;
	struct roce_gid *gid;
	struct in6_addr address;
	bool empty;

	memcpy(&address, entry, sizeof(address));
	empty = IN6_IS_ADDR_UNSPECIFIED(&address);
	if (!mlx5_at_most(command, "roce_address_index", index, MAX(table_size(hca), 1) - 1) ||
	    !mlx5_within(command, "vhca_port_num",
			 IFC_GET(set_roce_address_in, command->in, vhca_port_num),
			 !!CAP(hca, num_vhca_ports), CAP(hca, num_vhca_ports)) ||
	    (!empty && !check_entry(command, entry, &address)))
		return false;

	memcpy(hca->nic.roce_addresses[index], entry, IFC_SIZE(roce_addr_layout));
	gid = &hca->engine.ports[0].gids[index];
	*gid = (struct roce_gid){ };
	if (!empty)
		gid->version = ADDRESS(entry, roce_version) ? ROCE_V2 : ROCE_V1;
	memcpy(gid->gid, &address, GID_BYTES);
	table_for_each(&hca->objects[OBJECT_QP], refresh_paths, NULL);
	return true;
}

const struct command_type mlx5_roce_commands[] = {
	{ COMMAND(SET_ROCE_ADDRESS, set_roce_address, set_address), .needs = CAP_FIELD(roce),
	  .log = mlx5_log_input },
	{ }
};
