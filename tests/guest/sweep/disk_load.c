// SPDX-License-Identifier: GPL-2.0
/*
 * disk-load: writes to a disk until it fails, and later checks what it holds.
 *
 *   write DISK    answers "writing" once it has written each extent, and when
 *                 every thread has met an error, the number of writes acknowledged
 *   verify DISK   answers the number of extents that hold their last
 *                 acknowledged write, and exits if one does not
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "device.h"
#include "pattern.h"

#define THREADS		3
#define EXTENTS		(4 * THREADS)
#define EXTENT_BYTES	(17 * PAGE)

/* The seed of each extent's data; 0 while a write to it is unacknowledged. */
static unsigned int holds[EXTENTS];
static atomic_uint seeds, acknowledged, extents_written;
static int disk;

/* One page travels in the command. More are registered, and read by the target. */
static size_t length_of(unsigned int seed)
{
	return seed % 2 ? PAGE : EXTENT_BYTES;
}

static void *write_until_error(void *first)
{
	void *data = made(aligned_alloc(PAGE, EXTENT_BYTES));

	for (size_t turn = (size_t)first;; turn += THREADS) {
		unsigned int seed = ++seeds;
		size_t extent = turn % EXTENTS, length = length_of(seed);

		pattern_fill(data, length, seed);
		holds[extent] = 0;
		if (pwrite(disk, data, length, extent * EXTENT_BYTES) != length)
			break;
		holds[extent] = seed;
		acknowledged++;
		if (turn < EXTENTS && ++extents_written == EXTENTS)
			puts("writing");
	}
	free(data);
	return NULL;
}

static unsigned int write_all(void)
{
	pthread_t threads[THREADS];

	acknowledged = 0;
	extents_written = 0;
	for (size_t i = 0; i < THREADS; i++)
		must(pthread_create(&threads[i], NULL, write_until_error, (void *)i));
	for (size_t i = 0; i < THREADS; i++)
		must(pthread_join(threads[i], NULL));
	return acknowledged;
}

static unsigned int verify(void)
{
	void *data = made(aligned_alloc(PAGE, EXTENT_BYTES));
	unsigned int intact = 0;

	for (size_t extent = 0; extent < EXTENTS; extent++) {
		size_t length = length_of(holds[extent]);

		if (!holds[extent])
			continue;
		doing("verifying extent %zu", extent);
		check_equal(pread(disk, data, length, extent * EXTENT_BYTES), length);
		check_pattern(data, length, holds[extent]);
		intact++;
	}
	free(data);
	return intact;
}

int main(void)
{
	char order[8], path[64];

	setlinebuf(stdout);
	while (scanf("%7s %63s", order, path) == 2) {
		unsigned int count;

		disk = open(path, O_RDWR | O_DIRECT);
		check(disk >= 0, "%s: %m", path);
		count = strcmp(order, "write") ? verify() : write_all();
		close(disk);
		printf("%u\n", count);
	}
	return 0;
}
