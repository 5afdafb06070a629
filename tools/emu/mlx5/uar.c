// SPDX-License-Identifier: GPL-2.0
/*
 * Doorbell pages (UARs). Page N of BAR0 is UAR N, and rings only for the queues
 * that were created with it: that is what keeps processes apart.
 */
#include "command.h"
#include "eq.h"
#include "pci/pci.h"
#include "qp.h"

enum uar_register {
	CQ_ARM		= 0x020,
	CQ_NUMBER	= 0x024,
	EQ_ARM		= 0x040,
	EQ_UPDATE	= 0x048,
	SEND_BUFFERS	= 0x800,
};

#define FIRST_UAR		0x10
#define CQ_ARM_SOLICITED	BIT(24)
#define SEND_BUFFER_SIZE	256
#define SEND_BUFFER_COUNT	8
#define DOORBELL_SIZE		8
#define BLUEFLAME_PATIENCE_US	10000

/* Half of a BlueFlame register: it takes a doorbell, or a copy of a whole WQE. */
struct send_buffer {
	struct hca_uar *uar;
	u8 bytes[WQEBB_SIZE];
	struct engine_timer patience;
	bool waiting;
	u32 qpn;			/* what the last good doorbell named */
};

struct hca_uar {
	struct object object;
	bool kernels;			/* an EQ has used it, so no process has it mapped */
	u32 cq_arm;
	struct send_buffer buffers[SEND_BUFFER_COUNT];
};

static unsigned int uar_shift(const struct hca *hca)
{
	return HCA_PAGE_SHIFT + (CAP(hca, uar_4k) ? 0 : MIN(CAP(hca, log_uar_page_sz), 16));
}

void mlx5_uar_mark_kernels(struct object *uar)
{
	container_of(uar, struct hca_uar, object)->kernels = true;
}

/* The card drops a stray write. A process may make any, but the kernel's is a violation. */
static bool is_kernels_stray(struct hca_uar *uar)
{
	uar->object.hca->ignored_doorbells++;
	return uar->kernels;
}

static void *rung_object(struct hca_uar *uar, const struct object_type *type, u32 id)
{
	struct object *object = mlx5_object_find(uar->object.hca, type, id);

	if (object && object->uses[ROLE_UAR] && object->uses[ROLE_UAR]->id == uar->object.id)
		return object;
	if (is_kernels_stray(uar))
		card_violation(uar->object.hca->card, "doorbell on uar %#x for %s %#x, which %s",
			       uar->object.id, type->name, id,
			       object ? "belongs to another" : "does not exist");
	return NULL;
}

static void ring_send(struct send_buffer *buffer, bool whole_wqe)
{
	struct hca_qp *qp = mlx5_object_find(buffer->uar->object.hca, &mlx5_qp_type, buffer->qpn);

	engine_timer_stop(&buffer->patience);
	buffer->waiting = false;
	if (!qp)
		return;

	qp_doorbell(&qp->qp);
	if (whole_wqe) {
		qp->blueflame = buffer->bytes;
		engine_flush_doorbells();
		qp->blueflame = NULL;
	}
}

static void stop_waiting(struct engine_timer *timer)
{
	ring_send(container_of(timer, struct send_buffer, patience), false);
}

/*
 * A BlueFlame copy arrives in pieces, and the first looks like a doorbell. The
 * WQE is in the ring too, so it is run from there without delay. A NOP alone
 * waits for the rest: drivers test write combining with one whose copy differs.
 * A GPU's doorbell has zeros but for the index and the QP, and so no size.
 */
static void write_send_buffer(struct send_buffer *buffer, unsigned int offset, u32 value)
{
	unsigned int end = offset + sizeof(value);
	struct hca_uar *uar = buffer->uar;

	if (!offset && buffer->waiting)
		ring_send(buffer, false);
	if (end > sizeof(buffer->bytes))
		return;
	put_be32(buffer->bytes + offset, value);

	if (end == sizeof(buffer->bytes) && buffer->waiting)
		ring_send(buffer, true);
	if (end != DOORBELL_SIZE || !rung_object(uar, &mlx5_qp_type, wqe_qpn(buffer->bytes)))
		return;

	buffer->qpn = wqe_qpn(buffer->bytes);
	buffer->waiting = wqe_opcode(buffer->bytes) == OPCODE_NOP && wqe_size(buffer->bytes) &&
			  CAP(uar->object.hca, bf) &&
			  hca_setting(uar->object.hca, "firmware.write_combining");
	if (buffer->waiting)
		engine_timer_start(&buffer->patience, BLUEFLAME_PATIENCE_US, stop_waiting);
	else
		ring_send(buffer, false);
}

static void write_dword(struct hca_uar *uar, u64 offset, u32 value)
{
	u64 buffer = (offset - SEND_BUFFERS) / SEND_BUFFER_SIZE;
	struct hca_cq *cq;
	struct hca_eq *eq;

	if (offset == CQ_ARM) {
		uar->cq_arm = value;
	} else if (offset == CQ_NUMBER) {
		cq = rung_object(uar, &mlx5_cq_type, value & 0xffffff);
		if (cq)
			cq_arm(&cq->cq, uar->cq_arm & CQ_ARM_SOLICITED, uar->cq_arm & 0xffffff,
			       uar->cq_arm >> 28 & 3);
	} else if (offset == EQ_ARM || offset == EQ_UPDATE) {
		eq = rung_object(uar, &mlx5_eq_type, value >> 24);
		if (eq)
			mlx5_eq_doorbell(eq, value & 0xffffff, offset == EQ_ARM);
	} else if (buffer < SEND_BUFFER_COUNT) {
		write_send_buffer(&uar->buffers[buffer], offset % SEND_BUFFER_SIZE, value);
	} else if (is_kernels_stray(uar)) {
		card_violation(uar->object.hca->card, "uar %#x has no doorbell at %#lx",
			       uar->object.id, offset);
	}
}

void mlx5_uar_write(struct hca *hca, u64 offset, const u8 *data, size_t size)
{
	unsigned int shift = uar_shift(hca);
	struct hca_uar *uar = mlx5_object_find(hca, &mlx5_uar_type, offset >> shift);

	/* After a forced teardown, processes that have not heard of it ring on. */
	if (!hca->enabled || hca->card->fenced)
		return;
	if (!uar) {
		card_violation(hca->card, "write to uar %#lx, which is not allocated",
			       offset >> shift);
		return;
	}
	if (offset % 4 || size % 4) {
		if (is_kernels_stray(uar))
			card_violation(hca->card, "a write to uar %#x is not of whole dwords",
				       uar->object.id);
		return;
	}
	for (size_t done = 0; done < size; done += 4)
		write_dword(uar, (offset & bits_max(shift)) + done, get_be32(data + done));
}

static bool alloc_uar(struct command *command)
{
	struct hca_uar *uar = container_of(command->object, struct hca_uar, object);

	for (unsigned int i = 0; i < SEND_BUFFER_COUNT; i++) {
		uar->buffers[i].uar = uar;
		uar->buffers[i].patience.card = command->hca->card;
	}
	return true;
}

/* Unlike other objects a UAR may go before its queues, as when a process closes the device. */
static bool dealloc_uar(struct command *command)
{
	mlx5_object_free(g_steal_pointer(&command->object));
	return true;
}

static u64 uar_limit(const struct hca *hca)
{
	u64 area = MIN(CAP_POWER(hca, uar_sz) << 20, pci_bar_size(hca->card, 0));

	if (hca->memic.size)
		area = MIN(area, hca->memic.start);
	return MAX(area >> uar_shift(hca), FIRST_UAR) - FIRST_UAR;
}

static void release_uar(struct object *object)
{
	struct hca_uar *uar = container_of(object, struct hca_uar, object);

	for (unsigned int i = 0; i < SEND_BUFFER_COUNT; i++)
		engine_timer_stop(&uar->buffers[i].patience);
}

const struct object_type mlx5_uar_type = {
	"uar", OBJECT_UAR, sizeof(struct hca_uar), .first = FIRST_UAR, .end = BIT(24),
	.limit = uar_limit, .release = release_uar,
};

const struct command_type mlx5_uar_commands[] = {
	{ COMMAND(ALLOC_UAR, alloc_uar, alloc_uar), .creates = &mlx5_uar_type,
	  .log = mlx5_log_input },
	{ COMMAND(DEALLOC_UAR, dealloc_uar, dealloc_uar), .acts_on = &mlx5_uar_type },
	{ }
};
