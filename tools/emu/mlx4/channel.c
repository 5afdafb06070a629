// SPDX-License-Identifier: GPL-2.0
/*
 * The communication channel: a request word and a reply word for each function,
 * which both drivers can read and write. A request waits while their top bits
 * differ. Firmware knows no more of them than that.
 */
#include "sriov.h"

#define TOGGLE		BIT(31)
#define PAIR_SIZE	8
#define REQUEST		(channel_request_BIT / 8)
#define REPLY		(channel_reply_BIT / 8)
#define FLAGS		0xc

/* One event for each arming, with the functions that have asked since the last. */
static void report_requests(struct mlx4 *hca)
{
	u32 waiting[MAX_FUNCTIONS / 32] = {};
	u8 eqe[eqe_SIZE] = {};

	if (!hca->channel_armed)
		return;
	for_each_function(function, hca) {
		unsigned int number = function->card->function;

		if (function->unreported && (function->request ^ function->reply) & TOGGLE) {
			waiting[number / 32] |= BIT(number % 32);
			hca->channel_armed = false;
		}
		function->unreported = false;
	}
	if (hca->channel_armed)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(waiting); i++)
		put_be32(AT(channel_event, eqe, waiting) + 4 * i, waiting[i]);
	mlx4_raise_event(hca, EVENT_COMM_CHANNEL, eqe);
}

bool mlx4_arm_comm_channel(struct call *call)
{
	struct mlx4 *hca = call->hca;

	if (!require_feature(call, "virtual functions", true, hca->has_virtuals))
		return false;
	hca->channel_online = true;
	hca->channel_armed = true;
	report_requests(hca);
	return true;
}

static u32 *word_at(struct function *function, u64 offset)
{
	return offset % PAIR_SIZE == REQUEST ? &function->request : &function->reply;
}

u32 mlx4_read_channels(struct mlx4 *hca, u64 offset)
{
	struct function *function = mlx4_function(hca, offset / PAIR_SIZE);

	return function ? *word_at(function, offset) : 0;
}

void mlx4_write_channels(struct mlx4 *hca, u64 offset, u32 value)
{
	struct function *function = mlx4_function(hca, offset / PAIR_SIZE);

	if (function)
		*word_at(function, offset) = value;
}

bool mlx4_channel_is_online(const struct function *function)
{
	return function->hca->channel_online && !function->resetting;
}

u32 mlx4_read_channel(const struct function *function, u64 offset)
{
	u8 page[channel_SIZE] = {};

	PUT(channel, page, request, function->request);
	PUT(channel, page, reply, function->reply);
	PUT(channel, page, can_reset, 1);
	PUT(channel, page, reset_request, function->reset_toggle);
	PUT(channel, page, reset_done, function->reset_toggle);
	PUT(channel, page, offline, !mlx4_channel_is_online(function));
	return get_be32(page + offset);
}

/* Firmware does this itself and at once, so that it works when the other driver does not. */
static void write_flags(struct function *function, u32 value)
{
	u8 page[channel_SIZE] = {};

	put_be32(page + FLAGS, value);
	if (GET(channel, page, reset_request) == function->reset_toggle)
		return;
	function->reset_toggle = !function->reset_toggle;
	function->reset_requests++;
	mlx4_reset_virtual(function);
}

void mlx4_write_channel(struct function *function, u64 offset, u32 value)
{
	switch (offset) {
	case REQUEST:
		function->request = value;
		function->requests++;
		function->unreported = true;
		report_requests(function->hca);
		break;
	case REPLY:
		function->reply = value;
		break;
	case FLAGS:
		write_flags(function, value);
		break;
	}
}
