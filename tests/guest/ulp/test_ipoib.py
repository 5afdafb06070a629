# SPDX-License-Identifier: GPL-2.0
"""IP over InfiniBand: the kernel's UD, RC, SRQ and multicast paths."""
import pytest

from lib.guest import workloads
from lib.guest.workloads import BOTH_WAYS, CHILD, CHILD_NETWORK, MTUS, ip

TCP_BYTES = 8 << 20


@pytest.fixture(scope="module", params=workloads.DRIVERS)
def guests(request):
    members = workloads.nodes(workloads.MIXED, request.param)
    with workloads.ip_subnet(members) as cluster:
        yield cluster.guests


@pytest.fixture(scope="module", params=MTUS)
def mtu(request, guests):
    workloads.set_mode(guests, request.param)
    return MTUS[request.param]


@pytest.mark.parametrize("way", BOTH_WAYS)
def test_ping_at_the_mtu(guests, mtu, way):
    source, target = (guests[number] for number in BOTH_WAYS[way])
    workloads.assert_pings(source, ip(target), mtu)


@pytest.mark.parametrize("way", BOTH_WAYS)
def test_tcp(guests, mtu, way):
    source, target = (guests[number] for number in BOTH_WAYS[way])
    workloads.assert_tcp_carries(source, target, TCP_BYTES)


def test_mlx4_offloads_checksums(guests):
    """Its mlx5 peer checks them in software. A packet that the card has not
    vouched for reaches the stack with ip_summed 0, for CHECKSUM_NONE."""
    mlx4, mlx5 = guests
    workloads.set_mode(guests, "datagram")
    assert "tx-checksum-ipv4: on" in mlx4.run("ethtool -k ib0").stdout
    event = "/sys/kernel/tracing/events/net/napi_gro_receive_entry"
    mlx4.run("mountpoint -q /sys/kernel/tracing || "
             "mount -t tracefs none /sys/kernel/tracing; "
             f"""echo 'name == "ib0" && len > 1000' >{event}/filter && """
             f"echo 1 >{event}/enable")
    workloads.assert_tcp_carries(mlx4, mlx5, 1 << 16)
    workloads.assert_tcp_carries(mlx5, mlx4, 1 << 16)
    seen = mlx4.run(f"echo 0 >{event}/enable; "
                    "grep -o 'ip_summed=.' /sys/kernel/tracing/trace").stdout
    assert set(seen.split()) == {"ip_summed=1"}


def test_child_partition(guests):
    with workloads.child_interfaces(guests):
        workloads.assert_pings(guests[0], ip(guests[1], CHILD_NETWORK), 2044)
        received = guests[1].run(
            f"cat /sys/class/net/{CHILD}/statistics/rx_bytes").stdout
        assert int(received) >= 2044
