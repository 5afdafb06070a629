# SPDX-License-Identifier: GPL-2.0
"""rdma-core's own test suite, with the stock driver and then with ours."""
import json
from collections import Counter
from pathlib import Path

import pytest

from cxvmlib import Cluster, Node
from lib import reasons, roce, verbs

RUNNER = Path(__file__).with_name("run_pyverbs.py")
LACKING = Path(__file__).with_name("pyverbs-lacking.txt")
VENDOR_SUITES = ("test_mlx5_", "test_efa")
# This test expects six sends to have completed as soon as they are posted. If
# the host is busy they have not, and stock mlx4 gives another errno.
LOST_RACE = ("stock", "test_cq.CQTest.test_resize_cq",
             "AssertionError: 12 != 22")


def run_suite(guest, card, driver):
    """Returns {test: (outcome, detail)}."""
    guest.load(driver)
    command = ["python3", RUNNER]
    if card in roce.CARDS:
        port = roce.bring_up(guest)[card]
        if card == "cx5-vf":
            # The raw-packet tests send to a group that they never join.
            guest.run(f"ip link set {port.netdev} allmulticast on")
        command += ["--dev", port.device, "--gid", port.gid_index()]
    lines = guest.run(command, timeout=1800).stdout.splitlines()
    guest.unload()
    return {name: (outcome, detail) for name, outcome, detail
            in map(json.loads, lines)}


@pytest.fixture(scope="module", params=[
    "cx3-ib", "cx5-ib", *(pytest.param(card, marks=pytest.mark.full)
                          for card in ("cx7-ib", *roce.CARDS))])
def card(request):
    return request.param


@pytest.fixture(scope="module")
def results(card):
    with Cluster([Node([card], driver="none")]) as cluster:
        guest = cluster.guests[0]
        guest.run("sysctl vm.nr_hugepages=4")
        return {driver: run_suite(guest, card, driver)
                for driver in verbs.DRIVERS}


def having(outcome, results):
    return {name: detail for name, (found, detail) in results.items()
            if found == outcome}


def test_nothing_fails(card, results, record_property):
    for driver, tests in results.items():
        totals = Counter(outcome for outcome, _ in tests.values())
        record_property("figure", f"pyverbs, {card}, {driver}: " + ", ".join(
            f"{totals[outcome]} {outcome}"
            for outcome in ("passed", "skipped", "failed")))
    assert results["connectx"].keys() == results["stock"].keys()
    assert having("passed", results["connectx"])
    failed = [f"{driver}: {name}\n{detail}"
              for driver, tests in results.items()
              for name, detail in having("failed", tests).items()
              if (driver, name, detail.splitlines()[-1]) != LOST_RACE]
    assert not failed, "\n".join(failed)


def test_what_only_stock_passes_is_listed(card, results):
    ours = results["connectx"]
    lost = {f"{card} {name}" for name in having("passed", results["stock"])
            if ours[name][0] != "passed"
            and not name.startswith(VENDOR_SUITES)}
    listed = {line for line in reasons.read(LACKING)
              if line.startswith(f"{card} ")}
    assert lost == listed, "\n".join(
        f"{'add' if line in lost else 'remove'}: {line}"
        for line in sorted(lost ^ listed))
