# SPDX-License-Identifier: GPL-2.0
"""One QEMU process: its monitor, its console and the agent inside it."""
import json
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import qemu
from .agent import SILENCE_SECONDS, Agent
from .errors import GuestError
from .reports import first_report
from .spec import Node
from .tree import HOST

SHOWN_LINES = 80
HARMLESS = "hub 0 is not connected to host network"


class Machine:
    """With `restoring`, it waits for restore() instead of booting."""

    def __init__(self, node: Node, wiring: qemu.Wiring, logs: Path,
                 restoring: bool, emulator_log: Callable[[], str] = str):
        self.name = logs.name
        self._console = logs.with_suffix(".console")
        self._qemu_log = logs.with_suffix(".qemu")
        self._emulator_log = emulator_log
        options = [*qemu.machine(node), *qemu.backends(wiring)]
        options += ["-incoming", "defer"] if restoring else []
        port, monitor = self._spawn(options, wiring.network_fds)
        with monitor:
            monitor.settimeout(SILENCE_SECONDS)
            self._monitor = monitor.makefile("rw")
        self.agent = Agent(port, self.failure, booting=not restoring)
        self.monitor("qmp_capabilities")

    def _spawn(self, options: list[str],
               fds: list[int]) -> tuple[socket.socket, socket.socket]:
        port, far_port = socket.socketpair()
        monitor, far_monitor = socket.socketpair()
        self._console.write_text("")
        with far_port, far_monitor, open(self._qemu_log, "w") as log:
            self._qemu = subprocess.Popen([
                *HOST.native("usr/bin/qemu-system-x86_64"), *options,
                "-serial", f"file:{self._console}",
                "-chardev", f"socket,id=agent,fd={far_port.fileno()}",
                "-chardev", f"socket,id=monitor,fd={far_monitor.fileno()}",
                "-qmp", "chardev:monitor"],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                pass_fds=[far_port.fileno(), far_monitor.fileno(), *fds],
                start_new_session=True)
        return port, monitor

    def monitor(self, command: str, arguments: Any = None) -> Any:
        """Runs one QMP command and returns its result."""
        request = {"execute": command, "arguments": arguments or {}}
        with suppress(OSError):
            print(json.dumps(request), file=self._monitor, flush=True)
            for answer in map(json.loads, self._monitor):
                if "return" in answer:
                    return answer["return"]
                if "error" in answer:
                    raise self.failure(f"{command}: {answer['error']['desc']}")
        raise self.failure(f"QEMU did not answer {command}")

    def save(self, snapshot: Path) -> None:
        self.monitor("stop")
        self._migrate("migrate", snapshot)

    def restore(self, snapshot: Path) -> None:
        self._migrate("migrate-incoming", snapshot)
        self.monitor("cont")

    def _migrate(self, command: str, snapshot: Path) -> None:
        # This format leaves out the memory that the guest has not touched.
        self.monitor("migrate-set-capabilities", {
            "capabilities": [{"capability": "mapped-ram", "state": True}]})
        self.monitor("migrate-set-parameters", {"max-bandwidth": 1 << 40})
        file = {"transport": "file", "filename": str(snapshot), "offset": 0}
        self.monitor(command,
                     {"channels": [{"channel-type": "main", "addr": file}]})
        while (state := self.monitor("query-migrate")).get(
                "status") != "completed":
            if state.get("status") == "failed":
                raise self.failure(f"{command}: {state.get('error-desc')}")
            time.sleep(0.02)

    def console(self) -> str:
        return self._console.read_text(errors="replace")

    def check_kernel(self) -> None:
        """Fails if the kernel has reported a fault of any kind."""
        if first_report(self.console()) is not None:
            raise self.failure("the kernel reported a fault")

    def failure(self, what: str) -> GuestError:
        """An error that carries the evidence, from the first report on."""
        console = self.console()
        if (report := first_report(console)) is not None:
            first = max(console.count("\n", 0, report) - 10, 0)
            shown = console.splitlines()[first:first + 2 * SHOWN_LINES]
        else:
            shown = console.splitlines()[-SHOWN_LINES:]
        complaints = self._qemu_log.read_text(errors="replace").splitlines()
        evidence = {
            "console": shown,
            "QEMU": [line for line in complaints if HARMLESS not in line],
            "emulator": self._emulator_log().splitlines()[:SHOWN_LINES]}
        return GuestError("\n".join([
            f"{self.name}: {what}",
            *(line for title, lines in evidence.items() if lines
              for line in (f"--- {title}", *lines))]))

    def power_off(self) -> None:
        self._qemu.kill()
        self._qemu.wait()
        with suppress(OSError):
            self._monitor.close()
