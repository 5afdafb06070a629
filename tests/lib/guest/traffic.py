# SPDX-License-Identifier: GPL-2.0
"""The pingpongs and perftest, between two ports."""
import re
from itertools import count, product

from . import roce

PINGPONGS = [*product(("rc", "uc", "ud", "srq", "xsrq"),
                      ("polling", "events"))]
PERFTESTS = [*product(("send", "write", "read", "atomic"), ("bw", "lat"))]
ITERATIONS = 20
_tcp_ports = count(19000)


def spread(pairs, programs):
    """Parameters for each program on each pair of cards."""
    return [(*pair, *program) for program in programs for pair in pairs]


def _converse(client, server, command, gid_option):
    """Runs a program at both ends; returns what each printed."""
    tcp_port = next(_tcp_ports)

    def at(end):
        gid = ([gid_option, end.gid_index()] if isinstance(end, roce.Port)
               else [])
        return [*command, "-p", tcp_port, "-n", ITERATIONS, "-d", end.device,
                "-i", end.port, *gid]

    job = server.guest.start(at(server))
    server.guest.wait_listening(tcp_port)
    result = client.guest.run([*at(client), server.guest.address])
    return result.stdout, job.wait().stdout


def pingpong(client, server, transport, mode, *options):
    command = [f"ibv_{transport}_pingpong", *options]
    command += ["--events"] if mode == "events" else []
    command += [] if transport == "xsrq" else ["--chk"]
    near, far = _converse(client, server, command, "-g")
    assert ("success" if transport == "xsrq"
            else f"{ITERATIONS} iters in") in near
    assert "invalid data" not in near + far


def _packets_sent(end):
    return int(end.guest.run(
        f"cat /sys/class/infiniband/{end.device}/ports/{end.port}"
        "/counters/port_xmit_packets").stdout)


def perftest(client, server, verb, form, *options):
    """The port's counter is the judge. On a busy host perftest may fail to
    calibrate its clock, and then prints 0 for every rate."""
    before = _packets_sent(client)
    text, _ = _converse(client, server,
                        [f"ib_{verb}_{form}", "-F", *options], "-x")
    assert re.search(rf"^ *\d+ +{ITERATIONS} ", text, re.MULTILINE), text
    assert _packets_sent(client) - before >= ITERATIONS
