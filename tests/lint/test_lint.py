# SPDX-License-Identifier: GPL-2.0
"""The linters, on all code, and mypy, on the source.

LINT_FILES narrows the run to some files or folders. A file that has passed is
not read again until it changes.
"""
import os
import re
import subprocess
from pathlib import Path

import pytest

from cxvmlib import debug_kernel
from cxvmlib.cache import SOURCE, digest
from cxvmlib.tree import CHECKS, KERNEL_BUILDER

CODE = (os.environ.get("LINT_FILES")
        or ".ci Documentation debian/connectx-tools.postrm drivers include "
        "tests tools").split()
CHECKPATCH_BATCH = 60
HERE = Path(__file__).parent
# What else decides a linter's verdict on a file.
SETTINGS = digest(Path(__file__), HERE / "typedefs")


def code_files():
    for top in map(Path, CODE):
        assert top.exists(), f"{top} does not exist"
        yield from (path for path in [top, *sorted(top.rglob("*"))]
                    if path.is_file() and path.suffix != ".pyc"
                    and not path.name.endswith(".mod.c"))


def language(path):
    by_suffix = {".c": "c", ".h": "c", ".py": "python", ".sh": "shell"}
    if path.suffix in by_suffix:
        return by_suffix[path.suffix]
    first_line = path.read_bytes().partition(b"\n")[0]
    if first_line.startswith(b"#!"):
        return "python" if b"python" in first_line else "shell"
    return None


def written_in(name):
    return [str(path) for path in code_files() if language(path) == name]


def jobs():
    c_files = written_in("c")
    for at in range(0, len(c_files), CHECKPATCH_BATCH):
        yield "checkpatch", c_files[at:at + CHECKPATCH_BATCH]
    yield "shellcheck", written_in("shell")
    yield "flake8", written_in("python")
    yield "mypy", [name for name in written_in("python")
                   if not re.match(r"tests/(?!bench/)|.*/test_", name)]


def tree_of(linter):
    return KERNEL_BUILDER if linter == "checkpatch" else CHECKS


def run_linter(linter, files, top):
    binds = {"/mnt/code": top, "/mnt/lint": HERE}
    if linter == "checkpatch":
        binds["/mnt/linux"] = debug_kernel.source()
    command = {
        "checkpatch": ["/mnt/linux/scripts/checkpatch.pl", "--no-tree",
                       "--quiet", "--terse", "--show-types", "--no-summary",
                       "--typedefsfile=/mnt/lint/typedefs", "--file"],
        "shellcheck": ["shellcheck", "--norc"],
        "flake8": ["flake8", "--isolated"],
        "mypy": ["env", "MYPYPATH=tools/vm:tests", "mypy", "--strict",
                 "--explicit-package-bases", "--follow-imports=silent",
                 "--untyped-calls-exclude=lib",
                 "--scripts-are-modules", "--cache-dir=build/mypy"],
    }[linter]
    result = subprocess.run(
        tree_of(linter).inside([*command, *files], binds, "/mnt/code"),
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return (result.stdout or "failed silently") if result.returncode else ""


def lint(linter, files, top=SOURCE):
    """Returns the linter's complaints; none means that it passed."""
    if linter == "mypy":
        # It follows imports, and has a cache of its own.
        return run_linter(linter, files, top)
    # These are deleted with the tree, and so with that version of the linter.
    passes = tree_of(linter).root.with_name("passed")
    passes.mkdir(exist_ok=True)

    def mark(name):
        return passes / digest(SETTINGS, linter, name, top / name)

    new = {name: mark(name) for name in files if not mark(name).exists()}
    if found := new and run_linter(linter, [*new], top):
        return found
    for name, before in new.items():
        if mark(name) == before:
            before.touch()
    return ""


@pytest.mark.parametrize("linter, files", [
    pytest.param(linter, files, id=f"{linter}-{files[0]}")
    for linter, files in jobs() if files])
def test_linter(linter, files):
    if found := lint(linter, files):
        pytest.fail(found, pytrace=False)


@pytest.mark.parametrize("linter, name, clean, fault, complaint", [
    pytest.param(*row, id=row[0]) for row in [
        ("checkpatch", "a.c", "// SPDX-License-Identifier: GPL-2.0\n",
         "int a ;\n", "SPACING"),
        ("shellcheck", "a.sh", "#!/bin/sh\n", "rm $1\n", "SC2086"),
        ("flake8", "a.py", "", "import os\n", "F401"),
        ("mypy", "a.py", "", "a: int = ''\n", "assignment")]])
def test_linter_catches_a_planted_fault(linter, name, clean, fault, complaint,
                                        tmp_path):
    """Though the file has passed before, and however often it is asked."""
    (tmp_path / name).write_text(clean)
    assert lint(linter, [name], tmp_path) == ""
    (tmp_path / name).write_text(clean + fault)
    for _ in range(2):
        assert complaint in lint(linter, [name], tmp_path)
