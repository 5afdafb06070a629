// SPDX-License-Identifier: GPL-2.0

#include "fault/fault.h"
#include "lib/error.h"
#include "options.h"

static gboolean add_card(const char *name, const char *value, void *data, GError **error)
{
	struct options *options = data;

	if (options->card_count == FABRIC_MAX_CARDS)
		return fail(error, "a fabric holds at most %d cards", FABRIC_MAX_CARDS);

	options->cards[options->card_count++] = (struct card_options){
		.profile = g_strdup(value),
		.overrides = g_ptr_array_new_with_free_func(g_free),
		.vf_sockets = g_ptr_array_new_with_free_func(g_free),
	};
	return true;
}

static struct card_options *last_card(struct options *options, const char *name, GError **error)
{
	if (options->card_count)
		return &options->cards[options->card_count - 1];

	fail(error, "%s must follow the --card that it is for", name);
	return NULL;
}

static gboolean add_override(const char *name, const char *value, void *options, GError **error)
{
	struct card_options *card = last_card(options, name, error);

	if (card)
		g_ptr_array_add(card->overrides, g_strdup(value));
	return !!card;
}

static gboolean set_socket(const char *name, const char *value, void *options, GError **error)
{
	struct card_options *card = last_card(options, name, error);

	if (!card)
		return false;
	if (card->socket)
		return fail(error, "--card %s has two sockets", card->profile);

	card->socket = g_strdup(value);
	return true;
}

static gboolean add_vf_socket(const char *name, const char *value, void *options, GError **error)
{
	struct card_options *card = last_card(options, name, error);

	if (card)
		g_ptr_array_add(card->vf_sockets, g_strdup(value));
	return !!card;
}

static gboolean set_second_function(const char *name, const char *value, void *data,
				    GError **error)
{
	struct options *options = data;
	struct card_options *card = last_card(options, name, error);

	if (!card)
		return false;
	if (card == options->cards || card[-1].second_function)
		return fail(error, "%s: the card before this one must be a first function", name);

	card->second_function = true;
	return true;
}

static bool check(const struct options *options, GError **error)
{
	if (!options->card_count)
		return fail(error, "no --card is given; see --help");
	if (options->pages)
		return options->card_count == 1 || fail(error, "--pages takes one --card");

	for (unsigned int i = 0; i < options->card_count; i++)
		if (!options->cards[i].socket)
			return fail(error, "--card %s has no --socket", options->cards[i].profile);
	return true;
}

bool options_parse(struct options *options, int argc, char **argv, GError **error)
{
	/* Values are taken as bytes, whatever the locale. */
	const GOptionEntry entries[] = {
		{ "card", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_card,
		  "Add a card with this profile", "FILE" },
		{ "set", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_override,
		  "Override a value of that profile", "KEY=VALUE" },
		{ "socket", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, set_socket,
		  "Offer that card to QEMU here", "PATH" },
		{ "vf-socket", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_vf_socket,
		  "Give that card a further virtual function, offered here", "PATH" },
		{ "second-function", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK,
		  set_second_function, "That card shares the chip of the one before it" },
		{ "nic-socket", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->nic_sockets,
		  "Offer a port of the Ethernet switch to a NIC here", "PATH" },
		{ "library", 0, 0, G_OPTION_ARG_FILENAME, &options->library,
		  "Also look here for the base of a profile", "DIR" },
		{ "wait-for-sm", 0, 0, G_OPTION_ARG_NONE, &options->wait_for_sm,
		  "Leave ports in Init for a subnet manager" },
		{ "latency", 0, 0, G_OPTION_ARG_NONE, &options->latency,
		  "Take as long over commands as real firmware" },
		{ "fault", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->faults,
		  "Misbehave, as in fail=CREATE_QP,nth=2,card=0", "SPEC" },
		{ "trace", 0, 0, G_OPTION_ARG_FILENAME, &options->trace,
		  "Write a line for each firmware command", "FILE" },
		{ "fields", 0, 0, G_OPTION_ARG_FILENAME, &options->fields,
		  "Write the fields of contexts and WQEs as JSON", "FILE" },
		{ "capture", 0, 0, G_OPTION_ARG_FILENAME, &options->capture,
		  "Write the fabric's packets as pcap", "FILE" },
		{ "pages", 0, 0, G_OPTION_ARG_NONE, &options->pages,
		  "Print the card's firmware pages, and exit" },
		{}
	};
	g_autoptr(GOptionContext) context = g_option_context_new("{--card FILE --socket PATH}...");
	g_autoptr(GError) cause = NULL;
	GOptionGroup *group = g_option_group_new("", "", "", options, NULL);

	g_option_context_set_summary(context, "Emulates ConnectX cards, and the fabric between them.");
	g_option_group_add_entries(group, entries);
	g_option_context_set_main_group(context, group);

	if (!g_option_context_parse(context, &argc, &argv, &cause))
		return fail(error, "%s", cause->message);
	if (argc > 1)
		return fail(error, "unexpected argument %s; see --help", argv[1]);
	return check(options, error);
}

void options_clear(struct options *options)
{
	for (unsigned int i = 0; i < options->card_count; i++) {
		g_free(options->cards[i].profile);
		g_ptr_array_unref(options->cards[i].overrides);
		g_free(options->cards[i].socket);
		g_ptr_array_unref(options->cards[i].vf_sockets);
	}
	g_free(options->trace);
	g_free(options->fields);
	g_free(options->capture);
	g_free(options->library);
	g_strfreev(options->faults);
	g_strfreev(options->nic_sockets);
}
