// SPDX-License-Identifier: GPL-2.0
/*
 * For guests whose cards have virtual functions.
 *
 * A real one is decoded through its physical function's SR-IOV capability, and
 * Linux never writes its BAR. QEMU takes it for an ordinary function, and goes
 * by that BAR alone. So this writes it, before any driver can probe.
 */
#include <linux/module.h>
#include <linux/pci.h>

static int cxvm_device_event(struct notifier_block *block, unsigned long event, void *device)
{
	struct pci_dev *pdev = to_pci_dev(device);
	u64 address;
	int bar;

	if (event != BUS_NOTIFY_ADD_DEVICE || !pdev->is_virtfn)
		return NOTIFY_DONE;

	/* mlx4's have BAR 2 alone. */
	bar = pci_resource_len(pdev, 0) ? 0 : 2;
	address = pci_bus_address(pdev, bar);
	pci_write_config_dword(pdev, PCI_BASE_ADDRESS_0 + 4 * bar, lower_32_bits(address));
	pci_write_config_dword(pdev, PCI_BASE_ADDRESS_1 + 4 * bar, upper_32_bits(address));
	return NOTIFY_OK;
}

static struct notifier_block cxvm_notifier = { .notifier_call = cxvm_device_event };

static int __init cxvm_vf_bars_init(void)
{
	return bus_register_notifier(&pci_bus_type, &cxvm_notifier);
}
module_init(cxvm_vf_bars_init);

MODULE_DESCRIPTION("Tells QEMU where virtual functions' registers are");
MODULE_LICENSE("GPL");
