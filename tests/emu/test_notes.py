# SPDX-License-Identifier: GPL-2.0
"""What a user is told of a key that is misspelt, or that the mask hides."""
import json

import pytest

from cxvmlib.spec import PROFILES, card_names
from lib.bare.standalone import Standalone, card, refusal, run

NOTE = "cxemu: note: {}: not emulated, so hidden from drivers: {}\n"


def notes(cxemu, *cards):
    with Standalone(cxemu, *cards, options=["--library", PROFILES]) as fabric:
        status, errors = fabric.stop()
    assert status == 0
    return errors


@pytest.mark.parametrize("name, settings, hidden", [
    ("cx5-ib", "caps.pg=1 caps.xrc=1 caps.tag_matching=1",
     "caps.tag_matching"),
    ("cx5-ib", "caps.odp.sig=1 caps.odp.uc_odp_caps.send=1", "caps.odp.sig"),
    ("cx5-ib", "caps.tag_matching=0/1", "caps.tag_matching"),
    ("cx5-ib", "caps.tag_matching=1 caps.tag_matching=0", None),
    ("cx5-ib", "caps.num_vhca_ports=2", "caps.num_vhca_ports"),
    ("cx5-ib", "caps.num_vhca_ports=1 caps.cqe_version=1", None),
    ("cx5-ib", "caps.ets=1", "caps.ets"),
    ("cx5-eth", "caps.ets=1 caps.ethernet.csum_cap=1", None),
    ("cx5-ib", "caps.eth_net_offloads=1 caps.ethernet.csum_cap=1",
     "caps.eth_net_offloads, caps.ethernet.csum_cap"),
    ("cx5-eth", "caps.ethernet.lro_cap=1", "caps.ethernet.lro_cap"),
    ("cx5-eth", "caps.qos.packet_pacing=1", "caps.qos.packet_pacing"),
    ("cx3-ib", "caps.vxlan=1 caps.apm=1", "caps.vxlan"),
    ("cx3-ib", "caps.vxlan=0", None),
    ("cx3-ib", "caps.flags_9c=0x900", "caps.vxlan"),
    ("cx3-ib", "caps.flags_9c=0x900 caps.vxlan=0", None),
])
def test_a_hidden_override_is_noted(cxemu, name, settings, hidden):
    assert notes(cxemu, card(name, *settings.split())) == (
        NOTE.format("--set", hidden) if hidden else "")


def test_shipped_profiles_get_no_note(cxemu):
    assert notes(cxemu, *map(card, card_names())) == ""


def test_like_cards_get_one_note(cxemu):
    assert notes(cxemu, *2 * [card("cx5-ib", "caps.cd=1")]) == NOTE.format(
        "--set", "caps.cd")


def test_ones_own_profile_is_noted_without_its_base(cxemu, tmp_path):
    path = tmp_path / "my.card"
    path.write_text("[profile]\nformat = 1\nbase = cx6dx-eth\n"
                    "[caps]\ntag_matching = 1\nsf = 1\nxrc = 1\n")
    assert notes(cxemu, card(path, "caps.sf=0", "caps.cd=1")) == (
        NOTE.format("--set", "caps.cd")
        + NOTE.format(path, "caps.tag_matching"))


@pytest.mark.parametrize("base, page, key", [
    ("cx5-ib", "general", "caps.tag_matching"),
    ("cx3-ib", "query_dev_cap", "caps.vxlan")])
def test_a_cloned_page_is_noted(cxemu, tmp_path, base, page, key):
    path = tmp_path / "clone.card"
    for value in 0, 1:
        data = json.loads(run(cxemu, *card(base, f"{key}={value}"),
                              "--pages").stdout)[page][:512]
        path.write_text(
            f"[profile]\nformat = 1\nbase = {base}\n[pages]\n"
            f"{page}.size = 256\n{page}.0 = {data}\n")
        assert (key in notes(cxemu, card(path))) == value


@pytest.mark.parametrize("name, wrong, meant", [
    ("cx5-ib", "caps.num_prots", "caps.num_ports"),
    ("cx5-ib", "caps.logmaxqp", "caps.log_max_qp"),
    ("cx5-ib", "cap.xrc", "caps.xrc"),
    ("cx5-ib", "num_ports", "caps.num_ports"),
    ("cx5-ib", "pci.speed", "port.speed"),
    ("cx5-ib", "port2.sped", "port2.speed"),
    ("cx5-ib", "port0.mtu", "port.mtu"),
    ("cx5-ib", "caps.lro_cap", "caps.ethernet.lro_cap"),
    ("cx5-ib", "caps.ODP", "caps.pg"),
    ("cx3-ib", "firmware.verison", "firmware.version"),
    ("cx3-ib", "caps.odp", None),
    ("cx5-ib", "caps.teleport", None),
    ("cx5-ib", "caps." + 900 * "x", None),
], ids=lambda value: str(value)[:24])
def test_a_misspelt_key_gets_a_suggestion(cxemu, name, wrong, meant):
    assert refusal(cxemu, *card(name, f"{wrong}=1"), "--pages") == (
        f"cxemu: --set: unknown key {wrong.lower()}"
        + (f"; did you mean {meant}?" if meant else ""))
