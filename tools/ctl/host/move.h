/* SPDX-License-Identifier: GPL-2.0 */
/* Moving one function between drivers, through its driver_override. */
#ifndef CXCTL_MOVE_H
#define CXCTL_MOVE_H

#include "host/function.h"

/* A little more than the driver allows. */
#define FIRMWARE_SECONDS	130

/* Who has a function. Each is empty if there is none. */
struct owner {
	char driver[64];
	char override[64];
	char rdma_device[64];
};

/* Requires root, waits for any other cxctl that is moving cards, and holds signals. */
bool begin_moves(GError **error);
void owner_read(const struct function *function, struct owner *owner);

bool driver_is_loaded(void);
/* Loads our modules, and lets them take no card. */
bool driver_load(GError **error);

/*
 * Takes @function from whatever has it, and waits for its RDMA device. After a
 * failure the caller gives it back.
 */
bool take(const struct function *function, int seconds, GError **error);
bool give_back(const struct function *function, const struct owner *owner, GError **error);
/* Leaves it to the driver that the kernel would choose, if there is one. */
bool give_away(const struct function *function, GError **error);
/*
 * After a move: gives the RDMA device the name that it had under @owner, which
 * programs' settings may hold. Remarks on it if that cannot be done.
 */
void keep_name(const struct function *function, const struct owner *owner);

#endif
