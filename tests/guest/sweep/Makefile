# SPDX-License-Identifier: GPL-2.0
# Programs for the fault tests, on the verbs programs' library: make O=DIR
O ?= build
LIB := ../programs/lib
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -Wall -Werror -Wno-psabi -I$(LIB) -MMD

VPATH := $(LIB)

PROGRAMS := $(O)/every-verb $(O)/disk-load

all: $(PROGRAMS)

$(O)/every-verb: $(O)/every_verb.o
$(O)/disk-load: $(O)/disk_load.o

$(PROGRAMS): $(patsubst $(LIB)/%.c,$(O)/%.o,$(wildcard $(LIB)/*.c))
	$(CC) $(LDFLAGS) -o $@ $^ -libverbs -lmlx4 -lmlx5

$(O)/%.o: %.c Makefile
	$(CC) $(CFLAGS) -c -o $@ $<

-include $(wildcard $(O)/*.d)
