# SPDX-License-Identifier: GPL-2.0
"""Tests that share a fixture, which is mostly a guest, run as one group.

A guest is judged as it ends: its kernel's reports, and the emulator's leaks.
So the tests of a group run in a row, and the fixture ends with the last one.
"""
import pytest

SCOPES = {"class": pytest.Class, "module": pytest.Module,
          "package": pytest.Package}


def _shared_fixtures(item):
    """pytest makes fixtures of plain parameters too, which hold nothing."""
    return {name: found[-1] for name, found
            in item._fixtureinfo.name2fixturedefs.items()
            if found[-1].scope in SCOPES
            and not found[-1].func.__module__.startswith("_pytest")}


def group_of(item):
    """A test that shares nothing is a group by itself."""
    shared = _shared_fixtures(item)
    choices = item.callspec.params if hasattr(item, "callspec") else {}
    # Those built on another shared fixture come and go within its group.
    return frozenset(
        (item.getparent(SCOPES[fixture.scope]), name, repr(choices.get(name)))
        for name, fixture in shared.items()
        if shared.keys().isdisjoint(fixture.argnames)) or item


def grouped(items):
    groups = {}
    for item in items:
        groups.setdefault(group_of(item), []).append(item)
    return [*groups.values()]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items[:] = [item for group in grouped(items) for item in group]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    """With no next test, pytest ends every fixture."""
    if nextitem and group_of(item) not in (item, group_of(nextitem)):
        return item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
    return None
