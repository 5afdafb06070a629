# SPDX-License-Identifier: GPL-2.0
"""The shared guest: a shrunk card of each family, with no link on port 2."""
import pytest

from cxvmlib import Card
from lib.guest.verbs import SHRUNK

from .rig import FAMILIES, slots_of

NO_LINK = ["port2.plugged=no", "port2.speed=none", "port2.width=none"]
CARDS = [Card("cx3-ib", [*SHRUNK["mlx4"], "port1.speed=FDR10", *NO_LINK]),
         Card("cx5-ib", [*SHRUNK["mlx5"], "caps.num_ports=2", *NO_LINK])]


@pytest.fixture(scope="package")
def slots(programs):
    with slots_of(programs, CARDS) as found:
        yield found


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture
def card(slots, family):
    """Names the test after which the kernel or the emulator first objects."""
    found = slots[FAMILIES.index(family)]
    yield found
    found.assert_no_complaint()
