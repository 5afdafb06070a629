# SPDX-License-Identifier: GPL-2.0
#
# make O=DIR KHEADERS=DIR builds DIR/cxemu. KHEADERS holds linux/mlx5/mlx5_ifc.h.
# A folder with generated files describes them in its own rules.mk.

ifeq ($(and $(O),$(KHEADERS)),)
$(error give O= (the output folder) and KHEADERS= (the kernel's include folder))
endif

LIBRARIES := glib-2.0 json-c libpcap zlib
SOURCES := $(wildcard *.c */*.c)
OBJECTS := $(SOURCES:%.c=$(O)/%.o) $(patsubst ../%.c,$(O)/%.o,$(wildcard ../lib/*.c))
GENERATED :=

CFLAGS ?= -O2 -g
EMU_CFLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare \
	-Wno-missing-field-initializers -Wmissing-prototypes -Werror=implicit-function-declaration \
	-I. -I.. -I$(O) -idirafter $(KHEADERS) $(shell pkg-config --cflags $(LIBRARIES))
EMU_LIBS := $(shell pkg-config --libs $(LIBRARIES))

$(O)/cxemu: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(OBJECTS) $(EMU_LIBS)

include $(wildcard */rules.mk)

$(O)/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(EMU_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/lib/%.o: ../lib/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(EMU_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)

.DELETE_ON_ERROR:
