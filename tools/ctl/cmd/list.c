// SPDX-License-Identifier: GPL-2.0
/* cxctl list. It opens no device, so it needs no privilege and no provider. */
#include <inttypes.h>
#include <stdio.h>

#include "cxctl.h"
#include "host/function.h"
#include "host/pages.h"
#include "host/system.h"

#define COLUMNS \
	"pci chip hardware_id firmware driver rdma_device port link_layer state rate interface"
/* Only on a host that has virtual functions. */
#define VF_COLUMNS	COLUMNS " physical_function"
/* Only on a host where an mlx4 card has made some. */
#define PORT_VF_COLUMNS	COLUMNS " vfs physical_function"

static void add_ports(struct json_object *rows, const struct function *function)
{
	struct port ports[MAX_PORTS];
	unsigned int count = function_ports(function, ports);

	for (const struct port *port = ports; port < ports + count; port++) {
		g_autofree char *vfs = read_attribute("%s/mlx4_port%u_vfs", function->path, port->number);
		struct json_object *row = add_row(rows);

		put_number(row, "port", port->number);
		put_text(row, "link_layer", port->ethernet ? "Ethernet" : "InfiniBand");
		put_text(row, "state", port->state);
		put_text(row, "rate", *port->rate ? port->rate : NULL);
		put_text(row, "interface", *port->interface ? port->interface : NULL);
		if (vfs)
			put_number(row, "vfs", g_ascii_strtoull(vfs, NULL, 10));
	}
}

static char *hardware_id_text(const struct function *function)
{
	u32 id = hardware_id_read(function) ?: function->chip->hardware_id;

	return id ? g_strdup_printf("%#" PRIx32, id) : NULL;
}

static void add_function(struct json_object *rows, const struct function *function)
{
	g_autofree char *ids = pci_id(function->device);
	g_autofree char *hardware_id = hardware_id_text(function);
	g_autofree char *driver = function_driver(function);
	g_autofree char *rdma = function_rdma_device(function);
	g_autofree char *physical = read_link_name("%s/physfn", function->path);
	g_autofree char *firmware = read_attribute("%s/infiniband/%s/fw_ver", function->path,
						   rdma ?: "");
	struct json_object *row = add_row(rows);

	put_text(row, "pci", function->address);
	put_text(row, "pci_id", ids);
	put_text(row, "chip", function->chip->name);
	put_text(row, "hardware_id", hardware_id);
	put_text(row, "firmware", firmware);
	put_text(row, "driver", driver);
	put_text(row, "rdma_device", rdma);
	put_text(row, "physical_function", physical);
	add_ports(put_rows(row, "ports"), function);
}

static void copy_members(struct json_object *to, struct json_object *from)
{
	struct json_object_iter member;

	json_object_object_foreachC(from, member)
		json_object_object_add(to, member.key, json_object_get(member.val));
}

/* A line for each port, each complete, so that grep finds it whole. */
static void print_devices(struct json_object *devices)
{
	g_autoptr(json_object) lines = json_object_new_array();
	struct json_object *device, *port;
	bool has_vfs = false, by_port = false;

	for_each_row(device, devices) {
		struct json_object *ports = json_object_object_get(device, "ports");

		has_vfs |= !!json_object_object_get(device, "physical_function");
		if (!row_count(ports))
			copy_members(add_row(lines), device);
		for_each_row(port, ports) {
			struct json_object *line = add_row(lines);

			by_port |= !!json_object_object_get(port, "vfs");
			copy_members(line, device);
			copy_members(line, port);
		}
	}
	print_table(lines, !has_vfs ? COLUMNS : by_port ? PORT_VF_COLUMNS : VF_COLUMNS);
}

enum status run_list(const struct request *request, GError **error)
{
	g_autoptr(json_object) result = json_object_new_object();
	g_autoptr(GArray) functions = functions_find();
	struct json_object *devices = put_rows(result, "devices");

	for_each_function(function, functions)
		add_function(devices, function);

	if (request->json)
		print_json(result);
	else if (functions->len)
		print_devices(devices);
	else
		puts("This host has no ConnectX card.");
	return STATUS_GOOD;
}
