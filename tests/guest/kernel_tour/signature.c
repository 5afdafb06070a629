// SPDX-License-Identifier: GPL-2.0
/*
 * Blocks go out through an integrity region and come back in, and the bytes of both
 * domains are held against tuples that are worked out here. Then each field is spoilt
 * in turn, and must be reported at its block.
 */
#include <linux/module.h>
#include <net/checksum.h>

#include "tour.h"

#define BLOCKS		8
#define BLOCK		512
#define BAD_BLOCK	5
#define FIRST_REF_TAG	0x1000
#define APP_TAG		0x4321
#define CRC_POLYNOMIAL	0x8bb7

/* The least that mapping, posting and checking one transfer has taken. */
static int nanoseconds = INT_MAX;
module_param(nanoseconds, int, 0444);

struct tuple {
	__be16 guard;
	__be16 app_tag;
	__be32 ref_tag;
};

/* Scattered data uses every second block's room. */
struct buffers {
	u8 data[2 * BLOCKS][BLOCK];
	struct tuple tuples[BLOCKS];
	u8 wire[BLOCKS * (BLOCK + sizeof(struct tuple))];
};

enum guard { NO_TUPLES, CRC, CHECKSUM };

struct format {
	enum guard memory;
	enum guard wire;
	bool counts;		/* reference tags, as types 1 and 2 do, and type 3 does not */
	bool scattered;
};

struct job {
	struct format format;
	struct rig *rig;
	struct ib_mr *mr;
	struct buffers *at;
	dma_addr_t dma;
	u8 tag;			/* of the key; the same under any driver */
	struct scatterlist data[BLOCKS];
	struct scatterlist tuples;
};

static u8 *block_in_memory(const struct job *job, int block)
{
	return job->at->data[block * (1 + job->format.scattered)];
}

static size_t wire_stride(const struct job *job)
{
	return BLOCK + (job->format.wire ? sizeof(struct tuple) : 0);
}

static u8 *block_on_wire(const struct job *job, int block)
{
	return job->at->wire + block * wire_stride(job);
}

static u8 seeded_byte(int block, int at)
{
	return (block * BLOCK + at) % 251;
}

static struct tuple tuple_of(const struct job *job, enum guard guard, const u8 *data, int block)
{
	u16 crc = 0;

	for (int bit = 0; bit < BLOCK * 8; bit++)
		crc = crc << 1 ^ (crc >> 15 ^ (data[bit / 8] >> (7 - bit % 8) & 1) ? CRC_POLYNOMIAL : 0);
	return (struct tuple) {
		guard == CRC ? cpu_to_be16(crc) : (__force __be16)ip_compute_csum(data, BLOCK),
		cpu_to_be16(APP_TAG), cpu_to_be32(FIRST_REF_TAG + block * job->format.counts),
	};
}

/* Either fills a domain with what it should hold, or returns whether it does hold that. */
static bool domain_is_right(struct job *job, bool wire, bool fill)
{
	enum guard guard = wire ? job->format.wire : job->format.memory;

	for (int block = 0; block < BLOCKS; block++) {
		u8 *data = wire ? block_on_wire(job, block) : block_in_memory(job, block);
		void *place = wire ? (void *)data + BLOCK : &job->at->tuples[block];
		struct tuple tuple;

		for (int at = 0; at < BLOCK; at++)
			if (fill)
				data[at] = seeded_byte(block, at);
			else if (data[at] != seeded_byte(block, at))
				return false;
		if (!guard)
			continue;
		tuple = tuple_of(job, guard, data, block);
		if (fill)
			memcpy(place, &tuple, sizeof(tuple));
		else if (memcmp(place, &tuple, sizeof(tuple)))
			return false;
	}
	return true;
}

static struct ib_sig_domain domain_of(const struct job *job, enum guard guard)
{
	if (!guard)
		return (struct ib_sig_domain){ IB_SIG_TYPE_NONE };
	return (struct ib_sig_domain) {
		IB_SIG_TYPE_T10_DIF,
		.sig.dif = {
			.bg_type = guard == CRC ? IB_T10DIF_CRC : IB_T10DIF_CSUM,
			.pi_interval = BLOCK, .app_tag = APP_TAG, .apptag_check_mask = 0xffff,
			.ref_tag = FIRST_REF_TAG, .ref_remap = job->format.counts,
		},
	};
}

static dma_addr_t dma_of(const struct job *job, const void *byte)
{
	return job->dma + (byte - (void *)job->at);
}

static void describe(struct job *job)
{
	sg_init_table(job->data, BLOCKS);
	for (int block = 0; block < BLOCKS; block++) {
		sg_dma_address(&job->data[block]) = dma_of(job, block_in_memory(job, block));
		sg_dma_len(&job->data[block]) = job->format.scattered ? BLOCK : BLOCKS * BLOCK;
	}
	sg_init_table(&job->tuples, 1);
	sg_dma_address(&job->tuples) = dma_of(job, job->at->tuples);
	sg_dma_len(&job->tuples) = sizeof(job->at->tuples);

	job->mr->sig_attrs->check_mask = IB_SIG_CHECK_GUARD | IB_SIG_CHECK_APPTAG | IB_SIG_CHECK_REFTAG;
	job->mr->sig_attrs->mem = domain_of(job, job->format.memory);
	job->mr->sig_attrs->wire = domain_of(job, job->format.wire);
}

/* One message between the region and the plain buffer, under a fresh key. */
static int transfer(struct job *job, bool inward, struct ib_mr_status *status)
{
	struct ib_sge plain = { dma_of(job, job->at->wire), BLOCKS * wire_stride(job),
				job->rig->pd->local_dma_lkey };
	struct ib_sge protected = { 0, plain.length, (job->mr->lkey & ~0xff) | ++job->tag };
	struct ib_recv_wr receive = { .sg_list = inward ? &protected : &plain, .num_sge = 1 };
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED,
				   .sg_list = inward ? &plain : &protected, .num_sge = 1 };
	struct ib_reg_wr reg = { .wr = { .opcode = IB_WR_REG_MR_INTEGRITY, .next = &send },
				 .mr = job->mr, .key = protected.lkey, .access = IB_ACCESS_LOCAL_WRITE };
	struct ib_send_wr invalidate = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = reg.key };
	u64 spent;
	int err;

	ib_update_fast_reg_key(job->mr, reg.key);
	err = ib_post_recv(job->rig->qp, &receive, NULL);
	spent = -ktime_get_ns();
	err = err ?: ib_map_mr_sg_pi(job->mr, job->data, job->format.scattered ? BLOCKS : 1, NULL,
				     &job->tuples, !!job->format.memory, NULL, PAGE_SIZE) ?:
		     ib_post_send(job->rig->qp, &reg.wr, NULL);
	spent += ktime_get_ns();
	err = err ?: await(job->rig, 2);
	spent -= ktime_get_ns();
	err = err ?: ib_check_mr_status(job->mr, IB_MR_CHECK_SIG_STATUS, status);
	nanoseconds = min_t(u64, nanoseconds, spent + ktime_get_ns());
	return err ?: post(job->rig, &invalidate, false);
}

static int arrives_whole(struct job *job, bool inward)
{
	struct ib_mr_status status;

	memset(job->at, 0, sizeof(*job->at));
	domain_is_right(job, inward, true);
	return transfer(job, inward, &status) ?:
	       status.fail_status || !domain_is_right(job, !inward, false) ? -EILSEQ : 0;
}

/* @byte counts from the start of a block, with its tuple after it. */
static int is_reported(struct job *job, size_t byte, enum ib_sig_err_type type)
{
	bool inward = job->format.wire;
	struct ib_mr_status status;
	int err;

	domain_is_right(job, inward, true);
	if (inward)
		block_on_wire(job, BAD_BLOCK)[byte] ^= 4;
	else if (byte < BLOCK)
		block_in_memory(job, BAD_BLOCK)[byte] ^= 4;
	else
		((u8 *)&job->at->tuples[BAD_BLOCK])[byte - BLOCK] ^= 4;
	err = transfer(job, inward, &status);
	if (err)
		return err;
	if (!status.fail_status || status.sig_err.err_type != type ||
	    status.sig_err.key != job->mr->lkey || status.sig_err.expected == status.sig_err.actual ||
	    status.sig_err.sig_err_offset != BAD_BLOCK * (BLOCK + sizeof(struct tuple)))
		return -EBADMSG;
	return 0;
}

static int run_job(struct job *job)
{
	describe(job);
	return arrives_whole(job, false) ?: is_reported(job, 100, IB_SIG_BAD_GUARD) ?:
	       is_reported(job, BLOCK + offsetof(struct tuple, guard), IB_SIG_BAD_GUARD) ?:
	       is_reported(job, BLOCK + offsetof(struct tuple, app_tag), IB_SIG_BAD_APPTAG) ?:
	       is_reported(job, BLOCK + offsetof(struct tuple, ref_tag), IB_SIG_BAD_REFTAG) ?:
	       arrives_whole(job, true);
}

static int run_format(struct rig *rig, struct format format)
{
	struct device *device = rig->pd->device->dma_device;
	struct job job = { format, rig, ib_alloc_mr_integrity(rig->pd, BLOCKS, 1) };
	int err = -ENOMEM;

	if (IS_ERR(job.mr))
		return PTR_ERR(job.mr);
	job.at = dma_alloc_coherent(device, sizeof(*job.at), &job.dma, GFP_KERNEL);
	if (job.at)
		err = run_job(&job);
	ib_dereg_mr(job.mr);
	if (job.at)
		dma_free_coherent(device, sizeof(*job.at), job.at, job.dma);
	return err;
}

int do_insert(struct rig *rig)
{
	return run_format(rig, (struct format){ .wire = CRC, .counts = true });
}

int do_strip(struct rig *rig)
{
	return run_format(rig, (struct format){ .memory = CHECKSUM });
}

int do_pass(struct rig *rig)
{
	return run_format(rig, (struct format){ CRC, CRC, .counts = true, .scattered = true });
}

int do_convert(struct rig *rig)
{
	return run_format(rig, (struct format){ CHECKSUM, CRC, .counts = true });
}
