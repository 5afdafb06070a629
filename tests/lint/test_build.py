# SPDX-License-Identifier: GPL-2.0
"""The driver builds cleanly: W=1 on each kernel, and sparse."""
import re
import shutil
import subprocess

import pytest

from cxvmlib import build, kernel
from cxvmlib.cache import JOBS, SOURCE, digest, locked, run
from cxvmlib.tree import DISTROS


@pytest.mark.parametrize("distro", DISTROS)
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


@pytest.mark.full
@pytest.mark.parametrize("left_out", ["MLX4", "MLX5"])
def test_make_install_with_one_family(left_out):
    """As on a host with a card, but into a folder."""
    debian13 = kernel.find("debian13")

    def make(top):
        shutil.copy(SOURCE / "Makefile", top)
        run(debian13.inside(
            ["make", f"-j{JOBS}", "-C", build.MOUNT, "install-modules",
             f"KDIR={debian13.kdir}", f"CONFIG_CONNECTX_{left_out}=n",
             f"CC=ccache {debian13.compiler}", "KCFLAGS=-Werror -g0",
             f"INSTALL_MOD_PATH={build.MOUNT}/installed",
             "W=1", "CONFIG_DEBUG_INFO_BTF_MODULES=",
             "CONFIG_MODULE_COMPRESS_ALL=", "CONFIG_MODULE_SIG_ALL="],
            {build.MOUNT: top}), "make install")

    top = build.from_sources(f"without-{left_out}", build.DRIVER_SOURCES,
                             digest(debian13.key, SOURCE / "Makefile"), make)
    (module,) = top.glob("installed/lib/modules/*/updates/connectx_ib.ko")
    assert "connectx_ib" in (module.parents[1] / "modules.dep").read_text()
    aliases = re.findall(rb"alias=auxiliary:connectx_core\.(\w+)_ib",
                         module.read_bytes())
    assert {b"mlx4", b"mlx5"} - {*aliases} == {left_out.lower().encode()}
