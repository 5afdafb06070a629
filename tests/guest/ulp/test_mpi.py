# SPDX-License-Identifier: GPL-2.0
"""Open MPI over UCX, and UCX's own benchmark, held to RDMA transports."""
import re

import pytest

from cxvmlib import Cluster
from lib.guest import workloads
from lib.guest.mpi import UCX, assert_right_sums

UCX_PORT = 13337


@pytest.fixture(scope="module", params=workloads.DRIVERS)
def cluster(request):
    """Two of each family."""
    cards = sorted(2 * workloads.MIXED)
    with Cluster(workloads.nodes(cards, request.param)) as cluster:
        yield cluster
        workloads.on_each(cluster.guests, "cxvm-driver none")


@pytest.fixture(params=["mlx4", "mlx5"])
def pair(request, cluster):
    guests = cluster.guests
    return guests[:2] if request.param == "mlx4" else guests[2:]


def test_allreduce_on_two(cluster, pair):
    assert_right_sums(cluster, pair)


def test_allreduce_on_four(cluster):
    assert_right_sums(cluster, cluster.guests)


def test_ucx_perftest(pair):
    client, server = pair
    runs = {"tag": "tag_bw -s 65536", "put": "ucp_put_bw -s 4096",
            "get": "ucp_get -s 4096", "add": "ucp_fadd -s 8"}
    batch = "".join(f"{name} -t {test}\n" for name, test in runs.items())
    command = (f"printf '{batch}' >/tmp/batch && {' '.join(UCX)} "
               "ucx_perftest -b /tmp/batch -n 50 -w 2 -f -v")
    before = workloads.bytes_sent(client)
    # Without a terminal, it takes itself for a process of an MPI job.
    serving = server.start(command, tty=True)
    server.wait_listening(UCX_PORT)
    output = client.start(f"{command} {server.address}",
                          tty=True).wait().stdout
    serving.wait()
    assert re.findall(r"^(\w+),\s*50,", output, re.MULTILINE) == [*runs]
    assert workloads.bytes_sent(client) - before > 50 * 65536
