# SPDX-License-Identifier: GPL-2.0
"""Two guests for the kernel's protocols, and proof that data went by RDMA."""
from contextlib import contextmanager

from cxvmlib import Cluster

from . import roce, workloads

CARDS = {"ib": workloads.MIXED, "roce": ["cx3pro-eth", "cx6dx-eth"]}


@contextmanager
def fabric(driver, link, **options):
    """Yields a cluster of an mlx4 guest and an mlx5 one, which reach each
    other at workloads.ip(). Leaks are judged at the end."""
    members = workloads.nodes(CARDS[link], driver, **options)
    if link == "ib":
        with workloads.ip_subnet(members) as cluster:
            yield cluster
        return
    with Cluster(members) as cluster:
        for guest in cluster.guests:
            roce.bring_up(guest)
        yield cluster
        workloads.on_each(cluster.guests, "cxvm-driver none")


def _ip_bytes_sent(guest):
    names, values = guest.run("grep IpExt /proc/net/netstat").stdout.split(
        "\n")[:2]
    return int(dict(zip(names.split(), values.split()))["OutOctets"])


@contextmanager
def sent_by_rdma(cluster, guest, size):
    """The guest's card sends that much, and its IP stack next to none of it.
    Most of these protocols would quietly make do with TCP."""
    wire = workloads.bytes_on_the_wire(cluster, guest)
    stack = _ip_bytes_sent(guest)
    yield
    assert workloads.bytes_on_the_wire(cluster, guest) - wire >= size
    assert _ip_bytes_sent(guest) - stack < size // 50, "it went by IP"
