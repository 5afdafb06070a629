# SPDX-License-Identifier: GPL-2.0
"""The netdev of each Ethernet card, against a card in another guest."""
import json

import pytest

from lib.guest import ethernet, roce, shell
from lib.guest.capture import tshark
from lib.guest.ethernet import GUESTS, NETWORKS, fields
from lib.guest.workloads import DRIVERS, until

PHYSICAL = [card for card in roce.CARDS if card != "cx5-vf"]
# As the real cards reported them: the firmware, and the speed in Mb/s.
REPORTED = {"cx3pro-eth": ("2.42.5000", 40000),
            "cx4lx-eth": ("14.27.1016", 10000),
            "cx6dx-eth": ("22.36.1010", 100000),
            "cx5-vf": ("16.31.1014", 10000)}

each_card = pytest.mark.parametrize("card", roce.CARDS)
each_physical_card = pytest.mark.parametrize("card", PHYSICAL)


@pytest.fixture(scope="module", params=DRIVERS)
def network(request, tmp_path_factory):
    capture = tmp_path_factory.mktemp("ethernet") / "fabric.pcap"
    with ethernet.connected(request.param, capture) as network:
        yield network


@each_card
@pytest.mark.parametrize("kind", NETWORKS)
def test_ping_and_tcp(network, card, kind):
    network[card].ping(kind)
    network[card].send_stream(kind)


@each_card
def test_checksums_are_offloaded(network, card):
    features = fields(network[card].run("ethtool -k $dev"))
    assert features["rx-checksumming"].startswith("on")
    assert features["tx-checksumming"].startswith("on")


@pytest.mark.parametrize("card", GUESTS[0])
def test_the_card_segments_and_spreads_flows(request, network, card):
    end, flows = network[card], 64
    before = fields(end.run("ethtool -S $dev"))
    end.peer.run(f"for tcp in $(seq {flows}); do "
                 f"! : 2>/dev/null </dev/tcp/{end.address()}/$tcp; done")
    spread = fields(end.run("ethtool -S $dev"))
    for ring in "rx0_packets", "rx1_packets":
        assert int(spread[ring]) - int(before[ring]) >= flows // 8

    end.send_stream()
    [segmented] = {"tso_packets", "tx_tso_packets"} & before.keys()

    def has_risen():
        return int(end.shown("-S")[segmented]) > int(before[segmented])

    # Stock's mlx4 adds this one up only four times a second.
    if request.node.callspec.params["network"] == "stock":
        shell.until(has_risen)
    assert has_risen()


@pytest.mark.parametrize("card", GUESTS[0])
def test_jumbo_frames(network, card):
    end = network[card]
    change = ("ip link set $dev mtu {}; " + until("grep -q 1 $net/carrier"))
    with end.changed(change.format(9000), change.format(1500)), \
            end.peer.changed(change.format(9000), change.format(1500)):
        end.ping(mtu=9000)
        end.send_stream()
        end.peer.send_stream("ipv6")
    end.ping()


@each_card
def test_a_new_mac_replaces_the_old(network, card):
    end = network[card]
    old = end.run("cat $net/address").strip()
    # The switch would send another card's address to where it last saw it.
    new = f"02:00:00:00:01:{end.host:02x}"
    with end.changed(f"ip link set $dev address {new}",
                     f"ip link set $dev address {old}"):
        assert (end.hears(new), end.hears(old)) == (True, False)
    end.peer.run("ip neighbour flush dev $dev")
    end.ping()


@each_card
def test_multicast_lists_and_all_multicast(network, card):
    end, group, other = network[card], "01:00:5e:01:02:03", "01:00:5e:04:05:06"
    with end.changed(f"ip maddress add {group} dev $dev",
                     f"ip maddress delete {group} dev $dev"):
        assert (end.hears(group), end.hears(other)) == (True, False)
    with end.changed("ip link set $dev allmulticast on",
                     "ip link set $dev allmulticast off"):
        assert end.hears(other)
    assert not end.hears(group)


@each_physical_card
def test_promiscuous_mode(network, card):
    end, stranger = network[card], "02:00:00:00:0f:0f"
    with end.changed("ip link set $dev promisc on",
                     "ip link set $dev promisc off"):
        assert end.hears(stranger)
        end.ping()
    assert not end.hears(stranger)


@each_card
def test_carrier_follows_the_cable(network, card):
    end = network[card]
    for cable, carrier, state in ("down", 0, "DOWN"), ("up", 1, "ACTIVE"):
        network.control(f"link {end.card_number} 1 {cable}")
        end.run(until(f"grep -q {carrier} $net/carrier && "
                      f"grep -q {state} $port/state"))
    end.ping()


@each_card
def test_statistics_match_the_traffic(network, card):
    end, strays = network[card], 15
    end.ping()
    before = end.statistics()
    end.run(f"ping -q -f -c 100 -s 958 {end.peer.address()}")
    after = end.statistics()
    for way in "rx", "tx":
        grown = {name: after[way][name] - before[way][name]
                 for name in ("packets", "bytes", "errors")}
        assert 100 <= grown["packets"] <= 100 + strays
        assert 100 * 1000 <= grown["bytes"] <= 100 * 1004 + 200 * strays
        assert grown["errors"] == 0

    # The card's own counters are read now and then, and have seen as much.
    end.run(until("ethtool -S $dev | grep -E 'bytes.*: [0-9]{6}'"))


@each_card
def test_ethtool_describes_the_card_and_its_link(network, card):
    end, (firmware, speed) = network[card], REPORTED[card]
    driver = fields(end.run("ethtool -i $dev"))
    assert driver["firmware-version"].split()[0] == firmware
    assert driver["bus-info"] == f"0000:0{end.card_number % 2 + 1}:00.0"

    link = fields(end.run("ethtool $dev"))
    assert (link["Speed"], link["Duplex"], link["Link detected"]) == (
        f"{speed}Mb/s", "Full", "yes")
    assert end.run("cat $port/rate").startswith(f"{speed // 1000} Gb/sec")


@each_physical_card
def test_ethtool_reads_the_cable(network, card):
    module = fields(network[card].run("ethtool -m $dev"))
    assert (module["Vendor name"], module["Vendor PN"]) == (
        "cxemu", "COPPER-1M")


@each_physical_card
def test_pause_is_set_and_read_back(network, card):
    for rx, tx in ("off", "on"), ("on", "off"), ("on", "on"):
        shown = fields(network[card].run(
            f"ethtool -A $dev rx {rx} tx {tx}; ethtool -a $dev"))
        assert (shown["RX"], shown["TX"]) == (rx, tx)


def dcb(end, what):
    return json.loads(end.run(f"dcb -j {what} dev $dev"))


@each_physical_card
def test_pfc_is_set_and_read_back(network, card):
    end = network[card]
    with end.changed("dcb pfc set dev $dev prio-pfc all:off 3:on 5:on",
                     "dcb pfc set dev $dev prio-pfc all:off"):
        assert dcb(end, "pfc show")["prio_pfc"] == [
            priority in (3, 5) for priority in range(8)]
        end.ping()
    assert not any(dcb(end, "pfc show")["prio_pfc"])


@each_physical_card
def test_ets_is_set_and_read_back(network, card):
    end = network[card]
    end.run("dcb ets set dev $dev tc-tsa all:strict 0:ets 1:ets "
            "tc-bw all:0 0:30 1:70 prio-tc all:0 3:1 6:2")
    ets = dcb(end, "ets show")
    assert ets["prio_tc"] == [0, 0, 0, 1, 0, 0, 2, 0]
    assert ets["tc_bw"][:2] == [30, 70]
    assert ets["tc_tsa"][:3] == ["ets", "ets", "strict"]
    end.ping()


def test_dscp_is_trusted_on_request(network):
    end = network["cx6dx-eth"]
    with end.changed("dcb app add dev $dev dscp-prio 26:3",
                     "dcb app flush dev $dev dscp-prio"):
        [entry] = dcb(end, "-N app show")["dscp_prio"]
        assert entry[:2] == [26, 3]
        end.ping()


@pytest.mark.parametrize("card", ["cx4lx-eth", "cx6dx-eth"])
def test_congestion_counters_are_there(network, card):
    """The fabric is never congested."""
    assert network[card].run(
        "cd $port/hw_counters; cat rp_cnp_handled rp_cnp_ignored np_cnp_sent "
        "np_ecn_marked_roce_packets").split() == ["0"] * 4


def test_every_frame_on_the_wire_is_sound(network):
    for card in roce.CARDS:
        network[card].send_stream("vlan", size=1 << 16)
    network.control("status")
    sound = f"vlan.id == {roce.VLAN_ID} && tcp.checksum.status == 1"
    assert len(set(tshark(network.capture, sound, "ip.src"))) == 4
    # Random payloads are taken for other protocols, so TCP's are left out.
    assert tshark(network.capture,
                  "(_ws.malformed && !tcp) || ip.checksum.status == 0 || "
                  "tcp.checksum.status == 0 || udp.checksum.status == 0") == []
