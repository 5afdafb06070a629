# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line for one guest."""
from dataclasses import dataclass
from pathlib import Path

from . import images
from .kernel import distro
from .spec import Node
from .tree import HOST

# Guests with up to this many cards are the same machine, and share a snapshot.
LEAST_SLOTS = 4
KERNEL_OPTIONS = [
    "console=ttyS0", "loglevel=5", "log_buf_len=1M",
    # Whatever stops the kernel also ends QEMU, and so the wait for it.
    "panic=-1", "oops=panic", "sysctl.kernel.hung_task_panic=1",
    # A loaded host starves virtual CPUs for longer than these would bear.
    "nowatchdog", "rcupdate.rcu_cpu_stall_timeout=100", "no_timer_check",
    "tsc=reliable",
    # These cost an emulated CPU dearly, and guard nothing here.
    "mitigations=off", "rodata=off", "cryptomgr.notests", "init_on_alloc=0",
    "audit=0", "lsm=capability", "initcall_blacklist=jent_mod_init",
]


@dataclass
class Wiring:
    """Where one guest's devices lead on the host."""
    module_disk: Path
    # The working directory, and then the node's shares.
    folders: list[Path]
    meeting_dir: Path
    # Node 0 is the hub of the management network and has a link to each other.
    network_fds: list[int]


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _disk(image: Path) -> list[str]:
    return ["-drive",
            f"file={_escaped(image)},format=raw,if=virtio,readonly=on"]


def _board(node: Node) -> list[str]:
    processor = (["-accel", "tcg", "-icount", "shift=0"]
                 if node.instruction_clock else ["-accel", "tcg,thread=multi"])
    options = [
        "-L", str(HOST.root / "usr/share/qemu"),
        "-L", str(HOST.root / "usr/share/seabios"),
        *processor, "-smp", str(node.cpus),
        "-cpu", ",".join(["Westmere,+rdrand,+rdtscp", *node.cpu_options]),
        "-machine",
        "q35,memory-backend=ram,sata=off,smbus=off,smm=off,i8042=off",
        # The emulator maps the guest's memory to do its DMA.
        "-object",
        f"memory-backend-memfd,id=ram,size={node.memory_mib}M,share=on"]
    for plugin in node.plugins:
        options += ["-plugin", plugin]
    if node.iommu:
        options += ["-device", "intel-iommu,caching-mode=on,intremap=off"]
    if node.hotplug:
        # Else the driver would cut the power of slots that it thinks empty.
        options += ["-global", "pcie-root-port.power_controller_present=off"]
        # After a reset, Linux waits for a faster link to say that it is up.
        options += ["-global", "pcie-root-port.x-speed=5"]
    for slot in range(max(len(node.cards) + node.fabric_nic, LEAST_SLOTS)):
        options += ["-device", f"pcie-root-port,id=slot{slot},chassis={slot},"
                    "io-reserve=0,mem-reserve=8M,pref64-reserve=256M"]
    return options


def _software(node: Node) -> list[str]:
    iommu = ["intel_iommu=on", "iommu.strict=1"] if node.iommu else []
    hotplug = ["pcie_ports=native"] if node.hotplug else []
    disks = _disk(images.root_disk(distro(node.distro)))
    layered = []
    if layer := node.layer:
        disks += _disk(images.layer_disk(layer))
        layered = ["cxvm_layer=/dev/vdb"]
    return ["-kernel", str(node.kernel.image),
            "-initrd", str(images.initramfs(node.kernel)), "-append",
            " ".join([*KERNEL_OPTIONS, *iommu, *hotplug, *layered,
                      *node.kernel_options]), *disks]


def _tags(folders: int) -> list[str]:
    return ["meeting", *(f"share{number}" for number in range(folders))]


def machine(node: Node) -> list[str]:
    """The options that decide what a snapshot of this guest holds."""
    return [
        "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
        "-run-with", "exit-with-parent=on", *_board(node), *_software(node),
        "-device", "virtio-serial-pci,max_ports=2",
        "-device", "virtserialport,chardev=agent",
        "-device", "virtio-net-pci,netdev=nic,romfile=",
        *(word for tag in _tags(1 + len(node.resolved_shares())) for word in
          ("-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"))]


def backends(wiring: Wiring) -> list[str]:
    """The options that may differ from those of the snapshot's guest."""
    options = [*_disk(wiring.module_disk), "-netdev", "hubport,id=nic,hubid=0"]
    for fd in wiring.network_fds:
        options += [
            "-netdev", f"stream,id=link{fd},addr.type=fd,addr.str={fd}",
            "-netdev", f"hubport,id=port{fd},hubid=0,netdev=link{fd}"]
    for name, folder in zip(_tags(len(wiring.folders)),
                            [wiring.meeting_dir, *wiring.folders]):
        options += ["-fsdev", f"local,id={name},security_model=none,"
                    f"multidevs=remap,path={_escaped(folder)}"]
    return options
