// SPDX-License-Identifier: GPL-2.0
/* What the initialization segment says of firmware's health, and the two resets. */
#include <linux/bitfield.h>

#include "function.h"

/* In cmdq_addr_l_sz. */
#define QUEUE_ADDRESS		GENMASK(31, 12)
#define INTERFACE		GENMASK(10, 8)
#define INTERFACE_DISABLED	MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED
#define INTERFACE_RESETTING	7

/* Linux's own driver waits as long for the counter. */
#define STILL_SECONDS		6
#define STILL_SECONDS_IN_ERROR	2
#define CHIP_RESET_US		(2 * USEC_PER_SEC)

#define SYNDROME(name)		MLX5_INITIAL_SEG_HEALTH_SYNDROME_##name

static const char *syndrome_text(u8 syndrome)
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

static u32 interface_state(struct cx5_function *fn)
{
	return FIELD_GET(INTERFACE, ioread32be(&fn->segment->cmdq_addr_l_sz));
}

static bool asks_for_reset(struct cx5_function *fn)
{
	struct health_buffer __iomem *buffer = &fn->segment->health;

	return ioread8(&buffer->synd) && interface_state(fn) != INTERFACE_RESETTING &&
	       ioread8(&buffer->rfr_severity) & BIT(MLX5_RFR_BIT_OFFSET);
}

/* Firmware that reports an error and runs on is left running. */
static void judge_syndrome(struct cx5_function *fn, u8 syndrome)
{
	struct health_buffer __iomem *buffer = &fn->segment->health;
	bool fatal = fn->pulse.still >= STILL_SECONDS_IN_ERROR || asks_for_reset(fn);
	struct cx_dev *cx = &fn->dev.cx;
	char text[CX_REASON_LEN];

	if (!fatal && (fn->pulse.moved < 2 || syndrome == fn->pulse.syndrome))
		return;

	fn->pulse.syndrome = syndrome;
	cx_health_keep_report(cx, buffer, sizeof(*buffer) / sizeof(u32));
	snprintf(text, sizeof(text), "firmware reports %s (syndrome %#x, extended %#x)",
		 syndrome_text(syndrome), syndrome, ioread16be(&buffer->ext_synd));
	if (fatal)
		cx_fail(cx, "%s", text);
	else
		cx_warn_limited(cx, "%s, and runs on\n", text);
}

/*
 * Linux's own driver runs on when only the counter stops, so a card may do that
 * and be well. Any answer will do; the lack of one fails the function.
 */
static void ask_for_sign_of_life(struct cx5_function *fn)
{
	u32 in[MLX5_ST_SZ_DW(nop_in)] = {};
	struct cx_dev *cx = &fn->dev.cx;

	if (fn->pulse.still == STILL_SECONDS)
		cx_warn_limited(cx, "firmware's health counter has stood still for %u s\n",
				STILL_SECONDS);
	/* Bring-up and teardown have commands of their own, which may take longer. */
	if (READ_ONCE(cx->state) != CX_UP)
		return;
	MLX5_SET(nop_in, in, opcode, MLX5_CMD_OP_NOP);
	cx5_command(&fn->dev, in, sizeof(in));
}

void cx5_check_health(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);
	u32 counter = ioread32be(&fn->segment->health_counter);
	u8 syndrome = ioread8(&fn->segment->health.synd);
	/* Last, so that it vouches for the reads before it. */
	u32 queue = ioread32be(&fn->segment->cmdq_addr_l_sz);
	struct cx5_pulse *pulse = &fn->pulse;

	pulse->still = counter == pulse->counter ? pulse->still + 1 : 0;
	pulse->moved = syndrome && !pulse->still ? pulse->moved + 1 : 0;
	pulse->counter = counter;

	if (PCI_POSSIBLE_ERROR(queue))
		cx_fail(cx, "its registers read as all ones");
	else if (FIELD_GET(INTERFACE, queue) == INTERFACE_DISABLED ||
		 FIELD_GET(INTERFACE, queue) == INTERFACE_RESETTING)
		cx_fail(cx, "firmware or another function has reset it");
	else if (syndrome)
		judge_syndrome(fn, syndrome);
	else if (pulse->still && pulse->still % STILL_SECONDS == 0)
		ask_for_sign_of_life(fn);
	else
		pulse->syndrome = 0;
}

/* Every function hears firmware ask. A semaphore lets one of them answer. */
static void reset_chip(struct cx5_function *fn)
{
	struct mlx5_init_seg __iomem *segment = fn->segment;
	struct cx_dev *cx = &fn->dev.cx;
	u32 word;

	if (!(ioread32be(&segment->initializing) & BIT(MLX5_FW_RESET_SUPPORTED_OFFSET)) ||
	    !cx5_reset_semaphore(cx, true))
		return;
	/* The last holder may have done it. */
	if (asks_for_reset(fn)) {
		cx_info(cx, "resetting the whole card, as firmware asks\n");
		word = ioread32be(&segment->cmdq_addr_l_sz) & QUEUE_ADDRESS;
		iowrite32be(word | FIELD_PREP(INTERFACE, INTERFACE_RESETTING),
			    &segment->cmdq_addr_l_sz);
		/* If it takes longer, bring-up waits for it. */
		read_poll_timeout(interface_state, word, word == INTERFACE_DISABLED,
				  20 * USEC_PER_MSEC, CHIP_RESET_US, true, fn);
	}
	cx5_reset_semaphore(cx, false);
}

/*
 * A function-level reset drops all of our objects and pages, and spares the
 * other functions. A card that has none drops them with its command queue.
 */
static void reset(struct cx_dev *cx)
{
	if (!cx_pci_present(cx))
		return;
	if (asks_for_reset(to_function(cx)))
		reset_chip(to_function(cx));
	pcie_reset_flr(cx->pdev, PCI_RESET_DO_RESET);
	cx_pci_restore(cx);
	cx->needs_reset = false;
	cx->was_reset = true;
}

int cx5_reset_start(struct cx_dev *cx)
{
	if (cx->needs_reset || asks_for_reset(to_function(cx)))
		reset(cx);
	return 0;
}

/* Whoever binds the function next will allow DMA again. */
void cx5_reset_stop(struct cx_dev *cx)
{
	cx->was_reset = false;
	if (cx->needs_reset)
		reset(cx);
}

int cx5_await_firmware(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);

	if (cx5_firmware_ready(fn) && interface_state(fn) != INTERFACE_RESETTING)
		return 0;
	/* A reset of the chip may have taken the BARs with it. */
	if (PCI_POSSIBLE_ERROR(ioread32be(&fn->segment->initializing)) && cx_pci_present(cx))
		cx_pci_restore(cx);
	cx_refuse(cx, "it is still initializing; if that lasts for minutes, power-cycle the host");
	return -EPROBE_DEFER;
}
