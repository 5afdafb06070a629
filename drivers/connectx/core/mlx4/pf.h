/* SPDX-License-Identifier: GPL-2.0 */
/* What a physical function keeps of the virtual ones that it serves. */
#ifndef CX_CORE_MLX4_PF_H
#define CX_CORE_MLX4_PF_H

#include <linux/kfifo.h>

#include "channel.h"
#include "priv.h"

/**
 * DOC: mlx4 isolation
 *
 * Firmware takes every command from the physical function, and trusts it. So it is
 * the driver that keeps virtual functions apart, and their commands are a guest's
 * untrusted input. Each has its own tables of the objects that it holds, so to find
 * an object is to own it. One table of commands says what each may name, in what
 * state, and what else it must pass. A context reaches firmware only with the
 * objects that it names held, so none of them can be freed and go to another.
 *
 * The virtual functions share half of each of the card's tables in equal, fixed
 * quotas. Each has its page lists in its own part of their table, so the gaps that it
 * leaves between them hinder no other. One work item serves them in turn, a command
 * each. An object that firmware will not give back stays charged to its holder, and
 * the card is not reset for it.
 */

enum cx_mlx4_held_state {
	CX_MLX4_HELD_NUMBER = 1,
	CX_MLX4_HELD_MAPPED,
	CX_MLX4_HELD_OPEN,		/* firmware has its context */
};

/* The objects that a context can name. */
enum cx_mlx4_use {
	CX_MLX4_USE_MTT,
	CX_MLX4_USE_EQ,
	CX_MLX4_USE_CQ,
	CX_MLX4_USE_RECV_CQ,
	CX_MLX4_USE_SRQ,
	CX_MLX4_USE_XRCD,
	CX_MLX4_USE_COUNTER,
	CX_MLX4_USE_MAC,
	CX_MLX4_USE_VLAN,
	CX_MLX4_USES
};

/* What a QP was given on leaving RESET. Later commands repeat it, and cannot change it. */
struct cx_mlx4_held_qp {
	u32 qpn;			/* with any XRC bit */
	__be32 pd;
	__be32 uar;
	__be32 param3;
	__be64 ring;
	u8 service;
	u8 sq_size_stride;
	u8 rq_size_stride;
	struct cx_mlx4_range rss;	/* the QPs that it hands frames to */
	struct mlx4_qp_path path;	/* before the administrator's settings */
};

/* An object of a virtual function's. */
struct cx_mlx4_held {
	u32 number;			/* see cx_mlx4_l2_number() too */
	u32 count;			/* MTT entries, or how often an address was entered */
	u32 users;			/* the contexts that name it */
	u8 type;			/* enum cx_mlx4_res_type */
	u8 state;			/* enum cx_mlx4_held_state */
	struct cx_mlx4_vport *vport;	/* of an address; of a QP or counter from RTR on */
	struct cx_mlx4_vport *proxy_of;	/* if it is QP1 */
	struct cx_mlx4_held *uses[CX_MLX4_USES];
	union {
		u64 address;		/* or VLAN ID */
		struct cx_mlx4_held_qp qp;
		struct cx_mlx4_mpt_entry mpt;	/* as it was last opened */
	};
};

struct cx_mlx4_quota {
	u32 used;
	u32 limit;
};

/* One port of a virtual function. */
struct cx_mlx4_vport {
	struct cx_mlx4_vf *vf;
	u8 port;			/* on the card */
	struct cx_mlx4_range gids;
	u32 proxy;
	u32 tunnel;
	struct cx_mlx4_quota l2[CX_MLX4_L2_KINDS];
	u32 catcher;			/* the QP that takes all multicast, or 0 */
	int forced[CX_MLX4_L2_KINDS];	/* the entries that @settings impose, or -1 */
	unsigned long link_news;	/* bit 0: it is to hear of its link */

	/* These change under both of the PF's locks. */
	struct cx_vf_settings settings;
	u32 mtu;
	bool open;
};

#define CX_MLX4_EVENT_TYPES	BITS_PER_TYPE(u64)

struct cx_mlx4_vf {
	struct cx_mlx4_pf *pf;
	struct cx_mlx4_dev *mdev;
	u8 function;			/* firmware's number for it, from 1 */
	u8 ports;
	struct cx_mlx4_vport vport[MLX4_MAX_PORTS];

	u8 expected;			/* enum cx_mlx4_request_code */
	u64 vhcr;
	u16 token;			/* of the last command's event */
	struct cx_mlx4_range eqs;
	u16 eq_of[CX_MLX4_EVENT_TYPES];	/* plus 1 */
	DECLARE_KFIFO(events, struct mlx4_eqe, 256);

	struct xarray held[CX_MLX4_RES_TYPES];
	struct cx_mlx4_quota quota[CX_MLX4_RES_TYPES];
	struct cx_mlx4_mtts mtts;
	struct list_head memberships;
	struct cx_mlx4_quota groups;
};

/* A port of the card, and what the physical function wants of it itself. */
struct cx_mlx4_shared_port {
	struct cx_mlx4_eth_settings settings;
	bool wanted_open;
	bool open;
	union ib_gid gids[MLX4_MAX_PORT_GIDS];
};

struct cx_mlx4_pf {
	struct cx_mlx4_priv *priv;
	void __iomem *channels;
	struct workqueue_struct *queue;
	struct work_struct work;
	struct cx_listener listener;
	DECLARE_BITMAP(calling, MLX4_MFUNC_MAX);	/* bit 0: the channel must be armed */
	struct dentry *debugfs;

	struct mutex lock;		/* protects the two pages, and the virtual functions */
	struct cx_buf_page vhcr;
	struct cx_buf_page mailbox;

	struct mutex ports_lock;	/* inside @lock; clients take only this one */
	struct cx_mlx4_shared_port port[MLX4_MAX_PORTS];

	u16 count;
	struct cx_mlx4_vf vf[];
};

#define cx_mlx4_for_each_vf(pf, vf) \
	for (struct cx_mlx4_vf *vf = (pf)->vf; vf < (pf)->vf + (pf)->count; vf++)
#define cx_mlx4_for_each_vport(vf, vport) \
	for (struct cx_mlx4_vport *vport = (vf)->vport; vport < (vf)->vport + (vf)->ports; vport++)

/* By the virtual function's own number for it. NULL if it has no such port. */
static inline struct cx_mlx4_vport *cx_mlx4_vport(struct cx_mlx4_vf *vf, u32 number)
{
	return number >= 1 && number <= vf->ports ? &vf->vport[number - 1] : NULL;
}

/* By the card's number. */
static inline struct cx_mlx4_vport *cx_mlx4_vport_on(struct cx_mlx4_vf *vf, u32 port)
{
	cx_mlx4_for_each_vport(vf, vport)
		if (vport->port == port)
			return vport;
	return NULL;
}

/* The number under which an entry of a port's MAC or VLAN table is held. */
static inline u32 cx_mlx4_l2_number(const struct cx_mlx4_vport *vport, u8 index)
{
	return vport->port << BITS_PER_BYTE | index;
}

/* Only a QP's own context can give a datagram one of these, so each guards a tunnel. */
#define CX_MLX4_TUNNEL_QKEYS	GENMASK(31, 16)

static inline u32 cx_mlx4_tunnel_qkey(const struct cx_mlx4_vport *vport)
{
	return CX_MLX4_TUNNEL_QKEYS | vport->vf->function << BITS_PER_BYTE | vport->port;
}

/* One command of a virtual function, on its way to firmware and back. */
struct cx_mlx4_call {
	struct cx_mlx4_vf *vf;
	u16 opcode;
	u8 op_modifier;
	u32 in_modifier;
	u64 in_value;
	u64 out_value;
	void *box;			/* our copy of its input, and then its output */

	struct cx_mlx4_held *object;	/* that the in_modifier names, */
	struct cx_mlx4_vport *vport;	/* or the port */
	struct cx_mlx4_held *uses[CX_MLX4_USES];	/* the object's, if this succeeds */
	struct cx_mlx4_held_qp qp;	/* likewise */
	struct cx_mlx4_cmd cmd;		/* for firmware */
	const char *refusal;
};

/**
 * struct cx_mlx4_command - what a virtual function may ask. Any other command is refused.
 * @name: for the log
 * @opcode: MLX4_CMD_*
 * @op_modifiers: a bit for each that it may have
 * @in_size: the part of its input that is read
 * @out_size: likewise
 * @names: what its in_modifier names: the type of an object, CX_MLX4_NAMES_PORT or _NOTHING
 * @from: the state in which that object must be, or 0 for any
 * @to: its state afterwards, or 0 for the same
 * @serve: checks and translates the rest, and answers. Without it, firmware does.
 */
struct cx_mlx4_command {
	const char *name;
	u16 opcode;
	u16 op_modifiers;
	u16 in_size;
	u16 out_size;
	u8 names;
	u8 from;
	u8 to;
	int (*serve)(struct cx_mlx4_call *call);
};

enum { CX_MLX4_NAMES_PORT = CX_MLX4_RES_TYPES, CX_MLX4_NAMES_NOTHING };

/* Yields @err. @why completes "refused, since it ...". */
static inline int cx_mlx4_deny(struct cx_mlx4_call *call, int err, const char *why)
{
	call->refusal = why;
	return err;
}

static inline int cx_mlx4_pass_on(struct cx_mlx4_call *call)
{
	return cx_mlx4_exec(call->vf->mdev, &call->cmd);
}

#define cx_mlx4_vf_warn(vf, format, ...) \
	cx_warn_limited(&(vf)->mdev->dev, "virtual function %u: " format "\n", (vf)->function - 1, \
			##__VA_ARGS__)

/* pf_channel.c */
void cx_mlx4_pf_work(struct work_struct *work);
void cx_mlx4_pf_break_channels(struct cx_mlx4_pf *pf);
int cx_mlx4_pf_arm(struct cx_mlx4_pf *pf);

/* pf_commands.c */
const struct cx_mlx4_command *cx_mlx4_find_command(u16 opcode);
u8 cx_mlx4_serve(const struct cx_mlx4_command *command, struct cx_mlx4_call *call);

/* pf_objects.c */
extern const char * const cx_mlx4_res_names[CX_MLX4_RES_TYPES];
void cx_mlx4_vf_init(struct cx_mlx4_pf *pf, u16 index, const struct cx_mlx4_port_map *map);
struct cx_mlx4_held *cx_mlx4_find(struct cx_mlx4_vf *vf, enum cx_mlx4_res_type type, u32 number);
int cx_mlx4_use(struct cx_mlx4_call *call, enum cx_mlx4_use use, u32 number);
void cx_mlx4_set_uses(struct cx_mlx4_held *object, struct cx_mlx4_held *const *uses);
void cx_mlx4_note_closed(struct cx_mlx4_vf *vf, struct cx_mlx4_held *object);
void cx_mlx4_drop(struct cx_mlx4_vf *vf, struct cx_mlx4_held *object);
int cx_mlx4_hold_eq(struct cx_mlx4_vf *vf, u32 number);
int cx_mlx4_serve_alloc(struct cx_mlx4_call *call);
int cx_mlx4_serve_free(struct cx_mlx4_call *call);
void cx_mlx4_vf_clean_up(struct cx_mlx4_vf *vf);
void cx_mlx4_vf_abandon(struct cx_mlx4_vf *vf);

/* pf_contexts.c */
int cx_mlx4_check_pd(struct cx_mlx4_call *call, __be32 *pd);
int cx_mlx4_use_ring(struct cx_mlx4_call *call, __be64 *ring, u64 bytes);
int cx_mlx4_pass_on_as_vf(struct cx_mlx4_call *call);
int cx_mlx4_serve_write_mtt(struct cx_mlx4_call *call);
int cx_mlx4_serve_open_mpt(struct cx_mlx4_call *call);
int cx_mlx4_serve_query_mpt(struct cx_mlx4_call *call);
int cx_mlx4_serve_open_eq(struct cx_mlx4_call *call);
int cx_mlx4_serve_map_eq(struct cx_mlx4_call *call);
int cx_mlx4_serve_open_cq(struct cx_mlx4_call *call);
int cx_mlx4_serve_modify_cq(struct cx_mlx4_call *call);
int cx_mlx4_serve_open_srq(struct cx_mlx4_call *call);
int cx_mlx4_serve_arm_srq(struct cx_mlx4_call *call);

/* pf_qp.c */
int cx_mlx4_serve_open_qp(struct cx_mlx4_call *call);
int cx_mlx4_serve_modify_qp(struct cx_mlx4_call *call);
int cx_mlx4_serve_fail_qp(struct cx_mlx4_call *call);
int cx_mlx4_serve_query_qp(struct cx_mlx4_call *call);
int cx_mlx4_serve_update_qp(struct cx_mlx4_call *call);
int cx_mlx4_enforce_settings(struct cx_mlx4_vport *vport, bool source_too);

/* pf_steering.c */
int cx_mlx4_check_mac(struct cx_mlx4_call *call, struct cx_mlx4_vport *vport, u64 mac);
struct cx_mlx4_held *cx_mlx4_find_address(struct cx_mlx4_vport *vport, enum cx_mlx4_res_type type,
					  u64 address);
int cx_mlx4_serve_attach(struct cx_mlx4_call *call);
int cx_mlx4_serve_promisc(struct cx_mlx4_call *call);
void cx_mlx4_stop_steering(struct cx_mlx4_vf *vf, const struct cx_mlx4_held *object);

/* pf_port.c */
int cx_mlx4_serve_link(struct cx_mlx4_call *call);
int cx_mlx4_serve_set_port(struct cx_mlx4_call *call);
void cx_mlx4_vport_clean_up(struct cx_mlx4_vport *vport);
int cx_mlx4_vport_apply(struct cx_mlx4_vport *vport, const struct cx_vf_settings *to);

/* pf_query.c */
int cx_mlx4_serve_query_fw(struct cx_mlx4_call *call);
int cx_mlx4_serve_dev_cap(struct cx_mlx4_call *call);
int cx_mlx4_serve_func_cap(struct cx_mlx4_call *call);
int cx_mlx4_serve_query_port(struct cx_mlx4_call *call);
int cx_mlx4_serve_counter(struct cx_mlx4_call *call);
int cx_mlx4_serve_register(struct cx_mlx4_call *call);
int cx_mlx4_serve_mad(struct cx_mlx4_call *call);

#endif
