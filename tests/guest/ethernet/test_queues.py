# SPDX-License-Identifier: GPL-2.0
"""A netdev's channels, rings, RSS, moderation and offloads."""
import json
import re
from pathlib import Path

import pytest

from lib.guest import ethernet
from lib.guest.function import Function
from lib.guest.workloads import DRIVERS, until

MLX4, MLX5 = CARDS = ethernet.GUESTS[0]
FLOWS = 64
KEY = ":".join(f"{37 * byte % 256:02x}" for byte in range(1, 41))
RINGS = "ethtool -G $dev rx {0} tx {0}"
FIXED = ("ethtool -C $dev adaptive-rx off rx-usecs 50 rx-frames 20 "
         "tx-usecs 70 tx-frames 30")
ADAPTIVE = "ethtool -C $dev adaptive-rx on"
OFFLOADS = {"tso": "tcp-segmentation-offload", "sg": "scatter-gather",
            "rxvlan": "rx-vlan-offload", "txvlan": "tx-vlan-offload",
            "rxhash": "receive-hashing", "gro": "generic-receive-offload"}

each_card = pytest.mark.parametrize("end", CARDS, indirect=True)
only_ours = pytest.mark.parametrize("network", ["connectx"], indirect=True)


@pytest.fixture(scope="module", params=DRIVERS)
def network(request):
    with ethernet.connected(request.param) as network:
        network.driver = request.param
        yield network


@pytest.fixture
def end(request, network):
    return network[request.param]


def channels(network, end, count):
    """mlx4_en counts the two directions apart."""
    if network.driver == "stock" and end is network[MLX4]:
        return f"ethtool -L $dev rx {count} tx {count}"
    return f"ethtool -L $dev combined {count}"


def carries_data(end, kind="ipv4"):
    end.run(until("grep -q 1 $net/carrier"))
    end.send_stream(kind, 1 << 18)
    end.peer.send_stream(kind, 1 << 18)


def channels_reached(end, kind="ipv4"):
    """Those that get a fair share of many TCP flows."""
    end.run(until("grep -q 1 $net/carrier"))
    end.peer.ping(kind)
    before = end.shown("-S")
    end.peer.run(f"for tcp in $(seq {FLOWS}); do ! : 2>/dev/null "
                 f"</dev/tcp/{end.address(kind)}/$tcp; done")
    return [int(name[2]) for name, count in end.shown("-S").items()
            if re.fullmatch(r"rx\d_packets", name)
            and int(count) - int(before[name]) >= FLOWS // 5]


def rss(end):
    [shown] = json.loads(end.run("ethtool --json -x $dev"))
    return (shown["rss-indirection-table"],
            ":".join(f"{byte:02x}" for byte in shown["rss-hash-key"]))


@each_card
@pytest.mark.parametrize("kind", ethernet.NETWORKS)
def test_flows_reach_each_channel(end, kind):
    assert channels_reached(end, kind) == [0, 1]


@each_card
def test_channels_come_and_go(network, end):
    with end.changed(channels(network, end, 1), channels(network, end, 2)):
        assert end.run("cd $net/queues; echo rx-*") == "rx-0\n"
        assert channels_reached(end) == [0]
        carries_data(end)
    assert channels_reached(end) == [0, 1]


@each_card
def test_rss_follows_its_table(end):
    with end.changed("ethtool -X $dev equal 1", "ethtool -X $dev default"):
        assert set(rss(end)[0]) == {0}
        assert channels_reached(end) == [0]
    assert channels_reached(end) == [0, 1]


def test_rss_table_may_be_uneven_on_mlx5(network):
    end = network[MLX5]
    with end.changed("ethtool -X $dev weight 0 1", "ethtool -X $dev default"):
        assert channels_reached(end) == [1]


@each_card
def test_rss_follows_its_key(end):
    """Under a key of zeros, every flow's hash is 0."""
    change = "ethtool -X $dev hfunc toeplitz hkey "
    with end.changed(change + ":".join(40 * ["00"]), change + KEY):
        assert channels_reached(end) == [0]
    assert rss(end)[1] == KEY
    assert channels_reached(end) == [0, 1]


@each_card
@pytest.mark.parametrize("entries", [256, 4096])
def test_rings_change_size(end, entries):
    with end.changed(RINGS.format(entries), RINGS.format(1024)):
        shown = end.shown("-g")
        assert (int(shown["RX"]), int(shown["TX"])) == (entries, entries)
        carries_data(end)


@pytest.mark.parametrize("network, end", [
    ("stock", MLX4), ("connectx", MLX4), ("connectx", MLX5)], indirect=True)
def test_moderation_is_set_and_read_back(end):
    """Stock mlx5 refuses on firmware without cq_period_mode_modify."""
    with end.changed(FIXED, ADAPTIVE):
        shown = end.shown("-c")
        assert shown["Adaptive RX"].startswith("off")
        assert [shown["rx-usecs"], shown["rx-frames"]] == ["50", "20"]
        carries_data(end)
    assert end.shown("-c")["Adaptive RX"].startswith("on")


@only_ours
@each_card
def test_moderation_adapts_to_traffic(network, end):
    def changes():
        card = network.control("status")["cards"][end.card_number]
        return card["command_counts"].get("MODIFY_CQ", 0)

    before = changes()
    end.run(f"ping -q -f -c 500 {end.peer.address()}")
    end.peer.send_stream(size=4 << 20)
    assert changes() > before


@each_card
@pytest.mark.parametrize("offload", OFFLOADS)
def test_data_is_the_same_without_an_offload(end, offload):
    assert end.shown("-k")[OFFLOADS[offload]] == "on"
    with end.changed(f"ethtool -K $dev {offload} off",
                     f"ethtool -K $dev {offload} on"):
        assert end.shown("-k")[OFFLOADS[offload]] == "off"
        carries_data(end, "vlan")


@only_ours
@each_card
def test_each_cpu_sends_on_its_own_channel(end):
    assert end.run("cat $net/queues/tx-[01]/xps_cpus").split() == ["1", "2"]
    for cpu in 0, 1:
        before = int(end.shown("-S")[f"tx{cpu}_packets"])
        end.run(f"taskset -c {cpu} ping -q -f -c 50 {end.peer.address()}")
        assert int(end.shown("-S")[f"tx{cpu}_packets"]) - before >= 50


@only_ours
@each_card
def test_interrupts_are_hinted_to_each_cpu(end):
    hints = end.run("for irq in $(ls $net/device/msi_irqs); do "
                    "cat /proc/irq/$irq/affinity_hint; done").split()
    assert [hint for hint in hints if hint != "0"] == ["1", "2"]


@only_ours
@each_card
def test_netlink_has_each_queues_packets(end):
    def shown():
        counts = end.shown("-S")
        return [int(counts[f"rx{queue}_packets"]) for queue in range(2)]

    assert channels_reached(end) == [0, 1]
    before = shown()
    script = Path(__file__).with_name("queue_stats.py").read_text()
    told = end.run(f"python3 - $dev <<'END'\n{script}END").split()
    for least, count, most in zip(before, told, shown(), strict=True):
        assert least <= int(count) <= most


@only_ours
@each_card
def test_a_stream_outlasts_every_change(end):
    stream = end.guest.start(
        "until [ -e /tmp/enough ]; do head -c 99999 /dev/urandom; done | "
        "tee >(cksum >&2) | socat -u - TCP-LISTEN:5002,reuseaddr; "
        "rm /tmp/enough")
    sink = end.peer.guest.start(
        f"socat -u TCP:{end.address()}:5002,retry=100,interval=0.1 - | cksum")
    flaps = end.run("cat $net/carrier_changes")
    end.run(f"""
        {until("ss -Htn state established sport 5002 | grep -q .")}
        ethtool -L $dev combined 1; {RINGS.format(128)}
        ip link set $dev mtu 9000; ethtool -L $dev combined 2
        ethtool -K $dev rxvlan off; {FIXED}; ethtool -K $dev rxvlan on
        ip link set $dev mtu 1500; {RINGS.format(1024)}; {ADAPTIVE}
        touch /tmp/enough""")
    assert (sink.wait(ethernet.PATIENCE).stdout
            == stream.wait(ethernet.PATIENCE).stderr)
    assert end.run("cat $net/carrier_changes") == flaps


@only_ours
@pytest.mark.parametrize("end, request_, cause", [
    (MLX4, "-X $dev weight 1 2", "spreads flows equally"),
    (MLX5, "-G $dev tx 8", "A ring has at least"),
    (MLX5, "-C $dev rx-usecs 4096", "at most 4095"),
    (MLX4, "-C $dev tx-frames 65536", "at most 4095"),
    (MLX5, "-X $dev hfunc xor", "not supported")], indirect=["end"])
def test_a_request_beyond_the_card_changes_nothing(end, request_, cause):
    settings = "for shown in l g c x; do ethtool -$shown $dev; done"
    before = end.run(settings)
    assert cause in end.run(f"! ethtool {request_} 2>&1; dmesg | tail -1")
    assert end.run(settings) == before


@only_ours
@each_card
def test_a_refused_change_leaves_the_old_queues(network, end):
    function, refused = Function(network.cluster, end.card_number), 0
    while True:
        function.fault(f"fail=any,nth={refused + 1}")
        said = end.run("ethtool -G $dev rx 256 2>/dev/null || echo no")
        function.fault("clear")
        if not said:
            break
        refused += 1
        assert end.shown("-g")["RX"] == "1024"
        end.ping()
    assert refused >= 8
    # A card that will not give back the old queues is reset.
    function.await_up()
    end.run(RINGS.format(1024))
    carries_data(end)


@only_ours
@each_card
def test_settings_outlast_a_reset(network, end):
    function = Function(network.cluster, end.card_number)
    settings = "for shown in l g c x k; do ethtool -$shown $dev; done"
    with end.changed(f"{RINGS.format(256)}; {FIXED}; ethtool -X $dev equal 1",
                     f"{RINGS.format(1024)}; {ADAPTIVE}; "
                     "ethtool -X $dev default"):
        before = end.run(settings)
        with function.recovering():
            function.fault("fatal")
        assert end.run(settings) == before
        assert channels_reached(end) == [0]


@only_ours
@each_card
def test_a_port_that_is_down_has_no_queues(network, end):
    function = Function(network.cluster, end.card_number)
    cqs = function.status()["objects"]["cq"]
    end.run("sysctl -q net.ipv6.conf.$dev.keep_addr_on_down=1")
    with end.changed("ip link set $dev down", "ip link set $dev up"):
        assert function.status()["objects"]["cq"] == cqs - 4
        end.run("ethtool -L $dev combined 1")
        assert function.status()["objects"]["cq"] == cqs - 4
    assert function.status()["objects"]["cq"] == cqs - 2
    end.run("ethtool -L $dev combined 2")
    carries_data(end)
