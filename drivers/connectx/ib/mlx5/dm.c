// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 device memory
 *
 * A process maps memory in the card by whole pages, so it is given whole pages, and
 * they are cleared first: it can see nothing that another has or had there. They
 * return to firmware only when the last mapping has gone.
 */
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <rdma/uverbs_std_types.h>

#include <connectx/mlx5/memic.h>

#include "priv.h"

#define UVERBS_MODULE_NAME connectx_ib
#include <rdma/uverbs_named_ioctl.h>

/* The library makes its mmap offset from this and a page index, which is that in the window. */
#define FIRST_PGOFF		(MLX5_IB_MMAP_DEVICE_MEM << 8)
#define ALLOWED_ACCESS		(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | \
				 IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC | IB_ZERO_BASED)

struct cx_mlx5_ib_dm {
	struct ib_dm ib;
	struct cx_ib_mmap map;
	u16 first_page;
	u16 pages;
};

#define to_cx_mlx5_dm(p)	container_of(p, struct cx_mlx5_ib_dm, ib)

static u64 cx_mlx5_dm_address(const struct cx_mlx5_ib_dm *dm)
{
	return cx_mlx5_of(dm)->caps.memic.start + dm->first_page * PAGE_SIZE;
}

/* A place that is free here may be taken by another function of the card. */
static int cx_mlx5_dm_claim(struct cx_mlx5_ib_dm *dm, u8 log_alignment)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(dm);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(dm);
	unsigned long window = cx_mlx5_dm_window_pages(mdev), first;
	int err = -EAGAIN;

	guard(mutex)(&mibdev->dm_lock);
	for (first = 0; err == -EAGAIN; first++) {
		first = bitmap_find_next_zero_area(mibdev->dm_pages, window, first, dm->pages, 0);
		if (first >= window)
			return cx_ib_refuse(dm->ib.device, -ENOMEM,
					    "no %u pages of device memory are free", dm->pages);
		dm->first_page = first;
		if (IS_ALIGNED(cx_mlx5_dm_address(dm), BIT_ULL(log_alignment)))
			err = cx_mlx5_memic_alloc(mdev, cx_mlx5_dm_address(dm),
						  dm->pages * PAGE_SIZE, log_alignment);
	}
	if (!err)
		bitmap_set(mibdev->dm_pages, dm->first_page, dm->pages);
	return err;
}

static void cx_mlx5_dm_release(struct cx_ib_mmap *map)
{
	struct cx_mlx5_ib_dm *dm = container_of(map, struct cx_mlx5_ib_dm, map);
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(dm);

	/* Pages that firmware keeps stay taken, or every allocation would ask for them. */
	if (!cx_mlx5_memic_free(cx_mlx5_of(dm), cx_mlx5_dm_address(dm), dm->pages * PAGE_SIZE)) {
		mutex_lock(&mibdev->dm_lock);
		bitmap_clear(mibdev->dm_pages, dm->first_page, dm->pages);
		mutex_unlock(&mibdev->dm_lock);
	}
	kfree(dm);
}

/* The card takes only whole, aligned words, which memset_io() does not promise. */
static int cx_mlx5_dm_clear(const struct cx_mlx5_ib_dm *dm)
{
	size_t size = dm->pages * PAGE_SIZE;
	void __iomem *memory = ioremap_wc(dm->map.address, size);

	if (!memory)
		return -ENOMEM;
	for (size_t at = 0; at < size; at += sizeof(u64))
		__raw_writeq(0, memory + at);
	/* Empty the CPU's write-combining buffers, and then, by a read, the bus. */
	mb();
	readl(memory);
	iounmap(memory);
	return 0;
}

static int cx_mlx5_dm_check(struct ib_device *ib, const struct ib_dm_alloc_attr *attr,
			    struct uverbs_attr_bundle *attrs)
{
	const struct cx_mlx5_dev *mdev = to_cx_mlx5(to_cx_ibdev(ib)->dev);
	u64 bar_size = pci_resource_len(mdev->dev.pdev, 0);
	u8 type;
	int err;

	err = uverbs_get_const_default(&type, attrs, MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE,
				       (u8)MLX5_IB_UAPI_DM_TYPE_MEMIC);
	if (err)
		return err;
	if (type != MLX5_IB_UAPI_DM_TYPE_MEMIC)
		return cx_ib_refuse(ib, -EOPNOTSUPP, "device memory of type %u is not supported", type);
	if (!attr->length || attr->length > ib->attrs.max_dm_size ||
	    attr->alignment > CX_MLX5_LOG_MEMIC_UNIT + mdev->caps.memic.log_most_alignment)
		return cx_ib_refuse(ib, -EINVAL, "no device memory has %llu bytes, aligned to 2^%u",
				    attr->length, attr->alignment);
	if (mdev->caps.memic.size <= bar_size &&
	    mdev->caps.memic.start <= bar_size - mdev->caps.memic.size)
		return 0;
	cx_warn_limited(&mdev->dev, "memic_bar_start_addr is %#llx, which leaves BAR 0\n",
			mdev->caps.memic.start);
	return -EIO;
}

static int cx_mlx5_dm_describe(const struct cx_mlx5_ib_dm *dm, struct uverbs_attr_bundle *attrs,
			       u16 page_attr, u16 offset_attr)
{
	const u64 offset = 0;
	int err;

	err = uverbs_copy_to(attrs, page_attr, &dm->first_page, sizeof(dm->first_page));
	return err ?: uverbs_copy_to(attrs, offset_attr, &offset, sizeof(offset));
}

static int cx_mlx5_dm_offer(struct cx_mlx5_ib_dm *dm, struct ib_ucontext *ctx,
			    struct uverbs_attr_bundle *attrs)
{
	int err;

	dm->map.address = pci_resource_start(cx_dev_of(dm)->pdev, 0) + cx_mlx5_dm_address(dm);
	dm->map.write_combine = true;
	dm->map.release = cx_mlx5_dm_release;
	err = cx_mlx5_dm_clear(dm);
	if (err)
		return err;
	err = cx_mlx5_dm_describe(dm, attrs, MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX,
				  MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET);
	if (err)
		return err;
	return rdma_user_mmap_entry_insert_exact(ctx, &dm->map.entry, dm->pages * PAGE_SIZE,
						 FIRST_PGOFF + dm->first_page);
}

static struct ib_dm *cx_mlx5_alloc_dm(struct ib_device *ib, struct ib_ucontext *ctx,
				      struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_ib_dm *dm;
	int err;

	err = cx_mlx5_dm_check(ib, attr, attrs);
	if (err)
		return ERR_PTR(err);
	dm = kzalloc(sizeof(*dm), GFP_KERNEL);
	if (!dm)
		return ERR_PTR(-ENOMEM);
	dm->ib.device = ib;
	dm->pages = PFN_UP(attr->length);
	err = cx_mlx5_dm_claim(dm, attr->alignment);
	if (err) {
		kfree(dm);
		return ERR_PTR(err);
	}

	err = cx_mlx5_dm_offer(dm, ctx, attrs);
	if (!err)
		return &dm->ib;
	cx_mlx5_dm_release(&dm->map);
	return ERR_PTR(err);
}

static int cx_mlx5_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	rdma_user_mmap_entry_remove(&to_cx_mlx5_dm(ibdm)->map.entry);
	return 0;
}

/* Such a key's addresses count from zero. Its start is its place in the BAR. */
static struct ib_mr *cx_mlx5_reg_dm_mr(struct ib_pd *pd, struct ib_dm *ibdm,
				       struct ib_dm_mr_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_mkey_attr key = {
		.mode = MLX5_MKC_ACCESS_MODE_MEMIC,
		.access = attr->access_flags,
		.start = cx_mlx5_dm_address(to_cx_mlx5_dm(ibdm)) + attr->offset,
		.length = attr->length,
	};
	struct cx_ib_mr *mr;
	int err;

	if (attr->access_flags & ~ALLOWED_ACCESS)
		return ERR_PTR(cx_ib_refuse(pd->device, -EINVAL, "device memory cannot have access %#x",
					    attr->access_flags));
	mr = cx_ib_mr_new(pd, CX_MR_OTHER, attr->access_flags);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = cx_mlx5_ib_mkey_create(pd, &key, &mr->ib.lkey);
	if (err) {
		cx_ib_mr_free(mr);
		return ERR_PTR(err);
	}
	mr->ib.rkey = mr->ib.lkey;
	mr->ib.length = attr->length;
	cx_mlx5_mr_claim(mr);
	return &mr->ib;
}

static const struct ib_device_ops cx_mlx5_dm_verbs = {
	.alloc_dm = cx_mlx5_alloc_dm,
	.dealloc_dm = cx_mlx5_dealloc_dm,
	.reg_dm_mr = cx_mlx5_reg_dm_mr,
};

void cx_mlx5_dm_start(struct cx_mlx5_ib_dev *mibdev)
{
	mutex_init(&mibdev->dm_lock);
	if (mibdev->base.ib.attrs.max_dm_size)
		ib_set_device_ops(&mibdev->base.ib, &cx_mlx5_dm_verbs);
}

/* Serves ibv_import_dm(). */
static int UVERBS_HANDLER(MLX5_IB_METHOD_DM_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = uverbs_attr_get_obj(attrs, MLX5_IB_ATTR_QUERY_DM_REQ_HANDLE);
	const u64 length = ibdm->length;
	int err;

	err = cx_mlx5_dm_describe(to_cx_mlx5_dm(ibdm), attrs, MLX5_IB_ATTR_QUERY_DM_RESP_PAGE_INDEX,
				  MLX5_IB_ATTR_QUERY_DM_RESP_START_OFFSET);
	return err ?: uverbs_copy_to(attrs, MLX5_IB_ATTR_QUERY_DM_RESP_LENGTH, &length,
				     sizeof(length));
}

#define RESULT(name, type) \
	UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_##name, UVERBS_ATTR_TYPE(type), UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DM_QUERY,
			    RESULT(QUERY_DM_RESP_LENGTH, u64),
			    RESULT(QUERY_DM_RESP_PAGE_INDEX, u16),
			    RESULT(QUERY_DM_RESP_START_OFFSET, u64),
			    UVERBS_ATTR_IDR(MLX5_IB_ATTR_QUERY_DM_REQ_HANDLE, UVERBS_OBJECT_DM,
					    UVERBS_ACCESS_READ, UA_MANDATORY));

ADD_UVERBS_METHODS(dm_query, UVERBS_OBJECT_DM, &UVERBS_METHOD(MLX5_IB_METHOD_DM_QUERY));

/* The library asks for no page index with the types that are refused. */
ADD_UVERBS_ATTRIBUTES_SIMPLE(
	dm_place, UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC,
	UVERBS_ATTR_CONST_IN(MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE, u8, UA_OPTIONAL),
	UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX, UVERBS_ATTR_TYPE(u16),
			    UA_OPTIONAL),
	RESULT(ALLOC_DM_RESP_START_OFFSET, u64));

const struct uapi_definition cx_mlx5_dm_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &dm_place),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &dm_query),
	{}
};
