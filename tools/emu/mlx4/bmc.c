// SPDX-License-Identifier: GPL-2.0
/*
 * A management controller (BMC) that shares an Ethernet port. Its frames go to a
 * QP of firmware's own, but the driver keeps the table that steers them. So
 * firmware asks for each entry: it raises an event, the driver fetches the
 * request with GET_OP_REQ, and acknowledges it with the same command.
 */
#include "ether.h"
#include "io/report.h"
#include "opcodes.h"

#define MAC_OFFSET		0x80		/* from the port's own */
#define MAC_IPV6_ALL_NODES	0x333300000001
#define ACK_TOKEN_SHIFT		16

static bool has_bmc(const struct mlx4 *hca, const struct port *port)
{
	return profile_port_number(hca->card->profile, port->number, "bmc");
}

/* One of the numbers that firmware reserves. */
static u32 bmc_qpn(const struct port *port)
{
	return port->number;
}

bool mlx4_is_bmc_qp(const struct mlx4 *hca, u32 qpn)
{
	const struct port *port = node_port(hca->card->node, qpn);

	return port && has_bmc(hca, port);
}

static void ask(struct mlx4 *hca, const struct port *port, u64 mac, bool leave)
{
	u8 *request = g_malloc0(op_request_SIZE);
	u8 eqe[eqe_SIZE] = {};

	PUT(op_request, request, token, ++hca->bmc.last_token);
	PUT(op_request, request, opcode, OP_WRITE_MCG);
	PUT(op_request, request, protocol, PROTOCOL_ETHERNET);
	PUT(op_request, request, leave, leave);
	PUT(op_request, request, member_count, 1);
	mlx4_mac_mgid(AT(op_request, request, mgid), port->number, mac);
	PUT(op_request, request, qpn, bmc_qpn(port));
	g_queue_push_tail(&hca->bmc.requests, request);
	mlx4_raise_event(hca, EVENT_OP_REQUIRED, eqe);
}

/* Firmware asks as soon as it has a way to, whatever the driver is doing. */
void mlx4_bmc_start(struct mlx4 *hca)
{
	const struct port *port;

	if (hca->bmc.started || !hca->event_queues[EVENT_OP_REQUIRED] ||
	    !GET(init_hca, hca->setup, unicast_steering))
		return;
	hca->bmc.started = true;
	for (unsigned int number = 1; (port = node_port(hca->card->node, number)); number++) {
		if (!has_bmc(hca, port))
			continue;
		ask(hca, port, port->mac + MAC_OFFSET, false);
		ask(hca, port, MAC_BROADCAST, false);
	}
}

/* The BMC listens to IPv6's all-nodes group from link up until the cable is pulled. */
void mlx4_bmc_follow_link(struct mlx4 *hca, const struct port *port, bool up)
{
	bool *joined = &mlx4_port(port)->ethernet.bmc_joined;

	if (!hca->bmc.started || !has_bmc(hca, port) || up == *joined || (!up && port->plugged))
		return;
	*joined = up;
	ask(hca, port, MAC_IPV6_ALL_NODES, !up);
}

void mlx4_bmc_stop(struct mlx4 *hca)
{
	g_queue_clear_full(&hca->bmc.requests, g_free);
	memset(&hca->bmc, 0, sizeof(hca->bmc));
}

/* After a stray event there is none, and the answer is all zeros. */
bool mlx4_get_op_req(struct call *call)
{
	const u8 *request = g_queue_peek_head(&call->hca->bmc.requests);

	if (request)
		memcpy(call->out, request, op_request_SIZE);
	call->hca->bmc.fetched = request;
	return true;
}

/* On a little-endian host Linux's token is always 0, so firmware takes that too. */
bool mlx4_acknowledge_op_req(struct call *call)
{
	g_autofree u8 *request = NULL;
	u32 token = call->in_modifier >> ACK_TOKEN_SHIFT;
	struct mlx4 *hca = call->hca;

	if (!hca->bmc.fetched)
		return true;
	hca->bmc.fetched = false;
	request = g_queue_pop_head(&hca->bmc.requests);
	if ((u16)call->in_modifier) {
		hca->bmc.refused++;
		return true;
	}
	return !token || require_range(call, "the token", token, GET(op_request, request, token),
				       GET(op_request, request, token));
}

static struct json_object *describe_port(const struct port *port)
{
	const struct ethernet_port *state = &mlx4_port(port)->ethernet;
	struct json_object *view = json_object_new_object();

	json_add_number(view, "port", port->number);
	json_add_number(view, "mac", port->mac + MAC_OFFSET);
	json_add_number(view, "frames", state->bmc_frames);
	json_add_number(view, "host_mtu", state->user_mtu);
	json_add_number(view, "host_mac", state->user_mac ?: port->mac);
	return view;
}

void mlx4_bmc_status(struct mlx4 *hca, struct json_object *status)
{
	g_autofree char *driver = g_strndup((char *)AT(init_hca, hca->setup, driver_version),
					    init_hca_driver_version_WIDTH / 8);
	g_autofree char *text = g_utf8_make_valid(driver, -1);
	struct json_object *ports = json_object_new_array();
	struct json_object *bmc = json_object_new_object();
	const struct port *port;

	for (unsigned int number = 1; (port = node_port(hca->card->node, number)); number++) {
		if (has_bmc(hca, port))
			json_object_array_add(ports, describe_port(port));
	}
	json_object_object_add(bmc, "ports", ports);
	json_add_text(bmc, "driver", text);
	json_add_number(bmc, "asked", hca->bmc.last_token);
	json_add_number(bmc, "waiting", hca->bmc.requests.length);
	json_add_number(bmc, "refused", hca->bmc.refused);
	json_object_object_add(status, "bmc", bmc);
}
