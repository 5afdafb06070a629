# SPDX-License-Identifier: GPL-2.0
"""A guest's cards, whose devices may go and come back."""
from contextlib import contextmanager

from cxvmlib import Cluster, Node
from lib.guest.debug import assert_no_leak
from lib.guest.function import Function

FAMILIES = ("mlx4", "mlx5")


@contextmanager
def slots_of(programs, cards, fields=None, **options):
    """At the end the driver goes, and may leave nothing on either side."""
    node = Node(cards, **{"debug_kernel": True} | options)
    with Cluster([node], fields=fields) as cluster:
        slots = [Function(cluster, n, programs) for n in range(len(cards))]
        for slot in slots:
            slot.note_end()
        yield slots
        cluster.guests[0].unload()
        assert not any(slot.status()["pages"] for slot in slots)
        if node.debug_kernel:
            assert_no_leak(cluster.guests[0])
