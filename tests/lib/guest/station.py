# SPDX-License-Identifier: GPL-2.0
"""A netdev behind an embedded switch, or on its wire."""
import re
from itertools import count
from pathlib import Path

from cxvmlib.cache import SOURCE

from . import sriov, verbs
from .shell import PATIENCE, glob, until

FRAMES = SOURCE / "tests/guest/sriov/frames.py"
_texts = count()


class Station:
    """A netdev with an address, that can send and watch for raw frames."""

    def __init__(self, shell, function, host):
        """`function` is its path in sysfs, or a sriov.Virtual."""
        self.shell, self.address = shell, f"198.51.100.{host}"
        self.vf = function if isinstance(function, sriov.Virtual) else None
        self.path = self.vf.path if self.vf else function
        self.pod, self.under = f"pod{host}", []
        if self.vf:
            shell(f"ip netns add {self.pod} && "
                  f"ip -n {self.pod} link set lo up")
            self.under = ["nsenter", f"--net=/run/netns/{self.pod}"]
        self.take_netdev()

    def _child(self, kind):
        return "".join(Path(path).name
                       for path in glob(self.shell, f"{self.path}/{kind}/*"))

    def take_netdev(self):
        """Also after a recovery, which may have replaced it."""
        until(lambda: self._child("infiniband_verbs"))
        self.end = verbs.End(self.shell.guest, self._child("infiniband"))
        if outside := self._child("net"):
            self.netdev = outside
        if outside and self.vf:
            self.shell(f"ip link set {self.netdev} netns {self.pod}")
        self.run(f"ip address replace {self.address}/24 dev {self.netdev}")
        self.set("up")
        self.mac = re.search(r"ether (\S+)", self.link())[1]
        self.await_carrier(True)
        self._frames = self.shell.guest.start(
            [*self.under, "python3", "-IS", FRAMES, self.netdev])
        self._frames.wait_for_output("ready", PATIENCE)

    def run(self, command):
        return self.shell(" ".join([*self.under, command]))

    def set(self, setting):
        self.run(f"ip link set {self.netdev} {setting}")

    def link(self):
        return self.run(f"ip link show {self.netdev}")

    def await_carrier(self, wanted):
        until(lambda: ("LOWER_UP" in self.link()) == wanted)

    def send(self, to, source=None, tag=None):
        """Returns the frame's text."""
        text = f"frame{next(_texts)}"
        header = (to + (source or self.mac)).replace(":", "") + (
            "" if tag is None else f"8100{tag:04x}")
        payload = text.encode().ljust(50, bytes(1)).hex()
        self._frames.write(f"{header}88b5{payload}\n".encode())
        return text

    def heard(self, text, seconds=0):
        """How the frame came: "untagged", with its tag, or None."""
        def line():
            return re.search(rf"^{text} (\w+)\n", self._frames.stdout, re.M)

        self.shell.guest.machine.agent.wait(line, seconds)
        return line() and line()[1]

    def reaches(self, other, to=None, **how):
        """Tries until the switch's tables have caught up."""
        return until(lambda: other.heard(self.send(to or other.mac, **how), 1))

    def is_kept_from(self, other, to=None, good_tag=None, **how):
        """Whether a frame is lost while a good one after it gets through."""
        self.reaches(other, tag=good_tag)
        text = self.send(to or other.mac, **how)
        self.reaches(other, tag=good_tag)
        return not other.heard(text)

    def stream_to(self, other, size=200000):
        sink = other.shell.guest.start(
            " ".join(other.under)
            + " socat -u TCP4-LISTEN:5001,reuseaddr - | cksum")
        sent = self.shell(f"head -c {size} /dev/urandom >/tmp/stream; "
                          "cksum </tmp/stream")
        self.run(f"socat -u /tmp/stream TCP:{other.address}:5001,"
                 "retry=300,interval=0.2")
        assert sink.wait(PATIENCE).stdout == sent
