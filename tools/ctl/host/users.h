/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who would be cut off if a card moved. Each search adds a phrase for each user
 * to @users, and fails only if it cannot tell.
 */
#ifndef CXCTL_USERS_H
#define CXCTL_USERS_H

#include "host/function.h"

/* Unless @force, fails with a line that names every user of @function. */
bool require_unused(const struct function *function, bool force, GError **error);

/* A phrase that is there already is not added again. */
__printf(2, 3) void add_user(GPtrArray *users, const char *format, ...);

/* users_net.c */
bool find_network_users(GPtrArray *users, const struct function *function, GError **error);
/* users_rdma.c */
bool find_rdma_users(GPtrArray *users, const struct function *function, GError **error);

#endif
