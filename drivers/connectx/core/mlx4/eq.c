// SPDX-License-Identifier: GPL-2.0
/* Event queue contexts and doorbells. */
#include "priv.h"

#define DOORBELL_OFFSET		0x800
#define DOORBELL_STRIDE		8
#define DOORBELL_ARM		BIT(31)
#define CONTROL_ENTRIES		256
/* Virtual functions' errors come here first, and a burst of them must not overflow it. */
#define SHARED_CONTROL_ENTRIES	(SZ_16K - CX_EQ_SPARE)

static void cx_mlx4_eq_release(struct cx_eq *eq)
{
	struct cx_mlx4_mtt mtt = { .first = eq->cookie, .count = eq->buf.pages.count };

	cx_mlx4_mtt_destroy(to_cx_mlx4(eq->dev), &mtt);
	cx_mlx4_res_free(to_cx_mlx4(eq->dev), CX_MLX4_EQ, eq->number);
}

int cx_mlx4_eq_create(struct cx_eq *eq)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(eq->dev);
	struct cx_mlx4_eq_context context = {
		.state = cpu_to_be32(CX_MLX4_EQ_ARMED),
		.log_entries = ilog2(eq->entries),
		.vector = cpu_to_be32(eq->vector),
	};
	struct cx_mlx4_mtt mtt;
	int err;

	err = cx_mlx4_res_alloc(mdev, CX_MLX4_EQ, &eq->number);
	if (err)
		return err;
	err = cx_mlx4_mtt_create(mdev, &mtt, &eq->buf.pages);
	if (err) {
		cx_mlx4_res_free(mdev, CX_MLX4_EQ, eq->number);
		return err;
	}
	eq->cookie = mtt.first;
	eq->doorbell = cx_mlx4_priv(mdev)->eq_doorbells + DOORBELL_OFFSET +
		       eq->number / CX_MLX4_EQS_PER_UAR * (CX_MLX4_PAGE_SIZE << mdev->caps.uar_order) +
		       eq->number % CX_MLX4_EQS_PER_UAR * DOORBELL_STRIDE;

	context.ring = cx_mlx4_mtt_word(&mtt);
	err = cx_mlx4_run(mdev, SW2HW_EQ, eq->number, CX_MLX4_IN(&context));
	if (!err && eq->events) {
		err = cx_mlx4_run(mdev, MAP_EQ, eq->number, .in_value = eq->events);
		if (err)
			cx_mlx4_run_or_reset(mdev, HW2SW_EQ, eq->number,
					     .op_modifier = CX_MLX4_DISCARD);
	}
	if (err)
		cx_mlx4_eq_release(eq);
	return err;
}

void cx_mlx4_eq_destroy(struct cx_eq *eq)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(eq->dev);

	if (eq->events)
		cx_mlx4_run(mdev, MAP_EQ, eq->number | CX_MLX4_EQ_UNMAP, .in_value = eq->events);
	cx_mlx4_run_or_reset(mdev, HW2SW_EQ, eq->number, .op_modifier = CX_MLX4_DISCARD);
	cx_mlx4_eq_release(eq);
}

void cx_mlx4_eq_ring(struct cx_eq *eq, bool arm)
{
	cx_ring32(eq->doorbell, (eq->head & CX_MLX4_NUMBER_MASK) | (arm ? DOORBELL_ARM : 0));
}

void cx_mlx4_irq_name(struct cx_dev *dev, unsigned int vector, char *name, size_t size)
{
	if (vector)
		snprintf(name, size, "mlx4-%u@%s", vector, pci_name(dev->pdev));
	else
		snprintf(name, size, "mlx4-async@pci:%s", pci_name(dev->pdev));
}

int cx_mlx4_events_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	return cx_eq_open(dev, &priv->control_eq,
			  cx_mlx4_has_vfs(dev) ? SHARED_CONTROL_ENTRIES : CONTROL_ENTRIES,
			  cx_mlx4_control_events(dev));
}

void cx_mlx4_events_stop(struct cx_dev *dev)
{
	cx_eq_close(&cx_mlx4_priv_of(dev)->control_eq);
}
