# SPDX-License-Identifier: GPL-2.0

TESTED := bits.c card.c dma.c error.c fault.c fields.c pci*.c profile.c settings.c \
	ethernet/*.c fabric/*.c engine/packet.c

include ../units/rules.mk
