# SPDX-License-Identifier: GPL-2.0
"""Files that give the reason for each known difference.

A reason is a paragraph that starts in the first column. The differences that
it explains follow, indented, one a line, exactly as a test reports them.

Where a difference is excused only in some places, lines that begin with "on"
(cards) or "in" (steps) stand above it, and it is indented further.
"""
import textwrap
from typing import NamedTuple

import pytest


class Entry(NamedTuple):
    """No cards, or no steps, stand for all."""
    reason: str
    cards: frozenset
    steps: frozenset
    difference: str
    line: int


def entries(path):
    reason, places, in_heading = "", {}, False
    for number, line in enumerate(path.read_text().splitlines(), 1):
        words = line.split()
        if not words:
            reason, places = "", {}
        elif not line[0].isspace():
            reason += "" if line.startswith("#") else f"{line} "
        elif words[0] in ("on", "in"):
            places = places if in_heading else {}
            places.setdefault(words[0], set()).update(words[1:])
        else:
            assert reason, f"{path}:{number}: no reason stands above this"
            yield Entry(reason, frozenset(places.get("on", ())),
                        frozenset(places.get("in", ())), " ".join(words),
                        number)
        in_heading = line.startswith(("    on ", "    in "))


def read(path):
    """Returns the differences that `path` explains."""
    return {entry.difference for entry in entries(path)}


def as_lines(cards, steps, differences):
    """Text to put under a reason."""
    lines = [line for word, names in (("on", cards), ("in", steps))
             for line in textwrap.wrap(
                 " ".join(names), 80, initial_indent=f"    {word} ",
                 subsequent_indent=f"    {word} ", break_on_hyphens=False)]
    return lines + [f"        {difference}" for difference in differences]


def check(path, found):
    """Fails unless `path` explains exactly the differences in `found`,
    which maps each to the places where it was seen."""
    explained = read(path)
    complaints = [
        f"no reason for:    {difference}    [{', '.join(places[:3])}]"
        for difference, places in sorted(found.items())
        if difference not in explained]
    complaints += [f"no longer differs:    {difference}"
                   for difference in sorted(explained - found.keys())]
    if complaints:
        pytest.fail("\n".join([f"{path}:", *complaints]), pytrace=False)
