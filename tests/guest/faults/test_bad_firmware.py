# SPDX-License-Identifier: GPL-2.0
"""A card that cannot work is refused with one line, and harms no other."""
import re

import pytest

from cxvmlib import Card, Cluster, Node
from lib.compare.devinfo import devinfo

FROM_DRIVER_CORE = "probe with driver connectx_core failed"
# A setting, and what the one line must say of it.
REFUSED = {
    "cx3-ib": {
        "caps.num_ports=0": "num_ports is 0, and 1 to 2 is allowed",
        "caps.num_ports=3": "num_ports is 3, and 1 to 2 is allowed",
        "caps.log_max_qp_sz=40": "log_max_qp_sz is 40, and 6 to 15",
        "caps.log_max_cq_sz=40": "log_max_cq_sz is 40, and 1 to 23",
        "caps.max_desc_sz_sq=0": "sq.* is 0, and 256 to",
        "caps.max_desc_sz_rq=0": "rq.* is 0, and 32 to",
        "caps.qpc_entry_sz=0": "qpc_entry_sz is 0, and 1 to",
        "caps.uar_sz=40": "uar_sz is 40, and 0 to 11",
        "firmware.cmd_interface_rev=9": "cmd_interface_rev is 9, and 3 to 3",
        "pci.bar0_size=512K": "BAR 0 has 524288 bytes and 1048576 are needed",
    },
    "cx5-ib": {
        "caps.num_ports=0": "num_ports is 0, and 1 to 8 is allowed",
        "caps.num_ports=200": "num_ports is 200, and 1 to 8 is allowed",
        "caps.log_max_qp_sz=40": "log_max_qp_sz is 40, and 2 to 24",
        "caps.log_max_cq_sz=40": "log_max_cq_sz is 40, and 1 to 24",
        "caps.log_max_srq_sz=40": "log_max_srq_sz is 40, and 1 to 24",
        "caps.max_wqe_sz_sq=0": "max_wqe_sz_sq is 0, and 256 to",
        "caps.max_wqe_sz_rq=0": "max_wqe_sz_rq is 0, and 32 to",
        "caps.gid_table_size=9": "gid_table_size is 9, and 0 to 4",
        "caps.pkey_table_size=9": "pkey_table_size is 9, and 0 to 5",
        "firmware.command_interface=9": "cmd_interface_rev is 9, and 5 to 5",
        "firmware.log_cmdq_size=9": "log_cmdq_size is 9",
    },
}


@pytest.fixture(scope="module", params=REFUSED)
def card(request):
    return request.param


@pytest.fixture(scope="module")
def cluster(card):
    """Each bad card on a bus of its own, and a healthy one after them."""
    cards = [Card(card, [setting]) for setting in REFUSED[card]]
    with Cluster([Node([*cards, card])]) as cluster:
        yield cluster
        cluster.guests[0].unload()


def test_each_gets_one_line_naming_the_field(card, cluster):
    log = cluster.guests[0].run("dmesg -t --level=warn+").stdout
    for bus, (setting, said) in enumerate(REFUSED[card].items(), 1):
        lines = re.findall(f"0000:{bus:02x}:00.0: (?!{FROM_DRIVER_CORE}).*",
                           log)
        assert len(lines) == 1 and re.search(said, lines[0]), (setting, lines)


def test_only_the_healthy_card_becomes_a_device(card, cluster):
    guest = cluster.guests[0]
    (device,) = devinfo(guest).values()
    assert device["port 1 state"] == "PORT_ACTIVE (4)"
    bound = guest.run("ls /sys/bus/pci/drivers/connectx_core").stdout
    assert re.findall(r"0000:(\w+)", bound) == [
        f"{len(REFUSED[card]) + 1:02x}"]


def test_refused_cards_keep_no_host_memory(cluster):
    *refused, healthy = cluster.emulator.control("status")["cards"]
    assert healthy["pages"] > 0
    assert [card["pages"] for card in refused] == [0] * len(refused)
