// SPDX-License-Identifier: GPL-2.0
/* What the entries of an mlx5 event queue mean. No I/O. */
#include <connectx/mlx5/wq.h>

#include "compat/compat.h"
#include "priv.h"

/* In a module event. */
#define MODULE_STATUS		GENMASK(3, 0)
#define MODULE_ERROR		GENMASK(3, 0)

/* In a page fault, above the number of its queue. */
#define FAULT_TYPE		GENMASK(26, 24)

enum { MODULE_PLUGGED = 1, MODULE_UNPLUGGED, MODULE_FAULTY, MODULE_DISABLED };

/* An Ethernet function has one port, whichever of the card's an event names. */
static u32 cx_mlx5_event_port(struct cx_dev *dev, const struct mlx5_eqe *eqe)
{
	const struct cx_port *first = cx_port(dev, 1);

	if (dev->caps.num_ports == 1 && first && first->type == CX_PORT_ETH)
		return 1;
	return eqe->data.port.port >> 4;
}

static void cx_mlx5_port_change_event(struct cx_dev *dev, const struct mlx5_eqe *eqe)
{
	static const u8 events[] = {
		[MLX5_PORT_CHANGE_SUBTYPE_DOWN]		= CX_EVENT_PORT_DOWN,
		[MLX5_PORT_CHANGE_SUBTYPE_INITIALIZED]	= CX_EVENT_PORT_DOWN,
		[MLX5_PORT_CHANGE_SUBTYPE_ACTIVE]	= CX_EVENT_PORT_UP,
		[MLX5_PORT_CHANGE_SUBTYPE_LID]		= CX_EVENT_LID_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_PKEY]		= CX_EVENT_PKEY_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_GUID]		= CX_EVENT_GID_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG]	= CX_EVENT_REREGISTER,
	};
	u8 subtype = READ_ONCE(eqe->sub_type);

	/* The gaps in the table read as the one event that no port has. */
	static_assert(CX_EVENT_FATAL == 0);
	if (subtype < ARRAY_SIZE(events) && events[subtype] != CX_EVENT_FATAL)
		cx_port_event(dev, cx_mlx5_event_port(dev, eqe), events[subtype]);
}

static void cx_mlx5_module_event(struct cx_dev *dev, const struct mlx5_eqe_port_module *event)
{
	static const char * const errors[MODULE_ERROR + 1] = {
		[0x0] = "it needs more power than the port has",
		[0x1] = "its range is too long for a cable of another vendor",
		[0x2] = "its management bus is stuck",
		[0x3] = "its EEPROM does not answer",
		[0x4] = "firmware does not allow its part number",
		[0x5] = "firmware does not know its type",
		[0x6] = "it is too hot",
		[0x7] = "it is broken or shorted",
		[0xc] = "the PCIe slot gives too little power",
	};
	u8 error = READ_ONCE(event->error_type) & MODULE_ERROR;

	switch (event->module_status & MODULE_STATUS) {
	case MODULE_PLUGGED:
		dev_info_ratelimited(&dev->pdev->dev, "module %u: cable plugged\n", event->module);
		break;
	case MODULE_UNPLUGGED:
		dev_info_ratelimited(&dev->pdev->dev, "module %u: cable unplugged\n",
				     event->module);
		break;
	case MODULE_DISABLED:
		dev_info_ratelimited(&dev->pdev->dev, "module %u: cable disabled\n", event->module);
		break;
	case MODULE_FAULTY:
		cx_warn_limited(dev, "module %u: cable error %#x: %s\n", event->module, error,
				errors[error] ?: "of an unknown kind");
		break;
	}
}

static void cx_mlx5_temperature_event(struct cx_dev *dev, const struct mlx5_eqe_temp_warning *event)
{
	cx_warn_limited(dev, "high temperature at sensors 0x%016llx%016llx; check the cooling\n",
			be64_to_cpu(event->sensor_warning_msb),
			be64_to_cpu(event->sensor_warning_lsb));
}

static void cx_mlx5_vport_event(struct cx_mlx5_sriov *sriov, const struct mlx5_eqe_vport_change *event)
{
	u16 vport = be16_to_cpu(READ_ONCE(event->vport_num));

	if (vport >= CX_MLX5_MOST_VPORTS)
		return;
	set_bit(vport, sriov->changed);
	mod_delayed_work(system_long_wq, &sriov->work, 0);
}

static void cx_mlx5_object_event(struct cx_dev *dev, enum cx_object_kind kind,
				 __be32 number, u8 type)
{
	cx_object_event(dev, kind, be32_to_cpu(number) & CX_MLX5_NUMBER_MASK, type);
}

static void cx_mlx5_queue_event(struct cx_dev *dev, u32 queue_type, __be32 number, u8 type)
{
	static_assert(MLX5_EVENT_QUEUE_TYPE_QP == 0);
	cx_object_event(dev, CX_OBJECT_QP,
			CX_MLX5_QUEUE_NAME(queue_type, be32_to_cpu(number) & CX_MLX5_NUMBER_MASK),
			type);
}

static void cx_mlx5_page_fault_event(struct cx_eq *eq, const struct mlx5_eqe *eqe)
{
	const struct mlx5_eqe_page_fault *event = &eqe->data.page_fault;
	/* Both kinds start with it, but kernels put it in different members. */
	struct cx_mlx5_fault fault = { .committed = get_unaligned_be32(event) };
	u8 subtype = READ_ONCE(eqe->sub_type);
	u32 name;

	if (subtype == MLX5_PFAULT_SUBTYPE_WQE) {
		name = be32_to_cpu(event->wqe.pftype_wq);
		fault.in_wqe = true;
		fault.token = be32_to_cpu(event->wqe.token) & CX_MLX5_NUMBER_MASK;
		fault.wqe_index = be16_to_cpu(event->wqe.wqe_index);
		fault.packet_length = be16_to_cpu(event->wqe.packet_length);
	} else if (subtype == MLX5_PFAULT_SUBTYPE_RDMA) {
		name = be32_to_cpu(event->rdma.pftype_token);
		fault.token = name & CX_MLX5_NUMBER_MASK;
		fault.packet_length = be16_to_cpu(event->rdma.packet_length);
		fault.key = be32_to_cpu(event->rdma.r_key);
		fault.length = be32_to_cpu(event->rdma.rdma_op_len);
		fault.address = be64_to_cpu(event->rdma.rdma_va);
	} else {
		cx_warn_limited(eq->dev, "dropped a page fault of the unknown kind %u\n", subtype);
		return;
	}
	fault.type = FIELD_GET(FAULT_TYPE, name);
	fault.queue = name & CX_MLX5_NUMBER_MASK;
	cx_mlx5_fault_event(eq, &fault);
}

void cx_mlx5_eq_event(struct cx_eq *eq, const void *entry)
{
	const struct mlx5_eqe *eqe = entry;
	const union ev_data *data = &eqe->data;
	u8 type = READ_ONCE(eqe->type);
	struct cx_dev *dev = eq->dev;

	if (!eq->events) {
		if (type == MLX5_EVENT_TYPE_COMP)
			cx_mlx5_object_event(dev, CX_OBJECT_CQ, data->comp.cqn, type);
		return;
	}
	/* Each handler runs only under the lock of the queue that asked for it. */
	if (type >= BITS_PER_TYPE(eq->events) || !(eq->events & BIT_ULL(type)))
		return;

	if (type == MLX5_EVENT_TYPE_CMD)
		cx_mlx5_cmdq_event(cx_mlx5_priv_of(dev), be32_to_cpu(data->cmd.vector));
	else if (type == MLX5_EVENT_TYPE_PAGE_REQUEST)
		cx_mlx5_pages_event(cx_mlx5_priv_of(dev), &data->req_pages);
	else if (type == MLX5_EVENT_TYPE_PORT_CHANGE)
		cx_mlx5_port_change_event(dev, eqe);
	else if (type == MLX5_EVENT_TYPE_NIC_VPORT_CHANGE)
		cx_mlx5_vport_event(&cx_mlx5_priv_of(dev)->sriov, &data->vport_change);
	else if (type == MLX5_EVENT_TYPE_PORT_MODULE_EVENT)
		cx_mlx5_module_event(dev, &data->port_module);
	else if (type == MLX5_EVENT_TYPE_TEMP_WARN_EVENT)
		cx_mlx5_temperature_event(dev, &data->temp_warning);
	else if (type == MLX5_EVENT_TYPE_PAGE_FAULT)
		cx_mlx5_page_fault_event(eq, eqe);
	else if (type == MLX5_EVENT_TYPE_CQ_ERROR)
		cx_mlx5_object_event(dev, CX_OBJECT_CQ, data->cq_err.cqn, type);
	else if (BIT_ULL(type) & CX_MLX5_SRQ_EVENTS)
		cx_mlx5_object_event(dev, CX_OBJECT_SRQ, data->qp_srq.qp_srq_n, type);
	else if (type == MLX5_EVENT_TYPE_DCT_DRAINED)
		cx_mlx5_queue_event(dev, MLX5_EVENT_QUEUE_TYPE_DCT, data->dct.dctn, type);
	else
		cx_mlx5_queue_event(dev, data->qp_srq.type, data->qp_srq.qp_srq_n, type);
}
