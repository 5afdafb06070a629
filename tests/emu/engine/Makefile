# SPDX-License-Identifier: GPL-2.0

TESTED := engine/*.c
include ../units/rules.mk
