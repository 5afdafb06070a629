# SPDX-License-Identifier: GPL-2.0
"""Guests for the tests of DC and DEVX: each has a card of three kinds."""
from contextlib import contextmanager

from cxvmlib import Cluster, build

from . import roce, verbs, workloads

CARDS = ("cx5-ib", "cx7-ib", "cx6dx-eth")
DRIVER_PAIRS = [("stock", "stock"), ("connectx", "connectx"),
                ("connectx", "stock")]


def programs():
    """The folder with the verbs-test of guest/direct."""
    return build.guest_programs("tests/guest/direct", "debian13",
                                "tests/guest/programs/lib",
                                "tests/guest/programs/runner")


class Rig:
    def __init__(self, cluster):
        self.cluster, self.guests = cluster, cluster.guests
        self._ends = [verbs.ends(guest) | roce.bring_up(guest)
                      for guest in self.guests]

    def ends(self, card):
        """That card's port in each guest."""
        return [ends[card] for ends in self._ends]

    def status(self, card, guest=0):
        return self.cluster.emulator.control("status")["cards"][
            guest * len(CARDS) + CARDS.index(card)]

    def count(self, card, command, guest=0):
        return self.status(card, guest)["command_counts"].get(command, 0)

    def sent(self, card, guest=0):
        return self.status(card, guest)["ports"][0]["sent_bytes"]


@contextmanager
def rig(drivers, **options):
    """At the end the drivers go, so that leaks are judged."""
    with Cluster([verbs.node(driver, CARDS, **options)
                  for driver in drivers]) as cluster:
        yield Rig(cluster)
        workloads.on_each(cluster.guests, "cxvm-driver none")


def ucx_settings(end, transport, devx):
    """Holds UCX to one port and transport, with queues that are quick to fill.
    `transport` is rc or dc, and `devx` is y or n."""
    # Its strong fence needs a key that it makes only through DEVX.
    fence = ["UCX_FENCE_MODE=weak"] if devx == "n" else []
    return [*fence, f"UCX_TLS={transport}_x,self",
            f"UCX_IB_MLX5_DEVX={devx}",
            f"UCX_NET_DEVICES={end.device}:{end.port}",
            "UCX_IB_RX_QUEUE_LEN=256", "UCX_IB_RX_BUFS_GROW=256",
            "UCX_IB_TX_BUFS_GROW=128", "UCX_WARN_UNUSED_ENV_VARS=n"]
