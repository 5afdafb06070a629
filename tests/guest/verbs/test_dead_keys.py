# SPDX-License-Identifier: GPL-2.0
"""Once a verb says that a key is gone, it is, and nothing of it is left."""
import pytest

from cxvmlib import Cluster
from lib.guest import verbs
from lib.guest.shell import until

CARDS = ("cx3-ib", "cx5-ib")


@pytest.fixture(scope="module")
def cluster():
    with Cluster([verbs.node("connectx", CARDS)]) as cluster:
        yield cluster
        cluster.guests[0].unload()


@pytest.mark.parametrize("card", CARDS)
def test_regions_and_windows(programs, cluster, card):
    """Each case exits with a window bound, or with regions still made."""
    [guest] = cluster.guests

    def keys_and_resets():
        status = cluster.emulator.control("status")["cards"][CARDS.index(card)]
        return (status["objects"]["mkey"], status["chip_resets"],
                status["function_resets"])

    end = verbs.ends(guest)[card]
    verbs.run_alone(programs, end, ["window/type1/bounds"])
    before, pinned = keys_and_resets(), verbs.pinned_pages(guest)
    verbs.run_alone(programs, end, ["dead-key", "window/type1/dereg",
                                    "window/type2/dereg"])
    until(lambda: keys_and_resets() == before)
    assert verbs.pinned_pages(guest) == pinned
