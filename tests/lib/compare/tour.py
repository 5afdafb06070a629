# SPDX-License-Identifier: GPL-2.0
"""Takes a driver through fixed steps, and notes what it tells the card."""
import json
import re
import tempfile
from pathlib import Path

from cxvmlib import Card, Cluster, Node
from lib.guest import direct, roce
from lib.guest.modules import build_modules

from . import recordings

CARD_CANNOT = 77
KERNEL_TOUR = "tests/guest/kernel_tour"
# Each asks the switch, so that the special QPs have to send.
MAD_STEPS = {"qp0-directed": "smpquery -t 20000 -D nodeinfo 0,1",
             "qp0-routed": "smpquery -t 20000 nodeinfo 256",
             "qp1": "perfquery -t 20000 256 1"}
# Reading fails for an empty GID, and for what a card does not count.
QUERIES = """
    ibv_devinfo -v && devlink dev info && cd /sys/class/infiniband/* &&
    { grep -rs . node_desc hw_counters ports/1/{,hw_}counters ports/1/rate
      echo tour >node_desc; }"""
# With no address and no IPv6, a netdev sends only what a step tells it to.
SILENCE = ("sysctl net.ipv6.conf.default.{disable_ipv6=1,addr_gen_mode=1,"
           "accept_dad=0,router_solicitations=0}")
CARRIER = ("until grep -q 1 $net/carrier && grep -q up $net/operstate; "
           "do sleep 0.1; done")
NETDEV_STEPS = {
    "netdev-up": "ip link set $dev up; " + CARRIER,
    "netdev-send": r"printf '\2\0\0\0\0\2\2\0\0\0\0\1\x88\xb5%086d' | "
                   "socat -u - INTERFACE:$dev",
    "netdev-queries": "for what in '' -i -a -m -S -T; do ethtool $what $dev; "
                      "done; dcb pfc show dev $dev; dcb ets show dev $dev",
    "netdev-multicast": "ip maddress add 01:00:5e:01:02:03 dev $dev",
    "netdev-allmulti": "ip link set $dev allmulticast on",
    "netdev-promisc": "ip link set $dev promisc on",
    "netdev-filtered": "ip link set $dev promisc off allmulticast off",
    "netdev-mac": "ip link set $dev address 02:00:00:00:00:01",
    "netdev-mtu": "ip link set $dev mtu 4200",
    "netdev-pause": "ethtool -A $dev rx off tx on",
    "netdev-pfc": "dcb pfc set dev $dev prio-pfc all:off 3:on",
    "netdev-ets": "dcb ets set dev $dev tc-tsa all:strict 0:ets 1:ets "
                  "tc-bw all:0 0:30 1:70 prio-tc all:0 3:1 6:2",
    "netdev-maxrate": "dcb maxrate set dev $dev "
                      "tc-maxrate 1:2500000bps 2:30000000bps",
    "netdev-blink": "ethtool -p $dev 1",
}
MLX5_STEPS = {
    "netdev-dscp": "dcb app add dev $dev dscp-prio 26:3",
    "netdev-no-dscp": "dcb app flush dev $dev dscp-prio",
    "netdev-buffer": "dcb buffer set dev $dev buffer-size 0:65536 1:131072; "
                     "dcb buffer set dev $dev prio-buffer 3:1",
    "netdev-fec": "ethtool --set-fec $dev encoding rs; " + CARRIER,
}
# "CARD+vfs" takes these steps alone. No driver has the virtual functions.
WITH_VFS = "+vfs"
VF_SETTINGS = {
    "cx5-ib": ["node_guid 02:00:00:00:00:00:00:01",
               "port_guid 02:00:00:00:00:00:00:02", "state auto",
               "state enable"],
    "cx6dx-eth": ["mac 02:00:00:00:00:01", "spoofchk on", "vlan 100 qos 5",
                  "trust on", "state disable", "max_tx_rate 100",
                  "min_tx_rate 50"],
}


def _user_steps(guest, programs):
    tour = programs / "verbs-tour"
    steps = {step: [tour, step]
             for step in guest.run([tour, "--list"]).stdout.split()}
    if "mlx5" in guest.run("echo /sys/class/infiniband/*").stdout:
        cases = direct.programs() / "verbs-test"
        steps |= {name.removeprefix("tour/"): [cases, name] for name in
                  guest.run([cases, "--list", "tour"]).stdout.split()}
    return steps


def _kernel_steps():
    names = re.findall(r'\{ "([a-z-]+)", IB_QPT_',
                       Path(KERNEL_TOUR, "tour.c").read_text())
    assert names
    return {f"kernel-{name}": f"modprobe kernel_tour step={name} && "
            "read unable </sys/module/kernel_tour/parameters/unable && "
            "rmmod kernel_tour && "
            f"{{ [ $unable = N ] || exit {CARD_CANNOT}; }}"
            for name in names}


def _ethernet_steps(guest, card, programs):
    port = roce.ports(guest)[card]
    start = f"set -e; dev={port.netdev}; net=/sys/class/net/$dev; "
    steps = NETDEV_STEPS | (MLX5_STEPS if port.family == "mlx5" else {})
    # A driver would otherwise tune its CQs at times of its own choosing.
    for way in "rx", "tx":
        guest.run(f"ethtool -C {port.netdev} adaptive-{way} off", check=False)
    yield from ((step, start + line) for step, line in steps.items())
    guest.run(f"sysctl net.ipv6.conf.{port.netdev}.disable_ipv6=0")
    roce.bring_up(guest)
    yield "addresses", "true"
    yield from _user_steps(guest, programs).items()
    yield "queries", QUERIES
    yield "no-addresses", (
        f"{start} ip link delete {port.vlan_netdev}; "
        "sysctl net.ipv6.conf.$dev.disable_ipv6=1; ip address flush dev $dev")
    yield "netdev-down", f"{start} ip link set $dev down"
    # Stock would otherwise make all of an mlx4 port's queues afresh.
    yield "netdev-speed", f"{start} ethtool -s $dev speed 1000 autoneg off"


def _vf_steps(guest, card):
    guest.run("modprobe ib_ipoib")
    start = ("cd /sys/bus/pci/devices/0000:01:00.0; "
             "until dev=$(ls net); do sleep 0.1; done; ")
    if card in roce.CARDS:
        guest.run(start + "net=net/$dev; ethtool -C $dev adaptive-rx off "
                  f"adaptive-tx off; ip link set $dev up; {CARRIER}")
    yield "before-vfs", start + "echo 0 >sriov_drivers_autoprobe"
    yield "vfs-on", start + "echo 2 >sriov_numvfs"
    for setting in VF_SETTINGS[card]:
        yield ("vf-" + "-".join(re.findall("[a-z]+", setting)),
               f"{start} ip link set $dev vf 1 {setting}")
    yield "vf-stats", start + "ip -s link show $dev"
    yield "vfs-off", start + "echo 0 >sriov_numvfs"


def _steps(guest, card, driver, programs):
    """Yields each step's name and its command."""
    guest.run(SILENCE)
    yield "bring-up", ["cxvm-driver", driver]
    if card.endswith(WITH_VFS):
        yield from _vf_steps(guest, card.removesuffix(WITH_VFS))
    elif card in roce.CARDS:
        yield from _ethernet_steps(guest, card, programs)
    else:
        yield from (_user_steps(guest, programs) | _kernel_steps() | MAD_STEPS
                    | {"queries": QUERIES}).items()
    yield "teardown", ["cxvm-driver", "none"]


def _wait_until_quiet(cluster, file):
    """Filters, GIDs and stock's key cache are written by kernel threads."""
    size = None
    while cluster.emulator.control("status") and size != file.stat().st_size:
        size = file.stat().st_size
        cluster.guests[0].run(["sleep", "0.05"])


def _distinct_records(lines):
    """Keeps the last of each, without its object's number."""
    records = [json.dumps(json.loads(line) | {"id": 0}) for line in lines]
    return [*dict.fromkeys(reversed(records))][::-1]


def node(card, modules=()):
    """`modules` are a build of our driver; stock needs none."""
    name, with_vfs, _ = card.partition(WITH_VFS)
    return Node([Card(name, vfs=2 if with_vfs else 0)], "none",
                install_driver=False,
                extra_modules=[*build_modules(KERNEL_TOUR), *modules])


def record(card, programs, modules=(), last=None):
    """Returns {step: {"ran": bool, "fields": lines, "trace": lines}}, with
    the distinct lines of the emulator's two logs, in their order."""
    driver = "connectx" if modules else "stock"
    recorded = {}
    with tempfile.NamedTemporaryFile("r") as fields, \
            tempfile.NamedTemporaryFile("r") as trace, \
            Cluster([node(card, modules)], fields=fields.name,
                    trace=trace.name) as cluster:
        guest = cluster.guests[0]
        for step, command in _steps(guest, card, driver, programs):
            result = guest.run(command, timeout=300, check=False)
            assert result.status in (0, CARD_CANNOT), (step, result)
            _wait_until_quiet(cluster, Path(fields.name))
            recorded[step] = {
                "ran": not result.status, "trace": [*dict.fromkeys(trace)],
                "fields": _distinct_records(fields)}
            if step == last:
                break
    if card.endswith(WITH_VFS):
        del recorded["bring-up"], recorded["before-vfs"], recorded["teardown"]
    return recorded


def of_stock(card, programs):
    return recordings.stock(
        f"tour-{card}", [node(card)], lambda: record(card, programs),
        programs / "verbs-tour", direct.programs() / "verbs-test")
