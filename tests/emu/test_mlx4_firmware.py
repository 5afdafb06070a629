# SPDX-License-Identifier: GPL-2.0
"""The emulated mlx4 firmware, from reset to CLOSE_HCA, and what it refuses."""
import json

import pytest

from lib.bare.mlx4 import (BAD_OBJECT_STATE, BAD_OPCODE, BAD_PARAMETER,
                           BAD_SIZE, BAD_SYSTEM_STATE, CMPT_PART, EQ,
                           HARDWARE_ID, HCR, ICM_ERROR, ICM_SIZE,
                           INTERNAL_ERROR, LAYOUTS, MAPPED, MEMORY, MPT,
                           OWNERSHIP, PAGE, QP, RESET, SEMAPHORE, SETUP, SLOT,
                           TABLES, pack, powered_on, unpack)
from lib.bare.standalone import card, refusal, run


@pytest.fixture
def hca(cxemu):
    with powered_on(cxemu) as hca:
        yield hca


def reset(hca):
    assert hca.read(SEMAPHORE) == 0
    hca.write(RESET, 1)
    hca.toggle = 1


@pytest.mark.parametrize("name, identity", [
    ("cx1-ib", 0xa00190), ("cx2-ib", 0xb00190), ("cx3-ib", 0x0101f5),
    ("cx3-vpi", 0x0101f5), ("cx3pro-eth", 0x1f7)])
def test_each_card_opens_and_closes_cleanly(cxemu, name, identity):
    with powered_on(cxemu, name=name) as hca:
        assert hca.read(HARDWARE_ID) == identity
        hca.card.set_config(0x58, HARDWARE_ID)
        assert hca.card.config(0x5c) == identity
        hca.open().run("CLOSE_HCA")
        for start in hca.icm:
            hca.run("UNMAP_ICM", MAPPED // PAGE, value=start)
        hca.run("UNMAP_ICM_AUX")
        hca.run("UNMAP_FA")
        assert hca.status()["pages"] == 0
        assert hca.violations() == []


@pytest.mark.parametrize("name, icm_kib, aux_kib", [
    ("cx1-ib", 4393092, 8620), ("cx2-ib", 4530440, 8936),
    ("cx3pro-eth", 4195828, 2082 * 4)])
def test_auxiliary_memory_is_what_real_cards_asked(cxemu, name, icm_kib,
                                                   aux_kib):
    with powered_on(cxemu, name=name) as hca:
        pages = hca.run_fw().run("SET_ICM_SIZE", value=icm_kib << 10)
    assert 4 * pages == aux_kib


def test_reset_clears_all_but_ownership(cxemu):
    with powered_on(cxemu, "firmware.reset_time_ms=0") as hca:
        assert [hca.read(OWNERSHIP), hca.read(OWNERSHIP)] == [0, 1]
        reset(hca.open().create_eq())
        assert hca.card.config(4, 2) == 0
        hca.enable_pci()
        assert hca.status()["pages"] == 0
        assert hca.read(OWNERSHIP) == 1
        hca.write(OWNERSHIP, 0)
        assert hca.read(OWNERSHIP) == 0
        assert hca.open().create_eq().violations() == []


def test_a_command_just_after_reset_is_lost(cxemu):
    with powered_on(cxemu, "firmware.reset_time_ms=60000") as hca:
        reset(hca)
        hca.enable_pci()
        assert hca.post("QUERY_FW")["toggle"] == 0
        hca.objects_to("still in reset")


def test_run_fw_hangs_while_the_semaphore_is_held(hca):
    hca.run("MAP_FA", 1, hca.chunk(11))
    hca.read(SEMAPHORE)
    assert hca.post("RUN_FW")["go"] == 1
    hca.objects_to("never ends")


@pytest.mark.parametrize("misuse, reason", [
    (lambda hca: hca.write(RESET, 1), "without taking its semaphore"),
    (lambda hca: hca.read(0x1234), "read of the unknown register"),
    (lambda hca: hca.write(0x1234, 0), "write to the unknown register"),
    (lambda hca: hca.card.write(0, HCR, b"ab"), "an access of 2 bytes"),
    (lambda hca: hca.card.set_config(0x5c, 0), "through configuration space"),
    (lambda hca: hca.post("QUERY_FW", toggle=0), "toggle bit did not change"),
    (lambda hca: hca.post("QUERY_FW", event=1), "no EQ is mapped"),
])
def test_misused_registers(hca, misuse, reason):
    misuse(hca)
    hca.objects_to(reason)


@pytest.mark.parametrize("status, reason, name, options", [
    (BAD_OPCODE, "unknown opcode 0x777", 0x777, {}),
    (BAD_OPCODE, "with modifier 5", "QUERY_FW", {"modifier": 5}),
    (BAD_PARAMETER, "not an aligned page", "QUERY_FW", {"out_param": 0x1100}),
    (INTERNAL_ERROR, "mailbox", "QUERY_FW", {"out_param": MEMORY}),
    (BAD_SYSTEM_STATE, "before RUN_FW", "QUERY_DEV_CAP", {}),
    (BAD_SYSTEM_STATE, "has 0 of its 1542 pages", "RUN_FW", {}),
    (BAD_PARAMETER, "not aligned to its size", "MAP_FA",
     {"number": 1, "data": pack("mapping", page=0x101, log_pages=1)}),
    (BAD_PARAMETER, "MAP_FA", "MAP_FA",
     {"number": 2, "data": 2 * pack("mapping", page=0x100)}),
    (BAD_PARAMETER, "chunks is 257", "MAP_FA", {"number": 257, "data": b""}),
])
def test_refusals_at_boot(hca, status, reason, name, options):
    hca.refuses(status, reason, name, **options)


def test_icm_needs_its_auxiliary_area(hca):
    hca.run_fw().run("SET_ICM_SIZE", value=ICM_SIZE)
    hca.run("MAP_ICM_AUX", 1, hca.chunk(11))
    hca.refuses(ICM_ERROR, "not all mapped", "MAP_ICM", 1, hca.chunk(0))


@pytest.mark.parametrize("status, reason, address", [
    (ICM_ERROR, "mapped already", TABLES["qpc"] + PAGE),
    (BAD_PARAMETER, "past the ICM's size", ICM_SIZE),
    (BAD_PARAMETER, "misaligned", MAPPED + 8)])
def test_bad_icm_addresses(hca, status, reason, address):
    hca.run_fw().map_icm()
    hca.refuses(status, reason, "MAP_ICM", 1, hca.chunk(0, address))


@pytest.mark.parametrize("changes, reason", [
    ({"version": 1}, "version is 1"),
    ({"log_num_qps": 25}, "log_num_qps is 25"),
    ({"log_num_cqs": 6}, "smaller than its 128 reserved"),
    ({"log_mcg_hash_size": 5}, "log_mcg_hash_size is 5"),
    ({"log_num_uars": 11}, "size of all UARs"),
    ({"log_num_eqs": 0x1f, "num_sys_eqs": 64}, "num_sys_eqs is 64"),
    ({"dmpt_base": TABLES["dmpt"] + PAGE}, "dMPT table is not aligned"),
    ({"altc_base": TABLES["qpc"] + MAPPED}, "QPC and ALTC tables overlap"),
    ({"mcg_base": CMPT_PART // 2}, "MCG and cMPT tables overlap"),
    ({"mcg_base": ICM_SIZE + SLOT}, "MCG table ends past"),
    ({"rss_fragments": 1}, "does not offer rss_fragments"),
])
def test_bad_init_hca(hca, changes, reason):
    hca.run_fw().map_icm()
    hca.refuses(BAD_PARAMETER, reason, "INIT_HCA",
                data=pack("init_hca", **SETUP | changes))


@pytest.mark.parametrize("start", [
    *range(0, 4 * CMPT_PART, CMPT_PART), *TABLES.values()], ids=hex)
def test_reserved_entries_must_be_mapped(hca, start):
    hca.run_fw().map_icm().run("UNMAP_ICM", 1, value=start)
    hca.refuses(ICM_ERROR, f"no ICM is mapped at {start:#x}".replace(
        "0x0", "0"), "INIT_HCA", data=pack("init_hca", **SETUP))


def test_all_groups_must_be_mapped(hca):
    setup = SETUP | {"log_mcg_entry_size": 10, "log_num_mcgs": 7}
    hca.run_fw().map_icm().refuses(
        ICM_ERROR, f"no ICM is mapped at {TABLES['mcg'] + MAPPED:#x}",
        "INIT_HCA", data=pack("init_hca", **setup))


@pytest.mark.parametrize("status, reason, name, options", [
    (BAD_SYSTEM_STATE, "between INIT_HCA and CLOSE_HCA", "UNMAP_FA", {}),
    (BAD_OBJECT_STATE, "still in use", "UNMAP_ICM", {"number": 1}),
    (INTERNAL_ERROR, "no ICM is mapped", "UNMAP_ICM",
     {"number": 1, "value": MAPPED}),
    (BAD_SYSTEM_STATE, "no EQ is mapped", "INIT_PORT", {"number": 1}),
    (BAD_SYSTEM_STATE, "no INIT_PORT yet", "SET_VLAN_FLTR",
     {"number": 1, "data": b""}),
    (BAD_SYSTEM_STATE, "no INIT_PORT yet", "SET_MCAST_FLTR",
     {"number": 1, "modifier": 1}),
    (BAD_PARAMETER, "no port 3", "QUERY_PORT", {"number": 3}),
    (BAD_PARAMETER, "no port 0", "MAD_IFC", {"data": b""}),
    (BAD_PARAMETER, "cannot run that protocol", "SET_PORT",
     {"number": 1, "modifier": 1, "data": b""}),
    (BAD_PARAMETER, "misaligned", "CONF_SPECIAL_QP", {"number": QP + 4}),
    (BAD_PARAMETER, "reserved", "CONF_SPECIAL_QP", {"number": 8}),
])
def test_refusals_when_open(hca, status, reason, name, options):
    hca.open().refuses(status, reason, name, **options)


def test_leaks_are_listed(hca):
    hca.open().create_eq().create_cq().connect_qp()
    hca.run("SW2HW_MPT", MPT, hca.mpt_context())
    hca.run("CLOSE_HCA")
    hca.run("UNMAP_FA")
    assert hca.violations() == [
        "leak: 1 QPs", "leak: 1 CQs", "leak: 1 EQs", "leak: 1 memory keys",
        "leak: 1 open ports", "leak: 224 ICM pages",
        "leak: 4096 auxiliary ICM pages"]


def test_losing_icm_is_catastrophic(hca):
    buffer = hca.query("QUERY_FW", "fw")["error_buffer_offset"]
    hca.open().create_eq().run("INIT_PORT", 1)
    assert hca.read(buffer) == 0
    hca.unmap(0, len(hca.memory))
    hca.emulator.control("link 0 1 down")
    assert hca.read(buffer) != 0
    hca.objects_to("ICM")


def test_small_pages_show_only_once_asked_for(hca):
    assert hca.run_fw().query("QUERY_DEV_CAP", "dev_cap")["log_pg_sz"] == 12
    hca.run("MOD_STAT_CFG", data=pack("stat_cfg", set_log_pg_sz=1))
    assert hca.query("QUERY_DEV_CAP", "dev_cap")["log_pg_sz"] == 9


def test_the_mask_hides_features_from_drivers_alone(cxemu):
    pages = json.loads(run(cxemu, *card("cx3pro-eth"), "--pages").stdout)
    real = unpack("dev_cap", bytes.fromhex(pages["query_dev_cap"]))
    with powered_on(cxemu, "caps.xrc=0", name="cx3pro-eth") as hca:
        seen = hca.run_fw().query("QUERY_DEV_CAP", "dev_cap")
    assert real["flags"] == 0xeeff1f9df677fbef
    assert (real["keep_fcs"], seen["keep_fcs"]) == (1, 0)
    assert (real["xrc"], seen["xrc"], seen["atomic"]) == (1, 0, 1)


@pytest.mark.parametrize("ones", [False, True])
def test_impossible_values_reach_the_driver_as_given(cxemu, ones):
    values = {field.name: (1 << field.width) - 1 if ones else 0
              for field in LAYOUTS["dev_cap"].fields}
    settings = [f"caps.{name}={value}" for name, value in values.items()]
    with powered_on(cxemu, *settings) as hca:
        seen = hca.run_fw().query("QUERY_DEV_CAP", "dev_cap")
        for name in "num_ports", "log_max_qp_sz", "max_desc_sz_sq":
            assert seen[name] == values[name]
        hca.post("SET_ICM_SIZE", value=ICM_SIZE)
        hca.post("MAP_ICM_AUX", 1, hca.chunk(12))
        assert hca.post("INIT_HCA", data=pack("init_hca", **SETUP))["status"]
        hca.objects_to("INIT_HCA")


def test_a_value_too_wide_for_its_field_is_named(cxemu):
    assert "num_ports" in refusal(
        cxemu, *card("cx3-ib", "caps.num_ports=200"), "--pages")


def link_is_up(hca, port):
    return hca.query("QUERY_PORT", "port_status", port)["link_up"]


def test_a_port_is_down_until_init_port(hca):
    hca.open().create_eq()
    assert not link_is_up(hca, 2)
    hca.run("INIT_PORT", 2)
    assert link_is_up(hca, 2) and not link_is_up(hca, 1)
    hca.run("CLOSE_PORT", 2)
    assert not link_is_up(hca, 2)
    events = [hca.entry("eqe", hca.events, index) for index in range(16)]
    assert [(event["subtype"], event["changed_port"]) for event in events
            if event and event["type"] == 0x09] == [(4, 2), (1, 2)]


def test_a_link_needs_the_protocol_of_its_cable(cxemu):
    with powered_on(cxemu, name="cx3-vpi") as hca:
        hca.open().create_eq()
        assert [hca.run("SENSE_PORT", port) for port in (1, 2)] == [1, 2]
        for ethernet in 0, 1:
            hca.run("SET_PORT", 2, b"", modifier=ethernet)
            hca.run("INIT_PORT", 2)
            assert link_is_up(hca, 2) == ethernet
            hca.run("CLOSE_PORT", 2)
        hca.emulator.control("link 0 2 down")
        assert hca.run("SENSE_PORT", 2) == 0


def test_lanes_that_do_not_fit_are_declined_quietly(cxemu):
    with powered_on(cxemu, "port.max_vl_at_4k=4") as hca:
        hca.open()
        assert [hca.post("SET_PORT", 1, pack(
            "set_port", set_mtu_cap=1, mtu_cap=5, set_vl_cap=1,
            vl_cap=lanes))["status"] for lanes in (8, 4)] == [BAD_SIZE, 0]
        assert hca.violations() == []


def test_commands_are_traced_and_recorded(cxemu, tmp_path):
    trace, fields = tmp_path / "trace", tmp_path / "fields"
    with powered_on(cxemu, options=["--trace", trace,
                                    "--fields", fields]) as hca:
        context = bytearray(hca.open().eq_context())
        context[0x07] = 0x5a
        hca.run("SW2HW_EQ", EQ, bytes(context))
        assert hca.violations() == []
    assert trace.read_text().splitlines()[-1].startswith("0 SW2HW_EQ status=0")
    record = json.loads(fields.read_text().splitlines()[-1])
    assert (record["name"], record["id"]) == ("SW2HW_EQ", EQ)
    assert record["fields"]["eqc.log_size"] == 4
    assert record["fields"]["eqc.reserved_at_0x20"] == 0x5a
    assert "eqc.mtt_offset" in record["addresses"]
