# SPDX-License-Identifier: GPL-2.0
# The benchmark's program for guests: make O=DIR
O ?= build
LIB := ../../guest/programs/lib
DIRECT := ../../guest/direct
# What needs a peer is left out of DC's library.
UNUSED_GOES := -ffunction-sections -Wl,--gc-sections
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-sign-compare \
	-Wno-missing-field-initializers -Wno-unused-parameter -Wno-psabi -I$(LIB) -pthread \
	-I$(LIB)/../runner -I$(DIRECT) -idirafter $(wildcard /usr/src/*-common/include)

$(O)/verbs-bench: $(wildcard *.[ch] $(LIB)/*.[ch] $(DIRECT)/dc.[ch] $(DIRECT)/devx.[ch]) Makefile
	$(CC) $(CFLAGS) $(LDFLAGS) $(UNUSED_GOES) -o $@ $(filter %.c,$^) -libverbs -lmlx4 -lmlx5
