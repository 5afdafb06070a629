# SPDX-License-Identifier: GPL-2.0
"""Checks, fields and undos that no larger test depends on, in one guest."""
import pytest

from cxvmlib import Card, Cluster, Node, build
from lib.guest import verbs
from lib.guest.function import Function
from lib.guest.shell import Shell, until

CARDS = {"mlx4": "cx3-ib", "mlx5": Card("cx5-ib", verbs.SHRUNK["mlx5"]),
         "ethernet": "cx4lx-eth",
         "few-eqs": Card("cx5-ib", ["caps.max_num_eqs=3"])}


@pytest.fixture(scope="module")
def functions():
    with Cluster([Node([*CARDS.values()], "none")]) as cluster:
        shell = Shell(cluster.guests[0])
        shell("echo 8 >/proc/sys/kernel/printk")
        found = {name: Function(cluster, slot, shell=shell)
                 for slot, name in enumerate(CARDS)}
        shell.guest.load("connectx")
        yield found
        shell.guest.unload()


def run(function, check, kind="infiniband"):
    folder = build.guest_programs("tests/guest/details", "debian13",
                                  "tests/guest/programs/lib")
    function.guest.run([folder / "details", check, *function.children(kind)])


@pytest.mark.parametrize("family", ["mlx4", "mlx5"])
@pytest.mark.parametrize("check", [
    "keys_vary", "numbers_fit", "rate_is_read_back", "group_of_two_lids",
    "old_rings_are_unpinned"])
def test_verb(functions, family, check):
    functions[family].await_port()
    run(functions[family], check)


def test_a_cq_gives_its_room_in_the_eq_back(functions):
    function = functions["mlx5"]
    run(function, "old_rings_are_unpinned")
    before = function.status()["objects"]["eq"]
    run(function, "cqs_in_turn")
    assert function.status()["objects"]["eq"] == before


def test_ets_shares_must_sum_to_100(functions):
    run(functions["ethernet"], "shares_sum", "net")


def test_a_card_with_only_control_eqs_is_refused(functions):
    function = functions["few-eqs"]
    assert not function.bound()
    assert any("max_eqs is 3, and at least 4" in line
               for line in function.log()), function.log()


def test_pages_that_firmware_refuses_are_freed(functions):
    function = functions["mlx5"]
    function.fault("fail=MANAGE_PAGES")
    function.fault("ask-pages=5")
    until(lambda: any("refusing firmware 5 pages" in line
                      for line in function.log()))
    lent = function.shell.read(f"{function.debugfs}/firmware_pages")
    assert int(lent) == function.status()["pages"]
