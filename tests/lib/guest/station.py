# SPDX-License-Identifier: GPL-2.0
"""A netdev of a card with virtual functions, or on its wire."""
import re
from itertools import count
from pathlib import Path

from cxvmlib.cache import SOURCE

from . import cm, sriov, verbs
from .shell import PATIENCE, glob, until

FRAMES = SOURCE / "tests/guest/sriov/frames.py"
_texts = count()


def netdev_of(shell, path, port):
    """Its name, or "" if it is gone or in a container."""
    return "".join(Path(netdev).name for netdev in glob(shell, f"{path}/net/*")
                   if shell.read(f"{netdev}/dev_port") == str(port - 1))


class Host:
    """A netdev with an address, and the RDMA port that it belongs to."""

    def __init__(self, shell, function, host, port=1, routed=False):
        """`function` is its path in sysfs, or a sriov.Virtual, which is put in
        a container unless it is `routed`."""
        self.host, self.port, self.routed = host, port, routed
        self.shell, self.address = shell, f"198.51.100.{host}"
        self.vf = function if isinstance(function, sriov.Virtual) else None
        self.path = self.vf.path if self.vf else function
        self.pod, self.under = f"pod{host}", []
        if self.vf and not routed:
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
        self.end = verbs.End(self.shell.guest, self._child("infiniband"),
                             self.port)
        if outside := netdev_of(self.shell, self.path, self.port):
            self.netdev = outside
        if outside and self.under:
            self.shell(f"ip link set {self.netdev} netns {self.pod}")
        self.run(f"ip address replace {self.address}/24 dev {self.netdev}")
        self.set("up")
        if self.routed:
            self._route()
        self.await_carrier(True)

    def _route(self):
        """Sends by its netdev even to the guest's other addresses. In a
        container, stock's mlx4 has no RoCE."""
        self.shell(f"""ip -force -batch - 2>/dev/null <<END
rule add priority 1000 table local
rule delete priority 0
rule delete priority {self.host}
rule add priority {self.host} to {self.address} iif {self.netdev} table local
rule add priority 500 from {self.address} table {self.host}
END
ip route replace 198.51.100.0/24 dev {self.netdev} table {self.host}""")

    def run(self, command):
        return self.shell(" ".join([*self.under, command]))

    def set(self, setting):
        self.run(f"ip link set {self.netdev} {setting}")

    def link(self):
        return self.run(f"ip link show {self.netdev}")

    def await_carrier(self, wanted):
        until(lambda: ("LOWER_UP" in self.link()) == wanted)

    def stream_to(self, other, size=200000):
        sink = other.shell.guest.start(
            " ".join(other.under)
            + " socat -u TCP4-LISTEN:5001,reuseaddr - | cksum")
        sent = self.shell(f"head -c {size} /dev/urandom >/tmp/stream; "
                          "cksum </tmp/stream")
        self.run(f"socat -u /tmp/stream TCP:{other.address}:5001,"
                 f"bind={self.address},retry=300,interval=0.2")
        assert sink.wait(PATIENCE).stdout == sent

    def rping(self, server):
        """Each round is a send, an RDMA read and a write, and -V compares."""
        options = f"-a {server.address} -C {cm.PINGS} -S 5000 -V"
        serving = server.shell.guest.start(
            [*server.under, "rping", "-s", "-d", *options.split()], tty=True)
        serving.wait_for_output("rdma_listen", PATIENCE)
        output = self.run(f"rping -c -v -I {self.address} {options}")
        assert output.count("ping data: rdma-ping-") == cm.PINGS, output
        serving.wait(PATIENCE)


class Station(Host):
    """One on Ethernet, which can also send and watch for raw frames."""

    def take_netdev(self):
        super().take_netdev()
        self.mac = re.search(r"ether (\S+)", self.link())[1]
        self._frames = self.shell.guest.start(
            [*self.under, "python3", "-IS", FRAMES, self.netdev])
        self._frames.wait_for_output("ready", PATIENCE)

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
