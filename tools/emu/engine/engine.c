// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "core/card.h"
#include "io/report.h"
#include "network.h"

void engine_init(struct engine *engine, const struct engine_ops *ops, struct card *card)
{
	*engine = (struct engine){
		.ops = ops,
		.card = card,
		.key_index_mask = 0xffffff,
		.roce_udp_port = ROCE_UDP_PORT,
	};
	for (unsigned int i = 0; i < ENGINE_MAX_PORTS; i++) {
		struct port *port = node_port(card->node, i + 1);

		if (!port)
			break;
		engine->ports[i] = (struct engine_port){ .engine = engine, .port = port };
		port->receive = network_receive;
		port->receiver = &engine->ports[i];
	}
}

void engine_destroy(struct engine *engine)
{
	table_clear(&engine->qps, NULL);
	table_clear(&engine->srqs, NULL);
	table_clear(&engine->cqs, NULL);
	table_clear(&engine->keys, NULL);
	g_clear_pointer(&engine->groups, g_hash_table_destroy);
}

void engine_port_status(const struct port *port, struct json_object *status)
{
	const struct engine_port *ours = port->receiver;
	struct json_object *gids = json_object_new_array();

	for (unsigned int i = 0; ours && i < ROCE_MAX_GIDS; i++) {
		char text[INET6_ADDRSTRLEN];
		struct json_object *entry;

		if (!ours->gids[i].version)
			continue;
		entry = json_object_new_object();
		inet_ntop(AF_INET6, ours->gids[i].gid, text, sizeof(text));
		json_add_text(entry, "gid", text);
		json_add_number(entry, "version", ours->gids[i].version);
		json_object_array_add(gids, entry);
	}
	json_object_object_add(status, "gids", gids);
}
