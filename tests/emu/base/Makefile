# SPDX-License-Identifier: GPL-2.0

TESTED := bits.c card.c dma.c error.c fields.c latency.c pci*.c pending.c profile.c \
	raw_pages.c reset.c settings.c fault/*.c ethernet/*.c fabric/*.c engine/packet.c

include ../units/rules.mk
