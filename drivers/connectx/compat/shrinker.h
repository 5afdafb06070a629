/* SPDX-License-Identifier: GPL-2.0 */
/* Newer kernels allocate a shrinker, and older ones leave that to us. See compat.h for the rule. */
#ifndef CX_COMPAT_SHRINKER_H
#define CX_COMPAT_SHRINKER_H

#include <linux/mm.h>
#include <linux/shrinker.h>
#include <linux/slab.h>

typedef unsigned long cx_shrinker_op(struct shrinker *shrinker, struct shrink_control *control);

#ifdef CX_HAVE_SHRINKER_ALLOC
#define cx_shrinker_data(shrinker)	((shrinker)->private_data)

static inline struct shrinker *cx_shrinker_open(cx_shrinker_op *count, cx_shrinker_op *scan,
						void *data)
{
	struct shrinker *shrinker = shrinker_alloc(0, KBUILD_MODNAME);

	if (!shrinker)
		return NULL;
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	shrinker->private_data = data;
	shrinker_register(shrinker);
	return shrinker;
}
#else
struct cx_shrinker {
	struct shrinker base;
	void *data;
};

#define cx_shrinker_data(shrinker)	(container_of(shrinker, struct cx_shrinker, base)->data)

static inline struct shrinker *cx_shrinker_open(cx_shrinker_op *count, cx_shrinker_op *scan,
						void *data)
{
	struct cx_shrinker *own = kmalloc(sizeof(*own), GFP_KERNEL);

	if (!own)
		return NULL;
	*own = (struct cx_shrinker) {
		{ .count_objects = count, .scan_objects = scan, .seeks = DEFAULT_SEEKS }, data
	};
	if (!register_shrinker(&own->base, KBUILD_MODNAME))
		return &own->base;
	kfree(own);
	return NULL;
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	if (shrinker)
		unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

#endif
