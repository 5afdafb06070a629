// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 BlueFlame
 *
 * With BlueFlame a process writes a whole WQE to the card, which then need not
 * fetch it. That takes a CPU that combines the stores into one transaction.
 * Many virtual machines and some Arm hosts do not, and nothing tells the kernel
 * so. There the card drops each copy, and every small send pays for the stores.
 *
 * So the first open of a device sends NOPs whose copy asks for a completion,
 * while the original in the ring does not. BlueFlame is offered if one completes.
 * A card without Ethernet-style send queues cannot be asked, and offers it.
 */
#include "priv.h"

#define RING_ENTRIES	64
#define ROUNDS		128	/* a card is free to drop any one copy */
#define TIMEOUT_MS	10000

struct cx_mlx5_bf_test {
	struct cx_mlx5_ib_dev *dev;
	struct cx_mlx5_dev *hw;
	struct cx_mlx5_uar uar;
	void __iomem *bf_reg;
	struct cx_ib_cq *cq;
	struct cx_ib_mem mem;
	u32 sqn;
	u16 head;
};

static void cx_mlx5_bf_post_nop(struct cx_mlx5_bf_test *test, bool signaled)
{
	size_t half = test->head % 2 * test->hw->dev.caps.bf_reg_size / 2;
	union {
		struct mlx5_wqe_ctrl_seg ctrl;
		u64 words[MLX5_SEND_WQE_BB / sizeof(u64)];
	} wqe = { .words = {} };

	wqe.ctrl.opmod_idx_opcode = cpu_to_be32(test->head << 8 | MLX5_OPCODE_NOP);
	wqe.ctrl.qpn_ds = cpu_to_be32(test->sqn << 8 | 1);
	wqe.ctrl.fm_ce_se = signaled ? MLX5_WQE_CTRL_CQ_UPDATE : 0;
	memcpy(cx_buf_at(&test->mem.buf, test->head % RING_ENTRIES * sizeof(wqe)), &wqe,
	       sizeof(wqe));
	test->head++;
	cx_publish(&test->mem.db.rec[MLX5_SND_DBR], test->head);

	wqe.ctrl.fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE;
	/* The ring and the record must be in memory before the card looks. */
	wmb();
	__iowrite64_copy(test->bf_reg + half, wqe.words, ARRAY_SIZE(wqe.words));
	/* The copy must leave the CPU's buffer now, not when something evicts it. */
	wmb();
}

/*
 * The second NOP completes either way, so a round always ends. Returns 1 if the
 * first one's copy was taken, 0 if not, or an errno.
 */
static int cx_mlx5_bf_round(struct cx_mlx5_bf_test *test)
{
	struct cx_ib_cq *cq = test->cq;
	const struct mlx5_cqe64 *cqe;
	u16 first = test->head;
	bool taken = false;
	int err;

	cx_mlx5_bf_post_nop(test, false);
	cx_mlx5_bf_post_nop(test, true);
	for (;;) {
		err = cx_poll(&test->hw->dev, cx_ib_cqe(cq, cq->head), 10, TIMEOUT_MS);
		if (err)
			return err;
		cqe = cx_mlx5_cqe(cx_ib_cqe_at(cq, cq->head), cq->cqe_size);
		if (cx_mlx5_cqe_kind(cqe) != MLX5_CQE_REQ)
			return -EIO;
		cq->head++;
		if (taken || be16_to_cpu(cqe->wqe_counter) != first)
			break;
		taken = true;
	}
	cx_consume(&cq->mem.db.rec[0], cq->head);
	return taken;
}

static int cx_mlx5_bf_run_sq(struct cx_mlx5_bf_test *test)
{
	struct cx_mlx5_sq_attr attr = {
		.wq = {
			.pages = test->mem.pages,
			.db = &test->mem.db,
			.entries = RING_ENTRIES,
			.shift = ilog2(MLX5_SEND_WQE_BB),
		},
		.cq = test->cq->obj.number,
		.uar = test->uar.number,
	};
	int ret;

	ret = cx_mlx5_spare(test->dev, CX_MLX5_SPARE_PD, &attr.wq.pd);
	if (ret)
		return ret;
	ret = cx_mlx5_sq_create(test->hw, &attr, &test->sqn);
	if (ret)
		return ret;

	for (int round = 0; round < ROUNDS && !ret; round++)
		ret = cx_mlx5_bf_round(test);
	cx_mlx5_destroy(test->hw, CX_MLX5_SQ, 0, test->sqn);
	return ret;
}

/* The kernel's own UAR is mapped uncached, and a page cannot be mapped both ways. */
static int cx_mlx5_bf_run_on_uar(struct cx_mlx5_bf_test *test)
{
	void __iomem *page;
	int ret;

	ret = cx_mlx5_uar_alloc(test->hw, &test->uar);
	if (ret)
		return ret;

	ret = -ENOMEM;
	page = ioremap_wc(test->uar.address, PAGE_SIZE);
	if (page) {
		test->bf_reg = page + MLX5_BF_OFFSET;
		ret = cx_mlx5_bf_run_sq(test);
		iounmap(page);
	}
	cx_mlx5_uar_free(test->hw, &test->uar);
	return ret;
}

/* Returns 1 if the card took a copy, 0 if it took none, or an errno. */
static int cx_mlx5_bf_test(struct cx_mlx5_ib_dev *mibdev)
{
	const struct ib_cq_init_attr both_nops = { .cqe = 2 };
	struct cx_mlx5_bf_test test = { .dev = mibdev, .hw = to_cx_mlx5(mibdev->base.dev) };
	struct ib_cq *cq;
	int ret;

	cq = ib_create_cq(&mibdev->base.ib, NULL, NULL, NULL, &both_nops);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	test.cq = to_cx_cq(cq);

	ret = cx_ib_mem_get(&mibdev->base, &test.mem, RING_ENTRIES * MLX5_SEND_WQE_BB, 0, NULL);
	if (!ret) {
		ret = cx_mlx5_bf_run_on_uar(&test);
		cx_ib_mem_put(&mibdev->base, &test.mem);
	}
	ib_destroy_cq(cq);
	return ret;
}

/* After a test that could not run, this is false, and the next call tries again. */
bool cx_mlx5_blueflame_works(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	bool works;
	int ret;

	if (!cx_has(&mdev->dev, CX_F_BLUEFLAME))
		return false;
	if (!MLX5_CAP_GEN(mdev, log_max_sq))
		return true;

	mutex_lock(&mibdev->blueflame_lock);
	if (mibdev->blueflame == CX_MLX5_BLUEFLAME_UNTESTED) {
		ret = cx_mlx5_bf_test(mibdev);
		if (ret > 0) {
			mibdev->blueflame = CX_MLX5_BLUEFLAME_WORKS;
		} else if (!ret || ret == -ETIMEDOUT) {
			mibdev->blueflame = CX_MLX5_BLUEFLAME_FAILS;
			ibdev_info(&mibdev->base.ib, "BlueFlame is off: %s\n",
				   ret ? "its test timed out" :
					 "this host does not combine writes");
		} else {
			ibdev_dbg(&mibdev->base.ib, "cannot test BlueFlame: %pe\n", ERR_PTR(ret));
		}
	}
	works = mibdev->blueflame == CX_MLX5_BLUEFLAME_WORKS;
	mutex_unlock(&mibdev->blueflame_lock);
	return works;
}
