# SPDX-License-Identifier: GPL-2.0
"""One PCI function of a guest: binding it, failing it and using it."""
import json
import re
import struct
import time
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from . import verbs, workloads
from .shell import PATIENCE, Shell, accepts, glob, until

PCI = "/sys/bus/pci"
DRIVER = f"{PCI}/drivers/connectx_core"
TIMEOUT = "/sys/module/connectx_core/parameters/command_timeout_ms"
FAILED = "the card has failed"
# How the lines start that the kernel itself prints in a driver's name.
NOT_OURS = "probe with|enabling|using bridge|PCI->APIC"
POISONED_TLP, MALFORMED_TLP = 1 << 12, 1 << 18
# A netdev's flags.
DOWN, UP, PROMISCUOUS = "0x1002", "0x1003", "0x1303"
_tcp_ports = count(21000)


class Step(NamedTuple):
    result: str  # "ok", "error", or "hangs" if patience ran out
    seconds: float

    def __str__(self):
        return f"{self.result} ({self.seconds:.0f} s)"


class Function:
    """A function of the card in a slot of the first guest.

    `number` is the emulator's for it. Functions may share a `shell`; one that
    is given none starts its own when it first needs it.
    """

    def __init__(self, cluster, slot, programs=None, shell=None, *,
                 function=0, patience=PATIENCE):
        self.guest, self.emulator = cluster.guests[0], cluster.emulator
        self.slot, self.programs, self.patience = slot, programs, patience
        self.number = function + sum(
            card.functions for card in self.guest.node.resolved_cards()[:slot])
        self.address = f"0000:{slot + 1:02x}:00.{function}"
        self.path = f"{PCI}/devices/{self.address}"
        self.debugfs = f"/sys/kernel/debug/connectx/{self.address}"
        self._shell = shell
        self.forget_log()

    @property
    def shell(self):
        self._shell = self._shell or Shell(self.guest)
        return self._shell

    # The emulator's side.

    def status(self):
        return self.emulator.control("status")["cards"][self.number]

    def fault(self, spec):
        self.emulator.fault(f"{spec},card={self.number}")

    def flash(self, *settings):
        """They hold from the next reset."""
        for setting in settings:
            self.emulator.control(f"flash {self.number} {setting}")

    def fired(self, spec):
        """How often the faults of that kind have."""
        return self.emulator.fired(re.match(r"[\w-]+", spec)[0], self.number)

    def resets(self):
        card = self.status()
        return card["function_resets"] + card["chip_resets"]

    def assert_holds_nothing(self):
        card = self.status()
        assert not card["pages"] and not any(card["objects"].values()), card

    def assert_no_report(self):
        self.guest.check_kernel()
        assert not self.emulator.log(), self.emulator.log()

    def assert_no_complaint(self):
        self.guest.check_kernel()
        violations = self.emulator.control("status")["violations"]
        assert not violations, self.emulator.log()

    # Our driver's side, mostly by shell builtins: starting a process costs the
    # debug kernel more than these steps do.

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

    def is_shown(self):
        return glob(self.shell, f"{self.debugfs}/stat[e]")

    def await_up_if_shown(self):
        """It must come up even if it got no folder in debugfs to say so."""
        if self.is_shown():
            self.await_up()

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

    def firmware_pages(self):
        """As the driver shows them to root."""
        file = f"{self.debugfs}/firmware_pages"
        return int(self.guest.run(["cat", file]).stdout)

    # Its RDMA device, and our test programs on it.

    @property
    def device(self):
        """The name of its RDMA device, or ""."""
        return self.guest.run(["ls", f"{self.path}/infiniband"],
                              check=False).stdout.strip()

    def await_device(self):
        """Returns its name, once a process can open it."""
        found = self.guest.run(
            workloads.until(f"[ -e {self.path}/infiniband_verbs/uverbs* ]")
            + f" && cd {self.path}/infiniband && echo *", PATIENCE)
        return found.stdout.strip()

    def note_end(self):
        """Sets `end`, which keeps the device's present name."""
        self.end = verbs.End(self.guest, self.await_device())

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

    def start_user(self):
        """Moves data over RC, and then holds on with a send outstanding."""
        self.await_port()
        (name,) = self.children("infiniband")
        job = self.guest.start([self.programs / "verbs-hold", "--small",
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

    # What a user sees, whichever driver has it. No Step fails or waits for
    # ever, so that a driver's failures can be measured. One hangs when no card
    # has answered a command for `patience` seconds, so a loaded host only
    # makes it longer.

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

    def try_bind(self, driver):
        return self._step(f"echo {driver} >{self.path}/driver_override && "
                          f"echo {self.address} >{PCI}/drivers/{driver}/bind")

    def try_unbind(self):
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

    def dmesg(self):
        """The kernel's lines on this function, whoever printed them."""
        return "".join(line for line in self.guest.dmesg().splitlines(True)
                       if self.address in line)

    def wait_for_log(self, text):
        self.guest.run(f"until dmesg | grep '{self.address}.*{text}'; "
                       "do sleep 5; done", self.patience)
