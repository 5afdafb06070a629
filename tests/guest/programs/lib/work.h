/* SPDX-License-Identifier: GPL-2.0 */
/* Posting work to an end, and sleeping until it completes. */
#ifndef WORK_H
#define WORK_H

#include "end.h"

/* A work request with room for one SGE, which work_post() links in. */
struct work {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

struct ibv_sge sge_of(const struct ibv_mr *mr, size_t offset, uint32_t length);

/* A signalled request between the same offset of both ends' buffers. */
struct work work_of(const struct end *end, enum ibv_wr_opcode opcode,
		    size_t offset, uint32_t length);
void work_aim(struct work *work, uint64_t address, uint32_t rkey);
void work_post(struct end *end, struct work work);
void post_chain(struct end *end, struct ibv_send_wr *first);
void post_send(struct end *end, uint32_t length);

void post_recv_list(struct end *end, uint64_t id, struct ibv_sge *list,
		    int count);
/* Receives into the start of the buffer, with room for a GRH if there is one. */
void post_recv(struct end *end, uint64_t id, uint32_t length);

void wait_cq_event(struct ibv_cq *cq);
struct ibv_wc wait_wc(struct ibv_cq *cq);
struct ibv_wc check_wc(struct ibv_cq *cq, enum ibv_wc_status status,
		       const char *file, int line);
void expect_empty(struct ibv_cq *cq);

#define expect(cq, status) check_wc(cq, status, __FILE__, __LINE__)
#define expect_ok(cq) expect(cq, IBV_WC_SUCCESS)

/* Sends a seeded message from a to b, and checks all of it. */
void check_delivery(struct end *a, struct end *b);
/* End a writes and reads this memory, which end b knows by address and key. */
void check_reachable(struct loop loop, void *memory, uint64_t address,
		     uint32_t rkey, uint32_t length);
/* End b refuses the access. The loop works again afterwards. */
void check_refused(struct loop loop, enum ibv_wr_opcode opcode,
		   uint64_t address, uint32_t rkey, uint32_t length);

/* Binds a window of either type to part of a region; returns its new key. */
uint32_t window_bind(struct end *end, struct ibv_mw *mw,
		     struct ibv_mw_bind_info range);
struct ibv_mw *window_create(struct device *dev, enum ibv_mw_type type);

/* Multicast group number n of the tests' own. */
#define GROUP_LID(n) (0xc100 + (n))
union ibv_gid group_gid(int n);
struct work work_to_group(const struct end *end, int n, uint32_t length);

#endif
