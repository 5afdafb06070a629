# SPDX-License-Identifier: GPL-2.0
"""Kernel modules that tests bring along."""
from cxvmlib import build, kernel

USUAL_KERNEL = kernel.DEFAULT_DISTRO


def build_modules(folder, kernel_name=None):
    """Returns the modules of `folder`, for a Node's extra_modules."""
    return build.modules(folder, kernel.find(kernel_name or USUAL_KERNEL))
