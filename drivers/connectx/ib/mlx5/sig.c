// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 signature handover
 *
 * An integrity region's key has a byte stream format (BSF), which says what
 * protection information the data has in memory and on the wire. The card checks,
 * strips, passes or inserts it as the data goes by. A mismatch fails no request: the
 * card adds a completion of its own, which the driver keeps for
 * ``ib_check_mr_status()``.
 *
 * The key leads to the buffers by bus address, or through a second key if they are
 * scattered. That one has no remote rights, as it is never invalidated.
 */
#include "sig.h"

/* In the syndrome of a signature error. */
#define BAD_GUARD		BIT(13)
#define BAD_APP_TAG		BIT(12)
#define BAD_REF_TAG		BIT(11)

static size_t cx_mlx5_list_bytes(const struct cx_mlx5_sig *sig)
{
	return sig->room * sizeof(*sig->list);
}

static int cx_mlx5_gather_key_create(struct cx_ib_mr *mr, struct cx_mlx5_sig *sig)
{
	struct cx_mlx5_mkey_attr attr = {
		.mode = MLX5_MKC_ACCESS_MODE_KLMS,
		.access = IB_ACCESS_RELAXED_ORDERING,
		.octwords = sig->room,
		.umr = true,
		.free = true,
	};
	struct device *device = &cx_dev_of(mr)->pdev->dev;
	int err;

	sig->list = dma_alloc_coherent(device, cx_mlx5_list_bytes(sig), &sig->list_dma, GFP_KERNEL);
	if (!sig->list)
		return -ENOMEM;
	err = cx_mlx5_ib_mkey_create(mr->ib.pd, &attr, &sig->gather_key);
	if (err)
		dma_free_coherent(device, cx_mlx5_list_bytes(sig), sig->list, sig->list_dma);
	return err;
}

static void cx_mlx5_gather_key_destroy(struct cx_ib_mr *mr, struct cx_mlx5_sig *sig)
{
	cx_mlx5_ib_mkey_destroy(cx_mlx5_ibdev_of(mr), sig->gather_key);
	dma_free_coherent(&cx_dev_of(mr)->pdev->dev, cx_mlx5_list_bytes(sig), sig->list,
			  sig->list_dma);
}

static void cx_mlx5_psvs_destroy(struct cx_ib_mr *mr, struct cx_mlx5_sig *sig)
{
	for (int i = 0; i < CX_MLX5_DOMAINS; i++)
		cx_mlx5_destroy(cx_mlx5_of(mr), CX_MLX5_PSV, 0, sig->psv[i]);
}

static int cx_mlx5_sig_create(struct cx_ib_mr *mr, struct cx_mlx5_sig *sig)
{
	struct cx_mlx5_mkey_attr attr = {
		.mode = MLX5_MKC_ACCESS_MODE_KLMS,
		.access = IB_ACCESS_RELAXED_ORDERING,
		.octwords = CX_MLX5_OCTWORD_ALIGN,
		.bsf_octwords = CX_MLX5_BSF_OCTWORDS,
		.umr = true,
		.free = true,
	};
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	int err;

	err = cx_mlx5_psv_pair_create(cx_mlx5_of(mr), to_cx_pd(mr->ib.pd)->number, sig->psv);
	if (err)
		return err;
	err = cx_mlx5_gather_key_create(mr, sig);
	if (err)
		goto destroy_psvs;
	err = cx_mlx5_ib_mkey_create(mr->ib.pd, &attr, &mr->ib.lkey);
	if (err)
		goto destroy_gather_key;
	err = xa_insert_irq(&mibdev->sig_mrs, cx_mlx5_mkey_index(mr->ib.lkey), sig, GFP_KERNEL);
	if (!err)
		return 0;

	cx_mlx5_ib_mkey_destroy(mibdev, mr->ib.lkey);
destroy_gather_key:
	cx_mlx5_gather_key_destroy(mr, sig);
destroy_psvs:
	cx_mlx5_psvs_destroy(mr, sig);
	return err;
}

void cx_mlx5_sig_destroy(struct cx_ib_mr *mr)
{
	struct cx_mlx5_sig *sig = to_cx_mlx5_mr(mr)->sig;

	xa_erase_irq(&cx_mlx5_ibdev_of(mr)->sig_mrs, cx_mlx5_mkey_index(mr->ib.lkey));
	cx_mlx5_ib_mkey_destroy(cx_mlx5_ibdev_of(mr), mr->ib.lkey);
	cx_mlx5_gather_key_destroy(mr, sig);
	cx_mlx5_psvs_destroy(mr, sig);
	kfree(sig);
}

static struct ib_mr *cx_mlx5_alloc_mr_integrity(struct ib_pd *pd, u32 data_entries,
						u32 protection_entries)
{
	u64 entries = (u64)data_entries + protection_entries;
	struct cx_mlx5_sig *sig;
	struct cx_ib_mr *mr;
	int err = -ENOMEM;

	if (!data_entries || entries > 2 * pd->device->attrs.max_pi_fast_reg_page_list_len)
		return ERR_PTR(cx_ib_refuse(pd->device, -EINVAL, "no key joins %u and %u buffers",
					    data_entries, protection_entries));
	mr = cx_ib_mr_new(pd, CX_MR_OTHER, 0);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	sig = kzalloc(sizeof(*sig), GFP_KERNEL);
	if (sig) {
		sig->room = ALIGN(entries, CX_MLX5_OCTWORD_ALIGN);
		err = cx_mlx5_sig_create(mr, sig);
	}
	if (err) {
		kfree(sig);
		cx_ib_mr_free(mr);
		return ERR_PTR(err);
	}
	to_cx_mlx5_mr(mr)->sig = sig;
	mr->ib.rkey = mr->ib.lkey;
	return &mr->ib;
}

static struct cx_mlx5_span cx_mlx5_span_of(struct scatterlist *sg, u32 skip)
{
	return (struct cx_mlx5_span){ sg_dma_address(sg) + skip, sg_dma_len(sg) - skip };
}

/* Adds buffers to the list, and returns their bytes. Those that adjoin take one entry. */
static u32 cx_mlx5_gather(struct cx_mlx5_sig *sig, __be32 key, struct scatterlist *sg, int nents,
			  u32 skip)
{
	struct mlx5_klm *entry = &sig->list[sig->count];
	u32 total = 0;

	while (nents) {
		struct cx_mlx5_span span = cx_mlx5_span_of(sg, skip);

		for (skip = 0; --nents; span.length += sg_dma_len(sg)) {
			sg = sg_next(sg);
			if (sg_dma_address(sg) != span.address + span.length)
				break;
		}
		*entry++ = (struct mlx5_klm){ cpu_to_be32(span.length), key, cpu_to_be64(span.address) };
		total += span.length;
	}
	sig->count = entry - sig->list;
	return total;
}

static void cx_mlx5_join(struct cx_mlx5_sig *sig, __be32 key, struct scatterlist *data,
			 int data_nents, u32 data_skip, struct scatterlist *protection,
			 int protection_nents, u32 protection_skip)
{
	u32 data_entries;

	sig->data = (struct cx_mlx5_span){ 0, cx_mlx5_gather(sig, key, data, data_nents, data_skip) };
	data_entries = sig->count;
	sig->protection.address = sig->data.length;
	sig->protection.length = cx_mlx5_gather(sig, key, protection, protection_nents,
						protection_skip);
	if (data_entries == 1 && sig->count <= 2) {
		sig->data.address = be64_to_cpu(sig->list[0].va);
		sig->protection.address = be64_to_cpu(sig->list[1].va);
		sig->count = 0;
	}
	/* The card reads whole lines, and must find no old buffer after the new. */
	for (u32 i = sig->count; i % CX_MLX5_OCTWORD_ALIGN; i++)
		sig->list[i] = (struct mlx5_klm){};
}

/* Unlike ib_map_mr_sg(), this maps all or nothing, and returns 0. */
static int cx_mlx5_map_mr_sg_pi(struct ib_mr *ibmr, struct scatterlist *data, int data_nents,
				unsigned int *data_offset, struct scatterlist *protection,
				int protection_nents, unsigned int *protection_offset)
{
	struct cx_mlx5_sig *sig = to_cx_mlx5_mr(to_cx_mr(ibmr))->sig;
	u32 protection_skip = protection_offset ? *protection_offset : 0;
	u32 data_skip = data_offset ? *data_offset : 0;

	if (unlikely(data_nents < 1 || protection_nents < 0 ||
		     (u32)data_nents + protection_nents > sig->room))
		return -EINVAL;

	sig->count = 0;
	if (data_nents > 1 || protection_nents > 1) {
		cx_mlx5_join(sig, cpu_to_be32(ibmr->pd->local_dma_lkey), data, data_nents, data_skip,
			     protection, protection_nents, protection_skip);
	} else {
		sig->data = cx_mlx5_span_of(data, data_skip);
		sig->protection = protection_nents ? cx_mlx5_span_of(protection, protection_skip) :
						     (struct cx_mlx5_span){};
	}
	ibmr->iova = 0;
	ibmr->length = (u64)sig->data.length + sig->protection.length;
	ibmr->sig_attrs->meta_length = sig->protection.length;
	return 0;
}

/* An error that names no field still says that the data is not to be trusted. */
static void cx_mlx5_read_sig_error(const struct mlx5_sig_err_cqe *cqe, struct ib_sig_err *error)
{
	u32 expected = be32_to_cpu(cqe->expected_trans_sig);
	u32 actual = be32_to_cpu(cqe->actual_trans_sig);
	u16 syndrome = be16_to_cpu(cqe->syndrome);

	if (syndrome & BAD_GUARD || !(syndrome & (BAD_REF_TAG | BAD_APP_TAG)))
		*error = (struct ib_sig_err){ IB_SIG_BAD_GUARD, expected >> 16, actual >> 16 };
	else if (syndrome & BAD_REF_TAG)
		*error = (struct ib_sig_err){ IB_SIG_BAD_REFTAG, be32_to_cpu(cqe->expected_reftag),
					      be32_to_cpu(cqe->actual_reftag) };
	else
		*error = (struct ib_sig_err){ IB_SIG_BAD_APPTAG, (u16)expected, (u16)actual };
	error->sig_err_offset = be64_to_cpu(cqe->err_offset);
	error->key = be32_to_cpu(cqe->mkey);
}

/* Runs with interrupts off. The region may have gone. */
void cx_mlx5_sig_error(struct cx_mlx5_ib_dev *mibdev, const struct mlx5_sig_err_cqe *cqe)
{
	struct cx_mlx5_sig *sig;

	xa_lock(&mibdev->sig_mrs);
	sig = xa_load(&mibdev->sig_mrs, cx_mlx5_mkey_index(be32_to_cpu(cqe->mkey)));
	if (sig) {
		WRITE_ONCE(sig->errors, sig->errors + 1);
		if (!sig->failed)
			cx_mlx5_read_sig_error(cqe, &sig->error);
		WRITE_ONCE(sig->failed, true);
	}
	xa_unlock(&mibdev->sig_mrs);
}

static int cx_mlx5_check_mr_status(struct ib_mr *ibmr, u32 checks, struct ib_mr_status *status)
{
	struct cx_ib_mr *mr = to_cx_mr(ibmr);
	struct cx_mlx5_sig *sig = to_cx_mlx5_mr(mr)->sig;
	unsigned long flags;

	if (checks & ~IB_MR_CHECK_SIG_STATUS || (checks && !sig))
		return cx_ib_refuse(ibmr->device, -EINVAL, "key %#x has no status %#x", ibmr->lkey,
				    checks);
	status->fail_status = 0;
	/* The caller has polled the completion that follows any error. */
	if (!checks || likely(!READ_ONCE(sig->failed)))
		return 0;

	xa_lock_irqsave(&cx_mlx5_ibdev_of(mr)->sig_mrs, flags);
	status->fail_status = IB_MR_CHECK_SIG_STATUS;
	status->sig_err = sig->error;
	WRITE_ONCE(sig->failed, false);
	xa_unlock_irqrestore(&cx_mlx5_ibdev_of(mr)->sig_mrs, flags);
	return 0;
}

const struct ib_device_ops cx_mlx5_sig_verbs = {
	.alloc_mr_integrity = cx_mlx5_alloc_mr_integrity,
	.check_mr_status = cx_mlx5_check_mr_status,
	.map_mr_sg_pi = cx_mlx5_map_mr_sg_pi,
};
EXPORT_SYMBOL_IF_KUNIT(cx_mlx5_sig_verbs);

void cx_mlx5_sig_start(struct cx_mlx5_ib_dev *mibdev)
{
	xa_init_flags(&mibdev->sig_mrs, XA_FLAGS_LOCK_IRQ);
	if (cx_mlx5_can_sign(to_cx_mlx5(mibdev->base.dev)))
		ib_set_device_ops(&mibdev->base.ib, &cx_mlx5_sig_verbs);
}
