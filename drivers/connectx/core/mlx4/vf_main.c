// SPDX-License-Identifier: GPL-2.0
/* An mlx4 virtual function: its bring-up, step by step. */
#include "channel.h"
#include "priv.h"

/**
 * DOC: mlx4 virtual functions
 *
 * The physical function's driver has started the adapter, so a virtual function
 * has no firmware area, no ICM and no INIT_HCA. It opens the channel, learns how
 * the adapter was started and what its quotas are, and goes on as a physical
 * function does. It may do DMA only once the physical function has destroyed the
 * queues of its last driver. While that has no driver, or is being reset, the
 * virtual function stays bound and waits.
 */

static int cx_mlx4_vf_query_port(struct cx_dev *dev, u32 port)
{
	struct cx_mlx4_page_name name = cx_mlx4_page_name("query_port", port);
	struct cx_mlx4_cmd cmd = { .opcode = MLX4_CMD_QUERY_PORT, .in_modifier = port };
	int err;

	err = cx_mlx4_query_page(dev, name.text, cmd);
	if (err)
		return err;
	name = cx_mlx4_page_name("func_cap_port", port);
	cmd.opcode = MLX4_CMD_QUERY_FUNC_CAP;
	cmd.op_modifier = CX_MLX4_FUNC_CAP_OF_PORT;
	return cx_mlx4_query_page(dev, name.text, cmd);
}

static int cx_mlx4_vf_read_capabilities(struct cx_dev *dev)
{
	static const struct {
		const char *name;
		struct cx_mlx4_cmd cmd;
	} pages[] = {
		{ "query_hca", { MLX4_CMD_QUERY_HCA, .out_size = CX_MLX4_LONG_QUERY_SIZE } },
		{ "query_dev_cap", { MLX4_CMD_QUERY_DEV_CAP } },
		{ "query_fw", { MLX4_CMD_QUERY_FW } },
		{ "func_cap", { MLX4_CMD_QUERY_FUNC_CAP, .in_modifier = CX_MLX4_FUNC_CAP_ANY_EQS } },
		{ "query_adapter", { MLX4_CMD_QUERY_ADAPTER } },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(pages) && !err; i++)
		err = cx_mlx4_query_page(dev, pages[i].name, pages[i].cmd);
	if (!err)
		err = cx_mlx4_decode_port_count(dev);
	for (u32 port = 1; !err && port <= dev->caps.num_ports; port++)
		err = cx_mlx4_vf_query_port(dev, port);
	return err ?: cx_decode_caps(dev);
}

/* Firmware tells the size of the physical function's BAR. */
static int cx_mlx4_vf_fit_doorbells(struct cx_dev *dev)
{
	struct cx_mlx4_caps *own = &to_cx_mlx4(dev)->caps;
	u32 pages;

	own->uar_bytes = min_t(u64, own->uar_bytes, pci_resource_len(dev->pdev, 2));
	own->range[CX_MLX4_UAR].end = own->uar_bytes >> PAGE_SHIFT;
	return cx_mlx4_count(dev, CX_MLX4_UAR, "BAR 2", &pages);
}

/* Linux's physical function gives out the reserved domains too, so only one of our own is safe. */
static int cx_mlx4_vf_get_plain_srq_domain(struct cx_dev *dev)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(dev);

	if (!cx_has(dev, CX_F_XRC))
		return 0;
	return cx_mlx4_res_alloc(mdev, CX_MLX4_XRCD, &mdev->caps.plain_srq_domain);
}

static const struct cx_step steps[] = {
	{ "set up commands", cx_mlx4_cmd_start, cx_mlx4_cmd_stop },
	{ "map the channel", cx_mlx4_channel_start, cx_mlx4_channel_stop },
	{ "reach its physical function", cx_mlx4_channel_greet, cx_mlx4_channel_leave },
	{ "allow DMA", cx_allow_dma },
	{ "open the channel", cx_mlx4_channel_open },
	{ "watch the channel", cx_health_start, cx_health_stop },
	{ "use the card's capabilities", cx_mlx4_vf_read_capabilities },
	{ "fit the doorbells", cx_mlx4_vf_fit_doorbells },
	{ "number objects", cx_mlx4_resources_start, cx_mlx4_resources_stop },
	{ "get a domain for SRQs outside XRC", cx_mlx4_vf_get_plain_srq_domain },
	{ "track source addresses", cx_mlx4_l2_start, cx_mlx4_l2_stop },
	{ "map the doorbells", cx_mlx4_doorbells_start, cx_mlx4_doorbells_stop },
	{ "get interrupts", cx_vectors_start, cx_vectors_stop },
	{ "open the control event queue", cx_mlx4_events_start, cx_mlx4_events_stop },
	{ "get the ports' counters and QP1", cx_mlx4_vf_ports_start },
};

const struct cx_family cx_mlx4_vf_family = {
	.name = "mlx4",
	.dev_size = sizeof(struct cx_mlx4_priv),
	.bar_size = { [2] = SZ_1M },
	.steps = steps,
	.num_steps = ARRAY_SIZE(steps),
	.decode = cx_mlx4_vf_decode,
	.eqe_owner_mask = CX_MLX4_EQE_OWNER,
	.control_eqs = 1,
	.eq_create = cx_mlx4_eq_create,
	.eq_destroy = cx_mlx4_eq_destroy,
	.eq_ring = cx_mlx4_eq_ring,
	.eq_event = cx_mlx4_eq_event,
	.irq_name = cx_mlx4_irq_name,
	.check_health = cx_mlx4_channel_check,
	.query_link = cx_mlx4_query_link,
};
