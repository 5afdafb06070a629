# SPDX-License-Identifier: GPL-2.0

TESTED := emu/engine/*.c emu/ethernet/parse.c emu/ethernet/offload.c lib/bits.c
include ../units/rules.mk
