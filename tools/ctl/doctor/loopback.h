/* SPDX-License-Identifier: GPL-2.0 */
/* Two connected QPs on one port, and the work that they can do for each other. */
#ifndef CXCTL_LOOPBACK_H
#define CXCTL_LOOPBACK_H

#include <infiniband/verbs.h>

#include "lib/error.h"

struct loopback {
	struct ibv_context *context;
	struct ibv_comp_channel *channel;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_cq *cq;
	struct ibv_qp *near, *far;
	u8 *memory;
};

/* None of these three needs a link. */
bool loopback_open(struct loopback *loop, struct ibv_context *context, unsigned int port,
		   GError **error);
/* Has the card complete a request unsent, and interrupt the host for it. */
bool loopback_interrupt(struct loopback *loop, GError **error);
void loopback_close(struct loopback *loop);

bool loopback_connect(struct loopback *loop, unsigned int port, GError **error);
/* A send, an RDMA write or read, or a fetch-and-add; it checks the bytes that arrive. */
bool loopback_move(struct loopback *loop, enum ibv_wr_opcode opcode, GError **error);

#endif
