/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The firmware of ConnectX, ConnectX-2, ConnectX-3 and ConnectX-3 Pro.
 *
 * These cards have no memory of their own. The driver lends them a firmware
 * area and context memory (ICM), lays the tables out in it, and picks every
 * object's number itself. So most of what firmware can check is whether the
 * driver kept its books right, and each check that fails is a violation.
 * Only what a process can bring about under a correct driver fails quietly.
 */
#ifndef CXEMU_MLX4_H
#define CXEMU_MLX4_H

#include <inttypes.h>

#include "core/card.h"
#include "core/pending.h"
#include "engine/engine.h"
#include "fabric/port.h"
#include "io/fields.h"
#include "mlx4_layouts.h"
#include "pci/dma.h"

/* Fields, by their names in tools/lib/mlx4/layouts/. */
#define PLACE(layout, field) \
	{ .name = #field, .bit = layout##_##field##_BIT, .width = layout##_##field##_WIDTH }
#define GET(layout, buffer, field) \
	get_bits(buffer, layout##_##field##_BIT, layout##_##field##_WIDTH)
#define PUT(layout, buffer, field, value) \
	put_bits(buffer, layout##_##field##_BIT, layout##_##field##_WIDTH, value)
#define AT(layout, buffer, field)	((buffer) + layout##_##field##_BIT / 8)
#define CAP(hca, field)			GET(dev_cap, (hca)->caps, field)

#define ICM_PAGE_SHIFT	12
#define ICM_PAGE_SIZE	4096
#define MAILBOX_SIZE	4096
#define MTU_4096	5
#define MTT_SIZE	8
#define MTT_PRESENT	1
#define INDEX_MASK	0xffffff	/* queue indexes and QP numbers have 24 bits */
#define EVENT_TYPES	64
#define COUNTER_SETS	256
#define ADDRESS_ENTRIES	128		/* in a port's MAC, VLAN and RoCE tables */
#define END_OF_LIST	0x100		/* in the place of a scatter entry's key */
#define VLAN_FILTER_SIZE 512
#define SYNDROMES	(WC_REMOTE_ABORTED + 1)

enum mlx4_status {
	STATUS_OK		= 0x00,
	STATUS_INTERNAL_ERROR	= 0x01,
	STATUS_BAD_OPCODE	= 0x02,
	STATUS_BAD_PARAMETER	= 0x03,
	STATUS_BAD_SYSTEM_STATE	= 0x04,
	STATUS_BAD_RESOURCE	= 0x05,
	STATUS_EXCEEDS_LIMIT	= 0x08,
	STATUS_BAD_OBJECT_STATE	= 0x09,
	STATUS_BAD_INDEX	= 0x0a,
	STATUS_ICM_ERROR	= 0x0c,
	STATUS_BAD_QP_STATE	= 0x10,
	STATUS_WINDOWS_BOUND	= 0x21,
	STATUS_BAD_PACKET	= 0x30,
	STATUS_BAD_SIZE		= 0x40,
};

/* Beside those of enum engine_event. */
enum mlx4_event {
	EVENT_PORT_CHANGE	= 0x09,
	EVENT_COMMAND		= 0x0a,
	EVENT_EQ_OVERFLOW	= 0x0f,
	EVENT_COMM_CHANNEL	= 0x18,
	EVENT_OP_REQUIRED	= 0x1a,
	EVENT_FLR		= 0x1c,
	EVENT_PORT_MANAGEMENT	= 0x1d,
};

/* One bit each, so that a command can name those in which it is allowed. */
enum mlx4_stage {
	STAGE_BOOT	= 1,	/* until RUN_FW */
	STAGE_RUNNING	= 2,	/* until INIT_HCA */
	STAGE_OPEN	= 4,
};

enum icm_table_id {
	TABLE_QPC,
	TABLE_ALTC,
	TABLE_AUXC,
	TABLE_RDMARC,
	TABLE_SRQC,
	TABLE_CQC,
	TABLE_EQC,
	TABLE_DMPT,
	TABLE_MCG,
	TABLE_CMPT,
	TABLE_MTT,
	TABLE_COUNT,
};

struct icm_table {
	const char *name;
	u64 base;
	u64 entry_size;
	u64 count;
	u64 reserved;		/* the first entries are firmware's own */
};

enum context_kind {
	CONTEXT_QP,
	CONTEXT_SRQ,
	CONTEXT_CQ,
	CONTEXT_EQ,
	CONTEXT_MPT,
	CONTEXT_MCG,
};

/* The physical function, or a virtual one. They share all else: one firmware serves them. */
struct function {
	struct mlx4 *hca;
	struct card *card;
	struct table eqs;
	struct mkey reserved_lkey;
	u32 cq_doorbell;	/* its first half, until the second comes */

	/* A virtual function's. */
	u32 request;		/* the channel's two words */
	u32 reply;
	bool unreported;	/* it has written a request since the last event */
	bool reset_toggle;
	bool resetting;		/* from the FLR event until INFORM_FLR_DONE */
	u64 requests;
	u64 reset_requests;
	u64 blocked_frames;
};

/* A function's memory as a run of MTT entries describes it. */
struct mtt_buffer {
	struct function *function;
	u64 mtt_offset;		/* in bytes, from the start of the table */
	u64 entries;
	unsigned int page_shift;
	u64 first_byte;		/* within the first page */
};

/* What the driver has set on an Ethernet port. */
struct ethernet_port {
	u8 macs[ADDRESS_ENTRIES][mac_entry_SIZE];
	u8 vlans[ADDRESS_ENTRIES][vlan_entry_SIZE];
	bool roce_v2;
	bool filters_vlans;
	u8 vlan_filter[VLAN_FILTER_SIZE];
	bool filters_multicast;
	GHashTable *multicast_filter;
	u8 *default_groups[2];		/* MCG entries for frames that match none; by is_unicast */
	u16 user_mtu;
	u64 user_mac;
	bool bmc_joined;
	u32 bmc_frames;
	u32 no_buffer;
	u32 chosen_modes;		/* 0 for all */
	u8 cleared_stats[2][ethernet_stats_SIZE];	/* traffic, and pauses */
};

struct mlx4_port {
	u8 caps[port_cap_SIZE];
	enum link_layer protocol;	/* as the driver set it; the cable has its own */
	bool open;
	bool was_opened;		/* since INIT_HCA */
	u32 failures[2][SYNDROMES];	/* completions, by is_send and status */
	struct ethernet_port ethernet;
};

struct mlx4 {
	struct card *card;
	struct engine engine;
	struct function physical;
	bool has_virtuals;		/* whether or not the driver enables them */

	/* From the profile. */
	u8 fw[fw_SIZE];
	u8 caps[dev_cap_SIZE];		/* masked */
	u8 func[func_SIZE];
	u32 clock_mhz;

	u32 resets_asked;
	bool owned;			/* the ownership semaphore, which outlasts a chip reset */

	/* A chip reset zeroes these. */
	struct {
		u8 hcr[hcr_SIZE];
		bool toggle;
		bool semaphore;
		int64_t semaphore_taken_at;
		int64_t ready_at;
		u32 error_syndrome;
		u32 gateway_address;
		bool small_pages;
	} chip;
	enum mlx4_stage stage;
	u64 ignored_doorbells;

	/* Lent memory. */
	GArray *firmware_area;
	GArray *aux_area;
	u64 icm_size;
	GHashTable *icm;
	u64 icm_mappings;

	/* From INIT_HCA to CLOSE_HCA. */
	u8 setup[init_hca_SIZE];
	struct icm_table tables[TABLE_COUNT];
	struct table qps;		/* by table index: a QP number has spare high bits */
	struct table mpts;
	struct table released_mpts;
	struct table mcgs;
	struct mlx4_eq *event_queues[EVENT_TYPES];
	u32 special_qps;
	struct mlx4_port ports[ENGINE_MAX_PORTS];
	struct transport_counters counter_sets[COUNTER_SETS];
	u32 cq_overruns;
	bool channel_online;
	bool channel_armed;
	struct {
		bool started;
		GQueue requests;
		bool fetched;		/* the first of them */
		u16 last_token;
		u32 refused;
	} bmc;
};

/* One command, from the moment the HCR is read until it is answered. */
struct call {
	struct pending pending;
	struct mlx4 *hca;
	struct function *function;	/* for which the driver issues it */
	const char *name;
	u16 opcode;
	u8 op_modifier;
	u32 in_modifier;
	u64 in_param;
	u64 out_mailbox;
	u16 token;
	bool by_event;
	bool holds_hcr;		/* the go bit is still set for it */
	u64 out_param;		/* a handler sets it to answer without a mailbox */
	enum mlx4_status status;
	bool never_answered;
	u8 in[MAILBOX_SIZE];
	u8 out[MAILBOX_SIZE];
};

struct mlx4_qp {
	struct qp qp;
	u8 context[qpc_SIZE];
	struct mtt_buffer buffer;
	struct {
		u64 offset;
		u32 count;
		u32 stride;
	} sq, rq;
	u32 uar;
	u64 doorbell_record;
	bool raw;		/* software builds its headers */
	u8 *rss;		/* its first context, if it only spreads frames over other QPs */
	bool rung;		/* since the send queue was last found empty */
};

struct mlx4_srq {
	struct srq srq;
	u8 context[srqc_SIZE];
	struct mtt_buffer buffer;
	u32 count;
	u32 stride;
	u32 head;
	bool was_blank;		/* each scatter list began with the key that ends one */
};

static inline struct mlx4 *mlx4_of(struct engine *engine)
{
	return container_of(engine, struct mlx4, engine);
}

static inline bool is_ethernet(const struct mlx4 *hca, unsigned int port)
{
	return hca->ports[port - 1].protocol == LINK_ETHERNET;
}

/* 2^@log, held below overflow, because a profile may give any exponent. */
static inline u64 power_of_two(u64 log)
{
	return BIT_ULL(MIN(log, 62));
}

/*
 * command.c. A handler, and each helper that takes a call, returns false once
 * it has set the call's status: by refuse() for a violation, else by decline().
 */
void mlx4_run_command(struct call *call);
/* "UNKNOWN" if there is no such opcode. */
const char *mlx4_command_name(u16 opcode);
bool mlx4_knows_command(const char *name);
__printf(3, 4) bool refuse(struct call *call, enum mlx4_status status, const char *format, ...);
bool decline(struct call *call, enum mlx4_status status);
bool require_range(struct call *call, const char *what, u64 value, u64 least, u64 most);
/* If the driver asks for a feature, the card must have it. */
bool require_feature(struct call *call, const char *what, bool asked, bool present);

/* hcr.c. @offset is from the start of the register. */
void mlx4_write_hcr(struct mlx4 *hca, unsigned int offset, u32 value);

/* registers.c */
void mlx4_bar_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t size);
void mlx4_bar_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t size);
void mlx4_write_doorbell(struct function *function, u64 offset, u32 value);
u32 mlx4_config_read(struct card *card, unsigned int offset);
void mlx4_config_write(struct card *card, unsigned int offset, u32 value);
u64 mlx4_clock(const struct mlx4 *hca);

/* caps.c */
void mlx4_declare_keys(struct profile *profile);
void mlx4_load_caps(struct mlx4 *hca);
void mlx4_load_port_caps(struct mlx4 *hca, const struct port *port, u8 *page);
void mlx4_list_hidden(struct card *card, struct hidden *hidden);
void mlx4_add_pages(struct card *card, struct json_object *pages);
bool mlx4_query_fw(struct call *call);
bool mlx4_query_dev_cap(struct call *call);
bool mlx4_query_adapter(struct call *call);
bool mlx4_set_stat_cfg(struct call *call);

/* icm.c */
void mlx4_icm_init(struct mlx4 *hca);
void mlx4_icm_forget(struct mlx4 *hca);
u64 mlx4_lent_pages(const struct mlx4 *hca);
bool mlx4_has_aux(const struct mlx4 *hca);
u64 mlx4_icm_limit(const struct mlx4 *hca);
bool mlx4_icm_hold(struct call *call, const char *what, u64 address, u64 size);
void mlx4_icm_drop(struct mlx4 *hca, u64 address, u64 size);
void mlx4_icm_drop_all(struct mlx4 *hca);
u64 mlx4_icm_mapping(const struct mlx4 *hca, u64 address);
bool mlx4_icm_read(struct mlx4 *hca, u64 address, void *data, size_t size);
bool mlx4_icm_write(struct mlx4 *hca, u64 address, const void *data, size_t size);
bool mlx4_map_fa(struct call *call);
bool mlx4_unmap_fa(struct call *call);
bool mlx4_run_fw(struct call *call);
bool mlx4_set_icm_size(struct call *call);
bool mlx4_map_icm_aux(struct call *call);
bool mlx4_unmap_icm_aux(struct call *call);
bool mlx4_map_icm(struct call *call);
bool mlx4_unmap_icm(struct call *call);

/* tables.c */
bool mlx4_lay_out_tables(struct call *call);
bool mlx4_hold_context(struct call *call, enum context_kind kind, u64 index);
void mlx4_drop_context(struct mlx4 *hca, enum context_kind kind, u64 index);
bool mlx4_check_context(struct call *call, enum context_kind kind, u64 index);
bool mlx4_uses_system_eqs(const struct mlx4 *hca);

/* hca.c */
bool mlx4_init_hca(struct call *call);
bool mlx4_query_hca(struct call *call);
bool mlx4_close_hca(struct call *call);
void mlx4_close(struct mlx4 *hca);
void *mlx4_find_object(struct call *call, const struct table *table, u32 number);
bool mlx4_check_unused(struct call *call, const struct table *table, u32 number);
/* Checks @pd, and makes it that of the call's function. */
bool mlx4_take_pd(struct call *call, u32 *pd);
bool mlx4_check_uar(struct call *call, u32 uar);
bool mlx4_check_doorbell_record(struct call *call, u64 address, unsigned int size);
u32 mlx4_read_doorbell_record(struct function *function, u64 address);

/* mtt.c */
bool mlx4_hold_mtts(struct call *call, const struct mtt_buffer *buffer);
bool mlx4_hold_queue(struct call *call, struct mtt_buffer *buffer, u64 size);
void mlx4_drop_mtts(struct mlx4 *hca, const struct mtt_buffer *buffer);
bool mlx4_locate(struct mlx4 *hca, const struct mtt_buffer *buffer, u64 offset,
		 struct extent *extent);
bool mlx4_read_queue(struct mlx4 *hca, const struct mtt_buffer *buffer, u64 offset, void *data,
		     size_t size);

/* ring.c: what event and completion queues share. */
#define RING_ENTRY_SIZE 32

struct ring {
	struct mtt_buffer buffer;
	u32 count;
	u32 stride;
	u32 entry_offset;	/* of the 32 bytes that matter, within a stride */
};

bool mlx4_hold_ring(struct call *call, struct ring *ring, u32 log_count, bool wide,
		    unsigned int log_stride);
void mlx4_clear_ring(struct mlx4 *hca, const struct ring *ring, u32 producer);
bool mlx4_ring_is_clear(struct mlx4 *hca, const struct ring *ring);
void mlx4_write_ring(struct mlx4 *hca, const struct ring *ring, u32 index, u8 *entry);

/* eq.c */
struct mlx4_eq {
	struct ring ring;
	u8 context[eqc_SIZE];
	u32 producer;
	u32 consumer;
	u32 cqs;
	u32 index;		/* in the EQC table */
	bool armed;
	bool overflowed;
};

bool mlx4_sw2hw_eq(struct call *call);
bool mlx4_hw2sw_eq(struct call *call);
bool mlx4_query_eq(struct call *call);
bool mlx4_map_eq(struct call *call);
bool mlx4_gen_eqe(struct call *call);
bool mlx4_eq_doorbell(struct function *function, u32 eqn, u32 value);
void mlx4_post_event(struct mlx4 *hca, struct mlx4_eq *eq, u8 *eqe);
void mlx4_raise_event(struct mlx4 *hca, unsigned int type, u8 *eqe);
void mlx4_raise_object_event(struct mlx4 *hca, unsigned int type, u32 number);
bool mlx4_post_stray_event(struct card *card, const struct stray_event *event);

/* cq.c */
bool mlx4_sw2hw_cq(struct call *call);
bool mlx4_hw2sw_cq(struct call *call);
bool mlx4_query_cq(struct call *call);
bool mlx4_resize_cq(struct call *call);
bool mlx4_moderate_cq(struct call *call);
struct cq *mlx4_find_own_cq(struct call *call, u32 cqn);
bool mlx4_cq_doorbell(struct function *function, u32 uar, const u8 *doorbell);
const struct function *mlx4_cq_owner(const void *cq);
void mlx4_free_cq(void *object, void *data);
void mlx4_write_cqe(struct cq *cq, const struct completion *completion);
u32 mlx4_cq_consumer(struct cq *cq);
void mlx4_cq_event(struct cq *cq, enum engine_event event);

/* srq.c */
bool mlx4_sw2hw_srq(struct call *call);
bool mlx4_hw2sw_srq(struct call *call);
bool mlx4_query_srq(struct call *call);
bool mlx4_arm_srq(struct call *call);
void mlx4_free_srq(void *object, void *data);
u32 mlx4_srq_available(struct srq *srq);
void mlx4_srq_event(struct srq *srq, enum engine_event event);

/* mpt.c */
const char *mlx4_mpt_variant(const struct call *call);
bool mlx4_sw2hw_mpt(struct call *call);
bool mlx4_hw2sw_mpt(struct call *call);
bool mlx4_query_mpt(struct call *call);
bool mlx4_sync_tpt(struct call *call);
const struct function *mlx4_mpt_owner(const void *mpt);
void mlx4_free_mpts(struct mlx4 *hca);
bool mlx4_translate(struct engine *engine, struct mkey *mkey, u64 offset, struct extent *extent);
enum wc_status mlx4_fast_register(struct qp *qp, const u8 *segment);
enum wc_status mlx4_bind_window(struct qp *qp, const u8 *segment);

/* qp.c */
const char *mlx4_qp_variant(const struct call *call);
const char *mlx4_qp_kind(const struct mlx4_qp *qp);
bool mlx4_create_qp(struct call *call);
bool mlx4_modify_qp(struct call *call);
bool mlx4_update_qp(struct call *call);
bool mlx4_reset_qp(struct call *call);
bool mlx4_query_qp(struct call *call);
bool mlx4_conf_special_qp(struct call *call);
void mlx4_free_qp(void *object, void *data);
bool mlx4_send_doorbell(struct function *function, u32 uar, u32 qpn);
void mlx4_qp_event(struct qp *qp, enum engine_event event);

/* qp_context.c */
bool mlx4_merge_context(struct call *call, struct mlx4_qp *qp, enum qp_state to);
bool mlx4_patch_context(struct call *call, struct mlx4_qp *qp);
void mlx4_describe_qp(const struct mlx4_qp *qp, u8 *context);
void mlx4_take_alternate_path(u8 *context);

/* send.c and receive.c */
bool mlx4_fetch_send(struct qp *qp, struct send_wr *wr);
enum wc_status mlx4_run_local(struct qp *qp, const struct send_wr *wr);
bool mlx4_fetch_recv(struct qp *qp, struct recv_wr *wr);
void mlx4_fetch_srq(struct srq *srq, struct recv_wr *wr);

static inline struct sge mlx4_data_segment(const u8 *segment)
{
	/* The length has 31 bits, and 0 stands for the one that does not fit. */
	return (struct sge) {
		.address = GET(data, segment, address),
		.length = GET(data, segment, length) ?: BIT(31),
		.key = GET(data, segment, key),
	};
}

/* mcg.c */
#define PROTOCOL_INFINIBAND	0
#define PROTOCOL_ETHERNET	1

static inline const u8 *mcg_member(const u8 *entry, u32 number)
{
	return entry + mcg_SIZE + number * mcg_member_SIZE;
}

bool mlx4_read_mcg(struct call *call);
bool mlx4_write_mcg(struct call *call);
bool mlx4_write_default_mcg(struct call *call);
void mlx4_mac_mgid(u8 *mgid, unsigned int port, u64 mac);
const u8 *mlx4_find_mac_group(const struct mlx4 *hca, unsigned int port, u64 mac);
unsigned int mlx4_count_mac_groups(struct mlx4 *hca);
bool mlx4_mgid_hash(struct call *call);

/* port.c */
struct mlx4_port *mlx4_port(const struct port *port);
struct port *mlx4_find_port(struct call *call, unsigned int number);
bool mlx4_choose_protocol(struct call *call, struct port *port, enum link_layer protocol);
void mlx4_reset_ports(struct mlx4 *hca);
unsigned int mlx4_close_ports(struct mlx4 *hca);
void mlx4_describe_port(struct mlx4 *hca, const struct port *port, u8 *page);
void mlx4_port_changed(struct port *port, enum port_change change, unsigned int block);
bool mlx4_query_port(struct call *call);
bool mlx4_query_port_id(struct call *call);
bool mlx4_sense_port(struct call *call);
bool mlx4_set_ib_port(struct call *call);
bool mlx4_init_port(struct call *call);
bool mlx4_close_port(struct call *call);
bool mlx4_mad_ifc(struct call *call);
bool mlx4_mad_demux(struct call *call);
bool mlx4_set_node(struct call *call);

/* bmc.c */
void mlx4_bmc_start(struct mlx4 *hca);
void mlx4_bmc_stop(struct mlx4 *hca);
void mlx4_bmc_follow_link(struct mlx4 *hca, const struct port *port, bool up);
void mlx4_bmc_status(struct mlx4 *hca, struct json_object *status);
bool mlx4_is_bmc_qp(const struct mlx4 *hca, u32 qpn);
bool mlx4_get_op_req(struct call *call);
bool mlx4_acknowledge_op_req(struct call *call);

/* counters.c */
bool mlx4_query_if_stat(struct call *call);
bool mlx4_diag_rprt(struct call *call);

#endif
