# SPDX-License-Identifier: GPL-2.0
"""What only mlx5 has: loading by UMR, the BlueFlame test, and its files."""
import json
import time

import pytest

from cxvmlib import Card, Cluster
from lib.guest import verbs

CARDS = (Card("cx5-ib"), Card("cx4-ib", ["firmware.write_combining=no"]),
         Card("cib-ib"))
MOST_OCTWORDS = 1024
LARGE_MIB = 130
BLUEFLAME_OFF = "BlueFlame is off: this host does not combine writes"
# The size of alloc_ucontext's reply, and a request from today's libmlx5.
OPEN = "72:" + "10000000" + "00" * 20 + "03" + "00" * 7


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    return tmp_path_factory.mktemp("mlx5") / "fields"


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def cluster(request, fields):
    node = verbs.node(request.param, CARDS)
    with Cluster([node], fields=fields) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def ends(cluster):
    return verbs.ends(cluster.guests[0])


def read(end, file):
    path = f"/sys/class/infiniband/{end.device}/{file}"
    return int(end.guest.run(["cat", path]).stdout)


def blueflame_size(programs, end):
    error, reply = end.guest.run(
        [programs / "verbs-open", end.device, OPEN]).stdout.split()
    assert error == "0"
    return int.from_bytes(bytes.fromhex(reply)[4:8], "little")


def test_paging(programs, ends):
    """test_paging_cases.py has the other cases, and the other kernels."""
    verbs.run_alone(programs, ends["cx5-ib"], ["odp"])


def test_blueflame_only_where_writes_combine(programs, ends):
    assert blueflame_size(programs, ends["cx5-ib"]) == 512
    end = ends["cx4-ib"]
    assert [blueflame_size(programs, end) for _ in range(2)] == [0, 0]
    verbs.run_alone(programs, end, ["qp/signal-all", "qp/change-access"])
    if end.guest.node.driver == "connectx":
        assert end.guest.dmesg().count(BLUEFLAME_OFF) == 1
        # It has no queue for the test. Stock then offers no BlueFlame.
        assert blueflame_size(programs, ends["cib-ib"]) == 512


@pytest.mark.parametrize("card", ["cx5-ib", "cib-ib"])
def test_a_large_region_is_not_one_command(programs, ends, fields, card):
    before = fields.stat().st_size
    verbs.run_alone(programs, ends[card], ["memory/large"])
    records = [json.loads(line)
               for line in fields.read_text()[before:].splitlines()
               if line.endswith("}")]
    assert any(record["name"] == "mkey/mtt" and
               record["fields"]["mkc.len"] == LARGE_MIB << 20
               for record in records)
    sizes = [record["fields"].get("translations_octword_actual_size", 0)
             for record in records if record["name"].startswith("CREATE_MKEY")]
    assert max(sizes, default=0) <= MOST_OCTWORDS


def test_pages_held(programs, cluster, ends):
    end = ends["cx5-ib"]
    assert read(end, "reg_pages") == 0
    job = end.guest.start([programs / "verbs-hold", "--small", end.device])
    job.wait_for_output("holding")
    # Two ends of four pages, and two regions of 1 MiB under windows.
    assert read(end, "reg_pages") == 2 * 4 + 2 * 256
    job.kill()
    job.wait(check=False)
    assert read(end, "reg_pages") == 0

    deadline = time.monotonic() + 60
    while read(end, "fw_pages") != (
            cluster.emulator.control("status")["cards"][0]["pages"]):
        assert time.monotonic() < deadline, "fw_pages is not what firmware has"


def test_device_memory(programs, ends):
    end = ends["cx5-ib"]
    own = ["dm-own"] if end.guest.node.driver == "connectx" else []
    verbs.run_alone(programs, end, ["dm", *own])


def test_exhausted_rnr_retries_are_counted(programs, ends):
    end, file = ends["cx5-ib"], "ports/1/hw_counters/req_rnr_retries_exceeded"
    before = read(end, file)
    verbs.run_alone(programs, end, ["error/receive/missing"])
    assert read(end, file) > before
