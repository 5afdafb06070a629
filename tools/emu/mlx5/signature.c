// SPDX-License-Identifier: GPL-2.0
/*
 * Copies through a key with a signature, block by block. A field is a guard, an
 * application tag and a reference tag, held here as one big-endian number. A bad
 * one is reported, and the transfer goes on.
 */
#include "ethernet/ethernet.h"
#include "fault/fault.h"
#include "mkey.h"

#define T10_POLYNOMIAL 0x8bb7

/* "expected" is the field that came with the block, and "actual" the one worked out. */
struct mlx5_ifc_signature_error_bits {
	u8 reserved_at_0[128], expected_high[32], actual_high[32], expected_low[32], actual_low[32];
	u8 reserved_at_100[2], bad_guard[1], bad_app_tag[1], bad_ref_tag[1], reserved_at_105[24];
	u8 domain[3], mkey[32], offset[64];
};

struct signature_error {
	u32 key;
	enum signature_side side;
	u64 offset;
	u64 found;
	u64 computed;
	u64 wrong_bits;
};

/* The block that a copy has come to. */
struct block {
	const struct accessor *who;
	struct hca_mkey *key;
	const struct signature *signature;
	const struct copy *copy;
	u64 number;
};

static u16 t10_crc(u16 crc, const u8 *bytes, size_t length)
{
	static u16 table[256];

	if (!table[1]) {
		for (unsigned int i = 1; i < ARRAY_SIZE(table); i++)
			table[i] = table[i / 2] << 1 ^
				   ((table[i / 2] >> 15 ^ i) & 1 ? T10_POLYNOMIAL : 0);
	}
	while (length--)
		crc = crc << 8 ^ table[crc >> 8 ^ *bytes++];
	return crc;
}

static u16 ip_checksum(u16 seed, const u8 *bytes, size_t length)
{
	u32 sum = seed + ethernet_sum(bytes, length);

	return ~(sum + (sum >> 16));
}

static u64 compute_field(const struct block *block, enum signature_side side, const u8 *data)
{
	const struct signature_domain *domain = &block->signature->domains[side];
	u16 seed = block->number ? domain->seed : domain->first_seed;
	u64 guard = (domain->ip_checksum ? ip_checksum : t10_crc)(seed, data,
								 block->signature->block_size);
	u32 ref_tag = domain->ref_tag + (domain->counts_blocks ? block->number : 0);

	return guard << 48 | (u64)domain->app_tag << 32 | ref_tag;
}

void mlx5_describe_signature_error(const void *notice, u8 *cqe)
{
	const struct signature_error *error = notice;

	IFC_SET(signature_error, cqe, expected_high, error->found >> 32);
	IFC_SET(signature_error, cqe, expected_low, (u32)error->found);
	IFC_SET(signature_error, cqe, actual_high, error->computed >> 32);
	IFC_SET(signature_error, cqe, actual_low, (u32)error->computed);
	IFC_SET(signature_error, cqe, bad_guard, !!(error->wrong_bits >> 48));
	IFC_SET(signature_error, cqe, bad_app_tag, !!(u16)(error->wrong_bits >> 32));
	IFC_SET(signature_error, cqe, bad_ref_tag, !!(u32)error->wrong_bits);
	IFC_SET(signature_error, cqe, domain, error->side);
	IFC_SET(signature_error, cqe, mkey, error->key);
	IFC_SET(signature_error, cqe, offset, error->offset);
}

/* A key reports one error, and no more until a UMR gives the parity that the next would make. */
static void check_field(const struct block *block, enum signature_side side, const u8 *data)
{
	const struct signature_domain *domain = &block->signature->domains[side];
	struct signer *signer = block->key->signer;
	struct signature_error error = {
		.key = block->key->mkey.key,
		.side = side,
		.offset = block->number * signature_stride(block->signature, side),
		.found = get_be64(data + block->signature->block_size),
		.computed = compute_field(block, side, data),
	};

	error.wrong_bits = (error.found ^ error.computed) & domain->checked;
	if (!error.wrong_bits || (domain->escape && !(~error.found & domain->escape)) ||
	    signer->odd_errors == MKC(block->key, expected_sigerr_count))
		return;
	signer->odd_errors = !signer->odd_errors;
	qp_notify(block->who->qp, &error);
}

/* Checks the field after @data, if @from has one, and puts the other domain's in its place. */
static void hand_over(const struct block *block, enum signature_side from, u8 *data)
{
	const struct signature *signature = block->signature;
	enum signature_side to = from == SIDE_WIRE ? SIDE_MEMORY : SIDE_WIRE;
	u8 *field = data + signature->block_size;

	if (signature->domains[from].has_dif)
		check_field(block, from, data);
	if (signature->domains[to].has_dif)
		put_be64(field, (get_be64(field) & signature->copied) |
				(compute_field(block, to, data) & ~signature->copied));
}

/* Moves part of a block between memory and the same place in @data. */
static enum wc_status move(const struct block *block, u8 *data, u32 start, u32 length)
{
	u64 place = block->number * signature_stride(block->signature, SIDE_MEMORY);
	struct copy copy = *block->copy;

	copy.bytes = data + start;
	return memory_copy_translated(block->who, &block->key->mkey, place + start, length, &copy);
}

/* The whole block is read for each part of it, so that packets can be sent again. */
static enum wc_status send_part(const struct block *block, u32 start, u32 length)
{
	u8 data[LARGEST_BLOCK + DIF_SIZE] = { };
	enum wc_status status = move(block, data, 0, signature_stride(block->signature, SIDE_MEMORY));

	if (status)
		return status;
	hand_over(block, SIDE_MEMORY, data);
	memcpy(block->copy->bytes, data + start, length);
	return WC_SUCCESS;
}

/* Data is stored as it comes, and judged when its block is complete. */
static enum wc_status receive_part(const struct block *block, u32 start, u32 length)
{
	const struct signature *signature = block->signature;
	u8 *data = block->key->signer->arriving;
	enum wc_status status = WC_SUCCESS;

	/* A key that lists itself copies from this same buffer. */
	memmove(data + start, block->copy->bytes, length);
	if (start < signature->block_size)
		status = move(block, data, start, MIN(length, signature->block_size - start));
	if (status || start + length < signature_stride(signature, SIDE_WIRE))
		return status;

	hand_over(block, SIDE_WIRE, data);
	return move(block, data, signature->block_size,
		    signature->domains[SIDE_MEMORY].has_dif * DIF_SIZE);
}

static bool begin(struct hca_mkey *key)
{
	struct signature *signature = &key->signer->signature;

	for (enum signature_side side = 0; side < SIDES && !signature->begun; side++) {
		struct signature_domain *domain = &signature->domains[side];
		const char *fault = domain->has_dif ? mlx5_take_psv(key, domain) : NULL;

		if (fault && !key->object.uid)
			card_violation(key->object.hca->card, "key %#x, psv %#x: %s", key->mkey.key,
				       domain->psv, fault);
		if (fault)
			return false;
	}
	signature->begun = true;
	return true;
}

u64 mlx5_wire_length(const struct signature *signature, u64 length)
{
	return length / signature_stride(signature, SIDE_MEMORY) *
	       signature_stride(signature, SIDE_WIRE);
}

enum wc_status mlx5_transform(const struct accessor *who, struct mkey *mkey, u64 offset, u32 length,
			      struct copy *copy)
{
	struct hca_mkey *key = container_of(mkey, struct hca_mkey, mkey);
	struct block block = { who, key, &key->signer->signature, copy };
	u32 stride = signature_stride(block.signature, SIDE_WIRE);

	if (!begin(key))
		return WC_LOCAL_PROTECTION_ERROR;

	while (length) {
		u32 start = offset % stride, part = MIN(length, stride - start);
		enum wc_status status;

		block.number = offset / stride;
		status = (copy->to_guest ? receive_part : send_part)(&block, start, part);
		if (status)
			return status;
		if (!copy->to_guest)
			fault_flip(key->object.hca->card, offset, copy->bytes, part);
		copy->bytes += part;
		offset += part;
		length -= part;
	}
	return WC_SUCCESS;
}
