// SPDX-License-Identifier: GPL-2.0
/*
 * Has each RDMA device send from a buffer, and then from the same buffer once it
 * is unmapped, and logs both outcomes.  Only an IOMMU can tell the two apart.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

#define MESSAGE_BYTES	256
#define MOST_POLLS	3000

/* Unreliable, and to a LID that nobody has: the send completes once it is read. */
static int connect_to_nobody(struct ib_qp *qp)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.port_num = 1,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = 0xbfff },
	};
	int err;

	err = ib_modify_qp(qp, &attr,
			   IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS);
	if (err)
		return err;
	attr.qp_state = IB_QPS_RTR;
	err = ib_modify_qp(qp, &attr,
			   IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN);
	if (err)
		return err;
	attr.qp_state = IB_QPS_RTS;
	return ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

static const char *send_from(struct ib_qp *qp, u64 address)
{
	struct ib_sge sge = { address, MESSAGE_BYTES, qp->pd->local_dma_lkey };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };
	struct ib_wc wc;

	if (ib_post_send(qp, &wr, NULL))
		return "not posted";
	for (int polls = 0; polls < MOST_POLLS; polls++) {
		if (ib_poll_cq(qp->send_cq, 1, &wc) == 1)
			return ib_wc_status_msg(wc.status);
		msleep(20);
	}
	return "no completion";
}

static void send_mapped_and_unmapped(struct ib_qp *qp)
{
	struct ib_device *device = qp->device;
	void *buffer = kzalloc(MESSAGE_BYTES, GFP_KERNEL);
	u64 address;

	if (!buffer)
		return;
	address = ib_dma_map_single(device, buffer, MESSAGE_BYTES, DMA_TO_DEVICE);
	if (!ib_dma_mapping_error(device, address)) {
		ibdev_info(device, "mapped: %s\n", send_from(qp, address));
		ib_dma_unmap_single(device, address, MESSAGE_BYTES, DMA_TO_DEVICE);
		ibdev_info(device, "unmapped: %s\n", send_from(qp, address));
	}
	kfree(buffer);
}

static void with_qp(struct ib_pd *pd, struct ib_cq *cq)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_UC,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 2, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct ib_qp *qp = ib_create_qp(pd, &attr);

	if (IS_ERR(qp))
		return;
	if (!connect_to_nobody(qp))
		send_mapped_and_unmapped(qp);
	ib_destroy_qp(qp);
}

static int stray_add(struct ib_device *device)
{
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	struct ib_cq *cq;

	if (IS_ERR(pd))
		return PTR_ERR(pd);
	cq = ib_alloc_cq(device, NULL, 4, 0, IB_POLL_DIRECT);
	if (!IS_ERR(cq)) {
		with_qp(pd, cq);
		ib_free_cq(cq);
	}
	ib_dealloc_pd(pd);
	return PTR_ERR_OR_ZERO(cq);
}

static struct ib_client stray_client = { .name = "stray", .add = stray_add };
module_driver(stray_client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Makes an RDMA device read memory that is not mapped for it");
MODULE_LICENSE("GPL");
