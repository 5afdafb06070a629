# SPDX-License-Identifier: GPL-2.0
"""Kernel modules that tests bring along."""
from cxvmlib import build, kernel


def build_modules(folder, kernel_name=kernel.DEFAULT_DISTRO):
    """Returns the modules of `folder`, for a Node's extra_modules."""
    return build.modules(folder, kernel.find(kernel_name))
