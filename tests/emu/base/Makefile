# SPDX-License-Identifier: GPL-2.0

TESTED := lib/*.c emu/core/*.c emu/ethernet/*.c emu/fabric/*.c emu/fault/*.c emu/io/*.c \
	emu/pci/*.c emu/engine/packet.c

include ../units/rules.mk
