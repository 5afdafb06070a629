// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Virtual functions
 *
 * The virtual functions and their settings last until ``sriov_numvfs`` is set to 0 or
 * the physical function is unbound. What firmware knows of them lasts for one of its
 * starts, and is told to it again at the next. To a virtual function's driver, that
 * looks like a card that was reset and has come back.
 */
#include <linux/slab.h>

#include "core/core.h"

static const struct cx_sriov_ops *cx_sriov_ops(const struct cx_dev *dev)
{
	return dev->id->family->sriov;
}

static struct cx_vfs *cx_vfs_locked(struct cx_dev *dev)
{
	lockdep_assert_held(&cx_core(dev)->vfs.lock);
	return &cx_core(dev)->vfs;
}

static int cx_vfs_tell_firmware(struct cx_dev *dev)
{
	struct cx_vfs *vfs = cx_vfs_locked(dev);
	int err = cx_sriov_ops(dev)->start(dev, vfs->count, vfs->settings);

	vfs->running = !err;
	return err;
}

static void cx_vfs_withdraw(struct cx_dev *dev)
{
	struct cx_vfs *vfs = cx_vfs_locked(dev);

	if (vfs->running)
		cx_sriov_ops(dev)->stop(dev);
	vfs->running = false;
}

/*
 * A reset of the physical function also empties its virtual functions' configuration
 * space, which no other driver of theirs expects, and a guest's cannot mend.
 */
static void cx_vf_keep_config(struct pci_dev *vf, bool restore)
{
	u16 command;

	pci_read_config_word(vf, PCI_COMMAND, &command);
	if (PCI_POSSIBLE_ERROR(command))
		return;
	if (!restore)
		pci_save_state(vf);
	else if (command != (u16)vf->saved_config_space[PCI_COMMAND / sizeof(u32)])
		pci_restore_state(vf);
}

/* One that is locked is being bound or removed, and whoever does that sets it up. */
static void cx_vfs_keep_config(struct cx_dev *dev, bool restore)
{
	struct pci_dev *vf = NULL;

	for_each_pci_dev(vf) {
		if (!vf->is_virtfn || pci_physfn(vf) != dev->pdev || !device_trylock(&vf->dev))
			continue;
		if (vf->driver && vf->driver != dev->pdev->driver)
			cx_vf_keep_config(vf, restore);
		device_unlock(&vf->dev);
	}
}

/* The physical function may be the host's only network, so it comes up in any case. */
int cx_vfs_start(struct cx_dev *dev)
{
	int err;

	guard(mutex)(&cx_core(dev)->vfs.lock);
	if (!cx_core(dev)->vfs.count)
		return 0;
	cx_vfs_keep_config(dev, true);
	err = cx_vfs_tell_firmware(dev);
	if (err)
		cx_err(dev, "its virtual functions stay down (%pe); try devlink dev reload\n",
		       ERR_PTR(err));
	return 0;
}

void cx_vfs_stop(struct cx_dev *dev)
{
	guard(mutex)(&cx_core(dev)->vfs.lock);
	if (cx_core(dev)->vfs.count)
		cx_vfs_keep_config(dev, false);
	cx_vfs_withdraw(dev);
}

/* As under Linux's own driver, InfiniBand's start down, and keep their settings. */
static int cx_vfs_prepare(struct cx_dev *dev, u16 count)
{
	const struct cx_port *port = cx_port(dev, 1);
	bool infiniband = port && port->type == CX_PORT_IB;
	int total = pci_sriov_get_totalvfs(dev->pdev);
	struct cx_vfs *vfs = cx_vfs_locked(dev);

	if (!vfs->settings || !infiniband) {
		kvfree(vfs->settings);
		vfs->settings = kvcalloc(total, sizeof(*vfs->settings), GFP_KERNEL);
		if (!vfs->settings)
			return -ENOMEM;
		for (int vf = 0; infiniband && vf < total; vf++)
			vfs->settings[vf].link_state = IFLA_VF_LINK_STATE_DISABLE;
	}
	vfs->count = count;
	return 0;
}

static int cx_vfs_create(struct cx_dev *dev, u16 count)
{
	int err;

	devl_assert_locked(cx_devlink(dev));
	if (!cx_dev_started(dev) || cx_dead(dev)) {
		cx_err(dev, "it can make no virtual functions while it is %s\n", cx_state_name(dev));
		return -EBUSY;
	}

	guard(mutex)(&cx_core(dev)->vfs.lock);
	err = cx_vfs_prepare(dev, count);
	if (!err)
		err = cx_vfs_tell_firmware(dev);
	if (err)
		cx_core(dev)->vfs.count = 0;
	return err;
}

/* Their drivers go first, and may need firmware and pages to take them down. */
void cx_vfs_destroy(struct cx_dev *dev)
{
	if (!cx_core(dev)->vfs.count)
		return;
	pci_disable_sriov(dev->pdev);

	guard(mutex)(&cx_core(dev)->vfs.lock);
	cx_begin_removal(dev);
	cx_vfs_withdraw(dev);
	cx_end_removal(dev);
	cx_core(dev)->vfs.count = 0;
}

/* The PCI core holds the device's lock, and has checked @count against its total. */
int cx_vfs_configure(struct pci_dev *pdev, int count)
{
	struct cx_dev *dev = pci_get_drvdata(pdev);
	int err;

	if (!cx_sriov_ops(dev)) {
		cx_err(dev, "this driver makes no %s virtual functions\n", dev->id->family->name);
		return -EOPNOTSUPP;
	}
	if (!count) {
		cx_vfs_destroy(dev);
		return 0;
	}

	cx_lock(dev);
	err = cx_vfs_create(dev, count);
	cx_unlock(dev);
	if (!err)
		err = pci_enable_sriov(pdev, count);
	if (!err)
		return count;
	cx_err(dev, "cannot make %d virtual functions: %pe\n", count, ERR_PTR(err));
	cx_vfs_destroy(dev);
	return err;
}

static int cx_vf_check(struct cx_dev *dev, int vf)
{
	const struct cx_vfs *vfs = cx_vfs_locked(dev);

	if (vf < 0 || vf >= vfs->count)
		return -EINVAL;
	return vfs->running ? 0 : -ENODEV;
}

/**
 * cx_vf_get() - read a virtual function's settings, also while firmware is down
 * @dev: its physical function
 * @vf: its number
 * @settings: takes them
 */
int cx_vf_get(struct cx_dev *dev, int vf, struct cx_vf_settings *settings)
{
	guard(mutex)(&cx_core(dev)->vfs.lock);
	if (cx_vf_check(dev, vf) == -EINVAL)
		return -EINVAL;
	*settings = cx_core(dev)->vfs.settings[vf];
	return 0;
}
EXPORT_SYMBOL_GPL(cx_vf_get);

/**
 * cx_vf_set() - change a virtual function's settings, or leave the old ones in force
 * @dev: its physical function
 * @vf: its number
 * @to: all of them
 */
int cx_vf_set(struct cx_dev *dev, int vf, const struct cx_vf_settings *to)
{
	struct cx_vf_settings *settings;
	int err;

	guard(mutex)(&cx_core(dev)->vfs.lock);
	err = cx_vf_check(dev, vf);
	if (err)
		return err;
	if (to->link_state >= __IFLA_VF_LINK_STATE_MAX)
		return -EINVAL;

	settings = &cx_core(dev)->vfs.settings[vf];
	err = cx_sriov_ops(dev)->apply(dev, vf, to);
	if (!err)
		*settings = *to;
	else if (cx_sriov_ops(dev)->apply(dev, vf, settings) && !cx_dead(dev))
		cx_err(dev, "virtual function %d did not get its old settings back; set them again\n",
		       vf);
	return err;
}
EXPORT_SYMBOL_GPL(cx_vf_set);

/**
 * cx_vf_read_stats() - read what a virtual function has sent and received
 * @dev: its physical function
 * @vf: its number
 * @stats: takes the counts
 */
int cx_vf_read_stats(struct cx_dev *dev, int vf, struct ifla_vf_stats *stats)
{
	guard(mutex)(&cx_core(dev)->vfs.lock);
	*stats = (struct ifla_vf_stats){};
	return cx_vf_check(dev, vf) ?: cx_sriov_ops(dev)->read_stats(dev, vf, stats);
}
EXPORT_SYMBOL_GPL(cx_vf_read_stats);
