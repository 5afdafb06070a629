// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "raw.h"

int raw_open(void)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), "/dev/infiniband/%s",
		 device_find()->dev_name);
	fd = open(path, O_RDWR);
	check(fd >= 0, "%s: %m", path);
	return fd;
}

int raw_command(int fd, uint32_t command, void *request, size_t request_bytes,
		void *reply, size_t reply_bytes)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t body[64];
	} message;
	size_t bytes = sizeof(message.header) + request_bytes;

	check(bytes <= sizeof(message), "a request of %zu bytes is too long",
	      request_bytes);
	message.header = (struct ib_uverbs_cmd_hdr){
		.command = command,
		.in_words = bytes / 4,
		.out_words = reply_bytes / 4,
	};
	memcpy(message.body, request, request_bytes);
	if (reply)
		message.body[0] = (uintptr_t)reply;
	return write(fd, &message, bytes) < 0 ? errno : 0;
}
