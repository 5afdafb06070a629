# SPDX-License-Identifier: GPL-2.0
"""No single refusal from firmware, and no process, costs others their card."""
import itertools
import re

import pytest

from cxvmlib import Card, Cluster, Node
from lib.guest import faults
from lib.guest.function import DOWN, DRIVER, PROMISCUOUS, UP, Function
from lib.guest.modules import build_modules
from lib.guest.shell import PATIENCE, Shell, accepts, until

# The second port of the mlx4 card is the Ethernet one.
CARDS = {"mlx4": Card("cx3-vpi", faults.SMALL["mlx4"]),
         "mlx5": Card("cx6dx-eth", [*faults.SMALL["mlx5"],
                                    "caps.log_max_cq=6"])}
PEER = "198.51.100.2"
PING = "ping -c 1 -w 30 -M do -s {} " + PEER


@pytest.fixture(scope="module")
def functions(programs):
    node = Node([*CARDS.values(), "cx5-eth"], extra_modules=build_modules(
        "tests/guest/early_client", "debian13"))
    with Cluster([node]) as cluster:
        shell = Shell(cluster.guests[0])
        *ours, peer = (Function(cluster, slot, programs, shell)
                       for slot in range(len(node.cards)))
        (netdev,) = peer.children("net")
        shell("echo 8 >/proc/sys/kernel/printk && ip netns add peer && "
              f"ip link set {netdev} netns peer && "
              f"ip -n peer link set {netdev} mtu 9000 up && "
              f"ip -n peer address add {PEER}/24 dev {netdev}")
        yield dict(zip(CARDS, ours))
        shell.guest.unload()


def tidy(function):
    function.forget_log()
    yield function
    function.fault("clear")
    assert function.bound() or function.bind()
    function.await_up()


@pytest.fixture(params=CARDS)
def function(request, functions):
    yield from tidy(functions[request.param])


@pytest.fixture
def mlx4(functions):
    yield from tidy(functions["mlx4"])


@pytest.fixture
def mlx5(functions):
    yield from tidy(functions["mlx5"])


@pytest.fixture
def netdev(function):
    (name,) = function.children("net")
    function.shell(f"ip link set {name} mtu 1500 up && "
                   f"ip address add 198.51.100.{10 + function.slot}/24 "
                   f"dev {name}")
    yield name
    function.shell(f"ip address flush {name} scope global")


def assert_carries_its_mtu(function, netdev):
    mtu = int(function.shell.read(f"/sys/class/net/{netdev}/mtu"))
    function.shell(PING.format(mtu - 28))
    return mtu


def test_every_command_is_answered_busy_once(function):
    function.unbind()
    function.fault("fail=any,status=6,count=all,every=2")
    assert function.bind()
    for setting in [("flags", UP), ("mtu", 9000), ("flags", PROMISCUOUS),
                    ("flags", DOWN)]:
        assert function.set_netdevs(*setting)
    function.raise_ports()
    function.await_first_gid()
    verbs = faults.Dialogue(function.guest, [faults.programs() / "every-verb"])
    assert verbs.ask(f"{function.children('infiniband')[0]} 1") == "0 "
    verbs.end()
    function.unbind()

    assert function.emulator.fired("fail", function.slot) > 100
    assert not [line for line in function.log() if "fail" in line]
    function.assert_holds_nothing()


def test_mtu_change_that_fails_leaves_the_old_one_working(function, netdev):
    refused = 0
    for nth in itertools.count(1):
        old = assert_carries_its_mtu(function, netdev)
        function.fault(f"fail=any,nth={nth}")
        taken = accepts(function.shell, f"/sys/class/net/{netdev}/mtu",
                        10500 - old)
        function.fault("clear")
        # A card that will not give back the old queue is reset.
        function.await_up()
        assert assert_carries_its_mtu(function, netdev) == (
            10500 - old if taken else old)
        refused += not taken
        if function.failures() or not function.fired("fail"):
            break
    assert refused >= 5


@pytest.mark.parametrize("function", ["mlx5"], indirect=True)
def test_link_outlasts_a_process_that_holds_every_queue(function, netdev,
                                                        programs):
    hog = function.guest.start([programs / "verbs-hoard",
                                *function.children("infiniband"), "queues"])
    hog.wait_for_output("holding", PATIENCE)
    path = f"/sys/class/net/{netdev}/mtu"
    assert not accepts(function.shell, path, 9000)
    # Such frames still fit the buffers that the ring has.
    assert accepts(function.shell, path, 1600)
    assert assert_carries_its_mtu(function, netdev) == 1600
    hog.kill()
    hog.wait(PATIENCE, check=False)


@pytest.mark.parametrize("function", ["mlx5"], indirect=True)
def test_port_that_may_not_set_its_mtu_comes_up(function, netdev):
    function.set_netdevs("flags", DOWN)
    function.fault("fail=ACCESS_REG,register=0x5003,op_mod=0,count=all")
    assert function.set_netdevs("flags", UP)
    assert function.fired("fail")
    assert not function.set_netdevs("mtu", 9000)
    assert assert_carries_its_mtu(function, netdev) == 1500


@pytest.mark.parametrize("function", ["mlx5"], indirect=True)
def test_refused_l2_entry_is_asked_for_again(function, netdev):
    function.set_netdevs("flags", DOWN)
    function.fault("fail=SET_L2_TABLE_ENTRY,status=3,count=all")
    assert function.set_netdevs("flags", UP)
    assert function.shell.attempt(
        f"ip link set {netdev} address 02:00:00:00:00:55")[0]
    function.fault("clear")
    function.shell(f"ip maddress add 01:00:5e:00:00:55 dev {netdev}")
    assert_carries_its_mtu(function, netdev)


def test_start_after_a_reset_is_retried(function):
    function.fault("fail=INIT_HCA")
    function.shell(f"echo 1 >{function.path}/reset")
    until(lambda: function.fired("fail"))
    function.await_up()


def test_start_that_is_given_up_can_be_asked_for(mlx5):
    mlx5.fault("fail=INIT_HCA,count=all")
    mlx5.shell(f"echo 1 >{mlx5.path}/reset")
    until(lambda: "recovery has failed; try" in "".join(mlx5.log()))
    assert mlx5.reporter()["state"] == "error"
    (netdev,) = mlx5.children("net")
    for command in ["ethtool", "dcb pfc set prio-pfc 3:on dev"]:
        mlx5.shell.attempt(f"{command} {netdev}")
    mlx5.shell(f"ip link set {netdev} down")
    mlx5.fault("clear")
    mlx5.devlink_health("recover")
    assert mlx5.state() == "up" and mlx5.children("net") == [netdev]


def test_card_that_keeps_failing_is_rested(mlx5):
    mlx5.unbind()
    assert mlx5.bind()
    for _ in range(4):
        with mlx5.recovering():
            mlx5.fault("fatal")
        # No other command has a short timeout.
        assert "did not answer NOP" in mlx5.failures()[0]
    mlx5.fault("fatal")
    until(lambda: "keeps failing" in "".join(mlx5.log()))
    assert mlx5.state() == "down"
    mlx5.devlink_health("recover")
    assert mlx5.state() == "up"
    mlx5.unbind()


def test_group_without_lid_keeps_a_qp_off_infiniband(mlx4, programs):
    mlx4.guest.run([programs / "verbs-misuse", *mlx4.children("infiniband"),
                    "join"])


def test_consumer_that_was_there_first_finds_a_gid(function):
    function.unbind()
    function.shell("modprobe early_client; dmesg -C")
    assert function.bind()
    said = function.shell("dmesg; rmmod early_client")
    assert re.findall("early client: (.*)", said) == ["a GID"]


def test_interrupts_have_stocks_names(function):
    function.raise_ports()
    names = re.findall(rf"(\S+){function.address}$",
                       function.shell("cat /proc/interrupts"), re.M)
    stock = [["mlx4-async@pci:", "mlx4-1@"],
             ["mlx5_async0@pci:", "mlx5_comp0@pci:"]]
    assert names[:2] == stock[function.slot]


def test_bind_that_is_declined_says_why(mlx5):
    mlx5.unbind()
    mlx5.shell(f"echo >{mlx5.path}/driver_override")
    assert not accepts(mlx5.shell, f"{DRIVER}/bind", mlx5.address)
    assert "driver_override" in mlx5.log()[-1]


def test_pci_error_that_linux_abandons_can_be_ended():
    """It does so if another function of the card has no driver."""
    node = Node([Card("cx5-ib", functions=2)], hotplug=True)
    with Cluster([node]) as cluster:
        shell = Shell(cluster.guests[0])
        function = Function(cluster, 0, shell=shell)
        shell(f"echo {function.address[:-1]}1 >{DRIVER}/unbind")
        function.inject_pci_error()
        until(lambda: "has not ended its recovery" in "".join(function.log()))
        function.devlink_health("recover")
        assert function.state() == "up"
        shell.guest.unload()


@pytest.mark.parametrize("card", ["cx3-ib", "cx5-ib"])
def test_process_overflows_no_event_queue_of_the_kernel(card, programs):
    """The emulator objects to any overflow, so its log is judged here."""
    with Cluster([Node([card])], judged=False) as cluster:
        guest = cluster.guests[0]
        function = Function(cluster, 0, programs, Shell(guest))
        job = guest.start([programs / "verbs-misuse",
                           *function.children("infiniband"), "rearm"])
        job.wait_for_output("ready", PATIENCE)
        function.fault("lose-interrupts")
        job.write(b"\n")
        job.wait(PATIENCE)
        function.fault("clear")

        # The answer to this comes through a CQ of the kernel's.
        lid = function.shell.read(f"{function.path}/infiniband/*/ports/1/lid")
        guest.run(["smpquery", "nodeinfo", lid])
        function.move_data()
        assert "a process has overflowed" in "".join(function.log())
        assert not function.failures()
        guest.unload()
        guest.check_kernel()
        (complaint,) = {*re.findall("violation: .*", cluster.emulator.log())}
        assert re.search("overflowed|overran", complaint)
