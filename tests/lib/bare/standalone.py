# SPDX-License-Identifier: GPL-2.0
"""The emulator with no guest: a test takes QEMU's place at a card's socket."""
import json
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

from cxvmlib.spec import PROFILES

HEADER = struct.Struct("=HHIII")
ACCESS = struct.Struct("=QII")
(VERSION, DMA_MAP, DMA_UNMAP, DEVICE_INFO, REGION_INFO, _, IRQ_INFO, SET_IRQS,
 READ, WRITE) = range(1, 11)
RESET, WRITE_MULTI = 13, 15
NO_REPLY = 0x10
CONFIG = 7


def card(name, *settings):
    """The options that describe one card."""
    path = name if isinstance(name, Path) else PROFILES / f"{name}.card"
    return ["--card", path, *(f"--set={setting}" for setting in settings)]


def run(cxemu, *arguments, commands=b""):
    return subprocess.run([*cxemu, *arguments], input=commands, timeout=60,
                          capture_output=True)


def refusal(cxemu, *arguments):
    """Returns the one line with which the emulator refuses `arguments`."""
    result = run(cxemu, *arguments)
    assert (result.returncode, result.stdout) == (2, b""), result
    [line] = result.stderr.decode().splitlines()
    assert line.startswith("cxemu: ")
    return line


class Connection:
    """The client's side of vfio-user."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(str(path))

    @staticmethod
    def message(command, body=b"", flags=0):
        return HEADER.pack(0, command, HEADER.size + len(body), flags,
                           0) + body

    def reply(self):
        _, _, size, _, error = HEADER.unpack(self._receive(HEADER.size))
        body = self._receive(size - HEADER.size)
        if error:
            raise OSError(error, "the card refused")
        return body

    def call(self, command, body=b"", fds=()):
        socket.send_fds(self.socket, [self.message(command, body)], fds)
        return self.reply()

    def read(self, region, offset, size):
        return self.call(READ, ACCESS.pack(offset, region, size))[ACCESS.size:]

    def write(self, region, offset, data):
        self.call(WRITE, ACCESS.pack(offset, region, len(data)) + data)

    def config(self, offset, size=4):
        return int.from_bytes(self.read(CONFIG, offset, size), "little")

    def set_config(self, offset, value, size=4):
        self.write(CONFIG, offset, value.to_bytes(size, "little"))

    def _receive(self, size):
        data = b""
        while len(data) < size:
            if not (more := self.socket.recv(size - len(data))):
                raise EOFError
            data += more
        return data


class Standalone:
    """A running emulator. `cards` are lists of options, as from card().

    The last has `vfs` virtual functions, which are numbered after it."""

    def __init__(self, cxemu, *cards, options=(), vfs=0):
        # Not under tmp_path, which may be too long a path for a socket.
        self._scratch = tempfile.TemporaryDirectory(prefix="cxemu-")
        self.sockets = [Path(self._scratch.name, f"card{number}")
                        for number in range(len(cards) + vfs)]
        arguments = [word for words, path in zip(cards, self.sockets)
                     for word in (*words, "--socket", path)]
        arguments += [f"--vf-socket={path}"
                      for path in self.sockets[len(cards):]]
        self._connections = []
        self.process = subprocess.Popen(
            [*cxemu, *options, *arguments], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)

    def __enter__(self):
        assert self.process.stdout.readline() == b"ready\n", self.stop()
        return self

    def __exit__(self, *_):
        for connection in self._connections:
            connection.socket.close()
        with self.process, self._scratch:
            self.process.kill()

    def connect(self, number=0):
        self._connections.append(Connection(self.sockets[number]))
        return self._connections[-1]

    def control(self, line):
        self.process.stdin.write(
            (line if isinstance(line, bytes) else line.encode()) + b"\n")
        return json.loads(self.process.stdout.readline())

    def ports(self, number=0):
        return self.control("status")["cards"][number]["ports"]

    def stop(self):
        """Ends the input; returns the exit status and the error output."""
        _, errors = self.process.communicate(timeout=60)
        return self.process.returncode, errors.decode()
