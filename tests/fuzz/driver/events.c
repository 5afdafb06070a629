// SPDX-License-Identifier: GPL-2.0
/*
 * The target for both families' event decoders. An input is a byte that picks a
 * queue, and an entry. The functions here are all that a decoder calls.
 */
#include "core/mlx4/priv.h"
#include "core/mlx5/priv.h"
#include "libc.h"
#include "../patch.h"

#define LONG_ENTRY	64
#define SHORT_ENTRY	32
#define MLX4_OBJECTS	SZ_64K

enum queue { MLX4_SHORT, MLX4_LONG, MLX5_COMPLETIONS, MLX5_OTHERS, QUEUES };

#define EV(name)	BIT(CX_EV_##name)

/* A client's handler is written for these alone. */
static const u32 events_of[CX_OBJECT_KINDS] = {
	[CX_OBJECT_CQ] = EV(COMPLETION) | EV(CQ_ERROR),
	[CX_OBJECT_SRQ] = EV(SRQ_FATAL) | EV(SRQ_LIMIT),
	[CX_OBJECT_QP] = EV(PATH_MIGRATED) | EV(ESTABLISHED) | EV(SQ_DRAINED) | EV(WQ_FATAL) |
			 EV(MIGRATION_FAILED) | EV(INVALID_REQUEST) | EV(ACCESS_ERROR) |
			 EV(LAST_WQE),
};

static struct pci_dev pdev;
static struct cx_mlx4_priv mlx4 = { .mdev.dev.pdev = &pdev };
static struct cx_mlx5_priv mlx5 = { .mdev.dev.pdev = &pdev };
static unsigned int object_events;

void cx_object_event(struct cx_dev *dev, enum cx_object_kind kind, u32 number,
		     enum cx_object_event event)
{
	require(kind < CX_OBJECT_KINDS && event < 32 && events_of[kind] & BIT(event));
	/* On mlx5, the type of a raw queue lies above its number. */
	require(number < SZ_16M || (dev == &mlx5.mdev.dev && kind == CX_OBJECT_QP));
	require(!object_events++);
}

/* Every second object exists. */
void *xa_load(struct xarray *objects, unsigned long number)
{
	return number % 2 ? objects : NULL;
}

void cx_port_event(struct cx_dev *dev, u32 port, enum cx_event event)
{
	require(event >= CX_EVENT_PORT_UP && event <= CX_EVENT_SL2VL_CHANGE);
}

void cx_mlx4_cmd_event(struct cx_mlx4_priv *priv, u16 token, u8 status, u64 value)
{
	require(priv == &mlx4);
}

void cx_mlx4_request_event(struct cx_mlx4_priv *priv)
{
	require(priv == &mlx4);
}

bool cx_mlx4_pf_event(struct cx_mlx4_priv *priv, const struct mlx4_eqe *eqe)
{
	abort();
}

void cx_eq_overflowed(struct cx_dev *dev, u32 eqn)
{
	require(dev == &mlx4.mdev.dev || dev == &mlx5.mdev.dev);
}

void cx_mlx5_cmdq_event(struct cx_mlx5_priv *fn, unsigned long slots)
{
	require(fn == &mlx5 && slots <= U32_MAX);
}

void cx_mlx5_pages_event(struct cx_mlx5_priv *fn, const struct mlx5_eqe_page_req *event)
{
	struct mlx5_eqe_page_req copy;

	memcpy(&copy, event, sizeof(copy));
	require(fn == &mlx5);
}

struct workqueue_struct *system_long_wq;

bool mod_delayed_work_on(int cpu, struct workqueue_struct *queue, struct delayed_work *work,
			 unsigned long delay)
{
	require(work == &mlx5.sriov.work);
	return true;
}

/* Firmware gets these back, in fields of just these widths. */
void cx_mlx5_fault_event(struct cx_eq *eq, const struct cx_mlx5_fault *fault)
{
	require(fault->type < 8 && fault->queue < SZ_16M && fault->token < SZ_16M);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (int kind = 0; kind < CX_MLX4_KINDS; kind++)
		mlx4.mdev.caps.range[kind].end = MLX4_OBJECTS;
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	enum queue queue = size ? data[0] % QUEUES : 0;
	size_t entry_size = queue == MLX4_SHORT ? SHORT_ENTRY : LONG_ENTRY;
	struct cx_eq eq = {};
	u8 *entry;

	if (!size)
		return -1;
	entry = calloc(1, entry_size);
	memcpy(entry, data + 1, min(size - 1, entry_size));
	object_events = 0;

	if (queue <= MLX4_LONG) {
		eq.dev = &mlx4.mdev.dev;
		eq.dev->caps.eqe_size = entry_size;
		cx_mlx4_eq_event(&eq, entry);
	} else {
		eq.dev = &mlx5.mdev.dev;
		if (queue == MLX5_OTHERS)
			eq.events = CX_MLX5_ASYNC_EVENTS | CX_MLX5_EVENT(CMD) |
				    CX_MLX5_EVENT(PAGE_REQUEST) | CX_MLX5_EVENT(PORT_MODULE_EVENT) |
				    CX_MLX5_EVENT(TEMP_WARN_EVENT) | CX_MLX5_EVENT(NIC_VPORT_CHANGE) |
				    CX_MLX5_EVENT(PAGE_FAULT);
		cx_mlx5_eq_event(&eq, entry);
	}
	free(entry);
	return 0;
}
