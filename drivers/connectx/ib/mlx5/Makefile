# SPDX-License-Identifier: GPL-2.0

connectx_ib-y += $(addprefix ib/mlx5/, blueflame.o counters.o cq.o device.o gsi.o \
	hidden.o mr.o path.o poll.o pool.o port.o post.o qp.o qp_state.o roce.o spare.o \
	srq.o sysfs.o ucontext.o umr.o)
