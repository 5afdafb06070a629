// SPDX-License-Identifier: GPL-2.0
/* Multicast groups: for each MGID, a table from QP number to how it is attached. */
#include "transport.h"

enum attachment {
	HEARS_ITSELF = 1,
	BLOCKS_LOOPBACK,
};

static GHashTable *members_of(struct engine *engine, const uint8_t *mgid)
{
	g_autoptr(GBytes) key = g_bytes_new_static(mgid, GID_BYTES);

	return engine->groups ? g_hash_table_lookup(engine->groups, key) : NULL;
}

void mcast_attach(struct engine *engine, const uint8_t *mgid, uint32_t qpn, bool block_loopback)
{
	GHashTable *members = members_of(engine, mgid);

	if (!engine->groups)
		engine->groups = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						       (GDestroyNotify)g_bytes_unref,
						       (GDestroyNotify)g_hash_table_unref);
	if (!members) {
		members = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(engine->groups, g_bytes_new(mgid, GID_BYTES), members);
	}
	g_hash_table_insert(members, GUINT_TO_POINTER(qpn),
			    GUINT_TO_POINTER(block_loopback ? BLOCKS_LOOPBACK : HEARS_ITSELF));
}

void mcast_detach_all(struct engine *engine, const uint8_t *mgid)
{
	g_autoptr(GBytes) key = g_bytes_new_static(mgid, GID_BYTES);

	if (engine->groups)
		g_hash_table_remove(engine->groups, key);
}

bool mcast_detach(struct engine *engine, const uint8_t *mgid, uint32_t qpn)
{
	GHashTable *members = members_of(engine, mgid);

	if (!members || !g_hash_table_remove(members, GUINT_TO_POINTER(qpn)))
		return false;
	if (!g_hash_table_size(members))
		mcast_detach_all(engine, mgid);
	return true;
}

bool mcast_is_member(struct engine *engine, const uint8_t *mgid, uint32_t qpn)
{
	GHashTable *members = members_of(engine, mgid);

	return members && g_hash_table_contains(members, GUINT_TO_POINTER(qpn));
}

uint32_t mcast_member_count(struct engine *engine, const uint8_t *mgid)
{
	GHashTable *members = members_of(engine, mgid);

	return members ? g_hash_table_size(members) : 0;
}

uint32_t mcast_group_count(struct engine *engine)
{
	return engine->groups ? g_hash_table_size(engine->groups) : 0;
}

static bool refuses_loopback(const struct qp *qp, const struct qp *source, bool blocks)
{
	if (qp->attr.block_counter_loopback && qp->attr.counters == source->attr.counters)
		return true;
	return qp == source && (blocks || qp->attr.block_multicast_loopback);
}

void mcast_deliver(struct engine *engine, const uint8_t *mgid, uint32_t sender,
		   void (*visit)(struct qp *qp, void *data), void *data)
{
	GHashTable *members = members_of(engine, mgid);
	const struct qp *source = sender == QPN_MULTICAST ? NULL : qp_find(engine, sender);
	void *qpn, *attachment;
	GHashTableIter next;

	if (!members)
		return;
	g_hash_table_iter_init(&next, members);
	while (g_hash_table_iter_next(&next, &qpn, &attachment)) {
		struct qp *qp = qp_find(engine, GPOINTER_TO_UINT(qpn));
		bool blocks = GPOINTER_TO_UINT(attachment) == BLOCKS_LOOPBACK;

		if (qp && !(source && refuses_loopback(qp, source, blocks)))
			visit(qp, data);
	}
}
