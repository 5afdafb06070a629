# SPDX-License-Identifier: GPL-2.0
"""The rows about a process's control verbs."""
import time
from collections.abc import Iterator
from typing import NamedTuple

from .figures import Figure, Target, times
from .rig import DRIVERS, Cost, Rig, rig
from .session import Session, command_figure, interleave, values

# Enough QPs that warming up leaves rdma-core with all its doorbell pages.
CALLS = 32
AS_STOCK = times("<=", 1)
# A size's name, its bytes, and how many registrations make a round.
REGIONS = [("4KiB", 1 << 12, 200), ("256KiB", 1 << 18, 200),
           ("16MiB", 1 << 24, 20), ("1GiB", 1 << 30, 1)]
POOLED_KEYS = 1000
# One for each round: either driver pools keys by the power of two.
POOLED_KIB = 24, 40, 72
PAUSE_SECONDS = 30
CONNECTIONS = 1000
ABANDONED = 100_000


class Verb(NamedTuple):
    title: str
    work: str
    subject: str
    target: Target
    # Calls of the verb for each object.
    steps: int = 1


VERBS = {
    "open_device": Verb("ibv_open_device", "create", "context",
                        Target("<=", 4)),
    "query_port": Verb("ibv_query_port", "query-port", "port",
                       Target("<=", 1)),
    "create_cq": Verb("ibv_create_cq", "create", "cq", AS_STOCK),
    "modify_cq": Verb("ibv_modify_cq, ibv_resize_cq", "modify", "cq",
                      AS_STOCK, 2),
    "create_qp": Verb("ibv_create_qp", "create", "qp", AS_STOCK),
    "modify_qp": Verb("ibv_modify_qp", "modify", "qp", AS_STOCK, 3),
}


def verb_cost(rig: Rig, card: int, verb: Verb) -> Cost:
    """Uses a verb on CALLS objects, after once doing so uncounted."""
    for _ in "warming up", "counting":
        if verb.work == "modify":
            rig.work("create", verb.subject, card, CALLS)
        cost = rig.work(verb.work, verb.subject, card, CALLS)
        if verb.work != "query-port":
            rig.work("destroy", verb.subject, card)
    return cost


def commands(session: Session) -> Iterator[Figure]:
    for key, verb in VERBS.items():
        costs = interleave(1, lambda card: verb_cost(session.pair, card, verb))
        yield command_figure(f"verbs.{key}", verb.title, costs, verb.target,
                             CALLS * verb.steps)


def warm_registrations(rig: Rig, card: int, size: int, count: int) -> Cost:
    rig.work("cycle", "region", card, size=size)
    return rig.work("cycle", "region", card, count, size=size)


def _pooled_keys(rig: Rig) -> Iterator[Figure]:
    def many(card: int, kib: int = POOLED_KIB[-1]) -> Cost:
        cost = rig.work("create", "region", card, POOLED_KEYS, size=kib << 10)
        rig.work("destroy", "region", card)
        return cost

    sizes = [iter(POOLED_KIB), iter(POOLED_KIB)]
    first = interleave(len(POOLED_KIB),
                       lambda card: many(card, next(sizes[card])))
    yield Figure("register.first.time", f"The first {POOLED_KEYS:,} regions",
                 "ms", values(first, lambda cost: 1e3 * cost.seconds),
                 times("<=", 0.5))
    time.sleep(PAUSE_SECONDS)
    yield command_figure(
        "register.again", f"A region again, after {PAUSE_SECONDS} s",
        interleave(1, many), Target("=", 0), POOLED_KEYS)


def register(session: Session) -> Iterator[Figure]:
    pair = session.pair
    pooled = pair.family == "mlx5"
    for name, size, count in REGIONS:
        costs = interleave(
            2 * session.rounds - 1,
            lambda card: warm_registrations(pair, card, size, count))
        key, title = f"register.{name}", f"Register and deregister {name}"
        yield command_figure(f"{key}.commands", title, costs,
                             Target("=", 0) if pooled else None, count)
        yield Figure(f"{key}.time", title, "us",
                     values(costs, lambda cost: 1e6 * cost.seconds / count),
                     AS_STOCK)
    if pooled:
        yield from _pooled_keys(pair)


def connect(session: Session) -> Iterator[Figure]:
    def set_up(card: int, count: int, threads: int) -> Cost:
        cost = session.pair.work("create", "connection", card, count,
                                 threads=threads)
        session.pair.work("destroy", "connection", card)
        return cost

    interleave(1, lambda card: set_up(card, CALLS, 1))
    together = 0.5 if session.pair.family == "mlx5" else 0.9
    for threads, who, share in ((1, "one thread", 1),
                                (4, "four threads", together)):
        costs = interleave(session.rounds,
                           lambda card: set_up(card, CONNECTIONS, threads))
        title = f"{CONNECTIONS:,} connections, {who}"
        yield Figure(f"connect.{threads}.time", title, "ms",
                     values(costs, lambda cost: 1e3 * cost.seconds),
                     times("<", share))
    yield command_figure("connect.commands", title, costs, AS_STOCK)
    yield Figure("connect.overlapped", title, "overlapped", values(
        costs, lambda cost: cost.counters["overlapped_commands"]),
        Target(">", 0))


def leave(session: Session) -> Iterator[Figure]:
    """A guest for each: what one driver keeps would slow the other."""
    def abandon(side: int) -> Cost:
        with rig(session.node(1), [DRIVERS[side]]) as one:
            one.bind(0, DRIVERS[side])
            one.work("create", "region", 0, ABANDONED)
            return one.kill_worker(0)

    costs = interleave(session.slow_rounds, abandon)
    title = f"Exit with {ABANDONED:,} regions"
    yield command_figure("exit.commands", title, costs, AS_STOCK)
    yield Figure("exit.time", title, "s",
                 values(costs, lambda cost: cost.seconds), AS_STOCK)
