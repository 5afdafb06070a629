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
	int err = cx_sriov_ops(dev)->start(dev, vfs->counts.all, vfs->settings);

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
	if (!cx_core(dev)->vfs.counts.all)
		return 0;
	cx_vfs_keep_config(dev, true);
	err = cx_vfs_tell_firmware(dev);
	if (err && cx_core(dev)->refusal[0])
		cx_err(dev, "its virtual functions stay down: %s\n", cx_core(dev)->refusal);
	else if (err)
		cx_err(dev, "its virtual functions stay down (%pe); try devlink dev reload\n",
		       ERR_PTR(err));
	return 0;
}

void cx_vfs_stop(struct cx_dev *dev)
{
	guard(mutex)(&cx_core(dev)->vfs.lock);
	if (cx_core(dev)->vfs.counts.all)
		cx_vfs_keep_config(dev, false);
	cx_vfs_withdraw(dev);
}

/* As under Linux's own driver, InfiniBand's start down, and keep their settings. */
static int cx_vfs_prepare(struct cx_dev *dev)
{
	bool by_port = cx_sriov_ops(dev)->check;
	const struct cx_port *port = cx_port(dev, 1);
	bool infiniband = !by_port && port && port->type == CX_PORT_IB;
	int total = pci_sriov_get_totalvfs(dev->pdev) * (by_port ? CX_VF_PORTS : 1);
	struct cx_vfs *vfs = cx_vfs_locked(dev);

	if (vfs->settings && infiniband)
		return 0;
	kvfree(vfs->settings);
	vfs->settings = kvcalloc(total, sizeof(*vfs->settings), GFP_KERNEL);
	if (!vfs->settings)
		return -ENOMEM;
	for (int vf = 0; infiniband && vf < total; vf++)
		vfs->settings[vf].link_state = IFLA_VF_LINK_STATE_DISABLE;
	return 0;
}

/* Firmware hears of them at once if it runs, and otherwise at its next start. */
int cx_vfs_create(struct cx_dev *dev, const struct cx_vf_counts *counts)
{
	struct cx_vfs *vfs = &cx_core(dev)->vfs;
	int err;

	devl_assert_locked(cx_devlink(dev));
	guard(mutex)(&vfs->lock);
	err = cx_vfs_prepare(dev);
	if (err)
		return err;
	vfs->counts = *counts;
	err = cx_dev_started(dev) ? cx_vfs_tell_firmware(dev) : 0;
	if (err)
		vfs->counts = (struct cx_vf_counts){};
	return err;
}

/* Their drivers go first, and may need firmware and pages to take them down. */
void cx_vfs_destroy(struct cx_dev *dev)
{
	if (!cx_core(dev)->vfs.counts.all)
		return;
	pci_disable_sriov(dev->pdev);

	cx_begin_removal(dev);
	cx_lock(dev);
	mutex_lock(&cx_core(dev)->vfs.lock);
	/* Where the counts shape the ports, they stay until the clients have gone. */
	if (!cx_sriov_ops(dev)->check)
		cx_vfs_withdraw(dev);
	cx_core(dev)->vfs.counts = (struct cx_vf_counts){};
	mutex_unlock(&cx_core(dev)->vfs.lock);
	cx_unlock(dev);
	cx_end_removal(dev);
}

/* The place of a function's settings. One that has a single port has it on every netdev. */
static int cx_vf_find(struct cx_dev *dev, int vf, u32 port)
{
	const struct cx_vfs *vfs = cx_vfs_locked(dev);

	if (vf < 0 || vf >= vfs->counts.all)
		return -EINVAL;
	if (!cx_sriov_ops(dev)->check)
		return vf;
	return cx_vf_place(vf, cx_vf_only_port(&vfs->counts, vf) ?: port);
}

static int cx_vf_find_running(struct cx_dev *dev, int vf, u32 port)
{
	int place = cx_vf_find(dev, vf, port);

	return place < 0 || cx_core(dev)->vfs.running ? place : -ENODEV;
}

/**
 * cx_vf_get() - read a virtual function's settings, also while firmware is down
 * @dev: its physical function
 * @vf: its number
 * @port: of the physical function
 * @settings: takes them
 */
int cx_vf_get(struct cx_dev *dev, int vf, u32 port, struct cx_vf_settings *settings)
{
	int place;

	guard(mutex)(&cx_core(dev)->vfs.lock);
	place = cx_vf_find(dev, vf, port);
	if (place < 0)
		return place;
	*settings = cx_core(dev)->vfs.settings[place];
	return 0;
}
EXPORT_SYMBOL_GPL(cx_vf_get);

/**
 * cx_vf_set() - change a virtual function's settings, or leave the old ones in force
 * @dev: its physical function
 * @vf: its number
 * @port: of the physical function
 * @to: all of them
 */
int cx_vf_set(struct cx_dev *dev, int vf, u32 port, const struct cx_vf_settings *to)
{
	struct cx_vf_settings *settings;
	int place, err;

	guard(mutex)(&cx_core(dev)->vfs.lock);
	place = cx_vf_find_running(dev, vf, port);
	if (place < 0)
		return place;
	if (to->link_state >= __IFLA_VF_LINK_STATE_MAX)
		return -EINVAL;

	settings = &cx_core(dev)->vfs.settings[place];
	err = cx_sriov_ops(dev)->apply(dev, place, to);
	if (!err)
		*settings = *to;
	else if (cx_sriov_ops(dev)->apply(dev, place, settings) && !cx_dead(dev))
		cx_err(dev, "virtual function %d did not get its old settings back; set them again\n",
		       vf);
	return err;
}
EXPORT_SYMBOL_GPL(cx_vf_set);

/**
 * cx_vf_read_stats() - read what a virtual function has sent and received
 * @dev: its physical function
 * @vf: its number
 * @port: of the physical function
 * @stats: takes the counts
 */
int cx_vf_read_stats(struct cx_dev *dev, int vf, u32 port, struct ifla_vf_stats *stats)
{
	int place;

	guard(mutex)(&cx_core(dev)->vfs.lock);
	*stats = (struct ifla_vf_stats){};
	place = cx_vf_find_running(dev, vf, port);
	return place < 0 ? place : cx_sriov_ops(dev)->read_stats(dev, place, stats);
}
EXPORT_SYMBOL_GPL(cx_vf_read_stats);
