# SPDX-License-Identifier: GPL-2.0
"""cxvm --package and --build."""
import pytest

from cxvmlib.kernel import DEFAULT_DISTRO, distro
from lib.cxvm import BARE, cxvm, output, refusal

ADDED = ["--package", "gawk", "--package", "tcpdump"]
# An alternative, a library in the loader's index, and a user.
EFFECTS = ("awk --version | grep -o 'GNU Awk' && "
           "ldconfig -p | grep -c libsigsegv && id -un tcpdump")


def state(root):
    return {path: (status.st_mode, status.st_size, status.st_mtime_ns)
            for path in root.rglob("*") for status in [path.lstat()]}


@pytest.mark.parametrize("where", [["--build"], BARE], ids=["host", "guest"])
def test_scripts_have_run_and_the_base_is_as_it_was(where):
    before = state(distro(DEFAULT_DISTRO).root)
    assert output(*where, *ADDED, "--", "sh", "-c", EFFECTS).split("\n") == [
        "GNU Awk", "1", "tcpdump", ""]
    assert state(distro(DEFAULT_DISTRO).root) == before
    assert cxvm(*where, "--", "gawk", "--version").returncode == 127


def test_scripts_that_call_on_the_bases_packages():
    """One gets its settings through ucf, and one registers with PAM."""
    assert output("--build", "--package", "nfs-common", "--package",
                  "libpam-cap", "--", "grep", "-l", r"^\[mountd\|pam_cap",
                  "/etc/nfs.conf", "/etc/pam.d/common-auth").split() == [
        "/etc/nfs.conf", "/etc/pam.d/common-auth"]


def test_a_layer_is_made_once_whatever_the_order():
    output("--build", *ADDED, "--", "true")
    again = cxvm("--build", "--package", "tcpdump", *ADDED, "--", "true",
                 env={"CXVM_MIRROR": "file:/nonexistent"})
    assert (again.returncode, again.stderr) == (0, b"")


@pytest.mark.parametrize("name, advice", [
    ("valgrnid", "; did you mean 'valgrind'?"), ("gcc-", "")])
def test_an_unknown_name(name, advice):
    """apt-get would read the second as an order to remove gcc."""
    said = refusal("--build", "--package", name, "--", "true")
    assert f"has no package called '{name}'{advice}" in said


def test_build_sees_the_guests_files_and_the_shared_folders(tmp_path):
    for name in ("here", "shared", "private"):
        (tmp_path / name).mkdir()
    result = cxvm(
        "--build", "--share", "../shared", "--env", "A=b c", "--", "sh", "-c",
        ". /etc/os-release; echo $VERSION_ID $PWD $A $B; ls ..; cat >made; "
        "cp made ../shared; touch /usr/bin/made || exit 9",
        stdin=b"input", cwd=tmp_path / "here", env={"B": "kept"})
    assert result.stdout.decode() == f"13 {tmp_path}/here b c\nhere\nshared\n"
    assert result.returncode == 9
    assert (tmp_path / "shared/made").read_text() == "input"


def test_build_in_a_folder_that_the_guests_lack():
    assert output("--build", "--share", "/var/tmp", "--", "sh", "-c",
                  "pwd; ls include/stdio.h", cwd="/usr").split() == [
        "/mnt/work", "include/stdio.h"]


def test_build_times_out():
    assert cxvm("--build", "--timeout", "1", "--", "sleep",
                "1000").returncode == 124
