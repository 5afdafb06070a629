# SPDX-License-Identifier: GPL-2.0
"""QEMU's command line for one guest."""
import json
from dataclasses import dataclass
from pathlib import Path

from . import build, images
from . import kernel as kernels
from .spec import Node
from .tree import HOST

KERNEL_OPTIONS = [
    "console=ttyS0", "loglevel=5", "log_buf_len=1M",
    # Whatever stops the kernel also ends QEMU, and so the wait for it.
    "panic=-1", "oops=panic", "sysctl.kernel.hung_task_panic=1",
    # A loaded host starves virtual CPUs for longer than these would bear.
    "nowatchdog", "rcupdate.rcu_cpu_stall_timeout=100", "no_timer_check",
    # Seconds of boot time on an emulated CPU.
    "mitigations=off", "tsc=reliable", "rodata=off", "cryptomgr.notests",
    "init_on_alloc=0", "audit=0", "lsm=capability", "i8042.nokbd",
    "i8042.noaux", "initcall_blacklist=jent_mod_init,trace_eval_init",
]


@dataclass
class Wiring:
    """Where one guest's devices lead on the host."""
    number: int
    node_count: int
    console: Path
    agent_fd: int
    # Node 0 is the hub of the management network and has a link to each other.
    network_fds: list[int]
    card_sockets: list[Path]
    work_dir: Path
    meeting_dir: Path


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _machine(node: Node) -> list[str]:
    options = [
        "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
        "-run-with", "exit-with-parent=on",
        "-L", str(HOST.root / "usr/share/qemu"),
        "-L", str(HOST.root / "usr/share/seabios"),
        "-accel", "tcg,thread=multi,tb-size=256", "-smp", str(node.cpus),
        "-cpu", "Westmere,+rdrand,+rdtscp",
        "-machine", "q35,memory-backend=ram,sata=off,smbus=off,smm=off",
        # The emulator maps the guest's memory to do its DMA.
        "-object",
        f"memory-backend-memfd,id=ram,size={node.memory_mib}M,share=on"]
    if node.iommu:
        options += ["-device", "intel-iommu,caching-mode=on,intremap=off"]
    return options


def _kernel_options(node: Node, wiring: Wiring) -> str:
    options = [*KERNEL_OPTIONS, f"CXVM_NODE={wiring.number}",
               f"CXVM_NODES={wiring.node_count}"]
    if node.iommu:
        options += ["intel_iommu=on", "iommu.strict=1"]
    return " ".join([*options, *node.kernel_options])


def _software(node: Node, wiring: Wiring) -> list[str]:
    kernel = kernels.find(kernels.DEBUG if node.debug_kernel else node.distro)
    modules = [*node.extra_modules]
    if node.install_driver:
        modules += build.built_modules(build.driver(kernel))
    options = ["-kernel", str(images.vmlinux(kernel)),
               "-initrd", str(images.initramfs(kernel)),
               "-append", _kernel_options(node, wiring)]
    for disk in (images.root_disk(kernels.distro(node.distro)),
                 images.module_disk(kernel, modules)):
        options += ["-drive",
                    f"file={_escaped(disk)},format=raw,if=virtio,readonly=on"]
    return options


def _host_links(wiring: Wiring) -> list[str]:
    options = ["-serial", f"file:{wiring.console}",
               "-chardev", f"socket,id=agent,fd={wiring.agent_fd}",
               "-device", "virtio-serial-pci,max_ports=2",
               "-device", "virtserialport,chardev=agent"]
    for tag, folder in (("work", wiring.work_dir),
                        ("meeting", wiring.meeting_dir)):
        options += ["-virtfs", f"local,mount_tag={tag},security_model=none,"
                    f"multidevs=remap,path={_escaped(folder)}"]
    return options


def _network(wiring: Wiring) -> list[str]:
    options = ["-netdev", "hubport,id=nic,hubid=0",
               "-device", "virtio-net-pci,netdev=nic,romfile=,"
               f"mac=52:54:00:00:00:{wiring.number + 1:02x}"]
    for fd in wiring.network_fds:
        options += [
            "-netdev", f"stream,id=link{fd},addr.type=fd,addr.str={fd}",
            "-netdev", f"hubport,id=port{fd},hubid=0,netdev=link{fd}"]
    return options


def _cards(wiring: Wiring) -> list[str]:
    """Card N sits behind its own root port, and so on PCI bus N + 1."""
    options = []
    for slot, socket in enumerate(wiring.card_sockets):
        options += [
            "-device", f"pcie-root-port,id=slot{slot},chassis={slot + 1}",
            "-device", json.dumps({
                "driver": "vfio-user-pci", "bus": f"slot{slot}",
                "x-msg-timeout": 120000,
                "socket": {"type": "unix", "path": str(socket)}})]
    return options


def command(node: Node, wiring: Wiring) -> list[str | Path]:
    """Builds whatever the guest needs, and returns what starts it."""
    return [*HOST.native("usr/bin/qemu-system-x86_64"), *_machine(node),
            *_software(node, wiring), *_host_links(wiring), *_network(wiring),
            *_cards(wiring)]
