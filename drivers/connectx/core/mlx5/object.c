// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware's objects. Whatever its kind, an object's number has the same place
 * in every command and answer, so one layout, the PD's, serves for them all.
 */
#include <linux/slab.h>

#include "function.h"

int cx5_create(struct cx5_dev *dev, const void *in, size_t in_size,
	       struct cx_pages *pages, u32 *number)
{
	u32 out[MLX5_ST_SZ_DW(alloc_pd_out)];
	const struct cx5_cmd cmd = {
		.in = in, .in_size = in_size, .pages = pages,
		.out = out, .out_size = sizeof(out),
	};
	int err = cx5_run(dev, &cmd);

	if (!err && number)
		*number = MLX5_GET(alloc_pd_out, out, pd);
	return err;
}
EXPORT_SYMBOL_GPL(cx5_create);

int cx5_alloc(struct cx5_dev *dev, u16 opcode, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(alloc_pd_in)] = {};

	cx5_header(in, opcode, 0);
	return cx5_create(dev, in, sizeof(in), NULL, number);
}
EXPORT_SYMBOL_GPL(cx5_alloc);

int cx5_query(struct cx5_dev *dev, u16 opcode, u32 number, void *out,
	      size_t out_size)
{
	u32 in[MLX5_ST_SZ_DW(dealloc_pd_in)] = {};

	cx5_header(in, opcode, 0);
	MLX5_SET(dealloc_pd_in, in, pd, number);
	return cx5_exec(dev, in, sizeof(in), out, out_size);
}
EXPORT_SYMBOL_GPL(cx5_query);

int cx5_act_on(struct cx5_dev *dev, u16 opcode, u32 number)
{
	u32 out[MLX5_ST_SZ_DW(dealloc_pd_out)];

	return cx5_query(dev, opcode, number, out, sizeof(out));
}
EXPORT_SYMBOL_GPL(cx5_act_on);

void cx5_destroy(struct cx5_dev *dev, u16 opcode, u32 number)
{
	int err = cx5_act_on(dev, opcode, number);

	if (err)
		cx_must(&dev->cx, err, cx5_command_name(opcode));
}
EXPORT_SYMBOL_GPL(cx5_destroy);

/* The page may go to a process, so it must be a whole page of doorbells. */
int cx5_uar_alloc(struct cx5_dev *dev, struct cx5_uar *uar)
{
	struct pci_dev *pdev = dev->cx.pdev;
	u64 offset;
	int err;

	err = cx5_alloc(dev, MLX5_CMD_OP_ALLOC_UAR, &uar->number);
	if (err)
		return err;

	offset = (u64)uar->number * (PAGE_SIZE / dev->caps.uars_per_page);
	if (offset < sizeof(struct mlx5_init_seg) || !PAGE_ALIGNED(offset) ||
	    offset + PAGE_SIZE > pci_resource_len(pdev, 0)) {
		cx_warn_limited(&dev->cx, "firmware gave UAR %#x, which is not a doorbell page of BAR 0 %pR\n",
				uar->number, &pdev->resource[0]);
		cx5_uar_free(dev, uar);
		return -EIO;
	}
	uar->address = pci_resource_start(pdev, 0) + offset;
	return 0;
}
EXPORT_SYMBOL_GPL(cx5_uar_alloc);

void cx5_uar_free(struct cx5_dev *dev, const struct cx5_uar *uar)
{
	cx5_act_on(dev, MLX5_CMD_OP_DEALLOC_UAR, uar->number);
}
EXPORT_SYMBOL_GPL(cx5_uar_free);

static int access_reg(struct cx5_dev *dev, u16 how, u16 id, void *data,
		      size_t size)
{
	size_t total = MLX5_ST_SZ_BYTES(access_register_in) + size;
	void *in, *out;
	int err;

	in = kcalloc(2, total, GFP_KERNEL);
	if (!in)
		return -ENOMEM;
	out = in + total;

	cx5_header(in, MLX5_CMD_OP_ACCESS_REG, how);
	MLX5_SET(access_register_in, in, register_id, id);
	memcpy(MLX5_ADDR_OF(access_register_in, in, register_data), data, size);
	err = cx5_exec(dev, in, total, out, total);
	if (!err)
		memcpy(data, MLX5_ADDR_OF(access_register_out, out, register_data),
		       size);
	kfree(in);
	return err;
}

int cx5_reg_read(struct cx5_dev *dev, u16 id, void *data, size_t size)
{
	return access_reg(dev, MLX5_ACCESS_REGISTER_IN_OP_MOD_READ, id, data, size);
}
EXPORT_SYMBOL_GPL(cx5_reg_read);

int cx5_reg_write(struct cx5_dev *dev, u16 id, void *data, size_t size)
{
	return access_reg(dev, MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE, id, data, size);
}
EXPORT_SYMBOL_GPL(cx5_reg_write);
