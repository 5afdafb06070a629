# SPDX-License-Identifier: GPL-2.0
"""Builds the debug kernel, since Debian's have neither KUnit nor KASAN."""
from pathlib import Path

from .cache import JOBS, VM_DIR, digest, entry, progress, run
from .errors import CxvmError
from .tree import KERNEL_BUILDER

CONFIG = VM_DIR / "debug.config"
TARBALL = "/usr/src/linux-source-6.12.tar.xz"
# Where the kernel's directory appears to whatever builds in or against it.
MOUNT = "/mnt/kernel"


def options(config: Path) -> list[str]:
    return [line for line in config.read_text().splitlines()
            if line.startswith(("CONFIG_", "# CONFIG_"))]


def unmet(wanted: list[str], config: Path) -> str:
    """Names the options that Kconfig has dropped."""
    got = options(config)
    return " ".join(line for line in wanted
                    if line[0] != "#" and line not in got)


def _unpack(directory: Path) -> None:
    progress("unpacking the kernel's source")
    run(KERNEL_BUILDER.inside(
        ["tar", "-xf", TARBALL, "--strip-components=1", "--no-same-owner"],
        {MOUNT: directory}, MOUNT), "unpacking the kernel's source")


def source() -> Path:
    return entry("linux-source", KERNEL_BUILDER.key, _unpack)


def binds(directory: Path) -> dict[str, Path]:
    return {"/mnt/linux": source(), MOUNT: directory}


def _make(directory: Path, what: str, *targets: str) -> None:
    run(KERNEL_BUILDER.inside(
        ["make", "-s", f"-j{JOBS}", f"O={MOUNT}", *targets],
        binds(directory), "/mnt/linux"), what)


def _configure(directory: Path) -> None:
    what = "configuring the debug kernel"
    wanted = options(CONFIG)
    _make(directory, what, "tinyconfig")
    with open(directory / ".config", "a") as config:
        print(*wanted, sep="\n", file=config)
    _make(directory, what, "olddefconfig")
    if lost := unmet(wanted, directory / ".config"):
        raise CxvmError(f"{CONFIG}: unmet dependencies for {lost}")


def _build(directory: Path) -> None:
    _configure(directory)
    progress("building the debug kernel, once: about 20 minutes on two cores")
    _make(directory, "building the debug kernel", "bzImage", "modules")
    _make(directory, "installing the debug kernel's modules",
          f"INSTALL_MOD_PATH={MOUNT}/installed", "modules_install")


def build() -> Path:
    """Returns the kernel's build directory, making it if need be."""
    key = digest(KERNEL_BUILDER.key, *options(CONFIG))
    return entry("debug-kernel", key, _build)
