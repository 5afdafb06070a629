// SPDX-License-Identifier: GPL-2.0
/* Firmware cannot send its own traps, so the driver passes them to the subnet manager. */
#include "priv.h"

static struct ib_mad_agent **cx_mlx4_trap_agent(struct cx_ib_port *port, int qpn)
{
	lockdep_assert_held(&port->lock);
	return &to_cx_mlx4_ibdev(port->ibdev)->trap_agents[port->hw->number - 1][qpn];
}

static void cx_mlx4_trap_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	rdma_destroy_ah(wc->send_buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	ib_free_send_mad(wc->send_buf);
}

/* Traps are rare, so the way to the subnet manager is looked up for each. */
static struct ib_ah *cx_mlx4_path_to_sm(struct cx_ib_port *port, struct ib_pd *pd)
{
	struct rdma_ah_attr path = { .type = RDMA_AH_ATTR_TYPE_IB };
	struct ib_port_attr attr = {};
	int err;

	err = cx_ib_mad_query_port(port, &attr);
	if (err || !attr.sm_lid)
		return ERR_PTR(err ?: -ENETUNREACH);

	rdma_ah_set_port_num(&path, port->hw->number);
	rdma_ah_set_dlid(&path, attr.sm_lid);
	rdma_ah_set_sl(&path, attr.sm_sl);
	return rdma_create_ah(pd, &path, RDMA_CREATE_AH_SLEEPABLE);
}

static void cx_mlx4_send_trap(struct cx_ib_port *port, struct ib_mad_agent *agent,
			      const struct ib_mad *trap)
{
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(agent, agent->qp->qp_num, 0, 0, IB_MGMT_MAD_HDR,
				 IB_MGMT_MAD_DATA, GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return;

	memcpy(buf->mad, trap, sizeof(*trap));
	buf->ah = cx_mlx4_path_to_sm(port, agent->qp->pd);
	if (!IS_ERR(buf->ah)) {
		if (!ib_post_send_mad(buf, NULL))
			return;
		rdma_destroy_ah(buf->ah, RDMA_DESTROY_AH_SLEEPABLE);
	}
	ib_free_send_mad(buf);
}

/* A trap that is lost here is lost as on the wire: firmware repeats it. */
static void cx_mlx4_forward_trap(struct cx_ib_port *port, const struct ib_mad *trap)
{
	int qpn = trap->mad_hdr.mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED;

	mutex_lock(&port->lock);
	if (*cx_mlx4_trap_agent(port, qpn))
		cx_mlx4_send_trap(port, *cx_mlx4_trap_agent(port, qpn), trap);
	mutex_unlock(&port->lock);
}

static struct ib_mad_agent *cx_mlx4_swap_agent(struct cx_ib_port *port, int qpn,
					       struct ib_mad_agent *agent)
{
	mutex_lock(&port->lock);
	swap(agent, *cx_mlx4_trap_agent(port, qpn));
	mutex_unlock(&port->lock);
	return agent;
}

int cx_mlx4_traps_start(struct cx_ib_dev *ibdev)
{
	struct ib_mad_agent *agent;
	struct cx_port *hw;
	int qpn;

	if (ibdev->dev->id->vf)
		return 0;
	cx_for_each_active_port(ibdev->dev, hw) {
		for (qpn = 0; qpn <= 1 && hw->type == CX_PORT_IB; qpn++) {
			agent = ib_register_mad_agent(&ibdev->ib, hw->number,
						      qpn ? IB_QPT_GSI : IB_QPT_SMI,
						      NULL, 0, cx_mlx4_trap_sent, NULL, NULL, 0);
			if (IS_ERR(agent)) {
				cx_mlx4_traps_stop(ibdev);
				return PTR_ERR(agent);
			}
			cx_mlx4_swap_agent(cx_ib_port(ibdev, hw->number), qpn, agent);
		}
	}
	return 0;
}

void cx_mlx4_traps_stop(struct cx_ib_dev *ibdev)
{
	struct ib_mad_agent *agent;
	struct cx_port *hw;
	int qpn;

	cx_for_each_active_port(ibdev->dev, hw) {
		for (qpn = 0; qpn <= 1; qpn++) {
			agent = cx_mlx4_swap_agent(cx_ib_port(ibdev, hw->number), qpn, NULL);
			if (agent)
				ib_unregister_mad_agent(agent);
		}
	}
}

int cx_mlx4_ib_process_mad(struct ib_device *ib, int flags, u32 number, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			   size_t *out_size, u16 *out_pkey_index)
{
	struct cx_ib_port *port = cx_ib_infiniband_port(to_cx_ibdev(ib), number);
	struct cx_ib_port *roce = cx_ib_roce_port(to_cx_ibdev(ib), number);

	if (roce && wc && grh && cx_mlx4_relay_take(roce, wc, grh, in))
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	if (port && cx_ib_is_own_trap(in, wc))
		cx_mlx4_forward_trap(port, in);
	return cx_ib_process_mad(ib, flags, number, wc, grh, in, out, out_size, out_pkey_index);
}
