// SPDX-License-Identifier: GPL-2.0

#include "control.h"
#include "engine/engine.h"
#include "fabric/fabric.h"
#include "fault/fault.h"

struct invocation {
	const GPtrArray *cards;
	char **arguments;
	struct json_object *answer;
};

static struct json_object *full_status(struct card *card)
{
	struct json_object *status = card_status(card);
	struct json_object *ports = json_object_object_get(status, "ports");

	for (size_t i = 0; i < json_object_array_length(ports); i++)
		engine_port_status(node_port(card->node, i + 1), json_object_array_get_idx(ports, i));
	return status;
}

static bool run_status(const struct invocation *call, GError **error)
{
	struct json_object *cards = json_object_new_array();

	for (unsigned int i = 0; i < call->cards->len; i++)
		json_object_array_add(cards, full_status(call->cards->pdata[i]));

	json_add_number(call->answer, "violations", violation_count());
	fault_status(call->answer);
	json_object_object_add(call->answer, "cards", cards);
	return true;
}

static struct card *named_card(const struct invocation *call, GError **error)
{
	u64 index;

	if (g_ascii_string_to_unsigned(call->arguments[0], 10, 0, call->cards->len - 1, &index, NULL))
		return call->cards->pdata[index];

	fail(error, "there is no card %s", call->arguments[0]);
	return NULL;
}

static struct port *named_port(const struct invocation *call, GError **error)
{
	const struct card *card = named_card(call, error);
	u64 number;

	if (!card)
		return NULL;
	if (card->physical) {
		fail(error, "card %u is a virtual function; its cable is card %u's", card->index,
		     card->physical->index);
		return NULL;
	}
	if (g_ascii_string_to_unsigned(call->arguments[1], 10, 0, UINT8_MAX, &number, NULL) &&
	    node_port(card->node, number))
		return node_port(card->node, number);

	fail(error, "card %u has no port %s", card->index, call->arguments[1]);
	return NULL;
}

static bool run_link(const struct invocation *call, GError **error)
{
	struct port *port = named_port(call, error);
	const char *state = call->arguments[2];

	if (!port)
		return false;
	if (strcmp(state, "up") && strcmp(state, "down"))
		return fail(error, "a link is up or down, not %s", state);

	port_plug(port, !strcmp(state, "up"));
	return true;
}

static bool run_wire(const struct invocation *call, GError **error)
{
	struct port *port = named_port(call, error);

	return port && ethernet_wire_event(port, call->arguments + 2, error);
}

static bool run_heat(const struct invocation *call, GError **error)
{
	struct card *card = named_card(call, error);
	gint64 degrees;

	if (!card)
		return false;
	if (!g_ascii_string_to_signed(call->arguments[1], 10, -100, 200, &degrees, NULL))
		return fail(error, "a temperature is from -100 to 200, not %s", call->arguments[1]);

	node_heat(card->node, degrees);
	return true;
}

static bool run_fault(const struct invocation *call, GError **error)
{
	return fault_set(call->arguments[0], error);
}

static bool run_flash(const struct invocation *call, GError **error)
{
	struct card *card = named_card(call, error);

	return card && card_flash(card, call->arguments[1], error);
}

static const struct command {
	const char *name;
	const char *usage;
	unsigned int argument_count;
	bool (*run)(const struct invocation *call, GError **error);
} commands[] = {
	{ "status", "status", 0, run_status },
	{ "link", "link CARD PORT up|down", 3, run_link },
	{ "wire", "wire CARD PORT EVENT VALUE VALUE", 5, run_wire },
	{ "heat", "heat CARD DEGREES", 2, run_heat },
	{ "fault", "fault SPEC", 1, run_fault },
	{ "flash", "flash CARD KEY=VALUE", 2, run_flash },
};

static bool dispatch(struct invocation *call, const char *line, GError **error)
{
	g_auto(GStrv) words = NULL;
	g_autofree char *text = g_ascii_strdown(line, -1);

	if (strlen(line) > CONTROL_MAX_LINE)
		return fail(error, "a command holds at most %d bytes", CONTROL_MAX_LINE);

	words = g_regex_split_simple("\\s+", g_strstrip(text), G_REGEX_RAW, 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(commands); i++) {
		if (g_strcmp0(words[0], commands[i].name))
			continue;

		call->arguments = words + 1;
		if (g_strv_length(call->arguments) != commands[i].argument_count)
			return fail(error, "usage: %s", commands[i].usage);
		return commands[i].run(call, error);
	}
	return fail(error, "unknown command \"%s\"; expected status, link, wire, heat, fault or flash",
		    text);
}

struct json_object *control_run(const GPtrArray *cards, const char *line)
{
	g_autoptr(GError) error = NULL;
	struct invocation call = { .cards = cards, .answer = json_object_new_object() };

	if (!dispatch(&call, line, &error))
		json_add_text(call.answer, "error", error->message);
	return call.answer;
}
