// SPDX-License-Identifier: GPL-2.0
/* Port management: firmware's agents, the SL to VL tables, and the counters. */
#include <rdma/ib_smi.h>

#include "compat/compat.h"
#include "priv.h"

int cx_mlx4_mad_ifc(struct cx_ib_dev *ibdev, u32 port, int flags,
		    const struct ib_wc *wc, const struct ib_grh *grh,
		    const void *in, void *out)
{
	return cx_mlx4_mad(to_cx_mlx4(ibdev->dev), port, flags, wc, grh, in, out);
}

int cx_mlx4_set_port_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed,
			  bool reset_qkey_violations)
{
	int err = cx_ib_complete_port_caps(port, &cap_mask, changed);

	if (err)
		return err;
	return cx_mlx4_port_caps_set(to_cx_mlx4(port->ibdev->dev), port->hw->number, cap_mask,
				     reset_qkey_violations);
}

/*
 * This makes firmware tell the subnet manager. If it will not, as old firmware
 * does not, the new text is still what queries get: the driver answers for it.
 */
int cx_mlx4_set_node_desc(struct cx_ib_dev *ibdev, const char *desc)
{
	if (ibdev->dev->id->vf)
		return -EOPNOTSUPP;
	cx_mlx4_node_desc_set(to_cx_mlx4(ibdev->dev), desc);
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

	if (port->type != CX_PORT_IB || ibdev->dev->id->vf)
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
	struct cx_mlx4_diagnostics report;
	int i, err;

	err = cx_mlx4_diagnostics_query(to_cx_mlx4(ibdev->dev), port, &report);
	for (i = 0; !err && i < stats->num_counters; i++)
		stats->value[i] = get_unaligned_be32(report.bytes + (size_t)stats->descs[i].priv);
	return err;
}

static void cx_mlx4_offer_counters(struct cx_ib_dev *ibdev)
{
	ibdev->counters = cx_mlx4_counters;
	ibdev->device_counters = DEVICE_COUNTERS;
	ibdev->num_counters = ARRAY_SIZE(cx_mlx4_counters);
	if (!to_cx_mlx4(ibdev->dev)->caps.port_diagnostics)
		ibdev->num_counters -= LATER_COUNTERS;
}

int cx_mlx4_ib_ports_start(struct cx_ib_dev *ibdev)
{
	bool vf = ibdev->dev->id->vf;
	struct cx_port *port;

	if (!vf)
		cx_mlx4_offer_counters(ibdev);
	cx_for_each_active_port(ibdev->dev, port) {
		cx_ib_port(ibdev, port->number)->no_smi = vf;
		cx_ib_port(ibdev, port->number)->extended_info = true;
		cx_mlx4_read_sl_to_vl(ibdev, port);
	}
	return cx_mlx4_roce_start(ibdev);
}
