# SPDX-License-Identifier: GPL-2.0
"""Runs rdma-core's own test suite on one card."""
import json

from cxvmlib import Cluster, Node
from cxvmlib.cache import SOURCE
from lib.guest import roce

from . import recordings

PACKAGE = "python3-pyverbs"
RUNNER = SOURCE / "tests/guest/conformance/run_pyverbs.py"
# This test expects six sends to have completed as soon as they are posted. If
# the host is busy they have not, and stock mlx4 gives another errno.
STOCK_LOSES_RACE = ("test_cq.CQTest.test_resize_cq",
                    "AssertionError: 12 != 22")
# This test fails, rather than skip, on a card that has no flow meters.
NO_METERS = "in get_first_flow_meter_reg_id"


def _node(card, driver):
    return Node([card], driver, install_driver=driver != "stock")


def run_in(guest, *arguments):
    """Returns {test: (outcome, detail)}."""
    lines = guest.run(["python3", RUNNER, *arguments], timeout=1800).stdout
    results = {}
    for name, outcome, detail in map(json.loads, lines.splitlines()):
        if NO_METERS in detail:
            outcome = "skipped"
        # A subtest may be reported beside its test.
        if results.get(name, ("",))[0] != "failed":
            results[name] = outcome, detail
    return results


def run(card, driver, *arguments):
    """Likewise, in a guest of its own."""
    with Cluster([_node(card, driver)]) as cluster:
        guest = cluster.guests[0]
        guest.run("sysctl vm.nr_hugepages=4")
        if card in roce.CARDS:
            port = roce.bring_up(guest)[card]
            if card == "cx5-vf":
                # The raw-packet tests send to a group that they never join.
                guest.run(f"ip link set {port.netdev} allmulticast on")
            arguments += ("--dev", port.device, "--gid", port.gid_index())
        results = run_in(guest, *arguments)
        guest.unload()
    return results


def having(outcome, results):
    return {name: detail for name, (found, detail) in results.items()
            if found == outcome}


def assert_none_failed(results):
    failed = having("failed", results)
    assert not failed, "\n".join(f"{name}\n{detail}"
                                 for name, detail in failed.items())


def assert_all_pass(guest, *arguments):
    results = run_in(guest, *arguments)
    assert_none_failed(results)
    assert results and having("skipped", results) == {}


def of_stock(card):
    def record():
        results = run(card, "stock")
        name, error = STOCK_LOSES_RACE
        if results[name][1].strip().endswith(error):
            results[name] = "passed", ""
        assert_none_failed(results)
        return results

    return recordings.stock(f"pyverbs-{card}", [_node(card, "stock")], record,
                            RUNNER)
