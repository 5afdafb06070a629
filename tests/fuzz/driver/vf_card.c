// SPDX-License-Identifier: GPL-2.0
/*
 * All that the checks of a virtual function's commands call in the rest of the driver.
 * It keeps its own books of who has what, and aborts where real firmware would let
 * one function reach another's objects, or use an object that has been freed.
 */
#include <linux/etherdevice.h>

#include <connectx/link.h>

#include "libc.h"
#include "vf_card.h"

#define FIRST_EQ	8
#define EQS		4
#define MOST_NAMES	8
#define SERVICE(c)	(be32_to_cpu((c)->flags) >> 16 & 0xff)

struct object {
	const struct cx_mlx4_vf *owner;
	bool open;
	u32 users;			/* contexts that name it, and groups that it is in */
	u32 entered;			/* of an address */
	u64 address;
	u32 name_count;
	struct object *names[MOST_NAMES];
};

struct cx_mlx4_vf *caller;
bool card_refuses;

static struct object objects[CX_MLX4_RES_TYPES][NUMBERS];
static struct object eqs[MLX4_MFUNC_MAX][EQS];
static struct object addresses[MLX4_MAX_PORTS][CX_MLX4_L2_KINDS][8];
static unsigned int holdings[MLX4_MFUNC_MAX];
static union ib_gid gids[MLX4_MAX_PORTS][MLX4_MAX_PORT_GIDS];

static const u8 type_of[CX_MLX4_KINDS] = {
	[CX_MLX4_QP] = CX_MLX4_RES_QP, [CX_MLX4_CQ] = CX_MLX4_RES_CQ, [CX_MLX4_SRQ] = CX_MLX4_RES_SRQ,
	[CX_MLX4_MPT] = CX_MLX4_RES_MPT, [CX_MLX4_XRCD] = CX_MLX4_RES_XRCD,
	[CX_MLX4_COUNTER] = CX_MLX4_RES_COUNTER,
};

unsigned int card_holdings(const struct cx_mlx4_vf *vf)
{
	return holdings[vf->function];
}

static struct cx_mlx4_vport *own_port(u32 port)
{
	require(cx_mlx4_vport_on(caller, port));
	return cx_mlx4_vport_on(caller, port);
}

static struct object *own(u8 type, u64 number)
{
	if (type == CX_MLX4_RES_EQ) {
		require(number - FIRST_EQ < EQS);
		return &eqs[caller->function][number - FIRST_EQ];
	}
	require(number < NUMBERS && objects[type][number].owner == caller);
	return &objects[type][number];
}

static int take(u8 type, u64 count, u32 *first)
{
	u32 run = 0;

	for (u32 number = FIRST_NUMBER; number < NUMBERS && !card_refuses; number++) {
		run = objects[type][number].owner || (!run && number % count) ? 0 : run + 1;
		if (run < count)
			continue;
		*first = number + 1 - count;
		holdings[caller->function] += count;
		while (run--)
			objects[type][*first + run].owner = caller;
		return 0;
	}
	return -ENOMEM;
}

static void give_back(u8 type, u32 first, u32 count)
{
	holdings[caller->function] -= count;
	while (count--) {
		struct object *object = own(type, first + count);

		require(!object->open && !object->users);
		object->owner = NULL;
	}
}

int cx_mlx4_res_alloc(struct cx_mlx4_dev *mdev, enum cx_mlx4_kind kind, u32 *number)
{
	return take(type_of[kind], 1, number);
}

void cx_mlx4_res_free(struct cx_mlx4_dev *mdev, enum cx_mlx4_kind kind, u32 number)
{
	give_back(type_of[kind], number, 1);
}

int cx_mlx4_qp_range_alloc(struct cx_mlx4_dev *mdev, u32 count, u32 *first)
{
	return take(CX_MLX4_RES_QP, count, first);
}

void cx_mlx4_qp_range_free(struct cx_mlx4_dev *mdev, u32 first, u32 count)
{
	give_back(CX_MLX4_RES_QP, first, count);
}

/* Here all functions take their page lists from one table, where a stray entry is another's. */
void cx_mlx4_mtts_init(struct cx_mlx4_mtts *mtts, struct cx_mlx4_priv *priv, unsigned long first,
		       unsigned long count)
{
}

void cx_mlx4_mtts_clear(struct cx_mlx4_mtts *mtts)
{
}

int cx_mlx4_mtts_take(struct cx_mlx4_mtts *mtts, unsigned long count, unsigned long align,
		      unsigned long *first)
{
	u32 number = 0;
	int err = take(CX_MLX4_RES_MTT, count, &number);

	*first = number;
	return err;
}

void cx_mlx4_mtts_free(struct cx_mlx4_mtts *mtts, unsigned long first, unsigned long count)
{
	give_back(CX_MLX4_RES_MTT, first, count);
}

int cx_mlx4_native_mtt_write(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt,
			     struct cx_pages *pages)
{
	__be64 entries[NUMBERS];

	for (u64 i = 0; i < pages->count; i++)
		own(CX_MLX4_RES_MTT, mtt->first + i);
	pages->read(pages, 0, pages->count, entries, 1);
	return 0;
}

/* Functions may share a VLAN and the address 0. Here each gets its own entry for those. */
int cx_mlx4_l2_get(struct cx_mlx4_dev *mdev, u32 port, enum cx_mlx4_l2_kind kind, u64 value)
{
	struct object *table = addresses[own_port(port)->port - 1][kind];
	int index = -ENOSPC;

	if (card_refuses)
		return -EIO;
	for (int i = ARRAY_SIZE(addresses[0][0]) - 1; i >= MLX4_VLAN_REGULAR; i--) {
		if (table[i].owner == caller && table[i].address == value) {
			table[i].entered++;
			return i;
		}
		require(!table[i].owner || table[i].address != value || kind == CX_MLX4_VLANS || !value);
		index = table[i].owner ? index : i;
	}
	if (index >= 0) {
		table[index] = (struct object){ .owner = caller, .entered = 1, .address = value };
		holdings[caller->function]++;
	}
	return index;
}

static struct object *own_address(u32 port, enum cx_mlx4_l2_kind kind, u32 index)
{
	struct object *table = addresses[own_port(port)->port - 1][kind];

	require(index < ARRAY_SIZE(addresses[0][0]) && table[index].owner == caller);
	return &table[index];
}

void cx_mlx4_l2_put(struct cx_mlx4_dev *mdev, u32 port, enum cx_mlx4_l2_kind kind, u32 index)
{
	struct object *entry = own_address(port, kind, index);

	if (--entry->entered)
		return;
	require(!entry->users);
	entry->owner = NULL;
	holdings[caller->function]--;
}

static struct object *find_mac(u32 port, u64 mac)
{
	struct object *table = addresses[port - 1][CX_MLX4_MACS];

	for (size_t i = 0; i < ARRAY_SIZE(addresses[0][0]); i++)
		if (table[i].owner && table[i].address == mac)
			return &table[i];
	return NULL;
}

bool cx_mlx4_mac_is_entered(struct cx_mlx4_priv *priv, u32 port, u64 mac)
{
	return find_mac(port, mac);
}

void cx_netdev_mac(struct cx_dev *dev, u32 port, u8 *mac)
{
	u64_to_ether_addr(cx_port(dev, port)->mac, mac);
}

static int steer(enum mlx4_protocol protocol, const u8 *gid, u32 qpn, int change)
{
	const u8 *mac = gid + CX_MLX4_GID_ADDRESS;

	if (card_refuses && change > 0)
		return -EIO;
	own(CX_MLX4_RES_QP, qpn)->users += change;
	if (protocol == MLX4_PROT_ETH && !is_multicast_ether_addr(mac)) {
		struct object *entry = find_mac(own_port(gid[CX_MLX4_GID_PORT])->port,
						ether_addr_to_u64(mac));

		require(entry && entry->owner == caller);
		entry->users += change;
	}
	return 0;
}

int cx_mlx4_mcg_attach(struct cx_mlx4_dev *mdev, enum mlx4_protocol protocol, const u8 *gid, u32 qpn,
		       bool block_loopback)
{
	return steer(protocol, gid, qpn, 1);
}

int cx_mlx4_mcg_detach(struct cx_mlx4_dev *mdev, enum mlx4_protocol protocol, const u8 *gid, u32 qpn)
{
	return steer(protocol, gid, qpn, -1);
}

int cx_mlx4_mcg_default(struct cx_mlx4_dev *mdev, u32 port, enum mlx4_steer_type kind, u32 qpn, bool on)
{
	require(own_port(port) && kind == MLX4_MC_STEER);
	own(CX_MLX4_RES_QP, qpn)->users += on ? 1 : -1;
	return 0;
}

static int on_port(u32 port)
{
	own_port(port);
	return card_refuses ? -EIO : 0;
}

int cx_mlx4_link_write(struct cx_mlx4_dev *mdev, u32 port, bool up)
{
	return on_port(port);
}

void cx_mlx4_filters_open(struct cx_mlx4_dev *mdev, u32 port)
{
	on_port(port);
}

int cx_mlx4_eth_settings_write(struct cx_mlx4_dev *mdev, u32 port, const struct cx_mlx4_eth_settings *to)
{
	require(to->mtu <= cx_port(&mdev->dev, port)->eth_mtu);
	return on_port(port);
}

int cx_mlx4_ptys_read(struct cx_mlx4_dev *mdev, u32 port, struct mlx4_ptys_reg *reg)
{
	return on_port(port);
}

int cx_mlx4_smp_get(struct cx_mlx4_dev *mdev, u32 port, struct ib_smp *smp)
{
	return on_port(port);
}

int cx_mlx4_set_eth_port(struct cx_mlx4_dev *mdev, u32 port, u8 what, const void *in, size_t size)
{
	const struct cx_mlx4_range part = own_port(port)->gids;
	union ib_gid *table = gids[port - 1];
	const union ib_gid *to = in;

	require(what == MLX4_SET_PORT_GID_TABLE && !memcmp(table, to, part.first * sizeof(*to)) &&
		!memcmp(table + part.end, to + part.end, size - part.end * sizeof(*to)));
	memcpy(table + part.first, to + part.first, (part.end - part.first) * sizeof(*to));
	return on_port(port);
}

struct cx_page *cx_page_find(const struct cx_dev *dev, const char *name)
{
	static u8 data[CX_MLX4_QUERY_SIZE];
	static struct cx_page page = { .size = sizeof(data), .data = data };

	return &page;
}

static void name(struct object *user, u8 type, u64 number)
{
	struct object *object = own(type, number);

	require(object->open || type == CX_MLX4_RES_MTT || type == CX_MLX4_RES_XRCD);
	object->users++;
	user->names[user->name_count++] = object;
}

/* The first of a context's names is always its page list. */
static void name_pages(struct object *user, u64 offset, u64 last_byte, u32 page_shift)
{
	u64 first = offset / sizeof(__be64);

	require(page_shift < 64);
	for (u64 page = 0; page <= last_byte >> page_shift; page++)
		own(CX_MLX4_RES_MTT, first + page);
	name(user, CX_MLX4_RES_MTT, first);
}

static void name_ring(struct object *user, __be64 ring, u64 bytes)
{
	name_pages(user, be64_to_cpu(ring) << 8 >> 8, bytes - 1, (be64_to_cpu(ring) >> 56) + 12);
}

static void forget_names(struct object *user)
{
	while (user->name_count)
		user->names[--user->name_count]->users--;
}

static void check_pd(__be32 pd)
{
	require(!(be32_to_cpu(pd) & GENMASK(23, 17)));
}

static void open_key(struct object *key, const struct cx_mlx4_mpt_entry *mpt)
{
	u64 offset = be64_to_cpu(mpt->mtt_offset), length = be64_to_cpu(mpt->length);
	u32 shift = be32_to_cpu(mpt->page_shift);

	check_pd(mpt->pd);
	require(own(CX_MLX4_RES_MPT, be32_to_cpu(mpt->key) & 0xffffff) == key &&
		be32_to_cpu(mpt->flags) & CX_MLX4_MPT_IS_REGION);
	if (be32_to_cpu(mpt->pd) & CX_MLX4_MPT_FAST_REGISTER)
		name_pages(key, offset, be32_to_cpu(mpt->mtt_count) - 1ULL, 0);
	else if (length && !(be32_to_cpu(mpt->flags) & CX_MLX4_MPT_IS_PHYSICAL))
		name_pages(key, offset, be64_to_cpu(mpt->iova) % BIT_ULL(shift) + length - 1, shift);
}

static void name_cq_ring(struct object *cq, const struct cx_mlx4_cq_context *c)
{
	name_ring(cq, c->ring, (u64)caller->mdev->dev.caps.cqe_size << (be32_to_cpu(c->size_and_uar) >> 24));
}

static void resize_cq(struct object *cq, const struct cx_mlx4_cq_context *c)
{
	name_cq_ring(cq, c);
	cq->names[0]->users--;
	cq->names[0] = cq->names[--cq->name_count];
}

static void open_srq(struct object *srq, const struct cx_mlx4_srq_context *c)
{
	check_pd(c->pd);
	name_ring(srq, c->ring, 16ULL << (c->log_stride + (be32_to_cpu(c->size_and_number) >> 24)));
	if (be16_to_cpu(c->xrcd) == caller->mdev->caps.plain_srq_domain)
		return;
	name(srq, CX_MLX4_RES_XRCD, be16_to_cpu(c->xrcd));
	name(srq, CX_MLX4_RES_CQ, be32_to_cpu(c->cq));
}

/* Firmware might take any of these from any command. */
static void name_queues(struct object *qp, const struct mlx4_qp_context *c)
{
	const struct mlx4_rss_context *rss = (void *)&c->pri_path + MLX4_RSS_OFFSET_IN_QPC_PRI_PATH;
	u32 table = be32_to_cpu(rss->base_qpn);

	check_pd(c->pd);
	require(own(CX_MLX4_RES_QP, be32_to_cpu(c->local_qpn) & ~CX_MLX4_QPN_XRC) == qp);
	forget_names(qp);
	name_ring(qp, *(__be64 *)&c->log_page_size,
		  16ULL << ((c->sq_size_stride >> 3 & 0xf) + (c->sq_size_stride & 7)));
	name(qp, CX_MLX4_RES_CQ, be32_to_cpu(c->cqn_send));
	name(qp, CX_MLX4_RES_CQ, be32_to_cpu(c->cqn_recv));
	if (c->srqn)
		name(qp, CX_MLX4_RES_SRQ, be32_to_cpu(c->srqn) & 0xffffff);
	if (c->xrcd)
		name(qp, CX_MLX4_RES_XRCD, be32_to_cpu(c->xrcd));
	if (!(be32_to_cpu(c->flags) & BIT(MLX4_RSS_QPC_FLAG_OFFSET)))
		return;
	own(CX_MLX4_RES_QP, be32_to_cpu(rss->default_qpn));
	for (u32 i = 0; i < BIT(table >> 24); i++)
		own(CX_MLX4_RES_QP, (table & 0xffffff) + i);
}

static void check_path(u32 qpn, const struct mlx4_qp_context *c)
{
	const struct mlx4_qp_path *path = &c->pri_path;
	const struct cx_mlx4_vport *vport = own_port((path->sched_queue >> 6 & 1) + 1);
	u32 gid = path->mgid_index & 0x7f;

	require(gid >= vport->gids.first && gid < vport->gids.end);
	if (path->counter_index != cx_mlx4_sink_counter(caller->mdev))
		own(CX_MLX4_RES_COUNTER, path->counter_index);
	if (SERVICE(c) != MLX4_QP_ST_MLX)
		own_address(vport->port, CX_MLX4_MACS, path->grh_mylmc & 0x7f);
	if (path->vlan_index)
		own_address(vport->port, CX_MLX4_VLANS, path->vlan_index);
	if (qpn == vport->proxy || be32_to_cpu(c->flags) & BIT(MLX4_RSS_QPC_FLAG_OFFSET))
		return;

	require(be32_to_cpu(c->qkey) >> 16 != 0xffff);
	require(!vport->settings.spoof_check ||
		(path->feup & MLX4_FSM_FORCE_ETH_SRC_MAC &&
		 own_address(vport->port, CX_MLX4_MACS, path->grh_mylmc & 0x7f)->address ==
		 ether_addr_to_u64(vport->settings.mac)));
	require(!vport->settings.vlan ||
		(path->fl & MLX4_FL_CV && path->vlan_control & MLX4_VLAN_CTRL_ETH_TX_BLOCK_TAGGED &&
		 own_address(vport->port, CX_MLX4_VLANS, path->vlan_index)->address ==
		 vport->settings.vlan));
}

static void modify_qp(const struct cx_mlx4_cmd *cmd, struct object *qp)
{
	const struct cx_mlx4_qp_mailbox *box = cmd->in;
	u32 options = be32_to_cpu(box->optional);

	require(!(options & MLX4_QP_OPTPAR_ALT_ADDR_PATH));
	name_queues(qp, &box->context);
	if (cmd->opcode == MLX4_CMD_INIT2RTR_QP || options & MLX4_QP_OPTPAR_PRIMARY_ADDR_PATH)
		check_path(qp - objects[CX_MLX4_RES_QP], &box->context);
}

static void update_qp(const struct cx_mlx4_qp_update *update)
{
	const struct mlx4_qp_path *path = &update->context.pri_path;

	if (be64_to_cpu(update->path_mask) & BIT_ULL(MLX4_UPD_QP_PATH_MASK_MAC_INDEX) && path->grh_mylmc)
		own_address((path->sched_queue >> 6 & 1) + 1, CX_MLX4_MACS, path->grh_mylmc);
}

static struct object *named_by(const struct cx_mlx4_cmd *cmd, u8 type, bool open)
{
	struct object *object = own(type, cmd->in_modifier & ~(BIT(31) | CX_MLX4_QPN_XRC));

	require(object->open == open);
	return object;
}

static struct object *opened_by(const struct cx_mlx4_cmd *cmd, u8 type)
{
	struct object *object = named_by(cmd, type, false);

	require(cmd->function == caller->function);
	holdings[caller->function]++;
	object->open = true;
	return object;
}

static void close_by(const struct cx_mlx4_cmd *cmd, u8 type)
{
	struct object *object = named_by(cmd, type, true);

	require(!object->users || type == CX_MLX4_RES_QP);
	require(cmd->function == (type == CX_MLX4_RES_EQ ? caller->function : 0));
	holdings[caller->function]--;
	object->open = false;
	forget_names(object);
}

int cx_mlx4_exec(struct cx_mlx4_dev *mdev, struct cx_mlx4_cmd *cmd)
{
	const struct cx_mlx4_eq_context *eq = cmd->in;
	const struct cx_mlx4_cq_context *cq = cmd->in;
	struct object *object;

	if (card_refuses)
		return -EIO;
	if (cmd->out)
		memset(cmd->out, 0, cmd->out_size);

	switch (cmd->opcode) {
	case MLX4_CMD_SW2HW_MPT:
		open_key(opened_by(cmd, CX_MLX4_RES_MPT), cmd->in);
		break;
	case MLX4_CMD_SW2HW_EQ:
		name_ring(opened_by(cmd, CX_MLX4_RES_EQ), eq->ring,
			  (u64)mdev->dev.caps.eqe_size << eq->log_entries);
		break;
	case MLX4_CMD_SW2HW_CQ:
		object = opened_by(cmd, CX_MLX4_RES_CQ);
		name_cq_ring(object, cq);
		name(object, CX_MLX4_RES_EQ, be32_to_cpu(cq->eq));
		break;
	case MLX4_CMD_MODIFY_CQ:
		object = named_by(cmd, CX_MLX4_RES_CQ, true);
		if (cmd->op_modifier != CX_MLX4_CQ_MODERATE)
			resize_cq(object, cq);
		break;
	case MLX4_CMD_QUERY_CQ:
		named_by(cmd, CX_MLX4_RES_CQ, true);
		break;
	case MLX4_CMD_SW2HW_SRQ:
		open_srq(opened_by(cmd, CX_MLX4_RES_SRQ), cmd->in);
		break;
	case MLX4_CMD_ARM_SRQ:
	case MLX4_CMD_QUERY_SRQ:
		named_by(cmd, CX_MLX4_RES_SRQ, true);
		break;
	case MLX4_CMD_RST2INIT_QP:
		modify_qp(cmd, opened_by(cmd, CX_MLX4_RES_QP));
		break;
	case MLX4_CMD_INIT2RTR_QP ... MLX4_CMD_SQERR2RTS_QP:
	case MLX4_CMD_RTS2SQD_QP:
	case MLX4_CMD_SQD2RTS_QP:
	case MLX4_CMD_SQD2SQD_QP:
	case MLX4_CMD_INIT2INIT_QP:
		modify_qp(cmd, named_by(cmd, CX_MLX4_RES_QP, true));
		break;
	case MLX4_CMD_UPDATE_QP:
		update_qp(cmd->in);
		fallthrough;
	case MLX4_CMD_2ERR_QP:
	case MLX4_CMD_QUERY_QP:
		named_by(cmd, CX_MLX4_RES_QP, true);
		break;
	case MLX4_CMD_2RST_QP:
		close_by(cmd, CX_MLX4_RES_QP);
		break;
	case MLX4_CMD_HW2SW_SRQ:
		close_by(cmd, CX_MLX4_RES_SRQ);
		break;
	case MLX4_CMD_HW2SW_CQ:
		close_by(cmd, CX_MLX4_RES_CQ);
		break;
	case MLX4_CMD_HW2SW_MPT:
		close_by(cmd, CX_MLX4_RES_MPT);
		break;
	case MLX4_CMD_HW2SW_EQ:
		close_by(cmd, CX_MLX4_RES_EQ);
		break;
	case MLX4_CMD_QUERY_IF_STAT:
		named_by(cmd, CX_MLX4_RES_COUNTER, false);
		break;
	case MLX4_CMD_QUERY_PORT:
		own_port(cmd->in_modifier);
		break;
	case MLX4_CMD_QUERY_FUNC:
		require(cmd->in_modifier == caller->function);
		((__be32 *)cmd->out)[1] = cpu_to_be32(FIRST_EQ << 16 | (FIRST_EQ + EQS));
		break;
	case MLX4_CMD_QUERY_HCA:
	case MLX4_CMD_QUERY_ADAPTER:
	case MLX4_CMD_CONFIG_DEV:
		require(!cmd->in && cmd->op_modifier == (cmd->opcode == MLX4_CMD_CONFIG_DEV));
		break;
	default:
		abort();
	}
	return 0;
}
