# SPDX-License-Identifier: GPL-2.0
"""The cxvm command, run as a user would."""
import os
import subprocess

from cxvmlib.cache import SOURCE

CXVM = SOURCE / "tools/vm/cxvm"
BARE = ["--cpus", "1", "--driver", "none"]


def cxvm(*arguments, stdin=b"", cwd=SOURCE, env=None, under=()):
    return subprocess.run([*under, CXVM, *arguments], input=stdin, cwd=cwd,
                          env=os.environ | (env or {}), capture_output=True,
                          timeout=3600)


def output(*arguments, **how):
    """What a run printed, which must succeed."""
    result = cxvm(*arguments, **how)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout.decode()


def refusal(*arguments, **how):
    """What cxvm said of its own failure."""
    result = cxvm(*arguments, **how)
    said = result.stderr.decode()
    assert result.returncode == 125 and "Traceback" not in said, said
    return said
