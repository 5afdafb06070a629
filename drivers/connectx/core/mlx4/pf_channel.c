// SPDX-License-Identifier: GPL-2.0
/* The physical function's end of each channel: requests, resets and events. */
#include <connectx/link.h>

#include "pf.h"

#define MUST_ARM	0		/* in pf->calling, where no VF has a bit */
#define GEN_EQE_EQ	GENMASK(25, 16)

static void __iomem *cx_mlx4_word_of(const struct cx_mlx4_vf *vf, unsigned int word)
{
	return vf->pf->channels + vf->function * CX_MLX4_CHANNEL_SIZE + word;
}

/* Firmware copies between the functions' spaces. An address has its function in its low bits. */
static int cx_mlx4_copy(struct cx_mlx4_vf *vf, const struct cx_buf_page *own, u64 address, u32 size,
			bool fetch)
{
	u64 ours = own->dma | vf->pf->priv->fw.function, theirs = address | vf->function;

	if (!size)
		return 0;
	if (!IS_ALIGNED(address, MLX4_MAILBOX_SIZE))
		return -EINVAL;
	return cx_mlx4_run(vf->mdev, ACCESS_MEM, ALIGN(size, MLX4_ACCESS_MEM_ALIGN), .quiet = true,
			   .in_value = fetch ? theirs : ours, .out_address = fetch ? ours : theirs);
}

/* Writes @eqe to the queue that the function has named for its type, if there is one. */
static void cx_mlx4_raise(struct cx_mlx4_vf *vf, struct mlx4_eqe *eqe)
{
	const struct cx_mlx4_held *eq = cx_mlx4_find(vf, CX_MLX4_RES_EQ, vf->eq_of[eqe->type] - 1);

	if (!eq || eq->state != CX_MLX4_HELD_OPEN)
		return;
	/* Linux's own driver counts them, and takes no notice of the vHCR's. */
	if (eqe->type == MLX4_EVENT_TYPE_CMD)
		eqe->event.cmd.token = cpu_to_be16(++vf->token);
	cx_mlx4_run(vf->mdev, GEN_EQE, FIELD_PREP(GEN_EQE_EQ, eq->number) | vf->function,
		    .in = eqe, .in_size = offsetof(struct mlx4_eqe, slave_id));
}

/* An error means that the function cannot be told what became of its command. */
static int cx_mlx4_run_command(struct cx_mlx4_vf *vf, struct cx_mlx4_vhcr *vhcr)
{
	const struct cx_buf_page *mailbox = &vf->pf->mailbox;
	struct cx_mlx4_call call = {
		.vf = vf,
		.opcode = FIELD_GET(CX_MLX4_VHCR_OPCODE, be16_to_cpu(vhcr->command)),
		.op_modifier = FIELD_GET(CX_MLX4_VHCR_MODIFIER, be16_to_cpu(vhcr->command)),
		.in_modifier = be32_to_cpu(vhcr->in_modifier),
		.in_value = be64_to_cpu(vhcr->in),
		.box = mailbox->cpu,
	};
	const struct cx_mlx4_command *command = cx_mlx4_find_command(call.opcode);
	u32 size = command->out_size;

	vhcr->status = CX_MLX4_STATUS_BAD_PARAM;
	if (cx_mlx4_copy(vf, mailbox, call.in_value, command->in_size, true))
		return 0;
	vhcr->status = cx_mlx4_serve(command, &call);
	if (!size)
		vhcr->out = cpu_to_be64(call.out_value);
	if (vhcr->status)
		return 0;
	/* The page is shared, so the rest may be another function's. */
	memset(mailbox->cpu + size, 0, ALIGN(size, MLX4_ACCESS_MEM_ALIGN) - size);
	return cx_mlx4_copy(vf, mailbox, be64_to_cpu(vhcr->out), size, false);
}

static int cx_mlx4_serve_post(struct cx_mlx4_vf *vf)
{
	const struct cx_buf_page *page = &vf->pf->vhcr;
	struct cx_mlx4_vhcr *vhcr = page->cpu;
	int err;

	err = cx_mlx4_copy(vf, page, vf->vhcr, sizeof(*vhcr), true);
	if (!err)
		err = cx_mlx4_run_command(vf, vhcr);
	if (!err)
		err = cx_mlx4_copy(vf, page, vf->vhcr, sizeof(*vhcr), false);
	if (!err && vhcr->flags & CX_MLX4_VHCR_EVENT)
		cx_mlx4_raise(vf, &(struct mlx4_eqe){ .type = MLX4_EVENT_TYPE_CMD });
	return err;
}

static void cx_mlx4_start_afresh(struct cx_mlx4_vf *vf, enum cx_mlx4_request_code expected)
{
	cx_mlx4_vf_clean_up(vf);
	kfifo_reset_out(&vf->events);
	vf->expected = expected;
}

/* Returns the answer, but for its toggle. */
static u32 cx_mlx4_serve_request(struct cx_mlx4_vf *vf, u8 code, u16 param)
{
	if (code == CX_MLX4_RESET) {
		cx_mlx4_start_afresh(vf, CX_MLX4_VHCR0);
		return FIELD_PREP(CX_MLX4_ANSWER_REVISION, 1) | FIELD_PREP(CX_MLX4_ANSWER_VERSION, 1);
	}
	if (code != vf->expected) {
		cx_mlx4_vf_warn(vf, "dropped, since its request %u came out of turn", code);
	} else if (code != CX_MLX4_VHCR_POST) {
		vf->vhcr = vf->vhcr << BITS_PER_TYPE(param) | param;
		vf->expected++;
		return 0;
	} else if (!cx_mlx4_serve_post(vf)) {
		return 0;
	} else if (!cx_dead(&vf->mdev->dev)) {
		cx_mlx4_vf_warn(vf, "dropped, since its memory cannot be reached");
	}
	cx_mlx4_start_afresh(vf, CX_MLX4_RESET);
	return CX_MLX4_ANSWER_BROKEN;
}

static void cx_mlx4_serve_channel(struct cx_mlx4_vf *vf)
{
	u32 request = ioread32be(cx_mlx4_word_of(vf, CX_MLX4_CHANNEL_REQUEST));
	u32 answer = ioread32be(cx_mlx4_word_of(vf, CX_MLX4_CHANNEL_ANSWER));

	if (!((request ^ answer) & CX_MLX4_TOGGLE))
		return;
	answer = cx_mlx4_serve_request(vf, FIELD_GET(CX_MLX4_REQUEST, request),
				       FIELD_GET(CX_MLX4_REQUEST_PARAM, request));
	/* Whoever asked has been reset meanwhile, and its successor must not take this. */
	if (!test_bit(vf->function, vf->pf->priv->reset_functions))
		cx_ring32(cx_mlx4_word_of(vf, CX_MLX4_CHANNEL_ANSWER),
			  answer | (request & CX_MLX4_TOGGLE));
}

static void cx_mlx4_tell_link(struct cx_mlx4_vport *vport)
{
	struct cx_link link = { .up = vport->settings.link_state == IFLA_VF_LINK_STATE_ENABLE };
	u32 number = vport - vport->vf->vport + 1;
	struct mlx4_eqe eqe = {
		.type = MLX4_EVENT_TYPE_PORT_CHANGE,
		.event.port_change.port = cpu_to_be32(number << CX_MLX4_EVENT_PORT_SHIFT),
	};

	if (vport->settings.link_state == IFLA_VF_LINK_STATE_AUTO)
		cx_query_link(&vport->vf->mdev->dev, vport->port, &link);
	eqe.subtype = link.up ? MLX4_PORT_CHANGE_SUBTYPE_ACTIVE : MLX4_PORT_CHANGE_SUBTYPE_DOWN;
	cx_mlx4_raise(vport->vf, &eqe);
}

/* Only those that wait now: later ones bring another turn, after the other functions'. */
static void cx_mlx4_tell_events(struct cx_mlx4_vf *vf)
{
	struct mlx4_eqe eqe;

	for (u32 left = kfifo_len(&vf->events); left && kfifo_get(&vf->events, &eqe); left--)
		cx_mlx4_raise(vf, &eqe);
	cx_mlx4_for_each_vport(vf, vport)
		if (test_and_clear_bit(0, &vport->link_news))
			cx_mlx4_tell_link(vport);
}

/* Firmware holds a function in reset until it hears that its objects are gone. */
static void cx_mlx4_finish_resets(struct cx_mlx4_pf *pf)
{
	unsigned int function;

	for_each_set_bit(function, pf->priv->reset_functions, MLX4_MFUNC_MAX) {
		clear_bit(function, pf->priv->reset_functions);
		if (function && function <= pf->count)
			cx_mlx4_start_afresh(&pf->vf[function - 1], CX_MLX4_RESET);
		cx_mlx4_run(&pf->priv->mdev, INFORM_FLR_DONE, function, .insist = true);
	}
}

int cx_mlx4_pf_arm(struct cx_mlx4_pf *pf)
{
	return cx_mlx4_run(&pf->priv->mdev, ARM_COMM_CHANNEL, 0, .insist = true);
}

void cx_mlx4_pf_work(struct work_struct *work)
{
	struct cx_mlx4_pf *pf = container_of(work, struct cx_mlx4_pf, work);
	bool must_arm = test_and_clear_bit(MUST_ARM, pf->calling);

	guard(mutex)(&pf->lock);
	cx_mlx4_finish_resets(pf);
	cx_mlx4_for_each_vf(pf, vf) {
		cx_mlx4_tell_events(vf);
		if (test_and_clear_bit(vf->function, pf->calling))
			cx_mlx4_serve_channel(vf);
	}
	if (must_arm)
		cx_mlx4_pf_arm(pf);
}

/*
 * Tells each function to start afresh. One that looks only now and then would miss
 * that while the chip is reset, so it is written again before the channel is armed.
 */
void cx_mlx4_pf_break_channels(struct cx_mlx4_pf *pf)
{
	cx_mlx4_for_each_vf(pf, vf) {
		iowrite32be(CX_MLX4_ANSWER_BROKEN, cx_mlx4_word_of(vf, CX_MLX4_CHANNEL_ANSWER));
		iowrite32be(0, cx_mlx4_word_of(vf, CX_MLX4_CHANNEL_REQUEST));
	}
}

static void cx_mlx4_note_callers(struct cx_mlx4_pf *pf, const struct mlx4_eqe *eqe)
{
	cx_mlx4_for_each_vf(pf, vf) {
		u32 word = get_unaligned_be32(&eqe->event.comm_channel_arm.bit_vec[vf->function / 32]);

		if (word & BIT(vf->function % 32))
			set_bit(vf->function, pf->calling);
	}
	/* The work must not arm before it has seen who called. */
	smp_mb__before_atomic();
	set_bit(MUST_ARM, pf->calling);
}

/* Queues an event for the function that holds its object, if one does. */
static bool cx_mlx4_hand_to_holder(struct cx_mlx4_pf *pf, const struct mlx4_eqe *eqe)
{
	u64 event = eqe->type < CX_MLX4_EVENT_TYPES ? BIT_ULL(eqe->type) : 0;
	u32 number = be32_to_cpu(eqe->event.qp.qpn) & (CX_MLX4_QPN_XRC - 1);
	enum cx_mlx4_res_type type = CX_MLX4_RES_QP;

	if (event & CX_MLX4_EVENT(CQ_ERROR))
		type = CX_MLX4_RES_CQ;
	else if (event & (CX_MLX4_EVENT(SRQ_LIMIT) | CX_MLX4_EVENT(SRQ_CATAS_ERROR)))
		type = CX_MLX4_RES_SRQ;
	else if (!(event & CX_MLX4_QP_EVENTS))
		return false;

	cx_mlx4_for_each_vf(pf, vf) {
		if (!cx_mlx4_find(vf, type, number))
			continue;
		if (!kfifo_put(&vf->events, *eqe))
			cx_mlx4_vf_warn(vf, "its events come too fast, and one is lost");
		return true;
	}
	return false;
}

/* Runs under the control queue's lock. Returns whether the event was about a virtual function. */
bool cx_mlx4_pf_event(struct cx_mlx4_priv *priv, const struct mlx4_eqe *eqe)
{
	struct cx_mlx4_pf *pf = priv->pf;

	/* A reset may come before the functions are served, and then waits. */
	if (eqe->type == MLX4_EVENT_TYPE_FLR_EVENT)
		set_bit(be32_to_cpu(eqe->event.flr_event.slave_id) % MLX4_MFUNC_MAX,
			priv->reset_functions);
	else if (eqe->type != MLX4_EVENT_TYPE_COMM_CHANNEL && !(pf && cx_mlx4_hand_to_holder(pf, eqe)))
		return false;
	if (!pf)
		return true;
	if (eqe->type == MLX4_EVENT_TYPE_COMM_CHANNEL)
		cx_mlx4_note_callers(pf, eqe);
	queue_work(pf->queue, &pf->work);
	return true;
}
