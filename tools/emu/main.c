// SPDX-License-Identifier: GPL-2.0
/*
 * cxemu: emulated ConnectX cards for QEMU, and the fabric between them.
 *
 *   server, vfio      the socket and protocol by which QEMU reaches a card
 *   pci, dma          the card's PCI function, and its view of guest memory
 *   fault/, pending   the faults that a user asks for, and commands that wait
 *   mlx4/, mlx5/      the firmware of each family
 *   engine/           keys, queues and transports, which both families share
 *   ethernet/         frame parsing and offloads, which both families share
 *   fabric/           ports, their management agents, links and the switches
 *   nic               a port of the Ethernet switch for QEMU's own NICs
 */

#include <errno.h>
#include <glib-unix.h>
#include <signal.h>
#include <unistd.h>

#include "control.h"
#include "core/hidden.h"
#include "core/latency.h"
#include "fabric/nic.h"
#include "fault/fault.h"
#include "io/fields.h"
#include "options.h"
#include "vfio/vfio.h"

enum exit_status { EXIT_CLEAN, EXIT_VIOLATIONS, EXIT_UNUSABLE };

struct emulator {
	struct options options;
	GPtrArray *cards;
	GPtrArray *functions;	/* the cards, and then their virtual functions */
	GPtrArray *servers;
	GPtrArray *nics;
	FILE *trace;
	FILE *fields;
	GString *line;
	bool done;
};

static bool open_log(FILE **file, const char *option, const char *path, GError **error)
{
	if (!path)
		return true;

	*file = fopen(path, "we");
	if (!*file)
		return fail(error, "%s %s: %s", option, path, g_strerror(errno));

	/* A log is most wanted when the run did not end well. */
	setlinebuf(*file);
	return true;
}

static bool open_logs(struct emulator *emulator, GError **error)
{
	const struct options *options = &emulator->options;

	if (!open_log(&emulator->trace, "--trace", options->trace, error) ||
	    !open_log(&emulator->fields, "--fields", options->fields, error))
		return false;

	trace_log_to(emulator->trace);
	fields_log_to(emulator->fields);
	return !options->capture || capture_open(options->capture, error);
}

static bool check_logs(const struct emulator *emulator, GError **error)
{
	const struct options *options = &emulator->options;
	const char *path = NULL;

	if (emulator->trace && ferror(emulator->trace))
		path = options->trace;
	else if (emulator->fields && ferror(emulator->fields))
		path = options->fields;
	else if (!capture_flush())
		path = options->capture;
	return !path || fail(error, "%s: could not be written in full", path);
}

static struct profile *load_profile(const struct options *options, unsigned int index,
				    GError **error)
{
	const struct card_options *card = &options->cards[index];
	struct profile *profile = profile_load(card->profile, options->library, error);

	for (unsigned int i = 0; profile && i < card->overrides->len; i++)
		if (!profile_override(profile, card->overrides->pdata[i], error))
			g_clear_pointer(&profile, profile_free);
	return profile;
}

static bool add_virtuals(struct emulator *emulator, struct card *card, GError **error)
{
	const struct card_options *given = &emulator->options.cards[card->index];
	unsigned int count = given->vf_sockets->len;

	if (count && !card_check_virtuals(card, count, error))
		return false;

	while (count--) {
		struct profile *profile = load_profile(&emulator->options, card->index, error);
		struct card *virtual = NULL;

		if (profile)
			virtual = card_add_virtual(card, emulator->functions->len, profile, error);
		if (!virtual)
			return false;
		g_ptr_array_add(emulator->functions, virtual);
	}
	return true;
}

static bool build_fabric(struct emulator *emulator, GError **error)
{
	const struct options *options = &emulator->options;

	for (unsigned int i = 0; i < options->card_count; i++) {
		struct profile *profile = load_profile(options, i, error);
		struct card *card = profile ? card_new(i, profile, error) : NULL;

		if (!card)
			return false;
		g_ptr_array_add(emulator->cards, card);
		g_ptr_array_add(emulator->functions, card);
		if (options->cards[i].second_function &&
		    !card_share_chip(emulator->cards->pdata[i - 1], card, error))
			return false;
	}

	for (unsigned int i = 0; i < options->card_count; i++) {
		if (!add_virtuals(emulator, emulator->cards->pdata[i], error)) {
			g_prefix_error(error, "%s: ", options->cards[i].profile);
			return false;
		}
	}

	for (char **spec = options->faults; spec && *spec; spec++)
		if (!fault_set_at_start(*spec, error))
			return false;
	return true;
}

static const char *socket_of(const struct options *options, const struct card *card)
{
	if (card->physical)
		return options->cards[card->physical->index].vf_sockets->pdata[card->function - 1];
	return options->cards[card->index].socket;
}

static bool open_sockets(struct emulator *emulator, GError **error)
{
	for (unsigned int i = 0; i < emulator->functions->len; i++) {
		struct card *card = emulator->functions->pdata[i];
		struct server *server = server_new(card, socket_of(&emulator->options, card), error);

		if (!server)
			return false;
		g_ptr_array_add(emulator->servers, server);
	}

	for (char **path = emulator->options.nic_sockets; path && *path; path++) {
		struct nic *nic = nic_new(*path, error);

		if (!nic)
			return false;
		g_ptr_array_add(emulator->nics, nic);
	}
	return true;
}

/* What a guest did before a command was given counts before that command. */
static void catch_up(struct emulator *emulator)
{
	for (unsigned int i = 0; i < emulator->servers->len; i++)
		server_drain(emulator->servers->pdata[i]);
	capture_flush();
}

static void end_line(struct emulator *emulator)
{
	const char *line = emulator->line->str;

	if (line[strspn(line, " \t\r")]) {
		catch_up(emulator);
		json_print_line(stdout, control_run(emulator->functions, line));
	}
	g_string_truncate(emulator->line, 0);
}

static gboolean on_input(int fd, GIOCondition condition, void *data)
{
	struct emulator *emulator = data;
	char input[4096];
	ssize_t size = read(fd, input, sizeof(input));

	for (ssize_t i = 0; i < size; i++) {
		if (input[i] == '\n')
			end_line(emulator);
		else if (emulator->line->len <= CONTROL_MAX_LINE)
			g_string_append_c(emulator->line, input[i] ?: '?');
	}

	if (size <= 0) {
		end_line(emulator);
		emulator->done = true;
	}
	return G_SOURCE_CONTINUE;
}

static gboolean on_signal(void *data)
{
	struct emulator *emulator = data;

	emulator->done = true;
	return G_SOURCE_CONTINUE;
}

static void serve(struct emulator *emulator)
{
	signal(SIGPIPE, SIG_IGN);
	g_unix_signal_add(SIGINT, on_signal, emulator);
	g_unix_signal_add(SIGTERM, on_signal, emulator);
	g_unix_fd_add(STDIN_FILENO, G_IO_IN, on_input, emulator);
	puts("ready");

	while (!emulator->done)
		g_main_context_iteration(NULL, true);
	catch_up(emulator);
}

static void print_pages(struct card *card)
{
	struct json_object *pages = json_object_new_object();

	card->family->pages(card, pages);
	json_print_line(stdout, pages);
}

static bool run_fabric(struct emulator *emulator, GError **error)
{
	if (!build_fabric(emulator, error))
		return false;

	if (emulator->options.pages) {
		print_pages(emulator->cards->pdata[0]);
		return true;
	}

	if (!open_sockets(emulator, error) || !open_logs(emulator, error))
		return false;
	hidden_print_notes(emulator->cards, emulator->options.library);
	serve(emulator);
	return check_logs(emulator, error);
}

static bool run(struct emulator *emulator, GError **error)
{
	bool good;

	emulator->cards = g_ptr_array_new_with_free_func((GDestroyNotify)card_free);
	emulator->functions = g_ptr_array_new();
	emulator->servers = g_ptr_array_new_with_free_func((GDestroyNotify)server_free);
	emulator->nics = g_ptr_array_new_with_free_func((GDestroyNotify)nic_free);
	emulator->line = g_string_new(NULL);
	fabric_start(emulator->options.wait_for_sm);
	if (emulator->options.latency)
		latency_enable();

	good = run_fabric(emulator, error);

	g_ptr_array_unref(emulator->nics);
	g_ptr_array_unref(emulator->servers);
	g_ptr_array_unref(emulator->functions);
	g_ptr_array_unref(emulator->cards);
	g_string_free(emulator->line, true);
	fabric_stop();
	capture_close();
	g_clear_pointer(&emulator->trace, fclose);
	g_clear_pointer(&emulator->fields, fclose);
	return good;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct emulator emulator = {};
	bool good;

	setlinebuf(stdout);
	good = options_parse(&emulator.options, argc, argv, &error) && run(&emulator, &error);
	options_clear(&emulator.options);

	if (!good) {
		fprintf(stderr, "cxemu: %s\n", error->message);
		return EXIT_UNUSABLE;
	}
	return violation_count() ? EXIT_VIOLATIONS : EXIT_CLEAN;
}
