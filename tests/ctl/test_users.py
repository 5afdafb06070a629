# SPDX-License-Identifier: GPL-2.0
"""cxctl moves no card that is in use, and names each user."""
import re

import pytest

from cxvmlib import Cluster, Node
from lib.cxctl import in_guest
from lib.guest import nvme
from lib.guest.workloads import until

ETH, IB = "0000:01:00.0", "0000:02:00.0"
DEVICES = "/sys/bus/pci/devices"
ELSEWHERE = "it has an interface in another network namespace: "
ADDRESS = "198.51.100.1"
# For each test's commands. start() runs one that stays, and sets $PID.
SHELL = f"""set -e
ETH=$(ls {DEVICES}/{ETH}/net)
UVERBS=$(ls {DEVICES}/{IB}/infiniband_verbs 2>&- || :)
start() {{
    "$@" >&- 2>&- & PID=$!; echo $PID >/tmp/pid
    {until("[[ $(</proc/$PID/comm) == sleep ]]")}
}}
"""
STOP = "kill $(</tmp/pid); " + until("[ ! -e /proc/$(</tmp/pid)/fd/0 ]")
STACKED = "ip link add link $ETH name inner netns"
GONE = "ip -n box link del inner; ip netns del box"
ENTER = "nsenter --net=/proc/$(</tmp/pid)/"

SRP = f"""modprobe -a ib_srpt ib_srp sd_mod
cd /sys/kernel/config/target
mkdir -p core/rd_mcp_0/disk srpt
echo rd_pages=256 >core/rd_mcp_0/disk/control
echo 1 >core/rd_mcp_0/disk/enable
echo 5555 >srpt/discovery_auth/rdma_cm_port
guid=$(cut -d: -f5- /sys/class/infiniband/mlx5_0/ports/1/gids/0)
group=srpt/$guid/$guid
mkdir -p $group/acls/{ADDRESS}/lun_0 $group/lun/lun_0
ln -s $PWD/core/rd_mcp_0/disk $group/lun/lun_0/disk
ln -s $PWD/$group/lun/lun_0 $group/acls/{ADDRESS}/lun_0/disk
echo 1 >$group/enable
id=$(</sys/module/ib_srpt/parameters/srpt_service_guid); id=${{id#0x}}
echo id_ext=$id,ioc_guid=$id,dest={ADDRESS}:5555,ch_count=1,queue_size=16 \\
    >/sys/class/infiniband_srp/srp-mlx5_0-1/add_target
{until("[ -e /sys/block/sda ]")}"""


@pytest.fixture(scope="module", params=["stock", "connectx"])
def guest(request):
    with Cluster([Node(["cx5-eth", "cx3-ib"], request.param)]) as cluster:
        guest = cluster.guests[0]
        guest.ctl = in_guest(guest)
        guest.move = "bind" if request.param == "stock" else "unbind"
        guest.run("modprobe ib_ipoib")
        yield guest


def users(guest, card, command=None):
    refusal = guest.ctl.refusal(command or guest.move, card)
    found = re.fullmatch(f"{card} stays where it is: (.*); "
                         "--force moves it anyway", refusal)
    assert found, refusal
    return re.sub(r"(uverbs|umad|host)\d+", r"\1", found[1]).split("; ")


CASES = {
    "addresses": (
        ETH, f"ip address add {ADDRESS}/24 dev $ETH; ip link add link $ETH v7 "
        "type vlan id 7; ip address add 2001:db8::1/64 dev v7",
        "ip link del v7; ip address flush dev $ETH",
        [f"eth0 has the address {ADDRESS}", "v7 has the address 2001:db8::1"]),
    "route": (
        ETH, "ip link set $ETH up; ip route add 203.0.113.0/24 dev $ETH "
        "table 7", "ip route flush table 7",
        ["eth0 has a route to 203.0.113.0/24"]),
    "multipath": (
        ETH, "ip link set $ETH up; ip route add 203.0.113.0/24 nexthop dev lo "
        "nexthop dev $ETH", "ip route del 203.0.113.0/24",
        ["eth0 has a route to 203.0.113.0/24"]),
    "bridge": (
        ETH, "ip link add link $ETH v7 type vlan id 7; ip link add b7 type "
        "bridge; ip link set v7 master b7; ip link add vm master b7 type "
        f"dummy; ip address add {ADDRESS}/24 dev b7",
        "ip link del b7; ip link del v7; ip link del vm",
        [f"b7 has the address {ADDRESS}", "vm is bridged to it by b7"]),
    "macvtap": (ETH, "ip link add link $ETH vm type macvtap", "ip link del vm",
                ["the macvtap vm is on it"]),
    "own": (
        IB, "ip netns add box; ip link set ib1 netns box",
        "ip -n box link set ib1 netns 1; ip netns del box",
        [ELSEWHERE + "ib1, in box"]),
    "ipoib-child": (
        IB, "ip netns add box; ip link add link ib0 name inner type ipoib "
        "pkey 0x8001; ip link set inner netns box", GONE,
        [ELSEWHERE + "inner, in box"]),
    "ipoib-child-here": (
        IB, "echo 0x8002 >/sys/class/net/ib1/create_child; "
        f"ip address add {ADDRESS}/24 dev ib1.8002",
        "echo 0x8002 >/sys/class/net/ib1/delete_child",
        [f"ib1.8002 has the address {ADDRESS}"]),
    "vlan": (ETH, f"ip netns add box; {STACKED} box type vlan id 7", GONE,
             [ELSEWHERE + "inner, in box"]),
    "ipvlan-on-vlan": (
        ETH, "ip netns add box; ip link add link $ETH v7 type vlan id 7; "
        "ip link add link v7 name inner netns box type ipvlan",
        GONE + "; ip link del v7", [ELSEWHERE + "inner, in box"]),
    "nameless": (
        ETH, f"start unshare -n sleep inf; {STACKED} $PID type macvlan",
        f"{ENTER}ns/net ip link del inner; {STOP}",
        [ELSEWHERE + "inner, in that of sleep (pid {pid})"]),
    "held-by-a-file": (
        ETH, f"ip netns add box; {STACKED} box type macvlan; "
        "start sleep inf 5</run/netns/box; ip netns del box",
        f"{ENTER}fd/5 ip link del inner; {STOP}",
        [ELSEWHERE + "inner, in that of sleep (pid {pid})"]),
    "mounted-out-of-sight": (
        ETH, "touch /tmp/net; start unshare -m sh -c \"unshare --net=/tmp/net "
        f"true; {STACKED} /tmp/net type macvlan; exec sleep inf\"",
        f"{ENTER}root/tmp/net ip link del inner; {STOP}",
        [ELSEWHERE + "inner, in /tmp/net"]),
    "files": (
        IB, "cp -a /dev/infiniband/$UVERBS /dev/other; start sleep inf "
        f"5</dev/other 6</dev/infiniband/$(ls {DEVICES}/{IB}/infiniband_mad | "
        "tail -1)", STOP,
        ["sleep (pid {pid}) has uverbs open",
         "sleep (pid {pid}) has umad open"]),
}


@pytest.mark.parametrize("case", CASES)
def test_each_user_is_named(guest, case):
    card, command, undo, wanted = CASES[case]
    pid = guest.run(f"{SHELL}{command}; echo $PID").stdout.strip()
    try:
        found = users(guest, card)
    finally:
        guest.run(SHELL + undo)
    assert sorted(found) == sorted(text.format(pid=pid) for text in wanted)


def test_a_program_is_named_once_by_every_command(guest, programs):
    job = guest.start([programs / "verbs-hold", "--small", "mlx4_0"])
    job.wait_for_output("holding")
    [user] = users(guest, IB)
    assert re.fullmatch(r"verbs-hold \(pid \d+\) has uverbs open", user)
    assert users(guest, IB, "first-contact") == [user]
    if guest.move == "bind":
        guest.run(f"printf 'format 1\\n{IB}\\n' >/tmp/saved")
        [row] = guest.ctl.json("restore", "--bindings=/tmp/saved",
                               status=1)["bindings"]
        assert row["outcome"] == "failed" and "verbs-hold" in row["reason"]
    job.kill()
    job.wait(check=False)


def test_an_idle_card_moves(guest):
    """Among users of other cards, and modules that attach to every card."""
    guest.run(SHELL + """modprobe -a ib_srp ib_srpt rds_rdma
        ip link set $ETH up; ip link add link $ETH v7 type vlan id 7
        start sleep inf 5</dev/infiniband/$UVERBS
        # The parent has the card's index, but in another namespace.
        ip netns add box; ip netns add far
        ip -n far link add up0 index $(</sys/class/net/$ETH/ifindex) type dummy
        ip -n far link add link up0 name inner netns box type macvlan
        ip link add near type veth peer name eth0 netns box""")
    back = {"bind": "unbind", "unbind": "bind"}[guest.move]
    for command in (guest.move, back):
        moved = guest.ctl.json(command, ETH)
        assert moved["driver"] != moved["previous_driver"]
    guest.run(STOP + "; ip netns del box; ip netns del far; rmmod ib_srpt")


def test_disks_are_named(guest):
    guest.run(SHELL + f"""ip link set $ETH up
        ip address add {ADDRESS}/24 dev $ETH
        {until("ibv_devinfo -v -d mlx5_0 | grep '::ffff:.*v2'")}
        {until("rdma link show mlx5_0/1 | grep ACTIVE")}""")
    guest.run(nvme.EXPORT.format(mib=1, address=ADDRESS))
    guest.run(f"modprobe nvme-rdma && echo transport=rdma,traddr={ADDRESS},"
              f"nqn={nvme.NAME},queue_size=16 >/dev/nvme-fabrics && "
              + until(f"[ -b {nvme.DISK} ]"))
    guest.run(SHELL + SRP)
    assert {*users(guest, ETH)} == {
        "it serves SCSI host (ib_srp)", "it serves the disk sda",
        "it serves the NVMe controller nvme0", "it serves the disk nvme0n1",
        *(f"the kernel's {module} uses it"
          for module in ("ib_srp", "ib_srpt", "nvme_rdma", "nvmet_rdma")),
        f"eth0 has the address {ADDRESS}"}


def test_users_that_leave_no_interface():
    with Cluster([Node(["bf2-eth", "cx5-ib"], iommu=True)]) as cluster:
        guest = cluster.guests[0]
        guest.ctl, guest.move = in_guest(guest), "unbind"
        board = "/sys/class/dmi/id/product_name"
        guest.run(f"echo BlueField-2 >/tmp/name; mount -B /tmp/name {board}")
        assert users(guest, ETH) == [
            "the host of this BlueField depends on it"]

        guest.run("rdma system set netns exclusive; ip netns add box; "
                  "rdma dev set mlx5_1 netns box")
        assert users(guest, IB) == [
            "its RDMA device is in another network namespace"]
        guest.ctl("bind", IB)
        guest.run("ip netns exec box rdma dev show mlx5_1")

        pid = guest.run(SHELL + f"""modprobe vfio-pci; cd {DEVICES}/{IB}
            echo vfio-pci >driver_override; echo {IB} >driver/unbind
            echo {IB} >/sys/bus/pci/drivers_probe
            start sleep inf 5</dev/vfio/$(basename $(readlink iommu_group))
            echo $PID""").stdout.strip()
        assert users(guest, IB, "bind") == [
            "vfio-pci holds it", f"sleep (pid {pid}) has its VFIO group open"]
        guest.run(STOP)
        assert guest.ctl.json("bind", "-f", IB)["driver"] == "connectx_core"
