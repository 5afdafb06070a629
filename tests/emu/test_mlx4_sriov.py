# SPDX-License-Identifier: GPL-2.0
"""What an mlx4 virtual function has of its own, and what it needs of the
physical one's driver. Its traffic is judged in guest/sriov."""
import os
import struct

import pytest

from lib.bare.driver import PAGE, BareDriver
from lib.bare.mlx4 import (BAD_INDEX, BAD_OBJECT_STATE, BAD_PARAMETER,
                           BAD_RESOURCE, BAD_SYSTEM_STATE, CQ, EQ,
                           INTERNAL_ERROR, MEMORY, MPT, PD, QP, RESET,
                           SEMAPHORE, UAR, pack, powered_on, unpack)

CONTROL, NUM_VFS = 0x110, 0x118
CHANNELS, TOGGLE = 0x800, 1 << 31
CHANNEL_EVENT, FLR_EVENT, VF_EQ = 0x18, 0x1c, 8


class Virtual(BareDriver):
    """Its memory is its own, and the contexts that name it are the PF's."""

    def __init__(self, hca, number):
        super().__init__(hca.emulator, MEMORY, number)
        self.hca = hca

    def channel(self):
        return unpack("channel", b"".join(self.card.read(2, at, 4)
                                          for at in range(0, 16, 4)))

    def write_word(self, offset, value):
        self.card.write(2, offset, struct.pack(">I", value))

    def create(self, name, number, context):
        self.hca.run(name, number, context, value=self.number)

    def create_queues(self):
        physical_events = self.hca.events
        self.create("SW2HW_EQ", VF_EQ, self.hca.eq_context())
        self.events, self.hca.events = self.hca.events, physical_events
        self.create("SW2HW_CQ", CQ, self.hca.cq_context(eqn=VF_EQ))
        return self


@pytest.fixture
def hca(cxemu):
    with powered_on(cxemu, "firmware.reset_time_ms=0", vfs=2) as hca:
        hca.vfs = [Virtual(hca, number) for number in (1, 2)]
        hca.card.set_config(NUM_VFS, 2, 2)
        hca.card.set_config(CONTROL, 9, 2)
        yield hca.open(log_num_eqs=0x1f, num_sys_eqs=1024).create_eq()


@pytest.fixture
def vf(hca):
    return hca.vfs[0]


def waiting(hca, index):
    """The functions that a channel event names, or None if there is none."""
    event = hca.entry("channel_event", hca.events, index)
    return event and event["waiting"] >> 96


def test_one_event_for_each_arming(hca, vf):
    assert vf.channel()["offline"]
    vf.write_word(0, TOGGLE | 7)
    assert waiting(hca, 0) is None
    hca.run("ARM_COMM_CHANNEL")
    assert not vf.channel()["offline"]
    assert (hca.event(0)["type"], waiting(hca, 0)) == (CHANNEL_EVENT, 1 << 1)
    assert hca.card.read(2, CHANNELS + 8, 4) == struct.pack(">I", TOGGLE | 7)

    hca.vfs[1].write_word(0, TOGGLE)
    assert waiting(hca, 1) is None
    hca.run("ARM_COMM_CHANNEL")
    assert waiting(hca, 1) == 1 << 2
    hca.card.write(2, CHANNELS + 12, struct.pack(">I", TOGGLE | 1))
    assert [each.channel()["reply"] for each in hca.vfs] == [TOGGLE | 1, 0]


def test_access_mem_copies_between_two_memories(hca, vf):
    page = hca.allocate()
    vf.put(page, b"there")
    hca.run("ACCESS_MEM", 256, value=page | 1, out_param=page)
    assert hca.get(page, 5) == b"there"
    hca.put(page, b"back!")
    hca.run("ACCESS_MEM", 256, value=page, out_param=page | 2)
    assert [each.get(page, 5) for each in hca.vfs] == [b"there", b"back!"]


def test_a_virtual_functions_bad_address_is_no_violation(hca, vf):
    assert hca.post("ACCESS_MEM", 256,
                    value=MEMORY | 1)["status"] == INTERNAL_ERROR
    vf.card.set_config(4, 0x2, 2)
    assert hca.post("ACCESS_MEM", 256,
                    value=PAGE | 1)["status"] == INTERNAL_ERROR
    assert hca.violations() == []


@pytest.mark.parametrize("size, source, target, reason", [
    (100, 1, 0, "no multiple of 256"), (2 * PAGE, 1, 0, "the size is 8192"),
    (256, 1, 2, "neither end"), (256, 3, 0, "the function is 3")])
def test_access_mem_is_checked(hca, size, source, target, reason):
    hca.refuses(BAD_PARAMETER, reason, "ACCESS_MEM", size, value=PAGE | source,
                out_param=PAGE | target)


def test_an_event_lands_in_its_own_memory_and_vector(hca, vf):
    vector, = vf.connect_vectors(1)
    vf.create_queues()
    hca.run("GEN_EQE", VF_EQ << 16 | 1, pack("eqe", type=9, subtype=4))
    assert unpack("eqe", vf.get(vf.events, 32))["subtype"] == 4
    assert hca.get(vf.events, 32) == bytes(32)
    assert os.eventfd_read(vector) == 1
    hca.refuses(BAD_OBJECT_STATE, "no such object", "GEN_EQE",
                VF_EQ << 16 | 2, pack("eqe"))


def test_its_eqs_are_those_of_query_func(hca):
    limits = hca.query("QUERY_FUNC", "func", 1)
    assert (limits["reserved_eqs"], limits["max_eq"]) == (VF_EQ, VF_EQ + 12)
    hca.refuses(BAD_INDEX, "no such EQ", "SW2HW_EQ", EQ, hca.eq_context(),
                value=1)


def test_a_cq_cannot_use_anothers_eq(hca):
    hca.refuses(BAD_RESOURCE, "there is no EQ", "SW2HW_CQ", CQ,
                hca.cq_context(), value=1)


def test_a_qp_cannot_use_anothers_cq(hca, vf):
    vf.create_queues()
    hca.refuses(BAD_RESOURCE, "CQ does not exist", "RST2INIT_QP", QP,
                hca.qp_context(), value=2)


def test_a_pd_is_marked_with_its_function(hca, vf):
    vf.create("SW2HW_MPT", MPT, hca.mpt_context())
    assert hca.query("QUERY_MPT", "mpt", MPT)["pd"] == 2 << 17 | PD
    hca.refuses(BAD_PARAMETER, "another function's", "SW2HW_MPT", MPT + 1,
                hca.mpt_context(MPT + 1, pd=2 << 17 | PD), value=2)


def test_a_doorbell_reaches_only_its_own_functions_qp(hca, vf):
    vf.create_queues().create("RST2INIT_QP", QP, hca.qp_context())
    for ringer, ignored in (vf, 0), (hca.vfs[1], 1), (hca, 2):
        ringer.card.write(2, UAR * PAGE + 0x14, struct.pack(">I", QP << 8))
        assert hca.status()["ignored_doorbells"] == ignored


@pytest.mark.parametrize("reset", [
    Virtual.reset_function, lambda vf: vf.write_word(0xc, 1 << 16)],
    ids=["flr", "request"])
def test_a_reset_waits_for_the_physical_function(hca, vf, reset):
    hca.run("ARM_COMM_CHANNEL")
    vf.create_queues().write_word(4, TOGGLE)
    reset(vf)
    seen = vf.channel()
    assert seen["offline"] and not seen["reply"]
    assert seen["reset_done"] == seen["reset_request"]
    assert (hca.event(0)["type"], hca.event(0)["number"]) == (FLR_EVENT, 1)
    assert hca.post("SW2HW_MPT", MPT, hca.mpt_context(),
                    value=1)["status"] == INTERNAL_ERROR

    hca.run("HW2SW_CQ", CQ, modifier=1)
    hca.run("INFORM_FLR_DONE", 1)
    assert not vf.channel()["offline"]
    assert hca.violations() == ["leak: 1 eq of function 1, after its reset"]


def test_no_reset_can_be_done_that_never_began(hca):
    hca.refuses(BAD_SYSTEM_STATE, "not being reset", "INFORM_FLR_DONE", 1)


def test_the_chips_reset_keeps_them_enabled_and_offline(hca, vf):
    hca.run("ARM_COMM_CHANNEL")
    vf.create_queues()
    hca.card.write(2, CHANNELS + 12, struct.pack(">I", 1 << 17))
    hca.read(SEMAPHORE)
    hca.write(RESET, 1)
    assert (vf.channel()["reply"], vf.channel()["offline"]) == (1 << 17, 1)
    assert vf.status()["vf_enable"] and not vf.status()["objects"]["cq"]
    hca.reset_function()
    assert not vf.status()["vf_enable"]


def test_update_qp_changes_only_what_its_masks_name(hca):
    def update(mask):
        context = pack("qpc", primary__path_bits=5, primary__vlan_index=6)
        return pack("update_qp", path_mask=mask)[:0x18] + context

    hca.create_cq().connect_qp()
    hca.run("UPDATE_QP", QP, update(1 << 34))
    context = hca.query("QUERY_QP", "qpc", QP)
    assert (context["primary.path_bits"],
            context["primary.vlan_index"]) == (5, 0)
    hca.refuses(BAD_PARAMETER, "those updates", "UPDATE_QP", QP, update(1))


@pytest.mark.parametrize("name", ["ARM_COMM_CHANNEL", "INFORM_FLR_DONE",
                                  "UPDATE_QP"])
def test_a_card_without_them_refuses(cxemu, name):
    with powered_on(cxemu) as hca:
        hca.open().refuses(BAD_PARAMETER, "does not offer", name, 1, b"")
