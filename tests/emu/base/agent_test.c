// SPDX-License-Identifier: GPL-2.0
/* The management agents. Offsets are written out here, as drivers read them. */

#include "rig.h"

enum { NODE_INFO = 0x11, PORT_COUNTERS = 0x12, GUIDS = 0x14, PORT_INFO = 0x15, PKEYS = 0x16 };

struct mad {
	u8 header[MAD_DATA];
	u8 data[MAD_SIZE - MAD_DATA];
};

static struct mad request(enum mad_class class, u16 attribute, u32 modifier)
{
	struct mad mad = { { 1, class, 1, METHOD_GET } };

	put_be16(mad.header + MAD_ATTRIBUTE, attribute);
	put_be32(mad.header + MAD_MODIFIER, modifier);
	return mad;
}

/* Returns the status, or -1 for no answer. */
static int call(struct port *port, struct mad *mad, enum mad_method method)
{
	mad->header[MAD_METHOD] = method;
	if (!port_process_mad(port, (u8 *)mad, (u8 *)mad, true))
		return -1;
	return get_be16(mad->header + MAD_STATUS);
}

/* PortInfo as it is, ready to be set with no change of state. */
static struct mad port_info(struct port *port)
{
	struct mad mad = request(CLASS_SUBNET, PORT_INFO, 0);

	g_assert_cmpint(call(port, &mad, METHOD_GET), ==, MAD_OK);
	mad.data[32] &= 0xf0;
	mad.data[33] &= 0x0f;
	return mad;
}

static int set_state(struct port *port, u16 lid, enum port_state state)
{
	struct mad mad = port_info(port);

	put_be16(mad.data + 16, lid);
	put_be16(mad.data + 18, 1);
	mad.data[32] |= state;
	return call(port, &mad, METHOD_SET);
}

static void test_states_come_in_order(struct rig *rig)
{
	struct port *port = rig->cards[0].port;

	g_assert_cmpint(port->state, ==, PORT_INIT);
	g_assert_cmpint(set_state(port, 7, PORT_ACTIVE), ==, MAD_BAD_VALUE);
	g_assert_cmpint(set_state(port, 0xc000, PORT_ARMED), ==, MAD_BAD_VALUE);
	g_assert_cmphex(rig->cards[0].changes, ==, 0);

	g_assert_cmpint(set_state(port, 7, PORT_ARMED), ==, MAD_OK);
	g_assert_cmpint(set_state(port, 7, PORT_ACTIVE), ==, MAD_OK);
	g_assert_cmphex(rig->cards[0].changes, ==,
			BIT(PORT_LID_CHANGED) | BIT(PORT_SM_CHANGED) | BIT(PORT_WENT_ACTIVE));

	g_assert_cmpint(set_state(port, 7, PORT_DOWN), ==, MAD_OK);
	g_assert_cmpint(port->state, ==, PORT_INIT);
}

static void test_each_speed_has_its_code(struct rig *rig)
{
	static const struct {
		enum port_speed speed;
		u8 basic, extended, second, fdr10;
	} cases[] = {
		{ 0 }, { SPEED_SDR, 1 }, { SPEED_DDR, 2 }, { SPEED_QDR, 4 },
		{ SPEED_FDR10, 4, .fdr10 = 1 }, { SPEED_FDR, 4, 1 }, { SPEED_EDR, 4, 2 },
		{ SPEED_HDR, 4, 4 }, { SPEED_NDR, 4, 8 }, { SPEED_XDR, 4, 8, 2 },
	};
	struct port *port = rig->cards[0].port;

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct mad info, extension = request(CLASS_SUBNET, 0xff90, 1);

		port->speed = cases[i].speed;
		info = port_info(port);
		call(port, &extension, METHOD_GET);
		g_assert_cmpint(info.data[35] >> 4, ==, cases[i].basic);
		g_assert_cmpint(info.data[62] >> 4, ==, cases[i].extended);
		g_assert_cmpint(info.data[56] >> 4 & 6, ==, cases[i].second);
		g_assert_cmpint(extension.data[15], ==, cases[i].fdr10);
	}
}

static void test_tables_end_where_firmware_says(struct rig *rig)
{
	struct mad pkeys = request(CLASS_SUBNET, PKEYS, 1), guids = request(CLASS_SUBNET, GUIDS, 0);
	struct port *port = rig->cards[0].port;

	memset(pkeys.data, 0x11, SMP_DATA_SIZE);
	memset(guids.data, 0x22, SMP_DATA_SIZE);
	g_assert_cmpint(call(port, &pkeys, METHOD_SET), ==, MAD_OK);
	g_assert_cmpint(call(port, &guids, METHOD_SET), ==, MAD_OK);
	g_assert_cmphex(get_be32(pkeys.data + 14), ==, 0x11110000);
	g_assert_cmphex(get_be64(guids.data), ==, port->guid);
	g_assert_cmphex(port->guids[7], ==, 0x2222222222222222);
	g_assert_cmphex(rig->cards[0].changes, ==,
			BIT(PORT_PKEYS_CHANGED) | BIT(PORT_GUIDS_CHANGED));

	pkeys = request(CLASS_SUBNET, PKEYS, 2);
	guids = request(CLASS_SUBNET, GUIDS, 2);
	g_assert_cmpint(call(port, &pkeys, METHOD_GET), ==, MAD_BAD_VALUE);
	g_assert_cmpint(call(port, &guids, METHOD_GET), ==, MAD_BAD_VALUE);
}

static void test_the_mkey_guards_a_port(struct rig *rig)
{
	struct port *port = rig->cards[0].port;
	struct mad mad = port_info(port);

	put_be64(mad.data, 0x1234);
	mad.data[34] |= 1 << 6;
	g_assert_cmpint(call(port, &mad, METHOD_SET), ==, MAD_OK);
	g_assert_cmpint(set_state(port, 9, 0), ==, -1);

	mad = port_info(port);
	g_assert_cmphex(get_be64(mad.data), ==, 0);
	g_assert_cmpint(get_be16(mad.data + 44), ==, 1);
	put_be64(mad.header + SMP_MKEY, 0x1234);
	g_assert_cmpint(call(port, &mad, METHOD_SET), ==, MAD_OK);
}

static void test_counters_stop_and_clear(struct rig *rig)
{
	struct mad mad = request(CLASS_PERFORMANCE, PORT_COUNTERS, 0);
	struct port *port = rig->cards[0].port;

	port->counters.link_downed = 300;
	port->counters.sent = (struct port_traffic){ 1, 400, 2, 800 };
	mad.data[1] = 1;
	g_assert_cmpint(call(port, &mad, METHOD_GET), ==, MAD_OK);
	g_assert_cmpint(mad.data[7], ==, 255);
	g_assert_cmpint(get_be32(mad.data + 24), ==, 300);

	put_be16(mad.data + 2, BIT(12));
	g_assert_cmpint(call(port, &mad, METHOD_SET), ==, MAD_OK);
	g_assert_cmpint(get_be32(mad.data + 24), ==, 0);
	g_assert_cmpint(get_be32(mad.data + 32), ==, 3);
}

static const struct mad *last_mad(const struct rig_card *card, struct packet *packet)
{
	rig_settle();
	g_assert_true(mad_parse(packet, &card->last));
	return (const struct mad *)packet->payload;
}

static void send_directed(struct port *port, const struct mad *mad)
{
	struct packet headers = { .lrh = { VL_MANAGEMENT, 0, LID_PERMISSIVE, LID_PERMISSIVE } };

	port_send(port, mad_frame(&headers, (const u8 *)mad));
}

static void test_a_directed_route_reaches_firmware(struct rig *rig)
{
	struct mad mad = request(CLASS_DIRECTED_ROUTE, NODE_INFO, 0);
	const struct mad *answer;
	struct packet packet;

	mad.header[SMP_HOP_POINTER] = 1;
	mad.header[SMP_HOP_COUNT] = 2;
	memcpy(mad.data + SMP_DATA_SIZE, (u8[]){ 0, 1, 3 }, 3);
	send_directed(rig->cards[0].port, &mad);

	answer = last_mad(&rig->cards[0], &packet);
	g_assert_cmphex(get_be32(answer->header + MAD_STATUS), ==, 0x80000102);
	g_assert_cmphex(get_be64(answer->data + 20), ==, rig->cards[2].port->guid);
	g_assert_cmpuint(rig->cards[2].received, ==, 0);
}

static void test_a_driver_forwards_traps(struct rig *rig)
{
	struct port *port = rig->cards[1].port;
	const struct mad *trap;
	struct packet packet;

	port_enable(port, true);
	set_state(port, 7, PORT_ARMED);
	port_set_capabilities(port, port->capabilities | CAN_CM);

	trap = last_mad(&rig->cards[1], &packet);
	g_assert_cmpint(packet.lrh.slid, ==, 0);
	g_assert_cmphex(get_be64(trap->data), ==, 0x8400000100900007);
	g_assert_cmphex(get_be32(trap->data + 16), ==, 0x02514868);
}

static void test_random_requests_do_no_harm(struct rig *rig)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	static const u8 classes[] = { CLASS_SUBNET, CLASS_DIRECTED_ROUTE, CLASS_PERFORMANCE };
	static const u32 masks[] = { 0, 3, 0x30003, 0xf00003ff, UINT32_MAX };
	struct port *port = rig->cards[0].port;
	unsigned int accepted = 0;

	for (int round = 0; round < 30000; round++) {
		struct mad mad = request(classes[round % 3], g_rand_int_range(random, 0x10, 0x1e),
					 g_rand_int(random) & masks[round % 5]);
		struct port *target = round % 2 ? port->peer : rig->cards[2].port;

		for (size_t i = 0; i < sizeof(mad.data); i++)
			mad.data[i] = g_rand_int(random) >> g_rand_int_range(random, 24, 32);
		mad.header[SMP_HOP_POINTER] = mad.data[0];
		mad.header[SMP_HOP_COUNT] = mad.data[1];
		send_directed(port, &mad);
		rig_settle();

		end_port(target)->management->mkey = 0;
		accepted += call(target, &mad, METHOD_SET) == MAD_OK;
		port->peer->management->disabled = false;
		port_plug(port, true);
	}
	g_assert_cmpuint(accepted, >, 1000);
}

void add_agent_tests(void)
{
	rig_add_unmanaged("/agent/states-come-in-order", test_states_come_in_order);
	rig_add("/agent/each-speed-has-its-code", test_each_speed_has_its_code);
	rig_add("/agent/tables-end", test_tables_end_where_firmware_says);
	rig_add("/agent/mkey", test_the_mkey_guards_a_port);
	rig_add("/agent/counters", test_counters_stop_and_clear);
	rig_add_unmanaged("/agent/directed-route", test_a_directed_route_reaches_firmware);
	rig_add_unmanaged("/agent/driver-forwards-traps", test_a_driver_forwards_traps);
	rig_add_unmanaged("/agent/random-requests", test_random_requests_do_no_harm);
}
