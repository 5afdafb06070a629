# SPDX-License-Identifier: GPL-2.0
"""Writes down what a bare driver does to a card, in script.h's format.

The set-up also goes to a running emulator, which answers and judges it. The
moves that follow are only written down.
"""
import struct

MOVE, SETTING, MEMORY, WRITE, READ, CONFIG, RUN, RESTART, VIRTUAL = range(9)
PASSES = 10


class Script:
    """Stands in for a Standalone, and for the connection to its card."""

    def __init__(self, emulator, settings, vfs):
        self.stop, self.control = emulator.stop, emulator.control
        self._card = emulator.connect()
        self.call = self._card.call
        self.data, self.moves = bytearray(), 0
        for setting in settings:
            self.add(SETTING, data=f"{setting}\0".encode())
        for _ in range(vfs):
            self.add(VIRTUAL)

    def connect(self, number):
        return self

    def add(self, kind, address=0, data=b"", region=0, is_open=False):
        self.data += struct.pack("=BB?xII", kind, region, is_open, len(data),
                                 address) + data

    def set_config(self, offset, value, size):
        self.add(CONFIG, offset, value.to_bytes(size, "little"))
        self._card.set_config(offset, value, size)

    def read(self, region, offset, size):
        self.add(READ, offset, region=region)
        return self._card.read(region, offset, size)

    def write(self, region, offset, data, is_open=False):
        self.add(WRITE, offset, data, region, is_open)
        if not self.moves:
            self._card.write(region, offset, data)

    def next_move(self):
        assert self.moves or not self.control("status")["violations"], \
            self.stop()
        self.add(MOVE)
        self.moves += 1

    def finish_work(self, qp):
        self.add(RUN, PASSES)
        self.add(RESTART, qp)


class Recorded:
    """Mixed into a bare driver whose emulator is a Script."""
    # Whether moves spoil what the driver writes, or else the card's packets.
    spoils_memory = True

    def put(self, address, data):
        if data:
            self.card.add(MEMORY, address, bytes(data))
        super().put(address, data)

    def expose(self, address, size):
        """Opens bytes that the move has put to patches."""
        if self.spoils_memory:
            self.card.add(MEMORY, address, self.get(address, size),
                          is_open=True)
