# SPDX-License-Identifier: GPL-2.0
"""Binding a function, failing it and watching it come back."""
import json
import re
import struct
import time
from contextlib import contextmanager
from itertools import count

import pytest

DRIVER = "/sys/bus/pci/drivers/connectx_core"
TIMEOUT = "/sys/module/connectx_core/parameters/command_timeout_ms"
FAILED = "the card has failed"
# How the lines start that the kernel itself prints in a driver's name.
NOT_OURS = "probe with|enabling|using bridge|PCI->APIC"
PATIENCE = 300
POISONED_TLP, MALFORMED_TLP = 1 << 12, 1 << 18
# Values for debug_kernel, which makes each bring-up ten times dearer.
KERNELS = [pytest.param(False, id="debian"),
           pytest.param(True, id="debug")]


def until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.5)
    return value


class Shell:
    """One bash for many lines, since the debug kernel is slow to start one."""

    def __init__(self, guest):
        self.guest = guest
        self._job = guest.start("cd / && exec bash 2>&1")
        self._marks = count()

    def attempt(self, line):
        """Returns the status and the output."""
        start, mark = len(self._job.stdout), f"<{next(self._marks)}>"
        self._job.write(f"{line}\necho \"?$?{mark}\"\n".encode())
        self._job.wait_for_output(mark, PATIENCE)
        output, _, status = self._job.stdout[start:].rpartition("?")
        return int(status.partition("<")[0]), output

    def __call__(self, line):
        status, output = self.attempt(line)
        assert not status, f"{line}: {output}"
        return output

    def read(self, path):
        return self(f'read -rd "" text <{path}; echo "$text"').strip()

    def seconds(self, line):
        """How long the line took by the guest's clock."""
        times = self(f"start=$EPOCHREALTIME; {line} && "
                     "echo $start $EPOCHREALTIME").split()
        return float(times[-1]) - float(times[-2])


class Function:
    """Function 0 of the card in a slot, and our driver's view of it."""

    def __init__(self, cluster, shell, slot, programs):
        self.shell, self.guest, self.slot = shell, shell.guest, slot
        self.address = f"0000:{slot + 1:02x}:00.0"
        self.path = f"/sys/bus/pci/devices/{self.address}"
        self.debugfs = f"/sys/kernel/debug/connectx/{self.address}"
        self.emulator, self._programs = cluster.emulator, programs
        self.forget_log()

    def fault(self, spec):
        self.emulator.fault(f"{spec},card={self.slot}")

    def card(self):
        return self.emulator.control("status")["cards"][self.slot]

    def resets(self):
        card = self.card()
        return card["function_resets"] + card["chip_resets"]

    def forget_log(self):
        self._logged = len(self.guest.console())

    def log(self):
        """The driver's lines on this function since forget_log()."""
        return re.findall(
            f"connectx_core {self.address}: (?!{NOT_OURS})(.*?)\r?\n",
            self.guest.console()[self._logged:])

    def failures(self):
        return [line for line in self.log() if FAILED in line]

    def health(self):
        return dict(re.findall(r"(\w+): ?(.*)",
                               self.shell.read(f"{self.debugfs}/health")))

    def state(self):
        return self.shell.read(f"{self.debugfs}/state")

    def bound(self):
        return not self.shell.attempt(f"[ -e {DRIVER}/{self.address} ]")[0]

    def bind(self):
        """Returns whether the driver took it."""
        return not self.shell.attempt(
            f"echo connectx_core >{self.path}/driver_override && "
            f"echo {self.address} >{DRIVER}/bind")[0]

    def unbind(self):
        """Returns the seconds that it took."""
        return self.shell.seconds(f"echo {self.address} >{DRIVER}/unbind")

    def children(self, kind):
        return self.shell(f"shopt -s nullglob; set -- {self.path}/{kind}/*; "
                          'echo "${@##*/}"').split()

    def await_up(self):
        until(lambda: self.state() == "up")

    @contextmanager
    def recovering(self):
        """What is done inside must lead to one failure and one recovery."""
        before = self.health()
        names = self.children("infiniband")
        self.forget_log()
        yield
        until(lambda: self.health()["recoveries"] != before["recoveries"])
        assert len(self.failures()) == 1, self.log()
        assert self.state() == "up"
        assert self.children("infiniband") == names

    def devlink_health(self, verb, settings=""):
        text = self.shell(f"devlink -j health {verb} pci/{self.address} "
                          f"reporter fw_fatal {settings}")
        return json.loads(text.strip() or "{}")

    def reporter(self):
        ((shown,),) = self.devlink_health("show")["health"].values()
        return shown

    def inject_pci_error(self, error=POISONED_TLP):
        request = struct.pack("<3Bx7I", self.slot + 1, 0, 0, error, *[0] * 6)
        escaped = "".join(f"\\x{byte:02x}" for byte in request)
        self.shell("[ -e /dev/aer_inject ] || modprobe aer_inject; "
                   f"printf '{escaped}' >/dev/aer_inject")

    def await_port(self):
        until(lambda: "ACTIVE" in self.shell.read(
            f"{self.path}/infiniband/*/ports/1/state"))

    def start_user(self):
        """Moves data over RC, and then holds on with a send outstanding."""
        self.await_port()
        (name,) = self.children("infiniband")
        job = self.guest.start([self._programs / "verbs-hold", "--small",
                                name])
        job.wait_for_output("holding", PATIENCE)
        return job

    @contextmanager
    def user(self):
        job = self.start_user()
        yield job
        assert job.status is None
        job.kill()
        job.wait(PATIENCE, check=False)

    def move_data(self):
        with self.user():
            pass
