# SPDX-License-Identifier: GPL-2.0
"""Kernel modules that tests bring along."""
from cxvmlib import build, kernel
from cxvmlib.cache import run


def build_modules(folder, kernel_name=kernel.DEFAULT_DISTRO):
    """Returns the modules of `folder`, for a Node's extra_modules."""
    target = kernel.find(kernel_name)
    top = build.from_sources(
        f"{folder.rpartition('/')[2]}-{kernel_name}", [folder], target.key,
        lambda top: run(build.kbuild(target, top, folder), "building"))
    return build.built_modules(top / folder)
