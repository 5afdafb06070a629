# SPDX-License-Identifier: GPL-2.0
"""A card that fails is reported once, reset, and comes back."""
import re

import pytest

from cxvmlib import Cluster, Node
from lib.guest import faults
from lib.guest.debug import assert_no_leak
from lib.guest.faults import KERNELS
from lib.guest.function import MALFORMED_TLP, POISONED_TLP, TIMEOUT, Function
from lib.guest.shell import Shell, until

CARDS = {"mlx4": "cx3-vpi", "mlx5": "cx5-ib"}
# What a read of a port's counter makes each family ask of firmware.
COUNTER = "ports/1/counters/symbol_error"
TRACING = "/sys/kernel/debug/tracing"


@pytest.fixture(scope="module", params=KERNELS)
def functions(request, programs):
    node = faults.node(CARDS.values(), debug=request.param)
    with Cluster([node]) as cluster:
        shell = Shell(cluster.guests[0])
        shell("echo 8 >/proc/sys/kernel/printk")
        yield {family: Function(cluster, slot, programs, shell)
               for slot, family in enumerate(CARDS)}
        shell.guest.unload()
        if node.debug_kernel:
            assert_no_leak(shell.guest)


def tidy(function):
    function.forget_log()
    yield function
    function.fault("clear")
    function.shell(f"echo 0 >{TIMEOUT}")
    if not function.bound():
        assert function.bind()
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


def counter(function):
    return f"{function.path}/infiniband/*/{COUNTER}"


def test_firmware_error_is_reported_and_recovered(function):
    before, resets = function.reporter(), function.resets()
    netdevs = function.children("net")
    with function.user(), function.recovering():
        function.fault("fatal")
    assert "firmware reports an internal error" in function.failures()[0]
    assert function.resets() > resets

    after = function.reporter()
    assert (after["state"], after["error"], after["recover"]) == (
        "healthy", before["error"] + 1, before["recover"] + 1)
    said = function.devlink_health("diagnose")
    assert said["last_failure"] in function.failures()[0]
    assert re.search("[1-9a-f]", said["firmware_report"])
    assert len(function.children("net")) == len(netdevs)
    function.move_data()


def test_frozen_firmware_resets_our_function_alone(mlx5):
    before = mlx5.status()
    with mlx5.recovering():
        mlx5.fault("freeze")
    assert "health counter has stood still" in "".join(mlx5.log())
    assert "did not answer NOP" in mlx5.failures()[0]
    after = mlx5.status()
    assert after["function_resets"] == before["function_resets"] + 1
    assert after["chip_resets"] == before["chip_resets"]


def test_still_health_counter_alone_costs_no_user_its_card(mlx5):
    with mlx5.user():
        mlx5.fault("freeze-counter")
        mlx5.fault("fail=NOP")
        until(lambda: any("NOP" in line for line in mlx5.log()))
        mlx5.move_data()
    assert "health counter has stood still" in "".join(mlx5.log())
    assert not mlx5.failures()


def test_chip_is_reset_when_firmware_asks(mlx5):
    resets = mlx5.status()["chip_resets"]
    with mlx5.recovering():
        mlx5.fault("fatal=16,cure=chip")
    assert "check the cooling" in mlx5.failures()[0]
    assert mlx5.status()["chip_resets"] == resets + 1


def test_reset_by_another_is_noticed(mlx5):
    with mlx5.recovering():
        mlx5.fault("reset")
    assert "has reset it" in mlx5.failures()[0]


def test_frozen_card_is_unbound(function, record_property):
    # No command can time out, and so end the wait, while this test lasts.
    function.shell(f"echo 3600000 >{TIMEOUT}")
    with function.user():
        function.fault("freeze")
        record_property("figure", "unbinding a frozen card in slot "
                        f"{function.slot}: {function.unbind():.1f} s")
        assert len(function.failures()) == 1
        assert not function.status()["bus_master"]


def test_card_that_leaves_the_bus_is_waited_for(function):
    with function.user() as user, function.recovering():
        function.fault("off-bus")
        until(lambda: "does not answer on the bus" in "".join(function.log()))
        # The process is still there, but its doorbells and device are not.
        assert user.status is None and not function.children("infiniband")
        assert function.reporter()["state"] == "error"
        function.fault("clear")
    assert function.reporter()["state"] == "healthy"
    function.move_data()


def test_surprise_removal_waits_for_no_process(function):
    with function.user():
        function.fault("off-bus")
        function.shell(f"echo 1 >{function.path}/remove")
        function.fault("clear")
        function.shell("echo 1 >/sys/bus/pci/rescan")


def test_unanswered_commands_are_one_failure(function):
    """More callers than slots, and some of them killed while they wait."""
    shell, callers = function.shell, 40
    shell(f"counter=$(echo {counter(function)}); "
          "mkfifo /tmp/gate; exec 7<>/tmp/gate; rm /tmp/gate")
    shell(f"for ((i = 0; i < {callers}; i++)); do "
          "(read -n1 -u7; read <$counter) 2>&- & pids[i]=$!; done")
    with function.recovering():
        function.fault("ignore=any,count=all")
        shell(f"echo 8000 >{TIMEOUT}; printf %0{callers}d 0 >&7")
        until(lambda: function.status()["unanswered"] >= 16)
        function.fault("clear")
        shell("kill -9 ${pids[@]::10}; wait; exec 7>&-")
    assert "firmware did not answer" in function.failures()[0]


def test_late_answer_reaches_no_other_caller(function):
    """The command is named, or mlx4's port sensing might take the delay."""
    command = "ACCESS_REG" if function.slot else "MAD_IFC"
    function.shell(f"echo 2000 >{TIMEOUT}")
    with function.recovering():
        function.fault(f"delay={command},ms=2500")
        assert function.shell.attempt(f"read <{counter(function)}")[0]
        function.shell(f"echo 0 >{TIMEOUT}")
    assert function.shell.read(counter(function)) == "0"


@pytest.mark.parametrize("fault", ["repeat=any,count=all,ms=5",
                                   "lose-interrupts=12"])
def test_repeated_and_lost_events_are_no_failure(function, fault):
    function.fault(fault)
    function.move_data()
    assert function.emulator.fired(fault.partition("=")[0], function.slot)
    assert not function.failures()


def test_stray_events_are_dropped(function):
    for port in (0, 3, 255):
        function.fault(f"event=9,subtype=1,port={port}")
    for kind in (0, 1, 4, 0x12, 0x14, 0xfe):
        function.fault(f"event={kind},number=0xffffff")
    assert function.shell.read(counter(function)) == "0"
    assert function.state() == "up" and not function.failures()


def test_busy_firmware_is_asked_again_to_destroy(function):
    command = "DESTROY_CQ" if function.slot else "HW2SW_CQ"
    with function.user():
        function.fault(f"fail={command},status=6,count=2")
    until(lambda: function.emulator.fired("fail", function.slot) == 2)
    function.move_data()
    assert function.state() == "up" and not function.log()


def test_recovery_can_be_left_to_the_administrator(mlx5):
    mlx5.devlink_health("set", "auto_recover false")
    with mlx5.recovering():
        mlx5.devlink_health("test")
        until(lambda: "devlink health recover" in "".join(mlx5.log()))
        assert mlx5.state() == "failed" and not mlx5.children("infiniband")
        assert not mlx5.status()["bus_master"]
        mlx5.devlink_health("recover")
    mlx5.devlink_health("set", "auto_recover true")


def test_recovery_gives_up_and_names_the_remedy(mlx5):
    mlx5.fault("fail=INIT_HCA,count=all")
    mlx5.devlink_health("test")
    until(lambda: "recovery has failed; try" in "".join(mlx5.log()))
    assert mlx5.state() == "down"
    assert sum("INIT_HCA" in line for line in mlx5.log()) == 3
    mlx5.fault("clear")
    mlx5.devlink_health("recover")
    assert mlx5.state() == "up"


def inject_pci_error(function, error):
    with function.recovering():
        function.inject_pci_error(error)
    assert "PCI bus" in function.failures()[0]
    function.move_data()


def test_pci_error_ends_in_traffic(function):
    inject_pci_error(function, POISONED_TLP)


def test_reset_through_sysfs_is_no_failure(mlx5):
    resets = mlx5.resets()
    mlx5.shell(f"echo 1 >{mlx5.path}/reset")
    mlx5.await_up()
    assert mlx5.resets() == resets + 1 and not mlx5.failures()


def test_chosen_port_type_outlasts_recovery(mlx4):
    port = f"pci/{mlx4.address}/2"
    mlx4.shell(f"devlink port set {port} type ib")
    with mlx4.recovering():
        mlx4.devlink_health("test")
    assert not mlx4.children("net")
    mlx4.shell(f"devlink port set {port} type eth")
    assert mlx4.children("net")


def test_tracepoint_shows_status_and_duration(function):
    shell = function.shell
    shell(f"echo >{TRACING}/trace; echo 1 >{TRACING}/events/connectx/enable")
    function.fault("delay=any,ms=300")
    shell.read(counter(function))
    function.fault("fail=any,status=3")
    shell.attempt(f"read <{counter(function)}")
    shell(f"echo 0 >{TRACING}/events/connectx/enable")
    line = function.address + r" .* status=(\d+) .*usecs=(\d+)"
    commands = re.findall(line, shell(f"cat {TRACING}/trace"))
    assert any(status == "0" and int(usecs) >= 290000
               for status, usecs in commands), commands
    assert "3" in dict(commands)


def test_fatal_pci_error_ends_in_traffic(programs):
    """The link is reset, which QEMU gets right only in these slots."""
    with Cluster([Node([*CARDS.values()], hotplug=True)]) as cluster:
        shell = Shell(cluster.guests[0])
        for slot in range(len(CARDS)):
            inject_pci_error(Function(cluster, slot, programs, shell),
                             MALFORMED_TLP)
        shell.guest.unload()


def test_reporter_on_linux_6_1():
    node = Node(["cx3-vpi", "cx5-eth"], distro="debian12")
    with Cluster([node]) as cluster:
        shell = Shell(cluster.guests[0])
        for slot in range(len(node.cards)):
            function = Function(cluster, slot, shell=shell)
            with function.recovering():
                function.fault("fatal")
            said = function.devlink_health("diagnose")
            assert said["last_failure"] in function.failures()[0]
            assert function.reporter()["recover"] == 1
            assert function.children("net")
        shell.guest.unload()
