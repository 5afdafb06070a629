// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU describes what the card may reach as windows onto the files that hold
 * guest memory: a few large ones, or behind an IOMMU one for each mapping. Each
 * file is mapped once, whole, so a window costs no mapping of our own.
 */

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/card.h"
#include "pci/dma.h"
#include "pci/pci.h"

struct memory_file {
	dev_t device;
	ino_t inode;
	u8 *base;
	size_t size;
};

struct window {
	u64 address;
	u64 size;
	u8 *memory;
	bool writable;
};

/**
 * struct dma - a card's view of guest memory
 * @files: struct memory_file
 * @windows: struct window, as both key and value, ordered by address
 * @recent: the window last used, which is nearly always the next one too
 * @claimed: the numbers of the pages that firmware holds
 * @holds_unmapped: some of those were unmapped while bus mastering was off
 * @bytes_moved: read and written so far
 */
struct dma {
	GArray *files;
	GTree *windows;
	const struct window *recent;
	GHashTable *claimed;
	bool holds_unmapped;
	u64 bytes_moved;
};

static int compare_windows(const void *a, const void *b, void *unused)
{
	const struct window *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static void close_file(void *data)
{
	struct memory_file *file = data;

	munmap(file->base, file->size);
}

struct dma *dma_new(void)
{
	struct dma *dma = g_new0(struct dma, 1);

	dma->files = g_array_new(false, false, sizeof(struct memory_file));
	g_array_set_clear_func(dma->files, close_file);
	dma->windows = g_tree_new_full(compare_windows, NULL, g_free, NULL);
	dma->claimed = g_hash_table_new(NULL, NULL);
	return dma;
}

void dma_free(struct dma *dma)
{
	g_hash_table_unref(dma->claimed);
	g_tree_unref(dma->windows);
	g_array_unref(dma->files);
	g_free(dma);
}

/* The last window that starts at or below @address. */
static struct window *window_below(const struct dma *dma, u64 address)
{
	GTreeNode *above = g_tree_upper_bound(dma->windows, &(struct window){ .address = address });
	GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(dma->windows);

	return node ? g_tree_node_key(node) : NULL;
}

static bool window_holds(const struct window *window, u64 address)
{
	return window && address - window->address < window->size;
}

static const struct window *window_at(struct dma *dma, u64 address)
{
	if (!window_holds(dma->recent, address))
		dma->recent = window_below(dma, address);
	return window_holds(dma->recent, address) ? dma->recent : NULL;
}

/* Why the range cannot be accessed, or NULL. */
static const char *obstacle(struct dma *dma, u64 address, u64 size, bool write)
{
	if (address + size < address)
		return "the range wraps around";

	while (size) {
		const struct window *window = window_at(dma, address);
		u64 step;

		if (!window)
			return "not mapped";
		if (write && !window->writable)
			return "mapped read-only";

		step = MIN(size, window->address + window->size - address);
		address += step;
		size -= step;
	}
	return NULL;
}

static bool permitted(struct card *card, u64 address, size_t size, bool write, const char *what)
{
	const char *reason = pci_is_bus_master(card) ? obstacle(card->dma, address, size, write) :
						       "bus mastering is off";

	/* To take bus mastering away is the right way to stop a card that has work left. */
	if (reason && !card->fenced)
		card_dma_violation(card, "DMA %s of %s, %zu bytes at %#" PRIx64 ": %s",
				   write ? "write" : "read", what, size, address, reason);
	return !reason;
}

/* Copies a permitted range. An aligned word is moved whole, as the bus would. */
static void transfer(struct dma *dma, u64 address, u8 *data, size_t size, bool write)
{
	dma->bytes_moved += size;
	while (size) {
		const struct window *window = window_at(dma, address);
		u8 *memory = window->memory + (address - window->address);
		size_t step = MIN(size, window->address + window->size - address);
		const u8 *from = write ? data : memory;
		u8 *to = write ? memory : data;

		if (step == sizeof(u32))
			memcpy(to, from, sizeof(u32));
		else if (step == sizeof(u64))
			memcpy(to, from, sizeof(u64));
		else
			memcpy(to, from, step);
		address += step;
		data += step;
		size -= step;
	}
}

bool dma_read(struct card *card, u64 address, void *data, size_t size, const char *what)
{
	if (!permitted(card, address, size, false, what)) {
		memset(data, 0xff, size);
		return false;
	}

	transfer(card->dma, address, data, size, false);
	/* A doorbell record is read before the entries that it announces. */
	atomic_thread_fence(memory_order_acquire);
	return true;
}

bool dma_write(struct card *card, u64 address, const void *data, size_t size, const char *what)
{
	if (!permitted(card, address, size, true, what))
		return false;

	transfer(card->dma, address, (u8 *)data, size, true);
	return true;
}

bool dma_publish(struct card *card, u64 address, const void *entry, size_t size, size_t owner,
		 const char *what)
{
	size_t start = owner & ~(sizeof(u32) - 1);
	size_t end = MIN(start + sizeof(u32), size);
	u8 *bytes = (u8 *)entry;

	if (!permitted(card, address, size, true, what))
		return false;

	transfer(card->dma, address, bytes, start, true);
	transfer(card->dma, address + end, bytes + end, size - end, true);
	atomic_thread_fence(memory_order_release);
	transfer(card->dma, address + start, bytes + start, end - start, true);
	/* The guest writes an arm request and then polls; we write, and then read that request. */
	atomic_thread_fence(memory_order_seq_cst);
	return true;
}

bool dma_reachable(struct card *card, u64 address, u64 size)
{
	return !obstacle(card->dma, address, size, true);
}

u64 dma_bytes_moved(const struct card *card)
{
	return card->dma->bytes_moved;
}

#define for_each_page(page, address, size)				\
	for (u64 page = (address) / DMA_PAGE_SIZE;			\
	     page * DMA_PAGE_SIZE < (address) + (size); page++)

static bool any_page(const struct dma *dma, u64 address, u64 size, bool claimed)
{
	for_each_page(page, address, size)
		if (g_hash_table_contains(dma->claimed, GSIZE_TO_POINTER(page)) == claimed)
			return true;
	return false;
}

bool dma_is_claimed(struct card *card, u64 address, u64 size)
{
	return address + size >= address && !any_page(card->dma, address, size, false);
}

bool dma_claim(struct card *card, u64 address, u64 size, const char *what)
{
	struct dma *dma = card->dma;
	const char *reason = obstacle(dma, address, size, true);

	if ((address | size) % DMA_PAGE_SIZE)
		reason = "not whole pages";
	else if (!reason && any_page(dma, address, size, true))
		reason = "firmware already holds it";
	if (reason) {
		card_violation(card, "%s given at %#" PRIx64 ", %" PRIu64 " bytes: %s", what,
			       address, size, reason);
		return false;
	}

	for_each_page(page, address, size)
		g_hash_table_add(dma->claimed, GSIZE_TO_POINTER(page));
	return true;
}

bool dma_release(struct card *card, u64 address, u64 size, const char *what)
{
	if (!dma_is_claimed(card, address, size)) {
		card_violation(card, "%s taken back at %#" PRIx64 ": firmware does not hold it",
			       what, address);
		return false;
	}

	for_each_page(page, address, size)
		g_hash_table_remove(card->dma->claimed, GSIZE_TO_POINTER(page));
	return true;
}

void dma_release_all(struct card *card)
{
	g_hash_table_remove_all(card->dma->claimed);
	card->dma->holds_unmapped = false;
}

void dma_note_mastering(struct card *card)
{
	if (card->dma->holds_unmapped)
		card_dma_violation(card, "bus mastering is on again, and firmware %s",
				   "still holds pages that were unmapped meanwhile");
	card->dma->holds_unmapped = false;
}

u64 dma_pages_claimed(const struct card *card)
{
	return g_hash_table_size(card->dma->claimed);
}

/* NULL, with errno set, on failure. */
static const struct memory_file *open_file(struct dma *dma, int fd)
{
	struct memory_file file;
	struct stat status;

	if (fstat(fd, &status))
		return NULL;

	for (unsigned int i = 0; i < dma->files->len; i++) {
		struct memory_file *known = &g_array_index(dma->files, struct memory_file, i);

		if (known->device == status.st_dev && known->inode == status.st_ino)
			return known;
	}

	file.device = status.st_dev;
	file.inode = status.st_ino;
	file.size = status.st_size;
	file.base = mmap(NULL, file.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (file.base == MAP_FAILED)
		return NULL;

	g_array_append_val(dma->files, file);
	return &g_array_index(dma->files, struct memory_file, dma->files->len - 1);
}

static void add_window(struct dma *dma, const struct window *window)
{
	struct window *copy = g_memdup2(window, sizeof(*window));

	g_tree_insert(dma->windows, copy, copy);
}

/* Removes @first to @last, inclusive, keeping the parts of windows that lie outside. */
static void remove_windows(struct dma *dma, u64 first, u64 last)
{
	struct window *window;

	dma->recent = NULL;
	while ((window = window_below(dma, last)) && window->address + window->size > first) {
		struct window whole = *window;
		u64 cut = last - whole.address;

		if (whole.address < first)
			window->size = first - whole.address;
		else
			g_tree_remove(dma->windows, window);

		if (cut < whole.size - 1)
			add_window(dma, &(struct window){ last + 1, whole.size - cut - 1,
							  whole.memory + cut + 1, whole.writable });
	}
}

int dma_map(struct card *card, u64 address, u64 size, int fd, u64 offset, bool writable)
{
	const struct memory_file *file = open_file(card->dma, fd);

	if (!file)
		return -errno;
	if (address + size <= address || offset > file->size || size > file->size - offset)
		return -EINVAL;

	remove_windows(card->dma, address, address + size - 1);
	add_window(card->dma, &(struct window){ address, size, file->base + offset, writable });
	return 0;
}

int dma_unmap(struct card *card, u64 address, u64 size)
{
	struct dma *dma = card->dma;

	if (!size || address + size - 1 < address)
		return -EINVAL;

	/* A range with holes is no driver's doing: the IOMMU itself is being switched off. */
	if (!obstacle(dma, address, size, false) && any_page(dma, address, size, true)) {
		if (pci_is_bus_master(card))
			card_dma_violation(card, "%" PRIu64 " bytes at %#" PRIx64
					   " were unmapped while firmware holds them", size, address);
		else
			dma->holds_unmapped = true;
	}

	remove_windows(dma, address, address + size - 1);
	return 0;
}

void dma_unmap_all(struct card *card)
{
	remove_windows(card->dma, 0, UINT64_MAX);
	g_array_set_size(card->dma->files, 0);
}
