# SPDX-License-Identifier: GPL-2.0

all: $(O)/allreduce $(O)/alltoall

$(O)/%: %.c Makefile
	mpicc -O2 -Wall -Wextra -Werror -o $@ $<
