# SPDX-License-Identifier: GPL-2.0
"""What the stock driver was seen to do, kept in the cache.

Stock's behaviour does not change with our driver, so it is recorded once for
each state of the things that it does depend on. RECORD_AGAIN=1 records afresh.
"""
import functools
import inspect
import json
import os
from dataclasses import replace
from modulefinder import ModuleFinder
from pathlib import Path

from cxvmlib import build, images, kernel, tree
from cxvmlib.cache import CACHE, SOURCE, VM_DIR, digest, refresh
from cxvmlib.spec import PROFILES


def _contents(item):
    """A file or folder stands for what it holds, wherever it is."""
    if not isinstance(item, Path):
        return [json.dumps(item, sort_keys=True)]
    files = sorted(item.rglob("*")) if item.is_dir() else [item]
    return [part for file in files if file.is_file()
            for part in (file.name, file)]


@functools.cache
def _scripts(module):
    """A module's file, and all of the project's Python that it imports."""
    finder = ModuleFinder([str(SOURCE / "tests"), str(VM_DIR),
                           os.path.dirname(module.__file__)])
    finder.import_hook(module.__name__)
    return [Path(found.__file__) for _, found in
            sorted(finder.modules.items()) if found.__file__]


def _guest(node):
    cards = node.resolved_cards()
    trees = (tree.HOST, kernel.distro(node.distro))
    return [
        repr(replace(node, cards=(), extra_modules=())), node.kernel.key,
        # A tree that is made again has the same key, and newer packages.
        [(one.key, (one.root.parent / ".stamp").stat().st_mtime_ns)
         for one in trees],
        [(card.settings, card.functions) for card in cards],
        *(card.profile for card in cards), *node.extra_modules]


def key(nodes, record, inputs):
    # Every profile counts, since one may be based on another.
    items = [build.emulator(), PROFILES, images.GUEST_FILES,
             *_scripts(inspect.getmodule(record)),
             *(item for node in nodes for item in _guest(node)), *inputs]
    return digest(*(part for item in items for part in _contents(item)))


def stock(name, nodes, record, *inputs):
    """Returns record(), as JSON gives it back, calling it only if need be.

    `record` boots `nodes`, and must raise rather than return a result that is
    not worth keeping. Its file and that file's imports are part of the key.
    `inputs` are whatever else it uses: a Path for each program, script or
    folder that a guest runs, and other values as they are.
    """
    def save(directory):
        (directory / "recording.json").write_text(json.dumps(record()))

    wanted = key(nodes, record, inputs)
    directory = CACHE / "recordings" / f"{name}-{wanted}"
    if os.environ.get("RECORD_AGAIN"):
        (directory / ".stamp").unlink(missing_ok=True)
    refresh(directory, wanted, save)
    return json.loads((directory / "recording.json").read_text())
