// SPDX-License-Identifier: GPL-2.0
/* What the initialization segment says of firmware's health, and the resets. */
#include <linux/bitfield.h>
#include <linux/crash_dump.h>

#include "function.h"

/* In cmdq_addr_l_sz. */
#define QUEUE_ADDRESS		GENMASK(31, 12)
#define INTERFACE		GENMASK(10, 8)
#define INTERFACE_DISABLED	MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED
#define INTERFACE_RESETTING	7

/* Linux's own driver waits as long for the counter. */
#define STILL_SECONDS		6
#define CHIP_RESET_US		(2 * USEC_PER_SEC)
/* rdma-core relies on the counter moving within this time. */
#define RESTART_US		(3 * USEC_PER_SEC)
#define RESET_POLL_US		(20 * USEC_PER_MSEC)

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

static void cx_mlx5_describe_syndrome(struct cx5_function *fn, char text[CX_REASON_LEN])
{
	struct health_buffer __iomem *buffer = &fn->segment->health;
	u8 syndrome = ioread8(&buffer->synd);

	cx_health_keep_report(&fn->dev.cx, buffer, sizeof(*buffer) / sizeof(u32));
	snprintf(text, CX_REASON_LEN, "firmware reports %s (syndrome %#x, extended %#x)",
		 syndrome_text(syndrome), syndrome, ioread16be(&buffer->ext_synd));
}

void cx_mlx5_fail_unanswered(struct cx5_function *fn, u16 opcode)
{
	char text[CX_REASON_LEN] = "firmware";
	struct cx_dev *cx = &fn->dev.cx;
	bool reported = !cx_dead(cx) && READ_ONCE(fn->pulse.syndrome);

	if (reported)
		cx_mlx5_describe_syndrome(fn, text);
	cx_fail(cx, "%s%s did not answer %s (%#x)", text, reported ? " and" : "",
		cx5_command_name(opcode), opcode);
}

/*
 * All functions of a card share the health buffer, and only a reset of the chip
 * clears it. So a syndrome alone is no reason to reset ours.
 */
static void cx_mlx5_judge_syndrome(struct cx5_function *fn, u8 syndrome)
{
	bool is_new = syndrome && syndrome != fn->pulse.syndrome;
	bool fatal = syndrome && asks_for_reset(fn);
	struct cx_dev *cx = &fn->dev.cx;
	char text[CX_REASON_LEN];

	WRITE_ONCE(fn->pulse.syndrome, syndrome);
	if (!fatal && !is_new)
		return;

	cx_mlx5_describe_syndrome(fn, text);
	if (fatal) {
		cx_fail(cx, "%s", text);
		return;
	}
	cx_warn_limited(cx, "%s; it runs on while it answers\n", text);
	/* Some syndromes are about an event queue, and none says whose. */
	cx_mlx5_eqs_suspect_all(fn);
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

static void cx_mlx5_judge_counter(struct cx5_function *fn, u32 counter)
{
	struct cx5_pulse *pulse = &fn->pulse;

	WRITE_ONCE(pulse->still, counter == pulse->counter ? pulse->still + 1 : 0);
	pulse->counter = counter;

	if (!pulse->still)
		cx_note_pulse(&fn->dev.cx);
	else if (pulse->still % STILL_SECONDS == 0 || (pulse->still == 1 && pulse->syndrome))
		ask_for_sign_of_life(fn);
}

void cx5_check_health(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);
	u32 counter = ioread32be(&fn->segment->health_counter);
	u8 syndrome = ioread8(&fn->segment->health.synd);
	/* Last, so that it vouches for the reads before it. */
	u32 queue = ioread32be(&fn->segment->cmdq_addr_l_sz);

	if (PCI_POSSIBLE_ERROR(queue)) {
		cx_fail(cx, "its registers read as all ones");
		return;
	}
	if (FIELD_GET(INTERFACE, queue) == INTERFACE_DISABLED ||
	    FIELD_GET(INTERFACE, queue) == INTERFACE_RESETTING) {
		cx_fail(cx, "firmware or another function has reset it");
		return;
	}

	cx_mlx5_judge_syndrome(fn, syndrome);
	cx_mlx5_judge_counter(fn, counter);
	/* Not before a NOP has been answered: a query would wait much longer. */
	if (READ_ONCE(cx->state) == CX_UP &&
	    (!fn->pulse.still || fn->pulse.still >= STILL_SECONDS))
		cx_mlx5_eqs_check(fn);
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
				  RESET_POLL_US, CHIP_RESET_US, true, fn);
	}
	cx5_reset_semaphore(cx, false);
}

/* Whether firmware has no command queue, and so no object or page of any driver. */
static bool cx_mlx5_is_unused(struct cx5_function *fn)
{
	u32 queue = ioread32be(&fn->segment->cmdq_addr_l_sz);

	if (FIELD_GET(INTERFACE, queue) == INTERFACE_DISABLED)
		return true;
	return !(queue & QUEUE_ADDRESS) && !ioread32be(&fn->segment->cmdq_addr_h);
}

/* True if it took effect, which the PCI core does not check. It spares the other functions. */
static bool cx_mlx5_flr(struct cx_dev *cx)
{
	int err = pcie_reset_flr(cx->pdev, PCI_RESET_DO_RESET);
	u16 command;

	pci_read_config_word(cx->pdev, PCI_COMMAND, &command);
	cx_pci_restore(cx);
	return !err && !(command & PCI_COMMAND_MEMORY);
}

/*
 * Firmware also drops all that a function holds when it is given a command queue,
 * and the old one will do, as no doorbell is rung. Frozen firmware looks ready and
 * has done nothing, so the health counter must move afterwards.
 */
static bool cx_mlx5_restart(struct cx5_function *fn)
{
	struct mlx5_init_seg __iomem *segment = fn->segment;
	u32 before, counter;
	bool ready;

	if (!cx5_firmware_ready(fn) || interface_state(fn) == INTERFACE_RESETTING)
		return false;
	iowrite32be(ioread32be(&segment->cmdq_addr_h), &segment->cmdq_addr_h);
	iowrite32be(ioread32be(&segment->cmdq_addr_l_sz) & QUEUE_ADDRESS,
		    &segment->cmdq_addr_l_sz);
	if (read_poll_timeout(cx5_firmware_ready, ready, ready, RESET_POLL_US, RESTART_US,
			      true, fn))
		return false;

	before = ioread32be(&segment->health_counter);
	return !read_poll_timeout(ioread32be, counter,
				  counter != before && !PCI_POSSIBLE_ERROR(counter),
				  RESET_POLL_US, RESTART_US, true, &segment->health_counter);
}

/* Clears cx->needs_reset only once the card has let go of the host's memory. */
static void reset(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);

	if (!cx_pci_present(cx))
		return;
	pci_clear_master(cx->pdev);
	if (asks_for_reset(fn))
		reset_chip(fn);
	if (!cx_mlx5_flr(cx) && !cx_mlx5_is_unused(fn) && !cx_mlx5_restart(fn))
		return;
	cx->needs_reset = false;
	cx->was_reset = true;
}

/*
 * A crashed kernel leaves its queues and keys at work. So may an earlier driver
 * that had no function-level reset to stop them with.
 */
static bool cx_mlx5_may_be_running(struct cx5_function *fn)
{
	if (fn->dev.cx.was_reset || cx_mlx5_is_unused(fn))
		return false;
	return is_kdump_kernel() || pcie_reset_flr(fn->dev.cx.pdev, PCI_RESET_PROBE);
}

int cx5_reset_start(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);
	int err;

	if (asks_for_reset(fn) || cx_mlx5_may_be_running(fn))
		cx->needs_reset = true;
	if (cx->needs_reset)
		reset(cx);
	if (!cx->needs_reset)
		return 0;

	err = cx5_await_firmware(cx);
	if (err)
		return err;
	return cx_refuse(cx, "no function-level reset took effect and firmware shows no life, so it may still write to freed memory; reset its bus, or power-cycle the host");
}

/* Whoever binds the function next will allow DMA again. */
void cx5_reset_stop(struct cx_dev *cx)
{
	cx->was_reset = false;
	if (cx->needs_reset)
		reset(cx);
	if (cx->needs_reset && cx_pci_present(cx))
		cx_warn(cx, "it could not be reset, and is not safe for any driver until it is\n");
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
