# SPDX-License-Identifier: GPL-2.0
"""A physical function and its virtual ones, each under either driver."""
import json
from contextlib import contextmanager
from itertools import product

from cxvmlib import Cluster, Node

from . import verbs
from .function import PCI, Function
from .shell import PATIENCE, Shell, until

# The drivers of the physical function and of the virtual ones.
PAIRINGS = [*product(verbs.DRIVERS, repeat=2)]
CASES = ["data/rc/send", "data/rc/write", "data/rc/read", "data/ud/send"]


class Virtual(Function):
    """It exists in the guest only while its physical function has it on."""

    def __init__(self, cluster, physical, status):
        super().__init__(cluster, physical.slot, physical.programs,
                         physical.shell)
        self.physical, self.index = physical, status["function"] - 1
        self.number, devfn = status["card"], status["devfn"]
        self.address = f"{physical.address[:8]}{devfn >> 3:02x}.{devfn & 7}"
        self.path = f"{PCI}/devices/{self.address}"
        self.debugfs = physical.debugfs.replace(physical.address, self.address)

    def attach(self):
        module = self.physical.MODULES[self.physical.vf_driver]
        self.shell(f"echo {module} >{self.path}/driver_override && "
                   f"echo {self.address} >{PCI}/drivers/{module}/bind")

    def detach(self):
        self.shell(f"echo {self.address} >{self.path}/driver/unbind")

    def set(self, *settings):
        for setting in settings:
            self.shell(f"ip link set {self.physical.netdev} vf {self.index} "
                       + setting)

    def identify(self, ethernet):
        """Gives it all that it needs to carry data."""
        ending = f"00:00:00:{self.number:02x}"
        if ethernet:
            self.set(f"mac 02:00:{ending} spoofchk on")
        else:
            self.set(f"node_guid 02:00:00:01:{ending}",
                     f"port_guid 02:00:00:02:{ending}", "state auto")

    def shown(self):
        """What `ip -s link` says of it."""
        [link] = json.loads(
            self.shell(f"ip -j -s link show {self.physical.netdev}"))
        return link["vfinfo_list"][self.index]

    def counters(self):
        """Such as rx_bytes and tx_dropped."""
        return {f"{way}_{name.removeprefix('tx_')}": value
                for way, counts in self.shown()["stats"].items()
                for name, value in counts.items()}


class Physical(Function):
    MODULES = {"stock": "mlx5_core", "connectx": "connectx_core"}

    def __init__(self, cluster, slot, programs, shell, vf_driver):
        super().__init__(cluster, slot, programs, shell)
        self.vf_driver = vf_driver
        self.vfs = [Virtual(cluster, self, card)
                    for card in self.emulator.control("status")["cards"]
                    if card.get("physical") == self.number]

    @property
    def netdev(self):
        (name,) = until(lambda: self.children("net"))
        return name

    def enable(self, count, autoprobe=False):
        self.shell(f"echo {autoprobe:d} >{self.path}/sriov_drivers_autoprobe "
                   f"&& echo {count} >{self.path}/sriov_numvfs")

    def disable(self):
        self.enable(0)

    @contextmanager
    def restarting(self, *running):
        """Ends once these virtual functions' drivers have started anew."""
        def starts(vf):
            return vf.status()["command_counts"]["INIT_HCA"]

        before = [starts(vf) for vf in running]
        yield
        for vf, count in zip(running, before):
            until(lambda: starts(vf) > count)

    def assert_vfs_hold_nothing(self):
        for vf in self.vfs:
            status = vf.status()
            assert not status["enabled"] and not status["vf_enable"], status
            vf.assert_holds_nothing()

    @contextmanager
    def unplugged(self):
        self.emulator.control(f"link {self.number} 1 down")
        try:
            yield
        finally:
            self.emulator.control(f"link {self.number} 1 up")


def await_state(function, state):
    """Of its RDMA port, whose device may be coming back from a failure."""
    until(lambda: state in function.shell.attempt(
        f"cat /dev/null {function.path}/infiniband/*/ports/1/state")[1])


def end_of(function):
    return verbs.End(function.guest, function.await_device())


def exchange(programs, requester, responder, cases=CASES, under=(),
             options=()):
    """Checked data between two verbs.Ends. A container's is started `under`
    a command that enters it."""
    options = ["--grh", "--ack-timeout", "18", *options]
    if requester.guest is not responder.guest:
        verbs.run_between(programs, requester, responder, cases, PATIENCE,
                          options)
        return
    verbs.judge(requester.guest.run(
        [*under, programs / "verbs-test", *options, "--device",
         requester.device, "--port", requester.port, "--peer-device",
         responder.device, "--peer-port", responder.port, *cases],
        PATIENCE, check=False), requester, responder)


@contextmanager
def hosting(pairing, cards, programs, peer=None, **options):
    """Yields {card name: Physical}, and the guest that has the card `peer`."""
    pf_driver, vf_driver = pairing
    nodes = [Node(cards, pf_driver, install_driver="connectx" in pairing,
                  **options)]
    nodes += [verbs.node("stock", [peer])] if peer else []
    with Cluster(nodes) as cluster:
        host = cluster.guests[0]
        if vf_driver != pf_driver:
            host.load(vf_driver)
        shell = Shell(host)
        functions = {
            card.name: Physical(cluster, slot, programs, shell, vf_driver)
            for slot, card in enumerate(cards)}
        yield functions, cluster.guests[-1]
        # With whatever virtual functions the tests have left enabled.
        for function in functions.values():
            shell(f"echo {function.address} >{function.path}/driver/unbind")
            function.assert_holds_nothing()
            function.assert_vfs_hold_nothing()
