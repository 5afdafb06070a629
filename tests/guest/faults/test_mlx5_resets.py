# SPDX-License-Identifier: GPL-2.0
"""No DMA before a reset has taken effect, and what else calls for a reset.

Behind the IOMMU, the emulator objects if bus mastering returns while firmware
still holds memory that the driver has freed.
"""
import pytest

from cxvmlib import Cluster, Node
from lib.guest.faults import light_card, small
from lib.guest.function import TIMEOUT, Function
from lib.guest.shell import Shell, until

NO_FLR, IGNORED_FLR = range(2)

each_card = pytest.mark.parametrize("function", [NO_FLR, IGNORED_FLR],
                                    ids=["no-flr", "ignored-flr"],
                                    indirect=True)


@pytest.fixture(scope="module")
def functions(programs):
    cards = [light_card("mlx5", "pci.flr=no"), small("cx5-ib")]
    with Cluster([Node(cards, iommu=True)]) as cluster:
        shell = Shell(cluster.guests[0])
        shell("echo 8 >/proc/sys/kernel/printk")
        yield [Function(cluster, slot, programs, shell) for slot in range(2)]
        shell.guest.unload()


@pytest.fixture
def function(request, functions):
    function = functions[getattr(request, "param", IGNORED_FLR)]
    if getattr(request, "param", None) == IGNORED_FLR:
        function.fault("ignore-flr")
    # Each test has a binding of its own, since recoveries are limited.
    function.unbind()
    assert function.bind()
    function.forget_log()
    yield function
    function.fault("clear")
    if not function.bound():
        assert function.bind()
    assert not function.emulator.log()


def health(function, verb):
    return function.shell.attempt(
        f"devlink health {verb} pci/{function.address} reporter fw_fatal")[0]


def said(function, text):
    return any(text in line for line in function.log())


@each_card
def test_live_firmware_recovers_without_flr(function):
    resets = function.resets()
    with function.user(), function.recovering():
        health(function, "test")
    function.move_data()
    assert function.resets() == resets


@each_card
def test_frozen_firmware_gets_no_dma_until_it_thaws(function):
    function.fault("freeze")
    health(function, "test")
    until(lambda: said(function, "recovery has failed"))
    assert said(function, "firmware shows no life")
    assert not function.status()["bus_master"]

    function.fault("clear=freeze")
    assert not health(function, "recover")
    function.move_data()


@pytest.mark.parametrize("function", [NO_FLR], indirect=True)
def test_next_binding_knows_that_it_was_not_reset(function):
    function.fault("freeze")
    function.unbind()
    assert said(function, "could not be reset")
    assert not function.bind() and said(function, "firmware shows no life")
    function.fault("clear")
    assert function.bind()
    function.move_data()


def test_freeze_during_teardown_ends_the_wait(function):
    # No command can time out, and so end the wait, while this test lasts.
    function.shell(f"echo 3600000 >{TIMEOUT}")
    function.fault("freeze,at=TEARDOWN_HCA")
    function.unbind()
    function.shell(f"echo 0 >{TIMEOUT}")
    (failure,) = function.failures()
    assert "did not answer TEARDOWN_HCA" in failure


@pytest.mark.parametrize("event", [0, 9], ids=["completions", "async"])
def test_overflow_is_noticed(function, event):
    with function.recovering():
        function.fault(f"overflow={event}")
    assert "overflow" in function.failures()[0]
    function.move_data()


@pytest.mark.parametrize("refusal", [None, "fail=QUERY_EQ,status=2"])
def test_backlog_is_no_overflow(function, refusal):
    function.fault(refusal or "delay=QUERY_EQ,ms=0")
    function.fault("lose-interrupts=1")
    function.fault("event=1,number=0xffffff,count=1000")
    until(lambda: function.emulator.fired("fail" if refusal else "delay",
                                          function.slot))
    function.move_data()
    assert not function.failures()
