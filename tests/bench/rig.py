# SPDX-License-Identifier: GPL-2.0
"""A guest that holds both drivers, and whose cards are bound one by one."""
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cxvmlib import Cluster, Node, build
from cxvmlib.kernel import DEFAULT_DISTRO

OURS, STOCK = DRIVERS = ("connectx", "stock")
COUNTERS = ("commands", "overlapped_commands", "mmio_reads", "mmio_writes",
            "interrupts", "dma_bytes")
# Stock mlx5 pauses for a second when it cannot fill its key cache.
QUIET_SECONDS = 1.5
PATIENCE_SECONDS = 900


@cache
def _program() -> Path:
    return build.guest_programs(
        "tests/bench/workloads", DEFAULT_DISTRO, "tests/guest/programs/lib",
        "tests/guest/programs/runner", "tests/guest/direct") / "verbs-bench"


@dataclass
class Cost:
    """What a piece of work took of time, and of one card."""
    seconds: float
    counters: dict[str, int]
    commands: Counter[str]
    firmware_us: Counter[str]

    @staticmethod
    def between(before: Any, after: Any, seconds: float = 0) -> "Cost":
        """Takes two of the emulator's reports on a card."""
        def growth(key: str) -> Counter[str]:
            return Counter(after[key]) - Counter(before[key])

        return Cost(seconds,
                    {name: after[name] - before[name] for name in COUNTERS},
                    growth("command_counts"), growth("command_us"))


class Rig:
    def __init__(self, cluster: Cluster, drivers: Sequence[str],
                 node: int = 0):
        self.guest, self.emulator = cluster.guests[node], cluster.emulator
        self._first_card = sum(len(guest.node.cards)
                               for guest in cluster.guests[:node])
        self.family: str = self.status(0)["family"]
        self.guest.run("echo 0 >/sys/bus/pci/drivers_autoprobe")
        for driver in drivers:
            self.guest.load(driver)
        self._worker = self.guest.start([str(_program())])
        self._requests = 0

    def status(self, card: int) -> Any:
        cards = self.emulator.control("status")["cards"]
        return cards[self._first_card + card]

    def ask(self, work: str, subject: str, card: int, count: int = 1,
            threads: int = 1, size: int = 4096) -> None:
        """Sends a request to verbs-bench; see workloads/main.c."""
        self._requests += 1
        self._worker.write(
            f"{work} {subject} {card} {count} {threads} {size}\n".encode())

    def work(self, work: str, subject: str, card: int, count: int = 1,
             **options: int) -> Cost:
        """Sends a request, and waits until it is done."""
        before = self.status(card)
        self.ask(work, subject, card, count, **options)
        self._worker.wait_for_output(f"request {self._requests}\n",
                                     PATIENCE_SECONDS)
        nanoseconds = int(self._worker.stdout.splitlines()[-1].split()[0])
        return Cost.between(before, self.status(card), nanoseconds / 1e9)

    def kill_worker(self, card: int) -> Cost:
        """Leaves its objects to the kernel. No request can follow."""
        before, began = self.status(card), time.monotonic()
        self._worker.kill()
        self._worker.wait(PATIENCE_SECONDS, check=False)
        seconds = time.monotonic() - began
        return Cost.between(before, self.status(card), seconds)

    def module(self, driver: str) -> str:
        return f"{driver if driver == OURS else self.family}_core"

    @staticmethod
    def address(card: int) -> str:
        return f"0000:{card + 1:02x}:00.0"

    def device(self, card: int) -> str:
        folder = f"/sys/bus/pci/devices/{self.address(card)}/infiniband"
        return self.guest.run(["ls", folder]).stdout.strip()

    def bind(self, card: int, driver: str) -> Cost:
        """Returns what the card has done by the time that it is idle."""
        before, address = self.status(card), self.address(card)
        self.guest.run(
            f"cd /sys/bus/pci && echo {self.module(driver)} "
            f">devices/{address}/driver_override && "
            f"echo {address} >drivers_probe && "
            f"test -d devices/{address}/infiniband", PATIENCE_SECONDS)
        return Cost.between(before, self.settle(card))

    def unbind(self, card: int) -> None:
        address = self.address(card)
        self.work("leave", "card", card)
        self.guest.run(f"echo {address} >/sys/bus/pci/devices/{address}/"
                       "driver/unbind", PATIENCE_SECONDS)

    def settle(self, card: int, quiet: float = QUIET_SECONDS) -> Any:
        """Waits until a card gets no more commands; returns its status."""
        status, since = self.status(card), time.monotonic()
        while time.monotonic() - since < quiet:
            time.sleep(quiet / 10)
            if (now := self.status(card))["commands"] != status["commands"]:
                status, since = now, time.monotonic()
        return status


@contextmanager
def rig(node: Node, drivers: Sequence[str] = DRIVERS,
        **options: Any) -> Iterator[Rig]:
    """`node` must load no driver. The options are a Cluster's."""
    _program()
    with Cluster([node], **options) as cluster:
        yield Rig(cluster, drivers)
