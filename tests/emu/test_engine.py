# SPDX-License-Identifier: GPL-2.0
"""The adapter engine's own tests, which are C, under ASan and UBSan."""
import re
import subprocess

import pytest

from cxvmlib import build
from cxvmlib.cache import JOBS, run
from cxvmlib.tree import HOST

FOLDER = "tests/emu/engine"
GROUPS = ["packet", "connected", "error", "datagram", "key", "queue"]


@pytest.fixture(scope="module")
def engine_tests():
    def make(directory):
        run(HOST.inside(
            ["make", "-s", f"-j{JOBS}", "-C", f"{build.MOUNT}/{FOLDER}",
             f"O={build.MOUNT}/out", "CC=ccache gcc"],
            {build.MOUNT: directory}), "building the engine's tests")

    directory = build.from_sources("engine-tests", [FOLDER, "tools/emu"],
                                   HOST.key, make)
    return HOST.inside([f"{build.MOUNT}/out/engine-tests"],
                       {build.MOUNT: directory})


@pytest.mark.parametrize("group", GROUPS)
def test_engine(engine_tests, group):
    result = subprocess.run([*engine_tests, "-p", f"/{group}"], text=True,
                            capture_output=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(rf"^ok \d+ /{group}/", result.stdout, re.MULTILINE)
