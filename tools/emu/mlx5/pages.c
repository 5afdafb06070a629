// SPDX-License-Identifier: GPL-2.0
/*
 * The host memory that firmware lives in.
 *
 * It needs a few pages to boot and thousands for INIT_HCA. After that it asks
 * by event: for a first batch when the first queue or key is made, for more as
 * objects fill that, and to have them taken back as objects go.
 *
 * A virtual function's pages are all asked of its physical function's driver,
 * by event, and lie in that function's view of memory.
 */
#include "command.h"
#include "eq.h"
#include "fault/fault.h"
#include "pci/dma.h"

/* A ConnectX-4 Lx wanted 8,636 more pages with log_max_qp at 17 than at 14. */
#define INIT_BYTES_PER_QP	308
#define GROWTH_PAGES		1024
#define NOBODYS_PAGE		0x7ead00000000

/* These are signed on the wire, and a profile of bad firmware may make them negative. */
static int64_t boot_need(const struct hca *hca)
{
	return (int32_t)hca_setting(hca, "firmware.boot_pages");
}

static int64_t init_need(const struct hca *hca)
{
	u64 first = IFC_GET(cmd_hca_cap, hca->caps.profile.current[PAGE_GENERAL], log_max_qp);
	int64_t added_qps = CAP_POWER(hca, log_max_qp) - BIT_ULL(first);

	return (int32_t)hca_setting(hca, "firmware.init_pages") +
	       MAX(added_qps, 0) * INIT_BYTES_PER_QP / (int64_t)HCA_PAGE_SIZE;
}

bool mlx5_pages_booted(const struct hca *hca)
{
	return hca->pages.held->len >= boot_need(hca);
}

int64_t mlx5_pages_missing(const struct hca *hca)
{
	return MAX(boot_need(hca), 0) + init_need(hca) - hca->pages.held->len;
}

static int64_t pages_in_use(const struct hca *hca)
{
	return (hca->pages.used + HCA_PAGE_SIZE - 1) / HCA_PAGE_SIZE;
}

bool mlx5_pages_short(const struct hca *hca)
{
	return pages_in_use(hca) + mlx5_pages_missing(hca) > 0;
}

/* How many pages running firmware would like to gain, or below 0 to lose. */
static int64_t shortfall(const struct hca *hca)
{
	int64_t first_batch = hca_setting(hca, "firmware.runtime_pages");
	int64_t used = pages_in_use(hca), wanted, change;

	if (!hca->pages.grown)
		return 0;
	wanted = used <= first_batch ? first_batch : (used / GROWTH_PAGES + 1) * GROWTH_PAGES;
	change = wanted + mlx5_pages_missing(hca);

	/* A small surplus is kept, so that one object coming and going moves no pages. */
	if (change < 0 && change >= -GROWTH_PAGES && used > first_batch / 2)
		return 0;
	return change;
}

static bool awaits_init_pages(const struct hca *hca)
{
	for (unsigned int slot = 0; slot < HCA_MAX_COMMANDS; slot++) {
		const struct command *command = hca->queue.slots[slot];

		if (command && command->lacks_pages && command->type->opcode == MLX5_CMD_OP_INIT_HCA)
			return true;
	}
	return false;
}

/* The same for firmware in any phase, but for what a driver learns from QUERY_PAGES. */
static int64_t change_due(const struct hca *hca)
{
	int64_t held = hca->pages.held->len;

	if (!hca->card->physical)
		return hca->running ? shortfall(hca) : -held;
	if (!hca->managed.enabled)
		return -held;
	if (hca->pages.grown)
		return shortfall(hca);
	if (hca->running || awaits_init_pages(hca))
		return mlx5_pages_missing(hca);
	return MAX(boot_need(hca), 0) - held;
}

static void release_last(struct hca *hca, u32 count, u8 *list)
{
	GArray *held = hca->pages.held;

	for (u32 i = 0; i < count; i++) {
		u64 address = g_array_index(held, u64, held->len - 1 - i);

		dma_release(hca_physical(hca)->card, address, HCA_PAGE_SIZE, "a firmware page");
		if (list)
			put_be64(list + i * sizeof(u64), address);
	}
	g_array_set_size(held, held->len - count);
}

/* Not while pages may be on their way, which the driver would free with the rest. */
static bool may_release_all(const struct hca *hca)
{
	return hca->card->physical && !hca->managed.enabled && hca->pages.held->len &&
	       !hca->pages.asked_in_error && CAP(hca_physical(hca), release_all_pages);
}

void mlx5_pages_balance(struct hca *hca)
{
	if (hca->pages.asked || !hca_physical(hca)->event_queues[HCA_EVENT_PAGE_REQUEST])
		return;
	if (may_release_all(hca)) {
		release_last(hca, hca->pages.held->len, NULL);
		mlx5_pages_released_event(hca);
		return;
	}

	hca->pages.asked = CLAMP(change_due(hca), INT32_MIN, INT32_MAX);
	if (hca->pages.asked)
		mlx5_page_request_event(hca, hca->pages.asked);
}

static void forget_pages(struct hca *hca)
{
	hca->pages = (struct page_pool){ .held = g_array_set_size(hca->pages.held, 0) };
}

void mlx5_pages_drop(struct hca *hca)
{
	struct page_pool *pages = &hca->pages;

	if (!hca->card->physical) {
		dma_release_all(hca->card);
		forget_pages(hca);
		for_each_virtual(vf, hca)
			forget_pages(vf);
		return;
	}

	if (!hca->managed.enabled) {
		pages->asked_in_error += MAX(pages->asked, 0);
		pages->asked = 0;
	}
	mlx5_pages_balance(hca);
}

void mlx5_pages_report_leaks(struct hca *hca)
{
	if (hca->card->physical)
		return;

	card_leak(hca->card, "firmware pages", hca->pages.held->len);
	for_each_virtual(vf, hca) {
		g_autofree char *what = g_strdup_printf("firmware pages of function %u",
							vf->card->function);

		card_leak(hca->card, what, vf->pages.held->len);
	}
}

static bool query_pages(struct command *command)
{
	struct hca *hca = command->hca;
	int64_t count;

	if (!mlx5_names_itself(command) || !mlx5_within(command, "op_mod", command->op_mod, 1, 3))
		return false;
	if (hca->card->physical)
		return true;

	if (command->op_mod == MLX5_QUERY_PAGES_IN_OP_MOD_REGULAR_PAGES)
		count = shortfall(hca);
	else if (hca->running)
		count = 0;
	else if (command->op_mod == MLX5_QUERY_PAGES_IN_OP_MOD_BOOT_PAGES)
		count = hca->pages.held->len && mlx5_pages_booted(hca) ?
			0 : boot_need(hca) - hca->pages.held->len;
	else if (mlx5_pages_booted(hca))
		count = mlx5_pages_missing(hca);
	else
		return mlx5_refuse(command, BAD_SYSTEM_STATE, "the boot pages come first");

	if (count)
		hca->pages.asked = count;
	IFC_SET(query_pages_out, command->out, num_pages, count);
	return true;
}

static bool accept_pages(struct command *command, struct hca *hca, u32 count)
{
	const u8 *list = IFC_AT(manage_pages_in, command->in, pas);
	u64 due = MAX(hca->pages.asked, 0);

	if (!mlx5_input_holds(command, IFC_SIZE(manage_pages_in) + (u64)count * sizeof(u64)) ||
	    !mlx5_within(command, "the number of pages given", count, 1,
			 due + hca->pages.asked_in_error))
		return false;

	for (u32 i = 0; i < count; i++) {
		u64 address = get_be64(list + i * sizeof(u64));

		if (!dma_claim(command->hca->card, address, HCA_PAGE_SIZE, "a firmware page")) {
			release_last(hca, i, NULL);
			return mlx5_decline(command, BAD_PARAMETER);
		}
		g_array_append_val(hca->pages.held, address);
	}
	hca->pages.asked -= MIN(count, due);
	hca->pages.asked_in_error -= count - MIN(count, due);
	return true;
}

/* Lists @count pages, or misbehaves as a fault says. Returns the number that the reply claims. */
static u32 list_returned(struct hca *hca, u32 count, u8 *list)
{
	u8 *last = list + (count - 1) * sizeof(u64);

	switch (fault_page_return(hca_physical(hca)->card)) {
	case RETURN_NONE:
		return 0;
	case RETURN_FEW:
		release_last(hca, count / 2, list);
		return count / 2;
	case RETURN_DUPLICATE:
		release_last(hca, MAX(count - 1, 1), list);
		put_be64(last, get_be64(list));
		return count;
	case RETURN_UNKNOWN:
		release_last(hca, count - 1, list);
		put_be64(last, NOBODYS_PAGE);
		return count;
	case RETURN_EXCESS:
		release_last(hca, count, list);
		return INT32_MAX;
	default:
		release_last(hca, count, list);
		return count;
	}
}

static bool return_pages(struct command *command, struct hca *hca, u32 most)
{
	u32 count = MAX(-change_due(hca), 0);

	if (!mlx5_output_holds(command, IFC_SIZE(manage_pages_out) + (u64)most * sizeof(u64)))
		return false;

	/* Real firmware may have nothing to return at first, and a driver must ask again. */
	count = hca->pages.settling ? 0 : MIN(count, most);
	hca->pages.settling = false;
	hca->pages.asked = MAX(hca->pages.asked, 0);

	if (count)
		count = list_returned(hca, count, IFC_AT(manage_pages_out, command->out, pas));
	IFC_SET(manage_pages_out, command->out, output_num_entries, count);
	return true;
}

static bool manage_pages(struct command *command)
{
	u32 count = IFC_GET(manage_pages_in, command->in, input_num_entries);
	struct hca *hca = mlx5_itself_or_virtual(command);

	if (!hca)
		return false;
	/* Linux 6.1 gives a virtual function the pages that it asks for, even if none. */
	if (command->hca->card->physical)
		return (command->op_mod == MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_SUCCESS && !count) ||
		       mlx5_refuse(command, BAD_PARAMETER,
				   "a virtual function's pages are its physical one's to manage");

	hca->pages.answered = true;
	switch (command->op_mod) {
	case MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_SUCCESS:
		return accept_pages(command, hca, count);
	case MLX5_MANAGE_PAGES_IN_OP_MOD_HCA_RETURN_PAGES:
		return return_pages(command, hca, count);
	default:
		hca->pages.asked = 0;
		hca->pages.refused = true;
		return true;
	}
}

#define WHILE_ENABLED (PHASE_ENABLED | PHASE_BOOTED | PHASE_RUNNING)

const struct command_type mlx5_page_commands[] = {
	{ COMMAND(QUERY_PAGES, query_pages, query_pages), .phases = WHILE_ENABLED,
	  .max_op_mod = 3 },
	{ COMMAND(MANAGE_PAGES, manage_pages, manage_pages), .phases = WHILE_ENABLED,
	  .max_op_mod = 2 },
	{ }
};
