// SPDX-License-Identifier: GPL-2.0
/* What the initialization segment says of firmware's health. */
#include "priv.h"

/* Linux's own driver waits as long for the counter. */
#define STILL_SECONDS		6

#define SYNDROME(name)		MLX5_INITIAL_SEG_HEALTH_SYNDROME_##name

static const char *cx_mlx5_syndrome_text(u8 syndrome)
{
	switch (syndrome) {
	case SYNDROME(DEAD_IRISC):
		return "a stuck processor";
	case SYNDROME(HW_FATAL_ERR):
	case SYNDROME(FFSER_ERR):
		return "a hardware fault";
	case SYNDROME(FW_CRC_ERR):
		return "a corrupt image, which mstflint can replace";
	case SYNDROME(ICM_FETCH_PCI_ERR):
	case SYNDROME(ICM_PAGE_ERR):
		return "trouble reaching its host memory";
	case SYNDROME(ASYNCHRONOUS_EQ_BUF_OVERRUN):
	case SYNDROME(EQ_IN_ERR):
	case SYNDROME(EQ_INV):
		return "a broken event queue";
	case SYNDROME(HIGH_TEMP_ERR):
		return "overheating, so check the cooling";
	default:
		return "an internal error";
	}
}

static void cx_mlx5_describe_syndrome(struct cx_mlx5_priv *priv, char text[CX_REASON_LEN])
{
	struct health_buffer __iomem *buffer = &priv->segment->health;
	u8 syndrome = ioread8(&buffer->synd);

	cx_health_keep_report(&priv->mdev.dev, buffer, sizeof(*buffer) / sizeof(u32));
	snprintf(text, CX_REASON_LEN, "firmware reports %s (syndrome %#x, extended %#x)",
		 cx_mlx5_syndrome_text(syndrome), syndrome, ioread16be(&buffer->ext_synd));
}

void cx_mlx5_fail_unanswered(struct cx_mlx5_priv *priv, u16 opcode)
{
	char text[CX_REASON_LEN] = "firmware";
	struct cx_dev *dev = &priv->mdev.dev;
	bool reported = !cx_dead(dev) && READ_ONCE(priv->health.syndrome);

	if (reported)
		cx_mlx5_describe_syndrome(priv, text);
	cx_fail_and_reset(dev, "%s%s did not answer %s (%#x)", text, reported ? " and" : "",
			  cx_mlx5_command_name(opcode), opcode);
}

/*
 * All functions of a card share the health buffer, and only a reset of the chip
 * clears it. So a syndrome alone is no reason to reset ours.
 */
static void cx_mlx5_judge_syndrome(struct cx_mlx5_priv *priv, u8 syndrome)
{
	bool is_new = syndrome && syndrome != priv->health.syndrome;
	bool fatal = syndrome && cx_mlx5_asks_for_reset(priv);
	struct cx_dev *dev = &priv->mdev.dev;
	char text[CX_REASON_LEN];

	WRITE_ONCE(priv->health.syndrome, syndrome);
	if (!fatal && !is_new)
		return;

	cx_mlx5_describe_syndrome(priv, text);
	if (fatal) {
		cx_fail_and_reset(dev, "%s", text);
		return;
	}
	cx_warn_limited(dev, "%s; it runs on while it answers\n", text);
	/* Some syndromes are about an event queue, and none says whose. */
	cx_mlx5_eqs_suspect_all(priv);
}

/*
 * Linux's own driver runs on when only the counter stops, so a card may do that
 * and be well. Any answer will do; the lack of one fails the function.
 */
static void cx_mlx5_probe_with_nop(struct cx_mlx5_priv *priv)
{
	u32 in[MLX5_ST_SZ_DW(nop_in)] = {};
	struct cx_dev *dev = &priv->mdev.dev;

	if (priv->health.still == STILL_SECONDS)
		cx_warn_limited(dev, "firmware's health counter has stood still for %u s\n",
				STILL_SECONDS);
	/* Bring-up and teardown have commands of their own, which may take longer. */
	if (READ_ONCE(cx_core(dev)->state) != CX_UP)
		return;
	MLX5_SET(nop_in, in, opcode, MLX5_CMD_OP_NOP);
	cx_mlx5_command(&priv->mdev, in, sizeof(in));
}

static void cx_mlx5_judge_counter(struct cx_mlx5_priv *priv, u32 counter)
{
	struct cx_mlx5_health *health = &priv->health;

	WRITE_ONCE(health->still, counter == health->counter ? health->still + 1 : 0);
	health->counter = counter;

	if (!health->still)
		cx_note_pulse(&priv->mdev.dev);
	else if (health->still % STILL_SECONDS == 0 || (health->still == 1 && health->syndrome))
		cx_mlx5_probe_with_nop(priv);
}

void cx_mlx5_check_health(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	u32 counter = ioread32be(&priv->segment->health_counter);
	u8 syndrome = ioread8(&priv->segment->health.synd);
	u8 known_syndrome = priv->health.syndrome;
	/* Last, so that it vouches for the reads before it. */
	u32 queue = ioread32be(&priv->segment->cmdq_addr_l_sz);

	if (PCI_POSSIBLE_ERROR(queue)) {
		cx_fail_and_reset(dev, "its registers read as all ones");
		return;
	}
	if (FIELD_GET(CX_MLX5_INTERFACE, queue) == CX_MLX5_INTERFACE_DISABLED ||
	    FIELD_GET(CX_MLX5_INTERFACE, queue) == CX_MLX5_INTERFACE_RESETTING) {
		cx_fail_and_reset(dev, "firmware or another function has reset it");
		return;
	}

	cx_mlx5_judge_syndrome(priv, syndrome);
	cx_mlx5_judge_counter(priv, counter);
	/*
	 * A query waits much longer than a NOP, so firmware must first have shown
	 * life. The counter may have made its last step before a new syndrome.
	 */
	if (READ_ONCE(cx_core(dev)->state) == CX_UP && syndrome == known_syndrome &&
	    (!priv->health.still || priv->health.still >= STILL_SECONDS))
		cx_mlx5_eqs_check(priv);
}
