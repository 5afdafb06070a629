// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware's objects. Whatever its kind, an object's number has the same place
 * in every command and answer, so one layout, the PD's, serves for them all.
 */
#include <linux/slab.h>

#include "function.h"
#include "uar.h"

/*
 * Firmware may arm a CQ from its doorbell record. This sequence number is not
 * the first, so a new record arms nothing.
 */
#define NOT_ARMED	(2 << 28)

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
	unsigned int tries = 0;
	int err;

	do {
		err = cx5_act_on(dev, opcode, number);
	} while (err == -ENOMEM && cx_back_off(&tries));
	if (err)
		cx_must(&dev->cx, err, cx5_command_name(opcode));
}
EXPORT_SYMBOL_GPL(cx5_destroy);

void cx5_cq_describe(void *cqc, const struct cx5_cq_spec *spec)
{
	MLX5_SET(cqc, cqc, log_cq_size, ilog2(spec->entries));
	MLX5_SET(cqc, cqc, cqe_sz, spec->cqe_size == 128 ? CQE_STRIDE_128 : CQE_STRIDE_64);
	if (spec->padded)
		MLX5_SET(cqc, cqc, cqe_sz, CQE_STRIDE_128_PAD);
	MLX5_SET(cqc, cqc, log_page_size, cx5_log_page_size(spec->pages));
}
EXPORT_SYMBOL_GPL(cx5_cq_describe);

int cx5_cq_make(struct cx5_dev *dev, const struct cx5_cq_spec *spec, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_cq_in)] = {};
	void *cqc = MLX5_ADDR_OF(create_cq_in, in, cq_context);

	if (spec->db->rec)
		spec->db->rec[1] = cpu_to_be32(NOT_ARMED);

	cx5_header(in, MLX5_CMD_OP_CREATE_CQ, 0);
	cx5_cq_describe(cqc, spec);
	MLX5_SET64(cqc, cqc, dbr_addr, spec->db->dma);
	MLX5_SET(cqc, cqc, uar_page, spec->uar);
	MLX5_SET(cqc, cqc, oi, spec->ignore_overrun);
	MLX5_SET(cqc, cqc, c_eqn_or_apu_element, spec->eq->number);
	return cx5_create(dev, in, sizeof(in), spec->pages, number);
}
EXPORT_SYMBOL_GPL(cx5_cq_make);

void cx5_key_relax(struct cx5_dev *dev, void *mkc)
{
	MLX5_SET(mkc, mkc, relaxed_ordering_write, MLX5_CAP_GEN(dev, relaxed_ordering_write));
	MLX5_SET(mkc, mkc, relaxed_ordering_read,
		 dev->caps.relaxed_reads ||
		 (dev->caps.relaxed_reads_if_pci && pcie_relaxed_ordering_enabled(dev->cx.pdev)));
}
EXPORT_SYMBOL_GPL(cx5_key_relax);

int cx5_read_end_key(struct cx5_dev *dev, u32 *key)
{
	__be32 out[MLX5_ST_SZ_DW(query_special_contexts_out)];
	int err;

	if (!dev->caps.has_end_key)
		return 0;
	err = cx5_query(dev, MLX5_CMD_OP_QUERY_SPECIAL_CONTEXTS, 0, out, sizeof(out));
	if (err)
		return cx_dead(&dev->cx) ? err : 0;
	/* Linux 6.1 has no name for this word. */
	*key = be32_to_cpu(out[5]);
	return 0;
}
EXPORT_SYMBOL_GPL(cx5_read_end_key);

/* The page may go to a process, so it must be a whole page of doorbells. */
int cx5_uar_alloc(struct cx5_dev *dev, struct cx5_uar *uar)
{
	struct pci_dev *pdev = dev->cx.pdev;
	u64 offset;
	int err;

	err = cx5_alloc(dev, MLX5_CMD_OP_ALLOC_UAR, &uar->number);
	if (err)
		return err;

	offset = cx5_uar_offset(dev, uar->number, PAGE_SHIFT, pci_resource_len(pdev, 0));
	if (!offset) {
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
