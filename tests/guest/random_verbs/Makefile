# SPDX-License-Identifier: GPL-2.0
# verbs-random, on the library of ../programs: make O=DIR
O ?= build
CFLAGS ?= -O1 -g
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror \
	-Wno-sign-compare -Wno-missing-field-initializers -Wno-unused-parameter \
	-Wno-psabi -I../programs/lib -I../programs/runner -I../direct \
	-idirafter $(wildcard /usr/src/*-common/include) -MMD

vpath %.c ../programs/lib ../direct

$(O)/verbs-random: $(patsubst %.c,$(O)/%.o,devx.c $(notdir $(wildcard *.c ../programs/lib/*.c)))
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs -lmlx4 -lmlx5

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

-include $(wildcard $(O)/*.d)
