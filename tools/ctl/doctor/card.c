// SPDX-License-Identifier: GPL-2.0
/*
 * Follows a program's way to one card, under any driver: the driver, firmware,
 * the RDMA device, its provider, a context, then each port. An examination
 * returns false if what it found would only cause the later findings.
 */
#include <errno.h>
#include <netinet/in.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "host/report.h"

static bool examine_driver(struct json_object *findings, const struct function *function)
{
	g_auto(GStrv) log = NULL;
	g_autofree char *driver = function_driver(function);
	const char *refusal;

	if (driver)
		return true;

	log = kernel_log_finish(kernel_log_open(true));
	refusal = function_refusal(function, log);
	if (refusal)
		advise(find(findings, "no-driver", function, NULL,
			    "no driver has this %s; connectx refused it: %s", function->chip->name,
			    refusal),
		       "cxctl unbind %s gives it to %s_core; cxctl first-contact writes a bug report",
		       function->address, family_names[function->chip->family]);
	else
		advise(find(findings, "no-driver", function, NULL, "no driver has this %s",
			    function->chip->name),
		       "cxctl bind %s, or for the kernel's own driver: modprobe %s_ib",
		       function->address, family_names[function->chip->family]);
	return false;
}

static bool examine_firmware(struct json_object *findings, const struct function *function,
			     struct json_object *health)
{
	g_auto(GStrv) cause = match_attribute("last_failure: (.+)", DEBUGFS "/%s/health",
					      function->address);
	g_autofree char *state = read_attribute(DEBUGFS "/%s/state", function->address);
	g_autofree char *handle = g_strconcat("pci/", function->address, NULL);
	struct json_object *reporter;

	for_each_row(reporter, json_object_object_get(health, handle)) {
		const char *name = get_text(reporter, "reporter");

		if (!g_strcmp0(get_text(reporter, "state"), "healthy"))
			continue;
		advise(find(findings, "unhealthy-firmware", function, NULL,
			    "firmware has failed and not recovered: %s", cause ? cause[1] : name),
		       "devlink health recover %s reporter %s; if that fails, power-cycle the host",
		       handle, name);
		return false;
	}
	if (!state || !strcmp(state, "up"))
		return true;

	advise(find(findings, "unhealthy-firmware", function, NULL,
		    "firmware is not running, and the driver's state is \"%s\"", state),
	       "give it two minutes; then see dmesg, and power-cycle the host");
	return false;
}

static bool examine_rdma_device(struct json_object *findings, const struct function *function)
{
	g_autofree char *rdma = function_rdma_device(function);
	g_autofree char *driver = function_driver(function);
	struct json_object *finding;

	if (rdma)
		return true;

	finding = find(findings, "no-rdma-device", function, NULL,
		       "%s has it, but it has no RDMA device", driver ?: "no driver");
	if (driver && g_str_has_suffix(driver, "_core"))
		advise(finding, "modprobe %.*s_ib; if that is loaded, dmesg says why",
		       (int)(strlen(driver) - strlen("_core")), driver);
	else
		advise(finding, "if nothing needs it there: cxctl bind %s%s",
		       driver ? "--force " : "", function->address);
	return false;
}

static bool examine_access(struct json_object *findings, const struct function *function)
{
	g_autofree char *verbs = function_verbs_device(function);
	g_autofree char *node = g_strconcat("/dev/infiniband/", verbs ?: "uverbs*", NULL);
	int cause = !verbs ? ENOENT : access(node, R_OK | W_OK) ? errno : 0;

	if (cause)
		advise(find(findings, "no-access", function, NULL, "%s: %s", node,
			    g_strerror(cause)),
		       cause == ENOENT ? "modprobe ib_uverbs; give a container /dev/infiniband" :
					 "install rdma-core, whose udev rules open it to all users");
	return !cause;
}

static struct ibv_context *examine_context(struct json_object *findings,
					   const struct function *function)
{
	struct ibv_context *context = verbs_open(function, NULL);
	int cause = errno;
	g_autofree char *rdma = function_rdma_device(function);

	if (context)
		return context;

	if (cause == ENOENT)
		advise(find(findings, "no-provider", function, NULL,
			    "libibverbs has no provider for %s", rdma),
		       "install ibverbs-providers, which has lib%s",
		       family_names[function->chip->family]);
	else if (cause == ENOMEM || cause == ENOSPC || cause == EAGAIN)
		advise(find(findings, "doorbell-pages", function, NULL,
			    "%s has no doorbell page (UAR) left for another program", rdma),
		       "end some that rdma resource show ctx lists, or enlarge the card's BAR with mstconfig");
	else
		advise(find(findings, "no-access", function, NULL, "%s does not open: %s", rdma,
			    g_strerror(cause)), "dmesg may say why");
	return NULL;
}

static bool examine_link(struct json_object *findings, const struct function *function,
			 const struct port *port)
{
	if (!strcmp(port->state, "active"))
		return true;

	if (strcmp(port->state, "down"))
		advise(find(findings, "no-subnet-manager", function, port,
			    "the link is up, but no subnet manager has made the port active"),
		       "start opensm on one host of the fabric, or turn on the switch's manager");
	else if (port->ethernet && *port->interface && !port->interface_up)
		advise(find(findings, "port-down", function, port,
			    "the port is down, as its interface is"),
		       "ip link set %s up", port->interface);
	else
		advise(find(findings, "port-down", function, port,
			    "the port is down: it has no link"),
		       "check the cable, and that the other end is on and speaks %s",
		       port->ethernet ? "Ethernet" : "InfiniBand");
	return false;
}

/* Every RoCE port has a link-local GID, but programs find their peers by IP address. */
static void examine_gids(struct json_object *findings, const struct function *function,
			 const struct port *port, struct ibv_context *context)
{
	struct ibv_port_attr attr = {};
	struct ibv_gid_entry entry;

	ibv_query_port(context, port->number, &attr);
	for (int index = 0; index < attr.gid_tbl_len; index++)
		if (!ibv_query_gid_ex(context, port->number, index, &entry, 0) &&
		    entry.gid.global.interface_id &&
		    !(port->ethernet && IN6_IS_ADDR_LINKLOCAL((struct in6_addr *)entry.gid.raw)))
			return;

	if (port->ethernet && attr.gid_tbl_len)
		advise(find(findings, "no-gid", function, port,
			    "the port has no GID from an IP address, so no peer can name it"),
		       "ip address add ADDRESS/PREFIX dev %s",
		       *port->interface ? port->interface : "INTERFACE");
	else
		advise(find(findings, "no-gid", function, port, "the port has no GID"),
		       port->ethernet ? "its firmware offers no RoCE; mstconfig may turn that on" :
					"have the physical function give it a GUID: ip link set DEV vf N port_guid GUID");
}

void examine_card(struct json_object *findings, const struct function *function,
		  struct json_object *health)
{
	struct ibv_context *context = NULL;
	struct port ports[MAX_PORTS];
	unsigned int count;

	if (!examine_driver(findings, function) || !examine_firmware(findings, function, health) ||
	    !examine_rdma_device(findings, function))
		return;

	if (examine_access(findings, function))
		context = examine_context(findings, function);
	count = function_ports(function, ports);
	for (const struct port *port = ports; port < ports + count; port++)
		if (examine_link(findings, function, port) && context)
			examine_gids(findings, function, port, context);
	if (context)
		ibv_close_device(context);
}
