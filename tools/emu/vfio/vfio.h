/* SPDX-License-Identifier: GPL-2.0 */
/* The vfio-user protocol, as QEMU's docs/interop/vfio-user.rst specifies it. */
#ifndef CXEMU_VFIO_H
#define CXEMU_VFIO_H

#include "pci/pci.h"

#define VFIO_MAX_FDS		16
#define VFIO_MAX_TRANSFER	PCI_CONFIG_SIZE
#define VFIO_MAX_REPLY		(VFIO_MAX_TRANSFER + 64)

/**
 * struct vfio_request - a message from QEMU, without its header, and the answer
 * @command: what it asks
 * @body: its payload, which may be unaligned
 * @size: of @body
 * @fds: the descriptors received and not yet used; the command pops its own
 * @reply: the payload of the answer
 * @reply_size: of @reply
 */
struct vfio_request {
	u16 command;
	const u8 *body;
	size_t size;
	GQueue *fds;
	u8 reply[VFIO_MAX_REPLY];
	size_t reply_size;
};

/* Returns 0 or a negative errno. */
int vfio_serve(struct card *card, struct vfio_request *request);
/* The guest has gone: the card returns to its power-on state. */
void vfio_detach(struct card *card);

/* Offers @card to one QEMU at a time on the Unix socket @path. */
struct server *server_new(struct card *card, const char *path, GError **error);
/* Serves what QEMU has already sent. */
void server_drain(struct server *server);
void server_free(struct server *server);

#endif
