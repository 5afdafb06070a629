# SPDX-License-Identifier: GPL-2.0
# Every C file here goes into one module. cards.inc comes from gen_cards.py.

driver := $(src)/../../drivers/connectx
ccflags-y := -I$(src)/../../include -I$(driver) -idirafter $(driver)/compat/include

obj-m := connectx_test.o
sources := $(filter-out %.mod.c,$(notdir $(wildcard $(src)/*.c)))
connectx_test-y := $(sources:.c=.o)
