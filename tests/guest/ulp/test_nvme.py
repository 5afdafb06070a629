# SPDX-License-Identifier: GPL-2.0
"""NVMe over RDMA: fast registration, invalidation, draining, reconnection."""
import pytest

from lib.guest import nvme, workloads
from lib.guest.workloads import BOTH_WAYS


@pytest.fixture(scope="module", params=workloads.DRIVERS)
def cluster(request):
    members = workloads.nodes(workloads.MIXED, request.param)
    with workloads.ip_subnet(members) as cluster:
        yield cluster


@pytest.mark.parametrize("way", BOTH_WAYS)
def test_write_and_verify_across_a_pulled_link(cluster, way):
    nvme.verify_across_pulled_link(cluster, BOTH_WAYS[way], mib=32)
