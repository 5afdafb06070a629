// SPDX-License-Identifier: GPL-2.0
/*
 * One fixed use of the kernel's verbs, on a QP connected to itself, so that two
 * drivers can be compared on it. Loading fails unless the data arrived.
 */
#include <linux/delay.h>
#include <linux/module.h>

#include "tour.h"

#define MESSAGE		600
#define TARGET		(2 * PAGE_SIZE)	/* offset of the half that is written to */
#define BUFFER_SIZE	(2 * TARGET)
#define QKEY		0x11111111
#define MOST_POLLS	3000
#define ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | \
			 IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

struct step {
	const char *name;
	enum ib_qp_type type;
	int (*run)(struct rig *rig);
	bool shared_receives;
	bool signs;
};

static char *step_name = "";
module_param_named(step, step_name, charp, 0);

/* The last device lacks what the step needs, and so has done nothing. */
static bool unable;
module_param(unable, bool, 0444);

/* Otherwise every device takes the step. */
static char *device_name = "";
module_param_named(device, device_name, charp, 0);

static int result = -ENODEV;

int await(struct rig *rig, int completions)
{
	struct ib_wc wc;

	for (int polls = 0; completions && polls < MOST_POLLS; polls++) {
		if (ib_poll_cq(rig->cq, 1, &wc) != 1)
			msleep(20);
		else if (wc.status == IB_WC_SUCCESS)
			completions--;
		else
			return -EIO;
	}
	return completions ? -ETIMEDOUT : 0;
}

/* Posts a list whose last request alone is signalled, and waits for it. */
int post(struct rig *rig, struct ib_send_wr *wr, bool takes_receive)
{
	struct ib_recv_wr receive = { .sg_list = &rig->target, .num_sge = 1 };
	struct ib_send_wr *last = wr;
	int err = 0;

	while (last->next)
		last = last->next;
	last->send_flags |= IB_SEND_SIGNALED;
	if (takes_receive)
		err = rig->srq ? ib_post_srq_recv(rig->srq, &receive, NULL) :
				 ib_post_recv(rig->qp, &receive, NULL);
	return err ?: ib_post_send(rig->qp, wr, NULL) ?: await(rig, 1 + takes_receive);
}

static int arrived(struct rig *rig, size_t offset)
{
	return memcmp(rig->buffer, rig->buffer + TARGET + offset, MESSAGE) ? -EILSEQ : 0;
}

static struct ib_send_wr message(struct rig *rig, enum ib_wr_opcode opcode)
{
	return (struct ib_send_wr){ .opcode = opcode, .sg_list = rig->source, .num_sge = 2,
				    .ex.imm_data = cpu_to_be32(0x1234) };
}

/* The whole buffer, under a key whose addresses start at zero. */
static int register_buffer(struct rig *rig)
{
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = rig->mr, .access = ALL_ACCESS };
	struct scatterlist sg;

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = rig->dma;
	sg_dma_len(&sg) = BUFFER_SIZE;
	if (ib_map_mr_sg_zbva(rig->mr, &sg, 1, NULL, PAGE_SIZE) != 1)
		return -EINVAL;
	ib_update_fast_reg_key(rig->mr, ib_inc_rkey(rig->mr->rkey));
	wr.key = rig->mr->rkey;
	return post(rig, &wr.wr, false);
}

static int do_send(struct rig *rig)
{
	struct ib_send_wr wr = message(rig, IB_WR_SEND);

	return post(rig, &wr, true) ?: arrived(rig, 0);
}

static int do_datagram(struct rig *rig)
{
	struct ib_ud_wr wr = { .wr = message(rig, IB_WR_SEND_WITH_IMM), .ah = rig->ah,
			       .remote_qpn = rig->qp->qp_num, .remote_qkey = QKEY };

	return post(rig, &wr.wr, true) ?: arrived(rig, sizeof(struct ib_grh));
}

static int do_write(struct rig *rig)
{
	struct ib_rdma_wr wr = { .wr = message(rig, IB_WR_RDMA_WRITE_WITH_IMM),
				 .remote_addr = TARGET };
	int err = register_buffer(rig);

	wr.rkey = rig->mr->rkey;
	wr.wr.send_flags = IB_SEND_SOLICITED;
	return err ?: post(rig, &wr.wr, true) ?: arrived(rig, 0);
}

static int do_read_and_invalidate(struct rig *rig)
{
	struct ib_send_wr invalidate = { .opcode = IB_WR_LOCAL_INV, .send_flags = IB_SEND_FENCE };
	struct ib_rdma_wr wr = { .wr = { .opcode = IB_WR_RDMA_READ, .next = &invalidate,
					 .sg_list = &rig->target, .num_sge = 1 } };
	int err = register_buffer(rig);

	wr.rkey = rig->mr->rkey;
	invalidate.ex.invalidate_rkey = rig->mr->rkey;
	return err ?: post(rig, &wr.wr, false) ?: arrived(rig, 0);
}

/* Registering again succeeds only if the key was invalidated. */
static int do_send_with_invalidate(struct rig *rig)
{
	struct ib_send_wr wr = message(rig, IB_WR_SEND_WITH_INV);
	int err = register_buffer(rig);

	wr.ex.invalidate_rkey = rig->mr->rkey;
	return err ?: post(rig, &wr, true) ?: arrived(rig, 0) ?: register_buffer(rig);
}

static int do_drain(struct rig *rig)
{
	int err = do_send(rig);

	ib_drain_qp(rig->qp);
	return err;
}

static const struct step steps[] = {
	{ "rc-send", IB_QPT_RC, do_send },
	{ "rc-send-to-srq", IB_QPT_RC, do_send, true },
	{ "rc-write", IB_QPT_RC, do_write },
	{ "rc-read-and-invalidate", IB_QPT_RC, do_read_and_invalidate },
	{ "rc-send-with-invalidate", IB_QPT_RC, do_send_with_invalidate },
	{ "rc-drain", IB_QPT_RC, do_drain },
	{ "rc-insert-signatures", IB_QPT_RC, do_insert, .signs = true },
	{ "rc-strip-signatures", IB_QPT_RC, do_strip, .signs = true },
	{ "rc-pass-signatures", IB_QPT_RC, do_pass, .signs = true },
	{ "rc-convert-signatures", IB_QPT_RC, do_convert, .signs = true },
	{ "uc-send", IB_QPT_UC, do_send },
	{ "ud-send", IB_QPT_UD, do_datagram },
};

static int connect_to_self(struct rig *rig)
{
	const int path = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN;
	const int masks[][3] = {
		[IB_QPT_RC] = { IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
				path | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
				IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
				IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC },
		[IB_QPT_UC] = { IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS, path,
				IB_QP_SQ_PSN },
		[IB_QPT_UD] = { IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY, 0, IB_QP_SQ_PSN },
	};
	struct ib_qp_attr attr = {
		.port_num = 1, .qkey = QKEY, .qp_access_flags = ALL_ACCESS,
		.ah_attr = rig->self, .path_mtu = IB_MTU_1024, .dest_qp_num = rig->qp->qp_num,
		.rq_psn = 7, .sq_psn = 7, .max_rd_atomic = 2, .max_dest_rd_atomic = 2,
		.min_rnr_timer = 12, .timeout = 18, .retry_cnt = 6, .rnr_retry = 5,
	};
	int err = 0;

	for (int i = 0; i < 3 && !err; i++) {
		attr.qp_state = IB_QPS_INIT + i;
		err = ib_modify_qp(rig->qp, &attr, IB_QP_STATE | masks[rig->qp->qp_type][i]);
	}
	return err;
}

/* Keeps a new object, or yields the error that came in its place. */
#define KEEP(member, made) ({			\
	typeof(member) __object = (made);	\
	if (!IS_ERR(__object))			\
		(member) = __object;		\
	PTR_ERR_OR_ZERO(__object);		\
})

static int make_queues(struct rig *rig, const struct step *step)
{
	struct ib_srq_init_attr srq = { .attr = { .max_wr = 7, .max_sge = 1 } };
	struct ib_qp_init_attr qp = {
		.qp_type = step->type, .sq_sig_type = IB_SIGNAL_REQ_WR,
		.cap = { .max_send_wr = 8, .max_send_sge = 2 },
		.create_flags = step->signs ? IB_QP_CREATE_INTEGRITY_EN : 0,
	};
	int err = KEEP(rig->cq, ib_alloc_cq(rig->pd->device, NULL, 31, 0, IB_POLL_DIRECT));

	if (!err && step->shared_receives)
		err = KEEP(rig->srq, ib_create_srq(rig->pd, &srq));
	qp.send_cq = rig->cq;
	qp.recv_cq = rig->cq;
	qp.srq = rig->srq;
	qp.cap.max_recv_wr = rig->srq ? 0 : 8;
	qp.cap.max_recv_sge = rig->srq ? 0 : 1;
	return err ?: KEEP(rig->qp, ib_create_qp(rig->pd, &qp));
}

static int make_buffer(struct rig *rig)
{
	u32 key = rig->pd->local_dma_lkey;

	rig->buffer = dma_alloc_coherent(rig->pd->device->dma_device, BUFFER_SIZE, &rig->dma,
					 GFP_KERNEL);
	if (!rig->buffer)
		return -ENOMEM;
	for (int i = 0; i < MESSAGE; i++)
		rig->buffer[i] = i % 251 + 1;
	rig->source[0] = (struct ib_sge){ rig->dma, 100, key };
	rig->source[1] = (struct ib_sge){ rig->dma + 100, MESSAGE - 100, key };
	rig->target = (struct ib_sge){ rig->dma + TARGET, MESSAGE + sizeof(struct ib_grh), key };
	return 0;
}

static int make_address(struct rig *rig)
{
	struct ib_port_attr port;
	int err = ib_query_port(rig->pd->device, 1, &port);

	if (err)
		return err;
	rig->self = (struct rdma_ah_attr){ .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1,
					   .ib.dlid = port.lid };
	return KEEP(rig->ah, rdma_create_ah(rig->pd, &rig->self, RDMA_CREATE_AH_SLEEPABLE));
}

static void take_down(struct rig *rig)
{
	if (rig->qp)
		ib_destroy_qp(rig->qp);
	if (rig->srq)
		ib_destroy_srq(rig->srq);
	if (rig->cq)
		ib_free_cq(rig->cq);
	if (rig->mr)
		ib_dereg_mr(rig->mr);
	if (rig->ah)
		rdma_destroy_ah(rig->ah, RDMA_DESTROY_AH_SLEEPABLE);
	if (rig->buffer)
		dma_free_coherent(rig->pd->device->dma_device, BUFFER_SIZE, rig->buffer, rig->dma);
	if (rig->pd)
		ib_dealloc_pd(rig->pd);
}

static int take_step(struct ib_device *device, const struct step *step)
{
	struct rig rig = {};
	int err;

	unable = step->signs && !(device->attrs.kernel_cap_flags & IBK_INTEGRITY_HANDOVER);
	if (unable)
		return 0;
	err = KEEP(rig.pd, ib_alloc_pd(device, 0)) ?: make_buffer(&rig) ?: make_address(&rig) ?:
	      KEEP(rig.mr, ib_alloc_mr(rig.pd, IB_MR_TYPE_MEM_REG, 8)) ?:
	      make_queues(&rig, step) ?: connect_to_self(&rig) ?: step->run(&rig);
	take_down(&rig);
	return err;
}

static int tour_add(struct ib_device *device)
{
	if (*device_name && strcmp(device_name, dev_name(&device->dev)))
		return 0;
	result = -EINVAL;
	for (int i = 0; i < ARRAY_SIZE(steps); i++)
		if (!strcmp(step_name, steps[i].name))
			result = take_step(device, &steps[i]);
	return 0;
}

static struct ib_client tour_client = { .name = "kernel_tour", .add = tour_add };

static int __init tour_init(void)
{
	int err = ib_register_client(&tour_client);

	if (err)
		return err;
	ib_unregister_client(&tour_client);
	return result;
}
module_init(tour_init);

static void __exit tour_exit(void)
{
}
module_exit(tour_exit);

MODULE_DESCRIPTION("Fixed uses of the kernel's verbs, for comparing drivers");
MODULE_LICENSE("GPL");
