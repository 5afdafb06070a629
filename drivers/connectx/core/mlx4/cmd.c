// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware commands, through the host command register (HCR).
 *
 * A command runs in a slot, which has two mailboxes and a token of its own.
 * Until there is an event queue there is one slot, and the register itself says
 * when it is done. Afterwards the register is free as soon as firmware has read
 * it, commands overlap, and each ends with an event that bears its token.
 *
 * Callers' memory is copied, and never shown to the card. A command that gets no
 * answer fails the card, so its slot is not used again, and a late answer finds
 * neither a waiter nor the right to DMA.
 *
 * A virtual function has one slot, and the channel in place of the register.
 */
#include <linux/bitfield.h>
#include <linux/dma-mapping.h>
#include <linux/slab.h>

#include "priv.h"

#define HCR_BASE	0x80680

/* Its 32-bit words, which are big-endian and must be written whole. */
enum {
	HCR_IN_HIGH,
	HCR_IN_LOW,
	HCR_IN_MODIFIER,
	HCR_OUT_HIGH,
	HCR_OUT_LOW,
	HCR_TOKEN,
	HCR_CONTROL,
};

#define CONTROL_STATUS	GENMASK(31, 24)
#define CONTROL_GO	BIT(23)
#define CONTROL_EVENT	BIT(22)
#define CONTROL_TOGGLE	BIT(21)
#define CONTROL_OP_MODIFIER	GENMASK(15, 12)

#define TIMEOUT_MS	cx_command_timeout(MLX4_CMD_TIME_CLASS_C)
#define ACCEPT_POLL_US	20
#define ANSWER_POLL_US	200
/* So many answers found by polling are no longer a race with the interrupt. */
#define LOST_INTERRUPTS	8

#define OP(name)	{ MLX4_CMD_##name, #name }

static const struct {
	u16 opcode;
	char name[18];
} commands[] = {
	OP(QUERY_HCA),
	OP(QUERY_FW), OP(MAP_FA), OP(UNMAP_FA), OP(RUN_FW), OP(MOD_STAT_CFG), OP(NOP),
	OP(QUERY_DEV_CAP), OP(QUERY_PORT), OP(SENSE_PORT), OP(QUERY_FUNC),
	OP(QUERY_ADAPTER), OP(SET_ICM_SIZE), OP(MAP_ICM_AUX), OP(UNMAP_ICM_AUX),
	OP(MAP_ICM), OP(UNMAP_ICM), OP(INIT_HCA), OP(CLOSE_HCA), OP(SET_PORT),
	OP(INIT_PORT), OP(CLOSE_PORT), OP(MAD_IFC), OP(MAD_DEMUX),
	OP(CONF_SPECIAL_QP), OP(MAP_EQ), OP(SW2HW_EQ), OP(HW2SW_EQ),
	OP(SW2HW_MPT), OP(HW2SW_MPT), OP(SW2HW_CQ), OP(MODIFY_CQ), OP(HW2SW_CQ),
	OP(SW2HW_SRQ), OP(ARM_SRQ), OP(HW2SW_SRQ), OP(RST2INIT_QP),
	OP(INIT2RTR_QP), OP(RTR2RTS_QP), OP(RTS2RTS_QP), OP(2ERR_QP), OP(2RST_QP),
	OP(INIT2INIT_QP), OP(RTS2SQD_QP), OP(SQD2SQD_QP), OP(SQD2RTS_QP),
	OP(SQERR2RTS_QP), OP(QUERY_QP), OP(QUERY_SRQ), OP(MGID_HASH), OP(WRITE_MCG),
	OP(SET_NODE), OP(DIAG_RPRT), OP(CONFIG_DEV), OP(QUERY_IF_STAT),
	OP(DUMP_ETH_STATS), OP(SET_MCAST_FLTR), OP(SET_VLAN_FLTR), OP(GET_OP_REQ),
	OP(ACCESS_REG), OP(UPDATE_QP), OP(QUERY_FUNC_CAP), OP(ALLOC_RES), OP(FREE_RES),
	OP(WRITE_MTT), OP(QP_ATTACH), OP(PROMISC), OP(ACCESS_MEM), OP(GEN_EQE),
	OP(ARM_COMM_CHANNEL), OP(INFORM_FLR_DONE),
};

static const char *cx_mlx4_command_name(u16 opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].opcode == opcode)
			return commands[i].name;
	return "a command";
}

static const struct refusal {
	u8 status;
	u8 errno;
	const char *text;
} refusals[] = {
	{ 0x01, EIO,		"internal error" },
	{ 0x02, EOPNOTSUPP,	"unknown command" },
	{ 0x03, EINVAL,		"bad parameter" },
	{ 0x04, EIO,		"wrong system state" },
	{ 0x05, EINVAL,		"reserved or unknown object" },
	{ 0x06, EAGAIN,		"object is busy" },
	{ 0x08, ENOMEM,		"limit exceeded" },
	{ 0x09, EINVAL,		"wrong object state" },
	{ 0x0a, EINVAL,		"index out of range" },
	{ 0x0b, EIO,		"corrupt firmware image" },
	{ 0x0c, ENOMEM,		"context memory is not mapped" },
	{ 0x10, EINVAL,		"wrong QP state" },
	{ 0x20, EINVAL,		"bad address or size" },
	{ 0x21, EBUSY,		"a window is bound" },
	{ 0x30, EINVAL,		"management packet dropped" },
	{ 0x40, ERANGE,		"too small or too large" },
	{ 0x50, EACCES,		"not the primary function" },
	{ 0,	EIO,		"unknown status" },
};

static int cx_mlx4_cmd_refused(struct cx_dev *dev, const struct cx_mlx4_cmd *cmd, u8 status)
{
	const struct refusal *why = refusals;

	while (why->status && why->status != status)
		why++;
	if (!cmd->quiet)
		cx_warn_limited(dev, "%s (%#x.%#x) on %#x failed: %s, status %#x\n",
				cx_mlx4_command_name(cmd->opcode), cmd->opcode, cmd->op_modifier,
				cmd->in_modifier, why->text, status);
	return -why->errno;
}

static u32 cx_mlx4_hcr_read(struct cx_mlx4_priv *priv, unsigned int word)
{
	return ioread32be(priv->regs + HCR_BASE + word * sizeof(u32));
}

static u32 cx_mlx4_read_control(struct cx_mlx4_priv *priv)
{
	u32 control = cx_mlx4_hcr_read(priv, HCR_CONTROL);

	if (PCI_POSSIBLE_ERROR(control))
		cx_fail_and_reset(&priv->mdev.dev, "its registers read as all ones");
	return control;
}

/* Whether the register is as every driver expects it after a reset. */
bool cx_mlx4_hcr_is_fresh(struct cx_mlx4_priv *priv)
{
	return !(cx_mlx4_hcr_read(priv, HCR_CONTROL) & (CONTROL_GO | CONTROL_TOGGLE));
}

/* Leaves a trace that only a reset removes. Without GO, this starts no command. */
void cx_mlx4_hcr_mark(struct cx_mlx4_priv *priv)
{
	if (cx_mlx4_hcr_is_fresh(priv))
		iowrite32be(CONTROL_TOGGLE, priv->regs + HCR_BASE + HCR_CONTROL * sizeof(u32));
}

/* Firmware clears GO, and echoes the toggle, when it has done with a command. */
static bool cx_mlx4_hcr_idle(struct cx_mlx4_priv *priv, u32 *control)
{
	*control = cx_mlx4_read_control(priv);
	return !(*control & CONTROL_GO) &&
	       !!(*control & CONTROL_TOGGLE) == priv->hcr.toggle;
}

static void cx_mlx4_hcr_write(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
			      const struct cx_mlx4_slot *slot)
{
	__be32 __iomem *reg = priv->regs + HCR_BASE;
	u64 in = (cmd->in ? slot->in.dma : cmd->in_value) | cmd->function;
	u64 out = cmd->out ? slot->out.dma : cmd->out_address;
	struct cx_mlx4_hcr *hcr = &priv->hcr;
	const __be32 words[HCR_CONTROL] = {
		[HCR_IN_HIGH] = cpu_to_be32(upper_32_bits(in)),
		[HCR_IN_LOW] = cpu_to_be32(lower_32_bits(in)),
		[HCR_IN_MODIFIER] = cpu_to_be32(cmd->in_modifier),
		[HCR_OUT_HIGH] = cpu_to_be32(upper_32_bits(out)),
		[HCR_OUT_LOW] = cpu_to_be32(lower_32_bits(out)),
		[HCR_TOKEN] = cpu_to_be32((u32)(hcr->by_event ? slot->token :
						CX_MLX4_TOKEN_POLLED) << 16),
	};

	__iowrite32_copy(reg, words, ARRAY_SIZE(words));
	hcr->toggle = !hcr->toggle;
	cx_ring32(reg + HCR_CONTROL,
		  CONTROL_GO | (hcr->by_event ? CONTROL_EVENT : 0) |
		  (hcr->toggle ? CONTROL_TOGGLE : 0) |
		  FIELD_PREP(CONTROL_OP_MODIFIER, cmd->op_modifier) | cmd->opcode);
}

static int cx_mlx4_cmd_post(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
			    struct cx_mlx4_slot *slot)
{
	struct cx_dev *dev = &priv->mdev.dev;
	u32 control;
	int err = 0;

	mutex_lock(&priv->hcr.lock);
	if (cx_dead(dev))
		err = -ENODEV;
	else if (!cx_mlx4_hcr_idle(priv, &control))
		err = cx_poll(dev, cx_mlx4_hcr_idle(priv, &control), ACCEPT_POLL_US, TIMEOUT_MS);
	if (!err) {
		WRITE_ONCE(slot->posted, true);
		cx_mlx4_hcr_write(priv, cmd, slot);
	}
	mutex_unlock(&priv->hcr.lock);
	return err;
}

static int cx_mlx4_await_register(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
				  struct cx_mlx4_slot *slot)
{
	u32 control;
	int err;

	err = cx_poll(&priv->mdev.dev, cx_mlx4_hcr_idle(priv, &control), ANSWER_POLL_US,
		      TIMEOUT_MS);
	if (err)
		return err;

	slot->posted = false;
	slot->status = FIELD_GET(CONTROL_STATUS, control);
	if (!cmd->out)
		slot->value = (u64)cx_mlx4_hcr_read(priv, HCR_OUT_HIGH) << 32 |
			      cx_mlx4_hcr_read(priv, HCR_OUT_LOW);
	return 0;
}

void cx_mlx4_cmd_event(struct cx_mlx4_priv *priv, u16 token, u8 status, u64 value)
{
	struct cx_mlx4_slot *slot = &priv->hcr.slots[token % CX_MLX4_CMD_SLOTS];

	spin_lock(&priv->hcr.slot_lock);
	if (READ_ONCE(slot->posted) && slot->token == token) {
		slot->status = status;
		slot->value = value;
		/* Pairs with cx_mlx4_cmd_answered(). */
		smp_store_release(&slot->posted, false);
		wake_up(&slot->wait);
	} else {
		cx_warn_limited(&priv->mdev.dev,
				"ignored an answer to no command (token %#x)\n", token);
	}
	spin_unlock(&priv->hcr.slot_lock);
}

static bool cx_mlx4_cmd_answered(struct cx_mlx4_slot *slot)
{
	/* Pairs with cx_mlx4_cmd_event(), which stores the answer first. */
	return !smp_load_acquire(&slot->posted);
}

/* Looks for an answer whose interrupt was lost. */
static bool cx_mlx4_found_answer(struct cx_mlx4_priv *priv, struct cx_mlx4_slot *slot)
{
	if (!cx_eq_poll(&priv->control_eq) || !cx_mlx4_cmd_answered(slot)) {
		/* A card that has left the bus is not worth the whole timeout. */
		cx_mlx4_read_control(priv);
		return false;
	}
	if (atomic_inc_return(&priv->hcr.found_by_polling) == LOST_INTERRUPTS)
		cx_warn(&priv->mdev.dev,
			"interrupts are being lost, so commands are slow; check MSI-X\n");
	return true;
}

/* Sleeps until the answer comes, or for one slice. */
static bool cx_mlx4_sleep_on(struct cx_mlx4_priv *priv, struct cx_mlx4_slot *slot, bool idle)
{
	if (!idle)
		return wait_event_timeout(slot->wait, cx_mlx4_cmd_answered(slot), CX_WAIT_SLICE);
	if (wait_event_idle_timeout(slot->wait, cx_mlx4_cmd_answered(slot), CX_WAIT_SLICE))
		return true;
	/* It is slow by nature, so a removal waits for it once firmware has taken it. */
	if (!(cx_mlx4_read_control(priv) & CONTROL_GO))
		cx_note_answer(&priv->mdev.dev);
	return false;
}

static int cx_mlx4_await_event(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
			       struct cx_mlx4_slot *slot)
{
	return __cx_wait(&priv->mdev.dev,
			 cx_mlx4_sleep_on(priv, slot, cmd->idle) ||
				 cx_mlx4_found_answer(priv, slot),
			 (void)0, TIMEOUT_MS);
}

int cx_mlx4_hcr_run(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
		    struct cx_mlx4_slot *slot)
{
	int err = cx_mlx4_cmd_post(priv, cmd, slot);

	if (err)
		return err;
	return priv->hcr.by_event ? cx_mlx4_await_event(priv, cmd, slot) :
				    cx_mlx4_await_register(priv, cmd, slot);
}

static struct cx_mlx4_slot *cx_mlx4_slot_try_get(struct cx_mlx4_hcr *hcr)
{
	struct cx_mlx4_slot *slot = NULL;

	spin_lock_irq(&hcr->slot_lock);
	if (hcr->free) {
		slot = &hcr->slots[__ffs(hcr->free)];
		hcr->free &= hcr->free - 1;
		slot->token += CX_MLX4_CMD_SLOTS;
	}
	spin_unlock_irq(&hcr->slot_lock);
	return slot;
}

static void cx_mlx4_slot_put(struct cx_mlx4_hcr *hcr, struct cx_mlx4_slot *slot)
{
	spin_lock_irq(&hcr->slot_lock);
	hcr->free |= BIT(slot - hcr->slots);
	spin_unlock_irq(&hcr->slot_lock);
	if (wq_has_sleeper(&hcr->slot_wait))
		wake_up(&hcr->slot_wait);
}

/* Returns 0 if firmware answered, whatever it said. */
static int cx_mlx4_run_in_slot(struct cx_mlx4_priv *priv, struct cx_mlx4_cmd *cmd,
			       struct cx_mlx4_slot *slot)
{
	struct cx_dev *dev = &priv->mdev.dev;
	ktime_t start = cx_trace_start();
	int err;

	if (cmd->in) {
		memcpy_and_pad(slot->in.cpu, max(slot->in_used, cmd->in_size), cmd->in,
			       cmd->in_size, 0);
		slot->in_used = cmd->in_size;
	}
	memset(slot->out.cpu, 0, cmd->out_size);

	err = priv->ops->run(priv, cmd, slot);
	cx_trace_command(dev, cmd->opcode, cmd->op_modifier, err ?: slot->status, 0, start);
	if (err) {
		cx_fail_and_reset(dev, "firmware did not answer %s (%#x)",
				  cx_mlx4_command_name(cmd->opcode), cmd->opcode);
		return err;
	}
	cx_note_answer(dev);
	if (slot->status)
		return 0;

	if (cmd->out)
		memcpy(cmd->out, slot->out.cpu, cmd->out_size);
	else
		cmd->out_value = slot->value;
	return 0;
}

/* These refusals say that the command did nothing, and may yet succeed. */
static bool cx_mlx4_worth_retrying(const struct cx_mlx4_cmd *cmd, u8 status)
{
	return status == CX_MLX4_STATUS_BUSY || (cmd->insist && status == CX_MLX4_STATUS_LIMIT);
}

int cx_mlx4_exec(struct cx_mlx4_dev *mdev, struct cx_mlx4_cmd *cmd)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv(mdev);
	struct cx_mlx4_hcr *hcr = &priv->hcr;
	struct cx_mlx4_slot *slot;
	unsigned int tries = 0;
	int err;

	if (WARN_ON(max(cmd->in_size, cmd->out_size) > MLX4_MAILBOX_SIZE))
		return -EINVAL;
	if (cx_dead(&mdev->dev))
		return -ENODEV;

	/* Long enough for those ahead to time out first, and say why. */
	err = cx_wait(&mdev->dev, hcr->slot_wait, (slot = cx_mlx4_slot_try_get(hcr)),
		      3 * TIMEOUT_MS);
	if (err)
		return err;
	do {
		err = cx_mlx4_run_in_slot(priv, cmd, slot);
	} while (!err && cx_mlx4_worth_retrying(cmd, slot->status) && cx_back_off(&tries));
	cmd->status = err ? 0 : slot->status;
	if (cmd->status)
		err = cx_mlx4_cmd_refused(&mdev->dev, cmd, cmd->status);
	cx_mlx4_slot_put(hcr, slot);
	return err;
}

/* Runs @cmd, and keeps what it answers as the firmware page @name. */
int cx_mlx4_query_page(struct cx_dev *dev, const char *name, struct cx_mlx4_cmd cmd)
{
	u8 page[CX_MLX4_LONG_QUERY_SIZE];
	int err;

	cmd.out = page;
	cmd.out_size = cmd.out_size ?: CX_MLX4_QUERY_SIZE;
	err = cx_mlx4_exec(to_cx_mlx4(dev), &cmd);
	if (err)
		return err;
	return cx_page_store(dev, name, page, cmd.out_size);
}

int cx_mlx4_mailbox_alloc(struct cx_dev *dev, struct cx_buf_page *box)
{
	box->cpu = dma_alloc_coherent(&dev->pdev->dev, MLX4_MAILBOX_SIZE, &box->dma,
				      GFP_KERNEL);
	return box->cpu ? 0 : -ENOMEM;
}

void cx_mlx4_mailbox_free(struct cx_dev *dev, struct cx_buf_page *box)
{
	if (box->cpu)
		dma_free_coherent(&dev->pdev->dev, MLX4_MAILBOX_SIZE, box->cpu, box->dma);
}

static int cx_mlx4_slot_init(struct cx_dev *dev, unsigned int index)
{
	struct cx_mlx4_slot *slot = &cx_mlx4_priv_of(dev)->hcr.slots[index];
	int err;

	slot->token = index;
	err = cx_mlx4_mailbox_alloc(dev, &slot->in);
	if (err)
		return err;
	return cx_mlx4_mailbox_alloc(dev, &slot->out);
}

int cx_mlx4_cmd_start(struct cx_dev *dev)
{
	struct cx_mlx4_hcr *hcr = &cx_mlx4_priv_of(dev)->hcr;
	unsigned int i;
	int err;

	cx_mlx4_priv_of(dev)->ops = dev->id->vf ? &cx_mlx4_vf_ops : &cx_mlx4_native_ops;
	mutex_init(&hcr->lock);
	spin_lock_init(&hcr->slot_lock);
	init_waitqueue_head(&hcr->slot_wait);
	for (i = 0; i < CX_MLX4_CMD_SLOTS; i++)
		init_waitqueue_head(&hcr->slots[i].wait);
	hcr->free = BIT(0);

	err = cx_mlx4_slot_init(dev, 0);
	if (err)
		cx_mlx4_cmd_stop(dev);
	return err;
}

void cx_mlx4_cmd_stop(struct cx_dev *dev)
{
	struct cx_mlx4_hcr *hcr = &cx_mlx4_priv_of(dev)->hcr;
	unsigned int i;

	for (i = 0; i < CX_MLX4_CMD_SLOTS; i++) {
		cx_mlx4_mailbox_free(dev, &hcr->slots[i].in);
		cx_mlx4_mailbox_free(dev, &hcr->slots[i].out);
	}
}

/* The mode changes only while no client is bound, so with no command running. */
int cx_mlx4_cmd_use_events(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	unsigned int i;
	int err;

	for (i = 1; i < priv->fw.cmd_slots; i++) {
		err = cx_mlx4_slot_init(dev, i);
		if (err)
			return err;
	}
	priv->hcr.free = BIT(priv->fw.cmd_slots) - 1;
	priv->hcr.by_event = true;
	return 0;
}

void cx_mlx4_cmd_use_polling(struct cx_dev *dev)
{
	struct cx_mlx4_hcr *hcr = &cx_mlx4_priv_of(dev)->hcr;

	hcr->free = BIT(0);
	hcr->by_event = false;
}
