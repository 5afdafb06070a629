// SPDX-License-Identifier: GPL-2.0
/* The life of a key: section 10.6 of the InfiniBand specification. */
#include "transport.h"

#define ACCESS_THROUGH_WINDOW	(ACCESS_REMOTE_READ | ACCESS_REMOTE_WRITE | ACCESS_ATOMIC)
#define ACCESS_PEER_WRITES	(ACCESS_REMOTE_WRITE | ACCESS_ATOMIC)

static uint32_t key_index(const struct engine *engine, uint32_t key)
{
	return key >> 8 & engine->key_index_mask;
}

bool key_add(struct engine *engine, struct mkey *mkey)
{
	return table_insert(&engine->keys, key_index(engine, mkey->key), mkey);
}

struct mkey *key_find(struct engine *engine, uint32_t key)
{
	return table_find(&engine->keys, key_index(engine, key));
}

static void unbind(struct mkey *window)
{
	if (window->region)
		window->region->windows--;
	window->region = NULL;
}

static void unbind_if_onto(void *object, void *region)
{
	struct mkey *window = object;

	if (window->region == region)
		unbind(window);
}

void key_remove(struct engine *engine, struct mkey *mkey)
{
	unbind(mkey);
	if (mkey->windows)
		table_for_each(&engine->keys, unbind_if_onto, mkey);
	table_remove(&engine->keys, key_index(engine, mkey->key));
}

static struct mkey *find_own(struct qp *qp, uint32_t key)
{
	struct mkey *mkey = key_find(qp->engine, key);

	return mkey && mkey->pd == qp->attr.pd ? mkey : NULL;
}

static void apply(struct mkey *mkey, const struct key_grant *grant)
{
	mkey->key = grant->key;
	mkey->access = grant->access;
	mkey->start = grant->zero_based ? 0 : grant->start;
	mkey->length = grant->length;
	mkey->whole_space = false;
	mkey->free = false;
}

enum wc_status key_fast_register(struct qp *qp, const struct key_grant *grant)
{
	struct mkey *mkey = find_own(qp, grant->key);

	if (!qp->attr.fast_register)
		return WC_LOCAL_QP_OPERATION_ERROR;
	if (!mkey || !mkey->fast_register || !mkey->free)
		return WC_WINDOW_BIND_ERROR;
	if (grant->access & ACCESS_PEER_WRITES && !(grant->access & ACCESS_LOCAL_WRITE))
		return WC_WINDOW_BIND_ERROR;
	apply(mkey, grant);
	return WC_SUCCESS;
}

static struct mkey *bindable_region(struct qp *qp, const struct key_grant *grant)
{
	struct accessor who = { qp, qp->attr.pd, ACCESS_BIND };
	struct sge start = { grant->start, 0, grant->region_key };
	struct mkey *region;

	if (grant->access & ACCESS_PEER_WRITES)
		who.access |= ACCESS_LOCAL_WRITE;
	region = memory_check(&who, &start);
	if (!region || region->kind == MKEY_WINDOW)
		return NULL;
	if (!region->whole_space && grant->length > region->length - (grant->start - region->start))
		return NULL;
	return region;
}

enum wc_status key_bind_window(struct qp *qp, const struct key_grant *grant)
{
	struct mkey *window = find_own(qp, grant->key);
	struct mkey *region = NULL;

	if (!window || window->kind != MKEY_WINDOW || qp_is_datagram(qp))
		return WC_WINDOW_BIND_ERROR;
	if (grant->type2 ? !window->free : window->tied_to_qp || grant->zero_based)
		return WC_WINDOW_BIND_ERROR;

	/* A type 1 window is unbound by binding it to nothing. */
	if (grant->length || grant->type2) {
		region = bindable_region(qp, grant);
		if (!region)
			return WC_WINDOW_BIND_ERROR;
		region->windows++;
	}
	unbind(window);
	apply(window, grant);
	window->access &= ACCESS_THROUGH_WINDOW;
	window->region = region;
	window->region_address = grant->start;
	window->tied_to_qp = grant->type2;
	window->qpn = qp->qpn;
	return WC_SUCCESS;
}

static enum wc_status invalidate(struct mkey *mkey, uint32_t key)
{
	if (mkey->windows || (!mkey->free && mkey->key != key))
		return WC_WINDOW_BIND_ERROR;
	unbind(mkey);
	mkey->free = true;
	return WC_SUCCESS;
}

enum wc_status key_invalidate(struct qp *qp, uint32_t key)
{
	struct mkey *mkey = find_own(qp, key);

	return mkey && mkey->local_invalidate ? invalidate(mkey, key) : WC_WINDOW_BIND_ERROR;
}

enum wc_status key_invalidate_for_peer(struct qp *qp, uint32_t pd, uint32_t key)
{
	struct mkey *mkey = key_find(qp->engine, key);

	if (!mkey || mkey->pd != pd || !mkey->remote_invalidate)
		return WC_WINDOW_BIND_ERROR;
	if (!mkey->free && mkey->tied_to_qp && mkey->qpn != qp->qpn)
		return WC_WINDOW_BIND_ERROR;
	return invalidate(mkey, key);
}

bool key_read(struct qp *qp, uint32_t key, uint64_t address, void *to, uint32_t length)
{
	const struct accessor who = { qp, qp->attr.pd, ACCESS_LOCAL_READ };

	return !memory_read(&who, &(struct sge){ address, length, key }, to);
}

bool key_allows(struct qp *qp, const struct sge *range, unsigned int access)
{
	return memory_check(&(struct accessor){ qp, qp->attr.pd, access }, range);
}
