# SPDX-License-Identifier: GPL-2.0
"""What mlx5 firmware demands of queues, keys and work requests."""
import struct

import pytest

from lib.bare.mlx5 import PAGE, addresses
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.mlx5_bench import (BIND_ERROR, LSO, NOP, QP_OPERATION_ERROR,
                                 RESERVED_KEY, SEND, STRONG_FENCE, Bench)
from lib.bare.standalone import ACCESS, NO_REPLY, WRITE

UD, QP1, UMR_QP = 2, 8, 12


@pytest.mark.parametrize("changes, status, reason", [
    ({"log_cq_size": 23}, 0x03, "log_cq_size is 23, outside 0 to 22"),
    ({"log_cq_size": 7}, 0x50, "the input has 280 bytes and needs 288"),
    ({"c_eqn_or_apu_element": 0x40}, 0x05, "no eq 0x40"),
    ({"uar_page": 0x99}, 0x05, "no uar 0x99"),
    ({"dbr_addr": PAGE + 4}, 0x03, "doorbell record"),
    ({"tail": addresses([PAGE + 64])}, 0x03, "not aligned to 4096"),
    ({"tail": addresses([1 << 40])}, 0x03, "out of reach"),
])
def test_bad_cq(function, changes, status, reason):
    bench = Bench(function)
    bench.hca.refuses("CREATE_CQ", status, reason,
                      **bench.cq_fields(**changes))


@pytest.mark.parametrize("changes, status, reason", [
    ({"st": 6}, 0x03, "unknown service type 0x6"),
    ({"pd": 7}, 0x05, "no pd 0x7"),
    ({"cqn_rcv": 7}, 0x05, "no cq 0x7"),
    ({"rq_type": 1}, 0x05, "no srq 0"),
    ({"log_sq_size": 11}, 0x03, "log_sq_size is 11, outside 0 to 10"),
    ({"log_rq_stride": 6}, 0x03, "stride is 1024, outside 0 to 512"),
    ({"cs_res": 2}, 0x03, "which its CQ cannot hold"),
    ({"cd_master": 1}, 0x03, "does not offer cd"),
])
def test_bad_qp(function, changes, status, reason):
    bench = Bench(function, "caps.log_max_qp_sz=10")
    bench.hca.refuses("CREATE_QP", status, reason,
                      **bench.qp_fields(**changes))


@pytest.mark.parametrize("changes, reason", [
    ({"len": 2 * PAGE + 1}, "2 pages of 2^12 bytes cannot hold 8193"),
    ({"len": 2 * PAGE, "start_addr": 1}, "cannot hold"),
    ({"len": 1, "log_page_size": 11}, "cannot hold"),
    ({"len": 1, "log_page_size": 14}, "not aligned to its size"),
    ({"relaxed_ordering_write": 1}, "does not offer relaxed_ordering_write"),
])
def test_bad_key(function, changes, reason):
    bench = Bench(function)
    bench.hca.refuses("CREATE_MKEY", 0x03, reason, **bench.key_fields(
        translations_octword_actual_size=1, tail=addresses([PAGE, 2 * PAGE]),
        **changes))


def test_srq_command_follows_the_issi(function):
    bench = Bench(function, "caps.xrc=0")
    bench.hca.refuses("CREATE_SRQ", 0x02, "belongs to ISSI 0", pd=bench.pd)


@pytest.mark.parametrize("name, field, kind", [
    ("DEALLOC_PD", "pd", "pd"), ("DESTROY_CQ", "cqn", "cq"),
    ("DESTROY_EQ", "eq_number", "eq")])
def test_used_object_stays(function, name, field, kind):
    bench = Bench(function).make_qp(0)
    bench.hca.refuses(name, 0x09, "still has", **{field: getattr(bench, kind)})


@pytest.mark.parametrize("uid, status", [(0, 0x09), (0xffff, 0)])
def test_only_a_shared_counter_set_goes_under_its_qp(function, uid, status):
    bench = Bench(function).make_qp(0)
    hca, ((name, fields), *later) = bench.hca, bench.steps()
    chosen = {"counter_set_id": hca.create("ALLOC_Q_COUNTER", uid=uid)}
    hca.run(name, **fields, **chosen)
    assert hca.attempt("DEALLOC_Q_COUNTER", **chosen)["status"] == status
    for name, fields in later:
        hca.run(name, **fields)
    assert len(hca.violations()) == bool(status)


def test_group_member_stays(function):
    bench = Bench(function).make_qp(st=UD)
    bench.hca.run("ATTACH_TO_MCG", qpn=bench.qp, multicast_gid=0xff << 120)
    bench.hca.refuses("DESTROY_QP", 0x09, "1 multicast groups", qpn=bench.qp)


def test_full_table_is_no_violation(function):
    hca = function("caps.log_max_pd=1").boot().initialise()
    assert [hca.attempt("ALLOC_PD")["status"] for _ in range(3)] == [0, 0, 8]
    assert hca.violations() == []


@pytest.mark.parametrize("done, step, changes, status, reason", [
    (0, 1, {}, 0x10, "is in Reset, not Init"),
    (3, 2, {}, 0x10, "is in RTS, not RTR"),
    (0, 0, {"vhca_port_num": 2}, 0x03, "no port 2"),
    (0, 0, {"pkey_index": 128}, 0x03, "pkey_index is 128"),
    (0, 0, {"counter_set_id": 9}, 0x05, "no counter_set 0x9"),
    (0, 0, {"rae": 1}, 0x03, "atomic_mode is 0"),
    (1, 1, {"mtu": 0}, 0x03, "mtu is 0"),
    (1, 1, {"log_rra_max": 5}, 0x03, "log_rra_max is 5"),
    (1, 1, {"grh": 1, "src_addr_index": 8}, 0x03, "src_addr_index is 8"),
    (1, 1, {"opt_param_mask": 1 << 5}, 0x03, "opt_param_mask has 0x20"),
])
def test_bad_step(function, done, step, changes, status, reason):
    bench = Bench(function).make_qp(done)
    name, fields = bench.steps()[step]
    bench.hca.refuses(name, status, reason, **{**fields, **changes})


def test_field_counts_only_at_its_step(function):
    bench = Bench(function).make_qp(2)
    bench.hca.run("RTR2RTS_QP", qpn=bench.qp, retry_count=5, rlid=9, rwe=1)
    qp = bench.hca.run("QUERY_QP", qpn=bench.qp)
    assert (qp["state"], qp["retry_count"], qp["rlid"], qp["rwe"]) == (
        3, 5, 1, 0)


def test_one_qp1_a_port(function):
    bench = Bench(function).make_qp(1, st=QP1).make_qp(0, st=QP1)
    name, fields = bench.steps()[0]
    bench.hca.refuses(name, 0x09, "already has a QP1", **fields)


def test_virtual_function_requires_a_grh(function):
    bench = Bench(function, name="cx6-ib-vf").make_qp(1)
    name, fields = bench.steps()[1]
    bench.hca.refuses(name, 0x03, "requires a GRH", **fields)


@pytest.mark.parametrize("kernel", [False, True])
def test_doorbell_rings_only_its_own_queues(function, kernel):
    bench = Bench(function).make_qp()
    other = bench.kernel_uar if kernel else bench.hca.create("ALLOC_UAR")
    bench.ring(bench.write_wqe(NOP).ljust(64, b"\0"), other)
    bench.hca.run("NOP")
    assert bench.entry(0)[63] == 0xf1
    assert bench.hca.status()["ignored_doorbells"] == 1
    assert len(bench.hca.violations()) == kernel


def test_blueflame_copy_is_what_runs(function):
    bench = Bench(function).make_qp()
    card, register = bench.hca.card, bench.uar * PAGE + 0x800
    for index in range(6):
        # Only the copy asks for a completion.
        copy = bytearray(bench.write_wqe(NOP, signaled=False).ljust(64, b"\0"))
        copy[11] = 0x08
        # The card gives up on pieces that come slowly, so all go at once.
        card.socket.sendall(b"".join(
            card.message(WRITE, ACCESS.pack(register + at, 0, 8)
                         + copy[at:at + 8], NO_REPLY)
            for at in range(0, len(copy), 8)))
        assert bench.syndrome(index) == 0
        assert struct.unpack(">60xH2x", bench.entry(index)) == (index,)


@pytest.mark.parametrize("user_index, shown", [(77, 77), (0xffffff, 0)])
def test_short_message_is_scattered_to_the_cqe(function, user_index, shown):
    bench = Bench(function).make_qp(cs_res=1, user_index=user_index, rlky=1)
    bench.hca.put(bench.buffer,
                  struct.pack(">IIQ", 64, RESERVED_KEY, bench.hca.allocate()))
    bench.hca.put(bench.record, struct.pack(">I", 1))
    bench.post(SEND, struct.pack(">I12s", 1 << 31 | 5, b"hello"))
    entry = bench.completion()
    assert struct.unpack(">5s27xI8xI15xB", entry) == (b"hello", shown, 5, 0x24)


def test_cq_event_needs_the_next_sequence_number(function):
    bench = Bench(function).make_qp()
    events = []
    for index, sequence in enumerate([0, 0, 1]):
        bench.hca.write(bench.uar * PAGE + 0x20,
                        (sequence << 28 | index) << 32 | bench.cq, 8)
        bench.post(NOP)
        bench.completion(index)
        eq = bench.hca.run("QUERY_EQ", eq_number=bench.eq)
        events.append(eq["producer_counter"])
    assert events == [1, 1, 2]


@pytest.mark.parametrize("kernel", [0, 1])
def test_bad_wqe_is_a_violation_from_the_kernel(function, kernel):
    bench = Bench(function).make_qp(rlky=kernel)
    bench.post(LSO)
    assert bench.syndrome() == QP_OPERATION_ERROR
    assert len(bench.hca.violations()) == kernel


def test_umr_registers(function):
    bench = Bench(function).make_qp(fre=1)
    index = bench.register()
    assert bench.syndrome() == 0
    key = bench.hca.run("QUERY_MKEY", mkey_index=index)
    assert (key["free"], key["len"], key["lw"]) == (0, PAGE, 0)
    assert bench.hca.violations() == []


@pytest.mark.parametrize("setting, changes, reason", [
    ("umr_modify_entity_size_disabled=1", {}, "entity_size_disabled"),
    ("umr_modify_atomic_disabled=1", {"mask": 1 << 21}, "atomic_disabled"),
    ("umr_fence=0", {}, "fence that umr_fence asks for"),
    ("umr_fence=1", {"fence": 0}, "fence that umr_fence asks for"),
    ("umr_fence=1", {"mask": 1 << 25}, "relaxed_ordering_write_umr"),
    ("umr_fence=1", {"mask": 1 << 7}, "only a UMR QP"),
    ("umr_fence=1", {"mask": 1 << 60}, "unknown bits"),
    ("umr_fence=1", {"octowords": 2}, "units of 64 bytes"),
    ("umr_fence=1", {"octowords": 8}, "more translations than"),
    ("umr_fence=1", {"length": 8 * PAGE + 1}, "too few translations"),
    ("umr_fence=1", {"pointer": PAGE + 64}, "aligned to 2 KiB"),
])
def test_bad_umr(function, setting, changes, reason):
    bench = Bench(function, f"caps.{setting}").make_qp(fre=1, rlky=1)
    bench.register(**changes)
    assert bench.syndrome() in (BIND_ERROR, QP_OPERATION_ERROR)
    bench.hca.objects_to(reason)


def test_work_after_a_registration_needs_a_fence(function):
    bench = Bench(function, "caps.umr_fence=0").make_qp(fre=1)
    bench.register(STRONG_FENCE)
    bench.post(SEND)
    assert (bench.syndrome(0), bench.syndrome(1)) == (0, QP_OPERATION_ERROR)
    bench.hca.objects_to("follows a registration without the small fence")


@pytest.mark.parametrize("qp, foreign, key, syndrome", [
    ({}, False, {}, BIND_ERROR),
    ({"fre": 1}, False, {"umr_en": 0}, BIND_ERROR),
    ({"fre": 1}, False, {"free": 0}, BIND_ERROR),
    ({"fre": 1}, True, {}, BIND_ERROR),
    ({"fre": 1, "st": UMR_QP}, True, {}, 0),
])
def test_who_may_change_a_key(function, qp, foreign, key, syndrome):
    bench = Bench(function).make_qp(**qp)
    pd = bench.hca.create("ALLOC_PD") if foreign else bench.pd
    bench.register(pd=pd, **key)
    assert (bench.syndrome(), bench.hca.violations()) == (syndrome, [])
