#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""In a guest: global_paths.py GID=LID... gives the kernel paths with a GRH.

A virtual port needs a GRH on every path, and a subnet manager that knows of
such ports asks for one by a hop limit in its path records. OpenSM sets a hop
limit only across routers. So this answers path queries first, as ibacm can,
through the local service interface of rdma/rdma_netlink.h.
"""
import socket
import struct
import sys

NETLINK_RDMA = 20
LOCAL_SERVICE_GROUP = 3
RESOLVE, SET_TIMEOUT = 4 << 10, 4 << 10 | 1
PATH_RECORD, TIMEOUT, SERVICE_ID, DGID, SGID = range(1, 6)
REQUEST = 1
MESSAGE = struct.Struct("=IHHII")
ATTRIBUTE = struct.Struct("=HH")
RESOLVE_HEADER_BYTES = 68
ATTRIBUTE_TYPE_MASK = 0x1fff
FOR_EVERY_USE = 0x2b
HOP_LIMIT = 1
REVERSIBLE = EXACTLY = 0x80
MTU_2048, RATE_10_GBPS, LIFETIME_1_S = 4, 3, 18


def message(kind, flags, sequence, attribute, value):
    body = ATTRIBUTE.pack(ATTRIBUTE.size + len(value), attribute) + value
    return MESSAGE.pack(MESSAGE.size + len(body), kind, flags, sequence,
                        0) + body


def attributes(data):
    while data:
        length, kind = ATTRIBUTE.unpack_from(data)
        yield kind & ATTRIBUTE_TYPE_MASK, data[ATTRIBUTE.size:length]
        data = data[(length + 3) & ~3:]


def path_record(query, lids):
    service = int.from_bytes(query.get(SERVICE_ID, b""), sys.byteorder)
    return struct.pack("=II", FOR_EVERY_USE, 0) + struct.pack(
        ">Q16s16sHHIxBHxxBBB7x", service, query[DGID], query[SGID],
        lids[query[DGID]], lids[query[SGID]], HOP_LIMIT, REVERSIBLE, 0xffff,
        EXACTLY | MTU_2048, EXACTLY | RATE_10_GBPS, EXACTLY | LIFETIME_1_S)


def main():
    lids = {socket.inet_pton(socket.AF_INET6, gid): int(lid, 0)
            for gid, lid in (word.split("=") for word in sys.argv[1:])}
    kernel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_RDMA)
    kernel.bind((0, 1 << LOCAL_SERVICE_GROUP - 1))
    kernel.send(message(SET_TIMEOUT, REQUEST, 0, TIMEOUT,
                        struct.pack("=I", 60000)))
    print("serving", flush=True)
    while data := kernel.recv(4096):
        length, kind, _, sequence, _ = MESSAGE.unpack_from(data)
        if kind == RESOLVE:
            query = attributes(
                data[MESSAGE.size + RESOLVE_HEADER_BYTES:length])
            kernel.send(message(RESOLVE, 0, sequence, PATH_RECORD,
                                path_record(dict(query), lids)))


main()
