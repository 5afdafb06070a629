// SPDX-License-Identifier: GPL-2.0
/* A function as commands name it, and what is its own: its memory, its EQs and its PDs. */
#include "pci/pci.h"
#include "sriov.h"

/* The doorbells of the EQs before it would lie in the channel's page, or the next. */
#define VF_FIRST_EQ		8
#define VF_RESERVED_UARS	2
#define ACCESS_UNIT		256

struct function *mlx4_function(struct mlx4 *hca, u64 number)
{
	const GPtrArray *virtuals = hca->card->virtuals;

	if (number > virtuals->len)
		return NULL;
	return number ? ((struct card *)virtuals->pdata[number - 1])->firmware : &hca->physical;
}

struct function *mlx4_find_function(struct call *call, u64 number)
{
	if (!require_range(call, "the function", number, 0, call->hca->card->virtuals->len))
		return NULL;
	return mlx4_function(call->hca, number);
}

struct function *mlx4_find_virtual(struct call *call, u64 number)
{
	if (!require_feature(call, "virtual functions", true, call->hca->has_virtuals) ||
	    !require_range(call, "the function", number, 1, call->hca->card->virtuals->len))
		return NULL;
	return mlx4_function(call->hca, number);
}

bool mlx4_is_gone(const struct function *function)
{
	const struct card *card = function->card;

	return is_virtual(function) &&
	       (function->resetting || !pci_vf_enabled(card) || !pci_is_bus_master(card));
}

bool mlx4_require_present(struct call *call, const struct function *function)
{
	return !mlx4_is_gone(function) || decline(call, STATUS_INTERNAL_ERROR);
}

/* One more than the function's number, so that 0 is a PD as a driver gives it. */
u32 mlx4_pd_mark(const struct function *function)
{
	return function->hca->has_virtuals ? (function->card->function + 1) << PD_MARK_SHIFT : 0;
}

/* Each function numbers its own EQs. In the table, a virtual one's follow those before it. */
bool mlx4_place_eq(struct call *call, u32 *index)
{
	const struct function *function = call->function;
	u32 physical_eqs = GET(func, call->hca->func, max_eq);
	u32 eqn = call->in_modifier;
	bool allowed;

	if (is_virtual(function)) {
		allowed = eqn - VF_FIRST_EQ < VF_EQS;
		*index = physical_eqs + (function->card->function - 1) * VF_EQS + eqn - VF_FIRST_EQ;
	} else {
		allowed = !mlx4_uses_system_eqs(call->hca) || eqn < physical_eqs;
		*index = eqn;
	}
	return allowed || refuse(call, STATUS_BAD_INDEX, "QUERY_FUNC allows no such EQ");
}

size_t mlx4_count_eqs(struct mlx4 *hca)
{
	size_t count = 0;

	for_each_function(function, hca)
		count += table_count(&function->eqs);
	return count;
}

bool mlx4_query_func(struct call *call)
{
	if (!require_feature(call, "system EQs", true, CAP(call->hca, num_sys_eqs)) ||
	    !mlx4_find_function(call, call->in_modifier))
		return false;

	memcpy(call->out, call->hca->func, func_SIZE);
	if (call->in_modifier) {
		PUT(func, call->out, reserved_eqs, VF_FIRST_EQ);
		PUT(func, call->out, max_eq, VF_FIRST_EQ + VF_EQS);
		PUT(func, call->out, reserved_uars, VF_RESERVED_UARS);
	}
	return true;
}

/* A virtual function chooses its addresses, so a bad one there is no fault of the driver. */
static bool copy(struct call *call, u64 parameter, bool write)
{
	const struct function *function = mlx4_function(call->hca, parameter % MAILBOX_SIZE);
	u64 address = parameter - parameter % MAILBOX_SIZE;
	struct card *card = function->card;
	u32 size = call->in_modifier;

	if (mlx4_is_gone(function) || (is_virtual(function) && !dma_reachable(card, address, size)))
		return decline(call, STATUS_INTERNAL_ERROR);
	return (write ? dma_write(card, address, call->in, size, call->name) :
			dma_read(card, address, call->in, size, call->name)) ||
	       decline(call, STATUS_INTERNAL_ERROR);
}

/* Copies from the input parameter to the output one. Each is a page, plus a function's number. */
bool mlx4_access_mem(struct call *call)
{
	u64 from = call->in_param % MAILBOX_SIZE, to = call->out_mailbox % MAILBOX_SIZE;

	if (from && to)
		return refuse(call, STATUS_BAD_PARAMETER, "neither end is the physical function's page");
	if (call->in_modifier % ACCESS_UNIT)
		return refuse(call, STATUS_BAD_PARAMETER, "the size is no multiple of %d", ACCESS_UNIT);
	/* Linux passes its own commands this way too. */
	return require_feature(call, "virtual functions", true, call->hca->has_virtuals) &&
	       mlx4_find_function(call, from | to) &&
	       require_range(call, "the size", call->in_modifier, ACCESS_UNIT, MAILBOX_SIZE) &&
	       copy(call, call->in_param, false) && copy(call, call->out_mailbox, true);
}
