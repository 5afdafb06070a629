// SPDX-License-Identifier: GPL-2.0
/* New firmware, which a card starts to run at its next reset: other values of its profile. */
#include "core/card.h"
#include "fabric/fabric.h"
#include "lib/settings.h"

/* The rest describes the board and its cables, or is read only once. */
static bool is_firmwares(const struct card *card, const char *name)
{
	for (const char *const *pattern = card->family->flashed_keys; *pattern; pattern++)
		if (g_pattern_match_simple(*pattern, name))
			return true;
	return false;
}

static bool check_newest(const struct card *card, GError **error)
{
	const struct setting *setting = profile_layer(card->profile, 0)->pdata[0];
	unsigned int cabled = card->node->config.port_count;
	u64 ports;

	if (!profile_check(card->profile, error))
		return false;
	if (!is_firmwares(card, setting->name))
		return fail(error, "flashing does not change %s", setting->name);
	if (!strcmp(setting->name, "caps.num_ports") &&
	    !(profile_parse_number(setting->value, &ports) && ports <= cabled))
		return fail(error, "caps.num_ports = %s: expected a number up to the board's %u",
			    setting->value, cabled);
	return !card->family->check_flashed || card->family->check_flashed(card, error);
}

bool card_flash(struct card *card, const char *assignment, GError **error)
{
	bool good;

	if (card->physical || card->virtuals->len)
		return fail(error, "a card with virtual functions cannot be flashed");
	if (!profile_override(card->profile, assignment, error))
		return false;
	good = check_newest(card, error);
	profile_drop_override(card->profile);

	if (good)
		g_ptr_array_add(card->flashed, g_strdup(assignment));
	return good;
}

void card_run_flashed(struct card *card)
{
	if (!card->flashed->len)
		return;

	for (unsigned int i = 0; i < card->flashed->len; i++)
		profile_override(card->profile, card->flashed->pdata[i], NULL);
	g_ptr_array_set_size(card->flashed, 0);
	card->family->run_flashed(card);
}
