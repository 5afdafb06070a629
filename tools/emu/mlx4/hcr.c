// SPDX-License-Identifier: GPL-2.0
/*
 * The command register (HCR). A polled command holds it until it is answered.
 * One that asks for an event frees it at once, and gets its result there alone,
 * so that several can be under way.
 */
#include "fault/fault.h"
#include "mlx4.h"
#include "opcodes.h"

static void answer_by_event(struct call *call)
{
	const struct stray_event event = {
		.type = EVENT_COMMAND,
		.number = call->token,
		.status = call->status,
		.result = call->out_param,
	};
	struct mlx4 *hca = call->hca;
	u8 eqe[eqe_SIZE] = {};

	if (!hca->event_queues[EVENT_COMMAND])
		card_violation(hca->card, "%s asks for an event, but no EQ is mapped to take it",
			       call->name);
	PUT(eqe, eqe, token, call->token);
	PUT(eqe, eqe, status, call->status);
	PUT(eqe, eqe, out_param, call->out_param);
	mlx4_raise_event(hca, EVENT_COMMAND, eqe);
	pending_repeat_event(&call->pending, &event);
}

static void trace(const struct call *call)
{
	char mad[40] = "";

	if (call->opcode == OP_MAD_IFC)
		snprintf(mad, sizeof(mad), " class=%#x attribute=%#x", call->in[1],
			 (u16)GET(module_mad, call->in, attribute));
	card_trace(call->hca->card, call->name, call->status, "op_modifier=%u in_modifier=%#x%s",
		   call->op_modifier, call->in_modifier, mad);
}

static void run(struct pending *pending)
{
	g_autofree struct call *call = container_of(pending, struct call, pending);
	u8 *hcr = call->hca->chip.hcr;

	engine_flush_doorbells();
	mlx4_run_command(call);
	if (call->never_answered)
		return;
	trace(call);

	if (call->holds_hcr)
		PUT(hcr, hcr, go, 0);
	if (call->by_event) {
		answer_by_event(call);
	} else {
		PUT(hcr, hcr, out_param, call->out_param);
		PUT(hcr, hcr, status, call->status);
	}
}

static void discard(void *pending)
{
	g_free(container_of(pending, struct call, pending));
}

static void take_command(struct mlx4 *hca)
{
	struct call *call = g_new0(struct call, 1);
	u8 *hcr = hca->chip.hcr;

	call->hca = hca;
	call->opcode = GET(hcr, hcr, opcode);
	call->name = mlx4_command_name(call->opcode);
	call->op_modifier = GET(hcr, hcr, op_modifier);
	call->in_modifier = GET(hcr, hcr, in_modifier);
	call->in_param = GET(hcr, hcr, in_param);
	call->out_mailbox = GET(hcr, hcr, out_param);
	call->token = GET(hcr, hcr, token);
	call->by_event = GET(hcr, hcr, event);

	/* Firmware that is frozen, or has as many commands as it allows, does not fetch it. */
	call->holds_hcr = !call->by_event || hca->card->condition != CARD_HEALTHY ||
			  pending_count(hca->card) >= power_of_two(GET(fw, hca->fw, log_max_commands));
	PUT(hcr, hcr, go, call->holds_hcr);

	call->pending = (struct pending){ hca->card, call->name, run, discard };
	pending_submit(&call->pending);
}

void mlx4_write_hcr(struct mlx4 *hca, unsigned int offset, u32 value)
{
	u8 *hcr = hca->chip.hcr;

	if (hca->stage == STAGE_BOOT && fault_is_initializing(hca->card))
		return;
	if (g_get_monotonic_time() < hca->chip.ready_at) {
		if (offset == hcr_SIZE - 4)
			card_violation(hca->card, "a command was lost: the chip is still in reset");
		return;
	}
	if (GET(hcr, hcr, go)) {
		card_violation(hca->card, "the HCR was written while firmware owns it");
		return;
	}
	put_be32(hcr + offset, value);
	if (!GET(hcr, hcr, go))
		return;
	if (GET(hcr, hcr, toggle) == hca->chip.toggle) {
		card_violation(hca->card, "a command was lost: its toggle bit did not change");
		return;
	}
	hca->chip.toggle = !hca->chip.toggle;
	take_command(hca);
}
