// SPDX-License-Identifier: GPL-2.0
/* The initialisation segment: the registers at the start of BAR0. */
#include "fault/fault.h"
#include "hca.h"
#include "pci/pci.h"

enum segment_register {
	FIRMWARE_VERSION	= 0x0000,
	INTERFACE_VERSION	= 0x0004,
	QUEUE_HIGH		= 0x0010,
	QUEUE_LOW		= 0x0014,
	COMMAND_DOORBELL	= 0x0018,
	INITIALIZING		= 0x01fc,
	HEALTH_BUFFER		= 0x0200,
	HEALTH_BUFFER_LAST	= 0x023c,
	COMMAND_TIMEOUT		= 0x0ff8,
	QUEUE_INIT_TIMEOUT	= 0x0ffc,
	CLOCK_HIGH		= 0x1000,
	CLOCK_LOW		= 0x1004,
	HEALTH_COUNTER		= 0x1010,
};

#define STILL_INITIALIZING	BIT(31)
#define CHIP_RESET_SUPPORTED	BIT(30)
#define NIC_INTERFACE_SUPPORTED	BIT(24)
#define EMBEDDED_CPU		BIT(23)
#define TIMEOUT_IN_SECONDS	BIT(29)
#define HEALTH_TICK_US		1000

u64 mlx5_clock(const struct hca *hca)
{
	u64 khz = CAP(hca, device_frequency_khz), now = g_get_monotonic_time();

	return now / 1000 * khz + now % 1000 * khz / 1000;
}

void mlx5_segment_reset(struct hca *hca)
{
	hca->segment = (struct init_segment){
		.ready_at = g_get_monotonic_time() +
			    hca_setting(hca, "firmware.initializing_ms") * 1000,
	};
}

static bool is_initializing(struct hca *hca)
{
	return (!hca->enabled && fault_is_initializing(hca->card)) ||
	       (hca->card->physical && !hca->managed.enabled) ||
	       g_get_monotonic_time() < hca->segment.ready_at;
}

static u32 read_initializing(struct hca *hca)
{
	const struct card *physical = hca->card->physical;
	u32 offers = NIC_INTERFACE_SUPPORTED | (hca_is_embedded(hca) ? EMBEDDED_CPU : 0) |
		     (pci_is_virtual(hca->card) ? 0 : CHIP_RESET_SUPPORTED);

	if (is_initializing(hca) || (physical && physical->condition > CARD_FENCED))
		return STILL_INITIALIZING | offers;
	hca->queue.seen_ready = true;
	return offers;
}

static u32 read_queue_low(const struct hca *hca)
{
	return (u32)hca->queue.address | hca->segment.nic_interface << 8 |
	       hca_setting(hca, "firmware.log_cmdq_size") << 4 |
	       hca_setting(hca, "firmware.log_cmdq_stride");
}

u32 mlx5_segment_read(struct hca *hca, u64 offset)
{
	const struct card *card = hca->card;

	switch (offset) {
	case FIRMWARE_VERSION:
		return (u32)card->version.minor << 16 | card->version.major;
	case INTERFACE_VERSION:
		return hca_setting(hca, "firmware.command_interface") << 16 |
		       card->version.subminor;
	case QUEUE_HIGH:
		return hca->segment.queue_high;
	case QUEUE_LOW:
		return read_queue_low(hca);
	case INITIALIZING:
		return read_initializing(hca);
	case HEALTH_BUFFER ... HEALTH_BUFFER_LAST:
		return mlx5_health_read(hca, offset - HEALTH_BUFFER);
	case COMMAND_TIMEOUT:
		return CAP(hca, dtor) ? TIMEOUT_IN_SECONDS | 60 : 0;
	case QUEUE_INIT_TIMEOUT:
		return CAP(hca, dtor) ? TIMEOUT_IN_SECONDS | 2 : 0;
	case CLOCK_HIGH:
		return mlx5_clock(hca) >> 32;
	case CLOCK_LOW:
		return mlx5_clock(hca);
	case HEALTH_COUNTER:
		return fault_health_time(card) / HEALTH_TICK_US & 0xffffff;
	default:
		return 0;
	}
}

/*
 * Whatever live firmware finds in this register, the function starts afresh.
 * That is how a driver takes over one that a boot ROM or a crashed kernel left
 * running. Only the reset of the chip needs no firmware.
 */
static void write_queue_low(struct hca *hca, u32 value)
{
	u8 nic_interface = value >> 8 & 7;
	bool expected = hca->fast_teardown;

	if (nic_interface == MLX5_INITIAL_SEG_NIC_INTERFACE_SW_RESET &&
	    !pci_is_virtual(hca->card)) {
		card_restart_chip(hca->card, true);
		return;
	}
	if (hca->card->condition > CARD_FENCED) {
		card_excuse(hca->card);
		return;
	}

	mlx5_halt(hca);
	mlx5_cmdq_reset(hca);
	hca->segment.nic_interface = MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED;

	switch (nic_interface) {
	case MLX5_INITIAL_SEG_NIC_INTERFACE_FULL_DRIVER:
		hca->card->excusing = false;
		if (value & 0xfff)
			card_violation(hca->card, "the command queue is not aligned to 4 KiB");
		hca->queue.address = (u64)hca->segment.queue_high << 32 | (value & ~0xfffU);
		hca->segment.nic_interface = nic_interface;
		break;
	case MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED:
		/* Used as a reset, this leaves a ConnectX-5 hanging in ENABLE_HCA. */
		if (!expected)
			card_violation(hca->card, "disabled with no fast teardown prepared");
		break;
	default:
		card_violation(hca->card, "the queue's address %#x selects NIC interface %u",
			       value, nic_interface);
	}
}

void mlx5_segment_write(struct hca *hca, u64 offset, u32 value)
{
	if (is_initializing(hca)) {
		card_violation(hca->card, "write to register %#lx while firmware is initialising",
			       offset);
		return;
	}

	switch (offset) {
	case QUEUE_HIGH:
		hca->segment.queue_high = value;
		break;
	case QUEUE_LOW:
		write_queue_low(hca, value);
		break;
	case COMMAND_DOORBELL:
		mlx5_cmdq_doorbell(hca, value);
		break;
	default:
		card_violation(hca->card, "write to the read-only register %#lx", offset);
	}
}
