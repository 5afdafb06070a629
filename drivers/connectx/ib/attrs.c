// SPDX-License-Identifier: GPL-2.0
/* What the query verbs answer, as pure projections of what the card said. */
#include <linux/bitfield.h>
#include <linux/sizes.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_smi.h>

#include "ib/cq.h"
#include "ib/port.h"

/* The depths of a QP travel in eight bits, and the card's are powers of two. */
#define CX_MAX_READS	128U

static const struct {
	enum cx_feature feature;
	u64 device_flag;
	u64 kernel_flag;
} feature_flags[] = {
	{ CX_F_XRC, IB_DEVICE_XRC },
	{ CX_F_PATH_MIGRATION, IB_DEVICE_AUTO_PATH_MIG },
	{ CX_F_PKEY_VIOLATIONS, IB_DEVICE_BAD_PKEY_CNTR },
	{ CX_F_QKEY_VIOLATIONS, IB_DEVICE_BAD_QKEY_CNTR },
	{ CX_F_AV_PORT_CHECK, IB_DEVICE_UD_AV_PORT_ENFORCE },
	{ CX_F_MEM_WINDOW, IB_DEVICE_MEM_WINDOW },
	{ CX_F_MEM_WINDOW_2A, IB_DEVICE_MEM_WINDOW_TYPE_2A },
	{ CX_F_MEM_WINDOW_2B, IB_DEVICE_MEM_WINDOW_TYPE_2B },
	{ CX_F_FAST_REG, IB_DEVICE_MEM_MGT_EXTENSIONS },
	{ CX_F_IPOIB_CSUM, IB_DEVICE_UD_IP_CSUM },
	{ CX_F_BLOCK_LOOPBACK, 0, IBK_BLOCK_MULTICAST_LOOPBACK },
	{ CX_F_RESERVED_LKEY, 0, IBK_LOCAL_DMA_LKEY },
};

static int cx_ib_attrs_product(u32 a, u32 b)
{
	return min_t(u64, (u64)a * b, INT_MAX);
}

static void cx_ib_required_attrs(const struct cx_dev *dev, struct ib_device_attr *attr)
{
	const struct cx_caps *caps = &dev->caps;
	const struct cx_port *port;

	attr->fw_ver = (u64)caps->fw_major << 32 | (u32)caps->fw_minor << 16 |
		       caps->fw_patch;
	attr->vendor_part_id = dev->id->device;
	attr->device_cap_flags = IB_DEVICE_CHANGE_PHY_PORT | IB_DEVICE_PORT_ACTIVE_EVENT |
				 IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN;
	attr->kernel_cap_flags = dev->id->vf ? IBK_VIRTUAL_FUNCTION : 0;

	attr->max_pd = caps->max_pds;
	attr->max_ah = INT_MAX;
	attr->max_mr = caps->max_keys;
	attr->max_mr_size = U64_MAX;
	attr->page_size_cap = ~((u64)caps->min_page_size - 1);
	attr->max_cq = caps->max_cqs;
	attr->max_cqe = caps->max_cq_entries - 1;

	attr->max_qp = caps->max_qps;
	attr->max_qp_wr = caps->max_qp_entries;
	attr->max_send_sge = caps->max_sq_sge;
	attr->max_sge_rd = caps->max_sq_sge;
	attr->max_recv_sge = caps->max_rq_sge;
	attr->max_qp_init_rd_atom = min(caps->max_reads_out, CX_MAX_READS);
	attr->max_qp_rd_atom = min(caps->max_reads_in, CX_MAX_READS);
	attr->max_res_rd_atom = cx_ib_attrs_product(attr->max_qp_rd_atom, caps->max_qps);
	attr->local_ca_ack_delay = caps->ack_delay;
	attr->hca_core_clock = caps->clock_khz;

	cx_for_each_active_port(dev, port)
		attr->max_pkeys = max_t(u16, attr->max_pkeys, port->pkeys);
}

static void cx_ib_optional_attrs(const struct cx_caps *caps, u64 features,
				 struct ib_device_attr *attr)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(feature_flags); i++) {
		if (features & BIT_ULL(feature_flags[i].feature)) {
			attr->device_cap_flags |= feature_flags[i].device_flag;
			attr->kernel_cap_flags |= feature_flags[i].kernel_flag;
		}
	}
	if (features & BIT_ULL(CX_F_ATOMIC))
		attr->atomic_cap = IB_ATOMIC_HCA;
	if (features & BIT_ULL(CX_F_MEM_WINDOW))
		attr->max_mw = caps->max_keys;
	if (features & BIT_ULL(CX_F_FAST_REG))
		attr->max_fast_reg_page_list_len = caps->max_fast_reg_pages;
	if (features & BIT_ULL(CX_F_SRQ) && caps->max_srq_entries) {
		attr->max_srq = caps->max_srqs;
		/* One entry ends the free list; each starts with its link. */
		attr->max_srq_wr = caps->max_srq_entries - 1;
		attr->max_srq_sge = max(caps->max_rq_sge, 1U) - 1;
	}
	if (features & BIT_ULL(CX_F_MULTICAST)) {
		attr->max_mcast_grp = caps->max_mcast_groups;
		attr->max_mcast_qp_attach = caps->max_mcast_qps;
		attr->max_total_mcast_qp_attach = cx_ib_attrs_product(caps->max_mcast_groups,
								      caps->max_mcast_qps);
	}
}

/* All but what NodeInfo holds. The create verbs check against the same. */
void cx_ib_device_attr(const struct cx_dev *dev, const struct cx_ib_family *family,
		       struct ib_device_attr *attr)
{
	u64 features = dev->caps.features & family->features;

	memset(attr, 0, sizeof(*attr));
	cx_ib_required_attrs(dev, attr);
	cx_ib_optional_attrs(&dev->caps, features, attr);
	if (features & BIT_ULL(CX_F_CQ_MODERATION)) {
		attr->cq_caps.max_cq_moderation_count = U16_MAX;
		attr->cq_caps.max_cq_moderation_period = family->cq->max_period;
	}
	family->limits(dev, attr);
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_device_attr);

/* The parts of PortInfo that are newer than struct ib_port_info. */
#define PORT_INFO_SPEED_EXT2	56
#define   SPEED_EXT2_ACTIVE	GENMASK(6, 5)
#define   SPEED_EXT2_XDR	1
#define PORT_INFO_CAP_MASK2	60
#define   CAP_MASK2_SPEED_EXT2	BIT(11)
#define PORT_INFO_SPEED_EXT	62

#define HIGH_NIBBLE		GENMASK(7, 4)
#define LOW_NIBBLE		GENMASK(3, 0)

/* Each newer speed field, where the port has it, overrides the older ones. */
static u16 cx_ib_port_info_speed(const u8 *data, const struct ib_port_attr *attr)
{
	const struct ib_port_info *info = (const void *)data;
	u8 ext2 = FIELD_GET(SPEED_EXT2_ACTIVE, data[PORT_INFO_SPEED_EXT2]);
	u8 ext = FIELD_GET(HIGH_NIBBLE, data[PORT_INFO_SPEED_EXT]);
	u8 base = FIELD_GET(HIGH_NIBBLE, info->linkspeedactive_enabled);

	if (attr->port_cap_flags2 & CAP_MASK2_SPEED_EXT2 && ext2)
		return ext2 == SPEED_EXT2_XDR ? CX_SPEED_XDR : 0;
	/* Its bits are FDR, EDR, HDR and NDR, as are the verbs' from FDR up. */
	if (attr->port_cap_flags & IB_PORT_EXTENDED_SPEEDS_SUP && ext)
		return ext * IB_SPEED_FDR;
	return base <= IB_SPEED_QDR ? base : 0;
}

void cx_ib_port_info_attr(const u8 *port_info, struct ib_port_attr *attr)
{
	const struct ib_port_info *info = (const void *)port_info;

	attr->state = FIELD_GET(LOW_NIBBLE, info->linkspeed_portstate);
	attr->phys_state = FIELD_GET(HIGH_NIBBLE, info->portphysstate_linkdown);
	attr->lid = be16_to_cpu(info->lid);
	attr->lmc = FIELD_GET(GENMASK(2, 0), info->mkeyprot_resv_lmc);
	attr->sm_lid = be16_to_cpu(info->sm_lid);
	attr->sm_sl = FIELD_GET(LOW_NIBBLE, info->neighbormtu_mastersmsl);
	attr->subnet_timeout = FIELD_GET(GENMASK(4, 0), info->clientrereg_resv_subnetto);
	attr->init_type_reply = FIELD_GET(HIGH_NIBBLE, info->inittypereply_mtucap);
	attr->max_mtu = FIELD_GET(LOW_NIBBLE, info->inittypereply_mtucap);
	attr->active_mtu = FIELD_GET(HIGH_NIBBLE, info->neighbormtu_mastersmsl);
	attr->max_vl_num = FIELD_GET(HIGH_NIBBLE, info->vlcap_inittype);
	attr->bad_pkey_cntr = be16_to_cpu(info->pkey_violations);
	attr->qkey_viol_cntr = be16_to_cpu(info->qkey_violations);

	attr->port_cap_flags = be32_to_cpu(info->cap_mask);
	if (attr->port_cap_flags & IB_PORT_CAP_MASK2_SUP)
		attr->port_cap_flags2 = get_unaligned_be16(&port_info[PORT_INFO_CAP_MASK2]);

	attr->active_width = info->link_width_active;
	/* The speed of a link that is down is whatever it last tried. */
	attr->active_speed = attr->state == IB_PORT_DOWN ? IB_SPEED_SDR :
			     cx_ib_port_info_speed(port_info, attr);
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_port_info_attr);

static u16 cx_ib_lane_speed(u32 mbps)
{
	switch (mbps) {
	case 1 ... 2500:	/* the verbs have nothing slower */
		return IB_SPEED_SDR;
	case 5000:
		return IB_SPEED_DDR;
	case 10000:
		return IB_SPEED_QDR;
	case 14000:
		return IB_SPEED_FDR;
	case 25000:
		return IB_SPEED_EDR;
	case 50000:
		return IB_SPEED_HDR;
	case 100000:
		return IB_SPEED_NDR;
	case 200000:
		return CX_SPEED_XDR;
	default:
		return 0;
	}
}

void cx_ib_link_attr(const struct cx_link *link, struct ib_port_attr *attr)
{
	static const u8 widths[] = {
		[1] = IB_WIDTH_1X, [2] = IB_WIDTH_2X, [4] = IB_WIDTH_4X,
		[8] = IB_WIDTH_8X, [12] = IB_WIDTH_12X,
	};

	attr->state = link->up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = link->up ? IB_PORT_PHYS_STATE_LINK_UP :
				      IB_PORT_PHYS_STATE_DISABLED;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = iboe_get_mtu(min_t(u32, link->mtu, SZ_64K)) ?: IB_MTU_256;

	if (link->lanes >= ARRAY_SIZE(widths) || !widths[link->lanes])
		return;
	attr->active_speed = cx_ib_lane_speed(link->mbps / link->lanes);
	if (attr->active_speed)
		attr->active_width = widths[link->lanes];
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_link_attr);

/*
 * Adds what does not change to what the port has just said. Returns false if
 * its link is up at a speed or width that has no name. The port then shows the
 * stock drivers' default, since ibstat gives up on a port without a rate, and
 * libraries rank or refuse ports by it.
 */
bool cx_ib_finish_port_attr(const struct cx_dev *dev, const struct cx_port *port,
			    struct ib_port_attr *attr)
{
	bool up = attr->state != IB_PORT_DOWN;
	bool named = true;

	attr->max_msg_sz = dev->caps.max_msg_size;
	if (port->type == CX_PORT_IB) {
		attr->gid_tbl_len = port->gids;
		attr->pkey_tbl_len = port->pkeys;
	} else {
		attr->pkey_tbl_len = 1;
	}

	if (!is_power_of_2(attr->active_speed) || attr->active_speed > CX_SPEED_XDR) {
		attr->active_speed = up && port->type == CX_PORT_ETH ? IB_SPEED_QDR : IB_SPEED_SDR;
		named = false;
	}
	if (ib_width_enum_to_int(attr->active_width) < 0) {
		attr->active_width = IB_WIDTH_4X;
		named = false;
	}
	return named || !up;
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_finish_port_attr);
