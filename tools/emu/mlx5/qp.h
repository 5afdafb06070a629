/* SPDX-License-Identifier: GPL-2.0 */
/* Work queues and completion queues: the engine's objects, with this family's parts. */
#ifndef CXEMU_MLX5_QP_H
#define CXEMU_MLX5_QP_H

#include "ring.h"
#include "wqe.h"

#define CQE_SIZE	64
/* As a user index, it asks for completions of version 0, which name the SRQ instead. */
#define NO_USER_INDEX	0xffffff

/* The counters of a doorbell record. */
enum {
	RECORD_RECEIVE = 0,
	RECORD_SEND = 1,
	RECORD_CONSUMER = 0,
};

struct hca_cq {
	struct object object;
	struct cq cq;
	struct ring ring;
	u8 context[IFC_SIZE(cqc)];
	u64 record;
};

/* An SRQ, an XRC SRQ or an RMP: three contexts for one list of receives. */
struct hca_srq {
	struct object object;
	struct srq srq;
	struct ring ring;
	u16 created_by;			/* the opcode */
	u8 context[IFC_SIZE(rmpc)];
	u64 record;
	u32 user_index;
	u8 log_size;
	u8 log_stride;
	bool cyclic;			/* its WQEs are taken in order, not by their links */
	bool bare;			/* and have no segment for the link */
	u16 head;
};

/* The service types that SQs and RQs, and DCTs, are given here. No command may ask for them. */
#define ST_ETHERNET	MLX5_QPC_ST_RAW_DATAGRAM
#define ST_DCT		0x6

enum queue_sort {
	SORT_QP,
	SORT_SQ,
	SORT_RQ,
	SORT_DCT,
};

/* A QP's buffer is its receive ring, then its send ring. */
struct hca_qp {
	struct object object;
	struct qp qp;
	struct ring ring;
	u8 context[IFC_SIZE(qpc)];	/* as commands have set it */
	enum qp_state commanded;	/* an error may have moved it on since */
	enum queue_sort sort;
	enum inline_mode inline_mode;	/* of an SQ */
	bool keeps_tags;		/* of an RQ: it does not strip them */
	u64 record;
	u32 rq_entries;			/* 0 if it has no ring of its own */
	u8 log_rq_stride;
	u32 sq_entries;			/* likewise, in WQEBBs */
	u32 groups;			/* the multicast groups that it has joined */
	bool key_changing;		/* its last WQE was a registration, or SET_PSV */
	const u8 *blueflame;		/* a WQEBB that has just come through the UAR */
	u32 ece;			/* opaque: the last options that were given */
	struct {
		u8 context[IFC_SIZE(dctc)];
		bool armed;		/* the next wrong access key raises an event */
	} dct;
};

#define QPC(qp, name) IFC_GET(qpc, (qp)->context, name)

static inline struct hca_qp *to_hca_qp(const struct qp *qp)
{
	return container_of(qp, struct hca_qp, qp);
}

static inline struct hca_cq *to_hca_cq(const struct cq *cq)
{
	return container_of(cq, struct hca_cq, cq);
}

static inline struct hca_srq *to_hca_srq(const struct srq *srq)
{
	return container_of(srq, struct hca_srq, srq);
}

/* The CQ in one of @object's roles, or NULL. */
static inline struct hca_cq *cq_in_role(const struct object *object, enum object_role role)
{
	return object->uses[role] ? container_of(object->uses[role], struct hca_cq, object) : NULL;
}

/* The bytes from one entry to the next; the CQE proper is the last 64. */
static inline unsigned int cq_stride(const struct hca_cq *cq)
{
	return IFC_GET(cqc, cq->context, cqe_sz) ? 2 * CQE_SIZE : CQE_SIZE;
}

/* Bit N stands for operands of 2^N bytes. */
static inline u16 mlx5_atomic_sizes(const struct hca *hca, unsigned int service)
{
	return service == MLX5_QPC_ST_DCI || service == ST_DCT ? ATOMIC_CAP(hca, atomic_size_dc) :
								 ATOMIC_CAP(hca, atomic_size_qp);
}

/* qp.c */
/* The queue that a command acts on. Refuses it if that is of another sort. */
struct hca_qp *mlx5_named_qp(struct command *command, enum queue_sort sort);
/* Gives the engine the attributes that the context now holds. */
void mlx5_qp_apply_context(struct hca_qp *qp);
void mlx5_qp_take_alternate_path(u8 *context);
u8 mlx5_qp_migration_state(const struct hca_qp *qp);
bool mlx5_check_ece(struct command *command, u32 options);

/* qp_state.c */
bool mlx5_check_port(struct command *command, const u8 *path);
bool mlx5_check_atomics(struct command *command, const u8 *context);

/* dct.c. True if software has asked to hear of this one. */
bool mlx5_dct_count_violation(struct hca_qp *dct);

/* send.c */
bool mlx5_fetch_send(struct qp *qp, struct send_wr *wr);
enum wc_status mlx5_run_local(struct qp *qp, const struct send_wr *wr);
/* Copies WQEBBs out of the send ring, round its end. */
bool mlx5_read_wqebbs(struct hca_qp *qp, u32 index, u32 count, u8 *wqe);
/*
 * Returns @status, for a WQE that breaks the format or a rule of the card. From
 * the kernel that is a violation too; a process may post what it likes.
 */
__printf(3, 4)
enum wc_status mlx5_bad_wqe(struct hca_qp *qp, enum wc_status status, const char *format, ...);

/* wqe_log.c */
enum segment {
	SEGMENT_XRC,
	SEGMENT_DATAGRAM,
	SEGMENT_DC,
	SEGMENT_ETHERNET,
	SEGMENT_REMOTE,
	SEGMENT_ATOMIC,
	SEGMENT_MASKS,
	SEGMENT_DATA,
	SEGMENT_INLINE,
	SEGMENT_UMR,
	SEGMENT_MKC,
	SEGMENT_BSF,
	SEGMENT_PSV,
};

/* Returns NULL without --fields. */
struct record *mlx5_log_wqe(struct hca_qp *qp, const char *opcode, const u8 *control);
void mlx5_log_segment(struct record *record, enum segment segment, unsigned int number,
		      const u8 *bytes, size_t size);

/* receive.c */
bool mlx5_fetch_recv(struct qp *qp, struct recv_wr *wr);
u32 mlx5_srq_available(struct srq *srq);
void mlx5_fetch_srq(struct srq *srq, struct recv_wr *wr);

/* cqe.c */
void mlx5_write_cqe(struct cq *cq, const struct completion *completion);
/* The entry that tells software where the old ring ends. */
void mlx5_write_resize_cqe(struct hca_cq *cq);
u32 mlx5_cq_consumer(struct cq *cq);

/* counters.c */
struct transport_counters *mlx5_counter_set(struct object *object);
/* Makes the command's object count in set @id, or in none if that is 0. */
bool mlx5_use_counter_set(struct command *command, u32 id);

#endif
