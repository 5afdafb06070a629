// SPDX-License-Identifier: GPL-2.0
/* Commits one fault when loaded, to show that the test bench notices it. */
#include <linux/module.h>
#include <linux/slab.h>

static char *fault = "";
module_param(fault, charp, 0);

static void *block;
static DEFINE_SPINLOCK(lock);

static int __init planted_init(void)
{
	int i;

	if (!strcmp(fault, "leak")) {
		/* Several, as a stale copy on the stack can hide the last. */
		for (i = 0; i < 8; i++)
			WRITE_ONCE(block, kmalloc(64, GFP_KERNEL));
	} else if (!strcmp(fault, "use-after-free")) {
		WRITE_ONCE(block, kmalloc(64, GFP_KERNEL));
		kfree(block);
		READ_ONCE(*(char *)READ_ONCE(block));
	} else if (!strcmp(fault, "sleep-in-atomic")) {
		spin_lock(&lock);
		might_sleep();
		spin_unlock(&lock);
	} else if (!strcmp(fault, "warning")) {
		WARN_ON(1);
	} else {
		return -EINVAL;
	}
	return 0;
}
module_init(planted_init);

MODULE_DESCRIPTION("Planted faults for the connectx test bench");
MODULE_LICENSE("GPL");
