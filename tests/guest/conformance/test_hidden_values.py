# SPDX-License-Identifier: GPL-2.0
"""The user of cxvm is told what the emulator makes of --set."""
import subprocess

import pytest

from cxvmlib.cache import SOURCE


@pytest.mark.parametrize("key, status, line", [
    ("cd", 0, "note: --set: not emulated, so hidden from drivers: caps.cd"),
    ("odp", 125, "unknown key caps.odp; did you mean caps.pg?")])
def test_the_emulators_line_is_passed_on(key, status, line):
    result = subprocess.run(
        [SOURCE / "tools/vm/cxvm", "--driver=none", "--card=cx5-ib",
         f"--set=caps.{key}=1", "--", "true"],
        stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == status and f"{line}\n" in result.stderr
