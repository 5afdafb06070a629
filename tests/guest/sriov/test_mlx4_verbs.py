# SPDX-License-Identifier: GPL-2.0
"""The verbs that need more of an mlx4 virtual function's channel than data."""
import pytest

from cxvmlib import Card
from lib.guest import mlx4_sriov, verbs
from lib.guest.mlx4_sriov import FIRST_GID, PAIRINGS

CASES = {
    "events": ["event/established", "event/access-error", "event/cq-overrun",
               "srq/limit", "cq/vectors"],
    "queues": ["qp/states/rc", "qp/states/ud", "qp/flush",
               "cq/resize", "cq/moderation", "data/uc/write", "data/srq/send",
               "data/xrc/send", "atomic/rc/fetch-add"],
    "memory": ["memory/large", "memory/key-reuse", "memory/rereg-access",
               "memory/rereg-pd", "memory/rereg-pages",
               "error/remote/other-pd"]}


@pytest.fixture(scope="module", params=PAIRINGS)
def station(request, programs):
    with mlx4_sriov.hosting(PAIRINGS[request.param], Card("cx3pro-eth", vfs=1),
                            programs, peer=None) as (pf, _):
        yield mlx4_sriov.station(pf.vfs[0])


@pytest.mark.parametrize("kind", CASES)
def test_cases(programs, station, kind):
    """Stock's physical function answers a query with its own GID index."""
    cases = CASES[kind]
    if kind == "queues" and station.vf.physical.driver == "connectx":
        cases = [*cases, "qp/query/rc"]
    verbs.run_alone(programs, station.end, [*FIRST_GID, *cases])
