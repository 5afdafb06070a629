# SPDX-License-Identifier: GPL-2.0
"""How many firmware commands the control path takes, beside stock's."""
import time

import pytest

from bench.session import side_by_side
from bench.verbs import CALLS, VERBS, verb_cost, warm_registrations
from cxvmlib import Node

OURS, STOCK = 0, 1
# Commands for each object, where that is not one for each call. rdma-core
# queries the port as it opens an mlx5 card and as it gives an mlx4 QP its
# port. An mlx5 process gets a user context and a doorbell page. An mlx4 card
# first hears of a QP when it leaves Reset.
EXCEPTIONS = {("mlx5", "open_device"): 3, ("mlx4", "open_device"): 0,
              ("mlx4", "create_qp"): 0, ("mlx4", "modify_qp"): 4}
REGIONS = 200
# The paging page is negotiated before INIT_HCA, and device memory's is read.
PAGING_AND_MEMORY = 4 + 1


@pytest.fixture(scope="module", params=["cx3-ib", "cx5-ib"])
def started(request):
    with side_by_side(Node([request.param] * 2, "none")) as (pair, probes):
        yield pair, probes
        pair.unbind(OURS)


@pytest.fixture
def pair(started):
    return started[0]


def test_probe(started):
    pair, probes = started
    ours, stock = (cost.counters["commands"] for cost in probes)
    assert probes[OURS].commands["INIT_HCA"] == 1
    most = 60 + PAGING_AND_MEMORY if pair.family == "mlx5" else stock / 3
    assert ours <= most, probes[OURS]


@pytest.mark.parametrize("name", VERBS)
def test_verb(pair, name):
    verb = VERBS[name]
    ours, stock = (verb_cost(pair, card, verb).commands
                   for card in (OURS, STOCK))
    each = EXCEPTIONS.get((pair.family, name), verb.steps)
    assert ours.total() == each * CALLS, ours
    assert ours.total() <= stock.total()


@pytest.mark.parametrize("size", [1 << 12, 5 << 12, 1 << 24])
def test_warm_registration(pair, size):
    commands = warm_registrations(pair, OURS, size, CALLS).commands
    if pair.family == "mlx4":
        assert commands == {"SW2HW_MPT": CALLS, "HW2SW_MPT": CALLS}
    else:
        # Idle keys expire meanwhile; on a loaded host the warm one may too.
        del commands["DESTROY_MKEY"]
        assert commands in ({}, {"CREATE_MKEY": 1})


@pytest.mark.parametrize("regions, most_ahead", [(31, 0), (REGIONS, 64)])
def test_keys_are_made_ahead_once_demand_shows(pair, regions, most_ahead):
    def made():
        counts = pair.settle(OURS)["command_counts"]
        return counts.get("CREATE_MKEY", 0) + counts.get("SW2HW_MPT", 0)

    pair.work("cycle", "region", OURS)
    before = made()
    # A size of its own, for which no earlier test has left a key.
    pair.work("create", "region", OURS, regions,
              size=(1 << 17 if most_ahead else 1 << 16))
    ahead = made() - before - regions
    pair.work("destroy", "region", OURS)
    if pair.family == "mlx4":
        most_ahead = 0
    assert most_ahead / 2 <= ahead <= most_ahead


@pytest.mark.parametrize("cause", ["pressure", "idleness"])
def test_idle_keys_are_destroyed(pair, cause):
    def keys():
        return pair.status(OURS)["objects"]["mkey"]

    pair.work("cycle", "region", OURS)
    before = keys()
    pair.work("create", "region", OURS, REGIONS)
    assert keys() >= REGIONS
    pair.work("destroy", "region", OURS)
    if pair.family == "mlx5":
        assert keys() >= REGIONS
    if cause == "pressure":
        pair.guest.run("echo 2 >/proc/sys/vm/drop_caches")
    # Idleness takes at least a minute.
    deadline = time.monotonic() + (45 if cause == "pressure" else 200)
    while keys() > before:
        assert time.monotonic() < deadline, f"{keys()} keys remain"
        time.sleep(0.5)


def test_commands_of_threads_overlap(pair):
    command = {"mlx4": "SW2HW_CQ", "mlx5": "CREATE_CQ"}[pair.family]
    pair.work("cycle", "cq", OURS)
    pair.emulator.fault(f"delay={command},ms=forever,count=3,card={OURS}")
    pair.ask("create", "cq", OURS, 3, threads=3)
    deadline = time.monotonic() + 50
    while pair.status(OURS)["unanswered"] < 3:
        assert time.monotonic() < deadline, "one command holds up the others"
        time.sleep(0.1)
    pair.emulator.fault("clear")
    pair.work("destroy", "cq", OURS)
