# SPDX-License-Identifier: GPL-2.0
#
# For a folder of unit tests in C: make O=DIR builds DIR/tests from its own
# files and the emulator's TESTED ones, under ASan and UBSan.

EMU := ../../../tools/emu
LIBRARIES := glib-2.0 json-c libpcap zlib
SOURCES := $(wildcard *.c) $(patsubst $(EMU)/%,%,$(wildcard $(addprefix $(EMU)/,$(TESTED))))
OBJECTS := $(SOURCES:%.c=$(O)/%.o)
CHECKERS := -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

vpath %.c $(EMU)

$(O)/tests: $(OBJECTS)
	$(CC) $(CHECKERS) -o $@ $^ $(shell pkg-config --libs $(LIBRARIES))

$(O)/%.o: %.c ../units/rules.mk
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Werror $(CHECKERS) -I$(EMU) \
		$(shell pkg-config --cflags $(LIBRARIES)) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
