# SPDX-License-Identifier: GPL-2.0
# The verbs programs that the guest tests run: make O=DIR
O ?= build
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror \
	-Wno-sign-compare -Wno-missing-field-initializers -Wno-unused-parameter \
	-Wno-psabi -Ilib -Irunner -MMD
LDLIBS = -libverbs -lmlx4 -lmlx5

objects = $(patsubst %.c,$(O)/%.o,$(wildcard $(1)))
PROGRAMS = $(addprefix $(O)/,verbs-answers \
	verbs-test verbs-tour verbs-hold verbs-open \
	verbs-hoard verbs-misuse verbs-obey verbs-outlive verbs-stress vfio-open)

all: $(PROGRAMS)

$(O)/verbs-answers: $(call objects,answers/*.c)
$(O)/verbs-test: $(call objects,runner/*.c cases/*.c)
$(O)/verbs-tour: $(O)/tour.o
$(O)/verbs-hold: $(O)/hold.o
$(O)/verbs-open: $(O)/open.o
$(O)/verbs-hoard: $(O)/hoard.o
$(O)/verbs-misuse: $(O)/misuse.o
$(O)/verbs-obey: $(O)/obey.o
$(O)/verbs-outlive: $(O)/outlive.o
$(O)/vfio-open: $(O)/vfio_open.o
$(O)/verbs-stress: $(call objects,stress/*.c)

$(PROGRAMS): $(call objects,lib/*.c)
	$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

-include $(wildcard $(O)/*.d $(O)/*/*.d)
.PHONY: all
