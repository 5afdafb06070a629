# SPDX-License-Identifier: GPL-2.0
"""A SCSI target over iSER, and copies to and from any remote disk."""
from contextlib import contextmanager

from .workloads import ip, until

# Small blocks travel with the command, and larger ones are registered.
BLOCKS = [(4 << 10, 16), (68 << 10, 14), (1 << 20, 1)]
MOVED = sum(size * count for size, count in BLOCKS)
TARGET = "/sys/kernel/config/target"
IQN = "iqn.2014-08.org.example:disk"
MOUNT_CONFIGFS = ("mountpoint -q /sys/kernel/config || "
                  "mount -t configfs none /sys/kernel/config")
# The target may scan for a moment after the disk's node appears.
FIND_DISK = until("[ -b /dev/sd? ] && head -c 0 /dev/sd?") + "; echo /dev/sd?"


def run(guest, script):
    return guest.run(f"set -e\n{script}").stdout.strip()


@contextmanager
def iser(client, server, store, protected=False):
    """Yields the client's name for one of the server's backing stores."""
    group = f"{TARGET}/iscsi/{IQN}/tpgt_1"
    portal = f"{ip(server)}:3260"
    run(server, f"""modprobe ib_isert
        mkdir -p {group}/lun/lun_0 {group}/np/{portal}; cd {group}
        ln -s {store} lun/lun_0/disk
        echo 1 >np/{portal}/iser
        echo {int(protected)} >attrib/t10_pi
        echo 0 >attrib/authentication
        echo 0 >attrib/demo_mode_write_protect
        echo 1 >attrib/generate_node_acls
        echo 1 >enable""")
    node = f"iscsiadm -m node -T {IQN} -p {portal} -I iser"
    run(client, f"""modprobe ib_iser pi_enable={int(protected)}
        mkdir -p /run/lock
        echo InitiatorName={IQN}.user >/etc/iscsi/initiatorname.iscsi
        iscsid; {node} -o new; {node} --login""")
    yield run(client, FIND_DISK)
    run(client, f"{node} --logout")
    # The target lets go of its connection later, which rmmod does not await.
    run(server, f"rmdir {group}/np/{portal}; rm {group}/lun/lun_0/disk\n"
        + until("[[ $(rdma resource show pd) != *isert* ]]"))


def copy(source, target, flag):
    """One dd for each size of block, past the page cache."""
    lines, offset = [], 0
    for size, count in BLOCKS:
        lines.append(f"dd if={source} of={target} {flag}=direct conv=notrunc "
                     f"bs={size} count={count} skip={offset}B seek={offset}B")
        offset += size * count
    return "\n".join(lines)


def fill(path):
    """Prints the sum of what it wrote."""
    return (f"head -c {MOVED} /dev/urandom | dd of={path} bs=1M conv=notrunc\n"
            + checksum(path))


def checksum(path):
    return f"head -c {MOVED} {path} | cksum"
