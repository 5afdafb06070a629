# SPDX-License-Identifier: GPL-2.0
"""`make in-tree`, and what Linux's own build then makes of the driver."""
import re
import subprocess

import pytest

from cxvmlib import debug_kernel
from cxvmlib.cache import JOBS, SOURCE, run
from cxvmlib.tree import PORTS

KUNIT = "tools/testing/kunit/kunit.py"
OPTIONS = ["--make_options=CC=ccache gcc", f"--jobs={JOBS}"]
LOADABLE = ["CONNECTX", "CONNECTX_INFINIBAND", "CONNECTX_ETHERNET",
            "CONNECTX_KUNIT_TEST"]


def add_to(folder):
    return subprocess.run(["make", "-C", SOURCE, "in-tree", f"LINUX={folder}"],
                          capture_output=True, text=True)


def test_refuses_another_folder(tmp_path):
    result = add_to(tmp_path)
    assert result.returncode and "not a Linux source tree" in result.stderr
    assert not [*tmp_path.iterdir()]


def test_a_second_time_changes_nothing_but_drops_stale_files(tmp_path):
    def contents():
        return {path: path.read_bytes()
                for path in tmp_path.rglob("*") if path.is_file()}

    (tmp_path / "drivers").mkdir()
    (tmp_path / "drivers/Kconfig").write_text('menu "Drivers"\nendmenu\n')
    (tmp_path / "drivers/Makefile").write_text("obj-y += base/\n")
    add_to(tmp_path).check_returncode()
    first = contents()
    assert first[tmp_path / "drivers/Kconfig"].endswith(b'Kconfig"\nendmenu\n')
    (tmp_path / "drivers/connectx/gone.c").touch()
    add_to(tmp_path).check_returncode()
    assert contents() == first


@pytest.fixture(scope="module")
def linux(tmp_path_factory):
    top = tmp_path_factory.mktemp("in-tree") / "linux"
    run(["cp", "-a", debug_kernel.source(), top], "copying Linux")
    add_to(top).check_returncode()
    yield top
    run(["rm", "-r", top], "removing the copy")


def inside(linux, *argv):
    output = run(PORTS.inside(argv, {"/mnt/linux": linux}, "/mnt/linux"),
                 "building Linux")
    assert not re.search("connectx.*warning|WARNING", output), output
    return output


def test_built_in_and_found_by_kunit(linux):
    log = inside(linux, KUNIT, "run", "--kunitconfig=drivers/connectx",
                 "--timeout=1200", *OPTIONS)
    sources = "".join(file.read_text()
                      for file in SOURCE.glob("tests/kunit/*.c"))
    suites = re.findall(r'kunit_suite \w+ = \{\s*\.name\s*=\s*"(.+)"', sources)
    assert suites and all(f"[PASSED] {suite} =" in log for suite in suites)
    assert re.search(r"Ran (\d+) tests: passed: \1\n", log), log


def test_built_as_modules(linux):
    base = (linux / "drivers/connectx/.kunitconfig").read_text()
    (linux / "modules.kunitconfig").write_text(
        re.sub("CONFIG_CONNECTX.*\n", "", base)
        + "".join(f"CONFIG_{name}=m\n" for name in LOADABLE))
    inside(linux, KUNIT, "build", "--kunitconfig=modules.kunitconfig",
           *OPTIONS)
    built = linux.glob(".kunit/drivers/connectx/**/*.ko")
    assert {file.stem for file in built} == {
        "connectx_core", "connectx_ib", "connectx_eth", "connectx_test"}
