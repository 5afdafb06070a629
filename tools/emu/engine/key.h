/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory keys.  A family embeds struct mkey in its own object, fills it, and
 * may change it at any time, but for the bits of the key above the low eight.
 */
#ifndef CXEMU_ENGINE_KEY_H
#define CXEMU_ENGINE_KEY_H

#include "work.h"

struct engine;

enum access {
	ACCESS_LOCAL_READ	= 1 << 0,
	ACCESS_LOCAL_WRITE	= 1 << 1,
	ACCESS_REMOTE_READ	= 1 << 2,
	ACCESS_REMOTE_WRITE	= 1 << 3,
	ACCESS_ATOMIC		= 1 << 4,
	ACCESS_BIND		= 1 << 5,
	ACCESS_MASKED_ATOMIC	= 1 << 6,	/* a QP's alone, beside ACCESS_ATOMIC */
};

enum mkey_kind {
	MKEY_TRANSLATED,	/* by ops->translate: page tables, or lists of other keys */
	MKEY_TRANSFORMED,	/* by ops->transform: its bytes are not those in memory */
	MKEY_PHYSICAL,		/* addresses are bus addresses */
	MKEY_WINDOW,		/* onto the region that key_bind_window() gave it */
	MKEY_NULL,		/* reads zeros and swallows writes */
	MKEY_HOLE,		/* behind another key, it stands for absent pages */
};

struct mkey {
	uint32_t key;
	enum mkey_kind kind;
	uint32_t pd;
	unsigned int access;
	uint64_t start;
	uint64_t length;
	bool whole_space;		/* 2^64 bytes: start and length do not count */
	bool free;			/* gives no access until registered or bound */
	bool any_pd;			/* firmware's own keys */
	bool privileged;		/* the reserved L_Key: for QPs that may use it */
	bool local_invalidate;		/* may be invalidated by a work request */
	bool remote_invalidate;		/* and by a peer's send */
	bool fast_register;
	bool tied_to_qp;		/* a type 2 window: usable through @qpn alone */
	uint32_t qpn;
	struct card *function;		/* if not NULL, usable by that function's QPs alone */

	/* The engine's. */
	struct mkey *region;		/* what an MKEY_WINDOW is bound to */
	uint64_t region_address;
	uint32_t windows;		/* bound to this region; firmware refuses to destroy it */
};

/* A run of a key's bytes: bus addresses, addresses under another key, or the card's memory. */
struct extent {
	uint64_t address;
	uint64_t length;
	bool indirect;
	uint32_t key;
	uint8_t *on_card;
	bool unreadable;		/* for now: the access is a page fault */
	bool unwritable;
};

/* False if the key's index is taken. */
bool key_add(struct engine *engine, struct mkey *mkey);
void key_remove(struct engine *engine, struct mkey *mkey);

/* By index alone: the low eight bits of @key are not compared. */
struct mkey *key_find(struct engine *engine, uint32_t key);

/* What a fast registration or a bind asks for. */
struct key_grant {
	uint32_t key;			/* its index names the mkey, which takes this value */
	unsigned int access;
	uint64_t start;
	uint64_t length;
	bool zero_based;
	uint32_t region_key;		/* binds only */
	bool type2;
};

/*
 * For ops->run_local.  Each makes the specification's checks and, if they hold,
 * the change.  After a fast registration the family loads the page list.
 */
enum wc_status key_fast_register(struct qp *qp, const struct key_grant *grant);
enum wc_status key_bind_window(struct qp *qp, const struct key_grant *grant);
enum wc_status key_invalidate(struct qp *qp, uint32_t key);

/* Reads through an L_Key as @qp would, for a UMR's list given by pointer. */
bool key_read(struct qp *qp, uint32_t key, uint64_t address, void *to, uint32_t length);

/* Whether @qp could reach the range through an L_Key with these rights. */
bool key_allows(struct qp *qp, const struct sge *range, unsigned int access);

#endif
