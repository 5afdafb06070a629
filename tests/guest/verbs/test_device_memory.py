# SPDX-License-Identifier: GPL-2.0
"""Other people's programs on the card's own memory."""
from itertools import product

import pytest

from cxvmlib import Cluster
from lib.compare import pyverbs
from lib.guest import traffic, verbs


@pytest.fixture(scope="module", ids="-".join,
                params=product(verbs.DRIVERS, ["debian13", "testing"]))
def end(request):
    driver, distro = request.param
    with Cluster([verbs.node(driver, ["cx5-ib"], distro=distro,
                             packages=[pyverbs.PACKAGE])]) as cluster:
        yield verbs.End(cluster.guests[0], "mlx5_0")
        cluster.guests[0].unload()


def test_pingpong(end):
    traffic.pingpong(end, end, "rc", "events", "--dm")


def test_pyverbs(end):
    names = ["test_device.DMTest", "test_mr.DeviceMemoryTest"]
    # The newest suite has added the export of a dma-buf to these.
    if end.guest.node.distro == "debian13":
        names += ["test_mr.DeviceMemoryAPITest"]
    pyverbs.assert_all_pass(end.guest, *names)
