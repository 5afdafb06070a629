# SPDX-License-Identifier: GPL-2.0
"""Builds and runs a folder of the emulator's unit tests, which are C."""
import re
import subprocess

from cxvmlib import build
from cxvmlib.cache import JOBS, run
from cxvmlib.tree import HOST


def compile_units(name):
    """Returns the command that runs the tests in tests/emu/`name`."""
    folder = f"tests/emu/{name}"

    def make(directory):
        run(HOST.inside(
            ["make", "-s", f"-j{JOBS}", "-C", f"{build.MOUNT}/{folder}",
             f"O={build.MOUNT}/out", "CC=ccache gcc"],
            {build.MOUNT: directory}), f"building {folder}")

    directory = build.from_sources(
        f"{name}-tests", [folder, "tests/emu/units", *build.EMULATOR_SOURCES],
        HOST.key, make)
    return HOST.inside([f"{build.MOUNT}/out/tests"], {build.MOUNT: directory})


def assert_group_passes(command, group):
    result = subprocess.run([*command, "-p", f"/{group}"], text=True,
                            capture_output=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(rf"^ok \d+ /{group}/", result.stdout, re.MULTILINE)
