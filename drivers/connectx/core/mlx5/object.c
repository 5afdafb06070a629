// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware's objects. Whatever its kind, an object's number has the same place
 * in every command and answer, so one layout, the PD's, serves for them all.
 */
#include <linux/slab.h>

#include "priv.h"
#include "uar.h"

/*
 * Firmware may arm a CQ from its doorbell record. This sequence number is not
 * the first, so a new record arms nothing.
 */
#define NOT_ARMED	(2 << 28)

int cx_mlx5_create(struct cx_mlx5_dev *mdev, const void *in, size_t in_size,
		   struct cx_pages *pages, u32 *number)
{
	u32 out[MLX5_ST_SZ_DW(alloc_pd_out)];
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = in_size, .pages = pages,
		.out = out, .out_size = sizeof(out),
	};
	int err = cx_mlx5_exec(mdev, &cmd);

	if (!err && number)
		*number = MLX5_GET(alloc_pd_out, out, pd);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_create);

int cx_mlx5_alloc(struct cx_mlx5_dev *mdev, u16 opcode, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(alloc_pd_in)] = {};

	cx_mlx5_set_opcode(in, opcode, 0);
	return cx_mlx5_create(mdev, in, sizeof(in), NULL, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_alloc);

int cx_mlx5_query(struct cx_mlx5_dev *mdev, u16 opcode, u32 number, void *out,
		  size_t out_size)
{
	u32 in[MLX5_ST_SZ_DW(dealloc_pd_in)] = {};

	cx_mlx5_set_opcode(in, opcode, 0);
	MLX5_SET(dealloc_pd_in, in, pd, number);
	return cx_mlx5_run(mdev, in, sizeof(in), out, out_size);
}
EXPORT_SYMBOL_GPL(cx_mlx5_query);

int cx_mlx5_run_on(struct cx_mlx5_dev *mdev, u16 opcode, u32 number)
{
	u32 out[MLX5_ST_SZ_DW(dealloc_pd_out)];

	return cx_mlx5_query(mdev, opcode, number, out, sizeof(out));
}
EXPORT_SYMBOL_GPL(cx_mlx5_run_on);

void cx_mlx5_destroy_or_reset(struct cx_mlx5_dev *mdev, u16 opcode, u32 number)
{
	unsigned int tries = 0;
	int err;

	do {
		err = cx_mlx5_run_on(mdev, opcode, number);
	} while (err == -ENOMEM && cx_back_off(&tries));
	if (err)
		cx_reset_on_error(&mdev->dev, err, cx_mlx5_command_name(opcode));
}
EXPORT_SYMBOL_GPL(cx_mlx5_destroy_or_reset);

void cx_mlx5_cq_describe(void *cqc, const struct cx_mlx5_cq_attr *attr)
{
	MLX5_SET(cqc, cqc, log_cq_size, ilog2(attr->entries));
	MLX5_SET(cqc, cqc, cqe_sz, attr->cqe_size == 128 ? CQE_STRIDE_128 : CQE_STRIDE_64);
	if (attr->padded)
		MLX5_SET(cqc, cqc, cqe_sz, CQE_STRIDE_128_PAD);
	MLX5_SET(cqc, cqc, log_page_size, cx_mlx5_log_page_size(attr->pages));
}
EXPORT_SYMBOL_GPL(cx_mlx5_cq_describe);

int cx_mlx5_cq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_cq_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_cq_in)] = {};
	void *cqc = MLX5_ADDR_OF(create_cq_in, in, cq_context);

	if (attr->db->rec)
		attr->db->rec[1] = cpu_to_be32(NOT_ARMED);

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_CQ, 0);
	cx_mlx5_cq_describe(cqc, attr);
	MLX5_SET64(cqc, cqc, dbr_addr, attr->db->dma);
	MLX5_SET(cqc, cqc, uar_page, attr->uar);
	MLX5_SET(cqc, cqc, oi, attr->ignore_overrun);
	MLX5_SET(cqc, cqc, c_eqn_or_apu_element, attr->eq->number);
	return cx_mlx5_create(mdev, in, sizeof(in), attr->pages, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_cq_create);

void cx_mlx5_mkey_relax(struct cx_mlx5_dev *mdev, void *mkc)
{
	MLX5_SET(mkc, mkc, relaxed_ordering_write, MLX5_CAP_GEN(mdev, relaxed_ordering_write));
	MLX5_SET(mkc, mkc, relaxed_ordering_read,
		 mdev->caps.relaxed_reads || (mdev->caps.relaxed_reads_if_pci &&
					      pcie_relaxed_ordering_enabled(mdev->dev.pdev)));
}
EXPORT_SYMBOL_GPL(cx_mlx5_mkey_relax);

int cx_mlx5_read_end_key(struct cx_mlx5_dev *mdev, u32 *key)
{
	__be32 out[MLX5_ST_SZ_DW(query_special_contexts_out)];
	int err;

	if (!mdev->caps.has_end_key)
		return 0;
	err = cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_SPECIAL_CONTEXTS, 0, out, sizeof(out));
	if (err)
		return cx_dead(&mdev->dev) ? err : 0;
	/* Linux 6.1 has no name for this word. */
	*key = be32_to_cpu(out[5]);
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_read_end_key);

/* The page may go to a process, so it must be a whole page of doorbells. */
int cx_mlx5_uar_alloc(struct cx_mlx5_dev *mdev, struct cx_mlx5_uar *uar)
{
	struct pci_dev *pdev = mdev->dev.pdev;
	u64 offset;
	int err;

	err = cx_mlx5_alloc(mdev, MLX5_CMD_OP_ALLOC_UAR, &uar->number);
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

void cx_mlx5_uar_free(struct cx_mlx5_dev *mdev, const struct cx_mlx5_uar *uar)
{
	cx_mlx5_run_on(mdev, MLX5_CMD_OP_DEALLOC_UAR, uar->number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_uar_free);

static int cx_mlx5_access_reg(struct cx_mlx5_dev *mdev, u16 how, u16 id, void *data,
			      size_t size)
{
	size_t total = MLX5_ST_SZ_BYTES(access_register_in) + size;
	void *in, *out;
	int err;

	in = kcalloc(2, total, GFP_KERNEL);
	if (!in)
		return -ENOMEM;
	out = in + total;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_ACCESS_REG, how);
	MLX5_SET(access_register_in, in, register_id, id);
	memcpy(MLX5_ADDR_OF(access_register_in, in, register_data), data, size);
	err = cx_mlx5_run(mdev, in, total, out, total);
	if (!err)
		memcpy(data, MLX5_ADDR_OF(access_register_out, out, register_data),
		       size);
	kfree(in);
	return err;
}

int cx_mlx5_reg_read(struct cx_mlx5_dev *mdev, u16 id, void *data, size_t size)
{
	return cx_mlx5_access_reg(mdev, MLX5_ACCESS_REGISTER_IN_OP_MOD_READ, id, data, size);
}
EXPORT_SYMBOL_GPL(cx_mlx5_reg_read);

int cx_mlx5_reg_write(struct cx_mlx5_dev *mdev, u16 id, void *data, size_t size)
{
	return cx_mlx5_access_reg(mdev, MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE, id, data, size);
}
EXPORT_SYMBOL_GPL(cx_mlx5_reg_write);
