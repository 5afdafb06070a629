# SPDX-License-Identifier: GPL-2.0
"""The driver builds for other processors, with W=1 and no warning."""
from dataclasses import replace

from cxvmlib import build, debug_kernel, kernel
from cxvmlib.cache import JOBS, digest, entry, run
from cxvmlib.tree import KERNEL_BUILDER, PORTS

EM_AARCH64, EM_S390 = 183, 22


def machines(name, byte_order, *options, **headers):
    """Builds the modules; returns the machine that each one's header names."""
    target = replace(kernel.find(kernel.DEFAULT_DISTRO), builder=PORTS,
                     **headers)
    top = build.from_sources(
        f"driver-{name}", build.DRIVER_SOURCES, PORTS.key, lambda top: run(
            build.kbuild(target, top, build.DRIVER, *options), "building"))
    return [int.from_bytes(module.read_bytes()[18:20], byte_order)
            for module in build.built_modules(top / build.DRIVER)]


def test_arm64_with_16_kib_pages():
    (headers,) = PORTS.root.glob("usr/src/linux-headers-*-arm64-16k")
    assert machines("arm64", "little", config=headers / ".config",
                    kdir=f"/usr/src/{headers.name}") == [EM_AARCH64] * 3


def test_big_endian_s390x():
    """Against Linux's source, prepared but not built: so what the modules
    import is not checked."""
    cross = ["ARCH=s390", "CROSS_COMPILE=s390x-linux-gnu-"]
    compiler = "CC=s390x-linux-gnu-gcc-14"
    no_signing_tool = "CONFIG_MODULE_SIG_FORMAT="

    def prepare(directory):
        run(PORTS.inside(
            ["make", "-s", f"-j{JOBS}", f"O={debug_kernel.MOUNT}", *cross,
             compiler, no_signing_tool, "defconfig", "modules_prepare"],
            debug_kernel.binds(directory), "/mnt/linux"), "preparing Linux")

    linux = entry("s390x", digest(PORTS.key, KERNEL_BUILDER.key), prepare)
    assert machines("s390x", "big", *cross, "KBUILD_MODPOST_WARN=1",
                    config=linux / ".config", kdir=debug_kernel.MOUNT,
                    binds=debug_kernel.binds(linux)) == [EM_S390] * 3
