# SPDX-License-Identifier: GPL-2.0
# The plugin that counts instructions: make O=DIR
O ?= build

$(O)/counter.so: counter.c plugin.h Makefile
	$(CC) -O2 -Wall -Wextra -Werror -Wno-unused-parameter -shared -fPIC -o $@ $<
