# SPDX-License-Identifier: GPL-2.0
"""User-mode Linux with the driver and its KUnit suites built in.

It has only what the driver needs to link, and so is quick to build.
"""
import shutil
from pathlib import Path

from . import build, debug_kernel, in_tree
from .cache import (JOBS, SOURCE, VM_DIR, digest, entry, locked, progress,
                    run)
from .errors import CxvmError
from .spec import PROFILES
from .tree import KERNEL_BUILDER

CONFIGS = [SOURCE / "tools/install/kunitconfig", VM_DIR / "uml.config"]
MOUNT = "/mnt/uml"
SECONDS = 900


def _options() -> list[str]:
    return [line for config in CONFIGS
            for line in debug_kernel.options(config)]


def _make(shared: Path, what: str, *targets: str) -> None:
    # In this mode ccache does not run the preprocessor a second time.
    run(KERNEL_BUILDER.inside(
        ["env", "CCACHE_DEPEND=1", "make", "-s", f"-j{JOBS}", "ARCH=um",
         f"O={MOUNT}/out", "CC=ccache gcc", *targets],
        {MOUNT: shared}, f"{MOUNT}/linux"), f"{what} user-mode Linux")


def _set_up(shared: Path) -> None:
    progress("setting up user-mode Linux; its first build takes some minutes")
    shutil.rmtree(shared / "linux", ignore_errors=True)
    run(["cp", "-al", debug_kernel.source(), shared / "linux"],
        "linking the kernel's source")
    _make(shared, "configuring", "tinyconfig")
    shutil.copy(shared / "out/.config", shared / "tinyconfig")


def _configure(shared: Path) -> None:
    config = shared / "out/.config"
    config.write_text("\n".join(
        [(shared / "tinyconfig").read_text(), *_options(), ""]))
    _make(shared, "configuring", "olddefconfig")
    if lost := debug_kernel.unmet(_options(), config):
        raise CxvmError(f"user-mode Linux: unmet dependencies for {lost}")


def _link(directory: Path) -> None:
    """All checkouts share the kernel's objects, and take turns with them."""
    shared = entry("uml", KERNEL_BUILDER.key, _set_up)
    with locked(shared):
        in_tree.add_to(shared / "linux")
        _configure(shared)
        _make(shared, "building", "linux")
        shutil.copy(shared / "out/linux", directory)


def kernel() -> Path:
    key = digest(KERNEL_BUILDER.key, *_options(), build.emulator(),
                 *sorted(PROFILES.glob("*.card")))
    return build.from_sources("uml", [*in_tree.FOLDERS, *in_tree.FILES], key,
                              _link) / "linux"


def run_suites() -> str:
    """Boots it, and returns its console's output."""
    return run(KERNEL_BUILDER.inside(
        ["timeout", "--kill-after=5", str(SECONDS), "/mnt/linux", "mem=1G",
         "console=tty", "log_buf_len=4M", "kunit_shutdown=halt"],
        {"/mnt/linux": kernel()}), "running user-mode Linux")
