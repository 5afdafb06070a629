// SPDX-License-Identifier: GPL-2.0
/* Power-on, reset and power-off. */
#include "io/report.h"
#include "pci/pci.h"
#include "sriov.h"

static const struct engine_ops engine_ops = {
	.fetch_send = mlx4_fetch_send,
	.run_local = mlx4_run_local,
	.fetch_recv = mlx4_fetch_recv,
	.srq_available = mlx4_srq_available,
	.fetch_srq = mlx4_fetch_srq,
	.write_cqe = mlx4_write_cqe,
	.cq_consumer = mlx4_cq_consumer,
	.translate = mlx4_translate,
	.qp_event = mlx4_qp_event,
	.cq_event = mlx4_cq_event,
	.srq_event = mlx4_srq_event,
	.admits_roce = mlx4_admits_roce,
	.takes_packet = mlx4_takes_packet,
	.loops_back = mlx4_loops_back,
	.receive_frame = mlx4_receive_frame,
	.send_frame = mlx4_send_frame,
};

static void create_physical(struct card *card)
{
	struct mlx4 *hca = g_new0(struct mlx4, 1);
	struct node_config config = {
		.gated = true,
		.driver_sends_traps = true,
		.changed = mlx4_port_changed,
	};

	card->firmware = hca;
	hca->card = card;
	hca->physical = (struct function) { .hca = hca, .card = card };
	hca->stage = STAGE_BOOT;
	mlx4_load_caps(hca);
	mlx4_icm_init(hca);

	/* The driver is told the profile's count, even one that no card could have. */
	config.port_count = MIN(CAP(hca, num_ports), ENGINE_MAX_PORTS);
	card->node = node_new(card, &config);
	engine_init(&hca->engine, &engine_ops, card);
	mlx4_reset_ports(hca);
}

static bool create(struct card *card, GError **error)
{
	if (card->physical)
		mlx4_create_virtual(card);
	else
		create_physical(card);
	return true;
}

static void stop(struct mlx4 *hca)
{
	pending_discard_all(hca->card);
	mlx4_close(hca);
	mlx4_icm_forget(hca);
	memset(&hca->chip, 0, sizeof(hca->chip));
	hca->stage = STAGE_BOOT;
}

static void restart(struct card *card)
{
	stop(card->firmware);
	dma_release_all(card);
	node_reset(card->node);
	pci_set_intx(card, false);
	/* Linux restores no more than the header, and goes on with its virtual functions. */
	pci_reset_keeping_virtuals(card);
}

static const char *const flashed_keys[] = {
	"caps.*", "port*.supported_types", "port*.eth_mtu", "port*.max_traffic_classes", NULL
};

static void run_flashed(struct card *card)
{
	mlx4_load_caps(card->firmware);
	mlx4_reset_ports(card->firmware);
}

static void thaw(struct card *card)
{
	struct mlx4 *hca = card->firmware;

	engine_thaw(&hca->engine);
}

/* Firmware runs from memory that the new kernel has reused, and refuses to be started again. */
static void leave_running(struct card *card, bool owned)
{
	struct mlx4 *hca = card->firmware;

	stop(hca);
	dma_release_all(card);
	hca->stage = STAGE_RUNNING;
	hca->chip.toggle = true;
	PUT(hcr, hca->chip.hcr, toggle, 1);
	hca->owned = owned;
}

static void reset(struct card *card)
{
	struct mlx4 *hca = card->firmware;

	stop(hca);
	hca->owned = false;
}

static void destroy(struct card *card)
{
	struct mlx4 *hca = card->firmware;

	stop(hca);
	engine_destroy(&hca->engine);
	g_array_unref(hca->firmware_area);
	g_array_unref(hca->aux_area);
	g_hash_table_unref(hca->icm);
	g_free(hca);
}

static void status(struct card *card, struct json_object *status)
{
	struct json_object *objects = json_object_new_object();
	struct mlx4 *hca = card->firmware;

	json_add_number(objects, "eq", mlx4_count_eqs(hca));
	json_add_number(objects, "cq", table_count(&hca->engine.cqs));
	json_add_number(objects, "srq", table_count(&hca->engine.srqs));
	json_add_number(objects, "qp", table_count(&hca->qps));
	json_add_number(objects, "mkey", table_count(&hca->mpts));
	json_add_number(objects, "mcg", mcast_group_count(&hca->engine));
	json_object_object_add(status, "objects", objects);
	json_add_number(status, "pages", mlx4_lent_pages(hca));
	json_add_number(status, "ignored_doorbells", hca->ignored_doorbells);
	mlx4_bmc_status(hca, status);
	if (hca->has_virtuals)
		mlx4_add_addresses(hca, status);
}

const struct family mlx4_family = {
	.name = "mlx4",
	.declare_keys = mlx4_declare_keys,
	.create = create,
	.destroy = destroy,
	.reset = reset,
	.restart = restart,
	.thaw = thaw,
	.leave_running = leave_running,
	.knows_command = mlx4_knows_command,
	.post_event = mlx4_post_stray_event,
	.bar_read = mlx4_bar_read,
	.bar_write = mlx4_bar_write,
	.config_read = mlx4_config_read,
	.config_write = mlx4_config_write,
	.status = status,
	.pages = mlx4_add_pages,
	.list_hidden = mlx4_list_hidden,
	.flashed_keys = flashed_keys,
	.run_flashed = run_flashed,
	.describe_virtual = mlx4_describe_virtual,
	.function_is_chip = true,
};
