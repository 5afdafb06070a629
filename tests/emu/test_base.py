# SPDX-License-Identifier: GPL-2.0
"""Unit tests of what lies beneath the firmware: DMA, PCI and the fabric."""
import pytest

from lib.units import assert_group_passes, compile_units


@pytest.fixture(scope="module")
def base_tests():
    return compile_units("base")


@pytest.mark.parametrize("group", ["fields", "dma", "pci", "link", "agent",
                                   "ethernet"])
def test_base(base_tests, group):
    assert_group_passes(base_tests, group)
