# SPDX-License-Identifier: GPL-2.0
"""Files that give the reason for each known difference.

A reason is a paragraph that starts in the first column. The differences that
it explains follow, indented, one a line, exactly as a test reports them.
"""
import pytest


def read(path):
    """Returns the differences that `path` explains."""
    explained, has_reason = set(), False
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if not line.strip():
            has_reason = False
        elif line[0].isspace():
            assert has_reason, f"{path}:{number}: no reason stands above this"
            explained.add(" ".join(line.split()))
        elif not line.startswith("#"):
            has_reason = True
    return explained


def check(path, found):
    """Fails unless `path` explains exactly the differences in `found`,
    which maps each to the places where it was seen."""
    explained = read(path)
    complaints = [
        f"no reason for:    {difference}    [{', '.join(places[:3])}]"
        for difference, places in sorted(found.items())
        if difference not in explained]
    complaints += [f"no longer differs:    {difference}"
                   for difference in sorted(explained - found.keys())]
    if complaints:
        pytest.fail("\n".join([f"{path}:", *complaints]), pytrace=False)
