# SPDX-License-Identifier: GPL-2.0
connectx_core-y += $(addprefix core/mlx4/, area.o cmd.o cq.o decode.o eq.o \
	event.o hca.o health.o icm.o intx.o l2.o layout.o main.o mcg.o mpt.o \
	mtt.o op_req.o port.o reset.o resource.o)
