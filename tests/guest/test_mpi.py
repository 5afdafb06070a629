# SPDX-License-Identifier: GPL-2.0
"""Open MPI over UCX, and UCX's own benchmark, held to RDMA transports."""
import re

import pytest

from cxvmlib import Cluster, build
from lib import workloads

LAUNCH = "tests/guest/mpi/launch"
LARGEST_VECTOR_BYTES = 2 << 20
UCX_PORT = 13337
UCX = ["UCX_TLS=rc,ud,self", "UCX_NET_DEVICES=mlx4_0:1,mlx5_0:1",
       "UCX_WARN_UNUSED_ENV_VARS=n", "UCX_WARN_INVALID_CONFIG=n"]


@pytest.fixture(scope="module")
def allreduce():
    return build.guest_programs("tests/guest/mpi", "debian13") / "allreduce"


@pytest.fixture(scope="module", params=workloads.STOCK_IN_FULL)
def guests(request):
    """Two of each family."""
    cards = sorted(2 * workloads.MIXED)
    with Cluster(workloads.nodes(cards, request.param)) as cluster:
        yield cluster.guests
        workloads.on_each(cluster.guests, "cxvm-driver none")


@pytest.fixture(params=["mlx4", "mlx5"])
def pair(request, guests):
    return guests[:2] if request.param == "mlx4" else guests[2:]


def assert_right_sums(guests, allreduce):
    before = [workloads.bytes_sent(guest) for guest in guests]
    daemons = [guest.start([LAUNCH, "--serve"]) for guest in guests[1:]]
    output = guests[0].run(
        "mpirun --allow-run-as-root --bind-to none "
        f"--host {','.join(guest.name for guest in guests)} "
        f"--prtemca plm_ssh_agent $PWD/{LAUNCH} "
        "--prtemca plm_ssh_no_tree_spawn 1 "
        "--mca pml ucx --mca btl self --mca pml_ucx_tls any "
        f"--mca pml_ucx_devices any -x {' -x '.join(UCX)} {allreduce}",
        timeout=300).stdout
    for daemon in daemons:
        daemon.wait()
    for rank, guest in enumerate(guests):
        assert (f"rank {rank} of {len(guests)} on {guest.name}: 0 wrong"
                in output)
        sent = workloads.bytes_sent(guest) - before[rank]
        assert sent > LARGEST_VECTOR_BYTES


def test_allreduce_on_two(pair, allreduce):
    assert_right_sums(pair, allreduce)


def test_allreduce_on_four(guests, allreduce):
    assert_right_sums(guests, allreduce)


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
