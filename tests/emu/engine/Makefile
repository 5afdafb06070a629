# SPDX-License-Identifier: GPL-2.0
#
# make O=DIR builds DIR/engine-tests: the adapter engine, alone, in the rig.

EMU := ../../../tools/emu
LIBRARIES := glib-2.0 json-c
SOURCES := $(wildcard *.c $(EMU)/engine/*.c)
OBJECTS := $(addprefix $(O)/,$(notdir $(SOURCES:.c=.o)))
CHECKERS := -g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

vpath %.c $(EMU)/engine

$(O)/engine-tests: $(OBJECTS)
	$(CC) $(CHECKERS) -o $@ $^ $(shell pkg-config --libs $(LIBRARIES))

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -Wall -Werror $(CHECKERS) -I$(EMU) \
		$(shell pkg-config --cflags $(LIBRARIES)) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
