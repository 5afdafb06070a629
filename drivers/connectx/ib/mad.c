// SPDX-License-Identifier: GPL-2.0
/*
 * Management datagrams. Firmware holds each port's agents, and the driver is
 * their only way to the wire: it passes requests in, and replies out.
 * It also asks the same agents what the query verbs need.
 */
#include <linux/slab.h>
#include <rdma/ib_smi.h>

#include "ib/port.h"

#define CX_MGMT_CLASS_VENDOR1	0x09
#define CX_MGMT_CLASS_VENDOR2	0x0a

/* Mellanox's addition to PortInfo, the only place that tells FDR10 from QDR. */
#define CX_ATTR_EXT_PORT_INFO	cpu_to_be16(0xff90)
#define   EXT_SPEED_ACTIVE	15
#define   EXT_SPEED_FDR10	BIT(0)

#define PORT_INFO_REREGISTER	BIT(7)
#define GUIDS_PER_BLOCK		(IB_SMP_DATA_SIZE / sizeof(__be64))
#define PKEYS_PER_BLOCK		(IB_SMP_DATA_SIZE / sizeof(__be16))

union cx_smp_data {
	u8 bytes[IB_SMP_DATA_SIZE];
	struct ib_node_info node;
	struct ib_port_info port;
	__be64 guids[GUIDS_PER_BLOCK];
	__be16 pkeys[PKEYS_PER_BLOCK];
};

int cx_ib_smp_get(struct cx_ib_dev *ibdev, u32 port, __be16 attr_id,
		  u32 modifier, void *data)
{
	struct ib_smp *in = kcalloc(2, sizeof(*in), GFP_KERNEL);
	struct ib_smp *out;
	int err;

	if (!in)
		return -ENOMEM;
	out = &in[1];

	ib_init_query_mad(in);
	in->attr_id = attr_id;
	in->attr_mod = cpu_to_be32(modifier);

	err = ibdev->family->node->mad_ifc(ibdev, port, IB_MAD_IGNORE_ALL, NULL, NULL, in, out);
	if (!err && out->status)
		err = -EREMOTEIO;
	memcpy(data, out->data, IB_SMP_DATA_SIZE);
	kfree(in);
	return err;
}

static int cx_ib_port_get(struct cx_ib_port *port, __be16 attr_id, u32 modifier,
			  union cx_smp_data *data)
{
	return cx_ib_smp_get(port->ibdev, port->hw->number, attr_id, modifier, data);
}

static int cx_ib_port_info_get(struct cx_ib_port *port, union cx_smp_data *data)
{
	return cx_ib_port_get(port, IB_SMP_ATTR_PORT_INFO, port->hw->number, data);
}

int cx_ib_mad_query_node(struct cx_ib_dev *ibdev)
{
	union cx_smp_data data;
	int err;

	err = cx_ib_smp_get(ibdev, 1, IB_SMP_ATTR_NODE_INFO, 0, &data);
	if (err)
		return err;

	ibdev->ib.node_guid = data.node.node_guid;
	ibdev->node.sys_image_guid = data.node.sys_guid;
	ibdev->node.vendor_id = get_unaligned_be24(data.node.vendor_id);
	ibdev->node.hw_rev = be32_to_cpu(data.node.revision);
	return cx_ib_smp_get(ibdev, 1, IB_SMP_ATTR_NODE_DESC, 0, ibdev->ib.node_desc);
}

/* An active link keeps its speed, so one question serves until it goes down. */
static int cx_ib_tell_fdr10_from_qdr(struct cx_ib_port *port, u32 link, struct ib_port_attr *attr)
{
	bool active = attr->state == IB_PORT_ACTIVE;
	bool fdr10 = READ_ONCE(port->fdr10_link) == link;
	union cx_smp_data data;
	int err;

	if (!active || (!fdr10 && READ_ONCE(port->qdr_link) != link)) {
		/* Firmware that refuses the attribute has no FDR10 either. */
		err = cx_ib_port_get(port, CX_ATTR_EXT_PORT_INFO, port->hw->number, &data);
		if (err && err != -EREMOTEIO)
			return err;
		fdr10 = !err && data.bytes[EXT_SPEED_ACTIVE] & EXT_SPEED_FDR10;
		if (active)
			WRITE_ONCE(*(fdr10 ? &port->fdr10_link : &port->qdr_link), link);
	}
	if (fdr10)
		attr->active_speed = IB_SPEED_FDR10;
	return 0;
}

int cx_ib_mad_query_port(struct cx_ib_port *port, struct ib_port_attr *attr)
{
	u32 link = READ_ONCE(port->links);
	union cx_smp_data data;
	int err;

	err = cx_ib_port_info_get(port, &data);
	if (err)
		return err;
	cx_ib_port_info_attr(data.bytes, attr);
	if (attr->active_speed != IB_SPEED_QDR || !port->extended_info)
		return 0;
	return cx_ib_tell_fdr10_from_qdr(port, link, attr);
}

int cx_ib_mad_read_gids(struct cx_ib_port *port, union ib_gid *table)
{
	union cx_smp_data data;
	__be64 prefix;
	u32 i, guids;
	int err;

	err = cx_ib_port_info_get(port, &data);
	if (err)
		return err;
	prefix = data.port.gid_prefix;
	guids = min_t(u32, data.port.guid_cap, port->hw->gids);

	for (i = 0; i < port->hw->gids; i++) {
		if (i < guids && i % GUIDS_PER_BLOCK == 0) {
			err = cx_ib_port_get(port, IB_SMP_ATTR_GUID_INFO, i / GUIDS_PER_BLOCK,
					     &data);
			if (err)
				return err;
		}
		table[i].global.subnet_prefix = prefix;
		table[i].global.interface_id = i < guids ? data.guids[i % GUIDS_PER_BLOCK] : 0;
	}
	return 0;
}

int cx_ib_mad_read_pkeys(struct cx_ib_port *port, u16 *table)
{
	union cx_smp_data data;
	int err;
	u32 i;

	for (i = 0; i < port->hw->pkeys; i++) {
		if (i % PKEYS_PER_BLOCK == 0) {
			err = cx_ib_port_get(port, IB_SMP_ATTR_PKEY_TABLE, i / PKEYS_PER_BLOCK,
					     &data);
			if (err)
				return err;
		}
		table[i] = be16_to_cpu(data.pkeys[i % PKEYS_PER_BLOCK]);
	}
	return 0;
}

static bool cx_ib_is_smp(const struct ib_mad_hdr *hdr)
{
	return hdr->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
}

/* The rest is for agents on the host, such as a subnet manager. */
static bool cx_ib_is_for_firmware(const struct ib_mad_hdr *hdr)
{
	bool request = hdr->method == IB_MGMT_METHOD_GET ||
		       hdr->method == IB_MGMT_METHOD_SET;

	if (cx_ib_is_smp(hdr))
		return (request || hdr->method == IB_MGMT_METHOD_TRAP_REPRESS) &&
		       hdr->attr_id != IB_SMP_ATTR_SM_INFO;

	return request && (hdr->mgmt_class == IB_MGMT_CLASS_PERF_MGMT ||
			   hdr->mgmt_class == IB_MGMT_CLASS_CONG_MGMT ||
			   hdr->mgmt_class == CX_MGMT_CLASS_VENDOR1 ||
			   hdr->mgmt_class == CX_MGMT_CLASS_VENDOR2);
}

static void cx_ib_mad_announce(struct cx_ib_port *port, enum cx_event event, bool happened)
{
	if (happened)
		cx_port_event(port->ibdev->dev, port->hw->number, event);
}

/* Older firmware raises no event for what a subnet manager has just set. */
static void cx_ib_snoop_set(struct cx_ib_port *port, const struct ib_smp *set,
			    const struct ib_port_info *old)
{
	const struct ib_port_info *new = (const void *)set->data;

	cx_ib_mad_announce(port, CX_EVENT_SL2VL_CHANGE, set->attr_id == IB_SMP_ATTR_SL_TO_VL_TABLE);
	if (cx_has(port->ibdev->dev, CX_F_PORT_EVENTS))
		return;

	cx_ib_mad_announce(port, CX_EVENT_PKEY_CHANGE, set->attr_id == IB_SMP_ATTR_PKEY_TABLE);
	cx_ib_mad_announce(port, CX_EVENT_GID_CHANGE, set->attr_id == IB_SMP_ATTR_GUID_INFO);
	if (set->attr_id != IB_SMP_ATTR_PORT_INFO)
		return;

	cx_ib_mad_announce(port, CX_EVENT_GID_CHANGE, new->gid_prefix != old->gid_prefix);
	cx_ib_mad_announce(port, CX_EVENT_LID_CHANGE, new->lid != old->lid);
	cx_ib_mad_announce(port, CX_EVENT_SM_CHANGE, new->sm_lid != old->sm_lid);
	cx_ib_mad_announce(port, CX_EVENT_REREGISTER,
			   new->clientrereg_resv_subnetto & PORT_INFO_REREGISTER);
}

static int cx_ib_ask_sma(struct cx_ib_port *port, int flags, const struct ib_wc *wc,
			 const struct ib_grh *grh, const struct ib_smp *in, struct ib_smp *out)
{
	bool set = in->method == IB_MGMT_METHOD_SET;
	struct cx_ib_dev *ibdev = port->ibdev;
	union cx_smp_data old = {};
	int err = 0;

	if (set && in->attr_id == IB_SMP_ATTR_PORT_INFO &&
	    !cx_has(ibdev->dev, CX_F_PORT_EVENTS))
		err = cx_ib_port_info_get(port, &old);
	if (err)
		return err;
	err = ibdev->family->node->mad_ifc(ibdev, port->hw->number, flags, wc, grh, in, out);
	if (err)
		return err;

	if (!(out->status & ~IB_SMP_DIRECTION)) {
		if (set)
			cx_ib_snoop_set(port, in, &old.port);
		/* Not all firmware takes a description from the host. */
		if (in->attr_id == IB_SMP_ATTR_NODE_DESC) {
			mutex_lock(&ibdev->desc_lock);
			memcpy(out->data, ibdev->ib.node_desc, IB_DEVICE_NODE_DESC_MAX);
			mutex_unlock(&ibdev->desc_lock);
		}
	}
	/* Firmware leaves it to the host to turn a directed route around. */
	if (in->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		out->status |= IB_SMP_DIRECTION;
	return 0;
}

static __be32 cx_ib_mad_saturated(__be64 count)
{
	return cpu_to_be32(min_t(u64, be64_to_cpu(count), U32_MAX));
}

static int cx_ib_read_port_counters(struct cx_ib_port *port, struct ib_pma_portcounters *to)
{
	const struct cx_ib_family *family = port->ibdev->family;
	struct ib_pma_portcounters_ext traffic = {};
	int err = 0;

	if (family->counters->read_errors)
		err = family->counters->read_errors(port, to);
	if (!err)
		err = family->counters->read_traffic(port, &traffic);
	to->port_select = port->hw->number;
	to->port_xmit_data = cx_ib_mad_saturated(traffic.port_xmit_data);
	to->port_rcv_data = cx_ib_mad_saturated(traffic.port_rcv_data);
	to->port_xmit_packets = cx_ib_mad_saturated(traffic.port_xmit_packets);
	to->port_rcv_packets = cx_ib_mad_saturated(traffic.port_rcv_packets);
	return err;
}

/* Answers a Get in the performance agent's place, or returns -EOPNOTSUPP. */
static int cx_ib_stand_in_for_pma(struct cx_ib_port *port, const struct ib_mad *in,
				  struct ib_mad *out)
{
	const struct cx_ib_family *family = port->ibdev->family;
	void *data = ((struct ib_pma_mad *)out)->data;
	struct ib_pma_portcounters_ext *traffic = data;
	struct ib_class_port_info *info = data;

	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET || family->counters->read_traffic(port, NULL))
		return -EOPNOTSUPP;

	*out = (struct ib_mad){ .mad_hdr = in->mad_hdr };
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	switch (in->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		info->base_version = IB_MGMT_BASE_VERSION;
		info->class_version = 1;
		info->capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH;
		return 0;
	case IB_PMA_PORT_COUNTERS:
		return cx_ib_read_port_counters(port, data);
	case IB_PMA_PORT_COUNTERS_EXT:
		traffic->port_select = port->hw->number;
		return family->counters->read_traffic(port, traffic);
	default:
		return -EOPNOTSUPP;
	}
}

int cx_ib_process_mad(struct ib_device *ib, int flags, u32 number,
		      const struct ib_wc *wc, const struct ib_grh *grh,
		      const struct ib_mad *in, struct ib_mad *out,
		      size_t *out_size, u16 *out_pkey_index)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ib);
	struct cx_ib_port *port = cx_ib_rdma_port(ibdev, number);
	const struct cx_ib_family *family = ibdev->family;
	const struct ib_mad_hdr *hdr = &in->mad_hdr;
	/* A RoCE port has no agents in firmware. */
	bool infiniband = cx_ib_infiniband_port(ibdev, number);
	int err = -EOPNOTSUPP;

	if (!port)
		return IB_MAD_RESULT_FAILURE;

	if (infiniband && cx_ib_is_own_trap(in, wc))
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	if (!cx_ib_is_for_firmware(hdr))
		return IB_MAD_RESULT_SUCCESS;
	/* Keys guard against the fabric, and a trap must name who failed one. */
	if (!wc)
		flags |= IB_MAD_IGNORE_ALL;

	if (cx_ib_is_smp(hdr)) {
		if (infiniband && !port->no_smi)
			err = cx_ib_ask_sma(port, flags, wc, grh, (const void *)in, (void *)out);
	} else {
		err = cx_ib_stand_in_for_pma(port, in, out);
		if (err == -EOPNOTSUPP && infiniband)
			err = family->node->mad_ifc(ibdev, number, flags, wc, grh, in, out);
	}
	if (err)
		return IB_MAD_RESULT_FAILURE;

	if (hdr->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}
