# SPDX-License-Identifier: GPL-2.0
# Turns mlx5_keys.txt into rows for keys.c.

/^[a-z]/	{ printf "%s{ \"%s\",\n", (pages++ ? "},\n" : ""), $1 }
/^\t/		{ $1 = $1; printf "\" %s \"\n", $0 }
END		{ print "}," }
