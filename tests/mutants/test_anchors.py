# SPDX-License-Identifier: GPL-2.0
"""The tables of planted faults keep up with the driver and the tests."""
import shlex

import pytest

from cxvmlib.cache import SOURCE
from lib import planted

MUTANTS = planted.read(planted.MUTANTS)
FAULTS = MUTANTS | planted.read(planted.FOR_COMPARISON)


@pytest.mark.parametrize("name", FAULTS)
def test_fault_has_one_place(name):
    fault = FAULTS[name]
    assert fault.path().read_text().count(fault.old) == 1
    assert fault.new != fault.old


def test_judges_exist():
    files = {shlex.split(line)[0] for fault in MUTANTS.values()
             for line in fault.noticed_by.splitlines()}
    assert [file for file in files if not (SOURCE / file).exists()] == []
