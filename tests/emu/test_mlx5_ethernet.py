# SPDX-License-Identifier: GPL-2.0
"""What mlx5 firmware demands of an Ethernet driver."""
import socket
import struct
import tempfile

import pytest

from lib.bare.mlx5 import PAGE, addresses
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.mlx5_bench import QP_OPERATION_ERROR, RESERVED_KEY, SEND, Bench

OWN, OTHER = 0x0002c9e00001, 0x020000000007
GROUP, BROADCAST = 0x333300000001, 0xffffffffffff
FORWARD, TO_TABLE, TO_TIR = 4, 1, 2
SENT, RECEIVED = 0, 2


def frame(destination, tag=None):
    return (destination.to_bytes(6, "big") + bytes.fromhex("020000000009") +
            (b"" if tag is None else struct.pack(">HH", 0x8100, tag)) +
            b"\x88\xb5" + bytes(range(50)))


class Nic(Bench):
    """A function with one RQ that gets every frame, and the wire's far end."""

    def __init__(self, function, wire, name, *settings):
        with tempfile.TemporaryDirectory(prefix="cxemu-") as folder:
            super().__init__(function, *settings, name=name,
                             options=["--nic-socket", f"{folder}/wire"])
            wire.connect(f"{folder}/wire")
        self.wire, self.receive_ring = wire, 0
        self.domain = self.hca.create("ALLOC_TRANSPORT_DOMAIN")
        self.rq = self.make_rq()
        self.tir = self.hca.create("CREATE_TIR", inline_rqn=self.rq,
                                   transport_domain=self.domain)
        self.table = self.hca.create("CREATE_FLOW_TABLE", level=5, log_size=4)
        self.group = self.hca.create("CREATE_FLOW_GROUP", table_id=self.table,
                                     end_flow_index=3)
        self.hca.run("SET_FLOW_TABLE_ENTRY", **self.entry_fields())
        self.hca.run("SET_FLOW_TABLE_ROOT", table_id=self.table)

    def queue_fields(self, buffer, record, log_stride):
        return {"wq_type": 1, "pd": self.pd, "cqn": self.cq, "rlky": 1,
                "uar_page": self.uar, "dbr_addr": record, "log_wq_sz": 4,
                "log_wq_stride": log_stride, "tail": addresses([buffer])}

    def make_rq(self):
        ring, record = self.hca.allocate(), self.hca.allocate()
        self.hca.put(ring, 16 * struct.pack(">IIQ", PAGE, RESERVED_KEY,
                                            self.hca.allocate()))
        self.hca.put(record, struct.pack(">I", 16))
        rq = self.hca.create("CREATE_RQ", **self.queue_fields(ring, record, 4))
        self.hca.run("MODIFY_RQ", rqn=rq, ctx__state=1)
        return rq

    def sq_fields(self, inline_mode):
        tis = self.hca.create("CREATE_TIS", transport_domain=self.domain)
        return {**self.queue_fields(self.buffer, self.record, 6),
                "tis_lst_sz": 1, "tis_num_0": tis,
                "min_wqe_inline_mode": inline_mode}

    def entry_fields(self, to=None, **changes):
        kind, number = to or (TO_TIR, self.tir)
        return {"table_id": self.table, "group_id": self.group,
                "action": FORWARD, "destination_list_size": 1,
                "tail": struct.pack(">I4x", kind << 24 | number), **changes}

    def inject(self, data):
        self.wire.sendall(struct.pack(">I", len(data)) + data)

    def gets(self, destination):
        """A longer broadcast follows, so that there is something to await."""
        self.inject(frame(destination))
        self.inject(frame(BROADCAST) + b"!")
        return self.completion()[47] == len(frame(destination))

    def send(self, data, inline, inline_mode):
        self.qp = self.hca.create("CREATE_SQ", **self.sq_fields(inline_mode))
        self.hca.run("MODIFY_SQ", sqn=self.qp, ctx__state=1)
        rest = self.hca.allocate()
        self.hca.put(rest, data[inline:])
        segment = struct.pack(">12xH", inline) + data[:inline]
        self.post(SEND, segment + bytes(-len(segment) % 16) +
                  struct.pack(">IIQ", len(data) - inline, RESERVED_KEY, rest))


@pytest.fixture
def nic(function):
    with socket.socket(socket.AF_UNIX) as wire:
        wire.settimeout(30)
        yield lambda name="cx4lx-eth", *settings: Nic(function, wire, name,
                                                      *settings)


@pytest.mark.parametrize("name, destination, arrives", [
    ("cx4lx-eth", OWN, False), ("cx4lx-eth", GROUP, True),
    ("cx5-vf", OWN, True), ("cx5-vf", OTHER, False), ("cx5-vf", GROUP, False)])
def test_what_arrives_unasked(nic, name, destination, arrives):
    assert nic(name).gets(destination) == arrives


def test_l2_table_admits_and_must_be_emptied(nic):
    card = nic()
    card.hca.run("SET_L2_TABLE_ENTRY", table_index=3, mac_address=OTHER)
    assert card.gets(OTHER)
    card.hca.run("TEARDOWN_HCA")
    assert "leak: 1 L2 table entries" in card.hca.violations()


@pytest.mark.parametrize("kind, destination", [(0, OTHER), (1, GROUP)])
def test_vport_list_admits(nic, kind, destination):
    card = nic("cx5-vf")
    card.hca.run("MODIFY_NIC_VPORT_CONTEXT", addresses_list=1,
                 allowed_list_type=kind, allowed_list_size=1,
                 tail=addresses([destination]))
    assert card.gets(destination)


@pytest.mark.parametrize("keep", [0, 1])
def test_tag_is_stripped_unless_kept(nic, keep):
    card = nic()
    card.hca.run("MODIFY_RQ", rqn=card.rq, rq_state=1, ctx__state=1,
                 modify_bitmask=2, vsd=keep)
    card.inject(frame(BROADCAST, tag=0x6064))
    assert struct.unpack_from(">BH12xI", card.completion(), 29) == (
        (0, 0, 68) if keep else (1, 0x6064, 64))


@pytest.mark.parametrize("name, inline", [("cx4lx-eth", 18), ("cx5-vf", 0)])
def test_frame_is_sent(nic, name, inline):
    card, data = nic(name), frame(OTHER, tag=7)
    card.send(data, inline, inline_mode=int(bool(inline)))
    assert card.wire.recv(4 + len(data), socket.MSG_WAITALL)[4:] == data


@pytest.mark.parametrize("own_domain, allowed, disabled, loops", [
    (False, 0, 0, True), (False, 0, 1, False),
    (True, 0, 0, False), (True, 1, 0, False), (True, 2, 0, True)])
def test_multicast_loops_back(nic, own_domain, allowed, disabled, loops):
    card = nic()
    card.hca.run("MODIFY_TIR", tirn=card.tir, self_lb_en=1,
                 self_lb_block=allowed)
    card.hca.run("MODIFY_NIC_VPORT_CONTEXT", disable_mc_local_lb=1,
                 nic_vport_context__disable_mc_local_lb=disabled)
    if not own_domain:
        card.domain = card.hca.create("ALLOC_TRANSPORT_DOMAIN")
    card.send(frame(GROUP), 18, inline_mode=1)
    # The copy is received before the send completes.
    assert card.completion()[63] >> 4 == (RECEIVED if loops else SENT)


@pytest.mark.parametrize("tag, inline, needed", [(None, 0, 14), (7, 14, 18)])
@pytest.mark.parametrize("sq_mode", [0, 1])
def test_header_must_be_inline(nic, tag, inline, needed, sq_mode):
    card = nic()
    card.send(frame(OTHER, tag), inline, inline_mode=sq_mode)
    assert card.syndrome() == QP_OPERATION_ERROR
    card.hca.objects_to(f"{inline} bytes inline and needs {needed}")


@pytest.mark.parametrize("changes, status, reason", [
    ({}, 0x09, "entry 0 is already set"),
    ({"flow_index": 4}, 0x03, "flow_index is 4, outside 0 to 3"),
    ({"flow_index": 1, "ethertype": 0x800}, 0x03, "outside its group's mask"),
    ({"flow_index": 1, "to": (TO_TIR, 9)}, 0x05, "no destination 0x9"),
    ({"flow_index": 1, "to": (TO_TABLE, 0x40000)}, 0x03, "level 5 cannot"),
])
def test_bad_flow_entry(nic, changes, status, reason):
    card = nic()
    card.hca.refuses("SET_FLOW_TABLE_ENTRY", status, reason,
                     **card.entry_fields(**changes))


@pytest.mark.parametrize("offered", [0, 1])
def test_an_entry_with_both_a_tir_and_a_table(nic, offered):
    card = nic("cx6dx-eth",
               f"caps.flow_table.nic_rx_multi_path_tirs={offered}")
    later = card.hca.create("CREATE_FLOW_TABLE", level=6, log_size=4)
    fields = card.entry_fields(flow_index=1, destination_list_size=2)
    fields["tail"] += card.entry_fields((TO_TABLE, later))["tail"]
    if offered:
        card.hca.run("SET_FLOW_TABLE_ENTRY", **fields)
    else:
        card.hca.refuses("SET_FLOW_TABLE_ENTRY", 0x03,
                         "does not offer nic_rx_multi_path_tirs", **fields)


@pytest.mark.parametrize("name, field, kind", [
    ("DESTROY_RQ", "rqn", "rq"), ("DESTROY_TIR", "tirn", "tir"),
    ("DESTROY_FLOW_TABLE", "table_id", "table")])
def test_steering_keeps_what_it_uses(nic, name, field, kind):
    card = nic()
    card.hca.refuses(name, 0x09, "still has", **{field: getattr(card, kind)})


def test_roce_path_needs_roce_and_an_address(function):
    bench = Bench(function, name="cx6dx-eth").make_qp(1)
    hca, (name, fields) = bench.hca, bench.steps()[1]
    assert hca.attempt(name, **fields)["status"] == 0x04
    hca.run("MODIFY_NIC_VPORT_CONTEXT", field_select__roce_en=1,
            nic_vport_context__roce_en=1)
    assert hca.attempt(name, **fields)["status"] == 0x03
    hca.run("SET_ROCE_ADDRESS", source_l3_address=0xffff_c0000201,
            roce_version=2)
    hca.run(name, **fields)
    hca.objects_to("RoCE is not enabled")


@pytest.mark.parametrize("name, listed, in_l2_table, loops", [
    ("cx6dx-eth", 1, 1, True), ("cx6dx-eth", 1, 0, False),
    ("cx6dx-eth", 0, 1, False), ("cx5-vf", 1, 0, True),
    ("cx5-vf", 0, 0, False)])
def test_roce_to_another_own_mac(function, name, listed, in_l2_table, loops):
    bench = Bench(function, name=name).make_qp(1)
    hca = bench.hca
    hca.run("MODIFY_NIC_VPORT_CONTEXT", field_select__roce_en=1,
            nic_vport_context__roce_en=1, addresses_list=1,
            allowed_list_size=listed, tail=addresses([OTHER]))
    if in_l2_table:
        hca.run("SET_L2_TABLE_ENTRY", mac_address=OTHER)
    hca.run("SET_ROCE_ADDRESS", source_l3_address=0xffff_c0000201,
            roce_version=2, source_mac_31_0=1)
    for step, fields in bench.steps()[1:]:
        hca.run(step, **fields, primary_address_path__rmac_47_32=OTHER >> 32,
                primary_address_path__rmac_31_0=OTHER & 0xffffffff)
    bench.post(SEND)
    hca.run("2ERR_QP", qpn=bench.qp)
    assert hca.emulator.ports()[0]["sent_packets"] == (not loops)


def test_roce_address_names_its_family(function):
    function(name="cx6dx-eth").boot().initialise().refuses(
        "SET_ROCE_ADDRESS", 0x03, "roce_l3_type is 0",
        source_l3_address=0xfe80 << 112 | 1, roce_version=2)
