// SPDX-License-Identifier: GPL-2.0
/*
 * On the socket, each frame follows its length, in 32 big-endian bits.
 *
 * We never wait for QEMU to read: it may itself be waiting for a card's answer.
 */

#include <errno.h>
#include <glib-unix.h>
#include <stdio.h>
#include <sys/socket.h>

#include "ethernet/ethernet.h"
#include "fabric/internal.h"
#include "fabric/nic.h"
#include "io/listener.h"

#define LENGTH_BYTES	sizeof(u32)
/* QEMU's largest frame fits, to be dropped here as too long. */
#define INPUT_BYTES	(128 * 1024)
/* A guest that falls further behind than this loses frames. */
#define MAX_BACKLOG	(4 * 1024 * 1024)

struct nic {
	struct listener listener;
	struct station station;
	GByteArray *backlog;
	/* Waits for room on the socket, while there is a backlog. */
	unsigned int writer;
	size_t filled;
	u8 input[INPUT_BYTES];
};

static gboolean on_writable(int connection, GIOCondition condition, void *data)
{
	struct nic *nic = data;
	GByteArray *backlog = nic->backlog;
	ssize_t sent = send(connection, backlog->data, backlog->len, MSG_DONTWAIT | MSG_NOSIGNAL);

	/* If the peer has gone, the reading side will see it. */
	if (sent >= 0 || errno != EAGAIN)
		g_byte_array_remove_range(backlog, 0, sent < 0 ? backlog->len : sent);
	if (backlog->len)
		return G_SOURCE_CONTINUE;

	nic->writer = 0;
	return G_SOURCE_REMOVE;
}

static void queue_for_guest(struct station *station, const struct frame *frame)
{
	struct nic *nic = container_of(station, struct nic, station);
	u8 length[LENGTH_BYTES];

	if (nic->backlog->len > MAX_BACKLOG)
		return;

	put_be32(length, frame->length);
	g_byte_array_append(nic->backlog, length, sizeof(length));
	g_byte_array_append(nic->backlog, frame->data, frame->length);
	if (!nic->writer)
		nic->writer = g_unix_fd_add(nic->listener.connection, G_IO_OUT, on_writable, nic);
}

static void forward(struct nic *nic, const u8 *bytes, size_t length)
{
	struct frame *frame;

	if (length < ETH_HLEN || length > FRAME_CAPACITY)
		return;

	frame = frame_new();
	frame->length = length;
	memcpy(frame->data, bytes, length);
	ethernet_link_pad(frame);
	capture_ethernet(frame);
	bridge_forward(&nic->station, frame);
	frame_free(frame);
}

static bool forward_all(struct nic *nic)
{
	size_t done = 0;

	while (nic->filled - done >= LENGTH_BYTES) {
		size_t length = get_be32(nic->input + done);

		if (length > INPUT_BYTES - LENGTH_BYTES) {
			fprintf(stderr, "cxemu: a NIC's peer does not speak QEMU's stream protocol\n");
			return false;
		}
		if (length > nic->filled - done - LENGTH_BYTES)
			break;

		forward(nic, nic->input + done + LENGTH_BYTES, length);
		done += LENGTH_BYTES + length;
	}

	nic->filled -= done;
	memmove(nic->input, nic->input + done, nic->filled);
	return true;
}

static void unplug(struct nic *nic)
{
	bridge_detach(&nic->station);
	g_clear_handle_id(&nic->writer, g_source_remove);
	g_byte_array_set_size(nic->backlog, 0);
	nic->filled = 0;
}

static void on_readable(struct listener *listener)
{
	struct nic *nic = container_of(listener, struct nic, listener);
	ssize_t size = recv(listener->connection, nic->input + nic->filled,
			    INPUT_BYTES - nic->filled, MSG_DONTWAIT);

	if (size < 0 && errno == EAGAIN)
		return;

	nic->filled += MAX(size, 0);
	if (size <= 0 || !forward_all(nic)) {
		unplug(nic);
		listener_hang_up(listener);
	}
}

static void on_joined(struct listener *listener)
{
	bridge_attach(&container_of(listener, struct nic, listener)->station);
}

struct nic *nic_new(const char *path, GError **error)
{
	g_autofree struct nic *nic = g_new0(struct nic, 1);

	nic->listener.joined = on_joined;
	nic->listener.readable = on_readable;
	if (!listener_open(&nic->listener, "--nic-socket", path, error))
		return NULL;

	nic->station.receive = queue_for_guest;
	nic->backlog = g_byte_array_new();
	return g_steal_pointer(&nic);
}

void nic_free(struct nic *nic)
{
	unplug(nic);
	listener_close(&nic->listener);
	g_byte_array_unref(nic->backlog);
	g_free(nic);
}
