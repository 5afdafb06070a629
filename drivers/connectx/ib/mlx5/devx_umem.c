// SPDX-License-Identifier: GPL-2.0
/* Memory that a process registers for its own queues and keys, and then names by a number. */
#include "compat/umem.h"
#include "devx.h"

#define UVERBS_MODULE_NAME connectx_ib
#include <rdma/uverbs_named_ioctl.h>

#define REG(name)	CX_DEVX_ATTR(UMEM_REG_##name)
#define ALLOWED_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
			 IB_ACCESS_RELAXED_ORDERING)
/* From 4 KiB, up to what an offset of 32 bits can span. */
#define PAGE_SIZES	GENMASK(31, MLX5_ADAPTER_PAGE_SHIFT)

struct cx_mlx5_devx_umem {
	struct cx_mlx5_claim claim;
	struct cx_ib_umem user;
	u32 number;
};

static struct ib_umem *cx_mlx5_umem_pin(struct ib_device *ib, struct uverbs_attr_bundle *attrs,
					u32 access)
{
	struct ib_umem_dmabuf *dmabuf;
	u64 address, length;
	int fd, err;

	err = uverbs_copy_from(&address, attrs, REG(ADDR));
	if (err)
		return ERR_PTR(err);
	err = uverbs_copy_from(&length, attrs, REG(LEN));
	if (err)
		return ERR_PTR(err);
	if (!cx_ib_mr_range_ok(address, length) || address + length - 1 > ULONG_MAX)
		return ERR_PTR(cx_ib_refuse(ib, -EINVAL, "there are no %#llx bytes at %#llx", length,
					    address));
	if (!uverbs_attr_is_valid(attrs, REG(DMABUF_FD)))
		return ib_umem_get(ib, address, length, access);

	err = uverbs_get_raw_fd(&fd, attrs, REG(DMABUF_FD));
	if (err)
		return ERR_PTR(err);
	dmabuf = ib_umem_dmabuf_get_pinned(ib, address, length, fd, access);
	return IS_ERR(dmabuf) ? ERR_CAST(dmabuf) : &dmabuf->umem;
}

/* The card can reach all of each page, so a page beyond the system's must lie wholly inside. */
static unsigned long cx_mlx5_umem_page_size(struct ib_umem *umem, unsigned long wanted)
{
	unsigned int largest = max_t(unsigned int, __ffs(umem->address | umem->length), PAGE_SHIFT);

	wanted &= PAGE_SIZES & GENMASK(largest, 0);
	return wanted ? ib_umem_find_best_pgsz(umem, wanted, umem->address) : 0;
}

static int cx_mlx5_umem_register(struct cx_mlx5_devx_umem *own, struct cx_mlx5_ib_ucontext *ctx,
				 struct ib_umem *umem, unsigned long page_sizes, u32 access)
{
	unsigned long page_size = cx_mlx5_umem_page_size(umem, page_sizes);
	const struct cx_mlx5_umem_attr attr = {
		.uid = ctx->owner.uid,
		.pages = &own->user.pages,
		.offset = umem->address & (page_size - 1),
		.writable = umem->writable,
		.ats = umem->is_dmabuf && access & IB_ACCESS_RELAXED_ORDERING,
	};

	if (!page_size)
		return cx_ib_refuse(umem->ibdev, -EINVAL, "the memory is not in pages of the sizes %#lx",
				    page_sizes);
	cx_ib_umem_init(&own->user, umem, page_size);
	return cx_mlx5_umem_create(cx_mlx5_of(&ctx->base), &attr, &own->number);
}

static int cx_mlx5_umem_open(struct cx_mlx5_devx_umem *own, struct cx_mlx5_ib_ucontext *ctx,
			     struct uverbs_attr_bundle *attrs)
{
	struct ib_device *ib = ctx->base.ib.device;
	struct ib_umem *umem;
	u64 page_sizes;
	u32 access;
	int err;

	err = uverbs_get_flags32(&access, attrs, REG(ACCESS), ALLOWED_ACCESS);
	if (err)
		return err;
	err = ib_check_mr_access(ib, access);
	if (err)
		return err;
	err = uverbs_get_const_default(&page_sizes, attrs, REG(PGSZ_BITMAP), PAGE_SIZES);
	if (err)
		return err;
	umem = cx_mlx5_umem_pin(ib, attrs, access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	err = cx_mlx5_umem_register(own, ctx, umem, page_sizes, access);
	if (err)
		ib_umem_release(umem);
	return err;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_UMEM_REG)(struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_ib_ucontext *ctx = cx_mlx5_devx_context(attrs);
	struct cx_mlx5_devx_umem *own;
	int err;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	own = kzalloc(sizeof(*own), GFP_KERNEL_ACCOUNT);
	if (!own)
		return -ENOMEM;
	err = cx_mlx5_umem_open(own, ctx, attrs);
	if (err) {
		kfree(own);
		return err;
	}
	cx_mlx5_claim(&own->claim, &ctx->owner, CX_MLX5_UMEM, own->number);

	/* From here on, the RDMA core calls cx_mlx5_umem_remove() if we fail. */
	uverbs_attr_get_uobject(attrs, REG(HANDLE))->object = own;
	uverbs_finalize_uobj_create(attrs, REG(HANDLE));
	return uverbs_copy_to(attrs, REG(OUT_ID), &own->number, sizeof(own->number));
}

/* The pages stay pinned until no queue or key lies in them, and firmware has let them go. */
static int cx_mlx5_umem_remove(struct ib_uobject *uobject, enum rdma_remove_reason why,
			       struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_ib_ucontext *ctx = to_cx_mlx5_ucontext(to_cx_ucontext(uobject->context));
	struct cx_mlx5_devx_umem *own = uobject->object;
	int err;

	err = cx_mlx5_unclaim(&own->claim);
	if (err)
		return err;
	cx_mlx5_destroy(cx_mlx5_of(&ctx->base), CX_MLX5_UMEM, ctx->owner.uid, own->number);
	ib_umem_release(own->user.umem);
	kfree(own);
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_UMEM_REG,
			    CX_DEVX_HANDLE(UMEM_REG, MLX5_IB_OBJECT_DEVX_UMEM, NEW),
			    UVERBS_ATTR_PTR_OUT(REG(OUT_ID), UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(REG(LEN), UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(REG(ADDR), UVERBS_ATTR_TYPE(u64), UA_MANDATORY),
			    UVERBS_ATTR_FLAGS_IN(REG(ACCESS), u32),
			    UVERBS_ATTR_CONST_IN(REG(PGSZ_BITMAP), u64),
			    UVERBS_ATTR_RAW_FD(REG(DMABUF_FD), UA_OPTIONAL));
DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_DEVX_UMEM_DEREG,
				    CX_DEVX_HANDLE(UMEM_DEREG, MLX5_IB_OBJECT_DEVX_UMEM, DESTROY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_DEVX_UMEM, UVERBS_TYPE_ALLOC_IDR(cx_mlx5_umem_remove),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_UMEM_DEREG),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_UMEM_REG));

const struct uapi_definition cx_mlx5_devx_umem_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_DEVX_UMEM,
				      UAPI_DEF_IS_OBJ_SUPPORTED(cx_mlx5_has_devx)),
	{}
};
