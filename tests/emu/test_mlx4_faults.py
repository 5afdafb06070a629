# SPDX-License-Identifier: GPL-2.0
"""Each fault of an mlx4 card, what cures it, and what it excuses."""
import pytest

from lib.bare.mlx4 import (BAD_SYSTEM_STATE, CQ, HCR, ICM_SIZE, OWNERSHIP,
                           RESET, SEMAPHORE, powered_on)

ERROR_BUFFER = 0x1f020
PORT_EVENT, COMMAND_EVENT, MANAGEMENT_EVENT = 0x09, 0x0a, 0x1d
NOP = 0x00


@pytest.fixture
def hca(cxemu):
    with powered_on(cxemu, "firmware.reset_time_ms=0") as hca:
        yield hca


def reset_chip(hca):
    assert hca.read(SEMAPHORE) == 0
    hca.write(RESET, 1)
    hca.enable_pci()
    hca.toggle = 1


def reset_function(hca):
    hca.reset_function()
    hca.toggle = 1


def busy(hca):
    return hca.read(HCR + 24) >> 23 & 1


def tokens(hca):
    events = (hca.entry("eqe", hca.events, index) for index in range(16))
    return [event["token"] for event in events
            if event and event["type"] == COMMAND_EVENT]


def test_fail(hca):
    hca.fault("fail=any,nth=2,status=0x0c")
    assert [hca.post("QUERY_FW")["status"] for _ in range(3)] == [0, 0x0c, 0]
    assert (hca.fired("fail"), hca.violations()) == (1, [])


def test_a_polled_command_holds_the_register_while_delayed(hca):
    hca.fault("delay=QUERY_FW,ms=forever")
    assert hca.post("QUERY_FW")["go"] and not any(hca.get(hca.outbox, 64))
    hca.fault("clear=delay")
    assert not busy(hca) and any(hca.get(hca.outbox, 64))


def test_commands_with_events_overlap(hca):
    hca.open().create_eq()
    hca.fault("ignore=NOP")
    hca.fault("delay=NOP,ms=forever,nth=2")
    hca.fault("repeat=NOP,nth=3")
    for token in range(1, 5):
        assert not hca.post("NOP", event=1, token=token)["go"]
    assert (tokens(hca), hca.status()["unanswered"]) == ([3, 3, 4], 2)
    hca.fault("clear")
    assert (tokens(hca), hca.violations()) == ([3, 3, 4, 2], [])


def test_firmware_takes_only_as_many_commands_as_it_said(hca):
    hca.open().create_eq()
    hca.fault("ignore=NOP,count=all")
    assert [hca.post("NOP", event=1)["go"] for _ in range(17)] == (
        [0] * 16 + [1])


def test_corrupt_reply(hca):
    hca.run_fw()
    hca.fault("corrupt=any,offset=4,value=0x1234,count=2")
    assert hca.run("SET_ICM_SIZE", value=ICM_SIZE) == 0x1234
    hca.run("QUERY_FW")
    assert hca.get(hca.outbox + 4, 4) == b"\0\0\x12\x34"


def test_corrupt_and_stray_events(hca):
    hca.open().create_eq().create_cq()
    for spec in ("event=9,subtype=1,port=255", "event=0x1d,port=255",
                 "event=0,number=77", "corrupt-event=any,offset=4,value=5"):
        hca.fault(spec)
    hca.post("NOP", event=1, token=1)
    assert [(hca.event(index)["type"], hca.event(index)[field])
            for index, field in enumerate(["changed_port", "managed_port",
                                           "number", "token"])] == [
        (PORT_EVENT, 15), (MANAGEMENT_EVENT, 255), (0, 77), (COMMAND_EVENT, 5)]


def test_lose_interrupts(hca):
    hca.connect_vectors(1)
    hca.open().create_eq()
    hca.fault("lose-interrupts")
    hca.post("NOP", event=1, token=1)
    assert (tokens(hca), hca.fired("lose-interrupts")) == ([1], 1)
    assert hca.status()["interrupts"] == 0


def test_a_frozen_card_does_nothing_until_it_thaws(hca):
    hca.open().create_eq().create_cq().connect_qp()
    hca.fault("freeze")
    hca.write_wqe(0, NOP)
    hca.ring(0x14, (64 << 8).to_bytes(4, "big"))
    assert hca.post("NOP", event=1, token=7)["go"]
    assert not hca.read(ERROR_BUFFER)
    assert not hca.entry("cqe", hca.completions, 0)

    hca.fault("clear")
    hca.completion(0)
    hca.wait(lambda: tokens(hca) == [7])
    assert not busy(hca)


@pytest.mark.parametrize("reset", [reset_chip, reset_function])
def test_any_reset_cures_a_fatal_error(hca, reset):
    hca.open()
    hca.fault("fatal=5,cure=chip,at=NOP")
    assert not hca.read(ERROR_BUFFER)
    assert hca.post("NOP")["go"]
    assert hca.read(ERROR_BUFFER) == 5 << 24
    reset(hca)
    assert (hca.read(ERROR_BUFFER), hca.status()["unanswered"]) == (0, 0)
    hca.open()
    assert hca.violations() == []


def test_off_the_bus_and_back(hca):
    hca.open()
    hca.fault("off-bus,at=NOP")
    assert hca.post("NOP")["status"] == 0xff
    assert hca.read(ERROR_BUFFER) == hca.card.config(0) == 0xffffffff
    assert hca.status()["pages"] == 0
    hca.fault("clear")
    reset_chip(hca)
    hca.open()
    assert hca.violations() == []


def test_commands_are_lost_after_a_reset(hca):
    hca.fault("initializing=forever")
    reset_chip(hca)
    hca.post("QUERY_FW")
    assert hca.status()["commands"] == 0
    hca.fault("clear")
    hca.toggle = 1
    hca.run_fw()
    assert (hca.fired("initializing"), hca.violations()) == (1, [])


@pytest.mark.parametrize("owned", ["no", "yes"])
def test_a_card_left_running_needs_a_reset(cxemu, owned):
    with powered_on(cxemu, "firmware.reset_time_ms=0",
                    options=[f"--fault=left-running,owned={owned}"]) as hca:
        assert hca.read(OWNERSHIP) == (owned == "yes")
        hca.toggle = 0
        assert hca.post("RUN_FW")["status"] == BAD_SYSTEM_STATE
        reset_chip(hca)
        hca.open()
        assert len(hca.violations()) == 1


def test_what_a_failed_release_leaves_is_excused(hca):
    hca.open().create_eq().create_cq()
    hca.fault("fail=HW2SW_CQ")
    hca.post("HW2SW_CQ", CQ)
    hca.run("CLOSE_HCA")
    assert (hca.status()["excused"], hca.violations()) == (2, [])


def test_a_card_stands_still_once_bus_mastering_is_taken_away(hca):
    hca.open().create_eq().create_cq()
    hca.fault("delay=NOP,ms=forever")
    hca.post("NOP", event=1)
    hca.card.set_config(4, 0x2, 2)
    hca.ring(0x20, (2 << 56 | CQ << 32).to_bytes(8, "big"))
    hca.fault("clear")
    hca.fault("event=9")
    assert (hca.status()["unanswered"], hca.read(ERROR_BUFFER)) == (1, 0)
    reset_chip(hca)
    hca.open()
    assert hca.violations() == []
