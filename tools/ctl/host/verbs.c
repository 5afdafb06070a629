// SPDX-License-Identifier: GPL-2.0
/* Asks a live device, through libibverbs, what any program would be told. */
#include <errno.h>
#include <stdio.h>

#include "host/report.h"
#include "host/system.h"

struct ibv_context *verbs_open(const struct function *function, GError **error)
{
	g_autofree char *name = function_rdma_device(function);
	struct ibv_context *context = NULL;
	struct ibv_device **devices;
	int cause = ENOENT;

	if (!name) {
		fail(error, "%s has no RDMA device; cxctl doctor says why", function->address);
		errno = ENODEV;
		return NULL;
	}

	devices = ibv_get_device_list(NULL);
	for (struct ibv_device **device = devices; device && *device; device++) {
		if (!strcmp(ibv_get_device_name(*device), name)) {
			context = ibv_open_device(*device);
			cause = errno;
		}
	}
	if (devices)
		ibv_free_device_list(devices);
	if (!context)
		fail(error, "%s does not open (%s); cxctl doctor says why", name,
		     g_strerror(cause));
	errno = cause;
	return context;
}

static void note_device(struct report *report, const struct ibv_device_attr_ex *extended)
{
	const struct ibv_device_attr *attr = &extended->orig_attr;
	const u64 values[FIRST_OF_PORT] = {
		[VENDOR_ID]		= attr->vendor_id,
		[VENDOR_PART_ID]	= attr->vendor_part_id,
		[HW_VER]		= attr->hw_ver,
		[PHYS_PORT_CNT]		= MIN(attr->phys_port_cnt, MAX_PORTS),
		[PAGE_SIZE_CAP]		= attr->page_size_cap,
		[MAX_QP]		= attr->max_qp,
		[MAX_QP_WR]		= attr->max_qp_wr,
		[DEVICE_CAP_FLAGS]	= attr->device_cap_flags,
		[MAX_SGE]		= attr->max_sge,
		[MAX_CQ]		= attr->max_cq,
		[MAX_CQE]		= attr->max_cqe,
		[MAX_MR]		= attr->max_mr,
		[MAX_PD]		= attr->max_pd,
		[MAX_QP_RD_ATOM]	= attr->max_qp_rd_atom,
		[MAX_QP_INIT_RD_ATOM]	= attr->max_qp_init_rd_atom,
		[ATOMIC_CAP]		= attr->atomic_cap,
		[MAX_MCAST_GRP]		= attr->max_mcast_grp,
		[MAX_MCAST_QP_ATTACH]	= attr->max_mcast_qp_attach,
		[MAX_SRQ]		= attr->max_srq,
		[MAX_SRQ_WR]		= attr->max_srq_wr,
		[MAX_SRQ_SGE]		= attr->max_srq_sge,
		[LOCAL_CA_ACK_DELAY]	= attr->local_ca_ack_delay,
		[HCA_CORE_CLOCK]	= extended->hca_core_clock,
		[ODP_CAPS]		= extended->odp_caps.general_caps,
		[TIMESTAMP_MASK]	= extended->completion_timestamp_mask,
		[MAX_CQ_PERIOD]		= extended->cq_mod_caps.max_cq_period,
		[MAX_DM_SIZE]		= extended->max_dm_size,
		[MAX_NUM_TAGS]		= extended->tm_caps.max_num_tags,
		[MAX_RATE_LIMIT]	= extended->packet_pacing_caps.qp_rate_limit_max,
		[MAX_RSS_TABLES]	= extended->rss_caps.max_rwq_indirection_tables,
		[MAX_WQS]		= extended->max_wq_type_rq,
	};
	u16 major, minor, subminor;

	for (enum attribute attribute = VENDOR_ID; attribute < FIRST_OF_PORT; attribute++)
		report_set(report, 0, attribute, values[attribute]);
	if (sscanf(attr->fw_ver, "%hu.%hu.%hu", &major, &minor, &subminor) == 3)
		report_set(report, 0, FW_VER, (u64)major << 32 | (u32)minor << 16 | subminor);
}

static void note_port(struct report *report, unsigned int port, const struct ibv_port_attr *attr)
{
	/* The RDMA core gives one of the mask's bits another meaning, but not in sysfs. */
	u64 mask = read_number("/sys/class/infiniband/%s/ports/%u/cap_mask", report->name, port);
	g_autofree char *rate = read_attribute("/sys/class/infiniband/%s/ports/%u/rate",
					       report->name, port);
	/* Older libraries have only eight bits for the speed. */
	bool xdr = rate && strstr(rate, "XDR");
	const u64 values[ATTRIBUTES] = {
		[STATE]			= attr->state,
		[MAX_MTU]		= attr->max_mtu,
		[LINK_LAYER]		= attr->link_layer,
		[MAX_MSG_SZ]		= attr->max_msg_sz,
		[PORT_CAP_FLAGS]	= mask,
		[PORT_CAP_FLAGS2]	= attr->port_cap_flags2,
		[MAX_VL_NUM]		= attr->max_vl_num,
		[PKEY_TBL_LEN]		= attr->pkey_tbl_len,
		[GID_TBL_LEN]		= attr->gid_tbl_len,
		[ACTIVE_WIDTH]		= attr->active_width,
		[ACTIVE_SPEED]		= xdr ? 256 : attr->active_speed,
	};

	for (enum attribute attribute = FIRST_OF_PORT; attribute < ATTRIBUTES; attribute++)
		report_set(report, port, attribute, values[attribute]);
}

static int query(struct report *report, struct ibv_context *context)
{
	struct ibv_device_attr_ex device;
	struct ibv_port_attr attr;
	int cause = ibv_query_device_ex(context, NULL, &device);

	if (!cause)
		note_device(report, &device);
	for (unsigned int port = 1; !cause && port <= report->value[0][PHYS_PORT_CNT]; port++) {
		cause = ibv_query_port(context, port, &attr);
		if (!cause)
			note_port(report, port, &attr);
	}
	return cause;
}

bool report_query(struct report *report, const struct function *function, GError **error)
{
	struct ibv_context *context = verbs_open(function, error);
	g_autofree char *board_id = NULL;
	int cause;

	*report = (struct report){};
	if (!context)
		return false;

	g_strlcpy(report->name, ibv_get_device_name(context->device), sizeof(report->name));
	board_id = read_attribute("/sys/class/infiniband/%s/board_id", report->name);
	g_strlcpy(report->board_id, board_id ?: "", sizeof(report->board_id));
	cause = query(report, context);
	ibv_close_device(context);
	return !cause || fail(error, "%s does not answer (%s); cxctl doctor says why", report->name,
			      g_strerror(cause));
}
