# SPDX-License-Identifier: GPL-2.0
"""Both families and both link layers, on each kernel with its own rdma-core.

The verbs cases are those of the calls that differ between kernels.
"""
import pytest

from cxvmlib import Cluster, Node, build
from cxvmlib.tree import DISTROS
from lib.compare.devinfo import devinfo
from lib.guest import cm, roce, traffic, verbs

INFINIBAND, ETHERNET = ("cx3-ib", "cx5-ib"), ("cx3pro-eth", "cx6dx-eth")


@pytest.fixture(scope="module", params=DISTROS)
def guest(request):
    node = Node(INFINIBAND + ETHERNET, distro=request.param)
    with Cluster([node]) as cluster:
        guest = cluster.guests[0]
        guest.run("sysctl vm.nr_hugepages=4")
        yield guest
        guest.unload()


@pytest.fixture(scope="module")
def ends(guest):
    return verbs.ends(guest) | roce.bring_up(guest)


def test_every_port_is_active(guest, ends, record_property):
    assert [device["port 1 state"] for device in devinfo(guest).values()
            ] == ["PORT_ACTIVE (4)"] * len(ends)
    library = guest.run("pkgconf --modversion libibverbs").stdout.split(".")
    record_property("figure", f"{guest.node.distro}: Linux "
                    f"{guest.node.kernel.release}, rdma-core {library[2]}")


@pytest.mark.parametrize("card", INFINIBAND + ETHERNET)
def test_pingpong(ends, card):
    traffic.pingpong(ends[card], ends[card], "rc", "events")


@pytest.mark.parametrize("card", INFINIBAND)
def test_memory_and_completion_queues(guest, ends, card):
    programs = build.guest_programs("tests/guest/programs", guest.node.distro)
    cases = guest.run([programs / "verbs-test", "--list", "memory", "cq"]
                      ).stdout.split()
    # Debian 12's kernel lacks this, our only source of dma-bufs.
    if "CONFIG_UDMABUF=" not in guest.node.kernel.config.read_text():
        cases.remove("memory/dmabuf")
    verbs.run_alone(programs, ends[card], cases)


@pytest.mark.parametrize("card", ETHERNET)
def test_connection_manager(guest, ends, card):
    cm.rping(guest, guest, ends[card].address())


def test_devlink(guest, ends):
    device = "pci/0000:04:00.0"
    assert "connectx_core" in guest.run(f"devlink dev info {device}").stdout
    assert ends["cx6dx-eth"].netdev in guest.run("devlink port").stdout
    change = f"devlink dev param set {device} name enable_roce cmode runtime"
    guest.run(f"{change} value true")
    assert "RoCE is on" in guest.run(f"{change} value false",
                                     check=False).stderr
