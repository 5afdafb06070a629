// SPDX-License-Identifier: GPL-2.0
/*
 * The target for both families' capability decoders. An input picks a card from
 * the file "cards", and patches its pages.
 */
#include <linux/fcntl.h>
#include <linux/slab.h>

#include "core/mlx4/priv.h"
#include "core/mlx5/priv.h"
#include "libc.h"
#include "../patch.h"

#define MOST_CARDS	64
#define MOST_PLACES	SZ_8K
/* Beyond this, decoders read only by rows. */
#define PAGE_HEAD	SZ_256
/* A patch that ends with one of these acts on the whole page. */
#define CUT_PAGE	0xde
#define HIDE_PAGE	0xdf

/* Bring-up is not linked in. */
const struct cx_family cx_mlx4_family = {
	.dev_size = sizeof(struct cx_mlx4_priv), .decode = cx_mlx4_decode, .control_eqs = 1,
};

const struct cx_family cx_mlx4_vf_family;

const struct cx_family cx_mlx5_family = {
	.dev_size = sizeof(struct cx_mlx5_priv), .decode = cx_mlx5_decode, .control_eqs = 3,
};

/* In the file, its bytes follow each. A card ends with a page that has none. */
struct page_header {
	char name[CX_PAGE_NAME_LEN];
	u16 device;
	u16 size;
};

struct place {
	struct cx_page *page;
	u16 offset;
	/* What the card really answered. */
	u16 size;
	u8 value;
	char initial;
};

static struct card {
	struct cx_dev *dev;
	struct place places[MOST_PLACES];
	unsigned int count;
} cards[MOST_CARDS];

static unsigned int card_count;

static void add_places(struct card *card, struct cx_page *page, size_t from, size_t to)
{
	for (; from < to; from++) {
		require(card->count < MOST_PLACES);
		card->places[card->count++] = (struct place){
			page, from, page->size, page->data[from], page->name[0] };
	}
}

/* Each row's bytes count three times over, since most of a page is never read. */
static void list_places(struct card *card)
{
	const struct cx_field *row;
	struct cx_page *page;
	int table;

	require(!cx_decode_caps(card->dev));
	list_for_each_entry(page, &cx_core(card->dev)->pages, node) {
		add_places(card, page, 0, min_t(size_t, page->size, PAGE_HEAD));
		for (int i = 0; i < 3; i++)
			cx_for_each_field(page, table, row)
				add_places(card, page, row->bit / 8,
					   DIV_ROUND_UP(row->bit + row->width, 8));
	}
}

static struct cx_dev *new_device(u16 device)
{
	const struct cx_identity *id = cx_identify(device, 0);
	struct cx_core *core = calloc(1, sizeof(*core) + id->family->dev_size);
	struct cx_dev *dev = &core->dev;

	dev->id = id;
	INIT_LIST_HEAD(&cx_core(dev)->pages);
	return dev;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	int file = open("cards", O_RDONLY);
	struct page_header header;
	static u8 data[U16_MAX];

	while (read(file, &header, sizeof(header)) == sizeof(header)) {
		struct card *card = &cards[card_count];

		card->dev = card->dev ?: new_device(header.device);
		require(read(file, data, header.size) == header.size);
		if (header.size)
			require(!cx_page_store(card->dev, header.name, data, header.size));
		else
			list_places(&cards[card_count++]);
	}
	return 0;
}

static struct place *place_of(struct card *card, const u8 *patch)
{
	return &card->places[(patch[0] | patch[1] << 8) % card->count];
}

static void cut_pages(struct card *card, struct patches patches)
{
	for (const u8 *patch = patches.first; patch < patches.end; patch += PATCH_SIZE) {
		const struct place *place = place_of(card, patch);
		struct cx_page *page = place->page;

		if (patch[3] == HIDE_PAGE) {
			page->name[0] = '-';
		} else if (patch[3] == CUT_PAGE && place->offset < page->size) {
			page->size = place->offset;
			__asan_poison_memory_region(page->data + page->size,
						    place->size - page->size);
		}
	}
}

static void spoil(struct card *card, struct patches patches)
{
	for (const u8 *patch = patches.first; patch < patches.end; patch += PATCH_SIZE) {
		const struct place *place = place_of(card, patch);

		place->page->data[place->offset] = patch[2];
	}
	cut_pages(card, patches);
}

static void mend(struct card *card, struct patches patches)
{
	for (const u8 *patch = patches.first; patch < patches.end; patch += PATCH_SIZE) {
		const struct place *place = place_of(card, patch);
		struct cx_page *page = place->page;

		__asan_unpoison_memory_region(page->data, place->size);
		page->data[place->offset] = place->value;
		page->size = place->size;
		page->name[0] = place->initial;
	}
}

static void check_ports(const struct cx_dev *dev)
{
	const struct cx_port *port;

	require(cx_next_port(dev, 0));
	cx_for_each_active_port(dev, port)
		require(port->type == CX_PORT_ETH ||
			(port->type == CX_PORT_IB && port->gids && port->pkeys &&
			 port->ib_mtu >= IB_MTU_256 && port->ib_mtu <= IB_MTU_4096));
}

/* Tables that overlapped would have firmware write one context over another. */
static void check_tables(const struct cx_mlx4_priv *priv)
{
	const struct cx_mlx4_place *first = priv->layout.table, *end = first + CX_MLX4_TABLES;

	for (const struct cx_mlx4_place *table = first; table < end; table++) {
		require(table->base % table->size == 0 && table->resident <= table->entries &&
			table->base + table->size <= priv->fw.max_icm);
		for (const struct cx_mlx4_place *other = first; other < table; other++)
			require(other->base + other->size <= table->base ||
				table->base + table->size <= other->base);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct card *card;
	struct cx_dev *dev;
	int err;

	if (size < CHOICE_SIZE)
		return -1;
	card = &cards[data[0] % card_count];
	dev = card->dev;

	spoil(card, input_patches(data, size));
	err = cx_decode_caps(dev);
	if (!err)
		check_ports(dev);
	if (!err && dev->id->family == &cx_mlx4_family) {
		/* From 256 MiB to 128 TiB. */
		err = cx_mlx4_plan(dev, BIT_ULL(16 + data[1] % 20));
		if (!err)
			check_tables(cx_mlx4_priv_of(dev));
	}
	require(err ? err == -EINVAL && cx_core(dev)->refusal[0] : !cx_core(dev)->refusal[0]);
	mend(card, input_patches(data, size));
	return 0;
}
