# SPDX-License-Identifier: GPL-2.0
"""The connection manager, NVMe and MPI over RoCE v2."""
import pytest

from cxvmlib import Cluster
from lib.guest import cm, mpi, nvme, roce, verbs, workloads

PAIRS = ["cx3pro-eth+cx6dx-eth", "cx4lx-eth+cx5-vf"]
WAYS = {"forth": (0, 1), "back": (1, 0)}


@pytest.fixture(scope="module", params=[
    pytest.param((driver, pair), id=f"{driver}-{pair}")
    for driver in verbs.DRIVERS for pair in PAIRS])
def cluster(request):
    driver, pair = request.param
    with Cluster(workloads.nodes(pair.split("+"), driver)) as cluster:
        yield cluster
        workloads.on_each(cluster.guests, "cxvm-driver none")


@pytest.fixture(scope="module")
def ports(cluster):
    return [port for guest in cluster.guests
            for port in roce.bring_up(guest).values()]


@pytest.mark.parametrize("network", roce.NETWORKS)
def test_rping(ports, network):
    for client, server in ports, reversed(ports):
        server.gid_index(network)
        cm.rping(client.guest, server.guest, server.address(network))


def test_ipv4_multicast(ports):
    for sender, receiver in ports, reversed(ports):
        cm.mckey(sender, receiver, "233.252.0.1")


@pytest.mark.parametrize("way", WAYS)
def test_nvme_across_a_pulled_link(cluster, ports, way):
    nvme.verify_across_pulled_link(cluster, WAYS[way], mib=32)


def test_allreduce(cluster, ports):
    # UCX filters datagrams by their GID, and takes its length from the packet
    # type that mlx5 reports in place of an SL. On mlx4 it drops all of IPv4.
    with_mlx4 = any(port.family == "mlx4" for port in ports)
    mpi.assert_right_sums(cluster, cluster.guests,
                          ["UCX_UD_ETH_DGID_CHECK=n"] if with_mlx4 else [])
