# SPDX-License-Identifier: GPL-2.0
# Lists the profile keys that the emulator's C files declare, as rows for keys.c.

function row(key) {
	family = FILENAME ~ /mlx4\/[^\/]*$/ ? "MLX4" : FILENAME ~ /mlx5\/[^\/]*$/ ? "MLX5" : "ANY"
	printf "{ %s, \"%s\" },\n", family, key
}

			{ split($0, quoted, "\"") }
/struct profile_key [a-z0-9_]+\[\] = / {
	table = $0
	sub(/\[.*/, "", table)
	sub(/.* /, "", table)
	names[table] = ""
}
/^}/			{ table = "" }
table && /^\t\{ "/	{ names[table] = names[table] " " quoted[2] }

/raw_page_declare\(profile, "/	{ row("pages." quoted[2] ".size") }
/profile_declare\(profile, "/ {
	gsub(/[^a-z0-9_]/, "", quoted[3])
	count = split(names[quoted[3]], keys, " ")
	for (i = 1; i <= count; i++)
		row(quoted[2] "." keys[i])
}
