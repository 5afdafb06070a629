# SPDX-License-Identifier: GPL-2.0
"""Builds the libFuzzer targets, and runs them."""
import re
import subprocess
from dataclasses import dataclass, field

import pytest

from cxvmlib import build
from cxvmlib.cache import JOBS, SOURCE, run
from cxvmlib.tree import FUZZ

FOLDER = "tests/fuzz"
LENGTHS = [pytest.param(40_000, id="short"),
           pytest.param(10_000_000, id="long")]
# A small quarantine stays in the CPU's cache, and stacks of allocations cost
# more than the parsers do. To see those, rerun a finding without the options.
ASAN = ["quarantine_size_mb=1", "thread_local_quarantine_size_kb=64",
        "max_redzone=32", "max_malloc_fill_size=0", "malloc_context_size=0",
        "allocator_release_to_os_interval_ms=-1",
        "detect_stack_use_after_return=0", "handle_abort=1", "handle_sigill=1",
        "handle_sigtrap=1"]
SANITIZERS = [f"ASAN_OPTIONS={':'.join(ASAN)}",
              "UBSAN_OPTIONS=print_stacktrace=1", "G_DEBUG=fatal-criticals"]
FUNCTION = re.compile(r"^(UN)?COVERED_FUNC: .* (\S+) (\S+):\d+$", re.M)


def compile_targets(part, sources):
    """Returns the folder that holds the programs of tests/fuzz/`part`."""
    distro = build.distro(build.DEFAULT_DISTRO)
    (common,) = distro.root.glob("usr/src/*-common")
    (generated,) = distro.root.glob("usr/src/*-amd64")

    def make(top):
        run(FUZZ.inside(
            ["make", "-s", f"-j{JOBS}", "-C", f"{build.MOUNT}/{FOLDER}/{part}",
             f"O={build.MOUNT}/out", "CC=ccache clang",
             "KHEADERS=/mnt/common/include", "KGENERATED=/mnt/generated"],
            {build.MOUNT: top, "/mnt/common": common,
             "/mnt/generated": generated}), f"building {FOLDER}/{part}")

    return build.from_sources(f"fuzz-{part}", [FOLDER, *sources],
                              FUZZ.key + distro.key, make) / "out"


@dataclass
class Result:
    """What some runs did together."""
    inputs: int = 0
    # Each as "FILE:NAME".
    functions: set = field(default_factory=set)
    entered: set = field(default_factory=set)

    def judge(self, inputs, patterns, beyond="^$"):
        """A target that never got to its parser would run clean too. So it
        must enter each function that a pattern matches, but for `beyond`."""
        assert self.inputs >= inputs
        for pattern in patterns:
            wanted = {name for name in self.functions
                      if re.search(pattern, name)
                      and not re.search(beyond, name)}
            assert wanted and wanted <= self.entered, \
                (pattern, wanted - self.entered)

    def fuzz(self, program, folder, seeds, runs, longest, settings=()):
        """The program runs in `folder`, and leaves its findings there."""
        (folder / "corpus").mkdir()
        for number, seed in enumerate(seeds):
            (folder / f"corpus/{number}").write_bytes(seed)
        done = subprocess.run(FUZZ.inside(
            ["env", *SANITIZERS, *settings, f"/mnt/out/{program.name}",
             "-seed=1", f"-runs={runs}", f"-max_len={longest}", "-reload=0",
             "-entropic=0", "-use_counters=0", "-use_memmem=0",
             "-len_control=0", "-timeout=120", "-detect_leaks=0",
             "-close_fd_mask=2", "-verbosity=0", "-print_coverage=1",
             "-print_final_stats=1", "-print_funcs=0", "corpus"],
            {"/mnt/out": program.parent, "/mnt/work": folder,
             "/mnt/cards": SOURCE / "tools/emu/cards"}, "/mnt/work"),
            capture_output=True, text=True, errors="replace")
        (folder / "log").write_text(done.stderr)
        assert done.returncode == 0, \
            f"in {folder}:\n{done.stderr.partition('COVERAGE:')[0][-6000:]}"
        self.inputs += int(re.search(r"executed_units: (\d+)", done.stderr)[1])
        for missed, name, file in FUNCTION.findall(done.stderr):
            self.functions.add(f"{file}:{name}")
            if not missed:
                self.entered.add(f"{file}:{name}")
