# SPDX-License-Identifier: GPL-2.0
"""Eight threads on each card, killed in turn and robbed of their device."""
import re

from lib.guest.shell import PATIENCE

from .rig import slots_of


def stress(cards, seconds, record_property):
    jobs = [card.guest.start([card.programs / "verbs-stress", card.address,
                              card.number + 1, seconds]) for card in cards]
    for card, job in zip(cards, jobs):
        summary = job.wait(seconds + 3 * PATIENCE).stdout.strip()
        tasks, workers, rebinds = map(int, re.findall(r"\d+", summary))
        assert tasks >= workers > rebinds >= 2
        assert card.await_device() == card.end.device
        card.assert_no_complaint()
        record_property("figure", f"stress on {card.end.device}: {summary}")


def test_once_through_each_ending(slots, record_property):
    stress(slots, 0, record_property)


def test_ten_minutes_on_two_cpus(programs, record_property):
    with slots_of(programs, ["cx3-ib", "cx5-ib"], cpus=2) as cards:
        stress(cards, 600, record_property)
