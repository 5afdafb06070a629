# SPDX-License-Identifier: GPL-2.0
"""Further Debian packages, installed over a guests' tree.

apt installs them in a copy of the tree, so their scripts do run. What that
changes is kept apart, for guests to lay over their root disk; the rest of the
copy then becomes hard links to the tree.
"""
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import apt
from .cache import digest, entry, progress, run
from .errors import CxvmError
from .system import System
from .tree import Tree

# Debian's way to tell packages that they may start no service.
POLICY = "usr/sbin/policy-rc.d"
# Other packages' scripts call on these, which fail unless their own have run.
# So they count as missing, and apt installs them for whatever needs them.
UNCONFIGURED = ["ucf", "libpam-runtime", "linux-base", "ca-certificates"]


@dataclass(frozen=True)
class Layer:
    base: Tree
    packages: frozenset[str]

    @cached_property
    def key(self) -> str:
        return digest(self.base.key, *sorted(self.packages))

    @cached_property
    def directory(self) -> Path:
        """The first use makes it."""
        return entry(f"layer-{self.base.name}", self.key, self._build)

    @property
    def root(self) -> Path:
        """The tree with the packages."""
        return self.directory / "root"

    @property
    def changes(self) -> Path:
        return self.directory / "changes"

    def _build(self, directory: Path) -> None:
        root, changes = directory / "root", directory / "changes"
        for folder in (root, changes):
            shutil.rmtree(folder, ignore_errors=True)
        try:
            self._install(System(root, self.base.suites))
        except CxvmError:
            shutil.rmtree(root, ignore_errors=True)
            raise
        _separate(root, self.base.root, changes)

    def _install(self, system: System) -> None:
        names, root = sorted(self.packages), system.root
        apt.declare_installed(root, self.base.status, but=UNCONFIGURED)
        apt.check_names(root, system.suites, names)
        progress(f"adding {', '.join(names)} to {self.base.name}")
        run(["cp", "-a", f"{self.base.root}/.", root], "copying the tree")
        (root / POLICY).write_text("#!/bin/sh\nexit 101\n")
        (root / POLICY).chmod(0o755)
        system.apt("install", "--no-remove", "-o",
                   "Dpkg::Options::=--force-confnew", *names)
        # Its trigger is unknown to dpkg, which did not install the tree.
        run(system.inside(["ldconfig"]), "indexing libraries")
        (root / POLICY).unlink()
        apt.forget(root)


def _signature(path: Path) -> tuple[int, int, int]:
    status = path.lstat()
    return status.st_mode, status.st_size, status.st_mtime_ns


def _separate(copy: Path, base: Path, changes: Path) -> None:
    changes.mkdir()
    for new in copy.iterdir():
        old, change = base / new.name, changes / new.name
        if new.is_dir() and not new.is_symlink():
            _separate(new, old, change)
            if old.is_dir() and not any(change.iterdir()):
                change.rmdir()
        elif os.path.lexists(old) and _signature(old) == _signature(new):
            new.unlink()
            os.link(old, new, follow_symlinks=False)
        else:
            os.link(new, change, follow_symlinks=False)
    shutil.copymode(copy, changes)
