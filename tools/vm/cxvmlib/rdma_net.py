# SPDX-License-Identifier: GPL-2.0
"""--rdma-net: an address and a name for every RDMA port of every guest.

A guest's Kth InfiniBand port is on 198.18.K.0/24 and its Kth Ethernet port on
198.19.K.0/24, so that a destination decides which port is used.
"""
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from .errors import CxvmError
from .guest import HELPER, Guest

INFINIBAND = "InfiniBand"
NETWORKS = {INFINIBAND: "198.18", "Ethernet": "198.19"}
# In PortInfo's capability mask. Virtual functions have it.
IS_SM_DISABLED = 1 << 10
READY_SECONDS = 120
LIST_PORTS = r"""
shopt -s nullglob
for port in /sys/bus/pci/devices/*/infiniband/*/ports/{?,??}; do
    read -r layer <$port/link_layer; read -r mask <$port/cap_mask
    read -r _ state <$port/phys_state; read -r gid <$port/gids/0
    netdev=
    if [[ $layer == InfiniBand ]]; then
        [[ -d /sys/module/ib_ipoib ]] || modprobe ib_ipoib || exit
        for net in $port/../../device/net/*; do
            read -r type <$net/type; read -r index <$net/dev_port
            [[ $type/$((index + 1)) != 32/${port##*/} ]] || netdev=${net##*/}
        done
    else
        read -r netdev <$port/gid_attrs/ndevs/0
    fi
    echo "$port,$layer,$mask,$state,$gid,$netdev"
done"""


@dataclass
class Port:
    guest: Guest
    name: str
    address: str
    netdev: str
    sysfs: str
    link_layer: str
    guid: str
    cabled: bool
    virtual: bool


def _ports(guest: Guest) -> list[Port]:
    ports: list[Port] = []
    seen: Counter[str] = Counter()
    for line in guest.run(LIST_PORTS).stdout.splitlines():
        sysfs, layer, mask, state, gid, netdev = line.split(",")
        name = f"rdma{guest.number}" + (f"-{len(ports)}" if ports else "")
        if not netdev:
            raise CxvmError(f"{guest.name}: {sysfs} has no netdev to address")
        ports.append(Port(
            guest, name, f"{NETWORKS[layer]}.{seen[layer]}.{guest.number + 1}",
            netdev, sysfs, layer, "0x" + gid.replace(":", "")[16:],
            cabled=state not in ("Polling", "Disabled"),
            virtual=bool(int(mask, 16) & IS_SM_DISABLED)))
        seen[layer] += 1
    if not ports:
        raise guest.machine.failure("--rdma-net found no RDMA port")
    return ports


def _start_manager(ports: list[Port]) -> None:
    """IPoIB and the connection manager ask it for groups and paths."""
    for port in ports:
        if port.virtual:
            raise CxvmError(
                f"--rdma-net cannot serve {port.name}, an InfiniBand virtual "
                "function: it needs paths with a GRH, and OpenSM gives none")
    # An emulated CPU answers more slowly than OpenSM expects.
    ports[0].guest.start(
        "mkdir /run/opensm && OSM_CACHE_DIR=/run/opensm exec opensm -t 2000 "
        f"-g {ports[0].guid} -f /run/opensm/log --dump_files_dir /run/opensm",
        env=HELPER)


def _configure(port: Port) -> str:
    # Ports share a switch, so each must answer only for its own address.
    return (f"echo 1 >/proc/sys/net/ipv4/conf/{port.netdev}/arp_ignore && "
            f"ip address add {port.address}/24 dev {port.netdev} && "
            f"ip link set {port.netdev} up")


def _wait_until_ready(port: Port) -> None:
    """IPoIB has a carrier once the manager has let it join its group. RoCE
    gets the GID of an address a little after the address."""
    ready = f"grep -qx up /sys/class/net/{port.netdev}/operstate"
    if port.link_layer != INFINIBAND:
        gid = "ffff:{:02x}{:02x}:{:02x}{:02x}".format(
            *map(int, port.address.split(".")))
        ready += f" && grep -qs {gid} {port.sysfs}/gids/?"
    if port.guest.run(f"until {ready}; do ((SECONDS < {READY_SECONDS})) || "
                      "exit; sleep 0.2; done", 2 * READY_SECONDS,
                      check=False).status:
        raise port.guest.machine.failure(
            f"{port.name}, on {port.netdev}, was not ready within "
            f"{READY_SECONDS} s")


def set_up(guests: Sequence[Guest]) -> list[Port]:
    """Returns once the connection manager works on each port with a cable."""
    for guest in guests:
        guest.raise_links()
    ports = [port for guest in guests for port in _ports(guest)]
    cabled = [port for port in ports if port.cabled]
    if managed := [port for port in cabled if port.link_layer == INFINIBAND]:
        _start_manager(managed)
    names = "".join(f"{port.address} {port.name}\n" for port in ports)
    for guest in guests:
        guest.run(" && ".join([
            f"printf '{names}' >>/etc/hosts",
            *(_configure(port) for port in ports if port.guest is guest)]))
    for port in cabled:
        _wait_until_ready(port)
    return ports
