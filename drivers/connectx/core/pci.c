// SPDX-License-Identifier: GPL-2.0
/* Which PCI functions the driver takes, and what the PCI core asks of it. */
#include <linux/module.h>

#include <connectx/steps.h>

#include "core/core.h"

/**
 * DOC: Binding
 *
 * The card may be the host's only network, so the driver never competes for it.
 * The module exports no PCI alias, and is loaded only on request. It then takes
 * the cards that have no driver; after that, only those whose
 * ``driver_override`` names it, and the virtual functions of its own cards.
 *
 * At load the cards come up side by side, and get their names in PCI order.
 * ``modprobe`` and a write to ``bind`` return when they are up or refused, and
 * can be killed. Neither waits for firmware that is still initializing: such a
 * card is bound at once, and comes up when it is ready.
 */
static bool taking_free_cards;

/* On purpose not a MODULE_DEVICE_TABLE. Probing looks the device up. */
enum { OVERRIDDEN, UNASKED };
static const struct pci_device_id cx_pci_ids[] = {
	[OVERRIDDEN] = { PCI_DEVICE_DRIVER_OVERRIDE(PCI_VENDOR_ID_MELLANOX, PCI_ANY_ID, 1) },
	[UNASKED] = { PCI_DEVICE(PCI_VENDOR_ID_MELLANOX, PCI_ANY_ID) },
	{}
};

static bool cx_can_drive(struct pci_dev *pdev, const struct cx_identity *id,
			 bool asked)
{
	if (!id) {
		if (asked)
			pci_err(pdev, "device %04x:%04x is not a ConnectX adapter\n",
				pdev->vendor, pdev->device);
		return false;
	}
	if (!id->family) {
		pci_err(pdev, "%s: this driver was built without its family\n",
			id->name);
		return false;
	}
	return true;
}

static const struct cx_identity *cx_pci_identify(const struct pci_dev *pdev)
{
	/* An override brings any vendor's device here. */
	if (pdev->vendor != PCI_VENDOR_ID_MELLANOX)
		return NULL;
	return cx_identify(pdev->device, pdev->revision);
}

/* During its probe, a device already names the driver. */
static bool cx_is_our_vf(struct pci_dev *pdev)
{
	return pdev->is_virtfn && pci_physfn(pdev)->dev.driver == pdev->dev.driver;
}

/* What lasts from bind to unbind. device.c has what lasts for one start of firmware. */
static const struct cx_step bind_steps[] = {
	{ "record its health", cx_health_create, cx_health_destroy },
	{ "keep its clock", NULL, cx_clock_destroy },
	{ "keep it in service", cx_service_create, cx_service_destroy },
	{ "make its devlink instance", cx_devlink_create, cx_devlink_destroy },
	{ "keep its port types", cx_port_types_create, cx_port_types_destroy },
	{ "make its health reporter", cx_reporter_create, cx_reporter_destroy },
	{ "make its debugfs folder", cx_debugfs_create, cx_debugfs_destroy },
	{ "register with devlink", cx_devlink_register, cx_devlink_unregister },
	{ "start it", NULL, cx_service_end },
	{ "make virtual functions", NULL, cx_vfs_destroy },
};

static void cx_pci_remove(struct pci_dev *pdev)
{
	struct cx_dev *dev = pci_get_drvdata(pdev);

	cx_steps_undo(bind_steps, &cx_core(dev)->bind_steps_done, dev);
	cx_dev_free(dev);
}

static int cx_pci_probe(struct pci_dev *pdev, const struct pci_device_id *match)
{
	const struct cx_identity *id = cx_pci_identify(pdev);
	bool loading = READ_ONCE(taking_free_cards);
	bool asked = match != &cx_pci_ids[UNASKED];
	struct cx_dev *dev;
	int err;

	if (!asked && !loading && !cx_is_our_vf(pdev)) {
		if (id)
			pci_info(pdev, "not taken unasked; first write " KBUILD_MODNAME " to its driver_override, or use cxctl bind\n");
		return -ENODEV;
	}
	if (!cx_can_drive(pdev, id, asked))
		return -ENODEV;

	dev = cx_dev_alloc(id);
	if (!dev)
		return -ENOMEM;
	dev->pdev = pdev;
	pci_set_drvdata(pdev, dev);

	err = cx_steps_run(bind_steps, ARRAY_SIZE(bind_steps), &cx_core(dev)->bind_steps_done,
			   dev, 0);
	if (!err && loading)
		cx_service_fork(dev);
	else if (!err)
		err = cx_service_start(dev);
	if (err)
		cx_pci_remove(pdev);
	else if (!loading)
		cx_vfs_follow_parameter(dev);
	return err;
}

/* In order, as firmware expects before power goes. No process is waited for. */
static void cx_pci_shutdown(struct pci_dev *pdev)
{
	cx_service_hold(pci_get_drvdata(pdev), CX_HOLD_REMOVAL);
}

static void cx_pci_reset_prepare(struct pci_dev *pdev)
{
	cx_service_hold(pci_get_drvdata(pdev), CX_HOLD_RESET);
}

static void cx_pci_reset_done(struct pci_dev *pdev)
{
	cx_service_release(pci_get_drvdata(pdev), CX_HOLD_RESET);
}

/* Even an error that the link survives has lost a transaction. */
static pci_ers_result_t cx_pci_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	cx_fail_and_reset(pci_get_drvdata(pdev), "the PCI bus reported an error");
	cx_service_hold(pci_get_drvdata(pdev), CX_HOLD_PCI_ERROR);
	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t cx_pci_slot_reset(struct pci_dev *pdev)
{
	if (!pci_device_is_present(pdev))
		return PCI_ERS_RESULT_DISCONNECT;
	cx_pci_restore(pci_get_drvdata(pdev));
	return PCI_ERS_RESULT_RECOVERED;
}

static void cx_pci_error_resume(struct pci_dev *pdev)
{
	cx_service_release(pci_get_drvdata(pdev), CX_HOLD_PCI_ERROR);
}

static const struct pci_error_handlers cx_pci_error_handlers = {
	.error_detected = cx_pci_error_detected,
	.slot_reset = cx_pci_slot_reset,
	.resume = cx_pci_error_resume,
	.reset_prepare = cx_pci_reset_prepare,
	.reset_done = cx_pci_reset_done,
};

static int cx_pci_suspend(struct device *device)
{
	cx_service_hold(dev_get_drvdata(device), CX_HOLD_SUSPEND);
	return 0;
}

static int cx_pci_resume(struct device *device)
{
	cx_service_release(dev_get_drvdata(device), CX_HOLD_SUSPEND);
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(cx_pci_pm_ops, cx_pci_suspend, cx_pci_resume);

static struct pci_driver cx_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = cx_pci_ids,
	.probe = cx_pci_probe,
	.remove = cx_pci_remove,
	.shutdown = cx_pci_shutdown,
	.sriov_configure = cx_vfs_configure,
	.err_handler = &cx_pci_error_handlers,
	.driver.pm = pm_sleep_ptr(&cx_pci_pm_ops),
	/* The free cards must be probed before registration returns. */
	.driver.probe_type = PROBE_FORCE_SYNCHRONOUS,
};

static void __init cx_report_held_card(struct pci_dev *pdev)
{
	const struct cx_identity *id = cx_pci_identify(pdev);
	const char *name = pci_name(pdev);

	if (id)
		pr_info("%s: %s %s is held by %s; to move it: cd /sys/bus/pci; echo %s > devices/%s/driver_override; echo %s > devices/%s/driver/unbind; echo %s > drivers_probe\n",
			KBUILD_MODNAME, id->name, name, pdev->dev.driver->name,
			KBUILD_MODNAME, name, name, name, name);
}

/* Waits for each card that was taken, and lets go of those that cannot work. */
static void __init cx_review_cards(void)
{
	struct pci_dev *pdev = NULL;

	while ((pdev = pci_get_device(PCI_VENDOR_ID_MELLANOX, PCI_ANY_ID, pdev))) {
		int err = 0;

		device_lock(&pdev->dev);
		if (pdev->dev.driver == &cx_pci_driver.driver) {
			err = cx_service_join(pci_get_drvdata(pdev));
			if (!err)
				cx_vfs_follow_parameter(pci_get_drvdata(pdev));
		} else if (pdev->dev.driver) {
			cx_report_held_card(pdev);
		}
		device_unlock(&pdev->dev);
		if (err)
			device_release_driver(&pdev->dev);
	}
}

static int __init cx_core_init(void)
{
	int err;

	/* Freezable, since no client may be added while the system suspends. */
	cx_service_queue = alloc_workqueue("connectx", WQ_UNBOUND | WQ_FREEZABLE, 0);
	if (!cx_service_queue)
		return -ENOMEM;
	cx_debugfs_init();

	WRITE_ONCE(taking_free_cards, true);
	err = pci_register_driver(&cx_pci_driver);
	WRITE_ONCE(taking_free_cards, false);
	if (err) {
		cx_debugfs_exit();
		destroy_workqueue(cx_service_queue);
		return err;
	}
	cx_review_cards();
	return 0;
}
module_init(cx_core_init);

static void __exit cx_hold_if_ours(void *data, async_cookie_t cookie)
{
	struct device *device = data;

	device_lock(device);
	/* One that has virtual functions must outlast them. */
	if (device->driver == &cx_pci_driver.driver && !dev_num_vf(device))
		cx_service_hold(dev_get_drvdata(device), CX_HOLD_REMOVAL);
	device_unlock(device);
	put_device(device);
}

static void __exit cx_core_exit(void)
{
	cx_for_devices_in_parallel(&cx_pci_driver.driver, cx_hold_if_ours);
	pci_unregister_driver(&cx_pci_driver);
	cx_debugfs_exit();
	destroy_workqueue(cx_service_queue);
}
module_exit(cx_core_exit);

MODULE_DESCRIPTION("Mellanox ConnectX adapters: PCI and firmware");
MODULE_LICENSE("GPL");
