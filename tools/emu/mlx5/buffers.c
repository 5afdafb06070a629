// SPDX-License-Identifier: GPL-2.0
/* A port's receive buffers, and the pools that share the rest. They are checked, and hold nothing. */
#include "registers.h"

/* All in cells, and all assumed. */
#define CELL_BYTES	128
#define PORT_CELLS	8192
#define FIRST_CELLS	2048
#define INTERNAL_CELLS	80
#define SHARED_CELLS	12288

enum { INGRESS, EGRESS };

#define BUFFER_AT(pbmc, i) \
	((pbmc) + IFC_BIT(pbmc_reg, buffer) / 8 + (i) * IFC_SIZE(bufferx_reg))

void mlx5_buffers_reset(struct port_buffers *buffers)
{
	*buffers = (struct port_buffers){};
	for (unsigned int i = 0; i < PORT_BUFFERS; i++)
		buffers->buffer[i].lossy = true;
	buffers->buffer[0] = (struct port_buffer){ false, FIRST_CELLS, FIRST_CELLS / 2, FIRST_CELLS / 4 };
	buffers->buffer[PORT_BUFFERS - 1].cells = INTERNAL_CELLS;
	buffers->pool_cells[EGRESS][0] = SHARED_CELLS;
}

static bool read_pbmc(const struct access_request *access)
{
	IFC_SET(pbmc_reg, access->out, local_port, access->port->number);
	IFC_SET(pbmc_reg, access->out, port_buffer_size, PORT_CELLS);
	for (unsigned int i = 0; i < PORT_BUFFERS; i++) {
		const struct port_buffer *buffer = &access->hca->nic.buffers.buffer[i];
		u8 *out = BUFFER_AT(access->out, i);

		IFC_SET(bufferx_reg, out, lossy, buffer->lossy);
		IFC_SET(bufferx_reg, out, size, buffer->cells);
		IFC_SET(bufferx_reg, out, xoff_threshold, buffer->xoff);
		IFC_SET(bufferx_reg, out, xon_threshold, buffer->xon);
	}
	return true;
}

static bool write_pbmc(const struct access_request *access)
{
	struct port_buffers wanted = access->hca->nic.buffers;
	u32 total = 0;

	for (unsigned int i = 0; i < PORT_BUFFERS; i++) {
		struct port_buffer *buffer = &wanted.buffer[i];
		const u8 *in = BUFFER_AT(access->in, i);

		*buffer = (struct port_buffer){
			IFC_GET(bufferx_reg, in, lossy), IFC_GET(bufferx_reg, in, size),
			IFC_GET(bufferx_reg, in, xoff_threshold), IFC_GET(bufferx_reg, in, xon_threshold),
		};
		total += buffer->cells;
		if (!buffer->lossy && (buffer->xon >= buffer->xoff || buffer->xoff >= buffer->cells))
			return mlx5_refuse(access->command, BAD_PARAMETER,
					   "lossless buffer %u needs xon < xoff < size", i);
	}
	if (!mlx5_at_most(access->command, "the sum of the buffers", total, PORT_CELLS))
		return false;
	access->hca->nic.buffers = wanted;
	return true;
}

static bool read_pptb(const struct access_request *access)
{
	IFC_SET(pptb_reg, access->out, local_port, access->port->number);
	IFC_SET(pptb_reg, access->out, prio_x_buff, access->hca->nic.buffers.of_priorities);
	return true;
}

static bool write_pptb(const struct access_request *access)
{
	u32 *map = &access->hca->nic.buffers.of_priorities, mask = 0, wanted;

	for (unsigned int priority = 0; priority < PRIORITIES; priority++) {
		if (IFC_GET(pptb_reg, access->in, pm) & BIT(priority))
			mask |= 0xfU << 4 * priority;
	}
	wanted = IFC_GET(pptb_reg, access->in, prio_x_buff) & mask;
	if (wanted & 0x88888888)
		return mlx5_refuse(access->command, BAD_PARAMETER, "priorities have buffers 0 to 7");
	*map = (*map & ~mask) | wanted;
	return true;
}

static bool read_sbcam(const struct access_request *access)
{
	IFC_SET(sbcam_reg, access->out, cap_cell_size, CELL_BYTES);
	return true;
}

static u32 *named_pool(const struct access_request *access)
{
	unsigned int direction = IFC_GET(sbpr_reg, access->in, dir);
	unsigned int pool = IFC_GET(sbpr_reg, access->in, pool);

	if (!mlx5_at_most(access->command, "dir", direction, EGRESS) ||
	    !mlx5_at_most(access->command, "pool", pool, SHARED_POOLS - 1))
		return NULL;
	return &access->hca->nic.buffers.pool_cells[direction][pool];
}

static bool read_sbpr(const struct access_request *access)
{
	const u32 *cells = named_pool(access);

	if (cells)
		IFC_SET(sbpr_reg, access->out, size, *cells);
	return cells;
}

static bool write_sbpr(const struct access_request *access)
{
	u32 *cells = named_pool(access), size = IFC_GET(sbpr_reg, access->in, size);

	if (!cells || !mlx5_at_most(access->command, "size", size, SHARED_CELLS + FIRST_CELLS))
		return false;
	*cells = size;
	return true;
}

static bool access_sbcm(const struct access_request *access)
{
	return mlx5_at_most(access->command, "pg_buff", IFC_GET(sbcm_reg, access->in, pg_buff),
			    PORT_BUFFERS - 1) &&
	       mlx5_at_most(access->command, "pool", IFC_GET(sbcm_reg, access->in, pool),
			    SHARED_POOLS - 1);
}

struct json_object *mlx5_buffers_status(const struct port_buffers *buffers)
{
	struct json_object *lossless = json_object_new_array();

	for (unsigned int i = 0; i < PORT_BUFFERS; i++) {
		if (!buffers->buffer[i].lossy)
			json_object_array_add(lossless, json_object_new_int(i));
	}
	return lossless;
}

const struct hca_register mlx5_buffer_registers[] = {
	{ 0x500b, "PPTB", IFC_SIZE(pptb_reg), read_pptb, write_pptb, PORT_SETTING, CAP_FIELD(pcam_reg) },
	{ 0x500c, "PBMC", IFC_SIZE(pbmc_reg), read_pbmc, write_pbmc, PORT_SETTING, CAP_FIELD(pcam_reg) },
	{ 0xb001, "SBPR", IFC_SIZE(sbpr_reg), read_sbpr, write_sbpr, PHYSICAL_WRITE,
	  CAP_FIELD(sbcam_reg) },
	{ 0xb002, "SBCM", IFC_SIZE(sbcm_reg), access_sbcm, access_sbcm, PORT_SETTING,
	  CAP_FIELD(sbcam_reg) },
	{ 0xb01f, "SBCAM", IFC_SIZE(sbcam_reg), read_sbcam, .needs = CAP_FIELD(sbcam_reg) },
	{ }
};
