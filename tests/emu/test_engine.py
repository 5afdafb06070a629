# SPDX-License-Identifier: GPL-2.0
"""Unit tests of the adapter engine: packets, transports, keys and queues."""
import pytest

from lib.units import assert_group_passes, compile_units

GROUPS = ["packet", "connected", "error", "datagram", "roce", "key", "queue"]


@pytest.fixture(scope="module")
def engine_tests():
    return compile_units("engine")


@pytest.mark.parametrize("group", GROUPS)
def test_engine(engine_tests, group):
    assert_group_passes(engine_tests, group)
