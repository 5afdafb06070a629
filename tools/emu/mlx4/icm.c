// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that the driver lends: the firmware area, the ICM's own page tables
 * (the auxiliary area), and the ICM, a sparse address space of 4 KiB pages.
 *
 * Whatever lives in ICM holds its pages, and a held page cannot be unmapped.
 */
#include "mlx4.h"

/* An auxiliary page has an entry of 8 bytes for each ICM page. */
#define ICM_BYTES_PER_AUX_PAGE	(ICM_PAGE_SIZE / 8 * ICM_PAGE_SIZE)
#define SYNDROME_BUS_ERROR	0x03000000

struct chunk {
	u64 address;
	u64 size;
};

struct icm_page {
	u64 address;
	u64 mapping;	/* tells this mapping of the page from every other */
	u64 holders;
};

void mlx4_icm_init(struct mlx4 *hca)
{
	hca->firmware_area = g_array_new(false, false, sizeof(struct chunk));
	hca->aux_area = g_array_new(false, false, sizeof(struct chunk));
	hca->icm = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void mlx4_icm_forget(struct mlx4 *hca)
{
	g_array_set_size(hca->firmware_area, 0);
	g_array_set_size(hca->aux_area, 0);
	g_hash_table_remove_all(hca->icm);
	hca->icm_size = 0;
}

static gpointer page_key(u64 address)
{
	return GSIZE_TO_POINTER(address >> ICM_PAGE_SHIFT);
}

static struct icm_page *find_page(const struct mlx4 *hca, u64 address)
{
	return g_hash_table_lookup(hca->icm, page_key(address));
}

static u64 page_start(u64 address)
{
	return address - address % ICM_PAGE_SIZE;
}

static u64 area_pages(const GArray *area)
{
	u64 size = 0;

	for (guint i = 0; i < area->len; i++)
		size += g_array_index(area, struct chunk, i).size;
	return size / ICM_PAGE_SIZE;
}

u64 mlx4_lent_pages(const struct mlx4 *hca)
{
	return area_pages(hca->firmware_area) + area_pages(hca->aux_area) +
	       g_hash_table_size(hca->icm);
}

static u64 directory_pages(const struct mlx4 *hca)
{
	return (hca->icm_size + ICM_BYTES_PER_AUX_PAGE - 1) / ICM_BYTES_PER_AUX_PAGE;
}

static u64 aux_pages_wanted(const struct mlx4 *hca)
{
	return directory_pages(hca) +
	       profile_number(hca->card->profile, "firmware.extra_aux_pages");
}

bool mlx4_has_aux(const struct mlx4 *hca)
{
	return hca->icm_size && area_pages(hca->aux_area) >= aux_pages_wanted(hca);
}

/* Linux maps its EQ contexts a little past the size that it gave, and real cards take that. */
u64 mlx4_icm_limit(const struct mlx4 *hca)
{
	return directory_pages(hca) * ICM_BYTES_PER_AUX_PAGE;
}

bool mlx4_icm_hold(struct call *call, const char *what, u64 address, u64 size)
{
	for (u64 at = page_start(address); size && at < address + size; at += ICM_PAGE_SIZE) {
		if (!find_page(call->hca, at))
			return refuse(call, STATUS_ICM_ERROR,
				      "no ICM is mapped at %#" PRIx64 ", in the %s table", at,
				      what);
	}
	for (u64 at = page_start(address); size && at < address + size; at += ICM_PAGE_SIZE)
		find_page(call->hca, at)->holders++;
	return true;
}

void mlx4_icm_drop(struct mlx4 *hca, u64 address, u64 size)
{
	for (u64 at = page_start(address); size && at < address + size; at += ICM_PAGE_SIZE)
		find_page(hca, at)->holders--;
}

void mlx4_icm_drop_all(struct mlx4 *hca)
{
	GHashTableIter pages;
	gpointer page;

	g_hash_table_iter_init(&pages, hca->icm);
	while (g_hash_table_iter_next(&pages, NULL, &page))
		((struct icm_page *)page)->holders = 0;
}

/* 0 if the address is not mapped. */
u64 mlx4_icm_mapping(const struct mlx4 *hca, u64 address)
{
	const struct icm_page *page = find_page(hca, address);

	return page ? page->mapping : 0;
}

/* Firmware that loses its own memory is dead, and says so in the error buffer. */
static bool transfer(struct mlx4 *hca, u64 address, void *data, size_t size, bool write)
{
	while (size) {
		const struct icm_page *page = find_page(hca, address);
		size_t offset = address % ICM_PAGE_SIZE;
		size_t part = MIN(size, ICM_PAGE_SIZE - offset);

		if (!page ||
		    !(write ? dma_write(hca->card, page->address + offset, data, part, "ICM") :
			      dma_read(hca->card, page->address + offset, data, part, "ICM"))) {
			hca->chip.error_syndrome = SYNDROME_BUS_ERROR;
			return false;
		}
		address += part;
		data += part;
		size -= part;
	}
	return true;
}

bool mlx4_icm_read(struct mlx4 *hca, u64 address, void *data, size_t size)
{
	return transfer(hca, address, data, size, false);
}

bool mlx4_icm_write(struct mlx4 *hca, u64 address, const void *data, size_t size)
{
	return transfer(hca, address, (void *)data, size, true);
}

static bool read_chunk(struct call *call, const u8 *entry, struct chunk *chunk)
{
	chunk->address = GET(mapping, entry, page) << ICM_PAGE_SHIFT;
	chunk->size = power_of_two(ICM_PAGE_SHIFT + GET(mapping, entry, log_pages));
	if (chunk->address % chunk->size == 0)
		return true;
	return refuse(call, STATUS_BAD_PARAMETER,
		      "the chunk at %#" PRIx64 " is not aligned to its size, %#" PRIx64,
		      chunk->address, chunk->size);
}

static bool claim_chunk(struct call *call, const struct chunk *chunk)
{
	return dma_claim(call->hca->card, chunk->address, chunk->size, call->name) ||
	       decline(call, STATUS_BAD_PARAMETER);
}

static bool check_entry_count(struct call *call)
{
	return require_range(call, "the number of chunks", call->in_modifier, 1,
			     MAILBOX_SIZE / mapping_SIZE);
}

static bool map_area(struct call *call, GArray *area)
{
	struct chunk chunk;

	if (!check_entry_count(call))
		return false;
	for (u32 i = 0; i < call->in_modifier; i++) {
		if (!read_chunk(call, call->in + i * mapping_SIZE, &chunk) ||
		    !claim_chunk(call, &chunk))
			return false;
		g_array_append_val(area, chunk);
	}
	return true;
}

static void unmap_area(struct call *call, GArray *area)
{
	for (guint i = 0; i < area->len; i++) {
		const struct chunk *chunk = &g_array_index(area, struct chunk, i);

		dma_release(call->hca->card, chunk->address, chunk->size, call->name);
	}
	g_array_set_size(area, 0);
}

bool mlx4_map_fa(struct call *call)
{
	return map_area(call, call->hca->firmware_area);
}

bool mlx4_run_fw(struct call *call)
{
	struct mlx4 *hca = call->hca;
	u64 wanted = GET(fw, hca->fw, fw_pages);
	u64 given = area_pages(hca->firmware_area);

	if (given < wanted)
		return refuse(call, STATUS_BAD_SYSTEM_STATE,
			      "the firmware area has %" PRIu64 " of its %" PRIu64 " pages", given,
			      wanted);
	/* Seen on a ConnectX-3 Pro, after one stray read of the semaphore. */
	if (hca->chip.semaphore) {
		call->never_answered = true;
		return refuse(call, STATUS_INTERNAL_ERROR,
			      "it never ends, because the driver holds the reset semaphore");
	}
	hca->stage = STAGE_RUNNING;
	return true;
}

bool mlx4_unmap_fa(struct call *call)
{
	struct mlx4 *hca = call->hca;

	card_leak(hca->card, "ICM pages", g_hash_table_size(hca->icm));
	card_leak(hca->card, "auxiliary ICM pages", area_pages(hca->aux_area));
	dma_release_all(hca->card);
	mlx4_icm_forget(hca);
	hca->stage = STAGE_BOOT;
	return true;
}

bool mlx4_set_icm_size(struct call *call)
{
	struct mlx4 *hca = call->hca;

	if (hca->aux_area->len)
		return refuse(call, STATUS_BAD_SYSTEM_STATE, "not allowed after MAP_ICM_AUX");
	if (!require_range(call, "the ICM size", call->in_param, ICM_PAGE_SIZE,
			   MIN(CAP(hca, max_icm_size), BIT_ULL(62))))
		return false;
	hca->icm_size = call->in_param;
	call->out_param = aux_pages_wanted(hca);
	return true;
}

bool mlx4_map_icm_aux(struct call *call)
{
	if (!call->hca->icm_size)
		return refuse(call, STATUS_BAD_SYSTEM_STATE, "not allowed before SET_ICM_SIZE");
	return map_area(call, call->hca->aux_area);
}

bool mlx4_unmap_icm_aux(struct call *call)
{
	guint pages = g_hash_table_size(call->hca->icm);

	if (pages)
		return refuse(call, STATUS_BAD_SYSTEM_STATE, "leak: %u ICM pages are still mapped",
			      pages);
	unmap_area(call, call->hca->aux_area);
	return true;
}

static bool map_icm_chunk(struct call *call, u64 start, const struct chunk *chunk)
{
	struct mlx4 *hca = call->hca;
	u64 limit = mlx4_icm_limit(hca);

	if (start % ICM_PAGE_SIZE || start > limit || chunk->size > limit - start)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "the ICM address %#" PRIx64 " is misaligned or past the ICM's size",
			      start);
	if (!claim_chunk(call, chunk))
		return false;
	for (u64 done = 0; done < chunk->size; done += ICM_PAGE_SIZE) {
		if (!find_page(hca, start + done))
			continue;
		dma_release(hca->card, chunk->address, chunk->size, call->name);
		return refuse(call, STATUS_ICM_ERROR, "ICM at %#" PRIx64 " is mapped already",
			      start + done);
	}
	for (u64 done = 0; done < chunk->size; done += ICM_PAGE_SIZE) {
		struct icm_page *page = g_new0(struct icm_page, 1);

		page->address = chunk->address + done;
		page->mapping = ++hca->icm_mappings;
		g_hash_table_insert(hca->icm, page_key(start + done), page);
	}
	return true;
}

bool mlx4_map_icm(struct call *call)
{
	struct chunk chunk;

	if (!mlx4_has_aux(call->hca))
		return refuse(call, STATUS_ICM_ERROR, "the auxiliary area is not all mapped");
	if (!check_entry_count(call))
		return false;
	for (u32 i = 0; i < call->in_modifier; i++) {
		const u8 *entry = call->in + i * mapping_SIZE;

		if (!read_chunk(call, entry, &chunk) ||
		    !map_icm_chunk(call, GET(mapping, entry, icm_address), &chunk))
			return false;
	}
	return true;
}

/* The range may run past what is mapped: Linux unmaps 256 KiB even of a smaller table. */
bool mlx4_unmap_icm(struct call *call)
{
	struct mlx4 *hca = call->hca;
	u64 start = call->in_param;
	struct icm_page *page;
	u64 end;

	if (start % ICM_PAGE_SIZE || !find_page(hca, start))
		return refuse(call, STATUS_INTERNAL_ERROR, "no ICM is mapped at %#" PRIx64, start);
	end = MIN(start + (u64)call->in_modifier * ICM_PAGE_SIZE, mlx4_icm_limit(hca));

	for (u64 at = start; at < end; at += ICM_PAGE_SIZE) {
		page = find_page(hca, at);
		if (page && page->holders)
			return refuse(call, STATUS_BAD_OBJECT_STATE,
				      "ICM at %#" PRIx64 " is still in use", at);
	}
	for (u64 at = start; at < end; at += ICM_PAGE_SIZE) {
		page = find_page(hca, at);
		if (!page)
			continue;
		dma_release(hca->card, page->address, ICM_PAGE_SIZE, call->name);
		g_hash_table_remove(hca->icm, page_key(at));
	}
	return true;
}
