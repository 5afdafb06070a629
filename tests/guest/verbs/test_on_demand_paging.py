# SPDX-License-Identifier: GPL-2.0
"""Other people's programs on regions that are paged on demand."""
from contextlib import contextmanager
from itertools import product

import pytest

from cxvmlib import Cluster
from lib.compare import pyverbs
from lib.guest import traffic, verbs

# The newest suite also wants flushes and atomic writes, which no profile has.
SUITES = {"debian13": ["test_odp"], "testing": [
    f"test_odp.OdpTestCase.test_odp_{name}"
    for name in ("rc_rdma_write", "implicit_rc_traffic")]}


@pytest.fixture(scope="module", ids="-".join,
                params=product(verbs.DRIVERS, SUITES))
def cluster(request):
    """A ConnectX-6 can wait for pages in atomics too."""
    driver, distro = request.param
    node = verbs.node(driver, 2 * ["cx6-ib"], distro=distro, iommu=True,
                      packages=[pyverbs.PACKAGE])
    with Cluster([node]) as cluster:
        yield cluster
        cluster.guests[0].unload()


def ends(cluster):
    return [verbs.End(cluster.guests[0], f"mlx5_{card}") for card in (0, 1)]


@contextmanager
def causing_page_faults(cluster):
    def count():
        return sum(card["page_faults"]
                   for card in cluster.emulator.control("status")["cards"])

    before = count()
    yield
    assert count() > before


@pytest.mark.parametrize("option", ["--chk", "--prefetch"])
def test_pingpong(cluster, option):
    traffic.pingpong(*ends(cluster), "rc", "events", "--odp", option)


def test_pingpong_in_an_implicit_region(cluster):
    with causing_page_faults(cluster):
        traffic.pingpong(*ends(cluster), "rc", "events", "--odp", "--iodp",
                         "--size=20000")


@pytest.mark.parametrize("verb", ["send", "write", "read", "atomic"])
def test_perftest(cluster, verb):
    traffic.perftest(*ends(cluster), verb, "bw", "--odp")


def test_pyverbs(cluster):
    guest = cluster.guests[0]
    guest.run("sysctl vm.nr_hugepages=8")
    with causing_page_faults(cluster):
        pyverbs.assert_all_pass(guest, *SUITES[guest.node.distro],
                                "--dev", "mlx5_0")
