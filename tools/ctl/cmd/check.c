// SPDX-License-Identifier: GPL-2.0
/* cxctl check: a card works for itself, under any driver. It needs no peer, and changes nothing. */
#include "cxctl.h"
#include "doctor/loopback.h"
#include "host/report.h"
#include "host/system.h"

#define POLL_US		100000

static const struct {
	const char *name;
	enum ibv_wr_opcode opcode;
} transfers[] = {
	{ "send", IBV_WR_SEND },
	{ "rdma-write", IBV_WR_RDMA_WRITE },
	{ "rdma-read", IBV_WR_RDMA_READ },
	{ "atomic", IBV_WR_ATOMIC_FETCH_AND_ADD },
};

struct checks {
	struct json_object *rows;
	struct ibv_context *context;
	struct ibv_device_attr device;
	GError *error;		/* of the check that has just run */
	bool failed;
	bool moved_data;
};

static void add_result(struct checks *checks, const char *name, unsigned int port,
		       const char *result, const char *detail)
{
	struct json_object *row = add_row(checks->rows);

	put_text(row, "check", name);
	json_object_object_add(row, "port", port ? json_object_new_int(port) : NULL);
	put_text(row, "result", result);
	put_text(row, "detail", detail);
}

static bool record(struct checks *checks, const char *name, unsigned int port, bool passed)
{
	add_result(checks, name, port, passed ? "passed" : "failed",
		   passed ? NULL : checks->error->message);
	g_clear_error(&checks->error);
	checks->failed |= !passed;
	return passed;
}

static bool is_active(const struct checks *checks, unsigned int port)
{
	struct ibv_port_attr attr;

	return !ibv_query_port(checks->context, port, &attr) && attr.state == IBV_PORT_ACTIVE;
}

/* The first active port, or 0. */
static unsigned int await_port(const struct checks *checks, int seconds)
{
	gint64 deadline = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;

	for (;; g_usleep(POLL_US)) {
		for (unsigned int port = 1; port <= checks->device.phys_port_cnt; port++)
			if (is_active(checks, port))
				return port;
		if (g_get_monotonic_time() >= deadline)
			return 0;
	}
}

static void check_without_link(struct checks *checks, unsigned int port)
{
	struct loopback loop __cleanup(loopback_close) = {};

	if (record(checks, "objects", 0,
		   loopback_open(&loop, checks->context, port, &checks->error)))
		record(checks, "interrupt", 0, loopback_interrupt(&loop, &checks->error));
}

static void check_port(struct checks *checks, unsigned int port)
{
	struct loopback loop __cleanup(loopback_close) = {};
	bool good;

	if (!is_active(checks, port)) {
		add_result(checks, "connect", port, "skipped",
			   "the port is not active; cxctl doctor says why");
		return;
	}

	good = record(checks, "connect", port,
		      loopback_open(&loop, checks->context, port, &checks->error) &&
		      loopback_connect(&loop, port, &checks->error));
	/* A failure leaves the QPs unusable, so the rest would say nothing new. */
	for (size_t i = 0; good && i < ARRAY_SIZE(transfers); i++) {
		if (transfers[i].opcode == IBV_WR_ATOMIC_FETCH_AND_ADD &&
		    !checks->device.atomic_cap)
			add_result(checks, transfers[i].name, port, "skipped", "the card has none");
		else
			good = record(checks, transfers[i].name, port,
				      loopback_move(&loop, transfers[i].opcode, &checks->error));
	}
	checks->moved_data |= good;
}

enum status run_check(const struct request *request, GError **error)
{
	g_autoptr(json_object) result = json_object_new_object();
	int seconds = request->wait < 0 ? LINK_SECONDS : request->wait;
	struct checks checks = {};
	struct function function;
	const char *verdict;

	if (!function_find(request->operands[0], &function, error))
		return STATUS_ERROR;
	checks.context = verbs_open(&function, error);
	if (!checks.context)
		return STATUS_ERROR;

	put_text(result, "pci", function.address);
	checks.rows = put_rows(result, "checks");
	ibv_query_device(checks.context, &checks.device);
	check_without_link(&checks, await_port(&checks, seconds) ?: 1);
	for (unsigned int port = 1; port <= checks.device.phys_port_cnt; port++)
		check_port(&checks, port);
	ibv_close_device(checks.context);

	verdict = checks.failed ? "failed" : checks.moved_data ? "passed" : "incomplete";
	put_text(result, "verdict", verdict);
	if (request->json)
		print_json(result);
	else
		print_table(checks.rows, CHECK_COLUMNS);
	return strcmp(verdict, "passed") ? STATUS_FOUND : STATUS_GOOD;
}
