# SPDX-License-Identifier: GPL-2.0
# Every C file here goes into one module. cards.inc comes from gen_cards.py.

# In a Linux tree this folder lies within the driver's, and has a Kconfig option.
driver := $(src)/$(if $(KBUILD_EXTMOD),../../drivers/connectx,..)
ccflags-y := -I$(src)/../../include -I$(driver) -idirafter $(driver)/compat/include

obj-$(or $(CONFIG_CONNECTX_KUNIT_TEST),m) := connectx_test.o
sources := $(filter-out %.mod.c,$(notdir $(wildcard $(src)/*.c)))
connectx_test-y := $(sources:.c=.o)
