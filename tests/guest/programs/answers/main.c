// SPDX-License-Identifier: GPL-2.0
/* verbs-answers DEVICE PORT: prints how the driver answers each question. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "answers.h"

void answer(const char *question, int error)
{
	printf("%s: %s\n", question, error ? strerrorname_np(error) ?: "no errno" : "ok");
}

void answer_value(const char *question, uint64_t value)
{
	printf("%s: %#lx\n", question, value);
}

struct ibv_qp_init_attr_ex usual_qp(struct device *dev, enum ibv_qp_type type)
{
	static struct ibv_cq *cq;

	cq = cq ?: cq_create(dev, 16, 0);
	return (struct ibv_qp_init_attr_ex){
		.qp_type = type,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 4, 4, 1, 1 },
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = dev->pd,
	};
}

int main(int argc, char **argv)
{
	static void (*const subjects[])(struct device *dev) = {
		ask_device, ask_memory, ask_queues, ask_qp_sizes, ask_qp_states,
		ask_addresses, ask_features, ask_vendor_features,
	};
	int status;

	check(argc == 3, "usage: verbs-answers DEVICE PORT");
	chosen.name = argv[1];
	chosen.port = atoi(argv[2]);
	/* Each subject has a process of its own, whose end frees what it made. */
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		if (!fork()) {
			subjects[i](device_open());
			exit(PASSED);
		}
		check(wait(&status) > 0 && !status, "subject %zu ended with %#x", i, status);
	}
	return PASSED;
}
