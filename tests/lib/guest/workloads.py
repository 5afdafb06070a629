# SPDX-License-Identifier: GPL-2.0
"""A managed subnet with IP on it, which most real RDMA programs need."""
from contextlib import contextmanager

from cxvmlib import Cluster, Node

from .debug import assert_no_leak

DRIVERS = ["stock", "connectx"]
# A guest of each family; tests run both ways to give each every role.
MIXED = ["cx3-ib", "cx5-ib"]
BOTH_WAYS = {"mlx4-to-mlx5": (0, 1), "mlx5-to-mlx4": (1, 0)}
PORT = "/sys/class/infiniband/*/ports/1"
NETWORK = "198.51.100"
TCP_PORT = 5001
MTUS = {"datagram": 2044, "connected": 65520}
CHILD_PKEY = 0x8123
CHILD = f"ib0.{CHILD_PKEY:x}"
CHILD_NETWORK = "203.0.113"
PARTITIONS = f"""Default=0x7fff, ipoib: ALL=full;
Child={CHILD_PKEY:#x}, ipoib: ALL=full;
"""


def nodes(cards, driver, **options):
    return [Node([card], driver, install_driver=driver != "stock", **options)
            for card in cards]


def on_each(guests, command, timeout=120):
    """Runs the command on all the guests at once."""
    return [job.wait(timeout).stdout
            for job in [guest.start(command) for guest in guests]]


def until(condition):
    """Waits without starting a process, which is dear in an emulated CPU."""
    return (f"exec 9<> <(:) && until {condition}; "
            "do read -rt 0.2 -u 9 || :; done")


def until_shows(path, text):
    return until(f"[[ $(<{path}) == *{text}* ]]")


def ip(guest, network=NETWORK):
    """The host number is the one that roce.py gives a guest's first card."""
    node = int(guest.address.rpartition(".")[2]) - 1
    return f"{network}.{16 * node + 1}"


def bytes_on_the_wire(cluster, guest):
    """What the guest's card has sent. The emulator answers at once, which a
    busy guest does not."""
    card = cluster.emulator.control("status")["cards"][
        cluster.guests.index(guest)]
    return card["ports"][0]["sent_bytes"]


def bytes_sent(guest):
    return 4 * int(guest.run(f"cat {PORT}/counters/port_xmit_data").stdout)


def bring_up(guests, interface, network):
    """The carrier comes on once the broadcast group is joined."""
    on_each(guests,
            f"ip address replace {network}.$((16 * CXVM_NODE + 1))/24 "
            f"dev {interface} && ip link set {interface} up && "
            + until_shows(f"/sys/class/net/{interface}/carrier", 1))


@contextmanager
def child_interfaces(guests):
    on_each(guests, f"ip link add link ib0 name {CHILD} type ipoib "
                    f"pkey {CHILD_PKEY:#x}")
    bring_up(guests, CHILD, CHILD_NETWORK)
    yield
    on_each(guests, f"ip link delete {CHILD}")


@contextmanager
def ip_subnet(members, **options):
    """Yields a cluster with OpenSM on the first guest, and ib0 up on all.
    At the end the drivers are unloaded, so that leaks can be judged."""
    with Cluster(members, wait_for_sm=True, **options) as cluster:
        guests = cluster.guests
        opensm = guests[0].start(
            f"echo '{PARTITIONS}' >/tmp/partitions && mkdir -p /tmp/osm && "
            "OSM_CACHE_DIR=/tmp/osm exec opensm -P /tmp/partitions "
            "-f /tmp/osm/log --dump_files_dir /tmp/osm -t 2000")
        on_each(guests, "modprobe ib_ipoib && "
                + until_shows(f"{PORT}/state", "ACTIVE"), timeout=300)
        bring_up(guests, "ib0", NETWORK)
        yield cluster
        on_each(guests, "rmmod ib_ipoib")
        opensm.kill()
        opensm.wait(check=False)
        on_each(guests, "cxvm-driver none")
        for guest in guests:
            if guest.node.debug_kernel:
                assert_no_leak(guest)


def set_mode(guests, mode):
    on_each(guests, f"ip link set ib0 down && echo {mode} "
                    ">/sys/class/net/ib0/mode && "
                    f"ip link set ib0 mtu {MTUS[mode]}")
    bring_up(guests, "ib0", NETWORK)


def assert_pings(source, address, mtu):
    """Unfragmented, and the 28 bytes of headers fill the MTU."""
    output = source.run(f"ping -c 3 -i 0.2 -w 60 -M do -s {mtu - 28} "
                        f"-p c0ffee {address}").stdout
    assert output.count(f"{mtu - 20} bytes from {address}") >= 3
    assert "wrong data" not in output


def assert_tcp_carries(source, target, size):
    sent_before = bytes_sent(source)
    sink = target.start(f"socat -u TCP-LISTEN:{TCP_PORT},reuseaddr,"
                        f"bind={ip(target)} - | cksum")
    target.wait_listening(TCP_PORT)
    sent = source.run(
        f"head -c {size} /dev/urandom >/tmp/stream && cksum </tmp/stream && "
        f"socat -u -b 65536 /tmp/stream TCP:{ip(target)}:{TCP_PORT}").stdout
    assert sink.wait().stdout == sent
    assert bytes_sent(source) - sent_before > size
