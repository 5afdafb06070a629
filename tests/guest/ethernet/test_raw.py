# SPDX-License-Identifier: GPL-2.0
"""Raw-packet QPs, flows and RSS tables between two guests."""
import pytest

from cxvmlib import Cluster
from lib.guest import roce, verbs

MLX4, *MLX5 = roce.CARDS


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def ports(request):
    with Cluster([verbs.node(request.param, roce.CARDS)] * 2) as cluster:
        yield [roce.bring_up(guest) for guest in cluster.guests]


@pytest.mark.parametrize("card", roce.CARDS)
def test_raw_qps(programs, ports, card):
    verbs.run_between(programs, ports[0][card], ports[1][card], ["raw"])


@pytest.mark.parametrize("card", MLX5)
def test_steering(programs, ports, card):
    """The frames are an mlx4 card's, whose own flows match less."""
    verbs.run_between(programs, ports[0][MLX4], ports[1][card],
                      ["mac-flow", "steering"])


@pytest.mark.parametrize("ports", ["connectx"], indirect=True)
def test_flows_on_mlx4(programs, ports):
    """With its default parameters, stock has none."""
    verbs.run_between(programs, ports[0][MLX5[0]], ports[1][MLX4],
                      ["mac-flow"])


@pytest.mark.parametrize("ports", ["connectx"], indirect=True)
@pytest.mark.parametrize("card", roce.CARDS[:2])
def test_a_wq_needs_the_right_too(programs, ports, card):
    """Stock gives one to anybody."""
    verbs.run_alone(programs, ports[0][card], ["wq-rights"])
