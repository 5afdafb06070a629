# SPDX-License-Identifier: GPL-2.0
# The benchmark's program for guests: make O=DIR
O ?= build
LIB := ../../guest/programs/lib
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-sign-compare \
	-Wno-missing-field-initializers -Wno-unused-parameter -Wno-psabi -I$(LIB) -pthread

$(O)/verbs-bench: $(wildcard *.[ch] $(LIB)/*.[ch]) Makefile
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -libverbs -lmlx4 -lmlx5
