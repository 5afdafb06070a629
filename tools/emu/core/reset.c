// SPDX-License-Identifier: GPL-2.0
/* The resets of a card, and the changes of condition that faults bring about. */
#include "core/pending.h"
#include "fabric/fabric.h"
#include "fault/fault.h"
#include "pci/dma.h"
#include "pci/pci.h"

static void power_on(struct card *card)
{
	dma_release_all(card);
	card->family->reset(card);
	node_reset(card->node);
	pci_reset(card);
}

static void note_reset(struct card *card, enum reset_depth depth, bool expected)
{
	/* QEMU's own reset of a card that it plugs in is not the guest's doing. */
	card->resets[depth] += card->touched;
	fault_card_reset(card, depth);
	card->excusing = !expected;
	card_run_flashed(card);
}

void card_reset(struct card *card)
{
	power_on(card);
	note_reset(card, RESET_CHIP, true);
}

void card_reset_function(struct card *card)
{
	fault_card_touched(card);
	if (fault_ignores_flr(card))
		return;
	power_on(card);
	note_reset(card, RESET_FUNCTION, true);
	if (card->family->function_is_chip)
		fault_card_reset(card, RESET_CHIP);
}

void card_disable_virtual(struct card *card)
{
	bool in_use = pci_is_bus_master(card);

	power_on(card);
	card->family->restart(card);
	fault_card_reset(card, RESET_CHIP);
	/* A driver that is still there does not know that it has lost bus mastering. */
	card_set_fenced(card, in_use);
	card->excusing |= in_use;
}

void card_restart_chip(struct card *card, bool asked)
{
	struct card *sibling = card->sibling;

	card->family->restart(card);
	if (sibling)
		sibling->family->restart(sibling);

	note_reset(card, RESET_CHIP, asked);
	if (sibling)
		note_reset(sibling, RESET_CHIP, false);
	for (unsigned int i = 0; i < card->virtuals->len; i++)
		note_reset(card->virtuals->pdata[i], RESET_CHIP, false);
}

void card_set_condition(struct card *card, enum card_condition condition)
{
	enum card_condition before = card->condition;

	if (condition == CARD_HEALTHY && card->fenced)
		condition = CARD_FENCED;
	if (condition == before)
		return;

	card->condition = condition;
	/* A card that loses its link resets itself, and no driver can know when. */
	if (condition == CARD_OFF_BUS || before == CARD_OFF_BUS) {
		power_on(card);
		fault_card_reset(card, RESET_NONE);
		card_excuse(card);
	} else if (condition == CARD_HEALTHY) {
		card->family->thaw(card);
	}
	pending_reconsider(card);
}

void card_set_fenced(struct card *card, bool fenced)
{
	card->fenced = fenced;
	if (card->condition <= CARD_FENCED)
		card_set_condition(card, CARD_HEALTHY);
}
