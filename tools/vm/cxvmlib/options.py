# SPDX-License-Identifier: GPL-2.0
"""cxvm's options."""
import argparse
from collections.abc import Callable
from pathlib import Path

from .kernel import DEFAULT_DISTRO
from .spec import DRIVERS, MAX_NODES, MAX_VFS
from .tree import DISTROS

DEFAULT_CARD = "cx5-ib"


def _between(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(
                f"{text} is not between {low} and {high}")
        return int(text)

    return number


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cxvm", usage="%(prog)s [options] [-- COMMAND ...]",
        allow_abbrev=False,
        description="Boots guests with emulated ConnectX cards and runs "
        "COMMAND, or a shell, in the current directory.",
        epilog="Exits with COMMAND's status; with 124 if it timed out; or "
        "with 125 if set-up failed, a guest hung, its kernel reported a fault "
        "or the emulator objected.")
    _add_guest_options(parser.add_argument_group("cards and guests"))
    _add_command_options(parser.add_argument_group("the command"))
    _add_emulator_options(parser.add_argument_group("the emulator"))
    return parser


def _add_guest_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--card", action="append", default=[], metavar="NAME|FILE[@N]",
        help=f"a card for each node, or for node N; repeatable "
        f"(default: {DEFAULT_CARD})")
    add("--list-cards", action="store_true", help="print the cards' names")
    add("--set", action="append", default=[], metavar="KEY=VALUE",
        help="override a value in every card's profile; repeatable")
    add("--functions", type=_between(1, 2), default=1, metavar="N",
        help="PCI functions of every card, on one mlx5 chip (default: 1)")
    add("--vfs", type=_between(0, MAX_VFS), default=0, metavar="N",
        help="virtual functions that every card can enable (default: 0)")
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
    add("--package", action="append", default=[], metavar="NAME",
        help="a further Debian package in the guests; repeatable")
    add("--rdma-net", action="store_true",
        help="give each RDMA port an address; guest N's first is rdmaN")


def _add_command_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--build", action="store_true",
        help="run COMMAND on the host, with the guests' compiler and "
        "libraries")
    add("--share", action="append", default=[], type=Path, metavar="DIR",
        help="share a further folder, at the same path; repeatable")
    add("--env", action="append", default=[], metavar="NAME[=VALUE]",
        help="set a variable, or pass the caller's on; repeatable")
    add("--on", type=_between(0, MAX_NODES - 1), metavar="N",
        help="run COMMAND on guest N alone, as mpirun wants")
    add("--tty", action="store_true",
        help="give COMMAND the terminal, as a debugger wants")
    add("--prefix", action="store_true",
        help="start each line of output with its guest's name")
    add("--timeout", type=_between(1, 1 << 24), metavar="SECONDS",
        help="fail, showing processes and stacks, if COMMAND takes longer")


def _add_emulator_options(group: argparse._ArgumentGroup) -> None:
    add = group.add_argument
    add("--wait-for-sm", action="store_true",
        help="leave InfiniBand ports in Init for a subnet manager")
    add("--fault", action="append", default=[], metavar="SPEC",
        help="make the emulator misbehave; repeatable")
    add("--command-fault", action="append", default=[], metavar="SPEC",
        help="likewise, but only from when COMMAND starts")
    add("--trace", type=Path, metavar="FILE",
        help="write one line per firmware command")
    add("--fields", type=Path, metavar="FILE",
        help="write each context and send WQE, field by field")
    add("--capture", type=Path, metavar="FILE",
        help="write the fabric's packets")
