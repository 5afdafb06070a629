// SPDX-License-Identifier: GPL-2.0
/* The mlx4 family: its bring-up, step by step. */
#include <linux/io.h>
#include <linux/slab.h>
#include <rdma/ib_mad.h>

#include "priv.h"

/**
 * DOC: mlx4 bring-up
 *
 * These cards have almost no memory of their own. After a reset they run a boot
 * loader that answers little more than QUERY_FW. The driver lends them an area
 * in which the real firmware runs, asks that what the card can do, lays out the
 * context tables in the card's virtual address space (ICM), backs the entries
 * that firmware reserves, and starts the adapter with INIT_HCA. Commands are
 * polled until the first event queue exists. A link comes up last of all, when a
 * client is ready to serve it.
 */

static int cx_mlx4_query(struct cx_dev *dev, const char *name, u16 opcode)
{
	return cx_mlx4_query_page(dev, name, (struct cx_mlx4_cmd){ .opcode = opcode });
}

static int cx_mlx4_firmware_area_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	int err;

	err = cx_mlx4_query(dev, "query_fw", MLX4_CMD_QUERY_FW);
	if (err)
		return err;
	err = cx_mlx4_decode_fw(dev);
	if (err)
		return err;
	return cx_mlx4_area_lend(dev, &priv->fw_area, priv->fw.area_pages, MLX4_CMD_MAP_FA,
				 MLX4_CMD_UNMAP_FA);
}

static void cx_mlx4_firmware_area_stop(struct cx_dev *dev)
{
	cx_mlx4_area_reclaim(dev, &cx_mlx4_priv_of(dev)->fw_area, MLX4_CMD_UNMAP_FA);
}

static int cx_mlx4_run_firmware(struct cx_dev *dev)
{
	static const struct {
		u8 reserved[2];
		u8 set_page_size;
		u8 log_page_size;
	} smallest_pages = { .set_page_size = 1 };
	int err;

	err = cx_mlx4_run(to_cx_mlx4(dev), RUN_FW, 0);
	if (err)
		return err;
	/* If firmware declines, the page size that it reports is checked anyway. */
	cx_mlx4_run(to_cx_mlx4(dev), MOD_STAT_CFG, 0, CX_MLX4_IN(&smallest_pages), .quiet = true);
	return 0;
}

static int cx_mlx4_read_capabilities(struct cx_dev *dev)
{
	int err;

	err = cx_mlx4_query(dev, "query_dev_cap", MLX4_CMD_QUERY_DEV_CAP);
	if (err)
		return err;
	return cx_mlx4_ports_query(dev);
}

/* What only a running adapter tells. */
static int cx_mlx4_read_adapter(struct cx_dev *dev)
{
	int err = 0;

	if (cx_mlx4_priv_of(dev)->fw.system_eqs)
		err = cx_mlx4_query(dev, "query_func", MLX4_CMD_QUERY_FUNC);
	if (err)
		return err;
	err = cx_mlx4_query(dev, "query_adapter", MLX4_CMD_QUERY_ADAPTER);
	if (err)
		return err;
	err = cx_mlx4_read_clock_rate(dev);
	if (err)
		return err;
	return cx_decode_caps(dev);
}

static int cx_mlx4_check_doorbell_bar(struct cx_dev *dev)
{
	u64 needed = to_cx_mlx4(dev)->caps.uar_bytes;
	u64 size = pci_resource_len(dev->pdev, 2);

	if (size < needed)
		return cx_refuse(dev, "BAR 2 has %llu bytes, and uar_sz needs %llu", size, needed);
	/* Each doorbell page has a BlueFlame page, one whole area further on. */
	if (size < 2 * needed) {
		dev->caps.features &= ~BIT_ULL(CX_F_BLUEFLAME);
		dev->caps.bf_reg_size = 0;
		to_cx_mlx4(dev)->caps.bf_regs_per_page = 0;
	}
	return 0;
}

/* The kernel's own page is the first after those of the event queues. */
int cx_mlx4_doorbells_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	struct cx_mlx4_dev *mdev = &priv->mdev;
	size_t offset;
	int err;

	err = cx_mlx4_check_doorbell_bar(dev);
	if (err)
		return err;
	err = cx_mlx4_res_alloc(mdev, CX_MLX4_UAR, &mdev->kernel_uar);
	if (err)
		return err;

	offset = (size_t)mdev->kernel_uar << PAGE_SHIFT;
	priv->eq_doorbells = pci_iomap(dev->pdev, 2, offset + PAGE_SIZE);
	if (!priv->eq_doorbells) {
		cx_mlx4_res_free(mdev, CX_MLX4_UAR, mdev->kernel_uar);
		return -ENOMEM;
	}
	mdev->kernel_doorbells = priv->eq_doorbells + offset;
	return 0;
}

void cx_mlx4_doorbells_stop(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	pci_iounmap(dev->pdev, priv->eq_doorbells);
	cx_mlx4_res_free(&priv->mdev, CX_MLX4_UAR, priv->mdev.kernel_uar);
}

/*
 * Firmware that keeps some subnet management from the host, as a "secure host"
 * card does, lists it and must have the list confirmed.
 */
static int cx_mlx4_config_mad_demux(struct cx_dev *dev)
{
	u8 (*list)[MLX4_MAILBOX_SIZE];
	int err;

	if (!cx_mlx4_priv_of(dev)->fw.mad_demux)
		return 0;
	list = kmalloc(sizeof(*list), GFP_KERNEL);
	if (!list)
		return -ENOMEM;

	err = cx_mlx4_run(to_cx_mlx4(dev), MAD_DEMUX, IB_MGMT_CLASS_SUBN_LID_ROUTED,
			  .op_modifier = MLX4_CMD_MAD_DEMUX_QUERY_RESTR, CX_MLX4_OUT(list));
	if (!err)
		err = cx_mlx4_run(to_cx_mlx4(dev), MAD_DEMUX, IB_MGMT_CLASS_SUBN_LID_ROUTED,
				  .op_modifier = MLX4_CMD_MAD_DEMUX_CONFIG, CX_MLX4_IN(list));
	kfree(list);
	return err;
}

static int cx_mlx4_special_qps_start(struct cx_dev *dev)
{
	return cx_mlx4_run(to_cx_mlx4(dev), CONF_SPECIAL_QP, to_cx_mlx4(dev)->caps.special_qps);
}

static void cx_mlx4_special_qps_stop(struct cx_dev *dev)
{
	cx_mlx4_run(to_cx_mlx4(dev), CONF_SPECIAL_QP, 0);
}

static const struct cx_step steps[] = {
	{ "take ownership of the card", cx_mlx4_own, cx_mlx4_disown },
	{ "reset the card", cx_mlx4_reset_start, cx_mlx4_reset_stop },
	{ "allow DMA", cx_allow_dma },
	{ "set up commands", cx_mlx4_cmd_start, cx_mlx4_cmd_stop },
	{ "lend firmware its memory", cx_mlx4_firmware_area_start, cx_mlx4_firmware_area_stop },
	{ "run firmware", cx_mlx4_run_firmware },
	{ "use the card's capabilities", cx_mlx4_read_capabilities },
	{ "map the context tables", cx_mlx4_icm_start, cx_mlx4_icm_stop },
	{ "start the adapter", cx_mlx4_hca_start, cx_mlx4_hca_stop },
	{ "watch firmware's health", cx_mlx4_health_start, cx_mlx4_health_stop },
	{ "use the adapter's description", cx_mlx4_read_adapter },
	{ "number objects", cx_mlx4_resources_start, cx_mlx4_resources_stop },
	{ "track page lists", cx_mlx4_mtts_start, cx_mlx4_mtts_stop },
	{ "track multicast groups", cx_mlx4_mcg_start, cx_mlx4_mcg_stop },
	{ "track source addresses", cx_mlx4_l2_start, cx_mlx4_l2_stop },
	{ "map the doorbells", cx_mlx4_doorbells_start, cx_mlx4_doorbells_stop },
	{ "share management with firmware", cx_mlx4_config_mad_demux },
	{ "get interrupts", cx_vectors_start, cx_vectors_stop },
	{ "use the INTx pin", cx_mlx4_intx_start, cx_mlx4_intx_stop },
	{ "open the control event queue", cx_mlx4_events_start, cx_mlx4_events_stop },
	{ "complete commands by event", cx_mlx4_cmd_use_events, cx_mlx4_cmd_use_polling },
	{ "serve firmware's requests", cx_mlx4_requests_start, cx_mlx4_requests_stop },
	{ "reserve the special QPs", cx_mlx4_special_qps_start, cx_mlx4_special_qps_stop },
	{ "use the timer", cx_mlx4_timer_start, cx_mlx4_timer_stop },
	{ "configure the ports", cx_mlx4_ports_configure },
};

const struct cx_family cx_mlx4_family = {
	.name = "mlx4",
	.dev_size = sizeof(struct cx_mlx4_priv),
	.sriov = &cx_mlx4_sriov_ops,
	.bar_size = { [0] = SZ_1M, [2] = SZ_1M },
	.steps = steps,
	.num_steps = ARRAY_SIZE(steps),
	.decode = cx_mlx4_decode,
	.eqe_owner_mask = CX_MLX4_EQE_OWNER,
	.control_eqs = 1,
	.eq_create = cx_mlx4_eq_create,
	.eq_destroy = cx_mlx4_eq_destroy,
	.eq_ring = cx_mlx4_eq_ring,
	.eq_event = cx_mlx4_eq_event,
	.irq_name = cx_mlx4_irq_name,
	.clear_intx = cx_mlx4_intx_clear,
	.check_health = cx_mlx4_check_health,
	.clock_name = "mlx4 ptp",
	.clock_bits = CX_MLX4_STAMP_BITS,
	.query_link = cx_mlx4_query_link,
	.plan_ports = cx_mlx4_ports_plan,
	.apply_ports = cx_mlx4_ports_configure,
	.sense_port = cx_mlx4_sense_port,
};
