/* SPDX-License-Identifier: GPL-2.0 */
/* The C library's headers cannot be included beside the kernel's. */
#ifndef CX_FUZZ_LIBC_H
#define CX_FUZZ_LIBC_H

#include <linux/types.h>

void *calloc(size_t count, size_t size);
void *malloc(size_t size);
void free(void *memory);
void abort(void);
int open(const char *path, int flags, ...);
ssize_t read(int file, void *data, size_t size);
void __asan_poison_memory_region(const void *start, size_t size);
void __asan_unpoison_memory_region(const void *start, size_t size);

/* The sanitizer's report gives the line. */
#define require(condition) ((condition) ? (void)0 : abort())

#endif
