// SPDX-License-Identifier: GPL-2.0
/* The registers of a port's link: its speed, MTU, state and cable. */
#include "pci/pci.h"
#include "registers.h"

#define STATUS_UP		1
#define STATUS_DOWN		2

#define DOWN_BY_COMMAND		1
#define DOWN_NO_PARTNER		2
#define DOWN_UNPLUGGED		1024

#define MODULE_LONGEST_READ	48
#define MODULE_ABSENT		0x3
#define MODULE_I2C_ERROR	0x9

static bool link_is_up(const struct port *port)
{
	return port->physical_state == PORT_LINK_UP;
}

void mlx5_describe_ib_speeds(const struct port *port, u8 *ptys)
{
	/* Unlike PortInfo, this register has the widths in order. */
	static const u8 widths[] = {
		[WIDTH_1X] = BIT(0), [WIDTH_2X] = BIT(1), [WIDTH_4X] = BIT(2),
		[WIDTH_8X] = BIT(3), [WIDTH_12X] = BIT(4),
	};
	u16 width = widths[port->width], speeds = 2 * port->speed - 1;

	IFC_SET(ptys_reg, ptys, local_port, port->number);
	IFC_SET(ptys_reg, ptys, proto_mask, PROTOCOL_IB);
	IFC_SET(ptys_reg, ptys, ib_link_width_capability, width | widths[WIDTH_1X]);
	IFC_SET(ptys_reg, ptys, ib_link_width_admin, width | widths[WIDTH_1X]);
	IFC_SET(ptys_reg, ptys, ib_proto_capability, speeds);
	IFC_SET(ptys_reg, ptys, ib_proto_admin, speeds);
	IFC_SET(ptys_reg, ptys, ib_link_width_oper, link_is_up(port) ? width : 0);
	IFC_SET(ptys_reg, ptys, ib_proto_oper, link_is_up(port) ? port->speed : 0);
}

static bool read_ptys(const struct access_request *access)
{
	bool ethernet = hca_is_ethernet(access->hca);
	unsigned int protocol = ethernet ? PROTOCOL_ETHERNET : PROTOCOL_IB;

	if (!mlx5_within(access->command, "proto_mask", IFC_GET(ptys_reg, access->in, proto_mask),
			 protocol, protocol))
		return false;
	if (ethernet)
		mlx5_describe_ethernet_speeds(access->hca, access->port, access->out);
	else
		mlx5_describe_ib_speeds(access->port, access->out);
	return true;
}

void mlx5_describe_mtu(const struct hca *hca, const struct port *port, u8 *pmtu)
{
	bool ethernet = hca_is_ethernet(hca);
	u16 mtu = ethernet ? hca->nic.port_mtu : 128 << port->mtu;

	IFC_SET(pmtu_reg, pmtu, local_port, port->number);
	IFC_SET(pmtu_reg, pmtu, max_mtu,
		ethernet ? LARGEST_ETHERNET_MTU(hca) : 128 << port->max_mtu);
	IFC_SET(pmtu_reg, pmtu, admin_mtu, mtu);
	IFC_SET(pmtu_reg, pmtu, oper_mtu, mtu);
}

static bool read_pmtu(const struct access_request *access)
{
	mlx5_describe_mtu(access->hca, access->port, access->out);
	return true;
}

static bool write_pmtu(const struct access_request *access)
{
	u16 mtu = IFC_GET(pmtu_reg, access->in, admin_mtu);

	if (!mlx5_supported(access->command, "setting an InfiniBand MTU", true,
			    hca_is_ethernet(access->hca)) ||
	    !mlx5_within(access->command, "admin_mtu", mtu, SMALLEST_ETHERNET_MTU,
			 LARGEST_ETHERNET_MTU(access->hca)))
		return false;
	access->hca->nic.port_mtu = mtu;
	mlx5_nic_apply_mtu(access->hca);
	return true;
}

static bool read_paos(const struct access_request *access)
{
	const struct port *port = access->port;

	IFC_SET(paos_reg, access->out, local_port, port->number);
	IFC_SET(paos_reg, access->out, admin_status, port->enabled ? STATUS_UP : STATUS_DOWN);
	IFC_SET(paos_reg, access->out, oper_status, link_is_up(port) ? STATUS_UP : STATUS_DOWN);
	return true;
}

static bool write_paos(const struct access_request *access)
{
	unsigned int status = IFC_GET(paos_reg, access->in, admin_status);

	/* The link is not a virtual function's to take down. */
	if (!IFC_GET(paos_reg, access->in, ase) || pci_is_virtual(access->hca->card))
		return true;
	if (!mlx5_within(access->command, "admin_status", status, STATUS_UP, STATUS_DOWN))
		return false;
	port_enable(access->port, status == STATUS_UP);
	return true;
}

void mlx5_describe_lanes(const struct port *port, u8 *pvlc)
{
	/* PortInfo has a code where this register has the count. */
	u8 most = MIN(BIT(port->max_vls) / 2, 15);

	IFC_SET(pvlc_reg, pvlc, local_port, port->number);
	IFC_SET(pvlc_reg, pvlc, vl_hw_cap, most);
	IFC_SET(pvlc_reg, pvlc, vl_admin, most);
	IFC_SET(pvlc_reg, pvlc, vl_operational, MIN(BIT(port->vls) / 2, 15));
}

static bool read_pvlc(const struct access_request *access)
{
	mlx5_describe_lanes(access->port, access->out);
	return true;
}

/* Every lane leads to module 0. */
static bool read_pmlp(const struct access_request *access)
{
	IFC_SET(pmlp_reg, access->out, local_port, access->port->number);
	IFC_SET(pmlp_reg, access->out, width, 4);
	return true;
}

static bool read_mcia(const struct access_request *access)
{
	unsigned int module = IFC_GET(mcia_reg, access->in, module);
	const struct port *port = mlx5_port(access->command, module + 1);
	u32 offset = IFC_GET(mcia_reg, access->in, device_address);
	u32 size = IFC_GET(mcia_reg, access->in, size);
	u8 page[MODULE_PAGE_BYTES];

	if (!port || !mlx5_at_most(access->command, "size", size, MODULE_LONGEST_READ))
		return false;

	if (!module_read(port, IFC_GET(mcia_reg, access->in, page_number), page))
		IFC_SET(mcia_reg, access->out, status, MODULE_ABSENT);
	else if (IFC_GET(mcia_reg, access->in, i2c_device_address) != MODULE_I2C_ADDRESS ||
		 offset + size > sizeof(page))
		IFC_SET(mcia_reg, access->out, status, MODULE_I2C_ERROR);
	else
		memcpy(IFC_AT(mcia_reg, access->out, dwords), page + offset, size);
	return true;
}

/* Of this register's pages, only the one that says why a link is down. */
static bool read_pddr(const struct access_request *access)
{
	const struct port *port = access->port;

	IFC_SET(pddr_troubleshooting_page, IFC_AT(pddr_reg, access->out, page_data), status_opcode,
		link_is_up(port) ? 0 : !port->enabled ? DOWN_BY_COMMAND :
		!port->plugged ? DOWN_UNPLUGGED : DOWN_NO_PARTNER);
	return mlx5_within(access->command, "page_select", IFC_GET(pddr_reg, access->in, page_select),
			   MLX5_PDDR_REG_PAGE_SELECT_TROUBLESHOOTING_INFO_PAGE,
			   MLX5_PDDR_REG_PAGE_SELECT_TROUBLESHOOTING_INFO_PAGE);
}

static bool write_mlcr(const struct access_request *access)
{
	access->port->ethernet.set.beacon = IFC_GET(mlcr_reg, access->in, beacon_duration);
	return true;
}

/* Newer headers make room for longer reads, which this firmware does not announce. */
#define MCIA_SIZE (IFC_BIT(mcia_reg, dwords) / 8 + MODULE_LONGEST_READ)

const struct hca_register mlx5_link_registers[] = {
	{ 0x5002, "PMLP", IFC_SIZE(pmlp_reg), read_pmlp, NULL, OF_PORT },
	{ 0x5003, "PMTU", IFC_SIZE(pmtu_reg), read_pmtu, write_pmtu, OF_PORT },
	{ 0x5004, "PTYS", IFC_SIZE(ptys_reg), read_ptys, mlx5_write_ptys, OF_PORT | PHYSICAL_WRITE },
	{ 0x5006, "PAOS", IFC_SIZE(paos_reg), read_paos, write_paos, OF_PORT },
	{ 0x500f, "PVLC", IFC_SIZE(pvlc_reg), read_pvlc, NULL, OF_PORT },
	{ 0x5031, "PDDR", IFC_SIZE(pddr_reg), read_pddr, NULL, OF_PORT },
	{ 0x9014, "MCIA", MCIA_SIZE, read_mcia },
	{ 0x902b, "MLCR", IFC_SIZE(mlcr_reg), NULL, write_mlcr, OF_PORT | PHYSICAL_WRITE,
	  CAP_FIELD(beacon_led) },
	{ }
};
