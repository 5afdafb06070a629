// SPDX-License-Identifier: GPL-2.0
/* Regions and windows. Once a verb says that a key is gone, it reaches nothing. */
#include "random.h"

#define PROBE_BYTES 64
#define MAX_KEYS 65536

struct key {
	uint32_t rkey;
	int domain;
	void *memory;
};

static struct region {
	struct ibv_mr *mr;
	struct key key;
	int access;
	bool spoilt;		/* by a failed ibv_rereg_mr(), so it can only be freed */
} regions[4];

static struct window {
	struct ibv_mw *mw;
	struct key key;		/* with no memory unless it is bound */
	struct region *region;	/* NULL once that has gone */
	bool in_doubt;		/* its region has changed beneath it */
} windows[4];

static struct key dead[MAX_KEYS];
static unsigned int dead_count;

static const int accesses[] = {
	ACCESS_ALL | IBV_ACCESS_MW_BIND, ACCESS_ALL | IBV_ACCESS_MW_BIND, ACCESS_ALL,
	IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND, IBV_ACCESS_REMOTE_READ,
};

static bool are_same(struct key a, struct key b)
{
	return a.rkey == b.rkey && a.domain == b.domain && a.memory == b.memory;
}

static void try_live(struct key key)
{
	check_reachable(probes[key.domain], key.memory, (uintptr_t)key.memory, key.rkey,
			PROBE_BYTES);
}

static void try_closed(struct key key, enum ibv_wr_opcode opcode)
{
	say("try the key %#x in PD %d, which must be refused", key.rkey, key.domain);
	check_refused(probes[key.domain], opcode, (uintptr_t)key.memory, key.rkey, PROBE_BYTES);
}

static void try_dead(struct key key)
{
	/* A driver may give a number out again. */
	for_each(region, regions)
		if (region->mr && are_same(region->key, key))
			return;
	for_each(window, windows)
		if (window->mw && are_same(window->key, key))
			return;
	try_closed(key, below(2) ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ);
}

static void retire(struct key key)
{
	check(dead_count < MAX_KEYS, "more than %d keys; take fewer steps", MAX_KEYS);
	dead[dead_count++] = key;
}

void step_dead_key(void)
{
	/* The newest are the likeliest to be wrong, before their numbers are used again. */
	if (dead_count)
		try_dead(dead[dead_count - 1 - below(MIN(dead_count, 3))]);
}

static void unbound(struct window *window)
{
	if (window->key.memory)
		retire(window->key);
	window->key.memory = NULL;
	window->region = NULL;
}

static bool has_window(const struct region *region)
{
	for_each(window, windows)
		if (window->region == region)
			return true;
	return false;
}

/* Never unmapped, so that a key which outlives its region would still be seen to work. */
static void *new_memory(size_t *length)
{
	size_t offset = 8 * below(PAGE / 8);

	*length = PROBE_BYTES + below(below(4) ? 3 * PAGE : 80 * PAGE);
	return pages_alloc(offset + *length) + offset;
}

static void region_register(struct region *region)
{
	size_t length;

	*region = (struct region){ .access = *any(accesses) };
	region->key.domain = below(DOMAINS);
	region->key.memory = new_memory(&length);
	region->mr = made(ibv_reg_mr(domain_pd(region->key.domain), region->key.memory, length,
				     region->access));
	region->key.rkey = region->mr->rkey;
	say("region %td: key %#x in PD %d, %zu bytes, access %#x", region - regions,
	    region->key.rkey, region->key.domain, length, region->access);
}

/* mlx4 refuses while a window is bound. mlx5 does not, and the window then reaches nothing. */
static void region_free(struct region *region)
{
	int error = ibv_dereg_mr(region->mr);

	say("region %td: deregister: %s", region - regions, strerror(error));
	check(!error || has_window(region), "a region with no window stays: %s", strerror(error));
	if (error)
		return;

	region->mr = NULL;
	retire(region->key);
	for_each(window, windows) {
		if (window->region == region) {
			window->region = NULL;
			try_closed(window->key, IBV_WR_RDMA_READ);
		}
	}
}

static void region_change(struct region *region)
{
	int flags = 1 + below(IBV_REREG_MR_FLAGS_SUPPORTED);
	int access = flags & IBV_REREG_MR_CHANGE_ACCESS ? *any(accesses) : 0;
	struct key key = region->key;
	size_t length = 0;
	bool may_fail;
	int result;

	if (flags & IBV_REREG_MR_CHANGE_PD)
		key.domain = below(DOMAINS);
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION)
		key.memory = new_memory(&length);
	/* Linux's own drivers do not pin pages again to make them writable. */
	may_fail = has_window(region) ||
		   (!length && access & ~region->access & IBV_ACCESS_LOCAL_WRITE);
	result = ibv_rereg_mr(region->mr, flags, domain_pd(key.domain), length ? key.memory : NULL,
			      length, access);
	say("region %td: reregister with flags %d, PD %d, access %#x: %d, key %#x",
	    region - regions, flags, key.domain, access, result, region->mr->rkey);
	check(!result || may_fail, "the region does not change: %m");
	for_each(window, windows)
		window->in_doubt |= window->region == region;
	region->spoilt = result;
	if (result)
		return;

	key.rkey = region->mr->rkey;
	if (!are_same(key, region->key))
		retire(region->key);
	region->key = key;
	region->access = access ?: region->access;
}

void step_region(void)
{
	struct region *region = any(regions);
	unsigned int choice = below(5);

	if (!region->mr)
		region_register(region);
	else if (region->spoilt || choice == 0)
		region_free(region);
	else if (choice <= 2)
		region_change(region);
	else if (region->access & IBV_ACCESS_REMOTE_WRITE)
		try_live(region->key);
	else
		try_closed(region->key, IBV_WR_RDMA_WRITE);
}

static void window_allocate(struct window *window)
{
	enum ibv_mw_type type = below(2) ? IBV_MW_TYPE_1 : IBV_MW_TYPE_2;

	*window = (struct window){ .key.domain = below(DOMAINS) };
	say("window %td: type %d in PD %d", window - windows, type, window->key.domain);
	window->mw = made(ibv_alloc_mw(domain_pd(window->key.domain), type));
}

static void window_free(struct window *window)
{
	say("window %td: deallocate", window - windows);
	must(ibv_dealloc_mw(window->mw));
	window->mw = NULL;
	unbound(window);
}

static void window_unbind(struct window *window)
{
	struct end *end = probes[window->key.domain].b;
	struct work work = work_of(end, IBV_WR_LOCAL_INV, 0, 0);

	say("window %td: invalidate", window - windows);
	work.wr.invalidate_rkey = window->key.rkey;
	work_post(end, work);
	expect_ok(end->send_cq);
	unbound(window);
}

static struct region *bindable_region(int domain)
{
	unsigned int first = below(ARRAY_SIZE(regions));

	for (unsigned int i = 0; i < ARRAY_SIZE(regions); i++) {
		struct region *region = &regions[(first + i) % ARRAY_SIZE(regions)];

		if (region->mr && !region->spoilt && region->key.domain == domain &&
		    region->access & IBV_ACCESS_MW_BIND)
			return region;
	}
	return NULL;
}

static void window_move(struct window *window)
{
	struct region *region = bindable_region(window->key.domain);
	struct end *end = probes[window->key.domain].b;
	struct ibv_mw_bind_info range = { .length = PROBE_BYTES, .mw_access_flags = ACCESS_REMOTE };

	if (window->mw->type == IBV_MW_TYPE_2 && window->key.memory)
		window_unbind(window);
	if (!region)
		return;

	unbound(window);
	range.mr = region->mr;
	range.addr = (uintptr_t)region->key.memory;
	window->key.rkey = window_bind(end, window->mw, range);
	say("window %td: bind to region %td, key %#x", window - windows, region - regions,
	    window->key.rkey);
	expect_ok(end->send_cq);
	window->key.memory = region->key.memory;
	window->region = region;
	window->in_doubt = false;
}

void step_window(void)
{
	struct window *window = any(windows);
	unsigned int choice = below(5);

	if (!window->mw)
		window_allocate(window);
	else if (choice == 0)
		window_free(window);
	else if (choice <= 2 || !window->region || window->in_doubt)
		window_move(window);
	else
		try_live(window->key);
}

void finish_keys(void)
{
	for_each(window, windows)
		if (window->mw)
			window_free(window);
	for_each(region, regions)
		if (region->mr)
			region_free(region);
	for (unsigned int i = 0; i < dead_count; i++)
		try_dead(dead[i]);
}
