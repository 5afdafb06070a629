// SPDX-License-Identifier: GPL-2.0
/*
 * The gateway in the vendor capability, by which tools and drivers read the
 * chip's own registers (CR space). Only the hardware ID is there to be read.
 * Another space holds the semaphore by which functions agree who resets the chip.
 */
#include "hca.h"
#include "pci/pci.h"

enum gateway_register {
	GATEWAY_CONTROL		= 0x04,
	GATEWAY_COUNTER		= 0x08,
	GATEWAY_SEMAPHORE	= 0x0c,
	GATEWAY_ADDRESS		= 0x10,
	GATEWAY_DATA		= 0x14,
};

#define SPACE_CR		2
#define SPACE_SEMAPHORES	0xa
#define SPACE_SUPPORTED		BIT(29)
/* Software clears it to read, and the card sets it when the data is there. */
#define ADDRESS_FLAG		BIT(31)
#define CR_HARDWARE_ID		0xf0014
#define CR_LOCKED		0xbad0cafe
#define RESET_SEMAPHORE		0x20

static bool has_space(u32 space)
{
	return space == SPACE_CR || space == SPACE_SEMAPHORES;
}

u32 mlx5_gateway_read(struct card *card, unsigned int offset)
{
	struct gateway *gateway = &((struct hca *)card->firmware)->gateway;

	if (!pci_vendor_capability(card))
		return 0;

	switch (offset - pci_vendor_capability(card)) {
	case GATEWAY_CONTROL:
		return gateway->space | (has_space(gateway->space) ? SPACE_SUPPORTED : 0);
	case GATEWAY_COUNTER:
		return ++gateway->counter;
	case GATEWAY_SEMAPHORE:
		return gateway->semaphore;
	case GATEWAY_ADDRESS:
		return gateway->address;
	case GATEWAY_DATA:
		return gateway->data;
	default:
		return 0;
	}
}

/* Writing takes it only if it is free, and anyone may free it. */
static void access_reset_semaphore(struct hca *hca, bool write)
{
	struct card *sibling = hca->card->sibling;

	if (!write)
		hca->gateway.data = hca->reset_semaphore;
	else if (!hca->reset_semaphore || !hca->gateway.data)
		hca->reset_semaphore = hca->gateway.data;
	if (sibling)
		((struct hca *)sibling->firmware)->reset_semaphore = hca->reset_semaphore;
}

static void access_space(struct hca *hca, u32 address)
{
	struct gateway *gateway = &hca->gateway;

	gateway->address = address ^ ADDRESS_FLAG;
	if (gateway->space == SPACE_SEMAPHORES && (address & ~ADDRESS_FLAG) == RESET_SEMAPHORE) {
		access_reset_semaphore(hca, address & ADDRESS_FLAG);
		return;
	}

	gateway->data = 0;
	if (gateway->space != SPACE_CR || address != CR_HARDWARE_ID)
		card_violation(hca->card, "gateway: unknown access %#x to space %u", address,
			       gateway->space);
	else if (hca_setting(hca, "firmware.gateway_locked"))
		gateway->data = CR_LOCKED;
	else
		gateway->data = hca->card->hardware_id;
}

void mlx5_gateway_write(struct card *card, unsigned int offset, u32 value)
{
	unsigned int place = offset - pci_vendor_capability(card);
	struct hca *hca = card->firmware;
	struct gateway *gateway = &hca->gateway;

	if (!pci_vendor_capability(card) || place < GATEWAY_CONTROL || place > GATEWAY_DATA)
		return;

	if (place == GATEWAY_SEMAPHORE) {
		if (!gateway->semaphore || !value)
			gateway->semaphore = value;
	} else if (!gateway->semaphore) {
		card_violation(card, "gateway: register %#x was written without the semaphore",
			       place);
	} else if (place == GATEWAY_CONTROL) {
		gateway->space = value & 0xffff;
	} else if (place == GATEWAY_ADDRESS) {
		access_space(hca, value);
	} else if (place == GATEWAY_DATA) {
		gateway->data = value;
	}
}
