// SPDX-License-Identifier: GPL-2.0
/* The counter sets that QPs name, and the transport's diagnostic counters. */
#include "mlx4.h"

#define CLEAR_AFTER_READING	BIT(31)

/* Where DIAG_RPRT counts the completions that failed. */
static const struct {
	u16 offset;
	bool is_send;
	enum wc_status status;
} failures[] = {
	{ 0x00, false, WC_LOCAL_LENGTH_ERROR },
	{ 0x04, true, WC_LOCAL_LENGTH_ERROR },
	{ 0x08, false, WC_LOCAL_QP_OPERATION_ERROR },
	{ 0x0c, true, WC_LOCAL_QP_OPERATION_ERROR },
	{ 0x18, false, WC_LOCAL_PROTECTION_ERROR },
	{ 0x1c, true, WC_LOCAL_PROTECTION_ERROR },
	{ 0x20, false, WC_FLUSHED },
	{ 0x24, true, WC_FLUSHED },
	{ 0x2c, true, WC_WINDOW_BIND_ERROR },
	{ 0x34, true, WC_BAD_RESPONSE },
	{ 0x44, true, WC_REMOTE_INVALID_REQUEST },
	{ 0x48, false, WC_REMOTE_INVALID_REQUEST },
	{ 0x4c, true, WC_REMOTE_ACCESS_ERROR },
	{ 0x54, true, WC_REMOTE_OPERATION_ERROR },
	{ 0x5c, true, WC_RETRY_EXCEEDED },
	{ 0x64, true, WC_RNR_RETRY_EXCEEDED },
};

bool mlx4_query_if_stat(struct call *call)
{
	u32 index = call->in_modifier & ~CLEAR_AFTER_READING;
	struct mlx4 *hca = call->hca;
	struct transport_counters *set;

	if (!require_feature(call, "counters", true, GET(init_hca, hca->setup, counters)) ||
	    !require_range(call, "the counter index", index, 0,
			   CLAMP(CAP(hca, max_counters), 1, COUNTER_SETS) - 1))
		return false;
	set = &hca->counter_sets[index];
	PUT(if_stat, call->out, rx_frames, set->rx_unicast_packets + set->rx_multicast_packets);
	PUT(if_stat, call->out, rx_bytes, set->rx_unicast_bytes + set->rx_multicast_bytes);
	PUT(if_stat, call->out, tx_frames, set->tx_unicast_packets + set->tx_multicast_packets);
	PUT(if_stat, call->out, tx_bytes, set->tx_unicast_bytes + set->tx_multicast_bytes);
	if (call->in_modifier & CLEAR_AFTER_READING)
		memset(set, 0, sizeof(*set));
	return true;
}

static void add(u8 *counter, u32 amount)
{
	put_be32(counter, get_be32(counter) + amount);
}

static void add_port(const struct mlx4 *hca, unsigned int index, u8 *report)
{
	const struct transport_counters *seen = &hca->engine.ports[index].counters;

	for (size_t i = 0; i < ARRAY_SIZE(failures); i++)
		add(report + failures[i].offset,
		    hca->ports[index].failures[failures[i].is_send][failures[i].status]);
	add(AT(diagnostics, report, receive_access_errors), seen->resp_remote_access_errors);
	add(AT(diagnostics, report, receive_rnr), seen->out_of_buffer);
	add(AT(diagnostics, report, send_rnr), seen->rnr_nak_retry_err);
	add(AT(diagnostics, report, receive_out_of_sequence), seen->out_of_sequence);
	add(AT(diagnostics, report, send_out_of_sequence), seen->packet_seq_err);
	add(AT(diagnostics, report, receive_duplicates), seen->duplicate_request);
	add(AT(diagnostics, report, send_timeouts), seen->local_ack_timeout_err);
}

/* Port 0 stands for the whole card. */
bool mlx4_diag_rprt(struct call *call)
{
	const struct mlx4 *hca = call->hca;
	unsigned int ports = hca->card->node->config.port_count;
	u32 port = call->in_modifier;

	if (!require_range(call, "the port", port, 0, CAP(hca, counters_per_port) ? ports : 0))
		return false;
	for (unsigned int number = 1; number <= ports; number++) {
		if (!port || port == number)
			add_port(hca, number - 1, call->out);
	}
	PUT(diagnostics, call->out, cq_overruns, hca->cq_overruns);
	return true;
}
