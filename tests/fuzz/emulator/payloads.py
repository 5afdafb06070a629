# SPDX-License-Identifier: GPL-2.0
"""Management datagrams and Ethernet frames, for either family to send."""
import struct

SUBNET, PERFORMANCE, DIRECTED = 0x01, 0x04, 0x81
GET, SET = 1, 2
ATTRIBUTES = {SUBNET: [0x10, 0x11, 0x12, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19,
                       0x1b, 0xff90],
              PERFORMANCE: [0x01, 0x12, 0x1d]}
ATTRIBUTES[DIRECTED] = ATTRIBUTES[SUBNET]
MAC, GROUP = 0x020000000001, 0x01005e000001
IPV4_GID, IPV6_GID = 0xffff_c0000201, 0xfe80 << 112 | 1


def mads(*classes):
    """Those with a directed route go one hop, to the switch."""
    for kind in classes:
        hops = int(kind == DIRECTED)
        for attribute in ATTRIBUTES[kind]:
            for method in GET, SET:
                yield struct.pack(
                    ">4B2xBB8xH2xI8xHH28xxB62xxB126x", 1, kind, 1, method,
                    hops, hops, attribute, 0, 0xffff, 0xffff,
                    kind == PERFORMANCE, 1)


def frames():
    """Each of TCP and UDP, in IPv4 and IPv6, with and without a tag."""
    tcp = struct.pack(">HH8xB7x", 1, 2, 0x50) + bytes(80)
    udp = struct.pack(">HHH2x", 1, 2, 48) + bytes(40)
    for protocol, body in (6, tcp), (17, udp):
        ipv4 = struct.pack(">HBxH4xBB2xII", 0x0800, 0x45, 20 + len(body), 64,
                           protocol, 0xc0000202, 0xc0000201)
        ipv6 = struct.pack(">HIHBB32x", 0x86dd, 6 << 28, len(body), protocol,
                           64)
        for network in ipv4, ipv6:
            for to, tag in (MAC, b""), (GROUP, b"\x81\x00\x00\x64"):
                yield (to.to_bytes(6, "big") + bytes.fromhex("020000000009")
                       + tag + network + body)
