// SPDX-License-Identifier: GPL-2.0
/* The life of an mlx5 function, from the first register read to DISABLE_HCA. */
#include <linux/moduleparam.h>
#include <linux/utsname.h>

#include "function.h"

#define SEGMENT_EMBEDDED	BIT(23)

static bool bluefield_without_host;
module_param(bluefield_without_host, bool, 0644);
MODULE_PARM_DESC(bluefield_without_host,
		 "Drive a BlueField's Arm side, which leaves any host without its network");

static int read_segment(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);
	__be32 head[CX5_SEGMENT_HEAD / sizeof(__be32)] = {};
	struct mlx5_init_seg __iomem *segment = fn->segment;

	/* Only the words that are documented to be readable. */
	head[0] = cpu_to_be32(ioread32be(&segment->fw_rev));
	head[1] = cpu_to_be32(ioread32be(&segment->cmdif_rev_fw_sub));
	head[5] = cpu_to_be32(ioread32be(&segment->cmdq_addr_l_sz));
	fn->embedded = ioread32be(&segment->initializing) & SEGMENT_EMBEDDED;

	return cx_page_store(cx, "init_segment", head, sizeof(head)) ?:
	       cx5_decode_segment(cx);
}

/* The host's function works only if the Arm side enables it and serves its pages. */
static int cx_mlx5_spare_host(struct cx_dev *cx)
{
	if (!to_function(cx)->embedded || cx->id->vf || READ_ONCE(bluefield_without_host))
		return 0;
	return cx_refuse(cx, "this is a BlueField's Arm side, and its host would lose the network; use mlx5_core, or set bluefield_without_host if there is no host");
}

/*
 * A card that is configured for it carries RDMA atomics out as PCIe AtomicOps, if
 * the path to the root takes any size of them. A reset undoes this.
 */
static int cx_mlx5_pci_atomics_start(struct cx_dev *cx)
{
	static const u32 sizes[] = {
		PCI_EXP_DEVCAP2_ATOMIC_COMP32, PCI_EXP_DEVCAP2_ATOMIC_COMP64,
		PCI_EXP_DEVCAP2_ATOMIC_COMP128,
	};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (!pci_enable_atomic_ops_to_root(cx->pdev, sizes[i]))
			break;
	return 0;
}

static void segment_stop(struct cx_dev *cx)
{
	pci_iounmap(cx->pdev, to_function(cx)->segment);
}

static int segment_start(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);

	fn->segment = pci_iomap(cx->pdev, 0, sizeof(*fn->segment));
	return fn->segment ? 0 : -ENOMEM;
}

/* With @refused, firmware's refusal is reported there and not in the log. */
static int switch_function(struct cx5_function *fn, u16 opcode, bool *refused)
{
	u32 out[MLX5_ST_SZ_DW(nop_out)];
	u32 in[MLX5_ST_SZ_DW(enable_hca_in)] = {};
	const struct cx5_cmd cmd = {
		.in = in, .in_size = sizeof(in),
		.out = out, .out_size = sizeof(out), .quiet = refused,
	};
	int err;

	cx5_header(in, opcode, 0);
	MLX5_SET(enable_hca_in, in, embedded_cpu_function, fn->embedded);
	err = cx5_run(&fn->dev, &cmd);
	if (refused)
		*refused = MLX5_GET(nop_out, out, status);
	return err;
}

/*
 * Firmware drops what a boot ROM or an earlier kernel left behind when it gets a
 * new command queue. Should it refuse us all the same, a reset is what remains.
 */
static int enable_hca(struct cx_dev *cx)
{
	bool refused = false;
	int err;

	err = switch_function(to_function(cx), MLX5_CMD_OP_ENABLE_HCA,
			      cx->was_reset ? NULL : &refused);
	if (!refused)
		return err;
	cx_info(cx, "firmware refuses to enable the function; resetting it\n");
	cx->needs_reset = true;
	return -ERESTART;
}

static void disable_hca(struct cx_dev *cx)
{
	cx_must(cx, switch_function(to_function(cx), MLX5_CMD_OP_DISABLE_HCA, NULL),
		"DISABLE_HCA");
}

/* Without step 1, firmware hides much of what the card can do. */
static int choose_issi(struct cx_dev *cx)
{
	u32 in[MLX5_ST_SZ_DW(set_issi_in)] = {};
	u32 out[MLX5_ST_SZ_DW(query_issi_out)];
	const struct cx5_cmd query = {
		.in = in, .in_size = sizeof(in),
		.out = out, .out_size = sizeof(out), .quiet = true,
	};
	struct cx5_dev *dev = to_cx5(cx);
	u32 steps;
	int err;

	dev->issi = 0;
	cx5_header(in, MLX5_CMD_OP_QUERY_ISSI, 0);
	err = cx5_run(dev, &query);
	/* Firmware that refuses the question predates it, and is at step 0. */
	if (err)
		return MLX5_GET(query_issi_out, out, status) ? 0 : err;

	steps = MLX5_GET(query_issi_out, out, supported_issi_dw0);
	if (steps && !(steps & GENMASK(1, 0)))
		return cx_refuse(cx, "supported_issi is %#x, and must allow step 0 or 1",
				 steps);
	if (!(steps & BIT(1)))
		return 0;

	dev->issi = 1;
	cx5_header(in, MLX5_CMD_OP_SET_ISSI, 0);
	MLX5_SET(set_issi_in, in, current_issi, dev->issi);
	return cx5_command(dev, in, sizeof(in));
}

/* The card does atomics in host order. A virtual function has no say. */
static int state_byte_order(struct cx_dev *cx)
{
	u8 reg[16] __aligned(4) = { MLX5_SET_HOST_ENDIANNESS };

	if (cx->id->vf)
		return 0;
	return cx5_reg_write(to_cx5(cx), MLX5_REG_HOST_ENDIANNESS, reg, sizeof(reg));
}

static int init_hca(struct cx_dev *cx)
{
	u32 in[MLX5_ST_SZ_DW(init_hca_in)] = {};

	cx5_header(in, MLX5_CMD_OP_INIT_HCA, 0);
	return cx5_command(to_cx5(cx), in, sizeof(in));
}

static void teardown_hca(struct cx_dev *cx)
{
	cx5_destroy(to_cx5(cx), MLX5_CMD_OP_TEARDOWN_HCA, 0);
}

/* Firmware passes this on to the host's management controller, and no more. */
static int introduce_driver(struct cx_dev *cx)
{
	u32 in[MLX5_ST_SZ_DW(set_driver_version_in)] = {};
	struct cx5_dev *dev = to_cx5(cx);

	if (!MLX5_CAP_GEN(dev, driver_version))
		return 0;
	cx5_header(in, MLX5_CMD_OP_SET_DRIVER_VERSION, 0);
	scnprintf(MLX5_ADDR_OF(set_driver_version_in, in, driver_version),
		  MLX5_FLD_SZ_BYTES(set_driver_version_in, driver_version),
		  "Linux,%s,%s", KBUILD_MODNAME, init_utsname()->release);
	cx5_command(dev, in, sizeof(in));
	return 0;
}

static const struct cx_step steps[] = {
	{ "map the registers", segment_start, segment_stop },
	{ "reset the function", cx5_reset_start, cx5_reset_stop },
	{ "reach firmware", cx5_await_firmware },
	{ "talk to firmware", read_segment },
	{ "take the function", cx_mlx5_spare_host },
	{ "enable PCIe AtomicOps", cx_mlx5_pci_atomics_start },
	{ "allow DMA", cx_allow_dma },
	{ "set up the command queue", cx5_cmdq_start, cx5_cmdq_stop },
	{ "watch firmware's health", cx_health_start, cx_health_stop },
	{ "enable the function", enable_hca, disable_hca },
	{ "agree on an interface step", choose_issi },
	{ "give firmware its boot pages", cx5_boot_pages_start, cx5_pages_stop },
	{ "state the host's byte order", state_byte_order },
	{ "choose capabilities", cx5_caps_choose },
	{ "give firmware its initial pages", cx5_init_pages_start },
	{ "initialize the function", init_hca, teardown_hca },
	{ "use the card's capabilities", cx5_caps_read },
	{ "read firmware's timeouts", cx_mlx5_timeouts_read },
	{ "introduce the driver", introduce_driver },
	{ "use the card's ports", cx5_ports_read },
	{ "allow local loopback", cx_mlx5_loopback_start },
	{ "read the hardware ID", cx5_hw_id_read },
	{ "set up interrupts", cx_vectors_start, cx_vectors_stop },
	{ "map a doorbell page", cx5_doorbells_start, cx5_doorbells_stop },
	{ "open the command event queue",
	  cx5_command_events_start, cx5_command_events_stop },
	{ "open the asynchronous event queue",
	  cx5_async_events_start, cx5_async_events_stop },
	{ "open the page request queue",
	  cx5_page_events_start, cx5_page_events_stop },
};

const struct cx_family cx_mlx5_family = {
	.name = "mlx5",
	.dev_size = sizeof(struct cx5_function),
	.drives_vfs = true,
	.bar_size = { SZ_64K },
	.steps = steps,
	.num_steps = ARRAY_SIZE(steps),
	.decode = cx5_decode,
	.eqe_owner_mask = 1,
	.control_eqs = 3,
	.eq_create = cx5_eq_create,
	.eq_destroy = cx5_eq_destroy,
	.eq_ring = cx5_eq_ring,
	.eq_event = cx5_eq_event,
	.irq_name = cx_mlx5_irq_name,
	.check_health = cx5_check_health,
	.query_link = cx5_query_link,
	.port_label = cx5_port_label,
};
