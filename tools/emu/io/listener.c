// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "io/listener.h"
#include "lib/error.h"

static int listen_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd, cause;

	if (g_strlcpy(address.sun_path, path, sizeof(address.sun_path)) >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	if (!*path)
		return -ENOENT;

	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return -errno;
	if (!bind(fd, (struct sockaddr *)&address, sizeof(address)) && !listen(fd, 1))
		return fd;

	cause = errno;
	close(fd);
	return -cause;
}

static gboolean on_input(int connection, GIOCondition condition, void *data)
{
	struct listener *listener = data;

	listener->readable(listener);
	return G_SOURCE_CONTINUE;
}

static gboolean on_connect(int fd, GIOCondition condition, void *data)
{
	struct listener *listener = data;

	listener->connection = accept4(fd, NULL, NULL, SOCK_CLOEXEC);
	if (listener->connection < 0)
		return G_SOURCE_CONTINUE;

	listener->source = g_unix_fd_add(listener->connection, G_IO_IN, on_input, listener);
	if (listener->joined)
		listener->joined(listener);
	return G_SOURCE_REMOVE;
}

static void await_peer(struct listener *listener)
{
	listener->connection = -1;
	listener->source = g_unix_fd_add(listener->fd, G_IO_IN, on_connect, listener);
}

bool listener_open(struct listener *listener, const char *option, const char *path, GError **error)
{
	listener->fd = listen_at(path);
	if (listener->fd < 0)
		return fail(error, "%s %s: %s", option, path, g_strerror(-listener->fd));

	listener->path = g_strdup(path);
	await_peer(listener);
	return true;
}

void listener_hang_up(struct listener *listener)
{
	g_source_remove(listener->source);
	close(listener->connection);
	await_peer(listener);
}

void listener_close(struct listener *listener)
{
	g_source_remove(listener->source);
	if (listener->connection >= 0)
		close(listener->connection);
	close(listener->fd);
	unlink(listener->path);
	g_free(listener->path);
}
