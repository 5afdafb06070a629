# SPDX-License-Identifier: GPL-2.0
"""What cxvm does with its command line."""
import argparse
import os
import re
import shutil
import signal
import sys
from pathlib import Path

from . import build, host_build, mpi, rdma_net, relay, session
from .cache import progress
from .cluster import MEETING_DIR, Cluster
from .errors import CommandTimeout, CxvmError
from .options import DEFAULT_CARD, make_parser
from .spec import DRIVERS, PROFILES, Card, Node, card_names

TIMED_OUT = 124
OWN_FAILURE = 125
ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)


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
    cards = [Card(name, options.set, options.functions, options.vfs)
             for name in names]
    packages = options.package + (["opensm"] if options.rdma_net else [])
    return Node(cards, driver, options.distro, options.debug_kernel,
                options.iommu, options.fabric_nic,
                options.cpus or (2 if options.nodes == 1 else 1),
                options.memory, install_driver=driver != "stock",
                packages=packages, shares=options.share)


def _environment(settings: list[str]) -> dict[str, str]:
    env = {}
    for setting in settings:
        name, given, value = setting.partition("=")
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise CxvmError(f"--env: '{name}' is not a variable's name")
        if given or name in os.environ:
            env[name] = value if given else os.environ[name]
        else:
            progress(f"note: {name} is not set, so the command lacks it too")
    return env


def _equip(cluster: Cluster, cxctl: Path) -> None:
    """Gives the guests what a user expects of them and tests do not."""
    shutil.copy(cxctl, cluster.meeting_dir)
    shutil.copytree(PROFILES, cluster.meeting_dir / "cards",
                    copy_function=shutil.copyfile)
    for guest in cluster.guests:
        guest.run(["ln", "-s", f"{MEETING_DIR}/cxctl", "/usr/local/bin"])
        guest.raise_links()
        relay.serve(guest, cluster.emulator)


def _build(options: argparse.Namespace, argv: list[str]) -> int:
    node = Node([], distro=options.distro, packages=options.package,
                shares=options.share)
    return host_build.run(node, argv or ["bash"], _environment(options.env),
                          options.timeout)


def _boot(options: argparse.Namespace, argv: list[str]) -> int:
    nodes = [_node(options, number) for number in range(options.nodes)]
    env = _environment(options.env)
    # A mistake is better named before minutes of set-up than after.
    nodes[0].resolved_shares()
    if (options.on or 0) >= options.nodes:
        raise CxvmError(f"--on names node {options.on}, but the last node is "
                        f"{options.nodes - 1}; see --nodes")
    if options.tty and not os.isatty(0):
        raise CxvmError("--tty: standard input is not a terminal")
    chosen = (range(options.nodes) if argv and options.on is None
              else [options.on or 0])
    with Cluster(nodes, options.wait_for_sm, options.fault, options.trace,
                 options.fields, options.capture) as cluster:
        for note in cluster.emulator.notes():
            progress(note)
        _equip(cluster, build.cxctl(options.distro, f"{MEETING_DIR}/cards"))
        if options.rdma_net:
            rdma_net.set_up(cluster.guests)
        env = mpi.prepare(cluster.guests, options.rdma_net) | env
        work = session.Session(cluster.guests, env, options.prefix)
        for fault in options.command_fault:
            cluster.emulator.fault(fault)
        return work.run(chosen, argv or ["bash"], options.timeout,
                        options.tty or not argv and os.isatty(0))


def _end(number: int, _: object) -> None:
    """As an exception, a signal still removes the guests and their files. A
    second one, as a closing terminal sends, must not cut that short."""
    for ending in ENDING_SIGNALS:
        signal.signal(ending, signal.SIG_IGN)
    sys.exit(128 + number)


def main(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = make_parser().parse_args(arguments[:split])
    for ending in ENDING_SIGNALS:
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, _end)
    try:
        if options.list_cards:
            os.write(1, "\n".join([*card_names(), ""]).encode())
            return 0
        run = _build if options.build else _boot
        return run(options, arguments[split + 1:])
    except (CxvmError, OSError) as error:
        progress(str(error))
        return TIMED_OUT if isinstance(error, CommandTimeout) else OWN_FAILURE
