# SPDX-License-Identifier: GPL-2.0
"""Descriptions of the guests and cards that a cluster is to have."""
import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cache import SOURCE
from .errors import CxvmError
from .kernel import DEBUG, DEFAULT_DISTRO, Kernel, distro, find
from .layer import Layer

PROFILES = SOURCE / "tools/emu/cards"
DRIVERS = ("connectx", "stock", "none")
MAX_NODES = 16
MAX_CARDS_PER_NODE = 16
MAX_VFS = 64
# Each takes a place on the guest's first PCI bus.
MAX_SHARES = 6
# Sharing one of these at the same path would hide the guest's own.
SYSTEM_DIRS = {"/", "/dev", "/etc", "/proc", "/run", "/sys", "/usr",
               "/usr/bin", "/usr/lib", "/usr/lib/modules",
               "/usr/lib/x86_64-linux-gnu", "/usr/local", "/usr/local/bin",
               "/usr/sbin", "/usr/share"}


def guest_work_dir() -> Path:
    return Path("/mnt/work") if str(Path.cwd()) in SYSTEM_DIRS else Path.cwd()


def card_names() -> list[str]:
    return sorted(path.stem for path in PROFILES.glob("*.card"))


@dataclass
class Card:
    """A profile's name or file, and KEY=VALUE overrides of its values.

    Each of its functions has a number of its own in the emulator. Virtual
    ones are numbered after the physical ones of all cards."""
    name: str | Path
    settings: Sequence[str] = ()
    functions: int = 1
    # How many virtual functions its driver can enable.
    vfs: int = 0

    @property
    def profile(self) -> Path:
        names = card_names()
        if self.name in names:
            return PROFILES / f"{self.name}.card"
        if Path(self.name).exists():
            return Path(self.name)
        close = difflib.get_close_matches(str(self.name).lower(), names, 1)
        raise CxvmError(
            f"no card or file is called '{self.name}'; "
            + (f"did you mean '{close[0]}'? " if close else "")
            + "cxvm --list-cards prints the names")


@dataclass
class Node:
    cards: Sequence[str | Path | Card]
    driver: str = "connectx"
    distro: str = DEFAULT_DISTRO
    debug_kernel: bool = False
    iommu: bool = False
    # A virtio NIC, fabric0, on the switch of the cards' Ethernet ports.
    fabric_nic: bool = False
    cpus: int = 1
    memory_mib: int = 1024
    # While the guest runs, its clocks advance 1 ns for each instruction.
    instruction_clock: bool = False
    # Each is an argument for QEMU's -plugin.
    plugins: Sequence[str] = ()
    # Added to the kernel's command line.
    kernel_options: Sequence[str] = ()
    # Installed for modprobe, beside the driver's.
    extra_modules: Sequence[Path] = ()
    # False saves building the driver for a guest that will never load it.
    install_driver: bool = True
    # Linux's PCIe hot-plug driver has the slots: see Guest.unplug().
    hotplug: bool = False
    # Added to QEMU's -cpu.
    cpu_options: Sequence[str] = ()
    # Debian packages that it has besides its distribution's usual ones.
    packages: Sequence[str] = ()
    # The host's folders that it has besides the working directory.
    shares: Sequence[Path] = ()

    @property
    def kernel(self) -> Kernel:
        return find(DEBUG if self.debug_kernel else self.distro)

    @property
    def layer(self) -> Layer | None:
        tree = distro(self.distro)
        added = frozenset(self.packages).difference(tree.packages)
        return Layer(tree, added) if added else None

    @property
    def has_vfs(self) -> bool:
        return any(card.vfs for card in self.resolved_cards())

    def resolved_shares(self) -> list[Path]:
        """Their real paths, each folder before those in it."""
        for path in self.shares:
            if not path.is_dir():
                raise CxvmError(f"cannot share '{path}': it is not a folder")
            if str(path.resolve()) in SYSTEM_DIRS:
                raise CxvmError(f"cannot share '{path}': it would hide the "
                                "guest's own")
        folders = sorted({path.resolve() for path in self.shares})
        if len(folders) > MAX_SHARES:
            raise CxvmError(f"{len(folders)} shared folders; the limit is "
                            f"{MAX_SHARES}")
        return folders

    def resolved_cards(self) -> list[Card]:
        if len(self.cards) > MAX_CARDS_PER_NODE:
            raise CxvmError(f"{len(self.cards)} cards in one guest; "
                            f"the limit is {MAX_CARDS_PER_NODE}")
        return [card if isinstance(card, Card) else Card(card)
                for card in self.cards]
