# SPDX-License-Identifier: GPL-2.0
# The program of test_details.py, on the verbs programs' library: make O=DIR
O ?= build
LIB := ../programs/lib
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -Wall -Werror -Wno-psabi -I$(LIB)

$(O)/details: details.c $(wildcard $(LIB)/*)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -libverbs -lmlx4 -lmlx5
