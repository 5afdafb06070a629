# SPDX-License-Identifier: GPL-2.0
"""A card that comes back from a reset with less than it had."""
import json
import re
from contextlib import contextmanager

import pytest

from cxvmlib import Card, Cluster, Node
from lib.guest import roce, verbs
from lib.guest.function import Function

CAME_BACK = "the card has come back "
# Each has one Ethernet port. mlx4's is its second, beside one of InfiniBand.
CARDS = {"mlx4": Card("cx3-vpi", ["caps.roce_v2=1"]), "mlx5": "cx6dx-eth"}
LESS = {
    "mlx4": ["port2.eth_mtu=4000", "port2.max_traffic_classes=2"],
    "mlx5": ["firmware.max_ethernet_mtu=4022", "caps.max_tc=2"]}
INFINIBAND = {"mlx4": ("port2.supported_types=1", "port2.supported_types=3"),
              "mlx5": ("caps.port_type=0", "caps.port_type=1")}


class Flashed(Function):
    def comes_back(self, *settings):
        """Returns the driver's lines."""
        self.flash(*settings)
        with self.recovering():
            self.fault("fatal")
        return "\n".join(self.log())

    def link(self, name):
        [link] = json.loads(self.shell(f"ip -j link show {name}"))
        return link

    def link_layers(self):
        return self.shell(f"cat {self.path}/infiniband/*/ports/*/link_layer"
                          ).split()

    def check_roce(self, port):
        roce.wait_for_state(port, "ACTIVE")
        port.gid_index("vlan")
        verbs.run_alone(self.programs, port, ["data/rc/write"])


@contextmanager
def running(programs, family):
    """Yields the function, and its Ethernet port with addresses."""
    with Cluster([Node([CARDS[family]])]) as cluster:
        guest = cluster.guests[0]
        [port] = roce.bring_up(guest, mtu=9000).values()
        yield Flashed(cluster, 0, programs), port
        guest.unload()


@pytest.mark.parametrize("family", CARDS)
def test_what_no_longer_fits_is_given_up(programs, family):
    with running(programs, family) as (card, port):
        dev = port.netdev
        card.shell(f"dcb pfc set dev {dev} prio-pfc all:off 3:on && "
                   f"dcb ets set dev {dev} prio-tc all:0 3:1 "
                   "tc-tsa all:strict 0:ets 2:ets tc-bw all:0 0:30 2:70")
        log = card.comes_back("caps.xrc=0", "caps.log_max_cq_sz=12",
                              *LESS[family])
        assert CAME_BACK + "without xrc" in log
        assert re.search(CAME_BACK + r"with a max_cq\w+ of 409[56], not", log)
        assert f"{dev}: its MTU falls from 9000 to 4000" in log
        assert f"{dev}: the card no longer takes its ETS setting" in log

        shown = card.shell("ibv_devinfo -v")
        assert re.search(r"max_cqe:\s+4095\n", shown) and "XRC" not in shown
        assert [card.link(name)["mtu"]
                for name in (dev, port.vlan_netdev)] == [4000, 4000]
        assert card.shell.attempt(f"ip link set {dev} mtu 4001")[0]
        assert "3:on" in card.shell(f"dcb pfc show dev {dev} prio-pfc")
        assert ":ets" not in card.shell(f"dcb ets show dev {dev} tc-tsa")
        card.check_roce(port)

        assert not re.search("come back|no longer|falls", card.comes_back())


def test_lost_offloads_are_turned_off(programs):
    with running(programs, "mlx5") as (card, port):
        dev = port.netdev
        card.shell(f"dcb app add dev {dev} dscp-prio 26:3 && "
                   f"dcb ets set dev {dev} prio-tc all:0 3:1")
        log = card.comes_back("caps.ethernet.csum_cap=0", "caps.ets=0",
                              "caps.qcam_reg=0")
        for loss in ("does checksums", "takes its ETS setting",
                     "takes its DSCP setting"):
            assert f"{dev}: the card no longer {loss}" in log
        assert "tx-checksumming: off" in card.shell(f"ethtool -k {dev}")
        assert "dscp" not in card.shell(f"dcb app show dev {dev}")
        card.check_roce(port)
        assert "no longer" not in card.comes_back()


@pytest.mark.parametrize("family", CARDS)
def test_an_ethernet_port_turns_to_infiniband_and_back(programs, family):
    with running(programs, family) as (card, port):
        there, back = INFINIBAND[family]
        if family == "mlx4":
            # The administrator's choice cannot hold either.
            card.shell(f"echo eth >{card.path}/mlx4_port2")
        log = card.comes_back(there)
        assert f"{CAME_BACK}with port {port.port} InfiniBand, not" in log
        assert card.children("net") == []
        assert card.link_layers() == port.port * ["InfiniBand"]
        card.move_data()

        card.comes_back(back)
        assert card.link_layers()[-1] == "Ethernet"
        card.check_roce(*roce.bring_up(card.guest).values())


def test_a_port_goes_and_returns(programs):
    with running(programs, "mlx4") as (card, port):
        log = card.comes_back("caps.num_ports=1")
        assert CAME_BACK + "with port 2 absent, not" in log
        assert (card.children("net"), card.link_layers()) == (
            [], ["InfiniBand"])
        assert len(card.shell("devlink port show").splitlines()) == 1
        for use in "echo eth >", "cat ":
            assert "No such device" in card.shell.attempt(
                f"{use}{card.path}/mlx4_port2")[1]
        card.move_data()

        card.comes_back("caps.num_ports=2")
        assert card.link_layers() == ["InfiniBand", "Ethernet"]
        card.check_roce(*roce.bring_up(card.guest).values())
