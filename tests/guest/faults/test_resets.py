# SPDX-License-Identifier: GPL-2.0
"""A RoCE port's settings, a TCP stream and an NVMe mount outlast resets."""
import json
import re

import pytest

from cxvmlib import Cluster, Node
from lib.guest import nvme, roce
from lib.guest.function import Function
from lib.guest.shell import PATIENCE, Shell, glob, until

CARDS = {"mlx4": "cx3pro-eth", "mlx5": "cx6dx-eth"}
MAC = "02:00:00:00:00:55"
SETTINGS = f"""set -e
ip link set $dev down name stor0 address {MAC}
ip link set stor0 mtu 9000 up promisc on
ip address add 198.51.100.1/24 dev stor0
ip link add link stor0 name stor0.100 up type vlan id 100
ip address add 203.0.113.1/24 dev stor0.100
ip route add 198.18.0.0/15 via 198.51.100.17
dcb pfc set dev stor0 prio-pfc all:off 3:on
dcb ets set dev stor0 prio-tc all:0 3:1 tc-tsa all:strict 0:ets 1:ets \
    tc-bw all:0 0:30 1:70
[[ $rdma == mlx4* ]] || dcb app add dev stor0 dscp-prio 26:3
[[ $rdma == mlx4* ]] || rdma dev set $rdma adaptive-moderation off
rdma dev set $rdma name 'a%s%n'
echo storage node >/sys/class/infiniband/a%s%n/node_desc
"""
SHOWN = """ip -br link; ip -4 address; ip route; dcb app show dev stor0
dcb pfc show dev stor0 prio-pfc; dcb ets show dev stor0 prio-tc tc-tsa tc-bw
ethtool -a stor0; devlink port show | grep stor0
rdma -d dev show | grep -o 'adaptive-moderation [a-z]*'
cat /sys/class/infiniband/a%s%n/node_desc /sys/class/net/stor0/{ifindex,mtu}"""
# Each round's data is new, and is read back from the disk.
WRITER = """cd /mnt/disk && until [ -e /tmp/stop ]; do
    head -c 128K /dev/urandom >/tmp/block &&
    dd if=/tmp/block of=file bs=128K oflag=direct conv=fsync status=none &&
    dd if=file bs=128K iflag=direct status=none | cmp - /tmp/block &&
    echo || exit; sleep 0.2; done"""
SENDER = """for ((n = 0; ; n++)); do [ ! -e /tmp/stop ] || break
    echo $n; sleep 0.2; done | socat -u - TCP:203.0.113.17:5001,retry=100"""
SUSPEND = ("echo 1 >/sys/module/suspend/parameters/pm_test_delay && "
           "echo devices >/sys/power/pm_test && echo freeze >/sys/power/state")
RESETS = {
    "recovery": lambda function: function.fault("fatal"),
    "pci-error": lambda function: function.inject_pci_error(),
    "sysfs": lambda function: function.shell(f"echo 1 >{function.path}/reset"),
    "reload": lambda function: function.shell(
        f"devlink dev reload pci/{function.address}"),
    "suspend": lambda function: function.shell(SUSPEND),
}


class Scene:
    def __init__(self, cluster):
        self.host, self.peer = cluster.guests
        # The host's folders are shared by a driver that cannot resume.
        self.host.work_dir = "/"
        self.shell = Shell(self.host)
        self.function = Function(cluster, 0, shell=self.shell)
        (port,) = roce.ports(self.host).values()
        self.host.run(f"dev={port.netdev} rdma={port.device}; {SETTINGS}")
        (far,) = roce.bring_up(self.peer, 9000).values()
        self.peer.run(nvme.EXPORT.format(mib=8, address=far.address()))
        self.function.await_port()
        until(lambda: "::ffff:198.51.100.1" in self.gids())
        self.mount()
        self.writer = self.host.start(WRITER)
        self.sink = self.peer.start("socat -u TCP-LISTEN:5001 -")
        self.sender = self.host.start(SENDER)

    def mount(self):
        self.host.run(
            "modprobe -a nvme-rdma ext4 && echo -n transport=rdma,"
            f"traddr=198.51.100.17,nqn={nvme.NAME},queue_size=16,"
            "nr_io_queues=1,keep_alive_tmo=120,reconnect_delay=1 "
            ">/dev/nvme-fabrics", PATIENCE)
        until(lambda: glob(self.shell, "/dev/nvme0n[1]"))
        self.host.run(f"busybox mke2fs -b 4096 {nvme.DISK} && "
                      "mkdir -p /mnt/disk && "
                      f"mount -t ext4 {nvme.DISK} /mnt/disk", PATIENCE)

    def gids(self):
        return {*re.findall(r"GID.*\t(\S+), RoCE v2", self.shell(
            "ibv_devinfo -v || :"))}

    def carrier_losses(self):
        return int(self.shell.read("/sys/class/net/stor0/carrier_down_count"))

    def await_progress(self):
        jobs = [self.writer, self.sink]
        goals = [job.stdout.count("\n") + 2 for job in jobs]
        for job, goal in zip(jobs, goals):
            until(lambda: job.stdout.count("\n") >= goal
                  or job.status is not None)
            assert job.status is None, job.stderr + self.host.console()[-3000:]

    def finish(self):
        self.shell("touch /tmp/stop")
        self.writer.wait(PATIENCE)
        self.sender.wait(PATIENCE)
        numbers = self.sink.wait(PATIENCE).stdout.split()
        assert numbers == [*map(str, range(len(numbers)))]
        self.host.run(f"umount /mnt/disk && nvme disconnect -n {nvme.NAME}")
        assert not re.search("I/O error|EXT4-fs error", self.host.dmesg())
        self.host.run("rmmod nvme-rdma")
        self.host.unload()


@pytest.fixture(scope="module", params=CARDS)
def scene(request):
    nodes = [Node([CARDS[request.param]]), Node(["cx5-eth"])]
    with Cluster(nodes) as cluster:
        scene = Scene(cluster)
        scene.await_progress()
        yield scene
        scene.finish()


@pytest.mark.parametrize("reset", RESETS)
def test_everything_goes_on(scene, reset):
    function = scene.function
    before, gids = scene.shell(SHOWN), scene.gids()
    losses = scene.carrier_losses()

    RESETS[reset](function)
    until(lambda: scene.carrier_losses() > losses)
    function.await_up()
    scene.await_progress()

    until(lambda: "NO-CARRIER" not in scene.shell("ip link show stor0.100"))
    assert scene.shell(SHOWN) == before
    until(lambda: scene.gids() == gids)
    scene.host.run("ping -c 1 -w 30 -M do -s 8972 198.51.100.17")
    assert function.reporter()["state"] == "healthy"


def test_bond_keeps_its_member_and_down_stays_down():
    with Cluster([Node([*CARDS.values()])]) as cluster:
        shell = Shell(cluster.guests[0])
        functions = [Function(cluster, slot, shell=shell)
                     for slot in range(len(CARDS))]
        member, idle = (function.children("net")[0] for function in functions)
        shell(f"ip link set {member} down && ip link set {idle} down && "
              "ip link add bond0 up type bond mode active-backup miimon 100 "
              f"&& ip link set {member} master bond0")
        for function in functions:
            with function.recovering():
                function.devlink_health("test")
        until(lambda: shell.read("/sys/class/net/bond0/carrier") == "1")
        links = {link["ifname"]: link
                 for link in json.loads(shell("ip -j link"))}
        assert links[member]["master"] == "bond0"
        assert "UP" not in links[idle]["flags"]
        shell.guest.unload()
