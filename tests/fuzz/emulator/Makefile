# SPDX-License-Identifier: GPL-2.0
#
# make O=DIR KHEADERS=DIR builds the emulator's targets, from its own objects.

include ../sanitizers.mk

TOOLS := ../../../tools
EMU := $(TOOLS)/emu
LIBRARIES := glib-2.0 json-c libpcap zlib
EMU_SOURCES := $(filter-out %/main.c,$(wildcard $(EMU)/*.c $(EMU)/*/*.c))
EMU_OBJECTS := $(EMU_SOURCES:$(EMU)/%.c=$(O)/emu/%.o) \
	$(patsubst $(TOOLS)/%.c,$(O)/emu/%.o,$(wildcard $(TOOLS)/lib/*.c))
CFLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Werror -I$(EMU) -I$(TOOLS) $(SANITIZERS) \
	$(shell pkg-config --cflags $(LIBRARIES))

all: $(O)/card $(O)/profile

$(O)/card: $(O)/card.o $(O)/script.o $(O)/wire.o
$(O)/card: LDFLAGS := -Wl,--wrap=port_send,--wrap=port_loop_back
$(O)/profile: $(O)/profile.o

$(O)/card $(O)/profile: $(O)/strcmp.o $(EMU_OBJECTS)
	$(CC) $(SANITIZERS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ \
		$(shell pkg-config --libs $(LIBRARIES))

$(EMU_OBJECTS): emulator ;
emulator:
	$(MAKE) -C $(EMU) O=$(O)/emu CFLAGS='$(SANITIZERS) $(COVERAGE)' $(EMU_OBJECTS)

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(O)/*.d)
.PHONY: all emulator
