# SPDX-License-Identifier: GPL-2.0
"""--debug-kernel boots the debug kernel wherever a test has our driver on
Debian 13's. That kernel has no stock driver, so pick tests without one."""
from dataclasses import replace

import pytest

from cxvmlib import Cluster, kernel
from lib.guest import modules


def _checked(node):
    ours = (node.install_driver and node.driver != "stock"
            and node.distro == kernel.DEFAULT_DISTRO)
    return replace(node, debug_kernel=True) if ours else node


def pytest_addoption(parser):
    parser.addoption("--debug-kernel", action="store_true", help=__doc__)


def pytest_configure(config):
    if not config.getoption("debug_kernel"):
        return
    if config.getoption("resume"):
        raise pytest.UsageError("--resume records results on each test's own "
                                "kernel, and so cannot take --debug-kernel")
    describe = Cluster.__init__

    def describe_checked(cluster, nodes, *arguments, **options):
        describe(cluster, [*map(_checked, nodes)], *arguments, **options)

    Cluster.__init__ = describe_checked
    modules.USUAL_KERNEL = kernel.DEBUG
