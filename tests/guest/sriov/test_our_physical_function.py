# SPDX-License-Identifier: GPL-2.0
"""Our physical function's duties, and its bad days, under the debug kernel."""
import itertools
import re

import pytest

from cxvmlib import Card
from lib.guest import faults, sriov
from lib.guest.debug import assert_no_leak
from lib.guest.function import PCI
from lib.guest.shell import PATIENCE, until

INFINIBAND, ETHERNET = NAMES = "cx5-ib", "cx6dx-eth"
CARDS = [Card(name, faults.SMALL["mlx5"], vfs=3) for name in NAMES]


@pytest.fixture(scope="module")
def functions(programs):
    with sriov.hosting(("connectx", "connectx"), CARDS, programs,
                       debug_kernel=True, iommu=True) as (functions, guest):
        guest.run("modprobe ib_ipoib")
        yield functions
        assert_no_leak(guest)


@pytest.fixture(params=NAMES)
def pf(request, functions):
    function = functions[request.param]
    function.ethernet = request.param == ETHERNET
    function.raise_ports()
    function.forget_log()
    yield function
    assert function.bound() or function.bind()
    function.await_up()
    function.disable()
    function.assert_vfs_hold_nothing()
    function.assert_no_complaint()


def start(pf, count=2):
    """Returns so many virtual functions, ready for data."""
    pf.enable(count)
    for vf in pf.vfs[:count]:
        vf.identify(pf.ethernet)
        vf.attach()
        vf.raise_ports()
    return pf.vfs[:count]


def pages(pf):
    """As the driver counts them, for each virtual function."""
    text = pf.shell.read(f"{pf.debugfs}/vf_pages")
    return [*map(int, re.findall(r": (\d+)", text))]


def test_they_bind_to_us_unless_told_otherwise(pf):
    pf.enable(1, autoprobe=True)
    assert pf.vfs[0].bound() and pf.vfs[0].await_device()
    pf.disable()
    pf.enable(1)
    assert not pf.vfs[0].bound()


def test_an_impossible_count_is_refused(pf):
    status, text = pf.shell.attempt(f"echo 4 >{pf.path}/sriov_numvfs")
    assert status and "out of range" in text
    pf.enable(1)
    status, text = pf.shell.attempt(f"echo 2 >{pf.path}/sriov_numvfs")
    assert status and "busy" in text


def test_pages_are_counted_for_each(pf):
    start(pf, 1)[0].move_data()
    until(lambda: pages(pf) == [vf.status()["pages"] for vf in pf.vfs])
    assert pages(pf)[0] and not pages(pf)[2]
    pf.disable()
    assert pages(pf) == [0, 0, 0]


def test_a_greedy_one_starves_nobody(pf):
    greedy, modest = start(pf)
    resets = pf.resets()
    total = int(pf.shell("grep MemTotal /proc/meminfo").split()[1]) // 4
    greedy.fault(f"ask-pages={total // 4}")
    until(lambda: "leave the others too few" in "".join(pf.log()))
    for function in modest, greedy, pf:
        function.move_data()
    assert pf.resets() == resets


@pytest.mark.parametrize("death", ["fatal", "freeze,cure=none"])
def test_a_dead_one_gives_its_pages_back(pf, death):
    (vf,) = start(pf, 1)
    resets = pf.resets()
    job = vf.start_user()
    vf.fault(death)
    pf.disable()
    vf.fault("clear")
    job.kill()
    assert pages(pf) == [0, 0, 0] and pf.resets() == resets


def test_vfio_resets_one_and_gives_it_back(pf):
    (vf,) = start(pf, 1)
    vf.detach()
    resets = vf.resets(), pf.resets()
    # The guests' IOMMU does not remap interrupts.
    pf.shell("modprobe vfio_iommu_type1 allow_unsafe_interrupts=1")
    pf.shell(f"modprobe vfio-pci && echo vfio-pci >{vf.path}/driver_override "
             f"&& echo {vf.address} >{PCI}/drivers_probe")
    group = pf.shell(f"readlink {vf.path}/iommu_group").split("/")[-1].strip()
    pf.guest.run([pf.programs / "vfio-open", group, vf.address], PATIENCE)
    assert vf.resets() > resets[0] and pf.resets() == resets[1]
    vf.detach()
    vf.attach()
    vf.raise_ports()
    vf.move_data()


def load(vfs):
    jobs = [vf.guest.start(
        f"while {vf.programs}/verbs-test --grh --device {vf.await_device()} "
        "data/rc/write; do :; done") for vf in vfs]
    for job in jobs:
        job.wait_for_output("pass", PATIENCE)
    return jobs


def test_unbinding_under_load(pf):
    jobs = load(start(pf))
    pf.unbind()
    for job in jobs:
        job.wait(PATIENCE, check=False)
    pf.assert_holds_nothing()
    pf.assert_vfs_hold_nothing()


@pytest.mark.parametrize("outage", ["fatal", "freeze", "reload", "flr"])
def test_they_come_back_with_their_settings(pf, outage):
    vfs = start(pf)
    jobs = load(vfs)
    told = [vf.status()["vport"] for vf in vfs]
    with pf.restarting(*vfs):
        if outage == "reload":
            pf.shell(f"devlink dev reload pci/{pf.address}")
        elif outage == "flr":
            pf.shell(f"echo 1 >{pf.path}/reset")
        else:
            pf.fault(outage)
    for job in jobs:
        job.kill()
    assert [vf.status()["vport"] for vf in vfs] == told
    for vf in vfs:
        vf.await_up()
        vf.move_data()


def test_a_refused_change_leaves_the_old_settings(functions):
    pf = functions[ETHERNET]
    pf.enable(1)
    vf = pf.vfs[0]
    vf.set("mac 02:00:00:00:00:01 spoofchk on vlan 7 max_tx_rate 100")
    for change, command in [("mac 02:00:00:00:00:02", "SET_FLOW_TABLE_ENTRY"),
                            ("vlan 8", "SET_FLOW_TABLE_ENTRY"),
                            ("vlan 9", "MODIFY_ESW_VPORT_CONTEXT"),
                            ("max_tx_rate 9", "MODIFY_SCHEDULING_ELEMENT")]:
        before = vf.status()["vport"]
        for nth in itertools.count(1):
            pf.fault(f"fail={command},nth={nth}")
            refused, _ = pf.shell.attempt(
                f"ip link set {pf.netdev} vf 0 {change}")
            pf.fault("clear")
            if not refused:
                break
            assert vf.status()["vport"] == before
        assert nth > 1 and vf.status()["vport"] != before
    pf.disable()
    pf.assert_no_complaint()


def test_the_modules_unload_with_them(functions):
    for pf in functions.values():
        pf.enable(1, autoprobe=True)
        pf.vfs[0].await_device()
    pf.guest.unload()
    for pf in functions.values():
        pf.assert_holds_nothing()
        pf.assert_vfs_hold_nothing()
    pf.guest.load("connectx")
