# SPDX-License-Identifier: GPL-2.0
# A verbs-test with the cases of mlx5's direct verbs, DC and DEVX: make O=DIR

SHARED := ../programs
KHEADERS := $(wildcard /usr/src/*-common/include)
CFLAGS := -O2 -g -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-sign-compare \
	-Wno-missing-field-initializers -Wno-unused-parameter -Wno-psabi \
	-I$(SHARED)/lib -I$(SHARED)/runner -idirafter $(KHEADERS) -MMD
SOURCES := $(wildcard *.c $(SHARED)/runner/*.c) \
	$(addprefix $(SHARED)/lib/,check.c connect.c device.c end.c gid.c pattern.c work.c)
VPATH := $(SHARED)/lib $(SHARED)/runner

$(O)/verbs-test: $(addprefix $(O)/,$(notdir $(SOURCES:.c=.o)))
	$(CC) -o $@ $^ -libverbs -lmlx5

$(O)/%.o: %.c Makefile
	$(CC) $(CFLAGS) -c -o $@ $<

-include $(wildcard $(O)/*.d)
