// SPDX-License-Identifier: GPL-2.0
/* A virtual function as a card of its own: its profile, its BAR, and its resets. */
#include "io/report.h"
#include "pci/pci.h"
#include "sriov.h"

/* All assumed. Its BAR 2 is as large as its card's. */
static const char *const vf_settings[] = {
	"pci.virtual_function=yes", "pci.capabilities=pcie:60 msix:9c", "pci.total_vfs=0",
	"pci.first_bar=2", "pci.flr=yes",
	"pci.msix_vectors=" G_STRINGIFY(VF_EQS), "pci.msix_table=0x2000", "pci.msix_pba=0x3000",
};

bool mlx4_describe_virtual(const struct card *card, struct profile *profile, GError **error)
{
	g_autofree char *device = g_strdup_printf("pci.device=%" PRIu64,
						  profile_number(card->profile, "pci.vf_device"));
	const struct mlx4 *hca = card->firmware;

	if (!CAP(hca, num_sys_eqs))
		return fail(error, "virtual functions are not emulated without caps.num_sys_eqs");
	for (size_t i = 0; i < ARRAY_SIZE(vf_settings); i++) {
		if (!profile_override(profile, vf_settings[i], error))
			return false;
	}
	return profile_override(profile, device, error);
}

static const struct function *qp_owner(const void *qp)
{
	return ((const struct mlx4_qp *)qp)->buffer.function;
}

static const struct function *srq_owner(const void *srq)
{
	return container_of((struct srq *)srq, struct mlx4_srq, srq)->buffer.function;
}

struct census {
	const struct function *function;
	const struct function *(*owner)(const void *object);
	size_t count;
};

static void count_if_owned(void *object, void *data)
{
	struct census *census = data;

	census->count += census->owner(object) == census->function;
}

static size_t count_owned(const struct function *function, struct table *table,
			  const struct function *(*owner)(const void *object))
{
	struct census census = { function, owner };

	table_for_each(table, count_if_owned, &census);
	return census.count;
}

static struct json_object *count_objects(struct function *function)
{
	struct json_object *objects = json_object_new_object();
	struct mlx4 *hca = function->hca;

	json_add_number(objects, "eq", table_count(&function->eqs));
	json_add_number(objects, "cq", count_owned(function, &hca->engine.cqs, mlx4_cq_owner));
	json_add_number(objects, "srq", count_owned(function, &hca->engine.srqs, srq_owner));
	json_add_number(objects, "qp", count_owned(function, &hca->qps, qp_owner));
	json_add_number(objects, "mkey", count_owned(function, &hca->mpts, mlx4_mpt_owner));
	return objects;
}

static void stop_if_owned(void *object, void *function)
{
	struct mlx4_qp *qp = object;

	if (qp_owner(qp) == function)
		qp_set_state(&qp->qp, QP_RESET);
}

/* Its objects stop, but stay: the physical function's driver is told to take them back. */
void mlx4_reset_virtual(struct function *function)
{
	struct mlx4 *hca = function->hca;
	u8 eqe[eqe_SIZE] = {};

	table_for_each(&hca->qps, stop_if_owned, function);
	function->request = 0;
	function->reply = 0;
	if (function->resetting || !pci_vf_enabled(function->card) || !hca->event_queues[EVENT_FLR])
		return;

	function->resetting = true;
	PUT(channel_event, eqe, reset_function, function->card->function);
	mlx4_raise_event(hca, EVENT_FLR, eqe);
}

bool mlx4_inform_flr_done(struct call *call)
{
	struct function *function = mlx4_find_virtual(call, call->in_modifier);
	struct json_object *objects;

	if (!function)
		return false;
	if (!function->resetting)
		return refuse(call, STATUS_BAD_SYSTEM_STATE, "the function is not being reset");

	objects = count_objects(function);
	json_object_object_foreach(objects, kind, count) {
		g_autofree char *what = g_strdup_printf("%s of function %u, after its reset", kind,
							call->in_modifier);

		card_leak(call->hca->card, what, json_object_get_uint64(count));
	}
	json_object_put(objects);
	function->resetting = false;
	return true;
}

static void reset(struct card *card)
{
	struct function *function = card->firmware;

	function->reset_toggle = false;
	mlx4_reset_virtual(function);
}

static bool chip_is_in_reset(const struct function *function)
{
	return g_get_monotonic_time() < function->hca->chip.ready_at;
}

static void bar_read(struct card *card, unsigned int bar, u64 offset, void *data, size_t size)
{
	if (chip_is_in_reset(card->firmware)) {
		memset(data, 0xff, size);
		return;
	}
	for (size_t at = 0; offset % 4 == 0 && at + 4 <= size && offset + at < channel_SIZE; at += 4)
		put_be32(data + at, mlx4_read_channel(card->firmware, offset + at));
}

static void bar_write(struct card *card, unsigned int bar, u64 offset, const void *data, size_t size)
{
	for (size_t at = 0; offset % 4 == 0 && at + 4 <= size; at += 4) {
		if (offset + at < channel_SIZE)
			mlx4_write_channel(card->firmware, offset + at, get_be32(data + at));
		else
			mlx4_write_doorbell(card->firmware, offset + at, get_be32(data + at));
	}
}

static void status(struct card *card, struct json_object *status)
{
	struct function *function = card->firmware;

	json_object_object_add(status, "objects", count_objects(function));
	json_add_number(status, "pages", 0);
	json_object_object_add(status, "online",
			       json_object_new_boolean(mlx4_channel_is_online(function)));
	json_add_number(status, "requests", function->requests);
	json_add_number(status, "reset_requests", function->reset_requests);
	json_add_number(status, "blocked_frames", function->blocked_frames);
}

static void thaw(struct card *card)
{
	engine_thaw(&((struct function *)card->firmware)->hca->engine);
}

/* It has no firmware of its own that could be left running, take a command or raise an event. */
static void leave_running(struct card *card, bool owned)
{
}

static bool knows_command(const char *name)
{
	return false;
}

static bool post_event(struct card *card, const struct stray_event *event)
{
	return false;
}

static void destroy(struct card *card)
{
	g_free(card->firmware);
}

static const struct family virtual_family = {
	.name = "mlx4",
	.destroy = destroy,
	.reset = reset,
	.restart = reset,
	.thaw = thaw,
	.leave_running = leave_running,
	.knows_command = knows_command,
	.post_event = post_event,
	.bar_read = bar_read,
	.bar_write = bar_write,
	.status = status,
};

/* It has no ports: its QPs are on those of its physical function. */
void mlx4_create_virtual(struct card *card)
{
	struct function *function = g_new0(struct function, 1);
	struct mlx4 *hca = card->physical->firmware;

	function->hca = hca;
	function->card = card;
	card->firmware = function;
	card->family = &virtual_family;
	card->node = node_new(card, &(struct node_config) {});

	hca->has_virtuals = true;
	mlx4_load_caps(hca);
}
