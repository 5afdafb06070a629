/* SPDX-License-Identifier: GPL-2.0 */
/* What verbs say of a device: asked of a live one, or read from the text of ibv_devinfo -v. */
#ifndef CXCTL_REPORT_H
#define CXCTL_REPORT_H

#include <infiniband/verbs.h>

#include "host/function.h"

enum attribute {
	NO_ATTRIBUTE,
	FW_VER,		/* major << 32 | minor << 16 | subminor */
	VENDOR_ID,
	VENDOR_PART_ID,
	HW_VER,
	PHYS_PORT_CNT,
	PAGE_SIZE_CAP,
	MAX_QP,
	MAX_QP_WR,
	DEVICE_CAP_FLAGS,
	MAX_SGE,
	MAX_CQ,
	MAX_CQE,
	MAX_MR,
	MAX_PD,
	MAX_QP_RD_ATOM,
	MAX_QP_INIT_RD_ATOM,
	ATOMIC_CAP,
	MAX_MCAST_GRP,
	MAX_MCAST_QP_ATTACH,
	MAX_SRQ,
	MAX_SRQ_WR,
	MAX_SRQ_SGE,
	LOCAL_CA_ACK_DELAY,
	HCA_CORE_CLOCK,

	/* Text tells only whether these are 0. */
	ODP_CAPS,
	MAX_DM_SIZE,
	MAX_NUM_TAGS,
	MAX_RATE_LIMIT,
	MAX_DCT,

	/* Only of a live device. */
	TIMESTAMP_MASK,
	MAX_CQ_PERIOD,
	MAX_RSS_TABLES,
	MAX_WQS,
	SIGNATURES,	/* verbs tell only the kernel, so this is from debugfs */
	MAKES_DCI,	/* these two are from report_try_direct() */
	GRANTS_DEVX,

	FIRST_OF_PORT,
	STATE = FIRST_OF_PORT,
	MAX_MTU,
	LINK_LAYER,
	MAX_MSG_SZ,
	PORT_CAP_FLAGS,
	PORT_CAP_FLAGS2,
	MAX_VL_NUM,
	PKEY_TBL_LEN,
	GID_TBL_LEN,
	ACTIVE_WIDTH,
	ACTIVE_SPEED,
	ATTRIBUTES
};

/* Both tables are indexed by port; the device's own attributes are under 0. */
struct report {
	char name[IBV_SYSFS_NAME_MAX];
	char board_id[65];
	u64 value[1 + MAX_PORTS][ATTRIBUTES];
	/* Where the text gave a value; 0 if it is unknown. */
	unsigned int line[1 + MAX_PORTS][ATTRIBUTES];
};

/* The line of a value that no text gave. */
#define NO_LINE	G_MAXUINT

static inline void report_set(struct report *report, unsigned int port, enum attribute attribute,
			      u64 value)
{
	report->value[port][attribute] = value;
	report->line[port][attribute] = NO_LINE;
}

static inline bool report_is_ethernet(const struct report *report, unsigned int port)
{
	return report->value[port][LINK_LAYER] == IBV_LINK_LAYER_ETHERNET;
}

/* direct.c */
bool report_try_direct(struct report *report, const struct function *function, GError **error);

/* verbs.c. A failure to open sets errno too; ENOENT says that no provider knows the device. */
struct ibv_context *verbs_open(const struct function *function, GError **error);
bool report_query(struct report *report, const struct function *function, GError **error);

#endif
