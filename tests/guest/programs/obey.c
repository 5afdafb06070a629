// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-obey: joins two RC QPs, prints their numbers, and does as each letter of
 * its input says, so that a test can look at them between steps.
 *
 *   w, r   the first QP writes to the second, or reads from it, once
 *   0      both go to Reset
 *   i      both go from Reset to Init
 *   c      both go on from there to RTS
 *   e      both go to Error
 */
#include <stdio.h>

#include "work.h"

static void transfer(struct end *end, enum ibv_wr_opcode opcode)
{
	work_post(end, work_of(end, opcode, 0, 100));
	expect_ok(end->send_cq);
}

static void move(struct end *end, char letter)
{
	if (letter == 'c') {
		end_raise(end, IBV_QPS_RTR);
		end_raise(end, IBV_QPS_RTS);
	} else if (letter == 'i') {
		end_raise(end, IBV_QPS_INIT);
	} else if (letter == '0' || letter == 'e') {
		qp_move(end->qp, letter == 'e' ? IBV_QPS_ERR : IBV_QPS_RESET);
	} else {
		conclude(FAILED, "%c is no order", letter);
	}
}

int main(int argc, char **argv)
{
	unsigned int done = 0;
	struct loop loop;
	int letter;

	if (argc != 2)
		conclude(FAILED, "usage: verbs-obey DEVICE");
	chosen.name = argv[1];
	loop = loop_open(device_open(), RC);
	setlinebuf(stdout);
	printf("%u %u\n<0>\n", loop.a->qp->qp_num, loop.b->qp->qp_num);

	while ((letter = getchar()) != EOF) {
		if (letter == 'w' || letter == 'r') {
			transfer(loop.a, letter == 'w' ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ);
		} else {
			move(loop.a, letter);
			move(loop.b, letter);
		}
		printf("<%u>\n", ++done);
	}
	loop_destroy(loop);
}
