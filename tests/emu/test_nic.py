# SPDX-License-Identifier: GPL-2.0
"""The Ethernet switch's ports for NICs, with a test in QEMU's place."""
import socket
import struct

import pytest

from lib.bare.standalone import Standalone, card
from lib.guest.capture import tshark

BROADCAST = b"\xff" * 6


class Nic:
    def __init__(self, number):
        self.path, self.mac = f"nic{number}", bytes([2, 0, 0, 0, 0, number])
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(self.path)

    def frame(self, destination, payload=b"." * 46):
        """The type is one set aside for experiments."""
        return destination + self.mac + b"\x88\xb5" + payload

    def send(self, *frames):
        self.socket.sendall(b"".join(struct.pack(">I", len(frame)) + frame
                                     for frame in frames))

    def _read(self, size):
        data = b""
        while len(data) < size:
            assert (more := self.socket.recv(size - len(data)))
            data += more
        return data

    def receive(self):
        return self._read(*struct.unpack(">I", self._read(4)))


@pytest.fixture
def switch(cxemu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = [f"--nic-socket=nic{number}" for number in range(3)]
    with Standalone(cxemu, card("cx5-eth"),
                    options=[*options, "--capture=pcap"]) as emulator:
        nics = [Nic(number) for number in range(3)]
        # The second answer comes a turn after the connections were taken.
        emulator.control("status")
        emulator.control("status")
        yield emulator, *nics
        for nic in nics:
            nic.socket.close()


def test_frames_go_where_their_address_was_seen(switch, tmp_path):
    emulator, a, b, c = switch
    a.send(a.frame(b.mac, b"short"))
    assert b.receive() == c.receive() == a.frame(b.mac, b"short" + bytes(41))

    jumbo = b.frame(a.mac, bytes(9000))
    b.send(jumbo, b"runt", b.frame(a.mac, bytes(20000)), b.frame(BROADCAST))
    assert (a.receive(), a.receive()) == (jumbo, b.frame(BROADCAST))
    assert c.receive() == b.frame(BROADCAST)

    assert emulator.stop() == (0, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pcap"]
    assert tshark(tmp_path / "pcap", "eth.type == 0x88b5", "frame.len") == [
        "60", "9014", "60"]


def test_a_nic_that_does_not_read_stalls_nobody(switch):
    emulator, a, b, _ = switch
    b.send(b.frame(BROADCAST))
    a.receive()
    for number in range(700):
        frame = a.frame(BROADCAST, number.to_bytes(9000, "little"))
        a.send(frame)
        assert b.receive() == frame
    assert emulator.control("status")["violations"] == 0


def test_a_peer_that_speaks_something_else_is_dropped(switch):
    emulator, a, b, _ = switch
    a.socket.sendall(b"GET / HTTP/1.1\r\n")
    assert a.socket.recv(1) == b""

    again = Nic(0)
    again.send(again.frame(BROADCAST))
    assert b.receive() == again.frame(BROADCAST)
    again.socket.close()
    assert "does not speak QEMU's stream protocol" in emulator.stop()[1]
