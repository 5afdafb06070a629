# SPDX-License-Identifier: GPL-2.0
"""The driver builds cleanly: W=1 on each kernel, and sparse."""
import re
import shutil

import pytest

from cxvmlib import CxvmError, build, kernel
from cxvmlib.cache import JOBS, SOURCE, digest, run
from cxvmlib.tree import DISTROS

SPARSE = ["C=1", "CF=-Wsparse-error"]


@pytest.mark.parametrize("distro", DISTROS)
def test_builds_without_warning_or_stock_symbol(distro):
    modules = build.built_modules(build.driver(kernel.find(distro)))
    assert {"connectx_core", "connectx_ib"} <= {file.stem for file in modules}
    for module in modules:
        depends = module.read_bytes().partition(b"depends=")[2]
        assert depends and b"mlx" not in depends.partition(b"\0")[0]


def sparse(top, folder):
    """It checks what kbuild compiles, and a file that fails keeps no object.
    So only files that have changed, or whose headers have, are read again."""
    if said := run(build.kbuild(kernel.find("debian13"), top, folder, *SPARSE,
                                precompiled=True), "sparse"):
        for file in top.rglob("*.o"):
            file.unlink()
        pytest.fail(said, pytrace=False)


def test_sparse():
    key = digest(kernel.find("debian13").key, *SPARSE)
    build.from_sources(f"sparse-{key}", build.DRIVER_SOURCES, key,
                       lambda top: sparse(top, build.DRIVER))


def test_sparse_catches_a_planted_fault(tmp_path):
    """Though the file has passed before, and however often it is asked."""
    (tmp_path / "Kbuild").write_text("obj-m := a.o\n")
    (tmp_path / "a.h").write_text("typedef u32 word;\n")
    (tmp_path / "a.c").write_text(
        '#include <linux/module.h>\n#include "a.h"\n'
        "static word __used one = 1;\n"
        'MODULE_LICENSE("GPL");\nMODULE_DESCRIPTION("Test");\n')
    sparse(tmp_path, ".")
    (tmp_path / "a.h").write_text("typedef __be32 word;\n")
    for _ in range(2):
        with pytest.raises(CxvmError, match="restricted __be32"):
            sparse(tmp_path, ".")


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
