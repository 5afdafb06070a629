// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the driver's Nth allocation, in whichever task it is made.
 *
 * A copy of the driver's modules is linked to starve_NAME() in place of each
 * function NAME() here. The kernel's own fail-nth would also count the thousands
 * of allocations that sysfs makes for one RDMA device, and miss work items.
 */
#include <linux/dma-mapping.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <linux/string.h>
#include <linux/xarray.h>

#define STACK_DEPTH	10
#define MOST_STACKS	4096
/* Of a long loop's allocations these count, and then each power of four. */
#define FIRST_ROUNDS	3

static DEFINE_SPINLOCK(lock);
static u16 rounds[MOST_STACKS];
static unsigned int victim;

static unsigned int counted;
module_param(counted, uint, 0444);
MODULE_PARM_DESC(counted, "Allocations since victim was written");

static char failed[128];
module_param_string(failed, failed, sizeof(failed), 0444);
MODULE_PARM_DESC(failed, "Which one failed, and where");

static char only[32];
module_param_string(only, only, sizeof(only), 0644);
MODULE_PARM_DESC(only, "If set, only functions with this prefix are counted");

static int set_victim(const char *text, const struct kernel_param *param)
{
	guard(spinlock_irqsave)(&lock);
	memset(rounds, 0, sizeof(rounds));
	counted = 0;
	failed[0] = '\0';
	return param_set_uint(text, param);
}
module_param_call(victim, set_victim, param_get_uint, &victim, 0644);
MODULE_PARM_DESC(victim, "The allocation to fail, from 1; 0 for none");

static bool starves(const char *name, void *caller)
{
	unsigned long stack[STACK_DEPTH];
	unsigned int depth, round;

	if (!READ_ONCE(victim) || !strstarts(name, only))
		return false;
	depth = stack_trace_save(stack, STACK_DEPTH, 0);

	guard(spinlock_irqsave)(&lock);
	round = ++rounds[jhash(stack, depth * sizeof(*stack), 0) % MOST_STACKS];
	if (round > FIRST_ROUNDS && (!is_power_of_2(round) || ilog2(round) % 2))
		return false;
	if (++counted != victim)
		return false;
	snprintf(failed, sizeof(failed), "%s in %ps", name, caller);
	return true;
}

/* On x86-64, this passes on any arguments of any of these functions. */
typedef long any_fn(long a, long b, long c, long d, long e, long f, long g, long h);

#define FAILS_UNLESS(spared, result, name)					\
	any_fn real_##name asm(#name), starve_##name;				\
	long starve_##name(long a, long b, long c, long d, long e, long f,	\
			   long g, long h)					\
	{									\
		if (!(spared) && starves(#name, __builtin_return_address(0)))	\
			return result;						\
		return real_##name(a, b, c, d, e, f, g, h);			\
	}									\
	EXPORT_SYMBOL_GPL(starve_##name)
#define FAILS_WITH(result, name) FAILS_UNLESS(false, result, name)

/* The kernel never fails these calls, so their callers need not check. */
FAILS_UNLESS(b & __GFP_NOFAIL, 0, __kmalloc_cache_noprof);
FAILS_UNLESS(b & __GFP_NOFAIL, 0, __kmalloc_noprof);

FAILS_WITH(0, __alloc_pages_noprof);
FAILS_WITH(0, __kvmalloc_node_noprof);
FAILS_WITH(0, _ib_alloc_device);
FAILS_WITH(0, alloc_etherdev_mqs);
FAILS_WITH(0, alloc_workqueue);
FAILS_WITH(0, devlink_alloc_ns);
FAILS_WITH(0, dma_alloc_attrs);
FAILS_WITH(0, dma_pool_alloc);
FAILS_WITH(0, dma_pool_create);
FAILS_WITH(0, ioremap);
FAILS_WITH(0, ioremap_wc);
FAILS_WITH(0, kmemdup_noprof);
FAILS_WITH(0, napi_build_skb);
FAILS_WITH(0, page_pool_alloc_frag);
FAILS_WITH(0, pci_iomap);
FAILS_WITH(0, pci_store_saved_state);
FAILS_WITH(0, rdma_alloc_hw_stats_struct);
FAILS_WITH(0, shrinker_alloc);

/* As an int or as an error pointer. */
FAILS_WITH(-ENOMEM, __auxiliary_device_add);
FAILS_WITH(-ENOMEM, __ib_alloc_cq);
FAILS_WITH(-ENOMEM, __ib_alloc_pd);
FAILS_WITH(-ENOMEM, __ib_create_cq);
FAILS_WITH(-ENOMEM, __kfifo_alloc);
FAILS_WITH(-ENOMEM, __xa_insert);
FAILS_WITH(-ENOMEM, _uverbs_alloc);
FAILS_WITH(-ENOMEM, debugfs_create_dir);
FAILS_WITH(-ENOMEM, devlink_health_reporter_create);
FAILS_WITH(-ENOMEM, devlink_params_register);
FAILS_WITH(-ENOMEM, devlink_port_register_with_ops);
FAILS_WITH(-ENOMEM, ib_create_send_mad);
FAILS_WITH(-ENOMEM, ib_register_device);
FAILS_WITH(-ENOMEM, ib_register_mad_agent);
FAILS_WITH(-ENOMEM, ib_umem_dmabuf_get);
FAILS_WITH(-ENOMEM, ib_umem_dmabuf_get_pinned);
FAILS_WITH(-ENOMEM, ib_umem_get);
FAILS_WITH(-ENOMEM, ida_alloc_range);
FAILS_WITH(-ENOMEM, memdup_user);
FAILS_WITH(-ENOMEM, mmu_interval_notifier_insert);
FAILS_WITH(-ENOMEM, mtree_insert_range);
FAILS_WITH(-ENOMEM, netif_set_real_num_queues);
FAILS_WITH(-ENOMEM, page_pool_create);
FAILS_WITH(-ENOMEM, pci_alloc_irq_vectors);
FAILS_WITH(-ENOMEM, pci_enable_sriov);
FAILS_WITH(-ENOMEM, pci_request_regions);
FAILS_WITH(-ENOMEM, rdma_create_ah);
FAILS_WITH(-ENOMEM, rdma_user_mmap_entry_insert_range);
FAILS_WITH(-ENOMEM, rdma_user_mmap_io);
FAILS_WITH(-ENOMEM, register_netdevice);
FAILS_WITH(-ENOMEM, request_threaded_irq);

FAILS_WITH((long)XA_ERROR(-ENOMEM), xa_store);
FAILS_WITH(DMA_MAPPING_ERROR, dma_map_page_attrs);

MODULE_DESCRIPTION("Fails the ConnectX driver's allocations, for its tests");
MODULE_LICENSE("GPL");
