# SPDX-License-Identifier: GPL-2.0
"""The rows about work requests, from the kernel and from perftest."""
import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count
from typing import IO

from cxvmlib import Cluster, CxvmError, Guest, Node
from lib.compare import contexts

from .figures import Figure, times
from .rig import Cost, Rig
from .session import Session, interleave, side_by_side, values

# As kernel_bench.c has them.
KERNEL_VERBS = ("post_send", "poll_cq", "post_recv")
INSTRUCTION_SHARES = {"post_send": 0.75, "post_recv": 0.9}
KERNEL_BATCH = 16
FEW_MESSAGES, MESSAGES = 200, 1000
BULK_BYTES = 1 << 16
# For the card and for soft-RoCE; each takes a few seconds at most.
BULK_MESSAGES = (10000, 200)
# Lets soft-RoCE use packets of 4096 bytes, as the card does.
JUMBO_MTU = 4200
CALIBRATION_TRIES = 3
_tcp_ports = count(18600)


def _kernel_costs(rig: Rig, card: int) -> dict[str, float]:
    """Nanoseconds for each call."""
    lines = rig.guest.run(
        f"modprobe kernel_bench device={rig.device(card)} && "
        "cd /sys/module/kernel_bench/parameters && "
        f"cat {' '.join(KERNEL_VERBS)} && rmmod kernel_bench").stdout.split()
    return {verb: int(line) / KERNEL_BATCH
            for verb, line in zip(KERNEL_VERBS, lines, strict=True)}


def _kernel_figures(rig: Rig, rounds: int, key: str,
                    unit: str) -> Iterator[Figure]:
    costs = interleave(rounds, lambda card: _kernel_costs(rig, card))
    for verb in KERNEL_VERBS:
        share = INSTRUCTION_SHARES.get(verb, 1) if key == "instructions" else 1
        yield Figure(f"kernel.{verb}.{key}", f"Kernel {verb}", unit,
                     values(costs, lambda cost: cost[verb]),
                     times("<=", share))


def kernel(session: Session) -> Iterator[Figure]:
    yield from _kernel_figures(session.pair, 2 * session.rounds - 1, "time",
                               "ns")
    with side_by_side(session.node(2, 1, instruction_clock=True)) as (pair, _):
        yield from _kernel_figures(pair, 1, "instructions", "instructions")


def _perftest(client: Guest, server: Guest, *command: str) -> float:
    """Returns the average bandwidth in MB/s."""
    port = next(_tcp_ports)
    argv = [*command, "-F", "--report_gbits", "-p", str(port)]
    job = server.start(argv)
    server.wait_listening(port)
    address = "127.0.0.1" if server is client else server.address
    text = client.run([*argv, address], timeout=600).stdout
    job.wait()
    row = re.findall(r"^ *\d+ +\d+ +[\d.]+ +([\d.]+)", text, re.MULTILINE)
    return float(row[0]) * 1e3 / 8


def _bandwidth(client: Guest, server: Guest, *command: str) -> float:
    """perftest prints 0 if a busy host spoilt the calibration of its clock."""
    for _ in range(CALIBRATION_TRIES):
        if rate := _perftest(client, server, *command):
            return rate
    raise CxvmError("the host is too busy for perftest to keep time")


Wqes = Counter[object]


def _requests(rig: Rig, card: int, fields: IO[str], program: str,
              messages: int) -> tuple[int, Wqes]:
    """Returns the MMIO writes and the WQEs of a run of perftest."""
    command = [program, "-d", rig.device(card), "-s", "64",
               "-n", str(messages)]
    before = rig.status(card)
    _perftest(rig.guest, rig.guest, *command)
    cost = Cost.between(before, rig.status(card))
    return cost.counters["mmio_writes"], Counter(
        contexts.normalise(record) for record in map(json.loads, fields)
        if record["card"] == card and record["name"].startswith("rc/"))


def _extra_requests(run: Callable[[int], tuple[int, Wqes]]
                    ) -> tuple[float, Wqes]:
    """Subtracts a short run from a long one, to leave out the set-up."""
    # The first run also makes what a driver keeps for later processes.
    _, short, long = map(run, (FEW_MESSAGES, FEW_MESSAGES,
                               FEW_MESSAGES + MESSAGES))
    wqes = long[1] - short[1]
    if wqes.total() < MESSAGES:
        raise CxvmError(f"{MESSAGES} messages made only {wqes.total()} WQEs")
    return round((long[0] - short[0]) / MESSAGES, 1), wqes


def perftest(session: Session) -> Iterator[Figure]:
    with tempfile.NamedTemporaryFile("r") as fields, \
            side_by_side(session.node(2), fields=fields.name) as (pair, _):
        for program in "ib_write_bw", "ib_send_bw":
            (ours, stock), = interleave(1, lambda card: _extra_requests(
                lambda messages: _requests(pair, card, fields, program,
                                           messages)))
            yield Figure(f"perftest.{program}.doorbells",
                         f"{program}, for each message", "MMIO writes",
                         [(ours[0], stock[0])], times("=", 1))
            yield Figure(f"perftest.{program}.wqes",
                         f"{program}, WQEs the same as stock's", "WQEs",
                         [((ours[1] & stock[1]).total(), stock[1].total())],
                         times("=", 1))


def throughput(session: Session) -> Iterator[Figure]:
    with Cluster([Node([session.card], distro=session.distro)] * 2) as cluster:
        client, server = cluster.guests
        family = cluster.emulator.control("status")["cards"][0]["family"]
        for guest in cluster.guests:
            guest.run(f"ip link set mgmt0 mtu {JUMBO_MTU} && "
                      "modprobe rdma_rxe && "
                      "rdma link add rxe0 type rxe netdev mgmt0")
        rates = interleave(session.rounds, lambda side: _bandwidth(
            client, server, "ib_write_bw", "-s", str(BULK_BYTES),
            "-d", (f"{family}_0", "rxe0")[side],
            "-n", str(BULK_MESSAGES[side])))
    yield Figure("throughput", "ib_write_bw at 64KiB between guests", "MB/s",
                 rates, times(">=", 10), against="soft-RoCE")
