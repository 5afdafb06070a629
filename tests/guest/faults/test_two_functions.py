# SPDX-License-Identifier: GPL-2.0
"""Our driver on one function of an mlx5 chip, and stock on the other."""
import pytest

from cxvmlib import Cluster, Node
from lib.guest.faults import light_card, load_unbound
from lib.guest.function import Function
from lib.guest.shell import until

FATAL = "IBV_EVENT_DEVICE_FATAL"
# The emulator's numbers.
OURS, STOCK = 0, 1


@pytest.fixture(scope="module")
def cluster():
    with Cluster([Node([light_card("mlx5", functions=2)], "none",
                       iommu=True, hotplug=True)]) as cluster:
        guest = cluster.guests[0]
        load_unbound(guest, "connectx_ib", "mlx5_ib")
        for function, driver in enumerate(["connectx_core", "mlx5_core"]):
            step = Function(cluster, 0, function=function).try_bind(driver)
            assert step.result == "ok"
        yield cluster
        guest.unload()


def status(cluster, number):
    return cluster.emulator.control("status")["cards"][number]


def start_endless_traffic(function):
    guest = function.guest
    program = ["nice", "ibv_rc_pingpong", "-d", function.device, "--events",
               "--chk", "-n", 1 << 30]
    server = guest.start(program)
    guest.wait_listening(18515)
    return [server, guest.start([*program, "localhost"])]


def assert_flows(cluster, jobs):
    goal = status(cluster, STOCK)["dma_bytes"] + (1 << 20)
    until(lambda: status(cluster, STOCK)["dma_bytes"] > goal
          or any(job.status is not None for job in jobs))
    assert [job.status for job in jobs] == [None, None], jobs[1].stderr


def test_our_recovery_leaves_stocks_traffic_running(cluster):
    ours, stock = (Function(cluster, 0, function=n) for n in (OURS, STOCK))
    jobs = start_endless_traffic(stock)
    assert_flows(cluster, jobs)
    our_events, stock_events = ours.watch(), stock.watch()
    resets = status(cluster, OURS)["function_resets"]

    cluster.emulator.fault(f"fatal,card={OURS}")
    our_events.wait_for_output(FATAL)
    until(lambda: status(cluster, OURS)["condition"] == "healthy")
    assert ours.works_within(300)

    assert_flows(cluster, jobs)
    assert FATAL not in stock_events.stdout
    assert status(cluster, OURS)["function_resets"] > resets
    other = status(cluster, STOCK)
    assert (other["function_resets"], other["chip_resets"]) == (0, 0)
    for job in (*jobs, our_events, stock_events):
        job.kill()
        job.wait(check=False)


def test_both_come_back_after_an_error_of_the_chip(cluster):
    functions = [Function(cluster, 0, function=n) for n in (OURS, STOCK)]
    watchers = [function.watch() for function in functions]
    cluster.emulator.fault(f"fatal,cure=chip,card={STOCK}")
    for watcher in watchers:
        watcher.wait_for_output(FATAL)
    functions[STOCK].wait_for_log("health recovery succeeded")
    for function in functions:
        assert function.works_within(300)
    assert status(cluster, STOCK)["chip_resets"] == 1


def test_pulling_the_card_takes_both_away(cluster):
    guest = cluster.guests[0]
    functions = [Function(cluster, 0, function=n) for n in (OURS, STOCK)]
    watchers = [function.watch() for function in functions]
    guest.unplug(0, timeout=300)
    for watcher in watchers:
        watcher.wait_for_output(FATAL)
    assert "Card not present" in guest.dmesg()
    assert not guest.run("ls /sys/class/infiniband").stdout
