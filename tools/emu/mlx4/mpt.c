// SPDX-License-Identifier: GPL-2.0
/*
 * Memory regions and windows: the entries of the dMPT table.
 *
 * Unlike other contexts, these have a public layout in ICM. To re-register, Linux
 * takes an entry back, edits it there, marks it as the card's and issues SYNC_TPT.
 */
#include "sriov.h"

#define OWNED_BY_CARD		0x0
#define OWNED_BUT_FREE		0x3
#define OWNED_BY_SOFTWARE	0xf
#define MAX_PAGE_SHIFT		31
#define PAGE_LIST_ALIGNMENT	64

struct mlx4_mpt {
	struct mkey mkey;
	u32 index;
	u8 entry[mpt_SIZE];
	struct mtt_buffer buffer;
};

/* An entry that software has taken back, and may yet return. */
struct released_mpt {
	u32 index;
	u64 mapping;
};

static struct mlx4_mpt *to_mlx4_mpt(struct mkey *mkey)
{
	return container_of(mkey, struct mlx4_mpt, mkey);
}

const struct function *mlx4_mpt_owner(const void *mpt)
{
	return ((const struct mlx4_mpt *)mpt)->buffer.function;
}

static u64 entry_address(const struct mlx4 *hca, u32 index)
{
	const struct icm_table *table = &hca->tables[TABLE_DMPT];

	return table->base + index * table->entry_size;
}

static u64 pages_spanned(u64 first_byte, u64 length, unsigned int page_shift)
{
	return length ? ((first_byte + (__uint128_t)length - 1) >> page_shift) + 1 : 0;
}

static void decode(const u8 *entry, struct mkey *mkey)
{
	u32 rotated = GET(mpt, entry, key);

	*mkey = (struct mkey) {
		.key = rotated << 8 | rotated >> 24,
		.kind = !GET(mpt, entry, region) ? MKEY_WINDOW :
			GET(mpt, entry, physical) ? MKEY_PHYSICAL : MKEY_TRANSLATED,
		.pd = GET(mpt, entry, pd),
		.access = GET(mpt, entry, local_read) * ACCESS_LOCAL_READ |
			  GET(mpt, entry, local_write) * ACCESS_LOCAL_WRITE |
			  GET(mpt, entry, remote_read) * ACCESS_REMOTE_READ |
			  GET(mpt, entry, remote_write) * ACCESS_REMOTE_WRITE |
			  GET(mpt, entry, atomic) * ACCESS_ATOMIC |
			  GET(mpt, entry, bind) * ACCESS_BIND,
		.start = GET(mpt, entry, start),
		.length = GET(mpt, entry, length),
		.whole_space = GET(mpt, entry, whole_space),
		.free = GET(mpt, entry, status) == OWNED_BUT_FREE || !GET(mpt, entry, region),
		.local_invalidate = GET(mpt, entry, invalidate),
		.remote_invalidate = GET(mpt, entry, invalidate) &&
				     GET(mpt, entry, remote_invalidate),
		.fast_register = GET(mpt, entry, fast_register),
		.tied_to_qp = GET(mpt, entry, tied_to_qp),
	};
}

static bool check_window(struct call *call, const struct mlx4_mpt *mpt)
{
	const struct mlx4 *hca = call->hca;

	if (!GET(init_hca, hca->setup, memory_windows))
		return refuse(call, STATUS_BAD_PARAMETER, "INIT_HCA did not enable memory windows");
	if (!mpt->mkey.tied_to_qp)
		return require_feature(call, "type 1 windows", true, CAP(hca, memory_windows));
	if (GET(mpt, mpt->entry, status) != OWNED_BUT_FREE || !mpt->mkey.local_invalidate)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "a type 2 window must start free, and allow invalidation");
	return require_feature(call, "type 2 windows", true, CAP(hca, type2_windows));
}

static bool size_translation(struct call *call, struct mlx4_mpt *mpt)
{
	struct mtt_buffer *buffer = &mpt->buffer;
	const u8 *entry = mpt->entry;

	buffer->mtt_offset = GET(mpt, entry, mtt_offset);
	if (mpt->mkey.fast_register) {
		buffer->entries = GET(mpt, entry, mtt_count);
		if (!require_range(call, "mtt_count", buffer->entries, 1, UINT32_MAX))
			return false;
	}
	if (mpt->mkey.free)
		return true;

	buffer->page_shift = GET(mpt, entry, log_page_size);
	if (!require_range(call, "log_page_size", buffer->page_shift, CAP(call->hca, log_pg_sz),
			   MAX_PAGE_SHIFT))
		return false;
	buffer->first_byte = GET(mpt, entry, has_first_byte_offset) ?
			     GET(mpt, entry, first_byte_offset) :
			     mpt->mkey.start % BIT_ULL(buffer->page_shift);
	buffer->entries = MAX(buffer->entries, pages_spanned(buffer->first_byte, mpt->mkey.length,
							     buffer->page_shift));
	return true;
}

static bool check_region(struct call *call, struct mlx4_mpt *mpt)
{
	const struct mkey *mkey = &mpt->mkey;
	const u8 *entry = mpt->entry;

	if (!mkey->free && !(mkey->access & ACCESS_LOCAL_READ))
		return refuse(call, STATUS_BAD_PARAMETER, "a region must allow local reads");
	return require_feature(call, "fast registration", mkey->fast_register,
			       CAP(call->hca, fast_register)) &&
	       require_feature(call, "block mode",
			       GET(mpt, entry, block_mode) || GET(mpt, entry, mtt_replication),
			       false) &&
	       (mkey->kind == MKEY_PHYSICAL || size_translation(call, mpt));
}

static bool check_mpt(struct call *call, struct mlx4_mpt *mpt)
{
	const struct mlx4 *hca = call->hca;

	/* A real card takes this, and then fails every use of the key. */
	if ((mpt->mkey.key >> 8 & hca->engine.key_index_mask) != mpt->index)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "the key %#x does not belong to entry %#x", mpt->mkey.key,
			      mpt->index);
	return mlx4_check_unused(call, &hca->engine.keys, mpt->index) &&
	       mlx4_take_pd(call, &mpt->mkey.pd) &&
	       require_range(call, "region_key", GET(mpt, mpt->entry, region_key), 0, 0) &&
	       (mpt->mkey.kind == MKEY_WINDOW ? check_window(call, mpt) : check_region(call, mpt));
}

static bool adopt(struct call *call, u32 index, const u8 *entry)
{
	g_autofree struct mlx4_mpt *mpt = g_new0(struct mlx4_mpt, 1);
	struct mlx4 *hca = call->hca;

	mpt->index = index;
	memcpy(mpt->entry, entry, mpt_SIZE);
	decode(entry, &mpt->mkey);
	mpt->mkey.function = call->function->card;
	mpt->buffer.function = call->function;
	if (!mlx4_hold_context(call, CONTEXT_MPT, index))
		return false;
	if (!check_mpt(call, mpt) || !mlx4_hold_mtts(call, &mpt->buffer)) {
		mlx4_drop_context(hca, CONTEXT_MPT, index);
		return false;
	}
	if (GET(mpt, entry, status) != OWNED_BUT_FREE)
		PUT(mpt, mpt->entry, status, OWNED_BY_CARD);
	mlx4_icm_write(hca, entry_address(hca, index), mpt->entry, mpt_SIZE);
	g_free(table_remove(&hca->released_mpts, index));
	key_add(&hca->engine, &mpt->mkey);
	table_insert(&hca->mpts, index, g_steal_pointer(&mpt));
	return true;
}

const char *mlx4_mpt_variant(const struct call *call)
{
	if (!GET(mpt, call->in, region))
		return GET(mpt, call->in, tied_to_qp) ? "window2" : "window1";
	if (GET(mpt, call->in, fast_register))
		return "fast";
	return GET(mpt, call->in, physical) ? "physical" : "region";
}

bool mlx4_sw2hw_mpt(struct call *call)
{
	return adopt(call, call->in_modifier, call->in);
}

static struct mlx4_mpt *describe_mpt(struct call *call)
{
	struct mlx4_mpt *mpt = mlx4_find_object(call, &call->hca->mpts, call->in_modifier);
	u8 *entry = call->out;

	if (!mpt)
		return NULL;
	memcpy(entry, mpt->entry, mpt_SIZE);
	PUT(mpt, entry, status, mpt->mkey.free ? OWNED_BUT_FREE : OWNED_BY_CARD);
	PUT(mpt, entry, key, mpt->mkey.key << 24 | mpt->mkey.key >> 8);
	PUT(mpt, entry, pd, mpt->mkey.pd);
	PUT(mpt, entry, start, mpt->mkey.start);
	PUT(mpt, entry, length, mpt->mkey.length);
	PUT(mpt, entry, window_count, mpt->mkey.windows);
	return mpt;
}

bool mlx4_query_mpt(struct call *call)
{
	return describe_mpt(call);
}

static void free_mpt(struct mlx4 *hca, struct mlx4_mpt *mpt)
{
	key_remove(&hca->engine, &mpt->mkey);
	mlx4_drop_mtts(hca, &mpt->buffer);
	mlx4_drop_context(hca, CONTEXT_MPT, mpt->index);
	g_free(table_remove(&hca->mpts, mpt->index));
}

bool mlx4_hw2sw_mpt(struct call *call)
{
	struct mlx4_mpt *mpt = describe_mpt(call);
	struct released_mpt *released;
	struct mlx4 *hca = call->hca;
	u64 address;

	if (!mpt)
		return false;
	if (mpt->mkey.windows)
		return decline(call, STATUS_WINDOWS_BOUND);

	address = entry_address(hca, mpt->index);
	PUT(mpt, call->out, status, OWNED_BY_SOFTWARE);
	mlx4_icm_write(hca, address, call->out, mpt_SIZE);
	released = g_new(struct released_mpt, 1);
	released->index = mpt->index;
	released->mapping = mlx4_icm_mapping(hca, address);
	table_insert(&hca->released_mpts, mpt->index, released);
	free_mpt(hca, mpt);
	return true;
}

static void adopt_if_returned(void *object, void *data)
{
	const struct released_mpt *released = object;
	struct call *call = data;
	struct mlx4 *hca = call->hca;
	u64 address = entry_address(hca, released->index);
	struct record *record;
	u8 entry[mpt_SIZE];

	if (mlx4_icm_mapping(hca, address) != released->mapping) {
		g_free(table_remove(&hca->released_mpts, released->index));
		return;
	}
	if (!mlx4_icm_read(hca, address, entry, mpt_SIZE) ||
	    GET(mpt, entry, status) == OWNED_BY_SOFTWARE)
		return;
	record = record_begin(hca->card, "command", call->name, "mkey", released->index);
	record_layout(record, "mpt", mpt_layout, entry, mpt_SIZE);
	record_end(record);
	adopt(call, released->index, entry);
}

bool mlx4_sync_tpt(struct call *call)
{
	table_for_each(&call->hca->released_mpts, adopt_if_returned, call);
	return call->status == STATUS_OK;
}

static void free_if_window(void *object, void *hca)
{
	struct mlx4_mpt *mpt = object;

	if (mpt->mkey.kind == MKEY_WINDOW)
		free_mpt(hca, mpt);
}

static void free_region(void *object, void *hca)
{
	free_mpt(hca, object);
}

void mlx4_free_mpts(struct mlx4 *hca)
{
	table_for_each(&hca->mpts, free_if_window, hca);
	table_for_each(&hca->mpts, free_region, hca);
	table_clear(&hca->mpts, NULL);
	table_clear(&hca->released_mpts, g_free);
}

bool mlx4_translate(struct engine *engine, struct mkey *mkey, u64 offset, struct extent *extent)
{
	return mlx4_locate(mlx4_of(engine), &to_mlx4_mpt(mkey)->buffer, offset, extent);
}

static unsigned int granted_access(const u8 *rights)
{
	return GET(rights, rights, local_read) * ACCESS_LOCAL_READ |
	       GET(rights, rights, local_write) * ACCESS_LOCAL_WRITE |
	       GET(rights, rights, remote_read) * ACCESS_REMOTE_READ |
	       GET(rights, rights, remote_write) * ACCESS_REMOTE_WRITE |
	       GET(rights, rights, atomic) * ACCESS_ATOMIC;
}

/* The card fetches the list in one read, which cannot leave its page. */
static bool load_page_list(struct mlx4 *hca, const struct mlx4_mpt *mpt, u64 list, u64 pages)
{
	u8 entries[ICM_PAGE_SIZE];
	u64 size = pages * MTT_SIZE;

	if (list % PAGE_LIST_ALIGNMENT || list % ICM_PAGE_SIZE + size > ICM_PAGE_SIZE) {
		card_violation(hca->card,
			       "the page list at %#" PRIx64 " is misaligned or crosses a page",
			       list);
		return false;
	}
	return dma_read(mpt->buffer.function->card, list, entries, size, "a page list") &&
	       mlx4_icm_write(hca, hca->tables[TABLE_MTT].base + mpt->buffer.mtt_offset, entries,
			      size);
}

enum wc_status mlx4_fast_register(struct qp *qp, const u8 *segment)
{
	const unsigned int remote = ACCESS_REMOTE_READ | ACCESS_REMOTE_WRITE | ACCESS_ATOMIC;
	const struct key_grant grant = {
		.key = GET(fast_register, segment, key),
		.access = granted_access(segment),
		.start = GET(fast_register, segment, start),
		.length = GET(fast_register, segment, length),
	};
	u64 page_shift = GET(fast_register, segment, log_page_size);
	struct mlx4 *hca = mlx4_of(qp->engine);
	struct mlx4_mpt *mpt = table_find(&hca->mpts, grant.key >> 8 & qp->engine->key_index_mask);
	enum wc_status status;
	u64 first_byte, pages;

	if (!mpt || page_shift < CAP(hca, log_pg_sz) || page_shift > MAX_PAGE_SHIFT)
		return WC_WINDOW_BIND_ERROR;
	first_byte = grant.start % BIT_ULL(page_shift);
	pages = pages_spanned(first_byte, grant.length, page_shift);
	if (pages > mpt->buffer.entries ||
	    (grant.access & remote && !GET(mpt, mpt->entry, remote_access)))
		return WC_WINDOW_BIND_ERROR;

	status = key_fast_register(qp, &grant);
	if (status)
		return status;
	mpt->buffer.page_shift = page_shift;
	mpt->buffer.first_byte = first_byte;
	if (load_page_list(hca, mpt, GET(fast_register, segment, page_list), pages))
		return WC_SUCCESS;
	mpt->mkey.free = true;
	return WC_LOCAL_PROTECTION_ERROR;
}

enum wc_status mlx4_bind_window(struct qp *qp, const u8 *segment)
{
	const struct key_grant grant = {
		.key = GET(bind, segment, key),
		.region_key = GET(bind, segment, region),
		.access = granted_access(segment),
		.start = GET(bind, segment, start),
		.length = GET(bind, segment, length),
		.zero_based = GET(bind, segment, zero_based),
		.type2 = GET(bind, segment, type2),
	};

	return key_bind_window(qp, &grant);
}
