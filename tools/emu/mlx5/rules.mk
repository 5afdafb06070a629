# SPDX-License-Identifier: GPL-2.0

GENERATED += $(O)/mlx5_layouts.h

$(O)/mlx5_layouts.h: mlx5/layouts.py $(KHEADERS)/linux/mlx5/mlx5_ifc.h
	@mkdir -p $(@D)
	python3 $^ > $@
