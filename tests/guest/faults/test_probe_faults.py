# SPDX-License-Identifier: GPL-2.0
"""What can go wrong between binding a card and its coming up."""
import re
import time

import pytest

from cxvmlib import Cluster, Node
from lib.guest import faults
from lib.guest.debug import assert_no_leak
from lib.guest.faults import KERNELS
from lib.guest.function import Function
from lib.guest.shell import Shell, until

CARDS = {"mlx5": "cx5-ib", "mlx4": "cx3-ib", "roce": "cx4lx-eth"}
FAIL_PAGES = "/sys/kernel/debug/fail_page_alloc"


@pytest.fixture(scope="module", params=KERNELS)
def functions(request, programs):
    """The first card's firmware is not ready when the driver is loaded."""
    node = faults.node(CARDS.values(), debug=request.param)
    with Cluster([node], faults=["initializing=forever,card=0"]) as cluster:
        shell = Shell(cluster.guests[0])
        shell("echo 8 >/proc/sys/kernel/printk")
        found = {family: Function(cluster, slot, programs, shell)
                 for slot, family in enumerate(CARDS)}
        for function in found.values():
            function.state_after_load = function.state()
            function.unbind()
            function.fault("clear")
        yield found

        found["mlx5"].fault("initializing=forever")
        assert found["mlx5"].bind()
        shell.guest.unload()
        if node.debug_kernel:
            assert_no_leak(shell.guest)


def unbound(function):
    function.forget_log()
    yield function
    function.fault("clear")
    if function.bound():
        function.unbind()
    assert not function.status()["pages"]


@pytest.fixture(params=["mlx4", "mlx5"])
def function(request, functions):
    yield from unbound(functions[request.param])


@pytest.fixture
def mlx4(functions):
    yield from unbound(functions["mlx4"])


@pytest.fixture
def mlx5(functions):
    yield from unbound(functions["mlx5"])


@pytest.fixture
def roce(functions):
    yield from unbound(functions["roce"])


def said(function, pattern):
    return [line for line in function.log() if re.search(pattern, line)]


def pages(function):
    return int(function.shell.read(f"{function.debugfs}/firmware_pages"))


def test_late_card_delays_no_other(functions):
    assert [function.state_after_load for function in functions.values()] == [
        "starting", "up", "up"]


@pytest.mark.parametrize("seconds", [1, 90])
def test_late_card_comes_up(mlx5, seconds):
    mlx5.fault(f"initializing={seconds * 1000}")
    assert mlx5.bind()
    time.sleep(seconds)
    mlx5.await_up()
    assert len(said(mlx5, "still initializing.*power-cycle")) == 1
    mlx5.move_data()


def test_unbinding_ends_the_wait_for_firmware(mlx5, record_property):
    mlx5.fault("initializing=forever")
    assert mlx5.bind() and mlx5.state() == "starting"
    record_property("figure", "unbinding a card that is initializing: "
                    f"{mlx5.unbind():.2f} s")
    assert not mlx5.bound()


def test_killing_the_binder_cancels_bring_up(function):
    function.fault("ignore=INIT_HCA")
    function.shell(f"echo connectx_core >{function.path}/driver_override; "
                   f"echo {function.address} >/sys/bus/pci/drivers_probe &")
    until(lambda: function.status()["unanswered"])
    function.shell("kill -9 $!; wait")
    assert said(function, "cancelled") and not function.failures()
    assert not function.bound()
    assert function.bind()


def test_commands_lost_after_reset(mlx4):
    mlx4.fault("initializing=990")
    assert mlx4.bind() and mlx4.state() == "up"


def test_rejected_capability_write_is_done_without(mlx5):
    mlx5.fault("fail=SET_HCA_CAP,status=3,count=all")
    assert mlx5.bind()
    assert said(mlx5, "SET_HCA_CAP.*bad parameter, status 0x3, syndrome")
    mlx5.move_data()


def test_rejected_configuration_is_done_without(mlx4):
    mlx4.fault("fail=MOD_STAT_CFG,status=2,count=all")
    assert mlx4.bind()
    assert mlx4.emulator.fired("fail", mlx4.slot)
    mlx4.move_data()


def bind_with_single_pages(function):
    shell = function.shell
    settings = {"min-order": 1, "ignore-gfp-wait": "N", "task-filter": "Y",
                "ignore-gfp-highmem": "N", "verbose": 0, "times": -1,
                "probability": 100}
    for name, value in settings.items():
        shell(f"echo {value} >{FAIL_PAGES}/{name}")
    shell("echo 1 >/proc/self/make-it-fail")
    bound = function.bind()
    shell(f"echo 0 >/proc/self/make-it-fail; echo 0 >{FAIL_PAGES}/probability")
    assert bound, function.log()
    assert function.state() == "up" and pages(function)


def test_single_pages_suffice():
    """The cards are not shrunk, since long lists of pages are the point.

    KASAN makes a 4 KiB object take two pages, so the slabs need some to spare.
    The driver has therefore had each card once before."""
    node = Node(["cx3-ib", "cx5-ib"], debug_kernel=True)
    with Cluster([node]) as cluster:
        shell = Shell(cluster.guests[0])
        functions = [Function(cluster, slot, shell=shell) for slot in (0, 1)]
        for function in functions:
            function.unbind()
        for function in functions:
            bind_with_single_pages(function)
        shell.guest.unload()
        assert_no_leak(shell.guest)


def test_absurd_requests_for_pages(mlx5):
    assert mlx5.bind()
    lent = pages(mlx5)
    mlx5.fault("ask-pages=2000000000")
    until(lambda: said(mlx5, "refusing firmware 2000000000 pages.*half of"))
    assert pages(mlx5) == lent
    mlx5.fault("ask-pages=-5000000")
    mlx5.move_data()
    assert pages(mlx5) == mlx5.status()["pages"] and not mlx5.failures()


@pytest.mark.parametrize("how, complaint", [
    ("none", "firmware kept"), ("few", None), ("duplicate", "held only"),
    ("unknown", "held only"), ("excess", "held only")])
def test_wrong_pages_returned(mlx5, how, complaint):
    assert mlx5.bind()
    mlx5.fault(f"return-pages={how}" + (",count=all" if how == "none" else ""))
    mlx5.unbind()
    assert mlx5.emulator.fired("return-pages", mlx5.slot)
    assert said(mlx5, complaint) if complaint else not mlx5.failures()


def test_absurd_firmware_area_is_refused(mlx4):
    mlx4.fault("corrupt=SET_ICM_SIZE,offset=4,value=0xffffffff")
    assert not mlx4.bind()
    assert said(mlx4, "aux_pages is 4294967295, and 1 to")


def test_card_left_running_is_taken_over(function):
    function.fault("left-running,owned=yes")
    assert function.bind()
    function.move_data()


def test_function_that_will_not_be_enabled_is_reset(mlx5):
    resets = mlx5.resets()
    mlx5.fault("fail=ENABLE_HCA,status=4")
    assert mlx5.bind() and mlx5.resets() == resets + 1


def test_absent_card_is_refused(function):
    function.fault("off-bus")
    assert not function.bind()
    assert said(function, "does not answer on the bus; check")
    function.fault("clear")
    function.shell(f"echo 1 >{function.path}/remove; "
                   "echo 1 >/sys/bus/pci/rescan")


def test_port_without_roce_is_reported(roce):
    roce.fault("fail=MODIFY_NIC_VPORT_CONTEXT")
    assert roce.bind() and roce.children("net")
    assert said(roce, "has no RoCE.*unbind and bind")
    assert not roce.failures()


def test_roce_that_stays_off_gets_one_reset(roce):
    resets = roce.resets()
    # The first word of the context holds roce_en.
    roce.fault("corrupt=QUERY_NIC_VPORT_CONTEXT,offset=16,value=0,count=all")
    assert roce.bind()
    until(lambda: roce.health()["recoveries"] == "1")
    (failure,) = roce.failures()
    assert "leaves RoCE off" in failure and said(roce, "even after a reset")
    assert roce.resets() == resets + 1 and roce.children("net")
