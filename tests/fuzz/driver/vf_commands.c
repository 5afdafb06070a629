// SPDX-License-Identifier: GPL-2.0
/*
 * The target for an mlx4 physical function's checks of a virtual one's commands. A
 * bystander has an object of each type. A guest then goes through one of a few valid
 * scripts, which the input spoils, and dies. The card of vf_card.c judges all that
 * gets through, and must be left with nothing of the guest's.
 *
 * The input's first byte picks a script, and its second the step before which the
 * guest dies. Each patch names a step, and then what is to happen to it.
 */
#include <linux/etherdevice.h>
#include <rdma/ib_smi.h>

#include "libc.h"
#include "vf_card.h"
#include "../patch.h"

#define MOST_STEPS	40
#define BOX_SIZE	sizeof(struct cx_mlx4_qp_update)
#define PD		cpu_to_be32(5)
#define EQ		8
#define ONE_PORT	FIELD_PREP(CX_MLX4_RES_PORT, 1)

/* By the low bits of a patch's last byte. Otherwise, it changes a byte of the mailbox. */
enum twist { SPOIL_HEADER, SPOIL_NUMBER, REPLACE, REFUSE_OR_ADMINISTER, TWISTS = 8 };

struct header {
	u64 value;
	u32 number;
	u16 opcode;
	u8 modifier;
};

struct step {
	struct header header;
	u8 box[BOX_SIZE];
};

static struct script {
	struct step steps[MOST_STEPS];
	unsigned int count;
} scripts[6], *recording;

static struct pci_dev pdev;
static struct cx_port ports[MLX4_MAX_PORTS];
static struct cx_mlx4_priv priv;
static struct cx_mlx4_vf *bystander, *guest;

/* Each mailbox has just the size that the table declares, so ASan sees any byte beyond. */
static void *box_for(const struct cx_mlx4_command *command)
{
	static void *boxes[MLX4_MAILBOX_SIZE + 1];
	size_t size = max(command->in_size, command->out_size);

	boxes[size] = boxes[size] ?: calloc(1, size);
	return boxes[size];
}

static void spoil_header(struct header *header, const u8 *patch)
{
	if (patch[3] % TWISTS == SPOIL_HEADER)
		((u8 *)header)[patch[1] % sizeof(*header)] = patch[2];
	else if (patch[3] % TWISTS == SPOIL_NUMBER && patch[1] % 2)
		header->number = (header->number & ~0xff) | patch[2] % 32;
	else if (patch[3] % TWISTS == SPOIL_NUMBER)
		header->value = (header->value & ~0xffULL) | patch[2] % 32;
}

/* Returns what the command answers, or -1. @patches are those of this step. */
static s64 run(const struct step *step, const u8 *const *patches, unsigned int count)
{
	const struct cx_mlx4_command *command;
	struct header header = step->header;
	struct cx_mlx4_call call;
	size_t size;

	for (unsigned int i = 0; i < count; i++)
		spoil_header(&header, patches[i]);
	command = cx_mlx4_find_command(header.opcode & CX_MLX4_VHCR_OPCODE);
	call = (struct cx_mlx4_call){
		.vf = caller,
		.opcode = header.opcode & CX_MLX4_VHCR_OPCODE,
		.op_modifier = header.modifier & FIELD_MAX(CX_MLX4_VHCR_MODIFIER),
		.in_modifier = header.number,
		.in_value = header.value,
		.box = box_for(command),
	};
	size = min_t(size_t, command->in_size, BOX_SIZE);
	memcpy(call.box, step->box, size);
	for (unsigned int i = 0; i < count && size; i++)
		if (patches[i][3] % TWISTS > REFUSE_OR_ADMINISTER)
			((u8 *)call.box)[(patches[i][1] | patches[i][3] / TWISTS << 8) % size] = patches[i][2];
	return cx_mlx4_serve(command, &call) ? -1 : (s64)call.out_value;
}

static u32 record(struct header header, const void *box, size_t size)
{
	struct step *step = &recording->steps[recording->count++];
	s64 answer;

	require(recording->count <= MOST_STEPS);
	step->header = header;
	memcpy(step->box, box, min(size, BOX_SIZE));
	answer = run(step, NULL, 0);
	require(answer >= 0);
	return answer & CX_MLX4_NUMBER_MASK;
}

#define ASK(op, in, mod, val)	record((struct header){ val, in, MLX4_CMD_##op, mod }, "", 0)
#define SEND(op, in, mod, type, ...) \
	record((struct header){ 0, in, MLX4_CMD_##op, mod }, &(type){ __VA_ARGS__ }, sizeof(type))
#define ALLOC(type, val) \
	ASK(ALLOC_RES, CX_MLX4_RES_##type | ONE_PORT, cx_mlx4_first_step(CX_MLX4_RES_##type), val)
#define FREE(type, val) \
	ASK(FREE_RES, CX_MLX4_RES_##type | ONE_PORT, cx_mlx4_first_step(CX_MLX4_RES_##type), val)

struct queues {
	u32 mtt;
	__be64 ring;
	u32 cq;
};

struct gid {
	u8 bytes[CX_MLX4_GID_SIZE];
};

static u64 own_mac(void)
{
	return 0x020000000000 + caller->function;
}

static struct queues open_cq(void)
{
	struct queues q = { ALLOC(MTT, 1) };

	q.ring = cpu_to_be64(q.mtt * sizeof(__be64));
	SEND(SW2HW_EQ, EQ, 0, struct cx_mlx4_eq_context, .log_entries = 4, .ring = q.ring);
	q.cq = ALLOC(CQ, 0);
	SEND(SW2HW_CQ, q.cq, 0, struct cx_mlx4_cq_context, .eq = cpu_to_be32(EQ), .ring = q.ring);
	return q;
}

static u32 open_srq(const struct queues *q, u16 xrcd)
{
	u32 srq = ALLOC(SRQ, 0);

	SEND(SW2HW_SRQ, srq, 0, struct cx_mlx4_srq_context, .xrcd = cpu_to_be16(xrcd),
	     .cq = cpu_to_be32(q->cq), .ring = q->ring, .pd = PD);
	return srq;
}

static struct mlx4_qp_context qp_context(const struct queues *q, u8 service)
{
	struct mlx4_qp_context c = {
		.flags = cpu_to_be32(FIELD_PREP(CX_MLX4_QP_SERVICE, service)),
		.pd = PD,
		.rq_size_stride = 1,
		.cqn_send = cpu_to_be32(q->cq),
		.cqn_recv = cpu_to_be32(q->cq),
		.pri_path.counter_index = cx_mlx4_sink_counter(caller->mdev),
	};

	*(__be64 *)&c.log_page_size = q->ring;
	return c;
}

static void open_qp(u32 qpn, const struct mlx4_qp_context *c)
{
	ASK(ALLOC_RES, CX_MLX4_RES_QP, CX_MLX4_MAP, qpn);
	SEND(RST2INIT_QP, qpn, 0, struct cx_mlx4_qp_mailbox, .context = *c);
	SEND(INIT2RTR_QP, qpn, 0, struct cx_mlx4_qp_mailbox, .context = *c);
}

static void close_qp(u32 qpn)
{
	ASK(2RST_QP, qpn, CX_MLX4_QP_FROM_ANY_STATE, 0);
	ASK(FREE_RES, CX_MLX4_RES_QP, CX_MLX4_MAP, qpn);
}

static void use_keys(bool leave)
{
	u32 mtt = ALLOC(MTT, 1), key = ALLOC(MPT, 0);
	struct cx_mlx4_mpt_entry mpt = {
		.flags = cpu_to_be32(CX_MLX4_MPT_IS_REGION),
		.key = cpu_to_be32(key),
		.length = cpu_to_be64(SZ_8K),
		.mtt_offset = cpu_to_be64(mtt * sizeof(__be64)),
		.mtt_count = cpu_to_be32(2),
		.page_shift = cpu_to_be32(12),
	};

	SEND(WRITE_MTT, 2, 0, __be64, cpu_to_be64(mtt));
	ASK(ALLOC_RES, CX_MLX4_RES_MPT, CX_MLX4_MAP, key);
	record((struct header){ 0, key, MLX4_CMD_SW2HW_MPT }, &mpt, sizeof(mpt));
	if (!leave)
		return;
	ASK(HW2SW_MPT, key, CX_MLX4_DISCARD, 0);
	ASK(QUERY_MPT, key, 0, 0);
	mpt.pd = cpu_to_be32(CX_MLX4_MPT_FAST_REGISTER);
	record((struct header){ 0, key, MLX4_CMD_SW2HW_MPT }, &mpt, sizeof(mpt));
	ASK(HW2SW_MPT, key, CX_MLX4_DISCARD, 0);
	ASK(FREE_RES, CX_MLX4_RES_MPT, CX_MLX4_MAP, key);
	FREE(MPT, key);
	FREE(MTT, mtt);
}

static void use_queues(bool leave)
{
	struct queues q = open_cq();
	u32 xrcd = ALLOC(XRCD, 0), srq = open_srq(&q, xrcd);

	if (!leave)
		return;
	ASK(MAP_EQ, EQ, 0, U32_MAX);
	SEND(MODIFY_CQ, q.cq, CX_MLX4_CQ_RESIZE, struct cx_mlx4_cq_context,
	     .ring = cpu_to_be64(ALLOC(MTT, 0) * sizeof(__be64)));
	ASK(ARM_SRQ, srq, 0, 1);
	ASK(QUERY_SRQ, srq, 0, 0);
	ASK(HW2SW_SRQ, srq, CX_MLX4_DISCARD, 0);
	FREE(SRQ, srq);
	FREE(XRCD, xrcd);
	ASK(HW2SW_CQ, q.cq, CX_MLX4_DISCARD, 0);
	FREE(CQ, q.cq);
	ASK(HW2SW_EQ, EQ, CX_MLX4_DISCARD, 0);
	FREE(MTT, q.mtt);
}

static void use_connection(bool leave)
{
	struct queues q = open_cq();
	struct mlx4_qp_context c = qp_context(&q, MLX4_QP_ST_RC);
	u32 qpn = ALLOC(QP, 1);

	c.srqn = cpu_to_be32(open_srq(&q, 0) | CX_MLX4_QP_HAS_SRQ);
	c.pri_path.grh_mylmc = ALLOC(MAC, own_mac());
	c.pri_path.vlan_index = ALLOC(VLAN, 7);
	c.pri_path.counter_index = ALLOC(COUNTER, 0);
	open_qp(qpn, &c);
	if (!leave)
		return;
	SEND(SQD2SQD_QP, qpn, 0, struct cx_mlx4_qp_mailbox,
	     .optional = cpu_to_be32(MLX4_QP_OPTPAR_PRIMARY_ADDR_PATH), .context = c);
	ASK(QUERY_QP, qpn, 0, 0);
	ASK(2ERR_QP, qpn, 0, 0);
	ASK(QUERY_IF_STAT, c.pri_path.counter_index, 0, 0);
	close_qp(qpn);
	FREE(QP, BIT_ULL(32) | qpn);
	FREE(COUNTER, c.pri_path.counter_index);
	FREE(VLAN, 7);
	FREE(MAC, own_mac());
}

static void use_netdev(bool leave)
{
	struct queues q = open_cq();
	struct mlx4_qp_context c = qp_context(&q, MLX4_QP_ST_MLX);
	struct mlx4_rss_context *rss = (void *)&c.pri_path + MLX4_RSS_OFFSET_IN_QPC_PRI_PATH;
	u32 first = ALLOC(QP, 2), qpn = ALLOC(QP, 1);
	struct gid gid = { .bytes[CX_MLX4_GID_PORT] = 1 };
	struct header attach = { 0, FIELD_PREP(CX_MLX4_ATTACH_PROTOCOL, MLX4_PROT_ETH) | qpn,
				 MLX4_CMD_QP_ATTACH, 1 };

	ALLOC(MAC, own_mac());
	open_qp(first, &c);
	c.flags |= cpu_to_be32(BIT(MLX4_RSS_QPC_FLAG_OFFSET));
	rss->base_qpn = cpu_to_be32(1 << 24 | first);
	open_qp(qpn, &c);
	u64_to_ether_addr(own_mac(), gid.bytes + CX_MLX4_GID_ADDRESS);
	record(attach, &gid, sizeof(gid));
	ASK(PROMISC, MLX4_MC_STEER, 1, FIELD_PREP(CX_MLX4_PROMISC_PORT, 1) | qpn);
	if (!leave)
		return;
	attach.modifier = 0;
	record(attach, &gid, sizeof(gid));
	close_qp(qpn);
	close_qp(first);
	FREE(QP, 2ULL << 32 | first);
}

static void use_proxy(bool leave)
{
	struct queues q = open_cq();
	struct mlx4_qp_context c = qp_context(&q, MLX4_QP_ST_UD);
	u32 qpn = caller->vport->proxy;

	c.pri_path.grh_mylmc = ALLOC(MAC, 0);
	open_qp(qpn, &c);
	SEND(UPDATE_QP, qpn, 0, struct cx_mlx4_qp_update,
	     .path_mask = cpu_to_be64(BIT_ULL(MLX4_UPD_QP_PATH_MASK_MAC_INDEX)),
	     .context.pri_path.grh_mylmc = ALLOC(MAC, own_mac()));
	if (leave)
		close_qp(qpn);
}

static void use_port(bool leave)
{
	ASK(QUERY_FUNC_CAP, CX_MLX4_FUNC_CAP_ANY_EQS, 0, 0);
	ASK(INIT_PORT, 1, 0, 0);
	SEND(SET_PORT, MLX4_SET_PORT_GID_TABLE << 8 | 1, 1, struct gid, { 0xfe, 0x80, caller->function });
	if (!leave)
		return;
	SEND(SET_PORT, MLX4_SET_PORT_GENERAL << 8 | 1, 1, struct cx_mlx4_port_general,
	     .valid = CX_MLX4_GENERAL_MTU, .longest_frame = cpu_to_be16(9000));
	SEND(MAD_IFC, 1, 0, struct ib_smp, .mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
	     .method = IB_MGMT_METHOD_GET, .attr_id = IB_SMP_ATTR_NODE_INFO);
	SEND(ACCESS_REG, 0, 0, struct cx_mlx4_access, .id = cpu_to_be16(CX_MLX4_REGISTER_PTYS),
	     .method = MLX4_ACCESS_REG_QUERY, .ptys.local_port = 1);
	ASK(QUERY_FUNC_CAP, 1, CX_MLX4_FUNC_CAP_OF_PORT, 0);
	ASK(QUERY_PORT, 1, 0, 0);
	ASK(QUERY_DEV_CAP, 0, 0, 0);
	ASK(QUERY_FW, 0, 0, 0);
	ASK(QUERY_HCA, 0, 0, 0);
	ASK(NOP, 0, 0, 0);
	ASK(CLOSE_PORT, 1, 0, 0);
}

static void (*const uses[ARRAY_SIZE(scripts)])(bool leave) = {
	use_port, use_keys, use_queues, use_connection, use_netdev, use_proxy,
};

static void administer(u8 choice)
{
	struct cx_vf_settings to = {
		.spoof_check = choice & 1,
		.vlan = choice & 2 ? 100 : 0,
		.link_state = choice & 4 ? IFLA_VF_LINK_STATE_DISABLE : IFLA_VF_LINK_STATE_AUTO,
	};

	u64_to_ether_addr(choice & 1 ? own_mac() : 0, to.mac);
	cx_mlx4_vport_apply(guest->vport, &to);
}

static void bury_guest(void)
{
	card_refuses = false;
	cx_mlx4_vf_clean_up(guest);
	administer(0);
	/* The number of its proxy is for good. */
	require(card_holdings(guest) == 1 && !guest->groups.used);
	for (int type = 0; type < CX_MLX4_RES_TYPES; type++)
		require(!guest->quota[type].used && xa_empty(&guest->held[type]));
	for (int kind = 0; kind < CX_MLX4_L2_KINDS; kind++)
		require(!guest->vport->l2[kind].used);
}

/* Both functions have the card's second port alone, as their first. */
static struct cx_mlx4_vf *add_function(u16 index)
{
	u32 gid = CX_MLX4_PF_GIDS + 4 * index;

	cx_mlx4_vf_init(priv.pf, index, &(struct cx_mlx4_port_map){ 1, { 2 }, { { gid, gid + 4 } } });
	caller = &priv.pf->vf[index];
	require(!cx_mlx4_res_alloc(&priv.mdev, CX_MLX4_QP, &caller->vport->proxy));
	return caller;
}

static void describe_card(void)
{
	struct cx_mlx4_caps *caps = &priv.mdev.caps;

	priv.mdev.dev = (struct cx_dev){
		.pdev = &pdev, .ports = ports, .port_slots = ARRAY_SIZE(ports),
		.caps = { .num_ports = ARRAY_SIZE(ports), .cqe_size = 64, .eqe_size = 64, .max_mcast_qps = 8 },
	};
	ports[1] = (struct cx_port){ .vfs = 2, .eth_mtu = 9600, .mac = 0x020000000003 };
	for (int kind = 0; kind < CX_MLX4_KINDS; kind++)
		caps->range[kind] = (struct cx_mlx4_range){ FIRST_NUMBER, NUMBERS / 2 };
	for (int kind = 0; kind < CX_MLX4_L2_KINDS; kind++)
		caps->port[1].l2_entries[kind] = 8;
	caps->counters = NUMBERS;
	caps->rss_queues = 8;
	priv.layout.vf_mtts = NUMBERS;
	priv.fw = (struct cx_mlx4_fw){
		.bmme = MLX4_BMME_FLAG_VSD_INIT2RTR, .forces_vlan = 1, .forces_mac = 1, .updates_qps = 1,
	};
	priv.pf = calloc(1, struct_size(priv.pf, vf, 2));
	priv.pf->priv = &priv;
	priv.pf->count = 2;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static struct script unused;

	describe_card();
	bystander = add_function(0);
	recording = &unused;
	use_port(false);
	use_keys(false);
	use_connection(false);
	ALLOC(XRCD, 0);

	guest = add_function(1);
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		recording = &scripts[i];
		uses[i](true);
		bury_guest();
	}
	return 0;
}

static void take_step(const struct script *script, unsigned int index, unsigned int length,
		      struct patches patches)
{
	const struct step *step = &script->steps[index];
	const u8 *own[8];
	unsigned int count = 0;

	card_refuses = false;
	for (const u8 *patch = patches.first; patch < patches.end && count < ARRAY_SIZE(own);
	     patch += PATCH_SIZE) {
		const struct script *other;

		if (patch[0] * length / 256 != index)
			continue;
		own[count++] = patch;
		other = &scripts[patch[1] % ARRAY_SIZE(scripts)];
		if (patch[3] % TWISTS == REPLACE)
			step = &other->steps[patch[2] % other->count];
		else if (patch[3] % TWISTS == REFUSE_OR_ADMINISTER && patch[1] % 2)
			card_refuses = true;
		else if (patch[3] % TWISTS == REFUSE_OR_ADMINISTER)
			administer(patch[2]);
	}
	run(step, own, count);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct script *script;
	unsigned int length;

	if (size < CHOICE_SIZE)
		return -1;
	script = &scripts[data[0] % ARRAY_SIZE(scripts)];
	length = script->count - data[1] % script->count;
	for (unsigned int index = 0; index < length; index++)
		take_step(script, index, length, input_patches(data, size));
	bury_guest();
	return 0;
}
