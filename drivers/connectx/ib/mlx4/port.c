// SPDX-License-Identifier: GPL-2.0
/* Port management: firmware's agents, the SL to VL tables, and the counters. */
#include <rdma/ib_smi.h>

#include "compat/compat.h"
#include "priv.h"

/* The input of MAD_IFC: the packet, and where it came from. */
struct mad_request {
	struct ib_mad mad;
	__be32 qpn;
	u8 reserved0[4];
	__be32 source_qpn;
	u8 sl;
	u8 grh_and_path_bits;
	u8 reserved1[4];
	__be16 pkey_index;
	u8 reserved2[44];
	struct ib_grh grh;
};

#define ORIGIN_SL_SHIFT		4
#define ORIGIN_GRH		BIT(7)
#define ORIGIN_LID_SHIFT	16	/* in the command's target */

#define SET_NODE_DESC		1

int cx_mlx4_mad_ifc(struct cx_ib_dev *ibdev, u32 port, int flags,
		    const struct ib_wc *wc, const struct ib_grh *grh,
		    const void *in, void *out)
{
	struct mad_request req = { .mad = *(const struct ib_mad *)in };
	struct cx_mlx4_cmd cmd = {
		.opcode = MLX4_CMD_MAD_IFC,
		.in_modifier = port,
		/* Anyone on the subnet can send a packet that firmware drops. */
		.quiet = wc,
		CX_MLX4_IN(&req),
		CX_MLX4_OUT((struct ib_mad *)out),
	};

	if (flags & IB_MAD_IGNORE_MKEY)
		cmd.op_modifier |= CX_MLX4_MAD_IGNORE_MKEY;
	if (flags & IB_MAD_IGNORE_BKEY)
		cmd.op_modifier |= CX_MLX4_MAD_IGNORE_BKEY;

	if (wc) {
		cmd.op_modifier |= CX_MLX4_MAD_HAS_ORIGIN;
		cmd.in_modifier |= (u32)ib_lid_cpu16(wc->slid) << ORIGIN_LID_SHIFT;
		req.qpn = cpu_to_be32(wc->qp->qp_num);
		req.source_qpn = cpu_to_be32(wc->src_qp);
		req.sl = wc->sl << ORIGIN_SL_SHIFT;
		req.grh_and_path_bits = wc->dlid_path_bits |
					(wc->wc_flags & IB_WC_GRH ? ORIGIN_GRH : 0);
		req.pkey_index = cpu_to_be16(wc->pkey_index);
		if (grh)
			req.grh = *grh;
	}
	return cx_mlx4_exec(to_cx_mlx4(ibdev->dev), &cmd);
}

int cx_mlx4_set_port_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed,
			  bool reset_qkey_violations)
{
	struct cx_mlx4_ib_port_config config = { .cap_mask = cpu_to_be32(cap_mask) };

	if (reset_qkey_violations)
		config.flags = cpu_to_be32(CX_MLX4_PORT_RESET_QKEY_VIOLATIONS);
	return cx_mlx4_run(to_cx_mlx4(port->ibdev->dev), SET_PORT, port->hw->number,
			   .op_modifier = MLX4_SET_PORT_IB_OPCODE, CX_MLX4_IN(&config));
}

/*
 * This makes firmware tell the subnet manager. If it will not, as old firmware
 * does not, the new text is still what queries get: the driver answers for it.
 */
int cx_mlx4_set_node_desc(struct cx_ib_dev *ibdev, const char *desc)
{
	cx_mlx4_run(to_cx_mlx4(ibdev->dev), SET_NODE, SET_NODE_DESC, .quiet = true,
		    .in = desc, .in_size = IB_DEVICE_NODE_DESC_MAX);
	return 0;
}

/*
 * QP1's headers are built by the driver, which must therefore pick the VL. Until
 * the table has been read that is VL 0, which every link has.
 */
static void cx_mlx4_read_sl_to_vl(struct cx_ib_dev *ibdev, const struct cx_port *port)
{
	u8 data[IB_SMP_DATA_SIZE];
	int err;

	if (port->type != CX_PORT_IB)
		return;
	err = cx_ib_smp_get(ibdev, port->number, IB_SMP_ATTR_SL_TO_VL_TABLE, 0, data);
	if (!err)
		WRITE_ONCE(to_cx_mlx4_ibdev(ibdev)->sl_to_vl[port->number - 1],
			   get_unaligned_be64(data));
	else if (!cx_dead(ibdev->dev))
		cx_warn_limited(ibdev->dev, "port %u: cannot read its SL to VL table (%pe)\n",
				port->number, ERR_PTR(err));
}

/* A secure host sees no Set of the table, so it is also read at each link up. */
void cx_mlx4_port_event(struct cx_ib_port *port, enum cx_event event)
{
	if (event == CX_EVENT_SL2VL_CHANGE || event == CX_EVENT_PORT_UP)
		cx_mlx4_read_sl_to_vl(port->ibdev, port->hw);
}

/* A word in DIAG_RPRT's answer, under the name that monitoring tools know. */
#define COUNTER(offset, label)	{ .name = (label), .priv = (void *)(offset) }
#define REPORT_SIZE		0x1a4
/* The first ones are counted for the whole card only. */
#define DEVICE_COUNTERS		2
/* The last ones exist only in firmware that counts for each port. */
#define LATER_COUNTERS		2

static const struct rdma_stat_desc cx_mlx4_counters[] = {
	COUNTER(0x1a0, "num_cqovf"),		/* CQ overruns */
	COUNTER(0x118, "rq_num_udsdprd"),	/* datagrams dropped for want of a receive */
	COUNTER(0x000, "rq_num_lle"),		/* local length errors */
	COUNTER(0x004, "sq_num_lle"),
	COUNTER(0x008, "rq_num_lqpoe"),		/* local QP operation errors */
	COUNTER(0x00c, "sq_num_lqpoe"),
	COUNTER(0x018, "rq_num_lpe"),		/* local protection errors */
	COUNTER(0x01c, "sq_num_lpe"),
	COUNTER(0x020, "rq_num_wrfe"),		/* flushed requests */
	COUNTER(0x024, "sq_num_wrfe"),
	COUNTER(0x02c, "sq_num_mwbe"),		/* window bind errors */
	COUNTER(0x034, "sq_num_bre"),		/* bad responses */
	COUNTER(0x044, "sq_num_rire"),		/* invalid requests */
	COUNTER(0x048, "rq_num_rire"),
	COUNTER(0x04c, "sq_num_rae"),		/* remote access errors */
	COUNTER(0x050, "rq_num_rae"),
	COUNTER(0x054, "sq_num_roe"),		/* remote operation errors */
	COUNTER(0x05c, "sq_num_tree"),		/* retries used up */
	COUNTER(0x064, "sq_num_rree"),		/* RNR retries used up */
	COUNTER(0x068, "rq_num_rnr"),		/* RNR NAKs */
	COUNTER(0x06c, "sq_num_rnr"),
	COUNTER(0x100, "rq_num_oos"),		/* packets out of sequence */
	COUNTER(0x104, "sq_num_oos"),
	COUNTER(0x130, "rq_num_dup"),		/* duplicate requests */
	COUNTER(0x134, "sq_num_to"),		/* ACK timeouts */
};

/* Where firmware has one set for the card, each port shows that. */
int cx_mlx4_read_counters(struct cx_ib_dev *ibdev, u32 port, struct rdma_hw_stats *stats)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(ibdev->dev);
	u8 report[REPORT_SIZE];
	int i, err;

	err = cx_mlx4_run(mdev, DIAG_RPRT, mdev->caps.port_diagnostics ? port : 0,
			  .op_modifier = MLX4_OP_MOD_QUERY_TRANSPORT_CI_ERRORS,
			  CX_MLX4_OUT(&report));
	for (i = 0; !err && i < stats->num_counters; i++)
		stats->value[i] = get_unaligned_be32(report + (size_t)stats->descs[i].priv);
	return err;
}

int cx_mlx4_ib_ports_start(struct cx_ib_dev *ibdev)
{
	struct cx_port *port;

	ibdev->counters = cx_mlx4_counters;
	ibdev->device_counters = DEVICE_COUNTERS;
	ibdev->num_counters = ARRAY_SIZE(cx_mlx4_counters);
	if (!to_cx_mlx4(ibdev->dev)->caps.port_diagnostics)
		ibdev->num_counters -= LATER_COUNTERS;

	cx_for_each_active_port(ibdev->dev, port) {
		cx_ib_port(ibdev, port->number)->extended_info = true;
		cx_mlx4_read_sl_to_vl(ibdev, port);
	}
	return cx_mlx4_roce_start(ibdev);
}
