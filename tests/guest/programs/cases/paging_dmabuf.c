// SPDX-License-Identifier: GPL-2.0
/* A region in a dma-buf that moves. The module in tests/guest/mover exports it. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "case.h"
#include "paged.h"

#define MOVER_EXPORT _IO(0xcc, 1)
#define MOVER_MOVE _IO(0xcc, 2)

#define OFFSET (PAGE + 0x40)
#define LENGTH (10 * PAGE)
#define IOVA 0x500040

static void moving(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	int mover = open("/dev/mover", O_RDWR);
	static uint8_t bytes[LENGTH];
	struct ibv_sge paged, pinned;
	struct ibv_mr *mr;
	struct loop loop;

	check(mover >= 0, "/dev/mover: %m");
	mr = made(ibv_reg_dmabuf_mr(dev->pd, OFFSET, LENGTH, IOVA, ioctl(mover, MOVER_EXPORT),
				    ACCESS_ALL));
	config.buffer_bytes = LENGTH;
	loop = loop_create(dev, &config);
	paged = (struct ibv_sge){ IOVA, LENGTH, mr->lkey };
	pinned = sge_of(loop.a->mr, 0, LENGTH);

	for (int round = 0; round < 4; round++) {
		pattern_fill(loop.a->buffer, LENGTH, ++seed);
		check_equal(run_on(loop, IBV_WR_RDMA_WRITE, pinned, paged), 0);
		must(ioctl(mover, MOVER_MOVE));
		check_equal(pread(mover, bytes, LENGTH, OFFSET), LENGTH);
		check_pattern(bytes, LENGTH, seed);

		pattern_fill(bytes, LENGTH, ++seed);
		check_equal(pwrite(mover, bytes, LENGTH, OFFSET), LENGTH);
		check_equal(run_on(loop, IBV_WR_SEND, paged, pinned), 0);
		check_pattern(loop.a->buffer, LENGTH, seed);
		if (round % 2)
			must(ioctl(mover, MOVER_MOVE));
	}
	must(ibv_dereg_mr(mr));
	must(ioctl(mover, MOVER_MOVE));
}

const struct test_case paging_dmabuf_cases[] = {
	{ "odp-dmabuf", SOLO, moving },
	{}
};
