// SPDX-License-Identifier: GPL-2.0

#include <linux/pci_regs.h>
#include <unistd.h>

#include "pci/pci.h"
#include "rig.h"

static const char rig_profile[] =
	"[profile]\n format = 1\n family = mlx5\n"
	"[firmware]\n version = 1.2.3\n"
	"[pci]\n device = 0x1017\n bar0_size = 1M\n"
	" msix_vectors = 4\n msix_table = 0x2000\n msix_pba = 0x3000\n"
	" capabilities = pcie:60 msix:9c\n"
	"[port]\n speed = EDR\n capability_mask = 0x0251486a\n";

static struct rig the_rig;

static void declare_no_keys(struct profile *profile)
{
}

static void note_change(struct port *port, enum port_change change, unsigned int block)
{
	the_rig.cards[port->node->card->index].changes |= BIT(change);
}

static void note_frame(struct port *port, const struct frame *frame)
{
	struct rig_card *notes = port->receiver;

	notes->received++;
	notes->last = *frame;
}

static void note_reset(struct card *card)
{
	the_rig.cards[card->index].resets++;
}

static bool create(struct card *card, GError **error)
{
	struct rig_card *notes = &the_rig.cards[card->index];
	struct node_config config = {
		.port_count = 1,
		.guid_count = 12,
		.pkey_count = 40,
		.gated = card->index == 1,
		.driver_sends_traps = card->index == 1,
		.answers_smps = card->index == 2,
		.changed = note_change,
	};

	card->node = node_new(card, &config);
	*notes = (struct rig_card){ .card = card, .port = node_port(card->node, 1) };
	notes->port->receive = note_frame;
	notes->port->receiver = notes;
	return true;
}

static void do_nothing(struct card *card)
{
}

const struct family mlx4_family;
const struct family mlx5_family = {
	"rig", declare_no_keys, create, do_nothing, note_reset, .thaw = do_nothing,
};

void rig_settle(void)
{
	while (g_main_context_pending(NULL))
		g_main_context_iteration(NULL, false);
}

unsigned int rig_violations(struct rig *rig)
{
	unsigned int count = violation_count() - rig->violations_seen;

	rig->violations_seen += count;
	return count;
}

void rig_assert_received(const struct rig *rig, const char *expected)
{
	char counts[RIG_CARDS + 1] = {};

	for (unsigned int i = 0; i < RIG_CARDS; i++)
		counts[i] = '0' + rig->cards[i].received;
	g_assert_cmpstr(counts, ==, expected);
}

void rig_set_command(struct card *card, u16 command)
{
	u8 bytes[2];

	put_le(bytes, sizeof(bytes), command);
	pci_config_write(card, PCI_COMMAND, bytes, sizeof(bytes));
}

static void run(rig_test *test, bool wait_for_sm)
{
	g_autofree char *path = NULL;

	close(g_file_open_tmp(NULL, &path, NULL));
	g_assert_true(g_file_set_contents(path, rig_profile, -1, NULL));
	fabric_start(wait_for_sm);
	for (unsigned int i = 0; i < RIG_CARDS; i++) {
		g_assert_nonnull(card_new(i, profile_load(path, NULL, NULL), NULL));
		rig_set_command(the_rig.cards[i].card, PCI_COMMAND_MASTER);
	}
	unlink(path);

	test(&the_rig);

	g_assert_cmpuint(rig_violations(&the_rig), ==, 0);
	for (unsigned int i = 0; i < RIG_CARDS; i++)
		card_free(the_rig.cards[i].card);
	fabric_stop();
}

static void run_configured(const void *test)
{
	run(test, false);
}

static void run_unmanaged(const void *test)
{
	run(test, true);
}

void rig_add(const char *path, rig_test *test)
{
	g_test_add_data_func(path, test, run_configured);
}

void rig_add_unmanaged(const char *path, rig_test *test)
{
	g_test_add_data_func(path, test, run_unmanaged);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	add_fields_tests();
	add_dma_tests();
	add_pci_tests();
	add_link_tests();
	add_agent_tests();
	add_ethernet_tests();
	return g_test_run();
}
