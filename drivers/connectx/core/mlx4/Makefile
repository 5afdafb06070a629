# SPDX-License-Identifier: GPL-2.0
connectx_core-y += $(addprefix core/mlx4/, area.o caps.o cmd.o cq.o eq.o \
	event.o group.o hca.o health.o icm.o intx.o key.o l2.o layout.o main.o \
	mtt.o number.o port.o request.o reset.o)
