/* SPDX-License-Identifier: GPL-2.0 */
/* Work queues: receive queues outside a QP, over which an RSS QP spreads frames. */
#ifndef CX_IB_WQ_H
#define CX_IB_WQ_H

#include "ib/cq.h"

int cx_ib_wq_init(struct ib_wq *wq, struct ib_pd *pd, const struct ib_wq_init_attr *init,
		  u32 known_flags, struct ib_udata *udata);
int cx_ib_wq_check_change(struct ib_wq *wq, const struct ib_wq_attr *attr, int mask,
			  u32 known_flags, struct ib_udata *udata);
void cx_ib_wq_event(struct ib_wq *wq, enum cx_object_event type);
int cx_ib_rwq_table_check(struct ib_rwq_ind_table *table, struct ib_udata *udata);

#endif
