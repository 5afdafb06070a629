# SPDX-License-Identifier: GPL-2.0
# Turns the mlx4 layouts that are profile keys into rows for fields.c.

function row(prefix, page) {
	count = split($3, bits, ":")
	printf "MLX4(\"%s%s\", \"%s\", %s, %d, %d),\n", prefix, $1, page, $2, bits[1], bits[count]
}

/^[a-z]/		{ layout = $1 }
!/^\t[a-z]/		{ next }
layout == "fw"		{ row("firmware.", "query_fw") }
layout == "dev_cap"	{ row("caps.", "query_dev_cap") }
layout == "func"	{ row("caps.func.", "query_func") }
layout == "port_cap"	{ row("port1.", "query_port1"); row("port2.", "query_port2") }
