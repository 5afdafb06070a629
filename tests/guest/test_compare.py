# SPDX-License-Identifier: GPL-2.0
"""After the same user action, both drivers have told the card the same.

A field that the emulator ignores may matter to silicon, so each difference
stands, with both values and its reason, in compare/FAMILY.txt.
"""
import random
from pathlib import Path

import pytest

from cxvmlib import Cluster, Node
from lib import contexts, reasons

CARDS = {"mlx4": ["cx3-ib"], "mlx5": ["cx5-ib", "cx7-ib"]}
REASONS = Path(__file__).with_name("compare")
PLANTED_FIELDS = 200
CARD_CANNOT = 77


def user_steps(guest, programs):
    tour = programs / "verbs-tour"
    return {step: [tour, step]
            for step in guest.run([tour, "--list"]).stdout.split()}


def record(card, driver, programs, file):
    """Returns {step: records} for one driver on one card."""
    with Cluster([Node([card], driver="none")], fields=file) as cluster:
        guest = cluster.guests[0]
        steps = {"bring-up": ["cxvm-driver", driver],
                 **user_steps(guest, programs),
                 "teardown": ["cxvm-driver", "none"]}
        recorded = {}
        with open(file) as lines:
            for step, command in steps.items():
                result = guest.run(command, timeout=300, check=False)
                assert result.status in (0, CARD_CANNOT), (step, result)
                # The answer shows that the emulator has caught up.
                cluster.emulator.control("status")
                recorded[step] = contexts.parse(lines.readlines())
        return recorded


@pytest.fixture(scope="module", params=CARDS)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def recordings(family, programs, tmp_path_factory):
    """Returns {"card step": (our records, stock's)}."""
    folder = tmp_path_factory.mktemp(f"compare-{family}")
    pairs = {}
    for card in CARDS[family]:
        ours, stock = (
            record(card, driver, programs, folder / f"{card}-{driver}.json")
            for driver in ("connectx", "stock"))
        pairs |= {f"{card} {step}": (ours[step], stock[step]) for step in ours}
    return pairs


def test_each_difference_has_a_reason(family, recordings, record_property):
    found = {}
    for place, (ours, stock) in recordings.items():
        for difference in contexts.differences(ours, stock):
            found.setdefault(difference, []).append(place)
    reasons.check(REASONS / f"{family}.txt", found)
    record_property("figure", f"comparison, {family}: {len(recordings)} steps,"
                    f" {len(found)} differences, each with its reason")


def test_planted_wrong_field_fails(family, recordings):
    explained = reasons.read(REASONS / f"{family}.txt")
    targets = sorted(
        (place, name, sorted(fields), field)
        for place, (ours, stock) in recordings.items()
        for name in ours.keys() & stock.keys() for fields in ours[name]
        for field, _ in fields)
    for place, name, fields, field in random.Random(1).sample(
            targets, PLANTED_FIELDS):
        ours, stock = recordings[place]
        wrong = frozenset({**dict(fields), field: "0xbad"}.items())
        planted = ours | {name: ours[name] - {frozenset(fields)} | {wrong}}
        assert any(f"{name} {field} ours=0xbad" in difference for difference in
                   contexts.differences(planted, stock) - explained)
