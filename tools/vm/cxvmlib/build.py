# SPDX-License-Identifier: GPL-2.0
"""Builds the project's own code in the private trees, under build/.

Each build works on a copy of its sources at a fixed path, so that several
kernels can be served from one checkout and all checkouts share one ccache.
"""
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from .cache import (BUILD, JOBS, SOURCE, VM_DIR, Argv, digest, entry, progress,
                    refresh, run)
from .kernel import DEBUG, DEFAULT_DISTRO, Kernel, distro
from .tree import HOST

MOUNT = "/mnt/build"
DRIVER = "drivers/connectx"
DRIVER_SOURCES = ["drivers", "include"]
EMULATOR_SOURCES = ["tools/emu", "tools/lib"]
# What a plain `make` leaves beside the sources.
PRODUCTS = ("*.o", "*.ko", "*.mod", "*.mod.c", "*.d", ".*", "*.pyc",
            "Module.symvers", "modules.order")


def _sources(folders: list[str]) -> list[str]:
    paths = (path for top in folders
             for path in (SOURCE / top, *(SOURCE / top).rglob("*")))
    return sorted(str(path.relative_to(SOURCE)) for path in paths
                  if path.is_file() and not any(map(path.match, PRODUCTS)))


def _copy(names: list[str], directory: Path) -> None:
    """Leaves unchanged files alone, so that make can skip them."""
    manifest = directory / ".sources"
    if manifest.exists():
        for gone in set(manifest.read_text().splitlines()) - set(names):
            (directory / gone).unlink(missing_ok=True)
    manifest.write_text("\n".join(names))
    for name in names:
        source, copy = SOURCE / name, directory / name
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, copy)


def from_sources(name: str, folders: list[str], toolchain: str,
                 build: Callable[[Path], None]) -> Path:
    """Calls build() on a copy of `folders` if they or `toolchain` changed."""
    names = _sources(folders)

    def copy_and_build(directory: Path) -> None:
        progress(f"building {name}")
        _copy(names, directory)
        build(directory)

    key = digest(toolchain, *names, *(SOURCE / file for file in names))
    return refresh(BUILD / name, key, copy_and_build)


def _make(folder: str, *arguments: str) -> list[str]:
    return ["make", "-s", f"-j{JOBS}", "-C", folder, *arguments]


def _run_make(argv: Argv, what: str) -> None:
    sys.stderr.write(run(argv, f"building {what}"))


def emulator() -> Path:
    """Returns cxemu, which runs on the host tree's libraries."""
    headers = distro(DEFAULT_DISTRO)

    def build(directory: Path) -> None:
        (include,) = headers.root.glob("usr/src/*-common/include")
        _run_make(HOST.inside(
            _make(f"{MOUNT}/tools/emu", f"O={MOUNT}/out", "CC=ccache gcc",
                  "KHEADERS=/mnt/include"),
            {MOUNT: directory, "/mnt/include": include}), "the emulator")

    return from_sources("emulator", EMULATOR_SOURCES, HOST.key + headers.key,
                        build) / "out/cxemu"


def kbuild(kernel: Kernel, directory: Path, folder: str, *arguments: str,
           precompiled: bool = False) -> Argv:
    """The command that builds `folder`; any W=1 warning is an error."""
    binds = {MOUNT: directory}
    if precompiled:
        script = VM_DIR / "precompile"
        headers = entry("headers", digest(kernel.key, script), lambda _: None)
        binds |= {"/mnt/precompile": script, "/mnt/headers": headers}
        arguments += ("CCACHE_PREFIX=/mnt/precompile", "CCACHE_DEPEND=1",
                      "PRECOMPILED=/mnt/headers")
    return kernel.inside(
        _make(kernel.kdir, f"M={MOUNT}/{folder}", "W=1", "KDOC_WERROR=1",
              f"CC=ccache {kernel.compiler}", "KCFLAGS=-Werror -g0",
              "CONFIG_DEBUG_INFO_BTF_MODULES=", *arguments, "modules"),
        binds)


def built_modules(folder: Path) -> list[Path]:
    """Lists what kbuild last made in `folder`, and no leftovers."""
    order = (folder / "modules.order").read_text().split()
    names = {Path(line).stem for line in order}
    return sorted(path for path in folder.rglob("*.ko") if path.stem in names)


def modules(folder: str, kernel: Kernel) -> list[Path]:
    """Builds and returns the modules of a folder that needs no other."""
    def build(directory: Path) -> None:
        _run_make(kbuild(kernel, directory, folder), folder)

    return built_modules(from_sources(f"{Path(folder).name}-{kernel.name}",
                                      [folder], kernel.key, build) / folder)


def driver(kernel: Kernel) -> Path:
    """Returns the folder that holds the driver's modules for `kernel`."""
    # With counters always in, measuring coverage needs no build of its own.
    options = ["GCOV_PROFILE=y"] if kernel.name == DEBUG else []

    def build(directory: Path) -> None:
        _run_make(kbuild(kernel, directory, DRIVER, *options,
                         precompiled=True), "the driver")

    return from_sources(f"driver-{kernel.name}", DRIVER_SOURCES,
                        digest(kernel.key, *options), build) / DRIVER


def guest_programs(folder: str, distro_name: str, *others: str,
                   name: str = "", settings: Sequence[str] = ()) -> Path:
    """Runs `make O=DIR` in `folder` with a guest's compiler; returns DIR.
    `others` are folders that it also needs. A build with further `settings`
    for make needs a `name` of its own."""
    tree = distro(distro_name)

    def build(directory: Path) -> None:
        (directory / "out").mkdir(exist_ok=True)
        _run_make(tree.inside(
            _make(f"{MOUNT}/{folder}", f"O={MOUNT}/out", "CC=ccache gcc",
                  *settings), {MOUNT: directory}), folder)

    return from_sources(f"{name or Path(folder).name}-{tree.name}",
                        [folder, *others], digest(tree.key, *settings),
                        build) / "out"


def cxctl(distro_name: str, profiles: str) -> Path:
    """Returns cxctl for a guest that has the card profiles in `profiles`."""
    return guest_programs("tools/ctl", distro_name, *EMULATOR_SOURCES,
                          name="cxctl",
                          settings=[f"CARDS={profiles}"]) / "cxctl"
