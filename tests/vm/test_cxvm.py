# SPDX-License-Identifier: GPL-2.0
"""cxvm's command line, as a user or a CI script meets it."""
import os
import pty
import random
import re
import subprocess

import pytest

from cxvmlib import Card
from lib.cxvm import BARE, CXVM, cxvm, output

CARDS = """cx1-ib cx2-ib cx3-ib cx3-vpi cx3pro-eth cib-ib cx4-ib cx4lx-eth
    cx5-ib cx5-eth cx5-vf cx6-ib cx6-ib-vf cx6dx-eth cx7-ib cx8-ib bf2-eth
    bf3-ib bf4-eth cx7-ib-fw41""".split()


def test_make_run_prints_the_card():
    seen = subprocess.check_output(["make", "-s", "run", "CARD=cx7-ib"],
                                   text=True).split()
    assert seen[:2] == ["hca_id:", "mlx5_0"]
    assert seen[seen.index("vendor_part_id:") + 1] == "4129"
    assert seen[seen.index("state:") + 1] == "PORT_ACTIVE"


def test_make_run_moves_data_between_guests():
    seen = subprocess.check_output(["make", "-s", "run", "NODES=2"],
                                   text=True)
    assert "node1 writes to node0" in seen
    assert re.search(r"^ 65536 +1000 ", seen, re.MULTILINE)


def test_lists_the_cards():
    assert cxvm("--list-cards").stdout.decode().splitlines() == sorted(CARDS)


def test_status_streams_and_arguments_pass_unchanged():
    data = random.Random(1).randbytes(300_000)
    words = ["$(touch x)", "a  b", "", "'\"\\", "--", "ü\n"]
    result = cxvm(*BARE, "--", "sh", "-c",
                  'cat; printf "<%s>" "$@" >&2; exit 42', "sh", *words,
                  stdin=data)
    assert (result.returncode, result.stdout) == (42, data)
    assert result.stderr.decode().endswith("".join(f"<{w}>" for w in words))


def test_missing_command_is_named():
    result = cxvm(*BARE, "--", "ibv_devnifo")
    assert result.returncode == 127 and b"ibv_devnifo" in result.stderr


def test_shares_any_working_directory_and_takes_a_card_file(tmp_path):
    folder = tmp_path / "a, b's $dir"
    folder.mkdir()
    profile = Card("cx4-ib").profile.read_bytes()
    (folder / "my card").write_bytes(profile.replace(b"\n", b"\r\n"))
    result = cxvm(*BARE, "--card", "my card", "--", "sh", "-c",
                  "pwd; cat /sys/bus/pci/devices/0000:01:00.0/device >id",
                  cwd=folder)
    assert result.stdout.decode() == f"{folder}\n"
    assert (folder / "id").read_text() == "0x1013\n"


def test_each_node_runs_the_command_with_its_own_card():
    result = cxvm(
        *BARE, "--nodes", "2", "--card", "cx3-ib@0", "--card", "cx5-ib@1",
        "--", "sh", "-c",
        "cxvm-barrier && ping -qc1 node$((1 - CXVM_NODE)) >/dev/null && "
        "echo $CXVM_NODE $(cat /sys/bus/pci/devices/0000:01:00.0/device) && "
        "cxvm-barrier && exit $((CXVM_NODE * 7))")
    assert sorted(result.stdout.splitlines()) == [b"0 0x1003", b"1 0x1017"]
    assert result.returncode == 7


def test_terminal_gets_a_shell():
    ours, theirs = pty.openpty()
    with subprocess.Popen([CXVM, *BARE], stdin=theirs, stdout=theirs) as shell:
        seen = b""
        while b"# " not in seen:
            assert shell.poll() is None
            seen += os.read(ours, 4096)
        os.write(ours, b"test -t 0 && exit 5\n")
        assert shell.wait(120) == 5
    os.close(ours)
    os.close(theirs)


def test_timeout_shows_processes_stacks_and_the_console():
    result = cxvm(*BARE, "--timeout", "10", "--", "sh", "-c",
                  "echo '<2>last words' >/dev/kmsg; sleep 1000")
    said = result.stderr.decode()
    assert result.returncode == 124
    assert "within 10 s" in said and "last words" in said
    assert re.search(r"(?m)^ *\d+ S .* sleep 1000$", said)
    stacks = said.partition(", sleep\n")[2]
    assert "hrtimer_nanosleep+" in stacks and " __nanosleep\n" in stacks
    assert "cxvm-request" not in said


def test_shares_variables_and_cxctl(tmp_path):
    here, other = tmp_path / "project/build", tmp_path / "a, b's"
    here.mkdir(parents=True)
    other.mkdir()
    (here.parent / "source").write_text("text\n")
    value = "$(touch x) 'a'  b=c"
    seen = output(
        "--cpus", "1", "--share", "..", "--share", other, "--env", "PASSED",
        "--env", f"GIVEN={value}", "--", "sh", "-ec",
        'cp ../source "$1"; echo "$PASSED|$GIVEN|$KEPT"; '
        "cxctl clone mlx5_0", "sh", other,
        cwd=here, env={"PASSED": "yes", "KEPT": "no"})
    assert seen.startswith(f"yes|{value}|\n") and "[firmware]" in seen
    assert (other / "source").read_text() == "text\n"


def test_one_guest_drives_another_and_lines_name_theirs():
    result = cxvm(
        *BARE, "--nodes", "2", "--on", "1", "--prefix", "--env", "A=b", "--",
        "sh", "-c", "cxvm-on node0 'echo $CXVM_NODE $A; echo oh >&2; exit 3'; "
        "printf '\\n%s' $?")
    assert result.stdout == b"node1: 0 b\nnode1: \nnode1: 3\n"
    assert result.stderr.endswith(b"node0: oh\n") and result.returncode == 0


@pytest.mark.parametrize("arguments, named", [
    ("--card cx5-bi", "'cx5-bi'; did you mean 'cx5-ib'"),
    ("--card cx5-ib@2", "names node 2"),
    ("--set caps.num_prots=1", "num_prots"),
    ("--set cpas.num_ports=1", "cpas"),
    ("--set caps.num_ports=two", "two"),
    ("--set caps.num_ports=256", "256"),
    ("--set caps.num_ports", "caps.num_ports"),
    ("--card cx3-ib --set caps.num_prots=1", "num_prots"),
    ("--driver stcok", "stcok"),
    ("--distro debain12", "debain12"),
    ("--nodes 17", "17"),
    ("--fault dorp=1", "dorp"),
    ("--share nowhere", "'nowhere': it is not a folder"),
    ("--share /usr", "hide the guest's own"),
    ("--env =1", "not a variable's name"),
    ("--on 1", "names node 1"),
    ("--tty", "not a terminal"),
    ("--vfs 65", "not between 0 and 64"),
    ("--vfs 9", "its pci.total_vfs is 8"),
    ("--vfs 1 --card cx5-vf", "this card has no virtual functions"),
])
def test_mistake_is_named(arguments, named):
    result = cxvm(*arguments.split(), "--", "true")
    assert result.returncode in (2, 125)
    assert named in result.stderr.decode()
    assert b"Traceback" not in result.stderr
