# SPDX-License-Identifier: GPL-2.0

connectx_ib-y += $(addprefix ib/mlx4/, ah.o cq.o device.o flow.o headers.o \
	mr.o poll.o port.o proxy.o qp.o qp_context.o relay.o roce.o roce_qp.o rss.o \
	srq.o trap.o wq.o wr.o)
