# SPDX-License-Identifier: GPL-2.0
"""How many virtual functions our driver gives each mlx4 port, and says so."""
import json
import re

import pytest

from cxvmlib import Card, build
from cxvmlib.spec import PROFILES
from lib.guest import mlx4_sriov
from lib.guest.shell import accepts, glob

TWO_PORTS = Card("cx3pro-eth", ["caps.num_ports=2"], vfs=4)


def hosting(card, programs, num_vfs):
    return mlx4_sriov.hosting(("connectx", "connectx"), card, programs,
                              num_vfs, peer=None)


def assert_shown(pf, counts):
    """For each port, those that have it and those that have it alone."""
    assert [tuple(int(re.search(rf"(?m)^{name}\W+(\d+)", text)[1])
                  for name in ("vfs", "single_port_vfs"))
            for text in (pf.shell.read(f"{pf.debugfs}/port{number}")
                         for number in (1, 2))] == counts
    cxctl = build.cxctl(pf.guest.node.distro, str(PROFILES))
    [row] = [row for row in
             json.loads(pf.shell(f"{cxctl} list --json"))["devices"]
             if row["pci"] == pf.address]
    assert [port.get("vfs", 0) for port in row["ports"]] == [
        total for total, _ in counts]


def reload(pf, num_vfs):
    pf.guest.unload()
    pf.forget_log()
    pf.shell(f"modprobe connectx_core num_vfs={num_vfs}")
    pf.guest.load("connectx")
    pf.await_up()


def assert_refused(pf, reason):
    assert any(reason in line for line in pf.log()), pf.log()
    assert not any(vf.status()["vf_enable"] for vf in pf.vfs)
    assert pf.state() == "up"


def test_the_parameter_and_then_sysfs(programs):
    with hosting(TWO_PORTS, programs, "2,1,1") as (pf, _):
        assert_shown(pf, [(3, 2), (2, 1)])
        pf.disable()
        assert_shown(pf, [(0, 0), (0, 0)])
        pf.enable(2, autoprobe=True)
        assert_shown(pf, [(2, 0), (2, 0)])
        for vf in pf.vfs[:2]:
            assert vf.await_device()
            assert len(glob(pf.shell, f"{vf.path}/infiniband/*/ports/*")) == 2

        reload(pf, "2,2,1")
        assert_refused(pf, "its firmware is set to 4")


@pytest.mark.parametrize("card, allowed, refused, reason", [
    (Card("cx3-vpi", vfs=2), "0,2,0", "1,1,0", "port 1 is InfiniBand"),
    (Card("cx3pro-eth", vfs=2), "2", "1,1,0", "port")], ids=["vpi", "one"])
def test_a_port_that_cannot_have_any(programs, card, allowed, refused, reason):
    with hosting(card, programs, allowed) as (pf, _):
        reload(pf, refused)
        assert_refused(pf, reason)
        if card.name == "cx3-vpi":
            pf.forget_log()
            assert not accepts(pf.shell, f"{pf.path}/sriov_numvfs", 1)
            assert_refused(pf, reason)
