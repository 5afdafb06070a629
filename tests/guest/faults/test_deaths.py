# SPDX-License-Identifier: GPL-2.0
"""A card dies under perftest and NVMe writes, at seeded moments.

The victim has the debug kernel and a RoCE card of each family. Its peer, with
the stock driver, holds the disk.
"""
import itertools
import random
import re
import time
from pathlib import Path

import pytest

from cxvmlib import Cluster, Node
from lib.guest import faults, nvme, roce, workloads
from lib.guest.debug import assert_no_leak
from lib.guest.function import FAILED, TIMEOUT, Function
from lib.guest.shell import PATIENCE, Shell, accepts, glob, until

CARDS = ["cx3pro-eth", "cx6dx-eth"]
DEATHS = ["fatal", "freeze", "reset", "off-bus"]
# Fifty for each card.
MOMENTS = {"first": range(2), **{f"from{first}": range(first, first + 12)
                                 for first in range(2, 50, 12)}}
UNLOAD_SECONDS = 10
REMOVAL_WAIT_SECONDS = 5
# disk-load has twelve extents, and three writes are in flight.
LEAST_INTACT = 9
# About so many commands start perftest.
STARTING_COMMANDS = 14
_tcp_ports = itertools.count(19000)


class Stopwatch:
    """Leaves out the time for which a busy host kept the guest waiting."""

    def __init__(self, guest):
        (cpu,) = guest.machine.monitor("query-cpus-fast")
        self._stats = Path(f"/proc/{cpu['thread-id']}/schedstat")
        self._start = self._now()

    def _now(self):
        return time.monotonic() - int(self._stats.read_text().split()[1]) / 1e9

    def read(self):
        return self._now() - self._start


class Scene:
    def __init__(self, cluster, programs):
        self.victim, self.peer = cluster.guests
        self.shell = Shell(self.victim)
        self.slots = [Function(cluster, number, shell=self.shell)
                      for number in range(len(CARDS))]
        self.disk = faults.Dialogue(self.victim, [programs / "disk-load"])
        (self.far,) = roce.bring_up(self.peer).values()
        self.far_gid = self.far.gid_index()
        self.peer.run(nvme.EXPORT.format(mib=4, address=self.far.address()))
        self.victim.run("modprobe nvme-rdma")
        self.shell(f"echo 4000 >{TIMEOUT} && "
                   "echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore")

    def connect(self, slot):
        """Returns the disk. Binding makes a new netdev, with no address.

        If NVMe lets go of a dead device before that is removed, it holds its
        writes and tries to reconnect, unless ctrl_loss_tmo forbids it."""
        (netdev,) = slot.children("net")
        address = f"{workloads.NETWORK}.{slot.slot + 1}"
        self.shell(f"ip address replace {address}/24 dev {netdev}")
        slot.raise_ports()
        until(lambda: accepts(
            self.shell, "/dev/nvme-fabrics",
            f"transport=rdma,traddr={self.far.address()},nqn={nvme.NAME},"
            "queue_size=16,keep_alive_tmo=120,ctrl_loss_tmo=0"))
        (disk,) = until(lambda: glob(self.shell, "/dev/nvme*n1"))
        # On mlx4, only this tells of a card that froze.
        self.shell("echo 10000 >/sys/block/nvme*/queue/io_timeout")
        return disk

    def disconnect(self, slot):
        self.shell("echo 1 >/sys/class/nvme/*/delete_controller && "
                   f"ip -4 address flush {slot.children('net')[0]}")

    def start_perftest(self, slot, verb):
        """It sleeps for completions: one that only polls is told nothing."""
        port = next(_tcp_ports)
        command = [f"ib_{verb}_bw", "-F", "-N", "--events", "-p", port,
                   "-n", 10**8, "-s", 4096, "-t", 8, "-u", 20]
        server = self.peer.start([*command, "-x", self.far_gid])
        self.peer.wait_listening(port)
        return server, self.victim.start(
            [*command, "-d", *slot.children("infiniband"), self.peer.address],
            tty=True)

    def die_under_load(self, slot, disk, dice, death):
        """One time in four, it is at a command that starts perftest."""
        nth = dice.randint(1, 4 * STARTING_COMMANDS)
        verb, delay = dice.choice(["read", "send"]), dice.uniform(0, 0.3)
        early = nth <= STARTING_COMMANDS
        if early:
            assert self.disk.ask(f"write {disk}") == "writing"
            slot.fault(f"{death},at=any,nth={nth}")
        server, client = self.start_perftest(slot, verb)
        until(lambda: (early and slot.fired(death))
              or "#bytes" in client.stdout or client.status is not None)
        if not early:
            assert self.disk.ask(f"write {disk}") == "writing"
            time.sleep(delay)
        if not (early and slot.fired(death)):
            assert client.status is None, client.stdout
            slot.fault(death)

        status = client.wait(PATIENCE, check=False).status
        assert 0 < status < 128, client.stdout
        assert int(self.disk.hear()) >= LEAST_INTACT
        server.kill()

    def assert_intact(self, disk):
        assert int(self.disk.ask(f"verify {disk}")) >= LEAST_INTACT

    def recover(self, slot, disk, dice, death):
        recoveries = slot.health()["recoveries"]
        self.die_under_load(slot, disk, dice, death)
        if death == "off-bus":
            slot.fault("clear")
        until(lambda: slot.health()["recoveries"] != recoveries)
        slot.await_up()

    def unbind(self, slot, disk, dice, death):
        """No reset cures this one. Returns the seconds that unbinding took."""
        self.die_under_load(slot, disk, dice, f"{death},cure=none")
        watch = Stopwatch(self.victim)
        slot.unbind()
        seconds = watch.read()
        slot.fault("clear")
        assert slot.bind()
        slot.await_up()
        return seconds


@pytest.fixture(scope="module")
def scene():
    programs = faults.programs()
    peer = Node(["cx3pro-eth"], "stock", install_driver=False)
    with Cluster([faults.node(CARDS, debug=True), peer]) as cluster:
        scene = Scene(cluster, programs)
        yield scene
        scene.disk.end()
        scene.victim.unload()
        assert_no_leak(scene.victim)


def unload_frozen(slots):
    """Returns the seconds that it took."""
    for slot in slots:
        slot.forget_log()
        slot.fault("freeze,cure=none")
    watch = Stopwatch(slots[0].guest)
    slots[0].guest.run("rmmod connectx_ib connectx_eth connectx_core")
    seconds = watch.read()
    assert [len(slot.failures()) for slot in slots] == [1] * len(slots)
    return seconds


def test_unloading_with_both_cards_dead(record_property):
    """On Debian's kernel: the debug kernel's checkers take half the limit."""
    with Cluster([faults.node(CARDS, debug=False)]) as cluster:
        slots = [Function(cluster, number) for number in range(len(CARDS))]
        for slot in slots:
            slot.await_up()
            slot.raise_ports()
        seconds = unload_frozen(slots)
    record_property("figure", f"rmmod with two frozen cards took "
                              f"{seconds:.1f} s (emulated)")
    assert seconds < UNLOAD_SECONDS


def live_through(scene, card, moments):
    """Every fifth death is for good. Returns the longest unbinding."""
    slot, seconds = scene.slots[CARDS.index(card)], [0]
    disk = scene.connect(slot)
    for moment in moments:
        dice = random.Random(f"{card} {moment}")
        death = dice.choice(DEATHS)
        print(card, moment, death)
        if moment % 5 == 0 and death != "reset":
            seconds.append(scene.unbind(slot, disk, dice, death))
        else:
            scene.recover(slot, disk, dice, death)
        disk = scene.connect(slot)
        scene.assert_intact(disk)
        slot.assert_no_report()
    scene.disconnect(slot)
    assert max(seconds) < UNLOAD_SECONDS
    return max(seconds)


@pytest.mark.parametrize("moments", MOMENTS.values(), ids=MOMENTS)
@pytest.mark.parametrize("card", CARDS)
def test_deaths(scene, record_property, card, moments):
    seconds = live_through(scene, card, moments)
    record_property("figure", f"{card}: {len(moments)} deaths; the longest "
                              f"unbinding took {seconds:.1f} s (emulated)")


def test_unloading_waits_for_both_dead_cards_at_once(scene):
    unload_frozen(scene.slots)
    *_, first, second = re.findall(rf"\[ *([\d.]+)\].*{FAILED}",
                                   scene.victim.console())
    assert float(second) - float(first) < REMOVAL_WAIT_SECONDS / 2
