/* SPDX-License-Identifier: GPL-2.0 */
/* The registers behind ACCESS_REG. Each file lists its own in a table, which an empty row ends. */
#ifndef CXEMU_MLX5_REGISTERS_H
#define CXEMU_MLX5_REGISTERS_H

#include "command.h"

/* An access to one register, whose answer starts as zeros or, for a write, as the request. */
struct access_request {
	struct command *command;
	struct hca *hca;
	struct port *port;
	const u8 *in;
	u8 *out;
};

enum register_trait {
	OF_PORT		= BIT(0),	/* its second byte names one; it needs INIT_HCA */
	PORT_OPTIONAL	= BIT(1),	/* and may be 0, for the first */
	PHYSICAL_WRITE	= BIT(2),	/* a virtual function may not write it */
	ETHERNET_ONLY	= BIT(3),
	PORT_SETTING	= OF_PORT | PHYSICAL_WRITE | ETHERNET_ONLY,
};

/* In PTYS. */
#define PROTOCOL_IB		BIT(0)
#define PROTOCOL_ETHERNET	BIT(2)

struct hca_register {
	u16 id;
	const char *name;
	size_t size;
	bool (*read)(const struct access_request *access);
	bool (*write)(const struct access_request *access);
	unsigned int traits;
	struct field needs;		/* the capability that announces it, if any */
};

extern const struct hca_register mlx5_link_registers[], mlx5_qos_registers[],
	mlx5_counter_registers[], mlx5_mode_registers[], mlx5_buffer_registers[],
	mlx5_sensor_registers[];

bool mlx5_write_ptys(const struct access_request *access);
bool mlx5_has_sensors(const struct hca *hca);

#endif
