# SPDX-License-Identifier: GPL-2.0
"""A little of everything, under the debug kernel's checkers.

Other modules judge each feature closely, on Debian's kernel, which is five
times as quick. This one shows that none of them trips KASAN or lockdep.
"""
import json
import re

import pytest

from cxvmlib import Cluster, Node, kernel
from cxvmlib.cache import SOURCE
from lib.guest import roce, verbs
from lib.guest.debug import assert_no_leak
from lib.guest.modules import build_modules
from lib.guest.workloads import until

INFINIBAND = ["cx3-vpi", "cx5-ib"]
ETHERNET = ["cx3pro-eth", "cx6dx-eth"]
KERNEL_TOUR = "tests/guest/kernel_tour"
CASES = ["data/rc/read", "data/xrc/send", "data/srq/ud-send", "cq/resize",
         "atomic/rc/fetch-add", "event/established", "event/cq-overrun",
         "memory/rereg-pd", "memory/rereg-access", "memory/refusals",
         "memory/dmabuf", "multicast/members", "multicast/groups",
         "multicast/block-loopback", "path/migrate", "path/global-rc",
         "qp/bad-attributes", "qp/query", "qp/change-qkey", "qp/drain",
         "qp/send-queue-error", "qp/thread-domains", "srq/limit",
         "window/type2/local-invalidate"]
TCP_BYTES = 1 << 18


@pytest.fixture(scope="module")
def cluster():
    node = Node(ETHERNET + INFINIBAND, debug_kernel=True,
                extra_modules=build_modules(KERNEL_TOUR, kernel.DEBUG))
    with Cluster([node]) as cluster:
        yield cluster
        cluster.guests[0].unload()
        assert_no_leak(cluster.guests[0])


@pytest.fixture(scope="module")
def guest(cluster):
    return cluster.guests[0]


@pytest.fixture(scope="module")
def ports(guest):
    found = roce.ports(guest)
    roce.configure(guest, [found[card] for card in ETHERNET])
    return found


def shell(guest, script, **names):
    values = "".join(f"{name}={value}; " for name, value in names.items())
    return guest.run(f"set -e; {values}{script}", timeout=900).stdout


@pytest.mark.parametrize("card", INFINIBAND)
def test_verbs(programs, guest, card):
    verbs.run_alone(programs, verbs.ends(guest)[card], CASES, timeout=900)


@pytest.mark.parametrize("card", ETHERNET)
def test_roce(programs, ports, card):
    verbs.run_alone(programs, ports[card], ["roce", "multicast/loopback"],
                    timeout=900)


def test_kernel_verbs(guest):
    """Each step runs on every device, and the last one's result counts."""
    steps = re.findall(r'\{ "([a-z-]+)", IB_QPT_',
                       (SOURCE / KERNEL_TOUR / "tour.c").read_text())
    assert steps
    for step in steps:
        guest.run(f"modprobe kernel_tour step={step} && rmmod kernel_tour")


@pytest.mark.parametrize("card", INFINIBAND)
def test_management(guest, card):
    output = shell(guest, """
        smpquery $at -D portinfo 0
        smpquery $at -D nodeinfo 0,1
        perfquery $at -x
        perfquery $at 256 1
        """, at=f"'-C {verbs.ends(guest)[card].device} -P 1 -t 20000'")
    assert re.search(r"LinkState:\.*Active", output)
    assert re.search(r"NodeType:\.*Switch", output)
    assert output.count("PortXmitData") == 2


def test_every_file_reads(guest):
    output = shell(guest, """
        cd /sys/class/infiniband
        echo tour | tee */node_desc
        grep -rs . */{board_id,fw_ver,hca_type,hw_rev,node_desc} \\
            */ports/*/{rate,counters,hw_counters} || [ $? = 2 ]
        grep -rc . /sys/kernel/debug/connectx""")
    assert output.count("node_desc:tour") == len(guest.node.cards)
    assert output.count("/caps:") == len(guest.node.cards)


def test_tcp_between_the_families(guest, ports):
    """A link-local address makes the stack use the wire, not its loopback."""
    near, far = (ports[card].netdev for card in ETHERNET)
    output = shell(guest, f"""
        ip address add fe80::1/64 dev $near nodad
        ip address add fe80::2/64 dev $far nodad
        socat -T 60 TCP6-LISTEN:5001 PIPE &
        head -c {TCP_BYTES} /dev/urandom >/tmp/stream
        socat -t 60 -b 65536 - TCP6:[fe80::2%$near]:5001,retry=100 \\
            </tmp/stream | cmp - /tmp/stream
        cat /sys/class/net/{{$near,$far}}/statistics/rx_bytes
        """, near=near, far=far)
    assert min(map(int, output.split())) > TCP_BYTES


@pytest.mark.parametrize("card", ETHERNET)
def test_netdev_settings(guest, ports, card):
    output = shell(guest, """
        ip -batch - <<<"link set $dev mtu 9000 address 02:00:00:00:01:0$host
            maddress add 01:00:5e:01:02:03 dev $dev
            link set $dev promisc on allmulticast on
            link add link $dev name second$host up type vlan id 7
            link set second$host address 02:00:00:00:02:0$host
            link set $dev promisc off allmulticast off
            link delete second$host"
        ethtool -K $dev rx off rxvlan off || [ $? = 1 ]
        ethtool -A $dev rx off tx on
        for option in '' -a -i -m -S; do ethtool $option $dev; done
        dcb -b - <<<"pfc set dev $dev prio-pfc all:off 3:on
            ets set dev $dev prio-tc all:0 3:1
            ets set dev $dev tc-tsa all:strict 0:ets tc-bw all:0 0:100
            pfc show dev $dev
            ets show dev $dev
            dcbx show dev $dev"
        """, dev=ports[card].netdev, host=ports[card].host)
    for shown in (r"RX:\s+off", "Duplex: Full", "COPPER-1M", "2:off 3:on",
                  "prio-tc 0:0 1:0 2:0 3:1"):
        assert re.search(shown, output), shown


def test_dscp(guest, ports):
    assert "26:3" in shell(guest, """
        dcb -N -b - <<<"app add dev $dev dscp-prio 26:3
            app show dev $dev
            app flush dev $dev dscp-prio"
        """, dev=ports["cx6dx-eth"].netdev)


def test_cables(cluster, guest):
    states = "$(cat /sys/class/infiniband/*/ports/1/state)"
    for cable, unwanted in ("down", "ACTIVE"), ("up", "DOWN"):
        for number in range(len(guest.node.cards)):
            cluster.emulator.control(f"link {number} 1 {cable}")
        guest.run(until(f"[[ {states} != *{unwanted}* ]]"), timeout=300)


def test_devlink(guest):
    port = "pci/0000:03:00.0/2"
    # In a batch, devlink adds a line's port to the requests of later lines.
    shell(guest, """devlink -b - <<<"dev info
        dev param show
        port set $port type ib" """, port=port)
    shown = json.loads(guest.run(f"devlink -j port show {port}").stdout)
    assert shown["port"][port]["type"] == "ib"
