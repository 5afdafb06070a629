// SPDX-License-Identifier: GPL-2.0
/* All that the decoders need of a kernel. A WARN() is an illegal instruction. */
#include <linux/device.h>
#include <linux/ratelimit.h>
#include <linux/slab.h>

#include "libc.h"

struct cpuinfo_x86 boot_cpu_data = { .x86_cache_alignment = 64 };
kmem_buckets kmalloc_caches[NR_KMALLOC_TYPES];

void *__kmalloc_noprof(size_t size, gfp_t flags)
{
	return flags & __GFP_ZERO ? calloc(1, size) : malloc(size);
}

void *__kmalloc_cache_noprof(struct kmem_cache *cache, gfp_t flags, size_t size)
{
	return __kmalloc_noprof(size, flags);
}

void *__kvmalloc_node_noprof(DECL_BUCKET_PARAMS(size, b), gfp_t flags, int node)
{
	return __kmalloc_noprof(size, flags);
}

void *kmemdup_noprof(const void *memory, size_t size, gfp_t flags)
{
	return memcpy(malloc(size), memory, size);
}

void kfree(const void *memory)
{
	free((void *)memory);
}

void kvfree(const void *memory)
{
	kfree(memory);
}

void *memchr_inv(const void *start, int value, size_t size)
{
	for (const u8 *at = start; size--; at++)
		if (*at != (u8)value)
			return (void *)at;
	return NULL;
}

ssize_t sized_strscpy(char *to, const char *from, size_t size)
{
	int length = snprintf(to, size, "%s", from);

	return length < size ? length : -E2BIG;
}

/* There is one thread, so to find a mutex taken is a deadlock. */
void mutex_lock(struct mutex *mutex)
{
	require(!mutex->owner.counter++);
}

void mutex_unlock(struct mutex *mutex)
{
	require(mutex->owner.counter--);
}

void _raw_spin_lock(raw_spinlock_t *lock)
{
}

void _raw_spin_unlock(raw_spinlock_t *lock) __alias(_raw_spin_lock);

void __warn_printk(const char *format, ...)
{
	abort();
}

int ___ratelimit(struct ratelimit_state *state, const char *function)
{
	return true;
}

void _dev_warn(const struct device *dev, const char *format, ...)
{
	char line[256];
	va_list args;

	va_start(args, format);
	require(vsnprintf(line, sizeof(line), format, args) < sizeof(line));
	va_end(args);
}

void _dev_info(const struct device *dev, const char *format, ...) __alias(_dev_warn);
