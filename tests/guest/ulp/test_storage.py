# SPDX-License-Identifier: GPL-2.0
"""NFS over RDMA, iSER and SRP: one guest writes and reads another's file."""
from contextlib import contextmanager
from itertools import product

import pytest

from lib.guest import protocols, storage
from lib.guest.storage import (FIND_DISK, MOVED, TARGET, checksum, copy, fill,
                               run)
from lib.guest.workloads import BOTH_WAYS, DRIVERS, ip

SIZE = 2 << 20
FILE = "/srv/export/file"
SRP_PORT = 5555

MAKE_FILE = f"""mkdir -p /srv/export && mount -t tmpfs none /srv/export
truncate -s {SIZE} {FILE}
modprobe -a target_core_file sd_mod
{storage.MOUNT_CONFIGFS}
disk={TARGET}/core/fileio_0/disk
mkdir -p $disk
echo fd_dev_name={FILE},fd_dev_size={SIZE} >$disk/control
echo 1 >$disk/enable"""


@pytest.fixture(scope="module", params=product(DRIVERS, protocols.CARDS),
                ids="-".join)
def cluster(request):
    with protocols.fabric(*request.param, packages=[
            "nfs-kernel-server", "open-iscsi"]) as cluster:
        for guest in cluster.guests:
            run(guest, MAKE_FILE)
        yield cluster


@contextmanager
def nfs(client, server):
    run(server, f"""modprobe -a nfsd rpcrdma
        mount -t nfsd none /proc/fs/nfsd
        exportfs -io rw,fsid=0,insecure,no_root_squash {ip(client)}:/srv/export
        rpc.mountd -N 3
        rpc.nfsd -N 3 --rdma=20049 2
        echo Y >/proc/fs/nfsd/v4_end_grace || :""")
    run(client, f"""modprobe rpcrdma; mkdir -p /srv/remote
        mount.nfs {ip(server)}:/ /srv/remote -o vers=4.2,rdma,port=20049""")
    yield "/srv/remote/file"
    run(client, "umount /srv/remote")
    run(server, "rpc.nfsd 0")


def iser(client, server):
    return storage.iser(client, server, f"{TARGET}/core/fileio_0/disk")


@contextmanager
def srp(client, server):
    """The target names a session by its own end of the connection."""
    service = run(server, f"""modprobe ib_srpt
        mkdir -p {TARGET}/srpt; cd {TARGET}/srpt
        echo {SRP_PORT} >discovery_auth/rdma_cm_port
        guid=$(cut -d: -f5- /sys/class/infiniband/*/ports/1/gids/0)
        mkdir -p $guid/$guid; cd $guid/$guid
        mkdir -p lun/lun_0 acls/{ip(server)}/lun_0
        ln -s {TARGET}/core/fileio_0/disk lun/lun_0/disk
        ln -s $PWD/lun/lun_0 acls/{ip(server)}/lun_0/disk
        echo 1 >enable
        cut -c3- /sys/module/ib_srpt/parameters/srpt_service_guid""")
    run(client, f"""modprobe ib_srp; cd /sys/class/infiniband_srp/srp-*-1
        echo id_ext={service},ioc_guid={service},dest={ip(server)}:{SRP_PORT},\
ch_count=1,queue_size=16 >add_target""")
    yield run(client, FIND_DISK)
    run(client, "rmmod ib_srp")


@pytest.mark.parametrize("way", BOTH_WAYS)
@pytest.mark.parametrize("protocol", [nfs, iser, srp])
def test_what_is_written_and_read_arrives(cluster, protocol, way):
    client, server = (cluster.guests[number] for number in BOTH_WAYS[way])
    own = "/dev/shm/own"
    with protocol(client, server) as remote:
        with protocols.sent_by_rdma(cluster, client, MOVED):
            written = run(client, f"{fill(own)}\n{copy(own, remote, 'oflag')}")
        assert run(server, checksum(FILE)) == written

        offered = run(server, fill(FILE))
        with protocols.sent_by_rdma(cluster, server, MOVED):
            run(client, copy(remote, own, "iflag"))
        assert run(client, checksum(own)) == offered != written
