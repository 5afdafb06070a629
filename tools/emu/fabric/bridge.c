// SPDX-License-Identifier: GPL-2.0

#include "ethernet/ethernet.h"
#include "fabric/bridge.h"

/* Past this many, the switch forgets them all and learns again. */
#define MAX_ADDRESSES 65536

static GPtrArray *stations;
/* A MAC's station, whatever the VLAN. */
static GHashTable *addresses;

void bridge_start(void)
{
	stations = g_ptr_array_new();
	addresses = g_hash_table_new(NULL, NULL);
}

void bridge_stop(void)
{
	g_ptr_array_unref(stations);
	g_hash_table_unref(addresses);
}

void bridge_attach(struct station *station)
{
	g_ptr_array_add(stations, station);
}

static gboolean is_at(void *address, void *place, void *station)
{
	return place == station;
}

void bridge_detach(struct station *station)
{
	if (g_ptr_array_remove(stations, station))
		g_hash_table_foreach_remove(addresses, is_at, station);
}

static void learn(u64 mac, struct station *station)
{
	if (g_hash_table_size(addresses) == MAX_ADDRESSES)
		g_hash_table_remove_all(addresses);
	if (!mac_is_multicast(mac))
		g_hash_table_insert(addresses, GSIZE_TO_POINTER(mac), station);
}

void bridge_forward(struct station *from, const struct frame *frame)
{
	struct station *known;

	learn(get_mac(frame->data + ETH_ALEN), from);
	known = g_hash_table_lookup(addresses, GSIZE_TO_POINTER(get_mac(frame->data)));

	for (unsigned int i = 0; i < stations->len; i++) {
		struct station *station = stations->pdata[i];

		if (station != from && (!known || station == known))
			station->receive(station, frame);
	}
}
