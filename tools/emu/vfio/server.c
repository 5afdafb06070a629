// SPDX-License-Identifier: GPL-2.0
/*
 * The socket that carries a card's vfio-user messages.
 *
 * Every doorbell crosses it, so one read takes all the messages that are
 * waiting. The kernel ends a read after a message that carries descriptors, so
 * those always belong to the last message that the read touched.
 */

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/card.h"
#include "io/listener.h"
#include "vfio/vfio.h"

#define BUFFER_SIZE (64 * 1024)

enum {
	FLAG_REPLY = 1,
	FLAG_NO_REPLY = 0x10,
	FLAG_ERROR = 0x20,
};

struct header {
	u16 id;
	u16 command;
	u32 size;
	u32 flags;
	u32 error;
};

struct server {
	struct card *card;
	struct listener listener;
	GQueue fds;
	size_t filled;
	u8 buffer[BUFFER_SIZE];
};

enum progress { IDLE, SERVED, CLOSED };

static void close_fds(GQueue *fds)
{
	while (!g_queue_is_empty(fds))
		close(GPOINTER_TO_INT(g_queue_pop_head(fds)));
}

static bool answer(struct server *server, struct header header, const u8 *body, GQueue *fds)
{
	struct vfio_request request;
	struct iovec parts[] = { { &header, sizeof(header) }, { request.reply } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };

	request.command = header.command;
	request.body = body;
	request.size = header.size - sizeof(header);
	request.fds = fds;
	header.error = -vfio_serve(server->card, &request);
	close_fds(fds);
	if (header.flags & FLAG_NO_REPLY)
		return true;

	parts[1].iov_len = header.error ? 0 : request.reply_size;
	header.flags = FLAG_REPLY | (header.error ? FLAG_ERROR : 0);
	header.size = sizeof(header) + parts[1].iov_len;
	return sendmsg(server->listener.connection, &message, MSG_NOSIGNAL) == header.size;
}

/* Answers the whole messages in the buffer. The first may own descriptors from an earlier read. */
static bool answer_all(struct server *server, GQueue *new_fds)
{
	struct header header;
	size_t done = 0;

	while (server->filled - done >= sizeof(header)) {
		memcpy(&header, server->buffer + done, sizeof(header));
		if (header.size < sizeof(header) || header.size > BUFFER_SIZE) {
			fprintf(stderr, "cxemu: card %u: the peer does not speak vfio-user\n",
				server->card->index);
			return false;
		}
		if (header.size > server->filled - done)
			break;

		done += header.size;
		if (!answer(server, header, server->buffer + done - header.size + sizeof(header),
			    done == server->filled && new_fds->length ? new_fds : &server->fds))
			return false;
	}

	server->filled -= done;
	memmove(server->buffer, server->buffer + done, server->filled);
	return true;
}

static void collect_fds(struct msghdr *message, GQueue *fds)
{
	const struct cmsghdr *rights = CMSG_FIRSTHDR(message);

	if (!rights || rights->cmsg_level != SOL_SOCKET || rights->cmsg_type != SCM_RIGHTS)
		return;

	for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= rights->cmsg_len; i++)
		g_queue_push_tail(fds, GINT_TO_POINTER(((const int *)CMSG_DATA(rights))[i]));
}

static enum progress receive(struct server *server)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(VFIO_MAX_FDS * sizeof(int))];
	struct iovec room = { server->buffer + server->filled, BUFFER_SIZE - server->filled };
	struct msghdr message = {
		.msg_iov = &room,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(server->listener.connection, &message,
			       MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	GQueue fds = G_QUEUE_INIT;
	bool good;

	if (size <= 0)
		return size && (errno == EAGAIN || errno == EINTR) ? IDLE : CLOSED;

	collect_fds(&message, &fds);
	server->filled += size;
	good = answer_all(server, &fds);

	/* What is left belongs to a message that is still arriving. */
	while (!g_queue_is_empty(&fds))
		g_queue_push_tail(&server->fds, g_queue_pop_head(&fds));
	return good ? SERVED : CLOSED;
}

static enum progress serve(struct server *server)
{
	enum progress progress = receive(server);

	if (progress == CLOSED) {
		listener_hang_up(&server->listener);
		server->filled = 0;
		close_fds(&server->fds);
		vfio_detach(server->card);
	}
	return progress;
}

static void on_readable(struct listener *listener)
{
	serve(container_of(listener, struct server, listener));
}

void server_drain(struct server *server)
{
	/* The socket holds no more than this; a guest that keeps writing must not keep us here. */
	for (int reads = 0; reads < 16 && server->listener.connection >= 0; reads++)
		if (serve(server) != SERVED)
			break;
}

struct server *server_new(struct card *card, const char *path, GError **error)
{
	struct server *server = g_new0(struct server, 1);

	server->card = card;
	server->listener.readable = on_readable;
	if (!listener_open(&server->listener, "--socket", path, error))
		g_clear_pointer(&server, g_free);
	return server;
}

void server_free(struct server *server)
{
	listener_close(&server->listener);
	close_fds(&server->fds);
	g_free(server);
}
