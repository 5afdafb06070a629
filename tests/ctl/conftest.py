# SPDX-License-Identifier: GPL-2.0
import pytest

from lib.cxctl import on_host


@pytest.fixture
def ctl(tmp_path):
    """cxctl with no card in sight, in tmp_path."""
    return on_host(tmp_path)
