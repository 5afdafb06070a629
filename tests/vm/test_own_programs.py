# SPDX-License-Identifier: GPL-2.0
"""The commands of own-programs.rst, taken from that page and run as typed."""
import os
import pty
import re
import select
import shutil
import subprocess
import textwrap

import pytest

from cxvmlib.cache import SOURCE
from lib.cxvm import CXVM, output, refusal
from lib.guest.mpi import FOLDER, LARGEST_VECTOR_BYTES

PAGE = (SOURCE / "Documentation/own-programs.rst").read_text()
ENV = os.environ | {"PATH": f"{CXVM.parent}:{os.environ['PATH']}"}


def example(words):
    (block,) = [block for block in re.findall(r"::\n\n((?: {4}.*\n)+)", PAGE)
                if words in block]
    return textwrap.dedent(block)


def run(script, folder):
    result = subprocess.run(["bash", "-ec", script], cwd=folder, env=ENV,
                            stdin=subprocess.DEVNULL, capture_output=True,
                            text=True, timeout=3600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "echo"
    shutil.copytree(SOURCE / "tests/vm/project", folder)
    run(example("cmake -B"), folder)
    return folder


def test_project_passes_on_three_cards(project):
    seen = run(example("for card in"), project)
    assert seen.count("100% tests passed, 0 tests failed out of 1") == 3


def test_gdb_stops_shows_and_goes_on(project):
    seen = run(example("gdb -batch"), project)
    assert re.search(r"#0 +send_message \(id=0x\w+, length=10000\) at "
                     r".*echo.c:\d+\n#1 .* in main ", seen)
    assert "$1 = IBV_QPT_RC" in seen and "10000 bytes through mlx5_0" in seen


def test_gdb_on_a_terminal(project):
    ours, theirs = pty.openpty()

    def answer(prompt, line):
        seen = b""
        while prompt not in seen:
            assert select.select([ours], [], [], 600)[0], seen
            seen += os.read(ours, 4096)
        os.write(ours, line)

    with subprocess.Popen(["bash", "-c", example("--tty")], cwd=project,
                          env=ENV | {"TERM": "dumb"}, stdin=theirs,
                          stdout=theirs) as gdb:
        os.close(theirs)
        try:
            answer(b"(gdb) ", b"break send_message\nrun\n")
            answer(b"length=10000", b"kill\n")
            answer(b"(y or n)", b"y\nquit 7\n")
            assert gdb.wait(120) == 7
        finally:
            gdb.terminate()
    os.close(ours)


@pytest.mark.parametrize("words, result", [
    ("--package qperf", r"(?s)rc_bw:\s+bw += +[1-9].*rc_lat:\s+latency += "),
    ("--ioengine=rdma", r"WRITE: bw=.* io=8192KiB"),
    ("fi_pingpong", r"(?m)^64k +100 +=100 "),
], ids=["qperf", "fio", "fi_pingpong"])
def test_debians_program_between_two_guests(tmp_path, words, result):
    assert re.search(result, run(example(words), tmp_path))


@pytest.mark.parametrize("cards", [
    "", "--card cx3-ib", "--card cx3pro-eth@0 --card cx6dx-eth@1"],
    ids=["default", "two-ports", "roce"])
def test_mpi_goes_over_rdma(tmp_path, cards):
    shutil.copy(SOURCE / FOLDER / "allreduce.c", tmp_path)
    seen = run(f'cxvm() {{ command cxvm --capture wire {cards} "$@"; }}\n'
               + example("mpirun"), tmp_path)
    assert sorted(seen.splitlines()) == [
        f"rank {rank} of 2 on node{rank}: 0 wrong" for rank in (0, 1)]
    assert (tmp_path / "wire").stat().st_size > 2 * LARGEST_VECTOR_BYTES


def test_every_port_has_a_name_and_takes_connections():
    """The first guest has both link layers, and two ports on one subnet."""
    seen = output(
        "--nodes", "2", "--on", "0", "--rdma-net", "--driver", "stock@1",
        "--card", "cx3-vpi", "--card", "cx5-ib", "--timeout", "600", "--",
        "sh", "-ec", """
        for name in rdma1 rdma1-1 rdma1-2; do
            getent hosts $name
            cxvm-on node1 rping -s -a $name -p 7471 -C 1 -V &
            cxvm-on node1 cxvm-listening 7471
            rping -c -a $name -p 7471 -C 1 -V -v | cut -c-22
            wait $!
        done""")
    assert seen.split() == [
        word for address, name in [("198.18.0.2", "rdma1"),
                                   ("198.19.0.2", "rdma1-1"),
                                   ("198.18.1.2", "rdma1-2")]
        for word in (address, name, "ping", "data:", "rdma-ping-0")]


def test_a_port_that_would_not_connect_is_refused():
    assert "rdma0-1, an InfiniBand virtual function" in refusal(
        "--cpus", "1", "--card", "cx6-ib", "--card", "cx6-ib-vf", "--rdma-net",
        "--", "true")


def test_a_guest_pulls_its_own_cable():
    seen = output(
        "--nodes", "2", "--on", "1", "--card", "cx5-ib", "--card", "cx3-vpi",
        "--timeout", "600", "--", "sh", "-ec", """
        states='cat /sys/class/infiniband/*/ports/*/state | cut -c1 | xargs'
        until [ "$(eval "$states")" = "4 4 4" ]; do sleep 0.2; done
        cxvm-cable pull mlx4_0/2
        until [ "$(eval "$states")" = "4 1 4" ]; do sleep 0.2; done
        cxvm-cable pull
        until [ "$(eval "$states")" = "4 1 1" ]; do sleep 0.2; done
        cxvm-on node0 "$states"
        cxvm-cable plug mlx4_0/2; cxvm-cable plug mlx5_0
        until [ "$(eval "$states")" = "4 4 4" ]; do sleep 0.2; done
        cxvm-cable pull mlx5_0/2 2>&1 || echo $?""")
    assert seen == "4 4 4\ncxvm-cable: there is no RDMA port mlx5_0/2\n1\n"


def test_faults_hit_the_command_and_not_the_kernel():
    """Each try stops at a server that is not there, if it gets that far."""
    seen = output(
        "--cpus", "1", "--rdma-net", "--command-fault", "fail = CREATE_QP",
        "--", "sh", "-c", """
        try() { ibv_rc_pingpong localhost 2>&1 >/dev/null; }
        try; try
        cxvm-fault fail=CREATE_CQ,count=all; try; try
        cxvm-fault clear; try
        cxvm-fault dorp=1 2>&1 | cut -d';' -f1""")
    far = "Couldn't connect to localhost:18515"
    *tries, refused = seen.splitlines()
    assert tries == ["Couldn't create QP", far, *2 * ["Couldn't create CQ"],
                     far]
    assert refused.endswith('unknown fault "dorp=1"')
