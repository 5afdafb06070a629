# SPDX-License-Identifier: GPL-2.0
"""An mlx4 physical function and its virtual ones, each under either driver."""
from contextlib import contextmanager

from cxvmlib import Card, Cluster, Node

from . import sriov, verbs
from .shell import Shell, until
from .station import Station, netdev_of

PAIRINGS = {f"{pf}_pf-{vf}_vf": (pf, vf) for pf, vf in sriov.PAIRINGS}
# Stock's virtual functions have RoCE v1 alone, whose GID comes first.
FIRST_GID = ["--gid-index", "0"]
ETHERNET_PEER = Card("cx3pro-eth", ["caps.roce_v2=0"])


class Physical(sriov.Physical):
    """`port` is the one through which its virtual functions are set."""
    MODULES = {"stock": "mlx4_core", "connectx": "connectx_core",
               "channel": "channel"}

    def __init__(self, cluster, programs, pairing, port):
        self.driver, vf_driver = pairing
        super().__init__(cluster, 0, programs, Shell(cluster.guests[0]),
                         vf_driver)
        self.port = port

    @property
    def netdev(self):
        return until(lambda: netdev_of(self.shell, self.path, self.port))

    def load(self, num_vfs):
        """Without `num_vfs`, ours takes the count from sriov_numvfs."""
        counts = num_vfs or len(self.vfs)
        self.shell(f"echo 0 >{self.path}/sriov_drivers_autoprobe")
        if self.driver == "stock":
            self.shell(f"modprobe mlx4_core num_vfs={counts} "
                       f"probe_vf={counts}")
        elif num_vfs:
            self.shell(f"modprobe connectx_core num_vfs={counts}")
        self.guest.load(self.driver)
        if self.driver == "connectx" and not num_vfs:
            self.await_up()
            self.enable(counts)
        until(lambda: all(vf.status()["online"] for vf in self.vfs))
        if self.vf_driver == "channel":
            self.shell("modprobe channel")
        else:
            self.guest.load(self.vf_driver)

    def station(self, kind=Station):
        assert self.netdev
        return kind(self.shell, self.path, 10, self.port, routed=True)

    def holdings(self):
        """All of the chip's that a virtual function could leave behind."""
        status = self.status()
        return {"objects": status["objects"], **status["addresses"],
                "gids": [port.get("gids") for port in status["ports"]],
                "books": self.driver == "connectx" and self.shell.read(
                    f"{self.debugfs}/vf_resources")}

    def assert_vfs_hold_nothing(self):
        for vf in self.vfs:
            vf.assert_holds_nothing()

    def detach_vfs(self):
        for vf in self.vfs:
            if not self.shell.attempt(f"[ -e {vf.path}/driver ]")[0]:
                vf.detach()


def await_netdev(vf, port):
    until(lambda: netdev_of(vf.shell, vf.path, port))


def station(vf, port=1, kind=Station):
    """Starts its driver, and gives `port` an address."""
    vf.attach()
    await_netdev(vf, port)
    return kind(vf.shell, vf, vf.index + 1, port, routed=True)


def rping(client, server):
    """In one guest, it would also pass if both ends took the same function."""
    def requests():
        return [each.vf.status()["requests"] for each in (client, server)
                if each.vf]

    before = requests()
    client.rping(server)
    assert all(now > then + 10 for then, now in zip(before, requests()))


def exchange(programs, requester, responder):
    sriov.exchange(programs, requester.end, responder.end, options=FIRST_GID)


@contextmanager
def hosting(pairing, card, programs, num_vfs=None, port=1, peer=ETHERNET_PEER,
            **options):
    """Yields the Physical, and the guest that has the card `peer`."""
    nodes = [Node([card], "none", install_driver="connectx" in pairing,
                  **options)]
    nodes += [verbs.node("stock", [peer])] if peer else []
    with Cluster(nodes) as cluster:
        pf = Physical(cluster, programs, pairing, port)
        pf.load(num_vfs)
        yield pf, cluster.guests[-1]
        pf.detach_vfs()
        pf.assert_vfs_hold_nothing()
        pf.shell(f"echo {pf.address} >{pf.path}/driver/unbind")
        pf.assert_holds_nothing()
