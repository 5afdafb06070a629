// SPDX-License-Identifier: GPL-2.0
/* The EEPROM in a cable's end, laid out as SFF-8636 has it. */

#include "ethernet/ethernet.h"

enum {
	IDENTIFIER = 0,
	REVISION = 1,
	STATUS = 2,
	UPPER_IDENTIFIER = 128,
	CONNECTOR = 130,
	ETHERNET_COMPLIANCE = 131,
	BIT_RATE = 140,
	COPPER_METRES = 146,
	TECHNOLOGY = 147,
	VENDOR_NAME = 148,
	PART_NUMBER = 168,
	BASE_CHECKSUM = 191,
	EXTENDED_COMPLIANCE = 192,
	SERIAL_NUMBER = 196,
	EXTENDED_CHECKSUM = 223,
};

enum { QSFP_PLUS = 0x0d, QSFP28 = 0x11 };

#define TEXT_BYTES 16

static void put_text(u8 *field, const char *text)
{
	memset(field, ' ', TEXT_BYTES);
	memcpy(field, text, strnlen(text, TEXT_BYTES));
}

static void put_checksum(u8 *bytes, unsigned int first, unsigned int place)
{
	for (unsigned int i = first; i < place; i++)
		bytes[place] += bytes[i];
}

static void describe_cable(u8 *bytes, const struct port *port)
{
	g_autofree char *serial = g_strdup_printf("%012" G_GINT64_MODIFIER "X", port->mac);
	bool fast = bytes[IDENTIFIER] == QSFP28;

	bytes[UPPER_IDENTIFIER] = bytes[IDENTIFIER];
	bytes[CONNECTOR] = 0x23;			/* not separable */
	bytes[ETHERNET_COMPLIANCE] = fast ? 0x80 : 0x08;	/* see below, or 40GBASE-CR4 */
	bytes[EXTENDED_COMPLIANCE] = fast ? 0x0b : 0;	/* 100GBASE-CR4 */
	bytes[BIT_RATE] = fast ? 255 : 103;		/* of a lane, in 100 Mb/s */
	bytes[COPPER_METRES] = 1;
	bytes[TECHNOLOGY] = 0xa0;			/* unequalised copper */
	put_text(bytes + VENDOR_NAME, "cxemu");
	put_text(bytes + PART_NUMBER, "COPPER-1M");
	put_text(bytes + SERIAL_NUMBER, serial);
	put_checksum(bytes, UPPER_IDENTIFIER, BASE_CHECKSUM);
	put_checksum(bytes, EXTENDED_COMPLIANCE, EXTENDED_CHECKSUM);
}

bool module_read(const struct port *port, unsigned int page, u8 bytes[MODULE_PAGE_BYTES])
{
	bool fast = port->ethernet_speed == 25000 || port->ethernet_speed > 40000;

	memset(bytes, 0, MODULE_PAGE_BYTES);
	if (!port->plugged)
		return false;

	bytes[IDENTIFIER] = fast ? QSFP28 : QSFP_PLUS;
	bytes[REVISION] = 0x07;
	bytes[STATUS] = 0x04;				/* there are no further pages */
	if (!page)
		describe_cable(bytes, port);
	return true;
}
