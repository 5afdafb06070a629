// SPDX-License-Identifier: GPL-2.0
#include "card.h"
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
