/* SPDX-License-Identifier: GPL-2.0 */
/* Ports, their management agents and their counters. */
#ifndef CX_IB_PORT_H
#define CX_IB_PORT_H

#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "ib/device.h"

struct cx_ib_port {
	struct cx_ib_dev *ibdev;
	struct cx_port *hw;
	/* The family's start() sets these five where they apply. */
	bool roce_v1;			/* an Ethernet port has neither without RoCE */
	bool roce_v2;
	bool no_smi;			/* the function has no QP0 */
	bool grh_required;
	bool extended_info;		/* firmware has Mellanox's PortInfo */

	unsigned long pending;		/* enum cx_event bits, for event_work */
	unsigned long stale;		/* tables that must be read again */
	u32 links;			/* from 1; one more whenever it goes up or down */
	u32 qdr_link;			/* the last that was seen to be QDR, or FDR10 */
	u32 fdr10_link;
	struct mutex lock;		/* the tables and the capability mask */
	union ib_gid *gids;
	u16 *pkeys;
};

/**
 * struct cx_ib_node_ops - firmware's management agents
 * @mad_ifc: passes them one packet. Without a @wc, all of IB_MAD_IGNORE_ALL is set.
 * @query: fills ibdev->node, ib.node_guid and ib.node_desc, once, after start()
 * @set_desc: gives them a new node description
 */
struct cx_ib_node_ops {
	int (*mad_ifc)(struct cx_ib_dev *ibdev, u32 port, int flags, const struct ib_wc *wc,
		       const struct ib_grh *grh, const void *in, void *out);
	int (*query)(struct cx_ib_dev *ibdev);
	int (*set_desc)(struct cx_ib_dev *ibdev, const char *desc);
};

/**
 * struct cx_ib_port_ops - a port's state and tables
 * @event: runs in process context, before consumers hear of the event
 * @query: reads the state of an InfiniBand port
 * @read_gids: reads the port->hw->gids entries of an InfiniBand port
 * @read_pkeys: reads the port->hw->pkeys entries of an InfiniBand port
 * @set_caps: gives the @changed bits of an InfiniBand port's capability mask new values
 * @set_gid: sets or clears entry attr->index of a RoCE port. Called once at a
 *	time for a port, and also on a dead card.
 */
struct cx_ib_port_ops {
	void (*event)(struct cx_ib_port *port, enum cx_event event);
	int (*query)(struct cx_ib_port *port, struct ib_port_attr *attr);
	int (*read_gids)(struct cx_ib_port *port, union ib_gid *table);
	int (*read_pkeys)(struct cx_ib_port *port, u16 *table);
	int (*set_caps)(struct cx_ib_port *port, u32 cap_mask, u32 changed,
			bool reset_qkey_violations);
	int (*set_gid)(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add);
};

/**
 * struct cx_ib_counter_ops - what the card counts
 * @read: fills all of a set of hw_counters. Port 0 is the whole device.
 * @read_traffic: lets the driver stand in for a port's performance agent. With
 *	NULL it only says whether it could; -EOPNOTSUPP leaves it to firmware's.
 * @read_errors: optional; adds the error counters to that answer
 */
struct cx_ib_counter_ops {
	int (*read)(struct cx_ib_dev *ibdev, u32 port, struct rdma_hw_stats *stats);
	int (*read_traffic)(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to);
	int (*read_errors)(struct cx_ib_port *port, struct ib_pma_portcounters *to);
};

/* NULL unless the card has a usable port of that number. */
static inline struct cx_ib_port *cx_ib_port(struct cx_ib_dev *ibdev, u32 number)
{
	struct cx_port *port = cx_port(ibdev->dev, number);

	return port && port->type ? &ibdev->ports[number - 1] : NULL;
}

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

/* Firmware hands its own traps to the host, as if from LID 0. */
static inline bool cx_ib_is_own_trap(const struct ib_mad *mad, const struct ib_wc *wc)
{
	return mad->mad_hdr.method == IB_MGMT_METHOD_TRAP && wc && !ib_lid_cpu16(wc->slid);
}

/* port.c */
int cx_ib_ports_start(struct cx_ib_dev *ibdev);
void cx_ib_ports_stop(struct cx_ib_dev *ibdev);
void cx_ib_port_event(struct cx_ib_port *port, enum cx_event event);
void cx_ib_port_dispatch(struct cx_ib_port *port);
int cx_ib_query_port(struct ib_device *ib, u32 number, struct ib_port_attr *attr);
int cx_ib_modify_port(struct ib_device *ib, u32 number, int mask,
		      struct ib_port_modify *modify);
int cx_ib_complete_port_caps(struct cx_ib_port *port, u32 *cap_mask, u32 changed);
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
int cx_ib_query_pkey(struct ib_device *ib, u32 number, u16 index, u16 *pkey);

/* attrs.c: pure, so that unit tests need no card */
void cx_ib_port_info_attr(const u8 *port_info, struct ib_port_attr *attr);
void cx_ib_link_attr(const struct cx_link *link, struct ib_port_attr *attr);
bool cx_ib_finish_port_attr(const struct cx_dev *dev, const struct cx_port *port,
			    struct ib_port_attr *attr);

/* mad.c */
int cx_ib_process_mad(struct ib_device *ib, int flags, u32 number,
		      const struct ib_wc *wc, const struct ib_grh *grh,
		      const struct ib_mad *in, struct ib_mad *out,
		      size_t *out_size, u16 *out_pkey_index);
/* Gets one attribute from the port's own subnet management agent. */
int cx_ib_smp_get(struct cx_ib_dev *ibdev, u32 port, __be16 attr_id,
		  u32 modifier, void *data /* IB_SMP_DATA_SIZE bytes */);
/* A family may use these four as hooks. */
int cx_ib_mad_query_node(struct cx_ib_dev *ibdev);
int cx_ib_mad_query_port(struct cx_ib_port *port, struct ib_port_attr *attr);
int cx_ib_mad_read_gids(struct cx_ib_port *port, union ib_gid *table);
int cx_ib_mad_read_pkeys(struct cx_ib_port *port, u16 *table);

#endif
