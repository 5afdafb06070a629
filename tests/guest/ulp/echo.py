# SPDX-License-Identifier: GPL-2.0
"""In a guest: echo.py smc|rds OWN [PEER]. With a peer it sends seeded messages
and checks their echoes; without, it echoes them."""
import random
import socket
import sys

AF_SMC, PORT = 43, 5002
# Around RDS's fragment, and past SMC's buffer.
SIZES = [1, 100, 4095, 4096, 4097, 70000] + 8 * [100000]


def smc(own, peer):
    """Its addresses are IPv4's, which Python must be told."""
    made = socket.socket(AF_SMC, socket.SOCK_STREAM)
    link = socket.socket(socket.AF_INET, socket.SOCK_STREAM, 0, made.detach())
    if peer:
        link.connect((peer, PORT))
    else:
        link.bind((own, PORT))
        link.listen()
        print("ready", flush=True)
        link, _ = link.accept()
    stream = link.makefile("rb")
    return link.sendall, stream.read


def rds(own, peer):
    link = socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET)
    link.bind((own, PORT))
    print("ready", flush=True)
    other = (peer, PORT)

    def receive(size):
        nonlocal other
        message, other = link.recvfrom(size + 1)
        return message

    return lambda message: link.sendto(message, other), receive


def main(protocol, own, peer=None):
    send, receive = {"smc": smc, "rds": rds}[protocol](own, peer)
    chance = random.Random(1)
    for size in SIZES:
        message = chance.randbytes(size)
        if peer:
            send(message)
        if receive(size) != message:
            sys.exit(f"the message of {size} bytes is wrong")
        if not peer:
            send(message)
    # Closing an RDS socket drops what it has yet to send.
    if not peer:
        sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
