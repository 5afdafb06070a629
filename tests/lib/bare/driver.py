# SPDX-License-Identifier: GPL-2.0
"""What the bare drivers of both families share: memory that the card can
reach, its registers and interrupts, and the emulator's verdict."""
import mmap
import os
import struct
import time

from .standalone import DMA_MAP, DMA_UNMAP, SET_IRQS

PAGE = 4096
DEVICE_CONTROL, POWER_CONTROL = 0x68, 0x44


class BareDriver:
    """Drives a card of a Standalone, from `size` bytes at address 0."""

    def __init__(self, emulator, size, number=0):
        self.emulator, self.card = emulator, emulator.connect(number)
        self.number = number
        self._free = PAGE
        with open(os.memfd_create("guest"), "r+b") as file:
            file.truncate(size)
            self.memory = mmap.mmap(file.fileno(), size)
            self.card.call(DMA_MAP, struct.pack("=IIQQQ", 32, 3, 0, 0, size),
                           [file.fileno()])
        self.enable_pci()

    def enable_pci(self):
        self.card.set_config(4, 0x6, 2)

    def connect_vectors(self, count):
        """Turns MSI-X on, and returns an eventfd for each vector."""
        vectors = [os.eventfd(0, os.EFD_NONBLOCK) for _ in range(count)]
        self.card.call(SET_IRQS, struct.pack("=5I", 20, 0x24, 2, 0, count),
                       vectors)
        self.card.set_config(0x9e, 0x8000, 2)
        return vectors

    def allocate(self, size=PAGE, alignment=PAGE):
        address = -(-self._free // alignment) * alignment
        self._free = address + size
        return address

    def get(self, address, size):
        return self.memory[address:address + size]

    def put(self, address, data):
        self.memory[address:address + len(data)] = data

    def read(self, offset):
        return int.from_bytes(self.card.read(0, offset, 4), "big")

    def write(self, offset, value, size=4):
        self.card.write(0, offset, value.to_bytes(size, "big"))

    def status(self):
        return self.emulator.control("status")["cards"][self.number]

    def fault(self, spec):
        assert self.emulator.control(f"fault {spec}") == {}

    def fired(self, kind):
        return sum(fault["fired"]
                   for fault in self.emulator.control("status")["faults"]
                   if (fault["kind"], fault["card"]) == (kind, self.number))

    def reset_function(self):
        self.card.set_config(DEVICE_CONTROL, 0x8000, 2)
        self.enable_pci()

    def unmap(self, address, size=PAGE):
        self.card.call(DMA_UNMAP, struct.pack("=IIQQ", 24, 0, address, size))

    def wait(self, probe):
        """Work is done between messages, so its result comes a bit later."""
        deadline = time.monotonic() + 30
        while not (result := probe()):
            assert time.monotonic() < deadline, self.emulator.stop()
            time.sleep(0.001)
        return result

    def violations(self):
        """Ends the emulator, and returns what it objected to."""
        status, errors = self.emulator.stop()
        assert status == bool(errors), errors
        return [line.removeprefix("cxemu: violation: card 0: ")
                for line in errors.splitlines()]
