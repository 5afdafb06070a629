# SPDX-License-Identifier: GPL-2.0
"""An all-to-all of Open MPI on four guests, with UCX held to DC."""
import pytest

from lib.guest import direct, mpi

RANKS = 4
LARGEST_BLOCK_BYTES = 256 << 10


@pytest.fixture(scope="module", params=direct.DRIVER_PAIRS, ids="+".join)
def rig(request):
    with direct.rig(2 * request.param) as rig:
        yield rig


@pytest.mark.parametrize("card", direct.CARDS)
def test_all_to_all(rig, card):
    def totals():
        return [(rig.sent(card, rank), rig.count(card, "CREATE_DCT", rank))
                for rank in range(RANKS)]

    ends, before = rig.ends(card), totals()
    assert len({end.device for end in ends}) == 1
    mpi.assert_none_wrong(rig.guests, "alltoall",
                          direct.ucx_settings(ends[0], "dc", "y"))
    for (sent, dcts), (sent_before, dcts_before) in zip(totals(), before):
        assert sent - sent_before > (RANKS - 1) * LARGEST_BLOCK_BYTES
        assert dcts > dcts_before
