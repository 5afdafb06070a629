/* SPDX-License-Identifier: GPL-2.0 */
/* What a step of the tour has to work with. */
#ifndef TOUR_H
#define TOUR_H

#include <rdma/ib_verbs.h>

struct rig {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_mr *mr;
	struct ib_ah *ah;
	struct rdma_ah_attr self;
	u8 *buffer;
	dma_addr_t dma;
	struct ib_sge source[2];
	struct ib_sge target;
};

int await(struct rig *rig, int completions);
int post(struct rig *rig, struct ib_send_wr *wr, bool takes_receive);

/* signature.c */
int do_insert(struct rig *rig);
int do_strip(struct rig *rig);
int do_pass(struct rig *rig);
int do_convert(struct rig *rig);

#endif
