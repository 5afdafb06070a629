// SPDX-License-Identifier: GPL-2.0
/*
 * Page faults, in the transport scheme: an event names the WQE that met an absent
 * page, or the range that a peer asked for, and PAGE_FAULT_RESUME answers it.
 */
#include "command.h"
#include "eq.h"
#include "qp.h"

#define LAST_TOKEN 0xffffff

/* The two subtypes of the event, in the manner of mlx5_ifc.h. */
struct mlx5_ifc_wqe_fault_bits {
	u8 reserved_at_0[256], bytes_committed[32], reserved_at_120[16], wqe_index[16];
	u8 reserved_at_140[16], packet_length[16], token[32], reserved_at_180[64];
	u8 type[8], wq_number[24];
};

struct mlx5_ifc_rdma_fault_bits {
	u8 reserved_at_0[256], bytes_committed[32], r_key[32];
	u8 reserved_at_140[16], packet_length[16], rdma_op_len[32], rdma_va[64];
	u8 type[8], token[24];
};

enum fault_subtype {
	SUBTYPE_WQE,
	SUBTYPE_RDMA,
};

/* With none of these bits, the fault is in an SRQ's WQE. */
enum fault_type {
	TYPE_REQUESTER	= BIT(0),
	TYPE_WRITE	= BIT(1),	/* the card was writing to memory */
	TYPE_RDMA	= BIT(2),
};

struct open_fault {
	u32 qpn;
	u32 wq_number;			/* as its answer must give it */
	u8 type;
};

static const u8 *transport_caps(const struct hca_qp *qp)
{
	const u8 *page = qp->object.hca->caps.shown.current[PAGE_ODP];

	switch (QPC(qp, st)) {
	case MLX5_QPC_ST_RC:
		return IFC_AT(odp_scheme_cap, page, rc_odp_caps);
	case MLX5_QPC_ST_UC:
		return IFC_AT(odp_scheme_cap, page, uc_odp_caps);
	case MLX5_QPC_ST_UD:
		return IFC_AT(odp_scheme_cap, page, ud_odp_caps);
	case MLX5_QPC_ST_XRC:
		return IFC_AT(odp_scheme_cap, page, xrc_odp_caps);
	case MLX5_QPC_ST_DCI:
	case ST_DCT:
		return IFC_AT(odp_scheme_cap, page, dc_odp_caps);
	default:
		return NULL;
	}
}

#define OFFERS(caps, name) IFC_GET(odp_per_transport_service_cap, caps, name)

static bool is_offered(const struct hca_qp *qp, const struct page_fault *fault)
{
	const u8 *caps = transport_caps(qp);

	if (!caps || !CAP(qp->object.hca, pg))
		return false;

	switch (fault->opcode) {
	case WR_WRITE:
	case WR_WRITE_IMM:
		return OFFERS(caps, write);
	case WR_READ:
		return OFFERS(caps, read);
	case WR_COMPARE_SWAP ... WR_MASKED_FETCH_ADD:
		return OFFERS(caps, atomic);
	default:
		if (fault->requester)
			return OFFERS(caps, send);
		return fault->srq ? OFFERS(caps, srq_receive) : OFFERS(caps, receive);
	}
}

static u8 type_of(const struct page_fault *fault)
{
	bool fetches = fault->opcode >= WR_READ && fault->opcode <= WR_MASKED_FETCH_ADD;

	if (fault->requester)
		return TYPE_REQUESTER | (fetches ? TYPE_WRITE : 0);
	if (fault->opcode == WR_SEND)
		return fault->srq ? 0 : TYPE_WRITE;
	return TYPE_RDMA | (fault->opcode == WR_READ ? 0 : TYPE_WRITE);
}

static void describe_wqe(const struct page_fault *fault, const struct open_fault *open, u32 token,
			 u8 *eqe)
{
	eqe[EQE_SUBTYPE] = SUBTYPE_WQE;
	IFC_SET(wqe_fault, eqe, bytes_committed, fault->committed);
	IFC_SET(wqe_fault, eqe, wqe_index, fault->index);
	IFC_SET(wqe_fault, eqe, packet_length, fault->packet_length);
	IFC_SET(wqe_fault, eqe, token, token);
	IFC_SET(wqe_fault, eqe, type, open->type);
	IFC_SET(wqe_fault, eqe, wq_number, open->wq_number);
}

static void describe_rdma(const struct page_fault *fault, u8 type, u32 token, u8 *eqe)
{
	eqe[EQE_SUBTYPE] = SUBTYPE_RDMA;
	IFC_SET(rdma_fault, eqe, bytes_committed, fault->committed);
	IFC_SET(rdma_fault, eqe, r_key, fault->target.key);
	IFC_SET(rdma_fault, eqe, packet_length, fault->packet_length);
	IFC_SET(rdma_fault, eqe, rdma_op_len, fault->target.length);
	IFC_SET(rdma_fault, eqe, rdma_va, fault->target.address);
	IFC_SET(rdma_fault, eqe, type, type);
	IFC_SET(rdma_fault, eqe, token, token);
}

u32 mlx5_page_fault(struct qp *qp, const struct page_fault *fault)
{
	struct hca *hca = to_hca_qp(qp)->object.hca;
	struct hca_eq *eq = hca->event_queues[HCA_EVENT_PAGE_FAULT];
	u8 eqe[EQE_SIZE] = { [EQE_TYPE] = HCA_EVENT_PAGE_FAULT };
	struct open_fault open = { qp->qpn, .type = type_of(fault) };
	u32 token;

	if (!eq || !is_offered(to_hca_qp(qp), fault))
		return 0;

	token = hca->paging.raised++ % LAST_TOKEN + 1;
	if (open.type & TYPE_RDMA) {
		open.wq_number = token;
		describe_rdma(fault, open.type, token, eqe);
	} else {
		open.wq_number = fault->srq ? fault->srq->srqn : qp->qpn;
		describe_wqe(fault, &open, token, eqe);
	}
	g_hash_table_insert(hca->paging.open, GUINT_TO_POINTER(token),
			    g_memdup2(&open, sizeof(open)));
	mlx5_eq_post(eq, eqe);
	return token;
}

#define ANSWER(command, name) \
	IFC_GET(trans_page_fault_info, IFC_AT(page_fault_resume_in, (command)->in, page_fault_info), name)

/* A fault stays open when its QP goes, since the driver cannot know that it is too late. */
static bool page_fault_resume(struct command *command)
{
	struct paging *paging = &command->hca->paging;
	u32 token = ANSWER(command, fault_token);
	const struct open_fault *open = g_hash_table_lookup(paging->open, GUINT_TO_POINTER(token));
	struct qp *qp;

	if (!open)
		return paging->strays ||
		       mlx5_refuse(command, BAD_RESOURCE, "no page fault %#x is open", token);
	if (ANSWER(command, page_fault_type) != open->type ||
	    ANSWER(command, wq_number) != open->wq_number)
		return mlx5_refuse(command, BAD_PARAMETER,
				   "page fault %#x has the type %u and the wq_number %#x", token,
				   open->type, open->wq_number);

	qp = qp_find(&command->hca->engine, open->qpn);
	g_hash_table_remove(paging->open, GUINT_TO_POINTER(token));
	if (qp)
		qp_resume(qp, token, ANSWER(command, error));
	return true;
}

void mlx5_paging_start(struct hca *hca)
{
	hca->paging.open = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	hca->paging.strays = false;
}

void mlx5_paging_stop(struct hca *hca)
{
	g_clear_pointer(&hca->paging.open, g_hash_table_unref);
}

const struct command_type mlx5_page_fault_commands[] = {
	{ COMMAND(PAGE_FAULT_RESUME, page_fault_resume, page_fault_resume), .needs = CAP_FIELD(pg) },
	{ }
};
