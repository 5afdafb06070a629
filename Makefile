# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
CARD ?= cx5-ib
DISTRO ?= debian13
NODES ?= 1

KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)/drivers/connectx

.PHONY: all install clean run modules test test-full kunit lint help

all: | $(KDIR)/Makefile
	$(KBUILD) modules

$(KDIR)/Makefile:
	$(error no kernel headers in $(KDIR): install them, or set KDIR)

# Kbuild skips depmod where the headers have no System.map, as Debian's.
install: all
	$(KBUILD) modules_install
	depmod -b '$(INSTALL_MOD_PATH)/' \
		"$$(modinfo -F vermagic drivers/connectx/connectx_core.ko | cut -d' ' -f1)"

clean:
	rm -rf build
	if [ -e $(KDIR)/Makefile ]; then $(KBUILD) clean; fi

run:
	@tools/vm/cxvm --card '$(CARD)' --distro '$(DISTRO)' --nodes '$(NODES)' -- \
		$(if $(filter 1,$(NODES)),ibv_devinfo -v,tools/vm/move-data) </dev/null

modules:
	@PYTHONPATH=tools/vm python3 -m cxvmlib.modules '$(DISTRO)'

test:
	@tests/run -m 'not full' $(TESTS)

test-full:
	@tests/run $(TESTS)

kunit:
	@tests/run tests/kunit

lint:
	@LINT_FILES='$(FILES)' tests/run tests/lint$(if $(FILES),/test_lint.py::test_linter)

help:
	@echo 'make [KDIR=dir]           modules for the running kernel, or another'
	@echo 'make install              install them'
	@echo 'make run [CARD=name]      ibv_devinfo -v in a guest with an emulated card'
	@echo 'make run NODES=2          two guests moving data'
	@echo 'make modules [DISTRO=..]  modules for a guest: debian12, debian13 or debug'
	@echo 'make test [TESTS=args]    every check, or those that pytest arguments pick'
	@echo 'make test-full            the same, and the long matrices'
	@echo 'make kunit                the KUnit suites alone'
	@echo 'make lint [FILES=names]   the linters and type checkers alone'
