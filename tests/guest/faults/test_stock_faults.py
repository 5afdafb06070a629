# SPDX-License-Identifier: GPL-2.0
"""Linux's stock drivers on cards that fail.

That they notice and recover shows that the faults and resets are emulated as
a driver for real cards expects. The full run measures the stock column of
Documentation/faults.rst. The drivers wait for minutes, so each fault has a
card of its own and all are watched at once.
"""
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cxvmlib import Cluster, Node
from cxvmlib.reports import first_report
from lib.guest.faults import light_card, load_unbound
from lib.guest.function import Function, Step

FATAL = "IBV_EVENT_DEVICE_FATAL"
# Longer than the drivers' periods of polling, and than their command timeout.
NOTICE_SECONDS, PATIENCE_SECONDS = 15, 80
GUESTS_AT_ONCE = 3


@pytest.fixture(scope="module")
def functions():
    """An mlx4 card, and the two functions of an mlx5 card."""
    cards = [light_card("mlx4"), light_card("mlx5", functions=2)]
    with Cluster([Node(cards, "none", iommu=True, hotplug=True,
                       install_driver=False)]) as cluster:
        load_unbound(cluster.guests[0], "mlx4_ib", "mlx5_ib")
        functions = [Function(cluster, slot, function=n)
                     for slot, n in [(0, 0), (1, 0), (1, 1)]]
        for function, driver in zip(functions, ["mlx4", "mlx5", "mlx5"]):
            assert function.try_bind(f"{driver}_core").result == "ok"
        yield functions


def test_stock_recovers_from_a_fatal_error(functions):
    mlx4, *mlx5 = functions
    watchers = [function.watch() for function in functions]
    mlx4.emulator.fault("fatal=7,card=0")
    mlx4.emulator.fault("fatal=7,cure=chip,card=1")

    for watcher in watchers:
        watcher.wait_for_output(FATAL)
    mlx4.wait_for_log("mlx4_restart_one was ended, ret=0")
    for function in mlx5:
        function.wait_for_log("health recovery succeeded")
    for function in functions:
        assert function.pingpong().result == "ok"

    log = mlx4.guest.dmesg()
    assert "buf[00]: 07000000" in log
    assert "synd 0x7: irisc not responding" in log
    assert log.count("Issuing FW Reset") == 1


@pytest.mark.parametrize("slot", [0, 1])
def test_stock_lets_go_of_a_card_that_is_pulled(functions, slot):
    card = functions[slot]
    watcher = card.watch()
    card.guest.unplug(slot, timeout=300)
    watcher.wait_for_output(FATAL)
    assert not card.device
    assert f"00:0{slot + 1}.0: pciehp: Slot(0" in card.guest.dmesg()

    card.guest.replug(slot)
    assert card.pingpong().result == "ok"


UNHARMED = "traffic ok, afterwards ok, unbind ok"
ONE_ERROR = "traffic error, afterwards ok, unbind ok"
RECOVERS = "event ok, afterwards ok, unbind ok"
RECOVERS_IN_USE = "traffic error, event ok, afterwards ok, unbind ok"
LOST = "event ok, afterwards error, unbind ok"
HANGS = "traffic hangs, unbind hangs"
STARTS, REFUSED = "probe ok, traffic ok", "probe error"

# For each guest, its cards' faults or settings and what a user gets. Cards
# that hang hold locks of the whole driver, so they are kept from the others.
GUESTS = {
    "mlx5-commands": {
        "fail=CREATE_CQ": ONE_ERROR,
        "delay=CREATE_CQ,ms=3000": UNHARMED,
        "repeat=CREATE_CQ": UNHARMED,
        "freeze-counter": UNHARMED},
    "mlx5-deaths": {
        "fatal,cure=chip": RECOVERS,
        "reset": RECOVERS,
        "off-bus,ms=10000": RECOVERS,
        "off-bus": LOST},
    "mlx5-nonsense": {
        "fail=DESTROY_CQ": ONE_ERROR,
        "event=9,subtype=1,port=255": UNHARMED,
        "ask-pages=2000000000": UNHARMED,
        "return-pages=unknown": UNHARMED},
    "mlx5-hangs": {"freeze": HANGS, "fatal": HANGS},
    "mlx5-lost-answers": {
        "ignore=CREATE_CQ": "traffic error, afterwards ok, unbind hangs",
        "lose-interrupts=1,at=CREATE_CQ": UNHARMED,
        "initializing=3000": STARTS,
        "initializing=forever": REFUSED},
    "mlx5-probes": {
        "left-running": STARTS,
        "pci.msix_vectors=0": REFUSED,
        "pci.msix_vectors=1": STARTS,
        "pci.bar0_size=16K": REFUSED},
    "mlx4-commands": {
        "fail=SW2HW_CQ": ONE_ERROR,
        "delay=SW2HW_CQ,ms=3000": UNHARMED,
        "repeat=SW2HW_CQ": UNHARMED,
        "event=9,subtype=1,port=0": UNHARMED},
    "mlx4-deaths": {
        "fatal": RECOVERS,
        "off-bus,ms=10000": LOST,
        "off-bus": LOST,
        "reset": f"traffic error, {LOST}"},
    "mlx4-lost-answers": {
        "freeze": RECOVERS_IN_USE,
        "ignore=SW2HW_CQ": RECOVERS_IN_USE,
        "lose-interrupts=1,at=SW2HW_CQ": RECOVERS_IN_USE,
        "fail=HW2SW_CQ": f"traffic ok, {RECOVERS}"},
    "mlx4-probes": {
        "left-running": STARTS,
        "left-running,owned=yes": REFUSED,
        "pci.msix_vectors=0": STARTS,
        "pci.bar0_size=512K": REFUSED},
}
# The kernel reports nothing in the other guests.
WARNINGS = {"mlx5-commands": "refcount_t: underflow; use-after-free",
            "mlx5-nonsense": "__kvmalloc_node_noprof"}


def is_setting(fault):
    return fault.startswith("pci.")


def observe_probe(card, driver):
    seen = {"probe": card.try_bind(driver)}
    if seen["probe"].result == "ok":
        seen["traffic"] = card.pingpong()
    return seen


def observe_running(card, driver, inject):
    assert card.try_bind(driver).result == "ok", card.dmesg()
    watcher, seen = card.watch(), {}
    inject()
    began = time.monotonic()

    def note_event(seconds):
        if "event" not in seen and card.waits(lambda: FATAL in watcher.stdout,
                                              seconds):
            seen["event"] = Step("ok", time.monotonic() - began)

    note_event(NOTICE_SECONDS)
    if not seen:
        seen["traffic"] = card.pingpong()
        note_event(5)
    if all(step.result != "hangs" for step in seen.values()):
        works = card.works_within(PATIENCE_SECONDS)
        seen["afterwards"] = Step("ok" if works else "error",
                                  time.monotonic() - began)
    watcher.kill()
    return seen | {"unbind": card.try_unbind()}


def observe(cluster, driver, slot, fault, expected):
    def inject():
        if not is_setting(fault):
            cluster.emulator.fault(f"{fault},card={slot}")

    card = Function(cluster, slot, patience=PATIENCE_SECONDS)
    if expected.startswith("probe"):
        # mlx5 waits two minutes for firmware to start.
        card.patience *= 2
        inject()
        seen = observe_probe(card, driver)
    else:
        seen = observe_running(card, driver, inject)
    assert is_setting(fault) or cluster.emulator.fired(card=slot), fault
    return seen


def observe_guest(name):
    """Returns what was seen of each fault, the console, and cxemu's log."""
    family, faults = name[:4], GUESTS[name]
    cards = [light_card(family, *filter(is_setting, [fault]))
             for fault in faults]
    with Cluster([Node(cards, "none", install_driver=False)],
                 judged=False) as cluster:
        guest = cluster.guests[0]
        guest.run("echo 0 >/proc/sys/kernel/hung_task_timeout_secs")
        load_unbound(guest, f"{family}_ib")
        with ThreadPoolExecutor(len(faults)) as pool:
            seen = {fault: pool.submit(observe, cluster, f"{family}_core",
                                       slot, fault, faults[fault])
                    for slot, fault in enumerate(faults)}
        return seen, guest.console(), cluster.emulator.log()


@pytest.fixture(scope="module")
def observations(request):
    """Starts the guests of all selected tests, a few at a time."""
    names = [item.callspec.params["name"] for item in request.session.items
             if "observations" in item.fixturenames]
    with ThreadPoolExecutor(GUESTS_AT_ONCE) as pool:
        yield {name: pool.submit(observe_guest, name) for name in names}


@pytest.mark.parametrize("name", GUESTS)
def test_what_a_user_of_stock_sees(observations, name, record_property):
    futures, console, emulator_log = observations[name].result()
    print(console, emulator_log)
    outcomes = {}
    for fault, future in futures.items():
        steps = future.result().items()
        outcomes[fault] = ", ".join(f"{what} {step.result}"
                                    for what, step in steps)
        figure = f"stock {name[:4]}, {fault}: " + ", ".join(
            f"{what} {step}" for what, step in steps)
        print(figure)
        record_property("figure", figure)
    assert outcomes == GUESTS[name]
    assert (first_report(console) is not None) == (name in WARNINGS)
    if name in WARNINGS:
        assert WARNINGS[name] in console
