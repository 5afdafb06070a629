# SPDX-License-Identifier: GPL-2.0
"""Each KUnit case, on every card's pages: in user-mode Linux, which is quick
to build, and under the debug kernel's checkers."""
import re
import subprocess
import sys

import pytest

from cxvmlib import Card, Cluster, Node, build, card_names, kernel, uml
from cxvmlib.cache import SOURCE, digest, run
from cxvmlib.reports import first_report
from lib.guest.debug import assert_no_leak

FOLDER = "tests/kunit"
SUITE = re.compile(r'\.name\s*=\s*"([^"]+)",[^}]*?\.test_cases\s*=\s*(\w+)')
# In KTAP, a result follows those within it, which are indented further.
RESULT = re.compile(r"^( {4})?(?:not )?ok \d+ (\w+).*\n", re.MULTILINE)


def cases_in(source):
    for suite, table in SUITE.findall(source):
        rows = source.partition(f"kunit_case {table}[]")[2].partition(";")[0]
        for case in re.findall(r"KUNIT_CASE\w*\(\s*(\w+)", rows):
            yield f"{suite}.{case}"


CASES = [case for file in sorted((SOURCE / FOLDER).glob("*.c"))
         for case in cases_in(file.read_text())]


def parse(log):
    """Returns {"suite.case": its part of the log, ending in its result}."""
    results, cases, start = {}, {}, 0
    for found in RESULT.finditer(log):
        if found[1]:
            cases[found[2]] = log[start:found.end()]
        else:
            results |= {f"{found[2]}.{case}": cases[case] for case in cases}
            cases = {}
        start = found.end()
    return results


def passed(log):
    return not re.search(r"^ *not ok |# SKIP", log, re.MULTILINE)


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


def run_in_debug_kernel(cxemu):
    modules = build_suites(cxemu)
    node = Node([], driver="none", debug_kernel=True, extra_modules=modules)
    with Cluster([node]) as cluster:
        guest = cluster.guests[0]
        guest.run(["modprobe", "-a", *(file.stem for file in modules)],
                  timeout=900)
        assert_no_leak(guest)
        return guest.run("cat /sys/kernel/debug/kunit/*/results").stdout


def run_in_user_mode():
    console = uml.run_suites()
    if (report := first_report(console)) is not None:
        pytest.fail(console[report:report + 5000], pytrace=False)
    return re.sub(r"^\[[ \d.]+\] ", "", console, flags=re.MULTILINE)


@pytest.fixture(scope="module", params=["usermode", "debug"])
def log(request, cxemu):
    if request.param == "debug":
        return run_in_debug_kernel(cxemu)
    return run_in_user_mode()


def test_exactly_the_cases_in_the_source_ran(log, record_property):
    assert CASES and sorted(parse(log)) == sorted(CASES), log[-5000:]
    assert passed(log)
    rows = len(re.findall(r"^ {8}ok \d", log, re.MULTILINE))
    record_property("figure", f"KUnit: {len(CASES)} cases, with {rows} rows "
                    "of parameters, all ok")


@pytest.mark.parametrize("case", CASES)
def test_case(log, case):
    if not passed(text := parse(log)[case]):
        pytest.fail(re.sub(r"(?m)^ *ok [^#\n]*\n", "", text), pytrace=False)


def test_a_failed_or_skipped_row_fails_its_case():
    results = parse("        not ok 1 row\n    not ok 1 a\n    ok 2 b\n"
                    "        ok 1 row # SKIP\n    ok 3 c\nnot ok 1 one\n"
                    "    ok 1 a\nok 2 two\n")
    assert {case: passed(text) for case, text in results.items()} == {
        "one.a": False, "one.b": True, "one.c": False, "two.a": True}
