# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIR] builds DIR/cxctl, and "make install" installs it under
# $(DESTDIR)$(PREFIX). It shares ../lib with the emulator, whose sources it reads
# only for the names of the keys that a profile may have.
#
# Each folder uses only those below it:
#   cmd/     one file for each command
#   doctor/  examining a card: findings, limits explained, traffic, the report
#   clone/   profiles: writing one from a card or from text, and reading one
#   host/    sysfs, verbs, other programs and output; moving a card, and its users

O ?= ../../build/cxctl
PREFIX ?= /usr/local
# Where the uninstalled program finds the shipped profiles.
CARDS ?= $(abspath ../emu/cards)

LIBRARIES := glib-2.0 json-c libibverbs libpci
SHARED := $(wildcard ../lib/*.c)
OBJECTS := $(patsubst %.c,$(O)/%.o,$(filter-out library.c,$(wildcard *.c */*.c))) \
	$(SHARED:../%.c=$(O)/%.o)
TABLES := $(addprefix $(O)/,emulator_keys.inc mlx4_fields.inc mlx5_keys.inc)

CFLAGS ?= -O2 -g
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare \
	-Wno-missing-field-initializers -Wmissing-prototypes -I. -I.. -I$(O) \
	$(shell pkg-config --cflags $(LIBRARIES)) $(CPPFLAGS) $(CFLAGS)
link = $(COMPILE) $(LDFLAGS) -DCARDS='"$(2)"' -o $(1) library.c $(OBJECTS) \
	$(shell pkg-config --libs $(LIBRARIES))

.PHONY: install

$(O)/cxctl: library.c $(OBJECTS)
	$(call link,$@,$(CARDS))

$(O)/%.o: %.c Makefile | $(TABLES)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(O)/lib/%.o: ../lib/%.c Makefile
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(O)/mlx4_fields.inc: host/mlx4_fields.awk ../lib/mlx4/layouts/firmware.txt
$(O)/mlx5_keys.inc: clone/mlx5_keys.awk clone/mlx5_keys.txt
$(O)/emulator_keys.inc: clone/emulator_keys.awk $(SHARED) $(wildcard ../emu/*.c ../emu/*/*.c)

$(TABLES):
	@mkdir -p $(@D)
	awk -f $^ >$@

TOP = $(DESTDIR)$(PREFIX)

install: $(OBJECTS)
	$(call link,$(O)/cxctl.installed,$(PREFIX)/share/connectx/cards)
	sed 's|@PREFIX@|$(PREFIX)|' cxctl-restore.service.in >$(O)/cxctl-restore.service
	install -D $(O)/cxctl.installed '$(TOP)/bin/cxctl'
	install -D -m 644 -t '$(TOP)/lib/systemd/system' $(O)/cxctl-restore.service
	install -D -m 644 -t '$(TOP)/share/connectx/cards' ../emu/cards/*.card
	install -D -m 644 -t '$(TOP)/share/man/man8' cxctl.8
	install -D -m 644 completion.sh '$(TOP)/share/bash-completion/completions/cxctl'

-include $(OBJECTS:.o=.d)

.DELETE_ON_ERROR:
