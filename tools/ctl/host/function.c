// SPDX-License-Identifier: GPL-2.0

#include <net/if_arp.h>
#include <stdio.h>

#include "host/function.h"
#include "host/system.h"

#define ADDRESS	"^(?:([\\da-f]{1,8}):)?([\\da-f]{1,2}):([\\da-f]{1,2})\\.([0-7])$"
#define REFUSAL	"\\d: cannot |are not supported|built without"
#define CAME_UP	", firmware "

GArray *functions_find(void)
{
	g_auto(GStrv) addresses = list_folder(PCI_BUS "/devices");
	GArray *functions = g_array_new(false, false, sizeof(struct function));

	for (char **address = addresses; *address; address++) {
		struct function function;

		g_strlcpy(function.address, *address, sizeof(function.address));
		snprintf(function.path, sizeof(function.path), PCI_BUS "/devices/%s",
			 function.address);
		if (read_number("%s/vendor", function.path) != VENDOR_MELLANOX)
			continue;

		function.device = read_number("%s/device", function.path);
		function.chip = chip_find(function.device,
					  read_number("%s/revision", function.path));
		if (function.chip)
			g_array_append_val(functions, function);
	}
	return functions;
}

char *plain_address(const char *text)
{
	g_auto(GStrv) parts = match_groups(ADDRESS, text);

	if (!parts)
		return NULL;
	return g_strdup_printf("%04lx:%02lx:%02lx.%s", strtoul(parts[1], NULL, 16),
			       strtoul(parts[2], NULL, 16), strtoul(parts[3], NULL, 16), parts[4]);
}

static bool is_called(const struct function *function, const char *name)
{
	g_auto(GStrv) interfaces = list_folder("%s/net", function->path);
	g_autofree char *rdma = function_rdma_device(function);
	g_autofree char *address = plain_address(name);

	return !g_strcmp0(address, function->address) || !g_strcmp0(rdma, name) ||
	       g_strv_contains((const char **)interfaces, name);
}

bool function_find(const char *name, struct function *found, GError **error)
{
	g_autoptr(GArray) functions = functions_find();

	for_each_function(function, functions) {
		if (is_called(function, name)) {
			*found = *function;
			return true;
		}
	}
	return fail(error, "no ConnectX function is called %s; cxctl list shows them", name);
}

char *function_driver(const struct function *function)
{
	return read_link_name("%s/driver", function->path);
}

bool function_is_ours(const struct function *function)
{
	g_autofree char *driver = function_driver(function);

	return !g_strcmp0(driver, OUR_DRIVER);
}

static char *first_child(const struct function *function, const char *class)
{
	g_auto(GStrv) names = list_folder("%s/%s", function->path, class);

	return g_strdup(names[0]);
}

char *function_rdma_device(const struct function *function)
{
	return first_child(function, "infiniband");
}

char *function_verbs_device(const struct function *function)
{
	return first_child(function, "infiniband_verbs");
}

/* Sysfs has "4: ACTIVE" and "100 Gb/sec (4X EDR)". */
static void read_rdma_port(const char *folder, struct port *port)
{
	g_auto(GStrv) speed = match_attribute("^([1-9][\\d.]*) Gb/sec (.*)", "%s/rate", folder);
	g_auto(GStrv) word = match_attribute(": (\\w+)", "%s/state", folder);
	g_autofree char *layer = read_attribute("%s/link_layer", folder);
	g_autofree char *lower = g_ascii_strdown(word ? word[1] : "unknown", -1);

	port->ethernet = !g_strcmp0(layer, "Ethernet");
	g_strlcpy(port->state, lower, sizeof(port->state));
	if (speed && strcmp(lower, "down"))
		snprintf(port->rate, sizeof(port->rate), "%s Gb/s%s%s", speed[1],
			 port->ethernet ? "" : " ", port->ethernet ? "" : speed[2]);
}

/* The stock drivers may give a port an interface and no RDMA device. */
static void read_interface(const char *name, struct port *port)
{
	g_strlcpy(port->interface, name, sizeof(port->interface));
	port->interface_up = read_number("/sys/class/net/%s/flags", name) & IFF_UP;
	if (*port->state)
		return;

	port->ethernet = read_number("/sys/class/net/%s/type", name) == ARPHRD_ETHER;
	g_strlcpy(port->state, read_number("/sys/class/net/%s/carrier", name) ? "active" : "down",
		  sizeof(port->state));
}

unsigned int function_ports(const struct function *function, struct port ports[MAX_PORTS])
{
	g_auto(GStrv) interfaces = list_folder("%s/net", function->path);
	g_autofree char *rdma = function_rdma_device(function);
	unsigned int count = 0;

	for (unsigned int number = 1; number <= MAX_PORTS; number++) {
		g_autofree char *folder = g_strdup_printf("%s/infiniband/%s/ports/%u",
							  function->path, rdma ?: "", number);
		struct port port = { .number = number };

		if (path_exists("%s", folder))
			read_rdma_port(folder, &port);
		for (char **name = interfaces; *name && !*port.interface; name++)
			if (read_number("/sys/class/net/%s/dev_port", *name) == number - 1)
				read_interface(*name, &port);
		if (*port.state)
			ports[count++] = port;
	}
	return count;
}

const char *function_refusal(const struct function *function, char **lines)
{
	g_autofree char *prefix = g_strdup_printf(OUR_DRIVER " %s: ", function->address);
	const char *refusal = NULL;

	for (; *lines; lines++) {
		g_auto(GStrv) refuses = match_groups(REFUSAL, *lines);

		if (!g_str_has_prefix(*lines, prefix))
			continue;
		if (refuses)
			refusal = *lines + strlen(prefix);
		else if (strstr(*lines, CAME_UP))
			refusal = NULL;
	}
	return refusal;
}
