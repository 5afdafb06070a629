/* SPDX-License-Identifier: GPL-2.0 */
/* The TCP side channel between a requester and a responder. */
#ifndef CHANNEL_H
#define CHANNEL_H

#include "check.h"

/* The connection that exchange() uses. */
extern int case_channel;

/* Listens on the port, or on a free one if it is 0, and returns the port. */
uint16_t channel_listen(const char *address, uint16_t port);
void channel_aim(const char *address, uint16_t port);
/* A new connection: made by the requester, accepted by the responder. */
int channel_open(void);

/* Both return false if the other side has gone. */
bool channel_write(int fd, const void *data, size_t length);
bool channel_read(int fd, void *data, size_t length);

#endif
