# SPDX-License-Identifier: GPL-2.0

connectx_core-y += $(addprefix core/mlx5/, caps.o cmd.o decode.o eq.o hca.o \
	hw_id.o link.o object.o pages.o port.o)
