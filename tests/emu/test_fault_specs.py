# SPDX-License-Identifier: GPL-2.0
"""How faults are written, and which cards they reach."""
import pytest

from lib.bare.mlx5 import Function
from lib.bare.standalone import Standalone, card, refusal

MLX4, MLX5 = card("cx3-ib"), card("cx5-ib")


@pytest.fixture(scope="module")
def mixed(cxemu):
    with Standalone(cxemu, MLX4, MLX5) as emulator:
        yield emulator


@pytest.mark.parametrize("spec, message", [
    ("explode", 'unknown fault "explode"; the kinds are fail, refuse, delay'),
    ("clear=explode", 'unknown fault "explode"'),
    ("fail", "expected only a command's name"),
    ("fail=CREATE_PQ", "fail=CREATE_PQ: no card has it"),
    ("refuse=CREATE_PQ", "refuse=CREATE_PQ: no card has it"),
    ("freeze,at=CREATE_PQ", "at=CREATE_PQ: no card has it"),
    ("fail=NOP,status=0", "status=0: expected 1 to 255"),
    ("fail=NOP,count=some", "count=some: expected 1 to 4294967295, all"),
    ("fail=NOP,nth=1,nth=2", "nth is given twice"),
    ("fail=NOP,ms=1", '"ms=1" is not status=N, nth=N, count=N, every=N, card'),
    ("fail=NOP,card=2", "there is no card 2"),
    ("delay=NOP", "delay needs ms=N"),
    ("corrupt=NOP,value=1", "value needs an offset"),
    ("corrupt=NOP,offset=2", "a multiple of 4"),
    ("corrupt=NOP,offset=4,seed=1", "not both"),
    ("freeze=1", "freeze takes no value"),
    ("freeze,nth=2", "needs at=COMMAND"),
    ("freeze,cure=time", "expected function, chip, none"),
    ("event=0x100", "expected 0 to 255"),
    ("ask-pages=1,card=0", "ask-pages is only for mlx5 cards"),
    ("return-pages=3", "expected none, few, duplicate, unknown, excess"),
])
def test_a_bad_fault_is_explained_and_sets_nothing(mixed, spec, message):
    assert message in mixed.control(f"fault {spec}")["error"]
    assert mixed.control("status")["faults"] == []


def test_the_command_line_refuses_an_unknown_command(cxemu):
    assert "no card has it" in refusal(cxemu, *MLX5, "--pages",
                                       "--fault=refuse=CREATE_PQ")


def test_faults_reach_the_cards_that_they_suit(cxemu):
    typed = " Fail = nop , Status = 0x0F "
    with Standalone(cxemu, MLX4, MLX5, options=[
            "--fault", typed, "--fault=freeze-counter",
            "--fault=ignore=any,card=0", "--fault=ignore=NOP,card=0"]) as emu:
        assert [tuple(fault.values())
                for fault in emu.control("status")["faults"]] == [
            ("fail", typed, 0, 0), ("ignore", "ignore=NOP,card=0", 0, 0),
            ("fail", typed, 1, 0), ("freeze-counter", "freeze-counter", 1, 0)]


@pytest.mark.parametrize("kind, statuses", [("fail", [1, 1]),
                                            ("refuse", [0x0f, 0])])
def test_only_a_refusal_is_shared_by_all_cards(cxemu, kind, statuses):
    with Standalone(cxemu, MLX5, MLX5) as emulator:
        functions = [Function(emulator, 0), Function(emulator, 1)]
        functions[0].fault(f"{kind}=enable_hca")
        assert emulator.control("status")["pending_refusal"] == (
            "ENABLE_HCA" if kind == "refuse" else None)
        assert [function.attempt("ENABLE_HCA")["status"]
                for function in functions] == statuses
        assert emulator.control("status")["pending_refusal"] is None


def test_a_fault_from_the_start_lets_the_card_be_plugged_in(cxemu):
    with Standalone(cxemu, MLX5, options=["--fault=off-bus"]) as emulator:
        bus = emulator.connect()
        assert bus.config(0, 2) == 0x15b3
        assert bus.read(0, 0, 4) == b"\xff" * 4
        assert bus.config(0, 2) == 0xffff


@pytest.mark.parametrize("cards, message", [
    ([MLX5 + ["--second-function"]], "must be a first function"),
    ([MLX5, *[MLX5 + ["--second-function"]] * 2], "must be a first function"),
    ([MLX4, MLX4 + ["--second-function"]], "cannot share a chip"),
    ([MLX5, card("cx7-ib") + ["--second-function"]], "cannot share a chip"),
])
def test_what_cannot_share_a_chip(cxemu, cards, message):
    assert message in refusal(
        cxemu, *(word for one in cards for word in (*one, "--socket=s")))
