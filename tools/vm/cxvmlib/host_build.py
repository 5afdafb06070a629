# SPDX-License-Identifier: GPL-2.0
"""--build: a command on the host's own CPU, among a guest's files."""
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .errors import CommandTimeout
from .kernel import distro
from .spec import Node, guest_work_dir
from .system import AS_ROOT
from .tree import bubblewrap

FRESH = {Path("/dev"): "--dev", Path("/proc"): "--proc",
         Path("/tmp"): "--tmpfs"}
NAMESPACES = ["--unshare-pid", "--unshare-net"]
# As in a guest, but for a home that can be written.
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/tmp",
               "LANG": "C.UTF-8"}


def _show(root: Path, folder: Path,
          shared: Sequence[Path]) -> Iterator[str | Path]:
    """A read-only folder can get no new mount point, so those that lead to a
    shared one are put together from their entries."""
    for source in folder.iterdir():
        place = "/" / source.relative_to(root)
        if place in FRESH:
            yield from (FRESH[place], place)
        elif source.is_symlink():
            yield from ("--symlink", source.readlink(), place)
        elif any(place in path.parents for path in shared):
            yield from _show(root, source, shared)
        else:
            yield from ("--ro-bind", source, place)


def run(node: Node, argv: Sequence[str], env: Mapping[str, str],
        timeout: float | None) -> int:
    """Only the working directory and the shared ones keep what is written."""
    shared = {guest_work_dir(): Path.cwd()}
    shared |= {path: path for path in node.resolved_shares()}
    tree = distro(node.distro)
    root = (node.layer or tree).root
    command = [*bubblewrap(tree.root, *NAMESPACES),
               *_show(root, root, [*shared]), *NAMESPACES, "--die-with-parent",
               "--clearenv"]
    # Root, as in a guest. A real one would lose its right to others' files.
    command += AS_ROOT if os.geteuid() else []
    for place in sorted(shared):
        command += ["--bind", shared[place], place]
    command += ["--chdir", guest_work_dir(), "--", "/usr/bin/env",
                *map("=".join, {**ENVIRONMENT, **env}.items()), *argv]
    try:
        status = subprocess.run(command, timeout=timeout).returncode
    except subprocess.TimeoutExpired:
        raise CommandTimeout(
            f"the command did not end within {timeout:g} s") from None
    return status if status >= 0 else 128 - status
