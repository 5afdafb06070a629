# SPDX-License-Identifier: GPL-2.0
"""librdmacm's sample programs, run between two guests."""
from .workloads import ip, until

PINGS = 5


def converse(client, server, client_command, server_command):
    serving = server.start(server_command)
    server.run(until("rdma resource show cm_id | grep 'state LISTEN'"))
    output = client.run(client_command).stdout
    serving.wait()
    return output


def rping(client, server, address=None):
    """Each round is a send, an RDMA read and a write, and -V compares."""
    options = f"-a {address or ip(server)} -C {PINGS} -S 5000 -V"
    output = converse(client, server, f"rping -c -v {options}",
                      f"rping -s {options}")
    assert output.count("ping data: rdma-ping-") == PINGS


def mckey(sender, receiver, group):
    """Both are RoCE ports. The receiver ends once it has every message."""
    command = f"mckey -m {group} -C 10 -S 500 -b"
    receiving = receiver.guest.start(f"{command} {receiver.address()}",
                                     tty=True)
    receiving.wait_for_output("joined dgid")
    sender.guest.run(f"{command} {sender.address()} -s")
    assert "data transfers complete" in receiving.wait().stdout


def ucmatose(client, server, address=None):
    command, address = "ucmatose -c 4 -C 10 -S 3000", address or ip(server)
    output = converse(client, server, f"{command} -s {address}",
                      f"{command} -b {address}")
    assert "data transfers complete" in output
    assert "return status 0" in output
