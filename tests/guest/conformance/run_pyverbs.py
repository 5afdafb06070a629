# SPDX-License-Identifier: GPL-2.0
"""In a guest: runs rdma-core's suite as Debian ships it, with its options.

Runs the tests, classes or modules that are named, or all, or with --except all
others. Prints one line of JSON for each test, [name, outcome, detail], so
that what has run is known even if a later test hangs.
"""
import gc
import gzip
import json
import multiprocessing
import os
import sys
import unittest
from pathlib import Path

SHIPPED = Path("/usr/share/doc/rdma-core/tests")
UNPACKED = Path("/tmp/rdma-core/tests")


class Lines(unittest.TestResult):
    def report(self, test, outcome, detail=""):
        name = test.id().removeprefix("tests.")
        print(json.dumps([name, outcome, detail]), file=sys.__stdout__,
              flush=True)

    def addSuccess(self, test):
        self.report(test, "passed")

    def addSkip(self, test, reason):
        self.report(test, "skipped", reason)

    def addError(self, test, err):
        super().addError(test, err)
        self.report(test, "failed", self.errors[-1][1])

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(test, err)


def unpack():
    """Debian compresses the larger files, as documentation."""
    UNPACKED.mkdir(parents=True)
    for file in SHIPPED.iterdir():
        text = file.read_bytes()
        (UNPACKED / file.name.removesuffix(".gz")).write_bytes(
            gzip.decompress(text) if file.suffix == ".gz" else text)


def run_apart(suite):
    """Runs a suite in a process that never collects its garbage.

    A test that is skipped halfway leaves a cycle of objects. The collector
    frees those in any order, a context before its queues, and pyverbs crashes.
    """
    if not os.fork():
        suite.run(Lines())
        os._exit(0)
    if status := os.waitstatus_to_exitcode(os.wait()[1]):
        sys.exit(f"the next test ended its process with status {status}")


def cases(suite):
    for part in suite:
        is_suite = isinstance(part, unittest.TestSuite)
        yield from cases(part) if is_suite else [part]


def is_chosen(test, names):
    starts = tuple(f"tests.{name}." for name in names)
    named = f"{test.id()}.".startswith(starts)
    return not named if "--except" in names else named or not names


def main():
    gc.disable()
    # The suite counts on this, which Python 3.14 no longer does by default.
    multiprocessing.set_start_method("fork")
    # Some tests print.
    sys.stdout = sys.stderr
    if not UNPACKED.exists():
        unpack()
    sys.path[:0] = [str(UNPACKED.parent), str(UNPACKED)]
    from args_parser import parser
    import tests

    parser.parse_args()
    for module in unittest.defaultTestLoader.loadTestsFromModule(tests):
        if chosen := [test for test in cases(module)
                      if is_chosen(test, sys.argv[1:])]:
            run_apart(unittest.TestSuite(chosen))


if __name__ == "__main__":
    main()
