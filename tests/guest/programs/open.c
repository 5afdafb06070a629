// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-open: asks the kernel for a user context, with any bytes as the driver's
 * part of the request, and prints the driver's part of the reply.
 *
 * Each argument after the device is ROOM:HEX, the room for the reply and the
 * request. Each gives a line "ERRNO HEX". The reply is printed with 16 bytes
 * more than its room; what the kernel did not write reads as 0xa5.
 */
#include <stdio.h>
#include <unistd.h>

#include "raw.h"

#define MOST_BYTES 256
#define GUARD_BYTES 16

static void attempt(const char *text)
{
	struct {
		uint64_t response;
		uint8_t driver[MOST_BYTES];
	} request = {};
	struct {
		uint32_t async_fd, vectors;
		uint8_t driver[MOST_BYTES + GUARD_BYTES];
	} reply;
	size_t length = 0;
	char *hex;
	size_t room = strtoul(text, &hex, 10);
	int fd = raw_open(), error;

	check(*hex++ == ':', "\"%s\" is not ROOM:HEX", text);
	check(room <= MOST_BYTES && strlen(hex) <= 2 * MOST_BYTES,
	      "\"%s\" exceeds %d bytes", text, MOST_BYTES);
	check(room % 4 == 0 && strlen(hex) % 8 == 0, "\"%s\" is not in whole words", text);
	for (; *hex; hex += 2)
		check(sscanf(hex, "%2hhx", &request.driver[length++]) == 1,
		      "\"%s\" is not hexadecimal", hex);

	memset(&reply, 0xa5, sizeof(reply));
	error = raw_command(fd, IB_USER_VERBS_CMD_GET_CONTEXT, &request, 8 + length,
			    &reply, 8 + room);
	printf("%d ", error);
	for (size_t i = 0; i < room + GUARD_BYTES; i++)
		printf("%02x", reply.driver[i]);
	printf("\n");
	if (!error)
		close(reply.async_fd);
	close(fd);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		conclude(FAILED, "usage: verbs-open DEVICE ROOM:HEX...");
	chosen.name = argv[1];
	for (int i = 2; i < argc; i++)
		attempt(argv[i]);
	return 0;
}
