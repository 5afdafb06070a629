/* SPDX-License-Identifier: GPL-2.0 */
/* Guest memory as work requests and peers name it: through keys. */
#ifndef CXEMU_ENGINE_MEMORY_H
#define CXEMU_ENGINE_MEMORY_H

#include "engine.h"

/* Who is asking, and for which one of enum access. */
struct accessor {
	struct qp *qp;
	uint32_t pd;		/* the QP's, or that of the SRQ which serves it */
	enum access access;
};

/* A copy in progress.  @bytes moves on as it goes, and is only read if @to_guest. */
struct copy {
	uint8_t *bytes;
	bool to_guest;
	bool atomic;		/* even its read needs a page that can be written */
	unsigned int depth;
};

/* The valid key that admits the access, or NULL. */
struct mkey *memory_check(const struct accessor *who, const struct sge *range);

/* These check first.  An empty range needs no key. */
enum wc_status memory_read(const struct accessor *who, const struct sge *range, void *to);
enum wc_status memory_write(const struct accessor *who, const struct sge *range, const void *from);

/* Checks nothing of @mkey, and follows ops->translate from @offset on. */
enum wc_status memory_copy_translated(const struct accessor *who, struct mkey *mkey,
				      uint64_t offset, uint32_t length, struct copy *copy);

uint64_t sges_length(const struct sge *sges, uint32_t count);

/* Copy @length bytes, from @offset into the list on. */
enum wc_status memory_gather(struct qp *qp, const struct send_wr *wr, uint64_t offset, uint8_t *to,
			     uint32_t length);
enum wc_status memory_scatter(const struct accessor *who, const struct sge *sges, uint32_t count,
			      uint64_t offset, const void *from, uint32_t length);

#endif
