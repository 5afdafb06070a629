# SPDX-License-Identifier: GPL-2.0
"""`dkms install .` in a checkout, with none of our packages."""
import re
import shutil

from cxvmlib import kernel
from cxvmlib.cache import SOURCE, run
from cxvmlib.layer import Layer
from cxvmlib.system import System


def version():
    return re.match(r"connectx \((.*?)\)",
                    (SOURCE / "debian/changelog").read_text())[1]


def test_version_is_the_packages():
    assert (f'\nPACKAGE_VERSION="{version()}"\n'
            in (SOURCE / "dkms.conf").read_text())


def test_install_and_remove(tmp_path):
    linux = kernel.find(kernel.DEFAULT_DISTRO)
    layer = Layer(linux.builder, frozenset(["dkms"]))
    run(["cp", "-a", layer.root, tmp_path], "copying the system")
    system = System(tmp_path / "root", layer.base.suites)
    shutil.copytree(SOURCE, tmp_path / "checkout", symlinks=True,
                    ignore=shutil.ignore_patterns("build"))

    def shell(line):
        # Debug information only takes time.
        return run(system.inside(
            ["env", "KCFLAGS=-g0", "MAKEFLAGS=CONFIG_DEBUG_INFO_BTF_MODULES=",
             "sh", "-ec", line], {"/mnt/checkout": tmp_path / "checkout"},
            "/mnt/checkout"), line)

    shell(f"dkms install . -k {linux.release}")
    needed = shell(f"modprobe -S {linux.release} --show-depends connectx_ib")
    assert {*re.findall(r"/updates/dkms/(\w+)\.ko", needed)} == {
        "connectx_core", "connectx_eth", "connectx_ib"}
    shell(f"dkms remove connectx/{version()} --all")
    assert not [*system.root.glob("usr/lib/modules/**/connectx*")]
    shutil.rmtree(system.root)
