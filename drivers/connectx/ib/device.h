/* SPDX-License-Identifier: GPL-2.0 */
/* The RDMA device, as far as both families have it in common. */
#ifndef CX_IB_DEVICE_H
#define CX_IB_DEVICE_H

#include <connectx/device.h>
#include <connectx/dma.h>
#include <connectx/event.h>
#include <connectx/link.h>

#include "compat/rdma.h"
#include "ib/family.h"

/* Who the card says it is. The GUID and description are in the ib_device. */
struct cx_ib_node {
	__be64 sys_image_guid;
	u32 vendor_id;
	u32 hw_rev;
};

/* What outlasts each start of firmware, as the RDMA device cannot. */
struct cx_ib_kept {
	struct cx_ib_dev *ibdev;	/* of this start */
	bool returns;			/* another start is to follow the teardown */
	bool has_node_desc;		/* the administrator has set one */
	bool use_cq_dim;		/* counts once there is a name */
	char name[IB_DEVICE_NAME_MAX];
	char node_desc[IB_DEVICE_NODE_DESC_MAX];
};

/* The kernel's consumers that have connections. See quiesce.c. */
struct cx_ib_consumers {
	struct mutex lock;		/* outside each QP's */
	struct list_head qps;
	unsigned int pds;
	bool closed;
};

struct cx_ib_dev {
	struct ib_device ib;		/* ib.attrs holds every limit */
	struct cx_dev *dev;
	const struct cx_ib_family *family;
	struct cx_ib_kept *kept;
	struct cx_ib_node node;
	struct cx_ib_port *ports;
	/* The family's start() may change these four. */
	u32 end_lkey;			/* ends a short scatter list */
	const struct rdma_stat_desc *counters;
	unsigned int num_counters;	/* the first so many of them */
	unsigned int device_counters;	/* of those, the first that no port has */

	struct cx_netdev_watcher netdevs;
	struct cx_listener listener;
	struct work_struct event_work;
	bool announcing;		/* the RDMA core is to hear of events */
	struct mutex desc_lock;		/* protects ib.node_desc */
	struct work_struct flush_work;
	struct mutex cqs_lock;		/* @kernel_cqs, and changes to their queues */
	struct list_head kernel_cqs;
	struct cx_ib_consumers consumers;
};

#define to_cx_ibdev(p)		container_of(p, struct cx_ib_dev, ib)

/* The devices of any cx_ib_* object. */
#define cx_ibdev_of(object)	to_cx_ibdev((object)->ib.device)
#define cx_dev_of(object)	(cx_ibdev_of(object)->dev)

/* Yields @err, and with dynamic debug says why a verb fails with it. */
#define cx_ib_refuse(ib, err, fmt, ...) \
	({ ibdev_dbg(ib, fmt "\n", ##__VA_ARGS__); (err); })

/* Whether the card has @feature and the driver implements it. */
static inline bool cx_ib_has(const struct cx_ib_dev *ibdev,
			     enum cx_feature feature)
{
	return cx_has(ibdev->dev, feature) &&
	       (ibdev->family->features & BIT_ULL(feature));
}

static inline struct cx_ib_dev *cx_ib_sysfs_dev(struct device *device)
{
	return rdma_device_to_drv_device(device, struct cx_ib_dev, ib);
}

int cx_ib_query_device(struct ib_device *ib, struct ib_device_attr *attr,
		       struct ib_udata *udata);

/* attrs.c: pure, so that unit tests need no card */
void cx_ib_device_attr(const struct cx_dev *dev, const struct cx_ib_family *family,
		       struct ib_device_attr *attr);

/* sysfs.c */
extern const struct attribute_group cx_ib_sysfs_group;
/* A family with files of its own gives a device_group that has these too. */
extern struct device_attribute cx_ib_attr_board_id, cx_ib_attr_hca_type, cx_ib_attr_hw_rev;

/* vf.c */
extern const struct ib_device_ops cx_ib_vf_verbs;

/* flush.c */
int cx_ib_flusher_start(void);
void cx_ib_flusher_stop(void);
void cx_ib_flush_work(struct work_struct *work);
void cx_ib_flush_settle(struct cx_ib_dev *ibdev);

/* quiesce.c */
void cx_ib_quiesce_init(struct cx_ib_dev *ibdev);
void cx_ib_quiesce(struct cx_ib_dev *ibdev);

#endif
