# SPDX-License-Identifier: GPL-2.0
"""A Debian system in a folder, for work that needs a real dpkg.

Unlike a tree's, its packages are installed and their scripts run. They run in
a sandbox with no network and no privilege, where root is only pretended.
"""
import shutil
from dataclasses import dataclass
from pathlib import Path

from . import apt, tree
from .cache import Argv, progress, run

MINIMAL = ["?essential", "apt", "mawk", "bubblewrap", "fakeroot", "ccache"]
PATH = "/usr/lib/ccache:/usr/sbin:/usr/bin"
SANDBOX = ["--unshare-all", "--cap-drop", "ALL", "--setenv", "PATH", PATH,
           "--setenv", "DEBIAN_FRONTEND", "noninteractive",
           "--setenv", "FAKEROOTDONTTRYCHOWN", "1"]
AS_ROOT = ["--unshare-user", "--uid", "0", "--gid", "0"]


@dataclass(frozen=True)
class System:
    root: Path
    suites: tuple[str, ...]

    def inside(self, argv: Argv, binds: dict[str, Path] | None = None,
               cwd: str = "/", user: Argv = AS_ROOT) -> Argv:
        return tree.sandbox(self.root, "--bind", argv, binds or {}, cwd,
                            [*SANDBOX, *user])

    def apt(self, *arguments: str | Path, env: Argv = ()) -> str:
        """Runs the system's apt-get. It sees any Path among the arguments."""
        apt.prepare(self.root, self.suites, arguments)
        files = {str(path): path for path in arguments
                 if isinstance(path, Path)}
        return run(self.inside(
            ["env", *env, "fakeroot-sysv", "apt-get", "--yes",
             "--no-install-recommends", "-o", "APT::Sandbox::User=root",
             "-o", "Dpkg::Use-Pty=0", "-o", f"DPkg::Path={PATH}",
             "-o", "Dpkg::Options::=--force-unsafe-io", *arguments], files),
            f"running apt-get {arguments[0]}")

    def bootstrap(self) -> None:
        """Makes the system afresh, with the least that apt can work in."""
        progress(f"installing Debian {self.suites[0]} in {self.root}")
        state = self.root.with_name("apt")
        tree.unpack(apt.download(state, [*self.suites], MINIMAL), self.root)
        # Scripts need these before the packages that make them have run.
        (self.root / "usr/bin/awk").symlink_to("mawk")
        for name, source in tree.COPIES.items():
            shutil.copy(self.root / source, self.root / name)
        run(self.inside(
            ["fakeroot-sysv", "sh", "-c", "dpkg --install --force-depends "
             "--force-unsafe-io /mnt/debs/*.deb"],
            {"/mnt/debs": state / apt.ARCHIVES}), "installing the base system")
        shutil.rmtree(state)
