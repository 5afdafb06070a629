/* SPDX-License-Identifier: GPL-2.0 */
/* What mlx4 adds to each verbs object, and the hooks that device.c gathers. */
#ifndef CX_IB_MLX4_PRIV_H
#define CX_IB_MLX4_PRIV_H

#include <rdma/ib_pma.h>
#include <rdma/mlx4-abi.h>

#include <connectx/mlx4/counters.h>
#include <connectx/mlx4/cq.h>
#include <connectx/mlx4/port.h>
#include <connectx/mlx4/qp.h>
#include <connectx/mlx4/srq.h>
#include <connectx/mlx4/steering.h>

#include "ib/ah.h"
#include "ib/datapath.h"
#include "ib/mr.h"
#include "ib/port.h"
#include "tunnel.h"

/* Room for the headers of QP0 and QP1, as inline segments. */
#define CX_MLX4_HEADER_ROOM	112
#define CX_MLX4_QP1_UDP_PORT	0xc000

struct cx_mlx4_ib_dev {
	struct cx_ib_dev base;
	/* For each port, a VL for each SL, with SL 0 in the top four bits. */
	u64 sl_to_vl[MLX4_MAX_PORTS];
	/* For each RoCE port, its GID table, which firmware takes only whole. */
	struct cx_mlx4_gid *gids[MLX4_MAX_PORTS];
	/* For each InfiniBand port, by QP number; under the port's lock. */
	struct ib_mad_agent *trap_agents[MLX4_MAX_PORTS][2];
	/* A virtual function's QP1 on each port; under the port's lock. */
	struct cx_ib_qp *proxies[MLX4_MAX_PORTS];
	/* A physical function's, for each port that it shares; likewise. */
	struct cx_mlx4_relay *relays[MLX4_MAX_PORTS];
};

struct cx_mlx4_ib_ucontext {
	struct cx_ib_ucontext base;
	u32 uar;
	/* The rest of a run of numbers that was taken for its WQs. */
	struct mutex wq_lock;
	u32 next_wq;
	u32 wqs_left;
};

/* A target QP's context must name a PD and a CQ, though it uses neither. */
struct cx_mlx4_ib_xrcd {
	struct cx_ib_xrcd base;
	struct ib_pd *pd;
	struct ib_cq *cq;
};

struct cx_mlx4_ib_ah {
	struct cx_ib_ah base;
	union mlx4_ext_av av;
};

struct cx_mlx4_ib_mr {
	struct cx_ib_mr base;
	struct cx_mlx4_mpt hw;
};

struct cx_mlx4_ib_mw {
	struct ib_mw ib;
	struct cx_mlx4_mpt hw;
};

struct cx_mlx4_ib_cq {
	struct cx_ib_cq base;
	struct cx_mlx4_cq hw;
	bool filled;
};

struct cx_mlx4_ib_srq {
	struct cx_ib_srq base;
	struct cx_mlx4_srq hw;
};

/* The entries of a port's tables from which a QP on Ethernet sends. */
struct cx_mlx4_source {
	u8 port;		/* 0 if it holds none */
	u8 mac;
	u8 vlan;		/* 0 if untagged */
};

struct cx_mlx4_ib_qp {
	struct cx_ib_qp base;
	struct cx_mlx4_mtt mtt;
	bool no_prefetch;
	bool port_open;		/* QP0: it has brought its link up */
	u32 psn;		/* QP0 and QP1: the next; under sq.lock */

	bool on_ethernet;
	struct cx_mlx4_source source;
	u16 udp_port;		/* that it sends from */
	u32 counter;		/* its own, to know its multicast by; or 0 */
	/* A QP speaks one version of RoCE, so QP1 has a twin that sends v2. */
	struct cx_mlx4_ib_qp *twin;
	bool is_twin;
	/* Either end of a tunnel has a number that the physical function has set aside. */
	u32 tunnel_end;
	struct cx_mlx4_proxy *proxy;	/* of a virtual function's QP1 */

	struct cx_mlx4_ib_rss *rss;	/* of an RSS QP */
	struct list_head flows;	/* under the QP's lock */
};

#define to_cx_mlx4_ibdev(p)	container_of(p, struct cx_mlx4_ib_dev, base)
#define to_cx_mlx4_ucontext(p)	container_of(p, struct cx_mlx4_ib_ucontext, base)
#define to_cx_mlx4_xrcd(p)	container_of(p, struct cx_mlx4_ib_xrcd, base)
#define to_cx_mlx4_ah(p)		container_of(p, struct cx_mlx4_ib_ah, base)
#define to_cx_mlx4_mr(p)		container_of(p, struct cx_mlx4_ib_mr, base)
#define to_cx_mlx4_cq(p)		container_of(p, struct cx_mlx4_ib_cq, base)
#define to_cx_mlx4_srq(p)	container_of(p, struct cx_mlx4_ib_srq, base)
#define to_cx_mlx4_qp(p)		container_of(p, struct cx_mlx4_ib_qp, base)

/* The card of any cx_ib_* object. */
#define cx_mlx4_of(object)	to_cx_mlx4(cx_dev_of(object))

/* The one doorbell page through which the card takes work for a queue. */
static inline u32 cx_mlx4_uar_of(struct cx_mlx4_dev *mdev, const struct cx_ib_mem *mem)
{
	return mem->ctx ? to_cx_mlx4_ucontext(mem->ctx)->uar : mdev->kernel_uar;
}

/* The headers of a packet of QP0 or QP1, and what its WQE repeats of them. */
struct cx_mlx4_packet {
	u8 headers[CX_MLX4_HEADER_ROOM];
	u32 size;
	u32 flags;
	u16 priority;
	__be32 destination;
};

static inline bool cx_mlx4_is_roce_v2(const struct ib_gid_attr *gid)
{
	return gid->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP;
}

/* ah.c */
int cx_mlx4_ib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			 struct ib_udata *udata);
int cx_mlx4_path_write(struct cx_mlx4_dev *mdev, struct mlx4_qp_path *path,
		       const struct rdma_ah_attr *attr, u32 port);
u8 cx_mlx4_path_schedule(enum ib_qp_type type, u32 port);
u32 cx_mlx4_path_port(const struct mlx4_qp_path *path);
void cx_mlx4_path_read(struct ib_device *ib, const struct mlx4_qp_path *path,
		       struct rdma_ah_attr *attr);

/* cq.c */
int cx_mlx4_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *init,
			 CX_CREATE_CQ_ARG *arg);
int cx_mlx4_ib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int cx_mlx4_ib_cq_resize(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
			 struct ib_udata *udata);
int cx_mlx4_ib_cq_moderate(struct cx_ib_cq *cq, u16 count, u16 usecs);

/* flow.c */
extern const struct ib_device_ops cx_mlx4_flow_verbs;

/* headers.c */
int cx_mlx4_build_headers(struct cx_ib_qp *qp, const struct ib_ud_wr *wr,
			  struct cx_mlx4_packet *packet);

/* mr.c */
struct ib_mr *cx_mlx4_ib_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *cx_mlx4_ib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				     int access, struct ib_udata *udata);
struct ib_mr *cx_mlx4_ib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages);
int cx_mlx4_mr_change(struct cx_ib_mr *mr, struct cx_ib_pd *pd, int access);
int cx_mlx4_mr_destroy(struct cx_ib_mr *mr);
int cx_mlx4_mw_create(struct ib_mw *ibmw, struct ib_udata *udata);
void cx_mlx4_mw_destroy(struct ib_mw *ibmw);

/* poll.c */
int cx_mlx4_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc);
int cx_mlx4_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
bool cx_mlx4_cqe_discard(struct cx_ib_qp *qp, const void *entry);

/* port.c */
int cx_mlx4_ib_ports_start(struct cx_ib_dev *ibdev);
void cx_mlx4_port_event(struct cx_ib_port *port, enum cx_event event);
int cx_mlx4_mad_ifc(struct cx_ib_dev *ibdev, u32 port, int flags,
		    const struct ib_wc *wc, const struct ib_grh *grh,
		    const void *in, void *out);
int cx_mlx4_set_port_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed,
			  bool reset_qkey_violations);
int cx_mlx4_set_node_desc(struct cx_ib_dev *ibdev, const char *desc);
int cx_mlx4_read_counters(struct cx_ib_dev *ibdev, u32 port, struct rdma_hw_stats *stats);

/* proxy.c */
int cx_mlx4_proxy_create(struct cx_ib_qp *qp);
void cx_mlx4_proxy_destroy(struct cx_ib_qp *qp);
void cx_mlx4_proxy_follow_netdev(struct cx_ib_port *port);
void cx_mlx4_proxy_address(struct cx_ib_qp *qp, const struct ib_ud_wr *wr,
			   struct mlx4_wqe_datagram_seg *seg, struct cx_mlx4_tunnel_out *header);
int cx_mlx4_proxy_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad_wr);
void cx_mlx4_proxy_read_source(struct cx_ib_qp *qp, struct ib_wc *wc);

/* qp.c */
void cx_mlx4_limits(const struct cx_dev *dev, struct ib_device_attr *attr);
int cx_mlx4_qp_layout(struct cx_ib_qp *qp, struct ib_udata *udata);
void cx_mlx4_qp_place_rings(struct cx_ib_qp *qp);
int cx_mlx4_ib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int cx_mlx4_ib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int cx_mlx4_mcast_attach(struct cx_ib_qp *qp, const union ib_gid *gid);
int cx_mlx4_mcast_detach(struct cx_ib_qp *qp, const union ib_gid *gid);

/* qp_context.c */
int cx_mlx4_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata);
int cx_mlx4_ib_qp_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr);

/* relay.c */
int cx_mlx4_relays_start(struct cx_ib_dev *ibdev);
void cx_mlx4_relays_stop(struct cx_ib_dev *ibdev);
bool cx_mlx4_relay_take(struct cx_ib_port *port, const struct ib_wc *wc, const struct ib_grh *grh,
			const struct ib_mad *mad);

/* roce.c */
int cx_mlx4_roce_start(struct cx_ib_dev *ibdev);
void cx_mlx4_roce_stop(struct cx_ib_dev *ibdev);
int cx_mlx4_set_gid(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add);
int cx_mlx4_read_traffic(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to);

/* roce_qp.c */
int cx_mlx4_roce_context(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
			 const struct cx_ib_qp_change *change, struct cx_mlx4_source *source);
void cx_mlx4_source_put(struct cx_mlx4_dev *mdev, struct cx_mlx4_source *source);
void cx_mlx4_roce_renew_source(struct cx_ib_qp *qp);
void cx_mlx4_roce_forget(struct cx_ib_qp *qp);
int cx_mlx4_twin_create(struct cx_ib_qp *qp);
void cx_mlx4_twin_destroy(struct cx_ib_qp *qp);
int cx_mlx4_twin_modify(struct cx_ib_qp *qp, const struct ib_qp_attr *attr, int mask);

/* rss.c */
u64 cx_mlx4_rss_fields(const struct cx_mlx4_dev *mdev);
int cx_mlx4_rss_take_request(struct cx_ib_qp *qp, struct ib_udata *udata);
int cx_mlx4_rss_context(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
			const struct cx_ib_qp_change *change);

/* trap.c */
int cx_mlx4_traps_start(struct cx_ib_dev *ibdev);
void cx_mlx4_traps_stop(struct cx_ib_dev *ibdev);
int cx_mlx4_ib_process_mad(struct ib_device *ib, int flags, u32 number, const struct ib_wc *wc,
			   const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			   size_t *out_size, u16 *out_pkey_index);

/* wq.c */
extern const struct ib_device_ops cx_mlx4_wq_verbs;
const struct cx_mlx4_mtt *cx_mlx4_wq_mtt(struct ib_wq *ibwq);
int cx_mlx4_wq_bind(struct ib_wq *ibwq, u8 port);
void cx_mlx4_wq_numbers_free(struct cx_ib_ucontext *ctx);

/* wr.c */
void cx_mlx4_sq_clear(struct cx_ib_qp *qp);
int cx_mlx4_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr);

/* srq.c */
int cx_mlx4_ib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			  struct ib_udata *udata);
int cx_mlx4_ib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);
int cx_mlx4_ib_srq_arm(struct cx_ib_srq *srq, u32 limit);
int cx_mlx4_ib_srq_query(struct cx_ib_srq *srq, u32 *limit);

#endif
