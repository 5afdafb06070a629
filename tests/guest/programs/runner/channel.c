// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <netinet/tcp.h>

#include "case.h"
#include "channel.h"

int case_channel = -1;
static struct sockaddr_in responder;
static int listener;
static const int on = 1;

void channel_aim(const char *address, uint16_t port)
{
	responder.sin_family = AF_INET;
	responder.sin_port = htons(port);
	if (!inet_aton(address, &responder.sin_addr))
		conclude(FAILED, "\"%s\" is not an IPv4 address", address);
}

uint16_t channel_listen(const char *address, uint16_t port)
{
	socklen_t length = sizeof(responder);

	channel_aim(address, port);
	listener = socket(AF_INET, SOCK_STREAM, 0);
	must(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	must(bind(listener, &responder, length));
	must(listen(listener, 1));
	must(getsockname(listener, &responder, &length));
	return ntohs(responder.sin_port);
}

int channel_open(void)
{
	int fd;

	if (requester) {
		fd = socket(AF_INET, SOCK_STREAM, 0);
		must(connect(fd, &responder, sizeof(responder)));
	} else {
		fd = accept(listener, NULL, NULL);
	}
	must(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	return fd;
}

bool channel_write(int fd, const void *data, size_t length)
{
	return send(fd, data, length, MSG_NOSIGNAL) == length;
}

bool channel_read(int fd, void *data, size_t length)
{
	return recv(fd, data, length, MSG_WAITALL) == length;
}

void exchange(void *data, size_t length)
{
	if (!channel_write(case_channel, data, length) ||
	    !channel_read(case_channel, data, length))
		conclude(ABANDONED, "the peer left");
}

void meet(void)
{
	char token = 0;

	exchange(&token, sizeof(token));
}

uint32_t agree_on(uint32_t value)
{
	uint32_t theirs = value;

	exchange(&theirs, sizeof(theirs));
	return MIN(value, theirs);
}

struct end *pair_create(struct device *dev, const struct end_config *config)
{
	struct end *end = end_create(dev, config);
	struct address peer = end->self;

	exchange(&peer, sizeof(peer));
	end_connect(end, &peer);
	meet();
	return end;
}

struct end *pair_open(struct device *dev, enum transport transport)
{
	struct end_config config = end_defaults(dev, transport);

	return pair_create(dev, &config);
}
