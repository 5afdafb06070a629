# SPDX-License-Identifier: GPL-2.0

connectx_eth-y += $(addprefix eth/mlx5/, buffer.o counters.o datapath.o dcb.o \
	filter.o link.o port.o queues.o rss.o)
