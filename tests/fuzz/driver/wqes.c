// SPDX-License-Identifier: GPL-2.0
/*
 * The target for the WQEs that a page fault makes the driver read. An input is a
 * byte that picks the queue, four for the bytes that are done, and a WQE.
 */
#include "ib/mlx5/odp.h"
#include "libc.h"
#include "../patch.h"

#define HEAD		5
#define RECEIVE_BYTES	128

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const enum ib_qp_type senders[] = {
		IB_QPT_RC, IB_QPT_UD, IB_QPT_XRC_INI, IB_QPT_DRIVER,
	};
	struct cx_mlx5_sge_walk walk = { .receive = true, .end_lkey = CX_END_LKEY };
	size_t bytes = RECEIVE_BYTES, ranges = 0;
	struct ib_sge sge;
	u8 kind, *wqe;

	if (size < HEAD + 2 * sizeof(u32))
		return -1;
	kind = data[0] % (ARRAY_SIZE(senders) + 1);
	memcpy(&walk.skip, data + 1, sizeof(walk.skip));
	/* Exactly what the driver copies, so that ASan sees any byte beyond. */
	if (kind < ARRAY_SIZE(senders))
		bytes = max_t(size_t, (data[HEAD + 7] & MLX5_WQE_CTRL_DS_MASK) * MLX5_SEND_WQE_DS,
			      MLX5_SEND_WQE_BB);
	wqe = calloc(1, bytes);
	memcpy(wqe, data + HEAD, min(size - HEAD, bytes));
	walk.at = wqe;
	walk.end = wqe + bytes;

	if (kind == ARRAY_SIZE(senders) || !cx_mlx5_walk_send(&walk, wqe, senders[kind]))
		while (cx_mlx5_walk_next(&walk, &sge))
			require(sge.length && sge.length <= SZ_2G &&
				++ranges <= bytes / MLX5_SEND_WQE_DS);
	free(wqe);
	return 0;
}
