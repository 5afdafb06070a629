// SPDX-License-Identifier: GPL-2.0
/* The life of an mlx5 function, from the first register read to DISABLE_HCA. */
#include <linux/moduleparam.h>
#include <linux/utsname.h>

#include "priv.h"

#define SEGMENT_EMBEDDED	BIT(23)

static bool bluefield_without_host;
module_param(bluefield_without_host, bool, 0644);
MODULE_PARM_DESC(bluefield_without_host,
		 "Drive a BlueField's Arm side, which leaves any host without its network");

static int cx_mlx5_read_segment(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	__be32 head[CX_MLX5_SEGMENT_HEAD / sizeof(__be32)] = {};
	struct mlx5_init_seg __iomem *segment = priv->segment;
	int err;

	/* Only the words that are documented to be readable. */
	head[0] = cpu_to_be32(ioread32be(&segment->fw_rev));
	head[1] = cpu_to_be32(ioread32be(&segment->cmdif_rev_fw_sub));
	head[5] = cpu_to_be32(ioread32be(&segment->cmdq_addr_l_sz));
	priv->embedded = ioread32be(&segment->initializing) & SEGMENT_EMBEDDED;

	err = cx_page_store(dev, "init_segment", head, sizeof(head));
	if (err)
		return err;
	return cx_mlx5_decode_segment(dev);
}

/* The host's function works only if the Arm side enables it and serves its pages. */
static int cx_mlx5_spare_host(struct cx_dev *dev)
{
	if (!cx_mlx5_priv_of(dev)->embedded || dev->id->vf || READ_ONCE(bluefield_without_host))
		return 0;
	return cx_refuse(dev, "this is a BlueField's Arm side, and its host would lose the network; use mlx5_core, or set bluefield_without_host if there is no host");
}

/*
 * A card that is configured for it carries RDMA atomics out as PCIe AtomicOps, if
 * the path to the root takes any size of them. A reset undoes this.
 */
static int cx_mlx5_pci_atomics_start(struct cx_dev *dev)
{
	static const u32 sizes[] = {
		PCI_EXP_DEVCAP2_ATOMIC_COMP32, PCI_EXP_DEVCAP2_ATOMIC_COMP64,
		PCI_EXP_DEVCAP2_ATOMIC_COMP128,
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (!pci_enable_atomic_ops_to_root(dev->pdev, sizes[i]))
			break;
	return 0;
}

static void cx_mlx5_segment_stop(struct cx_dev *dev)
{
	pci_iounmap(dev->pdev, cx_mlx5_priv_of(dev)->segment);
}

static int cx_mlx5_segment_start(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);

	priv->segment = pci_iomap(dev->pdev, 0, sizeof(*priv->segment));
	return priv->segment ? 0 : -ENOMEM;
}

/* With @refused, firmware's refusal is reported there and not in the log. */
static int cx_mlx5_switch_function(struct cx_mlx5_priv *priv, u16 opcode, bool *refused)
{
	u32 out[MLX5_ST_SZ_DW(nop_out)];
	u32 in[MLX5_ST_SZ_DW(enable_hca_in)] = {};
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = sizeof(in),
		.out = out, .out_size = sizeof(out), .quiet = refused,
	};
	int err;

	cx_mlx5_set_opcode(in, opcode, 0);
	MLX5_SET(enable_hca_in, in, embedded_cpu_function, priv->embedded);
	err = cx_mlx5_exec(&priv->mdev, &cmd);
	if (refused)
		*refused = MLX5_GET(nop_out, out, status);
	return err;
}

/*
 * Firmware drops what a boot ROM or an earlier kernel left behind when it gets a
 * new command queue. Should it refuse us all the same, a reset is what remains.
 */
static int cx_mlx5_enable_hca(struct cx_dev *dev)
{
	bool refused = false;
	int err;

	err = cx_mlx5_switch_function(cx_mlx5_priv_of(dev), MLX5_CMD_OP_ENABLE_HCA,
				      cx_core(dev)->was_reset ? NULL : &refused);
	if (!refused)
		return err;
	cx_info(dev, "firmware refuses to enable the function; resetting it\n");
	cx_core(dev)->needs_reset = true;
	return -ERESTART;
}

static void cx_mlx5_disable_hca(struct cx_dev *dev)
{
	int err = cx_mlx5_switch_function(cx_mlx5_priv_of(dev), MLX5_CMD_OP_DISABLE_HCA, NULL);

	cx_reset_on_error(dev, err, "DISABLE_HCA");
}

/* Without step 1, firmware hides much of what the card can do. */
static int cx_mlx5_set_issi(struct cx_dev *dev)
{
	u32 in[MLX5_ST_SZ_DW(set_issi_in)] = {};
	u32 out[MLX5_ST_SZ_DW(query_issi_out)];
	const struct cx_mlx5_cmd query = {
		.in = in, .in_size = sizeof(in),
		.out = out, .out_size = sizeof(out), .quiet = true,
	};
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	u32 steps;
	int err;

	mdev->issi = 0;
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_ISSI, 0);
	err = cx_mlx5_exec(mdev, &query);
	/* Firmware that predates the question may refuse it with any status. */
	if (err && MLX5_GET(query_issi_out, out, status)) {
		cx_warn(dev, "firmware refused QUERY_ISSI with status %#x, so only its oldest interface is used\n",
			MLX5_GET(query_issi_out, out, status));
		return 0;
	}
	if (err)
		return err;

	steps = MLX5_GET(query_issi_out, out, supported_issi_dw0);
	if (steps && !(steps & GENMASK(1, 0)))
		return cx_refuse(dev, "supported_issi is %#x, and must allow step 0 or 1",
				 steps);
	if (!(steps & BIT(1)))
		return 0;

	mdev->issi = 1;
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_SET_ISSI, 0);
	MLX5_SET(set_issi_in, in, current_issi, mdev->issi);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

/* The card does atomics in host order. A virtual function has no say. */
static int cx_mlx5_set_host_endianness(struct cx_dev *dev)
{
	u8 reg[16] __aligned(4) = { MLX5_SET_HOST_ENDIANNESS };

	if (dev->id->vf)
		return 0;
	return cx_mlx5_reg_write(to_cx_mlx5(dev), MLX5_REG_HOST_ENDIANNESS, reg, sizeof(reg));
}

static int cx_mlx5_init_hca(struct cx_dev *dev)
{
	u32 in[MLX5_ST_SZ_DW(init_hca_in)] = {};

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_INIT_HCA, 0);
	return cx_mlx5_command(to_cx_mlx5(dev), in, sizeof(in));
}

static void cx_mlx5_teardown_hca(struct cx_dev *dev)
{
	cx_mlx5_run_or_reset(to_cx_mlx5(dev), MLX5_CMD_OP_TEARDOWN_HCA, 0, 0);
}

/* Firmware passes this on to the host's management controller, and no more. */
static int cx_mlx5_set_driver_version(struct cx_dev *dev)
{
	u32 in[MLX5_ST_SZ_DW(set_driver_version_in)] = {};
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);

	if (!MLX5_CAP_GEN(mdev, driver_version))
		return 0;
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_SET_DRIVER_VERSION, 0);
	scnprintf(MLX5_ADDR_OF(set_driver_version_in, in, driver_version),
		  MLX5_FLD_SZ_BYTES(set_driver_version_in, driver_version),
		  "Linux,%s,%s", KBUILD_MODNAME, init_utsname()->release);
	cx_mlx5_command(mdev, in, sizeof(in));
	return 0;
}

static const struct cx_step steps[] = {
	{ "map the registers", cx_mlx5_segment_start, cx_mlx5_segment_stop },
	{ "reset the function", cx_mlx5_reset_start, cx_mlx5_reset_stop },
	{ "reach firmware", cx_mlx5_await_firmware },
	{ "talk to firmware", cx_mlx5_read_segment },
	{ "take the function", cx_mlx5_spare_host },
	{ "enable PCIe AtomicOps", cx_mlx5_pci_atomics_start },
	{ "allow DMA", cx_allow_dma },
	{ "set up the command queue", cx_mlx5_cmdq_start, cx_mlx5_cmdq_stop },
	{ "watch firmware's health", cx_health_start, cx_health_stop },
	{ "enable the function", cx_mlx5_enable_hca, cx_mlx5_disable_hca },
	{ "agree on an interface step", cx_mlx5_set_issi },
	{ "give firmware its boot pages", cx_mlx5_boot_pages_start, cx_mlx5_pages_stop },
	{ "state the host's byte order", cx_mlx5_set_host_endianness },
	{ "choose capabilities", cx_mlx5_caps_choose },
	{ "give firmware its initial pages", cx_mlx5_init_pages_start },
	{ "initialize the function", cx_mlx5_init_hca, cx_mlx5_teardown_hca },
	{ "use the card's capabilities", cx_mlx5_caps_read },
	{ "read firmware's timeouts", cx_mlx5_timeouts_read },
	{ "introduce the driver", cx_mlx5_set_driver_version },
	{ "use the card's ports", cx_mlx5_ports_read },
	{ "allow local loopback", cx_mlx5_loopback_start },
	{ "read the hardware ID", cx_mlx5_hw_id_read },
	{ "set up interrupts", cx_vectors_start, cx_vectors_stop },
	{ "map a doorbell page", cx_mlx5_doorbells_start, cx_mlx5_doorbells_stop },
	{ "open the command event queue",
	  cx_mlx5_command_events_start, cx_mlx5_command_events_stop },
	{ "open the asynchronous event queue",
	  cx_mlx5_async_events_start, cx_mlx5_async_events_stop },
	{ "open the page request queue",
	  cx_mlx5_page_events_start, cx_mlx5_page_events_stop },
	{ "chain the flow tables", cx_mlx5_chain_start, cx_mlx5_chain_stop },
	{ "share the timer", cx_mlx5_timer_start, cx_mlx5_timer_stop },
	{ "show the temperatures", cx_mlx5_hwmon_start, cx_mlx5_hwmon_stop },
};

const struct cx_family cx_mlx5_family = {
	.name = "mlx5",
	.dev_size = sizeof(struct cx_mlx5_priv),
	.sriov = &cx_mlx5_sriov_ops,
	.bar_size = { SZ_64K },
	.steps = steps,
	.num_steps = ARRAY_SIZE(steps),
	.decode = cx_mlx5_decode,
	.eqe_owner_mask = 1,
	.control_eqs = 3,
	.eq_create = cx_mlx5_eq_create,
	.eq_destroy = cx_mlx5_eq_destroy,
	.eq_ring = cx_mlx5_eq_ring,
	.eq_event = cx_mlx5_eq_event,
	.irq_name = cx_mlx5_irq_name,
	.check_health = cx_mlx5_check_health,
	.clock_name = "mlx5_ptp",
	.clock_bits = 41,
	.clock_changed = cx_mlx5_clock_changed,
	.query_link = cx_mlx5_query_link,
	.port_label = cx_mlx5_port_label,
};
