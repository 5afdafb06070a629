# SPDX-License-Identifier: GPL-2.0
"""NVMe over RDMA and iSER with T10 protection information.

The disk is scsi_debug's, which checks each field that it is given, and the
host's block layer checks those that it reads: the cards answer to both.
"""
import re
from contextlib import contextmanager

import pytest

from cxvmlib import Node
from lib.guest import nvme, protocols, storage, workloads
from lib.guest.storage import MOVED, checksum, copy, fill, run

# The host's driver, the target's, and their distribution.
PAIRS = [("stock", "stock", "debian13"), ("stock", "stock", "testing"),
         ("connectx", "stock", "debian13"), ("stock", "connectx", "debian13"),
         ("connectx", "connectx", "testing")]
PACKAGES = ["open-iscsi", "opensm", "nvme-cli"]
OWN = "/dev/shm/own"
SECTOR, STRIDE = 512, 520
BAD_GUARD, BAD_REF_TAG = 0, 1


@pytest.fixture(scope="module", params=PAIRS, ids="-".join)
def cluster(request):
    *drivers, distro = request.param
    members = [Node(["cx5-ib"], driver, distro, packages=PACKAGES,
                    install_driver=driver != "stock") for driver in drivers]
    with workloads.ip_subnet(members) as cluster:
        run(cluster.guests[1], "modprobe -a sd_mod target_core_iblock")
        run(cluster.guests[0], "modprobe sd_mod")
        yield cluster


@contextmanager
def over_nvme(host, target, disk):
    with nvme.protected_disk(host, target, disk):
        yield nvme.DISK


@contextmanager
def over_iser(host, target, disk):
    store = f"{storage.TARGET}/core/iblock_0/disk"
    run(target, f"""{storage.MOUNT_CONFIGFS}
        mkdir -p {store}; echo udev_path={disk} >{store}/control
        echo 1 >{store}/enable""")
    with storage.iser(host, target, store, protected=True) as remote:
        yield remote
    run(target, f"rmdir {store}")


class Disk:
    def __init__(self, cluster, local, remote, dif_type):
        self.checks_ref_tags = dif_type != 3
        self.cluster, self.local, self.remote = cluster, local, remote
        self.host, self.target = cluster.guests

    def let_the_card_protect(self, by_card):
        """Then it inserts and strips the fields, instead of passing them."""
        run(self.host, f"cd /sys/block/{self.remote[5:]}/integrity; "
            f"echo {int(not by_card)} | tee read_verify >write_generate")


@pytest.fixture(scope="module", name="disk", params=[
    (over_nvme, 1), (over_nvme, 3), (over_iser, 1)],
    ids=lambda param: f"{param[0].__name__}-type{param[1]}")
def protected_disk(request, cluster):
    protocol, dif_type = request.param
    host, target = cluster.guests
    local = run(target, f"modprobe scsi_debug dev_size_mb=8 dif={dif_type} "
                f"dix=1 ndelay=1000\n{storage.FIND_DISK}")
    with protocol(host, target, local) as remote:
        yield Disk(cluster, local, remote, dif_type)
    run(target, workloads.until("rmmod scsi_debug"))


@pytest.mark.parametrize("by_card", [False, True], ids=["pass", "insert"])
def test_what_is_written_is_read_back(disk, by_card):
    disk.let_the_card_protect(by_card)
    with protocols.sent_by_rdma(disk.cluster, disk.host,
                                MOVED // SECTOR * STRIDE):
        written = run(disk.host,
                      f"{fill(OWN)}\n{copy(OWN, disk.remote, 'oflag')}")
    assert run(disk.target, f"{copy(disk.local, OWN, 'iflag')}\n"
               f"{checksum(OWN)}") == written
    assert run(disk.host, f"rm {OWN}\n{copy(disk.remote, OWN, 'iflag')}\n"
               f"{checksum(OWN)}") == written


@pytest.mark.parametrize("reads", [True, False], ids=["read", "write"])
@pytest.mark.parametrize("byte, error", [
    (7, BAD_GUARD), (SECTOR, BAD_GUARD), (SECTOR + 7, BAD_REF_TAG)],
    ids=["data", "guard", "ref-tag"])
def test_a_flipped_bit_is_reported(disk, reads, byte, error):
    # Linux's SCSI disks ask for no check of a guard that is stripped.
    disk.let_the_card_protect(disk.remote == nvme.DISK)
    receiver = disk.host if reads else disk.target
    write = f"dd if=/dev/urandom of={disk.remote} oflag=direct bs=64k count=1"
    read = f"dd if={disk.remote} of=/dev/null iflag=direct bs=64k count=1"
    run(disk.host, write)
    receiver.dmesg(clear=True)
    disk.cluster.emulator.fault(
        f"flip={9 * STRIDE + byte},count=all,card={int(reads)}")
    result = disk.host.run(read if reads else write, check=False)
    assert disk.cluster.emulator.fired("flip", int(reads))
    disk.cluster.emulator.fault("clear=flip")

    found = set(re.findall(r"PI error found type (\d)(?: at sector (\w+))?",
                           receiver.dmesg()))
    if error == BAD_REF_TAG and not disk.checks_ref_tags:
        assert not result.status and not found
        return
    assert result.status
    ((kind, sector),) = found
    assert int(kind) == error
    # NVMe does not log the place.
    assert disk.remote == nvme.DISK or int(sector, 16) == 9
    run(disk.host, f"{write}\n{read}")
