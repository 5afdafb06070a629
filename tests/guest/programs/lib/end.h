/* SPDX-License-Identifier: GPL-2.0 */
/* One end of a connection: a queue pair, its CQs and a registered buffer. */
#ifndef END_H
#define END_H

#include "device.h"

#define QKEY 0x1badcafe
#define GRH_BYTES 40
#define RETRY_FOR_EVER 7

enum transport { RC, UC, UD, XRC, RC_SRQ, UD_SRQ };

struct end_config {
	enum transport transport;
	struct ibv_pd *pd;
	struct ibv_qp_cap cap;
	uint32_t create_flags;
	bool signal_all;
	int cq_entries;		/* 0 for as many as the queue holds */
	int vector;
	size_t buffer_bytes;
	int region_access;

	enum ibv_mtu mtu;
	bool global;		/* send a GRH */
	int access;
	uint32_t psn;
	uint8_t timeout;
	uint8_t retry;
	uint8_t rnr_retry;
	uint8_t rnr_timer;
	uint8_t reads;		/* outstanding, in each direction */
};

/* What one end tells the other. */
struct address {
	union ibv_gid gid;
	uint64_t buffer;
	uint32_t rkey;
	uint32_t send_qpn;
	uint32_t recv_qpn;
	uint32_t srqn;
	uint32_t psn;
	uint16_t lid;
};

struct end {
	struct device *dev;
	struct end_config config;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	struct ibv_qp *recv_qp;	/* differs from qp only for XRC */
	struct ibv_ah *ah;
	struct ibv_mr *mr;
	uint8_t *buffer;
	struct address self;
	struct address peer;
};

static inline bool is_datagram(const struct end *end)
{
	return end->qp->qp_type == IBV_QPT_UD;
}

/* end.c */
struct end_config end_defaults(struct device *dev, enum transport transport);
struct end *end_create(struct device *dev, const struct end_config *config);
void end_destroy(struct end *end);
/* A CQ with a completion channel of its own. */
struct ibv_cq *cq_create(struct device *dev, int entries, int vector);
void cq_destroy(struct ibv_cq *cq);
struct ibv_srq *xrc_srq_create(struct end *end, struct ibv_xrcd *xrcd);

/* connect.c */
struct ibv_ah_attr end_path(const struct end *end);
/* Fills in the attributes that take a QP up to a state; returns their mask. */
int end_transition(const struct end *end, const struct ibv_qp *qp,
		   enum ibv_qp_state state, struct ibv_qp_attr *attr);
void end_raise(struct end *end, enum ibv_qp_state state);
void end_connect(struct end *end, const struct address *peer);
void qp_move(struct ibv_qp *qp, enum ibv_qp_state state);
struct ibv_qp_attr qp_query(struct ibv_qp *qp);

/* Two ends in one process. */
struct loop {
	struct end *a;
	struct end *b;
};

struct loop loop_join(struct end *a, struct end *b);
struct loop loop_create(struct device *dev, const struct end_config *config);
struct loop loop_open(struct device *dev, enum transport transport);
/* Takes both ends through Reset and back, as after an error. */
void loop_restart(struct loop loop);
void loop_destroy(struct loop loop);

#endif
