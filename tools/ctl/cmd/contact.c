// SPDX-License-Identifier: GPL-2.0
/*
 * cxctl first-contact: borrows one card, tries it, and gives it back.
 *
 * Whatever uses the card runs as another cxctl, with a time limit. So if a
 * provider crashes or hangs on real hardware, this process is still there to
 * return the card. Ctrl-C ends that child, and here only hurries things along.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cxctl.h"
#include "doctor/evidence.h"
#include "host/move.h"
#include "host/system.h"
#include "host/users.h"

#define CHILD_SECONDS	120

struct contact {
	struct function function;
	struct owner owner;
	struct evidence evidence;
	struct json_object *rows;
	int wait;
	const char *verdict;
};

/* Takes @error over. A step that has none has passed. */
static bool record(struct contact *contact, const char *step, GError *error)
{
	struct json_object *row = add_row(contact->rows);
	bool passed = !error;

	put_text(row, "check", step);
	put_text(row, "port", NULL);
	put_text(row, "result", passed ? "passed" : "failed");
	put_text(row, "detail", passed ? NULL : error->message);
	if (!passed)
		contact->verdict = "failed";
	g_clear_error(&error);
	return passed;
}

static void prepare_child(void *contact)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(((struct contact *)contact)->wait + CHILD_SECONDS);
}

/* Returns what cxctl prints for @argv, unless it fails altogether. */
static char *ask(struct contact *contact, const char *const *argv, GError **error)
{
	g_autofree char *complaint = NULL;
	g_autofree char *output = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_FILE_AND_ARGV_ZERO, prepare_child,
			  contact, &output, &complaint, &status, error))
		return NULL;

	if (WIFSIGNALED(status))
		fail(error, "%s ended by a signal: %s", argv[2], g_strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) > STATUS_FOUND)
		fail(error, "%s", g_strstrip(complaint));
	else
		return g_steal_pointer(&output);
	return NULL;
}

#define CXCTL(...)	WORDS("/proc/self/exe", "cxctl", __VA_ARGS__)

/* The file says why the command had nothing to say. */
static void save_failure(struct contact *contact, const char *name, const GError *error)
{
	g_autofree char *text = g_strdup_printf("# %s\n", error->message);

	evidence_save(&contact->evidence, name, text);
}

static void save_answer(struct contact *contact, const char *name, const char *const *argv)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = ask(contact, argv, &error);

	if (text)
		evidence_save(&contact->evidence, name, text);
	else
		save_failure(contact, name, error);
}

/* A clone has no place for an identity, and its pages would be taken for one. */
static void save_profile(struct contact *contact)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = ask(contact, CXCTL("clone", contact->function.address), &error);

	if (text)
		evidence_save_whole(&contact->evidence, "card.card", text);
	else
		save_failure(contact, "card.card", error);
}

static void raise_interfaces(const struct function *function)
{
	struct port ports[MAX_PORTS];
	unsigned int count = function_ports(function, ports);

	/* The checks say so if a port stays down. */
	for (const struct port *port = ports; port < ports + count; port++)
		if (port->ethernet && *port->interface)
			run_program(WORDS("ip", "link", "set", "dev", port->interface, "up"), NULL,
				    NULL);
}

static void run_checks(struct contact *contact)
{
	g_autoptr(json_object) result = NULL;
	g_autofree char *wait = g_strdup_printf("--wait=%d", contact->wait);
	g_autofree char *text = NULL;
	struct json_object *row;
	GError *error = NULL;

	raise_interfaces(&contact->function);
	if (interrupted())
		fail(&error, "interrupted");
	else
		text = ask(contact, CXCTL("check", "--json", wait, contact->function.address),
			   &error);
	if (!text) {
		record(contact, "check", error);
		return;
	}

	result = json_tokener_parse(text);
	for_each_row(row, json_object_object_get(result, "checks"))
		json_object_array_add(contact->rows, json_object_get(row));
	contact->verdict = g_intern_string(get_text(result, "verdict") ?: "failed");
}

static void try_card(struct contact *contact)
{
	g_autoptr(GError) untraced = NULL;
	const char *address = contact->function.address;
	GError *error = NULL;

	if (!evidence_start_trace(&contact->evidence, &untraced))
		remark("the report will have no command trace: %s", untraced->message);

	take(&contact->function, FIRMWARE_SECONDS, &error);
	evidence_save_trace(&contact->evidence);
	/* The driver keeps the pages even of a card that it has refused. */
	save_profile(contact);
	if (record(contact, "bind", error)) {
		save_answer(contact, "caps.txt", CXCTL("caps", address));
		run_checks(contact);
		/* Now with its links. */
		if (!strcmp(contact->verdict, "passed"))
			save_profile(contact);
		save_answer(contact, "doctor.txt", CXCTL("doctor", address));
	}

	error = NULL;
	evidence_learn_names(&contact->evidence);
	if (give_back(&contact->function, &contact->owner, &error))
		keep_name(&contact->function, &contact->owner);
	record(contact, "give-back", error);
	evidence_stop_trace(&contact->evidence);
}

static void visit(struct contact *contact)
{
	bool was_loaded = driver_is_loaded();
	GError *error = NULL;

	save_answer(contact, "before.txt", CXCTL("list"));
	driver_load(&error);
	if (!record(contact, "load", error)) {
		save_answer(contact, "doctor.txt", CXCTL("doctor", contact->function.address));
		return;
	}

	try_card(contact);
	if (!was_loaded)
		run_program(WORDS("modprobe", "--remove", OUR_MODULE, "connectx_eth", OUR_DRIVER),
			    NULL, NULL);
}

static char *summary_text(const struct contact *contact)
{
	g_autofree char *table = table_text(contact->rows, CHECK_COLUMNS);
	g_autofree char *driver = function_driver(&contact->function);
	struct utsname host;

	uname(&host);
	return g_strdup_printf("%s at %s, Linux %s on %s, pages of %ld bytes\n\n%s\nVerdict: %s. The card %s%s.\n",
			       contact->function.chip->name, contact->function.address,
			       host.release, host.machine, sysconf(_SC_PAGESIZE), table,
			       contact->verdict, driver ? "is with " : "has no driver", driver ?: "");
}

enum status run_first_contact(const struct request *request, GError **error)
{
	g_autoptr(json_object) result = json_object_new_object();
	struct contact contact = { .wait = request->wait < 0 ? LINK_SECONDS : request->wait };
	g_autofree char *summary = NULL;
	g_autofree char *driver = NULL;
	bool written = false;

	if (!function_find(request->operands[0], &contact.function, error) || !begin_moves(error) ||
	    !require_unused(&contact.function, request->force, error))
		return STATUS_ERROR;

	if (evidence_open(&contact.evidence, &contact.function,
			  request->output ?: "connectx-report", error)) {
		put_text(result, "pci", contact.function.address);
		contact.rows = put_rows(result, "checks");
		owner_read(&contact.function, &contact.owner);
		visit(&contact);

		summary = summary_text(&contact);
		driver = function_driver(&contact.function);
		evidence_save(&contact.evidence, "summary.txt", summary);
		written = evidence_finish(&contact.evidence, error);
		put_text(result, "verdict", contact.verdict);
		put_text(result, "driver", driver);
		put_text(result, "report", contact.evidence.archive);
	}
	evidence_clear(&contact.evidence);

	if (summary && !request->json)
		fputs(summary, stdout);
	if (!written)
		return STATUS_ERROR;
	if (request->json)
		print_json(result);
	else
		printf("Attach %s to your report, whatever the verdict.\n",
		       get_text(result, "report"));
	return strcmp(contact.verdict, "passed") ? STATUS_FOUND : STATUS_GOOD;
}
