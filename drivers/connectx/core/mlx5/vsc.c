// SPDX-License-Identifier: GPL-2.0
/*
 * A physical function reaches the chip's own address spaces through a gateway in
 * its vendor capability. Management tools share the gateway, and a secured card
 * closes it. Nothing there is vital, so any obstacle means doing without.
 */
#include <linux/bitfield.h>

#include "priv.h"

#define GATE_CONTROL		0x04
#define   CONTROL_SPACE		GENMASK(15, 0)
#define   CONTROL_SPACE_EXISTS	GENMASK(31, 29)
#define GATE_TICKET		0x08
#define GATE_HOLDER		0x0c
#define GATE_ADDRESS		0x10
#define   ADDRESS_WRITE		BIT(31)	/* the card flips it when done */
#define GATE_DATA		0x14
#define GATE_SIZE		0x18

#define SPACE_REGISTERS		2
#define HW_ID_REGISTER		0xf0014
#define SPACE_SEMAPHORES	10
#define RESET_SEMAPHORE		0x20
#define GATE_TIMEOUT_US		10000

/* What a closed gateway reads: 0xbad0cafe, 0xbadacce5 and their like. */
#define IS_CLOSED(word)		((word) >> 20 == 0xbad || (word) == U32_MAX)

static u32 cx_mlx5_vsc_read(struct pci_dev *pdev, int where)
{
	u32 value;

	return pci_read_config_dword(pdev, where, &value) ? U32_MAX : value;
}

static bool cx_mlx5_vsc_take(struct pci_dev *pdev, int gate)
{
	u32 ticket;

	if (cx_mlx5_vsc_read(pdev, gate + GATE_HOLDER))
		return false;
	ticket = cx_mlx5_vsc_read(pdev, gate + GATE_TICKET);
	pci_write_config_dword(pdev, gate + GATE_HOLDER, ticket);
	return ticket && cx_mlx5_vsc_read(pdev, gate + GATE_HOLDER) == ticket;
}

static void cx_mlx5_vsc_close(struct pci_dev *pdev, int gate)
{
	pci_write_config_dword(pdev, gate + GATE_HOLDER, 0);
	pci_cfg_access_unlock(pdev);
}

/* Returns the gateway's place, or 0. Its waits must also work on a dead card. */
static int cx_mlx5_vsc_open(struct cx_dev *dev, u16 space)
{
	struct pci_dev *pdev = dev->pdev;
	int gate = pci_find_capability(pdev, PCI_CAP_ID_VNDR);
	u32 control;
	bool ours;

	/* The capability's length is the third byte of its header. */
	if (dev->id->vf || !gate || (u8)(cx_mlx5_vsc_read(pdev, gate) >> 16) < GATE_SIZE)
		return 0;

	pci_cfg_access_lock(pdev);
	if (read_poll_timeout(cx_mlx5_vsc_take, ours, ours, 1000, GATE_TIMEOUT_US, false, pdev,
			      gate)) {
		pci_cfg_access_unlock(pdev);
		return 0;
	}
	control = cx_mlx5_vsc_read(pdev, gate + GATE_CONTROL);
	u32p_replace_bits(&control, space, CONTROL_SPACE);
	pci_write_config_dword(pdev, gate + GATE_CONTROL, control);
	if (cx_mlx5_vsc_read(pdev, gate + GATE_CONTROL) & CONTROL_SPACE_EXISTS)
		return gate;
	cx_mlx5_vsc_close(pdev, gate);
	return 0;
}

/* Moves a word between GATE_DATA and @address. */
static bool cx_mlx5_vsc_move(struct pci_dev *pdev, int gate, u32 address)
{
	u32 word;

	pci_write_config_dword(pdev, gate + GATE_ADDRESS, address);
	return !read_poll_timeout(cx_mlx5_vsc_read, word, (word ^ address) & ADDRESS_WRITE,
				  100, GATE_TIMEOUT_US, false, pdev, gate + GATE_ADDRESS);
}

int cx_mlx5_hw_id_read(struct cx_dev *dev)
{
	int gate = cx_mlx5_vsc_open(dev, SPACE_REGISTERS);
	u32 word = 0;

	if (!gate)
		return 0;
	if (cx_mlx5_vsc_move(dev->pdev, gate, HW_ID_REGISTER))
		word = cx_mlx5_vsc_read(dev->pdev, gate + GATE_DATA);
	cx_mlx5_vsc_close(dev->pdev, gate);

	if (word && !IS_CLOSED(word))
		cx_set_hw_id(dev, word);
	return 0;
}

/* The semaphore keeps the first ticket that is written to it, until it gets 0. */
bool cx_mlx5_reset_semaphore(struct cx_dev *dev, bool take)
{
	int gate = cx_mlx5_vsc_open(dev, SPACE_SEMAPHORES);
	struct pci_dev *pdev = dev->pdev;
	u32 ticket;
	bool done;

	if (!gate)
		return false;
	ticket = take ? cx_mlx5_vsc_read(pdev, gate + GATE_TICKET) : 0;
	pci_write_config_dword(pdev, gate + GATE_DATA, ticket);
	done = cx_mlx5_vsc_move(pdev, gate, RESET_SEMAPHORE | ADDRESS_WRITE) &&
	       cx_mlx5_vsc_move(pdev, gate, RESET_SEMAPHORE) &&
	       cx_mlx5_vsc_read(pdev, gate + GATE_DATA) == ticket;
	cx_mlx5_vsc_close(pdev, gate);
	return done;
}
