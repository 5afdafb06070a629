/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the common half offer each other. */
#ifndef CX_IB_VERBS_H
#define CX_IB_VERBS_H

#include "ib/datapath.h"

/* attrs.c: pure, so that unit tests need no card */
void cx_ib_device_attr(const struct cx_dev *dev, const struct cx_ib_family *family,
		       struct ib_device_attr *attr);
void cx_ib_port_info_attr(const u8 *port_info, struct ib_port_attr *attr);
void cx_ib_link_attr(const struct cx_link *link, struct ib_port_attr *attr);
bool cx_ib_finish_port_attr(const struct cx_dev *dev, const struct cx_port *port,
			    struct ib_port_attr *attr);

/* port.c */
int cx_ib_ports_start(struct cx_ib_dev *ibdev);
void cx_ib_ports_stop(struct cx_ib_dev *ibdev);
void cx_ib_port_event(struct cx_ib_port *port, enum cx_event event);
void cx_ib_port_dispatch(struct cx_ib_port *port);
int cx_ib_query_port(struct ib_device *ib, u32 number, struct ib_port_attr *attr);
int cx_ib_modify_port(struct ib_device *ib, u32 number, int mask,
		      struct ib_port_modify *modify);
int cx_ib_port_immutable(struct ib_device *ib, u32 number,
			 struct ib_port_immutable *immutable);
enum rdma_link_layer cx_ib_link_layer(struct ib_device *ib, u32 number);
int cx_ib_query_gid(struct ib_device *ib, u32 number, int index, union ib_gid *gid);
struct rdma_hw_stats *cx_ib_alloc_port_stats(struct ib_device *ib, u32 number);
struct rdma_hw_stats *cx_ib_alloc_device_stats(struct ib_device *ib);
int cx_ib_get_stats(struct ib_device *ib, struct rdma_hw_stats *stats, u32 number,
		    int index);
int cx_ib_add_gid(const struct ib_gid_attr *attr, void **context);
int cx_ib_del_gid(const struct ib_gid_attr *attr, void **context);
int cx_ib_netdevs_start(struct cx_ib_dev *ibdev);
int cx_ib_netdevs_rescan(struct cx_ib_dev *ibdev);
void cx_ib_netdevs_stop(struct cx_ib_dev *ibdev);

/* Each of these gives the port only if it is of that kind. */
static inline struct cx_ib_port *cx_ib_infiniband_port(struct cx_ib_dev *ibdev, u32 number)
{
	struct cx_ib_port *port = cx_ib_port(ibdev, number);

	return port && port->hw->type == CX_PORT_IB ? port : NULL;
}

static inline struct cx_ib_port *cx_ib_roce_port(struct cx_ib_dev *ibdev, u32 number)
{
	struct cx_ib_port *port = cx_ib_port(ibdev, number);

	return port && (port->roce_v1 || port->roce_v2) ? port : NULL;
}

static inline struct cx_ib_port *cx_ib_rdma_port(struct cx_ib_dev *ibdev, u32 number)
{
	return cx_ib_infiniband_port(ibdev, number) ?: cx_ib_roce_port(ibdev, number);
}

/* mad.c */
int cx_ib_process_mad(struct ib_device *ib, int flags, u32 number,
		      const struct ib_wc *wc, const struct ib_grh *grh,
		      const struct ib_mad *in, struct ib_mad *out,
		      size_t *out_size, u16 *out_pkey_index);
int cx_ib_traps_start(struct cx_ib_dev *ibdev);
void cx_ib_traps_stop(struct cx_ib_dev *ibdev);

/* sysfs.c */
extern const struct attribute_group cx_ib_sysfs_group;

/* ucontext.c */
int cx_ib_alloc_ucontext(struct ib_ucontext *ibctx, struct ib_udata *udata);
void cx_ib_dealloc_ucontext(struct ib_ucontext *ibctx);
void cx_ib_disassociate_ucontext(struct ib_ucontext *ibctx);
int cx_ib_mmap(struct ib_ucontext *ibctx, struct vm_area_struct *vma);
void cx_ib_mmap_free(struct rdma_user_mmap_entry *entry);
int cx_ib_respond_number(struct ib_udata *udata, u32 number);

/* mem.c */
void cx_ib_umem_init(struct cx_ib_umem *user, struct ib_umem *umem,
		     unsigned long page_size);
int cx_ib_ring_pin(struct ib_device *ib, struct cx_ib_umem *user, u64 address,
		   size_t size, u32 align);

/* The bytes of a doorbell record with one counter, and with two. */
#define CX_DB_ONE	sizeof(__be32)
#define CX_DB_TWO	(2 * sizeof(__be32))

/* domain.c */
int cx_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int cx_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int cx_ib_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int cx_ib_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
bool cx_ib_path_ok(struct cx_ib_dev *ibdev, const struct rdma_ah_attr *path);
int cx_ib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		    struct ib_udata *udata);
int cx_ib_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int cx_ib_destroy_ah(struct ib_ah *ibah, u32 flags);

/* mr.c */
struct ib_mr *cx_ib_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *cx_ib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				int access, struct ib_udata *udata);
struct ib_mr *cx_ib_reg_dmabuf_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova,
				  int fd, int access, CX_REG_DMABUF_ARG *arg);
struct ib_mr *cx_ib_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
				  u64 length, u64 iova, int access,
				  struct ib_pd *pd, struct ib_udata *udata);
struct ib_mr *cx_ib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages);
int cx_ib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		    unsigned int *offset);
int cx_ib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
int cx_ib_alloc_mw(struct ib_mw *mw, struct ib_udata *udata);
int cx_ib_dealloc_mw(struct ib_mw *mw);

/* cq.c */
int cx_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *init,
		    CX_CREATE_CQ_ARG *arg);
int cx_ib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int cx_ib_resize_cq(struct ib_cq *ibcq, int cqe, struct ib_udata *udata);
int cx_ib_modify_cq(struct ib_cq *ibcq, u16 count, u16 usecs);
void cx_ib_cq_add(struct cx_ib_wq *wq);
void cx_ib_cq_remove(struct cx_ib_wq *wq);
void cx_ib_cq_discard(struct cx_ib_cq *cq, struct cx_ib_qp *qp);

/* flush.c */
int cx_ib_flusher_start(void);
void cx_ib_flusher_stop(void);
void cx_ib_flush_work(struct work_struct *work);
void cx_ib_flush_settle(struct cx_ib_dev *ibdev);

/* qp.c */
int cx_ib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init);

/* multicast.c */
bool cx_ib_groups_allow_port(struct cx_ib_qp *qp, u32 port);
int cx_ib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
int cx_ib_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);

/* srq.c */
int cx_ib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		     struct ib_udata *udata);
int cx_ib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);
int cx_ib_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		     enum ib_srq_attr_mask mask, struct ib_udata *udata);
int cx_ib_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);

/* recv.c */
void cx_ib_srq_link(struct cx_ib_srq *srq);
int cx_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr);
int cx_ib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad_wr);

/* quiesce.c */
void cx_ib_quiesce_init(struct cx_ib_dev *ibdev);
int cx_ib_connection_add(struct cx_ib_qp *qp);
void cx_ib_connection_remove(struct cx_ib_qp *qp);
void cx_ib_connection_pd_gone(struct cx_ib_pd *pd);
void cx_ib_quiesce(struct cx_ib_dev *ibdev);

#endif
