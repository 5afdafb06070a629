# SPDX-License-Identifier: GPL-2.0
"""The benchmark's command line."""
import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from cxvmlib import CxvmError, card_names, kernel
from cxvmlib.cache import BUILD
from cxvmlib.tree import DISTROS

from . import (datapath, each, ethernet, operations, paging, protocols,
               report, scale, sriov, startup, verbs)
from .figures import Figure
from .session import Session

ROWS: dict[str, Callable[[Session], Iterator[Figure]]] = {
    "probe": startup.probe,
    "start": startup.start,
    "start16": startup.start_many,
    "memory": startup.idle_memory,
    "size": startup.module_size,
    "verbs": verbs.commands,
    "each": each.each,
    "register": verbs.register,
    "connect": verbs.connect,
    "exit": verbs.leave,
    "kernel": datapath.kernel,
    "perftest": datapath.perftest,
    "paging": paging.paging,
    "signatures": paging.signatures,
    "scale": scale.scale,
    "throughput": datapath.throughput,
    "link": ethernet.link,
    "tcp": ethernet.tcp,
    "frames": ethernet.frames,
    "port": ethernet.port_memory,
    "protocols": protocols.protocols,
    "operations": operations.operations,
    "vfs": sriov.enable,
}
DEFAULT_CARDS = ["cx5-ib", "cx3-ib"]
MAX_ROUNDS = 100


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tests/bench/run",
        description="Measures connectx and the stock drivers side by side.")
    parser.add_argument("rows", nargs="*", metavar="ROW", type=str.lower,
                        help=f"{', '.join(ROWS)}; all by default")
    parser.add_argument(
        "--card", action="append", dest="cards", metavar="NAME",
        choices=[name for name in card_names() if name.endswith("-ib")],
        help=f"an InfiniBand card; repeatable [{', '.join(DEFAULT_CARDS)}]")
    parser.add_argument("--distro", choices=DISTROS, default="testing",
                        help="whose kernel, and so whose stock driver "
                             "[%(default)s]")
    parser.add_argument("--rounds", type=int, default=5, metavar="N",
                        help="how often times are taken [%(default)s]")
    parser.add_argument("--json", type=Path, default=BUILD / "bench.json",
                        metavar="FILE", help="[build/bench.json]")
    options = parser.parse_args(argv)
    for row in options.rows:
        if row not in ROWS:
            parser.error(f"no row is called '{row}'; there are "
                         f"{', '.join(ROWS)}")
    if not 1 <= options.rounds <= MAX_ROUNDS:
        parser.error(f"--rounds takes 1 to {MAX_ROUNDS}")
    return options


def _measure(options: argparse.Namespace, results: report.Results) -> None:
    for card in dict.fromkeys(options.cards or DEFAULT_CARDS):
        with Session(card, options.rounds, options.distro) as session:
            for row in dict.fromkeys(options.rows or ROWS):
                began = time.monotonic()
                results.setdefault(card, []).extend(ROWS[row](session))
                print(f"bench: {card} {row}: {time.monotonic() - began:.0f} s",
                      file=sys.stderr)


def _run(options: argparse.Namespace) -> None:
    """A run that fails or is interrupted still reports what it has."""
    release = kernel.find(options.distro).release
    results: report.Results = {}
    BUILD.mkdir(exist_ok=True)
    with open(options.json, "w") as file:
        try:
            _measure(options, results)
        finally:
            json.dump(report.document(results, release), file, indent=1)
            print(report.text(results))


def main() -> None:
    try:
        _run(parse(sys.argv[1:]))
    except (CxvmError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit("bench: interrupted")
