// SPDX-License-Identifier: GPL-2.0
/*
 * Umems: lists of pages that the kernel has pinned for a process, which then places
 * its queues and doorbell records by a umem's number and an offset.
 */
#include "mkey.h"
#include "pci/dma.h"
#include "uctx.h"

#define LARGEST_LOG_PAGE_SIZE 31

struct umem {
	struct object object;
	u64 *pages;
	unsigned int page_shift;
	u64 start;			/* in the first page */
	u64 size;			/* from there to the end of the last */
	bool writable;
};

/* Where a command names its umems, in bits. mlx5_ifc.h has some of the places as reserved. */
struct places {
	u16 opcode;
	u32 ring_valid, ring_id, ring_offset;
	u32 record_valid, record_id;	/* 0 if it gives no record */
};

#define AT(command, path) IFC_BIT(command##_in, path)
#define OF_CQ(op, command, ...) {							\
	MLX5_CMD_OP_##op, AT(command, cq_umem_valid), AT(command, cq_umem_valid) - 32,	\
	AT(command, cq_umem_valid) - 96, __VA_ARGS__ }
#define OF_WQ(op, command) {								\
	MLX5_CMD_OP_##op, AT(command, ctx.wq.wq_umem_valid),				\
	AT(command, ctx.wq.wq_umem_id), AT(command, ctx.wq.wq_umem_offset),		\
	AT(command, ctx.wq.dbr_umem_valid), AT(command, ctx.wq.dbr_umem_id) }

static const struct places all_places[] = {
	OF_CQ(CREATE_CQ, create_cq, AT(create_cq, cq_context.dbr_umem_valid),
	      AT(create_cq, cq_context) + 32),
	OF_CQ(MODIFY_CQ, modify_cq),
	{ MLX5_CMD_OP_CREATE_QP, AT(create_qp, wq_umem_valid), AT(create_qp, wq_umem_id),
	  AT(create_qp, wq_umem_offset), AT(create_qp, qpc.dbr_umem_valid),
	  AT(create_qp, wq_umem_offset) - 32 },
	OF_WQ(CREATE_RMP, create_rmp), OF_WQ(CREATE_SQ, create_sq), OF_WQ(CREATE_RQ, create_rq),
};

static const struct places *places_of(const struct command *command)
{
	for (size_t i = 0; i < ARRAY_SIZE(all_places); i++) {
		if (all_places[i].opcode == command->type->opcode)
			return &all_places[i];
	}
	return NULL;
}

enum buffer_source mlx5_buffer_source(const struct command *command)
{
	const struct places *places = places_of(command);
	bool ring;

	if (!places)
		return NO_BUFFERS;
	ring = get_bits(command->in, places->ring_valid, 1);
	if (places->record_valid && ring != get_bits(command->in, places->record_valid, 1))
		return BY_BOTH;
	return ring ? BY_UMEM : BY_BUS_ADDRESS;
}

static struct umem *find_room(struct command *command, u32 id_bit, u64 offset, u64 size,
			      u64 alignment)
{
	struct umem *umem = mlx5_named(command, &mlx5_umem_type, get_bits(command->in, id_bit, 32));

	if (!umem)
		return NULL;
	if (offset <= umem->size && size <= umem->size - offset && !((umem->start + offset) % alignment))
		return umem;
	mlx5_refuse(command, BAD_PARAMETER,
		    "%lu bytes at %#lx are not within umem %#x, or are not aligned to %lu",
		    size, offset, umem->object.id, alignment);
	return NULL;
}

bool mlx5_ring_from_umem(struct command *command, struct ring *ring, u64 size, bool written)
{
	const struct places *places = places_of(command);
	u64 offset = get_bits(command->in, places->ring_offset, 64);
	struct umem *umem = find_room(command, places->ring_id, offset, size, WQEBB_SIZE);

	if (!umem)
		return false;
	if (written && !umem->writable)
		return mlx5_refuse(command, BAD_PARAMETER, "umem %#x cannot be written",
				   umem->object.id);
	*ring = (struct ring){
		umem->pages, umem->page_shift, umem->start + offset, mlx5_object_hold(&umem->object)
	};
	return true;
}

bool mlx5_record_from_umem(struct command *command, u64 *address)
{
	struct umem *umem = find_room(command, places_of(command)->record_id, *address, RECORD_SIZE,
				      RECORD_SIZE);

	if (!umem)
		return false;
	mlx5_object_depend(command->object, ROLE_RECORD, &umem->object);
	*address = mlx5_ring_address(&(struct ring){ umem->pages, umem->page_shift, umem->start },
				     *address);
	return true;
}

static bool load_pages(struct command *command, struct umem *umem, u64 count)
{
	const u8 *list = command->in + command->type->in_size;
	u64 page_size = BIT_ULL(umem->page_shift);

	umem->pages = g_new(u64, count);
	umem->writable = true;
	for (u64 i = 0; i < count; i++) {
		u64 mtt = get_be64(list + i * sizeof(u64)), page = mtt & ~(u64)MTT_PRESENT;

		/* A page may be larger than what is pinned of it, so one byte is tried. */
		if (page % page_size || !(mtt & MLX5_MTT_PERM_READ) ||
		    !dma_reachable(command->hca->card, page + (i ? 0 : umem->start), 1))
			return mlx5_refuse(command, BAD_PARAMETER,
					   "page %#lx is not aligned to %lu, readable and within reach",
					   mtt, page_size);
		umem->pages[i] = page;
		umem->writable &= !!(mtt & MLX5_MTT_PERM_WRITE);
	}
	return true;
}

static bool create_umem(struct command *command)
{
	struct umem *umem = container_of(command->object, struct umem, object);
	u64 count = IFC_GET(create_umem_in, command->in, umem.num_of_mtt);

	umem->page_shift = HCA_PAGE_SHIFT + IFC_GET(create_umem_in, command->in, umem.log_page_size);
	umem->start = IFC_GET(create_umem_in, command->in, umem.page_offset);
	umem->size = (count << umem->page_shift) - umem->start;
	return mlx5_supported(command, "umem_uid_0", !command->uid, CAP(command->hca, umem_uid_0)) &&
	       mlx5_supported(command, "ats", IFC_GET(create_umem_in, command->in, umem.ats),
			      CAP(command->hca, ats)) &&
	       mlx5_at_most(command, "the log of the page size", umem->page_shift,
			    LARGEST_LOG_PAGE_SIZE) &&
	       mlx5_at_most(command, "page_offset", umem->start, bits_max(umem->page_shift)) &&
	       mlx5_within(command, "num_of_mtt", count, 1, LONGEST_MESSAGE / sizeof(u64)) &&
	       mlx5_input_holds(command, command->type->in_size + count * sizeof(u64)) &&
	       load_pages(command, umem, count);
}

static u64 umem_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_umem);
}

static void release_umem(struct object *object)
{
	g_free(container_of(object, struct umem, object)->pages);
}

const struct object_type mlx5_umem_type = {
	"umem", OBJECT_UMEM, sizeof(struct umem), .first = 1, .end = BIT(24), .limit = umem_limit,
	.release = release_umem,
};

const struct command_type mlx5_umem_commands[] = {
	{ COMMAND(CREATE_UMEM, create_umem, create_umem), .creates = &mlx5_umem_type,
	  .needs = CAP_FIELD(log_max_umem), .log = mlx5_log_input },
	{ COMMAND(DESTROY_UMEM, destroy_umem, mlx5_destroy_object), .acts_on = &mlx5_umem_type },
	{ }
};
