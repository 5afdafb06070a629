// SPDX-License-Identifier: GPL-2.0
/*
 * Memory keys. Firmware picks a key's upper 24 bits; the driver varies the low
 * eight, so that a stale key is unlikely to fit its index's next owner. Sizes of
 * translation tables are in octwords: 16 bytes, or two page addresses.
 */
#include "priv.h"

#define PAGES_PER_OCTWORD	2
#define OCTWORD_ALIGN		4	/* of a table that requests will fill */
/* Firmware takes about a microsecond for each page in a command, and can time out. */
#define MOST_PAGES_BY_COMMAND	2048

struct key_request {
	u32 in[MLX5_ST_SZ_DW(create_mkey_in)];
	struct cx_mlx5_cmd cmd;
	void *mkc;
};

static void cx_mlx5_mkey_begin(struct key_request *req, struct ib_pd *pd, u8 mode)
{
	memset(req, 0, sizeof(*req));
	cx_mlx5_set_opcode(req->in, MLX5_CMD_OP_CREATE_MKEY, 0);
	req->mkc = MLX5_ADDR_OF(create_mkey_in, req->in, memory_key_mkey_entry);
	MLX5_SET(mkc, req->mkc, access_mode_1_0, mode);
	MLX5_SET(mkc, req->mkc, pd, to_cx_pd(pd)->number);
	MLX5_SET(mkc, req->mkc, qpn, CX_MLX5_ANY_QP);
}

static int cx_mlx5_mkey_finish(struct key_request *req, struct cx_mlx5_ib_dev *mibdev, u32 *key)
{
	u32 out[MLX5_ST_SZ_DW(create_mkey_out)];
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	/* Downwards, as a window's binds and the cache's reuses count up from it. */
	u8 tag = atomic_dec_return(&mibdev->key_tag);
	int err;

	MLX5_SET(mkc, req->mkc, mkey_7_0, tag);
	req->cmd.in = req->in;
	req->cmd.in_size = sizeof(req->in);
	req->cmd.out = out;
	req->cmd.out_size = sizeof(out);
	err = cx_mlx5_exec(mdev, &req->cmd);
	if (err == -ENOMEM && cx_mlx5_mkey_cache_empty(mibdev))
		err = cx_mlx5_exec(mdev, &req->cmd);
	*key = MLX5_GET(create_mkey_out, out, mkey_index) << 8 | tag;
	return err;
}

void cx_mlx5_mkey_set_access(struct cx_mlx5_dev *mdev, void *mkc, int access)
{
	MLX5_SET(mkc, mkc, lr, 1);
	MLX5_SET(mkc, mkc, lw, !!(access & IB_ACCESS_LOCAL_WRITE));
	MLX5_SET(mkc, mkc, rr, !!(access & IB_ACCESS_REMOTE_READ));
	MLX5_SET(mkc, mkc, rw, !!(access & IB_ACCESS_REMOTE_WRITE));
	MLX5_SET(mkc, mkc, a, !!(access & IB_ACCESS_REMOTE_ATOMIC));
	if (access & IB_ACCESS_RELAXED_ORDERING)
		cx_mlx5_mkey_relax(mdev, mkc);
}

/* The kernel's consumers look at data only after its completion. */
static void cx_mlx5_describe_kernel_memory(struct cx_ib_mr *mr, void *mkc)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(mr);

	cx_mlx5_mkey_set_access(mdev, mkc, mr->access | IB_ACCESS_RELAXED_ORDERING);
	MLX5_SET(mkc, mkc, ma_translation_mode, MLX5_CAP_GEN(mdev, ats));
}

/* Leaves the key free, for a send request to fill. */
static void cx_mlx5_describe_blank(void *mkc, u32 octwords)
{
	MLX5_SET(mkc, mkc, umr_en, 1);
	MLX5_SET(mkc, mkc, free, 1);
	MLX5_SET(mkc, mkc, translations_octword_size, ALIGN(octwords, OCTWORD_ALIGN));
}

static void cx_mlx5_describe_user_memory(struct cx_ib_mr *mr, struct key_request *req)
{
	struct cx_pages *pages = &mr->user.pages;
	struct cx_mlx5_dev *mdev = cx_mlx5_of(mr);
	void *mkc = req->mkc;

	cx_mlx5_mkey_set_access(mdev, mkc, mr->access);
	MLX5_SET(mkc, mkc, umr_en, 1);
	MLX5_SET64(mkc, mkc, start_addr, mr->ib.iova);
	MLX5_SET64(mkc, mkc, len, mr->ib.length);
	MLX5_SET(mkc, mkc, log_page_size, pages->shift);
	MLX5_SET(mkc, mkc, translations_octword_size,
		 DIV_ROUND_UP(cx_mlx5_mkey_cache_table_size(mr), PAGES_PER_OCTWORD));

	/* Translated requests can go straight to a peer device, in any order. */
	if (mr->user.umem->is_dmabuf && mr->access & IB_ACCESS_RELAXED_ORDERING)
		MLX5_SET(mkc, mkc, ma_translation_mode, MLX5_CAP_GEN(mdev, ats));
	/* A card that can page on demand wants each page's rights stated. */
	if (cx_has(&mdev->dev, CX_F_ON_DEMAND_PAGING)) {
		MLX5_SET(create_mkey_in, req->in, pg_access, 1);
		req->cmd.page_flags = MLX5_EN_RD | MLX5_EN_WR;
	}
}

static void cx_mlx5_mkey_add_pages(struct key_request *req, struct cx_pages *pages)
{
	MLX5_SET(create_mkey_in, req->in, translations_octword_actual_size,
		 DIV_ROUND_UP(pages->count, PAGES_PER_OCTWORD));
	req->cmd.pages = pages;
	req->cmd.pad = PAGES_PER_OCTWORD;
}

static int cx_mlx5_create_mkey(struct cx_ib_mr *mr)
{
	struct key_request req;

	cx_mlx5_mkey_begin(&req, mr->ib.pd, mr->kind == CX_MR_DMA ? MLX5_MKC_ACCESS_MODE_PA :
							   MLX5_MKC_ACCESS_MODE_MTT);
	switch (mr->kind) {
	case CX_MR_DMA:
		cx_mlx5_describe_kernel_memory(mr, req.mkc);
		MLX5_SET(mkc, req.mkc, length64, 1);
		break;
	case CX_MR_FAST:
		cx_mlx5_describe_kernel_memory(mr, req.mkc);
		cx_mlx5_describe_blank(req.mkc, mr->list.max);
		MLX5_SET(mkc, req.mkc, log_page_size, PAGE_SHIFT);
		break;
	case CX_MR_USER:
		cx_mlx5_describe_user_memory(mr, &req);
		cx_mlx5_mkey_add_pages(&req, &mr->user.pages);
		break;
	}
	return cx_mlx5_mkey_finish(&req, cx_mlx5_ibdev_of(mr), &mr->ib.lkey);
}

/* The key is made free, in a PD that no process has, and the card fetches its pages. */
static int cx_mlx5_create_mkey_by_umr(struct cx_ib_mr *mr)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct key_request req;
	struct ib_pd *pd;
	int err;

	err = cx_mlx5_umr_pd(mibdev, &pd);
	if (err)
		return err;

	cx_mlx5_mkey_begin(&req, pd, MLX5_MKC_ACCESS_MODE_MTT);
	cx_mlx5_describe_user_memory(mr, &req);
	cx_mlx5_describe_blank(req.mkc,
			       DIV_ROUND_UP(cx_mlx5_mkey_cache_table_size(mr), PAGES_PER_OCTWORD));
	err = cx_mlx5_mkey_finish(&req, mibdev, &mr->ib.lkey);
	if (err)
		return err;

	err = cx_mlx5_umr_load(mr, mr->ib.lkey);
	if (err)
		cx_mlx5_destroy_or_reset(cx_mlx5_of(mr), MLX5_CMD_OP_DESTROY_MKEY,
					 mr->ib.lkey >> 8);
	return err;
}

static int cx_mlx5_get_mkey(struct cx_ib_mr *mr)
{
	if (cx_mlx5_mkey_cache_reuse(mr))
		return 0;
	if (mr->kind == CX_MR_USER && mr->user.pages.count > MOST_PAGES_BY_COMMAND &&
	    cx_mlx5_umr_can_load(cx_mlx5_of(mr), mr->user.pages.count))
		return cx_mlx5_create_mkey_by_umr(mr);
	return cx_mlx5_create_mkey(mr);
}

static long cx_mlx5_pinned_pages(const struct cx_ib_mr *mr)
{
	return mr->kind == CX_MR_USER ? ib_umem_num_pages(mr->user.umem) : 0;
}

/* Gives a new region its keys, or frees it. Passes on an error in its place. */
static struct ib_mr *cx_mlx5_mr_register(struct cx_ib_mr *mr)
{
	int err;

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = cx_mlx5_get_mkey(mr);
	if (err) {
		cx_ib_mr_free(mr);
		return ERR_PTR(err);
	}
	mr->ib.rkey = mr->ib.lkey;
	atomic_long_add(cx_mlx5_pinned_pages(mr), &cx_mlx5_ibdev_of(mr)->reg_pages);
	return &mr->ib;
}

struct ib_mr *cx_mlx5_ib_get_dma_mr(struct ib_pd *pd, int access)
{
	return cx_mlx5_mr_register(cx_ib_mr_new(pd, CX_MR_DMA, access));
}

struct ib_mr *cx_mlx5_ib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				     int access, struct ib_udata *udata)
{
	return cx_mlx5_mr_register(cx_ib_mr_new_user(pd, start, length, iova, access));
}

struct ib_mr *cx_mlx5_ib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	return cx_mlx5_mr_register(cx_ib_mr_new_fast(pd, max_pages));
}

struct ib_mr *cx_mlx5_ib_reg_dmabuf_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova,
				       int fd, int access)
{
	struct ib_umem_dmabuf *dmabuf;

	if (!cx_ib_mr_range_ok(iova, length))
		return ERR_PTR(-EINVAL);

	dmabuf = ib_umem_dmabuf_get_pinned(pd->device, offset, length, fd, access);
	if (IS_ERR(dmabuf))
		return ERR_CAST(dmabuf);
	return cx_mlx5_mr_register(cx_ib_mr_new_umem(pd, &dmabuf->umem, iova, access));
}

int cx_mlx5_mr_destroy(struct cx_ib_mr *mr)
{
	int err = 0;

	if (!cx_mlx5_mkey_cache_keep(mr))
		err = cx_mlx5_run_on(cx_mlx5_of(mr), MLX5_CMD_OP_DESTROY_MKEY, mr->ib.lkey >> 8);
	if (err && !cx_dead(cx_dev_of(mr)))
		return err;
	atomic_long_sub(cx_mlx5_pinned_pages(mr), &cx_mlx5_ibdev_of(mr)->reg_pages);
	return 0;
}

/* libmlx5 makes the null region of ibv_alloc_null_mr() from this key. */
int cx_mlx5_query_dump_fill_mkey(struct cx_mlx5_ib_dev *mibdev)
{
	u32 out[MLX5_ST_SZ_DW(query_special_contexts_out)];
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	int err;

	if (!MLX5_CAP_GEN(mdev, dump_fill_mkey))
		return 0;
	err = cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_SPECIAL_CONTEXTS, 0, out, sizeof(out));
	if (err)
		return err;
	mibdev->dump_fill_mkey = MLX5_GET(query_special_contexts_out, out, dump_fill_mkey);
	return 0;
}

/* A window is a key whose table lists other keys. The process binds it. */
int cx_mlx5_mw_create(struct ib_mw *mw, struct ib_udata *udata)
{
	struct mlx5_ib_alloc_mw ask;
	struct key_request req;
	int err;

	err = cx_ib_request(udata, &ask, sizeof(ask), 0) ?:
	      cx_ib_respond(udata, NULL, 0);
	if (err)
		return err;
	if (ask.comp_mask || ask.reserved1 || ask.reserved2)
		return -EOPNOTSUPP;

	cx_mlx5_mkey_begin(&req, mw->pd, MLX5_MKC_ACCESS_MODE_KLMS);
	MLX5_SET(mkc, req.mkc, lr, 1);
	cx_mlx5_describe_blank(req.mkc, ask.num_klms ?: 1);
	MLX5_SET(mkc, req.mkc, en_rinval, mw->type == IB_MW_TYPE_2);
	return cx_mlx5_mkey_finish(&req, to_cx_mlx5_ibdev(to_cx_ibdev(mw->device)), &mw->rkey);
}

void cx_mlx5_mw_destroy(struct ib_mw *mw)
{
	cx_mlx5_destroy_or_reset(to_cx_mlx5(to_cx_ibdev(mw->device)->dev), MLX5_CMD_OP_DESTROY_MKEY,
				 mw->rkey >> 8);
}
