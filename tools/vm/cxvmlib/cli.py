# SPDX-License-Identifier: GPL-2.0
"""cxvm's command line."""
import argparse
import os
import re
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from . import session
from .cluster import Cluster
from .errors import CxvmError
from .kernel import DEFAULT_DISTRO
from .spec import DRIVERS, MAX_NODES, Card, Node, card_names
from .tree import DISTROS

DEFAULT_CARD = "cx5-ib"
OWN_FAILURE = 125


def _between(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(
                f"{text} is not between {low} and {high}")
        return int(text)

    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cxvm", usage="%(prog)s [options] [-- COMMAND ...]",
        allow_abbrev=False,
        description="Boots guests with emulated ConnectX cards and runs "
        "COMMAND, or a shell, in the current directory.",
        epilog="Exits with COMMAND's status, or with 125 if set-up failed, a "
        "guest hung, its kernel reported a fault or the emulator objected.")
    add = parser.add_argument
    add("--card", action="append", default=[], metavar="NAME|FILE[@N]",
        help=f"a card for each node, or for node N; repeatable "
        f"(default: {DEFAULT_CARD})")
    add("--list-cards", action="store_true", help="print the cards' names")
    add("--set", action="append", default=[], metavar="KEY=VALUE",
        help="override a value in every card's profile; repeatable")
    add("--functions", type=_between(1, 2), default=1, metavar="N",
        help="PCI functions of every card, on one mlx5 chip (default: 1)")
    add("--driver", action="append", default=[],
        metavar=f"{'|'.join(DRIVERS)}[@N]",
        help="the driver to load first (default: connectx)")
    add("--distro", choices=DISTROS, default=DEFAULT_DISTRO,
        help="the guests' Debian release (default: %(default)s)")
    add("--debug-kernel", action="store_true",
        help="boot with KASAN, lockdep, kmemleak, fault injection and KUnit")
    add("--iommu", action="store_true", help="put the cards behind an IOMMU")
    add("--fabric-nic", action="store_true",
        help="give each guest a virtio NIC, fabric0, on the cards' Ethernet")
    add("--nodes", type=_between(1, MAX_NODES), default=1, metavar="N",
        help="guests on the fabric; each runs COMMAND, with CXVM_NODE set")
    add("--cpus", type=_between(1, 16), metavar="N",
        help="CPUs per guest (default: 2 for one guest, else 1)")
    add("--memory", type=_between(256, 1 << 20), default=1024, metavar="MIB",
        help="memory per guest (default: %(default)s)")
    add("--timeout", type=_between(1, 1 << 24), metavar="SECONDS",
        help="fail, showing the console, if COMMAND takes longer")
    add("--wait-for-sm", action="store_true",
        help="leave InfiniBand ports in Init for a subnet manager")
    add("--fault", action="append", default=[], metavar="SPEC",
        help="make the emulator misbehave; repeatable")
    add("--trace", type=Path, metavar="FILE",
        help="write one line per firmware command")
    add("--fields", type=Path, metavar="FILE",
        help="write each context and send WQE, field by field")
    add("--capture", type=Path, metavar="FILE",
        help="write the fabric's packets")
    return parser


def _for_node(values: list[str], number: int, count: int) -> list[str]:
    """Picks the values that apply to a node: VALUE, and VALUE@number."""
    picked = []
    for value in values:
        only = re.fullmatch(r"(.*)@([0-9]{1,9})", value)
        if only and int(only[2]) >= count:
            raise CxvmError(f"'{value}' names node {only[2]}, but the last "
                            f"node is {count - 1}; see --nodes")
        if not only or int(only[2]) == number:
            picked.append(only[1] if only else value)
    return picked


def _node(options: argparse.Namespace, number: int) -> Node:
    names = _for_node(options.card, number, options.nodes) or [DEFAULT_CARD]
    *_, driver = "connectx", *_for_node(options.driver, number, options.nodes)
    if driver not in DRIVERS:
        raise CxvmError(f"no driver is called '{driver}'; "
                        f"there are {', '.join(DRIVERS)}")
    if driver == "stock" and options.debug_kernel:
        raise CxvmError("the debug kernel has no stock driver")
    cards = [Card(name, options.set, options.functions) for name in names]
    return Node(cards, driver, options.distro, options.debug_kernel,
                options.iommu, options.fabric_nic,
                options.cpus or (2 if options.nodes == 1 else 1),
                options.memory, install_driver=driver != "stock")


def _run(options: argparse.Namespace, command: list[str]) -> int:
    nodes = [_node(options, number) for number in range(options.nodes)]
    with Cluster(nodes, options.wait_for_sm, options.fault, options.trace,
                 options.fields, options.capture) as cluster:
        for guest in cluster.guests:
            guest.raise_links()
        if command:
            return session.run_command(cluster.guests, command,
                                       options.timeout)
        if os.isatty(0):
            return session.run_shell(cluster.guests[0])
        return session.run_command(cluster.guests[:1], ["bash"],
                                   options.timeout)


def main(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = _parser().parse_args(arguments[:split])
    if options.list_cards:
        print(*card_names(), sep="\n")
        return 0
    # As an exception, termination still removes the guests and their files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return _run(options, arguments[split + 1:])
    except (CxvmError, OSError) as error:
        print(f"cxvm: {error}", file=sys.stderr)
        return OWN_FAILURE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
