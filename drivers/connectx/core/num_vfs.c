// SPDX-License-Identifier: GPL-2.0
/* How the administrator asks for virtual functions: sriov_numvfs, and the parameter num_vfs. */
#include <linux/moduleparam.h>

#include "core/core.h"

static unsigned short num_vfs[CX_VF_PORTS + 1];
static unsigned int num_vfs_given;
module_param_array(num_vfs, ushort, &num_vfs_given, 0444);
MODULE_PARM_DESC(num_vfs,
		 "Virtual functions of each mlx4 card: N with all ports, or A,B,C with port 1, port 2 and both");

/* New counts change what the function has itself, which is then no loss to report. */
static int cx_restart_with(struct cx_dev *dev, const struct cx_vf_counts *counts)
{
	int err;

	err = cx_service_reload_down(dev);
	if (err)
		return err;
	cx_forget_changes(dev);
	err = counts ? cx_vfs_create(dev, counts) : 0;
	err = cx_service_reload_up(dev) ?: err;
	if (!err && counts && !cx_core(dev)->vfs.running)
		err = -EIO;
	return err;
}

static int cx_ready_firmware(struct cx_dev *dev, const struct cx_vf_counts *counts)
{
	const struct cx_sriov_ops *ops = dev->id->family->sriov;

	if (!cx_dev_started(dev) || cx_dead(dev)) {
		cx_err(dev, "it can make no virtual functions while it is %s\n", cx_state_name(dev));
		return -EBUSY;
	}
	if (!ops->check)
		return cx_vfs_create(dev, counts);
	if (ops->check(dev, counts)) {
		cx_err(dev, "cannot make %u virtual functions: %s\n", counts->all, cx_core(dev)->refusal);
		return -EOPNOTSUPP;
	}
	return cx_restart_with(dev, counts);
}

static void cx_remove_vfs(struct cx_dev *dev)
{
	bool restart = cx_core(dev)->vfs.counts.all && dev->id->family->sriov->check;

	cx_vfs_destroy(dev);
	cx_lock(dev);
	if (restart)
		cx_restart_with(dev, NULL);
	cx_unlock(dev);
}

static int cx_add_vfs(struct cx_dev *dev, const struct cx_vf_counts *counts)
{
	int err;

	cx_lock(dev);
	err = cx_ready_firmware(dev, counts);
	cx_unlock(dev);
	if (!err)
		err = pci_enable_sriov(dev->pdev, counts->all);
	if (err && err != -EOPNOTSUPP)
		cx_err(dev, "cannot make %u virtual functions: %pe\n", counts->all, ERR_PTR(err));
	if (err)
		cx_remove_vfs(dev);
	return err;
}

/* The PCI core holds the device's lock, and has checked @count against its total. */
int cx_vfs_configure(struct pci_dev *pdev, int count)
{
	struct cx_dev *dev = pci_get_drvdata(pdev);

	if (!dev->id->family->sriov)
		return -EOPNOTSUPP;
	if (count)
		return cx_add_vfs(dev, &(struct cx_vf_counts){ .all = count }) ?: count;
	cx_remove_vfs(dev);
	return 0;
}

/* With the device's lock, once it is up. The card stays in service whatever comes of this. */
void cx_vfs_follow_parameter(struct cx_dev *dev)
{
	const struct cx_sriov_ops *ops = dev->id->family->sriov;
	int all = num_vfs[0] + num_vfs[1] + num_vfs[2], total = pci_sriov_get_totalvfs(dev->pdev);
	struct cx_vf_counts counts = { .all = all };

	if (!all || !ops || !ops->check || cx_core(dev)->vfs.counts.all)
		return;
	if (num_vfs_given > 1)
		memcpy(counts.only_on, num_vfs, sizeof(counts.only_on));
	if (all > total)
		cx_err(dev, "cannot make %d virtual functions: its firmware is set to %d, which mstconfig may change\n",
		       all, total);
	else
		cx_add_vfs(dev, &counts);
}
