// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 firmware pages
 *
 * Firmware keeps its tables in host memory, which it borrows in pieces of
 * 4 KiB: some to boot, more before INIT_HCA, and the rest by event as objects
 * come and go. The driver's own ledger says what is lent. Counts and addresses
 * from firmware are checked against it, and teardown frees what it lists,
 * whatever firmware says.
 *
 * A physical function also lends for its virtual ones, and has a ledger for each.
 * Together they get up to half of the host's memory. A virtual function may hold no
 * more than is then left, so however many are greedy, there is some for the others.
 *
 * Bring-up, one work item and teardown use the ledgers in turn, so they have no lock.
 */
#include <linux/dma-mapping.h>
#include <linux/slab.h>

#include "priv.h"

#define PIECES_PER_PAGE		(PAGE_SIZE / MLX5_ADAPTER_PAGE_SIZE)
#define ALL_PIECES		GENMASK(PIECES_PER_PAGE - 1, 0)
#define HAS_ROOM		XA_MARK_0

#define MOST_RETURNED		50000	/* that one command may ask for */
#define TEARDOWN_BATCH		768	/* what real firmware is known to return in time */
#define RETURN_TIMEOUT_MS	5000U
#define EVENT_EMBEDDED		BIT(15)
#define EVENT_ALL_RELEASED	BIT(14)

/* Firmware's appetite is no reason to kill processes. */
#define GFP_FIRMWARE		(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static void cx_mlx5_count_lent(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger, int change)
{
	WRITE_ONCE(ledger->lent, ledger->lent + change);
	WRITE_ONCE(priv->mdev.dev.firmware_pages, priv->mdev.dev.firmware_pages + change);
}

static void cx_mlx5_free_page_at(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger,
				 unsigned long index)
{
	struct page *page = xa_erase(&ledger->pages, index);

	dma_unmap_page(&priv->mdev.dev.pdev->dev, (dma_addr_t)index << PAGE_SHIFT,
		       PAGE_SIZE, DMA_BIDIRECTIONAL);
	set_page_private(page, 0);
	__free_page(page);
}

static void cx_mlx5_free_ledger(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger)
{
	unsigned long index;
	struct page *page;

	xa_for_each(&ledger->pages, index, page)
		cx_mlx5_free_page_at(priv, ledger, index);
	cx_mlx5_count_lent(priv, ledger, -ledger->lent);
}

/* A page's private word has a bit for each piece that is lent. */
static struct page *cx_mlx5_add_page(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger,
				     unsigned long *index)
{
	struct device *device = &priv->mdev.dev.pdev->dev;
	struct page *page;
	dma_addr_t dma;

	page = alloc_pages_node(dev_to_node(device), GFP_FIRMWARE, 0);
	if (!page)
		return NULL;
	set_page_private(page, 0);

	dma = dma_map_page(device, page, 0, PAGE_SIZE, DMA_BIDIRECTIONAL);
	if (!dma_mapping_error(device, dma)) {
		*index = dma >> PAGE_SHIFT;
		if (!xa_insert(&ledger->pages, *index, page, GFP_FIRMWARE))
			return page;
		dma_unmap_page(device, dma, PAGE_SIZE, DMA_BIDIRECTIONAL);
	}
	__free_page(page);
	return NULL;
}

/* Returns the piece's bus address, or 0 if memory is short. */
static u64 cx_mlx5_lend_piece(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger)
{
	struct xarray *pages = &ledger->pages;
	unsigned long index = 0, piece;
	struct page *page;

	page = xa_find(pages, &index, ULONG_MAX, HAS_ROOM);
	/* Firmware cannot use address 0, so a page that lands there stays idle. */
	while (!page || !index) {
		page = cx_mlx5_add_page(priv, ledger, &index);
		if (!page)
			return 0;
	}

	piece = ffz(page_private(page));
	set_page_private(page, page_private(page) | BIT(piece));
	if (page_private(page) != ALL_PIECES)
		xa_set_mark(pages, index, HAS_ROOM);
	else if (PIECES_PER_PAGE > 1)
		xa_clear_mark(pages, index, HAS_ROOM);
	cx_mlx5_count_lent(priv, ledger, 1);
	return ((u64)index << PAGE_SHIFT) + piece * MLX5_ADAPTER_PAGE_SIZE;
}

/* Returns false, and does nothing, if no piece at @address is lent. */
static bool cx_mlx5_accept_piece(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger,
				 u64 address)
{
	unsigned long bit = BIT(offset_in_page(address) / MLX5_ADAPTER_PAGE_SIZE);
	unsigned long index = address >> PAGE_SHIFT;
	struct page *page = xa_load(&ledger->pages, index);

	if (!page || !(page_private(page) & bit))
		return false;

	cx_mlx5_count_lent(priv, ledger, -1);
	set_page_private(page, page_private(page) & ~bit);
	if (page_private(page))
		xa_set_mark(&ledger->pages, index, HAS_ROOM);
	else
		cx_mlx5_free_page_at(priv, ledger, index);
	return true;
}

static void cx_mlx5_manage_header(void *in, u16 how, const struct cx_mlx5_page_request *who,
				  u32 count)
{
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MANAGE_PAGES, how);
	MLX5_SET(manage_pages_in, in, embedded_cpu_function, who->embedded);
	MLX5_SET(manage_pages_in, in, function_id, who->function);
	MLX5_SET(manage_pages_in, in, input_num_entries, count);
}

static struct cx_mlx5_page_request cx_mlx5_page_owner(const struct cx_mlx5_priv *priv,
						      const struct cx_mlx5_ledger *ledger)
{
	return (struct cx_mlx5_page_request) {
		.function = ledger->function, .embedded = priv->embedded,
	};
}

static u32 cx_mlx5_pages_credit(const struct cx_mlx5_priv *priv, const struct cx_mlx5_ledger *ledger)
{
	u32 limit = min_t(u64, totalram_pages() / 2 * PIECES_PER_PAGE, S32_MAX);
	u32 left = limit - min(limit, priv->mdev.dev.firmware_pages);

	return ledger == priv->memory.ledgers ? left : (left - min(left, ledger->lent)) / 2;
}

/* Lends all of @count or none. */
static int cx_mlx5_give_pages(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger, u32 count)
{
	size_t size = MLX5_ST_SZ_BYTES(manage_pages_in) + count * sizeof(__be64);
	struct cx_mlx5_page_request owner = cx_mlx5_page_owner(priv, ledger);
	int err = -ENOMEM;
	__be64 *list;
	void *in;
	u32 n;

	in = kvzalloc(size, GFP_FIRMWARE);
	if (!in)
		return -ENOMEM;
	list = MLX5_ADDR_OF(manage_pages_in, in, pas);
	for (n = 0; n < count; n++) {
		list[n] = cpu_to_be64(cx_mlx5_lend_piece(priv, ledger));
		if (!list[n])
			break;
		cond_resched();
	}

	if (n == count) {
		cx_mlx5_manage_header(in, MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_SUCCESS,
				      &owner, count);
		err = cx_mlx5_command(&priv->mdev, in, size);
	}
	while (err && n--)
		cx_mlx5_accept_piece(priv, ledger, be64_to_cpu(list[n]));
	kvfree(in);
	return err;
}

/* Asks for up to @count pieces. Returns how many came back, or an errno. */
static int cx_mlx5_reclaim_pages(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger, u32 count)
{
	u32 in[MLX5_ST_SZ_DW(manage_pages_in)] = {};
	size_t head = MLX5_ST_SZ_BYTES(manage_pages_out);
	struct cx_mlx5_page_request owner = cx_mlx5_page_owner(priv, ledger);
	u32 claimed, accepted = 0;
	__be64 *list;
	void *out;
	int err;

	/* Under pressure, settle for fewer: this is what relieves it. */
	count = clamp_t(u32, min(count, ledger->lent), 1, MOST_RETURNED);
	while (!(out = kvmalloc(head + count * sizeof(*list), GFP_FIRMWARE))) {
		count /= 2;
		if (!count)
			return -ENOMEM;
	}

	cx_mlx5_manage_header(in, MLX5_MANAGE_PAGES_IN_OP_MOD_HCA_RETURN_PAGES, &owner, count);
	err = cx_mlx5_run(&priv->mdev, in, sizeof(in), out, head + count * sizeof(*list));
	claimed = err ? 0 : MLX5_GET(manage_pages_out, out, output_num_entries);
	list = MLX5_ADDR_OF(manage_pages_out, out, pas);
	for (u32 i = 0; i < min(claimed, count); i++)
		accepted += cx_mlx5_accept_piece(priv, ledger, be64_to_cpu(list[i]));
	kvfree(out);

	if (accepted != claimed)
		cx_warn_limited(&priv->mdev.dev, "firmware returned %u pages, of which it held only %u; ignoring the rest\n",
				claimed, accepted);
	return err ?: accepted;
}

static struct cx_mlx5_ledger *cx_mlx5_ledger_for(struct cx_mlx5_priv *priv,
						 const struct cx_mlx5_page_request *req)
{
	struct cx_mlx5_fw_pages *memory = &priv->memory;

	if (req->embedded != priv->embedded)
		return NULL;
	if (req->function == memory->ledgers->function)
		return memory->ledgers;
	return req->function && req->function < memory->functions ? &memory->ledgers[req->function] :
								    NULL;
}

static void cx_mlx5_pages_serve(struct cx_mlx5_priv *priv, const struct cx_mlx5_page_request *req)
{
	struct cx_mlx5_ledger *ledger = cx_mlx5_ledger_for(priv, req);
	u32 in[MLX5_ST_SZ_DW(manage_pages_in)] = {};
	const char *excuse;

	if (!ledger) {
		excuse = "it is neither this function nor one of its virtual ones";
	} else if (req->all_released && ledger != priv->memory.ledgers) {
		cx_mlx5_free_ledger(priv, ledger);
		return;
	} else if (req->count <= 0) {
		if (req->count)
			cx_mlx5_reclaim_pages(priv, ledger, -(u32)req->count);
		return;
	} else if (req->count > cx_mlx5_pages_credit(priv, ledger)) {
		excuse = ledger == priv->memory.ledgers ? "that would pass half of the host's memory" :
							  "that would leave the others too few";
	} else if (cx_mlx5_give_pages(priv, ledger, req->count)) {
		excuse = "they could not be allocated or handed over";
	} else {
		return;
	}
	if (req->count <= 0 || cx_dead(&priv->mdev.dev))
		return;

	/* This fails the command that is waiting for the pages. */
	cx_warn_limited(&priv->mdev.dev, "refusing firmware %d pages for function %#x: %s\n",
			req->count, req->function, excuse);
	cx_mlx5_manage_header(in, MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_FAIL, req, 0);
	cx_mlx5_command(&priv->mdev, in, sizeof(in));
}

static void cx_mlx5_serve_requests(struct work_struct *work)
{
	struct cx_mlx5_priv *priv = container_of(work, typeof(*priv), memory.work);
	struct cx_mlx5_page_request req;

	while (kfifo_get(&priv->memory.requests, &req))
		cx_mlx5_pages_serve(priv, &req);
}

/* Firmware has one request open for each function, so the queue cannot fill. */
void cx_mlx5_pages_event(struct cx_mlx5_priv *priv,
			 const struct mlx5_eqe_page_req *event)
{
	struct cx_mlx5_page_request req = {
		.function = be16_to_cpu(event->func_id),
		.embedded = be16_to_cpu(event->ec_function) & EVENT_EMBEDDED,
		.all_released = be16_to_cpu(event->ec_function) & EVENT_ALL_RELEASED,
		.count = be32_to_cpu(event->num_pages),
	};

	if (kfifo_put(&priv->memory.requests, req))
		queue_work(priv->memory.queue, &priv->memory.work);
}

static int cx_mlx5_give_startup_pages(struct cx_mlx5_priv *priv, u16 stage)
{
	u32 out[MLX5_ST_SZ_DW(query_pages_out)];
	u32 in[MLX5_ST_SZ_DW(query_pages_in)] = {};
	struct cx_mlx5_ledger *own = priv->memory.ledgers;
	s32 count;
	int err;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_PAGES, stage);
	MLX5_SET(query_pages_in, in, embedded_cpu_function, priv->embedded);
	err = cx_mlx5_run(&priv->mdev, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;
	own->function = MLX5_GET(query_pages_out, out, function_id);
	count = MLX5_GET(query_pages_out, out, num_pages);

	/* Some ConnectX-7 firmware reports a surplus here. It may keep it. */
	if (count <= 0)
		return 0;
	if (count > cx_mlx5_pages_credit(priv, own))
		return cx_refuse(&priv->mdev.dev, "num_pages is %d, allowed up to %u (half of the host's memory)",
				 count, cx_mlx5_pages_credit(priv, own));
	return cx_mlx5_give_pages(priv, own, count);
}

static int cx_mlx5_ledgers_open(struct cx_mlx5_fw_pages *memory, u32 functions)
{
	memory->ledgers = kvcalloc(functions, sizeof(*memory->ledgers), GFP_KERNEL);
	if (!memory->ledgers)
		return -ENOMEM;
	if (kfifo_alloc(&memory->requests, max(2 * functions, 16U), GFP_KERNEL)) {
		kvfree(memory->ledgers);
		return -ENOMEM;
	}
	memory->functions = functions;
	for (u32 i = 0; i < functions; i++) {
		xa_init(&memory->ledgers[i].pages);
		memory->ledgers[i].function = i;
	}
	INIT_WORK(&memory->work, cx_mlx5_serve_requests);
	return 0;
}

int cx_mlx5_boot_pages_start(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	int err;

	err = cx_mlx5_ledgers_open(&priv->memory, 1 + pci_sriov_get_totalvfs(dev->pdev));
	if (err)
		return err;
	err = cx_mlx5_give_startup_pages(priv, MLX5_QUERY_PAGES_IN_OP_MOD_BOOT_PAGES);
	if (err)
		cx_mlx5_pages_stop(dev);
	return err;
}

int cx_mlx5_init_pages_start(struct cx_dev *dev)
{
	return cx_mlx5_give_startup_pages(cx_mlx5_priv_of(dev),
					  MLX5_QUERY_PAGES_IN_OP_MOD_INIT_PAGES);
}

static unsigned int cx_mlx5_return_ms(const struct cx_mlx5_priv *priv)
{
	return max(priv->cmdq.reclaim_ms, RETURN_TIMEOUT_MS);
}

static void cx_mlx5_ledger_close(struct cx_mlx5_priv *priv, struct cx_mlx5_ledger *ledger)
{
	struct cx_dev *dev = &priv->mdev.dev;

	while (ledger->lent && !cx_dead(dev)) {
		u32 before = ledger->lent;

		/* Firmware may need a while before it can part with any. */
		cx_poll(dev, cx_mlx5_reclaim_pages(priv, ledger, TEARDOWN_BATCH), 50000,
			cx_mlx5_return_ms(priv));
		if (ledger->lent == before)
			cx_fail_and_reset(dev, "firmware kept %u pages", before);
	}
	cx_mlx5_free_ledger(priv, ledger);
}

void cx_mlx5_pages_stop(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);

	while (priv->memory.functions)
		cx_mlx5_ledger_close(priv, &priv->memory.ledgers[--priv->memory.functions]);
	kfifo_free(&priv->memory.requests);
	kvfree(priv->memory.ledgers);
}

u32 cx_mlx5_vf_pages(struct cx_dev *dev, u16 vf)
{
	return READ_ONCE(cx_mlx5_priv_of(dev)->memory.ledgers[vf + 1].lent);
}

static u32 cx_mlx5_all_vf_pages(struct cx_mlx5_priv *priv)
{
	u32 sum = 0;

	for (u32 vf = 0; vf + 1 < priv->memory.functions; vf++)
		sum += cx_mlx5_vf_pages(&priv->mdev.dev, vf);
	return sum;
}

/* Firmware offers them by event. What it keeps is taken at teardown. */
void cx_mlx5_await_vf_pages(struct cx_mlx5_priv *priv)
{
	struct cx_dev *dev = &priv->mdev.dev;
	int err = 0;
	u32 held;

	while (!err && (held = cx_mlx5_all_vf_pages(priv)))
		err = cx_poll(dev, cx_mlx5_all_vf_pages(priv) < held, 2000, cx_mlx5_return_ms(priv));
	if (err == -ETIMEDOUT)
		cx_warn(dev, "firmware keeps %u pages of virtual functions for now\n", held);
}
