# SPDX-License-Identifier: GPL-2.0
"""Guests and their cards on one fabric, from boot to the final verdict."""
import os
import socket
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from . import build, coverage, images, qemu
from .emulator import Emulator
from .errors import CxvmError
from .guest import Guest
from .machine import Machine
from .snapshot import snapshot
from .spec import MAX_NODES, Node

MEETING_DIR = "/run/cxvm"


def _module_disk(node: Node) -> Path:
    modules = [*node.extra_modules]
    if node.has_vfs:
        modules += build.modules("tools/vm/vf_bars", node.kernel)
    if node.install_driver:
        modules += build.built_modules(build.driver(node.kernel))
    return images.module_disk(node.kernel, modules)


class Cluster:
    """A context manager. Leaving it fails on a report from a guest's kernel,
    and on a violation or leak that the emulator saw. Only a measurement of
    another driver's failures turns `judged` off."""

    def __init__(self, nodes: Sequence[Node], wait_for_sm: bool = False,
                 faults: Sequence[str] = (), trace: Path | None = None,
                 fields: Path | None = None, capture: Path | None = None,
                 latency: bool = False, judged: bool = True):
        if not 1 <= len(nodes) <= MAX_NODES:
            raise CxvmError(f"{len(nodes)} nodes; the limits are 1 and "
                            f"{MAX_NODES}")
        self.guests: list[Guest] = []
        self._nodes, self._judged = nodes, judged
        self._emulator: Emulator | None = None
        self._cleanup = ExitStack()
        self._options = [f"--fault={fault}" for fault in faults]
        self._options += ["--wait-for-sm"] if wait_for_sm else []
        self._options += ["--latency"] if latency else []
        files = {"trace": trace, "fields": fields, "capture": capture}
        self._options += [f"--{option}={file}"
                          for option, file in files.items() if file]

    @property
    def emulator(self) -> Emulator:
        assert self._emulator, "the cluster has no card"
        return self._emulator

    @property
    def meeting_dir(self) -> Path:
        """The folder that every guest has at MEETING_DIR."""
        return self._scratch / "meeting"

    def __enter__(self) -> "Cluster":
        with ExitStack() as self._cleanup:
            self._scratch = Path(self._cleanup.enter_context(
                tempfile.TemporaryDirectory(prefix="cxvm-")))
            self._boot(self._scratch)
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        with self._cleanup:
            if self._judged and not failure:
                self._judge()

    def _judge(self) -> None:
        for guest in self.guests:
            coverage.collect(guest)
            guest.machine.power_off()
        self._check_logs_had_room()
        for guest in self.guests:
            guest.machine.check_kernel()
        if self._emulator and (complaint := self._emulator.stop()):
            raise CxvmError(f"the emulator objects:\n{complaint}")

    def _check_logs_had_room(self) -> None:
        """A console that could not be written would hide a kernel's report."""
        try:
            (self._scratch / "room").write_bytes(bytes(4096))
        except OSError as error:
            raise CxvmError(f"the guests' logs in {self._scratch.parent} may "
                            f"be cut short: {error.strerror}") from None

    def _boot(self, scratch: Path) -> None:
        cards = [card for node in self._nodes
                 for card in node.resolved_cards()]
        nics = sum(node.fabric_nic for node in self._nodes)
        if cards or nics:
            self._emulator = Emulator(cards, nics, self._options,
                                      self._short_name(scratch))
            self._cleanup.callback(self._emulator.stop)
        # Entered first and so left last: only power-off ends a stuck guest.
        pool = self._cleanup.enter_context(ThreadPoolExecutor(MAX_NODES))
        sockets = iter(self._emulator.sockets if self._emulator else [])
        nic_sockets = iter(self.emulator.nic_sockets if nics else [])
        self._start_machines(scratch)
        list(pool.map(
            Guest.join, self.guests,
            [[next(sockets) for _ in node.cards] for node in self._nodes],
            [next(nic_sockets) if node.fabric_nic else None
             for node in self._nodes]))

    def _short_name(self, folder: Path) -> Path:
        """A socket's path holds 107 bytes, and TMPDIR alone may be longer."""
        handle = os.open(folder, os.O_PATH)
        self._cleanup.callback(os.close, handle)
        return Path(f"/proc/{os.getpid()}/fd/{handle}")

    def _start_machines(self, scratch: Path) -> None:
        self.meeting_dir.mkdir()
        # Builds come first, as a started machine must be heard from soon.
        prepared = [(snapshot(node), _module_disk(node))
                    for node in self._nodes]
        log = self._emulator.log if self._emulator else str
        with ExitStack() as passed:
            links = [[passed.enter_context(end).fileno()
                      for end in socket.socketpair()] for _ in self._nodes[1:]]
            network = [[hub for hub, _ in links], *([end] for _, end in links)]
            for number, node in enumerate(self._nodes):
                saved, modules = prepared[number]
                wiring = qemu.Wiring(
                    modules, [Path.cwd(), *node.resolved_shares()],
                    self.meeting_dir, network[number])
                machine = Machine(node, wiring, scratch / f"node{number}",
                                  restoring=True, emulator_log=log)
                self._cleanup.callback(machine.power_off)
                machine.restore(saved)
                self.guests.append(Guest(node, machine, number,
                                         len(self._nodes), self._emulator))
