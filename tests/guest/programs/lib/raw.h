/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's verbs interface without a provider, to say what none would. */
#ifndef RAW_H
#define RAW_H

#include <rdma/ib_user_verbs.h>

#include "device.h"

int raw_open(void);

/*
 * Sends one command. The request and the reply are the core's structure, then
 * the driver's; both lengths are multiples of 4. If there is a reply, its
 * address is put in the request's first field. Returns 0 or an error number.
 */
int raw_command(int fd, uint32_t command, void *request, size_t request_bytes,
		void *reply, size_t reply_bytes);

/* The same for an extended command, whose lengths are multiples of 8. */
struct raw_lengths {
	size_t core, driver;
};

int raw_extended(int fd, uint32_t command, void *request, struct raw_lengths in,
		 void *reply, struct raw_lengths out);

struct raw_uar {
	uint64_t offset;	/* for mmap() */
	uint32_t index;
};

/* Allocates a doorbell page in an mlx5 context. Returns 0 or an error number. */
int raw_mlx5_uar(int fd, uint64_t type, struct raw_uar *uar);

#endif
