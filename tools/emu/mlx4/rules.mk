# SPDX-License-Identifier: GPL-2.0

GENERATED += $(O)/mlx4_layouts.h

$(O)/mlx4_layouts.h: ../lib/mlx4/layouts.py $(wildcard ../lib/mlx4/layouts/*.txt)
	@mkdir -p $(@D)
	python3 $^ > $@
