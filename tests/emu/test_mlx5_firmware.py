# SPDX-License-Identifier: GPL-2.0
"""What mlx5 firmware demands of bring-up, commands, pages and interrupts."""
import json
import os
import struct

import pytest

from lib.bare.mlx5 import (COMMAND_EVENT, DOORBELL, INITIALIZING, PAGE,
                           PAGE_EVENT, QUEUE_LOW, Fields, Request, addresses,
                           layout)
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.standalone import card, refusal, run

# The general page of a ConnectX-4 Lx with firmware 14.12.1220, from the Snabb
# project's trace-mlx5_core.txt.gz, and what the profile's later firmware adds.
TRACED_PAGE = {
    0x10: 0x0f0f000e, 0x14: 0x00170000, 0x18: 0x00160018, 0x1c: 0x16180008,
    0x20: 0x04401010, 0x24: 0x00040004, 0x28: 0x00040004, 0x2c: 0xe0000000,
    0x30: 0x40ff0000, 0x34: 0xc7100101, 0x38: 0x1e000000, 0x3c: 0x00010001,
    0x40: 0xc0060c0e, 0x44: 0xe2fa030f, 0x48: 0x0005000c, 0x4c: 0xa0090000,
    0x50: 0x00000400, 0x54: 0x00000200, 0x58: 0x00000100, 0x5c: 0x00000030,
    0x60: 0x00000015, 0x64: 0x10180018, 0x6c: 0x17171717, 0x70: 0x97100900,
    0x74: 0x09040606, 0x78: 0x0000000f, 0x7c: 0x800c0e0a, 0x90: 0x10000000,
    0x98: 0x00000113, 0xb4: 0x00000001, 0xb8: 0x00080010,
}
GATEWAY = 0xc0


def test_profile_has_the_traced_page(cxemu):
    traced = Fields("cmd_hca_cap")
    for offset, dword in TRACED_PAGE.items():
        struct.pack_into(">I", traced.data, offset, dword)
    pages = json.loads(run(cxemu, *card("cx4lx-eth"), "--pages").stdout)
    ours = Fields("cmd_hca_cap", bytes.fromhex(pages["general"]))
    changed = {name for name in traced.places if "reserved" not in name
               and traced[name] and traced[name] != ours[name]}
    assert changed == {"max_qp_mcg", "device_frequency_mhz"}


@pytest.mark.parametrize("value", ["32", "-1", "x", "1/", "1/2/3", "14/32"])
def test_capability_must_fit_its_field(cxemu, value):
    line = refusal(cxemu, *card("cx5-ib", f"caps.log_max_qp={value}"),
                   "--pages")
    assert "log_max_qp" in line and "0 to 31" in line


@pytest.mark.parametrize("field, value", [
    ("num_ports", 0), ("num_ports", 200), ("num_ports", 255),
    ("log_max_qp_sz", 40), ("log_max_cq_sz", 255), ("max_wqe_sz_sq", 0),
    ("pkey_table_size", 9), ("gid_table_size", 0xffff), ("uar_sz", 63),
    ("log_max_mkey", 63), ("log_uar_page_sz", 999), ("port_type", 3)])
def test_bad_firmware_is_reported_as_given(function, field, value):
    hca = function(f"caps.{field}={value}").boot().initialise()
    assert hca.caps()[field] == hca.caps(current=False)[field] == value
    hca.attempt("ALLOC_UAR")
    assert hca.violations() == []


def test_negative_page_count_is_reported_as_given(function):
    hca = function("firmware.boot_pages=0xfffffff0")
    hca.run("ENABLE_HCA")
    assert hca.run("QUERY_PAGES", op_mod=1)["num_pages"] == 0xfffffff0


def test_mask_hides_features_and_keeps_duties(function):
    caps = function(name="cx6dx-eth").boot().caps()
    assert (caps["dct"], caps["cd"], caps["lag_master"]) == (1, 0, 0)
    assert (caps["umr_fence"], caps["eswitch_manager"]) == (1, 1)


@pytest.mark.parametrize("issi", [0, 1])
def test_issi_0_hides_the_newer_objects(function, issi):
    caps = function().boot(issi).caps()
    assert (caps["cqe_version"], caps["log_max_sq"]) == (issi, 23 * issi)


def test_whole_life_leaves_nothing(function):
    hca = function().boot().initialise()
    hca.run("TEARDOWN_HCA")
    assert [hca.take_pages(10) for _ in range(4)] == [0, 10, 4, 0]
    hca.run("DISABLE_HCA")
    assert hca.violations() == []


def test_leaks_are_listed(function):
    hca = function().boot().initialise()
    for name in "ALLOC_PD", "ALLOC_PD", "ALLOC_UAR", "TEARDOWN_HCA":
        hca.run(name)
    hca.run("DISABLE_HCA")
    assert hca.violations() == ["leak: 2 pd", "leak: 1 uar",
                                "leak: 14 firmware pages"]


def test_running_function_is_taken_over(function):
    hca = function().boot().initialise()
    hca.run("ALLOC_PD")
    hca.give_queue()
    hca.boot().initialise()
    assert (hca.status()["objects"]["pd"], hca.violations()) == (0, [])


@pytest.mark.parametrize("steps, name, status, reason", [
    (0, "QUERY_ISSI", 0x04, "before ENABLE_HCA"),
    (1, "QUERY_HCA_CAP", 0x04, "without the boot pages"),
    (2, "ALLOC_PD", 0x04, "not initialised"),
    (2, "INIT_HCA", 0x0f, "8 of the init pages"),
    (3, "SET_HCA_CAP", 0x04, "between INIT_HCA and TEARDOWN_HCA"),
    (3, "DISABLE_HCA", 0x04, "between INIT_HCA and TEARDOWN_HCA"),
    (3, "CREATE_XRQ", 0x02, "unknown opcode 0x717"),
    (3, "DEALLOC_PD", 0x05, "there is no pd 0"),
])
def test_order(function, steps, name, status, reason):
    hca = function()
    if steps == 1:
        hca.run("ENABLE_HCA")
    if steps >= 2:
        hca.boot()
    if steps == 3:
        hca.initialise()
    hca.refuses(name, status, reason)


@pytest.mark.parametrize("field, value, reason", [
    ("log_max_qp", 19, "log_max_qp is 19, outside 0 to 18"),
    ("log_max_cq", 10, "log_max_cq cannot be changed")])
def test_set_hca_cap_keeps_to_the_card(function, field, value, reason):
    hca = function().boot()
    page = hca.caps()["capability"]
    hca.refuses("SET_HCA_CAP", 0x03, reason, capability=page, **{field: value})


def test_more_qps_need_more_pages(function):
    hca = function("firmware.init_pages=4232", name="cx4lx-eth").boot()
    hca.run("SET_HCA_CAP", capability=hca.caps()["capability"], log_max_qp=17)
    assert hca.run("QUERY_PAGES", op_mod=2)["num_pages"] == pytest.approx(
        12868, rel=0.001)


@pytest.mark.parametrize("where, offset, byte, delivery, reason", [
    ("descriptor", 0, 6, 0x10, "type is not 7"),
    ("descriptor", 14, 0x02, 0x05, "input mailbox is missing or not aligned"),
    ("descriptor", 55, 0x40, 0x04, "output mailbox is missing or not aligned"),
    ("descriptor", 4, 0x7f, 0x07, "input length"),
    ("mailbox", 571, 1, 0x03, "not numbered upwards"),
    ("mailbox", 573, 0, 0x02, "token"),
])
def test_delivery(function, where, offset, byte, delivery, reason):
    hca = function().boot().initialise()
    request = Request(hca, "MAD_IFC", port=1)
    start = request.place if where == "descriptor" else request.inbox[0]
    hca.put(start + offset, bytes([byte]))
    assert request.ring().delivery == delivery
    hca.objects_to(reason)


def test_signatures_count_once_enabled(function):
    hca = function().boot()
    hca.run("SET_HCA_CAP", capability=hca.caps()["capability"],
            cmdif_checksum=3)
    assert Request(hca, "NOP").ring().delivery == 0x01
    hca.objects_to("signature")


def test_short_output(function):
    function().boot().refuses("QUERY_HCA_CAP", 0x51, "needs 4112", room=-4)


def test_doorbell_needs_a_command(function):
    hca = function()
    hca.write(DOORBELL, 1 << 3)
    hca.objects_to("slot 3: software still owns it")


def test_driver_must_wait_for_firmware(function):
    hca = function()
    hca.write(QUEUE_LOW, hca.queue)
    assert Request(hca, "ENABLE_HCA").ring().waiting
    hca.objects_to("has not waited")


def test_queue_must_be_aligned(function):
    hca = function()
    hca.write(QUEUE_LOW, hca.queue + 0x800)
    hca.objects_to("not aligned to 4 KiB")


def test_fast_teardown(function):
    hca = function().boot().initialise()
    hca.run("TEARDOWN_HCA", profile=2)
    hca.write(QUEUE_LOW, hca.queue | 0x100)
    assert hca.read(QUEUE_LOW) >> 8 & 7 == 1 and hca.status()["pages"] == 0
    hca.write(QUEUE_LOW, hca.queue | 0x100)
    hca.objects_to("no fast teardown prepared")


def test_health_counter_moves(function):
    hca = function()
    first = hca.read(0x1010)
    hca.wait(lambda: hca.read(0x1010) != first)
    assert not hca.read(INITIALIZING) >> 31


@pytest.mark.parametrize("offsets, reason", [
    ([0, 0], "already"), ([0, PAGE + 8], "whole pages"),
    (range(0, 7 * PAGE, PAGE), "is 7, outside 1 to 6")])
def test_pages_given(function, offsets, reason):
    hca = function()
    hca.run("ENABLE_HCA")
    hca.run("QUERY_PAGES", op_mod=1)
    first = hca.allocate(8 * PAGE)
    output = hca.attempt("MANAGE_PAGES", op_mod=1,
                         input_num_entries=len(offsets),
                         tail=addresses([first + at for at in offsets]))
    assert (output["status"], hca.status()["pages"]) == (0x03, 0)
    hca.objects_to(reason)


class Hungry:
    """Firmware that has asked for pages, and a command that waits for them."""

    def __init__(self, function):
        self.hca = hca = function().boot().initialise()
        _, self.events = hca.create_eq(hca.create("ALLOC_UAR"), PAGE_EVENT)
        self.key = {"pd": hca.create("ALLOC_PD"), "length64": 1}
        hca.create("CREATE_MKEY", **self.key)
        assert hca.event(self.events, 0) == (PAGE_EVENT, 0, 16)
        self.request = Request(hca, "CREATE_MKEY", slot=5, **self.key).ring()
        hca.run("NOP")
        assert self.request.waiting


def test_commands_wait_for_pages_and_give_them_back(function):
    hungry = Hungry(function)
    hca = hungry.hca
    hca.give_pages(16)
    assert hungry.request.output["status"] == 0

    large = hca.create("CREATE_MKEY", access_mode_1_0=1, free=1,
                       translations_octword_size=1 << 16, **hungry.key)
    assert hca.event(hungry.events, 1) == (PAGE_EVENT, 0, 1008)
    hca.give_pages(1008)
    hca.run("DESTROY_MKEY", mkey_index=large)
    assert hca.event(hungry.events, 2) == (PAGE_EVENT, 0, -1008)
    assert (hca.take_pages(2000), hca.violations()) == (1008, [])


def test_host_without_pages_fails_the_waiting_command(function):
    hungry = Hungry(function)
    hungry.hca.run("MANAGE_PAGES", op_mod=0)
    assert hungry.request.output["status"] == 0x0f
    assert hungry.hca.violations() == []


def test_waiting_slot_is_not_free(function):
    hungry = Hungry(function)
    hungry.request.ring()
    hungry.hca.objects_to("slot 5: its last command is not answered")


def test_eq_interrupts_only_while_armed(function):
    hca = function().boot().initialise()
    [counter] = hca.connect_vectors(1)
    uar = hca.create("ALLOC_UAR")
    eq, events = hca.create_eq(uar, COMMAND_EVENT)
    assert hca.event(events, 0) == (0, 0, 0)

    hca.run("NOP", slot=4)
    assert hca.event(events, 0) == (COMMAND_EVENT, 1 << 4, 0)
    hca.write(uar * PAGE + 0x48, eq << 24 | 1)
    hca.run("NOP")
    with pytest.raises(BlockingIOError):
        os.eventfd_read(counter)
    hca.write(uar * PAGE + 0x40, eq << 24 | 1)
    hca.run("NOP")
    assert os.eventfd_read(counter) == 1
    os.close(counter)


def test_eq_overflow(function):
    hca = function().boot().initialise()
    hca.create_eq(hca.create("ALLOC_UAR"), COMMAND_EVENT, log_size=1)
    for _ in range(3):
        hca.run("NOP")
    hca.objects_to("eq 0x10 overflowed")


@pytest.mark.parametrize("settings, word", [
    ([], 0x10214), (["firmware.gateway_locked=yes"], 0xbad0cafe)])
def test_gateway_reads_the_hardware_id(function, settings, word):
    hca = function(*settings, name="bf2-eth")
    ticket = hca.card.config(GATEWAY + 0x08)
    hca.card.set_config(GATEWAY + 0x0c, ticket)
    hca.card.set_config(GATEWAY + 0x0c, ticket + 1)
    assert hca.card.config(GATEWAY + 0x0c) == ticket
    hca.card.set_config(GATEWAY + 0x04, 2)
    hca.card.set_config(GATEWAY + 0x10, 0xf0014)
    assert hca.card.config(GATEWAY + 0x10) >> 31
    assert hca.card.config(GATEWAY + 0x14) == word

    hca.card.set_config(GATEWAY + 0x0c, 0)
    hca.card.set_config(GATEWAY + 0x10, 0xf0014)
    hca.objects_to("without the semaphore")


def register(hca, number, data):
    return hca.run("ACCESS_REG", op_mod=1, register_id=number,
                   tail=bytes(data), room=len(data)).data[16:]


def test_mgir(function):
    mgir = register(function(name="cx7-ib").boot(), 0x9020, bytes(0xa0))
    assert struct.unpack_from(">HH6xH", mgir) == (0, 0x1021, 0x218)


@pytest.mark.parametrize("name, field, bit", [
    ("cx4lx-eth", "eth_proto_oper", 12),
    ("cx6dx-eth", "ext_eth_proto_oper", 10)])
def test_ethernet_link(function, name, field, bit):
    hca = function(name=name).boot().initialise()
    query = Fields("ptys_reg", local_port=1, proto_mask=4).data
    for cable, up in ("up", 1), ("down", 0):
        hca.emulator.control(f"link 0 1 {cable}")
        ptys = Fields("ptys_reg", register(hca, 0x5004, query))
        assert ptys[field] == up << bit
        assert hca.run("QUERY_VPORT_STATE")["state"] == up
    assert hca.run("QUERY_NIC_VPORT_CONTEXT")["permanent_address"]


def test_roce_stays_off_after_a_second_init(function):
    hca = function(name="cx4lx-eth").boot().initialise()
    for enabled in 1, 0:
        hca.run("MODIFY_NIC_VPORT_CONTEXT", field_select__roce_en=1,
                nic_vport_context__roce_en=1)
        assert hca.run("QUERY_NIC_VPORT_CONTEXT")["roce_en"] == enabled
        hca.run("TEARDOWN_HCA")
        hca.run("INIT_HCA")


def test_virtual_function_has_no_subnet_management(function):
    hca = function(name="cx6-ib-vf").boot().initialise()
    vport = hca.run("QUERY_HCA_VPORT_CONTEXT")
    assert (vport["has_smi"], vport["grh_required"]) == (0, 1)
    get = 0x01010101 << layout("mad_ifc_in")[1]["mad"][1] - 32
    hca.refuses("MAD_IFC", 0x02, "no subnet management", port=1, mad=get)
