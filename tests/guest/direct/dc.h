/* SPDX-License-Identifier: GPL-2.0 */
/* DC through the verbs: an end whose qp is an initiator (DCI), and whose recv_qp is a target (DCT). */
#ifndef DC_H
#define DC_H

#include <infiniband/mlx5dv.h>

#include "case.h"

#define DC_KEY 0x0123456789abcdefULL

extern const struct test_case dc_cases[];

/* Both are ready, and the DCT has its number. */
struct end *dc_create(struct device *dev, const struct end_config *config);
struct end *dc_open(struct device *dev);
/* One more, in Reset, on the queues of @end. */
struct ibv_qp *dc_create_half(struct end *end, enum mlx5dv_dc_type type);
/* These take the DCI from Reset to RTS, and the DCT to RTR. */
void dci_raise(struct end *end);
void dct_raise(struct end *end);
/* Makes @peer the end that dc_post() reaches. */
void dc_aim(struct end *end, const struct address *peer);
/* This side's end, aimed at the other side's. */
struct end *dc_pair(struct device *dev, const struct end_config *config);
/* Posts what work_of() made, to the peer's DCT. */
void dc_post(struct end *end, struct work work, uint64_t key);

#endif
