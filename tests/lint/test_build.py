# SPDX-License-Identifier: GPL-2.0
"""The driver builds cleanly: W=1 on each kernel, and sparse."""
import subprocess

import pytest

from cxvmlib import build, kernel
from cxvmlib.cache import locked


@pytest.mark.parametrize("distro", ["debian12", "debian13"])
def test_builds_without_warning_or_stock_symbol(distro):
    modules = build.built_modules(build.driver(kernel.find(distro)))
    assert {"connectx_core", "connectx_ib"} <= {file.stem for file in modules}
    for module in modules:
        depends = module.read_bytes().partition(b"depends=")[2]
        assert depends and b"mlx" not in depends.partition(b"\0")[0]


def test_sparse():
    debian13 = kernel.find("debian13")
    top = build.driver(debian13).parents[1]
    with locked(top):
        result = subprocess.run(
            build.kbuild(debian13, top, build.DRIVER, "C=2",
                         "CF=-Wsparse-error"),
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stdout
