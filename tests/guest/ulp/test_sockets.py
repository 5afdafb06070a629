# SPDX-License-Identifier: GPL-2.0
"""Sockets over RDMA: RDS, and SMC-R, which needs RoCE."""
import pytest

from lib.guest import protocols
from lib.guest.workloads import BOTH_WAYS, DRIVERS, ip, on_each

from echo import SIZES

ECHO = ["python3", "-S", "tests/guest/ulp/echo.py"]
MODULES = {"smc": "smc", "rds": "rds_rdma"}


def echo(cluster, protocol, way):
    """Each side checks every message."""
    client, server = (cluster.guests[number] for number in BOTH_WAYS[way])
    on_each(cluster.guests, f"modprobe {MODULES[protocol]}")
    serving = server.start([*ECHO, protocol, ip(server)])
    serving.wait_for_output("ready")
    with (protocols.sent_by_rdma(cluster, client, sum(SIZES)),
          protocols.sent_by_rdma(cluster, server, sum(SIZES))):
        client.run([*ECHO, protocol, ip(client), ip(server)])
        serving.end_input()
        serving.wait()


class Rds:
    @pytest.mark.parametrize("way", BOTH_WAYS)
    def test_rds(self, cluster, way):
        echo(cluster, "rds", way)


@pytest.fixture(scope="class", params=DRIVERS)
def cluster(request):
    with protocols.fabric(request.param, request.cls.link) as cluster:
        yield cluster


class TestInfiniBand(Rds):
    link = "ib"

    def test_a_fallback_to_tcp_is_noticed(self, cluster):
        with pytest.raises(AssertionError, match="went by IP"):
            echo(cluster, "smc", "mlx4-to-mlx5")


class TestRoce(Rds):
    link = "roce"

    @pytest.mark.parametrize("way", BOTH_WAYS)
    def test_smc(self, cluster, way):
        echo(cluster, "smc", way)
