# SPDX-License-Identifier: GPL-2.0
"""After the same user action, both drivers have told the card the same.

A field or an order that the emulator ignores may matter to silicon, so each
difference stands, with its steps, its values and its reason, in compare/.
"""
import ast
import functools
import json
import os
import re
import textwrap
from pathlib import Path

import pytest

from cxvmlib import build, kernel
from cxvmlib.cache import BUILD, SOURCE
from lib import planted
from lib.compare import asks, contexts, reasons, tour

CARDS = {"cx3-ib": "mlx4", "cx3pro-eth": "mlx4",
         "cx5-ib": "mlx5", "cx7-ib": "mlx5", "cx6dx-eth": "mlx5",
         "cx5-ib+vfs": "mlx5", "cx6dx-eth+vfs": "mlx5"}
REASONS = Path(__file__).with_name("compare")
ONLY_OURS = REASONS / "only-ours.txt"
PLANTED = planted.read(planted.FOR_COMPARISON)

each_card = pytest.mark.parametrize("card", CARDS)


@functools.cache
def both_tours(card, programs):
    """Returns ours and stock's, and leaves them in build/compare to read."""
    ours, stock = (BUILD / f"compare/{card}-{driver}.json"
                   for driver in ("connectx", "stock"))
    if not os.environ.get("REUSE_RECORDINGS"):
        modules = build.built_modules(
            build.driver(kernel.find(kernel.DEFAULT_DISTRO)))
        ours.parent.mkdir(exist_ok=True)
        ours.write_text(json.dumps(tour.record(card, programs, modules)))
        stock.write_text(json.dumps(tour.of_stock(card, programs)))
    return json.loads(ours.read_text()), json.loads(stock.read_text())


def explained(card, steps):
    """Returns {(step, difference): where it is listed}. A line for all cards
    counts only in the steps that this one runs."""
    return {(step, entry.difference): f"{file.name}:{entry.line}"
            for file in REASONS.glob(f"{CARDS[card]}*.txt")
            for entry in reasons.entries(file) for step in entry.steps
            if card in entry.cards or not entry.cards and step in steps}


def by_steps(pairs):
    """Returns {steps: the differences that are in just those}."""
    steps_of, groups = {}, {}
    for step, difference in pairs:
        steps_of.setdefault(difference, []).append(step)
    for difference, steps in steps_of.items():
        groups.setdefault(tuple(steps), []).append(difference)
    return groups


def complaints(card, found, listed):
    new = [pair for pair in found if pair not in listed]
    for steps, lines in by_steps(new).items():
        yield from ["No reason for:", *reasons.as_lines([card], steps, lines)]
    gone = [pair for pair in listed if pair not in found]
    for steps, lines in by_steps(gone).items():
        yield from (f"{listed[steps[0], line]}: gone from {card} in "
                    f"{' '.join(steps)}: {line}" for line in lines)
    digests = {line: found[step, line] for step, line in new}
    yield from (f"{line} stands for:\n{textwrap.indent(contents, '  ')}"
                for line, contents in digests.items() if contents)


@each_card
def test_each_difference_has_a_reason(card, programs, record_property):
    ours, stock = both_tours(card, programs)
    found = contexts.differences(ours, stock)
    listed = explained(card, {step for step in ours if ours[step]["ran"]})
    if text := "\n".join(complaints(card, found, listed)):
        pytest.fail(text, pytrace=False)
    record_property("figure", f"comparison, {card}: {len(ours)} steps, "
                    f"{len({line for _, line in found})} differences, each "
                    "with its reason")


@each_card
def test_what_only_we_ask_is_listed(card, programs):
    def asked(steps):
        return {ask for step in steps.values()
                for ask in asks.parse(step["trace"])}

    ours, stock = map(asked, both_tours(card, programs))
    if card.endswith(tour.WITH_VFS):
        stock |= asked(tour.of_stock(card.removesuffix(tour.WITH_VFS),
                                     programs))
    assert ours - stock == {entry.difference
                            for entry in reasons.entries(ONLY_OURS)
                            if card in entry.cards}, ONLY_OURS


def has_test(file, name):
    return any(isinstance(node, ast.FunctionDef) and node.name == name
               for node in ast.walk(ast.parse((SOURCE / file).read_text())))


def test_what_only_we_ask_has_a_precedent_or_a_fallback():
    for entry in reasons.entries(ONLY_OURS):
        tests = re.findall(r"Fallback: (\S+\.py)::(test_\w+)", entry.reason)
        assert tests or re.search(r"Sent by: .+, in \S+\.c", entry.reason), (
            entry.difference)
        assert [test for test in tests if not has_test(*test)] == []


def test_each_line_names_its_places():
    for family in set(CARDS.values()):
        cards = {card for card in CARDS if CARDS[card] == family}
        for file in REASONS.glob(f"{family}*.txt"):
            for entry in reasons.entries(file):
                assert entry.steps and entry.cards <= cards, (file, entry)


@pytest.mark.parametrize("name", PLANTED)
def test_planted_fault_fails(name, programs, tmp_path):
    card, step, expected = PLANTED[name].noticed_by.split(maxsplit=2)
    faulty = tour.record(card, programs, PLANTED[name].modules(tmp_path), step)
    found = contexts.differences(faulty, tour.of_stock(card, programs))
    text = "\n".join(complaints(card, found, explained(card, faulty)))
    assert f"    in {step}\n" in text and f"        {expected}" in text, text
