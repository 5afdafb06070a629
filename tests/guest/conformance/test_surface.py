# SPDX-License-Identifier: GPL-2.0
"""Sysfs, netlink, hardware counters and the verbs' errnos, against stock's."""
from pathlib import Path

from lib.compare import reasons, recordings, surface

REASONS = Path(__file__).with_name("devinfo") / "surface.txt"


def test_agrees_with_stock(programs):
    node = surface.node("stock")
    stock = recordings.stock("surface", [node],
                             lambda: surface.survey(programs, node),
                             programs / "verbs-answers")
    ours = surface.survey(programs, surface.node("connectx"))
    found = {}
    for card in stock:
        assert stock[card]["create_cq empty"] == "EINVAL"
        assert any("hw_counters/" in asked for asked in stock[card])
        for asked in stock[card].keys() | ours[card].keys():
            mine, theirs = ours[card].get(asked), stock[card].get(asked)
            if mine != theirs:
                line = f"{card} {asked}: ours={mine} stock={theirs}"
                found[line] = [card]
    reasons.check(REASONS, found)
