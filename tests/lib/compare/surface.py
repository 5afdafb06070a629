# SPDX-License-Identifier: GPL-2.0
"""What programs and scripts can see of a driver: files, netlink and verbs."""
import json
import re

from cxvmlib import Card, Cluster, Node
from lib.guest import roce, verbs

# No profile has num_vhca_ports, which mstconfig can switch on.
CARDS = (Card("cx3-ib"), Card("cx3pro-eth"), Card("cx5-ib"),
         Card("cx6dx-eth", ["caps.num_vhca_ports=0/1"]))
# The RDMA core numbers these after the tables' sizes, or in order of arrival.
NUMBERED = re.compile(
    r"(?<=/gids/)\d+|(?<=/pkeys/)\d+|(?<=/ndevs/)\d+|(?<=/types/)\d+"
    r"|(?<=^msi_irqs/)\d+|(?<=/uverbs)\d+|(?<=/umad)\d+|(?<=/issm)\d+"
    r"|(?<=^infiniband/mlx._)\d+")
# Every device has power/, a netdev's files are a subject of their own, and an
# auxiliary device bears its driver's name. A PTP clock counts as one file.
LIST = (r"cd /sys/class/infiniband/{}/device && "
        r"find . -mindepth 1 \( -name power -o -name net "
        r"-o -name '*_core.*' \) -prune -o "
        r"\( -name ptp -printf '%P %m\n' -prune \) -o "
        r"! -type d -printf '%P %m\n'")


def node(driver):
    return verbs.node(driver, CARDS)


def files(end):
    """Returns {path below the PCI function: its mode}."""
    lines = end.guest.run(LIST.format(end.device)).stdout.splitlines()
    return {"file " + NUMBERED.sub("N", path): mode
            for path, mode in (line.rsplit(" ", 1) for line in lines)}


def netlink(end):
    """What `rdma dev` shows, less the name and number that the core picks."""
    [shown] = json.loads(
        end.guest.run(["rdma", "-j", "-d", "dev", "show", end.device]).stdout)
    shown |= dict.fromkeys(shown.pop("caps"), True)
    return {f"rdma dev {key}": value for key, value in shown.items()
            if key not in ("ifindex", "ifname")}


def answers(programs, end):
    lines = end.guest.run([programs / "verbs-answers", end.device, end.port],
                          timeout=300).stdout.splitlines()
    found = dict(line.rsplit(": ", 1) for line in lines)
    assert len(found) == len(lines), "two questions have one name"
    return found


def survey(programs, node: Node):
    """Returns {card name: {what was asked: the answer}}."""
    with Cluster([node]) as cluster:
        guest = cluster.guests[0]
        ends = verbs.ends(guest)
        roce.bring_up(guest)
        for end in ends.values():
            # A counter that cannot be read would stop node_exporter.
            guest.run(f"cd /sys/class/infiniband/{end.device} && "
                      "find . -path '*/hw_counters/*' -exec cat {} +")
        return {card: files(end) | netlink(end) | answers(programs, end)
                for card, end in ends.items()}
