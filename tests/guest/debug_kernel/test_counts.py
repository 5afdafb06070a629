# SPDX-License-Identifier: GPL-2.0
"""Each advertised size and count can be had, and running out loses nothing."""
import re

# What the kernel's rate limit lets through in one interval, and its length.
BURST, INTERVAL = 10, 5


def test_small_sizes_and_counts(card):
    card.run_cases("limit/post-*", "limit/*-sges", "limit/cq", "exhaust/pd",
                   "exhaust/srq")


def test_the_other_sizes_and_counts(card):
    """test_limits.py has these in every run, on Debian's kernel."""
    card.run_cases("limit/*-depth", "limit/srq", "exhaust/cq", "exhaust/qp",
                   "exhaust/mr")


def test_doorbell_pages_come_back_from_killed_holders(card):
    card.guest.dmesg(clear=True)
    counts = []
    for _ in range(2):
        with card.hoarding("contexts") as count:
            counts.append(count)
    assert counts[0] == counts[1] > 0

    times = [float(time) for time in re.findall(
        rf"\[ *([\d.]+)\].*{card.address}: .*doorbell pages.*; close .*"
        "mstconfig", card.guest.run("dmesg").stdout)]
    assert times
    intervals = (times[-1] - times[0]) // INTERVAL + 2
    assert len(times) <= BURST * intervals
