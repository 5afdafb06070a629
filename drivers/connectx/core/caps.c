// SPDX-License-Identifier: GPL-2.0
/*
 * What common code relies on in struct cx_caps and struct cx_port, whichever
 * family filled them. A family's rows catch a bad field under firmware's name
 * for it; these catch what is left once the family has combined its fields.
 */
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/core.h"

#define MEMBER(type, m, ...) \
	{ #m, offsetof(type, m), sizeof_field(type, m), __VA_ARGS__ }
#define CAP(...)	MEMBER(struct cx_caps, __VA_ARGS__)
#define PORT(...)	MEMBER(struct cx_port, __VA_ARGS__)

/* Queue numbers and CQ indexes have 24 bits, and WQE counters 16. */
const struct cx_member cx_caps_members[] = {
	CAP(num_ports, 1, CX_MAX_PORTS),
	CAP(max_qps, 1, SZ_16M),
	CAP(max_cqs, 1, SZ_16M),
	CAP(max_srqs, 0, SZ_16M),
	CAP(max_keys, 1, SZ_16M),
	CAP(max_pds, 1, SZ_16M),
	CAP(max_xrcds, 0, SZ_16M),
	CAP(max_eqs, 1, SZ_16M),
	CAP(max_mcast_groups, 0, INT_MAX),
	CAP(max_mcast_qps, 0, INT_MAX),
	CAP(max_qp_entries, 2, SZ_64K, true),
	CAP(max_srq_entries, 0, SZ_64K, true),
	CAP(max_cq_entries, 2, SZ_16M, true),
	CAP(max_eq_entries, 2 * CX_EQ_SPARE, SZ_16M),
	CAP(max_sq_desc, 64, SZ_4K),
	CAP(max_rq_desc, 32, SZ_4K),
	CAP(max_sq_sge),
	CAP(max_rq_sge),
	CAP(cqe_size, 32, 256, true),
	CAP(eqe_size, 32, 256, true),
	CAP(bf_reg_size, 0, SZ_4K, true),
	CAP(max_reads_out),
	CAP(max_reads_in),
	CAP(max_msg_size),
	CAP(min_page_size, 1, PAGE_SIZE, true),
	CAP(max_fast_reg_pages),
	CAP(reserved_lkey),
	CAP(ack_delay, 0, 31),
	CAP(clock_khz),
	{}
};

const struct cx_member cx_port_members[] = {
	PORT(type, CX_PORT_NONE, CX_PORT_ETH),
	PORT(supported_types),
	PORT(possible_types),
	PORT(suggested_type),
	PORT(default_sense),
	PORT(phys_gids),
	PORT(phys_pkeys),
	PORT(gids, 0, SZ_32K),
	PORT(pkeys, 0, SZ_32K),
	PORT(vls),
	PORT(ib_mtu),
	PORT(eth_mtu),
	PORT(widths),
	PORT(default_cap_mask),
	PORT(mac),
	PORT(phys_id),
	PORT(vfs),
	PORT(single_port_vfs),
	PORT(transceiver_type),
	PORT(vendor_oui),
	PORT(wavelength),
	PORT(transceiver_code),
	{}
};

int cx_ports_alloc(struct cx_dev *dev, unsigned int slots)
{
	unsigned int i;

	if (slots < 1 || slots > CX_MAX_PORTS)
		return cx_refuse(dev, "num_ports is %u, and 1 to %u is allowed",
				 slots, CX_MAX_PORTS);

	dev->port_slots = 0;
	kfree(dev->ports);
	dev->ports = kcalloc(slots, sizeof(*dev->ports), GFP_KERNEL);
	if (!dev->ports)
		return -ENOMEM;

	for (i = 0; i < slots; i++)
		dev->ports[i].number = i + 1;
	dev->port_slots = slots;
	return 0;
}

static int cx_check_members(struct cx_dev *dev, const char *owner,
			    const struct cx_member *m, const void *base)
{
	for (; m->name; m++) {
		u64 value = cx_member_read(base + m->offset, m->size);

		if (m->max && (value < m->min || value > m->max))
			return cx_refuse(dev, "%s: %s is %llu, and %u to %u is allowed",
					 owner, m->name, value, m->min, m->max);
		if (m->power_of_two && value && !is_power_of_2(value))
			return cx_refuse(dev, "%s: %s is %llu, and only a power of two is allowed",
					 owner, m->name, value);
	}
	return 0;
}

static int cx_check_port(struct cx_dev *dev, const struct cx_port *port)
{
	char owner[16];

	snprintf(owner, sizeof(owner), "port %u", port->number);
	if (port->type == CX_PORT_IB && (!port->gids || !port->pkeys))
		return cx_refuse(dev, "%s: gids is %u and pkeys is %u, and InfiniBand needs 1 of each",
				 owner, port->gids, port->pkeys);
	return cx_check_members(dev, owner, cx_port_members, port);
}

static int cx_check_caps(struct cx_dev *dev)
{
	unsigned int control_eqs = dev->id->family->control_eqs;
	const struct cx_caps *caps = &dev->caps;
	u32 number;
	int err;

	err = cx_check_members(dev, "capabilities", cx_caps_members, caps);
	if (err)
		return err;
	if (caps->num_ports > dev->port_slots)
		return cx_refuse(dev, "capabilities: num_ports is %u, and 1 to %u is allowed",
				 caps->num_ports, dev->port_slots);
	if (caps->max_eqs <= control_eqs)
		return cx_refuse(dev, "capabilities: max_eqs is %u, and at least %u are needed",
				 caps->max_eqs, control_eqs + 1);

	for (number = 1; number <= caps->num_ports && !err; number++)
		err = cx_check_port(dev, cx_port(dev, number));
	return err;
}

int cx_decode_caps(struct cx_dev *dev)
{
	const struct cx_port *port;
	u32 number;
	int err;

	memset(&dev->caps, 0, sizeof(dev->caps));
	dev->active_ports = 0;
	cx_core(dev)->refusal[0] = '\0';

	err = dev->id->family->decode(dev);
	if (err)
		return err;
	err = cx_check_caps(dev);
	if (err)
		return err;

	for (number = 1; (port = cx_port(dev, number)); number++)
		__assign_bit(number, &dev->active_ports, port->type != CX_PORT_NONE);
	if (!dev->active_ports)
		return cx_refuse(dev, "none of its %u ports can be InfiniBand or Ethernet; set a link type with mstconfig",
				 dev->caps.num_ports);
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(cx_decode_caps);
