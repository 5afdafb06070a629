# SPDX-License-Identifier: GPL-2.0
"""Two guests move data: our own cases, the pingpongs and perftest.

Each guest holds every card, so one cluster serves a pair of drivers.
"""
import re
from itertools import count, product

import pytest

from cxvmlib import Cluster
from lib import verbs

SAME = [(card, card) for card in verbs.CARDS]
MIXED = [("cx3-ib", "cx5-ib"), ("cx7-ib", "cx3-ib")]
PINGPONGS = ("rc", "uc", "ud", "srq", "xsrq")
PERFTESTS = [f"ib_{verb}_{form}" for form in ("bw", "lat")
             for verb in ("send", "write", "read", "atomic")]
ITERATIONS = 20
tcp_ports = count(19000)


@pytest.fixture(scope="module", ids="+".join, params=[
    ("stock", "stock"), ("connectx", "connectx"), ("connectx", "stock")])
def cluster(request):
    with Cluster([verbs.node(driver) for driver in request.param]) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def ends(cluster):
    return [verbs.ends(guest) for guest in cluster.guests]


def spread(programs):
    """Each program on each pair of cards. A quick run takes each program once,
    and the pairs in turn."""
    pairs = SAME + MIXED
    return [pytest.param(*pair, *program, marks=() if i % len(pairs) == j
                         else pytest.mark.full)
            for i, program in enumerate(programs)
            for j, pair in enumerate(pairs)]


def converse(client, server, command):
    """Runs a program at both ends; returns what each printed."""
    port = next(tcp_ports)
    command = [*command, "-p", port, "-n", ITERATIONS, "-d"]
    job = server.guest.start([*command, server.device])
    server.guest.wait_listening(port)
    result = client.guest.run([*command, client.device, server.guest.address])
    return result.stdout, job.wait().stdout


@pytest.mark.parametrize("near, far", verbs.matrix(
    SAME + MIXED, quick=lambda *pair: pair in MIXED))
def test_own_cases(programs, ends, near, far):
    verbs.run_between(programs, ends[0][near], ends[1][far], [
        "data", "atomic", "error", "path", "multicast/fabric"])


@pytest.mark.parametrize("near, far, mode, transport", spread(
    [(mode, transport) for transport in PINGPONGS
     for mode in ("polling", "events")]))
def test_pingpong(ends, near, far, mode, transport):
    command = [f"ibv_{transport}_pingpong"]
    command += ["--events"] if mode == "events" else []
    command += [] if transport == "xsrq" else ["--chk"]
    client, server = converse(ends[0][near], ends[1][far], command)
    assert ("success" if transport == "xsrq"
            else f"{ITERATIONS} iters in") in client
    assert "invalid data" not in client + server


@pytest.mark.parametrize("near, far, program", spread(product(PERFTESTS)))
def test_perftest(ends, near, far, program):
    client, _ = converse(ends[0][near], ends[1][far], [program, "-F"])
    row = re.search(r"^ *\d+ +(\d+) +[\d.]+ +([\d.]+)", client, re.MULTILINE)
    assert row, client
    assert int(row[1]) == ITERATIONS and float(row[2]) > 0, client
