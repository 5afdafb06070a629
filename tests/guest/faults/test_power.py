# SPDX-License-Identifier: GPL-2.0
"""Suspend, shutdown and kexec, with users at work."""
import shutil
import tempfile
from pathlib import Path

import pytest

from cxvmlib import Cluster, Node, images, kernel
from cxvmlib.cache import BUILD
from lib.guest import faults
from lib.guest.debug import assert_no_leak
from lib.guest.faults import KERNELS
from lib.guest.function import TIMEOUT, Function
from lib.guest.shell import Shell, until

CARDS = ["cx3-ib", "cx5-ib", "cx3-ib", "cx5-ib"]


def functions_of(cluster, programs):
    shell = Shell(cluster.guests[0])
    return [Function(cluster, slot, programs, shell)
            for slot in range(len(CARDS))]


def start_users_and_kill_half(functions):
    for function in functions:
        function.start_user()
    for function in functions[2:]:
        function.fault("freeze")


@pytest.mark.parametrize("debug", KERNELS)
def test_suspend_ends_in_traffic(programs, debug):
    with Cluster([faults.node(CARDS, debug)]) as cluster:
        guest = cluster.guests[0]
        # The host's folders are shared by a driver that cannot resume.
        guest.run(["cp", programs / "verbs-hold", "/tmp"])
        guest.work_dir = Path("/")
        functions = functions_of(cluster, Path("/tmp"))
        shell = functions[0].shell
        names = [function.children("infiniband") for function in functions]

        with functions[0].user(), functions[1].user():
            shell("echo 1 >/sys/module/suspend/parameters/pm_test_delay && "
                  "echo devices >/sys/power/pm_test && "
                  "echo freeze >/sys/power/state")
        for function, name in zip(functions, names):
            function.await_up()
            assert function.children("infiniband") == name
            assert not function.failures()
            function.move_data()
        if debug:
            assert_no_leak(guest)


@pytest.mark.parametrize("debug", KERNELS)
def test_shutdown_stops_dma_without_waiting_for_users(programs, debug):
    with Cluster([faults.node(CARDS, debug)]) as cluster:
        guest = cluster.guests[0]
        functions = functions_of(cluster, programs)
        start_users_and_kill_half(functions)
        guest.start("busybox halt -f")
        until(lambda: "System halted" in guest.console())
        for function in functions:
            card = function.status()
            assert not card["bus_master"] and not card["pages"], card


def test_frozen_mlx4_card_holds_up_no_other_for_ever(programs):
    """The RDMA core asks a new subnet manager for its class, from work that
    every device's removal waits for. Here nobody answers."""
    with Cluster([faults.node(CARDS[:2], False)]) as cluster:
        shell = Shell(cluster.guests[0])
        mlx4, other = (Function(cluster, slot, programs, shell)
                       for slot in range(2))
        shell(f"echo 4000 >{TIMEOUT}")
        mlx4.start_user()
        mlx4.fault("freeze")
        # Long enough for a MAD to be sent again, and never to complete.
        shell("sleep 5")
        other.unbind()
        assert "NOP" in mlx4.failures()[0]


def test_reboot_does_not_wait_for_late_firmware():
    node = Node(["cx5-ib"])
    with Cluster([node], faults=["initializing=forever"]) as cluster:
        guest = cluster.guests[0]
        assert "still initializing" in guest.console()
        guest.start("busybox halt -f")
        until(lambda: "System halted" in guest.console())


def test_kernel_started_by_kexec_takes_the_cards_over(programs):
    node = Node(CARDS)
    with Cluster([node]) as cluster, \
            tempfile.TemporaryDirectory(dir=BUILD) as shared:
        guest = cluster.guests[0]
        boot = kernel.distro(node.distro).root / "boot"
        shutil.copy(boot / f"vmlinuz-{node.kernel.release}", f"{shared}/linux")
        shutil.copy(images.initramfs(node.kernel), f"{shared}/initrd")
        guest.run(f"kexec -c --load {shared}/linux --initrd {shared}/initrd "
                  "--reuse-cmdline --append loglevel=7", timeout=300)

        functions = functions_of(cluster, programs)
        start_users_and_kill_half(functions)
        guest.start("kexec --exec")
        # By then the new kernel has also taken over the agent's port.
        until(lambda: "mgmt0: renamed" in guest.console())
        assert not any(function.status()["bus_master"]
                       for function in functions)

        guest.join([], None)
        for function in functions_of(cluster, programs):
            function.move_data()
        guest.unload()
