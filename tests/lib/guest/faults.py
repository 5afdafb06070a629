# SPDX-License-Identifier: GPL-2.0
"""Cards and programs for tests that fail a card again and again."""
import pytest

from cxvmlib import Card, Node, build

from .function import PCI
from .shell import PATIENCE

# Values for debug_kernel, which makes each bring-up ten times dearer.
KERNELS = [pytest.param(False, id="debian"),
           pytest.param(True, id="debug")]
# Settings for a card that starts often: each page for firmware, and each file
# in sysfs for a GID or a P_Key, costs the kernel's checkers dearly.
SMALL = {"mlx4": ["firmware.fw_pages=8", "port.log_max_gids=3",
                  "port.log_max_pkeys=3"],
         "mlx5": ["firmware.boot_pages=2", "firmware.init_pages=6",
                  "firmware.runtime_pages=16", "caps.log_max_qp=14",
                  "caps.roce.roce_address_table_size=8"]}


def small(name):
    return Card(name, SMALL["mlx4" if name.startswith("cx3") else "mlx5"])


def light_card(family, *settings, functions=1):
    """A card whose firmware needs few pages, which an IOMMU makes slow."""
    if family == "mlx4":
        return Card("cx3-ib", settings)
    return Card("cx5-ib", ["firmware.init_pages=64", "caps.log_max_qp=14",
                           "firmware.runtime_pages=64", *settings], functions)


def load_unbound(guest, *modules):
    """Loads drivers, and leaves Function.try_bind() to give them cards."""
    if "mlx5_ib" in modules:
        # This profile fills no cache of keys or mailboxes in advance.
        guest.run("echo options mlx5_core prof_sel=3 | "
                  "install -D /dev/stdin /run/modprobe.d/light.conf")
    guest.run(f"echo 0 >{PCI}/drivers_autoprobe && "
              f"modprobe -a ib_uverbs {' '.join(modules)}", timeout=600)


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
