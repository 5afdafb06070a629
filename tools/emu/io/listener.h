/* SPDX-License-Identifier: GPL-2.0 */
/* A Unix socket that serves one peer at a time; the next waits until that one has left. */
#ifndef CXEMU_LISTENER_H
#define CXEMU_LISTENER_H

#include "lib/bits.h"

/**
 * struct listener - to be embedded in its user's state
 * @joined: optional: a peer has connected
 * @readable: @connection has input, or has ended
 * @connection: the peer's descriptor, or -1
 * @fd: the listening one
 * @path: the socket's file
 * @source: watches @connection while there is one, else @fd
 */
struct listener {
	void (*joined)(struct listener *listener);
	void (*readable)(struct listener *listener);
	int connection;
	int fd;
	char *path;
	unsigned int source;
};

/* The callbacks must be set. @option names the socket in a message. */
bool listener_open(struct listener *listener, const char *option, const char *path,
		   GError **error);
void listener_hang_up(struct listener *listener);
void listener_close(struct listener *listener);

#endif
