# SPDX-License-Identifier: GPL-2.0
#
# For a folder of unit tests in C: make O=DIR builds DIR/tests from its own
# files and the TESTED ones of tools/, under ASan and UBSan.

TOOLS := ../../../tools
LIBRARIES := glib-2.0 json-c libpcap zlib
SOURCES := $(wildcard *.c) $(patsubst $(TOOLS)/%,%,$(wildcard $(addprefix $(TOOLS)/,$(TESTED))))
OBJECTS := $(SOURCES:%.c=$(O)/%.o)
CHECKERS := -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

vpath %.c $(TOOLS)

$(O)/tests: $(OBJECTS)
	$(CC) $(CHECKERS) -o $@ $^ $(shell pkg-config --libs $(LIBRARIES))

$(O)/%.o: %.c ../units/rules.mk
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Werror $(CHECKERS) -I$(TOOLS)/emu -I$(TOOLS) \
		$(shell pkg-config --cflags $(LIBRARIES)) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
