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


def test_mlx5_adapts_its_moderation_to_the_load(cluster):
    def modifications():
        return [card["command_counts"].get("MODIFY_CQ", 0)
                for card in cluster.emulator.control("status")["cards"]]

    target, host = cluster.guests
    with nvme.remote_disk(host, target, mib=8):
        before = modifications()
        host.run(f"fio --name=load --filename={nvme.DISK} --direct=1 --bs=4k "
                 "--ioengine=libaio --iodepth=16 --rw=randread")
        mlx4, mlx5 = (now - then for then, now in zip(before, modifications()))
    assert mlx4 == 0
    assert mlx5 > 0
