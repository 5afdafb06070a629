# SPDX-License-Identifier: GPL-2.0

SANITIZERS := -O1 -gline-tables-only -fno-omit-frame-pointer \
	-fsanitize=address,undefined -fno-sanitize-recover=all
# Edges alone. Tracing comparisons triples the time, and does nothing for a patch.
COVERAGE := -fsanitize-coverage=inline-8bit-counters,pc-table
