// SPDX-License-Identifier: GPL-2.0
/* Each rank sends every other a block of its own, at sizes that take each of UCX's protocols. */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_ELEMENTS (1 << 15)

static int rank, ranks;

static uint64_t element(int from, int to, int index, int count)
{
	return ((uint64_t)from << 56 | (uint64_t)to << 48 | (index + count)) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Returns how many elements arrived wrong. */
static int swap_blocks(int count)
{
	uint64_t *out = calloc(2 * ranks * count, sizeof(*out)), *in = out + ranks * count;
	int wrong = 0;

	for (int i = 0; i < ranks * count; i++)
		out[i] = element(rank, i / count, i % count, count);
	MPI_Alltoall(out, count, MPI_UINT64_T, in, count, MPI_UINT64_T, MPI_COMM_WORLD);
	for (int i = 0; i < ranks * count; i++)
		wrong += in[i] != element(i / count, rank, i % count, count);
	free(out);
	return wrong;
}

int main(int argc, char **argv)
{
	char host[64];
	int wrong = 0;

	gethostname(host, sizeof(host));
	MPI_Init(&argc, &argv);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int count = MOST_ELEMENTS; count; count /= 8)
		wrong += swap_blocks(count);
	printf("rank %d of %d on %s: %d wrong\n", rank, ranks, host, wrong);
	return MPI_Finalize() || wrong;
}
