// SPDX-License-Identifier: GPL-2.0
/* Sums vectors over all ranks, at sizes that take each of UCX's protocols. */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>

#define MOST_ELEMENTS (1 << 18)

static uint64_t mine[MOST_ELEMENTS], sums[MOST_ELEMENTS];

static uint64_t element(int rank, int index, int count)
{
	return (rank + 1) * (index + count) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Returns how many sums are wrong. */
static int reduce(int rank, int ranks, int count)
{
	int wrong = 0;

	for (int i = 0; i < count; i++)
		mine[i] = element(rank, i, count);
	MPI_Allreduce(mine, sums, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < count; i++) {
		uint64_t expected = 0;

		for (int other = 0; other < ranks; other++)
			expected += element(other, i, count);
		wrong += sums[i] != expected;
	}
	return wrong;
}

int main(int argc, char **argv)
{
	char host[MPI_MAX_PROCESSOR_NAME];
	int rank, ranks, length, wrong = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Get_processor_name(host, &length);
	for (int count = 1; count <= MOST_ELEMENTS; count *= 8)
		wrong += reduce(rank, ranks, count);
	printf("rank %d of %d on %s: %d wrong\n", rank, ranks, host, wrong);
	MPI_Finalize();
	return wrong != 0;
}
