# SPDX-License-Identifier: GPL-2.0
"""One node of a cluster, as commands and tests see it."""
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from .agent import Job, Result, Sink
from .emulator import Emulator
from .errors import CxvmError
from .machine import Machine
from .reports import DMA_WARNINGS
from .spec import Node, guest_work_dir

# In the environment of cxvm's own processes, which cxvm-stacks leaves out.
HELPER = {"CXVM_HELPER": "1"}
COMMAND_PORT = 514


class Guest:
    def __init__(self, node: Node, machine: Machine, number: int,
                 node_count: int, emulator: Emulator | None):
        self.node, self.machine, self.name = node, machine, machine.name
        self.address = f"192.0.2.{number + 1}"
        self.number, self._node_count = number, node_count
        self._emulator = emulator
        self._card_sockets: list[list[Path]] = []
        self.work_dir = guest_work_dir()

    def join(self, card_sockets: list[list[Path]],
             nic_socket: Path | None) -> None:
        """Gives the restored machine its identity, cards and driver."""
        if self._node_count == 1:
            # A hub with no other port would hold on to every packet.
            self.machine.monitor("set_link", {"name": "nic", "up": False})
        self._set_up("cxvm-join", self.number, self._node_count,
                     round(time.time()), self.work_dir,
                     *self.node.resolved_shares())
        if self.node.debug_kernel:
            self._set_up("busybox", "sh", "-c", f"echo {DMA_WARNINGS} "
                         ">/sys/kernel/debug/dma-api/num_errors")
        if self.node.has_vfs:
            self._set_up("modprobe", "cxvm_vf_bars")
        self._card_sockets = card_sockets
        for slot, sockets in enumerate(card_sockets):
            self._plug_card(slot, sockets)
        if nic_socket:
            self._plug_nic(len(card_sockets), nic_socket)
        if self.node.driver != "none":
            self.load(self.node.driver)

    def _set_up(self, *words: object) -> None:
        argv = [*map(str, words)]
        self.machine.agent.start(argv, " ".join(argv)).wait(600)

    def _plug_card(self, slot: int, sockets: list[Path]) -> None:
        """Virtual functions are there from now on, but no scan finds them."""
        assert self._emulator
        functions = dict(enumerate(sockets))
        vfs = self.node.resolved_cards()[slot].vfs
        if vfs:
            functions |= self._emulator.virtual_functions(sockets[0])
        self._plug(slot, {
            devfn: {"driver": "vfio-user-pci", "x-msg-timeout": 120000,
                    "socket": {"type": "unix", "path": str(socket)}}
            for devfn, socket in functions.items()})
        total = f"/sys/bus/pci/devices/0000:{slot + 1:02x}:00.0/sriov_totalvfs"
        if vfs and self.run(["test", "-e", total], check=False).status:
            raise CxvmError(f"{self.name}'s kernel finds no SR-IOV capability;"
                            " virtual functions need CONFIG_PCI_IOV")

    def _plug_nic(self, slot: int, socket: Path) -> None:
        self.machine.monitor("netdev_add", {
            "type": "stream", "id": "fabric", "server": False,
            "addr": {"type": "unix", "path": str(socket)}})
        self._plug(slot, {0: {"driver": "virtio-net-pci", "netdev": "fabric",
                              "mac": f"52:54:00:00:01:{self.number:02x}",
                              "romfile": ""}})
        self._set_up("busybox", "ip", "link", "set", "eth0", "name", "fabric0")

    def _plug(self, slot: int,
              functions: Mapping[int, dict[str, object]]) -> None:
        """One device at a time, so that they are always found in order."""
        # QEMU shows the guest a device once it has function 0.
        for devfn in sorted(functions, reverse=True):
            self.machine.monitor("device_add", functions[devfn] | {
                "id": f"card{slot}" + (f".{devfn}" if devfn else ""),
                "bus": f"slot{slot}", "addr": f"{devfn >> 3:x}.{devfn & 7}",
                "multifunction": len(functions) > 1})
        self._rescan(slot)

    def _rescan(self, slot: int) -> None:
        self._set_up("busybox", "sh", "-c",
                     f"echo 1 >/sys/class/pci_bus/0000:{slot + 1:02x}/rescan")

    def card_number(self, slot: int, function: int) -> int:
        """What the emulator calls one of this guest's PCI functions."""
        assert self._emulator, "the guest has no card"
        if slot not in range(len(self._card_sockets)):
            raise CxvmError(f"{self.name} has no card in slot {slot}")
        if function not in range(len(self._card_sockets[slot])):
            raise CxvmError(f"{self.name}'s card in slot {slot} has no "
                            f"physical function {function}")
        return self._emulator.number_of(self._card_sockets[slot][function])

    def _fault_card(self, slot: int, spec: str) -> None:
        assert self._emulator, "the guest has no card"
        for function in range(len(self._card_sockets[slot])):
            self._emulator.fault(
                f"{spec},card={self.card_number(slot, function)}")

    def unplug(self, slot: int, timeout: float = 120) -> None:
        """Pulls a card without warning, and waits until Linux has removed it.

        With Node.hotplug, the hot-plug driver finds the slot empty and marks
        the device as disconnected first. Without, nothing tells its driver."""
        bus = f"0000:{slot + 1:02x}"
        port = f"0000:00:{slot + 1:02x}.0:pcie004"
        self._fault_card(slot, "off-bus")
        if self.node.hotplug:
            # QEMU's slots always read as empty, and it looks when it binds.
            removal = ("cd /sys/bus/pci_express/drivers/pciehp && "
                       f"echo {port} >unbind && echo {port} >bind && "
                       "while compgen -G \"$functions\"; do sleep 0.2; done")
        else:
            removal = "for f in $functions; do echo 1 >$f/remove; done"
        self.run(f"functions='/sys/bus/pci/devices/{bus}:00.*'; {removal}",
                 timeout)

    def replug(self, slot: int) -> None:
        self._fault_card(slot, "clear=off-bus")
        self._rescan(slot)

    def start(self, command: str | Sequence[str], tty: bool = False,
              sinks: tuple[Sink, Sink] | None = None,
              env: Mapping[str, str] | None = None) -> Job:
        """Starts a list of arguments, or a line for bash, without waiting."""
        argv = (["bash", "-o", "pipefail", "-c", command]
                if isinstance(command, str) else [*map(str, command)])
        title = command if isinstance(command, str) else " ".join(argv)
        return self.machine.agent.start(
            ["env", "-C", str(self.work_dir), f"CXVM_NODE={self.number}",
             f"CXVM_NODES={self._node_count}",
             *map("=".join, (env or {}).items()), *argv], title, tty, sinks)

    def run(self, command: str | Sequence[str], timeout: float = 120,
            check: bool = True) -> Result:
        job = self.start(command)
        job.end_input()
        return job.wait(timeout, check)

    def load(self, driver: str) -> None:
        self.run(["cxvm-driver", driver], timeout=300)

    def unload(self) -> None:
        self.load("none")

    def raise_links(self) -> None:
        self.run(["cxvm-links"])

    def wait_listening(self, port: int, timeout: float = 120) -> None:
        self.run(["cxvm-listening", str(port)], timeout)

    def accept_commands(self, env: Mapping[str, str],
                        sinks: tuple[Sink, Sink] | None = None) -> Job:
        """Serves cxvm-on. Its commands get `env`, and write errors here."""
        job = self.start(["/usr/local/bin/cxvm-on", "--serve"], sinks=sinks,
                         env={**env, **HELPER})
        self.wait_listening(COMMAND_PORT)
        return job

    def dmesg(self, clear: bool = False) -> str:
        return self.run(["dmesg", "-tc" if clear else "-t"]).stdout

    def console(self) -> str:
        return self.machine.console()

    def check_kernel(self) -> None:
        self.machine.check_kernel()
