// SPDX-License-Identifier: GPL-2.0
/*
 * What the driver can read and write. BAR 0 is the chip's own register space,
 * in which a stray access can wedge a real card. BAR 2 holds the doorbell pages
 * (UARs), then a BlueFlame page for each; processes map those, so whatever is
 * written there in error is only counted.
 */
#include "fault/fault.h"
#include "pci/pci.h"
#include "sriov.h"

#define REGISTER_BAR		0
#define HCR			0x80680
#define OWNERSHIP		0x8069c
#define RESET			0xf0010
#define HARDWARE_ID		0xf0014
#define SEMAPHORE		0xf03fc

#define SEND_DOORBELL		0x14
#define CQ_DOORBELL		0x20
#define EQ_DOORBELLS		0x800
#define EQ_DOORBELL_STRIDE	8
#define EQS_PER_UAR		4
#define BLUEFLAME_QPN		4

/* A window from configuration space onto the registers. */
#define GATEWAY_ADDRESS		0x58
#define GATEWAY_DATA		0x5c

/* Whether an access is to the first @dwords of a place that QUERY_FW names. */
#define IS_AT(hca, place, bar, offset, dwords)				\
	is_within(bar, offset, 2 * GET(fw, (hca)->fw, place##_bar),	\
		  GET(fw, (hca)->fw, place##_offset), dwords)

/* The channel has two words for each function. */
#define IS_CHANNEL(hca, bar, offset) \
	((hca)->has_virtuals && IS_AT(hca, comm_channel, bar, offset, 2 * MAX_FUNCTIONS))

static bool is_within(unsigned int bar, u64 offset, unsigned int its_bar, u64 start, u64 dwords)
{
	return bar == its_bar && offset >= start && (offset - start) / 4 < dwords;
}

u64 mlx4_clock(const struct mlx4 *hca)
{
	return g_get_monotonic_time() * hca->clock_mhz;
}

/* Reading a free semaphore takes it. */
static u32 take(bool *semaphore)
{
	bool was_taken = *semaphore;

	*semaphore = true;
	return was_taken;
}

/* The first byte of the error buffer says what kind of error it was. */
static u32 error_syndrome(const struct mlx4 *hca)
{
	return hca->chip.error_syndrome ?: (u32)fault_fatal_error(hca->card).syndrome << 24;
}

static u32 read_register(struct mlx4 *hca, unsigned int bar, u64 offset)
{
	if (is_within(bar, offset, REGISTER_BAR, HCR, hcr_SIZE / 4))
		return get_be32(&hca->chip.hcr[offset - HCR]);
	if (IS_AT(hca, error_buffer, bar, offset, GET(fw, hca->fw, error_buffer_size)))
		return IS_AT(hca, error_buffer, bar, offset, 1) ? error_syndrome(hca) : 0;
	if (CAP(hca, timestamps) && IS_AT(hca, clock, bar, offset, 2))
		return mlx4_clock(hca) >> (IS_AT(hca, clock, bar, offset, 1) ? 32 : 0);
	if (IS_CHANNEL(hca, bar, offset))
		return mlx4_read_channels(hca, offset - GET(fw, hca->fw, comm_channel_offset));
	if (bar != REGISTER_BAR)
		return 0;

	switch (offset) {
	case OWNERSHIP:
		return take(&hca->owned);
	case SEMAPHORE:
		hca->chip.semaphore_taken_at = g_get_monotonic_time();
		return take(&hca->chip.semaphore);
	case HARDWARE_ID:
		return hca->card->hardware_id;
	}
	card_violation(hca->card, "read of the unknown register %#" PRIx64, offset);
	return 0;
}

static bool loses_reset(struct mlx4 *hca)
{
	u32 earlier = hca->resets_asked++;

	return earlier < 32 &&
	       profile_number(hca->card->profile, "firmware.lost_resets") & BIT_ULL(earlier);
}

static void write_reset(struct mlx4 *hca, u32 value)
{
	int64_t duration = profile_number(hca->card->profile, "firmware.reset_time_ms") * 1000;
	/*
	 * This write is posted, so on a busy host it arrives late. The read of the
	 * semaphore just before it was not, and tells when the driver began to wait.
	 */
	int64_t began = hca->chip.semaphore_taken_at;

	if (value != 1) {
		card_violation(hca->card, "%#x was written to the reset register", value);
		return;
	}
	if (!hca->chip.semaphore) {
		card_violation(hca->card, "the chip was reset without taking its semaphore");
		began = g_get_monotonic_time();
	}
	if (loses_reset(hca))
		return;
	card_restart_chip(hca->card, true);
	hca->chip.ready_at = began + duration;
	/* The time for which a fault loses commands runs from here too. */
	fault_is_initializing(hca->card);
}

static void write_register(struct mlx4 *hca, u64 offset, u32 value)
{
	if (offset >= HCR && offset < HCR + hcr_SIZE)
		mlx4_write_hcr(hca, offset - HCR, value);
	else if (offset == OWNERSHIP)
		hca->owned = value;
	else if (offset == SEMAPHORE)
		hca->chip.semaphore = value;
	else if (offset == RESET)
		write_reset(hca, value);
	else
		card_violation(hca->card, "write to the unknown register %#" PRIx64, offset);
}

/* The register has 64 bits, one for each pin. */
static void clear_interrupt(struct mlx4 *hca, bool high_half, u32 value)
{
	u64 pin = profile_number(hca->card->profile, "firmware.inta_pin");

	if ((u64)value << (high_half ? 32 : 0) & BIT_ULL(pin))
		pci_set_intx(hca->card, false);
}

static bool write_uar(struct function *function, u32 uar, u64 offset, u32 value)
{
	u64 eq_slot = (offset - EQ_DOORBELLS) / EQ_DOORBELL_STRIDE;
	u8 doorbell[cq_doorbell_SIZE];

	switch (offset) {
	case SEND_DOORBELL:
		return mlx4_send_doorbell(function, uar, value >> 8);
	case CQ_DOORBELL:
		function->cq_doorbell = value;
		return true;
	case CQ_DOORBELL + 4:
		put_be32(doorbell, function->cq_doorbell);
		put_be32(doorbell + 4, value);
		return mlx4_cq_doorbell(function, uar, doorbell);
	}
	if (eq_slot >= EQS_PER_UAR || offset % EQ_DOORBELL_STRIDE)
		return false;
	return mlx4_eq_doorbell(function, uar * EQS_PER_UAR + eq_slot, value);
}

/*
 * Each register has two buffers, used in turn. The WQE that is copied to one is
 * also in its queue, and a card is free to take it from there, as this one does.
 */
static bool write_blueflame(struct function *function, u32 uar, u64 offset, u32 value)
{
	const struct mlx4 *hca = function->hca;
	u64 buffer_mask = power_of_two(CAP(hca, log_bf_reg_size)) / 2 - 1;

	if (!CAP(hca, bf))
		return false;
	return (offset & buffer_mask) != BLUEFLAME_QPN ||
	       mlx4_send_doorbell(function, uar, value >> 8);
}

static bool ring(struct function *function, u64 offset, u32 value)
{
	const struct mlx4 *hca = function->hca;
	unsigned int shift = ICM_PAGE_SHIFT + GET(init_hca, hca->setup, log_uar_page_size);
	u64 blueflame = power_of_two(20 + CAP(hca, uar_sz));
	u64 within = offset % BIT_ULL(shift);

	if (offset < blueflame)
		return write_uar(function, offset >> shift, within, value);
	return write_blueflame(function, (offset - blueflame) >> shift, within, value);
}

void mlx4_write_doorbell(struct function *function, u64 offset, u32 value)
{
	if (function->hca->card->fenced || mlx4_is_gone(function) || !ring(function, offset, value))
		function->hca->ignored_doorbells++;
}

static bool is_whole_dwords(struct mlx4 *hca, unsigned int bar, u64 offset, size_t size)
{
	if (offset % 4 == 0 && size % 4 == 0)
		return true;
	if (bar == REGISTER_BAR)
		card_violation(hca->card, "an access of %zu bytes to the register %#" PRIx64, size,
			       offset);
	return false;
}

void mlx4_bar_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t size)
{
	struct mlx4 *hca = card->firmware;

	if (!is_whole_dwords(hca, bar, offset, size))
		return;
	for (size_t done = 0; done < size; done += 4)
		put_be32(data + done, read_register(hca, bar, offset + done));
}

static void write_dword(struct mlx4 *hca, unsigned int bar, u64 offset, u32 value)
{
	if (IS_AT(hca, clear_int, bar, offset, 2))
		clear_interrupt(hca, IS_AT(hca, clear_int, bar, offset, 1), value);
	else if (IS_CHANNEL(hca, bar, offset))
		mlx4_write_channels(hca, offset - GET(fw, hca->fw, comm_channel_offset), value);
	else if (bar == REGISTER_BAR)
		write_register(hca, offset, value);
	else
		mlx4_write_doorbell(&hca->physical, offset, value);
}

void mlx4_bar_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t size)
{
	struct mlx4 *hca = card->firmware;

	if (!is_whole_dwords(hca, bar, offset, size))
		return;
	for (size_t done = 0; done < size; done += 4)
		write_dword(hca, bar, offset + done, get_be32(data + done));
}

/* Of the gateway, only what tools use to identify a card is modelled. */
u32 mlx4_config_read(struct card *card, unsigned int offset)
{
	struct mlx4 *hca = card->firmware;

	if (offset == GATEWAY_DATA && hca->chip.gateway_address == HARDWARE_ID)
		return card->hardware_id;
	return offset == GATEWAY_ADDRESS ? hca->chip.gateway_address : 0;
}

void mlx4_config_write(struct card *card, unsigned int offset, u32 value)
{
	struct mlx4 *hca = card->firmware;

	if (offset == GATEWAY_ADDRESS)
		hca->chip.gateway_address = value;
	else if (offset == GATEWAY_DATA)
		card_violation(card, "the register %#x was written through configuration space",
			       hca->chip.gateway_address);
}
