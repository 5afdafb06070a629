// SPDX-License-Identifier: GPL-2.0
/* From an offset in a key to what lies there. */
#include "mkey.h"

/* Of a list of equal pieces, the entry for @offset. Fills in the length and the piece's offset. */
static const u8 *find_piece(const struct hca_mkey *key, u64 offset, size_t entry_size,
			    struct extent *extent)
{
	unsigned int shift = MKC(key, log_page_size);
	/* Pages are aligned, whereas the first KSM begins where the key does. */
	u64 position = (mkc_is_indirect(key->context) ? 0 : key->mkey.start & bits_max(shift)) + offset;
	const u8 *entry;

	if (position >> shift >= key->capacity / entry_size)
		return NULL;

	entry = key->translations + (position >> shift) * entry_size;
	if (get_be64(entry) == NEVER_LOADED) {
		if (!key->object.uid)
			card_violation(key->object.hca->card, "key %#x: translation %lu was never loaded",
				       key->mkey.key, position >> shift);
		return NULL;
	}
	extent->address = position & bits_max(shift);
	extent->length = BIT_ULL(shift) - extent->address;
	return entry;
}

static bool translate_mtt(const struct hca_mkey *key, u64 offset, struct extent *extent)
{
	const u8 *mtt = find_piece(key, offset, sizeof(u64), extent);

	if (!mtt)
		return false;
	extent->address += get_be64(mtt) & ~bits_max(MKC(key, log_page_size));
	extent->unreadable = !(get_be64(mtt) & MLX5_MTT_PERM_READ);
	extent->unwritable = !(get_be64(mtt) & MLX5_MTT_PERM_WRITE);
	return true;
}

/* Each kind of indirect entry has its key and address where a data segment does. */
static void point_behind(const u8 *entry, struct extent *extent)
{
	extent->address += IFC_GET(data_segment, entry, address);
	extent->indirect = true;
	extent->key = IFC_GET(data_segment, entry, lkey);
}

static bool translate_ksm(const struct hca_mkey *key, u64 offset, struct extent *extent)
{
	const u8 *ksm = find_piece(key, offset, IFC_SIZE(data_segment), extent);

	if (ksm)
		point_behind(ksm, extent);
	return ksm;
}

/* A KLM's count takes all 32 bits. */
static bool translate_klm(const struct hca_mkey *key, u64 offset, struct extent *extent)
{
	for (u64 place = 0; place < key->capacity; place += IFC_SIZE(data_segment)) {
		const u8 *klm = key->translations + place;
		u32 length = get_be32(klm);

		if (offset < length) {
			*extent = (struct extent){ .address = offset, .length = length - offset };
			point_behind(klm, extent);
			return true;
		}
		offset -= length;
	}
	return false;
}

static bool translate_repeated(const struct hca_mkey *key, u64 offset, struct extent *extent)
{
	const u8 *block = key->translations, *entry = block + IFC_SIZE(repeat_block);
	u64 cycle_bytes = IFC_GET(repeat_block, block, cycle_bytes), cycle;
	u64 entries = IFC_GET(repeat_block, block, entries);

	if (!cycle_bytes || entries >= key->capacity / IFC_SIZE(repeat_entry))
		return false;
	cycle = offset / cycle_bytes;
	if (cycle >= IFC_GET(repeat_block, block, repeat_count))
		return false;

	for (offset %= cycle_bytes; entries--; entry += IFC_SIZE(repeat_entry)) {
		u64 length = IFC_GET(repeat_entry, entry, byte_count);

		if (offset < length) {
			extent->address = cycle * IFC_GET(repeat_entry, entry, stride) + offset;
			extent->length = length - offset;
			point_behind(entry, extent);
			return true;
		}
		offset -= length;
	}
	return false;
}

bool mlx5_translate(struct engine *engine, struct mkey *mkey, u64 offset, struct extent *extent)
{
	struct hca_mkey *key = container_of(mkey, struct hca_mkey, mkey);

	if (key->object.uses[ROLE_MEMIC]) {
		extent->on_card = mlx5_memic_bytes(key->object.uses[ROLE_MEMIC],
						   MKC(key, start_addr) + offset, &extent->length);
		return extent->on_card;
	}
	if (!mlx5_mkey_translations(key))
		return false;

	switch (mkc_access_mode(key->context)) {
	case MLX5_MKC_ACCESS_MODE_MTT:
		return translate_mtt(key, offset, extent);
	case MLX5_MKC_ACCESS_MODE_KSM:
		return translate_ksm(key, offset, extent);
	default:
		if (IFC_GET(repeat_block, key->translations, op) == REPEAT_BLOCK_OP)
			return translate_repeated(key, offset, extent);
		return translate_klm(key, offset, extent);
	}
}
