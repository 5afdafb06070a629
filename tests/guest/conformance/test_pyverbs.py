# SPDX-License-Identifier: GPL-2.0
"""rdma-core's own test suite: what passes, and what passes only with stock."""
import os
from pathlib import Path

import pytest

from lib.compare import pyverbs, reasons
from lib.guest import roce

CARDS = ("cx3-ib", "cx5-ib", "cx7-ib", *roce.CARDS)
PASSING = Path(__file__).with_name("pyverbs-passing.txt")
LACKING = Path(__file__).with_name("pyverbs-lacking.txt")
HEADING = f"""\
# SPDX-License-Identifier: GPL-2.0
# The tests of rdma-core's suite that pass with this driver: an x for each of
# {" ".join(CARDS)}
"""

each_card = pytest.mark.parametrize("card", CARDS)


def read_passing():
    """Returns {card: its tests}."""
    text = PASSING.read_text()
    assert text.startswith(HEADING)
    rows = [line.split() for line in text.removeprefix(HEADING).splitlines()]
    return {card: {name for marks, name in rows if marks[column] == "x"}
            for column, card in enumerate(CARDS)}


def add_passing(card, names):
    passing = read_passing()
    passing[card] |= names
    PASSING.write_text(HEADING + "".join(
        "".join(".x"[name in tests] for tests in passing.values())
        + f" {name}\n" for name in sorted(set().union(*passing.values()))))


@each_card
def test_the_listed_tests_pass(card, record_property):
    listed = read_passing()[card]
    results = pyverbs.run(card, "connectx", *sorted(listed))
    pyverbs.assert_none_failed(results)
    assert pyverbs.having("skipped", results) == {}
    assert results.keys() == listed
    record_property("figure", f"pyverbs, {card}, ours: {len(listed)} passed")


@each_card
def test_all_others_are_skipped(card):
    results = pyverbs.run(card, "connectx", "--except", *read_passing()[card])
    passed = set(pyverbs.having("passed", results))
    if os.environ.get("ADD_PASSES"):
        add_passing(card, passed)
    pyverbs.assert_none_failed(results)
    assert results and passed <= read_passing()[card], (
        f"ADD_PASSES=1 adds the new passes to {PASSING.name}")


@each_card
def test_what_only_stock_passes_has_a_reason(card, record_property):
    results = pyverbs.of_stock(card)
    passed = pyverbs.having("passed", results).keys()
    record_property("figure", f"pyverbs, {card}, stock: {len(passed)} passed")
    ours = read_passing()[card]
    assert ours and ours <= results.keys()
    lost = passed - ours
    listed = {entry.difference for entry in reasons.entries(LACKING)
              if card in entry.cards}
    assert lost == listed, "\n".join(
        f"{'add' if name in lost else 'remove'}, on {card}: {name}"
        for name in sorted(lost ^ listed))
