# SPDX-License-Identifier: GPL-2.0
"""librdmacm's sample programs, run between two guests."""
from .workloads import NETWORK, ip, until

PINGS = 5


def converse(client, server, client_command, server_command):
    serving = server.start(server_command)
    server.run(until("rdma resource show cm_id | grep 'state LISTEN'"))
    output = client.run(client_command).stdout
    serving.wait()
    return output


def rping(client, server, network=NETWORK):
    """Each round is a send, an RDMA read and a write, and -V compares."""
    options = f"-a {ip(server, network)} -C {PINGS} -S 5000 -V"
    output = converse(client, server, f"rping -c -v {options}",
                      f"rping -s {options}")
    assert output.count("ping data: rdma-ping-") == PINGS


def ucmatose(client, server, network=NETWORK):
    command, address = "ucmatose -c 4 -C 10 -S 3000", ip(server, network)
    output = converse(client, server, f"{command} -s {address}",
                      f"{command} -b {address}")
    assert "data transfers complete" in output
    assert "return status 0" in output
