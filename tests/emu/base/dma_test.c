// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pci/dma.h"
#include "pci/pci.h"
#include "rig.h"

#define PAGE	DMA_PAGE_SIZE
#define PAGES	32
#define BASE	0x100000

/* Maps guest memory in which each page is filled with its own number. */
static int map(struct card *card, u64 address, u64 pages, u64 first_page, bool writable)
{
	static int fd;

	if (!fd) {
		fd = memfd_create("guest", 0);
		for (unsigned int i = 0; i < PAGES; i++) {
			u8 page[PAGE];

			memset(page, i, PAGE);
			g_assert_cmpint(write(fd, page, PAGE), ==, PAGE);
		}
	}
	return dma_map(card, address, pages * PAGE, fd, first_page * PAGE, writable);
}

static void test_windows_follow_a_model(struct rig *rig)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct card *card = rig->cards[0].card;
	int model[PAGES];

	memset(model, -1, sizeof(model));
	for (int round = 0; round < 2000; round++) {
		int first = g_rand_int_range(random, 0, PAGES);
		int count = g_rand_int_range(random, 1, MIN(8, PAGES - first) + 1);
		int target = g_rand_int_range(random, -PAGES, PAGES - count);

		if (target < 0)
			g_assert_cmpint(dma_unmap(card, BASE + first * PAGE, count * PAGE), ==, 0);
		else
			g_assert_cmpint(map(card, BASE + first * PAGE, count, target, true), ==, 0);
		for (int i = 0; i < count; i++)
			model[first + i] = target < 0 ? -1 : target + i;

		for (int page = 1; page < PAGES; page++) {
			bool mapped = model[page - 1] >= 0 && model[page] >= 0;
			u64 address = BASE + page * PAGE - 1;
			u8 pair[2];

			g_assert_cmpint(dma_reachable(card, address, 2), ==, mapped);
			if (mapped && dma_read(card, address, pair, 2, "a pair"))
				g_assert_true(pair[0] == model[page - 1] && pair[1] == model[page]);
		}
	}
}

static void test_forbidden_accesses(struct rig *rig)
{
	struct card *card = rig->cards[0].card;
	u32 word = 0;

	map(card, BASE, 1, 3, true);
	map(card, BASE + PAGE, 1, 4, false);
	g_assert_false(dma_write(card, BASE + PAGE - 2, &word, 4, "half read-only"));
	g_assert_false(dma_publish(card, BASE + PAGE, &word, 4, 3, "read-only"));
	g_assert_false(dma_read(card, UINT64_MAX - 1, &word, 4, "wrapping"));
	g_assert_false(dma_read(card, BASE + 2 * PAGE - 2, &word, 4, "half unmapped"));
	g_assert_cmphex(word, ==, UINT32_MAX);
	g_assert_true(dma_read(card, BASE + PAGE - 2, &word, 4, "left as it was"));
	g_assert_cmphex(get_be32(&word), ==, 0x03030404);

	rig_set_command(card, 0);
	g_assert_false(dma_read(card, BASE, &word, 4, "with bus mastering taken away"));
	pci_reset(card);
	g_assert_false(dma_read(card, BASE, &word, 4, "before bus mastering"));
	g_assert_cmpuint(rig_violations(rig), ==, 5);

	g_assert_cmpint(map(card, BASE, 2, PAGES - 1, true), ==, -EINVAL);
	g_assert_cmpint(map(card, -PAGE, 2, 0, true), ==, -EINVAL);
}

static void test_an_entry_is_published_whole(struct rig *rig)
{
	struct card *card = rig->cards[0].card;
	u8 entry[16] = "fifteen letters", found[16];

	map(card, BASE, 1, PAGES - 1, true);
	for (size_t owner = 0; owner < sizeof(entry); owner++) {
		u64 address = BASE + owner * sizeof(entry);

		g_assert_true(dma_publish(card, address, entry, sizeof(entry), owner, "an entry"));
		g_assert_true(dma_read(card, address, found, sizeof(found), "an entry"));
		g_assert_cmpmem(found, sizeof(found), entry, sizeof(entry));
	}
}

static void test_pages_that_firmware_holds(struct rig *rig)
{
	struct card *card = rig->cards[0].card;

	map(card, BASE, 4, 0, true);
	g_assert_true(dma_claim(card, BASE, 2 * PAGE, "two pages"));
	g_assert_false(dma_claim(card, BASE + PAGE, 2 * PAGE, "one of them again"));
	g_assert_false(dma_claim(card, BASE + 2 * PAGE + 8, PAGE, "a misaligned page"));
	g_assert_false(dma_claim(card, BASE + 4 * PAGE, PAGE, "an unmapped page"));
	g_assert_true(dma_release(card, BASE, PAGE, "the first"));
	g_assert_false(dma_release(card, BASE, PAGE, "the first again"));
	g_assert_false(dma_is_claimed(card, BASE + PAGE - 1, 2));
	g_assert_true(dma_is_claimed(card, BASE + PAGE, 2));
	g_assert_cmpuint(rig_violations(rig), ==, 4);

	dma_unmap(card, BASE, PAGE);
	g_assert_cmpuint(rig_violations(rig), ==, 0);
	dma_unmap(card, BASE + PAGE, PAGE);
	g_assert_cmpuint(rig_violations(rig), ==, 1);

	card_reset(card);
	g_assert_false(dma_is_claimed(card, BASE + PAGE, 2));
}

void add_dma_tests(void)
{
	rig_add("/dma/windows-follow-a-model", test_windows_follow_a_model);
	rig_add("/dma/forbidden-accesses", test_forbidden_accesses);
	rig_add("/dma/an-entry-is-published-whole", test_an_entry_is_published_whole);
	rig_add("/dma/pages-that-firmware-holds", test_pages_that_firmware_holds);
}
