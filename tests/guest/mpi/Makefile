# SPDX-License-Identifier: GPL-2.0

$(O)/allreduce: allreduce.c Makefile
	mpicc -O2 -Wall -Wextra -Werror -o $@ $<
