# SPDX-License-Identifier: GPL-2.0
"""In a guest: sends and reports raw frames on the netdev that is named.

Each line of input is a frame, in hexadecimal. Each line of output is the text
of a frame that came with our EtherType, and its VLAN tag or "untagged".
"""
import socket
import struct
import sys
import threading

SOL_PACKET, PACKET_AUXDATA, ETH_P_ALL = 263, 8, 3
TP_STATUS_VLAN_VALID = 1 << 4
EXPERIMENTAL = b"\x88\xb5"


def report(link):
    while True:
        frame, [(_, _, details)], _, address = link.recvmsg(2048, 64)
        status, tag = struct.unpack_from("=I12xH", details)
        if (frame[12:14] == EXPERIMENTAL
                and address[2] != socket.PACKET_OUTGOING):
            print(frame[14:].rstrip(b"\0").decode(),
                  tag if status & TP_STATUS_VLAN_VALID else "untagged",
                  flush=True)


def main():
    link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    link.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
    link.bind((sys.argv[1], ETH_P_ALL))
    threading.Thread(target=report, args=[link], daemon=True).start()
    print("ready", flush=True)
    for line in sys.stdin:
        link.send(bytes.fromhex(line))


if __name__ == "__main__":
    main()
