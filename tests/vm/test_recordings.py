# SPDX-License-Identifier: GPL-2.0
"""A recording of stock is used again only while nothing behind it changes."""
import itertools
import shutil
import sys

import pytest

from cxvmlib import Card, Node, build, images
from lib.compare import pyverbs, recordings
from lib.guest import roce


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """Each recording that is really made gives the next number."""
    monkeypatch.setattr(recordings, "CACHE", tmp_path)
    monkeypatch.delenv("RECORD_AGAIN", raising=False)
    numbers = itertools.count()
    return lambda *inputs, cards=("cx5-ib",), **options: recordings.stock(
        "test", [Node(cards, **options)], lambda: next(numbers), *inputs)


def test_is_made_once_unless_asked(recorded, monkeypatch):
    assert [recorded(), recorded()] == [0, 0]
    monkeypatch.setenv("RECORD_AGAIN", "1")
    assert recorded() == 1


def test_follows_the_guest_and_its_cards(recorded):
    assert [recorded(), recorded(cpus=2), recorded(cards=["cx3-ib"]),
            recorded(cards=[Card("cx5-ib", ["caps.num_ports=2"])]),
            recorded("argument"), recorded()] == [0, 1, 2, 3, 4, 0]


@pytest.mark.parametrize("role", ["input", "folder", "module", "card",
                                  "profiles", "guest", "emulator"])
def test_follows_the_contents_of_files(role, recorded, tmp_path, monkeypatch):
    file = tmp_path / "folder/file"
    file.parent.mkdir()
    shutil.copy(Card("cx5-ib").profile, file)
    if role == "emulator":
        monkeypatch.setattr(build, "emulator", lambda: file)
    elif role == "profiles":
        monkeypatch.setattr(recordings, "PROFILES", file.parent)
    elif role == "guest":
        monkeypatch.setattr(images, "GUEST_FILES", file.parent)
    inputs = {"input": [file], "folder": [file.parent]}.get(role, [])
    options = {"module": {"extra_modules": [file]},
               "card": {"cards": [file]}}.get(role, {})
    assert [recorded(*inputs, **options) for _ in range(2)] == [0, 0]
    file.write_text("changed")
    assert recorded(*inputs, **options) == 1


@pytest.mark.parametrize("module", [sys.modules[__name__], pyverbs])
def test_follows_imported_scripts(module):
    scripts = {str(file) for file in recordings._scripts(module)}
    assert {module.__file__, roce.__file__, images.__file__} <= scripts


def test_a_failure_is_not_kept(recorded):
    with pytest.raises(ZeroDivisionError):
        recordings.stock("test", [Node(["cx5-ib"])], lambda: 1 / 0)
    assert recorded() == 0
