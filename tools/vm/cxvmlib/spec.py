# SPDX-License-Identifier: GPL-2.0
"""Descriptions of the guests and cards that a cluster is to have."""
import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cache import SOURCE
from .errors import CxvmError
from .kernel import DEBUG, DEFAULT_DISTRO, Kernel, find

PROFILES = SOURCE / "tools/emu/cards"
DRIVERS = ("connectx", "stock", "none")
MAX_NODES = 16
MAX_CARDS_PER_NODE = 16


def card_names() -> list[str]:
    return sorted(path.stem for path in PROFILES.glob("*.card"))


@dataclass
class Card:
    """A profile's name or file, and KEY=VALUE overrides of its values.

    Each of its functions has a number of its own in the emulator."""
    name: str | Path
    settings: Sequence[str] = ()
    functions: int = 1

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

    @property
    def kernel(self) -> Kernel:
        return find(DEBUG if self.debug_kernel else self.distro)

    def resolved_cards(self) -> list[Card]:
        if len(self.cards) > MAX_CARDS_PER_NODE:
            raise CxvmError(f"{len(self.cards)} cards in one guest; "
                            f"the limit is {MAX_CARDS_PER_NODE}")
        return [card if isinstance(card, Card) else Card(card)
                for card in self.cards]
