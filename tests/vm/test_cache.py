# SPDX-License-Identifier: GPL-2.0
"""Processes that share the cache do not trip each other."""
from pathlib import Path

from cxvmlib.cache import refresh


def test_a_stale_stamp_may_go_just_before_it_is_read(monkeypatch, tmp_path):
    """As when another process has the lock, and starts to build afresh."""
    read_text, built = Path.read_text, []

    def read_too_late(path):
        monkeypatch.undo()
        path.unlink()
        return read_text(path)

    refresh(tmp_path, "old", built.append)
    monkeypatch.setattr(Path, "read_text", read_too_late)
    for _ in range(2):
        assert refresh(tmp_path, "new", built.append) == tmp_path
    assert built == [tmp_path] * 2
    assert Path.read_text is read_text
