// SPDX-License-Identifier: GPL-2.0
/*
 * Flows. The driver steers these cards by their table of groups, which knows a
 * frame by its destination address alone, and gives each member a copy.
 */
#include <linux/etherdevice.h>

#include "priv.h"

struct cx_mlx4_ib_flow {
	struct ib_flow ib;
	struct list_head node;		/* in its QP's flows */
	u8 address[ETH_ALEN] __aligned(2);
	u8 port;
	u8 mac_index;			/* of a unicast address */
};

/* The address, if that is all that @attr matches. */
static const u8 *cx_mlx4_flow_address(const struct ib_flow_attr *attr)
{
	static const struct ib_flow_eth_filter whole = { .dst_mac = { [0 ... ETH_ALEN - 1] = 0xff } };
	const struct ib_flow_spec_eth *spec = (const void *)(attr + 1);

	if (attr->type != IB_FLOW_ATTR_NORMAL || attr->flags & ~IB_FLOW_ATTR_FLAGS_DONT_TRAP ||
	    attr->num_of_specs != 1 || spec->type != IB_FLOW_SPEC_ETH ||
	    memcmp(&spec->mask, &whole, sizeof(whole)))
		return NULL;
	return spec->val.dst_mac;
}

/* A group has a QP as a member only once. */
static bool cx_mlx4_flow_has_twin(struct cx_ib_qp *qp, const struct cx_mlx4_ib_flow *flow)
{
	const struct cx_mlx4_ib_flow *other;

	lockdep_assert_held(&qp->lock);
	list_for_each_entry(other, &to_cx_mlx4_qp(qp)->flows, node)
		if (other->port == flow->port && ether_addr_equal(other->address, flow->address))
			return true;
	return false;
}

static void cx_mlx4_flow_put_address(struct cx_ib_qp *qp, const struct cx_mlx4_ib_flow *flow)
{
	if (is_unicast_ether_addr(flow->address))
		cx_mlx4_l2_put(cx_mlx4_of(qp), flow->port, CX_MLX4_MACS, flow->mac_index);
}

static int cx_mlx4_flow_steer(struct cx_ib_qp *qp, struct cx_mlx4_ib_flow *flow)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(qp);
	int ret = 0;

	if (is_unicast_ether_addr(flow->address))
		ret = cx_mlx4_l2_get(mdev, flow->port, CX_MLX4_MACS, ether_addr_to_u64(flow->address));
	if (ret < 0)
		return ret;
	flow->mac_index = ret;

	guard(mutex)(&qp->lock);
	ret = cx_mlx4_steer_address(mdev, flow->port, flow->address, qp->obj.number, true);
	if (ret)
		cx_mlx4_flow_put_address(qp, flow);
	else
		list_add(&flow->node, &to_cx_mlx4_qp(qp)->flows);
	return ret;
}

static struct ib_flow *cx_mlx4_create_flow(struct ib_qp *ibqp, struct ib_flow_attr *attr,
					   struct ib_udata *udata)
{
	struct cx_mlx4_ib_flow *flow __free(kfree) = kzalloc(sizeof(*flow), GFP_KERNEL_ACCOUNT);
	const u8 *address = cx_mlx4_flow_address(attr);
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	const struct cx_port *port = cx_port(cx_dev_of(qp), attr->port);
	int err;

	if (!flow)
		return ERR_PTR(-ENOMEM);
	if (!address || !cx_ib_request_is_empty(udata))
		return ERR_PTR(cx_ib_refuse(ibqp->device, -EOPNOTSUPP,
					    "a flow can match only a whole destination MAC address"));
	if (ibqp->qp_type != IB_QPT_RAW_PACKET || !port || port->type != CX_PORT_ETH)
		return ERR_PTR(cx_ib_refuse(ibqp->device, -EINVAL,
					    "a flow needs a raw QP and an Ethernet port"));
	memcpy(flow->address, address, ETH_ALEN);
	flow->port = port->number;
	err = cx_mlx4_flow_steer(qp, flow);
	return err ? ERR_PTR(err) : &no_free_ptr(flow)->ib;
}

static int cx_mlx4_destroy_flow(struct ib_flow *ibflow)
{
	struct cx_mlx4_ib_flow *flow __free(kfree) = container_of(ibflow, struct cx_mlx4_ib_flow, ib);
	struct cx_ib_qp *qp = to_cx_qp(ibflow->qp);

	guard(mutex)(&qp->lock);
	list_del(&flow->node);
	if (!cx_mlx4_flow_has_twin(qp, flow))
		cx_mlx4_steer_address(cx_mlx4_of(qp), flow->port, flow->address, qp->obj.number, false);
	cx_mlx4_flow_put_address(qp, flow);
	return 0;
}

const struct ib_device_ops cx_mlx4_flow_verbs = {
	.create_flow = cx_mlx4_create_flow,
	.destroy_flow = cx_mlx4_destroy_flow,
};
