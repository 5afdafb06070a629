# SPDX-License-Identifier: GPL-2.0
"""A disk in one guest's memory, used by another through NVMe over RDMA."""
import json
import time
from contextlib import contextmanager

from .workloads import bytes_on_the_wire, ip, until, until_shows

NAME = "nqn.2014-08.org.example:disk"
HOST_ID = "00000000-0000-4000-8000-000000000001"
NVMET = "/sys/kernel/config/nvmet"
SUBSYSTEM = f"{NVMET}/subsystems/{NAME}"
CONTROLLER = "/sys/class/nvme/nvme0"
IMAGE = "/dev/shm/disk"
DISK = "/dev/nvme0n1"

_EXPORT = f"""set -e
modprobe nvmet-rdma
mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
mkdir -p {SUBSYSTEM}/namespaces/1 {NVMET}/ports/1
echo 1 >{SUBSYSTEM}/attr_allow_any_host
cd {SUBSYSTEM}/namespaces/1
{{store}}
echo 1 >enable
cd {NVMET}/ports/1
echo rdma >addr_trtype
echo ipv4 >addr_adrfam
echo {{{{address}}}} >addr_traddr
echo 4420 >addr_trsvcid
ln -s {SUBSYSTEM} subsystems/
"""
EXPORT = _EXPORT.format(store=f"""truncate -s {{mib}}M {IMAGE}
echo -n {IMAGE} >device_path
echo 1 >buffered_io""")
EXPORT_PROTECTED = _EXPORT.format(store=f"""echo -n {{device}} >device_path
echo 1 >{SUBSYSTEM}/attr_pi_enable
echo 1 >{NVMET}/ports/1/param_pi_enable""")

WITHDRAW = f"""set -e
rm {NVMET}/ports/1/subsystems/{NAME}
rmdir {NVMET}/ports/1 {SUBSYSTEM}/namespaces/1 {SUBSYSTEM}
rm -f {IMAGE}
rmmod nvmet-rdma
"""


def remote_disk(host, target, mib):
    return _connected(host, target, EXPORT, mib=mib)


def protected_disk(host, target, device):
    """Exports a block device with its protection information."""
    return _connected(host, target, EXPORT_PROTECTED, device=device)


@contextmanager
def _connected(host, target, export, **store):
    target.run(export.format(address=ip(target), **store))
    host.run(f"modprobe nvme-rdma && nvme connect -t rdma -a {ip(target)} "
             f"-n {NAME} --hostid {HOST_ID} "
             f"--hostnqn nqn.2014-08.org.nvmexpress:uuid:{HOST_ID} "
             "--queue-size 32 --reconnect-delay 1 && "
             + until(f"[ -b {DISK} ]"))
    yield
    host.run(f"nvme disconnect -n {NAME} && rmmod nvme-rdma")
    # Lockdep can object to the order of nvmet's own locks when a port goes,
    # if a host's first command overtook the end of the handshake.
    if not target.node.debug_kernel:
        target.run(WITHDRAW)


def verify_across_pulled_link(cluster, way, mib):
    """`way` is the host's number and the target's; each has one card."""
    host, target = (cluster.guests[number] for number in way)
    with remote_disk(host, target, mib):
        _verify(cluster, way[0], host, target, mib)


def _verify(cluster, card, host, target, mib):
    """Small blocks travel in the command; larger ones are registered."""
    host.dmesg(clear=True)
    quarter = bytes_on_the_wire(cluster, host) + (mib << 20) // 4
    fio = host.start(
        f"fio --name=verify --filename={DISK} --size={mib}M --direct=1 "
        "--ioengine=libaio --iodepth=8 --rw=write "
        "--bssplit=4k/30:68k/30:1m/40 --verify=crc32c --verify_fatal=1 "
        "--verify_state_save=0 --output-format=json")
    deadline = time.monotonic() + 600
    while fio.status is None and bytes_on_the_wire(cluster, host) < quarter:
        assert time.monotonic() < deadline, "fio is not writing"
        time.sleep(0.02)
    cluster.emulator.control(f"link {card} 1 down")
    host.run(until_shows(f"{CONTROLLER}/state", "connecting"))
    assert fio.status is None, "fio had ended when the link was pulled"
    cluster.emulator.control(f"link {card} 1 up")

    (job,) = json.loads(fio.wait(timeout=900).stdout)["jobs"]
    assert job["error"] == 0
    assert job["write"]["io_bytes"] == job["read"]["io_bytes"] == mib << 20
    assert "Successfully reconnected" in host.dmesg()
