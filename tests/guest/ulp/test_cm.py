# SPDX-License-Identifier: GPL-2.0
"""Programs that find their peers through the RDMA connection manager."""
import re

import pytest

from lib.guest import workloads
from lib.guest.capture import tshark
from lib.guest.cm import converse, rping, ucmatose
from lib.guest.workloads import BOTH_WAYS, CHILD_NETWORK, CHILD_PKEY, PORT, ip

FABRIC_CONTROL_PORT = 47592
FIRST_UNRELIABLE_OPCODE = 0x20
# The LRH's code for "a GRH follows".
GLOBAL = 3


@pytest.fixture(scope="module", params=workloads.DRIVERS)
def guests(request):
    members = workloads.nodes(workloads.MIXED, request.param)
    with workloads.ip_subnet(members) as cluster:
        yield cluster.guests


@pytest.fixture(params=BOTH_WAYS)
def ends(request, guests):
    return [guests[number] for number in BOTH_WAYS[request.param]]


def test_rping(ends):
    rping(*ends)


def test_ucmatose(ends):
    ucmatose(*ends)


def test_datagram_service(ends):
    client, server = ends
    output = converse(client, server, f"udaddy -s {ip(server)}",
                      f"udaddy -b {ip(server)}")
    assert "data transfers complete" in output


def test_fi_pingpong(ends):
    client, server = ends
    command = "fi_pingpong -p verbs -e msg -I 10 -S 65536 -c"
    before = workloads.bytes_sent(client)
    serving = server.start(command)
    server.wait_listening(FABRIC_CONTROL_PORT)
    output = client.run(f"{command} {ip(server)}").stdout
    serving.wait()
    assert re.search(r"^64k +10 +=10 ", output, re.MULTILINE)
    assert workloads.bytes_sent(client) - before > 10 * 65536


@pytest.mark.parametrize("driver", workloads.DRIVERS)
def test_child_partition_shows_in_the_capture(driver, tmp_path):
    capture = tmp_path / "fabric.pcap"
    members = workloads.nodes(workloads.MIXED, driver)
    with workloads.ip_subnet(members, capture=capture) as cluster:
        a, b = cluster.guests
        with workloads.child_interfaces(cluster.guests):
            rping(a, b, ip(b, CHILD_NETWORK))
            ucmatose(b, a, ip(a, CHILD_NETWORK))
    # Both the requests for a connection and all that the connections carry.
    for wanted in ("infiniband.cm.req",
                   f"infiniband.bth.opcode < {FIRST_UNRELIABLE_OPCODE}"):
        pkeys = tshark(capture, wanted, "infiniband.bth.p_key")
        assert set(pkeys) == {str(CHILD_PKEY)}


def serve_global_paths(guests):
    ports = workloads.on_each(guests, f"cat {PORT}/gids/0 {PORT}/lid")
    known = ["=".join(port.split()) for port in ports]
    for job in [guest.start(["tests/guest/ulp/global_paths.py", *known])
                for guest in guests]:
        job.wait_for_output("serving")


@pytest.mark.parametrize("driver", workloads.DRIVERS)
def test_virtual_function(driver, tmp_path):
    """It has no QP0, so the manager runs on its peer; and it needs a GRH."""
    capture = tmp_path / "fabric.pcap"
    members = workloads.nodes(["cx5-ib", "cx6-ib-vf"], driver)
    with workloads.ip_subnet(members, capture=capture) as cluster:
        physical, virtual = cluster.guests
        serve_global_paths(cluster.guests)
        rping(virtual, physical)
        rping(physical, virtual)
    next_headers = tshark(
        capture, f"infiniband.bth.opcode < {FIRST_UNRELIABLE_OPCODE}",
        "infiniband.lrh.lnh")
    assert {int(header, 16) for header in next_headers} == {GLOBAL}
