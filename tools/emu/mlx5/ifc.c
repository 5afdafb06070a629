// SPDX-License-Identifier: GPL-2.0
/* The field tables that layouts.py derives from mlx5_ifc.h. */
#include "ifc.h"

struct layout {
	const char *name;
	const struct field *fields;
};

#include "mlx5_layouts.h"

const struct field *mlx5_layout(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (!strcmp(layouts[i].name, name))
			return layouts[i].fields;
	}
	g_error("mlx5_ifc.h has no layout %s", name);
}

void mlx5_field_copy(u8 *to, const u8 *from, const struct field *field)
{
	for (u32 done = 0; done < field->width; done += 64) {
		u32 width = MIN(field->width - done, 64);

		put_bits(to, field->bit + done, width, get_bits(from, field->bit + done, width));
	}
}
