// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdio.h>
#include <sys/ioctl.h>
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

int raw_extended(int fd, uint32_t command, void *request, struct raw_lengths in,
		 void *reply, struct raw_lengths out)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_ex_cmd_hdr more;
		uint64_t body[64];
	} message = {
		{ command | IB_USER_VERBS_CMD_FLAG_EXTENDED, in.core / 8, out.core / 8 },
		{ (uintptr_t)reply, in.driver / 8, out.driver / 8 },
	};
	size_t bytes = in.core + in.driver;

	check(bytes <= sizeof(message.body), "a request of %zu bytes is too long", bytes);
	memcpy(message.body, request, bytes);
	return write(fd, &message, offsetof(typeof(message), body) + bytes) < 0 ? errno : 0;
}

#define UAR_ATTRIBUTE(name, length, value) {			\
	.attr_id = MLX5_IB_ATTR_UAR_OBJ_ALLOC_##name,		\
	.flags = UVERBS_ATTR_F_MANDATORY,			\
	.len = length,						\
	.data = (uintptr_t)(value),				\
}

int raw_mlx5_uar(int fd, uint64_t type, struct raw_uar *uar)
{
	uint32_t length;
	struct {
		struct ib_uverbs_ioctl_hdr header;
		struct ib_uverbs_attr attributes[5];
	} call = {
		.header = {
			.length = sizeof(call),
			.object_id = MLX5_IB_OBJECT_UAR,
			.method_id = MLX5_IB_METHOD_UAR_OBJ_ALLOC,
			.num_attrs = ARRAY_SIZE(call.attributes),
			.driver_id = RDMA_DRIVER_MLX5,
		},
		.attributes = {
			UAR_ATTRIBUTE(HANDLE, 0, 0),
			UAR_ATTRIBUTE(TYPE, sizeof(uint64_t), type),
			UAR_ATTRIBUTE(MMAP_OFFSET, sizeof(uar->offset), &uar->offset),
			UAR_ATTRIBUTE(MMAP_LENGTH, sizeof(length), &length),
			UAR_ATTRIBUTE(PAGE_ID, sizeof(uar->index), &uar->index),
		},
	};

	return ioctl(fd, RDMA_VERBS_IOCTL, &call) ? errno : 0;
}
