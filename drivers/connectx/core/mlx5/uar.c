// SPDX-License-Identifier: GPL-2.0
/* Doorbell pages. */
#include "priv.h"
#include "uar.h"

/**
 * cx_mlx5_uar_alloc() - get a whole system page of doorbells, which may go to a process
 * @mdev: the function
 * @uar: gives the uid, and takes the number and the address
 */
int cx_mlx5_uar_alloc(struct cx_mlx5_dev *mdev, struct cx_mlx5_uar *uar)
{
	struct pci_dev *pdev = mdev->dev.pdev;
	u64 offset;
	int err;

	err = cx_mlx5_alloc(mdev, CX_MLX5_UAR, uar->uid, &uar->number);
	if (err)
		return err;

	offset = cx_mlx5_uar_offset(mdev, uar->number, PAGE_SHIFT, pci_resource_len(pdev, 0));
	if (!offset) {
		cx_warn_limited(&mdev->dev, "firmware gave UAR %#x, which is not a doorbell page of BAR 0 %pR\n",
				uar->number, &pdev->resource[0]);
		cx_mlx5_uar_free(mdev, uar);
		return -EIO;
	}
	uar->address = pci_resource_start(pdev, 0) + offset;
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_uar_alloc);

/**
 * cx_mlx5_uar_free() - give a page of doorbells back
 * @mdev: the function
 * @uar: from cx_mlx5_uar_alloc(), and no longer mapped
 */
void cx_mlx5_uar_free(struct cx_mlx5_dev *mdev, const struct cx_mlx5_uar *uar)
{
	cx_mlx5_destroy(mdev, CX_MLX5_UAR, uar->uid, uar->number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_uar_free);

/* Every kernel queue rings on this one page, with single uncached stores. */
int cx_mlx5_doorbells_start(struct cx_dev *dev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	int err;

	err = cx_mlx5_uar_alloc(mdev, &mdev->uar);
	if (err)
		return err;
	mdev->doorbells = ioremap(mdev->uar.address, PAGE_SIZE);
	if (mdev->doorbells)
		return 0;
	cx_mlx5_uar_free(mdev, &mdev->uar);
	return -ENOMEM;
}

void cx_mlx5_doorbells_stop(struct cx_dev *dev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);

	iounmap(mdev->doorbells);
	cx_mlx5_uar_free(mdev, &mdev->uar);
}
