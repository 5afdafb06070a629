// SPDX-License-Identifier: GPL-2.0
/* Packet loss. One sequence of random numbers serves the whole fabric, so that a run repeats. */
#include "armed.h"

static struct {
	double share;
	const struct card *sender;
	GRand *random;
	u64 count;
} loss;

void loss_set(const struct fault_spec *spec, const struct card *sender)
{
	g_clear_pointer(&loss.random, g_rand_free);
	loss.random = g_rand_new_with_seed(spec->options[OPTION_SEED]);
	loss.share = spec->percent / 100;
	loss.sender = sender;
}

void loss_clear(const struct card *sender)
{
	if (!sender || sender == loss.sender)
		loss.share = 0;
}

bool fault_drops_packet(const struct card *sender)
{
	bool dropped = loss.share > 0 && (!loss.sender || loss.sender == sender) &&
		       g_rand_double(loss.random) < loss.share;

	loss.count += dropped;
	return dropped;
}

u64 loss_count(void)
{
	return loss.count;
}
