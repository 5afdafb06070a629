# SPDX-License-Identifier: GPL-2.0
"""In a guest: the packets of each receive queue of a netdev, from netlink."""
import socket
import struct
import sys

GENERIC, CONTROL, GET_FAMILY, FAMILY_ID, FAMILY_NAME = 16, 16, 3, 1, 2
REQUEST, DUMP = 0x1, 0x300
QSTATS_GET, IFINDEX, SCOPE, RX_PACKETS = 12, 1, 4, 8
BY_QUEUE = 1


def parts(data, header):
    """Yields the type and body of each message, or of each attribute."""
    while data:
        length, kind = struct.unpack_from(header, data)
        yield kind, data[struct.calcsize(header):length]
        data = data[length + 3 & ~3:]


def ask(family, command, flags, attributes):
    body = struct.pack("BB2x", command, 1) + b"".join(
        struct.pack("HH", 4 + len(value), kind) + value
        for kind, value in attributes.items())
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, GENERIC) as link:
        link.send(struct.pack("IHH8x", 16 + len(body), family, flags) + body)
        return [{name: int.from_bytes(value, sys.byteorder)
                 for name, value in parts(answer[4:], "HH")}
                for kind, answer in parts(link.recv(1 << 16), "IH10x")
                if kind == family]


[netdev] = ask(CONTROL, GET_FAMILY, REQUEST, {FAMILY_NAME: b"netdev\0\0"})
for queue in ask(netdev[FAMILY_ID], QSTATS_GET, REQUEST | DUMP, {
        IFINDEX: struct.pack("I", socket.if_nametoindex(sys.argv[1])),
        SCOPE: struct.pack("I", BY_QUEUE)}):
    if RX_PACKETS in queue:
        print(queue[RX_PACKETS])
