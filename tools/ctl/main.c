// SPDX-License-Identifier: GPL-2.0
/* cxctl: the administrator's tool for ConnectX cards. This is its command line. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>

#include "cxctl.h"
#include "host/bindings.h"
#include "host/system.h"

#define LONGEST_WAIT	3600

static struct request request = { .wait = -1 };

static gboolean read_wait(const char *option, const char *text, void *unused, GError **error)
{
	u64 seconds;

	if (!g_ascii_string_to_unsigned(text, 10, 0, LONGEST_WAIT, &seconds, NULL))
		return fail(error, "--wait %s: expected seconds, from 0 to %d", text, LONGEST_WAIT);
	request.wait = seconds;
	return true;
}

#define SWITCH(name, letter, member, help) \
	{ name, letter, 0, G_OPTION_ARG_NONE, &request.member, help }
#define TEXT(name, letter, member, what, help) \
	{ name, letter, 0, G_OPTION_ARG_FILENAME, &request.member, help, what }
#define WAIT(help) \
	{ "wait", 0, 0, G_OPTION_ARG_CALLBACK, read_wait, help, "SECONDS" }
#define FORCE \
	SWITCH("force", 'f', force, "Move the card even if it is in use")
#define BINDINGS \
	TEXT("bindings", 0, bindings, "FILE", "The saved bindings [" SAVED_BINDINGS "]")

static const GOptionEntry common_options[] = {
	SWITCH("json", 'j', json, "Print JSON"),
	{}
};

static const struct command {
	const char *name;
	enum status (*run)(const struct request *request, GError **error);
	const char *operands;
	unsigned int least, most;
	const char *summary;
	GOptionEntry options[5];
} commands[] = {
	{ "list", run_list, "", 0, 0, "Show every ConnectX function" },
	{ "bind", run_bind, "DEV", 1, 1, "Move a card to the connectx driver", {
		FORCE,
		SWITCH("persist", 'p', persist, "Do so at every boot too"),
		WAIT("How long firmware may take to start [130]"),
		BINDINGS,
	} },
	{ "unbind", run_unbind, "DEV", 1, 1, "Give it back to the kernel's own driver", {
		FORCE,
		BINDINGS,
	} },
	{ "restore", run_restore, "", 0, 0, "Apply the saved bindings, as at boot", {
		FORCE,
		SWITCH("dry-run", 'n', dry_run, "Show them, and move nothing"),
		BINDINGS,
	} },
	{ "caps", run_caps, "DEV", 1, 1, "Show what firmware offers and the driver advertises" },
	{ "diff", run_diff, "A B", 2, 2, "Compare two cards or profiles", {
		TEXT("library", 0, library, "DIR", "Where the shipped profiles are"),
	} },
	{ "doctor", run_doctor, "[DEV]", 0, 1, "Find why RDMA does not work" },
	{ "check", run_check, "DEV", 1, 1, "Move data from a card to itself", {
		WAIT("How long a port may take to become active [30]"),
	} },
	{ "clone", run_clone, "[DEV]", 0, 1, "Write a card's profile for the emulator", {
		TEXT("from-devinfo", 0, devinfo, "FILE",
		     "Read the text of ibv_devinfo -v, not a card; - is standard input"),
		TEXT("device", 'd', device, "NAME", "Which of the devices in that text"),
		SWITCH("partial", 0, partial, "Assume what that text lacks"),
		TEXT("output", 'o', output, "FILE", "Write there, not to standard output"),
	} },
	{ "first-contact", run_first_contact, "DEV", 1, 1,
	  "Try the driver on a card, give it back, and write a report", {
		FORCE,
		TEXT("output", 'o', output, "DIR", "The report's folder [connectx-report]"),
		WAIT("How long a port may take to become active [30]"),
	} },
	{}
};

static void print_help(FILE *file)
{
	fputs("Usage: cxctl COMMAND [OPTION...]\n\n", file);
	for (const struct command *command = commands; command->name; command++)
		fprintf(file, "  %s %-*s %s\n", command->name, 18 - (int)strlen(command->name),
			command->operands, command->summary);
	fputs("\nDEV is a PCI address, an RDMA device or a network interface. Every command\n"
	      "takes --json, and --help for its other options. See also cxctl(8).\n", file);
}

/* Takes the first word that is no option out of @words, and looks it up. */
static const struct command *take_command(char **words, GError **error)
{
	char **word = words + 1;

	while (*word && **word == '-')
		word++;
	if (!*word) {
		fail(error, "no command; cxctl --help lists them");
		return NULL;
	}
	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(command->name, *word)) {
			g_free(*word);
			memmove(word, word + 1, g_strv_length(word) * sizeof(*word));
			return command;
		}
	}
	fail(error, "there is no command %s; cxctl --help lists them", *word);
	return NULL;
}

static bool read_options(const struct command *command, char ***words, GError **error)
{
	const GOptionEntry operands[] = {
		{ G_OPTION_REMAINING, .arg = G_OPTION_ARG_FILENAME_ARRAY,
		  .arg_data = &request.operands, .arg_description = command->operands },
		{}
	};
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autofree char *title = g_strconcat("cxctl ", command->name, NULL);

	g_set_prgname(title);
	g_option_context_set_summary(context, command->summary);
	g_option_context_add_main_entries(context, command->options, NULL);
	g_option_context_add_main_entries(context, common_options, NULL);
	g_option_context_add_main_entries(context, operands, NULL);
	if (!g_option_context_parse_strv(context, words, error))
		return false;

	request.operands = request.operands ?: g_new0(char *, 1);
	if (g_strv_length(request.operands) < command->least ||
	    g_strv_length(request.operands) > command->most)
		return fail(error, "usage: %s [OPTION...] %s", title, command->operands);
	return true;
}

static enum status run(char **argv, GError **error)
{
	g_auto(GStrv) words = g_strdupv(argv);
	const struct command *command = take_command(words, error);
	enum status status;

	if (!command || !read_options(command, &words, error))
		return STATUS_ERROR;

	status = command->run(&request, error);
	if (status != STATUS_ERROR && (fflush(stdout) || ferror(stdout))) {
		fail(error, "standard output: %s", g_strerror(errno));
		return STATUS_ERROR;
	}
	return status;
}

int main(int argc, char **argv)
{
	/* An ordinary user's PATH lacks devlink and modinfo. */
	g_autoptr(GError) error = NULL;
	g_autofree char *path = g_strconcat(g_getenv("PATH") ?: "/usr/bin", ":/usr/sbin", NULL);
	const char *const *words = (const char *const *)argv;
	enum status status;

	setlocale(LC_CTYPE, "");
	g_setenv("PATH", path, true);
	if (argc < 2 || g_strv_contains(WORDS("--help", "-h", "help"), argv[1])) {
		print_help(argc < 2 ? stderr : stdout);
		return argc < 2 ? STATUS_ERROR : STATUS_GOOD;
	}

	status = run(argv, &error);
	if (status == STATUS_ERROR)
		print_error(error, request.json || g_strv_contains(words, "--json"));
	return status;
}
