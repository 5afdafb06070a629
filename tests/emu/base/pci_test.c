// SPDX-License-Identifier: GPL-2.0

#include <linux/pci_regs.h>
#include <sys/eventfd.h>

#include "pci/pci.h"
#include "rig.h"

#define PCIE	0x60
#define MSIX	0x9c
#define PBA	0x3000

static void set_config(struct card *card, unsigned int offset, size_t size, u32 value)
{
	u8 bytes[4];

	put_le(bytes, size, value);
	pci_config_write(card, offset, bytes, size);
}

static u32 config(struct card *card, unsigned int offset)
{
	u8 bytes[4];

	pci_config_read(card, offset, bytes, sizeof(bytes));
	return get_le(bytes, sizeof(bytes));
}

static u64 signals(int fd)
{
	eventfd_t count = 0;

	eventfd_read(fd, &count);
	return count;
}

static void test_only_writable_bits_change(struct rig *rig)
{
	struct card *card = rig->cards[0].card;

	for (unsigned int offset = 0; offset < PCI_BASE_ADDRESS_3; offset += 4)
		set_config(card, offset, 4, UINT32_MAX);

	g_assert_cmphex(config(card, PCI_VENDOR_ID), ==, 0x101715b3);
	g_assert_cmphex(config(card, PCI_BASE_ADDRESS_0), ==, 0xfff0000c);
	g_assert_cmphex(config(card, PCI_BASE_ADDRESS_1), ==, 0xffffffff);
	g_assert_cmphex(config(card, PCI_BASE_ADDRESS_2), ==, 0);
}

static void test_flr_resets_one_function(struct rig *rig)
{
	struct card *card = rig->cards[1].card;

	port_enable(rig->cards[1].port, true);
	set_config(card, PCIE + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_EXT_TAG);
	g_assert_cmpuint(rig->cards[1].resets, ==, 0);
	set_config(card, PCIE + PCI_EXP_DEVCTL, 2, PCI_EXP_DEVCTL_BCR_FLR);

	g_assert_cmpuint(rig->cards[1].resets, ==, 1);
	g_assert_cmpint(rig->cards[1].port->state, ==, PORT_DOWN);
	g_assert_false(pci_is_bus_master(card));
	g_assert_true(pci_is_bus_master(rig->cards[0].card));
}

static void test_a_message_waits_for_its_vector(struct rig *rig)
{
	struct card *card = rig->cards[0].card;
	int fd = eventfd(0, EFD_NONBLOCK);
	u8 pending;

	pci_interrupt(card, 1);
	set_config(card, MSIX + PCI_MSIX_FLAGS, 2, PCI_MSIX_FLAGS_ENABLE);
	pci_interrupt(card, 2);
	pci_interrupt(card, 4);
	pci_bar_read(card, 0, PBA, &pending, 1);
	g_assert_cmphex(pending, ==, BIT(2));

	pci_connect_msix(card, 2, fd);
	g_assert_cmpuint(signals(fd), ==, 1);
	rig_set_command(card, 0);
	pci_interrupt(card, 2);
	g_assert_cmpuint(signals(fd), ==, 0);
}

static void test_intx_is_a_level(struct rig *rig)
{
	struct card *card = rig->cards[0].card;
	int fd = eventfd(0, EFD_NONBLOCK);

	pci_connect_intx(card, fd);
	pci_set_intx(card, true);
	pci_set_intx(card, true);
	g_assert_cmpuint(signals(fd), ==, 1);
	pci_mask_intx(card, false);
	g_assert_cmpuint(signals(fd), ==, 1);
	pci_set_intx(card, false);
	pci_mask_intx(card, false);
	g_assert_cmpuint(signals(fd), ==, 0);
}

void add_pci_tests(void)
{
	rig_add("/pci/only-writable-bits-change", test_only_writable_bits_change);
	rig_add("/pci/flr-resets-one-function", test_flr_resets_one_function);
	rig_add("/pci/a-message-waits-for-its-vector", test_a_message_waits_for_its_vector);
	rig_add("/pci/intx-is-a-level", test_intx_is_a_level);
}
