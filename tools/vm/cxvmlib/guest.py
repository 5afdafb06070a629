# SPDX-License-Identifier: GPL-2.0
"""One running guest."""
import re
import socket
import subprocess
from collections.abc import Callable, Sequence

from . import qemu
from .agent import Agent, Job, Result, Sink
from .errors import GuestError
from .spec import Node

KERNEL_REPORT = re.compile(
    r"^\[[ \d.]+\] (WARNING: |BUG: |UBSAN: |Oops|Kernel panic|Call Trace:|"
    r"kernel BUG|INFO: task .* blocked|DMA-API: |DMAR: .*fault|"
    r"kmemleak: \d+ new)", re.MULTILINE)
CONSOLE_LINES = 80
SHARE_WORK_DIR = ('mkdir -p "$1" && mount -t 9p work "$1" '
                  "-o trans=virtio,version=9p2000.L,msize=262144,cache=mmap")


class Guest:
    def __init__(self, node: Node, wiring: qemu.Wiring, port: socket.socket,
                 emulator_log: Callable[[], str]):
        self.node = node
        self.name = f"node{wiring.number}"
        self.address = f"192.0.2.{wiring.number + 1}"
        self._wiring = wiring
        self._emulator_log = emulator_log
        self._qemu_log = wiring.console.with_suffix(".qemu")
        command = qemu.command(node, wiring)
        wiring.console.touch()
        with open(self._qemu_log, "w") as log:
            self._qemu = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                pass_fds=[wiring.agent_fd, *wiring.network_fds],
                start_new_session=True)
        self._agent = Agent(port, self.failure)

    def finish_boot(self) -> None:
        self._agent.wait_for_boot()
        self._agent.start(["sh", "-c", SHARE_WORK_DIR, "sh",
                           str(self._wiring.work_dir)],
                          "mounting the working directory").wait()
        if self.node.driver != "none":
            self.load(self.node.driver)

    def start(self, command: str | Sequence[str], tty: bool = False,
              sinks: tuple[Sink, Sink] | None = None) -> Job:
        """Starts a list of arguments, or a line for bash, in the background."""
        argv = (["bash", "-o", "pipefail", "-c", command]
                if isinstance(command, str) else [*map(str, command)])
        title = command if isinstance(command, str) else " ".join(argv)
        return self._agent.start(
            ["env", "-C", str(self._wiring.work_dir), "--", *argv], title, tty,
            sinks)

    def run(self, command: str | Sequence[str], timeout: float = 120,
            check: bool = True) -> Result:
        job = self.start(command)
        job.end_input()
        return job.wait(timeout, check)

    def load(self, driver: str) -> None:
        self.run(["cxvm-driver", driver], timeout=300)

    def unload(self) -> None:
        self.load("none")

    def wait_listening(self, port: int, timeout: float = 120) -> None:
        self.run(["cxvm-listening", str(port)], timeout)

    def dmesg(self, clear: bool = False) -> str:
        return self.run(["dmesg", "-tc" if clear else "-t"]).stdout

    def console(self) -> str:
        return self._wiring.console.read_text(errors="replace")

    def check_alive(self) -> None:
        self._agent.check_alive()

    def check_kernel(self) -> None:
        """Fails if the kernel has reported a fault of any kind."""
        if KERNEL_REPORT.search(self.console()):
            raise self.failure("the kernel reported a fault")

    def failure(self, what: str) -> GuestError:
        """An error that carries the evidence, from the first report on."""
        console = self.console()
        if report := KERNEL_REPORT.search(console):
            first = max(console.count("\n", 0, report.start()) - 10, 0)
            shown = console.splitlines()[first:first + 2 * CONSOLE_LINES]
        else:
            shown = console.splitlines()[-CONSOLE_LINES:]
        evidence = {
            "console": shown,
            "QEMU": self._qemu_log.read_text(errors="replace").splitlines(),
            "emulator": self._emulator_log().splitlines()[:CONSOLE_LINES]}
        return GuestError("\n".join([
            f"{self.name}: {what}",
            *(line for title, lines in evidence.items() if lines
              for line in (f"--- {title}", *lines))]))

    def power_off(self) -> None:
        self._qemu.kill()
        self._qemu.wait()
