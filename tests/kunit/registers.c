// SPDX-License-Identifier: GPL-2.0
/* Registers that are a test's own memory, so that it can see what was written. */
#include <linux/io.h>
#include <linux/logic_iomem.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "cx_test.h"

#ifdef CONFIG_INDIRECT_IOMEM

/* User-mode Linux hands each access to whoever owns the address. */
static struct resource window = DEFINE_RES_MEM(0x30000000, SZ_1M);
static void *next_memory;

static void write_memory(void *memory, unsigned int offset, int size, unsigned long value)
{
	/* Its hosts are all little-endian. */
	memcpy(memory + offset, &value, size);
}

static long map_memory(unsigned long offset, size_t size, const struct logic_iomem_ops **ops,
		       void **memory)
{
	static const struct logic_iomem_ops write_only = { .write = write_memory };

	*ops = &write_only;
	*memory = next_memory;
	return 0;
}

static void unmap_memory(void *registers)
{
	iounmap((__force void __iomem *)registers);
}

void __iomem *cx_test_registers(struct kunit *test, void *memory)
{
	static const struct logic_iomem_region_ops owner = { .map = map_memory };
	void __iomem *registers;

	if (!window.parent) {
		KUNIT_ASSERT_EQ(test, logic_iomem_add_region(&window, &owner), 0);
		/* A region cannot be taken back. */
		__module_get(THIS_MODULE);
	}
	next_memory = memory;
	registers = ioremap(window.start, resource_size(&window));
	KUNIT_ASSERT_TRUE(test, registers);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, unmap_memory,
							(__force void *)registers), 0);
	return registers;
}

#else

void __iomem *cx_test_registers(struct kunit *test, void *memory)
{
	return (__force void __iomem *)memory;
}

#endif
