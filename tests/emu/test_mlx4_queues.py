# SPDX-License-Identifier: GPL-2.0
"""The emulated mlx4 card's objects and work queues, and what it refuses."""
import os
import select
import struct

import pytest

from lib.bare.mlx4 import (BAD_INDEX, BAD_OBJECT_STATE, BAD_PARAMETER,
                           BAD_QP_STATE, BAD_RESOURCE, BAD_SIZE, CQ, EQ,
                           ICM_ERROR, MAPPED, MEMORY, MPT, PAGE, PD, QP, RAW,
                           SLOT, SRQ, TABLES, UAR, UD, WINDOWS_BOUND, pack,
                           powered_on, unpack)

NOP, WRITE, SEND, BIND, FAST_REGISTER = 0x00, 0x08, 0x0a, 0x18, 0x19
RESIZE, ERROR = 0x16, 0x1e
QP_OPERATION, PROTECTION, BIND_ERROR = 0x02, 0x04, 0x06
KEY = MPT << 8


@pytest.fixture
def hca(cxemu):
    with powered_on(cxemu) as hca:
        yield hca.open(memory_windows=1).create_eq().create_cq()


def copy(hca, index=0, key=KEY):
    """Has the QP write the first 16 bytes of the region to the next 16."""
    hca.put(hca.region, b"sixteen letters." + bytes(16))
    return hca.send(index, WRITE,
                    pack("remote", address=hca.region + 16, key=key),
                    pack("data", address=hca.region, length=16, key=key))


CREATE = {"eq": ("SW2HW_EQ", EQ + 1), "cq": ("SW2HW_CQ", CQ + 1),
          "srq": ("SW2HW_SRQ", SRQ), "mpt": ("SW2HW_MPT", MPT),
          "qp": ("RST2INIT_QP", QP)}


@pytest.mark.parametrize("kind, changes, status, reason", [
    ("eq", {"log_size": 23}, BAD_PARAMETER, "log_size is 23"),
    ("eq", {"state": 0}, BAD_PARAMETER, "the state is 0"),
    ("eq", {"mtt_offset": 0}, BAD_PARAMETER, "reserved"),
    ("eq", {"mtt_offset": 0x404}, BAD_PARAMETER, "misaligned"),
    ("eq", {"mtt_offset": SLOT}, BAD_PARAMETER, "outside their table"),
    ("eq", {"mtt_offset": MAPPED}, ICM_ERROR, "in the MTT table"),
    ("eq", {"log_size": 8}, BAD_PARAMETER, "cannot reach byte 0x1000"),
    ("cq", {"log_size": 23}, BAD_PARAMETER, "log_size is 23"),
    ("cq", {"eqn": EQ + 1}, BAD_RESOURCE, "no EQ"),
    ("cq", {"uar": 127}, BAD_PARAMETER, "the UAR is 127"),
    ("cq", {"uar": 1024}, BAD_PARAMETER, "the UAR is 1024"),
    ("cq", {"doorbell_record": PAGE + 4}, BAD_PARAMETER, "aligned to 8"),
    ("cq", {"doorbell_record": MEMORY}, BAD_PARAMETER, "unreachable"),
    ("srq", {"log_size": 15}, BAD_PARAMETER, "log_size is 15"),
    ("srq", {"log_stride": 6}, BAD_PARAMETER, "the stride is 1024"),
    ("srq", {"srqn": 0}, BAD_PARAMETER, "SRQ number is 0"),
    ("srq", {"cqn": CQ + 1}, BAD_RESOURCE, "no CQ"),
    ("mpt", {"key": KEY}, BAD_PARAMETER, "does not belong to entry"),
    ("mpt", {"pd": 3}, BAD_PARAMETER, "the PD is 3"),
    ("mpt", {"local_read": 0}, BAD_PARAMETER, "must allow local reads"),
    ("mpt", {"log_page_size": 8}, BAD_PARAMETER, "log_page_size is 8"),
    ("mpt", {"length": 1 << 63}, BAD_PARAMETER, "outside their table"),
    ("mpt", {"status": 3, "fast_register": 1}, BAD_PARAMETER, "mtt_count"),
    ("mpt", {"region": 0, "tied_to_qp": 1}, BAD_PARAMETER, "must start free"),
    ("qp", {"local_qpn": 0}, BAD_PARAMETER, "local_qpn is 0"),
    ("qp", {"service": RAW}, BAD_PARAMETER, "service 7"),
    ("qp", {"send_cqn": CQ + 1}, BAD_RESOURCE, "CQ does not exist"),
    ("qp", {"has_srq": 1}, BAD_RESOURCE, "SRQ does not exist"),
    ("qp", {"log_sq_size": 15}, BAD_PARAMETER, "send queue's size"),
    ("qp", {"log_sq_stride": 1}, BAD_PARAMETER, "send stride is 32"),
    ("qp", {"log_rq_stride": 6}, BAD_PARAMETER, "receive stride is 1024"),
    ("qp", {"doorbell_record": PAGE + 2}, BAD_PARAMETER, "aligned to 4"),
])
def test_bad_contexts(hca, kind, changes, status, reason):
    context = getattr(hca, f"{kind}_context")(**changes)
    hca.refuses(status, reason, *CREATE[kind], context)


@pytest.mark.parametrize("kind", CREATE)
def test_an_entry_is_given_once(hca, kind):
    context = getattr(hca, f"{kind}_context")()
    hca.run(*CREATE[kind], context)
    assert hca.post(*CREATE[kind], context)["status"] in (BAD_OBJECT_STATE,
                                                          BAD_QP_STATE)
    hca.objects_to(CREATE[kind][0])


@pytest.mark.parametrize("number, status, reason", [
    (CQ - 1, BAD_RESOURCE, "first 128 entries of the CQC table are reserved"),
    (1024, BAD_INDEX, "has only 1024 entries"),
    (512, ICM_ERROR, "in the CQC table")])
def test_bad_numbers(hca, number, status, reason):
    hca.refuses(status, reason, "SW2HW_CQ", number, hca.cq_context())


@pytest.mark.parametrize("status, reason, name, number", [
    (BAD_OBJECT_STATE, "no such object", "HW2SW_MPT", MPT),
    (BAD_OBJECT_STATE, "no such object", "ARM_SRQ", SRQ),
    (BAD_OBJECT_STATE, "still use the CQ", "HW2SW_CQ", CQ),
    (BAD_OBJECT_STATE, "still use the EQ", "HW2SW_EQ", EQ),
    (BAD_OBJECT_STATE, "is in use", "CONF_SPECIAL_QP", QP),
    (BAD_QP_STATE, "not in the state", "RTR2RTS_QP", QP),
    (BAD_QP_STATE, "is in Reset", "2ERR_QP", QP + 1)])
def test_wrong_order(hca, status, reason, name, number):
    hca.run("RST2INIT_QP", QP, hca.qp_context())
    hca.refuses(status, reason, name, number, b"")


def test_icm_stays_while_an_object_lives_in_it(hca):
    page = TABLES["qpc"] + QP * 256
    hca.run("RST2INIT_QP", QP, hca.qp_context())
    assert hca.post("UNMAP_ICM", 1, value=page)["status"] == BAD_OBJECT_STATE
    hca.run("2RST_QP", QP, modifier=2)
    hca.run("UNMAP_ICM", 1, value=page)
    hca.refuses(ICM_ERROR, "QPC table", "RST2INIT_QP", QP, hca.qp_context())


@pytest.mark.parametrize("changes, reason", [
    ({"mtu": 0}, "the MTU is 0"),
    ({"log_max_message": 31}, "log_max_message is 31"),
    ({"log_reads_in": 3}, "log_reads_in is 3"),
    ({"optional": 1 << 30}, "unknown optional parameters"),
    ({"optional": 1 << 20}, "did not enable counters")])
def test_bad_transitions(hca, changes, reason):
    hca.run("RST2INIT_QP", QP, hca.qp_context())
    hca.refuses(BAD_PARAMETER, reason, "INIT2RTR_QP", QP,
                hca.rtr_context(**changes))


def test_an_optional_attribute_needs_its_mask_bit(hca):
    hca.connect_qp(qkey=1)
    for optional, expected in (0, 1), (1 << 5, 2):
        hca.run("RTS2RTS_QP", QP,
                pack("qpc", local_qpn=QP, qkey=2, optional=optional))
        assert hca.query("QUERY_QP", "qpc", QP)["qkey"] == expected


def test_a_change_that_an_error_overtook_is_no_violation(hca):
    assert hca.connect_qp().send(0, 0x1f)["syndrome"] == QP_OPERATION
    assert hca.post("RTS2SQD_QP", QP)["status"] == BAD_QP_STATE
    assert hca.violations() == []


def test_an_eq_interrupts_once_until_armed_again(cxemu):
    with powered_on(cxemu) as hca:
        _, vector = hca.connect_vectors(2)
        hca.open().create_eq(vector=1)
        for token in 7, 8:
            hca.post("NOP", event=1, token=token)
        assert [hca.event(index)["token"] for index in (0, 1)] == [7, 8]
        assert os.eventfd_read(vector) == 1
        hca.ring(0x800, struct.pack(">I", 1), uar=EQ // 4)
        assert not select.select([vector], [], [], 0)[0]
        hca.ring(0x800, struct.pack(">I", 1 << 31 | 1), uar=EQ // 4)
        assert os.eventfd_read(vector) == 1


def test_an_eq_that_overruns(hca):
    for _ in range(17):
        hca.post("NOP", event=1)
    assert [hca.event(index)["type"] for index in (14, 15)] == [0x0a, 0x0f]
    assert hca.query("QUERY_EQ", "eqc", EQ)["status"] == 9
    hca.objects_to("an EQ of 16 entries overran")


def test_the_kernel_must_blank_a_new_srq(hca):
    hca.run("SW2HW_SRQ", SRQ, hca.srq_context())
    hca.refuses(BAD_PARAMETER, "not marked with the invalid key",
                "RST2INIT_QP", QP,
                hca.qp_context(has_srq=1, srqn=SRQ, reserved_lkey=1))


@pytest.mark.parametrize("wide", [0, 1])
def test_data_moves_and_completes(cxemu, wide):
    with powered_on(cxemu) as hca:
        hca.open(cqe_64=wide, eqe_64=wide).create_eq().create_cq().connect_qp()
        hca.run("SW2HW_MPT", MPT, hca.mpt_context(remote_write=1))
        completion = copy(hca)
        assert (completion["opcode"], completion["qpn"]) == (WRITE, QP)
        assert hca.get(hca.region + 16, 16) == b"sixteen letters."
        assert hca.entry("cqe", hca.completions, 1) is None
        assert hca.violations() == []


def test_mtts_are_fetched_at_use(hca):
    context = hca.connect_qp().mpt_context(remote_write=1)
    hca.run("SW2HW_MPT", MPT, context)
    hca.put(hca.icm[TABLES["mtt"]] + unpack("mpt", context)["mtt_offset"],
            struct.pack(">Q", hca.region))
    assert copy(hca)["syndrome"] == PROTECTION
    hca.objects_to("not a present page")


@pytest.mark.parametrize("synced", [False, True])
def test_an_entry_edited_in_icm_counts_after_sync_tpt(hca, synced):
    hca.connect_qp().run("SW2HW_MPT", MPT, hca.mpt_context())
    hca.run("HW2SW_MPT", MPT, modifier=1)
    place = hca.icm[TABLES["dmpt"]] + 64 * MPT
    entry = unpack("mpt", hca.get(place, 64))
    assert (entry["status"], entry["start"]) == (0xf, hca.region)
    hca.put(place, pack("mpt", **entry | {"status": 0, "remote_write": 1}))
    if synced:
        hca.run("SYNC_TPT")
    assert copy(hca)["opcode"] == (WRITE if synced else ERROR)


def test_a_region_with_a_window_stays(hca):
    hca.connect_qp().run("SW2HW_MPT", MPT, hca.mpt_context(bind=1))
    hca.run("SW2HW_MPT", MPT + 1, pack("mpt", key=MPT + 1, pd=PD))
    assert hca.send(0, BIND, pack(
        "bind", key=KEY + 0x101, region=KEY, start=hca.region, length=64,
        rights__remote_read=1))["opcode"] == BIND
    assert hca.post("HW2SW_MPT", MPT)["status"] == WINDOWS_BOUND
    assert hca.violations() == []


@pytest.mark.parametrize("offset, length, remote_access, syndrome", [
    (0, PAGE, 1, 0), (0, PAGE + 1, 1, BIND_ERROR), (0, PAGE, 0, BIND_ERROR),
    (8, PAGE, 1, PROTECTION)])
def test_fast_registration(hca, offset, length, remote_access, syndrome):
    hca.connect_qp(fast_register=1).run("SW2HW_MPT", MPT, hca.mpt_context(
        status=3, fast_register=1, mtt_count=1, remote_access=remote_access))
    hca.region, pages = hca.allocate(), hca.allocate() + offset
    hca.put(pages, struct.pack(">Q", hca.region | 1))
    assert hca.send(0, FAST_REGISTER, pack(
        "fast_register", key=KEY + 1, page_list=pages, start=hca.region,
        length=length, log_page_size=12, rights__local_read=1,
        rights__local_write=1, rights__remote_write=1))["syndrome"] == syndrome
    if not syndrome:
        assert copy(hca, 1, KEY + 1)["opcode"] == WRITE
        assert hca.get(hca.region + 16, 16) == b"sixteen letters."
    assert bool(hca.violations()) == bool(offset)


def test_a_qp_answers_only_to_its_own_uar(hca):
    hca.connect_qp().write_wqe(0, NOP)
    hca.ring(0x14, struct.pack(">I", QP << 8), uar=UAR + 1)
    assert hca.query("QUERY_QP", "qpc", QP)["sq_counter"] == 0
    assert hca.status()["ignored_doorbells"] == 1
    blueflame = 1024 + UAR
    hca.ring(0x100, struct.pack(">II", NOP, QP << 8 | 1), uar=blueflame)
    assert hca.completion(0)["opcode"] == NOP


@pytest.mark.parametrize("kernel", [0, 1])
@pytest.mark.parametrize("service, opcode, segments, control, reason", [
    (0, 0x1f, [], {}, "opcode is not modelled"),
    (0, WRITE, [], {}, "too short"),
    (0, 0x10, [], {"size": 33}, "must fit 512 bytes"),
    (0, SEND, [], {"size": 2}, "still stamped"),
    (0, SEND, [pack("inline_data", is_inline=1, length=45), bytes(60)], {},
     "64-byte boundary"),
    (UD, SEND, [pack("datagram", pd=PD + 1, port=1)], {}, "another PD"),
    (UD, SEND, [pack("datagram", pd=PD, port=2)], {}, "another port"),
])
def test_a_malformed_wqe_is_a_violation_only_from_the_kernel(
        hca, kernel, service, opcode, segments, control, reason):
    hca.connect_qp(service=service, reserved_lkey=kernel)
    assert hca.send(0, opcode, *segments,
                    **control)["syndrome"] == QP_OPERATION
    assert [reason in line for line in hca.violations()] == [True] * kernel


@pytest.mark.parametrize("no_prefetch", [0, 1])
def test_the_headroom_must_be_stamped(hca, no_prefetch):
    hca.connect_qp(reserved_lkey=1, sq_no_prefetch=no_prefetch)
    hca.put(hca.queues + 2 * 128 + 64, bytes(4))
    assert hca.send(0, NOP)["opcode"] == NOP
    hca.run("NOP")
    assert ["no stamped headroom" in line
            for line in hca.violations()] == [True] * (not no_prefetch)


@pytest.mark.parametrize("word, harmless",
                         [(bytes(4), True), (b"used", False)])
def test_the_widest_stride_may_be_left_zero(hca, word, harmless):
    hca.connect_qp(reserved_lkey=1, log_sq_size=1, log_sq_stride=6)
    hca.put(hca.queues + 64, word)
    assert hca.send(0, NOP)["opcode"] == NOP
    hca.run("NOP")
    assert ["no stamped headroom" in line
            for line in hca.violations()] == [True] * (not harmless)


def test_arming_must_be_in_the_doorbell_record_too(hca):
    hca.ring(0x20, pack("cq_doorbell", cqn=CQ, command=2, sequence=1))
    hca.objects_to("not in its doorbell record")


def test_a_ring_said_to_be_filled_is_checked(hca):
    hca.refuses(BAD_PARAMETER, "has not filled the ring", "SW2HW_CQ", CQ + 1,
                hca.cq_context(), modifier=1)


def test_a_resize_marks_the_old_ring(hca):
    hca.connect_qp()
    for index in 0, 1:
        hca.send(index, NOP)
    ring, mtt = hca.buffer()
    assert [hca.post("MODIFY_CQ", CQ, pack(
        "cqc", log_size=log, mtt_offset=mtt))["status"]
        for log in (1, 2)] == [BAD_SIZE, 0]
    assert hca.completion(2)["opcode"] == RESIZE
    # Index 3 is next; 4 to 6 are in the second pass, whose entries have a 1.
    assert [hca.get(ring + 32 * slot + 31, 1)[0] >> 7
            for slot in range(4)] == [0, 0, 0, 1]
    assert hca.violations() == []


def group(mgid, **changes):
    return (pack("mcg", **{"mgid": mgid, "member_count": 1} | changes)
            + pack("mcg_member", qpn=QP))


def colliding_mgids(hca):
    return [mgid for mgid in range(0xff << 120, (0xff << 120) + 32)
            if hca.run("MGID_HASH", data=mgid.to_bytes(16, "big")) == 0]


def test_a_group_exists_while_its_chain_leads_to_it(hca):
    first, second, *_ = colliding_mgids(hca)
    for index, entry, groups in [(5, group(second), 0),
                                 (0, group(first, next=5), 2),
                                 (0, group(first), 1), (0, b"", 0)]:
        hca.run("WRITE_MCG", index, entry)
        assert hca.status()["objects"]["mcg"] == groups


@pytest.mark.parametrize("index, changes, reason", [
    (1, {}, "hashes to entry 0"), (5, {"next": 5}, "would loop"),
    (0, {"next": 1}, "the next entry is 1"),
    (0, {"member_count": 9}, "member_count is 9")])
def test_bad_groups(hca, index, changes, reason):
    hca.refuses(BAD_PARAMETER, reason, "WRITE_MCG", index,
                group(colliding_mgids(hca)[0], **changes))
