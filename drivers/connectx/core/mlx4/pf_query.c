// SPDX-License-Identifier: GPL-2.0
/* What a virtual function is told of the card, of its ports and of itself. */
#include <linux/etherdevice.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#include "pf.h"

#define FW_VERSION	2		/* to its end, in QUERY_FW's answer */
#define FW_VERSION_END	8
#define FW_FUNCTION	9
#define NO_FUNCTION	0xff

int cx_mlx4_serve_query_fw(struct cx_mlx4_call *call)
{
	const struct cx_page *own = cx_page_find(&call->vf->mdev->dev, "query_fw");
	u8 *page = call->box;

	memcpy(page + FW_VERSION, own->data + FW_VERSION, FW_VERSION_END - FW_VERSION);
	page[FW_FUNCTION] = NO_FUNCTION;
	return 0;
}

/* The bits of QUERY_DEV_CAP that stand for commands or fields which would be refused. */
static const struct {
	u8 byte;
	u8 bits;
} withheld[] = {
	{ 0x34, 0x80 },		/* the beacon */
	{ 0x37, 0x0f },		/* the number of ports */
	{ 0x3e, 0x80 },		/* timestamps */
	{ 0x40, 0x80 },		/* RoCE v2, which has three bits */
	{ 0x41, 0x10 },		/* RSS of fragments */
	{ 0x43, 0x64 },		/* waking, and keeping the FCS */
	{ 0x45, 0x01 },		/* memory windows */
	{ 0x4c, 0x80 },		/* BlueFlame */
	{ 0x5c, 0x04 },		/* an address for the BMC */
	{ 0x70, 0x15 },		/* pause counters, forced VLANs, RoCE v2 */
	{ 0x71, 0x30 },		/* forced addresses, and the count of VFs */
	{ 0x74, 0x80 },		/* flow steering, for IPoIB */
	{ 0x76, 0x80 },		/* and for Ethernet */
	{ 0x7a, 0x10 },		/* rates for each VF */
	{ 0x7b, 0x01 },		/* congestion control */
	{ 0x94, 0x05 },		/* ignoring the FCS, and moving between ports */
	{ 0x95, 0x08 },		/* RoCE v2 */
	{ 0x96, 0x02 },		/* windows of type 2 */
	{ 0x9e, 0x28 },		/* ETS and VXLAN */
	{ 0xcc, 0xff },		/* rates for each QP */
	{ 0xcd, 0xff },
};

#define DEV_CAP_PORTS	0x37

int cx_mlx4_serve_dev_cap(struct cx_mlx4_call *call)
{
	u8 *page = call->box;

	memcpy(page, cx_page_find(&call->vf->mdev->dev, "query_dev_cap")->data, CX_MLX4_QUERY_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(withheld); i++)
		page[withheld[i].byte] &= ~withheld[i].bits;
	page[DEV_CAP_PORTS] |= call->vf->ports;
	return 0;
}

/* Counts of objects, as QUERY_FUNC_CAP lists them. */
struct counts {
	__be32 qps;
	__be32 cqs;
	__be32 srqs;
	u8 reserved[4];
	__be32 keys;
	__be32 mtts;
	__be32 groups;
};

struct function_cap {
	u8 flags;
	u8 ports;
	u8 reserved0[2];
	__be32 behaviour;
	u8 reserved1[8];
	struct counts tables;		/* for drivers that know no quotas */
	__be32 eqs_end;
	__be32 first_eq;
	u8 reserved2[20];
	__be32 reserved_lkey;
	u8 reserved3[4];
	struct counts quotas;
};

static_assert(offsetof(struct function_cap, quotas) == 0x50);

/* Ethernet, RDMA, quotas and a reserved L_Key of its own. */
#define FUNCTION_FLAGS		0xd8
#define LKEY_FUNCTION_SHIFT	8

struct port_cap {
	u8 reserved0[3];
	u8 port;
	u8 reserved1[8];
	u8 flags;
	u8 reserved2[11];
	__be32 qp1_tunnel;
	__be32 qp1_proxy;
	u8 reserved3[8];
	__be64 id;
};

#define PORT_HAS_ID		BIT(4)

/* Firmware divides the event queues, and knows how once the function exists. */
static int cx_mlx4_learn_eqs(struct cx_mlx4_call *call)
{
	struct cx_mlx4_vf *vf = call->vf;
	struct {
		u8 reserved[4];
		__be16 first;
		__be16 end;
	} eqs;
	int err;

	err = cx_mlx4_run(vf->mdev, QUERY_FUNC, vf->function, CX_MLX4_OUT(&eqs));
	if (err)
		return err;
	vf->eqs.end = min_t(u32, be16_to_cpu(eqs.end), CX_MLX4_MAX_EQS);
	if (vf->eqs.end && !(call->in_modifier & CX_MLX4_FUNC_CAP_ANY_EQS))
		vf->eqs.end = rounddown_pow_of_two(vf->eqs.end);
	vf->eqs.first = min_t(u32, be16_to_cpu(eqs.first), vf->eqs.end);
	vf->quota[CX_MLX4_RES_EQ].limit = vf->eqs.end - vf->eqs.first;
	return 0;
}

static __be32 cx_mlx4_limit_of(const struct cx_mlx4_quota *quota)
{
	return cpu_to_be32(min_t(u32, quota->limit, CX_MLX4_NUMBER_MASK));
}

static void cx_mlx4_describe_function(struct cx_mlx4_vf *vf, struct function_cap *out)
{
	const struct cx_mlx4_range *range = vf->mdev->caps.range;
	const struct cx_caps *caps = &vf->mdev->dev.caps;

	out->flags = FUNCTION_FLAGS;
	out->ports = vf->ports;
	if (caps->entry_pad)
		out->behaviour = cpu_to_be32(MLX4_FUNC_CAP_EQE_CQE_STRIDE);
	else if (max(caps->cqe_size, caps->eqe_size) > sizeof(struct mlx4_cqe))
		out->behaviour = cpu_to_be32(MLX4_FUNC_CAP_64B_EQE_CQE);
	out->eqs_end = cpu_to_be32(vf->eqs.end);
	out->first_eq = cpu_to_be32(vf->eqs.first);
	out->reserved_lkey = cpu_to_be32(caps->reserved_lkey + (vf->function << LKEY_FUNCTION_SHIFT));

	out->quotas = (struct counts){
		.qps = cx_mlx4_limit_of(&vf->quota[CX_MLX4_RES_QP]),
		.cqs = cx_mlx4_limit_of(&vf->quota[CX_MLX4_RES_CQ]),
		.srqs = cx_mlx4_limit_of(&vf->quota[CX_MLX4_RES_SRQ]),
		.keys = cx_mlx4_limit_of(&vf->quota[CX_MLX4_RES_MPT]),
		.mtts = cpu_to_be32(vf->quota[CX_MLX4_RES_MTT].limit),
		.groups = cx_mlx4_limit_of(&vf->groups),
	};
	out->tables = out->quotas;
	out->tables.qps = cpu_to_be32(range[CX_MLX4_QP].end);
	out->tables.cqs = cpu_to_be32(range[CX_MLX4_CQ].end);
	out->tables.srqs = cpu_to_be32(range[CX_MLX4_SRQ].end);
	out->tables.keys = cpu_to_be32(range[CX_MLX4_MPT].end);
}

int cx_mlx4_serve_func_cap(struct cx_mlx4_call *call)
{
	const struct cx_mlx4_vport *vport = cx_mlx4_vport(call->vf, call->in_modifier);
	int err;

	if (call->op_modifier != CX_MLX4_FUNC_CAP_OF_PORT) {
		err = cx_mlx4_learn_eqs(call);
		cx_mlx4_describe_function(call->vf, call->box);
		return err;
	}
	if (!vport)
		return cx_mlx4_deny(call, -EINVAL, "names a port that it does not have");
	*(struct port_cap *)call->box = (struct port_cap){
		.port = call->in_modifier,
		.flags = PORT_HAS_ID,
		.qp1_tunnel = cpu_to_be32(vport->tunnel),
		.qp1_proxy = cpu_to_be32(vport->proxy),
		.id = cpu_to_be64(cx_port(&call->vf->mdev->dev, vport->port)->phys_id),
	};
	return 0;
}

/* The part of QUERY_PORT's answer that differs between functions. */
struct port_view {
	u8 flags;
	u8 common[11];
	__be16 pkeys;
	__be16 gids;
	u8 reserved[2];
	u8 mac[ETH_ALEN];
};

#define VIEW_LINK_UP	BIT(7)
#define VIEW_AUTONEG	BIT(6)

int cx_mlx4_serve_query_port(struct cx_mlx4_call *call)
{
	const struct cx_mlx4_vport *vport = call->vport;
	struct port_view *view = call->box;
	int err = cx_mlx4_pass_on(call);

	view->flags = (view->flags & (VIEW_LINK_UP | VIEW_AUTONEG)) | CX_PORT_ETH;
	if (vport->settings.link_state != IFLA_VF_LINK_STATE_AUTO)
		u8p_replace_bits(&view->flags, vport->settings.link_state == IFLA_VF_LINK_STATE_ENABLE,
				 VIEW_LINK_UP);
	view->pkeys = cpu_to_be16(1);
	view->gids = cpu_to_be16(vport->gids.end - vport->gids.first);
	memcpy(view->mac, vport->settings.mac, ETH_ALEN);
	return err;
}

int cx_mlx4_serve_counter(struct cx_mlx4_call *call)
{
	call->cmd.in_modifier |= call->in_modifier & CX_MLX4_COUNTER_CLEAR;
	return cx_mlx4_pass_on(call);
}

/* It may read its link's modes. */
int cx_mlx4_serve_register(struct cx_mlx4_call *call)
{
	struct cx_mlx4_access *access = call->box;
	const struct cx_mlx4_vport *vport = cx_mlx4_vport(call->vf, access->ptys.local_port);

	if (access->id != cpu_to_be16(CX_MLX4_REGISTER_PTYS) ||
	    access->method != MLX4_ACCESS_REG_QUERY || !vport)
		return cx_mlx4_deny(call, -EPERM, "does more than read its link's modes");
	return cx_mlx4_ptys_read(call->vf->mdev, vport->port, &access->ptys);
}

/* Connection managers tell nodes apart by this. The fourth byte is the same on all cards. */
static __be64 cx_mlx4_guid_for(const struct cx_mlx4_vf *vf, __be64 guid)
{
	const u64 locally_assigned = BIT_ULL(57);

	return (guid | cpu_to_be64(locally_assigned)) ^ cpu_to_be64((u64)vf->function << 32);
}

/* An Ethernet port has no agent. There is only the node's identity, and the default P_Key. */
int cx_mlx4_serve_mad(struct cx_mlx4_call *call)
{
	struct ib_smp *smp = call->box;
	struct ib_node_info *node = (void *)smp->data;
	__be16 attribute = smp->attr_id;
	int err;

	if (smp->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED || smp->method != IB_MGMT_METHOD_GET ||
	    (attribute != IB_SMP_ATTR_NODE_INFO && attribute != IB_SMP_ATTR_NODE_DESC &&
	     attribute != IB_SMP_ATTR_PKEY_TABLE))
		return cx_mlx4_deny(call, -EPERM, "asks for what an Ethernet port does not have");
	*smp = (struct ib_smp){ .attr_id = attribute };
	if (attribute == IB_SMP_ATTR_PKEY_TABLE) {
		put_unaligned_be16(IB_DEFAULT_PKEY_FULL, smp->data);
		return 0;
	}
	err = cx_mlx4_smp_get(call->vf->mdev, call->vport->port, smp);
	if (attribute == IB_SMP_ATTR_NODE_INFO) {
		node->num_ports = call->vf->ports;
		node->node_guid = cx_mlx4_guid_for(call->vf, node->node_guid);
		node->port_guid = cx_mlx4_guid_for(call->vf, node->port_guid);
	}
	return err;
}
