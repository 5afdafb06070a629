# SPDX-License-Identifier: GPL-2.0

TESTED := engine/*.c ethernet/parse.c ethernet/offload.c bits.c
include ../units/rules.mk
