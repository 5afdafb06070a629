// SPDX-License-Identifier: GPL-2.0
/*
 * Times the kernel's fast path on an RC QP that is connected to itself. Loading
 * the module measures the device that it names. The parameters then hold, for
 * each verb, the median of the nanoseconds that BATCH calls took.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sort.h>
#include <rdma/ib_verbs.h>

#define BATCH		16
#define SAMPLES		101
#define MESSAGE		64
#define MOST_WAITS	20000

enum verb { POST_RECV, POST_SEND, POLL_CQ, VERBS };

static char *device_name = "";
module_param_named(device, device_name, charp, 0);

static int medians[VERBS];
module_param_named(post_recv, medians[POST_RECV], int, 0444);
module_param_named(post_send, medians[POST_SEND], int, 0444);
module_param_named(poll_cq, medians[POLL_CQ], int, 0444);

static int outcome = -ENODEV;
static int samples[VERBS][SAMPLES];

struct loop {
	struct ib_pd *pd;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_qp *qp;
	struct ib_sge sge;
};

static int post_recv(struct loop *loop)
{
	struct ib_recv_wr wr = { .sg_list = &loop->sge, .num_sge = 1 };

	return ib_post_recv(loop->qp, &wr, NULL);
}

static int post_send(struct loop *loop)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED,
				 .sg_list = &loop->sge, .num_sge = 1 };

	return ib_post_send(loop->qp, &wr, NULL);
}

static int take_completion(struct ib_cq *cq)
{
	struct ib_wc wc;

	if (ib_poll_cq(cq, 1, &wc) != 1)
		return -EAGAIN;
	return wc.status == IB_WC_SUCCESS ? 0 : -EIO;
}

static int poll_cq(struct loop *loop)
{
	return take_completion(loop->recv_cq);
}

static int time_batch(struct loop *loop, int (*call)(struct loop *loop), int *nanoseconds)
{
	u64 began = ktime_get_ns();
	int err = 0;

	for (int i = 0; i < BATCH && !err; i++)
		err = call(loop);
	*nanoseconds = ktime_get_ns() - began;
	return err;
}

/* A send completes after its receive, so no timed poll will find its CQ empty. */
static int await_sends(struct loop *loop)
{
	int left = BATCH;

	for (int waits = 0; left && waits < MOST_WAITS;) {
		int err = take_completion(loop->send_cq);

		if (!err) {
			left--;
		} else if (err == -EAGAIN) {
			fsleep(USEC_PER_MSEC);
			waits++;
		} else {
			return err;
		}
	}
	return left ? -ETIMEDOUT : 0;
}

static int compare_samples(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static int take_samples(struct loop *loop)
{
	int err = 0;

	for (int i = 0; i < SAMPLES && !err; i++)
		err = time_batch(loop, post_recv, &samples[POST_RECV][i]) ?:
		      time_batch(loop, post_send, &samples[POST_SEND][i]) ?: await_sends(loop) ?:
		      time_batch(loop, poll_cq, &samples[POLL_CQ][i]);

	for (enum verb verb = 0; verb < VERBS; verb++) {
		sort(samples[verb], SAMPLES, sizeof(int), compare_samples, NULL);
		medians[verb] = samples[verb][SAMPLES / 2];
	}
	return err;
}

static int raise_qp(struct ib_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct ib_port_attr port;
	int err;

	err = ib_query_port(qp->device, 1, &port) ?:
	      ib_modify_qp(qp, &attr,
			   IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS);
	if (err)
		return err;

	attr.qp_state = IB_QPS_RTR;
	attr.ah_attr = (struct rdma_ah_attr){ .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1,
					      .ib.dlid = port.lid };
	attr.path_mtu = IB_MTU_1024;
	attr.dest_qp_num = qp->qp_num;
	err = ib_modify_qp(qp, &attr,
			   IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
			   IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER);

	attr.qp_state = IB_QPS_RTS;
	return err ?: ib_modify_qp(qp, &attr,
				   IB_QP_STATE | IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT |
				   IB_QP_RNR_RETRY | IB_QP_MAX_QP_RD_ATOMIC);
}

static int measure_on_qp(struct loop *loop)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC, .sq_sig_type = IB_SIGNAL_REQ_WR,
		.send_cq = loop->send_cq, .recv_cq = loop->recv_cq,
		.cap = { .max_send_wr = BATCH, .max_send_sge = 1,
			 .max_recv_wr = BATCH, .max_recv_sge = 1 },
	};
	int err;

	loop->qp = ib_create_qp(loop->pd, &attr);
	if (IS_ERR(loop->qp))
		return PTR_ERR(loop->qp);
	err = raise_qp(loop->qp) ?: take_samples(loop);
	ib_destroy_qp(loop->qp);
	return err;
}

static int measure_on_cqs(struct ib_device *device, struct loop *loop)
{
	int err;

	loop->send_cq = ib_alloc_cq(device, NULL, BATCH, 0, IB_POLL_DIRECT);
	loop->recv_cq = ib_alloc_cq(device, NULL, BATCH, 0, IB_POLL_DIRECT);
	err = PTR_ERR_OR_ZERO(loop->send_cq) ?: PTR_ERR_OR_ZERO(loop->recv_cq) ?:
	      measure_on_qp(loop);
	if (!IS_ERR(loop->recv_cq))
		ib_free_cq(loop->recv_cq);
	if (!IS_ERR(loop->send_cq))
		ib_free_cq(loop->send_cq);
	return err;
}

static int measure(struct ib_device *device)
{
	struct loop loop = { .pd = ib_alloc_pd(device, 0) };
	int err = -ENOMEM;
	dma_addr_t dma;
	void *buffer;

	if (IS_ERR(loop.pd))
		return PTR_ERR(loop.pd);
	buffer = dma_alloc_coherent(device->dma_device, MESSAGE, &dma, GFP_KERNEL);
	if (buffer) {
		loop.sge = (struct ib_sge){ dma, MESSAGE, loop.pd->local_dma_lkey };
		err = measure_on_cqs(device, &loop);
		dma_free_coherent(device->dma_device, MESSAGE, buffer, dma);
	}
	ib_dealloc_pd(loop.pd);
	return err;
}

static int measure_if_named(struct ib_device *device)
{
	if (!strcmp(dev_name(&device->dev), device_name))
		outcome = measure(device);
	return 0;
}

static int __init kernel_bench_init(void)
{
	static struct ib_client client = { .name = KBUILD_MODNAME, .add = measure_if_named };
	int err = ib_register_client(&client);

	if (!err)
		ib_unregister_client(&client);
	return err ?: outcome;
}
module_init(kernel_bench_init);

static void __exit kernel_bench_exit(void)
{
}
module_exit(kernel_bench_exit);

MODULE_DESCRIPTION("Times the kernel's post and poll verbs");
MODULE_LICENSE("GPL");
