// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts the instructions which a guest runs in its kernel's
 * modules, those with interrupts off included. The counts are a sparse file: 64
 * bits for each 16 bytes from MODULES on, which is how functions are aligned.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin.h"

#define MODULES		0xffffffffc0000000
#define GRAIN		16
#define FILE_BYTES	(-MODULES / GRAIN * sizeof(uint64_t))
#define LENGTH_BITS	16

int qemu_plugin_version = PLUGIN_INTERFACE;

static uint64_t *counts;

static void block_runs(unsigned int cpu, void *data)
{
	uintptr_t place = (uintptr_t)data;

	__atomic_add_fetch(&counts[place >> LENGTH_BITS], (uint16_t)place, __ATOMIC_RELAXED);
}

static void block_translated(void *block, void *unused)
{
	uint64_t address = qemu_plugin_tb_vaddr(block);
	uintptr_t place = (address - MODULES) / GRAIN << LENGTH_BITS | qemu_plugin_tb_n_insns(block);

	if (address >= MODULES)
		qemu_plugin_register_vcpu_tb_exec_cb(block, block_runs, 0, (void *)place);
}

/* Its one argument is counts=PATH. */
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	int fd = argc == 1 ? open(argv[0] + sizeof("counts"), O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;

	if (fd < 0 || ftruncate(fd, FILE_BYTES))
		return -1;
	counts = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	qemu_plugin_register_vcpu_tb_trans_cb(id, block_translated, NULL);
	return counts == MAP_FAILED;
}
