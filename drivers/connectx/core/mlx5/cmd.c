// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 commands
 *
 * The command queue is one page of up to 32 descriptors. A descriptor holds the
 * first 16 bytes of a command and of its answer; the rest travels in chains of
 * mailbox blocks. Callers post from their own context, so as many commands are
 * in flight as there are slots.
 *
 * Only a descriptor's owner bit says that it is answered. An event merely wakes
 * the caller, who also looks unprompted, so a lost, late or repeated event
 * cannot give anyone the wrong answer.
 *
 * A command that is never answered may still take effect, and leave the card
 * with a key to memory that its caller has freed. A timeout therefore fails the
 * whole function: it loses the right to DMA, and no slot is used again before
 * a reset, which also drops whatever the command may have made.
 */
#include <linux/dma-mapping.h>

#include "priv.h"

#define INLINE_BYTES		sizeof_field(struct mlx5_cmd_layout, in)
#define BLOCK_BYTES		MLX5_CMD_DATA_BLOCK_SIZE
#define BLOCK_STRIDE		SZ_1K	/* links drop their low ten bits */

#define COMMAND_TIMEOUT_MS	60000
/* NOP is sent only to firmware whose health counter has already stopped. */
#define NOP_TIMEOUT_MS		6000
#define ACCEPT_TIMEOUT_MS	2000
#define POLL_US			200

#define OP(name)	{ MLX5_CMD_OP_##name, #name }

static const struct {
	u16 opcode;
	const char *name;
} commands[] = {
	OP(ENABLE_HCA), OP(DISABLE_HCA), OP(QUERY_ISSI), OP(SET_ISSI),
	OP(QUERY_PAGES), OP(MANAGE_PAGES), OP(QUERY_HCA_CAP), OP(SET_HCA_CAP),
	OP(INIT_HCA), OP(TEARDOWN_HCA), OP(SET_DRIVER_VERSION),
	OP(QUERY_ADAPTER), OP(QUERY_SPECIAL_CONTEXTS), OP(ACCESS_REG),
	OP(MAD_IFC), OP(QUERY_VPORT_STATE), OP(QUERY_VPORT_COUNTER),
	OP(QUERY_NIC_VPORT_CONTEXT), OP(QUERY_HCA_VPORT_CONTEXT),
	OP(MODIFY_HCA_VPORT_CONTEXT), OP(QUERY_HCA_VPORT_GID),
	OP(QUERY_HCA_VPORT_PKEY), OP(ALLOC_UAR), OP(DEALLOC_UAR), OP(ALLOC_PD),
	OP(DEALLOC_PD), OP(ALLOC_XRCD), OP(DEALLOC_XRCD), OP(ALLOC_Q_COUNTER),
	OP(QUERY_Q_COUNTER), OP(DEALLOC_Q_COUNTER), OP(CREATE_EQ),
	OP(DESTROY_EQ), OP(CREATE_MKEY), OP(DESTROY_MKEY), OP(CREATE_CQ),
	OP(MODIFY_CQ), OP(DESTROY_CQ), OP(CREATE_QP), OP(RST2INIT_QP),
	OP(INIT2INIT_QP), OP(INIT2RTR_QP), OP(RTR2RTS_QP), OP(RTS2RTS_QP),
	OP(SQERR2RTS_QP), OP(2ERR_QP), OP(2RST_QP),
	OP(QUERY_QP), OP(DESTROY_QP), OP(ATTACH_TO_MCG), OP(DETACH_FROM_MCG),
	OP(CREATE_SRQ), OP(ARM_RQ), OP(QUERY_SRQ), OP(DESTROY_SRQ),
	OP(CREATE_RMP), OP(MODIFY_RMP), OP(QUERY_RMP), OP(DESTROY_RMP),
	OP(CREATE_XRC_SRQ), OP(ARM_XRC_SRQ), OP(QUERY_XRC_SRQ),
	OP(DESTROY_XRC_SRQ), OP(NOP), OP(QUERY_MKEY), OP(PAGE_FAULT_RESUME),
	OP(ALLOC_MEMIC), OP(DEALLOC_MEMIC), OP(CREATE_PSV), OP(DESTROY_PSV),
	OP(MODIFY_NIC_VPORT_CONTEXT), OP(MODIFY_VPORT_STATE), OP(SET_ROCE_ADDRESS),
	OP(QUERY_CONG_STATISTICS), OP(ALLOC_TRANSPORT_DOMAIN),
	OP(DEALLOC_TRANSPORT_DOMAIN), OP(CREATE_TIS), OP(DESTROY_TIS),
	OP(CREATE_TIR), OP(DESTROY_TIR), OP(CREATE_SQ), OP(MODIFY_SQ),
	OP(DESTROY_SQ), OP(CREATE_RQ), OP(MODIFY_RQ), OP(DESTROY_RQ),
	OP(CREATE_RQT), OP(MODIFY_RQT), OP(MODIFY_TIR), OP(DESTROY_RQT),
	OP(CREATE_FLOW_TABLE), OP(DESTROY_FLOW_TABLE), OP(SET_FLOW_TABLE_ROOT),
	OP(CREATE_FLOW_GROUP), OP(DESTROY_FLOW_GROUP), OP(SET_FLOW_TABLE_ENTRY),
	OP(DELETE_FLOW_TABLE_ENTRY), OP(SET_L2_TABLE_ENTRY),
	OP(DELETE_L2_TABLE_ENTRY), OP(QUERY_EQ), OP(QUERY_SQ), OP(QUERY_RQ),
	OP(MODIFY_FLOW_TABLE), OP(ALLOC_FLOW_COUNTER), OP(QUERY_FLOW_COUNTER),
	OP(DEALLOC_FLOW_COUNTER), OP(MODIFY_ESW_VPORT_CONTEXT),
	OP(CREATE_SCHEDULING_ELEMENT), OP(MODIFY_SCHEDULING_ELEMENT),
	OP(DESTROY_SCHEDULING_ELEMENT), OP(QUERY_VNIC_ENV),
	OP(CREATE_DCT), OP(DRAIN_DCT), OP(QUERY_DCT), OP(DESTROY_DCT),
	OP(CREATE_UCTX), OP(DESTROY_UCTX), OP(CREATE_UMEM), OP(DESTROY_UMEM),
};

#define STATUS(name, errno, text)	{ MLX5_CMD_STAT_##name, errno, text }

/* The last row also stands for every status that is not listed. */
static const struct refusal {
	u8 status;
	u8 errno;
	const char *text;
} refusals[] = {
	STATUS(BAD_OP_ERR,		EOPNOTSUPP,	"unknown command"),
	STATUS(BAD_PARAM_ERR,		EINVAL,		"bad parameter"),
	STATUS(BAD_SYS_STATE_ERR,	EIO,		"wrong function state"),
	STATUS(BAD_RES_ERR,		EINVAL,		"no such object"),
	STATUS(RES_BUSY,		EBUSY,		"object in use"),
	STATUS(LIM_ERR,			ENOMEM,		"limit reached"),
	STATUS(BAD_RES_STATE_ERR,	EINVAL,		"wrong object state"),
	STATUS(IX_ERR,			EINVAL,		"index out of range"),
	STATUS(NO_RES_ERR,		ENOMEM,		"out of resources"),
	STATUS(BAD_QP_STATE_ERR,	EINVAL,		"wrong QP state"),
	STATUS(BAD_PKT_ERR,		EINVAL,		"malformed MAD"),
	STATUS(BAD_SIZE_OUTS_CQES_ERR,	EINVAL,		"CQ holds too many entries"),
	STATUS(INT_ERR,			EIO,		"firmware error"),
};

const char *cx_mlx5_command_name(u16 opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].opcode == opcode)
			return commands[i].name;
	return "a command";
}

/* Turns firmware's verdict into an errno. */
static int cx_mlx5_check_status(struct cx_dev *dev, const struct cx_mlx5_cmd *cmd)
{
	u16 opcode = MLX5_GET(nop_in, cmd->in, opcode);
	u8 status = MLX5_GET(nop_out, cmd->out, status);
	const struct refusal *row = refusals;

	if (status == MLX5_CMD_STAT_OK)
		return 0;
	while (row->status != status && row->status != MLX5_CMD_STAT_INT_ERR)
		row++;
	if (!cmd->quiet)
		cx_warn_limited(dev, "%s (%#x.%#x) failed: %s, status %#x, syndrome %#x\n",
				cx_mlx5_command_name(opcode), opcode,
				MLX5_GET(nop_in, cmd->in, op_mod), row->text,
				status, MLX5_GET(nop_out, cmd->out, syndrome));
	return -row->errno;
}

static size_t cx_mlx5_input_size(const struct cx_mlx5_cmd *cmd)
{
	size_t count = cmd->pages ? cmd->pages->count : 0;

	return cmd->in_size + roundup(count, cmd->pad ?: 1) * sizeof(__be64);
}

static size_t cx_mlx5_blocks_for(size_t size)
{
	return DIV_ROUND_UP(size - INLINE_BYTES, BLOCK_BYTES);
}

static struct mlx5_cmd_prot_block *cx_mlx5_block_at(struct cx_mlx5_slot *slot, size_t n)
{
	return cx_buf_at(&slot->mailbox, n * BLOCK_STRIDE);
}

/* A slot keeps a one-page mailbox, which most commands fit, for the next. */
static int cx_mlx5_reserve_blocks(struct cx_dev *dev, struct cx_mlx5_slot *slot, size_t n)
{
	if (n * BLOCK_STRIDE <= slot->mailbox.pages.count * PAGE_SIZE)
		return 0;
	cx_buf_free(dev, &slot->mailbox);
	return cx_buf_alloc(dev, &slot->mailbox, n * BLOCK_STRIDE);
}

/* Clears and links @count blocks. Returns the address of the @first. */
static __be64 cx_mlx5_link_blocks(struct cx_mlx5_slot *slot, size_t first, size_t count,
				  u8 token)
{
	__be64 next = 0;

	while (count--) {
		struct mlx5_cmd_prot_block *block = cx_mlx5_block_at(slot, first + count);
		size_t offset = (first + count) * BLOCK_STRIDE;

		*block = (struct mlx5_cmd_prot_block) {
			.next = next,
			.block_num = cpu_to_be32(count),
			.token = token,
		};
		next = cpu_to_be64(slot->mailbox.page[offset >> PAGE_SHIFT].dma +
				   offset_in_page(offset));
	}
	return next;
}

/* Page lists go straight into the blocks: a large one needs no other buffer. */
static void cx_mlx5_write_input(struct cx_mlx5_slot *slot, const struct cx_mlx5_cmd *cmd)
{
	size_t size = cmd->in_size - INLINE_BYTES;
	size_t at, n;

	for (at = 0; at < size; at += n) {
		n = min_t(size_t, size - at, BLOCK_BYTES);
		memcpy(cx_mlx5_block_at(slot, at / BLOCK_BYTES)->data,
		       cmd->in + INLINE_BYTES + at, n);
	}
	for (size_t done = 0; cmd->pages && done < cmd->pages->count; done += n) {
		void *to = cx_mlx5_block_at(slot, at / BLOCK_BYTES)->data + at % BLOCK_BYTES;

		n = min_t(size_t, cmd->pages->count - done,
			  (BLOCK_BYTES - at % BLOCK_BYTES) / sizeof(__be64));
		cx_pages_read(cmd->pages, done, n, to, cmd->page_flags);
		at += n * sizeof(__be64);
	}
}

static void cx_mlx5_read_output(struct cx_mlx5_slot *slot, size_t first,
				const struct cx_mlx5_cmd *cmd)
{
	memcpy(cmd->out, slot->desc->out, INLINE_BYTES);
	for (size_t at = INLINE_BYTES; at < cmd->out_size; at += BLOCK_BYTES)
		memcpy(cmd->out + at, cx_mlx5_block_at(slot, first++)->data,
		       min_t(size_t, cmd->out_size - at, BLOCK_BYTES));
}

static void cx_mlx5_cmd_post(struct cx_mlx5_priv *priv, struct cx_mlx5_slot *slot,
			     const struct cx_mlx5_cmd *cmd)
{
	u8 token = (unsigned int)atomic_inc_return(&priv->cmdq.token) % U8_MAX + 1;
	size_t in_blocks = cx_mlx5_blocks_for(cx_mlx5_input_size(cmd));
	struct mlx5_cmd_layout desc = {
		.type = MLX5_PCI_CMD_XPORT,
		.inlen = cpu_to_be32(cx_mlx5_input_size(cmd)),
		.in_ptr = cx_mlx5_link_blocks(slot, 0, in_blocks, token),
		.outlen = cpu_to_be32(cmd->out_size),
		.out_ptr = cx_mlx5_link_blocks(slot, in_blocks,
					       cx_mlx5_blocks_for(cmd->out_size), token),
		.token = token,
		.status_own = CMD_OWNER_HW,
	};
	u8 parity = 0xff;

	memcpy(desc.in, cmd->in, INLINE_BYTES);
	cx_mlx5_write_input(slot, cmd);
	for (size_t i = 0; i < sizeof(desc); i++)
		parity ^= ((u8 *)&desc)[i];
	desc.sig = parity;

	*slot->desc = desc;
	WRITE_ONCE(slot->woken, false);
	cx_ring32(&priv->segment->cmd_dbell, BIT(slot - priv->cmdq.slot));
}

static bool cx_mlx5_is_answered(struct cx_mlx5_slot *slot)
{
	return cx_handed_back(&slot->desc->status_own, CMD_OWNER_HW);
}

static int cx_mlx5_cmd_await(struct cx_mlx5_priv *priv, struct cx_mlx5_slot *slot, u16 opcode)
{
	unsigned int timeout_ms = cx_command_timeout(priv->cmdq.timeout_ms);
	struct cx_dev *dev = &priv->mdev.dev;
	int err;

	if (opcode == MLX5_CMD_OP_TEARDOWN_HCA)
		timeout_ms = cx_command_timeout(max(priv->cmdq.timeout_ms, priv->cmdq.teardown_ms));
	/* The health check, which sends it, outlives the command event queue. */
	if (opcode == MLX5_CMD_OP_NOP)
		return cx_poll(dev, cx_mlx5_is_answered(slot), POLL_US,
			       cx_command_timeout(NOP_TIMEOUT_MS));
	if (!priv->cmdq.by_event)
		return cx_poll(dev, cx_mlx5_is_answered(slot), POLL_US, timeout_ms);

	err = cx_wait(dev, slot->answered, cx_mlx5_is_answered(slot), timeout_ms);
	/* If interrupts are being lost, this keeps the queue from filling. */
	if (!err && !READ_ONCE(slot->woken))
		cx_eq_poll(&priv->command_eq);
	return err;
}

void cx_mlx5_cmdq_event(struct cx_mlx5_priv *priv, unsigned long slots)
{
	unsigned int i;

	for_each_set_bit(i, &slots, priv->cmdq.slots) {
		WRITE_ONCE(priv->cmdq.slot[i].woken, true);
		wake_up(&priv->cmdq.slot[i].answered);
	}
}

/* Returns 0 if firmware answered, whatever it said. */
static int cx_mlx5_cmd_exchange(struct cx_mlx5_priv *priv, struct cx_mlx5_slot *slot,
				const struct cx_mlx5_cmd *cmd)
{
	u16 opcode = MLX5_GET(nop_in, cmd->in, opcode);
	size_t in_blocks = cx_mlx5_blocks_for(cx_mlx5_input_size(cmd));
	struct cx_dev *dev = &priv->mdev.dev;
	u8 delivery;
	int err;

	if (cx_dead(dev))
		return -ENODEV;
	cx_mlx5_cmd_post(priv, slot, cmd);
	err = cx_mlx5_cmd_await(priv, slot, opcode);
	if (err) {
		cx_mlx5_fail_unanswered(priv, opcode);
		return err;
	}
	if (READ_ONCE(priv->health.still))
		cx_note_answer(dev);
	delivery = READ_ONCE(slot->desc->status_own) >> 1;
	if (delivery) {
		cx_warn_limited(dev, "%s did not reach firmware: delivery status %#x\n",
				cx_mlx5_command_name(opcode), delivery);
		return -EIO;
	}
	cx_mlx5_read_output(slot, in_blocks, cmd);
	return 0;
}

/*
 * A command that takes an object away must not fail for want of memory. The
 * spare's user may be waiting for pages, so MANAGE_PAGES does not wait for it.
 */
static int cx_mlx5_run_in_slot(struct cx_mlx5_priv *priv, struct cx_mlx5_slot *slot,
			       const struct cx_mlx5_cmd *cmd)
{
	size_t blocks = cx_mlx5_blocks_for(cx_mlx5_input_size(cmd)) +
			cx_mlx5_blocks_for(cmd->out_size);
	struct cx_mlx5_cmdq *q = &priv->cmdq;
	int err;

	if (!cx_mlx5_reserve_blocks(&priv->mdev.dev, slot, blocks))
		return cx_mlx5_cmd_exchange(priv, slot, cmd);
	if (blocks * BLOCK_STRIDE > PAGE_SIZE || slot == &q->slot[q->slots - 1])
		return -ENOMEM;

	mutex_lock(&q->spare_lock);
	swap(slot->mailbox, q->spare);
	err = cx_mlx5_cmd_exchange(priv, slot, cmd);
	swap(slot->mailbox, q->spare);
	mutex_unlock(&q->spare_lock);
	return err;
}

/*
 * Any command may stall until firmware gets pages, so MANAGE_PAGES, which has
 * one caller at a time, owns the last slot. The wait for another is bounded
 * because each holder's is.
 */
static struct cx_mlx5_slot *cx_mlx5_take_slot(struct cx_mlx5_cmdq *q, u16 opcode)
{
	unsigned int last = q->slots - 1, i = 0;

	if (opcode == MLX5_CMD_OP_MANAGE_PAGES)
		return &q->slot[last];
	down(&q->vacancies);
	while (test_and_set_bit_lock(i, &q->busy))
		i = (i + 1) % last;
	return &q->slot[i];
}

static void cx_mlx5_leave_slot(struct cx_mlx5_priv *priv, struct cx_mlx5_slot *slot)
{
	struct cx_mlx5_cmdq *q = &priv->cmdq;
	unsigned int i = slot - q->slot;

	if (slot->mailbox.pages.count > 1)
		cx_buf_free(&priv->mdev.dev, &slot->mailbox);
	if (i < q->slots - 1) {
		clear_bit_unlock(i, &q->busy);
		up(&q->vacancies);
	}
}

static int cx_mlx5_run_once(struct cx_mlx5_dev *mdev, const struct cx_mlx5_cmd *cmd)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(&mdev->dev);
	u16 opcode = MLX5_GET(nop_in, cmd->in, opcode);
	struct cx_mlx5_slot *slot;
	ktime_t start;
	int err;

	memset(cmd->out, 0, INLINE_BYTES);
	if (cx_mlx5_input_size(cmd) > INT_MAX)
		return -EINVAL;
	if (cx_dead(&mdev->dev))
		return -ENODEV;

	slot = cx_mlx5_take_slot(&priv->cmdq, opcode);
	start = cx_trace_start();
	err = cx_mlx5_run_in_slot(priv, slot, cmd);
	cx_mlx5_leave_slot(priv, slot);

	cx_trace_command(&mdev->dev, opcode, MLX5_GET(nop_in, cmd->in, op_mod),
			 err ?: (int)MLX5_GET(nop_out, cmd->out, status),
			 MLX5_GET(nop_out, cmd->out, syndrome), start);
	return err;
}

int cx_mlx5_exec(struct cx_mlx5_dev *mdev, const struct cx_mlx5_cmd *cmd)
{
	unsigned int tries = 0;
	int err;

	/* A command that is answered "busy" has done nothing. */
	do {
		err = cx_mlx5_run_once(mdev, cmd);
		if (err)
			return err;
	} while (MLX5_GET(nop_out, cmd->out, status) == MLX5_CMD_STAT_RES_BUSY &&
		 cx_back_off(&tries));
	return cx_mlx5_check_status(&mdev->dev, cmd);
}

/* Newer firmware says how long it may take: a count of ms, s, min or hours. */
static unsigned int cx_mlx5_timeout_ms(const void *field)
{
	static const u32 unit_ms[] = { 1, 1000, 60 * 1000, 60 * 60 * 1000 };
	u64 ms = MLX5_GET(default_timeout, field, to_value);

	ms *= unit_ms[MLX5_GET(default_timeout, field, to_multiplier) & 3];
	return ms ? clamp_t(u64, ms, 1000, 10 * 60 * 1000) : 0;
}

static unsigned int cx_mlx5_stated_timeout(__be32 __iomem *reg, unsigned int usual_ms)
{
	__be32 word = cpu_to_be32(ioread32be(reg));

	return cx_mlx5_timeout_ms(&word) ?: usual_ms;
}

/* The usual times serve if firmware states none. */
int cx_mlx5_timeouts_read(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	u32 dtor[MLX5_ST_SZ_DW(dtor_reg)] = {};
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);

	if (!MLX5_CAP_GEN(mdev, dtor) || cx_mlx5_reg_read(mdev, MLX5_REG_DTOR, dtor, sizeof(dtor)))
		return 0;
	priv->cmdq.teardown_ms = cx_mlx5_timeout_ms(MLX5_ADDR_OF(dtor_reg, dtor, tear_down_to));
	priv->cmdq.reclaim_ms = cx_mlx5_timeout_ms(MLX5_ADDR_OF(dtor_reg, dtor, reclaim_pages_to));
	return 0;
}

static int cx_mlx5_cmd_announce(struct cx_mlx5_priv *priv)
{
	struct mlx5_init_seg __iomem *segment = priv->segment;
	struct cx_dev *dev = &priv->mdev.dev;
	unsigned int accept_ms;
	int err;

	/* The low word goes last; its zero bits ask for the full interface. */
	cx_ring32(&segment->cmdq_addr_h, upper_32_bits(priv->cmdq.dma));
	cx_ring32(&segment->cmdq_addr_l_sz, lower_32_bits(priv->cmdq.dma));

	accept_ms = cx_mlx5_stated_timeout(&segment->cmd_q_init_to, 0);
	priv->cmdq.timeout_ms = COMMAND_TIMEOUT_MS;
	if (accept_ms)
		priv->cmdq.timeout_ms = cx_mlx5_stated_timeout(&segment->cmd_exec_to,
							       COMMAND_TIMEOUT_MS);
	err = cx_poll(dev, cx_mlx5_firmware_ready(priv), 2000,
		      accept_ms ?: ACCEPT_TIMEOUT_MS);
	if (err == -ETIMEDOUT)
		cx_refuse(dev, "firmware did not accept its address within %u ms",
			  accept_ms ?: ACCEPT_TIMEOUT_MS);
	return err;
}

int cx_mlx5_cmdq_start(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	struct cx_mlx5_cmdq *q = &priv->cmdq;
	int err;

	q->cpu = dma_alloc_coherent(&dev->pdev->dev, MLX5_ADAPTER_PAGE_SIZE,
				    &q->dma, GFP_KERNEL);
	if (!q->cpu)
		return -ENOMEM;
	mutex_init(&q->spare_lock);
	sema_init(&q->vacancies, q->slots - 1);
	for (unsigned int i = 0; i < q->slots; i++) {
		q->slot[i].desc = q->cpu + i * q->stride;
		init_waitqueue_head(&q->slot[i].answered);
	}

	err = cx_buf_alloc(dev, &q->spare, PAGE_SIZE);
	if (!err)
		err = cx_mlx5_cmd_announce(priv);
	if (err)
		cx_mlx5_cmdq_stop(dev);
	return err;
}

void cx_mlx5_cmdq_stop(struct cx_dev *dev)
{
	struct cx_mlx5_cmdq *q = &cx_mlx5_priv_of(dev)->cmdq;

	for (unsigned int i = 0; i < ARRAY_SIZE(q->slot); i++)
		cx_buf_free(dev, &q->slot[i].mailbox);
	cx_buf_free(dev, &q->spare);
	dma_free_coherent(&dev->pdev->dev, MLX5_ADAPTER_PAGE_SIZE, q->cpu, q->dma);
}
