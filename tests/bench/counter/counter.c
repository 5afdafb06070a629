// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts the instructions which a guest runs in its kernel's
 * modules, those with interrupts off included. The counts are a sparse file: 64
 * bits for each 16 bytes from MODULES on, which is how functions are aligned.
 * If asked, the last of them counts the rest of the kernel, which slows the guest.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "plugin.h"

#define MODULES		0xffffffffc0000000
#define KERNEL		0xffff800000000000
#define GRAIN		16
#define FILE_BYTES	(-MODULES / GRAIN * sizeof(uint64_t))
#define LENGTH_BITS	16

int qemu_plugin_version = PLUGIN_INTERFACE;

static uint64_t *counts;
static uint64_t lowest = MODULES;

static void block_runs(unsigned int cpu, void *data)
{
	uintptr_t place = (uintptr_t)data;

	__atomic_add_fetch(&counts[place >> LENGTH_BITS], (uint16_t)place, __ATOMIC_RELAXED);
}

static void block_translated(void *block, void *unused)
{
	uint64_t address = qemu_plugin_tb_vaddr(block);
	uint64_t offset = (address >= MODULES ? address : UINT64_MAX) - MODULES;
	uintptr_t place = offset / GRAIN << LENGTH_BITS | qemu_plugin_tb_n_insns(block);

	if (address >= lowest)
		qemu_plugin_register_vcpu_tb_exec_cb(block, block_runs, 0, (void *)place);
}

/* Its arguments are counts=PATH, and perhaps kernel=on. */
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	int fd = argc ? open(argv[0] + sizeof("counts"), O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;

	if (fd < 0 || ftruncate(fd, FILE_BYTES))
		return -1;
	if (argc > 1)
		lowest = KERNEL;
	counts = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	qemu_plugin_register_vcpu_tb_trans_cb(id, block_translated, NULL);
	return counts == MAP_FAILED;
}
