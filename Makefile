# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
CARD ?= cx5-ib
DISTRO ?= debian13
NODES ?= 1

KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)/drivers/connectx
PYTHON = PYTHONPATH=tools/vm python3

.PHONY: all install install-modules install-tools install-emulator deb in-tree docs \
	clean run modules test test-full kunit lint coverage mutants bench help

all: | $(KDIR)/Makefile
	$(KBUILD) modules

$(KDIR)/Makefile:
	$(error no kernel headers in $(KDIR): install them, or set KDIR)

install: install-modules install-tools

# Either name for a staging folder holds for the modules and the tools alike.
STAGE = $(or $(DESTDIR),$(INSTALL_MOD_PATH))
TOP = $(STAGE)$(PREFIX)
# Tools are compiled in a folder that is then removed, so that sudo leaves no
# file of root's in build/.
IN_SCRATCH = O=$(if $(SCRATCH),'$(SCRATCH)/$@',$$(mktemp -d)) && trap 'rm -r "$$O"' EXIT &&

# Kbuild skips depmod where the headers have no System.map, as Debian's.
install-modules: all
	$(KBUILD) INSTALL_MOD_PATH='$(STAGE)' modules_install
	depmod -b '$(STAGE)/' \
		"$$(modinfo -F vermagic drivers/connectx/connectx_core.ko | cut -d' ' -f1)"

# cxvm builds the driver, the emulator and cxctl for its guests, so it takes their sources.
install-tools:
	$(IN_SCRATCH) $(MAKE) -C tools/ctl O="$$O" DESTDIR='$(STAGE)' PREFIX='$(PREFIX)' install
	tools/install/copy-sources '$(TOP)/share/connectx' drivers include \
		tools/ctl tools/emu tools/lib tools/vm
	ln -sfn ../../cards '$(TOP)/share/connectx/tools/emu/cards'
	ln -sf ../share/connectx/tools/vm/cxvm '$(TOP)/bin/cxvm'
	install -D -m 644 -t '$(TOP)/lib/udev/rules.d' tools/install/76-connectx.rules
	$(call install-help,cxvm)

install-emulator:
	$(IN_SCRATCH) $(MAKE) -C tools/emu O="$$O" && install -D -t '$(TOP)/bin' "$$O/cxemu"
	$(call install-help,cxemu)

define install-help
install -D -m 644 -t '$(TOP)/share/man/man1' tools/install/$(1).1
install -D -m 644 tools/install/$(1)-completion.sh \
	'$(TOP)/share/bash-completion/completions/$(1)'
endef

deb:
	@$(PYTHON) -m cxvmlib.products deb

docs:
	@$(PYTHON) -m cxvmlib.products docs

in-tree:
	@$(PYTHON) -m cxvmlib.in_tree '$(or $(LINUX),$(error give LINUX=, a Linux source tree))'

clean:
	rm -rf build
	if [ -e $(KDIR)/Makefile ]; then $(KBUILD) clean; fi

run:
	@tools/vm/cxvm --card '$(CARD)' --distro '$(DISTRO)' --nodes '$(NODES)' -- \
		$(if $(filter 1,$(NODES)),ibv_devinfo -v,tools/vm/move-data) </dev/null

modules:
	@$(PYTHON) -m cxvmlib.modules '$(DISTRO)'

test:
	@tests/run $(or $(TESTS),--quick)

test-full:
	@tests/run --resume $(TESTS)

kunit:
	@tests/run tests/kunit -k usermode

lint:
	@LINT_FILES='$(FILES)' tests/run tests/lint$(if $(FILES),/test_lint.py::test_linter)

coverage:
	@tests/coverage/run

mutants:
	@tests/mutants/run

bench:
	@tests/bench/run $(if $(BASELINE),--distro '$(BASELINE)') \
		$(if $(ROUNDS),--rounds '$(ROUNDS)') $(CARDS:%=--card %) $(ROWS)

help:
	@echo 'make [KDIR=dir]           modules for the running kernel, or another'
	@echo 'make install [PREFIX=dir] install them, and cxctl and cxvm'
	@echo 'make deb                  a DKMS package and a tools package, in build/deb'
	@echo 'make in-tree LINUX=dir    put the driver into a Linux source tree'
	@echo 'make docs                 the manual, in build/docs'
	@echo 'make run [CARD=name]      ibv_devinfo -v in a guest with an emulated card'
	@echo 'make run NODES=2          two guests moving data'
	@echo 'make modules [DISTRO=..]  modules for a guest: debian12, debian13, testing or debug'
	@echo 'make test [TESTS=args]    the quick tier, or any tests that pytest arguments pick'
	@echo 'make test-full            every test; goes on where it stopped'
	@echo 'make kunit                the KUnit suites, in user-mode Linux'
	@echo 'make lint [FILES=names]   the linters and type checkers alone'
	@echo "make coverage             the driver's line coverage; fails below 90%"
	@echo 'make mutants              plants faults in turn; fails if the tests miss one'
	@echo 'make bench [ROWS=names]   ours against stock, measured; also ROUNDS= and CARDS='
