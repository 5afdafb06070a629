# SPDX-License-Identifier: GPL-2.0
"""The vfio-user socket, with a test in QEMU's place."""
import errno
import os
import socket
import struct

import pytest

from lib.bare.standalone import (ACCESS, CONFIG, DMA_MAP, NO_REPLY, READ,
                                 SET_IRQS, WRITE, WRITE_MULTI, Standalone,
                                 card)

CACHE_LINE, INTERRUPT_LINE = 0x0c, 0x3c


@pytest.fixture
def emulator(cxemu):
    with Standalone(cxemu, card("cx5-ib")) as emulator:
        yield emulator


def dma_map(size):
    return struct.pack("=IIQQQ", 32, 3, 0, 0x10000, size)


def write_byte(offset, value):
    return ACCESS.pack(offset, CONFIG, 1) + bytes([value])


def test_posted_writes_keep_their_order(emulator):
    qemu = emulator.connect()
    stream = b"".join(
        qemu.message(WRITE, write_byte(CACHE_LINE, value % 251), NO_REPLY)
        for value in range(10000))
    # In pieces that end within headers and within bodies.
    for at in range(0, len(stream), 997):
        qemu.socket.sendall(stream[at:at + 997])
    assert qemu.config(CACHE_LINE, 1) == 9999 % 251


def test_gathered_writes(emulator):
    qemu = emulator.connect()
    qemu.call(WRITE_MULTI, struct.pack("=Q", 2) + b"".join(
        write_byte(offset, 7).ljust(24, b"\0")
        for offset in (CACHE_LINE, INTERRUPT_LINE)))
    assert qemu.config(CACHE_LINE, 1) == qemu.config(INTERRUPT_LINE, 1) == 7


@pytest.mark.parametrize("split", [5, 16, 48])
def test_a_descriptor_stays_with_its_message(emulator, split):
    # Until the first client leaves, all of this waits to be read at once.
    first, qemu = emulator.connect(), emulator.connect()
    with open(os.memfd_create("guest"), "wb") as memory:
        memory.truncate(4096)
        too_large = qemu.message(DMA_MAP, dma_map(8192))
        qemu.socket.sendall(too_large)
        socket.send_fds(qemu.socket, [too_large[:split]], [memory.fileno()])
        qemu.socket.sendall(too_large[split:] + too_large)
    first.socket.close()

    # Only a map that comes with a file has a size to exceed.
    assert qemu.reply() == b""
    with pytest.raises(OSError) as refused:
        qemu.reply()
    assert refused.value.errno == errno.EINVAL
    assert qemu.reply() == b""


@pytest.mark.parametrize("command, body, error", [
    (99, b"", errno.EOPNOTSUPP),
    (READ, b"short", errno.EINVAL),
    (READ, ACCESS.pack(4094, CONFIG, 4), errno.EINVAL),
    (READ, ACCESS.pack(2**64 - 2, 0, 4), errno.EINVAL),
    (READ, ACCESS.pack(0, 0, 4096), errno.EINVAL),
    (READ, ACCESS.pack(0, 4, 4), errno.EINVAL),
    (WRITE, ACCESS.pack(0, CONFIG, 4) + b"12", errno.EINVAL),
    (WRITE_MULTI, struct.pack("=Q", 2) + bytes(24), errno.EINVAL),
    (SET_IRQS, struct.pack("=5I", 20, 0x24, 2, 63, 2), errno.EINVAL),
], ids=lambda value: len(value) if isinstance(value, bytes) else value)
def test_a_bad_request_is_refused(emulator, command, body, error):
    qemu = emulator.connect()
    with pytest.raises(OSError) as refused:
        qemu.call(command, body)
    assert refused.value.errno == error
    assert qemu.config(0) == 0x101715b3


def test_the_next_guest_finds_a_fresh_card(emulator):
    qemu = emulator.connect()
    qemu.set_config(CACHE_LINE, 16, 1)
    qemu.socket.sendall(b"GET / HTTP/1.1\r\n\r\n")
    with pytest.raises(EOFError):
        qemu.reply()

    assert emulator.connect().config(CACHE_LINE, 1) == 0
    assert emulator.stop() == (
        0, "cxemu: card 0: the peer does not speak vfio-user\n")
