# SPDX-License-Identifier: GPL-2.0
"""The emulated mlx4 card's Ethernet steering and RoCE paths."""
import struct

import pytest

from lib.bare.mlx4 import (BAD_PARAMETER, BAD_RESOURCE, BAD_SYSTEM_STATE, CQ,
                           MPT, QP, RAW, pack, powered_on)

SEND, LSO, ERROR = 0x0a, 0x0e, 0x1e
GENERAL, MACS, VLANS, CLASSES, ADDRESSES = 0, 2, 3, 8, 0xd
OURS, OTHER, GROUP = 0x020000000001, 0x020000000002, 0x01005e000001
IPV4_GID = 0xffffc0000201
ROCE_PATH = dict(roce_mode=2, primary__link_type=1, primary__has_grh=1)
RECEIVER, KEY, BUFFER = QP + 1, MPT << 8, 2048


@pytest.fixture
def hca(cxemu):
    with powered_on(cxemu, name="cx3pro-eth") as hca:
        yield hca.open(unicast_steering=1).create_eq().create_cq()


def setting(kind, data):
    return {"number": kind << 8 | 1, "data": data, "modifier": 1}


def members(**fields):
    return (pack("mcg", protocol=1, member_count=1, **fields)
            + pack("mcg_member", qpn=RECEIVER))


def steer(hca, mac):
    mgid = 1 << 80 | (not mac >> 40 & 1) << 65 | mac
    bucket = hca.run("MGID_HASH", data=mgid.to_bytes(16, "big"), modifier=1)
    hca.run("WRITE_MCG", bucket, members(mgid=mgid))


def make_queues(hca, **receiver):
    hca.run("SW2HW_MPT", MPT, hca.mpt_context())
    hca.connect_qp(RECEIVER, service=RAW, primary__link_type=1, **receiver)
    hca.put(hca.queues + 2048, pack("data", address=hca.region + BUFFER,
                                    length=BUFFER, key=KEY))
    hca.put(hca.qp_record, struct.pack(">I", 1))
    hca.connect_qp(service=RAW, primary__link_type=1, log_rq_size=0)


def frame_to(mac):
    return (mac.to_bytes(6, "big") + OTHER.to_bytes(6, "big") + b"\x88\xb5"
            + bytes(range(50)))


def loop_back(hca, mac, **control):
    """Sends a frame to the port itself; returns the receive's CQE, or None."""
    hca.put(hca.region, frame_to(mac))
    hca.put(hca.queues, pack("frame_control", **dict(
        opcode=SEND, size=2, signal=3, no_icrc=1, force_loopback=1) | control)
        + pack("data", address=hca.region, length=64, key=KEY))
    hca.ring(0x14, struct.pack(">I", QP << 8))
    assert hca.completion(0)["is_send"]
    hca.query("QUERY_CQ", "cqc", CQ)
    return hca.entry("cqe", hca.completions, 1)


@pytest.mark.parametrize("steered, default, mac, arrives", [
    (OURS, None, OURS, True), (OURS, None, OTHER, False),
    (GROUP, None, GROUP, True), (OURS, None, GROUP, False),
    (OURS, 2, OTHER, True), (OURS, 2, GROUP, False),
    (OURS, 0, OTHER, False), (OURS, 0, GROUP, True)])
def test_steering(hca, steered, default, mac, arrives):
    make_queues(hca)
    steer(hca, steered)
    if default is not None:
        hca.run("WRITE_MCG", 1 << 16 | default, members(), modifier=1)
    assert bool(loop_back(hca, mac)) == arrives
    assert (hca.get(hca.region + BUFFER, 64) == frame_to(mac)) == arrives
    assert hca.violations() == []


@pytest.mark.parametrize("listed", [GROUP, GROUP + 1])
def test_the_multicast_filter_comes_before_steering(hca, listed):
    make_queues(hca)
    steer(hca, GROUP)
    hca.run("SET_MCAST_FLTR", 1, value=1 << 63 | listed)
    hca.run("SET_MCAST_FLTR", 1, modifier=2)
    assert bool(loop_back(hca, GROUP)) == (listed == GROUP)


@pytest.mark.parametrize("allowed, keep, length", [
    (100, 0, 64), (100, 1, 68), (101, 0, None)])
def test_tags_are_inserted_filtered_and_stripped(hca, allowed, keep, length):
    make_queues(hca, keep_vlan_tags=keep)
    steer(hca, OURS)
    hca.run("SET_VLAN_FLTR", 1, (1 << allowed).to_bytes(512, "big"))
    entry = loop_back(hca, OURS, insert_tag=1, tag=0x6000 | 100)
    assert (entry and (entry["tagged"], entry["tag"], entry["byte_count"])) \
        == (length and (1, 0x6000 | 100, length))


# The customary key and flow for verifying RSS, whose two hashes are below.
RSS_KEY = int("6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b4"
              "77cb2da38030f20c6a42b73bbeac01fa", 16)
TCP_HEADERS = frame_to(OURS)[:12] + struct.pack(
    ">HBxH4xBB2x8BHH8xB7x", 0x0800, 0x45, 40, 64, 6, 66, 9, 149, 187,
    161, 142, 100, 80, 2794, 1766, 0x50)


@pytest.mark.parametrize("ports, expected", [(0, 0x323e8fc2), (1, 0x51ccc178)])
def test_a_segmented_packet_is_spread_by_its_hash(hca, ports, expected):
    spreader = QP + 2
    rss = pack("rss", base_qpn=RECEIVER, toeplitz=1, ipv4=1, tcp_ipv4=ports,
               key=RSS_KEY).ljust(256, b"\0")
    context = hca.qp_context(spreader, service=RAW, primary__link_type=1,
                             rss=1, log_rq_size=0)
    hca.run("RST2INIT_QP", spreader,
            bytes(a | b for a, b in zip(context, rss)))
    hca.run("INIT2RTR_QP", spreader, hca.rtr_context(spreader))
    make_queues(hca)
    hca.run("WRITE_MCG", 1 << 16 | 2, pack("mcg", member_count=1)
            + pack("mcg_member", qpn=spreader), modifier=1)

    hca.put(hca.queues, pack("frame_control", opcode=LSO, size=6, no_icrc=1,
                             force_loopback=1)
            + pack("segmentation", mss=100, header_length=54)
            + TCP_HEADERS.ljust(60, b"\0")
            + pack("data", address=hca.region, length=250, key=KEY))
    hca.ring(0x14, struct.pack(">I", QP << 8))
    entry = hca.completion(0)
    assert (entry["qpn"], entry["immediate"]) == (RECEIVER, expected)
    assert (entry["byte_count"], entry["ip_ok"], entry["tcp"],
            entry["checksum"]) == (154, 1, 1, 0xffff)
    # Only one receive was posted for the three segments.
    assert hca.query("DUMP_ETH_STATS", "ethernet_stats",
                     1)["rx_no_buffer"] == 2


def test_a_frame_must_decline_the_icrc(hca):
    make_queues(hca)
    steer(hca, OURS)
    assert loop_back(hca, OURS, no_icrc=0) is None
    assert hca.completion(0)["opcode"] == ERROR


def test_a_steered_address_is_a_leak(hca):
    steer(hca, OURS)
    hca.run("CLOSE_HCA")
    hca.objects_to("leak: 1 steered MAC addresses")


@pytest.mark.parametrize("kind, data, reason", [
    (GENERAL, pack("set_port_general", set_mtu=1, mtu=9927), "MTU is 9927"),
    (GENERAL, pack("set_port_general", send_pause=1, send_pfc=8), "exclude"),
    (VLANS, pack("vlan_entry", valid=1, id=100), "entries 0 and 1"),
    (CLASSES, b"\x08", "a traffic class is 8"),
    (ADDRESSES, pack("roce_entry", gid=IPV4_GID, version=2, is_ipv6=1),
     "not that of its address"),
    (0xb, b"", "setting 0xb is not modelled")])
def test_bad_settings(hca, kind, data, reason):
    hca.refuses(BAD_PARAMETER, reason, "SET_PORT", **setting(kind, data))


def prepare_roce(hca, macs, udp_port=4791):
    """Leaves the QP in Init."""
    hca.run("CONFIG_DEV", data=pack("config_dev", update_flags=8,
                                    roce_v2_udp_port=udp_port))
    for kind, data in [
            (GENERAL, pack("set_port_general", set_roce_mode=1, roce_mode=2)),
            (MACS, b"".join(pack("mac_entry", valid=1, mac=mac)
                            for mac in macs)),
            (ADDRESSES, pack("roce_entry", gid=IPV4_GID, version=2))]:
        hca.run("SET_PORT", **setting(kind, data))
    hca.run("RST2INIT_QP", QP, hca.qp_context())


@pytest.mark.parametrize("changes, udp_port, status, reason", [
    ({}, 4791, 0, None),
    ({}, 0, BAD_SYSTEM_STATE, "needs its UDP port"),
    ({"roce_mode": 0}, 4791, BAD_PARAMETER, "not that of the GID"),
    ({"primary__link_type": 0}, 4791, BAD_PARAMETER, "link type"),
    ({"primary__has_grh": 0}, 4791, BAD_PARAMETER, "needs a GRH"),
    ({"primary__path_bits": 1}, 4791, BAD_RESOURCE, "MAC entry is empty"),
    ({"primary__tagged": 1}, 4791, BAD_RESOURCE, "VLAN entry is empty")])
def test_roce_paths(hca, changes, udp_port, status, reason):
    prepare_roce(hca, [OURS], udp_port)
    assert hca.post("INIT2RTR_QP", QP,
                    hca.rtr_context(**ROCE_PATH | changes))["status"] == status
    assert [reason in line for line in hca.violations()] == [True] * bool(
        reason)


@pytest.mark.parametrize("able, macs, destination, loops", [
    (1, [OURS, OTHER], OTHER, True), (1, [OURS], OTHER, False),
    (0, [OURS, OTHER], OTHER, False), (0, [OURS], OURS, True)])
def test_roce_to_an_own_mac(cxemu, able, macs, destination, loops):
    with powered_on(cxemu, f"caps.unicast_loopback={able}",
                    name="cx3pro-eth") as hca:
        hca.open().create_eq().create_cq()
        prepare_roce(hca, macs)
        hca.run("INIT_PORT", 1)
        hca.run("INIT2RTR_QP", QP,
                hca.rtr_context(**ROCE_PATH, primary__dmac=destination))
        hca.run("RTR2RTS_QP", QP, pack("qpc", local_qpn=QP))
        hca.write_wqe(0, SEND)
        hca.ring(0x14, struct.pack(">I", QP << 8))
        hca.query("QUERY_CQ", "cqc", CQ)
        assert hca.emulator.ports()[0]["sent_packets"] == (not loops)


def with_vport(context, **rules):
    return bytes(a | b for a, b in zip(context, pack("vport", **rules)))


@pytest.mark.parametrize("rules, arrives", [
    ({}, True), ({"rx_block_tagged": 1, "tx_block_tagged": 1}, True),
    ({"rx_block_untagged": 1}, False), ({"tx_block_untagged": 1}, False)])
def test_a_context_can_block_roce(hca, rules, arrives):
    prepare_roce(hca, [OURS])
    hca.run("INIT_PORT", 1)
    hca.run("INIT2RTR_QP", QP, with_vport(hca.rtr_context(
        **ROCE_PATH, primary__dmac=OURS, primary__dgid=IPV4_GID), **rules))
    hca.run("RTR2RTS_QP", QP, pack("qpc", local_qpn=QP))
    hca.put(hca.qp_record, struct.pack(">I", 1))
    hca.write_wqe(0, SEND)
    hca.ring(0x14, struct.pack(">I", QP << 8))
    hca.query("QUERY_CQ", "cqc", CQ)
    assert hca.query("QUERY_QP", "qpc", QP)["receive_psn"] == arrives


@pytest.mark.parametrize("named, arrives, leaves", [
    (OURS, True, False), (0, False, True), (GROUP, True, True)])
def test_between_functions_the_control_segment_decides(cxemu, named, arrives,
                                                       leaves):
    with powered_on(cxemu, name="cx3pro-eth", vfs=1) as hca:
        make_queues(hca.open(unicast_steering=1).create_eq().create_cq())
        hca.run("SET_PORT", **setting(MACS, pack("mac_entry", valid=1,
                                                 mac=OURS)))
        steer(hca, named or OURS)
        hca.put(hca.region, frame_to(named or OURS))
        hca.put(hca.queues, pack(
            "frame_control", opcode=SEND, size=2, no_icrc=1,
            dmac_high=named >> 32, dmac_low=named & 0xffffffff)
            + pack("data", address=hca.region, length=64, key=KEY))
        hca.ring(0x14, struct.pack(">I", QP << 8))
        hca.query("QUERY_CQ", "cqc", CQ)
        assert hca.query("QUERY_CQ", "cqc", CQ)["producer"] == arrives
        assert hca.emulator.ports()[0]["sent_packets"] == leaves


def test_a_refusal_on_request_is_no_violation(hca):
    hca.emulator.control("fault refuse=SET_PORT")
    assert [hca.post("SET_PORT", **setting(MACS, b""))["status"]
            for _ in range(2)] == [0x08, 0]
    assert hca.violations() == []
