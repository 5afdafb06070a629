// SPDX-License-Identifier: GPL-2.0
#include "memory.h"

#include "pci/dma.h"

/* How many keys may stand behind the one that was named. */
#define MAX_INDIRECTION 4

static enum wc_status copy_range(const struct accessor *who, const struct sge *range,
				 struct copy *copy);

static bool within(const struct mkey *mkey, const struct sge *range)
{
	uint64_t offset = range->address - mkey->start;

	return mkey->whole_space || (range->address >= mkey->start && offset <= mkey->length &&
				     range->length <= mkey->length - offset);
}

struct mkey *memory_check(const struct accessor *who, const struct sge *range)
{
	struct qp *qp = who->qp;
	struct mkey *mkey = key_find(qp->engine, range->key);

	if (!mkey || mkey->key != range->key || mkey->free)
		return NULL;
	if (!mkey->any_pd && mkey->pd != who->pd)
		return NULL;
	if (mkey->function && mkey->function != qp->function)
		return NULL;
	if (mkey->privileged && !qp->attr.privileged)
		return NULL;
	if (mkey->tied_to_qp && mkey->qpn != qp->qpn)
		return NULL;
	if ((mkey->access & who->access) != who->access || !within(mkey, range))
		return NULL;
	return mkey;
}

static enum wc_status copy_bus(struct card *function, uint64_t address, uint32_t length,
			       struct copy *copy)
{
	uint8_t *bytes = copy->bytes;
	bool copied;

	copy->bytes += length;
	if (copy->to_guest)
		copied = dma_write(function, address, bytes, length, "message data");
	else
		copied = dma_read(function, address, bytes, length, "message data");
	return copied ? WC_SUCCESS : WC_LOCAL_PROTECTION_ERROR;
}

/* The outer key grants the remote rights; the one behind it needs only the local ones. */
static enum wc_status copy_behind(const struct accessor *who, const struct sge *range,
				  struct copy *copy)
{
	struct accessor inner = *who;
	enum wc_status status;

	if (copy->depth == MAX_INDIRECTION)
		return WC_LOCAL_PROTECTION_ERROR;
	inner.access = copy->to_guest ? ACCESS_LOCAL_WRITE : ACCESS_LOCAL_READ;
	copy->depth++;
	status = copy_range(&inner, range, copy);
	copy->depth--;
	return status;
}

static enum wc_status copy_extent(const struct accessor *who, const struct extent *extent,
				  struct copy *copy)
{
	const struct sge run = { extent->address, extent->length, extent->key };

	if (copy->to_guest || copy->atomic ? extent->unwritable : extent->unreadable)
		return WC_PAGE_ABSENT;
	if (extent->indirect)
		return copy_behind(who, &run, copy);
	if (!extent->on_card)
		return copy_bus(who->qp->function, run.address, run.length, copy);

	if (copy->to_guest)
		memcpy(extent->on_card, copy->bytes, run.length);
	else
		memcpy(copy->bytes, extent->on_card, run.length);
	copy->bytes += run.length;
	return WC_SUCCESS;
}

enum wc_status memory_copy_translated(const struct accessor *who, struct mkey *mkey,
				      uint64_t offset, uint32_t length, struct copy *copy)
{
	struct engine *engine = who->qp->engine;
	enum wc_status status = WC_SUCCESS;

	while (length && !status) {
		struct extent extent = {};

		if (!engine->ops->translate(engine, mkey, offset, &extent) || !extent.length)
			return WC_LOCAL_PROTECTION_ERROR;
		extent.length = MIN(extent.length, length);
		status = copy_extent(who, &extent, copy);
		offset += extent.length;
		length -= extent.length;
	}
	return status;
}

static enum wc_status copy_range(const struct accessor *who, const struct sge *range,
				 struct copy *copy)
{
	struct sge behind = *range;
	struct mkey *mkey;

	if (!range->length)
		return WC_SUCCESS;
	mkey = memory_check(who, range);
	if (!mkey)
		return WC_LOCAL_PROTECTION_ERROR;

	switch (mkey->kind) {
	case MKEY_TRANSLATED:
		return memory_copy_translated(who, mkey, range->address - mkey->start, range->length,
					      copy);
	case MKEY_TRANSFORMED:
		return who->qp->engine->ops->transform(who, mkey, range->address - mkey->start,
						       range->length, copy);
	case MKEY_PHYSICAL:
		return copy_bus(who->qp->function, range->address, range->length, copy);
	case MKEY_WINDOW:
		if (!mkey->region)
			break;
		behind.key = mkey->region->key;
		behind.address += mkey->region_address - mkey->start;
		return copy_behind(who, &behind, copy);
	case MKEY_NULL:
		if (!copy->to_guest)
			memset(copy->bytes, 0, range->length);
		copy->bytes += range->length;
		return WC_SUCCESS;
	case MKEY_HOLE:
		if (copy->depth)
			return WC_PAGE_ABSENT;
	}
	return WC_LOCAL_PROTECTION_ERROR;
}

enum wc_status memory_read(const struct accessor *who, const struct sge *range, void *to)
{
	return copy_range(who, range,
			  &(struct copy){ .bytes = to, .atomic = who->access == ACCESS_ATOMIC });
}

enum wc_status memory_write(const struct accessor *who, const struct sge *range, const void *from)
{
	return copy_range(who, range, &(struct copy){ .bytes = (uint8_t *)from, .to_guest = true });
}

uint64_t sges_length(const struct sge *sges, uint32_t count)
{
	uint64_t length = 0;

	for (uint32_t i = 0; i < count; i++)
		length += sges[i].length;
	return length;
}

static enum wc_status copy_list(const struct accessor *who, const struct sge *sges, uint32_t count,
				uint64_t offset, uint32_t length, struct copy *copy)
{
	for (const struct sge *sge = sges; length && sge < sges + count; sge++) {
		struct sge part = *sge;
		enum wc_status status;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		part.address += offset;
		part.length = MIN(sge->length - offset, length);
		status = copy_range(who, &part, copy);
		if (status)
			return status;
		length -= part.length;
		offset = 0;
	}
	return length ? WC_LOCAL_LENGTH_ERROR : WC_SUCCESS;
}

enum wc_status memory_gather(struct qp *qp, const struct send_wr *wr, uint64_t offset, uint8_t *to,
			     uint32_t length)
{
	const struct accessor who = { qp, qp->attr.pd, ACCESS_LOCAL_READ };
	uint32_t inlined = 0;

	if (offset < wr->inline_length) {
		inlined = MIN(length, wr->inline_length - offset);
		memcpy(to, wr->inline_data + offset, inlined);
	}
	return copy_list(&who, wr->sges, wr->sge_count, offset + inlined - wr->inline_length,
			 length - inlined, &(struct copy){ .bytes = to + inlined });
}

enum wc_status memory_scatter(const struct accessor *who, const struct sge *sges, uint32_t count,
			      uint64_t offset, const void *from, uint32_t length)
{
	return copy_list(who, sges, count, offset, length,
			 &(struct copy){ .bytes = (uint8_t *)from, .to_guest = true });
}
