# SPDX-License-Identifier: GPL-2.0
"""Requests and mappings that no provider would ask for."""
import pytest

from lib.guest import verbs

SEEDS = range(1, 11)


def test_chosen_requests(card):
    card.run_cases("vendor")


@pytest.mark.parametrize("seed", SEEDS)
def test_seeded_requests_from_nobody(card, seed):
    def held():
        return card.status()["objects"], verbs.pinned_pages(card.guest)

    # The driver makes some objects of its own at first use, to keep.
    card.run_cases("qp/states/xrc", "srq/limit")
    with card.hoarding("pages", 1):
        pass
    before = held()
    card.guest.dmesg(clear=True)
    card.run_cases("--seed", seed, "malformed")
    assert held() == before
    assert card.guest.dmesg() == ""
