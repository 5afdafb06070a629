# SPDX-License-Identifier: GPL-2.0
"""Each firmware command and each allocation fails in turn, in each phase of a
card's life, under the debug kernel's checkers."""
import itertools
import random
import re
from contextlib import contextmanager
from dataclasses import replace

import pytest

from cxvmlib import Cluster, Node, build, kernel
from cxvmlib.cache import SOURCE, digest, run
from lib.guest import faults
from lib.guest.debug import assert_no_leak
from lib.guest.function import DOWN, PROMISCUOUS, TIMEOUT, UP, Function
from lib.guest.modules import build_modules
from lib.guest.shell import Shell, accepts, until

# Between them, each family has a port of each type.
CARDS = ["cx3-vpi", "cx5-ib", "cx6dx-eth"]
STARVE = "tests/guest/starve"
STARVED = re.findall(r"^FAILS_\w+\(.*, (\w+)\);",
                     (SOURCE / STARVE / "starve.c").read_text(), re.M)
PARAMETERS = "/sys/module/starve/parameters"
# Looking up a card's unused interrupt pin would take a fifth of a sweep.
NO_ACPI_ROUTING = ["acpi=noirq"]
# By the kernel's custom, this line is all that is said of a failed allocation.
NO_MEMORY = "probe with driver connectx.* failed with error -12"
# The port is then shown with its link, but with no GID.
NO_ROCE = "the port has no RoCE"
# A run of refusals that each cost a reset, for one reason, earns it.
REST = "five minutes' rest"
VF_SETTINGS = "mac 02:00:00:00:00:01 vlan 7 max_tx_rate 100 spoofchk on"


def starved_driver():
    """The driver's modules, linked to starve.c in place of the allocators."""
    debug = kernel.find(kernel.DEBUG)
    modules = build.built_modules(build.driver(debug))

    def relink(top):
        for module in modules:
            run(debug.inside(
                ["objcopy", *(f"--redefine-sym={name}=starve_{name}"
                              for name in STARVED),
                 f"/mnt/in/{module.name}", f"/mnt/out/{module.name}"],
                {"/mnt/in": module.parent, "/mnt/out": top}), "relinking")

    top = build.from_sources("starved", [STARVE], digest(*modules), relink)
    return [top / module.name for module in modules]


class Commands:
    """Each way of failing has a context, which fails the nth and notes it."""
    spec = "fail=any"

    def __init__(self, slot):
        self.slot, self.failed = slot, ""

    @contextmanager
    def failing(self, nth):
        slot = self.slot
        slot.fault(f"{self.spec},nth={nth}")
        yield
        slot.fault("clear")
        self.failed = self.spec if slot.fired(self.spec) else ""


class Unlinkings(Commands):
    spec = "fail=MODIFY_FLOW_TABLE"


class Stalls(Commands):
    spec = "ignore=any"

    @contextmanager
    def failing(self, nth):
        """By default the driver would wait a minute for each."""
        self.slot.shell(f"echo 4000 >{TIMEOUT}")
        with super().failing(nth):
            yield
        self.slot.shell(f"echo 0 >{TIMEOUT}")


class Allocations(Commands):
    @contextmanager
    def failing(self, nth):
        shell = self.slot.shell
        shell(f"echo {nth} >{PARAMETERS}/victim")
        yield
        self.failed = shell.read(f"{PARAMETERS}/failed")
        shell(f"echo 0 >{PARAMETERS}/victim")


class Life:
    """The phases. Each does its part inside `fault`, and judges the rest."""

    def __init__(self, slot, verbs):
        self.slot, self.verbs = slot, verbs
        self.whole = self.clients()
        self.rests = 0

    def clients(self):
        return [len(self.slot.children(kind))
                for kind in ("infiniband", "net")]

    def is_whole(self):
        return (self.clients() == self.whole
                and NO_ROCE not in "".join(self.slot.log()))

    def is_up_or_woken(self):
        rests = self.slot.guest.console().count(REST)
        if rests > self.rests:
            self.rests = rests
            self.slot.devlink_health("recover")
        return not self.slot.is_shown() or self.slot.state() == "up"

    def start(self):
        if self.slot.bound():
            until(self.is_up_or_woken)
        else:
            assert self.slot.bind()
            self.slot.await_up_if_shown()
        assert self.clients() == self.whole

    def stop(self):
        if self.slot.bound():
            self.slot.unbind()
        self.slot.assert_holds_nothing()

    def use_verbs(self):
        """Returns the program's complaint, if any. It must not crash."""
        (device,) = self.slot.children("infiniband")
        status, _, reason = self.verbs.ask(f"{device} 1").partition(" ")
        assert status in "01", (status, reason)
        return reason

    def assert_works(self):
        self.start()
        self.slot.raise_ports()
        self.slot.await_first_gid()
        assert not self.use_verbs()

    def probe(self, fault):
        self.stop()
        said = len(self.slot.guest.console())
        with fault:
            bound = self.slot.bind()
        if bound:
            self.slot.await_up_if_shown()
        if bound and self.is_whole():
            self.assert_works()
        else:
            assert self.slot.log() or re.search(
                NO_MEMORY, self.slot.guest.console()[said:]), "no reason given"
        self.stop()

    def netdev(self, fault):
        self.start()
        self.slot.set_netdevs("flags", DOWN)
        with fault:
            for setting in [("flags", UP), ("mtu", 9000), ("mtu", 1500),
                            ("flags", PROMISCUOUS), ("flags", DOWN)]:
                self.slot.set_netdevs(*setting)

    def verb(self, fault):
        self.start()
        self.slot.raise_ports()
        with fault:
            reason = self.use_verbs()
        # A verb may fail, but work that follows its success may not.
        assert self.slot.failures() or not re.search(
            r"byte \d|completion|ended in", reason), reason

    def vfs(self, fault):
        """No driver takes them: theirs is a probe like any other."""
        self.start()
        self.slot.raise_ports()
        count, shell = f"{self.slot.path}/sriov_numvfs", self.slot.shell
        shell(f"echo 0 >{self.slot.path}/sriov_drivers_autoprobe")
        objects = self.slot.status()["objects"]
        with fault:
            enabled = accepts(shell, count, 2)
            for netdev in self.slot.children("net"):
                shell.attempt(f"ip link set {netdev} vf 1 {VF_SETTINGS}")
            shell(f"echo 0 >{count}")
        assert enabled or self.slot.log(), "no reason given"
        # What firmware would not destroy must go at teardown.
        vfs = [card for card in self.slot.emulator.control("status")["cards"]
               if card.get("physical") == self.slot.number]
        if (self.slot.status()["objects"] != objects
                or any(vf["enabled"] or vf["pages"] for vf in vfs)):
            assert enabled
            self.stop()

    def teardown(self, fault):
        self.assert_works()
        with fault:
            self.slot.unbind()
        self.slot.assert_holds_nothing()


SWEEPS = [(card, phase, way) for card in CARDS for phase, ways in [
    (Life.probe, [Commands, Allocations]),
    (Life.netdev, [] if card == "cx5-ib" else [Commands, Allocations]),
    (Life.verb, [Commands, Allocations]),
    (Life.vfs, [] if card == "cx3-vpi" else [Commands, Allocations]),
    (Life.teardown, [Commands, Stalls, Allocations])] for way in ways]


@pytest.fixture
def lives():
    """A sweep takes minutes, so each is judged and recorded by itself."""
    cards = [replace(faults.small(name), vfs=0 if name == "cx3-vpi" else 2)
             for name in CARDS]
    node = Node(cards, debug_kernel=True,
                kernel_options=NO_ACPI_ROUTING, install_driver=False,
                extra_modules=[
                    *starved_driver(), *build_modules(STARVE, kernel.DEBUG)])
    program = faults.programs() / "every-verb"
    with Cluster([node]) as cluster:
        guest = cluster.guests[0]
        shell = Shell(guest)
        verbs = faults.Dialogue(guest, [program])
        lives = {name: Life(Function(cluster, number, shell=shell), verbs)
                 for number, name in enumerate(CARDS)}
        for life in lives.values():
            life.stop()
        yield lives
        verbs.end()
        guest.unload()
        assert_no_leak(guest)


def attempt(life, phase, way, nth):
    """Returns what failed, or nothing if the phase has fewer than `nth`."""
    life.slot.forget_log()
    try:
        phase(life, way.failing(nth))
        if life.slot.bound() and not isinstance(way, Allocations):
            # After a refused destroy the card excuses everything until it is
            # started again, and would so hide the faults of later attempts.
            life.assert_works()
            life.stop()
        life.slot.assert_no_report()
    finally:
        print(phase.__name__, nth, way.failed)
    return way.failed


def names(value):
    return getattr(value, "__name__", value).lower()


@pytest.mark.parametrize("card, phase, way", SWEEPS, ids=names)
def test_each_in_turn(lives, record_property, card, phase, way):
    life = lives[card]
    way = way(life.slot)
    count = next(nth for nth in itertools.count(1)
                 if not attempt(life, phase, way, nth)) - 1
    assert count or (phase, type(way)) == (Life.teardown, Allocations)
    life.assert_works()
    life.stop()
    record_property("figure", f"{card}, {phase.__name__}: {count} "
                              f"{names(type(way))} failed in turn")


@pytest.mark.parametrize("card", CARDS)
def test_a_sample(lives, card):
    """Every phase has at least so many, which saves a run to count them."""
    least = {Life.probe: 25, Life.netdev: 5, Life.verb: 25, Life.vfs: 2,
             Life.teardown: 8}
    life, dice = lives[card], random.Random(card)
    for name, phase, way in SWEEPS:
        if name == card and (phase != Life.teardown or way == Commands):
            assert attempt(life, phase, way(life.slot),
                           dice.randint(1, least[phase]))
    if card != "cx5-ib":
        # Of a netdev, the kernel frees some parts only as it unregisters it.
        life.slot.shell(f"printf register_netdev >{PARAMETERS}/only")
        assert "register_netdev" in attempt(life, Life.probe,
                                            Allocations(life.slot), 1)
    life.assert_works()
    life.stop()


def test_a_flow_table_that_stays_in_the_chain(lives):
    """The table before it still leads there, so it cannot be destroyed yet."""
    life = lives["cx6dx-eth"]
    assert attempt(life, Life.verb, Unlinkings(life.slot), 1)


def test_every_allocator_is_starved():
    debug = kernel.find(kernel.DEBUG)
    folder = build.driver(debug)
    imports = run(debug.inside(
        ["nm", "-uj", *(f"/mnt/in/{module.name}"
                        for module in build.built_modules(folder))],
        {"/mnt/in": folder}), "listing imports").split()
    allocators = {name for name in imports if re.search("alloc|dup", name)}
    others = "^cx|^__asan|dealloc|kmalloc_caches|vmalloc_addr|^perf_"
    assert not [name for name in allocators - {*STARVED}
                if not re.search(others, name)]
