/* SPDX-License-Identifier: GPL-2.0 */
/* As much as is needed of QEMU's plugin interface, for which Debian ships no header. */
#include <stddef.h>
#include <stdint.h>

#define PLUGIN_INTERFACE 7

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(void *, void *), void *data);
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*call)(unsigned int, void *),
					  int registers, void *data);
uint64_t qemu_plugin_tb_vaddr(const void *block);
size_t qemu_plugin_tb_n_insns(const void *block);
