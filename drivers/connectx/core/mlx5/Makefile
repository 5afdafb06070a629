# SPDX-License-Identifier: GPL-2.0

connectx_core-y += $(addprefix core/mlx5/, caps.o cmd.o decode.o eq.o event.o \
	gateway.o hca.o health.o link.o object.o pages.o port.o)
