# SPDX-License-Identifier: GPL-2.0
"""cxctl's help, manual, completion and installation."""
import json
import re

import pytest

from cxvmlib.build import MOUNT
from cxvmlib.cache import SOURCE
from lib.cxctl import WORK, inside, on_host

COMMANDS = """list bind unbind restore caps diff doctor check clone
              first-contact""".split()


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    result = inside(home, [
        "make", "-s", "-C", f"{MOUNT}/tools/ctl", f"O={MOUNT}/out",
        "CC=ccache gcc", "install", f"PREFIX={WORK}/usr"])
    assert (result.returncode, result.stderr) == (0, "")
    return home


def options(ctl, command):
    return re.findall(r"^  (?:-., )?(--[\w-]+)", ctl(command, "--help"), re.M)


def test_the_manuals_have_every_command_and_option(ctl):
    assert re.findall(r"^  (\S+)", ctl("--help"), re.M) == COMMANDS
    page = (SOURCE / "tools/ctl/cxctl.8").read_text().replace("\\-", "-")
    manual = (SOURCE / "Documentation/cxctl.rst").read_text()
    offered = {option for name in COMMANDS for option in options(ctl, name)}
    assert set(re.findall(r"--[a-z-]+", page)) == offered | {"--card"}
    for name in COMMANDS:
        assert re.search(rf"^\.B[IR]? {name}\b", page, re.M)
        assert f"cxctl {name}" in manual


@pytest.mark.parametrize("words, complaint", [
    (["lst"], "there is no command lst"),
    (["-f"], "no command"),
    (["list", "--force"], "Unknown option --force"),
    (["bind"], "usage: cxctl bind [OPTION...] DEV"),
    (["diff", "cx5-ib"], "usage: cxctl diff [OPTION...] A B"),
    (["clone"], "usage: cxctl clone DEV, or"),
    (["clone", "mlx5_0", "--from-devinfo=x"], "usage: cxctl clone DEV, or"),
    (["clone", "mlx5_0", "--partial"], "go with --from-devinfo"),
    (["check", "mlx5_0", "--wait=-1"], "expected seconds, from 0 to 3600"),
    (["caps", "../a\nb"], "no ConnectX function is called ../a?b"),
])
def test_misuse_gets_one_line(ctl, words, complaint):
    assert complaint in ctl.refusal(*words)
    assert complaint in json.loads(ctl("--json", *words, status=2))["error"]


def test_a_host_with_no_card(ctl):
    assert ctl("list") == "This host has no ConnectX card.\n"
    assert ctl.json("list") == {"devices": []}
    assert "no-card" in [finding["finding"] for finding in
                         ctl.json("doctor", status=1)["findings"]]


def test_a_full_disk_is_an_error(tmp_path):
    result = inside(tmp_path, ["sh", "-c", f"{MOUNT}/out/cxctl list "
                               ">/dev/full"])
    assert (result.returncode, result.stderr) == (
        2, "cxctl: standard output: No space left on device\n")


def test_the_installed_program_reads_the_installed_profiles(installed):
    (installed / "usr/share/connectx/cards/only-here.card").write_text(
        "[profile]\nformat = 1\nbase = cx5-ib\n")
    assert inside(installed, ["usr/bin/cxctl", "diff", "only-here",
                              "cx5-ib"]).returncode == 0
    on_host(installed).refusal("diff", "only-here", "cx5-ib")
    assert (installed / "usr/share/man/man8/cxctl.8").exists()
    assert f"\nExecStart={WORK}/usr/bin/cxctl restore\n" in (
        installed / "usr/lib/systemd/system/cxctl-restore.service").read_text()


@pytest.mark.parametrize("line, offered", [
    ("cxctl ", COMMANDS),
    ("cxctl --json c", ["caps", "check", "clone"]),
    ("cxctl bind --", ["--help", "--force", "--persist", "--wait",
                       "--bindings", "--json"]),
    ("cxctl clone --f", ["--from-devinfo"]),
    ("cxctl diff cx5-ib cx3-", ["cx3-ib", "cx3-vpi"]),
    ("cxctl bind --wait=", []),
    ("cxctl list ", []),
])
def test_completion(installed, line, offered):
    result = inside(installed, ["bash", "-c", """
        PATH=$PWD/usr/bin:$PATH COMP_LINE=$0 COMP_POINT=${#0}
        . usr/share/bash-completion/completions/cxctl
        _cxctl cxctl; echo "${COMPREPLY[@]}" """, line])
    assert (result.stdout.split(), result.stderr) == (offered, "")
