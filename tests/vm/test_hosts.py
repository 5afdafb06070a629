# SPDX-License-Identifier: GPL-2.0
"""cxvm on hosts that are not as it would like, which sandboxes stand for."""
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cxvmlib import apt
from cxvmlib.cache import VM_DIR
from cxvmlib.tree import HOST, bubblewrap
from lib.cxvm import BARE, CXVM, output, refusal

SMALL_TREE = """
from cxvmlib import cache, tree
small = tree.Tree("small", ("trixie",), ())
print(cache.run(small.inside(["cat", "/etc/os-release"]), "cat"))"""


def host_with(*changes):
    return [*bubblewrap(HOST.root), "--dev-bind", "/", "/", *changes]


@pytest.fixture
def ubuntu(tmp_path):
    """Its apt knows neither Debian's mirror nor Debian's keys."""
    (tmp_path / "os-release").write_text(
        'NAME="Ubuntu"\nID=ubuntu\nID_LIKE=debian\nVERSION_CODENAME=noble\n')
    shutil.copytree("/etc/apt/apt.conf.d", tmp_path / "apt/apt.conf.d")
    (tmp_path / "apt/sources.list").write_text(
        f"deb file:{tmp_path}/ubuntu noble main\n")
    return host_with("--ro-bind", tmp_path / "os-release",
                     Path("/etc/os-release").resolve(),
                     "--ro-bind", tmp_path / "apt", "/etc/apt",
                     "--tmpfs", "/usr/share/keyrings",
                     "--unsetenv", "CXVM_MIRROR", "--unsetenv", "CXVM_KEYRING",
                     "--setenv", "CXVM_CACHE", tmp_path / "cache")


def test_another_host_names_a_mirror_and_a_keyring(ubuntu, tmp_path):
    keys = tmp_path / "my keys.gpg"
    mirror = ["env", f"CXVM_MIRROR={apt._mirror()}"]
    both = [*ubuntu, *mirror, f"CXVM_KEYRING={keys}"]
    assert "is Ubuntu" in refusal("--", "true", under=ubuntu)
    assert "set CXVM_KEYRING" in refusal("--", "true", under=ubuntu + mirror)
    keys.touch()
    assert f"or {keys} its keys" in refusal("--", "true", under=both)
    shutil.copy(apt._keyring(), keys)
    assert "VERSION_CODENAME=trixie" in subprocess.check_output(
        [*both, sys.executable, "-c", SMALL_TREE], cwd=VM_DIR, text=True)
    shutil.rmtree(tmp_path / "cache")


def test_forbidden_user_namespaces_get_advice():
    strict = host_with("--unshare-user", "--disable-userns", "--uid", "1000")
    said = refusal("--build", "--", "true", under=strict)
    assert "needs user namespaces" in said and "sysctl" in said


def test_an_ordinary_user_builds_as_a_guests_root(tmp_path):
    user = host_with("--unshare-user", "--uid", "1000", "--gid", "1000")
    assert output("--build", "--", "sh", "-c", "touch made && whoami",
                  under=user, cwd=tmp_path) == "root\n"
    assert (tmp_path / "made").exists()


def test_long_tmpdir(tmp_path):
    folder = tmp_path / ("a long, long name " * 10)
    folder.mkdir()
    assert output(*BARE, "--", "cat", "/sys/bus/pci/devices/0000:01:00.0/"
                  "device", env={"TMPDIR": str(folder)}) == "0x1017\n"
    assert not [*folder.iterdir()]


def children(pid):
    return [Path("/proc", child)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()]


@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_signal_leaves_nothing(tmp_path, name):
    number = signal.Signals[name]
    with subprocess.Popen(
            ["env", "--default-signal", f"TMPDIR={tmp_path}", CXVM, *BARE,
             "--", "sh", "-c", "echo up; sleep 1000"],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as running:
        assert running.stdout.readline() == b"up\n"
        started = children(running.pid)
        assert len(started) == 2 and [*tmp_path.iterdir()]
        for _ in range(2):
            running.send_signal(number)
        assert running.wait(120) == 128 + number
    assert not [*tmp_path.iterdir()]
    assert not [process for process in started if process.exists()]


@pytest.mark.parametrize("variable, kib", [
    ("TMPDIR", 4), ("TMPDIR", 64), ("CXVM_CACHE", 4), ("CXVM_CACHE", 1024)])
def test_a_full_disk_is_named(tmp_path, variable, kib):
    small = host_with("--size", str(kib << 10), "--tmpfs", tmp_path)
    assert "No space left on device" in refusal(
        *BARE, "--", "true", under=small, env={variable: str(tmp_path)})


def test_output_that_cannot_be_written():
    said = refusal(*BARE, "--", "echo", "lost",
                   under=["sh", "-c", 'exec "$@" >/dev/full', "sh"])
    assert "cannot write the command's output: No space left" in said


def test_logs_that_were_cut_short_fail_the_run(tmp_path):
    """Else a kernel's report could go unseen."""
    small = host_with("--size", str(8 << 20), "--tmpfs", tmp_path)
    assert "may be cut short" in refusal(
        *BARE, "--", "sh", "-c", "cat /dev/zero >/run/cxvm/filler; true",
        under=small, env={"TMPDIR": str(tmp_path)})
