# SPDX-License-Identifier: GPL-2.0
"""A guest's cards, whose devices may go and come back."""
import re
import time
from contextlib import contextmanager

from cxvmlib import Cluster, Node
from lib import verbs
from lib.debug import assert_no_leak
from lib.workloads import until

FAMILIES = ("mlx4", "mlx5")
PATIENCE = 300


class Slot:
    """One card. `number` is the emulator's."""

    def __init__(self, cluster, programs, number):
        self.cluster, self.programs, self.number = cluster, programs, number
        self.guest = cluster.guests[0]
        self.address = f"0000:{number + 1:02x}:00.0"
        self.sysfs = f"/sys/bus/pci/devices/{self.address}"
        self.end = verbs.End(self.guest, self.await_device())

    def await_device(self):
        """Returns its name, once a process can open it."""
        found = self.guest.run(
            until(f"[ -e {self.sysfs}/infiniband_verbs/uverbs* ]")
            + f" && cd {self.sysfs}/infiniband && echo *", PATIENCE)
        return found.stdout.strip()

    def status(self):
        return self.cluster.emulator.control("status")["cards"][self.number]

    def fault(self, spec):
        self.cluster.emulator.fault(f"{spec},card={self.number}")

    def assert_no_complaint(self):
        emulator = self.cluster.emulator
        self.guest.check_kernel()
        assert not emulator.control("status")["violations"], emulator.log()

    def run_cases(self, *arguments):
        verbs.run_alone(self.programs, self.end, arguments, 3 * PATIENCE)

    def start(self, program, *arguments):
        return self.guest.start(
            [self.programs / program, self.end.device, *arguments])

    @contextmanager
    def hoarding(self, *arguments):
        """Yields how many verbs-hoard holds, and then kills it."""
        job = self.start("verbs-hoard", *arguments)
        job.wait_for_output("\n", 6 * PATIENCE)
        yield int(re.fullmatch(r"holding (\d+)\n", job.stdout)[1])
        job.kill()
        job.wait(6 * PATIENCE, check=False)

    def firmware_pages(self):
        """As the driver shows them to root."""
        file = f"/sys/kernel/debug/connectx/{self.address}/firmware_pages"
        return int(self.guest.run(["cat", file]).stdout)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.2)


@contextmanager
def slots_of(programs, cards, fields=None, **options):
    """At the end the driver goes, and may leave nothing on either side."""
    node = Node(cards, **{"debug_kernel": True} | options)
    with Cluster([node], fields=fields) as cluster:
        slots = [Slot(cluster, programs, n) for n in range(len(cards))]
        yield slots
        cluster.guests[0].unload()
        assert not any(slot.status()["pages"] for slot in slots)
        if node.debug_kernel:
            assert_no_leak(cluster.guests[0])
