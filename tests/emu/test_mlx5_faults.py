# SPDX-License-Identifier: GPL-2.0
"""Each fault of an mlx5 card, what cures it, and what it excuses."""
import os
import struct
import time

import pytest

from lib.bare.driver import POWER_CONTROL
from lib.bare.mlx5 import (COMMAND_EVENT, INITIALIZING, PAGE, PAGE_EVENT,
                           QUEUE_LOW, Function, Request)
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.mlx5_bench import NOP, Bench
from lib.bare.standalone import RESET, Standalone, card

SEVERITY, SYNDROME, HEALTH_COUNTER = 0x238, 0x23c, 0x1010
GATEWAY = 0xc0
PORT_EVENT = 9
DISABLED, CHIP_RESET = 1 << 8, 7 << 8
ALL_ONES = 0xffffffff


@pytest.fixture
def hca(function):
    return function().boot().initialise()


@pytest.fixture
def pair(cxemu):
    small = card("cx5-ib", "firmware.init_pages=8")
    with Standalone(cxemu, small, [*small, "--second-function"]) as emulator:
        yield [Function(emulator, n).boot().initialise() for n in range(2)]


def listen(hca, *events):
    return hca.create_eq(hca.create("ALLOC_UAR"), *events)[1]


def counter_moves(hca):
    before = hca.read(HEALTH_COUNTER)
    time.sleep(0.005)
    return hca.read(HEALTH_COUNTER) != before


def start_afresh(hca):
    hca.enable_pci()
    hca.give_queue()
    hca.boot().initialise()


def test_fail_counts_the_commands_that_match(hca):
    hca.fault("fail=NOP,nth=2,count=2,status=6")
    hca.run("QUERY_ADAPTER")
    assert [hca.attempt("NOP")["status"] for _ in range(4)] == [0, 6, 6, 0]
    assert hca.fired("fail") == 2

    hca.fault("fail=any,count=all")
    assert hca.attempt("ALLOC_PD")["status"] == 1
    assert hca.status()["objects"]["pd"] == 0
    hca.fault("clear=fail")
    hca.run("NOP")
    assert (hca.fired("fail"), hca.violations()) == (1, [])


def test_others_overtake_a_delayed_command(hca):
    hca.fault("delay=ALLOC_PD,ms=forever,count=2")
    late = [Request(hca, "ALLOC_PD", slot).ring() for slot in (1, 2)]
    hca.run("NOP")
    assert late[0].waiting and late[1].waiting
    status = hca.status()
    assert (status["unanswered"], status["objects"]["pd"]) == (2, 0)

    hca.fault("clear")
    assert late[0].output["pd"] < late[1].output["pd"]
    assert hca.violations() == []


def test_a_delay_ends_by_itself(function):
    hca = function()
    hca.fault("delay=ENABLE_HCA,ms=50")
    began = time.monotonic()
    request = Request(hca, "ENABLE_HCA").ring()
    hca.wait(lambda: not request.waiting)
    assert time.monotonic() - began >= 0.05
    assert request.output["status"] == 0


def test_a_late_reply_to_returned_memory_is_never_excused(hca):
    hca.fault("fail=TEARDOWN_HCA")
    hca.attempt("TEARDOWN_HCA")
    hca.fault("delay=QUERY_ADAPTER,ms=forever")
    hca.unmap(Request(hca, "QUERY_ADAPTER").ring().outbox[0])
    hca.fault("clear")
    hca.objects_to("DMA read of a mailbox")


def test_an_ignored_command_keeps_its_slot_until_a_reset(hca):
    hca.fault("ignore=NOP")
    request = Request(hca, "NOP").ring()
    hca.fault("clear")
    assert request.waiting
    hca.reset_function()
    start_afresh(hca)

    hca.fault("ignore=NOP")
    Request(hca, "NOP").ring().ring()
    hca.objects_to("its last command is not answered yet")


def test_repeat(hca):
    events = listen(hca, COMMAND_EVENT)
    hca.fault("repeat=NOP,ms=5")
    hca.run("NOP", slot=3)
    hca.wait(lambda: hca.event(events, 1)[0])
    assert [hca.event(events, n) for n in range(3)] == [
        (COMMAND_EVENT, 8, 0), (COMMAND_EVENT, 8, 0), (0, 0, 0)]


def test_corrupt_reply(hca):
    hca.fault("corrupt=ALLOC_PD,offset=8,value=0xabcdef")
    assert hca.create("ALLOC_PD") == 0xabcdef

    replies = []
    for spec in ("clear", *(f"corrupt=any,seed={n}" for n in (1, 2, 1))):
        hca.fault(spec)
        replies.append(bytes(hca.attempt("QUERY_ADAPTER").data))
    assert replies[1] == replies[3] and len(set(replies)) == 3


def test_corrupt_and_stray_events(hca):
    hca.fault("event=9")
    assert hca.fired("event") == 0
    events = listen(hca, COMMAND_EVENT, PORT_EVENT)
    hca.fault("corrupt-event=10,offset=32,value=0x77")
    hca.fault("event=9,subtype=4,port=255")
    hca.run("NOP")
    assert struct.unpack(">xBxB36xB", hca.get(events, 41)) == (9, 4, 0xf0)
    assert hca.event(events, 1) == (COMMAND_EVENT, 0x77, 0)

    hca.fault("event=0xee,count=1000")
    assert hca.event(events, 2)[0] == 0xee
    assert (hca.fired("event"), hca.violations()) == (30, [])


def test_lost_interrupts_leave_their_events(hca):
    [vector] = hca.connect_vectors(1)
    uar = hca.create("ALLOC_UAR")
    eq, events = hca.create_eq(uar, COMMAND_EVENT)
    hca.fault("lose-interrupts=2")
    for consumed in range(3):
        hca.write(uar * PAGE + 0x40, eq << 24 | consumed)
        hca.run("NOP")
        assert hca.event(events, consumed)[0] == COMMAND_EVENT
    assert hca.fired("lose-interrupts") == 2
    assert os.eventfd_read(vector) == 1
    os.close(vector)


def test_a_frozen_card_does_nothing_until_it_thaws(function):
    bench = Bench(function).make_qp()
    hca = bench.hca
    hca.fault("freeze")
    bench.post(NOP)
    request = Request(hca, "NOP").ring()
    assert not counter_moves(hca)
    assert request.waiting and bench.entry(0)[63] == 0xf1

    hca.fault("clear")
    assert bench.syndrome() == 0 and counter_moves(hca)
    hca.wait(lambda: not request.waiting)
    assert hca.violations() == []


def test_only_the_counter_freezes(hca):
    hca.fault("freeze-counter")
    hca.run("NOP")
    assert not counter_moves(hca)
    hca.reset_function()
    assert counter_moves(hca)


def test_a_state_ends_by_itself(hca):
    hca.fault("freeze,ms=20,at=NOP")
    request = Request(hca, "NOP").ring()
    hca.wait(lambda: not request.waiting)
    assert (hca.fired("freeze"), hca.status()["condition"]) == (1, "healthy")


@pytest.mark.parametrize("cure, healthy_after", [
    ("function", [False, True, True]), ("chip", [False, False, True]),
    ("none", [False] * 3)])
def test_what_cures_a_fatal_error(hca, cure, healthy_after):
    hca.fault(f"fatal=0x10,cure={cure}")
    assert hca.read(SYNDROME) >> 16 & 0xff == 0x10
    assert hca.read(SEVERITY) >> 31 == (cure != "function")
    for step, healthy in zip([hca.give_queue, hca.reset_function,
                              lambda: hca.write(QUEUE_LOW, CHIP_RESET)],
                             healthy_after):
        step()
        assert (not hca.read(SYNDROME), counter_moves(hca)) == (healthy,) * 2
    status = hca.status()
    assert (status["function_resets"], status["chip_resets"]) == (1, 1)


def test_off_the_bus_and_back(hca):
    hca.fault("off-bus,at=any,nth=2")
    hca.run("ALLOC_PD")
    request = Request(hca, "NOP").ring()
    hca.card.call(RESET)
    assert request.waiting
    assert hca.read(0) == hca.card.config(0) == ALL_ONES
    status = hca.status()
    assert (status["pages"], status["objects"]["pd"]) == (0, 0)

    hca.enable_pci()
    hca.fault("clear")
    assert not hca.status()["bus_master"]
    start_afresh(hca)
    assert hca.violations() == []


def test_d3_keeps_state_and_hides_registers(hca):
    hca.card.set_config(POWER_CONTROL, 3, 2)
    assert hca.read(0) == ALL_ONES and not hca.status()["bus_master"]
    hca.card.set_config(POWER_CONTROL, 0, 2)
    hca.run("ALLOC_PD")


def test_initializing_follows_each_reset(hca):
    hca.fault("initializing=30")
    hca.run("NOP")
    for _ in range(2):
        hca.reset_function()
        assert hca.read(INITIALIZING) >> 31
        hca.wait(lambda: not hca.read(INITIALIZING) >> 31)
    assert hca.fired("initializing") == 2

    hca.fault("initializing=forever")
    hca.write(QUEUE_LOW, hca.queue)
    hca.objects_to("while firmware is initialising")


def test_a_function_left_running_is_taken_over(function):
    hca = function()
    hca.fault("left-running")
    assert hca.read(QUEUE_LOW) >> 12 not in (0, hca.queue >> 12)
    assert hca.emulator.ports()[0]["state"] == "active"
    start_afresh(hca)
    assert hca.violations() == []


@pytest.mark.parametrize("count", [2_000_000_000, -5_000_000])
def test_an_absurd_request_does_not_hide_a_true_one(hca, count):
    events = listen(hca, PAGE_EVENT)
    hca.fault(f"ask-pages={count}")
    assert hca.event(events, 0) == (PAGE_EVENT, 0, count)
    if count > 0:
        hca.give_pages(3)
    hca.create("CREATE_MKEY", pd=hca.create("ALLOC_PD"), qpn=0xffffff,
               length64=1)
    assert hca.event(events, 1)[2] == (13 if count > 0 else 16)


@pytest.mark.parametrize("way, claimed, distinct, kept", [
    ("none", 0, 0, 14), ("few", 4, 4, 10), ("duplicate", 8, 7, 7),
    ("unknown", 8, 7, 7), ("excess", 2**31 - 1, 8, 6)])
def test_pages_returned_wrongly(function, way, claimed, distinct, kept):
    hca = function("firmware.boot_pages=14").boot()
    hca.fault(f"return-pages={way}")
    reply = hca.run("MANAGE_PAGES", op_mod=2, input_num_entries=8, room=64)
    ours = {page for page in struct.unpack_from(">8Q", reply.data, 16)
            if 0 < page < len(hca.memory)}
    assert (reply["output_num_entries"], len(ours)) == (claimed, distinct)
    assert hca.status()["pages"] == kept
    hca.run("DISABLE_HCA")
    assert hca.violations() == []


@pytest.mark.parametrize("command, leaks", [("DEALLOC_PD", []),
                                            ("ALLOC_PD", ["leak: 1 pd"])])
def test_only_an_unavoidable_leak_is_excused(hca, command, leaks):
    pd = hca.create("ALLOC_PD")
    hca.fault(f"fail={command}")
    hca.attempt(command, **({"pd": pd} if not leaks else {}))
    hca.run("TEARDOWN_HCA")
    assert hca.status()["excused"] == 1 - len(leaks)
    assert hca.violations() == leaks


def test_a_fresh_start_ends_the_excuse(hca):
    hca.fault("reset")
    Request(hca, "NOP").ring()
    assert hca.status()["excused"] == 1
    start_afresh(hca)
    hca.refuses("DEALLOC_PD", 5, "there is no pd", pd=99)


@pytest.mark.parametrize("mastering, reset, reason", [
    (True, True, "unmapped while firmware holds them"),
    (False, False, "bus mastering is on again"), (False, True, None)])
def test_frozen_firmware_still_holds_its_pages(function, mastering, reset,
                                               reason):
    hca = function().boot()
    hca.fault("freeze")
    hca.card.set_config(4, 0x6 if mastering else 0x2, 2)
    hca.unmap(hca.queue + PAGE, hca.allocate() - hca.queue - PAGE)
    hca.reset_function() if reset else hca.enable_pci()
    assert [reason in line for line in hca.violations()] == (
        [True] if reason else [])


def test_a_function_fails_and_is_reset_alone(pair):
    ours, other = pair
    pd = other.create("ALLOC_PD")
    ours.fault("fatal,card=0")
    assert not other.read(SYNDROME) and counter_moves(other)
    ours.reset_function()
    start_afresh(ours)
    other.run("DEALLOC_PD", pd=pd)


def test_a_chip_fails_and_is_reset_whole(pair):
    pair[0].fault("fatal,cure=chip,card=0")
    assert pair[1].read(SYNDROME) and pair[1].read(INITIALIZING) >> 30 & 1
    pair[1].write(QUEUE_LOW, CHIP_RESET)
    for hca in pair:
        assert hca.read(QUEUE_LOW) & CHIP_RESET == DISABLED
        assert (hca.read(SYNDROME), hca.status()["pages"]) == (0, 0)
        start_afresh(hca)
    assert pair[0].violations() == []


def write_reset_semaphore(hca, value):
    """Returns what it holds afterwards."""
    for register, word in [(0x0c, 1), (0x04, 0xa), (0x14, value),
                           (0x10, 1 << 31 | 0x20), (0x10, 0x20)]:
        hca.card.set_config(GATEWAY + register, word)
    return hca.card.config(GATEWAY + 0x14)


def test_functions_share_the_reset_semaphore(pair):
    assert write_reset_semaphore(pair[0], 11) == 11
    pair[1].reset_function()
    assert write_reset_semaphore(pair[1], 22) == 11
    assert write_reset_semaphore(pair[0], 0) == 0
    assert write_reset_semaphore(pair[1], 22) == 22
    assert pair[0].violations() == []


def test_a_card_stands_still_once_bus_mastering_is_taken_away(function):
    bench = Bench(function).make_qp()
    hca = bench.hca
    hca.fault("delay=QUERY_ADAPTER,ms=forever")
    request = Request(hca, "QUERY_ADAPTER").ring()
    hca.card.set_config(4, 0x2, 2)
    moved = hca.status()["dma_bytes"]
    bench.post(NOP)
    hca.fault("clear")
    assert request.waiting and hca.status()["dma_bytes"] == moved

    hca.enable_pci()
    hca.wait(lambda: not request.waiting)
    assert hca.violations() == []


def test_dma_before_bus_mastering_is_a_violation(hca):
    hca.card.set_config(4, 0x2, 2)
    hca.card.call(RESET)
    hca.give_queue()
    Request(hca, "ENABLE_HCA").ring()
    hca.objects_to("bus mastering is off")


def test_fail_picks_a_register_and_a_direction(hca):
    def access(register, op_mod):
        return hca.attempt("ACCESS_REG", register_id=register, op_mod=op_mod,
                           tail=bytes(160), room=160)["status"]

    node_desc, mgir = 0x6001, 0x9020
    hca.fault(f"fail=any,register={node_desc},op_mod=0,status=3,count=all")
    hca.run("NOP")
    assert [access(node_desc, 0), access(node_desc, 1), access(mgir, 1)] == [
        3, 0, 0]


def test_syndrome_stops_nothing_and_outlasts_a_reset(hca):
    hca.fault("syndrome=8")
    hca.reset_function()
    start_afresh(hca)
    assert hca.read(SYNDROME) >> 16 & 0xff == 8
    assert not hca.read(SEVERITY) >> 31 and counter_moves(hca)


def test_ignored_flr_leaves_firmware_running(hca):
    hca.fault("ignore-flr")
    hca.reset_function()
    hca.run("ALLOC_PD")
    assert hca.fired("ignore-flr") and not hca.status()["function_resets"]


def test_overflow_shows_in_the_queues_status(hca):
    def status():
        return hca.run("QUERY_EQ", eq_number=number)[
            "eq_context_entry__status"]

    number, buffer = hca.create_eq(hca.create("ALLOC_UAR"), PORT_EVENT)
    assert status() == 0
    hca.fault(f"overflow={PORT_EVENT}")
    assert status() == 0xa and hca.event(buffer, 63)[0] == PORT_EVENT
    assert hca.violations() == []
