# SPDX-License-Identifier: GPL-2.0
"""What a user sees of one PCI function, whichever driver has it. No step
fails or waits for ever, so that a driver's failures can be measured."""
import itertools
import time
from typing import NamedTuple

from cxvmlib import Card

PCI = "/sys/bus/pci"
_tcp_ports = itertools.count(21000)


class Step(NamedTuple):
    result: str  # "ok", "error", or "hangs" if patience ran out
    seconds: float

    def __str__(self):
        return f"{self.result} ({self.seconds:.0f} s)"


def light_card(family, *settings, functions=1):
    """A card whose firmware needs few pages, which an IOMMU makes slow."""
    if family == "mlx4":
        return Card("cx3-ib", settings)
    return Card("cx5-ib", ["firmware.init_pages=64", "caps.log_max_qp=14",
                           "firmware.runtime_pages=64", *settings], functions)


def load_unbound(guest, *modules):
    """Loads drivers, and leaves it to Observer.bind() to give them cards."""
    if "mlx5_ib" in modules:
        # This profile fills no cache of keys or mailboxes in advance.
        guest.run("echo options mlx5_core prof_sel=3 | "
                  "install -D /dev/stdin /run/modprobe.d/light.conf")
    guest.run(f"echo 0 >{PCI}/drivers_autoprobe && "
              f"modprobe -a ib_uverbs {' '.join(modules)}", timeout=600)


class Observer:
    """A step hangs when no card has answered a command for `patience` seconds,
    so a loaded host only makes it longer."""

    def __init__(self, cluster, slot, function=0, patience=300):
        self.guest, self.emulator = cluster.guests[0], cluster.emulator
        self.patience = patience
        self.address = f"0000:{slot + 1:02x}:00.{function}"
        self.path = f"{PCI}/devices/{self.address}"

    @property
    def device(self):
        """The name of its RDMA device, or ""."""
        return self.guest.run(["ls", f"{self.path}/infiniband"],
                              check=False).stdout.strip()

    def waits(self, condition, seconds):
        """Whether a condition on this guest's jobs comes true in time."""
        return self.guest.machine.agent.wait(condition, seconds)

    def _step(self, command):
        began, job = time.monotonic(), self.guest.start(command)
        answered, quiet_since = self._commands_answered(), began
        while not self.waits(lambda: job.status is not None, 5):
            if (more := self._commands_answered()) > answered:
                answered, quiet_since = more, time.monotonic()
            elif time.monotonic() - quiet_since > self.patience:
                return Step("hangs", time.monotonic() - began)
        return Step("error" if job.status else "ok", time.monotonic() - began)

    def _commands_answered(self):
        return sum(card["commands"]
                   for card in self.emulator.control("status")["cards"])

    def bind(self, driver):
        return self._step(f"echo {driver} >{self.path}/driver_override && "
                          f"echo {self.address} >{PCI}/drivers/{driver}/bind")

    def unbind(self):
        return self._step(f"echo {self.address} >{self.path}/driver/unbind")

    def pingpong(self):
        """Two programs open the card, exchange a message and close it."""
        port = next(_tcp_ports)
        program = f"ibv_rc_pingpong -d '{self.device}' -p {port} -n 1"
        return self._step(f"""
            {program} &
            until grep -qs ':{port:04X} ' /proc/net/tcp{{,6}}; do
                kill -0 $! || exit 1
                sleep 1
            done
            {program} localhost && wait $!""")

    def works_within(self, seconds):
        deadline = time.monotonic() + seconds
        while not (self.device and self.pingpong().result == "ok"):
            if time.monotonic() > deadline:
                return False
            time.sleep(5)
        return True

    def watch(self):
        """Starts a program that prints the device's asynchronous events."""
        job = self.guest.start(["ibv_asyncwatch", "-d", self.device])
        job.wait_for_output("async event FD", self.patience)
        return job

    def log(self):
        return "".join(line for line in self.guest.dmesg().splitlines(True)
                       if self.address in line)

    def wait_for_log(self, text):
        self.guest.run(f"until dmesg | grep '{self.address}.*{text}'; "
                       "do sleep 5; done", self.patience)
