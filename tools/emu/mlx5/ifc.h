/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Access to the layouts of the kernel's mlx5_ifc.h, in which each byte of a
 * struct stands for one bit of the real thing.
 */
#ifndef CXEMU_MLX5_IFC_H
#define CXEMU_MLX5_IFC_H

#include <stddef.h>

#include "io/fields.h"

#define DECLARE_FLEX_ARRAY(type, name) struct { type name[0]; }
#include <linux/mlx5/mlx5_ifc.h>

#define IFC_SIZE(layout)		(sizeof(struct mlx5_ifc_##layout##_bits) / 8)
#define IFC_BIT(layout, name)		offsetof(struct mlx5_ifc_##layout##_bits, name)
#define IFC_WIDTH(layout, name)		sizeof(((struct mlx5_ifc_##layout##_bits *)0)->name)
#define IFC_AT(layout, buffer, name)	((buffer) + IFC_BIT(layout, name) / 8)

#define IFC_GET(layout, buffer, name) \
	get_bits(buffer, IFC_BIT(layout, name), IFC_WIDTH(layout, name))
#define IFC_SET(layout, buffer, name, value) \
	put_bits(buffer, IFC_BIT(layout, name), IFC_WIDTH(layout, name), value)

/* The first three members of a struct field. */
#define IFC_PLACE(layout, path) \
	.name = #path, .bit = IFC_BIT(layout, path), .width = IFC_WIDTH(layout, path)

/* The fields of a command's input ("create_qp_in"), a capability page or "mkc". */
const struct field *mlx5_layout(const char *name);

/* Copies a field of any width between two buffers of one layout. */
void mlx5_field_copy(u8 *to, const u8 *from, const struct field *field);

#endif
