# SPDX-License-Identifier: GPL-2.0
"""The kernels that guests boot, and how to build modules for each."""
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from . import debug_kernel
from .cache import Argv
from .errors import CxvmError
from .tree import DISTROS, KERNEL_BUILDER, Tree

DEBUG = "debug"
DEFAULT_DISTRO = "debian13"


@dataclass(frozen=True)
class Kernel:
    name: str
    key: str
    image: Path
    config: Path
    modules: Path
    # Modules are built in this tree, where `kdir` is found given `binds`.
    builder: Tree
    kdir: str
    binds: dict[str, Path] = field(default_factory=dict)

    @property
    def release(self) -> str:
        return self.modules.name

    @property
    def compiler(self) -> str:
        return str(re.findall(r'CONFIG_CC_VERSION_TEXT="(\S+)',
                              self.config.read_text())[0])

    def inside(self, argv: Argv, binds: dict[str, Path]) -> Argv:
        return self.builder.inside(argv, self.binds | binds)


def distro(name: str) -> Tree:
    if name not in DISTROS:
        raise CxvmError(f"no distribution is called '{name}'; "
                        f"there are {', '.join(DISTROS)}")
    return DISTROS[name]


def _debian(tree: Tree) -> Kernel:
    (modules,) = (tree.root / "usr/lib/modules").iterdir()
    release = modules.name
    kdir = f"usr/src/linux-headers-{release}"
    # Newer packages leave it to their scripts to fill /boot.
    image, *_ = (*modules.glob("vmlinuz"), *tree.root.glob("boot/vmlinuz-*"))
    return Kernel(tree.name, tree.key, image, tree.root / kdir / ".config",
                  modules, tree, f"/{kdir}")


def _debug() -> Kernel:
    built = debug_kernel.build()
    (modules,) = (built / "installed/lib/modules").iterdir()
    return Kernel(DEBUG, built.name, built / "arch/x86/boot/bzImage",
                  built / ".config", modules, KERNEL_BUILDER,
                  debug_kernel.MOUNT, debug_kernel.binds(built))


@cache
def find(name: str) -> Kernel:
    """Returns a distribution's kernel, or the debug one, set up for use."""
    return _debug() if name == DEBUG else _debian(distro(name))
