# SPDX-License-Identifier: GPL-2.0
connectx_eth-y += $(addprefix eth/mlx4/, counters.o datapath.o filter.o link.o \
	port.o queues.o)
