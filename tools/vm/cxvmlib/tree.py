# SPDX-License-Identifier: GPL-2.0
"""Private Debian trees: the tools that cxvm runs, and the guests' roots.

Packages are unpacked, not installed. No maintainer script runs, so set-up
needs no privilege and cannot start a service; _finish() does the little of
their work that matters here.
"""
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from . import apt
from .cache import CACHE, JOBS, VM_DIR, Argv, digest, entry, progress, run
from .errors import CxvmError

LIBRARIES = "usr/lib/x86_64-linux-gnu"
# Part of every tree's name: raise it when _finish() changes what a tree holds.
LAYOUT = "1"
ALTERNATIVES = {"awk": "mawk", "cc": "gcc", "which": "which.debianutils",
                "mpicc": "mpicc.openmpi", "mpirun": "mpirun.openmpi",
                "mpiexec": "mpiexec.openmpi", "mpicxx": "mpicxx.openmpi",
                "mpic++": "mpic++.openmpi"}
COPIES = {"etc/passwd": "usr/share/base-passwd/passwd.master",
          "etc/group": "usr/share/base-passwd/group.master",
          "etc/nsswitch.conf": "usr/share/libc-bin/nsswitch.conf"}
NAMESPACES = """cxvm needs user namespaces. If this host forbids them:
  Ubuntu 23.10 on  sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  other hosts      sudo sysctl user.max_user_namespaces=10000 \\
                       kernel.unprivileged_userns_clone=1
  a container      start it with --privileged"""


@dataclass(frozen=True)
class Tree:
    name: str
    suites: tuple[str, ...]
    lists: tuple[str, ...]

    @cached_property
    def packages(self) -> list[str]:
        text = "".join((VM_DIR / "packages" / name).read_text()
                       for name in ("base", *self.lists))
        return [word for line in text.splitlines()
                for word in line.partition("#")[0].split()]

    @cached_property
    def key(self) -> str:
        return digest(LAYOUT, *self.suites, *sorted(self.packages))

    @cached_property
    def root(self) -> Path:
        """The tree's top directory; the first use makes it."""
        return entry(f"tree-{self.name}", self.key, self._build) / "root"

    @property
    def status(self) -> str:
        """What it holds, as dpkg's database would say."""
        return self.root.with_name("status").read_text("utf-8")

    def native(self, program: str | Path) -> list[str | Path]:
        """Runs `program` on the tree's libraries, with the host's files."""
        return _native(self.root, self.root / program)

    def inside(self, argv: Argv, binds: dict[str, Path] | None = None,
               cwd: str = "/") -> list[str | Path]:
        """Runs `argv` with the tree as its root and only `binds` writable."""
        return sandbox(self.root, "--ro-bind", argv, binds or {}, cwd)

    def _build(self, directory: Path) -> None:
        progress(f"setting up the {self.name} tree in {directory}")
        debs = apt.download(directory / "apt", [*self.suites], self.packages)
        unpack(debs, directory / "root")
        _finish(directory / "root")
        (directory / "status").write_text(apt.status_of(debs, self.packages),
                                          "utf-8")
        shutil.rmtree(directory / "apt")


def unpack(debs: list[Path], root: Path) -> None:
    """Makes `root` afresh, with the packages' files and nothing else."""
    if root.exists():
        shutil.rmtree(root)
    _make_skeleton(root)
    progress(f"unpacking {len(debs)} packages")
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(lambda deb: _unpack(deb, root), debs))


def _native(root: Path, program: Path) -> list[str | Path]:
    return [root / LIBRARIES / "ld-linux-x86-64.so.2",
            "--library-path", root / LIBRARIES, program]


@cache
def bubblewrap(root: Path, *namespaces: str) -> tuple[str | Path, ...]:
    """The command that makes sandboxes, once it is known to work here with
    these options. A container may allow some namespaces and not others."""
    command = _native(root, root / "usr/bin/bwrap")
    try:
        run([*command, *namespaces, "--ro-bind", root, "/", "--proc", "/proc",
             "/usr/bin/true"], "making a sandbox")
    except CxvmError as error:
        raise CxvmError(f"{error}\n{NAMESPACES}") from None
    return tuple(command)


def sandbox(root: Path, bind_root: str, argv: Argv, binds: dict[str, Path],
            cwd: str, options: Argv = ()) -> list[str | Path]:
    (CACHE / "ccache").mkdir(exist_ok=True)
    namespaces = [word for word in map(str, options)
                  if word.startswith("--unshare-")]
    command = [
        *bubblewrap(root, *namespaces), bind_root, root, "/", "--dev", "/dev",
        "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/mnt",
        "--die-with-parent",
        "--clearenv", "--setenv", "PATH", "/usr/bin:/usr/sbin",
        "--setenv", "HOME", "/tmp", "--setenv", "LANG", "C.UTF-8",
        "--setenv", "CCACHE_DIR", "/mnt/ccache",
        "--bind", CACHE / "ccache", "/mnt/ccache"]
    for target, source in binds.items():
        command += ["--bind", source, target]
    return [*command, *options, "--chdir", cwd, "--", *argv]


def _make_skeleton(root: Path) -> None:
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for name in ("dev", "mnt", "proc", "tmp"):
        (root / name).mkdir()


def _unpack(deb: Path, root: Path) -> None:
    run(["bash", "-o", "pipefail", "-c",
         'dpkg-deb --fsys-tarfile "$1" | tar -x -C "$2" --no-same-owner '
         "--skip-old-files --keep-directory-symlink "
         "--exclude=./usr/share/locale", "unpack", deb, root],
        f"unpacking {deb.name}")


def _finish(root: Path) -> None:
    for name, target in ALTERNATIVES.items():
        if (root / "usr/bin" / target).is_symlink() or \
                (root / "usr/bin" / target).exists():
            (root / "usr/bin" / name).symlink_to(target)
    for name, source in COPIES.items():
        shutil.copy(root / source, root / name)
    run(sandbox(root, "--bind", ["sh", "-e", "/mnt/vm/finish-tree"],
                {"/mnt/vm": VM_DIR}, "/"), "finishing the tree")


HOST = Tree("host", ("trixie", "trixie-backports"), ("compiler", "host"))
CHECKS = Tree("checks", ("trixie",), ("checks",))
FUZZ = Tree("fuzz", ("trixie",), ("compiler", "fuzz"))
KERNEL_BUILDER = Tree("kernel", ("trixie",), ("compiler", "kernel"))
MANUAL = Tree("manual", ("trixie",), ("manual",))
PORTS = Tree("ports", ("trixie",), ("compiler", "ports"))
DISTROS = {
    "debian12": Tree("debian12", ("bookworm",), ("compiler", "guest")),
    "debian13": Tree("debian13", ("trixie",),
                     ("compiler", "guest", "workloads")),
    "testing": Tree("testing", ("testing",), ("compiler", "guest")),
}
