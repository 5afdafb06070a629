# SPDX-License-Identifier: GPL-2.0
"""Builds the KUnit suites against every card's pages, and runs them."""
import re
import subprocess
import sys

import pytest

from cxvmlib import Card, Cluster, Node, build, card_names, kernel
from cxvmlib.cache import SOURCE, digest, run
from lib.debug import assert_no_leak

FOLDER = "tests/kunit"
RESULTS = "/sys/kernel/debug/kunit"
SUITES = sorted(
    name for file in (SOURCE / FOLDER).glob("*.c") for name in re.findall(
        r'struct kunit_suite \w+ = \{\s*\.name\s*=\s*"([^"]+)"',
        file.read_text()))


def build_suites(cxemu):
    debug = kernel.find(kernel.DEBUG)
    driver = build.driver(debug)
    pages = {name: subprocess.check_output(
        [*cxemu, "--card", Card(name).profile, "--pages"], text=True)
        for name in card_names()}

    def make(top):
        folder = top / FOLDER
        (folder / "pages").mkdir(exist_ok=True)
        for stale in (folder / "pages").iterdir():
            stale.unlink()
        for name, text in pages.items():
            (folder / f"pages/{name}.json").write_text(text)
        for generator in folder.glob("gen_*.py"):
            run([sys.executable, generator, folder], generator.name)
        (top / "driver.symvers").write_bytes(
            (driver / "Module.symvers").read_bytes())
        run(build.kbuild(debug, top, FOLDER, "KBUILD_EXTRA_SYMBOLS="
                         f"{build.MOUNT}/driver.symvers"), "building KUnit")

    top = build.from_sources("kunit", [*build.DRIVER_SOURCES, FOLDER],
                             digest(debug.key, repr(pages)), make)
    return build.built_modules(top / FOLDER)


@pytest.fixture(scope="module")
def guest(cxemu):
    modules = build_suites(cxemu)
    node = Node([], driver="none", debug_kernel=True, extra_modules=modules)
    with Cluster([node]) as cluster:
        guest = cluster.guests[0]
        guest.run(["modprobe", "-a", *(file.stem for file in modules)],
                  timeout=900)
        yield guest


def test_every_suite_in_the_source_ran(guest):
    assert SUITES and guest.run(["ls", RESULTS]).stdout.split() == SUITES


@pytest.mark.parametrize("suite", SUITES)
def test_suite(guest, suite, record_property):
    log = guest.run(["cat", f"{RESULTS}/{suite}/results"]).stdout
    lines = log.splitlines()
    trouble = [line for line in lines if not line.lstrip().startswith("ok ")
               or "# SKIP" in line]
    if re.search(r"^\s*not ok |# SKIP", log, re.MULTILINE):
        pytest.fail("\n".join(trouble), pytrace=False)
    assert re.fullmatch(rf"ok \d+ {suite}", lines[-1])
    record_property("figure", f"KUnit {suite}: "
                    f"{len(lines) - len(trouble) - 1} results, all ok")


def test_suites_leak_nothing(guest):
    assert_no_leak(guest)
