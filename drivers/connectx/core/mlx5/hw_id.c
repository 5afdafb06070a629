// SPDX-License-Identifier: GPL-2.0
/*
 * The hardware ID lives in the chip's register space, which a physical function
 * reaches through a gateway in its vendor capability. Management tools share
 * the gateway, and a secured card closes it. The ID is only information, so any
 * obstacle means doing without.
 */
#include <linux/bitfield.h>

#include "function.h"

#define GATE_CONTROL		0x04
#define   CONTROL_SPACE		GENMASK(15, 0)
#define   CONTROL_SPACE_EXISTS	GENMASK(31, 29)
#define GATE_TICKET		0x08
#define GATE_HOLDER		0x0c
#define GATE_ADDRESS		0x10
#define   ADDRESS_READ_DONE	BIT(31)
#define GATE_DATA		0x14
#define GATE_SIZE		0x18

#define SPACE_REGISTERS		2
#define HW_ID_REGISTER		0xf0014
#define GATE_TIMEOUT_MS		10

/* What a closed gateway reads: 0xbad0cafe, 0xbadacce5 and their like. */
#define IS_CLOSED(word)		((word) >> 20 == 0xbad || (word) == U32_MAX)

static u32 gate_read(struct pci_dev *pdev, int where)
{
	u32 value;

	return pci_read_config_dword(pdev, where, &value) ? U32_MAX : value;
}

static bool gate_take(struct pci_dev *pdev, int gate)
{
	u32 ticket;

	if (gate_read(pdev, gate + GATE_HOLDER))
		return false;
	ticket = gate_read(pdev, gate + GATE_TICKET);
	pci_write_config_dword(pdev, gate + GATE_HOLDER, ticket);
	return ticket && gate_read(pdev, gate + GATE_HOLDER) == ticket;
}

static u32 read_id(struct cx_dev *cx, int gate)
{
	struct pci_dev *pdev = cx->pdev;
	u32 control = gate_read(pdev, gate + GATE_CONTROL);

	u32p_replace_bits(&control, SPACE_REGISTERS, CONTROL_SPACE);
	pci_write_config_dword(pdev, gate + GATE_CONTROL, control);
	if (!(gate_read(pdev, gate + GATE_CONTROL) & CONTROL_SPACE_EXISTS))
		return 0;

	pci_write_config_dword(pdev, gate + GATE_ADDRESS, HW_ID_REGISTER);
	if (cx_poll(cx, gate_read(pdev, gate + GATE_ADDRESS) & ADDRESS_READ_DONE,
		    100, GATE_TIMEOUT_MS))
		return 0;
	return gate_read(pdev, gate + GATE_DATA);
}

int cx5_hw_id_read(struct cx_dev *cx)
{
	struct pci_dev *pdev = cx->pdev;
	int gate = pci_find_capability(pdev, PCI_CAP_ID_VNDR);
	u32 word = 0;

	/* The capability's length is the third byte of its header. */
	if (cx->id->vf || !gate || (u8)(gate_read(pdev, gate) >> 16) < GATE_SIZE)
		return 0;

	pci_cfg_access_lock(pdev);
	if (!cx_poll(cx, gate_take(pdev, gate), 1000, GATE_TIMEOUT_MS)) {
		word = read_id(cx, gate);
		pci_write_config_dword(pdev, gate + GATE_HOLDER, 0);
	}
	pci_cfg_access_unlock(pdev);

	if (word && !IS_CLOSED(word))
		cx_set_hw_id(cx, word);
	return 0;
}
