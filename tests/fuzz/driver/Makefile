# SPDX-License-Identifier: GPL-2.0
#
# make O=DIR KHEADERS=DIR KGENERATED=DIR builds the driver's targets: its own
# source files, on the kernel's own headers, as programs. KHEADERS is the include
# folder of a kernel's source, and KGENERATED the top of its build.

include ../sanitizers.mk

DRIVER := ../../../drivers/connectx
ARCH := $(KHEADERS)/../arch/x86/include
INCLUDES := $(ARCH) $(KGENERATED)/arch/x86/include/generated $(KHEADERS) $(KGENERATED)/include \
	$(ARCH)/uapi $(KGENERATED)/arch/x86/include/generated/uapi $(KHEADERS)/uapi \
	$(KGENERATED)/include/generated/uapi ../../../include $(DRIVER)

# The kernel is built with -fno-strict-overflow too. Unused functions are left
# out in linking, and with them all that they would need of a kernel.
CFLAGS := -std=gnu11 -nostdinc $(INCLUDES:%=-I%) -idirafter $(DRIVER)/compat/include \
	-include config.h -funsigned-char -fshort-wchar -fno-strict-aliasing -fno-strict-overflow \
	-fno-pie -ffunction-sections -fdata-sections -w $(SANITIZERS)

DECODERS := caps decode identity mlx4/decode mlx4/layout mlx4/port_map mlx4/port_pages mlx5/decode
EVENTS := mlx4/event mlx5/event
CHECKS := commands contexts objects port qp query steering
TARGETS := $(O)/caps $(O)/devx $(O)/events $(O)/vf_commands $(O)/wqes

all: $(TARGETS)

$(O)/caps: $(DECODERS:%=$(O)/core/%.o)
$(O)/events: $(EVENTS:%=$(O)/core/%.o)
$(O)/devx: $(O)/core/mlx5/devx_rules.o
$(O)/vf_commands: $(CHECKS:%=$(O)/core/mlx4/pf_%.o) $(O)/vf_card.o $(O)/xarray.o
$(O)/wqes: $(O)/ib/mlx5/odp_wqe.o

$(TARGETS): $(O)/%: $(O)/%.o $(O)/kernel.o
	$(CC) $(SANITIZERS) -fsanitize=fuzzer -no-pie -Wl,--gc-sections,-z,start-stop-gc -o $@ $^

$(O)/core/%.o: $(DRIVER)/core/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(COVERAGE) -MMD -MP -c -o $@ $<

$(O)/ib/%.o: $(DRIVER)/ib/%.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(COVERAGE) -MMD -MP -c -o $@ $<

$(O)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(O)/*.d $(O)/core/*.d $(O)/*/*/*.d)
