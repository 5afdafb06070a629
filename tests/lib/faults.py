# SPDX-License-Identifier: GPL-2.0
"""A card that a test fails again and again, without starting any process.

Starting one costs the debug kernel more than most of these steps do.
"""
import re

from cxvmlib import Card, Node, build

from .service import PATIENCE, Function, until

# A netdev's flags.
DOWN, UP, PROMISCUOUS = "0x1002", "0x1003", "0x1303"
# Settings for a card that starts often: each page for firmware, and each file
# in sysfs for a GID or a P_Key, costs the kernel's checkers dearly.
SMALL = {"mlx4": ["firmware.fw_pages=8", "port.log_max_gids=3",
                  "port.log_max_pkeys=3"],
         "mlx5": ["firmware.boot_pages=2", "firmware.init_pages=6",
                  "firmware.runtime_pages=16", "caps.log_max_qp=14",
                  "caps.roce.roce_address_table_size=8"]}


def small(name):
    return Card(name, SMALL["mlx4" if name.startswith("cx3") else "mlx5"])


def node(names, debug):
    """Debian's kernel is quick enough for the cards as they are."""
    return Node([*map(small if debug else Card, names)], debug_kernel=debug)


def programs():
    return build.guest_programs("tests/guest/sweep", "debian13",
                                "tests/guest/programs/lib")


class Dialogue:
    """A program that answers each line with one of its own."""

    def __init__(self, guest, command):
        self._guest, self.job, self._heard = guest, guest.start(command), 0

    def has_answered(self):
        return "\n" in self.job.stdout[self._heard:]

    def hear(self):
        job, machine = self.job, self._guest.machine
        machine.agent.wait(
            lambda: self.has_answered() or job.status is not None, PATIENCE)
        if not self.has_answered():
            raise machine.failure(f"no answer: {job.stderr[-2000:]}")
        line = job.stdout[self._heard:].partition("\n")[0]
        self._heard += len(line) + 1
        return line

    def ask(self, line):
        self.job.write(f"{line}\n".encode())
        return self.hear()

    def end(self):
        self.job.end_input()
        self.job.wait()


def accepts(shell, path, text):
    return not shell.attempt(f"printf %s '{text}' >{path}")[0]


def glob(shell, pattern):
    return shell(f"shopt -s nullglob; echo {pattern}").split()


class Victim(Function):
    def fired(self, spec):
        """Whether the last fault of that kind has."""
        return bool(self.emulator.fired(re.match(r"[\w-]+", spec)[0],
                                        self.slot))

    def await_up(self):
        """It must come up even if it got no folder in debugfs to say so."""
        if glob(self.shell, f"{self.debugfs}/stat[e]"):
            super().await_up()

    def set_netdevs(self, name, value):
        """Returns whether each took it."""
        return all([accepts(self.shell, f"{netdev}/{name}", value)
                    for netdev in glob(self.shell, f"{self.path}/net/*")])

    def raise_ports(self):
        assert self.set_netdevs("flags", UP)
        for state in glob(self.shell, f"{self.path}/infiniband/*/*/*/state"):
            until(lambda: "ACTIVE" in self.shell.read(state))

    def await_first_gid(self):
        """If firmware refused RoCE v1's, v2's has taken its place. That one is
        of no use until IPv6 has the address, and no longer as tentative."""
        first = f"{self.path}/infiniband/*/ports/1/gid_attrs/types/0"
        if "v2" in self.shell.read(first):
            netdev = self.children("net")[0]
            until(lambda: re.search(
                f"(?m) 80 +{netdev}$", self.shell.read("/proc/net/if_inet6")))

    def assert_holds_nothing(self):
        card = self.card()
        assert not card["pages"] and not any(card["objects"].values()), card

    def assert_no_report(self):
        self.guest.check_kernel()
        assert not self.emulator.log(), self.emulator.log()
