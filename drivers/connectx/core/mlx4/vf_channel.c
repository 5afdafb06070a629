// SPDX-License-Identifier: GPL-2.0
/*
 * A virtual function's end of the channel. Answers are polled for: the physical
 * function can raise an event too, but only before it answers, and at the cost of
 * one more command to firmware.
 */
#include <linux/dma-mapping.h>

#include "channel.h"
#include "priv.h"

/* Two more words follow the channel, which are firmware's own. */
#define ABILITIES		0x8
#define ABLE_TO_RESET		BIT(30)
#define FLAGS			0xc
#define FLAG_RESET_REQUEST	BIT(16)
#define FLAG_OFFLINE		BIT(9)
#define FLAG_RESET_DONE		BIT(8)
#define WORDS_SIZE		0x10

#define REQUEST_TIMEOUT_MS	10000
/* Bring-up waits no longer than this at a time for a driver that may not be there. */
#define GREETING_MS		250
#define FIRST_POLL_US		20
#define LAST_POLL_US		2000U

static u32 cx_mlx4_channel_read(struct cx_mlx4_priv *priv, unsigned int word)
{
	return ioread32be(priv->channel.words + word);
}

static void cx_mlx4_channel_write(struct cx_mlx4_priv *priv, enum cx_mlx4_request_code code,
				  u16 param)
{
	struct cx_mlx4_channel *channel = &priv->channel;

	channel->toggle ^= CX_MLX4_TOGGLE;
	cx_ring32(channel->words + CX_MLX4_CHANNEL_REQUEST,
		  channel->toggle | FIELD_PREP(CX_MLX4_REQUEST, code) | param);
}

static bool cx_mlx4_channel_idle(struct cx_mlx4_priv *priv)
{
	return (cx_mlx4_channel_read(priv, CX_MLX4_CHANNEL_ANSWER) & CX_MLX4_TOGGLE) ==
	       priv->channel.toggle;
}

/* Only a RESET is written as 0, so after any other that shows a new start of the PF. */
void cx_mlx4_channel_check(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	u32 answer = cx_mlx4_channel_read(priv, CX_MLX4_CHANNEL_ANSWER);

	if (PCI_POSSIBLE_ERROR(answer))
		cx_fail_and_reset(dev, "its registers read as all ones");
	else if (answer & CX_MLX4_ANSWER_BROKEN ||
		 !cx_mlx4_channel_read(priv, CX_MLX4_CHANNEL_REQUEST))
		cx_fail_and_reset(dev, "its physical function has dropped it");
}

static bool cx_mlx4_channel_answered(struct cx_mlx4_priv *priv)
{
	bool idle = cx_mlx4_channel_idle(priv);

	cx_mlx4_channel_check(&priv->mdev.dev);
	return idle && !cx_dead(&priv->mdev.dev);
}

static int cx_mlx4_channel_ask(struct cx_mlx4_priv *priv, enum cx_mlx4_request_code code,
			       u16 param, unsigned int timeout_ms)
{
	unsigned int pause = FIRST_POLL_US;

	if (cx_dead(&priv->mdev.dev))
		return -ENODEV;
	cx_mlx4_channel_write(priv, code, param);
	return cx_poll(&priv->mdev.dev, cx_mlx4_channel_answered(priv),
		       pause = min(pause + pause / 2, LAST_POLL_US), timeout_ms);
}

/* There is one slot, so its holder has the channel too. */
int cx_mlx4_channel_run(struct cx_mlx4_priv *priv, const struct cx_mlx4_cmd *cmd,
			struct cx_mlx4_slot *slot)
{
	struct cx_mlx4_vhcr *vhcr = priv->channel.vhcr.cpu;
	int err;

	*vhcr = (struct cx_mlx4_vhcr){
		.in = cpu_to_be64(cmd->in ? slot->in.dma : cmd->in_value),
		.in_modifier = cpu_to_be32(cmd->in_modifier),
		.out = cpu_to_be64(cmd->out ? slot->out.dma : 0),
		.token = cpu_to_be16(CX_MLX4_TOKEN_POLLED),
		.command = cpu_to_be16(FIELD_PREP(CX_MLX4_VHCR_MODIFIER, cmd->op_modifier) |
				       cmd->opcode),
	};
	err = cx_mlx4_channel_ask(priv, CX_MLX4_VHCR_POST, 0,
				  cx_command_timeout(MLX4_CMD_TIME_CLASS_C + REQUEST_TIMEOUT_MS));
	if (err) {
		cx_fail_and_reset(&priv->mdev.dev, "its physical function did not answer command %#x",
				  cmd->opcode);
		return err;
	}
	slot->status = READ_ONCE(vhcr->status);
	slot->value = be64_to_cpu(READ_ONCE(vhcr->out));
	return 0;
}

int cx_mlx4_channel_start(struct cx_dev *dev)
{
	struct cx_mlx4_channel *channel = &cx_mlx4_priv_of(dev)->channel;
	int err;

	err = cx_mlx4_mailbox_alloc(dev, &channel->vhcr);
	if (err)
		return err;
	channel->words = pci_iomap(dev->pdev, 2, WORDS_SIZE);
	if (!channel->words) {
		cx_mlx4_mailbox_free(dev, &channel->vhcr);
		return -ENOMEM;
	}
	channel->patience = jiffies + msecs_to_jiffies(REQUEST_TIMEOUT_MS);
	return 0;
}

void cx_mlx4_channel_stop(struct cx_dev *dev)
{
	struct cx_mlx4_channel *channel = &cx_mlx4_priv_of(dev)->channel;

	pci_iounmap(dev->pdev, channel->words);
	cx_mlx4_mailbox_free(dev, &channel->vhcr);
}

static int cx_mlx4_await_pf(struct cx_dev *dev, const char *why)
{
	cx_refuse(dev, "%s", why);
	return -EPROBE_DEFER;
}

/* Whether a request can be written. One that stays unanswered was an earlier driver's. */
static bool cx_mlx4_channel_settle(struct cx_mlx4_priv *priv)
{
	struct cx_mlx4_channel *channel = &priv->channel;

	channel->toggle = cx_mlx4_channel_read(priv, CX_MLX4_CHANNEL_REQUEST) & CX_MLX4_TOGGLE;
	if (cx_mlx4_channel_idle(priv))
		return true;
	if (time_is_after_jiffies(channel->patience))
		return false;
	iowrite32be(0, channel->words + CX_MLX4_CHANNEL_ANSWER);
	iowrite32be(0, channel->words + CX_MLX4_CHANNEL_REQUEST);
	channel->toggle = 0;
	return true;
}

/* The revision in the answer to our RESET, or 0 while that has not been carried out. */
static u8 cx_mlx4_channel_revision(struct cx_mlx4_priv *priv)
{
	u32 answer = cx_mlx4_channel_read(priv, CX_MLX4_CHANNEL_ANSWER);

	if (!priv->channel.greeted || (answer & CX_MLX4_TOGGLE) != priv->channel.toggle ||
	    answer & CX_MLX4_ANSWER_BROKEN)
		return 0;
	return FIELD_GET(CX_MLX4_ANSWER_REVISION, answer);
}

/* Has the PF destroy what an earlier driver left. It is tried until the PF is there. */
int cx_mlx4_channel_greet(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	struct cx_mlx4_channel *channel = &priv->channel;
	u8 revision;

	if (cx_mlx4_channel_read(priv, FLAGS) & FLAG_OFFLINE)
		return cx_mlx4_await_pf(dev, "the card is offline");
	if (!cx_mlx4_channel_revision(priv) && cx_mlx4_channel_settle(priv)) {
		cx_mlx4_channel_write(priv, CX_MLX4_RESET, 0);
		channel->greeted = true;
		channel->patience = jiffies + msecs_to_jiffies(REQUEST_TIMEOUT_MS);
		if (cx_poll(dev, cx_mlx4_channel_idle(priv), LAST_POLL_US, GREETING_MS) == -ENODEV)
			return -ENODEV;
	}

	revision = cx_mlx4_channel_revision(priv);
	if (!revision)
		return cx_mlx4_await_pf(dev, "no driver answers there");
	if (revision != 1)
		return cx_refuse(dev, "the channel's revision is %u, and only 1 is allowed", revision);
	return 0;
}

int cx_mlx4_channel_open(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	u64 address = priv->channel.vhcr.dma;
	int err = 0;

	for (int code = CX_MLX4_VHCR0; code <= CX_MLX4_VHCR_EN && !err; code++) {
		address = rol64(address, BITS_PER_TYPE(u16));
		err = cx_mlx4_channel_ask(priv, code, address, REQUEST_TIMEOUT_MS);
	}
	/* The PF must not write to a vHCR that is about to be freed. */
	cx_reset_on_error(dev, err, "opening the channel");
	return err;
}

static bool cx_mlx4_reset_is_done(struct cx_mlx4_priv *priv)
{
	u32 flags = cx_mlx4_channel_read(priv, FLAGS);

	return !(flags & FLAG_RESET_REQUEST) == !(flags & FLAG_RESET_DONE);
}

/* Firmware does this, so it works whatever state the channel is in. */
static void cx_mlx4_reset_function(struct cx_mlx4_priv *priv)
{
	u32 flags = cx_mlx4_channel_read(priv, FLAGS);
	bool done;

	if (PCI_POSSIBLE_ERROR(flags) || !(cx_mlx4_channel_read(priv, ABILITIES) & ABLE_TO_RESET) ||
	    !cx_mlx4_reset_is_done(priv))
		return;
	iowrite32be(~flags & FLAG_RESET_REQUEST, priv->channel.words + FLAGS);
	if (read_poll_timeout(cx_mlx4_reset_is_done, done, done, LAST_POLL_US,
			      CX_REMOVAL_MS * USEC_PER_MSEC, false, priv))
		cx_warn(&priv->mdev.dev, "firmware has not confirmed its reset\n");
}

/* Gives back all that the function still has. Neither way needs DMA. */
void cx_mlx4_channel_leave(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	if (!cx_dead(dev)) {
		cx_mlx4_channel_write(priv, CX_MLX4_RESET, 0);
		if (!cx_poll(dev, cx_mlx4_channel_idle(priv), LAST_POLL_US, REQUEST_TIMEOUT_MS))
			return;
	}
	if (cx_pci_present(dev))
		cx_mlx4_reset_function(priv);
}
