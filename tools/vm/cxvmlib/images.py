# SPDX-License-Identifier: GPL-2.0
"""What a guest boots from: initramfs, root disk and module disk."""
import lzma
import os
import shutil
from pathlib import Path

from .cache import BUILD, VM_DIR, digest, entry, progress, refresh, run
from .kernel import DEBUG, Kernel
from .layer import Layer
from .tree import HOST, Tree

GUEST_FILES = VM_DIR / "guest"
# A snapshot remembers its disks' sizes, so every module disk is this large.
MODULE_DISK_BYTES = 1 << 30
BOOT_MODULES = ["virtio_pci", "virtio_blk", "virtio_console", "virtio_net",
                "9pnet_virtio", "9p", "crc32c_generic", "erofs", "overlay"]


def _boot_modules(kernel: Kernel) -> list[Path]:
    """Lists those that the kernel does not have built in, in loading order."""
    needs = {}
    for line in (kernel.modules / "modules.dep").read_text().splitlines():
        module, *dependencies = line.replace(":", "").split()
        needs[Path(module).name.partition(".")[0].replace("-", "_")] = [
            *reversed(dependencies), module]
    order = [file for name in BOOT_MODULES for file in needs.get(name, [])]
    return [kernel.modules / file for file in dict.fromkeys(order)]


def _lay_out_initramfs(kernel: Kernel, top: Path) -> None:
    tools = top / "files/usr/local/bin"
    for folder in (top / "bin", top / "boot", tools):
        folder.mkdir(parents=True)
    shutil.copy(HOST.root / "usr/bin/busybox", top / "bin")
    shutil.copy(HOST.root / "usr/bin/busybox", tools)
    shutil.copy(GUEST_FILES / "init", top)
    for script in GUEST_FILES.glob("cxvm-*"):
        shutil.copy(script, tools)
    for number, module in enumerate(_boot_modules(kernel)):
        # Trees hold their modules unpacked, and installed systems do not.
        data = module.read_bytes()
        (top / f"boot/{number:02}.ko").write_bytes(
            lzma.decompress(data) if module.suffix == ".xz" else data)


def initramfs(kernel: Kernel) -> Path:
    def build(directory: Path) -> None:
        shutil.rmtree(directory / "top", ignore_errors=True)
        _lay_out_initramfs(kernel, directory / "top")
        run(HOST.inside(
            ["sh", "-ec", "gcc -static -s -O2 -Wall -Wextra -Werror "
             "/mnt/guest/agent.c -o files/usr/local/bin/cxvm-agent; "
             "find . | cpio -o -H newc -R 0:0 >../initramfs"],
            {"/mnt/out": directory, "/mnt/guest": GUEST_FILES},
            "/mnt/out/top"), "making the initramfs")
        shutil.rmtree(directory / "top")

    key = digest(kernel.key, *BOOT_MODULES, *sorted(GUEST_FILES.iterdir()))
    return entry("initramfs", key, build) / "initramfs"


def _make_disk(top: Path, disk: Path, least_bytes: int = 0) -> None:
    """Replaces `disk` whole, since a running guest may hold the old one."""
    fresh = disk.with_suffix(".new")
    run([*HOST.native("usr/bin/mkfs.erofs"), "--quiet", "--all-root", "-x-1",
         fresh, top], "making a disk image")
    os.truncate(fresh, max(fresh.stat().st_size, least_bytes))
    fresh.replace(disk)


def root_disk(tree: Tree) -> Path:
    def build(directory: Path) -> None:
        progress(f"making the root disk for {tree.name}")
        _make_disk(tree.root, directory / "disk")

    return entry(f"root-{tree.name}", tree.key, build) / "disk"


def layer_disk(layer: Layer) -> Path:
    def build(directory: Path) -> None:
        _make_disk(layer.changes, directory / "disk")

    return refresh(layer.directory / "image", layer.key, build) / "disk"


def _install_modules(kernel: Kernel, modules: list[Path], top: Path) -> None:
    installed = top / kernel.release
    shutil.copytree(kernel.modules, installed,
                    ignore=shutil.ignore_patterns("build", "source", "kernel"))
    (installed / "updates").mkdir(exist_ok=True)
    for module in modules:
        shutil.copy(module, installed / "updates")
    # The root disk holds a distribution's modules, but not the debug kernel's.
    if kernel.name == DEBUG:
        shutil.copytree(kernel.modules / "kernel", installed / "kernel")
    run(kernel.inside(["depmod", "-b", "/mnt/top", kernel.release], {
        f"/mnt/top/lib/modules/{kernel.release}": installed,
        f"/mnt/top/lib/modules/{kernel.release}/kernel":
            kernel.modules / "kernel"}), "indexing modules")


def module_disk(kernel: Kernel, modules: list[Path]) -> Path:
    """A layer over /usr/lib/modules that lets modprobe find `modules`."""
    def build(directory: Path) -> None:
        shutil.rmtree(directory / "top", ignore_errors=True)
        _install_modules(kernel, modules, directory / "top")
        _make_disk(directory / "top", directory / "disk", MODULE_DISK_BYTES)

    names = digest(*(module.name for module in modules))
    return refresh(BUILD / f"modules-{kernel.name}-{names}",
                   digest(kernel.key, *modules), build) / "disk"
