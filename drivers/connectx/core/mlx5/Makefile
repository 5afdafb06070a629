# SPDX-License-Identifier: GPL-2.0

connectx_core-y += $(addprefix core/mlx5/, caps.o cmd.o decode.o eq.o event.o \
	health.o link.o main.o object.o pages.o port.o reset.o vsc.o)
